#include "support/recycler.h"
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__ /* The sanitizer must see every block. */
enum { LARGEST_LISTED = 0 };
#else
enum { LARGEST_LISTED = 16 << 10 };
#endif
enum { SMALLEST_LOG2 = 6, STEPS_LOG2 = 2, CLASS_COUNT = 40 };

typedef struct Header {
    size_t size; /* With the header. Above LARGEST_LISTED, the block is malloc's. */
    struct Header *next_free;
} Header;

typedef struct RecyclerStripe {
    Arena arena;
    Header *free_blocks[CLASS_COUNT];
} RecyclerStripe;

static RecyclerStripe *own_stripe(Recycler *recycler)
{
    RecyclerStripe **stripe = &recycler->stripes[current_worker_index()];
    if (UNLIKELY(!*stripe))
        *stripe = memset(heap_resize(NULL, 1, sizeof **stripe), 0, sizeof **stripe);
    return *stripe;
}

/* There are four sizes to each doubling. */
static size_t rounded_size(size_t size)
{
    return size <= 1 << SMALLEST_LOG2 ? 1 << SMALLEST_LOG2
                                      : align_up(size, (size_t)1 << (floor_log2(size - 1) - STEPS_LOG2));
}

static uint32_t class_of(size_t rounded)
{
    uint32_t octave = floor_log2(rounded);
    return ((octave - SMALLEST_LOG2) << STEPS_LOG2) +
           (uint32_t)(rounded >> (octave - STEPS_LOG2) & low_bits(STEPS_LOG2));
}

static Header *take_block(Recycler *recycler, size_t size)
{
    Header *block;
    if (size > LARGEST_LISTED) {
        block = heap_resize(NULL, size, 1);
    } else {
        RecyclerStripe *stripe = own_stripe(recycler);
        Header **list = &stripe->free_blocks[class_of(size)];
        block = *list ? *list : arena_alloc(&stripe->arena, size);
        *list = *list ? block->next_free : NULL;
    }
    block->size = size;
    return block;
}

void *recycled_resize(Recycler *recycler, void *memory, size_t count, size_t item_size)
{
    count += count == 0; /* A pointer past the end of its block would look like a leak. */
    size_t size = min_unsigned(array_bytes(count, item_size), PTRDIFF_MAX) + sizeof(Header);
    size = size <= LARGEST_LISTED ? rounded_size(size) : size;
    Header *old = memory ? (Header *)memory - 1 : NULL, *block;
    if (old && old->size == size)
        return memory;
    if (old && old->size > LARGEST_LISTED && size > LARGEST_LISTED) {
        block = heap_resize(old, size, 1);
        block->size = size;
        return block + 1;
    }
    block = take_block(recycler, size);
    if (old)
        memcpy(block + 1, memory, min_unsigned(old->size, size) - sizeof(Header));
    recycle(recycler, memory);
    return block + 1;
}

void recycle(Recycler *recycler, void *memory)
{
    if (!memory)
        return;
    Header *block = (Header *)memory - 1;
    RecyclerStripe *stripe = recycler->stripes[current_worker_index()];
    if (block->size > LARGEST_LISTED) {
        free(block);
    } else if (stripe) { /* Otherwise its arena frees it in the end. */
        block->next_free = stripe->free_blocks[class_of(block->size)];
        stripe->free_blocks[class_of(block->size)] = block;
    }
}

void recycler_free(Recycler *recycler)
{
    for (uint32_t i = 0; i < MOST_THREADS; i++) {
        if (recycler->stripes[i])
            arena_free(&recycler->stripes[i]->arena);
        free(recycler->stripes[i]);
    }
}
