/* Calls: intrinsics that no rule can describe, and attributes. */
#include "analysis/object_size.h"
#include "analysis/pointers.h"
#include "ir/evaluate.h"
#include "opt/simplify/simplifier.h"

/* Takes an undef argument for a number that makes the result a constant. */
static Value find_with_undef_argument(Module *module, const Operation *operation)
{
    TypeId type = operation->shape.type;
    uint32_t width = range_width(module, type);
    switch (operation->intrinsic) {
    case INTRINSIC_SMAX:
    case INTRINSIC_SMIN:
        return width ? int_constant(module, type, sign_bit_of(width) - (operation->intrinsic == INTRINSIC_SMAX))
                     : NO_VALUE;
    case INTRINSIC_UMAX:
    case INTRINSIC_UADD_SAT:
    case INTRINSIC_SADD_SAT: return all_ones(module, type);
    case INTRINSIC_UMIN:
    case INTRINSIC_USUB_SAT:
    case INTRINSIC_SSUB_SAT:
    case INTRINSIC_SCMP:
    case INTRINSIC_UCMP:
    case INTRINSIC_SMUL_FIX:
    case INTRINSIC_SMUL_FIX_SAT:
    case INTRINSIC_USUB_WITH_OVERFLOW:
    case INTRINSIC_SSUB_WITH_OVERFLOW:
    case INTRINSIC_UMUL_WITH_OVERFLOW:
    case INTRINSIC_SMUL_WITH_OVERFLOW: return zero_constant(module, type);
    default: return NO_VALUE;
    }
}

static Value find_fixed_point_product(Module *module, const Operation *operation)
{
    uint32_t width = range_width(module, operation->shape.type);
    uint64_t scale = 0, factors[2] = {0};
    bool is_known[] = {match_splat(module, operation->a, &factors[0]), match_splat(module, operation->b, &factors[1])};
    match_int(module, operation->c, &scale);
    if (is_known[0] && is_known[1]) {
        Int128 product = (Int128)sign_extend(factors[0], width) * sign_extend(factors[1], width) >> scale;
        Int128 greatest = low_bits(width - 1);
        if (operation->intrinsic == INTRINSIC_SMUL_FIX_SAT)
            product = product > greatest ? greatest : product < ~greatest ? ~greatest : product;
        return int_constant(module, operation->shape.type, (uint64_t)product);
    }
    for (uint32_t i = 0; i < 2; i++)
        if (is_known[i] && (factors[i] == 0 || (scale + 1 < width && factors[i] == UINT64_C(1) << scale)))
            return (factors[i] == 0) == (i == 0) ? operation->a : operation->b;
    return NO_VALUE;
}

static Value find_fixed_point_products(Module *module, const Operation *operation)
{
    TypeId type = operation->shape.type;
    if (is_local(operation->a) || is_local(operation->b) || !is_fixed_vector_type(module, type) ||
        element_count(module, type) > MAX_VECTOR_LANES)
        return find_fixed_point_product(module, operation);
    Value lanes[MAX_VECTOR_LANES];
    Operation lane = *operation;
    lane.shape.type = scalar_type(module, type);
    for (uint32_t i = 0; i < element_count(module, type); i++) {
        lane.a = constant_element(module, operation->a, i), lane.b = constant_element(module, operation->b, i);
        if (!(lanes[i] = find_fixed_point_product(module, &lane)))
            return NO_VALUE;
    }
    return aggregate_constant(module, type, (IdSpan){lanes, (uint32_t)element_count(module, type)});
}

static Value find_extreme(Simplifier *simplifier, const Operation *operation)
{
    Predicate keeps_first = min_max_predicate(operation->intrinsic);
    if (known_comparison(simplifier->query, keeps_first, operation->a, operation->b) == KNOWN_TRUE)
        return operation->a;
    return known_comparison(simplifier->query, keeps_first, operation->b, operation->a) == KNOWN_TRUE ? operation->b
                                                                                                      : NO_VALUE;
}

