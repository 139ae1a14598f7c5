/* Selection of scalar floating point, and of what is left of integers wider than 64 bits. */
#pragma once
#include "target/x86/select.h"

/* For an instruction or intrinsic whose result or first operand is a float, other than fcmp. False if it has no rule.
 */
bool select_float(Selector *selector, Value inst);
VReg select_float_constant(Selector *selector, Value value);
ConditionCode emit_float_compare(Selector *selector, Value compare);

/* x86_fp80 is held in the low bytes of a vector register, and visits the x87 stack only within one instruction's code.
 */
bool select_x87(Selector *selector, Value inst);
void emit_x87_compare(Selector *selector, Value left, Value right, bool is_signaling, bool may_fold);

void select_get_rounding(Selector *selector, Value call);
void select_set_rounding(Selector *selector, Value call);

/* Carry chains, whole products, and the cmpxchg of 16 bytes. False for any other instruction. */
bool select_wide(Selector *selector, Value inst);
ConditionCode emit_wide_compare(Selector *selector, Value compare);
