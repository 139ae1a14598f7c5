/* Writes blocks, instructions and debug records. */
#include "ir/prefetch.h"
#include "ir/upgrade/upgrade.h"
#include "text/write/printer.h"

enum { COMMENT_COLUMN = 50, LONGEST_SPELLED_MASK = 1024 };

/* ---- Operands ---- */

static inline void put_value(Printer *printer, Value value)
{
    put_spelling(printer->out,
                 is_constant(value) ? spell_constant(printer->names, value) : printer->locals.values[value]);
}

static inline void put_typed(Printer *printer, Value value)
{
    put_type(printer, type_of(printer->function, value));
    put(printer, " ");
    put_value(printer, value);
}

static inline void put_typed_list(Printer *printer, IdSpan values)
{
    for (uint32_t i = 0; i < values.count; i++) {
        put_separator(printer, i);
        put_typed(printer, values.items[i]);
    }
}

/* A value that metadata refers to, which may be stale between passes. */
static void put_described_value(Printer *printer, Value recorded)
{
    const Function *function = printer->function;
    Value value = is_constant(recorded) ? recorded : current_value(function, recorded);
    if (is_constant_kind(printer->module, value, CONSTANT_METADATA)) {
        put_value(printer, value);
    } else if (is_local(value) && opcode_of(function, value) == OP_ERASED) {
        put_type(printer, type_of(function, value));
        put(printer, " poison");
    } else {
        put_typed(printer, value);
    }
}

static void put_described_values(Printer *printer, IdSpan values, bool is_argument_list)
{
    if (is_argument_list)
        put(printer, "!DIArgList(");
    for (uint32_t i = 0; i < values.count; i++) {
        put_separator(printer, i);
        put_described_value(printer, values.items[i]);
    }
    if (is_argument_list)
        put(printer, ")");
}

void print_value(Printer *printer, Value value)
{
    const Function *function = printer->function;
    if (is_local(value) && opcode_of(function, value) == OP_AS_METADATA)
        put_described_values(printer, operands_of(function, value),
                             inst_at(function, value)->flags & FLAG_ARGUMENT_LIST);
    else
        put_value(printer, value);
}

void print_block_name(Printer *printer, BlockId block)
{
    put_spelling(printer->out, printer->locals.blocks[block]);
}

static void put_label(Printer *printer, BlockId block)
{
    put(printer, "label ");
    print_block_name(printer, block);
}

static void put_labels(Printer *printer, IdSpan blocks, uint32_t first)
{
    for (uint32_t i = first; i < blocks.count; i++) {
        put_separator(printer, i - first);
        put_label(printer, blocks.items[i]);
    }
}

/* ---- Calls ---- */

static void put_arguments(Printer *printer, IdSpan arguments, AttributeListId attributes)
{
    for (uint32_t i = 0; i < arguments.count; i++) {
        put_separator(printer, i);
        put_type(printer, type_of(printer->function, arguments.items[i]));
        put_attribute_set(printer, attributes_at(printer->module, attributes, (AttributePlace)i));
        put(printer, " ");
        print_value(printer, arguments.items[i]);
    }
}

static void put_bundles(Printer *printer, const Signature *signature, const Value *operands)
{
    put(printer, " [ ");
    for (uint32_t i = 0; i < signature->bundle_count; i++) {
        const Bundle *bundle = &signature->bundles[i];
        put_separator(printer, i);
        put_quoted(printer->out, string_text(printer->module, bundle->tag));
        put(printer, "(");
        put_arguments(printer, (IdSpan){operands, bundle->operand_count}, 0);
        put(printer, ")");
        operands += bundle->operand_count;
    }
    put(printer, " ]");
}

static void put_call_successors(Printer *printer, Value call)
{
    IdSpan targets = targets_of(printer->function, call);
    bool is_invoke = opcode_of(printer->function, call) == OP_INVOKE;
    put(printer, "\n          to ");
    put_label(printer, targets.items[0]);
    put_string(printer->out, is_invoke ? " unwind " : " [");
    put_labels(printer, targets, 1);
    if (!is_invoke)
        put(printer, "]");
}

