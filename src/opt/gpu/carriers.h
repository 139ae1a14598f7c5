/* When edges to several targets are led through common blocks, the values of the targets' phis must be carried along.
 * A lane there is bound for one target, so phis of different targets can share one variable: a carrier. */
#pragma once
#include "ir/function.h"

/* The phis of each. They are in different blocks, and agree on the value from any predecessor that they share. */
typedef Vec(IdVec) Carriers;

/* The phis of one block must be listed together. */
Carriers assign_carriers(const Function *function, Arena *arena, IdSpan phis);
