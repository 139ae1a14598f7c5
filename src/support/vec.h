/* Growable arrays in an arena. A zeroed one is empty.
 *
 *     Vec(Value) pending = {0};
 *     vec_push(scratch, &pending, value);
 *     for_each (item, &pending) use(*item);
 */
#pragma once
#include "support/arena.h"

#define Vec(Item)          \
    struct {               \
        Item *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

typedef Vec(uint32_t) IdVec;

/* A view of ids that someone else owns. */
typedef struct {
    const uint32_t *items;
    uint32_t count;
} IdSpan;

#define SPAN_OF(vec) ((IdSpan){(vec)->items, (vec)->count})
#define IDS(...) ((IdSpan){(const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define NO_IDS ((IdSpan){NULL, 0})

void *vec_grown(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, uint64_t needed, size_t item_size);

#define vec_reserve(arena, vec, needed)                                                                         \
    do {                                                                                                        \
        if (UNLIKELY((uint64_t)(needed) > (vec)->capacity))                                                     \
            (vec)->items =                                                                                      \
                vec_grown(arena, (vec)->items, (vec)->count, &(vec)->capacity, (needed), sizeof *(vec)->items); \
    } while (0)

/* Gives an empty Vec room for exactly `wanted` items, where the slack of vec_reserve would add up. */
#define vec_reserve_exactly(arena, vec, wanted)                                   \
    do {                                                                          \
        (vec)->capacity = (wanted);                                               \
        (vec)->items = arena_array(arena, (vec)->capacity, sizeof *(vec)->items); \
    } while (0)

#define vec_push(arena, vec, ...)                            \
    do {                                                     \
        __typeof__(*(vec)->items) pushed_ = (__VA_ARGS__);   \
        vec_reserve(arena, vec, (uint64_t)(vec)->count + 1); \
        (vec)->items[(vec)->count++] = pushed_;              \
    } while (0)

/* Lengthens to at least `wanted` items, with zeros: for tables indexed by ids that keep coming. */
#define vec_cover(arena, vec, wanted)                                                                 \
    do {                                                                                              \
        uint32_t covered_ = (wanted);                                                                 \
        if (covered_ > (vec)->count) {                                                                \
            vec_reserve(arena, vec, covered_);                                                        \
            memset((vec)->items + (vec)->count, 0, (covered_ - (vec)->count) * sizeof *(vec)->items); \
            (vec)->count = covered_;                                                                  \
        }                                                                                             \
    } while (0)

#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define vec_last(vec) ((vec)->items[(vec)->count - 1])

/* `item` points at each element of a Vec or span in turn. The array must not grow meanwhile. */
#define for_each(item, vec)                                                                               \
    for (__typeof__(&*(vec)->items) item = (vec)->items, item##_end_ = item ? item + (vec)->count : item; \
         item != item##_end_; item++)

static inline IdSpan span_copy(Arena *arena, IdSpan span)
{
    return (IdSpan){arena_copy(arena, span.items, span.count * sizeof *span.items), span.count};
}

#define NOT_FOUND UINT32_MAX

uint32_t long_span_find(IdSpan span, uint32_t id);

static inline uint32_t span_find(IdSpan span, uint32_t id)
{
    if (UNLIKELY(span.count > 16))
        return long_span_find(span, id);
    for (uint32_t i = 0; i < span.count; i++)
        if (span.items[i] == id)
            return i;
    return NOT_FOUND;
}

static inline bool span_contains(IdSpan span, uint32_t id)
{
    return span_find(span, id) != NOT_FOUND;
}
