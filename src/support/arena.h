/* Bump allocation. A zeroed Arena is empty and ready. Allocation fails by `fail`, never with NULL. */
#pragma once
#include "support/base.h"

typedef struct ArenaChunk ArenaChunk;

typedef struct {
    char *next, *end;
    ArenaChunk *chunk; /* The newest in use. */
    ArenaChunk *spare; /* Released, and kept because fresh pages cost a fault each. */
} Arena;

typedef struct {
    ArenaChunk *chunk;
    char *next;
} ArenaMark;

enum { ARENA_ALIGNMENT = 16 };

void *arena_alloc_in_new_chunk(Arena *arena, size_t size);

/* Uninitialized, and aligned for any type. */
static inline void *arena_alloc(Arena *arena, size_t size)
{
#ifndef __SANITIZE_ADDRESS__ /* There, a chunk for each allocation lets the sanitizer see overruns. */
    if (LIKELY(size < (size_t)(arena->end - arena->next))) {
        char *memory = arena->next;
        arena->next += align_up(size, ARENA_ALIGNMENT);
        return memory;
    }
#endif
    return arena_alloc_in_new_chunk(arena, size);
}

static inline size_t array_bytes(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* Uninitialized. */
static inline void *arena_array(Arena *arena, size_t count, size_t size)
{
    return arena_alloc(arena, array_bytes(count, size));
}

static inline void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    return memset(arena_array(arena, count, size), 0, count * size);
}

static inline void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    copy_bytes(copy, bytes, size);
    return copy;
}

/* The result also ends in a NUL. */
Text arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

static inline ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->chunk, arena->next};
}

/* Takes back all that came after the mark, which includes the new storage of an older Vec or Map that grew. */
void arena_release(Arena *arena, ArenaMark mark);
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

/* realloc that fails by `fail`, for the few blocks that no arena owns. */
void *heap_resize(void *memory, size_t count, size_t size);

/* For a large allocation that will not be read again, though its arena lives on: gives its pages back to the system. */
void discard_pages(void *memory, size_t size);
