/* Writes the module's metadata: the kinds of attachment, the strings and nodes, and what names them. */
#include "bitcode/encoder.h"

enum { STRINGS_FORM, LOCATION_FORM, METADATA_FORM_COUNT };

static void add_reference(Encoder *encoder, MetadataId metadata)
{
    add_field(&encoder->bits, reference_to(&encoder->numbering->metadata, metadata));
}

static uint32_t width_of_integer(const Module *module, MetadataId integer)
{
    return integer_width(module, constant_at(module, metadata_value(module, integer))->type);
}

static void add_counted_integer(Encoder *encoder, MetadataId integer)
{
    uint32_t head_at = encoder->bits.fields.count;
    add_field(&encoder->bits, 0);
    uint32_t count = add_integer_words(encoder, metadata_value(encoder->module, integer));
    encoder->bits.fields.items[head_at] = key_pair(count, width_of_integer(encoder->module, integer));
}

static inline void add_slot(Encoder *encoder, const Metadata *node, uint32_t slot)
{
    BitWriter *bits = &encoder->bits;
    uint32_t index = slot & SLOT_INDEX_MASK;
    const MetadataId *operands = node_operands(node).items;
    const uint64_t *numbers = node->numbers;
    switch (slot - index) {
    case SLOT_OPERAND:
    case SLOT_SIZE: add_reference(encoder, operands[index]); break;
    case SLOT_SOLID_OPERAND: add_field(bits, number_in(&encoder->numbering->metadata, operands[index])); break;
    case SLOT_NUMBER: add_field(bits, numbers[index]); break;
    case SLOT_OPTIONAL_32: add_field(bits, (uint32_t)(numbers[index] - 1)); break;
    case SLOT_OPTIONAL_64: add_field(bits, numbers[index] - 1); break;
    case SLOT_LANGUAGE:
        add_field(bits, numbers[DN_UNIT_LANGUAGE_NAME] ? (numbers[DN_UNIT_LANGUAGE_NAME] - 1) | UINT64_C(1) << 63
                                                       : numbers[DN_UNIT_LANGUAGE] - 1);
        break;
    case SLOT_COUNTED_INTEGER: add_counted_integer(encoder, operands[index]); break;
    case SLOT_ENUMERATOR:
        add_field(bits, width_of_integer(encoder->module, operands[DI_ENUMERATOR_VALUE]));
        add_reference(encoder, operands[DI_ENUMERATOR_NAME]);
        add_integer_words(encoder, metadata_value(encoder->module, operands[DI_ENUMERATOR_VALUE]));
        break;
    case SLOT_OTHER_OPERANDS:
        for (uint32_t i = index; i < node->operand_count; i++)
            add_reference(encoder, operands[i]);
        break;
    case SLOT_ALL_NUMBERS: add_fields(encoder, numbers, node->number_count); break;
    default: add_field(bits, 0);
    }
}

/* Adds the fields, and returns the code. */
static uint32_t gather_node(Encoder *encoder, const Metadata *node)
{
    if (node->kind == MD_CONSTANT) {
        add_typed_constant(encoder, node->constant);
        return META_VALUE;
    }
    if (node->kind == MD_TUPLE) {
        add_slot(encoder, node, SLOT_OTHER_OPERANDS);
        return node->is_distinct ? META_DISTINCT_TUPLE : META_TUPLE;
    }
    const NodeLayout *layout = &node_layouts[node->kind];
    uint64_t flag = layout->header_number ? node->numbers[layout->header_number - 1] : 0;
    add_field(&encoder->bits, node->is_distinct | flag << 1 | layout->version | layout->size_bit);
    for (const uint16_t *slot = layout->slots; *slot != SLOT_END; slot++)
        add_slot(encoder, node, *slot);
    return layout->code;
}

static void encode_strings(Encoder *encoder, IdSpan strings)
{
    BitWriter blob = {.buffer.arena = encoder->scratch};
    for_each (string, &strings)
        emit_small_number(&blob, metadata_text(encoder->module, *string).length);
    align_to_word(&blob);
    ADD_FIELDS(encoder, strings.count, blob.buffer.length);
    for_each (string, &strings)
        put_text(&blob.buffer, metadata_text(encoder->module, *string));
    emit_with_blob(&encoder->bits, STRINGS_FORM, buffer_text(&blob.buffer));
}

void add_attachments(Encoder *encoder, AttachmentsId list)
{
    const Numbering *numbering = encoder->numbering;
    Attachments attachments = attachments_at(encoder->module, list);
    for_each (attachment, &attachments)
        ADD_FIELDS(encoder, number_in(&numbering->attachment_kinds, attachment->kind),
                   number_in(&numbering->metadata, attachment->node));
}

static void encode_attachment_kinds(Encoder *encoder)
{
    const IdVec *kinds = &encoder->numbering->attachment_kinds.order;
    OpenBlock block = open_block(&encoder->bits, BLOCK_ATTACHMENT_KINDS, USUAL_ID_WIDTH);
    for (uint32_t i = 0; i < kinds->count; i++) {
        add_field(&encoder->bits, i);
        add_string(encoder, kinds->items[i]);
        emit_record(&encoder->bits, META_KIND);
    }
    close_block(&encoder->bits, block);
}

static void encode_roots(Encoder *encoder)
{
    BitWriter *bits = &encoder->bits;
    for_each (named, &encoder->module->named_metadata) {
        add_string(encoder, named->name);
        emit_record(bits, META_NAME);
        for_each (node, &named->operands)
            add_field(bits, number_in(&encoder->numbering->metadata, *node));
        emit_record(bits, META_NAMED_LIST);
    }
    for_each (global, &encoder->module->globals) {
        if ((*global)->attachments && !(*global)->body) {
            add_constant(encoder, (*global)->value);
            add_attachments(encoder, (*global)->attachments);
            emit_record(bits, META_GLOBAL_ATTACHMENT);
        }
    }
}

void encode_metadata(Encoder *encoder)
{
    const RecordForm forms[] = {
        [STRINGS_FORM] = FORM(META_STRINGS, SMALL, SMALL, BLOB),
        [LOCATION_FORM] = FORM(node_layouts[MD_LOCATION].code, FIXED(1), SMALL, SMALL, SMALL, SMALL, LITERAL(0),
                               LITERAL(0), LITERAL(0)),
    };
    const Numbering *numbering = encoder->numbering;
    BitWriter *bits = &encoder->bits;
    encode_attachment_kinds(encoder);
    OpenBlock block = open_block(bits, BLOCK_METADATA, MODULE_ID_WIDTH);
    define_forms(bits, forms, METADATA_FORM_COUNT);
    if (numbering->string_count)
        encode_strings(encoder, (IdSpan){numbering->metadata.order.items, numbering->string_count});
    for (uint32_t i = numbering->string_count; i < numbering->metadata.order.count; i++) {
        const Metadata *node = metadata_at(encoder->module, numbering->metadata.order.items[i]);
        uint32_t code = gather_node(encoder, node);
        if (node->kind == MD_LOCATION)
            emit_in_form(bits, forms, LOCATION_FORM);
        else
            emit_record(bits, code);
    }
    encode_roots(encoder);
    close_block(bits, block);
}
