/* Calls of llvm.dbg.* become debug records. A malformed one becomes a malformed record, for the verifier to report. */
#include "ir/call.h"
#include "ir/dwarf.h"
#include "ir/edit.h"
#include "ir/upgrade/steps.h"

bool is_debug_intrinsic(const Module *module, const Global *global)
{
    return (global->intrinsic >= INTRINSIC_DBG_ASSIGN && global->intrinsic <= INTRINSIC_DBG_VALUE) ||
           (global->intrinsic && text_is(global_name(module, global), "llvm.dbg.addr"));
}

static MetadataId node_in(const Module *module, Value argument)
{
    return is_constant_kind(module, argument, CONSTANT_METADATA) ? constant_at(module, argument)->detail : NO_METADATA;
}

/* The values behind a metadata argument, copied, since adding a record may move the function's arrays. */
static IdSpan values_in(const Function *function, Arena *scratch, Value argument)
{
    if (opcode_of(function, argument) == OP_AS_METADATA)
        return span_copy(scratch, operands_of(function, argument));
    Value constant = metadata_value(function->module, node_in(function->module, argument));
    return span_copy(scratch, IDS(constant ? constant : argument));
}

/* The expression for the value at the address that `expression` gives. A fragment stays last. */
static MetadataId dereferenced(Module *module, Arena *scratch, MetadataId expression)
{
    if (metadata_kind(module, expression) != MD_EXPRESSION)
        return expression;
    NodeParts parts = node_parts(module, expression);
    uint32_t end = 0, count = parts.number_count;
    while (end < count && parts.numbers[end] != DW_OP_LLVM_fragment && parts.numbers[end] != DW_OP_stack_value)
        end = (uint32_t)min_unsigned(count, end + 1 + operation_argument_count(parts.numbers[end]));
    uint64_t *numbers = arena_array(scratch, count + 1, sizeof *numbers);
    copy_bytes(numbers, parts.numbers, end * sizeof *numbers);
    numbers[end] = DW_OP_deref;
    copy_bytes(numbers + end + 1, parts.numbers + end, (count - end) * sizeof *numbers);
    return make_node(module, (NodeParts){.kind = MD_EXPRESSION, .numbers = numbers, .number_count = count + 1});
}

static void add_record_for(Function *function, Arena *scratch, Value call, Intrinsic intrinsic, IdSpan arguments)
{
    Module *module = function->module;
    const Value *given = arguments.items;
    DebugRecord record = {.kind = RECORD_LABEL, .location = location_of(function, call)};
    if (intrinsic == INTRINSIC_DBG_LABEL) {
        record.variable = node_in(module, given[0]);
        add_record(function, call, record, NO_IDS);
        return;
    }
    bool has_offset = arguments.count == 4;
    if (has_offset && !is_zero(module, given[1]))
        return;
    record.kind = intrinsic == INTRINSIC_DBG_DECLARE  ? RECORD_DECLARE
                  : intrinsic == INTRINSIC_DBG_ASSIGN ? RECORD_ASSIGN
                                                      : RECORD_VALUE;
    record.is_argument_list =
        opcode_of(function, given[0]) == OP_AS_METADATA && (inst_at(function, given[0])->flags & FLAG_ARGUMENT_LIST);
    record.variable = node_in(module, given[1 + has_offset]);
    record.expression = node_in(module, given[2 + has_offset]);
    if (intrinsic == INTRINSIC_UNKNOWN)
        record.expression = dereferenced(module, scratch, record.expression);
    if (intrinsic == INTRINSIC_DBG_ASSIGN) {
        IdSpan address = values_in(function, scratch, given[4]);
        record.assign_id = node_in(module, given[3]);
        record.address = address.count ? address.items[0] : given[3];
        record.address_expression = node_in(module, given[5]);
    }
    add_record(function, call, record, values_in(function, scratch, given[0]));
}

static bool has_debug_arguments(Intrinsic intrinsic, uint32_t count)
{
    if (intrinsic == INTRINSIC_DBG_LABEL || intrinsic == INTRINSIC_DBG_ASSIGN)
        return count == (intrinsic == INTRINSIC_DBG_LABEL ? 1 : 6);
    return count == 3 || (count == 4 && intrinsic == INTRINSIC_DBG_VALUE);
}

static bool upgrade_if_debug_call(Function *function, Arena *scratch, Value inst)
{
    if (opcode_of(function, inst) != OP_CALL || type_of(function, inst) != VOID_TYPE ||
        !is_well_typed_call(function, inst))
        return false;
    const Global *callee = as_global(function->module, callee_of(function, inst));
    IdSpan arguments = call_arguments(function, inst);
    if (!callee || !is_debug_intrinsic(function->module, callee) ||
        !has_debug_arguments(callee->intrinsic, arguments.count))
        return false;
    add_record_for(function, scratch, inst, callee->intrinsic, span_copy(scratch, arguments));
    erase_inst(function, inst);
    return true;
}

bool upgrade_debug_calls(Function *function, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    bool is_edited = false;
    /* Backward, so that each erased call hands on one record and not the whole run before it. */
    for_each_block (block, function)
        for_each_inst_reverse (inst, function, block)
            is_edited |= upgrade_if_debug_call(function, scratch, inst);
    for (Value value = function->value_count - 1; is_edited && value > 0; value--)
        if (opcode_of(function, value) == OP_AS_METADATA && use_count(function, value) == 0)
            erase_inst(function, value);
    arena_release(scratch, start);
    return is_edited;
}