static void put_call(Printer *printer, Value call, const Inst *inst)
{
    const Function *function = printer->function;
    Module *module = printer->module;
    const Signature *signature = signature_of(function, call);
    Value callee = callee_of(function, call);
    put_calling_convention(printer, signature->calling_convention);
    put_attribute_set(printer, attributes_at(module, signature->attributes, RESULT_PLACE));
    TypeId pointer = type_of(function, callee);
    if (inst->opcode != OP_CALLBR && (pointer != PTR_TYPE || module->layout.program_address_space != 0))
        put_address_space(printer, type_at(module, pointer)->address_space);
    put(printer, " ");
    put_type(printer, type_at(module, signature->type)->is_vararg ? signature->type : inst->type);
    put(printer, " ");
    put_value(printer, callee);
    put(printer, "(");
    IdSpan arguments = call_arguments(function, call);
    put_arguments(printer, arguments, signature->attributes);
    if (inst->tail_kind == TAIL_MUST && type_at(module, function->global->value_type)->is_vararg) {
        put_separator(printer, arguments.count);
        put(printer, "...");
    }
    put(printer, ")");
    put_attribute_group(printer, attributes_at(module, signature->attributes, FUNCTION_PLACE));
    if (signature->bundle_count != 0)
        put_bundles(printer, signature, arguments.items + arguments.count);
    if (inst->opcode != OP_CALL)
        put_call_successors(printer, call);
}

/* ---- Memory ---- */

static void put_word(Printer *printer, const char *word)
{
    put(printer, " ");
    put_string(printer->out, word);
}

static void put_ordering(Printer *printer, const Inst *inst)
{
    if (inst->sync_scope) {
        put(printer, " syncscope(");
        put_quoted(printer->out, string_text(printer->module, sync_scope_name(printer->module, inst->sync_scope)));
        put(printer, ")");
    }
    put_word(printer, ordering_keywords[inst->ordering]);
    if (inst->opcode == OP_CMPXCHG)
        put_word(printer, ordering_keywords[inst->failure_ordering]);
}

static inline void put_alignment(Printer *printer, Alignment alignment)
{
    put(printer, ", align ");
    put_unsigned(printer->out, alignment_bytes(alignment));
}

static void put_access(Printer *printer, const Inst *inst, IdSpan operands)
{
    if (inst->ordering && (inst->opcode == OP_LOAD || inst->opcode == OP_STORE))
        put(printer, " atomic");
    if (inst->flags & FLAG_WEAK)
        put(printer, " weak");
    if (inst->flags & FLAG_VOLATILE)
        put(printer, " volatile");
    if (inst->opcode == OP_ATOMICRMW)
        put_word(printer, rmw_keywords[inst->rmw_operation]);
    put(printer, " ");
    if (inst->opcode == OP_LOAD) {
        put_type(printer, inst->type);
        put(printer, ", ");
    }
    put_typed_list(printer, operands);
    if (inst->ordering)
        put_ordering(printer, inst);
    put_alignment(printer, inst->alignment);
}

static void put_alloca(Printer *printer, const Inst *inst, Value count)
{
    if (inst->flags & FLAG_INALLOCA)
        put(printer, " inalloca");
    if (inst->flags & FLAG_SWIFTERROR)
        put(printer, " swifterror");
    put(printer, " ");
    put_type(printer, inst->element_type);
    uint64_t bits;
    if (!match_int(printer->module, count, &bits) || bits != 1 || type_of(printer->function, count) != I32_TYPE) {
        put(printer, ", ");
        put_typed(printer, count);
    }
    put_alignment(printer, inst->alignment);
    if (inst->type != PTR_TYPE) {
        put(printer, ",");
        put_address_space(printer, type_at(printer->module, inst->type)->address_space);
    }
}

/* ---- Control flow ---- */

static void put_phi(Printer *printer, Value phi, IdSpan values)
{
    IdSpan blocks = phi_blocks(printer->function, phi);
    put_type(printer, type_of(printer->function, phi));
    put(printer, " ");
    for (uint32_t i = 0; i < values.count; i++) {
        put_separator(printer, i);
        put(printer, "[ ");
        put_value(printer, values.items[i]);
        put(printer, ", ");
        print_block_name(printer, blocks.items[i]);
        put(printer, " ]");
    }
}

static void put_switch(Printer *printer, IdSpan operands, IdSpan targets)
{
    for (uint32_t i = 0; i < operands.count; i++) {
        if (i != 0)
            put(printer, "\n    ");
        put_typed(printer, operands.items[i]);
        put(printer, ", ");
        put_label(printer, targets.items[i]);
        if (i == 0)
            put(printer, " [");
    }
    put(printer, "\n  ]");
}

static void put_landing_pad(Printer *printer, const Inst *inst, IdSpan clauses)
{
    put_type(printer, inst->type);
    if (inst->flags & FLAG_CLEANUP)
        put(printer, "\n          cleanup");
    for_each (clause, &clauses) {
        bool is_filter = type_kind(printer->module, type_of(printer->function, *clause)) == TYPE_ARRAY;
        put_string(printer->out, is_filter ? "\n          filter " : "\n          catch ");
        put_typed(printer, *clause);
    }
}

