#include "support/map.h"

enum { FIRST_CAPACITY = 16, LARGEST_TO_QUADRUPLE = 4096 };

void map_grow(Arena *arena, Map *map)
{
    Map grown = {.count = map->count,
                 .capacity =
                     map->capacity ? (map->capacity < LARGEST_TO_QUADRUPLE ? 4 : 2) * map->capacity : FIRST_CAPACITY};
    grown.entries = arena_zeroed(arena, grown.capacity, sizeof(MapEntry));
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *map_probe(&grown, map->entries[i].key) = map->entries[i];
    *map = grown;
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
