/* Which globals a global names, in its body, its initializer or its other fields. */
#pragma once
#include "ir/function.h"

typedef struct {
    Global *target;
    Value inst; /* NO_VALUE outside a body. */
    uint32_t operand_index : 31;
    bool is_call : 1; /* It stands as the callee of a call at its own type. */
} Reference;

typedef Vec(Reference) References;

/* In order. There is an entry for each operand of an instruction that is a global, or its address with an offset or a
 * cast. Other mentions of one global may share an entry. A body must be compact. */
References list_references(const Module *module, const Global *global, Arena *arena);
References list_constant_references(const Module *module, Value constant, Arena *arena);
