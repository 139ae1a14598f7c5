/* Reads a block of metadata.
 *
 * Distinct nodes come first in the file and refer ahead all the time. They are patched at the block's end, so that what
 * they refer to is still interned. A uniqued node refers ahead only to close a cycle, and that reserves an id. */
#include "bitcode/decoder.h"

typedef struct {
    uint32_t node, index, operand; /* `node` and `operand` are numbers in the file. */
} Patch;

typedef struct {
    Decoder *decoder;
    Vec(Patch) patches;
    Map reserved; /* From number + 1 to id. */
    uint32_t reserved_count;
    MetadataId stand_in; /* Some node, which holds an operand's place until it is patched. */
    bool is_distinct;    /* Of the node being read. */
    IdVec operands;
} MetadataBlock;

static MetadataId numbered_metadata(const Decoder *decoder, uint64_t number)
{
    MetadataId metadata = decoder->metadata.items[checked_below(number, decoder->metadata.count, "a metadata node")];
    if (UNLIKELY(metadata & WRAPPED_TAG))
        damaged("a local value stands where metadata is needed");
    return metadata;
}

MetadataId numbered_node(const Decoder *decoder, uint64_t number)
{
    MetadataId node = numbered_metadata(decoder, number);
    if (UNLIKELY(metadata_kind(decoder->module, node) < MD_TUPLE))
        damaged("a string or a constant stands where a node is needed");
    return node;
}

/* `reference` is a number + 1, or 0. */
static void set_operand_reference(MetadataBlock *block, uint32_t index, uint64_t reference)
{
    Decoder *decoder = block->decoder;
    MetadataId operand = NO_METADATA;
    if (reference <= decoder->metadata.count) {
        operand = reference ? numbered_metadata(decoder, reference - 1) : NO_METADATA;
    } else if (block->is_distinct) {
        uint32_t number = (uint32_t)checked_below(reference - 1, UINT32_MAX, "a metadata node");
        vec_push(decoder->scratch, &block->patches, (Patch){decoder->metadata.count, index, number});
        operand = block->stand_in = block->stand_in ? block->stand_in : tuple_metadata(decoder->module, NO_IDS);
    } else {
        MetadataId *reserved = map_slot(decoder->scratch, &block->reserved, reference);
        if (!*reserved) {
            *reserved = reserve_metadata(decoder->module);
            block->reserved_count++;
        }
        operand = *reserved;
    }
    block->operands.items[index] = operand;
}

static void take_other_operands(MetadataBlock *block, Record *record)
{
    vec_reserve(block->decoder->scratch, &block->operands, (uint64_t)block->operands.count + fields_left(record));
    while (fields_left(record))
        set_operand_reference(block, block->operands.count++, take_field(record));
}

static void define_next(Decoder *decoder, MetadataId metadata)
{
    vec_push(decoder->arena, &decoder->metadata, metadata);
}

static void define_next_node(MetadataBlock *block, MetadataKind kind, const uint64_t *numbers, uint32_t number_count)
{
    Decoder *decoder = block->decoder;
    NodeParts parts = {kind, block->is_distinct, SPAN_OF(&block->operands), numbers, number_count};
    MetadataId node = block->reserved_count ? map_get(&block->reserved, decoder->metadata.count + 1) : NO_METADATA;
    if (node) {
        define_node(decoder->module, node, parts);
        block->reserved_count--;
    }
    define_next(decoder, node ? node : make_node(decoder->module, parts));
}

/* ---- Specialized nodes ---- */

static void take_integer_operand(MetadataBlock *block, Record *record, uint32_t index, TypeId type, uint64_t words)
{
    Value integer = take_wide_integer(block->decoder, record, type, words);
    block->operands.items[index] = constant_metadata(block->decoder->module, integer);
}

