/* Makes the instructions of one vector loop. */
#include "analysis/known_bits.h"
#include "opt/rewrite.h"
#include "opt/vector/loop/plan.h"

TypeId widened(const Emitter *emitter, TypeId type)
{
    return vector_type(emitter->plan->module, type, emitter->stage.lanes, false);
}

/* ---- Operands ---- */

static Value uniform_value(const Emitter *emitter, Value value)
{
    const Node *node = node_of(emitter->plan, value);
    return node ? node->scalar : value;
}

static Value splat_before_loop(Emitter *emitter, Value scalar)
{
    Value *splat = map_slot(emitter->plan->arena, &emitter->splats, scalar);
    if (!*splat)
        *splat = build_splat(&emitter->before, scalar, emitter->stage.lanes);
    return *splat;
}

Value vector_of(Emitter *emitter, Value value)
{
    if (is_uniform(emitter->plan, value))
        return splat_before_loop(emitter, uniform_value(emitter, value));
    return node_of(emitter->plan, value)->vector;
}

/* Bits that narrowing has dropped do not count, so any extension will do. */
static Value vector_as(Emitter *emitter, Value value, TypeId type)
{
    if (is_uniform(emitter->plan, value)) {
        Value scalar = uniform_value(emitter, value);
        bool fits = type_of(emitter->plan->function, scalar) == type;
        return splat_before_loop(emitter, fits ? scalar : build_resize(&emitter->before, scalar, type, false));
    }
    const Node *node = node_of(emitter->plan, value);
    return node->type == type ? node->vector
                              : build_resize(&emitter->body, node->vector, widened(emitter, type), false);
}

Value scalar_in_lane(Emitter *emitter, Value value, uint32_t lane)
{
    return is_uniform(emitter->plan, value) ? uniform_value(emitter, value)
                                            : node_of(emitter->plan, value)->lanes[lane];
}

/* ---- Inductions ---- */

static Value advanced(Builder *builder, Value start, Value distance)
{
    if (is_pointer_type(builder->function->module, type_of(builder->function, start)))
        return build_gep(builder, 0, I8_TYPE, IDS(start, distance));
    return build_binary(builder, OP_ADD, 0, start, distance);
}

Value induction_at(Builder *builder, const Node *induction, Value iteration)
{
    Value steps = build_resize(builder, iteration, type_of(builder->function, induction->step), false);
    return advanced(builder, induction->start, build_binary(builder, OP_MUL, 0, steps, induction->step));
}

static Value steps_of(Emitter *emitter, const Node *induction, uint64_t count)
{
    TypeId type = type_of(emitter->plan->function, induction->step);
    return build_binary(&emitter->before, OP_MUL, 0, induction->step, int_constant(emitter->plan->module, type, count));
}

/* How far each lane is from the first. */
static Value lane_distances(Emitter *emitter, const Node *induction)
{
    Module *module = emitter->plan->module;
    TypeId type = type_of(emitter->plan->function, induction->step);
    Value numbers[MAX_LANES];
    for (uint32_t lane = 0; lane < emitter->stage.lanes; lane++)
        numbers[lane] = int_constant(module, type, lane);
    Value series = aggregate_constant(module, widened(emitter, type), (IdSpan){numbers, emitter->stage.lanes});
    return build_binary(&emitter->before, OP_MUL, 0, splat_before_loop(emitter, induction->step), series);
}

static Value start_phi(Emitter *emitter, Value first, const char *name)
{
    Function *function = emitter->plan->function;
    bool has_names = block_at(function, emitter->body.block)->name;
    Value phi = add_phi(function, emitter->body.block, type_of(function, first),
                        has_names ? intern_string(function->module, text_from(name)) : NO_STRING);
    add_phi_entry(function, phi, first, emitter->before.block);
    return phi;
}

static void start_induction(Emitter *emitter, Node *node, Value from)
{
    Value first = induction_at(&emitter->before, node, from), distances = lane_distances(emitter, node);
    if (!is_pointer_type(emitter->plan->module, node->type))
        first = splat_before_loop(emitter, first);
    node->phi = node->vector = start_phi(emitter, advanced(&emitter->before, first, distances), "vec.ind");
    node->stride = splat_before_loop(emitter, steps_of(emitter, node, emitter->stage.lanes));
}

