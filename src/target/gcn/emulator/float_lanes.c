/* Floating-point arithmetic in one lane. What hardware approximates to about an ulp is rounded correctly here, except
 * that the reciprocals and roots of doubles have only a float's precision, as they do there. */
#include "interpret/gpu/operations.h"
#include "target/gcn/emulator/lanes.h"

#include <math.h>

bool always_flushes(GcnOpcode opcode)
{
    switch (opcode) {
    case GCN_V_MAC_F32:
    case GCN_V_MAD_F32:
    case GCN_V_MADMK_F32:
    case GCN_V_MADAK_F32:
    case GCN_V_MAC_F16 ... GCN_V_MADAK_F16:
    case GCN_V_MAD_F16:
    case GCN_V_MAD_LEGACY_F16:
    case GCN_V_MAD_MIX_F32: return true;
    default: return gcn_has(opcode, GCN_TRANSCENDENTAL) && gcn_table[opcode].destination == GCN_F32;
    }
}

static Real approximation(RealFormat format, double value)
{
    enum { UNCERTAIN_BITS = 29 };
    return real_from_double(format, value) & ~(format == REAL_DOUBLE && isnormal(value) ? low_bits(UNCERTAIN_BITS) : 0);
}

static Real minimum(const LaneInput *in, Real a, Real b)
{
    return real_minimum(in->format, a, b, in->is_ieee ? REAL_IGNORE_QUIET_NAN : REAL_IGNORE_NAN);
}

static Real maximum(const LaneInput *in, Real a, Real b)
{
    return real_maximum(in->format, a, b, in->is_ieee ? REAL_IGNORE_QUIET_NAN : REAL_IGNORE_NAN);
}

static uint64_t to_integer(double value, double least, double most)
{
    return isnan(value) ? 0 : (uint64_t)(int64_t)fmin(fmax(value, least), most);
}

/* ---- Division: scale the operands, refine a reciprocal, scale back, and put the special cases right ---- */

static int32_t biased_exponent(RealFormat format, Real a)
{
    return (int32_t)(real_abs(format, a) >> (real_precision(format) - 1));
}

static int32_t division_scale(RealFormat format)
{
    return format == REAL_FLOAT ? 64 : 128;
}

static bool is_tiny_quotient(RealFormat format, Real numerator, Real denominator)
{
    return real_is_finite(format, denominator) &&
           (real_classify(format, real_binary(format, REAL_DIV, numerator, denominator)) &
            (REAL_ANY_SUBNORMAL | REAL_ANY_ZERO));
}

/* Sets the carry if numerator and denominator get different scales, which the quotient must then undo. */
static Real scale_for_division(LaneInput *in)
{
    RealFormat format = in->format;
    Real value = in->a, denominator = in->b, numerator = in->c;
    int32_t scale = division_scale(format);
    if (real_is_zero(format, numerator) || real_is_zero(format, denominator))
        return real_nan(format);
    in->carry =
        biased_exponent(format, numerator) - biased_exponent(format, denominator) >= (format == REAL_FLOAT ? 96 : 768);
    if (in->carry)
        return real_ldexp(format, value, value == denominator ? scale : 0);
    if (biased_exponent(format, denominator) == 0)
        return real_ldexp(format, value, scale);
    in->carry = is_tiny_quotient(format, numerator, denominator);
    if (is_tiny_quotient(format, real_from_double(format, 1), denominator))
        return real_ldexp(format, value, !in->carry || value == denominator ? -scale : 0);
    if (in->carry)
        return real_ldexp(format, value, value == numerator ? scale : 0);
    return real_ldexp(format, value,
                      biased_exponent(format, numerator) <= (format == REAL_FLOAT ? 23 : 53) ? scale : 0);
}

