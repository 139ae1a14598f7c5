/* Writes the module's tables of types, attributes and constants. */
#include "bitcode/encoder.h"

/* ---- Types ---- */

static void add_member_types(Encoder *encoder, const Type *type)
{
    for (uint32_t i = 0; i < type->member_count; i++)
        add_type(encoder, type->members[i]);
}

/* Adds the fields, and returns the code. */
static uint32_t gather_type(Encoder *encoder, const Type *type)
{
    switch (type->kind) {
    case TYPE_INTEGER: ADD_FIELDS(encoder, type->width); return TY_INTEGER;
    case TYPE_POINTER: ADD_FIELDS(encoder, type->address_space); return TY_POINTER;
    case TYPE_ARRAY:
    case TYPE_VECTOR:
        ADD_FIELDS(encoder, type->length, number_in(&encoder->numbering->types, type->element));
        if (type->kind == TYPE_VECTOR && type->is_scalable)
            ADD_FIELDS(encoder, true);
        return type->kind == TYPE_ARRAY ? TY_ARRAY : TY_VECTOR;
    case TYPE_STRUCT:
        ADD_FIELDS(encoder, type->is_packed);
        add_member_types(encoder, type);
        return type->is_opaque ? TY_OPAQUE : type->is_identified ? TY_IDENTIFIED_STRUCT : TY_LITERAL_STRUCT;
    case TYPE_FUNCTION:
        ADD_FIELDS(encoder, type->is_vararg, number_in(&encoder->numbering->types, type->result));
        add_member_types(encoder, type);
        return TY_FUNCTION;
    case TYPE_TARGET:
        ADD_FIELDS(encoder, type->member_count);
        add_member_types(encoder, type);
        for (uint64_t i = 0; i < type->length; i++)
            ADD_FIELDS(encoder, type->members[type->member_count + i]);
        return TY_TARGET;
    default: return simple_type_codes[type->kind];
    }
}

void encode_types(Encoder *encoder)
{
    static const RecordForm name_form = FORM(TY_NAME, ARRAY_OF(FIXED(8)));
    BitWriter *bits = &encoder->bits;
    OpenBlock block = open_block(bits, BLOCK_TYPES, USUAL_ID_WIDTH);
    define_forms(bits, &name_form, 1);
    add_field(bits, encoder->numbering->types.order.count);
    emit_record(bits, TY_COUNT);
    for_each (id, &encoder->numbering->types.order) {
        const Type *type = type_at(encoder->module, *id);
        if (type->name) {
            add_string(encoder, type->name);
            emit_in_form(bits, &name_form, 0);
        }
        emit_record(bits, gather_type(encoder, type));
    }
    close_block(bits, block);
}

/* ---- Integers ---- */

uint32_t add_integer_words(Encoder *encoder, Value integer)
{
    const Constant *constant = constant_at(encoder->module, integer);
    const uint64_t *words = constant_words(constant);
    uint32_t count = (integer_width(encoder->module, constant->type) + 63) / 64;
    while (count > 1 && words[count - 1] == 0)
        count--;
    for (uint32_t i = 0; i < count; i++)
        add_field(&encoder->bits, fold_sign(words[i]));
    return count;
}

static void add_range(Encoder *encoder, Value lower, Value upper)
{
    int64_t low, high;
    if (match_signed_int(encoder->module, lower, &low) && match_signed_int(encoder->module, upper, &high)) {
        ADD_FIELDS(encoder, fold_sign((uint64_t)low), fold_sign((uint64_t)high));
        return;
    }
    uint32_t counts_at = encoder->bits.fields.count;
    ADD_FIELDS(encoder, 0);
    uint32_t lower_count = add_integer_words(encoder, lower), upper_count = add_integer_words(encoder, upper);
    encoder->bits.fields.items[counts_at] = key_pair(upper_count, lower_count);
}

static uint32_t width_of(const Module *module, Value integer)
{
    return integer_width(module, constant_at(module, integer)->type);
}

/* ---- Attributes ---- */

static void add_ranges(Encoder *encoder, Attribute attribute)
{
    Module *module = encoder->module;
    Value bounds = (Value)attribute.value;
    uint64_t count = element_count(module, constant_at(module, bounds)->type);
    if (attribute_info[attribute.kind].payload == PAYLOAD_RANGE)
        ADD_FIELDS(encoder, ENCODED_RANGE, attribute.kind);
    else
        ADD_FIELDS(encoder, ENCODED_RANGE_LIST, attribute.kind, count / 2);
    ADD_FIELDS(encoder, width_of(module, constant_element(module, bounds, 0)));
    for (uint64_t i = 0; i < count; i += 2)
        add_range(encoder, constant_element(module, bounds, i), constant_element(module, bounds, i + 1));
}

static void add_c_string(Encoder *encoder, StringId string)
{
    add_string(encoder, string);
    ADD_FIELDS(encoder, 0);
}

