/* The sweep walks the dominator tree in preorder, so operands are simple before their users are seen. A change puts
 * what it touches on a worklist, which is emptied before the walk goes on. Each step of the walk earns a fixed amount
 * of fuel and each revisit burns some, so the time is linear even if two rewrites should undo each other.
 *
 * The CFG stays as it is until the end. Edges that can never be taken are only noted. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "ir/cfg.h"
#include "ir/prefetch.h"
#include "opt/memory/forwarding.h"
#include "opt/rewrite.h"
#include "opt/simplify/simplifier.h"

enum { VISITED = 1, PENDING = 2, IS_NEW = 4 };
enum { STARTING_FUEL = 1024, FUEL_PER_INSTRUCTION = 32, STARTING_WEB_BUDGET = 50000 };

static void cover_marks(Simplifier *simplifier)
{
    vec_cover(simplifier->arena, &simplifier->marks, simplifier->function->value_count + 64);
}

static inline uint8_t *mark_of(Simplifier *simplifier, Value value)
{
    if (UNLIKELY(value >= simplifier->marks.count))
        cover_marks(simplifier);
    return &simplifier->marks.items[value];
}

bool was_visited(const Simplifier *simplifier, Value inst)
{
    return inst < simplifier->marks.count && simplifier->marks.items[inst] & VISITED;
}

void revisit(Simplifier *simplifier, Value value)
{
    if (value >= simplifier->marks.count || (simplifier->marks.items[value] & ~IS_NEW) != VISITED)
        return;
    simplifier->marks.items[value] |= PENDING;
    vec_push(simplifier->arena, &simplifier->pending, value);
}

static void revisit_users(Simplifier *simplifier, Value value)
{
    for_each_use (use, simplifier->function, value) {
        if (simplifier->fuel-- < 0)
            return;
        revisit(simplifier, user_of(simplifier->function, use));
    }
}

/* A value that lost a use may be dead, or may now satisfy a rule that wants one use. */
static void note_lost_use(Simplifier *simplifier, Value value)
{
    Function *function = simplifier->function;
    if (!is_instruction(function, value) || use_count(function, value) > 1)
        return;
    if (use_count(function, value) == 0 && is_reachable(simplifier->dominators, block_of(function, value)))
        *mark_of(simplifier, value) |= VISITED;
    if (use_count(function, value) == 0 || opcode_of(function, value) == OP_PHI)
        revisit(simplifier, value);
    if (simplifier->features & SWEEP_COMBINE && opcode_of(function, value) != OP_LOAD)
        revisit_users(simplifier, value);
}

void remove_inst(Simplifier *simplifier, Value inst)
{
    erase_inst(simplifier->function, inst);
    IdSpan operands = operands_of(simplifier->function, inst);
    for_each (used, &operands)
        note_lost_use(simplifier, *used);
    simplifier->changed = true;
}

void replace_inst(Simplifier *simplifier, Value inst, Value replacement)
{
    Function *function = simplifier->function;
    uint32_t pending = simplifier->pending.count;
    revisit_users(simplifier, inst);
    if (simplifier->pending.count != pending || simplifier->fuel < 0)
        forget_answers(simplifier->query.cache);
    if (name_of(function, inst) && is_instruction(function, replacement) && !name_of(function, replacement))
        set_name(function, replacement, name_of(function, inst));
    replace_all_uses(function, inst, replacement);
    if (is_removable(function, inst))
        remove_inst(simplifier, inst);
    simplifier->changed = true;
}

Value change_operand(Simplifier *simplifier, Value inst, uint32_t index, Value value)
{
    Value old = operand(simplifier->function, inst, index);
    set_operand(simplifier->function, inst, index, value);
    note_lost_use(simplifier, old);
    simplifier->changed = true;
    return inst;
}

Value add_flags(Simplifier *simplifier, Value inst, Flags flags)
{
    if (has_flags(simplifier->function, inst, flags))
        return NO_VALUE;
    inst_at(simplifier->function, inst)->flags |= flags;
    return inst;
}