static Real finish_division(const LaneInput *in)
{
    RealFormat format = in->format;
    if (!in->carry)
        return real_fma(format, in->a, in->b, in->c);
    int32_t scale =
        biased_exponent(format, in->c) > real_max_exponent(format) ? division_scale(format) : -division_scale(format);
    Real sum = real_fma(REAL_FP128, real_convert(format, REAL_FP128, in->a), real_convert(format, REAL_FP128, in->b),
                        real_convert(format, REAL_FP128, in->c));
    return real_convert(REAL_FP128, format, real_ldexp(REAL_FP128, sum, scale));
}

static Real fix_up_division(const LaneInput *in)
{
    RealFormat format = in->format;
    Real quotient = in->a, denominator = in->b, numerator = in->c;
    bool is_negative = real_sign(format, numerator) != real_sign(format, denominator);
    if ((real_classify(format, numerator) | real_classify(format, denominator)) &
        ~(REAL_ANY_NORMAL | REAL_ANY_SUBNORMAL))
        return real_binary(format, REAL_DIV, numerator, denominator);
    if (biased_exponent(format, numerator) - biased_exponent(format, denominator) <
        1 - real_max_exponent(format) - (int32_t)real_precision(format))
        return real_zero(format, is_negative);
    if (!real_is_finite(format, quotient))
        return real_infinity(format, is_negative);
    return real_copy_sign(format, quotient, real_zero(format, is_negative));
}

/* ---- Range reduction ---- */

/* The first 1201 bits after the point, which is as many as the hardware has. */
static const uint64_t TWO_OVER_PI[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
};

/* Segments count from the first bit that matters to the angle. Those for a huge angle are scaled up, to stay normal. */
static Real segment_of_two_over_pi(Real angle, uint32_t segment)
{
    enum { SEGMENT_BITS = 53, LARGE_EXPONENT = 1077, HUGE_EXPONENT = 1968, HUGE_SCALE = 128, LEAST_POWER = -1074 };
    int32_t exponent = biased_exponent(REAL_DOUBLE, angle), scale = exponent >= HUGE_EXPONENT ? HUGE_SCALE : 0;
    int32_t first = (int32_t)(segment % 32 * SEGMENT_BITS + max_signed(exponent - LARGE_EXPONENT, 0));
    int32_t end = (int32_t)min_signed(first + SEGMENT_BITS, scale - LEAST_POWER); /* It rounds toward zero. */
    uint64_t bits = 0;
    for (int32_t i = first; i < end; i++)
        bits = bits << 1 | (i / 64 < (int32_t)COUNT_OF(TWO_OVER_PI) && (TWO_OVER_PI[i / 64] >> (63 - i % 64) & 1));
    return real_ldexp(REAL_DOUBLE, real_from_double(REAL_DOUBLE, (double)bits), scale - end);
}

/* ---- The operations ---- */

static Real dot_product(const LaneInput *in)
{
    double sum = real_to_double(REAL_FLOAT, in->c);
    for (uint32_t shift = 0; shift < 32; shift += 16)
        sum += real_to_double(REAL_HALF, (uint16_t)(in->a >> shift)) *
               real_to_double(REAL_HALF, (uint16_t)(in->b >> shift));
    return real_from_double(REAL_FLOAT, sum);
}

