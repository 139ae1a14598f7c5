/* The selection driver. It walks the function once, backward, so that by the time it reaches an instruction it knows
 * whether anything wants the result. That one fact removes dead code and everything that a user has folded. */
#include "codegen/select.h"
#include "analysis/effects.h"
#include "analysis/frequencies.h"
#include "analysis/pointers.h"
#include "codegen/legalize/legalize.h"

enum { FOLDING_DISTANCE_LIMIT = 24 };
static const double HIGHEST_FREQUENCY = 1e30;

/* ---- Registers ---- */

VReg result_of(Selector *selector, Value local)
{
    MFunction *machine = selector->machine;
    if (machine->vregs_of_values[local])
        return machine->vregs_of_values[local];
    Parts parts = parts_of_type(selector->compilation, inst_at(selector->function, local)->type);
    VReg first = parts.count ? machine->vregs.count : NO_VREG;
    for_each (part, &parts)
        vec_push(machine->arena, &machine->vregs, selector->rules->shape_of(selector, local, part->type));
    return machine->vregs_of_values[local] = first;
}

static VReg use_constant(Selector *selector, Value constant, uint32_t part)
{
    constant = constant_part(selector->compilation, constant, part);

    /* Each use of an undefined register may see other bits, which a frozen value must not. */
    if (UNLIKELY(selector->has_freeze) && is_undef_or_poison(selector->module, constant))
        constant = zero_constant(selector->module, type_of(selector->function, constant));

    VReg value = map_get(&selector->constants, constant);
    if (value)
        return value;
    value = selector->rules->select_constant(selector, constant);
    if (vreg_info(selector->machine, value)->recipe)
        map_put(selector->compilation->scratch, &selector->constants, constant, value);
    return value;
}

VReg use_part(Selector *selector, Value value, uint32_t part)
{
    if (is_constant(value))
        return use_constant(selector, value, part);
    MFunction *machine = selector->machine;
    VReg first = machine->vregs_of_values[value];
    if (!first && frame_object_of(selector, value)) {
        VReg address = selector->rules->select_frame_address(selector, frame_object_of(selector, value));
        if (vreg_info(machine, address)->recipe)
            machine->vregs_of_values[value] = address;
        return address;
    }
    if (!first)
        first = result_of(selector, value);
    vreg_info(machine, first + part)->is_requested = true;
    return first + part;
}

void alias_vreg(Selector *selector, VReg result, VReg same)
{
    vec_push(selector->compilation->scratch, &selector->aliases, result);
    vec_push(selector->compilation->scratch, &selector->aliases, same);
}

static bool have_one_class(const Selector *selector, VReg a, VReg b)
{
    return vreg_info(selector->machine, a)->class == vreg_info(selector->machine, b)->class;
}

static void pass_on_part(Selector *selector, Value inst, uint32_t part, Value source, uint32_t source_part)
{
    if (!is_part_requested(selector, inst, part))
        return;
    VReg result = result_of(selector, inst) + part, from = use_part(selector, source, source_part);
    if (have_one_class(selector, result, from))
        alias_vreg(selector, result, from);
    else
        selector->rules->select_copy(selector, result, from);
}

static VReg final_alias(VReg *aliases, VReg value)
{
    VReg last = value;
    while (aliases[last] != last)
        last = aliases[last];
    while (aliases[value] != last) {
        VReg next = aliases[value];
        aliases[value] = last;
        value = next;
    }
    return last;
}

static void rename_in_block(MBlock *block, const VReg *aliases)
{
    for_each (phi, &block->phis)
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            phi->inputs[i] = aliases[phi->inputs[i]];
    for_each (inst, &block->insts)
        for (uint32_t i = 0; i < inst->operand_count; i++)
            if (is_use(inst->operands[i]))
                inst->operands[i].value = aliases[inst->operands[i].value];
}

static void resolve_aliases(Selector *selector)
{
    MFunction *machine = selector->machine;
    VReg *aliases = machine->aliases = arena_array(machine->arena, machine->vregs.count, sizeof *aliases);
    for (VReg value = 0; value < machine->vregs.count; value++)
        aliases[value] = value;
    const VReg *pairs = selector->aliases.items;
    for (uint32_t i = 0; i < selector->aliases.count; i += 2)
        aliases[pairs[i]] = pairs[i + 1];
    for (uint32_t i = 0; i < selector->aliases.count; i += 2) {
        VRegInfo *same = vreg_info(machine, final_alias(aliases, pairs[i]));
        same->bytes = (uint8_t)max_unsigned(same->bytes, vreg_info(machine, pairs[i])->bytes);
    }
    if (selector->aliases.count)
        for_each (block, &machine->order)
            rename_in_block(machine_block(machine, *block), aliases);
}

