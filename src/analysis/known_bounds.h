/* The two steps of known_range, for a caller that wants the bits as well. */
#pragma once
#include "analysis/known_bits.h"

/* Bits mostly repeat what bounds say, so a caller in a hurry asks for them only where they are apt to say more. */
KnownBits telling_bits(Query query, Value value, uint32_t width);

Range range_with_bits(Query query, Value value, KnownBits known);
