/* What unrolling a loop would cost, and what it would gain. Sizes are those of size_to_duplicate. */
#pragma once
#include "opt/loop/unroll/forms.h"

/* The test and branch that copies do without. */
enum { BACKEDGE_SIZE = 2 };

typedef struct {
    uint32_t size; /* More than BACKEDGE_SIZE. NOT_DUPLICABLE if the loop cannot be copied, or is over the limit. */
    bool has_calls;
    bool
        is_convergent; /* Threads must reach its calls together, so its iterations cannot be split between two loops. */
} LoopBody;

LoopBody measure_body(LoopVisit *loop, uint32_t size_limit);

static inline uint64_t unrolled_size(LoopBody body, uint32_t copies)
{
    return (uint64_t)(body.size - BACKEDGE_SIZE) * copies + BACKEDGE_SIZE;
}

typedef struct {
    uint64_t remaining; /* What is left of all copies once constants have been folded through them. */
    uint64_t executed;  /* What the loop runs now, over all its iterations. */
} FoldedSize;

/* For an innermost loop. False once what remains is over the limit. */
bool estimate_folded_size(LoopVisit *loop, uint32_t trips, uint64_t limit, FoldedSize *size);

/* Whether an exit seems to compare a counter with a bound at a constant distance from its start. It asks no analysis.
 */
bool may_have_constant_trips(const LoopVisit *loop);

/* How often the header runs each time that the loop is entered, by a profile; 0 if there is none. */
uint32_t profiled_trips(const LoopVisit *loop);

/* The iterations, at most `most`, whose peeling makes the rest of the loop simpler. The count is 0 if there are none.
 */
Peeling find_useful_peeling(LoopVisit *loop, uint32_t most);
