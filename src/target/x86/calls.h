/* Selection of all that depends on calling conventions and on the frame. */
#pragma once
#include "codegen/legalize/legalize.h"
#include "target/x86/select.h"

/* Whether it calls a function, as opposed to an intrinsic or assembly. */
bool is_plain_call(const Function *function, Value call);

void select_call(Selector *selector, Value call);

/* It takes over a tail call that comes before it. */
void select_return(Selector *selector, Value return_inst);

/* Whether the value is an argument that was copied to the stack for this function, and if so where. */
bool match_copied_argument(Selector *selector, Value value, Address *address);

void select_arguments(Selector *selector);
void select_landing_pad(Selector *selector, Value pad);
void select_dynamic_alloca(Selector *selector, Value alloca);
VReg select_thread_local_address(Selector *selector, const Global *global);

/* Expands va_arg, va_copy and the like, keeps the intrinsics that select_frame_intrinsic takes, and declines all else.
 */
Lowering lower_frame_operation;
bool select_frame_intrinsic(Selector *selector, Value call);

/* For other code that calls: the stack must be aligned there, and has no red zone. */
void note_call(Selector *selector);

/* 16 bytes of the frame, through which numbers pass to and from the x87 stack. */
Address x87_slot(Selector *selector);
