/* The meaning of operators and lanewise intrinsics, at any width and in any floating-point format. */
#include "ir/evaluate.h"

#include <math.h>

/* ---- Integer operators ---- */

static Outcome evaluate_division(Opcode opcode, Flags flags, Wide a, Wide b, Wide *result)
{
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM;
    if (wide_is_zero(b) || (is_signed && wide_sdiv_overflows(a, b)))
        return OUTCOME_UNDEFINED;
    if (opcode == OP_UREM || opcode == OP_SREM)
        *result = is_signed ? wide_srem(a, b) : wide_urem(a, b);
    else
        *result = is_signed ? wide_sdiv(a, b) : wide_udiv(a, b);
    return poison_if((flags & FLAG_EXACT) && !wide_equal(wide_mul(*result, b), a));
}

static Outcome evaluate_shift(Opcode opcode, Flags flags, Wide a, Wide b, Wide *result)
{
    uint32_t amount = (uint32_t)wide_limited(b, a.width);
    *result = opcode == OP_SHL ? wide_shl(a, amount) : opcode == OP_LSHR ? wide_lshr(a, amount) : wide_ashr(a, amount);
    return poison_if(amount == a.width || ((flags & FLAG_EXACT) && wide_trailing_zeros(a) < amount) ||
                     ((flags & FLAG_NUW) && wide_ushl_overflows(a, amount)) ||
                     ((flags & FLAG_NSW) && wide_sshl_overflows(a, amount)));
}

static Outcome evaluate_integer_binary(Opcode opcode, Flags flags, Wide a, Wide b, Wide *result)
{
    if (a.width <= 64) {
        *result = wide_zero(NULL, a.width);
        return evaluate_word_binary(opcode, flags, a.width, wide_low64(a), wide_low64(b), result->inline_words);
    }
    bool nuw = flags & FLAG_NUW, nsw = flags & FLAG_NSW;
    switch (opcode) {
    case OP_ADD:
        *result = wide_add(a, b);
        return poison_if((nuw && wide_uadd_overflows(a, b)) || (nsw && wide_sadd_overflows(a, b)));
    case OP_SUB:
        *result = wide_sub(a, b);
        return poison_if((nuw && wide_usub_overflows(a, b)) || (nsw && wide_ssub_overflows(a, b)));
    case OP_MUL:
        *result = wide_mul(a, b);
        return poison_if((nuw && wide_umul_overflows(a, b)) || (nsw && wide_smul_overflows(a, b)));
    case OP_AND: *result = wide_and(a, b); return OUTCOME_VALUE;
    case OP_XOR: *result = wide_xor(a, b); return OUTCOME_VALUE;
    case OP_OR: *result = wide_or(a, b); return poison_if((flags & FLAG_DISJOINT) && !wide_is_zero(wide_and(a, b)));
    default: return (opcode_has(opcode, TRAIT_SHIFT) ? evaluate_shift : evaluate_division)(opcode, flags, a, b, result);
    }
}

static Outcome evaluate_integer_compare(const LaneOperation *operation, Wide a, Wide b, Wide *result)
{
    int order = is_signed_predicate(operation->predicate) ? wide_compare_signed(a, b) : wide_compare_unsigned(a, b);
    *result = wide_inline(1, predicate_holds(operation->predicate, order < 0, order == 0));
    return poison_if((operation->flags & FLAG_SAMESIGN) && wide_is_negative(a) != wide_is_negative(b));
}

