#include "support/map.h"

enum { FIRST_CAPACITY = 16 };

static void grow(Arena *arena, Map *map)
{
    Map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY};
    grown.entries = arena_zeroed(arena, grown.capacity, sizeof(MapEntry));
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *map_probe(&grown, map->entries[i].key) = map->entries[i];
    *map = grown;
}

uint32_t *map_slot(Arena *arena, Map *map, uint64_t key)
{
    assert(key != 0);
    if (2 * map->count >= map->capacity)
        grow(arena, map);
    MapEntry *entry = map_probe(map, key);
    map->count += entry->key == 0;
    entry->key = key;
    return &entry->value;
}

void map_clear(Map *map)
{
    if (map->count == 0)
        return;
    while (map->capacity > 4 * FIRST_CAPACITY && map->capacity / 16 > map->count)
        map->capacity /= 2;
    memset(map->entries, 0, map->capacity * sizeof(MapEntry));
    map->count = 0;
}
