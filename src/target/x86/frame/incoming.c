/* What a block is given: the arguments at the entry, and the exception at a landing pad. */
#include "target/x86/calls.h"
#include "target/x86/frame/parts.h"
#include "target/x86/frame/transfer.h"

/* Unless a tail call overwrites it, an argument on the stack is read again wherever it is wanted. */
static void receive_from_stack(Selector *selector, const Place *place, VReg value)
{
    Address address = address_in_frame(incoming_object(selector->compilation), place->offset);
    if (place->is_by_value)
        emit_with_address(selector, X86_LEA, 8, FORM_LOAD, address, OPERANDS(def_operand(value)));
    else
        load_part(selector, address, place->class, place->size, value);
    if (place->is_by_value || !frame_of(selector->compilation)->overwrites_arguments)
        new_recipe(selector->machine, value, vec_pop(&selector->emitted));
}

bool match_copied_argument(Selector *selector, Value value, Address *address)
{
    if (!is_argument(selector->function, value) || !list_has(selector->module, selector->function->global->attributes,
                                                             (AttributePlace)argument_index(value), ATTR_BYVAL))
        return false;
    const Place *place = place_of_argument(own_passing(selector->compilation), argument_index(value), 0);
    *address = address_in_frame(incoming_object(selector->compilation), place->offset);
    return true;
}

static void save_argument_registers(Selector *selector, const Passing *own)
{
    Address area = address_in_frame(register_save_area(selector->compilation), 0);
    const Convention *convention = own->convention;
    for (uint32_t i = own->general_count; i < convention->general_count; i++)
        store_part(selector, offset_by(area, 8 * i), CLASS_GENERAL, 8,
                   received_value(selector, convention->generals[i], 16));
    for (uint32_t i = own->vector_count; i < convention->vector_count; i++)
        store_part(selector, offset_by(area, 8 * convention->general_count + 16 * i), CLASS_VECTOR, 16,
                   received_value(selector, (Register)(XMM0 + i), 16));
}

void select_arguments(Selector *selector)
{
    X86Frame *frame = frame_of(selector->compilation);
    const Passing *own = own_passing(selector->compilation);
    frame->preserved = preserved_by(own);
    OperandList list;
    list.count = 0;
    if (frame->result_pointer)
        add_fixed(&list, own->convention->generals[0], def_operand(frame->result_pointer));
    for_each (place, &own->arguments)
        if (place->reg != ON_STACK && is_part_requested(selector, argument_at(place->argument), place->part))
            add_fixed(&list, place->reg, def_operand(result_of(selector, argument_at(place->argument)) + place->part));
    if (frame->register_save_area || frame->received)
        for_each_register(reg, unnamed_argument_registers(own) | (frame->received ? BIT(RAX) : 0))
            add_fixed(&list, reg, def_operand(received_value(selector, reg, 16)));
    VReg error = take_error(selector, own, &list);
    for (uint32_t i = 0; i < list.count; i++)
        frame->argument_registers |= BIT(list.items[i].reg);
    if (list.count)
        emit(selector, M_RECEIVE, list.items, list.count);

    if (error) {
        store_part(selector, own_error_slot(selector), CLASS_GENERAL, 8, error);
        if (is_part_requested(selector, argument_at(own->error_pointer - 1), 0))
            make_address_recipe(selector, result_of(selector, argument_at(own->error_pointer - 1)),
                                own_error_slot(selector));
    }
    if (frame->register_save_area)
        save_argument_registers(selector, own);
    if (own->stack_size)
        for_each (place, &own->arguments)
            if (place->reg == ON_STACK && is_part_requested(selector, argument_at(place->argument), place->part))
                receive_from_stack(selector, place, result_of(selector, argument_at(place->argument)) + place->part);
}

void select_landing_pad(Selector *selector, Value pad)
{
    static const Register GIVEN[] = {RAX, RDX};
    OperandList list;
    list.count = 0;
    Parts parts = parts_of_type(selector->compilation, type_of(selector->function, pad));
    for (uint32_t i = 0; i < parts.count; i++) {
        if (!is_part_requested(selector, pad, i))
            continue;
        VReg value = result_of(selector, pad) + i;
        if (i >= COUNT_OF(GIVEN) || vreg_info(selector->machine, value)->class != CLASS_GENERAL)
            refuse(selector->compilation, pad, "a landingpad that gives more than a pointer and a selector");
        add_fixed(&list, GIVEN[i], def_operand(value));
    }
    if (list.count)
        emit(selector, M_RECEIVE, list.items, list.count);
}
