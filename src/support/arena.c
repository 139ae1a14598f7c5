#include "support/arena.h"
#include "support/failure.h"
#include <stdlib.h>
#include <sys/mman.h>

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) char bytes[];
};

#ifdef __SANITIZE_ADDRESS__
enum { FIRST_CHUNK_SIZE = 0, LARGEST_SHARED_CHUNK_SIZE = 0, KEEPS_SPARES = false };
#else
enum { FIRST_CHUNK_SIZE = 16 << 10, LARGEST_SHARED_CHUNK_SIZE = 256 << 10, KEEPS_SPARES = true };
#endif
enum { SMALLEST_PREFAULTED = 128 << 10, SMALLEST_DISCARDED = 512 << 10, PAGE_BYTES = 4096 };

void *heap_resize(void *memory, size_t count, size_t size)
{
    void *resized = reallocarray(memory, max_unsigned(count, 1), size);
    if (!resized)
        fail_out_of_memory();
    return resized;
}

/* Spares that are too small are freed on the way, so an arena never holds much more than its peak. */
static ArenaChunk *take_spare(Arena *arena, size_t size)
{
    while (arena->spare) {
        ArenaChunk *chunk = arena->spare;
        arena->spare = chunk->previous;
        if (chunk->size >= size)
            return chunk;
        free(chunk);
    }
    return NULL;
}

/* An arena that has grown this far will fill the chunk, and one call maps its pages for less than a fault each. */
static void prefault(ArenaChunk *chunk)
{
    madvise(chunk->bytes + -(uintptr_t)chunk->bytes % PAGE_BYTES, chunk->size - PAGE_BYTES, MADV_POPULATE_WRITE);
}

void discard_pages(void *memory, size_t size)
{
    if (size >= SMALLEST_DISCARDED)
        madvise((char *)memory + -(uintptr_t)memory % PAGE_BYTES, (size / PAGE_BYTES - 1) * PAGE_BYTES, MADV_DONTNEED);
}

void *arena_alloc_in_new_chunk(Arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        fail_out_of_memory();
    size = align_up(size, ARENA_ALIGNMENT);
    ArenaChunk *chunk = take_spare(arena, size);
    if (!chunk) {
        size_t usual =
            arena->chunk ? min_unsigned(2 * arena->chunk->size, LARGEST_SHARED_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
        size_t chunk_size = max_unsigned(size, usual);
        chunk = heap_resize(NULL, sizeof(ArenaChunk) + chunk_size, 1);
        chunk->size = chunk_size;
        if (chunk_size == usual && usual >= SMALLEST_PREFAULTED)
            prefault(chunk);
    }
    chunk->previous = arena->chunk;
    arena->chunk = chunk;
    arena->next = chunk->bytes + size;
    arena->end = chunk->bytes + chunk->size;
    return chunk->bytes;
}

static void free_spares(Arena *arena)
{
    take_spare(arena, SIZE_MAX);
}

void arena_release(Arena *arena, ArenaMark mark)
{
    while (arena->chunk != mark.chunk) {
        ArenaChunk *chunk = arena->chunk;
        arena->chunk = chunk->previous;
        if (chunk->size > LARGEST_SHARED_CHUNK_SIZE) {
            free(chunk);
        } else {
            chunk->previous = arena->spare;
            arena->spare = chunk;
        }
    }
    arena->next = mark.next;
    arena->end = mark.chunk ? mark.chunk->bytes + mark.chunk->size : NULL;
    if (!KEEPS_SPARES)
        free_spares(arena);
}

void arena_reset(Arena *arena)
{
    arena_release(arena, (ArenaMark){0});
}

void arena_free(Arena *arena)
{
    arena_reset(arena);
    free_spares(arena);
}