static Outcome evaluate_cast(Arena *arena, const LaneOperation *operation, Wide a, Wide *result)
{
    RealFormat from = real_format(operation->operand_type), to = real_format(operation->result_type);
    Opcode opcode = operation->opcode;
    uint32_t width = operation->result_width;
    switch (opcode) {
    case OP_FPTOUI:
    case OP_FPTOSI: return poison_if(!real_to_integer(arena, from, wide_low128(a), width, opcode == OP_FPTOSI, result));
    case OP_UITOFP:
    case OP_SITOFP: *result = wide_inline(width, real_from_integer(to, a, opcode == OP_SITOFP)); break;
    case OP_FPTRUNC:
    case OP_FPEXT: *result = wide_inline(width, real_convert(from, to, wide_low128(a))); break;
    case OP_SEXT: *result = wide_sext(arena, a, width); break;
    default: *result = wide_zext(arena, a, width); break;
    }
    Flags flags = operation->flags;
    return poison_if(((flags & FLAG_NNEG) && wide_is_negative(a)) ||
                     ((flags & FLAG_NUW) && !wide_fits_unsigned(a, width)) ||
                     ((flags & FLAG_NSW) && !wide_fits_signed(a, width)));
}

/* ---- Integer intrinsics ---- */

static Outcome give(Wide *result, Wide value)
{
    *result = value;
    return OUTCOME_VALUE;
}

static Outcome with_overflow(Opcode opcode, Flags no_wrap, const Wide *operands, Wide *results)
{
    bool overflows = evaluate_integer_binary(opcode, no_wrap, operands[0], operands[1], results) == OUTCOME_POISON;
    return give(&results[1], wide_inline(1, overflows));
}

/* For add, sub and shl, the sign of the first operand tells which way a signed result overflows. */
static Outcome saturating(Opcode opcode, Flags no_wrap, const Wide *operands, Wide *result)
{
    Wide a = operands[0];
    if (evaluate_integer_binary(opcode, no_wrap, a, operands[1], result) == OUTCOME_VALUE)
        return OUTCOME_VALUE;
    if (no_wrap == FLAG_NUW)
        *result = wide_like(a, opcode == OP_SUB ? 0 : -1);
    else
        *result = (wide_is_negative(a) ? wide_signed_min : wide_signed_max)(wide_arena(a), a.width);
    return poison_if(opcode == OP_SHL && wide_limited(operands[1], a.width) == a.width);
}

static Wide funnel_shift(const Wide *operands, bool is_left)
{
    uint32_t width = operands[0].width;
    uint32_t amount = (uint32_t)wide_low64(wide_urem(operands[2], wide_like(operands[2], width)));
    return wide_funnel_shl(operands[0], operands[1], is_left ? amount : width - amount);
}

static Outcome evaluate_integer_intrinsic(Arena *arena, const LaneOperation *operation, const Wide *operands,
                                          Wide *result)
{
    Wide a = operands[0];
    uint32_t width = operation->result_width;
    switch (operation->intrinsic) {
    case INTRINSIC_ABS: *result = wide_abs(a); return poison_if(wide_is_signed_min(a) && wide_is_one(operands[1]));
    case INTRINSIC_CTLZ:
        *result = wide_like(a, wide_leading_zeros(a));
        return poison_if(wide_is_zero(a) && wide_is_one(operands[1]));
    case INTRINSIC_CTTZ:
        *result = wide_like(a, wide_trailing_zeros(a));
        return poison_if(wide_is_zero(a) && wide_is_one(operands[1]));
    case INTRINSIC_CTPOP: return give(result, wide_like(a, wide_popcount(a)));
    case INTRINSIC_BSWAP: return give(result, wide_byte_swap(a));
    case INTRINSIC_BITREVERSE: return give(result, wide_bit_reverse(a));
    case INTRINSIC_FSHL: return give(result, funnel_shift(operands, true));
    case INTRINSIC_FSHR: return give(result, funnel_shift(operands, false));
    case INTRINSIC_SMAX: return give(result, wide_smax(a, operands[1]));
    case INTRINSIC_SMIN: return give(result, wide_smin(a, operands[1]));
    case INTRINSIC_UMAX: return give(result, wide_umax(a, operands[1]));
    case INTRINSIC_UMIN: return give(result, wide_umin(a, operands[1]));
    case INTRINSIC_SCMP: return give(result, wide_from_signed(arena, width, wide_compare_signed(a, operands[1])));
    case INTRINSIC_UCMP: return give(result, wide_from_signed(arena, width, wide_compare_unsigned(a, operands[1])));
    case INTRINSIC_SADD_SAT: return saturating(OP_ADD, FLAG_NSW, operands, result);
    case INTRINSIC_UADD_SAT: return saturating(OP_ADD, FLAG_NUW, operands, result);
    case INTRINSIC_SSUB_SAT: return saturating(OP_SUB, FLAG_NSW, operands, result);
    case INTRINSIC_USUB_SAT: return saturating(OP_SUB, FLAG_NUW, operands, result);
    case INTRINSIC_SSHL_SAT: return saturating(OP_SHL, FLAG_NSW, operands, result);
    case INTRINSIC_USHL_SAT: return saturating(OP_SHL, FLAG_NUW, operands, result);
    case INTRINSIC_SADD_WITH_OVERFLOW: return with_overflow(OP_ADD, FLAG_NSW, operands, result);
    case INTRINSIC_UADD_WITH_OVERFLOW: return with_overflow(OP_ADD, FLAG_NUW, operands, result);
    case INTRINSIC_SSUB_WITH_OVERFLOW: return with_overflow(OP_SUB, FLAG_NSW, operands, result);
    case INTRINSIC_USUB_WITH_OVERFLOW: return with_overflow(OP_SUB, FLAG_NUW, operands, result);
    case INTRINSIC_SMUL_WITH_OVERFLOW: return with_overflow(OP_MUL, FLAG_NSW, operands, result);
    case INTRINSIC_UMUL_WITH_OVERFLOW: return with_overflow(OP_MUL, FLAG_NUW, operands, result);
    default: return OUTCOME_UNKNOWN;
    }
}