static Real convert_or_approximate(const LaneInput *in)
{
    RealFormat format = in->format;
    double x = real_to_double(format, in->a);
    switch (in->opcode) {
    case GCN_V_RCP_F16:
    case GCN_V_RCP_F32:
    case GCN_V_RCP_IFLAG_F32:
    case GCN_V_RCP_F64: return approximation(format, 1 / x);
    case GCN_V_RSQ_F16:
    case GCN_V_RSQ_F32:
    case GCN_V_RSQ_F64: return approximation(format, 1 / sqrt(x));
    case GCN_V_SQRT_F16:
    case GCN_V_SQRT_F32:
    case GCN_V_SQRT_F64: return approximation(format, sqrt(x));
    case GCN_V_EXP_F16:
    case GCN_V_EXP_F32: return approximation(format, exp2(x));
    case GCN_V_LOG_F16:
    case GCN_V_LOG_F32: return approximation(format, log2(x));
    case GCN_V_SIN_F16:
    case GCN_V_SIN_F32: return approximation(format, sin(2 * M_PI * fmod(x, 1)));
    case GCN_V_COS_F16:
    case GCN_V_COS_F32: return approximation(format, cos(2 * M_PI * fmod(x, 1)));
    case GCN_V_CVT_I32_F32:
    case GCN_V_CVT_I32_F64: return to_integer(x, INT32_MIN, INT32_MAX);
    case GCN_V_CVT_U32_F32:
    case GCN_V_CVT_U32_F64: return to_integer(x, 0, UINT32_MAX);
    case GCN_V_CVT_I16_F16: return to_integer(x, INT16_MIN, INT16_MAX);
    case GCN_V_CVT_U16_F16: return to_integer(x, 0, UINT16_MAX);
    case GCN_V_CVT_FLR_I32_F32: return to_integer(floor(x), INT32_MIN, INT32_MAX);
    case GCN_V_CVT_RPI_I32_F32: return to_integer(floor(x + 0.5), INT32_MIN, INT32_MAX);
    case GCN_V_CVT_F16_I16:
    case GCN_V_CVT_F32_I32:
    case GCN_V_CVT_F64_I32: return real_from_double(format, (double)sign_extend(in->a, in->width));
    case GCN_V_CVT_F32_UBYTE0 ... GCN_V_CVT_F32_UBYTE3:
        return real_from_double(format, (uint8_t)(in->a >> 8 * (in->opcode - GCN_V_CVT_F32_UBYTE0)));
    case GCN_V_CVT_F16_F32: return real_convert(format, REAL_HALF, in->a);
    case GCN_V_CVT_F32_F16:
    case GCN_V_CVT_F32_F64: return real_convert(format, REAL_FLOAT, in->a);
    case GCN_V_CVT_F64_F32: return real_convert(format, REAL_DOUBLE, in->a);
    case GCN_V_CVT_PKRTZ_F16_F32: return half_toward_zero(in->a) | half_toward_zero(in->b) << 16;
    default: return real_from_double(format, (double)in->a); /* From unsigned integers. */
    }
}

