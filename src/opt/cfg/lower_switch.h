/* Switches as sorted runs of cases, and as trees of comparisons over those. */
#pragma once
#include "opt/cfg/reroute.h"
#include "opt/cfg/terminators.h"
#include "support/wide.h"

typedef struct {
    Wide first, last;
    BlockId target;
    double weight;
} Run;

typedef Vec(Run) Runs;

/* In signed order, without the cases that go to the default. */
Runs gather_runs(const Module *module, Arena *arena, const Cases *cases);

/* Replaces a switch by a balanced tree. */
void lower_switch(Rerouting *rerouting, Value terminator);
