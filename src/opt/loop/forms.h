/* The two forms that loops are kept in, for a whole function. Each returns whether it changed anything. */
#pragma once
#include "opt/pass.h"

/* Gives each loop a preheader, one back edge and exit blocks of its own, as far as its edges can be split. In a
 * function with loops it also removes unreachable blocks. */
bool simplify_loops(Pass *pass);

/* Makes each use outside a loop of a value from inside go through a phi in an exit block (LCSSA). It gives up on
 * nests thousands deep. Nothing relies on it: a pass that needs a loop closed closes that loop itself. */
bool close_loops(Pass *pass);

/* An instruction that is used outside its loop in any other way; or NO_VALUE. */
Value find_unclosed_value(Pass *pass);

/* remove_unreachable_blocks, but nearly free if the dominators, which it leaves computed, show that there are none. */
bool remove_unreached_blocks(Pass *pass);

/* Whether `next` is the phi plus or minus something, as a counter's next value is. */
static inline bool is_step_of(const Function *function, Value next, Value phi)
{
    Opcode opcode = opcode_of(function, next);
    return (opcode == OP_ADD || opcode == OP_SUB || opcode == OP_GEP) &&
           (operand(function, next, 0) == phi || (opcode == OP_ADD && operand(function, next, 1) == phi));
}
