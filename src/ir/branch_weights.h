/* The `branch_weights` in !prof: one for each successor of a terminator, or each arm of a select.
 * Only their ratios matter, so passes work with them as floating-point numbers. */
#pragma once
#include "ir/function.h"

/* False, with all weights set to 1, unless the instruction has `count` of them. */
bool read_branch_weights(const Function *function, Value inst, double *weights, uint32_t count);

/* Scales them to 32-bit integers if need be. Fewer than two, or all zero, leave the instruction with none. */
void set_branch_weights(Function *function, Arena *scratch, Value inst, const double *weights, uint32_t count);

/* The node for those weights. `is_expected` records that they come from llvm.expect and not from a profile. */
MetadataId branch_weights_node(Module *module, Arena *scratch, const double *weights, uint32_t count, bool is_expected);

/* Whether the weights of a two-way branch say that it nearly always goes to that successor. */
bool is_nearly_always_taken(const Function *function, Value branch, uint32_t successor_index);