static void take_slot(MetadataBlock *block, Record *record, uint32_t slot, uint64_t *numbers, bool has_plain_sizes)
{
    Module *module = block->decoder->module;
    uint32_t index = slot & SLOT_INDEX_MASK;
    if (slot - index == SLOT_OTHER_OPERANDS) {
        take_other_operands(block, record);
        return;
    }
    uint64_t field = take_field(record);
    switch (slot - index) {
    case SLOT_SIZE:
        if (!has_plain_sizes)
            set_operand_reference(block, index, field);
        else if (field)
            block->operands.items[index] = constant_metadata(module, int_constant(module, I64_TYPE, field));
        break;
    case SLOT_OPERAND:
    case SLOT_SOLID_OPERAND: set_operand_reference(block, index, field + (slot - index == SLOT_SOLID_OPERAND)); break;
    case SLOT_NUMBER: numbers[index] = field; break;
    case SLOT_OPTIONAL_32:
    case SLOT_OPTIONAL_64: numbers[index] = (uint32_t)(field + 1); break;
    case SLOT_LANGUAGE:
        numbers[field >> 63 ? DN_UNIT_LANGUAGE_NAME : DN_UNIT_LANGUAGE] = (field & UINT16_MAX) + 1;
        break;
    case SLOT_COUNTED_INTEGER:
        take_integer_operand(block, record, index, checked_integer_type(module, (uint32_t)field), field >> 32);
        break;
    case SLOT_ENUMERATOR:
        set_operand_reference(block, DI_ENUMERATOR_NAME, take_field(record));
        take_integer_operand(block, record, DI_ENUMERATOR_VALUE, checked_integer_type(module, field),
                             fields_left(record));
        break;
    default: break;
    }
}

/* What text could not spell is refused here, so that later code may rely on the schema. */
static void check_fields(const MetadataBlock *block, const NodeSchema *schema, uint64_t *numbers)
{
    for (const DebugField *field = schema->fields, *end = field + schema->field_count; field != end; field++) {
        bool fits = true;
        if (field->flavour == FIELD_STRING) {
            MetadataId operand = block->operands.items[field->index];
            fits = !operand || metadata_kind(block->decoder->module, operand) == MD_STRING;
            if (fits && !(field->traits & FIELD_KEEPS_EMPTY) && !metadata_text(block->decoder->module, operand).length)
                block->operands.items[field->index] = NO_METADATA;
        } else if (field->flavour == FIELD_SIGNED) {
            numbers[field->index] = (uint64_t)(int32_t)numbers[field->index];
        } else if (!is_operand_field(field) && !(field->traits & FIELD_PACKED)) {
            fits = numbers[field->index] <= low_bits(field->bits) + !!(field->traits & FIELD_OPTIONAL);
        }
        if (!fits)
            damaged("the `%s` of a !%s is malformed", field->name, schema->keyword);
    }
}

static MetadataKind kind_of_code(uint32_t code)
{
    for (unsigned kind = MD_LOCATION; kind < MD_KIND_COUNT; kind++)
        if (node_layouts[kind].code == code)
            return kind;
    damaged("metadata has the unknown code %u", code);
}

static void decode_specialized_node(MetadataBlock *block, Record *record)
{
    MetadataKind kind = kind_of_code(record->code);
    const NodeLayout *layout = &node_layouts[kind];
    const NodeSchema *schema = &node_schemas[kind];
    uint64_t header = take_field(record), numbers[MAX_NODE_NUMBERS];
    if ((header & layout->version) != layout->version)
        damaged("a !%s has a form from before LLVM 14", schema->keyword);
    block->is_distinct = header & 1;
    block->operands.count = schema->operand_count;
    if (kind == MD_EXPRESSION) {
        define_next_node(block, kind, record->fields + 1, fields_left(record));
        return;
    }
    set_default_fields(block->decoder->module, kind, block->operands.items, numbers);
    if (layout->header_number)
        numbers[layout->header_number - 1] = header >> 1 & 1;
    for (const uint16_t *slot = layout->slots; *slot != SLOT_END && fields_left(record); slot++)
        take_slot(block, record, *slot, numbers, !(header & layout->size_bit));
    check_fields(block, schema, numbers);
    define_next_node(block, kind, numbers, schema->number_count);
}

/* ---- Strings, values and names ---- */

/* The blob holds the lengths, packed in bits, and then the characters. */
static void decode_strings(Decoder *decoder, Record *record)
{
    uint64_t count = take_field(record), offset = take_below(record, record->blob.length + 1, "the start of strings");
    checked_below(count, offset * 8 / 6 + 1, "a count of strings");
    BitCursor lengths = {.file = {record->blob.bytes, offset}};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t length =
            checked_below(read_small_number(&lengths), record->blob.length - offset + 1, "a string's length");
        define_next(decoder, string_metadata(decoder->module, (Text){record->blob.bytes + offset, length}));
        offset += length;
    }
}

static void define_wrapped(Decoder *decoder, uint32_t first, bool is_list)
{
    if (!decoder->stage)
        damaged("a function's metadata stands outside it");
    define_next(decoder, WRAPPED_TAG | decoder->wrapped.count);
    vec_push(decoder->arena, &decoder->wrapped, (WrappedValues){first, decoder->wrapped_values.count - first, is_list});
}