/* ---- Floating point ---- */

/* Functions that no standard asks to round correctly. The host's double stands in for narrower formats. */
static double (*const APPROXIMATED[INTRINSIC_COUNT])(double) = {
    [INTRINSIC_SIN] = sin,     [INTRINSIC_COS] = cos,     [INTRINSIC_TAN] = tan,   [INTRINSIC_EXP] = exp,
    [INTRINSIC_EXP2] = exp2,   [INTRINSIC_EXP10] = exp10, [INTRINSIC_LOG] = log,   [INTRINSIC_LOG2] = log2,
    [INTRINSIC_LOG10] = log10, [INTRINSIC_ASIN] = asin,   [INTRINSIC_ACOS] = acos, [INTRINSIC_ATAN] = atan,
    [INTRINSIC_SINH] = sinh,   [INTRINSIC_COSH] = cosh,   [INTRINSIC_TANH] = tanh,
};

static Outcome approximate(const LaneOperation *operation, const Wide *operands, Wide *result)
{
    RealFormat format = real_format(operation->operand_type);
    if (format > REAL_DOUBLE)
        return OUTCOME_UNKNOWN;
    double a = real_to_double(format, wide_low128(operands[0])), value;
    if (operation->intrinsic == INTRINSIC_POW)
        value = pow(a, real_to_double(format, wide_low128(operands[1])));
    else if (operation->intrinsic == INTRINSIC_POWI)
        value = pow(a, (double)wide_signed64(operands[1]));
    else
        value = APPROXIMATED[operation->intrinsic](a);
    return give(result, wide_inline(operation->result_width,
                                    isnan(value) ? real_nan(format) : real_from_double(format, value)));
}

