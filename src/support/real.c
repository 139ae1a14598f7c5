/* Floating point on bit patterns.
 *
 * Arithmetic uses the C compiler's types and libm. half and bfloat are computed in double, which has more than twice
 * their precision, so rounding a second time changes nothing. Every conversion takes the value apart and rounds once,
 * in `compose`, since C has neither bfloat nor integers of any width. */
#include "support/real.h"

#include <math.h>

/* glibc declares these only for GCC. */
__float128 fmaf128(__float128, __float128, __float128); // NOLINT(readability-redundant-declaration)
__float128 fmodf128(__float128, __float128);            // NOLINT(readability-redundant-declaration)
__float128 sqrtf128(__float128);                        // NOLINT(readability-redundant-declaration)

typedef struct {
    uint8_t width;
    uint8_t exponent_bits;
    uint8_t fraction_bits; /* Not counting the leading one, which only x86_fp80 stores. */
    uint8_t exponent_shift;
} Layout;

static const Layout LAYOUTS[] = {
    [REAL_HALF] = {16, 5, 10, 10},        [REAL_BFLOAT] = {16, 8, 7, 7},      [REAL_FLOAT] = {32, 8, 23, 23},
    [REAL_DOUBLE] = {64, 11, 52, 52},     [REAL_X86_FP80] = {80, 15, 63, 64}, [REAL_FP128] = {128, 15, 112, 112},
    [REAL_PPC_FP128] = {128, 11, 52, 52},
};

/* A finite value: significand times two to the exponent. */
typedef struct {
    Uint128 significand;
    int64_t exponent;
    bool negative;
} Parts;

/* Scaling by more than this overflows or underflows every format. */
enum { EXPONENT_LIMIT = 1 << 20 };

static Uint128 bit_at(uint32_t index)
{
    return (Uint128)1 << index;
}

static Real sign_bit(RealFormat format)
{
    return bit_at(LAYOUTS[format].exponent_shift + LAYOUTS[format].exponent_bits);
}

static Real quiet_bit(RealFormat format)
{
    return bit_at(LAYOUTS[format].fraction_bits - 1U);
}

static uint32_t exponent_all_ones(RealFormat format)
{
    return (1U << LAYOUTS[format].exponent_bits) - 1;
}

static uint32_t exponent_field(RealFormat format, Real a)
{
    return (uint32_t)(a >> LAYOUTS[format].exponent_shift) & exponent_all_ones(format);
}

static Uint128 fraction_field(RealFormat format, Real a)
{
    return a & (bit_at(LAYOUTS[format].fraction_bits) - 1);
}

static Real from_fields(RealFormat format, bool negative, uint32_t exponent, Uint128 fraction)
{
    Real leading_one = format == REAL_X86_FP80 && exponent ? bit_at(63) : 0;
    return (negative ? sign_bit(format) : 0) | (Real)exponent << LAYOUTS[format].exponent_shift | leading_one |
           fraction;
}

uint32_t real_width(RealFormat format)
{
    return LAYOUTS[format].width;
}

uint32_t real_precision(RealFormat format)
{
    return format == REAL_PPC_FP128 ? 106 : LAYOUTS[format].fraction_bits + 1U;
}

int32_t real_max_exponent(RealFormat format)
{
    return (int32_t)exponent_all_ones(format) / 2;
}

Real real_zero(RealFormat format, bool negative)
{
    return from_fields(format, negative, 0, 0);
}

Real real_infinity(RealFormat format, bool negative)
{
    return from_fields(format, negative, exponent_all_ones(format), 0);
}

Real real_nan(RealFormat format)
{
    return real_quiet(format, 0);
}

Real real_largest(RealFormat format, bool negative)
{
    return from_fields(format, negative, exponent_all_ones(format) - 1, fraction_field(format, ~(Real)0));
}

Real real_quiet(RealFormat format, Real nan)
{
    return nan | real_infinity(format, false) | quiet_bit(format);
}

bool real_sign(RealFormat format, Real a)
{
    return (a & sign_bit(format)) != 0;
}

Real real_negate(RealFormat format, Real a)
{
    return a ^ sign_bit(format) ^ (format == REAL_PPC_FP128 ? bit_at(127) : 0);
}

Real real_abs(RealFormat format, Real a)
{
    return real_copy_sign(format, a, 0);
}

Real real_copy_sign(RealFormat format, Real magnitude, Real sign)
{
    return real_sign(format, magnitude) == real_sign(format, sign) ? magnitude : real_negate(format, magnitude);
}