static void put_funclet_pad(Printer *printer, IdSpan operands)
{
    put(printer, "within ");
    put_value(printer, operands.items[operands.count - 1]);
    put(printer, " [");
    put_arguments(printer, (IdSpan){operands.items, operands.count - 1}, 0);
    put(printer, "]");
}

static void put_funclet_terminator(Printer *printer, const Inst *inst, Value pad, IdSpan targets)
{
    put_string(printer->out, inst->opcode == OP_CATCHSWITCH ? "within " : "from ");
    put_value(printer, pad);
    uint32_t handler_count = 0;
    if (inst->opcode == OP_CATCHSWITCH) {
        handler_count = targets.count - (inst->flags & FLAG_HAS_UNWIND_TARGET ? 1 : 0);
        put(printer, " [");
        put_labels(printer, (IdSpan){targets.items, handler_count}, 0);
        put(printer, "]");
    }
    put_string(printer->out, inst->opcode == OP_CATCHRET ? " to " : " unwind ");
    if (targets.count == handler_count)
        put(printer, "to caller");
    put_labels(printer, targets, handler_count);
}

static void put_terminator(Printer *printer, const Inst *inst, IdSpan operands, IdSpan targets)
{
    switch (inst->opcode) {
    case OP_SWITCH: put_switch(printer, operands, targets); break;
    case OP_CATCHSWITCH:
    case OP_CATCHRET:
    case OP_CLEANUPRET: put_funclet_terminator(printer, inst, operands.items[0], targets); break;
    case OP_INDIRECTBR:
        put_typed_list(printer, operands);
        put(printer, ", [");
        put_labels(printer, targets, 0);
        put(printer, "]");
        break;
    default:
        if (inst->opcode == OP_RET && operands.count == 0)
            put(printer, "void");
        put_typed_list(printer, operands);
        put_separator(printer, operands.count && targets.count);
        put_labels(printer, targets, 0);
    }
}

/* ---- Any instruction ---- */

static void put_member_access(Printer *printer, IdSpan operands, uint32_t value_count)
{
    put_typed_list(printer, (IdSpan){operands.items, value_count});
    for (uint32_t i = value_count; i < operands.count; i++) {
        put(printer, ", ");
        put_integer(printer, operands.items[i], false);
    }
}

/* LLVM spells out a mask that it would write as a splat elsewhere. */
static void put_shuffle(Printer *printer, IdSpan operands)
{
    Module *module = printer->module;
    Value lane = splat_element(module, operands.items[2]);
    TypeId type = type_of(printer->function, operands.items[2]);
    uint64_t index;
    if (!match_int(module, lane, &index) || index == 0 || !is_fixed_vector_type(module, type) ||
        element_count(module, type) > LONGEST_SPELLED_MASK) {
        put_typed_list(printer, operands);
        return;
    }
    put_typed_list(printer, (IdSpan){operands.items, 2});
    put(printer, ", ");
    put_type(printer, type);
    for (uint64_t i = 0; i < element_count(module, type); i++) {
        put_string(printer->out, i == 0 ? " <" : ", ");
        put_typed_constant(printer, lane);
    }
    put(printer, ">");
}

/* What follows the opcode, its flags and a space. */
static void put_plain_operands(Printer *printer, Value value, const Inst *inst, IdSpan operands)
{
    switch (inst->opcode) {
    case OP_GEP:
        put_type(printer, inst->element_type);
        put(printer, ", ");
        put_typed_list(printer, operands);
        break;
    case OP_ICMP:
    case OP_FCMP:
        put_string(printer->out, predicate_keywords[inst->predicate]);
        put(printer, " ");
        __attribute__((fallthrough));
    case OP_ADD ... OP_FREM:
        put_typed(printer, operands.items[0]);
        put(printer, ", ");
        put_value(printer, operands.items[1]);
        break;
    case OP_TRUNC ... OP_PTRTOADDR:
    case OP_VA_ARG:
        put_typed(printer, operands.items[0]);
        put(printer, inst->opcode == OP_VA_ARG ? ", " : " to ");
        put_type(printer, inst->type);
        break;
    case OP_RET ... OP_CLEANUPRET: put_terminator(printer, inst, operands, targets_of(printer->function, value)); break;
    case OP_SHUFFLEVECTOR: put_shuffle(printer, operands); break;
    case OP_PHI: put_phi(printer, value, operands); break;
    case OP_EXTRACTVALUE: put_member_access(printer, operands, 1); break;
    case OP_INSERTVALUE: put_member_access(printer, operands, 2); break;
    case OP_LANDINGPAD: put_landing_pad(printer, inst, operands); break;
    case OP_CATCHPAD:
    case OP_CLEANUPPAD: put_funclet_pad(printer, operands); break;
    default: put_typed_list(printer, operands);
    }
}

