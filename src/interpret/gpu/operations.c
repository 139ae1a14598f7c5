#include "interpret/gpu/operations.h"

#include <math.h>

static uint32_t within_quad(uint32_t pattern, uint32_t lane)
{
    return (lane & ~3u) | (pattern >> 2 * (lane % 4) & 3);
}

uint32_t dpp_source_lane(uint32_t control, uint32_t lane)
{
    uint32_t row = lane & ~15u, place = lane % 16, amount = control % 16;
    switch (control) {
    case 0x000 ... 0x0ff: return within_quad(control, lane);
    case 0x101 ... 0x10f: return place + amount < 16 ? lane + amount : NO_LANE;
    case 0x111 ... 0x11f: return place >= amount ? lane - amount : NO_LANE;
    case 0x121 ... 0x12f: return row + (place - amount) % 16;
    case 0x130: return lane + 1;
    case 0x134: return (lane + 1) % 64;
    case 0x138: return lane ? lane - 1 : NO_LANE;
    case 0x13c: return (lane - 1) % 64;
    case 0x140: return lane ^ 15;
    case 0x141: return lane ^ 7;
    case 0x142: return row ? row - 1 : NO_LANE;
    case 0x143: return lane >= 32 ? 31 : NO_LANE;
    case 0x150 ... 0x15f: return row + amount;
    default: return NO_LANE;
    }
}

uint32_t swizzle_source_lane(uint32_t pattern, uint32_t lane)
{
    if (pattern & 0x8000)
        return within_quad(pattern, lane);
    return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors)
{
    uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        uint32_t selector = selectors >> shift & 255;
        uint8_t byte = selector < 8    ? (uint8_t)(bytes >> 8 * selector)
                       : selector < 12 ? (uint8_t)-(bytes >> (16 * (selector - 8) + 15) & 1)
                       : selector > 12 ? 255
                                       : 0;
        result |= (uint32_t)byte << shift;
    }
    return result;
}

uint32_t extract_bit_field(uint32_t bits, uint32_t offset, uint32_t width, bool is_signed)
{
    if (width % 32 == 0)
        return 0;
    return is_signed ? (uint32_t)sign_extend((uint64_t)((int32_t)bits >> offset % 32), width % 32)
                     : bits >> offset % 32 & (uint32_t)low_bits(width % 32);
}

Real gpu_fraction(RealFormat format, Real a)
{
    Real part = real_binary(format, REAL_SUB, a, real_round(format, a, REAL_DOWNWARD)),
         one = real_from_double(format, 1);
    return part == one ? one - 1 : part;
}

/* With a NaN among them, it is the least of the others. */
Real gpu_median(RealFormat format, Real a, Real b, Real c)
{
    const RealNanRule rule = REAL_IGNORE_QUIET_NAN;
    Real low = real_minimum(format, a, b, rule), high = real_maximum(format, a, b, rule);
    if (real_is_nan(format, a) || real_is_nan(format, b) || real_is_nan(format, c))
        return real_minimum(format, low, c, rule);
    return real_maximum(format, low, real_minimum(format, high, c, rule), rule);
}

uint32_t half_toward_zero(Real single)
{
    Real nearest = real_convert(REAL_FLOAT, REAL_HALF, single);
    return (uint32_t)nearest - (fabs(real_to_double(REAL_HALF, nearest)) > fabs(real_to_double(REAL_FLOAT, single)));
}
