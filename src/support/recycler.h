/* realloc and free for the arrays of function bodies, which every pass grows and shrinks. Small blocks are kept in
 * lists by size, one set for each thread of a pool, so that the usual call takes no lock and does no search. */
#pragma once
#include "support/thread_pool.h"

/* A zeroed one is ready. It serves one pool at a time. */
typedef struct {
    struct RecyclerStripe *stripes[MOST_THREADS];
} Recycler;

void *recycled_resize(Recycler *recycler, void *memory, size_t count, size_t size);
void recycle(Recycler *recycler, void *memory);

/* Every block must have been recycled. */
void recycler_free(Recycler *recycler);
