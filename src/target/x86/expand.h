#pragma once
#include "target/x86/instruction.h"

/* The step after allocation. It turns the allocator's moves and other pseudo-instructions into real ones, and picks the
 * shorter or faster forms that depend on which registers were given and on whether the flags are live. */
void x86_expand(Compilation *compilation);

/* The step that orders blocks. */
void x86_lay_out_blocks(Compilation *compilation);
