/* The operations that an AMD GPU and its intrinsics define alike, for the interpreter and the emulator. */
#pragma once
#include "support/real.h"

enum { NO_LANE = 64 };

/* The lane that `lane` reads under a DPP control, or NO_LANE. */
uint32_t dpp_source_lane(uint32_t control, uint32_t lane);

static inline bool dpp_writes_lane(uint32_t row_mask, uint32_t bank_mask, uint32_t lane)
{
    return (row_mask >> lane / 16 & 1) && (bank_mask >> lane / 4 % 4 & 1);
}

/* Likewise for ds_swizzle. The rotating and FFT patterns, from 0xc000 up, are not modelled. */
enum { FIRST_UNKNOWN_SWIZZLE = 0xc000 };
uint32_t swizzle_source_lane(uint32_t pattern, uint32_t lane);

/* v_perm_b32 */
uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors);

/* v_bfe_u32 and v_bfe_i32 */
uint32_t extract_bit_field(uint32_t bits, uint32_t offset, uint32_t width, bool is_signed);

/* v_mbcnt_lo and, with `half` 1, v_mbcnt_hi: the bits of that half of a mask that stand for earlier lanes. */
static inline uint32_t count_earlier_lanes(uint32_t bits, uint32_t half, uint32_t lane)
{
    return (uint32_t)__builtin_popcountll((uint64_t)bits << 32 * half & low_bits(lane));
}

/* v_fract, v_med3, and one half of v_cvt_pkrtz. */
Real gpu_fraction(RealFormat format, Real a);
Real gpu_median(RealFormat format, Real a, Real b, Real c);
uint32_t half_toward_zero(Real single);
