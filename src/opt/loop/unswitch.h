/* What trivial and non-trivial unswitching share. */
#pragma once
#include "opt/loop/expand.h"

/* The state of the pass. */
typedef struct {
    bool hoists, copies;
    uint64_t budget; /* The size of the copies that the function may still make. */
    AliasAnalysis aliases;
} Unswitching;

/* The invariant parts of a tree of ands, or of ors, that is computed in the loop. Any one of them can decide it. */
typedef struct {
    Opcode opcode; /* OP_AND or OP_OR */
    IdVec leaves;
} InvariantParts;

bool find_invariant_parts(LoopVisit *loop, Value condition, InvariantParts *parts);

/* Their and, or their or, at the end of the preheader. They are frozen, since the loop might not have looked at them.
 */
Value join_invariant_parts(LoopVisit *loop, const InvariantParts *parts);

void replace_in_blocks(Function *function, IdSpan blocks, Value value, Value replacement);

/* Takes a case out of a switch, with its weight and its phi entries. The last case takes its place. */
void remove_switch_case(LoopVisit *loop, Value terminator, uint32_t index);

/* Tests before the loop the exits that do not vary, and that it reaches before any effect. */
LoopChange hoist_invariant_exits(LoopVisit *loop);

bool unswitch_by_copying(LoopVisit *loop);
