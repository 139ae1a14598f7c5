/* The steps of upgrade_module. The module has not been verified, so each looks before it leaps. */
#pragma once
#include "ir/upgrade/upgrade.h"
#include "support/bitset.h"

/* Each adds the serial of every function that it edits to `edited`. */
void upgrade_intrinsics(Module *module, Arena *scratch, BitSet *edited);
void upgrade_expressions(Module *module, Arena *scratch, BitSet *edited);

/* These two return whether they edited the function. */
bool upgrade_asm_goto(Function *function, Arena *scratch);
bool upgrade_debug_calls(Function *function, Arena *scratch);

/* Whether the intrinsic, at that function type, is now written as plain instructions; and the writing of them. */
bool is_old_x86_arithmetic(Module *module, Text name, TypeId type);
void expand_old_x86_arithmetic(Function *function, Value call, Text name);

bool is_debug_intrinsic(const Module *module, const Global *global);

/* Whether a call or invoke passes what its function type asks for, and gives its result. */
bool is_well_typed_call(const Function *function, Value call);
