/* Copies types, constants, attributes and bodies from an input to the linked module, each once. */
#include "ir/call.h"
#include "ir/edit.h"
#include "ir/link/linker.h"
#include "ir/storage.h"

static IdSpan import_all(LinkInput *input, IdSpan ids, uint32_t (*import)(LinkInput *, uint32_t))
{
    uint32_t *copies = arena_array(input->linker->scratch, ids.count, sizeof *copies);
    for (uint32_t i = 0; i < ids.count; i++)
        copies[i] = import(input, ids.items[i]);
    return (IdSpan){copies, ids.count};
}

StringId import_string(LinkInput *input, StringId string)
{
    if (string && !input->strings[string])
        input->strings[string] = intern_string(input->linker->module, string_text(input->module, string));
    return input->strings[string];
}

/* ---- Types ---- */

static TypeId new_struct_named(Linker *linker, StringId wanted)
{
    StringId name = wanted;
    while (name && map_get(&linker->structs_by_name, name))
        name = intern_string(linker->module, arena_format(linker->scratch, TEXT_FORMAT ".%u",
                                                          TEXT_ARGUMENT(string_text(linker->module, wanted)),
                                                          linker->renamed_structs++));
    TypeId type = new_identified_struct(linker->module, name);
    if (name)
        map_put(linker->scratch, &linker->structs_by_name, name, type);
    return type;
}

/* Structs with the same body become one, under the first name. An opaque one is whichever has its name. */
static TypeId import_identified_struct(LinkInput *input, const Type *type, IdSpan members)
{
    Linker *linker = input->linker;
    StringId name = import_string(input, type->name);
    if (type->is_opaque) {
        TypeId namesake = name ? map_get(&linker->structs_by_name, name) : NO_TYPE;
        return namesake ? namesake : new_struct_named(linker, name);
    }
    TypeId *copy =
        map_slot(linker->scratch, &linker->structs_by_body, struct_type(linker->module, members, type->is_packed));
    if (!*copy) {
        *copy = new_struct_named(linker, name);
        define_struct(linker->module, *copy, type_at(linker->module, *copy)->name, members, type->is_packed);
    }
    return *copy;
}

static TypeId copy_type(LinkInput *input, TypeId id)
{
    Module *module = input->linker->module;
    const Type *type = type_at(input->module, id);
    IdSpan members = import_all(input, type_members(input->module, id), import_type);
    switch (type->kind) {
    case TYPE_INTEGER: return integer_type(module, type->width);
    case TYPE_POINTER: return pointer_type(module, type->address_space);
    case TYPE_VECTOR:
        return vector_type(module, import_type(input, type->element), (uint32_t)type->length, type->is_scalable);
    case TYPE_ARRAY: return array_type(module, import_type(input, type->element), type->length);
    case TYPE_FUNCTION: return function_type(module, import_type(input, type->result), members, type->is_vararg);
    case TYPE_TARGET:
        return target_type(module, import_string(input, type->name), members,
                           (IdSpan){type->members + type->member_count, (uint32_t)type->length});
    default:
        return type->is_identified ? import_identified_struct(input, type, members)
                                   : struct_type(module, members, type->is_packed);
    }
}

TypeId import_type(LinkInput *input, TypeId type)
{
    if (type <= PTR_TYPE)
        return type;
    if (!input->types[type])
        input->types[type] = copy_type(input, type);
    return input->types[type];
}

/* ---- Constants ---- */

/* A declaration may be in another address space than the definition. */
static Value import_address(LinkInput *input, Global *global, TypeId type)
{
    Module *module = input->linker->module;
    Value address = import_global(input, global)->value;
    Constant cast = {.kind = CONSTANT_EXPRESSION, .opcode = OP_ADDRSPACECAST, .type = type};
    return constant_at(module, address)->type == type ? address : intern_constant(module, cast, IDS(address));
}

Constant import_expression_head(LinkInput *input, const Constant *expression)
{
    Constant head = *expression;
    head.type = import_type(input, head.type);
    head.detail = import_type(input, head.detail);
    head.in_range_start = import_value(input, head.in_range_start);
    head.in_range_end = import_value(input, head.in_range_end);
    return head;
}

static Value copy_constant(LinkInput *input, const Constant *constant)
{
    Module *module = input->linker->module;
    Constant head = *constant;
    head.type = import_type(input, constant->type);
    switch (constant->kind) {
    case CONSTANT_INT:
    case CONSTANT_FLOAT: return number_constant(module, head.type, constant_words(constant));
    case CONSTANT_DATA: return data_constant(module, head.type, constant_data(constant));
    case CONSTANT_GLOBAL: return import_address(input, constant->global, head.type);
    case CONSTANT_METADATA: return metadata_constant(module, import_metadata(input, constant->detail));
    case CONSTANT_INLINE_ASM:
        head.detail = import_type(input, constant->detail);
        head.assembly = import_string(input, constant->assembly);
        head.constraints = import_string(input, constant->constraints);
        break;
    case CONSTANT_EXPRESSION: head = import_expression_head(input, constant); break;
    case CONSTANT_BLOCK_ADDRESS: /* A label means nothing in another module's body. */
        return intern_constant(
            module, head, IDS(import_own_definition(input, as_global(input->module, constant->operands[0]))->value));
    default: break;
    }
    return intern_constant(module, head, import_all(input, constant_operands(constant), import_value));
}