RealClass real_classify(RealFormat format, Real a)
{
    uint32_t exponent = exponent_field(format, a);
    bool negative = real_sign(format, a), has_fraction = fraction_field(format, a) != 0;
    bool stores_one = format == REAL_X86_FP80 && (a & bit_at(63));
    bool is_malformed = format == REAL_X86_FP80 && exponent && !stores_one;
    if (is_malformed || (exponent == exponent_all_ones(format) && has_fraction))
        return a & quiet_bit(format) ? REAL_QUIET_NAN : REAL_SIGNALING_NAN;
    if (exponent == exponent_all_ones(format))
        return negative ? REAL_NEGATIVE_INFINITY : REAL_POSITIVE_INFINITY;
    if (exponent || stores_one)
        return negative ? REAL_NEGATIVE_NORMAL : REAL_POSITIVE_NORMAL;
    if (has_fraction)
        return negative ? REAL_NEGATIVE_SUBNORMAL : REAL_POSITIVE_SUBNORMAL;
    return negative ? REAL_NEGATIVE_ZERO : REAL_POSITIVE_ZERO;
}

/* ---- Taking apart and rounding ---- */

static uint32_t significant_bits(Uint128 value)
{
    return wide_active_bits(wide_inline(128, value));
}

static Parts decompose(RealFormat format, Real a)
{
    Layout layout = LAYOUTS[format];
    uint32_t exponent = exponent_field(format, a);
    return (Parts){
        .significand = (a & (bit_at(layout.exponent_shift) - 1)) | (exponent ? bit_at(layout.fraction_bits) : 0),
        .exponent = (int64_t)(exponent ? exponent : 1) - real_max_exponent(format) - layout.fraction_bits,
        .negative = real_sign(format, a),
    };
}

/* The significand without its lowest `count` bits, at least one. It must be less than 2^126. */
static Uint128 round_off(Parts parts, int64_t count, RealRounding rounding)
{
    uint32_t shift = count < 127 ? (uint32_t)count : 127;
    Uint128 kept = parts.significand >> shift, lost = parts.significand & (bit_at(shift) - 1), half = bit_at(shift - 1);
    switch (rounding) {
    case REAL_TIES_TO_EVEN: return kept + (lost > half || (lost == half && (kept & 1)));
    case REAL_TIES_AWAY: return kept + (lost >= half);
    case REAL_DOWNWARD: return kept + (lost && parts.negative);
    case REAL_UPWARD: return kept + (lost && !parts.negative);
    case REAL_TOWARD_ZERO: break;
    }
    return kept;
}

static Real compose(RealFormat format, Parts parts)
{
    if (!parts.significand)
        return real_zero(format, parts.negative);
    int32_t fraction_bits = LAYOUTS[format].fraction_bits, bias = real_max_exponent(format);
    int64_t leading = parts.exponent + significant_bits(parts.significand) - 1;
    if (leading < 1 - bias)
        leading = 1 - bias;
    int64_t excess = leading - fraction_bits - parts.exponent;
    Uint128 rounded = excess > 0 ? round_off(parts, excess, REAL_TIES_TO_EVEN) : parts.significand << -excess;

    /* What stands above the fraction is 0 for a subnormal, 1 normally, and 2 if rounding carried. */
    int64_t exponent = leading + bias - 1 + (int64_t)(rounded >> fraction_bits);
    if (exponent >= exponent_all_ones(format))
        return real_infinity(format, parts.negative);
    return from_fields(format, parts.negative, (uint32_t)exponent, fraction_field(format, rounded));
}

/* ---- Conversion ---- */

/* A NaN keeps the top of its payload, which may be empty. */
static Real reformat(RealFormat from, RealFormat to, Real a)
{
    if (real_is_finite(from, a))
        return compose(to, decompose(from, a));
    Uint128 payload =
        fraction_field(from, a) << (128 - LAYOUTS[from].fraction_bits) >> (128 - LAYOUTS[to].fraction_bits);
    return from_fields(to, real_sign(from, a), exponent_all_ones(to), payload);
}

Real real_convert(RealFormat from, RealFormat to, Real a)
{
    Real result = reformat(from, to, a);
    return real_is_nan(from, a) ? real_quiet(to, result) : result;
}

bool real_convert_exactly(RealFormat from, RealFormat to, Real a, Real *result)
{
    *result = from == to ? a : reformat(from, to, a);
    return from == to || reformat(to, from, *result) == a;
}

