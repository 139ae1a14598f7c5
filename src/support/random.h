/* A seeded stream of pseudo-random numbers, the same on every host. */
#pragma once
#include "support/hash.h"

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_word(Random *random)
{
    random->state += 0x9e3779b97f4a7c15;
    return hash_mix(hash_mix(0, random->state), random->state);
}

/* From 0 to bound - 1. */
static inline uint64_t random_below(Random *random, uint64_t bound)
{
    return random_word(random) % bound;
}

static inline bool random_one_in(Random *random, uint64_t odds)
{
    return random_below(random, odds) == 0;
}