/* The builder's hook. */
static Value note_birth(void *state, Value inst)
{
    Simplifier *simplifier = state;
    Operation operation;
    describe_inst(&operation, simplifier->function, inst);
    Value existing = find_existing(simplifier, &operation);
    if (!existing)
        vec_push(simplifier->arena, &simplifier->born, inst);
    return existing;
}

/* ---- Control flow ---- */

bool is_dead_edge(const Simplifier *simplifier, BlockId from, BlockId to)
{
    return simplifier->has_dead_edges && simplifier->only_successors[from] && simplifier->only_successors[from] != to;
}

static void set_only_successor(Simplifier *simplifier, BlockId block, BlockId successor)
{
    const Function *function = simplifier->function;
    if (simplifier->only_successors[block] == successor)
        return;
    simplifier->only_successors[block] = successor;
    simplifier->has_dead_edges = true;
    IdSpan successors = successors_of(function, block);
    for_each (target, &successors) {
        for_each_phi (phi, function, *target) {
            if (!was_visited(simplifier, phi) || simplifier->fuel-- < 0)
                break;
            revisit(simplifier, phi);
        }
    }
}

static void note_known_target(Simplifier *simplifier, Value terminator)
{
    const Function *function = simplifier->function;
    BlockId block = block_of(function, terminator);
    IdSpan operands = operands_of(function, terminator), targets = targets_of(function, terminator);
    if (operands.count && is_undef_or_poison(function->module, operands.items[0]))
        return set_only_successor(simplifier, block, target_for_undefined(function, terminator) ?: GOES_NOWHERE);
    if (!operands.count || !is_constant_kind(function->module, operands.items[0], CONSTANT_INT))
        return;
    uint32_t index = operands.items[0] == FALSE_VALUE;
    if (opcode_of(function, terminator) == OP_SWITCH)
        index = span_find((IdSpan){operands.items + 1, operands.count - 1}, operands.items[0]) + 1;
    set_only_successor(simplifier, block, targets.items[index]);
}

static bool is_dead_block(const Simplifier *simplifier, BlockId block)
{
    if (!simplifier->has_dead_edges || block == simplifier->function->entry)
        return false;
    IdSpan predecessors = predecessors_of(simplifier->function, block);
    for_each (from, &predecessors)
        if (!is_dead_edge(simplifier, *from, block) && !dominates(simplifier->dominators, block, *from))
            return false;
    return true;
}

/* Erases all that it can without changing the CFG. */
static void empty_block(Simplifier *simplifier, BlockId block)
{
    Function *function = simplifier->function;
    set_only_successor(simplifier, block, GOES_NOWHERE);
    if (simplifier->features & SWEEP_BRANCHES)
        return;
    for_each_inst_reverse (inst, function, block) {
        TypeId type = type_of(function, inst);
        if (type == TOKEN_TYPE || opcode_has(opcode_of(function, inst), TRAIT_TERMINATOR | TRAIT_PAD) ||
            (opcode_of(function, inst) == OP_CALL && inst_at(function, inst)->tail_kind == TAIL_MUST) ||
            (opcode_of(function, inst) == OP_ALLOCA && inst_at(function, inst)->flags))
            continue;
        if (use_count(function, inst))
            replace_all_uses(function, inst, poison_constant(function->module, type));
        remove_inst(simplifier, inst);
    }
}

static void remove_dead_edges(Simplifier *simplifier)
{
    Function *function = simplifier->function;
    for_each_block (block, function) {
        BlockId successor = simplifier->only_successors[block];
        if (successor && successor != GOES_NOWHERE) {
            fold_to_jump(function, block, successor);
            simplifier->changed = true;
        } else if (successor && was_visited(simplifier, terminator_of(function, block))) {
            truncate_to_unreachable(function, terminator_of(function, block));
            simplifier->changed = true;
        }
    }
    simplifier->changed |= remove_unreachable_blocks(function, simplifier->arena);
}

/* ---- The walk ---- */

