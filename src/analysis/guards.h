/* For each value, the branches and assumptions that test it, so that those above any place are found at once.
 *
 * The index says only where to look: a guard's condition is read from its instruction each time. So it stays sound
 * while instructions change, edges go and blocks are threaded, provided that blocks are neither merged nor split and
 * that drop_guards_of is told of each block that is copied. */
#pragma once
#include "analysis/range_rules.h"
#include "ir/dominators.h"

typedef struct {
    Value inst;     /* A br, a switch, or a call of llvm.assume or llvm.experimental.guard. */
    BlockId block;  /* Holds in what this dominates; for a call, from the call on. */
    uint32_t outer; /* The nearest guard of the same value that dominates this one, or 0. */
    bool has_range;
    Range range; /* A cache for whoever made the index. */
} Guard;

typedef struct {
    Function *function;
    const DominatorTree *dominators;
    Guard *guards;    /* From 1. Those of one value are together, in the dominator tree's preorder. */
    uint32_t *starts; /* By value; they end where the next value's start. */
    uint32_t value_count;
    bool *is_dropped; /* By block. */
} GuardIndex;

GuardIndex index_guards(Function *function, const DominatorTree *dominators, Arena *arena);

static inline void drop_guards_of(GuardIndex *index, BlockId block)
{
    if (block < index->dominators->block_count)
        index->is_dropped[block] = true;
}

static inline bool has_guards(const GuardIndex *index, Value value)
{
    return value < index->value_count && index->starts[value] != index->starts[value + 1];
}

enum { MOST_GUARDS = 8 };
typedef struct {
    Guard *items[MOST_GUARDS];
    uint32_t count;
} GuardList;

/* The nearest guards of the value that hold when `user` runs. */
void find_guards(const GuardIndex *index, Value value, Value user, GuardList *list);

/* The i1 that a guard tests, and its value there. NO_VALUE for a switch. */
Value guard_condition(const Function *function, const Guard *guard, bool *holds);

/* What the guard leaves the value. */
Range range_from_guard(RangeSource *source, const Guard *guard, Value value);

/* The same for any edge. */
Range range_from_edge(RangeSource *source, Value value, BlockId from, BlockId to);
