/* Gives the IR the control flow that the machine code will have. It runs before legalization, and afterwards:
 *
 * - Every block is reachable, there is no `resume`, and a two-way branch has two targets and no constant condition.
 * - A switch is a jump table. Its subject is an i64 that is in range, and its successors are the table, from entry 0.
 * - The block after an invoke, and each target of a callbr, has no other predecessor and no phis.
 * - The targets of an indirectbr have no phis, and no edges but from indirect jumps.
 * - A call that could be a tail call is followed by a return of its own. */
#pragma once
#include "codegen/backend.h"

/* The step. */
void prepare_control_flow(Compilation *compilation);

/* The call that the return could be left to, as far as the IR goes; otherwise NO_VALUE. */
Value tail_call_before(const Function *function, Value return_inst);

/* Whether `next` is the scalar phi plus a number. */
bool match_constant_step(const Function *function, Value next, Value phi, int64_t *amount);

/* Where code goes that is to run right after a call, or after an invoke that returns, once control flow is prepared. */
Value first_after_call(const Function *function, Value call);
