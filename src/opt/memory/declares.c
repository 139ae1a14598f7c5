/* A declaration says where a variable lives throughout. Once it lives in registers, a #dbg_value at each write and phi
 * says so instead. What cannot be described is shown as unknown, never wrongly. */
#include "opt/memory/declares.h"
#include "ir/debug_schema.h"
#include "opt/rewrite.h"

/* The bits of a variable that a declaration covers. */
typedef struct {
    uint64_t offset, size; /* The size is 0 if it is not known. */
    bool is_plain;         /* The alloca holds those bits themselves, from its first byte. */
    bool is_indirect;      /* It holds their address. */
} Coverage;

static Value declared_address(const Function *function, RecordId record)
{
    if (function->records[record].kind != RECORD_DECLARE || function->records[record].value_count != 1)
        return NO_VALUE;
    Value address = current_value(function, record_values(function, record).items[0]);
    return is_local(address) ? address : NO_VALUE;
}

static void note_declare(Declares *declares, Value alloca, RecordId record)
{
    vec_cover(declares->arena, &declares->first, alloca + 1);
    vec_cover(declares->arena, &declares->next, record + 1);
    declares->next.items[record] = declares->first.items[alloca];
    declares->first.items[alloca] = record;
    declares->has_any = true;
}

Declares find_declares(Function *function, Arena *arena)
{
    Declares declares = {.function = function, .arena = arena};
    if (!function->first_records)
        return declares;
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            for_each_record (record, function, inst) {
                Value address = declared_address(function, record);
                if (address && opcode_of(function, address) == OP_ALLOCA)
                    note_declare(&declares, address, record);
            }
    return declares;
}

static RecordId first_declare(const Declares *declares, Value alloca)
{
    return alloca < declares->first.count ? declares->first.items[alloca] : 0;
}

static Coverage coverage_of(const Module *module, const DebugRecord *record)
{
    Coverage coverage = {.size = variable_size_in_bits(module, record->variable)};
    if (metadata_kind(module, record->expression) != MD_EXPRESSION)
        return coverage;
    const Metadata *expression = metadata_at(module, record->expression);
    uint32_t count = expression->number_count;
    if (count == 3 && expression->numbers[0] == DW_OP_LLVM_fragment)
        return (Coverage){expression->numbers[1], expression->numbers[2], .is_plain = true};
    coverage.is_plain = count == 0;
    coverage.is_indirect = count == 1 && expression->numbers[0] == DW_OP_deref;
    return coverage;
}

static bool covers_variable(Module *module, const DebugRecord *declare, TypeId type)
{
    Coverage coverage = coverage_of(module, declare);
    if (coverage.is_indirect)
        return true;
    return coverage.is_plain && has_fixed_size(module, type) && allocation_size(module, type) * 8 >= coverage.size;
}

void describe_value(Declares *declares, Value alloca, Value value, Value inst)
{
    Function *function = declares->function;
    Module *module = function->module;
    TypeId type = type_of(function, value);
    for (RecordId declare = first_declare(declares, alloca); declare; declare = declares->next.items[declare]) {
        DebugRecord record = function->records[declare];
        record.kind = RECORD_VALUE;
        record.location = location_without_line(module, record.location);
        add_record(function, inst, record,
                   IDS(covers_variable(module, &record, type) ? value : poison_constant(module, type)));
    }
}

/* The expression for `size` bits at `offset` in the alloca, or NO_METADATA if they describe nothing. */
static MetadataId piece_expression(Module *module, const DebugRecord *declare, uint64_t offset, uint64_t size)
{
    Coverage coverage = coverage_of(module, declare);
    if (coverage.is_indirect)
        return offset == 0 && size == layout_of_pointer(module, PTR_TYPE)->bits ? declare->expression : NO_METADATA;
    if (!coverage.is_plain || offset >= coverage.size)
        return NO_METADATA;
    if (offset == 0 && size >= coverage.size)
        return declare->expression;
    uint64_t numbers[] = {DW_OP_LLVM_fragment, coverage.offset + offset, min_unsigned(size, coverage.size - offset)};
    return make_node(module, (NodeParts){.kind = MD_EXPRESSION, .numbers = numbers, .number_count = COUNT_OF(numbers)});
}

void declare_piece(Declares *declares, Value alloca, Value piece, uint64_t offset, uint64_t size)
{
    Function *function = declares->function;
    for (RecordId declare = first_declare(declares, alloca); declare; declare = declares->next.items[declare]) {
        DebugRecord record = function->records[declare];
        record.expression = piece_expression(function->module, &record, offset * 8, size * 8);
        if (record.expression)
            note_declare(declares, piece, add_record(function, next_inst(function, piece), record, IDS(piece)));
    }
}

static bool is_stale_declare(const Function *function, RecordId record)
{
    Value address = declared_address(function, record);
    return address && opcode_of(function, address) == OP_ERASED && inst_at(function, address)->variant == OP_ALLOCA;
}

void drop_stale_declares(Declares *declares)
{
    Function *function = declares->function;
    if (declares->has_any)
        for_each_block (block, function)
            for_each_inst (inst, function, block)
                remove_records_if(function, inst, is_stale_declare);
}