/* A constrained operation whose rounding is fixed, and whose exceptions need not all be raised. */
static bool ignores_float_environment(const Function *function, Value call)
{
    const Module *module = function->module;
    if (intrinsic_of(function, call) < INTRINSIC_EXPERIMENTAL_CONSTRAINED_ACOS ||
        intrinsic_of(function, call) > INTRINSIC_EXPERIMENTAL_CONSTRAINED_UITOFP)
        return false;
    IdSpan arguments = call_arguments(function, call);
    for_each (argument, &arguments) {
        Text mode = is_constant_kind(module, *argument, CONSTANT_METADATA)
                        ? metadata_text(module, constant_at(module, *argument)->detail)
                        : TEXT("");
        if (text_is(mode, "round.dynamic") || text_is(mode, "fpexcept.strict"))
            return false;
    }
    return true;
}

static bool has_value_number(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    if (opcode != OP_CALL)
        return (opcode_has(opcode, TRAIT_PURE) && opcode != OP_AS_METADATA) || opcode == OP_PHI;
    if (inst_at(function, inst)->type == VOID_TYPE)
        return false;
    if (ignores_float_environment(function, inst))
        return true;
    TypeId type = type_of(function, inst);
    return type != TOKEN_TYPE && call_effects(function, inst) == NO_EFFECTS &&
           inst_at(function, inst)->tail_kind != TAIL_MUST &&
           !call_has(function, inst, FUNCTION_PLACE, ATTR_CONVERGENT) &&
           !call_has(function, inst, FUNCTION_PLACE, ATTR_STRICTFP) &&
           !has_function_attribute(function->module, function->global, ATTR_PRESPLITCOROUTINE);
}

/* What is left to do with an instruction that is as simple as it gets. */
static void settle(Simplifier *simplifier, Value inst)
{
    Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_BR || opcode == OP_SWITCH) {
        if (simplifier->only_successors)
            note_known_target(simplifier, inst);
    } else if (simplifier->features & SWEEP_NUMBER && has_value_number(function, inst)) {
        Value earlier = number_instruction(simplifier, inst);
        if (earlier) {
            if (opcode == OP_CALL || inst_at(function, earlier)->flags & ~inst_at(function, inst)->flags)
                forget_answers(simplifier->query.cache);
            merge_instruction_facts(function, earlier, inst, false);
            replace_inst(simplifier, inst, earlier);
            if (opcode_of(function, inst) != OP_ERASED)
                remove_inst(simplifier, inst);
        }
    }
}

/* The worklist is a stack, so this has the oldest of the new instructions seen first. */
static void queue_born(Simplifier *simplifier)
{
    while (simplifier->born.count) {
        Value born = vec_pop(&simplifier->born);
        *mark_of(simplifier, born) |= VISITED;
        revisit(simplifier, born);
    }
}

/* Most code comes before the simplifier many times, as it is inlined level by level, and only its edges are new. */
static inline bool can_skip(Simplifier *simplifier, Value inst)
{
    const Function *function = simplifier->function;
    if (!(simplifier->features & SWEEP_ONLY_NEW) || opcode_of(function, inst) == OP_PHI)
        return false;
    if (!inst_at(function, inst)->is_settled) {
        simplifier->marks.items[inst] |= opcode_has(opcode_of(function, inst), TRAIT_PURE) ? IS_NEW : 0;
        return false;
    }
    IdSpan operands = operands_of(function, inst);
    for_each (used, &operands)
        if (*used < simplifier->marks.count && simplifier->marks.items[*used] & IS_NEW)
            return false;
    return !(simplifier->facts.stack.count && opcode_of(function, inst) == OP_ICMP &&
             simplifier->features & SWEEP_COMPARES);
}

static void rewrite(Simplifier *simplifier, Value inst)
{
    Function *function = simplifier->function;
    position_before(&simplifier->builder, inst);
    simplifier->facts.place = inst;
    Value simpler = simplify_inst(simplifier, inst);
    inst_at(function, inst)->is_settled = !simpler;
    if (opcode_of(function, inst) == OP_ERASED) {
        simplifier->changed = true;
    } else if (!simpler) {
        settle(simplifier, inst);
    } else if (simpler == inst) {
        simplifier->changed = true;
        revisit_users(simplifier, inst);
        revisit(simplifier, inst);
    } else {
        replace_inst(simplifier, inst, simpler);
    }
    if (simplifier->born.count)
        queue_born(simplifier);
}

