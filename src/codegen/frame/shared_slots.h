/* Lets variables whose lifetimes never overlap take one place in the frame. */
#pragma once
#include "codegen/machine.h"

/* `objects` are FRAME_VARIABLEs, largest first. For each that can take the place of an earlier one, sets its entry of
 * `owners`, which is by frame object, to that one. */
void share_frame_slots(const MFunction *machine, IdSpan objects, uint32_t *owners, Arena *scratch);