static void decode_value_metadata(Decoder *decoder, Record *record)
{
    take_type(decoder, record);
    Value value = numbered_value(decoder, take_field(record));
    if (is_constant(value)) {
        define_next(decoder, constant_metadata(decoder->module, value));
        return;
    }
    vec_push(decoder->arena, &decoder->wrapped_values, value);
    define_wrapped(decoder, decoder->wrapped_values.count - 1, false);
}

static void decode_argument_list(Decoder *decoder, Record *record)
{
    uint32_t first = decoder->wrapped_values.count;
    while (fields_left(record)) {
        MetadataId entry = decoder->metadata.items[take_below(record, decoder->metadata.count, "a metadata node")];
        const WrappedValues *local = entry & WRAPPED_TAG ? &decoder->wrapped.items[entry - WRAPPED_TAG] : NULL;
        if (local ? local->is_list : metadata_kind(decoder->module, entry) != MD_CONSTANT)
            damaged("a !DIArgList holds something other than a value");
        vec_push(decoder->arena, &decoder->wrapped_values,
                 local ? decoder->wrapped_values.items[local->first] : metadata_value(decoder->module, entry));
    }
    define_wrapped(decoder, first, true);
}

static void decode_named_list(Decoder *decoder, BitCursor *cursor)
{
    Record *record = &decoder->bits.record;
    Text name = take_rest_as_text(record);
    if (decoder->stage || name.length == 0)
        damaged("named metadata is malformed");
    NamedMetadata *named = get_named_metadata(decoder->module, name);
    if (!next_record(&decoder->bits, cursor) || record->code != META_NAMED_LIST)
        damaged("named metadata is malformed");
    while (fields_left(record))
        vec_push(&decoder->module->arena, &named->operands, numbered_node(decoder, take_field(record)));
}

AttachmentsId take_attachments(Decoder *decoder, Record *record)
{
    ArenaMark start = arena_mark(decoder->scratch);
    uint32_t count = fields_left(record) / 2;
    Attachment *items = arena_array(decoder->scratch, count, sizeof *items);
    for (uint32_t i = 0; i < count; i++) {
        items[i].kind = map_get(&decoder->attachment_kinds, take_below(record, UINT32_MAX, "a kind of attachment") + 1);
        if (!items[i].kind)
            damaged("an attachment is of a kind that has no name");
        items[i].node = numbered_node(decoder, take_field(record));
    }
    AttachmentsId list = intern_attachments(decoder->module, items, count);
    arena_release(decoder->scratch, start);
    return list;
}

static void decode_global_attachments(Decoder *decoder, Record *record)
{
    Global *global = as_global(decoder->module, numbered_value(decoder, take_field(record)));
    if (!global || decoder->stage || global->kind == GLOBAL_ALIAS)
        damaged("metadata is attached to something that cannot have it");
    global->attachments = take_attachments(decoder, record);
}

void decode_attachment_kinds(Decoder *decoder, BitCursor cursor)
{
    Record *record = &decoder->bits.record;
    while (next_record(&decoder->bits, &cursor)) {
        if (record->code != META_KIND)
            continue;
        uint64_t number = take_below(record, UINT32_MAX, "a kind of attachment");
        StringId name = intern_string(decoder->module, take_rest_as_text(record));
        map_put(decoder->arena, &decoder->attachment_kinds, number + 1, name);
    }
}

void decode_metadata(Decoder *decoder, BitCursor cursor)
{
    MetadataBlock block = {.decoder = decoder};
    vec_reserve(decoder->scratch, &block.operands, MAX_NODE_OPERANDS);
    Record *record = &decoder->bits.record;
    while (next_record(&decoder->bits, &cursor)) {
        switch (record->code) {
        case META_STRINGS: decode_strings(decoder, record); break;
        case META_VALUE: decode_value_metadata(decoder, record); break;
        case META_ARGUMENT_LIST: decode_argument_list(decoder, record); break;
        case META_TUPLE:
        case META_DISTINCT_TUPLE:
            block.is_distinct = record->code == META_DISTINCT_TUPLE;
            block.operands.count = 0;
            take_other_operands(&block, record);
            define_next_node(&block, MD_TUPLE, NULL, 0);
            break;
        case META_NAME: decode_named_list(decoder, &cursor); break;
        case META_GLOBAL_ATTACHMENT: decode_global_attachments(decoder, record); break;
        case META_INDEX_OFFSET:
        case META_INDEX: break;
        default: decode_specialized_node(&block, record);
        }
    }
    if (block.reserved_count)
        damaged("a metadata node is used and never defined");
    for_each (patch, &block.patches)
        set_node_operand(decoder->module, decoder->metadata.items[patch->node], patch->index,
                         numbered_node(decoder, patch->operand));
}
