/* Which values are the same in all the lanes of a GPU's wave that compute them together.
 *
 * A value diverges if the target says so, if an operand does, if it is a phi where lanes that a divergent branch parted
 * meet again, or if it uses a value from a loop that lanes leave in different iterations. */
#pragma once
#include "analysis/analyses.h"
#include "support/bitset.h"

typedef struct {
    BitSet divergent; /* By Value. A terminator is in it if lanes may leave by different edges. */
    bool has_divergent_branch;
} Uniformity;

Uniformity compute_uniformity(Analyses *analyses, Arena *arena);

/* Also true of a value that is newer than the analysis. */
static inline bool is_divergent(const Uniformity *uniformity, Value value)
{
    return is_local(value) && (value >= uniformity->divergent.size || bitset_contains(&uniformity->divergent, value));
}

/* Records that all lanes go the same way, for a transform after which the analysis could no longer tell. */
void mark_branch_uniform(Function *function, Value branch);