static Outcome evaluate_real_intrinsic(Arena *arena, const LaneOperation *operation, const Wide *operands,
                                       uint32_t count, Wide *results)
{
    RealFormat format = real_format(operation->operand_type);
    Real a = wide_low128(operands[0]), b = count > 1 ? wide_low128(operands[1]) : 0, result;
    Intrinsic intrinsic = operation->intrinsic;
    int32_t exponent;
    switch (intrinsic) {
    case INTRINSIC_FABS: result = real_abs(format, a); break;
    case INTRINSIC_COPYSIGN: result = real_copy_sign(format, a, b); break;
    case INTRINSIC_IS_FPCLASS: result = (real_classify(format, a) & b) != 0; break;
    case INTRINSIC_CANONICALIZE: result = real_ldexp(format, a, 0); break;
    case INTRINSIC_SQRT: result = real_sqrt(format, a); break;
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD: result = real_fma(format, a, b, wide_low128(operands[2])); break;
    case INTRINSIC_RINT:
    case INTRINSIC_NEARBYINT:
    case INTRINSIC_ROUNDEVEN: result = real_round(format, a, REAL_TIES_TO_EVEN); break;
    case INTRINSIC_ROUND: result = real_round(format, a, REAL_TIES_AWAY); break;
    case INTRINSIC_TRUNC: result = real_round(format, a, REAL_TOWARD_ZERO); break;
    case INTRINSIC_FLOOR: result = real_round(format, a, REAL_DOWNWARD); break;
    case INTRINSIC_CEIL: result = real_round(format, a, REAL_UPWARD); break;
    case INTRINSIC_MINNUM: result = real_minimum(format, a, b, REAL_IGNORE_QUIET_NAN); break;
    case INTRINSIC_MAXNUM: result = real_maximum(format, a, b, REAL_IGNORE_QUIET_NAN); break;
    case INTRINSIC_MINIMUM: result = real_minimum(format, a, b, REAL_PROPAGATE_NAN); break;
    case INTRINSIC_MAXIMUM: result = real_maximum(format, a, b, REAL_PROPAGATE_NAN); break;
    case INTRINSIC_MINIMUMNUM: result = real_minimum(format, a, b, REAL_IGNORE_NAN); break;
    case INTRINSIC_MAXIMUMNUM: result = real_maximum(format, a, b, REAL_IGNORE_NAN); break;
    case INTRINSIC_LDEXP:
        if (!wide_fits_signed(operands[1], 64))
            return OUTCOME_UNKNOWN;
        result = real_ldexp(format, a, wide_signed64(operands[1]));
        break;
    case INTRINSIC_FREXP:
        result = real_frexp(format, a, &exponent);
        results[1] = wide_from_signed(arena, 32, exponent);
        break;
    case INTRINSIC_FPTOSI_SAT:
    case INTRINSIC_FPTOUI_SAT:
        real_to_integer(arena, format, a, operation->result_width, intrinsic == INTRINSIC_FPTOSI_SAT, results);
        return OUTCOME_VALUE;
    default: return approximate(operation, operands, results);
    }
    return give(results, wide_inline(operation->result_width, result));
}

/* ---- Dispatch ---- */

/* The operands of a lanewise intrinsic, and how many of them, from the first, are floating point. */
typedef struct {
    uint8_t count, real_count;
} Arity;

