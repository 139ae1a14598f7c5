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
