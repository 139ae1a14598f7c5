/* Replaces many terminators by trees of new blocks, and puts the phis right once at the end. Editing them edge by edge
 * would be quadratic in a wide join. */
#pragma once
#include "ir/builder.h"

typedef struct {
    Function *function;
    Arena *arena;

    /* The rest starts zeroed. */
    IdVec origins;      /* By block: the old block whose phi entries a new one takes. */
    IdVec joins;        /* Blocks with phis whose edges have changed... */
    Vec(bool) is_stale; /* ...and the same by block. */
} Rerouting;

/* Announces that the edges out of `block` will change. Only the phis of its present successors are put right. */
void reroute_from(Rerouting *rerouting, BlockId block);

/* An empty block after `like`. Phis will take the same values from both. */
BlockId add_route(Rerouting *rerouting, BlockId like, const char *suffix);

void repair_phis(Rerouting *rerouting);
