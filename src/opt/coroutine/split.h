/* A coroutine while it is being split. */
#pragma once
#include "ir/cfg.h"
#include "opt/coroutine/coroutine.h"

typedef struct {
    Pass *pass;
    Module *module;
    Function *ramp, *copy;
    Value begin, promise;
    IdVec suspends, ends, transfers, ramp_tests, sizes;
    uint32_t shared_value_count;

    Value frame, action;      /* In the copy: its argument, and a stand-in for RESUMED or DESTROYED. */
    DominatorTree dominators; /* Of the copy. */
    uint64_t *offsets;        /* By value; 0 for what is not in the frame. */
    uint64_t promise_offset, index_offset, size;
    Alignment alignment;
} Split;

static inline bool is_unwinding_end(const Split *split, Value end)
{
    return operand(split->ramp, end, 1) == TRUE_VALUE;
}

/* Where in the copy the value is needed, or NO_VALUE if that cannot be reached. */
static inline Value place_of_use(const Split *split, Use use)
{
    BlockId block = block_of_use(split->copy, use);
    Value user = user_of(split->copy, use);
    if (!is_reachable(&split->dominators, block))
        return NO_VALUE;
    return opcode_of(split->copy, user) == OP_PHI ? terminator_of(split->copy, block) : user;
}

bool belongs_in_frame(const Split *split, Value alloca, const DominatorTree *ramp_dominators);
