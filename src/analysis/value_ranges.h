/* The range of a value at a place, worked out on demand from its definition and the conditions on the way there.
 * It survives the edits that a GuardIndex survives. Values must be of a type that ranged_width accepts. */
#pragma once
#include "analysis/guards.h"

typedef struct {
    RangeSource source; /* Gives range_at. */
    GuardIndex guards;
    Arena *arena;
    Vec(Range) definitions; /* By value. A width of 0 means not yet known. */
    uint32_t depth;
    uint32_t most_depth; /* Of definitions that one question works out. A user in a hurry may lower it. */
} ValueRanges;

ValueRanges start_value_ranges(Function *function, const DominatorTree *dominators, Arena *arena);

/* Wherever it is defined. It is worked out afresh, which is sharper once its operands have been. */
Range update_range(ValueRanges *ranges, Value inst);

/* When `user` runs, by the conditions that dominate it. */
Range range_at(ValueRanges *ranges, Value value, Value user);

/* These cost more: they also look along each edge into the nearest joins, and for accesses through a pointer. */
Range sharp_range_at(ValueRanges *ranges, Value value, Value user);
Range range_on_edge(ValueRanges *ranges, Value value, BlockId from, BlockId to);

/* At `user`, or on its edge to `to` if that is given, with what has been learnt of the value's operands since it was
 * computed. An undef may be taken for one value, so the result is good only for folding what depends on it. */
Range range_for_folding(ValueRanges *ranges, Value value, Value user, BlockId to);

/* Whether a condition that dominates `user` settles the comparison, whatever the ranges of its operands. */
Truth guarded_comparison(ValueRanges *ranges, Predicate predicate, Value left, Value right, Value user);