static Value find_by_intrinsic(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value a = operation->a, b = operation->b;
    switch (operation->intrinsic) {
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX: return find_extreme(simplifier, operation);
    case INTRINSIC_SMUL_FIX:
    case INTRINSIC_SMUL_FIX_SAT: return find_fixed_point_products(module, operation);
    case INTRINSIC_USUB_WITH_OVERFLOW:
    case INTRINSIC_SSUB_WITH_OVERFLOW: return a == b ? zero_constant(module, operation->shape.type) : NO_VALUE;
    case INTRINSIC_UMUL_WITH_OVERFLOW:
    case INTRINSIC_SMUL_WITH_OVERFLOW:
        return is_zero(module, b) ? zero_constant(module, operation->shape.type) : NO_VALUE;
    case INTRINSIC_VSCALE:
    case INTRINSIC_CTPOP:
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ: {
        KnownBits known = operation->inst ? known_bits(simplifier->query, operation->inst) : (KnownBits){0};
        return are_all_bits_known(known) ? int_constant(module, operation->shape.type, known.ones) : NO_VALUE;
    }
    case INTRINSIC_PTRMASK: return is_all_ones(module, b) || is_zero(module, a) ? a : NO_VALUE;
    case INTRINSIC_VECTOR_REVERSE:
        if (intrinsic_of(function, a) == INTRINSIC_VECTOR_REVERSE)
            return operand(function, a, 0);
        return is_splat_shuffle(function, a) || is_constant_kind(module, a, CONSTANT_SPLAT) ? a : NO_VALUE;
    case INTRINSIC_MASKED_LOAD:
    case INTRINSIC_MASKED_GATHER: return is_zero(module, b) ? operation->c : NO_VALUE;
    case INTRINSIC_LAUNDER_INVARIANT_GROUP:
    case INTRINSIC_STRIP_INVARIANT_GROUP:
        return is_undef_or_poison(module, a) || (is_zero(module, a) && !null_is_valid(function, operation->shape.type))
                   ? a
                   : NO_VALUE;
    case INTRINSIC_IS_FPCLASS:
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_ACOS ... INTRINSIC_EXPERIMENTAL_CONSTRAINED_UITOFP:
        return find_strict_intrinsic(simplifier, operation, operation->intrinsic);
    default:
        return is_float_type(scalar_type(module, operation->shape.type)) ? find_float_intrinsic(simplifier, operation)
                                                                         : NO_VALUE;
    }
}

Value find_intrinsic(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    if (!operation->intrinsic) {
        if (!operation->inst || operation->shape.tail_kind == TAIL_MUST)
            return NO_VALUE;
        Intrinsic strict = intrinsic_of(simplifier->function, operation->inst);
        return strict ? find_strict_intrinsic(simplifier, operation, strict)
                      : returned_argument(simplifier->function, operation->inst);
    }
    Value found = NO_VALUE;
    for (uint32_t i = 0; i < operation->operands.count && i < 2 && !found; i++) {
        if (is_poison(module, operation->operands.items[i]) && is_lanewise_intrinsic(operation->intrinsic))
            return poison_constant(module, operation->shape.type);
        if (is_undef_or_poison(module, operation->operands.items[i]))
            found = find_with_undef_argument(module, operation);
    }
    return found ? found : find_by_intrinsic(simplifier, operation);
}

/* ---- Combining ---- */

static Value build_pair(Simplifier *simplifier, TypeId type, Value result, bool overflows)
{
    Module *module = simplifier->module;
    Value rest = aggregate_constant(module, type,
                                    IDS(poison_constant(module, element_type(module, type, 0)),
                                        int_constant(module, element_type(module, type, 1), overflows)));
    return build_insert_value(&simplifier->builder, rest, result, 0);
}

static Value combine_overflow(Simplifier *simplifier, const Operation *operation, Opcode opcode, Flags no_wrap)
{
    Function *function = simplifier->function;
    Value a = operation->a, b = operation->b, inner, first;
    bool is_neutral = opcode == OP_MUL ? is_splat_of(function->module, b, 1) &&
                                             !is_boolean_type(function->module, type_of(function, b))
                                       : is_zero(function->module, b);
    if (is_neutral || provable_wrap_flags(simplifier->query, opcode, a, b) & no_wrap)
        return build_pair(simplifier, operation->shape.type, build_binary(&simplifier->builder, opcode, no_wrap, a, b),
                          false);
    if (opcode != OP_ADD || !is_constant(b) || !match_binary(function, a, OP_ADD, &inner, &first) ||
        !is_constant(first) || !has_flags(function, a, no_wrap) ||
        !(provable_wrap_flags(simplifier->query, OP_ADD, first, b) & no_wrap))
        return NO_VALUE;
    Value total = find_binary(simplifier, OP_ADD, first, b);
    return total && is_never_undef_or_poison(simplifier->query, total)
               ? build_intrinsic(&simplifier->builder, operation->intrinsic, operation->shape.type, IDS(inner, total))
               : NO_VALUE;
}