static inline void visit(Simplifier *simplifier, Value inst)
{
    Function *function = simplifier->function;
    Opcode opcode = inst_at(function, inst)->opcode;
    bool is_kept_anyway = opcode == OP_STORE || is_terminator_opcode(opcode);
    if (!is_kept_anyway && use_count(function, inst) == 0 && is_removable(function, inst))
        remove_inst(simplifier, inst);
    else if (!can_skip(simplifier, inst))
        rewrite(simplifier, inst);
    else if (opcode != OP_LOAD && opcode != OP_STORE)
        settle(simplifier, inst);
}

static void empty_worklist(Simplifier *simplifier)
{
    const Function *function = simplifier->function;
    while (simplifier->pending.count) {
        Value inst = vec_pop(&simplifier->pending);
        simplifier->marks.items[inst] = VISITED;
        inst_at(function, inst)->is_settled = false;
        if (opcode_of(function, inst) == OP_ERASED)
            continue;
        simplifier->fuel -= 1 + inst_at(function, inst)->operand_count / 8;
        if (simplifier->fuel >= 0)
            visit(simplifier, inst);
        else if (is_trivially_dead(function, inst))
            remove_inst(simplifier, inst);
        else if (wants_remarks(simplifier->pass, REMARK_MISSED))
            remark(simplifier->pass, REMARK_MISSED, inst, "out of fuel");
    }
}

static void visit_with_memory(Simplifier *simplifier, Value inst)
{
    Function *function = simplifier->function;
    Intrinsic intrinsic = intrinsic_of(function, inst);
    Access access = only_marks_code(intrinsic) ? NO_ACCESS : memory_access(function, inst);
    visit(simplifier, inst);
    bool is_erased = opcode_of(function, inst) == OP_ERASED;
    if (is_erased ? !access || intrinsic == INTRINSIC_EXPERIMENTAL_GUARD : !access && !may_unwind(function, inst))
        return;
    if (!is_erased)
        position_before(&simplifier->builder, inst), simplifier->facts.place = inst;
    Forwarding forwarding = forward_through(simplifier->forwarder, inst, access);
    if (forwarding.replacement)
        replace_inst(simplifier, inst, forwarding.replacement);
    if (forwarding.needless && opcode_of(function, forwarding.needless) != OP_ERASED)
        remove_inst(simplifier, forwarding.needless);
    if (simplifier->born.count)
        queue_born(simplifier);
}

static void prefetch_operands(const Simplifier *simplifier, Value inst)
{
    Value room[2 * PREFETCH_BATCH];
    IdSpan operands = prefetch_operand_batch(simplifier->function, inst, room);
    for_each (value, &operands)
        if (*value < simplifier->numbers.homes.count)
            __builtin_prefetch(&simplifier->numbers.homes.items[*value]);
}

static void walk_block(Simplifier *simplifier, BlockId block)
{
    Function *function = simplifier->function;
    if (simplifier->features & SWEEP_CONDITIONS)
        facts_enter_block(&simplifier->facts, block);
    if (simplifier->forwarder)
        forward_into_block(simplifier->forwarder, block);
    for_each_inst (inst, function, block) {
        if (starts_operand_batch(function, inst))
            prefetch_operands(simplifier, inst);
        *mark_of(simplifier, inst) = VISITED;
        simplifier->fuel = max_signed(simplifier->fuel, 0) + FUEL_PER_INSTRUCTION;
        if (simplifier->forwarder && !opcode_has(opcode_of(function, inst), TRAIT_PURE))
            visit_with_memory(simplifier, inst);
        else
            visit(simplifier, inst);
        if (simplifier->pending.count)
            empty_worklist(simplifier);
        if (opcode_of(function, inst) == OP_CALL && simplifier->features & SWEEP_CONDITIONS &&
            (intrinsic_of(function, inst) == INTRINSIC_ASSUME ||
             intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_GUARD))
            add_assumption(&simplifier->facts, operand(function, inst, 0), inst);
    }
}

