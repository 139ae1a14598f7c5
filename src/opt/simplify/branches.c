/* The conditions of branches and switches. Nothing here adds or removes an edge. */
#include "ir/debug_values.h"
#include "opt/simplify/simplifier.h"

static Value swap_targets(Simplifier *simplifier, Value branch, Value condition)
{
    Function *function = simplifier->function;
    BlockId *targets = (BlockId *)targets_of(function, branch).items;
    SWAP(targets[0], targets[1]); /* The edges are the same, so predecessor lists and dominators stay right. */
    swap_branch_weights(simplifier, branch);
    simplifier->changed = true;
    return condition == operand(function, branch, 0) ? branch : change_operand(simplifier, branch, 0, condition);
}

/* One of each pair of opposites, so that a test and its negation are numbered alike. */
static bool is_preferred_predicate(Predicate predicate)
{
    if (predicate >= ICMP_EQ)
        return predicate == ICMP_EQ || (predicate != ICMP_NE && !is_true_when_equal(predicate));
    return predicate != FCMP_ONE && predicate != FCMP_OLE && predicate != FCMP_OGE;
}

/* ---- Values that the branch decides ---- */

enum { MAX_DECIDED_USES = 8 };

static bool is_used_past_edge(const Simplifier *simplifier, Use use, BlockId from, BlockId to)
{
    const Function *function = simplifier->function;
    Value user = user_of(function, use);
    if (opcode_of(function, user) == OP_PHI && block_of_use(function, use) == from)
        return block_of(function, user) == to;
    return predecessors_of(function, to).count == 1 &&
           dominates(simplifier->dominators, to, block_of_use(function, use));
}

/* What a select or an extension of a condition gives when that holds, or when it does not. */
static Value outcome_of(const Function *function, Value choice, bool holds)
{
    if (opcode_of(function, choice) == OP_SELECT)
        return operand(function, choice, holds ? 1 : 2);
    return int_constant(function->module, type_of(function, choice), holds);
}

static void decide_uses(Simplifier *simplifier, Value choice, Value branch)
{
    Function *function = simplifier->function;
    IdSpan targets = targets_of(function, branch);
    for_each_use (use, function, choice) {
        for (uint32_t side = 0; side < 2; side++) {
            if (!is_used_past_edge(simplifier, use, block_of(function, branch), targets.items[side]))
                continue;
            Value user = user_of(function, use);
            change_operand(simplifier, user, operand_index(function, use), outcome_of(function, choice, side == 0));
            revisit(simplifier, user);
            break;
        }
    }
}

/* An iterator's `next` becomes selects before it is inlined, and then its caller branches on the same condition. The
 * selects' users past the branch, phis above all, can have the right arm. */
static void decide_choices(Simplifier *simplifier, Value condition, Value branch)
{
    Function *function = simplifier->function;
    uint32_t limit = work_limit(function->module, MAX_DECIDED_USES), count = 0;
    if (has_one_use(function, condition) || use_count(function, condition) > limit)
        return;
    Value choices[MAX_DECIDED_USES];
    for_each_use (use, function, condition) {
        Value user = user_of(function, use);
        if ((opcode_of(function, user) == OP_SELECT || opcode_of(function, user) == OP_ZEXT) &&
            operand_index(function, use) == 0 && use_count(function, user) <= limit)
            choices[count++] = user;
    }
    for (uint32_t i = 0; i < count; i++)
        decide_uses(simplifier, choices[i], branch);
}

/* ---- Branches and switches ---- */

Value combine_branch(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value condition = operation->a, branch = operation->inst;
    if (!is_local(condition))
        return NO_VALUE;
    IdSpan targets = targets_of(function, branch);
    if (targets.items[0] == targets.items[1])
        return change_operand(simplifier, branch, 0, FALSE_VALUE);
    Value inverse = not_operand(function, condition);
    if (inverse)
        return swap_targets(simplifier, branch, inverse);
    decide_choices(simplifier, condition, branch);
    if (!is_compare_opcode(opcode_of(function, condition)) || !has_one_use(function, condition) ||
        is_preferred_predicate(inst_at(function, condition)->predicate) ||
        facts_about(&simplifier->facts, condition).next)
        return NO_VALUE;
    /* Nothing but this branch has seen the comparison, so here its meaning may change in place. */
    inst_at(function, condition)->predicate = inverse_predicate(inst_at(function, condition)->predicate);
    hide_from_records(function, condition);
    if (simplifier->query.cache)
        simplifier->query.cache->with_bits[condition % CACHED_ANSWERS] =
            simplifier->query.cache->with_bounds[condition % CACHED_ANSWERS] = NO_VALUE;
    swap_targets(simplifier, branch, condition);
    return NO_VALUE;
}

/* The x for which `inst`, an invertible operation on x, gives `result`. False if there is none, or it is not such. */
static bool invert_case(const Function *function, Value inst, uint64_t result, uint64_t *x)
{
    const Module *module = function->module;
    Opcode opcode = opcode_of(function, inst);
    uint32_t width = range_width(module, type_of(function, inst));
    uint64_t bits;
    if (opcode == OP_ZEXT || opcode == OP_SEXT) {
        uint32_t narrow = range_width(module, type_of(function, operand(function, inst, 0)));
        *x = result & low_bits(narrow);
        return result == (opcode == OP_ZEXT ? *x : (uint64_t)sign_extend(*x, narrow) & low_bits(width));
    }
    if ((opcode != OP_ADD && opcode != OP_XOR && opcode != OP_SHL) ||
        !match_int(module, operand(function, inst, 1), &bits))
        return false;
    if (opcode != OP_SHL) {
        *x = opcode == OP_ADD ? result - bits : result ^ bits;
        return true;
    }
    if (bits >= width || !inst_at(function, inst)->flags)
        return false;
    *x = has_flags(function, inst, FLAG_NUW) ? result >> bits : (uint64_t)(sign_extend(result, width) >> bits);
    return !(result & low_bits((uint32_t)bits));
}

Value combine_switch(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value inst = operation->inst, tested = operation->a;
    uint32_t count = operation->operands.count;
    uint64_t bits = 0, x;
    if (count < 2 || !range_width(module, type_of(function, tested)))
        return NO_VALUE;
    for (uint32_t i = 1; i < count; i++)
        if (!match_int(module, operand(function, inst, i), &bits) || !invert_case(function, tested, bits, &x))
            return NO_VALUE;
    Value source = operand(function, tested, 0);
    for (uint32_t i = 1; i < count; i++) {
        match_int(module, operand(function, inst, i), &bits);
        invert_case(function, tested, bits, &x);
        set_operand(function, inst, i, int_constant(module, type_of(function, source), x));
    }
    return change_operand(simplifier, inst, 0, source);
}