Value import_value(LinkInput *input, Value value)
{
    if (!is_constant(value))
        return value;
    Value *copy = &input->constants[value & ~CONSTANT_TAG];
    if (!*copy)
        *copy = copy_constant(input, constant_at(input->module, value));
    return *copy;
}

/* ---- Attributes and calls ---- */

static Attribute import_attribute(LinkInput *input, Attribute attribute)
{
    AttributePayload payload = attribute_info[attribute.kind].payload;
    attribute.key = import_string(input, attribute.key);
    if (attribute.kind == ATTR_STRING)
        attribute.value = import_string(input, (StringId)attribute.value);
    else if (payload == PAYLOAD_TYPE)
        attribute.value = import_type(input, (TypeId)attribute.value);
    else if (payload == PAYLOAD_RANGE || payload == PAYLOAD_RANGE_LIST)
        attribute.value = import_value(input, (Value)attribute.value);
    return attribute;
}

static AttributeSetId import_attribute_set(LinkInput *input, AttributeSetId id)
{
    if (id && !input->attribute_sets[id]) {
        const AttributeSet *set = attribute_set_at(input->module, id);
        Attribute *items = arena_array(input->linker->scratch, set->count, sizeof *items);
        for (uint64_t i = 0; i < set->count; i++)
            items[i] = import_attribute(input, set->items[i]);
        input->attribute_sets[id] = intern_attribute_set(input->linker->module, items, (uint32_t)set->count);
    }
    return input->attribute_sets[id];
}

AttributeListId import_attributes(LinkInput *input, AttributeListId id)
{
    if (id && !input->attribute_lists[id]) {
        const AttributeList *list = attribute_list_at(input->module, id);
        AttributeSetId function = import_attribute_set(input, list->function),
                       result = import_attribute_set(input, list->result);
        IdSpan parameters = import_all(input, (IdSpan){list->parameters, list->parameter_count}, import_attribute_set);
        input->attribute_lists[id] = intern_attribute_list(input->linker->module, function, result, parameters);
    }
    return input->attribute_lists[id];
}

static SignatureId import_signature(LinkInput *input, SignatureId id)
{
    if (!input->signatures[id]) {
        const Signature *signature = signature_at(input->module, id);
        Signature head = *signature;
        head.type = import_type(input, head.type);
        head.attributes = import_attributes(input, head.attributes);
        Bundle *bundles = arena_copy(input->linker->scratch, signature->bundles, head.bundle_count * sizeof *bundles);
        for (uint32_t i = 0; i < head.bundle_count; i++)
            bundles[i].tag = import_string(input, bundles[i].tag);
        input->signatures[id] = intern_signature(input->linker->module, head, bundles);
    }
    return input->signatures[id];
}

/* ---- Bodies ---- */

static void import_in_place(LinkInput *input, uint32_t *ids, uint32_t count, uint32_t (*import)(LinkInput *, uint32_t))
{
    for (uint32_t i = 0; ids && i < count; i++)
        ids[i] = import(input, ids[i]);
}

static void import_instruction(LinkInput *input, Function *function, Inst *inst)
{
    inst->type = import_type(input, inst->type);
    import_in_place(input, function->operands + inst->first_operand, inst->operand_count, import_value);
    if (inst->opcode == OP_GEP || inst->opcode == OP_ALLOCA)
        inst->element_type = import_type(input, inst->element_type);
    else if (is_call_opcode(inst->opcode))
        inst->signature = import_signature(input, inst->signature);
    else if (inst->opcode >= OP_LOAD && inst->opcode <= OP_ATOMICRMW && inst->sync_scope)
        inst->sync_scope =
            intern_sync_scope(function->module, import_string(input, sync_scope_name(input->module, inst->sync_scope)));
}

static void import_record(LinkInput *input, DebugRecord *record)
{
    MetadataId *nodes[] = {&record->variable, &record->expression, &record->location, &record->assign_id,
                           &record->address_expression};
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        *nodes[i] = import_metadata(input, *nodes[i]);
    record->address = import_value(input, record->address);
}

void import_body(LinkInput *input, const Function *body, Global *owner)
{
    Function *function = copy_body_arrays(body, input->linker->module, owner);
    for (Value value = 1; value < function->value_count; value++)
        import_instruction(input, function, &function->insts[value]);
    for (BlockId block = 1; block < function->block_count; block++)
        function->blocks[block].name = import_string(input, function->blocks[block].name);
    for (RecordId record = 1; record < function->record_count; record++)
        import_record(input, &function->records[record]);
    import_in_place(input, function->names, function->value_count, import_string);
    import_in_place(input, function->locations, function->value_count, import_metadata);
    import_in_place(input, function->attachments, function->value_count, import_attachments);
    import_in_place(input, function->record_values, function->record_value_count, import_value);
    compact_function(function, input->linker->scratch);
}
