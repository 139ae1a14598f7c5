/* What a vector instruction computes in one lane, or in one half of a lane if it is packed. */
#pragma once
#include "support/real.h"
#include "target/gcn/isa.h"

/* The sources have their modifiers applied, and are cut to their widths. */
typedef struct {
    GcnOpcode opcode;
    uint64_t a, b, c;
    uint32_t width;    /* Of `a`. */
    RealFormat format; /* Of `a` if that is floating point, or else of the result. */
    uint32_t lane;
    bool clamps, is_ieee;
    bool carry; /* In from a mask or VCC, and out to `carry`. */
} LaneInput;

uint64_t compute_integer_lane(LaneInput *in);
uint64_t compute_float_lane(LaneInput *in);
bool compare_lane(const LaneInput *in);

/* Whether it takes subnormals for zero, whatever the mode. */
bool always_flushes(GcnOpcode opcode);

static inline bool is_float_operand(GcnType type)
{
    return type == GCN_F16 || type == GCN_F32 || type == GCN_F64 || type == GCN_F16X2 || type == GCN_F32X2;
}

static inline Real flushed(RealFormat format, Real a)
{
    return real_classify(format, a) & REAL_ANY_SUBNORMAL ? real_zero(format, real_sign(format, a)) : a;
}

static inline uint64_t reversed_bits(uint64_t bits, uint32_t width)
{
    uint64_t result = 0;
    for (uint32_t i = 0; i < width; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

/* Both give all ones if no bit is set. */
static inline uint32_t first_one_from_low(uint64_t bits)
{
    return (uint32_t)__builtin_ffsll((long long)bits) - 1;
}

static inline uint32_t first_one_from_high(uint64_t bits, uint32_t width)
{
    return bits ? width - 1 - floor_log2(bits) : UINT32_MAX;
}
