/* Floating-point intrinsics, as simpler operations or as calls to the math library. */
#include "codegen/legalize/steps.h"

/* ---- Signs and classes, on the bits ---- */

static Value magnitude_bits(Legalizer *legalizer, Value number)
{
    Value bits = bits_of_float(legalizer, number);
    return binary(legalizer, OP_AND, bits, low_mask_like(legalizer, bits, width_of(legalizer, bits) - 1));
}

static Value copy_sign(Legalizer *legalizer, Value magnitude, Value signed_number)
{
    Value bits = bits_of_float(legalizer, signed_number);
    Value sign = binary(legalizer, OP_AND, bits, one_bit_like(legalizer, bits, width_of(legalizer, bits) - 1));
    return convert(legalizer, OP_BITCAST, binary(legalizer, OP_OR, magnitude_bits(legalizer, magnitude), sign),
                   value_type(legalizer, magnitude));
}

static Value has_sign_bit(Legalizer *legalizer, Value number)
{
    return compare_with(legalizer, ICMP_SLT, bits_of_float(legalizer, number), 0);
}

/* Whether `first <= bits <= last`. */
static Value is_between(Legalizer *legalizer, Value bits, Real first, Real last)
{
    TypeId type = value_type(legalizer, bits);
    Value start = real_constant(legalizer->module, type, first);
    if (first == last)
        return compare(legalizer, ICMP_EQ, bits, start);
    return compare(legalizer, ICMP_ULE, binary(legalizer, OP_SUB, bits, start),
                   real_constant(legalizer->module, type, last - first));
}

/* By their bits, the classes of one sign lie side by side, so each run of wanted ones is one test. */
static Value is_in_classes_of_sign(Legalizer *legalizer, Value found, Value bits, RealFormat format, uint64_t classes,
                                   bool is_negative)
{
    static const RealClass positive[] = {REAL_POSITIVE_ZERO,     REAL_POSITIVE_SUBNORMAL, REAL_POSITIVE_NORMAL,
                                         REAL_POSITIVE_INFINITY, REAL_SIGNALING_NAN,      REAL_QUIET_NAN};
    static const RealClass negative[] = {REAL_NEGATIVE_ZERO,     REAL_NEGATIVE_SUBNORMAL, REAL_NEGATIVE_NORMAL,
                                         REAL_NEGATIVE_INFINITY, REAL_SIGNALING_NAN,      REAL_QUIET_NAN};
    const RealClass *order = is_negative ? negative : positive;
    Real infinity = real_infinity(format, false), sign = real_zero(format, true), base = is_negative ? sign : 0;
    Real starts[] = {0, 1, (Real)1 << (real_precision(format) - 1), infinity, infinity + 1, real_nan(format), sign};
    for (uint32_t first = 0, end; first < COUNT_OF(positive); first = end + 1) {
        for (end = first; end < COUNT_OF(positive) && classes & order[end];)
            end++;
        if (end > first)
            found = binary(legalizer, OP_OR, is_between(legalizer, bits, base + starts[first], base + starts[end] - 1),
                           found);
    }
    return found;
}

static Value is_in_classes(Legalizer *legalizer, Value inst)
{
    Value number = input(legalizer, inst, 0), found = zero_constant(legalizer->module, value_type(legalizer, inst));
    RealFormat format = format_of(legalizer, number);
    uint64_t classes = immediate_input(legalizer, inst, 1);
    bool is_symmetric = true;
    for (uint32_t i = 0; i < 4; i++)
        is_symmetric &= !(classes & REAL_NEGATIVE_ZERO >> i) == !(classes & REAL_POSITIVE_ZERO << i);
    if (is_symmetric)
        return is_in_classes_of_sign(legalizer, found, magnitude_bits(legalizer, number), format, classes, false);
    Value bits = bits_of_float(legalizer, number);
    return is_in_classes_of_sign(legalizer, is_in_classes_of_sign(legalizer, found, bits, format, classes, false), bits,
                                 format, classes, true);
}

/* ---- Minimum and maximum ---- */

static Value is_nan(Legalizer *legalizer, Value number)
{
    return compare(legalizer, FCMP_UNO, number, number);
}

