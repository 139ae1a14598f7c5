/* Variable arguments. They all lie in one stack object, laid out as x86-64 lays out those that are not in registers.
 * A va_list is x86-64's, and says that the registers are used up, so the code that clang expands va_arg to finds them.
 */
#include "interpret/machine.h"

enum { SLOT_SIZE = 8, INTEGER_REGISTERS_END = 48, REAL_REGISTERS_END = 176 };
enum { INTEGER_OFFSET_FIELD = 0, REAL_OFFSET_FIELD = 4, NEXT_ARGUMENT_FIELD = 8 };

static uint64_t slot_alignment(Module *module, TypeId type)
{
    return max_unsigned(SLOT_SIZE, alignment_bytes(type_layout(module, type)->abi));
}

static TypeId passed_type(const Machine *machine, const Call *call, uint32_t index)
{
    return (TypeId)site_attribute(machine, call, (AttributePlace)index, ATTR_BYVAL, call->arguments[index].type);
}

Cell pack_variadic_arguments(Machine *machine, const Call *call, uint32_t first)
{
    Module *module = machine->module;
    uint64_t size = 0, alignment = SLOT_SIZE;
    for (uint32_t i = first; i < call->argument_count; i++) {
        TypeId type = passed_type(machine, call, i);
        size = align_up(size, slot_alignment(module, type)) + align_up(allocation_size(module, type), SLOT_SIZE);
        alignment = max_unsigned(alignment, slot_alignment(module, type));
    }
    Cell start = allocate_object(machine, OBJECT_STACK, size, alignment_from_bytes(alignment), CONTENT_UNDEF),
         next = start;
    for (uint32_t i = first; i < call->argument_count; i++) {
        TypeId type = passed_type(machine, call, i);
        next.bits = align_up(next.bits, slot_alignment(module, type));
        if (site_has(machine, call, (AttributePlace)i, ATTR_BYVAL))
            copy_memory(machine, &next, call->arguments[i].cells, allocation_size(module, type), false);
        else
            store_datum(machine, &next, 0, call->arguments[i]);
        next.bits += allocation_size(module, type);
    }
    return start;
}

static void store_field(Machine *machine, const Cell *list, uint64_t offset, TypeId type, Cell value)
{
    Cell field = pointer_plus(*list, offset);
    store_datum(machine, &field, 0, (Datum){type, &value});
}

void start_variadic_list(Machine *machine, const Cell *list)
{
    if (!claim_bounds(object_of(machine, list), list->bits, VARIADIC_LIST_SIZE))
        machine_stop(machine, STOP_UNSUPPORTED, "only x86-64's va_list is modelled");
    store_field(machine, list, INTEGER_OFFSET_FIELD, I32_TYPE, (Cell){.bits = INTEGER_REGISTERS_END});
    store_field(machine, list, REAL_OFFSET_FIELD, I32_TYPE, (Cell){.bits = REAL_REGISTERS_END});
    store_field(machine, list, NEXT_ARGUMENT_FIELD, PTR_TYPE, machine->frame->variadic_arguments);
}

void read_variadic_argument(Machine *machine, const Cell *list, Datum result)
{
    Cell field = pointer_plus(*list, NEXT_ARGUMENT_FIELD), next;
    load_datum(machine, &field, 0, (Datum){PTR_TYPE, &next});
    next.bits = align_up(next.bits, slot_alignment(machine->module, result.type));
    load_datum(machine, &next, 0, result);
    store_field(machine, list, NEXT_ARGUMENT_FIELD, PTR_TYPE,
                pointer_plus(next, allocation_size(machine->module, result.type)));
}
