/* Works backwards from stores and results to decide how each node is made, and in how few bits.
 *
 * What only forms a consecutive address or the exit test is not made at all. What only forms scattered addresses is
 * made lane by lane, since it would have to be taken apart anyway. */
#include "analysis/effects.h"
#include "ir/match.h"
#include "opt/vector/loop/plan.h"

enum { ALL_BITS = 64 };

static void want_bits(Plan *plan, Value value, uint32_t bits)
{
    Node *node = node_of(plan, value);
    if (!node)
        return;
    node->wants_vector = true;
    node->demanded_bits = (uint32_t)max_unsigned(node->demanded_bits, bits);
}

static void want_vector(Plan *plan, Value value)
{
    want_bits(plan, value, ALL_BITS);
}

static void want_lanes(Plan *plan, Value value)
{
    Node *node = node_of(plan, value);
    if (!node)
        return;
    node->wants_lanes = true;
    node->demanded_bits = ALL_BITS;
}

static void want_mask(const Node *node)
{
    if (node->mask)
        node->mask->wants_vector = true;
}

static void want_edges_into(Plan *plan, BlockId block)
{
    IdSpan predecessors = predecessors_of(plan->function, block);
    for_each (from, &predecessors) {
        want_mask(node_of(plan, terminator_of(plan->function, *from)));
        want_vector(plan, inner_condition(plan, *from));
    }
}

/* ---- Uniform values ---- */

static bool is_same_in_all_iterations(const Plan *plan, const Node *node)
{
    if (node->access)
        return node->access->pattern == ACCESS_INVARIANT && !node->access->is_store;
    Opcode opcode = opcode_of(plan->function, node->inst);
    if (!node->inst || opcode == OP_PHI || is_terminator_opcode(opcode) ||
        (node->mask && !is_speculatable(plan->function, node->inst)))
        return false;
    IdSpan operands = operands_of(plan->function, node->inst);
    for_each (value, &operands)
        if (!is_uniform(plan, *value))
            return false;
    return true;
}

/* ---- What the code after the loop needs ---- */

static bool is_partial_result(const Node *node)
{
    return node->carried && node->carried->kind != CARRIES_PREVIOUS && node->inst != node->carried->next;
}

static void want_final_value(Plan *plan, Value value)
{
    Node *node = node_of(plan, value);
    if (node && (node->making == MADE_ONCE || !mark_if_induction(plan, node)))
        want_vector(plan, value);
}

static void want_results(Plan *plan)
{
    for_each (carried, &plan->carried) {
        want_vector(plan, (*carried)->phi->inst);
        want_vector(plan, (*carried)->next);
    }
    /* A gap at the end of a group would be read past the last element. */
    for_each (access, &plan->accesses)
        plan->needs_scalar_tail |= (*access)->group && !(*access)->group->members[(*access)->group->stride - 1];
    for_each_node (node, plan) {
        if (plan->needs_scalar_tail)
            return;
        if (node->inst && is_used_after_loop(plan->loop, node->inst)) {
            vec_push(plan->arena, &plan->live_outs, node->inst);
            plan->needs_scalar_tail |= is_partial_result(node);
        }
    }
    for_each (value, &plan->live_outs)
        if (!plan->needs_scalar_tail)
            want_final_value(plan, *value);
}

/* ---- Narrowing ---- */

static bool match_shift_amount(const Plan *plan, const Node *node, uint32_t *amount)
{
    uint64_t bits;
    if (!match_int(plan->module, operand(plan->function, node->inst, 1), &bits) ||
        bits >= integer_width(plan->module, node->type))
        return false;
    *amount = (uint32_t)bits;
    return true;
}

/* The width that the operation must be done in, and how many bits of its operands count. False if all do. */
static bool find_needed_bits(const Plan *plan, const Node *node, uint32_t *own, uint32_t *of_operands)
{
    uint32_t amount;
    uint64_t mask;
    *own = *of_operands = node->demanded_bits;
    switch (opcode_of(plan->function, node->inst)) {
    case OP_AND:
        if (match_int(plan->module, operand(plan->function, node->inst, 1), &mask))
            *of_operands = (uint32_t)min_unsigned(*own, floor_log2(mask | 1) + 1);
        return true;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_OR:
    case OP_XOR:
    case OP_SELECT:
    case OP_PHI:
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT: return true;
    case OP_SHL:
        if (!match_shift_amount(plan, node, &amount))
            return false;
        *own = (uint32_t)max_unsigned(*own, amount + 1);
        return true;
    case OP_LSHR:
    case OP_ASHR:
        if (!match_shift_amount(plan, node, &amount))
            return false;
        *own = *of_operands = *own + amount;
        return true;
    default: return false;
    }
}