void print_instruction(Printer *printer, Value value)
{
    const Function *function = printer->function;
    const Inst *inst = inst_at(function, value);
    IdSpan operands = operands_of(function, value);
    if (inst->type != VOID_TYPE) {
        put_value(printer, value);
        put(printer, " = ");
    }
    if (inst->opcode == OP_CALL && inst->tail_kind != TAIL_NONE) {
        put_string(printer->out, keyword_for(tail_keywords, inst->tail_kind));
        put(printer, " ");
    }
    put_spelling(printer->out, printer->names->opcodes[inst->opcode]);
    if (inst->flags & OPTIONAL_FLAGS)
        put_operation_flags(printer, inst->opcode, inst->flags);
    switch (inst->opcode) {
    case OP_LOAD:
    case OP_STORE:
    case OP_CMPXCHG:
    case OP_ATOMICRMW: put_access(printer, inst, operands); break;
    case OP_ALLOCA: put_alloca(printer, inst, operands.items[0]); break;
    case OP_FENCE: put_ordering(printer, inst); break;
    case OP_INVOKE ... OP_CALL: put_call(printer, value, inst); break;
    case OP_UNREACHABLE: break;
    default: put(printer, " "); put_plain_operands(printer, value, inst, operands);
    }
    if (location_of(function, value)) {
        put(printer, ", !dbg ");
        put_metadata(printer, location_of(function, value));
    }
    if (attachments_of(function, value))
        put_spelling(printer->out, spell_attachments(printer->names, attachments_of(function, value)));
}

/* ---- Blocks ---- */

static void put_record_node(Printer *printer, MetadataId node)
{
    put_metadata(printer, node);
    put(printer, ", ");
}

static void put_record(Printer *printer, RecordId id)
{
    const DebugRecord *record = &printer->function->records[id];
    put(printer, "    #");
    put_string(printer->out, keyword_for(record_keywords, record->kind));
    put(printer, "(");
    if (record->kind != RECORD_LABEL) {
        put_described_values(printer, record_values(printer->function, id), record->is_argument_list);
        put(printer, ", ");
    }
    put_record_node(printer, record->variable);
    if (record->kind != RECORD_LABEL)
        put_record_node(printer, record->expression);
    if (record->kind == RECORD_ASSIGN) {
        put_record_node(printer, record->assign_id);
        put_described_value(printer, record->address);
        put(printer, ", ");
        put_record_node(printer, record->address_expression);
    }
    put_metadata(printer, record->location);
    put(printer, ")\n");
}

static void put_block_header(Printer *printer, BlockId block)
{
    const Function *function = printer->function;
    Buffer *out = printer->out;
    bool is_entry = block == function->entry;
    if (is_entry && !block_at(function, block)->name)
        return;
    if (!is_entry)
        put(printer, "\n");
    Text label = text_after(printer->locals.blocks[block], strlen("%"));
    put_text(out, label);
    put(printer, ":");
    if (!is_entry) {
        memset(buffer_reserve(out, COMMENT_COLUMN), ' ', COMMENT_COLUMN);
        out->length += COMMENT_COLUMN - min_unsigned(label.length + 1, COMMENT_COLUMN - 1);
        IdSpan predecessors = predecessors_of(function, block);
        put(printer, predecessors.count ? "; preds = " : "; No predecessors!");
        for (uint32_t i = 0; i < predecessors.count; i++) {
            put_separator(printer, i);
            print_block_name(printer, predecessors.items[predecessors.count - 1 - i]);
        }
    }
    put(printer, "\n");
}

static void prefetch_spellings(const Printer *printer, Value inst)
{
    Value room[2 * PREFETCH_BATCH];
    IdSpan operands = prefetch_operand_batch(printer->function, inst, room);
    for_each (value, &operands)
        if (is_local(*value))
            __builtin_prefetch(printer->locals.values[*value].bytes);
}

void put_blocks(Printer *printer)
{
    const Function *function = printer->function;
    for_each_block (block, function) {
        put_block_header(printer, block);
        for_each_inst (inst, function, block) {
            if (starts_operand_batch(function, inst))
                prefetch_spellings(printer, inst);
            for_each_record (record, function, inst)
                put_record(printer, record);
            if (opcode_of(function, inst) == OP_AS_METADATA)
                continue;
            put(printer, "  ");
            print_instruction(printer, inst);
            put(printer, "\n");
            drain_if_long(printer);
        }
    }
}
