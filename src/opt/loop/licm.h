/* What the two halves of licm share: moving instructions out of a loop, and promoting memory to registers. */
#pragma once
#include "opt/loop/loop_pass.h"

typedef struct {
    LoopVisit *loop;
    AliasAnalysis *aliases;
    IdVec accesses; /* All that read or write memory, in inner loops too, in the order of the loop's blocks. */
    IdVec writers;
    bool may_leave, may_speculate;
    uint32_t queries_left;
    Value last_sure; /* Once known: the first iteration is sure to get this far. */
} Motion;

/* Whether the instruction runs whenever the loop is entered. */
bool is_sure_to_run(Motion *motion, Value inst);

/* False once the loop has used up its share of alias queries. */
static inline bool may_ask_aliases(Motion *motion)
{
    return motion->queries_left != 0 && motion->queries_left-- != 0;
}

bool promote_memory(Motion *motion);