/* Returns how many bits of the operands count. */
static uint32_t narrow(Plan *plan, Node *node)
{
    uint32_t width = integer_width(plan->module, node->type), own, of_operands;
    node->demanded_bits = (uint32_t)min_unsigned(node->demanded_bits, width);
    if (width <= 1 || node->carried || !find_needed_bits(plan, node, &own, &of_operands))
        return ALL_BITS;
    uint32_t enough = 1u << ceil_log2(max_unsigned(own, 8));
    if (enough < width)
        node->type = integer_type(plan->module, enough);
    node->drops_flags = of_operands < width || enough < width || opcode_of(plan->function, node->inst) == OP_TRUNC;
    return of_operands;
}

TypeId operand_lane_type(const Plan *plan, const Node *user, uint32_t index)
{
    const Function *function = plan->function;
    Opcode opcode = opcode_of(function, user->inst);
    bool is_like_result = is_binary_opcode(opcode) || opcode == OP_PHI || (opcode == OP_SELECT && index > 0);
    if (is_like_result)
        return user->type;
    Value value = operand(function, user->inst, index);
    const Node *node = node_of(plan, value);
    return node && node->making == MADE_WIDE ? node->type : type_of(function, value);
}

/* ---- Deciding ---- */

static void decide_access(Plan *plan, Node *node)
{
    const MemoryAccess *access = node->access;
    bool is_by_lane = !access->is_masked && (access->pattern == ACCESS_SCATTERED ||
                                             (!access->is_store && !access->group && !node->wants_vector));
    node->making = is_by_lane ? MADE_BY_LANE : MADE_WIDE;
    Value pointer = accessed_pointer(plan->function, node->inst);
    if (access->is_masked || access->previous_store)
        want_mask(node);
    if (access->is_masked && access->pattern == ACCESS_SCATTERED)
        want_vector(plan, pointer);
    else if (!access->stream)
        want_lanes(plan, pointer);
    if (access->is_store && access->group && access->group->leader == node)
        flatten_group(plan, access->group);
    if (access->pattern == ACCESS_INVARIANT)
        want_final_value(plan, operand(plan->function, node->inst, 0));
    else if (access->is_store && !(access->group && access->group->flat))
        want_vector(plan, operand(plan->function, node->inst, 0));
    if (access->is_store && is_by_lane)
        want_lanes(plan, operand(plan->function, node->inst, 0));
}

static bool can_widen(const Plan *plan, const Node *node)
{
    const Function *function = plan->function;
    if (opcode_of(function, node->inst) != OP_CALL)
        return true;
    for (uint32_t i = 0; i < value_operand_count(function, node->inst); i++)
        if (is_scalar_operand(function, node->inst, i) && !is_uniform(plan, operand(function, node->inst, i)))
            return false;
    return has_vector_form(function, node->inst);
}

static void decide_operation(Plan *plan, Node *node)
{
    const Function *function = plan->function;
    Opcode opcode = opcode_of(function, node->inst);
    node->guards_divisor = node->mask && opcode_has(opcode, TRAIT_DIVISION) && !is_speculatable(function, node->inst);
    bool is_wide = (node->wants_vector || opcode == OP_PHI || node->guards_divisor) && can_widen(plan, node);
    node->making = is_wide ? MADE_WIDE : MADE_BY_LANE;
    uint32_t bits = is_wide ? narrow(plan, node) : ALL_BITS;
    node->drops_flags |= node->carried && !is_float_type(node->type) && opcode != OP_FCMP;
    for (uint32_t i = 0; i < value_operand_count(function, node->inst); i++) {
        if (is_wide)
            want_bits(plan, operand(function, node->inst, i), bits);
        else
            want_lanes(plan, operand(function, node->inst, i));
    }
    if (node->guards_divisor)
        want_mask(node);
    if (opcode == OP_PHI)
        want_edges_into(plan, node->block);
}

static void decide(Plan *plan, Node *node)
{
    bool is_wanted = node->wants_vector || node->wants_lanes;
    if (node->making == MADE_ONCE || !(is_wanted || (node->access && (node->access->is_store || node->access->group))))
        return;
    if (node->carried && node->carried->kind == CARRIES_FLAG && !node->access && node->type != I1_TYPE)
        node->type = integer_type(plan->module, lane_bits(&plan->costs, node->type));

    if (!node->inst) {
        node->making = MADE_WIDE;
        want_edges_into(plan, node->block);
    } else if (node->induction ||
               (opcode_of(plan->function, node->inst) == OP_TRUNC && mark_if_induction(plan, node))) {
        node->making = MADE_BY_FORMULA;
    } else if (is_carrying_phi(node)) {
        node->making = MADE_WIDE;
    } else if (node->access) {
        decide_access(plan, node);
    } else {
        decide_operation(plan, node);
    }
}

bool decide_making(Plan *plan)
{
    for_each_node (node, plan)
        if (is_same_in_all_iterations(plan, node))
            node->making = MADE_ONCE;
    want_results(plan);
    for (uint32_t i = plan->schedule.count; i-- > 0;)
        decide(plan, plan->schedule.items[i]);
    for_each_node (node, plan)
        if (node->making == MADE_WIDE || (node->access && node->access->is_store))
            return true;
    return plan->is_requested || refuse(plan, "it does nothing that vectors could do");
}
