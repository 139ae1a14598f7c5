/* A hash map from nonzero 64-bit keys to ids, in an arena. A zeroed one is empty, and an absent key reads as 0.
 * It cannot be iterated, because that order would leak the values of interned ids into the output. */
#pragma once
#include "support/arena.h"
#include "support/hash.h"

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t key;
    uint32_t value;
} MapEntry;

typedef struct {
    MapEntry *entries;
    uint32_t count, capacity;
} Map;

static inline uint64_t key_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

/* The key's entry, or the free one where it would go. Ids that are used together are mostly close, so a run of keys
 * stays together and shares cache lines. Probes step over a whole run, or runs would pile up. */
static inline MapEntry *map_probe(const Map *map, uint64_t key)
{
    enum { RUN = 16 };
    uint32_t mask = map->capacity - 1;
    for (uint32_t index = (uint32_t)(hash_mix(0, key / RUN) + key);; index += RUN + 1) {
        MapEntry *entry = &map->entries[index & mask];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
}

static inline uint32_t map_get(const Map *map, uint64_t key)
{
    return map->count ? map_probe(map, key)->value : 0;
}

void map_grow(Arena *arena, Map *map);

/* The key's value, which starts as 0. The pointer lasts until the next insertion. */
static inline uint32_t *map_slot(Arena *arena, Map *map, uint64_t key)
{
    assert(key != 0);
    if (UNLIKELY(2 * map->count >= map->capacity))
        map_grow(arena, map);
    MapEntry *entry = map_probe(map, key);
    map->count += entry->key == 0;
    entry->key = key;
    return &entry->value;
}

static inline void map_put(Arena *arena, Map *map, uint64_t key, uint32_t value)
{
    *map_slot(arena, map, key) = value;
}

/* Takes time in proportion to what was stored, not to the largest size that the map ever had. */
void map_clear(Map *map);
