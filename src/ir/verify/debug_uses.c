/* How a module uses its debug info: attachments to globals, the locations of instructions, and debug records. */
#include "ir/debug_schema.h"
#include "ir/verify/checker.h"

/* One step outward: from a location to where it was inlined or else to its scope, and from a block to its parent. */
static MetadataId outer_node(const Module *module, MetadataId node)
{
    MetadataKind kind = metadata_kind(module, node);
    if (kind == MD_LEXICAL_BLOCK || kind == MD_LEXICAL_BLOCK_FILE)
        return metadata_operand(module, node, DI_SCOPE_PARENT);
    if (kind != MD_LOCATION)
        return NO_METADATA;
    const MetadataId *operands = node_operands(metadata_at(module, node)).items;
    return operands[LOCATION_INLINED_AT] ? operands[LOCATION_INLINED_AT] : operands[LOCATION_SCOPE];
}

MetadataId subprogram_of(Checker *checker, MetadataId start)
{
    const Module *module = checker->module;
    uint32_t steps_left = interner_count(&module->metadata);
    MetadataId end = start, found = NO_METADATA;
    while (end && metadata_kind(module, end) != MD_SUBPROGRAM && !(found = map_get(&checker->subprograms, end))) {
        require(steps_left-- > 0, "a scope or an inlined location cannot be within itself");
        end = outer_node(module, end);
    }
    found = found ? found : end;
    for (MetadataId node = start; found && node != end; node = outer_node(module, node))
        map_put(checker->scratch, &checker->subprograms, node, found);
    return found;
}

void verify_fragment(const Module *module, MetadataId variable, MetadataId expression)
{
    if (!expression)
        return;
    const Metadata *node = metadata_at(module, expression);
    uint32_t index = 0;
    while (index < node->number_count && node->numbers[index] != DW_OP_LLVM_fragment)
        index += 1 + operation_argument_count(node->numbers[index]);
    uint64_t whole = index + 3 == node->number_count ? variable_size_in_bits(module, variable) : 0;
    if (whole == 0)
        return;
    uint64_t offset = node->numbers[index + 1], size = node->numbers[index + 2];
    require(size < whole && offset <= whole - size, "a fragment must be a proper part of its variable");
}

typedef struct {
    Checker *checker;
    const Module *module;
    const Function *function;
    MetadataId subprogram;
    MetadataId last_outer; /* Neighbouring locations mostly share it, and need no second look. */
    Map parameters;        /* From position to variable. */
} Uses;

static void require_kind(const Uses *uses, MetadataId node, MetadataKind kind)
{
    require(metadata_kind(uses->module, node) == kind, "a %s is needed here", node_schemas[kind].keyword);
    refer_to_node(uses->checker, node);
}

static MetadataId own_subprogram(const Uses *uses, MetadataId location)
{
    return subprogram_of(uses->checker, metadata_operand(uses->module, location, LOCATION_SCOPE));
}

static void verify_location(Uses *uses, MetadataId location)
{
    require_kind(uses, location, MD_LOCATION);
    if (metadata_at(uses->module, location)->numbers[LOCATION_ATOM_GROUP])
        require(metadata_number(uses->module, own_subprogram(uses, location), DN_SUBPROGRAM_KEY_INSTRUCTIONS),
                "an atomGroup needs a function with keyInstructions");
    MetadataId outer = outer_node(uses->module, location);
    if (!uses->subprogram || outer == uses->last_outer)
        return;
    require(subprogram_of(uses->checker, outer) == uses->subprogram, "a location belongs to another function");
    uses->last_outer = outer;
}

static void verify_recorded_value(const Uses *uses, Value value)
{
    if (!is_constant(value))
        require(value && value < uses->function->value_count, "a debug record lacks its value");
    else if (is_constant_kind(uses->module, value, CONSTANT_METADATA))
        require(is_node(uses->module, constant_at(uses->module, value)->detail),
                "a debug record takes a value or a node");
    if (is_constant(value))
        verify_constant(uses->checker, value);
}

static void verify_parameter(Uses *uses, const DebugRecord *record)
{
    uint64_t position = metadata_number(uses->module, record->variable, DN_LOCAL_ARGUMENT);
    if (!position || !uses->subprogram || metadata_operand(uses->module, record->location, LOCATION_INLINED_AT))
        return;
    uint32_t *variable = map_slot(uses->checker->scratch, &uses->parameters, position);
    require(!*variable || *variable == record->variable, "two variables describe the same parameter");
    *variable = record->variable;
}

static void verify_entry_value(const Uses *uses, const DebugRecord *record, Value value)
{
    const Metadata *expression = metadata_at(uses->module, record->expression);
    if (expression->number_count == 0 || expression->numbers[0] != DW_OP_LLVM_entry_value)
        return;
    require(
        is_undef_or_poison(uses->module, value) ||
            (is_argument(uses->function, value) && list_has(uses->module, uses->function->global->attributes,
                                                            (AttributePlace)argument_index(value), ATTR_SWIFTASYNC)),
        "an entry value must be of a swiftasync parameter");
}

