#include "support/recycler.h"
#include "support/failure.h"
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__ /* The sanitizer must see every block. */
enum { LARGEST_LISTED = 0, MAPS_BLOCKS = false };
#else
enum { LARGEST_LISTED = 16 << 10, MAPS_BLOCKS = true };
#endif
enum { SMALLEST_LOG2 = 6, STEPS_LOG2 = 2, CLASS_COUNT = 40, SMALLEST_MAPPED = 1 << 20 };

typedef struct Header {
    size_t size; /* With the header. Above LARGEST_LISTED, the block is malloc's or a mapping. */
    union {
        struct Header *next_free;
        bool is_mapped; /* While it is in use. */
    };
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
    *block = (Header){size, .is_mapped = false};
    return block;
}

/* An array that keeps growing would leave a copy of each of its sizes in the heap. A mapping grows with no copy. */
static Header *mapped_block(Header *old, size_t size)
{
    Header *block = old ? mremap(old, old->size, size, MREMAP_MAYMOVE)
                        : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        fail_out_of_memory();
    *block = (Header){size, .is_mapped = true};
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
    if (old && old->is_mapped)
        return mapped_block(old, size) + 1;
    bool is_mapped = MAPS_BLOCKS && old && size > old->size && size >= SMALLEST_MAPPED;
    if (old && old->size > LARGEST_LISTED && size > LARGEST_LISTED && !is_mapped) {
        block = heap_resize(old, size, 1);
        block->size = size;
        return block + 1;
    }
    block = is_mapped ? mapped_block(NULL, size) : take_block(recycler, size);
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
    if (block->is_mapped) {
        munmap(block, block->size);
    } else if (block->size > LARGEST_LISTED) {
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