/* Phis lead to values anywhere in the function. */
static void prefetch_phi_values(const Simplifier *simplifier, BlockId block)
{
    enum { MOST_VALUES = 32 };
    const Function *function = simplifier->function;
    uint32_t count = 0;
    for_each_phi (phi, function, block) {
        IdSpan values = operands_of(function, phi);
        for_each (value, &values) {
            if (++count > MOST_VALUES)
                return;
            if (is_local(*value))
                __builtin_prefetch(inst_at(function, *value));
        }
    }
}

static void walk_function(Simplifier *simplifier)
{
    Function *function = simplifier->function;
    if (simplifier->features & (SWEEP_COMBINE | SWEEP_BRANCHES)) {
        simplifier->only_successors = arena_zeroed(simplifier->arena, function->block_count, sizeof(BlockId));
        for_each_block (block, function)
            if (!is_reachable(simplifier->dominators, block))
                empty_block(simplifier, block);
    }
    IdSpan order = simplifier->dominators->preorder;
    for_each (block, &order) {
        uint32_t place = (uint32_t)(block - order.items);
        if (prefetch_blocks_after(function, order, place))
            prefetch_phi_values(simplifier, order.items[place + 1]);
        if (is_dead_block(simplifier, *block))
            empty_block(simplifier, *block);
        else
            walk_block(simplifier, *block);
    }
    empty_worklist(simplifier);
    if (simplifier->forwarder && simplifier->features & SWEEP_COMBINE)
        simplifier->changed |= remove_needless_objects(simplifier->forwarder);
    if (simplifier->features & SWEEP_BRANCHES && simplifier->has_dead_edges)
        remove_dead_edges(simplifier);
}

bool sweep_function(Pass *pass, SweepFeatures features)
{
    Function *function = pass->function;
    ArenaMark start = arena_mark(pass->scratch);
    const DominatorTree *dominators = get_dominators(pass->analyses);
    AnswerCache cache;
    forget_answers(&cache);
    Simplifier simplifier = {
        .pass = pass,
        .function = function,
        .module = pass->module,
        .query = {.function = function,
                  .cache = pass->is_in_standard_pipeline ? &cache : NULL,
                  .facts = features & SWEEP_CONDITIONS ? &simplifier.facts : NULL},
        .features = features,
        .dominators = dominators,
        .builder = {.function = function, .simplify = note_birth, .state = &simplifier},
        .arena = pass->scratch,
        .facts = {.function = function, .dominators = dominators, .arena = pass->scratch},
        .fuel = work_limit(pass->module, STARTING_FUEL),
        .web_budget = STARTING_WEB_BUDGET + function->inst_count / 4,
        .reports_rules = wants_remarks(pass, REMARK_DONE),
    };
    if (features & SWEEP_MEMORY) {
        ForwardingLevel level = features & SWEEP_ALL_LOADS ? FORWARD_ALL
                                : features & SWEEP_COMBINE ? FORWARD_STORED_BYTES
                                                           : FORWARD_VALUES;
        simplifier.forwarder = start_forwarding(pass, &simplifier.builder, level);
    }
    walk_function(&simplifier);
    arena_release(pass->scratch, start);
    return simplifier.changed;
}

bool run_instsimplify(Pass *pass)
{
    return sweep_function(pass, SWEEP_CONDITIONS);
}

bool run_instcombine(Pass *pass)
{
    return sweep_function(pass, SWEEP_COMBINE | SWEEP_CONDITIONS | SWEEP_NUMBER | SWEEP_MEMORY);
}

bool run_early_cse(Pass *pass)
{
    return sweep_function(pass, SWEEP_NUMBER | SWEEP_CONDITIONS | SWEEP_MEMORY);
}

bool run_simplify(Pass *pass)
{
    SweepFeatures features = SWEEP_EVERYTHING & ~(pass_setting(pass, "memory", true) ? 0 : SWEEP_MEMORY);
    return sweep_function(pass, features | (pass_setting(pass, "only-new", false) ? SWEEP_ONLY_NEW : 0) |
                                    (pass_setting(pass, "compares", false) ? SWEEP_COMPARES : 0));
}
