/* Sets of small ids, of a size fixed at creation. */
#pragma once
#include "support/arena.h"

typedef struct {
    uint64_t *words;
    uint32_t size;
} BitSet;

static inline BitSet bitset_new(Arena *arena, uint32_t size)
{
    return (BitSet){arena_zeroed(arena, size / 64 + 1, sizeof(uint64_t)), size};
}

/* Ids past the size, such as those made since, are not in the set. */
static inline bool bitset_contains(const BitSet *set, uint32_t id)
{
    return id < set->size && (set->words[id / 64] >> (id % 64) & 1);
}

/* Returns whether the id is new to the set. */
static inline bool bitset_add(BitSet *set, uint32_t id)
{
    assert(id < set->size);
    bool is_new = !(set->words[id / 64] >> (id % 64) & 1);
    set->words[id / 64] |= UINT64_C(1) << (id % 64);
    return is_new;
}

static inline void bitset_remove(BitSet *set, uint32_t id)
{
    assert(id < set->size);
    set->words[id / 64] &= ~(UINT64_C(1) << (id % 64));
}
