/* Integer arithmetic: undefined operands, regrouping, and the flags that can be proved. */

#include "opt/simplify/simplifier.h"

static Value find_with_undef(Module *module, const Operation *operation, bool is_right)
{
    TypeId type = operation->shape.type;
    Opcode opcode = operation->shape.opcode;
    if (is_right && opcode_has(opcode, TRAIT_SHIFT | TRAIT_DIVISION))
        return poison_constant(module, type);
    if (opcode == OP_ADD || opcode == OP_SUB || opcode == OP_XOR)
        return undef_constant(module, type);
    return opcode == OP_OR ? all_ones(module, type) : zero_constant(module, type);
}

static bool has_undefined_divisor(const Module *module, Value divisor)
{
    if (!is_constant_kind(module, divisor, CONSTANT_AGGREGATE))
        return is_zero(module, divisor);
    IdSpan lanes = constant_operands(constant_at(module, divisor));
    for_each (lane, &lanes)
        if (is_zero(module, *lane) || is_undef_or_poison(module, *lane))
            return true;
    return false;
}

/* (x op y) op z, where z cancels against x or y. */
static Value find_regrouped(Simplifier *simplifier, Opcode opcode, Value pair, Value third)
{
    Value parts[2];
    if (!match_binary(simplifier->function, pair, opcode, &parts[0], &parts[1]))
        return NO_VALUE;
    for (uint32_t i = 0; i < 2; i++) {
        Value joined = find_binary(simplifier, opcode, parts[i], third);
        if (joined == parts[i])
            return pair;
        if (joined && (joined = find_binary(simplifier, opcode, parts[!i], joined)))
            return joined;
    }
    return NO_VALUE;
}

static Value find_by_known_bits(Simplifier *simplifier, const Operation *operation)
{
    Opcode opcode = operation->shape.opcode;
    KnownBits right = known_bits(simplifier->query, operation->b);
    if (!right.width)
        return NO_VALUE;
    if (opcode_has(opcode, TRAIT_SHIFT)) {
        if (right.ones >= right.width)
            return poison_constant(simplifier->module, operation->shape.type);
        if (known_trailing_zeros(right) >= ceil_log2(right.width))
            return operation->a;
    }
    if (!(right.zeros | right.ones) && !is_constant(operation->a))
        return NO_VALUE;
    KnownBits left = known_bits(simplifier->query, operation->a);
    KnownBits known = known_bits_of_binary(opcode, operation->shape.flags, left, right);
    if (are_all_bits_known(known))
        return int_constant(simplifier->module, operation->shape.type, known.ones);
    bool left_within_right = !(possible_ones(left) & ~right.ones),
         right_within_left = !(possible_ones(right) & ~left.ones);
    if ((opcode == OP_AND || opcode == OP_OR) && (left_within_right || right_within_left))
        return left_within_right == (opcode == OP_AND) ? operation->a : operation->b;
    return NO_VALUE;
}

Value find_arithmetic(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    Opcode opcode = operation->shape.opcode;
    TypeId type = operation->shape.type;
    Value a = operation->a, b = operation->b, found;
    if (is_poison(module, a) || is_poison(module, b) ||
        (opcode_has(opcode, TRAIT_DIVISION) && has_undefined_divisor(module, b)))
        return poison_constant(module, type);
    if (is_undef_or_poison(module, a) || is_undef_or_poison(module, b))
        return find_with_undef(module, operation, is_undef_or_poison(module, b));
    if (opcode == OP_SUB && (found = find_pointer_difference(simplifier, operation)))
        return found;
    if ((opcode == OP_AND || opcode == OP_OR) && is_boolean_type(module, type) &&
        (found = find_logic(simplifier, operation)))
        return found;
    return opcode > OP_MUL && opcode != OP_XOR ? find_by_known_bits(simplifier, operation) : NO_VALUE;
}

Value search_arithmetic(Simplifier *simplifier, const Operation *operation)
{
    Opcode opcode = operation->shape.opcode;
    Value a = operation->a, b = operation->b, found;
    if (opcode < OP_ADD || opcode > OP_XOR)
        return NO_VALUE;
    if (a != b && is_local(b) && facts_about(simplifier->query.facts, a).next &&
        known_comparison(simplifier->query, ICMP_EQ, a, b) == KNOWN_TRUE &&
        (found = find_binary(simplifier, opcode, a, a)))
        return found;
    if ((found = opcode >= OP_AND ? find_bitwise(simplifier, operation) : find_sum(simplifier, operation)) ||
        !opcode_has(opcode, TRAIT_ASSOCIATIVE))
        return found;
    found = find_regrouped(simplifier, opcode, a, b);
    return found ? found : find_regrouped(simplifier, opcode, b, a);
}

static Flags provable_flags(Simplifier *simplifier, const Operation *operation)
{
    Query query = simplifier->query;
    Flags flags = operation->shape.flags;
    uint64_t amount;
    switch (operation->shape.opcode) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
        return flags == WRAP_FLAGS ? 0
                                   : provable_wrap_flags(query, operation->shape.opcode, operation->a, operation->b);
    case OP_OR: return !flags && have_no_common_bits(query, operation->a, operation->b) ? FLAG_DISJOINT : 0;
    case OP_LSHR:
    case OP_ASHR:
        return !flags && match_splat(simplifier->module, operation->b, &amount) &&
                       known_trailing_zeros(known_bits(query, operation->a)) >= amount
                   ? FLAG_EXACT
                   : 0;
    default: return 0;
    }
}

static Value combine_provable_flags(Simplifier *simplifier, const Operation *operation)
{
    return add_flags(simplifier, operation->inst, provable_flags(simplifier, operation));
}

static Value combine_conditions(Simplifier *simplifier, const Operation *operation)
{
    return is_boolean_type(simplifier->module, operation->shape.type) ? combine_logic(simplifier, operation) : NO_VALUE;
}

Value combine_arithmetic(Simplifier *simplifier, const Operation *operation)
{
    static Fold *const steps[OP_XOR + 1][8] = {
        [OP_ADD] = {combine_sum, combine_provable_flags},
        [OP_SUB] = {combine_pointer_difference, combine_sum, combine_negation, combine_inversion,
                    combine_provable_flags},
        [OP_MUL] = {combine_sum, combine_provable_flags},
        [OP_SHL] = {combine_sum, combine_demanded_bits, combine_provable_flags},
        [OP_LSHR] = {combine_demanded_bits, combine_provable_flags},
        [OP_ASHR] = {combine_demanded_bits, combine_provable_flags},
        [OP_AND] = {combine_conditions, combine_bitwise, combine_demanded_bits, combine_inversion},
        [OP_OR] = {combine_conditions, combine_bitwise, combine_bit_permutation, combine_demanded_bits,
                   combine_inversion, combine_provable_flags},
        [OP_XOR] = {combine_conditions, combine_bitwise, combine_inversion},
    };
    Value combined =
        is_thorough(simplifier) || operation->shape.opcode == OP_SUB ? combine_cases(simplifier, operation) : NO_VALUE;
    for (Fold *const *step = steps[operation->shape.opcode]; *step && !combined; step++)
        combined = (*step)(simplifier, operation);
    return combined;
}
