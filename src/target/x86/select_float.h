/* Selection of scalar floating point, and of the operations that are kept whole on integers wider than a word. */
#pragma once
#include "target/x86/select.h"

/* Each declines what is not its own. */
bool select_float(Selector *selector, Value inst);
bool select_wide(Selector *selector, Value inst);

VReg select_float_constant(Selector *selector, Value constant);

/* As emit_condition, for an fcmp or an icmp. */
ConditionCode emit_float_compare(Selector *selector, Value compare);
ConditionCode emit_wide_compare(Selector *selector, Value compare);