static Value choose_extreme(Legalizer *legalizer, Value inst, Predicate wins, RealNanRule rule)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    Flags flags = inst_at(legalizer->function, inst)->flags;
    Value element = splat_element(legalizer->module, right);
    Real bound = is_number(legalizer->module, element) ? wide_low128(number_bits(legalizer->module, NULL, element)) : 0;
    if (bound && !real_is_nan(format_of(legalizer, right), bound) && !real_is_zero(format_of(legalizer, right), bound))
        flags |= FLAG_NSZ | (rule == REAL_PROPAGATE_NAN ? 0 : FLAG_NNAN);
    /* This gives `right` for a NaN on either side, and for zeros of either sign. */
    Value result = choose(legalizer, compare(legalizer, wins, left, right), left, right);
    if (rule != REAL_IGNORE_QUIET_NAN && !(flags & FLAG_NSZ)) {
        Value is_negative = has_sign_bit(legalizer, left);
        Value of_equals = wins == FCMP_OLT ? choose(legalizer, is_negative, left, right)
                                           : choose(legalizer, is_negative, right, left);
        result = choose(legalizer, compare(legalizer, FCMP_OEQ, left, right), of_equals, result);
    }
    if (flags & FLAG_NNAN)
        return result;
    return choose(legalizer, is_nan(legalizer, rule == REAL_PROPAGATE_NAN ? left : right), left, result);
}

/* ---- Conversions ---- */

/* The float nearest to an integer, towards zero. */
static Value float_within(Legalizer *legalizer, Value model, Wide integer, bool is_signed)
{
    RealFormat format = format_of(legalizer, model);
    uint32_t bits = wide_active_bits(integer), precision = real_precision(format);
    if (bits > precision && !(is_signed && wide_is_negative(integer)))
        integer = wide_shl(wide_lshr(integer, bits - precision), bits - precision);
    Real real = real_from_integer(format, integer, is_signed);
    return real_constant(legalizer->module, value_type(legalizer, model),
                         real_is_infinite(format, real) ? real_largest(format, real_sign(format, real)) : real);
}

static Value convert_saturating(Legalizer *legalizer, Value inst, bool is_signed)
{
    Module *module = legalizer->module;
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    uint32_t width = width_of(legalizer, inst);
    Wide greatest = wide_low_mask(legalizer->scratch, width, width - is_signed), least = wide_not(greatest);
    Value result = convert(legalizer, is_signed ? OP_FPTOSI : OP_FPTOUI, source, type);
    Value is_low = compare(legalizer, FCMP_ULT, source, float_within(legalizer, source, least, is_signed));
    result = choose(legalizer, is_low, wide_constant(module, type, least), result);
    Value is_high = compare(legalizer, FCMP_OGT, source, float_within(legalizer, source, greatest, is_signed));
    result = choose(legalizer, is_high, wide_constant(module, type, greatest), result);
    return is_signed ? choose(legalizer, is_nan(legalizer, source), zero_constant(module, type), result) : result;
}

/* ---- Powers ---- */

static Value raise_to_constant(Legalizer *legalizer, Value base, int64_t exponent)
{
    Value one = float_like(legalizer, base, 1), result = NO_VALUE;
    for (uint64_t bits = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent; bits; bits >>= 1) {
        if (bits & 1)
            result = result ? binary(legalizer, OP_FMUL, result, base) : base;
        base = binary(legalizer, OP_FMUL, base, base);
    }
    return !result ? one : exponent < 0 ? binary(legalizer, OP_FDIV, one, result) : result;
}

Value expand_float_intrinsic(Legalizer *legalizer, Value inst)
{
    Value first = input(legalizer, inst, 0), second = input(legalizer, inst, 1);
    int64_t exponent;
    switch (intrinsic_of(legalizer->function, inst)) {
    case INTRINSIC_FABS:
        return convert(legalizer, OP_BITCAST, magnitude_bits(legalizer, first), value_type(legalizer, first));
    case INTRINSIC_COPYSIGN: return copy_sign(legalizer, first, second);
    case INTRINSIC_IS_FPCLASS: return is_in_classes(legalizer, inst);
    case INTRINSIC_ARITHMETIC_FENCE: return first;
    case INTRINSIC_CANONICALIZE: return binary(legalizer, OP_FMUL, first, float_like(legalizer, first, 1));
    case INTRINSIC_FMULADD:
        return binary(legalizer, OP_FADD, binary(legalizer, OP_FMUL, first, second), input(legalizer, inst, 2));
    case INTRINSIC_MINNUM: return choose_extreme(legalizer, inst, FCMP_OLT, REAL_IGNORE_QUIET_NAN);
    case INTRINSIC_MAXNUM: return choose_extreme(legalizer, inst, FCMP_OGT, REAL_IGNORE_QUIET_NAN);
    case INTRINSIC_MINIMUM: return choose_extreme(legalizer, inst, FCMP_OLT, REAL_PROPAGATE_NAN);
    case INTRINSIC_MAXIMUM: return choose_extreme(legalizer, inst, FCMP_OGT, REAL_PROPAGATE_NAN);
    case INTRINSIC_MINIMUMNUM: return choose_extreme(legalizer, inst, FCMP_OLT, REAL_IGNORE_NAN);
    case INTRINSIC_MAXIMUMNUM: return choose_extreme(legalizer, inst, FCMP_OGT, REAL_IGNORE_NAN);
    case INTRINSIC_FPTOSI_SAT: return convert_saturating(legalizer, inst, true);
    case INTRINSIC_FPTOUI_SAT: return convert_saturating(legalizer, inst, false);
    case INTRINSIC_POWI:
        return match_signed_int(legalizer->module, second, &exponent) ? raise_to_constant(legalizer, first, exponent)
                                                                      : NO_VALUE;
    default: return NO_VALUE;
    }
}