/* ---- Folding ---- */

static bool is_barrier_to_loads(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    if (inst->opcode == OP_CALL)
        return !intrinsic_of(function, value) || may_write_memory(function, value);
    if (inst->opcode == OP_LOAD)
        return inst->ordering > ORDERING_UNORDERED;
    return !opcode_has(inst->opcode, TRAIT_PURE);
}

/* Whether nothing between an earlier instruction of this block and the current one may write memory. */
static bool is_memory_unchanged_since(const Selector *selector, Value earlier)
{
    Value inst = earlier;
    for (uint32_t i = 0; i < FOLDING_DISTANCE_LIMIT; i++) {
        inst = next_inst(selector->function, inst);
        if (inst == selector->current)
            return true;
        if (!inst || is_barrier_to_loads(selector->function, inst))
            return false;
    }
    return false;
}

bool is_foldable_load(const Selector *selector, Value value)
{
    return opcode_of(selector->function, value) == OP_LOAD && is_foldable(selector, value) &&
           is_simple_access(inst_at(selector->function, value)) && !is_requested(selector, value) &&
           is_memory_unchanged_since(selector, value);
}

/* ---- What needs no target ---- */

static uint32_t count_parts(Selector *selector, TypeId type)
{
    return parts_of_type(selector->compilation, type).count;
}

static uint32_t first_named_part(Selector *selector, Value inst, uint32_t first_index)
{
    IdSpan operands = operands_of(selector->function, inst);
    return first_part_of_member(selector->compilation, type_of(selector->function, operands.items[0]),
                                (IdSpan){operands.items + first_index, operands.count - first_index});
}

/* The result is the parts of operand 0, from `first` on. */
static void pass_on(Selector *selector, Value inst, uint32_t first)
{
    uint32_t count = count_parts(selector, type_of(selector->function, inst));
    for (uint32_t i = 0; i < count; i++)
        pass_on_part(selector, inst, i, operand(selector->function, inst, 0), first + i);
}

static void select_insertvalue(Selector *selector, Value inst)
{
    const Function *function = selector->function;
    Value whole = operand(function, inst, 0), member = operand(function, inst, 1);
    uint32_t first = first_named_part(selector, inst, 2), count = count_parts(selector, type_of(function, whole));
    uint32_t member_count = count_parts(selector, type_of(function, member));
    for (uint32_t i = 0; i < count; i++) {
        bool is_new = i - first < member_count;
        pass_on_part(selector, inst, i, is_new ? member : whole, is_new ? i - first : i);
    }
}

static bool select_empty_intrinsic(Selector *selector, Value call)
{
    switch (intrinsic_of(selector->function, call)) {
    case INTRINSIC_FAKE_USE: use_value(selector, operand(selector->function, call, 0)); return true;
    case INTRINSIC_LIFETIME_END:
    case INTRINSIC_LIFETIME_START: return true;
    default: return false;
    }
}

static bool select_without_target(Selector *selector, Value value)
{
    const Function *function = selector->function;
    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_BR:
        if (inst->operand_count)
            return false;
        emit(selector, M_JUMP, NULL, 0);
        return true;
    case OP_UNREACHABLE: emit(selector, M_UNREACHABLE, NULL, 0); return true;
    case OP_FREEZE:
        selector->has_freeze = true;
        pass_on(selector, value, 0);
        return true;
    case OP_EXTRACTVALUE: pass_on(selector, value, first_named_part(selector, value, 1)); return true;
    case OP_INSERTVALUE: select_insertvalue(selector, value); return true;
    case OP_PART:
        pass_on(selector, value, (uint32_t)constant_at(selector->module, operand(function, value, 1))->bits);
        return true;
    case OP_JOIN:
        for (uint32_t i = 0; i < inst->operand_count; i++)
            pass_on_part(selector, value, i, operand(function, value, i), 0);
        return true;
    case OP_ALLOCA: return frame_object_of(selector, value);
    case OP_CALL: return select_empty_intrinsic(selector, value);
    default: return false;
    }
}

/* ---- Phis ---- */

/* Leaves IR values in the inputs, which each predecessor replaces when its turn comes. */
static void add_machine_phi(Selector *selector, MBlock *block, Value phi, uint32_t part)
{
    Arena *arena = selector->machine->arena;
    VReg *inputs = arena_array(arena, block->predecessors.count, sizeof *inputs);
    IdSpan from = phi_blocks(selector->function, phi);
    for (uint32_t i = 0; i < from.count; i++)
        if (machine_block(selector->machine, from.items[i])->origin)
            inputs[selector->phi_places[from.items[i]]] = operand(selector->function, phi, i);
    vec_push(arena, &block->phis, (MPhi){result_of(selector, phi) + part, NO_REGISTER, inputs});
}

