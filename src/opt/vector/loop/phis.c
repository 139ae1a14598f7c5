/* Sorts the header's phis into inductions, reductions and values of the iteration before.
 *
 * In a reduction, everything that the phi reaches is a running total: it adds one more operand to a running total, or
 * chooses between running totals. So each lane can keep a total of its own. */
#include "analysis/known_bits.h"
#include "opt/loop/expand.h"
#include "opt/vector/loop/plan.h"

enum { MAX_CARRIED = 32, MAX_INDUCTION_COST = 16 };

bool mark_if_induction(Plan *plan, Node *node)
{
    LoopVisit *loop = plan->loop;
    if (node->induction || node->carried)
        return node->induction;
    Scev *scev = evolution_of(loop->evolution, node->inst);
    if (scev_is(scev, SCEV_OPAQUE))
        scev = as_extended_counter(plan, node->inst);
    if (!is_affine_in(scev, loop->id) ||
        expansion_cost(loop, scev_start(scev), preheader_end(loop)) > MAX_INDUCTION_COST ||
        expansion_cost(loop, scev_step(scev), preheader_end(loop)) > MAX_INDUCTION_COST)
        return false;
    node->induction = scev;
    return true;
}

static bool is_reached(const Plan *plan, const Carried *carried, Value value)
{
    const Node *node = node_of(plan, value);
    return node && node->reached_from == carried->phi->inst;
}

static uint32_t count_reached_operands(const Plan *plan, const Carried *carried, Value inst)
{
    uint32_t count = 0;
    IdSpan operands = operands_of(plan->function, inst);
    for_each (value, &operands)
        count += is_reached(plan, carried, *value);
    return count;
}

static void mark_reached(Plan *plan, const Carried *carried)
{
    carried->phi->reached_from = carried->phi->inst;
    for_each_node (node, plan)
        if (node->inst && !is_header_phi(plan->loop, node->inst) && count_reached_operands(plan, carried, node->inst))
            node->reached_from = carried->phi->inst;
}

/* ---- The steps of a reduction ---- */

static bool take_combiner(Carried *carried, Intrinsic combiner, Flags flags)
{
    if (carried->combiner && carried->combiner != combiner)
        return false;
    carried->combiner = combiner;
    carried->flags &= flags;
    return true;
}

/* The first value may pass every step by, so what the steps promise of their operands need not hold for it. */
static bool take_choice(const Plan *plan, Carried *carried, IdSpan choices, Flags flags)
{
    carried->flags &= flags | ~(FLAG_NNAN | FLAG_NINF | FLAG_NSZ);
    for_each (choice, &choices) {
        if (is_reached(plan, carried, *choice))
            continue;
        if (carried->assigned && carried->assigned != *choice)
            return false;
        carried->assigned = *choice;
    }
    return true;
}

/* The comparison of a minimum or maximum is judged with its select. */
static bool only_decides_min_max(const Plan *plan, Value comparison)
{
    Combination combination;
    if (!has_one_use(plan->function, comparison))
        return false;
    Value user = user_of(plan->function, first_use(plan->function, comparison));
    return match_combination(plan->function, user, &combination) && combination.comparison == comparison;
}

static bool take_step(const Plan *plan, Carried *carried, const Node *node)
{
    const Function *function = plan->function;
    Value inst = node->inst;
    Combination combination;
    if (match_combination(function, inst, &combination))
        return is_reached(plan, carried, combination.left) != is_reached(plan, carried, combination.right) &&
               take_combiner(carried, combination.kind, combination.flags);

    IdSpan operands = operands_of(function, inst);
    Flags flags = inst_at(function, inst)->flags;
    bool has_one = count_reached_operands(plan, carried, inst) == 1;
    bool starts_with_total = has_one && is_reached(plan, carried, operands.items[0]);
    switch (opcode_of(function, inst)) {
    case OP_SUB: return starts_with_total && take_combiner(carried, INTRINSIC_VECTOR_REDUCE_ADD, 0);
    case OP_FSUB:
        return starts_with_total && (flags & FLAG_REASSOC) &&
               take_combiner(carried, INTRINSIC_VECTOR_REDUCE_FADD, flags);
    case OP_CALL:
        return intrinsic_of(function, inst) == INTRINSIC_FMULADD && has_one && (flags & FLAG_REASSOC) &&
               is_reached(plan, carried, operands.items[2]) &&
               take_combiner(carried, INTRINSIC_VECTOR_REDUCE_FADD, flags);
    case OP_PHI: return take_choice(plan, carried, operands, flags);
    case OP_SELECT:
        return !is_reached(plan, carried, operands.items[0]) &&
               take_choice(plan, carried, (IdSpan){operands.items + 1, 2}, flags);
    case OP_ICMP:
    case OP_FCMP: return only_decides_min_max(plan, inst);
    case OP_STORE: return starts_with_total && operands.items[0] == carried->next; /* See classify_accesses. */
    default: return false;
    }
}

/* Whether the value rises in every iteration, and is never the least integer. */
static bool is_rising_index(Plan *plan, Node *node)
{
    Evolution *evolution = plan->loop->evolution;
    if (!is_integer_type(plan->module, node->type) || !mark_if_induction(plan, node))
        return false;
    Range range = scev_range(evolution, facts_in(evolution, plan->loop->header), node->induction);
    return scev_direction(evolution, node->induction, true) > 0 && !range_contains(range, sign_bit_of(range.width));
}

static bool classify_assignment(Plan *plan, Carried *carried)
{
    Node *assigned = node_of(plan, carried->assigned);
    if (carried->combiner || (assigned && !is_rising_index(plan, assigned)))
        return false;
    carried->kind = assigned ? CARRIES_LAST_INDEX : CARRIES_FLAG;
    carried->combiner = assigned ? INTRINSIC_VECTOR_REDUCE_SMAX : INTRINSIC_VECTOR_REDUCE_OR;
    return true;
}

static bool classify_reduction(Plan *plan, Carried *carried)
{
    carried->flags = is_float_type(carried->phi->type) ? FAST_MATH_FLAGS : 0;
    for_each_node (node, plan) {
        if (node == carried->phi || !node->inst)
            continue;
        if (is_header_phi(plan->loop, node->inst) &&
            is_reached(plan, carried, value_on_backedge(plan->loop, node->inst)))
            return false;
        if (!is_reached(plan, carried, node->inst))
            continue;
        if (node->carried || node->induction || !take_step(plan, carried, node))
            return false;
        node->carried = carried;
    }
    if (!carried->assigned)
        return carried->combiner != NOT_INTRINSIC;
    carried->flags = 0;
    return classify_assignment(plan, carried);
}

bool classify_phis(Plan *plan)
{
    for_each_phi (phi, plan->function, plan->loop->header) {
        Node *node = node_of(plan, phi);
        if (mark_if_induction(plan, node))
            continue;
        if (plan->carried.count >= work_limit(plan->module, MAX_CARRIED))
            return refuse(plan, "it carries too many values");
        Carried *carried = node->carried = arena_zeroed(plan->arena, 1, sizeof(Carried));
        carried->phi = node;
        carried->next = value_on_backedge(plan->loop, phi);
        vec_push(plan->arena, &plan->carried, carried);
        mark_reached(plan, carried);
        if (!is_reached(plan, carried, carried->next))
            carried->kind = CARRIES_PREVIOUS;
        else if (!classify_reduction(plan, carried))
            return refuse(plan, is_float_type(node->type)
                                    ? "it carries a floating-point value whose steps may not be reordered"
                                    : "it carries a value that is neither an induction nor a reduction");
    }
    return true;
}
