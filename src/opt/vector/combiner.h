/* Operations whose operands may be regrouped at will. Each is named by its llvm.vector.reduce intrinsic. */
#pragma once
#include "opt/vector/widen.h"

typedef struct {
    Intrinsic kind;
    Value left, right;
    Value comparison; /* For a minimum or maximum that is spelled as a select. */
    Flags flags;      /* The fast-math ones. */
} Combination;

/* Floating point matches only with the flags that allow it. */
bool match_combination(const Function *function, Value inst, Combination *combination);

/* The value that changes nothing. NO_VALUE for the kinds in which an operand may as well come twice. */
Value combiner_identity(Module *module, Intrinsic kind, TypeId type);

Value build_combination(Builder *builder, Intrinsic kind, Flags flags, Value left, Value right);
Value build_reduction(Builder *builder, Intrinsic kind, Flags flags, Value vector);

uint32_t combination_cost(const Costs *costs, Intrinsic kind, TypeId type, uint32_t lanes);
uint32_t reduction_cost(const Costs *costs, Intrinsic kind, TypeId type, uint32_t lanes);