/* All members start at the low end, since the host is little-endian. */
typedef union {
    Real bits;
    float as_float;
    double as_double;
    long double as_fp80;
    __float128 as_fp128;
} Host;

Real real_from_double(RealFormat format, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return format == REAL_DOUBLE ? bits : real_convert(REAL_DOUBLE, format, bits);
}

double real_to_double(RealFormat format, Real a)
{
    return (Host){.bits = format == REAL_DOUBLE ? a : real_convert(format, REAL_DOUBLE, a)}.as_double;
}

Real real_from_integer(RealFormat format, Wide value, bool is_signed)
{
    /* More than any precision, and one more bit that records whether anything below was set. */
    enum { KEPT_BITS = 120 };
    Wide magnitude = is_signed ? wide_abs(value) : value;
    uint32_t bits = wide_active_bits(magnitude), dropped = bits > KEPT_BITS ? bits - KEPT_BITS : 0;
    Uint128 sticky = dropped && wide_trailing_zeros(magnitude) < dropped;
    Uint128 significand = wide_low128(wide_lshr(magnitude, dropped)) | sticky;
    return compose(format, (Parts){significand, dropped, is_signed && wide_is_negative(value)});
}

static bool parts_to_integer(Arena *arena, Parts parts, uint32_t width, bool is_signed, Wide *result)
{
    if (parts.exponent < 0) {
        parts.significand = round_off(parts, -parts.exponent, REAL_TOWARD_ZERO);
        parts.exponent = 0;
    }
    if (significant_bits(parts.significand) + parts.exponent > width)
        return false;
    Wide magnitude = wide_shl(wide_from_unsigned(arena, width, parts.significand), (uint32_t)parts.exponent);
    *result = parts.negative ? wide_negate(magnitude) : magnitude;
    return !parts.significand || (is_signed ? wide_is_negative(*result) == parts.negative : !parts.negative);
}

bool real_to_integer(Arena *arena, RealFormat format, Real a, uint32_t width, bool is_signed, Wide *result)
{
    if (real_is_finite(format, a) && parts_to_integer(arena, decompose(format, a), width, is_signed, result))
        return true;
    if (real_is_nan(format, a))
        *result = wide_zero(arena, width);
    else if (real_sign(format, a))
        *result = is_signed ? wide_signed_min(arena, width) : wide_zero(arena, width);
    else
        *result = is_signed ? wide_signed_max(arena, width) : wide_all_ones(arena, width);
    return false;
}

/* ---- Arithmetic ---- */

/* Replaces whichever NaN the host made by the one that the header promises. */
static Real settle_nan(RealFormat format, Host host, Real a, Real b, Real c)
{
    Real result = host.bits & (~(Real)0 >> (128 - real_width(format)));
    if (!real_is_nan(format, result))
        return result;
    return real_quiet(format, real_is_nan(format, a) ? a : real_is_nan(format, b) ? b : real_is_nan(format, c) ? c : 0);
}

#define APPLY(operation, a, b, remainder)  \
    ((operation) == REAL_ADD   ? (a) + (b) \
     : (operation) == REAL_SUB ? (a) - (b) \
     : (operation) == REAL_MUL ? (a) * (b) \
     : (operation) == REAL_DIV ? (a) / (b) \
                               : remainder(a, b))

Real real_binary(RealFormat format, RealOperation operation, Real a, Real b)
{
    Host left = {a}, right = {b}, result = {0};
    switch (format) {
    case REAL_FLOAT: result.as_float = APPLY(operation, left.as_float, right.as_float, fmodf); break;
    case REAL_X86_FP80: result.as_fp80 = APPLY(operation, left.as_fp80, right.as_fp80, fmodl); break;
    case REAL_FP128: result.as_fp128 = APPLY(operation, left.as_fp128, right.as_fp128, fmodf128); break;
    default: {
        double x = real_to_double(format, a), y = real_to_double(format, b);
        result.bits = real_from_double(format, APPLY(operation, x, y, fmod));
    }
    }
    return settle_nan(format, result, a, b, 0);
}

