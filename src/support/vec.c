#include "support/vec.h"
#include "support/failure.h"
#include "support/growth.h"
#include <wchar.h>

void *vec_grown(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, uint64_t needed, size_t item_size)
{
    enum { FEWEST_BYTES = 64 }; /* Many lists are kept for each block, and stay short. */
    needed = max_unsigned(needed, FEWEST_BYTES / item_size);
    uint64_t grown = max_unsigned(needed, min_unsigned(grown_size(*capacity, item_size), UINT32_MAX));
    if (grown > UINT32_MAX)
        fail_out_of_memory();
    void *moved = arena_array(arena, grown, item_size);
    copy_bytes(moved, items, count * item_size);
    *capacity = (uint32_t)grown;
    return moved;
}

/* The C library's search is vectorized, and a wide character has 32 bits. */
uint32_t long_span_find(IdSpan span, uint32_t id)
{
    const wchar_t *items = (const wchar_t *)span.items, *found = wmemchr(items, (wchar_t)id, span.count);
    return found ? (uint32_t)(found - items) : NOT_FOUND;
}
