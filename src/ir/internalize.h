/* Hiding a module's definitions from the outside, and the lists of globals that must stay whatever refers to them. */
#pragma once
#include "ir/global.h"
#include "support/bitset.h"

/* Sets of globals are by Global.serial. `list` names an array such as @llvm.used, which need not exist. */
void add_listed_globals(const Module *module, Text list, BitSet *globals);

/* Gives internal linkage to all that can have it but for `pinned`, to which it adds. Returns whether any changed. */
bool internalize(Module *module, BitSet pinned, Arena *scratch);