/* The sum rounded to an odd last bit unless it is exact, which a later rounding to fewer bits cannot tell apart. */
static double add_rounding_to_odd(double a, double b)
{
    double sum = a + b, b_part = sum - a, error = (a - (sum - b_part)) + (b - b_part);
    if (!isfinite(sum) || error == 0 || (real_from_double(REAL_DOUBLE, sum) & 1))
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

Real real_fma(RealFormat format, Real a, Real b, Real c)
{
    Host x = {a}, y = {b}, z = {c}, result = {0};
    switch (format) {
    case REAL_DOUBLE: result.as_double = fma(x.as_double, y.as_double, z.as_double); break;
    case REAL_X86_FP80: result.as_fp80 = fmal(x.as_fp80, y.as_fp80, z.as_fp80); break;
    case REAL_FP128: result.as_fp128 = fmaf128(x.as_fp128, y.as_fp128, z.as_fp128); break;
    default: {
        double exact_product = real_to_double(format, a) * real_to_double(format, b);
        result.bits = real_from_double(format, add_rounding_to_odd(exact_product, real_to_double(format, c)));
    }
    }
    return settle_nan(format, result, a, b, c);
}

Real real_sqrt(RealFormat format, Real a)
{
    Host operand = {a}, result = {0};
    switch (format) {
    case REAL_X86_FP80: result.as_fp80 = sqrtl(operand.as_fp80); break;
    case REAL_FP128: result.as_fp128 = sqrtf128(operand.as_fp128); break;
    default: result.bits = real_from_double(format, sqrt(real_to_double(format, a)));
    }
    return settle_nan(format, result, a, 0, 0);
}

static Real pass_through(RealFormat format, Real a)
{
    return real_is_nan(format, a) ? real_quiet(format, a) : a;
}

Real real_round(RealFormat format, Real a, RealRounding rounding)
{
    Parts parts = decompose(format, a);
    if (!real_is_finite(format, a) || parts.exponent >= 0)
        return pass_through(format, a);
    return compose(format, (Parts){round_off(parts, -parts.exponent, rounding), 0, parts.negative});
}

Real real_ldexp(RealFormat format, Real a, int64_t exponent)
{
    if (!real_is_finite(format, a))
        return pass_through(format, a);
    Parts parts = decompose(format, a);
    parts.exponent += exponent > EXPONENT_LIMIT    ? EXPONENT_LIMIT
                      : exponent < -EXPONENT_LIMIT ? -EXPONENT_LIMIT
                                                   : exponent;
    return compose(format, parts);
}

Real real_frexp(RealFormat format, Real a, int32_t *exponent)
{
    Parts parts = decompose(format, a);
    bool has_exponent = real_is_finite(format, a) && parts.significand;
    *exponent = has_exponent ? (int32_t)(parts.exponent + significant_bits(parts.significand)) : 0;
    return real_ldexp(format, a, -*exponent);
}

/* An integer that orders like the value, with -0 below +0. */
static Int128 ordering_key(RealFormat format, Real a)
{
    Real magnitude = real_abs(format, a);
    /* x86_fp80 has a second way to write the smallest normal numbers. */
    if (format == REAL_X86_FP80 && magnitude >> 63 == 1)
        magnitude |= bit_at(64);
    return real_sign(format, a) ? ~(Int128)magnitude : (Int128)magnitude;
}

RealOrder real_compare(RealFormat format, Real a, Real b)
{
    unsigned classes = real_classify(format, a) | real_classify(format, b);
    if (classes & REAL_ANY_NAN)
        return REAL_UNORDERED;
    Int128 left = ordering_key(format, a), right = ordering_key(format, b);
    if (left == right || !(classes & ~(unsigned)REAL_ANY_ZERO))
        return REAL_EQUAL;
    return left < right ? REAL_LESS : REAL_GREATER;
}

static Real choose(RealFormat format, Real a, Real b, RealNanRule rule, bool greater)
{
    unsigned propagated = rule == REAL_PROPAGATE_NAN      ? REAL_ANY_NAN
                          : rule == REAL_IGNORE_QUIET_NAN ? REAL_SIGNALING_NAN
                                                          : 0;
    if (real_classify(format, a) & propagated)
        return real_quiet(format, a);
    if ((real_classify(format, b) & propagated) || real_is_nan(format, a))
        return pass_through(format, b);
    if (real_is_nan(format, b))
        return a;
    return (ordering_key(format, a) < ordering_key(format, b)) == greater ? b : a;
}

Real real_minimum(RealFormat format, Real a, Real b, RealNanRule rule)
{
    return choose(format, a, b, rule, false);
}

Real real_maximum(RealFormat format, Real a, Real b, RealNanRule rule)
{
    return choose(format, a, b, rule, true);
}
