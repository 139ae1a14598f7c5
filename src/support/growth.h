/* How arrays in an arena grow. */
#pragma once
#include "support/base.h"

/* Large ones grow faster: every outgrown copy stays in the arena, while pages that are never touched cost nothing. */
static inline uint64_t grown_size(uint64_t count, size_t item_size)
{
    enum { SMALLEST_TO_QUADRUPLE = 256 << 10 };
    return count * (count * item_size < SMALLEST_TO_QUADRUPLE ? 2 : 4);
}