static Real compute(LaneInput *in)
{
    RealFormat format = in->format;
    Real a = in->a, b = in->b, c = in->c;
    int32_t exponent;
    switch (in->opcode) {
    case GCN_V_ADD_F16:
    case GCN_V_ADD_F32:
    case GCN_V_ADD_F64:
    case GCN_V_PK_ADD_F16:
    case GCN_V_PK_ADD_F32: return real_binary(format, REAL_ADD, a, b);
    case GCN_V_SUB_F16:
    case GCN_V_SUB_F32: return real_binary(format, REAL_SUB, a, b);
    case GCN_V_SUBREV_F16:
    case GCN_V_SUBREV_F32: return real_binary(format, REAL_SUB, b, a);
    case GCN_V_MUL_F16:
    case GCN_V_MUL_F32:
    case GCN_V_MUL_F64:
    case GCN_V_PK_MUL_F16:
    case GCN_V_PK_MUL_F32: return real_binary(format, REAL_MUL, a, b);
    case GCN_V_FMA_F16:
    case GCN_V_FMA_LEGACY_F16:
    case GCN_V_FMA_F32:
    case GCN_V_FMA_F64:
    case GCN_V_FMAC_F32:
    case GCN_V_FMAC_F64:
    case GCN_V_FMAMK_F32:
    case GCN_V_FMAAK_F32:
    case GCN_V_PK_FMA_F16:
    case GCN_V_PK_FMA_F32:
    case GCN_V_FMA_MIX_F32: return real_fma(format, a, b, c);
    case GCN_V_FMA_MIXLO_F16:
    case GCN_V_FMA_MIXHI_F16: return real_convert(format, REAL_HALF, real_fma(format, a, b, c));
    case GCN_V_MAC_F16 ... GCN_V_MADAK_F16:
    case GCN_V_MAD_F16:
    case GCN_V_MAD_LEGACY_F16:
    case GCN_V_MAC_F32:
    case GCN_V_MAD_F32:
    case GCN_V_MADMK_F32:
    case GCN_V_MADAK_F32:
    case GCN_V_MAD_MIX_F32:
        return real_binary(format, REAL_ADD, flushed(format, real_binary(format, REAL_MUL, a, b)), c);
    case GCN_V_MAD_MIXLO_F16:
    case GCN_V_MAD_MIXHI_F16:
        return real_convert(format, REAL_HALF, real_binary(format, REAL_ADD, real_binary(format, REAL_MUL, a, b), c));
    case GCN_V_DOT2_F32_F16:
    case GCN_V_DOT2C_F32_F16: return dot_product(in);
    case GCN_V_MIN_F16:
    case GCN_V_MIN_F32:
    case GCN_V_MIN_F64:
    case GCN_V_PK_MIN_F16: return minimum(in, a, b);
    case GCN_V_MAX_F16:
    case GCN_V_MAX_F32:
    case GCN_V_MAX_F64:
    case GCN_V_PK_MAX_F16: return maximum(in, a, b);
    case GCN_V_MIN3_F16:
    case GCN_V_MIN3_F32: return minimum(in, minimum(in, a, b), c);
    case GCN_V_MAX3_F16:
    case GCN_V_MAX3_F32: return maximum(in, maximum(in, a, b), c);
    case GCN_V_MED3_F16:
    case GCN_V_MED3_F32: return gpu_median(format, a, b, c);
    case GCN_V_TRUNC_F16:
    case GCN_V_TRUNC_F32:
    case GCN_V_TRUNC_F64: return real_round(format, a, REAL_TOWARD_ZERO);
    case GCN_V_FLOOR_F16:
    case GCN_V_FLOOR_F32:
    case GCN_V_FLOOR_F64: return real_round(format, a, REAL_DOWNWARD);
    case GCN_V_CEIL_F16:
    case GCN_V_CEIL_F32:
    case GCN_V_CEIL_F64: return real_round(format, a, REAL_UPWARD);
    case GCN_V_RNDNE_F16:
    case GCN_V_RNDNE_F32:
    case GCN_V_RNDNE_F64: return real_round(format, a, REAL_TIES_TO_EVEN);
    case GCN_V_FRACT_F16:
    case GCN_V_FRACT_F32:
    case GCN_V_FRACT_F64: return gpu_fraction(format, a);
    case GCN_V_LDEXP_F16: return real_ldexp(format, a, (int16_t)b);
    case GCN_V_LDEXP_F32:
    case GCN_V_LDEXP_F64: return real_ldexp(format, a, (int32_t)b);
    case GCN_V_FREXP_MANT_F16:
    case GCN_V_FREXP_MANT_F32:
    case GCN_V_FREXP_MANT_F64: return real_frexp(format, a, &exponent);
    case GCN_V_FREXP_EXP_I16_F16:
    case GCN_V_FREXP_EXP_I32_F32:
    case GCN_V_FREXP_EXP_I32_F64: real_frexp(format, a, &exponent); return (uint32_t)exponent;
    case GCN_V_DIV_SCALE_F32:
    case GCN_V_DIV_SCALE_F64: return scale_for_division(in);
    case GCN_V_DIV_FMAS_F32:
    case GCN_V_DIV_FMAS_F64: return finish_division(in);
    case GCN_V_DIV_FIXUP_F16:
    case GCN_V_DIV_FIXUP_F32:
    case GCN_V_DIV_FIXUP_F64: return fix_up_division(in);
    case GCN_V_TRIG_PREOP_F64: return segment_of_two_over_pi(a, (uint32_t)b);
    case GCN_V_PACK_B32_F16: return a | b << 16;
    default: return convert_or_approximate(in);
    }
}

uint64_t compute_float_lane(LaneInput *in)
{
    return (uint64_t)compute(in);
}
