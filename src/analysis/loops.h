/* The forest of natural loops. A cycle with several entries is no loop: its blocks belong to the loop around it. */
#pragma once
#include "ir/dominators.h"

typedef uint32_t LoopId;
enum { NO_LOOP = 0 };

typedef struct {
    BlockId header;
    LoopId parent, first_child, next_sibling;
    LoopId last_descendant; /* Ids are a preorder, so a loop's descendants are the ids after it, up to this. */
    uint32_t depth;         /* 1 for an outermost loop. */
    IdSpan blocks;          /* Inner loops' too. In reverse post-order, but with each inner loop kept together. */
} Loop;

typedef struct {
    Loop *loops;    /* By id. Loop 0 stands for the function. Going down from the last id visits inner loops first. */
    uint32_t count; /* With loop 0. */
    LoopId *innermost;
    uint32_t block_count;
    bool has_irreducible_cycle;
} LoopForest;

/* Nearly linear time and linear space, however deep the nest. */
LoopForest compute_loops(const Function *function, const DominatorTree *dominators, Arena *arena);

static inline LoopId loop_of(const LoopForest *forest, BlockId block)
{
    return block < forest->block_count ? forest->innermost[block] : NO_LOOP;
}

static inline bool loop_contains_loop(const LoopForest *forest, LoopId outer, LoopId inner)
{
    return outer <= inner && inner <= forest->loops[outer].last_descendant;
}

static inline bool loop_contains(const LoopForest *forest, LoopId loop, BlockId block)
{
    return loop_contains_loop(forest, loop, loop_of(forest, block));
}

static inline bool is_loop_header(const LoopForest *forest, BlockId block)
{
    return loop_of(forest, block) != NO_LOOP && forest->loops[loop_of(forest, block)].header == block;
}

/* The one block with a back edge; the one block that enters the loop, if it jumps nowhere else. Otherwise NO_BLOCK. */
BlockId loop_latch(const Function *function, const LoopForest *forest, LoopId loop);
BlockId loop_preheader(const Function *function, const LoopForest *forest, LoopId loop);
