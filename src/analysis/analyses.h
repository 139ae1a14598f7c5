/* The cache of one function's analyses. Each is computed on request, and again once the CFG has changed.
 * A result stays readable, though stale, until the same analysis is next requested after a change. */
#pragma once
#include "analysis/loops.h"

typedef struct {
    Arena arena;
    uint32_t cfg_version;
    bool is_computed;
} CacheSlot;

typedef struct {
    Function *function;
    CacheSlot dominators_slot, post_dominators_slot, loops_slot;
    DominatorTree dominators, post_dominators;
    LoopForest loops;
    uint32_t simplified_cfg_version; /* At which the loops were last in simplified form. */
    Arena loop_arena;                /* For what a loop pass learns of the loop that it is visiting. */
    uint64_t tag_answers[1024];      /* Recent ones of alias analysis. They hold for every function of the module. */
} Analyses;

/* Forgets all results, but keeps their memory for the next function. */
void analyses_start(Analyses *analyses, Function *function);
void analyses_free(Analyses *analyses);

const DominatorTree *get_dominators(Analyses *analyses);
const DominatorTree *get_post_dominators(Analyses *analyses);
const LoopForest *get_loops(Analyses *analyses);
