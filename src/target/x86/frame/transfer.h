/* What calls, returns and incoming arguments share during selection. */
#pragma once
#include "target/x86/frame/frame.h"

enum { MOST_CALL_OPERANDS = 40 };

typedef struct {
    Operand items[MOST_CALL_OPERANDS];
    uint32_t count;
} OperandList;

static inline void add_fixed(OperandList *list, Register reg, Operand operand)
{
    assert(list->count < MOST_CALL_OPERANDS);
    list->items[list->count++] = implicit(reg, operand);
}

/* NULL if the argument has no such part. Places are in the order of arguments, and then of parts. */
const Place *place_of_argument(const Passing *passing, uint32_t argument, uint32_t part);

/* Makes `*object` if it is still 0, and returns it. */
uint32_t object_on_demand(MFunction *machine, uint32_t *object, FrameObjectKind kind, uint64_t size);

/* Those that may hold variable arguments. */
RegisterMask unnamed_argument_registers(const Passing *passing);

/* What the register held on entry. */
VReg received_value(Selector *selector, Register reg, uint32_t vector_bytes);

/* What the function's own `swifterror` argument points to. */
Address own_error_slot(Selector *selector);

Address error_slot_of_call(Selector *selector, Value call, const Passing *passing);

void give_error(Selector *selector, Address slot, OperandList *list);

/* NO_VREG if there is none to take. */
VReg take_error(Selector *selector, const Passing *passing, OperandList *list);
