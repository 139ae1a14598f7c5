/* Constants as values and as the first contents of globals. */
#include "interpret/machine.h"

const Global *current_global(const Machine *machine, const Global *global)
{
    bool has_stand_in = global->serial < machine->stand_ins.count && machine->stand_ins.items[global->serial];
    return has_stand_in ? machine->stand_ins.items[global->serial] : global;
}

Cell global_address(Machine *machine, const Global *global)
{
    global = current_global(machine, global);
    Cell address = {0};
    if (global->kind == GLOBAL_ALIAS && (machine->mode == MODE_PROGRAM || !is_interposable(machine->module, global))) {
        if (++machine->nesting > MAX_NESTING)
            machine_stop(machine, STOP_UNSUPPORTED, "aliases nest too deeply");
        evaluate_constant(machine, global->initializer, &address);
        machine->nesting--;
        return address;
    }
    address.origin = map_get(&machine->global_origins, global->serial + 1);
    if (!address.origin) {
        address.origin = machine->host->place_global(machine, global);
        map_put(&machine->arena, &machine->global_origins, global->serial + 1, address.origin);
    }
    address.bits = address.origin ? machine->objects.items[address.origin]->reserved.low : 0;
    return address;
}

uint64_t global_size(Machine *machine, const Global *global)
{
    enum { UNKNOWN_SIZE = 1 << 16 };
    if (global->kind == GLOBAL_FUNCTION)
        return 1;
    uint64_t size = type_layout(machine->module, global->value_type)->is_sized
                        ? allocation_size(machine->module, global->value_type)
                        : 0;
    return size || (global->kind == GLOBAL_VARIABLE && global->initializer) ? size : UNKNOWN_SIZE;
}

static Cell label_address(Machine *machine, const Constant *constant)
{
    const Global *function = as_global(machine->module, constant->operands[0]);
    uint64_t key = key_pair(function->serial, constant->detail),
             address = FIRST_LABEL_ADDRESS + 2 * machine->label_origins.count;
    Origin origin = map_get(&machine->label_origins, key);
    if (!origin) {
        origin = new_static_object(machine, OBJECT_LABEL, (Extent){address, address + 1}, CONTENT_UNDEF);
        machine->objects.items[origin]->label = constant->detail;
        map_put(&machine->arena, &machine->label_origins, key, origin);
    }
    return (Cell){.bits = machine->objects.items[origin]->bounds.low, .origin = origin};
}

static void evaluate_expression(Machine *machine, const Constant *constant, Datum result)
{
    Datum *operands = arena_array(&machine->scratch, constant->operand_count, sizeof *operands);
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        operands[i] = new_datum(machine, constant_at(machine->module, constant->operands[i])->type);
        evaluate_constant(machine, constant->operands[i], operands[i].cells);
    }
    Inst shape = {
        .opcode = constant->opcode, .flags = constant->flags, .type = constant->type, .element_type = constant->detail};
    compute_operation(machine, &shape, operands, constant->operand_count, result);
}

void evaluate_constant(Machine *machine, Value value, Cell *cells)
{
    Module *module = machine->module;
    const Constant *constant = constant_at(module, value);
    Datum datum = {constant->type, cells};
    switch (constant->kind) {
    case CONSTANT_INT:
    case CONSTANT_FLOAT: write_lane(cells, defined_lane(machine, number_bits(module, &machine->scratch, value))); break;
    case CONSTANT_ZERO:
    case CONSTANT_INLINE_ASM: set_word(machine, datum, 0); break;
    case CONSTANT_UNDEF: set_arbitrary(machine, datum); break;
    case CONSTANT_POISON: set_poison(machine, datum); break;
    case CONSTANT_SPLAT:
    case CONSTANT_AGGREGATE:
    case CONSTANT_DATA:
        for (uint64_t i = 0; i < element_count(module, datum.type); i++) {
            evaluate_constant(
                machine, constant->kind == CONSTANT_SPLAT ? constant->operands[0] : constant_element(module, value, i),
                cells);
            cells += shape_of(machine, element_type(module, datum.type, i))->cell_count;
        }
        break;
    case CONSTANT_GLOBAL: *cells = global_address(machine, constant->global); break;
    case CONSTANT_BLOCK_ADDRESS: *cells = label_address(machine, constant); break;
    case CONSTANT_DSO_LOCAL_EQUIVALENT:
    case CONSTANT_NO_CFI: evaluate_constant(machine, constant->operands[0], cells); break;
    case CONSTANT_EXPRESSION: evaluate_expression(machine, constant, datum); break;
    case CONSTANT_PTRAUTH: machine_stop(machine, STOP_UNSUPPORTED, "signed pointers are not modelled");
    case CONSTANT_METADATA: break;
    }
}

/* The bytes start as zero. */
void encode_constant(Machine *machine, Bytes bytes, Value value)
{
    Module *module = machine->module;
    const Constant *constant = constant_at(module, value);
    TypeId type = constant->type;
    if (constant->kind == CONSTANT_ZERO || (is_undef_or_poison(module, value) && machine->mode != MODE_WIDEST))
        return;
    if (is_undef_or_poison(module, value)) {
        fill_bytes(bytes, store_size(module, type), (Cell){.undef = UINT64_MAX, .is_poison = is_poison(module, value)});
    } else if (constant->kind == CONSTANT_DATA && !module->layout.is_big_endian &&
               constant_data(constant).length == store_size(module, type)) {
        copy_bytes(bytes.values, constant_data(constant).bytes, constant_data(constant).length);
    } else if (is_aggregate_type(module, type)) {
        /* What lies between the members is open to the optimizer. */
        if (machine->mode == MODE_WIDEST)
            fill_undef(machine, bytes, store_size(module, type));
        for (uint64_t i = 0; i < element_count(module, type); i++) {
            Bytes member = bytes_after(bytes, element_offset(module, type, i));
            fill_bytes(member, store_size(module, element_type(module, type, i)), (Cell){0});
            encode_constant(machine, member, constant_element(module, value, i));
        }
    } else {
        ArenaMark start = arena_mark(&machine->scratch);
        Datum datum = new_datum(machine, type);
        evaluate_constant(machine, value, datum.cells);
        encode_datum(machine, bytes, datum);
        arena_release(&machine->scratch, start);
    }
}
