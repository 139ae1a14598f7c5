/* Writes a function's block: all but the instructions themselves. The function is compact, so ids are in order. */
#include "bitcode/body_encoder.h"

enum { BODY_ID_WIDTH = 5 };
enum { VALUE_NAME_FORM, BLOCK_NAME_FORM, NAME_FORM_COUNT };

static const RecordForm name_forms[] = {
    [VALUE_NAME_FORM] = FORM(CODE_VALUE_NAME, SMALL, ARRAY_OF(FIXED(7))),
    [BLOCK_NAME_FORM] = FORM(CODE_BLOCK_NAME, SMALL, ARRAY_OF(FIXED(7))),
};

static const RecordForm attachment_form = FORM(META_ATTACHMENT, SMALL, SMALL, SMALL);

static void share_forms(BitWriter *bits, BlockKind kind, const RecordForm *forms, uint32_t count)
{
    add_field(bits, kind);
    emit_record(bits, INFO_SET_BLOCK);
    define_forms(bits, forms, count);
}

void encode_block_info(Encoder *encoder)
{
    OpenBlock block = open_block(&encoder->bits, BLOCK_INFO, TOP_LEVEL_ID_WIDTH);
    share_forms(&encoder->bits, BLOCK_FUNCTION, body_forms, BODY_FORM_COUNT);
    share_forms(&encoder->bits, BLOCK_NAMES, name_forms, NAME_FORM_COUNT);
    share_forms(&encoder->bits, BLOCK_ATTACHMENTS, &attachment_form, 1);
    close_block(&encoder->bits, block);
}

/* ---- Local values as metadata. They are declared in a block before the instructions. ---- */

static uint32_t metadata_number_of(const BodyEncoder *body, Value value)
{
    const Encoder *encoder = body->encoder;
    return is_constant(value) ? number_in(&encoder->numbering->metadata, value_as_metadata(encoder->module, value))
                              : body->wrappers[value] - 1;
}

static void wrap_value(BodyEncoder *body, Value value)
{
    if (!is_local(value) || body->wrappers[value])
        return;
    add_type(body->encoder, type_of(body->function, value));
    add_field(&body->encoder->bits, body->numbers[value]);
    emit_record(&body->encoder->bits, META_VALUE);
    body->wrappers[value] = ++body->next_metadata;
}

/* Such a record names its value as an instruction would, with no wrapper. */
static bool is_simple_record(const Function *function, const DebugRecord *record, Value inst)
{
    if (record->kind != RECORD_VALUE || record->is_argument_list)
        return false;
    Value value = function->record_values[record->first_value];
    return is_local(value) && value < inst;
}

static void wrap_record_values(BodyEncoder *body, RecordId id)
{
    IdSpan values = record_values(body->function, id);
    for_each (value, &values)
        wrap_value(body, *value);
    wrap_value(body, body->function->records[id].address);
    if (!body->function->records[id].is_argument_list)
        return;
    for_each (value, &values)
        add_field(&body->encoder->bits, metadata_number_of(body, *value));
    emit_record(&body->encoder->bits, META_ARGUMENT_LIST);
    body->list_numbers[id] = body->next_metadata++;
}

static void encode_wrappers(BodyEncoder *body)
{
    const Function *function = body->function;
    body->wrappers = arena_zeroed(body->encoder->scratch, function->value_count, sizeof(uint32_t));
    body->list_numbers = arena_array(body->encoder->scratch, function->record_count, sizeof(uint32_t));
    body->next_metadata = body->encoder->numbering->metadata.order.count;
    OpenBlock block = open_block(&body->encoder->bits, BLOCK_METADATA, TOP_LEVEL_ID_WIDTH);
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++) {
        if (opcode_of(function, inst) == OP_AS_METADATA) {
            wrap_value(body, operand(function, inst, 0));
            body->numbers[inst] = metadata_number_of(body, operand(function, inst, 0));
        }
        for_each_record (record, function, inst)
            if (!is_simple_record(function, &function->records[record], inst))
                wrap_record_values(body, record);
    }
    close_block(&body->encoder->bits, block);
}

/* ---- Debug info. It follows the instruction that it belongs to. ---- */

static void encode_location(Encoder *encoder, MetadataId id, MetadataId previous)
{
    if (id == previous) {
        emit_in_form(&encoder->bits, body_forms, SAME_LOCATION_FORM);
        return;
    }
    const Listing *metadata = &encoder->numbering->metadata;
    const Metadata *location = metadata_at(encoder->module, id);
    const MetadataId *operands = node_operands(location).items;
    const uint64_t *numbers = location->numbers;
    ADD_FIELDS(encoder, numbers[LOCATION_LINE], numbers[LOCATION_COLUMN],
               reference_to(metadata, operands[LOCATION_SCOPE]), reference_to(metadata, operands[LOCATION_INLINED_AT]),
               numbers[LOCATION_IS_IMPLICIT], numbers[LOCATION_ATOM_GROUP], numbers[LOCATION_ATOM_RANK]);
    emit_in_form(&encoder->bits, body_forms, LOCATION_FORM);
}

