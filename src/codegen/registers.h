/* A target numbers its register units from 0. A value occupies an aligned run of them, named by the first. */
#pragma once
#include "support/base.h"

typedef uint16_t Register;
enum { REGISTER_COUNT = 512, NO_REGISTER = 1023, MOST_UNITS = 32 /* In one value. */ };

typedef struct {
    uint64_t words[REGISTER_COUNT / 64];
} RegisterSet;

static inline bool has_register(const RegisterSet *set, uint32_t unit)
{
    return set->words[unit / 64] >> unit % 64 & 1;
}

static inline void add_register(RegisterSet *set, uint32_t unit)
{
    set->words[unit / 64] |= UINT64_C(1) << unit % 64;
}

static inline void remove_register(RegisterSet *set, uint32_t unit)
{
    set->words[unit / 64] &= ~(UINT64_C(1) << unit % 64);
}

static inline void add_registers(RegisterSet *set, uint32_t first, uint32_t count)
{
    for (uint32_t unit = first; unit < first + count; unit++)
        add_register(set, unit);
}

enum { MOST_CLASSES = 4 };

/* Classes do not overlap. Other things being equal, the allocator takes the lowest register. */
typedef struct {
    Register first, count;
    uint8_t most_alignment; /* A run of n units is aligned to n, rounded up to a power of two, or to this if less. */
    bool has_slow_swap;     /* So a cycle of moves on an edge goes through a spare register, if there is one. */
} RegisterClass;

static inline uint32_t run_alignment(const RegisterClass *class, uint32_t units)
{
    return (uint32_t)min_unsigned(UINT64_C(1) << ceil_log2(units), max_unsigned(class->most_alignment, 1));
}