static Value next_induction_vector(Emitter *emitter, const Node *node)
{
    if (is_pointer_type(emitter->plan->module, node->type))
        return build_gep(&emitter->body, 0, I8_TYPE, IDS(node->vector, node->stride));
    return build_binary(&emitter->body, OP_ADD, 0, node->vector, node->stride);
}

static void emit_induction(Emitter *emitter, Node *node)
{
    if (node->wants_vector && emitter->part > 0)
        node->vector = next_induction_vector(emitter, node);
    if (!node->wants_lanes)
        return;
    if (emitter->part == 0)
        node->scalar = induction_at(&emitter->body, node, emitter->index);
    for (uint32_t lane = 0; lane < emitter->stage.lanes; lane++) {
        uint32_t ahead = emitter->part * emitter->stage.lanes + lane;
        node->lanes[lane] =
            ahead ? advanced(&emitter->body, node->scalar, steps_of(emitter, node, ahead)) : node->scalar;
    }
}

/* ---- Carried values ---- */

static Value unassigned_value(const Emitter *emitter, const Carried *carried)
{
    Module *module = emitter->plan->module;
    TypeId type = carried->phi->type;
    return int_constant(module, type, carried->kind == CARRIES_FLAG ? 0 : sign_bit_of(integer_width(module, type)));
}

static Value first_vector(Emitter *emitter, const Carried *carried, uint32_t part)
{
    Module *module = emitter->plan->module;
    TypeId type = carried->phi->type;
    if (carried->assigned)
        return splat_before_loop(emitter, unassigned_value(emitter, carried));
    if (carried->kind == CARRIES_PREVIOUS)
        return build_insert_element(&emitter->before, poison_constant(module, widened(emitter, type)), carried->start,
                                    emitter->stage.lanes - 1);
    Value identity = combiner_identity(module, carried->combiner, type);
    Value splat = splat_before_loop(emitter, identity ? identity : carried->start);
    return identity && part == 0 ? build_insert_element(&emitter->before, splat, carried->start, 0) : splat;
}

static uint32_t phi_count(const Emitter *emitter, const Carried *carried)
{
    return carried->kind == CARRIES_PREVIOUS ? 1 : emitter->stage.parts;
}

static Value emit_carrying_phi(Emitter *emitter, const Carried *carried)
{
    uint32_t part = emitter->part, lanes = emitter->stage.lanes, mask[MAX_LANES];
    if (carried->kind != CARRIES_PREVIOUS)
        return carried->phis[part];
    for (uint32_t lane = 0; lane < lanes; lane++)
        mask[lane] = lanes - 1 + lane;
    return build_shuffle(&emitter->body, part ? carried->vectors[part - 1] : carried->phis[0],
                         vector_of(emitter, carried->next), (IdSpan){mask, lanes});
}

static Value finish_carried(Emitter *emitter, const Carried *carried)
{
    Function *function = emitter->plan->function;
    Builder *after = &emitter->after;
    uint32_t parts = emitter->stage.parts, count = phi_count(emitter, carried);
    for (uint32_t i = 0; i < count; i++)
        add_phi_entry(function, carried->phis[i], carried->vectors[parts - count + i], emitter->body.block);
    if (carried->kind == CARRIES_PREVIOUS)
        return build_extract_element(after, carried->vectors[parts - 1], emitter->stage.lanes - 1);

    Value total = carried->vectors[0];
    for (uint32_t part = 1; part < parts; part++)
        total = build_combination(after, carried->combiner, carried->flags, carried->vectors[part], total);
    total = build_reduction(after, carried->combiner, carried->flags, total);
    if (!carried->assigned)
        return total;
    Value was_assigned = build_compare(after, ICMP_NE, total, unassigned_value(emitter, carried));
    return build_select(after, was_assigned, carried->kind == CARRIES_FLAG ? carried->assigned : total, carried->start);
}

/* ---- Masks. A lane that does not run a block may hold poison there, so masks are joined by selects. ---- */

static Value takes_switch_edge(Emitter *emitter, Value terminator, Value tested, BlockId to)
{
    Function *function = emitter->plan->function;
    bool is_default = targets_of(function, terminator).items[0] == to;
    Value any = NO_VALUE;
    for (uint32_t i = 1; i < inst_at(function, terminator)->operand_count; i++) {
        if ((targets_of(function, terminator).items[i] == to) == is_default)
            continue;
        Value is_case =
            build_compare(&emitter->body, ICMP_EQ, tested, vector_of(emitter, operand(function, terminator, i)));
        any = any ? build_binary(&emitter->body, OP_OR, 0, any, is_case) : is_case;
    }
    return is_default ? build_not(&emitter->body, any) : any;
}