static void add_attribute(Encoder *encoder, Attribute attribute)
{
    if (attribute.kind == ATTR_STRING) {
        ADD_FIELDS(encoder, attribute.value ? ENCODED_KEY_VALUE : ENCODED_KEY);
        add_c_string(encoder, attribute.key);
        if (attribute.value)
            add_c_string(encoder, (StringId)attribute.value);
        return;
    }
    uint64_t version = attribute.kind == ATTR_MEMORY ? UINT64_C(1) << MEMORY_VERSION_SHIFT : 0;
    switch (attribute_info[attribute.kind].payload) {
    case PAYLOAD_NONE: ADD_FIELDS(encoder, ENCODED_FLAG, attribute.kind); break;
    case PAYLOAD_INT: ADD_FIELDS(encoder, ENCODED_INT, attribute.kind, attribute.value | version); break;
    case PAYLOAD_TYPE:
        ADD_FIELDS(encoder, ENCODED_TYPE, attribute.kind);
        add_type(encoder, (TypeId)attribute.value);
        break;
    default: add_ranges(encoder, attribute);
    }
}

/* A group is a set in a place. It is written when it is first met. */
static uint32_t group_number(Encoder *encoder, Map *groups, AttributeSetId set, AttributePlace place)
{
    uint32_t position = (uint32_t)(place + 1), *number = map_slot(encoder->scratch, groups, key_pair(set, position));
    if (!*number) {
        *number = groups->count;
        ADD_FIELDS(encoder, *number, position);
        for_each (attribute, attribute_set_at(encoder->module, set))
            add_attribute(encoder, *attribute);
        emit_record(&encoder->bits, CODE_ATTRIBUTE_GROUP);
    }
    return *number;
}

void encode_attributes(Encoder *encoder)
{
    Map groups = {0};
    IdVec lists = {0}; /* The groups of each, and then a 0. */
    OpenBlock block = open_block(&encoder->bits, BLOCK_ATTRIBUTE_GROUPS, USUAL_ID_WIDTH);
    for_each (list, &encoder->numbering->attribute_lists.order) {
        AttributePlace end = (AttributePlace)attribute_list_at(encoder->module, *list)->parameter_count;
        for (AttributePlace place = FUNCTION_PLACE; place < end; place++) {
            AttributeSetId set = attributes_at(encoder->module, *list, place);
            if (set)
                vec_push(encoder->scratch, &lists, group_number(encoder, &groups, set, place));
        }
        vec_push(encoder->scratch, &lists, 0);
    }
    close_block(&encoder->bits, block);

    block = open_block(&encoder->bits, BLOCK_ATTRIBUTE_LISTS, USUAL_ID_WIDTH);
    for_each (group, &lists) {
        if (*group)
            add_field(&encoder->bits, *group);
        else
            emit_record(&encoder->bits, CODE_ATTRIBUTE_LIST);
    }
    close_block(&encoder->bits, block);
}

/* ---- Constants ---- */

enum { SET_TYPE_FORM, INTEGER_FORM, STRING_FORM, CONSTANT_FORM_COUNT };

static const RecordForm constant_forms[] = {
    [SET_TYPE_FORM] = FORM(CST_SET_TYPE, SMALL),
    [INTEGER_FORM] = FORM(CST_INTEGER, SMALL),
    [STRING_FORM] = FORM(CST_STRING, ARRAY_OF(FIXED(8))),
};

/* Each of these adds the fields, and returns the code. */

static uint32_t gather_number(Encoder *encoder, Value value)
{
    const Constant *number = constant_at(encoder->module, value);
    int64_t small;
    if (number->kind == CONSTANT_INT && match_signed_int(encoder->module, value, &small)) {
        ADD_FIELDS(encoder, fold_sign((uint64_t)small));
        return CST_INTEGER;
    }
    if (number->kind == CONSTANT_INT) {
        add_integer_words(encoder, value);
        return CST_WIDE_INTEGER;
    }
    const uint64_t *words = constant_words(number);
    if (number->type == X86_FP80_TYPE)
        ADD_FIELDS(encoder, words[1] << 48 | words[0] >> 16, words[0] & 0xffff);
    else
        add_fields(encoder, words, number->type > X86_FP80_TYPE ? 2 : 1);
    return CST_FLOAT;
}

static uint32_t gather_data(Encoder *encoder, const Constant *constant)
{
    Text data = constant_data(constant);
    size_t size = data.length / element_count(encoder->module, constant->type);
    if (size == 1) {
        add_text_fields(&encoder->bits, data);
        return CST_STRING;
    }
    for (size_t offset = 0; offset < data.length; offset += size) {
        uint64_t element = 0;
        memcpy(&element, data.bytes + offset, size);
        add_field(&encoder->bits, element);
    }
    return CST_DATA;
}

static uint32_t gather_constant_gep(Encoder *encoder, const Constant *gep)
{
    add_type(encoder, gep->detail);
    ADD_FIELDS(encoder, flags_to_bitcode(OP_GEP, gep->flags));
    if (gep->in_range_start) {
        ADD_FIELDS(encoder, width_of(encoder->module, gep->in_range_start));
        add_range(encoder, gep->in_range_start, gep->in_range_end);
    }
    for (uint32_t i = 0; i < gep->operand_count; i++)
        add_typed_constant(encoder, gep->operands[i]);
    return gep->in_range_start ? CST_IN_RANGE_GEP : CST_GEP;
}

