#include "ir/debug_values.h"
#include "ir/dwarf.h"
#include "ir/storage.h"

enum { MOST_SALVAGE_STEPS = 8, LONGEST_EXPRESSION = 64, LONGEST_STEP = 6 };

/* DWARF operations that compute an instruction's result from one of its operands. */
typedef struct {
    uint64_t elements[LONGEST_STEP];
    uint32_t count;
    uint32_t operand_index;
} Step;

static Step offset_step(int64_t offset)
{
    if (offset >= 0)
        return (Step){{DW_OP_plus_uconst, (uint64_t)offset}, .count = offset ? 2 : 0};
    return (Step){{DW_OP_constu, -(uint64_t)offset, DW_OP_minus}, .count = 3};
}

static bool describe_cast(const Function *function, const Inst *inst, Opcode opcode, Value source, Step *step)
{
    Module *module = function->module;
    uint64_t from = type_bits(module, type_of(function, source)), to = type_bits(module, inst->type);
    uint64_t encoding = opcode == OP_SEXT ? DW_ATE_signed : DW_ATE_unsigned;
    *step = (Step){{DW_OP_LLVM_convert, from, encoding, DW_OP_LLVM_convert, to, encoding}, .count = from == to ? 0 : 6};
    return opcode == OP_ZEXT || opcode == OP_SEXT || opcode == OP_TRUNC || opcode == OP_PTRTOINT ||
           opcode == OP_INTTOPTR || opcode == OP_BITCAST;
}

static bool describe(const Function *function, Value value, Step *step)
{
    static const uint8_t operations[OPCODE_COUNT] = {
        [OP_MUL] = DW_OP_mul, [OP_AND] = DW_OP_and,  [OP_OR] = DW_OP_or,     [OP_XOR] = DW_OP_xor,
        [OP_SHL] = DW_OP_shl, [OP_LSHR] = DW_OP_shr, [OP_ASHR] = DW_OP_shra, [OP_SDIV] = DW_OP_div,
    };
    Module *module = function->module;
    const Inst *inst = inst_at(function, value);
    Opcode opcode = inst->opcode == OP_ERASED ? inst->variant : inst->opcode;
    int64_t number;
    if (is_vector_type(module, inst->type))
        return false;
    if (is_cast_opcode(opcode))
        return describe_cast(function, inst, opcode, operand(function, value, 0), step);
    if (opcode == OP_SUB && match_signed_int(module, operand(function, value, 0), &number)) {
        *step = (Step){{DW_OP_constu, UINT64_MAX, DW_OP_mul, DW_OP_constu, (uint64_t)number, DW_OP_plus}, 6, 1};
        return true;
    }
    if (inst->operand_count != 2 || !match_signed_int(module, operand(function, value, 1), &number))
        return false;
    if (opcode == OP_GEP && has_fixed_size(module, inst->element_type))
        *step = offset_step((int64_t)((uint64_t)number * allocation_size(module, inst->element_type)));
    else if (opcode == OP_ADD || opcode == OP_SUB)
        *step = offset_step(opcode == OP_ADD ? number : (int64_t)-(uint64_t)number);
    else if (operations[opcode])
        *step = (Step){{DW_OP_constu, (uint64_t)number, operations[opcode]}, .count = 3};
    else
        return false;
    return true;
}

/* The step, then the old expression. NO_METADATA if that cannot be expressed. */
static MetadataId prepend_step(Module *module, MetadataId expression, const Step *step, bool is_value)
{
    const Metadata *old = metadata_at(module, expression);
    if (step->count == 0)
        return expression;
    if (old->kind != MD_EXPRESSION || old->number_count > LONGEST_EXPRESSION)
        return NO_METADATA;
    uint64_t elements[LONGEST_STEP + LONGEST_EXPRESSION + 1];
    uint32_t count = step->count, body = 0;
    memcpy(elements, step->elements, count * sizeof *elements);
    bool is_stack_value = false;
    for (; body < old->number_count && old->numbers[body] != DW_OP_LLVM_fragment;
         body += 1 + operation_argument_count(old->numbers[body])) {
        uint64_t operation = old->numbers[body];
        if (operation == DW_OP_LLVM_entry_value || operation == DW_OP_LLVM_arg ||
            operation == DW_OP_LLVM_implicit_pointer)
            return NO_METADATA;
        is_stack_value |= operation == DW_OP_stack_value;
    }
    if (body > old->number_count)
        return NO_METADATA;
    for (uint32_t i = 0; i <= old->number_count; i++) {
        if (i == body && is_value && !is_stack_value)
            elements[count++] = DW_OP_stack_value;
        if (i < old->number_count)
            elements[count++] = old->numbers[i];
    }
    return make_node(module, (NodeParts){.kind = MD_EXPRESSION, .numbers = elements, .number_count = count});
}

Value describe_by_operand(const Function *function, Value inst, MetadataId *expression, bool is_value)
{
    Step step;
    if (!describe(function, inst, &step) ||
        !(*expression = prepend_step(function->module, *expression, &step, is_value)))
        return NO_VALUE;
    return current_value(function, operand(function, inst, step.operand_index));
}

static bool is_erased(const Function *function, Value value)
{
    return is_local(value) && opcode_of(function, value) == OP_ERASED;
}

/* With no `expression` to extend, only replacements are followed. */
static Value salvage(const Function *function, Value recorded, MetadataId *expression, bool is_value)
{
    Value value = current_value(function, recorded);
    MetadataId extended = expression ? *expression : NO_METADATA;
    for (uint32_t steps = 0; is_erased(function, value); steps++) {
        if (!extended || steps == MOST_SALVAGE_STEPS ||
            !(value = describe_by_operand(function, value, &extended, is_value)))
            return poison_constant(function->module, type_of(function, recorded));
    }
    if (expression)
        *expression = extended;
    return value;
}

void refresh_record(Function *function, RecordId id)
{
    DebugRecord *record = &function->records[id];
    Value *values = function->record_values + record->first_value;
    for (uint32_t i = 0; i < record->value_count; i++)
        values[i] = salvage(function, values[i], record->is_argument_list ? NULL : &record->expression,
                            record->kind != RECORD_DECLARE);
    record->address = salvage(function, record->address, &record->address_expression, false);
}

void hide_from_records(Function *function, Value local)
{
    function->is_edited = true; /* Compaction refreshes the records. */
    if (function->records)
        note_replacement(function, local, poison_constant(function->module, type_of(function, local)));
}