/* Once all users of the block's phis have been selected, only the requested ones are made. A back edge is met before
 * that, and must take every phi that has a use. */
static void make_phis(Selector *selector, BlockId id, bool are_requests_known)
{
    const Function *function = selector->function;
    if (selector->phi_parts[id] || opcode_of(function, block_at(function, id)->first) != OP_PHI)
        return;
    MBlock *block = machine_block(selector->machine, id);
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        selector->phi_places[block->predecessors.items[i]] = i;
    IdVec parts = {0};
    vec_reserve(selector->compilation->scratch, &parts, 1);
    for_each_phi (phi, function, id) {
        uint32_t count = use_count(function, phi) ? count_parts(selector, type_of(function, phi)) : 0;
        for (uint32_t part = 0; part < count; part++) {
            if (are_requests_known && !is_part_requested(selector, phi, part))
                continue;
            add_machine_phi(selector, block, phi, part);
            vec_push(selector->compilation->scratch, &parts, part);
        }
    }
    selector->phi_parts[id] = parts.items;
}

static VReg use_phi_input(Selector *selector, VReg result, Value input, uint32_t part)
{
    if (is_undef_or_poison(selector->module, input))
        return NO_VREG;
    VReg value = use_part(selector, input, part);
    if (have_one_class(selector, result, value))
        return value;
    VRegInfo shape = *vreg_info(selector->machine, result);
    VReg copy = new_vreg(selector->machine, shape.class, shape.units, shape.bytes);
    selector->rules->select_copy(selector, copy, value);
    return copy;
}

static void select_edges(Selector *selector, const MBlock *block)
{
    for (uint32_t i = 0; i < block->successors.count; i++) {
        Edge edge = block->successors.items[i];
        selector->edge_indices[edge.target] = i;
        make_phis(selector, edge.target, false);
        const uint32_t *part = selector->phi_parts[edge.target];
        for_each (phi, &machine_block(selector->machine, edge.target)->phis)
            phi->inputs[edge.index] = use_phi_input(selector, phi->result, phi->inputs[edge.index], *part++);
    }
}

/* ---- Blocks ---- */

static bool must_run(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    if (inst->opcode == OP_LOAD)
        return !is_simple_access(inst);
    if (inst->opcode == OP_CALL)
        return !intrinsic_of(function, value) || !is_removable(function, value);
    return !opcode_has(inst->opcode, TRAIT_PURE) && inst->opcode != OP_ALLOCA;
}

static void keep_emitted(Selector *selector)
{
    MInstVec *reversed = &selector->reversed;
    vec_reserve(selector->compilation->scratch, reversed, reversed->count + selector->emitted.count);
    while (selector->emitted.count)
        reversed->items[reversed->count++] = vec_pop(&selector->emitted);
}

static void finish_block(Selector *selector)
{
    MBlock *block = machine_block(selector->machine, selector->block);
    uint32_t count = selector->reversed.count;
    MInst *insts = arena_array(selector->machine->arena, count, sizeof *insts);
    for (uint32_t i = 0; i < count; i++)
        insts[i] = vec_pop(&selector->reversed);
    block->insts = (MInstVec){insts, count, count};
}

static void select_block(Selector *selector, BlockId id)
{
    const Function *function = selector->function;
    selector->block = id;
    selector->current = block_at(function, id)->last;
    select_edges(selector, machine_block(selector->machine, id));
    for_each_inst_reverse (inst, function, id) {
        if (inst_at(function, inst)->opcode == OP_PHI)
            break;
        if ((!is_requested(selector, inst) && !must_run(function, inst)) || is_selected(selector, inst))
            continue;
        selector->current = inst;
        if (!select_without_target(selector, inst))
            selector->rules->select_inst(selector, inst);
        keep_emitted(selector);
    }
    make_phis(selector, id, true);
    if (id == function->entry) {
        selector->current = NO_VALUE;
        selector->rules->select_arguments(selector);
        keep_emitted(selector);
    }
    finish_block(selector);
}

