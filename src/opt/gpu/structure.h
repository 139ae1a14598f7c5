/* The steps that turn any control flow into a form that a wave can follow with a mask of lanes. */
#pragma once
#include "opt/pass.h"

/* Gives each loop one latch, which is its only way out too; an endless loop gets an exit that is never taken. The
 * function must be reducible, in LCSSA form, and end its blocks with `br`, `ret` and `unreachable` only. */
void test_loops_at_bottom(Pass *pass);

/* Leaves one block without successors. */
void unify_function_exits(Function *function, Arena *scratch);

/* What structurize leaves, unless it finds no divergent branch or cannot be applied:
 *
 * - A loop has a preheader, and one latch whose other edge leads to the loop's only exit, which has no other edge in.
 * - Any other divergent branch has a post-dominator with two edges in, one for each side. A side is that edge alone, or
 *   a region that is entered only from the branch and ends with a jump.
 *
 * Without `keeps_uniform`, all branches count as divergent, and at most one side of each is a region. */
typedef enum { STRUCTURE_NOT_NEEDED, STRUCTURE_MADE, STRUCTURE_IMPOSSIBLE } StructureResult;
StructureResult structurize(Pass *pass, bool keeps_uniform);