static uint32_t gather_expression(Encoder *encoder, const Constant *constant)
{
    const Value *operands = constant->operands;
    switch (constant->opcode) {
    case OP_GEP: return gather_constant_gep(encoder, constant);
    case OP_TRUNC ... OP_PTRTOADDR:
        ADD_FIELDS(encoder, constant->opcode - OP_TRUNC);
        add_typed_constant(encoder, operands[0]);
        return CST_CAST;
    case OP_EXTRACTELEMENT:
        add_typed_constant(encoder, operands[0]);
        add_typed_constant(encoder, operands[1]);
        return CST_EXTRACT_ELEMENT;
    case OP_INSERTELEMENT:
        add_constant(encoder, operands[0]);
        add_constant(encoder, operands[1]);
        add_typed_constant(encoder, operands[2]);
        return CST_INSERT_ELEMENT;
    case OP_SHUFFLEVECTOR:
        add_typed_constant(encoder, operands[0]);
        add_constant(encoder, operands[1]);
        add_constant(encoder, operands[2]);
        return CST_RESIZING_SHUFFLE;
    default:
        assert(is_binary_opcode(constant->opcode));
        ADD_FIELDS(encoder, binary_to_bitcode(constant->opcode));
        add_constant(encoder, operands[0]);
        add_constant(encoder, operands[1]);
        ADD_FIELDS(encoder, flags_to_bitcode(constant->opcode, constant->flags));
        return CST_BINARY;
    }
}

static void add_counted_string(Encoder *encoder, StringId string)
{
    ADD_FIELDS(encoder, string_text(encoder->module, string).length);
    add_string(encoder, string);
}

static uint32_t gather_constant(Encoder *encoder, Value value)
{
    Module *module = encoder->module;
    if (is_zero(module, value))
        return CST_ZERO;
    if (constant_at(module, splat_element(module, value))->kind <= CONSTANT_FLOAT)
        return gather_number(encoder, splat_element(module, value));
    const Constant *constant = constant_at(module, value);
    switch (constant->kind) {
    case CONSTANT_UNDEF: return CST_UNDEF;
    case CONSTANT_POISON: return CST_POISON;
    case CONSTANT_DATA: return gather_data(encoder, constant);
    case CONSTANT_EXPRESSION: return gather_expression(encoder, constant);
    case CONSTANT_SPLAT:
        for (uint64_t i = element_count(module, constant->type); i > 0; i--)
            add_constant(encoder, constant->operands[0]);
        return CST_AGGREGATE;
    case CONSTANT_BLOCK_ADDRESS:
        add_typed_constant(encoder, constant->operands[0]);
        ADD_FIELDS(encoder,
                   map_get(&encoder->numbering->labelled_blocks, key_pair(constant->operands[0], constant->detail)) -
                       1);
        return CST_BLOCK_ADDRESS;
    case CONSTANT_DSO_LOCAL_EQUIVALENT:
    case CONSTANT_NO_CFI:
        add_typed_constant(encoder, constant->operands[0]);
        return constant->kind == CONSTANT_NO_CFI ? CST_NO_CFI : CST_DSO_LOCAL_EQUIVALENT;
    case CONSTANT_INLINE_ASM:
        add_type(encoder, constant->detail);
        ADD_FIELDS(encoder, constant->flags);
        add_counted_string(encoder, constant->assembly);
        add_counted_string(encoder, constant->constraints);
        return CST_INLINE_ASM;
    default:
        assert(constant->kind == CONSTANT_AGGREGATE || constant->kind == CONSTANT_PTRAUTH);
        for (uint32_t i = 0; i < constant->operand_count; i++)
            add_constant(encoder, constant->operands[i]);
        return constant->kind == CONSTANT_PTRAUTH ? CST_PTRAUTH : CST_AGGREGATE;
    }
}

void encode_constants(Encoder *encoder)
{
    const Numbering *numbering = encoder->numbering;
    BitWriter *bits = &encoder->bits;
    OpenBlock block = open_block(bits, BLOCK_CONSTANTS, MODULE_ID_WIDTH);
    define_forms(bits, constant_forms, CONSTANT_FORM_COUNT);
    TypeId type = NO_TYPE;
    for (uint32_t i = numbering->global_count; i < numbering->values.order.count; i++) {
        Value constant = encodable_constant(numbering, CONSTANT_TAG | numbering->values.order.items[i]);
        if (constant_at(encoder->module, constant)->type != type) {
            type = constant_at(encoder->module, constant)->type;
            add_type(encoder, type);
            emit_in_form(bits, constant_forms, SET_TYPE_FORM);
        }
        uint32_t code = gather_constant(encoder, constant);
        if (code == CST_INTEGER || code == CST_STRING)
            emit_in_form(bits, constant_forms, code == CST_INTEGER ? INTEGER_FORM : STRING_FORM);
        else
            emit_record(bits, code);
    }
    close_block(bits, block);
}
