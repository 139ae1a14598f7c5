/* Which globals a global names, in its body, its initializer or its other fields. */
#pragma once
#include "ir/function.h"

typedef struct {
    Global *target;
    bool is_call; /* It stands as the callee of a call at its own type. */
} Reference;

typedef Vec(Reference) References;

/* One entry for each mention, in order; a constant that is mentioned twice is looked into once. */
References list_references(const Module *module, const Global *global, Arena *arena);