static Value edge_mask(Emitter *emitter, BlockId from, BlockId to)
{
    Plan *plan = emitter->plan;
    Value terminator = terminator_of(plan->function, from), condition = inner_condition(plan, from);
    const Node *mask = node_of(plan, terminator)->mask;
    if (!condition)
        return mask ? mask->vector : vector_of(emitter, TRUE_VALUE);
    Value taken = vector_of(emitter, condition);
    if (opcode_of(plan->function, terminator) == OP_SWITCH)
        taken = takes_switch_edge(emitter, terminator, taken, to);
    else if (targets_of(plan->function, terminator).items[0] != to)
        taken = build_not(&emitter->body, taken);
    return mask ? build_select(&emitter->body, mask->vector, taken, vector_of(emitter, FALSE_VALUE)) : taken;
}

static Value emit_block_mask(Emitter *emitter, BlockId block)
{
    const Function *function = emitter->plan->function;
    Value mask = NO_VALUE;
    for (uint32_t i = 0; i < predecessors_of(function, block).count; i++) {
        Value edge = edge_mask(emitter, predecessors_of(function, block).items[i], block);
        mask = mask ? build_binary(&emitter->body, OP_OR, 0, mask, edge) : edge;
    }
    return mask;
}

/* ---- Operations ---- */

static Value wide_operand(Emitter *emitter, const Node *node, uint32_t index)
{
    Plan *plan = emitter->plan;
    Value value = operand(plan->function, node->inst, index);
    Opcode opcode = opcode_of(plan->function, node->inst);
    if (is_scalar_operand(plan->function, node->inst, index) || (opcode == OP_GEP && is_uniform(plan, value)))
        return uniform_value(emitter, value);
    bool is_assignment = node->carried && node->carried->assigned;
    if (is_assignment && opcode == OP_SELECT && index == 0) /* A later assignment would have ended the poison. */
        return build_freeze(&emitter->body, vector_of(emitter, value));
    if (is_assignment && node->carried->kind == CARRIES_FLAG && value == node->carried->assigned)
        return signed_constant(plan->module, widened(emitter, node->type), -1);
    return vector_as(emitter, value, operand_lane_type(plan, node, index));
}

static Value emit_blend(Emitter *emitter, const Node *node)
{
    const Function *function = emitter->plan->function;
    Value blend = wide_operand(emitter, node, 0);
    for (uint32_t i = 1; i < inst_at(function, node->inst)->operand_count; i++) {
        Value mask = edge_mask(emitter, phi_blocks(function, node->inst).items[i], node->block);
        blend = build_select(&emitter->body, mask, wide_operand(emitter, node, i), blend);
    }
    return blend;
}

static Value emit_operation(Emitter *emitter, const Node *node)
{
    Plan *plan = emitter->plan;
    Function *function = plan->function;
    Opcode opcode = opcode_of(function, node->inst);
    uint32_t count = value_operand_count(function, node->inst);
    Value *operands = arena_array(plan->arena, count, sizeof(Value));
    for (uint32_t i = 0; i < count; i++)
        operands[i] = wide_operand(emitter, node, i);
    TypeId type = widened(emitter, node->type);
    if (opcode == OP_TRUNC || opcode == OP_ZEXT || opcode == OP_SEXT)
        return build_resize(&emitter->body, operands[0], type, opcode == OP_SEXT);
    if (node->guards_divisor)
        operands[1] =
            build_select(&emitter->body, node->mask->vector, operands[1], int_constant(plan->module, type, 1));
    Flags flags = node->drops_flags ? 0 : inst_at(function, node->inst)->flags;
    return build_like(&emitter->body, node->inst, type, flags, (IdSpan){operands, count});
}

static Value emit_scalar_copy(Emitter *emitter, Builder *builder, const Node *node, uint32_t lane)
{
    Function *function = emitter->plan->function;
    Inst shape = *inst_at(function, node->inst);
    Value *operands = arena_array(emitter->plan->arena, shape.operand_count, sizeof(Value));
    for (uint32_t i = 0; i < shape.operand_count; i++)
        operands[i] = scalar_in_lane(emitter, operand(function, node->inst, i), lane);
    uint32_t first_new = function->value_count;
    Value copy = build(builder, shape, (IdSpan){operands, shape.operand_count}, NO_IDS);
    if (!is_local(copy) || copy < first_new)
        return copy;
    if (location_of(function, node->inst))
        set_location(function, copy, location_of(function, node->inst));
    if (node->mask)
        prepare_to_speculate(function, copy);
    return copy;
}