/* ---- The math library ---- */

static Value exponent_as_int(Legalizer *legalizer, Value exponent)
{
    if (width_of(legalizer, exponent) > 32) {
        exponent = apply(legalizer, INTRINSIC_SMIN, IDS(exponent, number_like(legalizer, exponent, INT32_MAX)));
        exponent = apply(legalizer, INTRINSIC_SMAX, IDS(exponent, number_like(legalizer, exponent, INT32_MIN)));
    }
    return resize(legalizer, exponent, I32_TYPE, true);
}

static Value load_temporary(Legalizer *legalizer, TypeId type, Value temporary)
{
    return build_load(&legalizer->builder, type, temporary, type_layout(legalizer->module, type)->abi);
}

/* For a function that returns one result and stores the other. */
static Value call_for_pair(Legalizer *legalizer, Value inst, const char *name, TypeId stored)
{
    Value number = input(legalizer, inst, 0), slot = temporary_for(legalizer, stored);
    Value first = call_runtime(legalizer, name, value_type(legalizer, number), IDS(number, slot));
    Value second = load_temporary(legalizer, stored, slot);
    TypeId type = value_type(legalizer, inst);
    return make_pair(legalizer, type, first, resize(legalizer, second, element_type(legalizer->module, type, 1), true));
}

static Value call_for_sine_and_cosine(Legalizer *legalizer, Value inst, const char *name)
{
    Value angle = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, angle);
    Value sine = temporary_for(legalizer, type), cosine = temporary_for(legalizer, type);
    call_runtime(legalizer, name, VOID_TYPE, IDS(angle, sine, cosine));
    sine = load_temporary(legalizer, type, sine);
    return make_pair(legalizer, value_type(legalizer, inst), sine, load_temporary(legalizer, type, cosine));
}

/* The intrinsic has the name of the function. */
static Value call_math_library(Legalizer *legalizer, Value inst, Intrinsic intrinsic)
{
    Value first = input(legalizer, inst, 0), second = input(legalizer, inst, 1);
    TypeId type = value_type(legalizer, first);
    const char *name = math_function_name(legalizer, intrinsic_base_name(intrinsic).bytes, type);
    switch (intrinsic) {
    case INTRINSIC_POWI:
        name = arena_format(legalizer->scratch, "__powi%s2", runtime_mode(type)).bytes;
        __attribute__((fallthrough));
    case INTRINSIC_LDEXP:
        return replace_by_runtime(legalizer, inst, name, type, IDS(first, exponent_as_int(legalizer, second)));
    case INTRINSIC_FREXP: return call_for_pair(legalizer, inst, name, I32_TYPE);
    case INTRINSIC_MODF: return call_for_pair(legalizer, inst, name, type);
    case INTRINSIC_SINCOS: return call_for_sine_and_cosine(legalizer, inst, name);
    case INTRINSIC_LRINT:
    case INTRINSIC_LLRINT:
    case INTRINSIC_LROUND:
    case INTRINSIC_LLROUND:
        return resize(legalizer, replace_by_runtime(legalizer, inst, name, I64_TYPE, IDS(first)),
                      value_type(legalizer, inst), true);
    default: return replace_by_runtime(legalizer, inst, name, type, inputs_of(legalizer, inst));
    }
}

Value lower_float_intrinsic(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    Value expanded = expand_float_intrinsic(legalizer, inst);
    if (expanded)
        return expanded;
    TypeId type = value_type(legalizer, input(legalizer, inst, 0));
    if (type == HALF_TYPE || type == BFLOAT_TYPE)
        return compute_in_wider_float(legalizer, inst, intrinsic == INTRINSIC_FMA ? DOUBLE_TYPE : FLOAT_TYPE);
    return call_math_library(legalizer, inst, intrinsic);
}
