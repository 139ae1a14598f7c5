#include "target/x86/frame/transfer.h"
#include "target/x86/calls.h"
#include "target/x86/frame/parts.h"

enum { REGISTER_SAVE_AREA_SIZE = 176 };

const Passing *own_passing(Compilation *compilation)
{
    X86Frame *frame = frame_of(compilation);
    if (!frame->passing.convention)
        frame->passing = passing_of_function(compilation);
    return &frame->passing;
}

const Place *place_of_argument(const Passing *passing, uint32_t argument, uint32_t part)
{
    uint64_t wanted = (uint64_t)argument << 32 | part;
    for (uint32_t low = 0, high = passing->arguments.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const Place *place = &passing->arguments.items[middle];
        uint64_t found = (uint64_t)place->argument << 32 | place->part;
        if (found == wanted)
            return place;
        if (found < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

uint32_t object_on_demand(MFunction *machine, uint32_t *object, FrameObjectKind kind, uint64_t size)
{
    return *object = *object
                         ?: new_frame_object(machine,
                                             (FrameObject){kind, alignment_from_bytes(STACK_ALIGNMENT), .size = size});
}

uint32_t incoming_object(Compilation *compilation)
{
    return object_on_demand(compilation->machine, &frame_of(compilation)->incoming, FRAME_INCOMING, 0);
}

uint32_t register_save_area(Compilation *compilation)
{
    return object_on_demand(compilation->machine, &frame_of(compilation)->register_save_area, FRAME_TEMPORARY,
                            REGISTER_SAVE_AREA_SIZE);
}

Address x87_slot(Selector *selector)
{
    return address_in_frame(
        object_on_demand(selector->machine, &frame_of(selector->compilation)->x87_slot, FRAME_TEMPORARY, 16), 0);
}

void note_call(Selector *selector)
{
    frame_of(selector->compilation)->has_calls = true;
}

/* ---- Variable arguments ---- */

RegisterMask unnamed_argument_registers(const Passing *passing)
{
    const Convention *convention = passing->convention;
    RegisterMask all = (BIT(convention->vector_count) - 1) << (XMM0 + convention->first_vector);
    for (uint32_t i = 0; i < convention->general_count; i++)
        all |= BIT(convention->generals[i]);
    return all & ~passing->argument_registers;
}

VReg received_value(Selector *selector, Register reg, uint32_t vector_bytes)
{
    X86Frame *frame = frame_of(selector->compilation);
    frame->received = frame->received ?: arena_zeroed(selector->compilation->scratch, X86_REGISTER_COUNT, sizeof(VReg));
    if (!frame->received[reg])
        frame->received[reg] = is_vector_register(reg) ? new_vector(selector, vector_bytes) : new_general(selector, 8);
    return frame->received[reg];
}

/* ---- Swift's errors ---- */

Address own_error_slot(Selector *selector)
{
    return address_in_frame(
        object_on_demand(selector->machine, &frame_of(selector->compilation)->error_slot, FRAME_TEMPORARY, 8), 0);
}

Address error_slot_of_call(Selector *selector, Value call, const Passing *passing)
{
    return match_address(selector, operand(selector->function, call, passing->error_pointer - 1));
}

void give_error(Selector *selector, Address slot, OperandList *list)
{
    VReg error = new_general(selector, 8);
    load_part(selector, slot, CLASS_GENERAL, 8, error);
    add_fixed(list, ERROR_REGISTER, use_operand(error));
}

VReg take_error(Selector *selector, const Passing *passing, OperandList *list)
{
    VReg error = passing->error_pointer ? new_general(selector, 8) : NO_VREG;
    if (error)
        add_fixed(list, ERROR_REGISTER, def_operand(error));
    return error;
}
