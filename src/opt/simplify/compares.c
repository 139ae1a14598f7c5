/* Comparisons that the analyses decide, and the canonical form of a test against a constant. */
#include "analysis/float_class.h"
#include "opt/simplify/simplifier.h"

Value build_range_test(Simplifier *simplifier, Value value, Range range)
{
    Module *module = simplifier->module;
    TypeId type = type_of(simplifier->function, value);
    if (range.is_empty || range_is_full(range))
        return int_constant(module, type_shaped_like(module, type, I1_TYPE), !range.is_empty);
    RangeTest test = range_test(range);
    if (test.offset)
        value = build_binary(&simplifier->builder, OP_ADD, 0, value, int_constant(module, type, test.offset));
    return build_compare(&simplifier->builder, test.predicate, value, int_constant(module, type, test.bound));
}

Value find_icmp(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    Predicate predicate = operation->shape.predicate;
    TypeId type = operation->shape.type;
    if (is_undef_or_poison(module, operation->b))
        return is_poison(module, operation->b) ? poison_constant(module, type)
                                               : int_constant(module, type, is_true_when_equal(predicate));
    Value found =
        truth_constant(module, type, known_comparison(simplifier->query, predicate, operation->a, operation->b));
    return found ? found : find_pointer_comparison(simplifier, operation);
}

Value find_fcmp(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    const Inst *shape = &operation->shape;
    if (is_undef_or_poison(module, operation->b))
        return is_poison(module, operation->b) ? poison_constant(module, shape->type)
                                               : int_constant(module, shape->type, (shape->predicate & FCMP_UNO) != 0);
    return truth_constant(
        module, shape->type,
        known_float_comparison(simplifier->query, shape->predicate, shape->flags, operation->a, operation->b));
}

static Value replace_comparison(Simplifier *simplifier, const Operation *operation, Predicate predicate, uint64_t bound)
{
    Value constant = int_constant(simplifier->module, type_of(simplifier->function, operation->a), bound);
    if (predicate == operation->shape.predicate && constant == operation->b)
        return NO_VALUE;
    inst_at(simplifier->function, operation->inst)->predicate = predicate;
    inst_at(simplifier->function, operation->inst)->flags = 0;
    return change_operand(simplifier, operation->inst, 1, constant);
}

static Value combine_with_bound(Simplifier *simplifier, const Operation *operation, uint64_t bound)
{
    const Function *function = simplifier->function;
    Predicate predicate = operation->shape.predicate;
    Value left = operation->a;
    uint32_t width = range_width(function->module, type_of(function, left));
    Range wanted = range_allowed_by(predicate, range_single(width, bound));
    if (wanted.is_empty || range_is_full(wanted))
        return NO_VALUE;
    Value changed = combine_preimage(simplifier, operation, wanted);
    if (changed || is_equality_predicate(predicate))
        return changed;
    RangeTest test = range_test(wanted);
    changed = replace_comparison(simplifier, operation, test.predicate, test.bound);
    uint64_t ignored =
        (wanted.first | (wanted.last + 1)) & low_bits(width); /* Bits below the lowest of these cannot matter. */
    if (changed || (!(ignored & 1) && (changed = combine_demanded_operand(simplifier, operation->inst, 0,
                                                                          -(ignored & -ignored) & low_bits(width)))))
        return changed;

    /* If only one possible value passes, or only one fails, test for that. A test of the sign is as cheap. */
    Range possible = known_range(simplifier->query, left);
    if (range_is_full(possible))
        return NO_VALUE;
    Range passing = range_intersection(possible, wanted),
          failing = range_intersection(possible, range_complement(wanted));
    if (range_is_single(passing) || range_is_single(failing))
        return range_is_single(passing) ? replace_comparison(simplifier, operation, ICMP_EQ, passing.first)
                                        : replace_comparison(simplifier, operation, ICMP_NE, failing.first);
    if (is_signed_predicate(predicate) && range_is_non_negative(possible) && !(bound & sign_bit_of(width)))
        return replace_comparison(simplifier, operation, unsigned_predicate(predicate), bound);
    return NO_VALUE;
}

Value combine_icmp(Simplifier *simplifier, const Operation *operation)
{
    Value combined = combine_cases(simplifier, operation);
    if (combined)
        return combined;
    uint64_t bound;
    if (match_splat(simplifier->module, operation->b, &bound))
        return opcode_of(simplifier->function, operation->a) == OP_PTRTOINT && bound == 0
                   ? combine_compared_casts(simplifier, operation)
               : is_local(operation->a) ? combine_with_bound(simplifier, operation, bound)
                                        : NO_VALUE;
    if ((combined = combine_compared_casts(simplifier, operation)))
        return combined;
    if (is_pointer_type(simplifier->module, type_of(simplifier->function, operation->a)))
        return combine_pointer_comparison(simplifier, operation);
    combined = combine_inversion(simplifier, operation);
    if (combined || !is_signed_predicate(operation->shape.predicate) ||
        !is_known_non_negative(simplifier->query, operation->b) ||
        !is_known_non_negative(simplifier->query, operation->a))
        return combined;
    inst_at(simplifier->function, operation->inst)->predicate = unsigned_predicate(operation->shape.predicate);
    inst_at(simplifier->function, operation->inst)->flags = FLAG_SAMESIGN;
    return operation->inst;
}
