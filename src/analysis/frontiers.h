/* Iterated dominance frontiers for many variables: where the definitions of each one meet. */
#pragma once
#include "ir/dominators.h"

typedef struct {
    BlockId block;
    uint32_t depth;
    uint32_t left, right, rank;
    uint32_t seen_in; /* The last query that visited it. */
} FrontierNode;

typedef struct {
    Arena *arena;
    Vec(FrontierNode) nodes;
    uint32_t *heaps;    /* By block. */
    uint32_t *found_in; /* By block: the last query that found it. */
    uint32_t query;
    IdVec pending, found;
} Frontiers;

Frontiers compute_frontiers(const Function *function, const DominatorTree *tree, Arena *arena);

/* The iterated frontier of reachable blocks, without the blocks whose depth in the tree is less than `least_depth` and
 * what only they lead to. Takes time in the size of the answer, which lasts until the next query. */
IdSpan iterated_frontier(Frontiers *frontiers, IdSpan blocks, uint32_t least_depth);