static void encode_debug_record(BodyEncoder *body, RecordId id, Value inst)
{
    Encoder *encoder = body->encoder;
    const Listing *metadata = &encoder->numbering->metadata;
    const DebugRecord *record = &body->function->records[id];
    const Value *values = record_values(body->function, id).items;
    ADD_FIELDS(encoder, number_in(metadata, record->location), number_in(metadata, record->variable));
    if (is_simple_record(body->function, record, inst)) {
        ADD_FIELDS(encoder, number_in(metadata, record->expression), body->next_number - body->numbers[values[0]]);
        emit_in_form(&encoder->bits, body_forms, DEBUG_VALUE_FORM);
        return;
    }
    if (record->kind != RECORD_LABEL)
        ADD_FIELDS(encoder, number_in(metadata, record->expression),
                   record->is_argument_list ? body->list_numbers[id] : metadata_number_of(body, values[0]));
    if (record->kind == RECORD_ASSIGN)
        ADD_FIELDS(encoder, number_in(metadata, record->assign_id), number_in(metadata, record->address_expression),
                   metadata_number_of(body, record->address));
    emit_record(&encoder->bits, debug_record_codes[record->kind]);
}

/* ---- The block ---- */

static inline bool has_number(const Inst *inst)
{
    return inst->type != VOID_TYPE && inst->opcode != OP_AS_METADATA;
}

/* Returns whether any value is an OP_AS_METADATA. */
static bool number_values(BodyEncoder *body)
{
    const Function *function = body->function;
    uint32_t next = body->encoder->numbering->values.order.count;
    bool has_wrappers = false;
    body->next_number = next + function->argument_count;
    body->numbers = arena_array(body->encoder->scratch, function->value_count, sizeof(uint32_t));
    for (Value value = 1; value < function->value_count; value++) {
        body->numbers[value] = next;
        next += has_number(&function->insts[value]);
        has_wrappers |= function->insts[value].opcode == OP_AS_METADATA;
    }
    return has_wrappers;
}

static void encode_instructions(BodyEncoder *body)
{
    const Function *function = body->function;
    MetadataId previous_location = NO_METADATA;
    Value unrecorded = function->argument_count + 1; /* The records of an OP_AS_METADATA go with what follows it. */
    for (Value inst = unrecorded; inst < function->value_count; inst++) {
        assert(function->insts[inst].block == function->insts[inst - 1].block + !function->insts[inst].previous);
        if (UNLIKELY(function->insts[inst].opcode == OP_AS_METADATA))
            continue;
        encode_instruction(body, inst);
        body->next_number += has_number(&function->insts[inst]);
        MetadataId location = location_of(function, inst);
        if (location) {
            encode_location(body->encoder, location, previous_location);
            previous_location = location;
        }
        for (; function->first_records && unrecorded <= inst; unrecorded++)
            for_each_record (record, function, unrecorded)
                encode_debug_record(body, record, unrecorded);
    }
}

static void encode_name(Encoder *encoder, uint32_t form, uint32_t number, StringId name)
{
    add_field(&encoder->bits, number);
    add_string(encoder, name);
    emit_in_form(&encoder->bits, name_forms, form);
}

/* Names that repeat are written as they are: a reader makes them unique. */
static void encode_names(BodyEncoder *body)
{
    const Function *function = body->function;
    bool has_names = function->names;
    for (BlockId block = 1; !has_names && block < function->block_count; block++)
        has_names = function->blocks[block].name;
    if (!has_names)
        return;
    OpenBlock names = open_block(&body->encoder->bits, BLOCK_NAMES, MODULE_ID_WIDTH);
    for (Value value = 1; function->names && value < function->value_count; value++)
        if (function->names[value] && has_number(&function->insts[value]))
            encode_name(body->encoder, VALUE_NAME_FORM, body->numbers[value], function->names[value]);
    for (BlockId block = 1; block < function->block_count; block++)
        if (function->blocks[block].name)
            encode_name(body->encoder, BLOCK_NAME_FORM, block - 1, function->blocks[block].name);
    close_block(&body->encoder->bits, names);
}

static void encode_attachments(Encoder *encoder, const Function *function)
{
    OpenBlock block = open_block(&encoder->bits, BLOCK_ATTACHMENTS, MODULE_ID_WIDTH);
    if (function->global->attachments) {
        add_attachments(encoder, function->global->attachments);
        emit_record(&encoder->bits, META_ATTACHMENT);
    }
    uint32_t index = 0;
    for (Value inst = function->argument_count + 1; function->attachments && inst < function->value_count; inst++) {
        if (function->attachments[inst]) {
            add_field(&encoder->bits, index);
            add_attachments(encoder, function->attachments[inst]);
            emit_in_form(&encoder->bits, &attachment_form, 0);
        }
        index += function->insts[inst].opcode != OP_AS_METADATA;
    }
    close_block(&encoder->bits, block);
}

void encode_body(Encoder *encoder, const Function *function)
{
    ArenaMark start = arena_mark(encoder->scratch);
    BodyEncoder body = {.encoder = encoder, .function = function};
    OpenBlock block = open_block(&encoder->bits, BLOCK_FUNCTION, BODY_ID_WIDTH);
    add_field(&encoder->bits, function->block_count - 1);
    emit_record(&encoder->bits, FN_BLOCK_COUNT);
    if (number_values(&body) || function->first_records)
        encode_wrappers(&body);
    encode_instructions(&body);
    encode_names(&body);
    if (function->attachments || function->global->attachments)
        encode_attachments(encoder, function);
    close_block(&encoder->bits, block);
    arena_release(encoder->scratch, start);
}