static Value emit_wide(Emitter *emitter, const Node *node)
{
    if (!node->inst)
        return emit_block_mask(emitter, node->block);
    if (is_carrying_phi(node))
        return emit_carrying_phi(emitter, node->carried);
    return opcode_of(emitter->plan->function, node->inst) == OP_PHI ? emit_blend(emitter, node)
                                                                    : emit_operation(emitter, node);
}

static void convert_for_users(Emitter *emitter, Node *node)
{
    if (node->making == MADE_WIDE && node->wants_lanes)
        for (uint32_t lane = 0; lane < emitter->stage.lanes; lane++)
            node->lanes[lane] = build_extract_element(&emitter->body, node->vector, lane);
    if (node->making == MADE_BY_LANE && node->wants_vector) {
        node->vector = poison_constant(emitter->plan->module, widened(emitter, node->type));
        for (uint32_t lane = 0; lane < emitter->stage.lanes; lane++)
            node->vector = build_insert_element(&emitter->body, node->vector, node->lanes[lane], lane);
    }
}

static void emit_node(Emitter *emitter, Node *node)
{
    if (node->making == MADE_NEVER || (node->making == MADE_ONCE && emitter->part > 0))
        return;
    if (node->inst)
        emitter->body.location = location_of(emitter->plan->function, node->inst);
    if (node->access)
        emit_access(emitter, node);
    else if (node->making == MADE_BY_FORMULA)
        emit_induction(emitter, node);
    else if (node->making == MADE_WIDE)
        node->vector = emit_wide(emitter, node);
    else if (node->making == MADE_ONCE)
        node->scalar = emit_scalar_copy(emitter, &emitter->before, node, 0);
    else
        for (uint32_t lane = 0; lane < emitter->stage.lanes; lane++)
            node->lanes[lane] = emit_scalar_copy(emitter, &emitter->body, node, lane);
    convert_for_users(emitter, node);
}

/* ---- The body ---- */

static bool has_vector_phi(const Node *node)
{
    return node->making == MADE_BY_FORMULA && node->wants_vector;
}

void emit_body(Emitter *emitter, Value from)
{
    Plan *plan = emitter->plan;
    for_each_node (node, plan) {
        if (has_vector_phi(node))
            start_induction(emitter, node, from);
        if (node->wants_lanes || node->making == MADE_BY_LANE)
            node->lanes = arena_array(plan->arena, emitter->stage.lanes, sizeof(Value));
    }
    for_each (carried, &plan->carried)
        for (uint32_t part = 0; part < phi_count(emitter, *carried); part++)
            (*carried)->phis[part] = start_phi(emitter, first_vector(emitter, *carried, part), "vec.phi");
    emit_stream_addresses(emitter);

    for (emitter->part = 0; emitter->part < emitter->stage.parts; emitter->part++) {
        for_each (node, &plan->schedule)
            emit_node(emitter, *node);
        for_each (carried, &plan->carried)
            (*carried)->vectors[emitter->part] = vector_of(emitter, (*carried)->next);
    }

    for_each_node (node, plan)
        if (has_vector_phi(node))
            add_phi_entry(plan->function, node->phi, next_induction_vector(emitter, node), emitter->body.block);
    for_each (carried, &plan->carried)
        (*carried)->result = finish_carried(emitter, *carried);
}

Value final_value(Emitter *emitter, Value value, Value iteration_count)
{
    const Node *node = node_of(emitter->plan, value);
    if (is_uniform(emitter->plan, value))
        return uniform_value(emitter, value);
    if (node->induction) {
        Value minus_one = signed_constant(emitter->plan->module, I64_TYPE, -1);
        return induction_at(&emitter->after, node,
                            build_binary(&emitter->after, OP_ADD, 0, iteration_count, minus_one));
    }
    if (node->carried && node->carried->kind != CARRIES_PREVIOUS)
        return node->carried->result;
    return build_extract_element(&emitter->after, node->vector, emitter->stage.lanes - 1);
}
