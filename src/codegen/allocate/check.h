#pragma once
#include "codegen/machine.h"

/* Proves that, on every path, each operand of those classes finds its value where it looks for it, and that the
 * operands obey their constraints. It trusts nothing that the allocator worked out. Fails with FAILURE_INTERNAL. */
void check_allocation(const MFunction *machine, uint8_t classes, Arena *scratch);
