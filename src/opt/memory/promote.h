/* Turns stack variables into SSA values. */
#pragma once
#include "opt/pass.h"

/* Promotes each alloca of the entry block that is only loaded and stored, at one type. Keeps the CFG.
 * With `leaves_aggregates` it passes over structs and arrays, which are better split first. */
bool promote_allocas(Pass *pass, bool leaves_aggregates);

/* Whether the operand is in a bundle of an llvm.assume, which may be dropped. */
bool is_assumed_about(const Function *function, Value user, uint32_t index);

/* Drops all the bundles of an llvm.assume. */
void drop_assumed_bundles(Function *function, Value assume);
