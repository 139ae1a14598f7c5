/* Gives one variable with several definitions its value at any place, and adds the phis that this takes.
 *
 * A request walks back from its block to the definitions and to earlier answers, so it costs as much as the region in
 * between and needs no dominator tree. It adds a phi only where different values meet, and not if the block has a
 * matching one. A path with no definition brings poison.
 *
 *     SsaUpdater updater = {.function = function, .scratch = scratch};
 *     ssa_start(&updater, type, name);
 *     ssa_define(&updater, block, original);
 *     ssa_define(&updater, copied_block, copy);
 *     ssa_rewrite_uses(&updater, original);
 *
 * Define first and ask afterwards. From the first request to the next ssa_start the edges must stay as they are. */
#pragma once
#include "ir/builder.h"

typedef struct {
    Function *function;
    Arena *scratch; /* Holds the updater's tables, so do not release it to a mark taken since the first ssa_start. */

    /* The rest starts zeroed. */
    IdVec new_phis; /* Those added since ssa_start. */
    uint64_t work;  /* Blocks walked so far, for a user that keeps a budget. */
    TypeId type;
    StringId name;
    struct SsaTables *tables;
} SsaUpdater;

/* Begins a variable, in constant time. One updater should serve all the variables of a pass. */
void ssa_start(SsaUpdater *updater, TypeId type, StringId name_for_phis);

/* The variable holds `value` at the end of `block`. A later definition for the same block wins. */
void ssa_define(SsaUpdater *updater, BlockId block, Value value);
bool ssa_is_defined_in(const SsaUpdater *updater, BlockId block);

Value ssa_value_at_end(SsaUpdater *updater, BlockId block);
Value ssa_value_at_start(SsaUpdater *updater, BlockId block); /* Before the block's own definition. */

/* Sets each use of an instruction to the value that reaches it, except those that follow it in its own block. */
void ssa_rewrite_uses(SsaUpdater *updater, Value inst);