static const Arity ARITIES[INTRINSIC_COUNT] = {
    [INTRINSIC_ABS] = {2, 0},
    [INTRINSIC_CTLZ] = {2, 0},
    [INTRINSIC_CTTZ] = {2, 0},
    [INTRINSIC_CTPOP] = {1, 0},
    [INTRINSIC_BSWAP] = {1, 0},
    [INTRINSIC_BITREVERSE] = {1, 0},
    [INTRINSIC_FSHL] = {3, 0},
    [INTRINSIC_FSHR] = {3, 0},
    [INTRINSIC_SMAX] = {2, 0},
    [INTRINSIC_SMIN] = {2, 0},
    [INTRINSIC_UMAX] = {2, 0},
    [INTRINSIC_UMIN] = {2, 0},
    [INTRINSIC_SCMP] = {2, 0},
    [INTRINSIC_UCMP] = {2, 0},
    [INTRINSIC_SADD_SAT] = {2, 0},
    [INTRINSIC_UADD_SAT] = {2, 0},
    [INTRINSIC_SSUB_SAT] = {2, 0},
    [INTRINSIC_USUB_SAT] = {2, 0},
    [INTRINSIC_SSHL_SAT] = {2, 0},
    [INTRINSIC_USHL_SAT] = {2, 0},
    [INTRINSIC_SADD_WITH_OVERFLOW] = {2, 0},
    [INTRINSIC_UADD_WITH_OVERFLOW] = {2, 0},
    [INTRINSIC_SSUB_WITH_OVERFLOW] = {2, 0},
    [INTRINSIC_USUB_WITH_OVERFLOW] = {2, 0},
    [INTRINSIC_SMUL_WITH_OVERFLOW] = {2, 0},
    [INTRINSIC_UMUL_WITH_OVERFLOW] = {2, 0},
    [INTRINSIC_FABS] = {1, 1},
    [INTRINSIC_COPYSIGN] = {2, 2},
    [INTRINSIC_IS_FPCLASS] = {2, 1},
    [INTRINSIC_CANONICALIZE] = {1, 1},
    [INTRINSIC_SQRT] = {1, 1},
    [INTRINSIC_FMA] = {3, 3},
    [INTRINSIC_FMULADD] = {3, 3},
    [INTRINSIC_RINT] = {1, 1},
    [INTRINSIC_NEARBYINT] = {1, 1},
    [INTRINSIC_ROUNDEVEN] = {1, 1},
    [INTRINSIC_ROUND] = {1, 1},
    [INTRINSIC_TRUNC] = {1, 1},
    [INTRINSIC_FLOOR] = {1, 1},
    [INTRINSIC_CEIL] = {1, 1},
    [INTRINSIC_MINNUM] = {2, 2},
    [INTRINSIC_MAXNUM] = {2, 2},
    [INTRINSIC_MINIMUM] = {2, 2},
    [INTRINSIC_MAXIMUM] = {2, 2},
    [INTRINSIC_MINIMUMNUM] = {2, 2},
    [INTRINSIC_MAXIMUMNUM] = {2, 2},
    [INTRINSIC_LDEXP] = {2, 1},
    [INTRINSIC_FREXP] = {1, 1},
    [INTRINSIC_FPTOSI_SAT] = {1, 1},
    [INTRINSIC_FPTOUI_SAT] = {1, 1},
    [INTRINSIC_POW] = {2, 2},
    [INTRINSIC_POWI] = {2, 1},
};

static Arity intrinsic_arity(Intrinsic intrinsic)
{
    return APPROXIMATED[intrinsic] ? (Arity){1, 1} : ARITIES[intrinsic];
}

bool is_lanewise_intrinsic(Intrinsic intrinsic)
{
    return intrinsic_arity(intrinsic).count != 0;
}

bool is_approximated_intrinsic(Intrinsic intrinsic)
{
    return APPROXIMATED[intrinsic] || intrinsic == INTRINSIC_POW || intrinsic == INTRINSIC_POWI;
}

uint32_t real_operand_count(const LaneOperation *operation)
{
    if (!is_float_type(operation->operand_type))
        return 0;
    if (operation->opcode == OP_CALL)
        return intrinsic_arity(operation->intrinsic).real_count;
    return is_binary_opcode(operation->opcode) || operation->opcode == OP_FCMP ? 2 : 1;
}

bool is_bitwise_on_reals(const LaneOperation *operation)
{
    return operation->opcode == OP_FNEG || operation->opcode == OP_BITCAST || operation->intrinsic == INTRINSIC_FABS ||
           operation->intrinsic == INTRINSIC_COPYSIGN || operation->intrinsic == INTRINSIC_IS_FPCLASS;
}