static void add_edges(Selector *selector, BlockId id, const double *probabilities)
{
    MFunction *machine = selector->machine;
    MBlock *block = machine_block(machine, id);
    IdSpan successors = successors_of(selector->function, id);
    for (uint32_t i = 0; i < successors.count; i++) {
        BlockId target = successors.items[i];
        const IdVec *predecessors = &machine_block(machine, target)->predecessors;
        if (predecessors->count && vec_last(predecessors) == id) {
            block->successors.items[selector->edge_indices[target]].probability += (float)probabilities[i];
            continue;
        }
        selector->edge_indices[target] = block->successors.count;
        add_machine_edge(machine, id, target, (float)probabilities[i]);
    }
    Opcode terminator = opcode_of(selector->function, block_at(selector->function, id)->last);
    if (terminator == OP_INVOKE)
        machine_block(machine, successors.items[1])->is_landing_pad = true;
    for (uint32_t i = terminator == OP_CALLBR; i < successors.count; i++)
        if (terminator == OP_INDIRECTBR || terminator == OP_CALLBR)
            machine_block(machine, successors.items[i])->is_address_taken = true;
}

/* Most blocks have one or two edges on each side, far fewer than a list that grows would make room for. */
static void reserve_edges(Selector *selector, IdSpan order)
{
    Arena *arena = selector->machine->arena;
    for_each (id, &order) {
        MBlock *block = machine_block(selector->machine, *id);
        vec_reserve_exactly(arena, &block->successors, successors_of(selector->function, *id).count);
        vec_reserve_exactly(arena, &block->predecessors, predecessors_of(selector->function, *id).count);
    }
}

static void make_blocks(Selector *selector)
{
    MFunction *machine = selector->machine;
    const Function *function = selector->function;
    vec_cover(machine->arena, &machine->blocks, function->block_count);
    if (!successors_of(function, function->entry).count) {
        *machine_block(machine, function->entry) = (MBlock){.frequency = 1, .origin = function->entry};
        vec_push(machine->arena, &machine->order, function->entry);
        return;
    }

    Analyses *analyses = selector->compilation->pass->analyses;
    ArenaMark start = arena_mark(selector->compilation->scratch);
    double **probabilities = estimate_probabilities(analyses, selector->compilation->scratch);
    const LoopForest *forest = get_loops(analyses);
    vec_cover(machine->arena, &machine->loops, forest->count);
    for (LoopId id = 0; id < forest->count; id++) {
        const Loop *loop = &forest->loops[id];
        machine->loops.items[id] = (MLoop){loop->header, loop->parent, loop->last_descendant};
    }
    IdSpan order = forest->loops[NO_LOOP].blocks;
    vec_reserve(machine->arena, &machine->order, order.count);
    reserve_edges(selector, order);
    for_each (id, &order) {
        vec_push(machine->arena, &machine->order, *id);
        add_edges(selector, *id, probabilities[*id]);
    }
    const double *frequencies = frequencies_from(analyses, probabilities, selector->compilation->scratch);
    for_each (id, &order) {
        MBlock *block = machine_block(machine, *id);
        block->origin = *id;
        block->loop = loop_of(forest, *id);
        block->frequency = (float)(frequencies[*id] < HIGHEST_FREQUENCY ? frequencies[*id] : HIGHEST_FREQUENCY);
    }
    arena_release(selector->compilation->scratch, start);
}

static void make_frame_objects(Selector *selector)
{
    const Function *function = selector->function;
    for_each_inst (inst, function, function->entry) {
        uint64_t size;
        if (inst_at(function, inst)->opcode != OP_ALLOCA || !use_count(function, inst) ||
            !is_static_alloca(function, inst) || !alloca_size(function, inst, &size))
            continue;
        if (!selector->frame_objects)
            selector->frame_objects =
                arena_zeroed(selector->compilation->scratch, function->value_count, sizeof(uint32_t));
        FrameObject object = {FRAME_VARIABLE, inst_at(function, inst)->alignment, .alloca = inst, .size = size};
        selector->frame_objects[inst] = new_frame_object(selector->machine, object);
    }
}

void select_instructions(Compilation *compilation)
{
    Function *function = compilation->function;
    MFunction *machine = compilation->machine;
    Arena *scratch = compilation->scratch;
    Selector selector = {
        .compilation = compilation,
        .machine = machine,
        .function = function,
        .module = compilation->module,
        .rules = compilation->backend->selection,
        .selected = bitset_new(scratch, function->value_count),
        .edge_indices = arena_array(scratch, function->block_count, sizeof(uint32_t)),
        .phi_places = arena_array(scratch, function->block_count, sizeof(uint32_t)),
        .phi_parts = arena_zeroed(scratch, function->block_count, sizeof(uint32_t *)),
    };
    machine->vregs_of_values = arena_zeroed(machine->arena, function->value_count, sizeof(VReg));
    make_blocks(&selector);
    make_frame_objects(&selector);
    for (uint32_t i = machine->order.count; i-- > 0;)
        select_block(&selector, machine->order.items[i]);
    resolve_aliases(&selector);
}
