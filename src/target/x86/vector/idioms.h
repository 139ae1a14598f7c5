/* What the search for vector idioms works with. */
#pragma once
#include "opt/vector/widen.h"
#include "target/x86/vector/support.h"

typedef struct {
    Compilation *compilation;
    Function *function;
    Module *module;
    Builder builder;
    uint32_t register_bits; /* For integers. */
    Map stages;             /* Shuffles of a load that several members share. */
} Finder;

/* A cheaper way to the same vector, built at the builder; or NO_VALUE. */
Value find_in_shuffle(Finder *finder, Value shuffle);