static Outcome evaluate_ignoring_fast_math(Arena *arena, const LaneOperation *operation, const Wide *operands,
                                           Wide *results)
{
    Opcode opcode = operation->opcode;
    RealFormat format = real_format(operation->operand_type);
    Wide a = operands[0];
    switch (opcode_info[opcode].form) {
    case FORM_INTEGER_BINARY: return evaluate_integer_binary(opcode, operation->flags, a, operands[1], results);
    case FORM_FLOAT_BINARY:
        return give(results, wide_inline(a.width, real_binary(format, (RealOperation)(opcode - OP_FADD), wide_low128(a),
                                                              wide_low128(operands[1]))));
    case FORM_CAST: return evaluate_cast(arena, operation, a, results);
    case FORM_COMPARE:
        if (opcode == OP_ICMP)
            return evaluate_integer_compare(operation, a, operands[1], results);
        return give(results, wide_inline(1, (real_compare(format, wide_low128(a), wide_low128(operands[1])) &
                                             operation->predicate) != 0));
    case FORM_CALL: {
        Arity arity = intrinsic_arity(operation->intrinsic);
        return arity.real_count ? evaluate_real_intrinsic(arena, operation, operands, arity.count, results)
                                : evaluate_integer_intrinsic(arena, operation, operands, results);
    }
    default: return give(results, wide_inline(a.width, real_negate(format, wide_low128(a))));
    }
}

Outcome evaluate_lane(Arena *arena, const LaneOperation *operation, const Wide *operands, Wide *results)
{
    if ((operation->operand_type == PPC_FP128_TYPE || operation->result_type == PPC_FP128_TYPE) &&
        !is_bitwise_on_reals(operation))
        return OUTCOME_UNKNOWN;
    Outcome outcome = evaluate_ignoring_fast_math(arena, operation, operands, results);
    if (outcome != OUTCOME_VALUE || !(operation->flags & (FLAG_NNAN | FLAG_NINF)))
        return outcome;
    unsigned classes = 0;
    for (uint32_t i = 0; i < real_operand_count(operation); i++)
        classes |= real_classify(real_format(operation->operand_type), wide_low128(operands[i]));
    if (is_float_type(operation->result_type))
        classes |= real_classify(real_format(operation->result_type), wide_low128(results[0]));
    return poison_if(classes & excluded_classes(operation->flags));
}

bool find_reduction_step(Intrinsic reduction, LaneOperation *step)
{
    static const struct {
        Opcode opcode;
        Intrinsic intrinsic;
    } STEPS[INTRINSIC_COUNT] = {
        [INTRINSIC_VECTOR_REDUCE_ADD] = {OP_ADD, NOT_INTRINSIC},
        [INTRINSIC_VECTOR_REDUCE_MUL] = {OP_MUL, NOT_INTRINSIC},
        [INTRINSIC_VECTOR_REDUCE_AND] = {OP_AND, NOT_INTRINSIC},
        [INTRINSIC_VECTOR_REDUCE_OR] = {OP_OR, NOT_INTRINSIC},
        [INTRINSIC_VECTOR_REDUCE_XOR] = {OP_XOR, NOT_INTRINSIC},
        [INTRINSIC_VECTOR_REDUCE_FADD] = {OP_FADD, NOT_INTRINSIC},
        [INTRINSIC_VECTOR_REDUCE_FMUL] = {OP_FMUL, NOT_INTRINSIC},
        [INTRINSIC_VECTOR_REDUCE_SMAX] = {OP_CALL, INTRINSIC_SMAX},
        [INTRINSIC_VECTOR_REDUCE_SMIN] = {OP_CALL, INTRINSIC_SMIN},
        [INTRINSIC_VECTOR_REDUCE_UMAX] = {OP_CALL, INTRINSIC_UMAX},
        [INTRINSIC_VECTOR_REDUCE_UMIN] = {OP_CALL, INTRINSIC_UMIN},
        [INTRINSIC_VECTOR_REDUCE_FMAX] = {OP_CALL, INTRINSIC_MAXNUM},
        [INTRINSIC_VECTOR_REDUCE_FMIN] = {OP_CALL, INTRINSIC_MINNUM},
        [INTRINSIC_VECTOR_REDUCE_FMAXIMUM] = {OP_CALL, INTRINSIC_MAXIMUM},
        [INTRINSIC_VECTOR_REDUCE_FMINIMUM] = {OP_CALL, INTRINSIC_MINIMUM},
    };
    step->opcode = STEPS[reduction].opcode;
    step->intrinsic = STEPS[reduction].intrinsic;
    return step->opcode != OP_ERASED;
}
