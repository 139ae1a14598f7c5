/* The `tail` mark promises that a call touches nothing in its caller's frame. A back end needs it to make a jump. */
#pragma once
#include "opt/pass.h"

/* The `ret` that ends the block, or one that it jumps to with nothing to do on the way. */
Value find_return(const Function *function, BlockId block);

/* Returns whether it marked any. A standard pipeline marks only those in blocks that return. */
bool mark_tail_calls(Pass *pass);
