/* Which bits of an operand matter, given those that matter of the result. For integers of up to 64 bits, by lane. */
#pragma once
#include "analysis/known_bits.h"

/* Takes no account of flags: whoever changes the other bits must drop those. The answers for all the operands of an
 * instruction hold together. */
uint64_t demanded_of_operand(Query query, Value inst, uint32_t index, uint64_t demanded);

/* The bits that can carry into those. */
static inline uint64_t up_to_highest(uint64_t bits)
{
    return bits ? low_bits(floor_log2(bits) + 1) : 0;
}