static void verify_record(Uses *uses, RecordId id)
{
    const Module *module = uses->module;
    const DebugRecord *record = &uses->function->records[id];
    verify_location(uses, record->location);
    require_kind(uses, record->variable, record->kind == RECORD_LABEL ? MD_LABEL : MD_LOCAL_VARIABLE);
    require(subprogram_of(uses->checker, metadata_operand(module, record->variable, DI_VARIABLE_SCOPE)) ==
                own_subprogram(uses, record->location),
            "a debug record's variable and location belong to different functions");
    if (record->kind == RECORD_LABEL)
        return;
    require_kind(uses, record->expression, MD_EXPRESSION);
    IdSpan values = record_values(uses->function, id);
    for_each (value, &values)
        verify_recorded_value(uses, *value);
    if (!record->is_argument_list) {
        require(values.count == 1, "a debug record takes one value, or a list");
        TypeId type = uses->checker->is_between_passes ? PTR_TYPE : type_of(uses->function, values.items[0]);
        require(record->kind != RECORD_DECLARE || type == METADATA_TYPE || is_pointer_type(module, type) ||
                    is_integer_type(module, type),
                "#dbg_declare takes an address");
        verify_entry_value(uses, record, values.items[0]);
    }
    if (record->kind == RECORD_ASSIGN) {
        require_kind(uses, record->assign_id, MD_ASSIGN_ID);
        require_kind(uses, record->address_expression, MD_EXPRESSION);
        verify_recorded_value(uses, record->address);
    }
    if (!(metadata_number(module, record->variable, DN_LOCAL_FLAGS) & DIFlagArtificial))
        verify_fragment(module, record->variable, record->expression);
    verify_parameter(uses, record);
}

static void verify_attached_debug_info(Uses *uses, Value inst)
{
    const Function *function = uses->function;
    Opcode opcode = opcode_of(function, inst);
    MetadataId assign_id = attachment_of(function, inst, ATTACH_ASSIGN_ID);
    if (assign_id) {
        require_kind(uses, assign_id, MD_ASSIGN_ID);
        require(opcode == OP_ALLOCA || opcode == OP_STORE || intrinsic_of(function, inst),
                "!DIAssignID belongs on an alloca, a store or an intrinsic");
    }
    IdSpan hints = node_items(uses->module, attachment_of(function, inst, ATTACH_LOOP));
    for_each (hint, &hints)
        if (metadata_kind(uses->module, *hint) == MD_LOCATION)
            verify_location(uses, *hint);
}

/* Inlining gives the callee's locations the call's as where they were inlined, so there must be one. */
static void verify_call_without_location(const Uses *uses, Value call)
{
    const Global *callee = called_function(uses->function, call);
    require(!callee || !callee->body || is_interposable(uses->module, callee) ||
                !find_attachment(uses->module, callee->attachments, ATTACH_DBG),
            "a call between functions with debug info needs a location");
}

void verify_debug_uses(Checker *checker)
{
    const Function *function = checker->function;
    Uses uses = {checker, checker->module, function,
                 .subprogram = find_attachment(checker->module, function->global->attachments, ATTACH_DBG)};
    if (!uses.subprogram && !function->locations && !function->first_records)
        return;
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            checker->inst = inst;
            if (location_of(function, inst))
                verify_location(&uses, location_of(function, inst));
            else if (uses.subprogram && is_call(function, inst))
                verify_call_without_location(&uses, inst);
            if (attachments_of(function, inst))
                verify_attached_debug_info(&uses, inst);
            for_each_record (record, function, inst)
                verify_record(&uses, record);
        }
}

static void verify_global_debug_info(Checker *checker, const Global *global, BitSet *described_bodies)
{
    const Module *module = checker->module;
    Attachments attachments = attachments_at(module, global->attachments);
    uint32_t count = 0;
    for_each (attachment, &attachments) {
        if (attachment->kind != ATTACH_DBG)
            continue;
        const Metadata *node = metadata_at(module, attachment->node);
        if (global->kind != GLOBAL_FUNCTION) {
            require(node->kind == MD_GLOBAL_VARIABLE_EXPRESSION,
                    "a variable's !dbg must be a DIGlobalVariableExpression");
            continue;
        }
        require(node->kind == MD_SUBPROGRAM && ++count == 1, "a function can have one !dbg, which is a DISubprogram");
        require(node->is_distinct == (global->body != NULL), "a function's !dbg is distinct exactly if it has a body");
        require(!global->body || bitset_add(described_bodies, attachment->node), "two functions have the same !dbg");
    }
}

void verify_debug_roots(Checker *checker)
{
    const Module *module = checker->module;
    BitSet described_bodies = bitset_new(checker->scratch, interner_count(&module->metadata));
    for_each (global, &module->globals) {
        checker->global = *global;
        if (!(*global)->is_erased)
            verify_global_debug_info(checker, *global, &described_bodies);
    }
    checker->global = NULL;
    for_each (named, &module->named_metadata) {
        Text name = string_text(module, named->name);
        bool lists_units = text_is(name, "llvm.dbg.cu");
        require(lists_units || !text_starts_with(name, TEXT("llvm.dbg.")), "!%s has no meaning", name.bytes);
        for_each (operand, &named->operands) {
            refer_to_node(checker, checker->node = *operand);
            require(!lists_units || metadata_kind(module, *operand) == MD_COMPILE_UNIT,
                    "!llvm.dbg.cu must list compile units");
        }
    }
}
