/* Floating-point values as bit patterns, with IEEE 754 results rounded to nearest, ties to even.
 *
 * Results do not depend on the host's NaN conventions: an operation on NaNs returns the first of them, quieted, and
 * an invalid operation returns the positive quiet NaN with no payload. */
#pragma once
#include "support/wide.h"

typedef enum { REAL_HALF, REAL_BFLOAT, REAL_FLOAT, REAL_DOUBLE, REAL_X86_FP80, REAL_FP128, REAL_PPC_FP128 } RealFormat;

/* The bits as a bitcast to an integer gives them. Bits above the format's width are zero. */
typedef Uint128 Real;

/* The bits of llvm.is.fpclass and nofpclass. */
typedef enum {
    REAL_SIGNALING_NAN = 1 << 0,
    REAL_QUIET_NAN = 1 << 1,
    REAL_NEGATIVE_INFINITY = 1 << 2,
    REAL_NEGATIVE_NORMAL = 1 << 3,
    REAL_NEGATIVE_SUBNORMAL = 1 << 4,
    REAL_NEGATIVE_ZERO = 1 << 5,
    REAL_POSITIVE_ZERO = 1 << 6,
    REAL_POSITIVE_SUBNORMAL = 1 << 7,
    REAL_POSITIVE_NORMAL = 1 << 8,
    REAL_POSITIVE_INFINITY = 1 << 9,

    REAL_ANY_NAN = REAL_SIGNALING_NAN | REAL_QUIET_NAN,
    REAL_ANY_INFINITY = REAL_NEGATIVE_INFINITY | REAL_POSITIVE_INFINITY,
    REAL_ANY_NORMAL = REAL_NEGATIVE_NORMAL | REAL_POSITIVE_NORMAL,
    REAL_ANY_SUBNORMAL = REAL_NEGATIVE_SUBNORMAL | REAL_POSITIVE_SUBNORMAL,
    REAL_ANY_ZERO = REAL_NEGATIVE_ZERO | REAL_POSITIVE_ZERO,
} RealClass;

/* LLVM's number for an fcmp predicate is the set of these for which it holds. */
typedef enum { REAL_EQUAL = 1, REAL_GREATER = 2, REAL_LESS = 4, REAL_UNORDERED = 8 } RealOrder;

typedef enum { REAL_ADD, REAL_SUB, REAL_MUL, REAL_DIV, REAL_REM } RealOperation;

/* In this order: roundeven (also rint and nearbyint), round, trunc, floor, ceil. */
typedef enum { REAL_TIES_TO_EVEN, REAL_TIES_AWAY, REAL_TOWARD_ZERO, REAL_DOWNWARD, REAL_UPWARD } RealRounding;

/* What a minimum or maximum does with a NaN operand. In all of them -0 is less than +0. */
typedef enum {
    REAL_PROPAGATE_NAN,    /* minimum, maximum */
    REAL_IGNORE_QUIET_NAN, /* minnum, maxnum */
    REAL_IGNORE_NAN,       /* minimumnum, maximumnum */
} RealNanRule;

/* ---- Any format. A ppc_fp128 is a pair of doubles, and is classified by the first. ---- */

uint32_t real_width(RealFormat format);
uint32_t real_precision(RealFormat format); /* Significant bits, the leading one included. */
int32_t real_max_exponent(RealFormat format);

Real real_zero(RealFormat format, bool negative);
Real real_infinity(RealFormat format, bool negative);
Real real_nan(RealFormat format);
Real real_from_double(RealFormat format, double value);

RealClass real_classify(RealFormat format, Real a);
bool real_sign(RealFormat format, Real a);
Real real_negate(RealFormat format, Real a);
Real real_abs(RealFormat format, Real a);
Real real_copy_sign(RealFormat format, Real magnitude, Real sign);
Real real_quiet(RealFormat format, Real nan);

static inline bool real_is_nan(RealFormat format, Real a)
{
    return real_classify(format, a) & REAL_ANY_NAN;
}

static inline bool real_is_infinite(RealFormat format, Real a)
{
    return real_classify(format, a) & REAL_ANY_INFINITY;
}

static inline bool real_is_zero(RealFormat format, Real a)
{
    return real_classify(format, a) & REAL_ANY_ZERO;
}

static inline bool real_is_finite(RealFormat format, Real a)
{
    return !(real_classify(format, a) & (REAL_ANY_NAN | REAL_ANY_INFINITY));
}

/* Whether the functions below accept the format. */
static inline bool real_is_computable(RealFormat format)
{
    return format != REAL_PPC_FP128;
}

/* ---- Arithmetic. ---- */

Real real_largest(RealFormat format, bool negative);
Real real_binary(RealFormat format, RealOperation operation, Real a, Real b);
Real real_fma(RealFormat format, Real a, Real b, Real c);
Real real_sqrt(RealFormat format, Real a);
Real real_round(RealFormat format, Real a, RealRounding rounding);
Real real_minimum(RealFormat format, Real a, Real b, RealNanRule rule);
Real real_maximum(RealFormat format, Real a, Real b, RealNanRule rule);
RealOrder real_compare(RealFormat format, Real a, Real b);

Real real_ldexp(RealFormat format, Real a, int64_t exponent);
/* Returns the fraction. The exponent of a zero, an infinity or a NaN is 0. */
Real real_frexp(RealFormat format, Real a, int32_t *exponent);

/* ---- Conversion. ---- */

/* As fpext and fptrunc: rounds, and quiets a NaN. */
Real real_convert(RealFormat from, RealFormat to, Real a);
/* Fails if anything would be lost, a NaN's payload included. A signaling NaN stays signaling. */
bool real_convert_exactly(RealFormat from, RealFormat to, Real a, Real *result);
double real_to_double(RealFormat format, Real a);

Real real_from_integer(RealFormat format, Wide value, bool is_signed);
/* Rounds toward zero. Returns whether that fits; if not, *result is the nearest value that does, or 0 for a NaN. */
bool real_to_integer(Arena *arena, RealFormat format, Real a, uint32_t width, bool is_signed, Wide *result);