/* A reduction of booleans is a test of their bits. */
static Value combine_boolean_reduction(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    Builder *builder = &simplifier->builder;
    TypeId type = type_of(function, operation->a);
    if (!is_fixed_vector_type(module, type) || !is_boolean_type(module, type))
        return NO_VALUE;
    TypeId integer = integer_type(module, (uint32_t)element_count(module, type));
    Value bits = build_cast(builder, OP_BITCAST, operation->a, integer);
    return operation->intrinsic == INTRINSIC_VECTOR_REDUCE_OR
               ? build_compare(builder, ICMP_NE, bits, zero_constant(module, integer))
               : build_compare(builder, ICMP_EQ, bits, all_ones(module, integer));
}

static Value combine_group_barrier(Simplifier *simplifier, const Operation *operation)
{
    Intrinsic inner = intrinsic_of(simplifier->function, operation->a);
    if (inner != INTRINSIC_LAUNDER_INVARIANT_GROUP && inner != INTRINSIC_STRIP_INVARIANT_GROUP)
        return NO_VALUE;
    return change_operand(simplifier, operation->inst, 0, operand(simplifier->function, operation->a, 0));
}

/* Erases a lifetime that ends before anything has happened in it. */
static Value combine_lifetime_end(Simplifier *simplifier, const Operation *operation)
{
    enum { MAX_SKIPPED_MARKERS = 4 };
    Function *function = simplifier->function;
    Value start = previous_inst(function, operation->inst);
    for (uint32_t i = 0; i < MAX_SKIPPED_MARKERS && start && is_lifetime_marker(function, start); i++) {
        if (operand(function, start, 0) != operation->a) {
            start = previous_inst(function, start);
            continue;
        }
        if (intrinsic_of(function, start) == INTRINSIC_LIFETIME_START &&
            !has_function_attribute(function->module, function->global, ATTR_SANITIZE_ADDRESS)) {
            remove_inst(simplifier, start);
            remove_inst(simplifier, operation->inst);
        }
        break;
    }
    return NO_VALUE;
}

static Value combine_assume(Simplifier *simplifier, const Operation *operation)
{
    if (operation->a == TRUE_VALUE)
        remove_inst(simplifier, operation->inst);
    return NO_VALUE;
}

Value combine_call(Simplifier *simplifier, const Operation *operation)
{
    Opcode opcode;
    Flags no_wrap;
    switch (operation->intrinsic) {
    case INTRINSIC_OBJECTSIZE: return known_object_size(simplifier->function, operation->inst);
    case NOT_INTRINSIC:
    case INTRINSIC_EXP2: return combine_library_call(simplifier, operation);
    case INTRINSIC_POW:
        return combine_float_intrinsic(simplifier, operation) ?: combine_library_call(simplifier, operation);
    case INTRINSIC_MEMCPY:
    case INTRINSIC_MEMCPY_INLINE:
    case INTRINSIC_MEMMOVE:
    case INTRINSIC_MEMSET:
    case INTRINSIC_MEMSET_INLINE: return combine_memory_intrinsic(simplifier, operation);
    case INTRINSIC_MASKED_LOAD:
    case INTRINSIC_MASKED_STORE:
    case INTRINSIC_MASKED_SCATTER: return combine_masked_access(simplifier, operation);
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR:
    case INTRINSIC_BSWAP:
    case INTRINSIC_BITREVERSE: return combine_bit_permutation(simplifier, operation);
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX: return combine_inversion(simplifier, operation);
    case INTRINSIC_VECTOR_REDUCE_OR:
    case INTRINSIC_VECTOR_REDUCE_AND: return combine_boolean_reduction(simplifier, operation);
    case INTRINSIC_LAUNDER_INVARIANT_GROUP:
    case INTRINSIC_STRIP_INVARIANT_GROUP: return combine_group_barrier(simplifier, operation);
    case INTRINSIC_LIFETIME_END: return combine_lifetime_end(simplifier, operation);
    case INTRINSIC_ASSUME: return combine_assume(simplifier, operation);
    default:
        if (match_overflow_intrinsic(operation->intrinsic, &opcode, &no_wrap))
            return combine_overflow(simplifier, operation, opcode, no_wrap);
        return combine_float_intrinsic(simplifier, operation);
    }
}
