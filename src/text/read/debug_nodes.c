/* Reads specialized metadata nodes, such as !DILocation(...), by the table of their fields. */
#include "ir/debug_schema.h"
#include "text/read/parser.h"

typedef struct {
    MetadataKind kind;
    const NodeSchema *schema;
    size_t offset;
    MetadataId operands[MAX_NODE_OPERANDS];
    uint64_t numbers[MAX_NODE_NUMBERS];
    IdSpan listed;                     /* The operands of a generic node. */
    uint32_t given;                    /* A bit for each field. */
    uint64_t sp_flags, given_sp_flags; /* What a subprogram's older fields say. */
    Wide value;                        /* An enumerator's, whose width depends on a later field. */
} Fields;

static MetadataKind read_node_kind(Parser *parser)
{
    Text name = parser->token.text;
    for (unsigned kind = MD_LOCATION; kind < MD_KIND_COUNT; kind++) {
        const char *keyword = node_schemas[kind].keyword;
        if (name.length > 2 && keyword[2] == name.bytes[2] && text_is(name, keyword)) {
            advance(parser);
            return kind;
        }
    }
    if (text_is(name, "DIArgList"))
        fail_at(parser->token.offset, "!DIArgList can only be given to a debug record or a call");
    fail_at(parser->token.offset, "unknown kind of metadata node '!" TEXT_FORMAT "'", TEXT_ARGUMENT(name));
}

/* ---- Numbers ---- */

static bool read_bool(Parser *parser)
{
    bool is_true = accept_word(parser, "true");
    if (!is_true && !accept_word(parser, "false"))
        fail_expected(parser, "'true' or 'false'");
    return is_true;
}

static uint64_t read_named_number(Parser *parser, NameFamily family, uint32_t bits)
{
    if (is_at(parser, TOKEN_INTEGER))
        return read_unsigned(parser, bits);
    uint64_t number;
    if (!is_at(parser, TOKEN_WORD) || !find_debug_name(family, parser->token.text, &number))
        fail_expected(parser, "a number, or a name that this field takes");
    advance(parser);
    return number;
}

static uint64_t read_number_field(Parser *parser, const DebugField *field)
{
    uint64_t flags = 0;
    switch (field->flavour) {
    case FIELD_UNSIGNED: return read_unsigned(parser, field->bits);
    case FIELD_SIGNED: return (uint64_t)read_signed(parser, field->bits);
    case FIELD_BOOL: return read_bool(parser);
    case FIELD_NAMED: return read_named_number(parser, field->names, field->bits);
    default:
        do
            flags |= read_named_number(parser, field->names, field->bits);
        while (accept_token(parser, '|'));
        return flags;
    }
}

/* ---- Operands ---- */

/* In as few bits as the number needs. */
static MetadataId wide_metadata(Parser *parser, Wide number, bool has_sign)
{
    uint32_t width = has_sign ? number.width - wide_sign_bits(number) + 1 : wide_active_bits(number);
    TypeId type = integer_type(parser->module, (uint32_t)min_unsigned(max_unsigned(width, 1), MAX_INTEGER_WIDTH));
    return constant_metadata(parser->module, integer_of_type(parser, type, number));
}

static MetadataId read_bare_number(Parser *parser, const Fields *fields, const DebugField *field)
{
    Module *module = parser->module;
    size_t offset = parser->token.offset;
    uint64_t number =
        field->flavour == FIELD_UNSIGNED_OR_NODE ? read_unsigned(parser, 64) : (uint64_t)read_signed(parser, 64);
    if (fields->kind == MD_SUBRANGE && field->index == DI_SUBRANGE_COUNT && (int64_t)number < -1)
        fail_at(offset, "a count cannot be less than -1");
    if (field->flavour != FIELD_BOUND)
        return constant_metadata(module, int_constant(module, I64_TYPE, number));
    return make_node(
        module, (NodeParts){.kind = MD_EXPRESSION, .numbers = (uint64_t[]){DW_OP_consts, number}, .number_count = 2});
}

static MetadataRef read_operand_field(Parser *parser, Fields *fields, const DebugField *field)
{
    size_t offset = parser->token.offset;
    MetadataRef operand = NO_METADATA;
    if (field->flavour == FIELD_STRING) {
        Text text = read_text_string(parser);
        if (text.length != 0 || field->traits & FIELD_KEEPS_EMPTY)
            operand = string_metadata(parser->module, text);
    } else if (field->flavour == FIELD_WIDE_INTEGER) {
        fields->value = read_wide(parser);
        operand = wide_metadata(parser, fields->value, true);
    } else if (field->flavour != FIELD_NODE && is_at(parser, TOKEN_INTEGER)) {
        operand = read_bare_number(parser, fields, field);
    } else if (!accept_word(parser, "null")) {
        operand = read_metadata(parser);
    }
    bool is_count = fields->kind == MD_SUBRANGE && field->index == DI_SUBRANGE_COUNT;
    if (!operand && (field->traits & FIELD_NOT_NULL || is_count))
        fail_at(offset, "'%s' cannot be %s", field->name, field->flavour == FIELD_STRING ? "empty" : "null");
    return operand;
}

/* ---- Fields ---- */

/* The fields that spFlags has replaced. */
static bool accept_old_subprogram_field(Parser *parser, Fields *fields)
{
    static const Keyword old[] = {{"isLocal", DISPFlagLocalToUnit},
                                  {"isDefinition", DISPFlagDefinition},
                                  {"isOptimized", DISPFlagOptimized},
                                  {"virtuality", DISPFlagVirtual | DISPFlagPureVirtual},
                                  {0}};
    const Keyword *field = fields->kind == MD_SUBPROGRAM ? find_keyword(old, parser->token.text) : NULL;
    if (!field)
        return false;
    if (fields->given_sp_flags & field->value)
        fail_at(parser->token.offset, "the field '%s' is given twice", field->text);
    fields->given_sp_flags |= field->value;
    advance(parser);
    fields->sp_flags &= ~(uint64_t)field->value;
    fields->sp_flags |= is_power_of_two(field->value) ? read_bool(parser) * field->value
                                                      : read_named_number(parser, NAMES_VIRTUALITY, 2);
    return true;
}

/* Fields mostly come in the table's order, so the search goes round from `first`. */
static uint32_t find_field(const NodeSchema *schema, Text name, uint32_t first)
{
    for (uint32_t tried = 0, index = first; name.length != 0 && tried < schema->field_count; tried++, index++) {
        index = index == schema->field_count ? 0 : index;
        if (schema->fields[index].name[0] == name.bytes[0] && text_is(name, schema->fields[index].name))
            return index;
    }
    return NOT_FOUND;
}

static void read_field(Parser *parser, Fields *fields, uint32_t *next)
{
    if (!is_at(parser, TOKEN_LABEL))
        fail_expected(parser, "the name of a field");
    Text name = parser->token.text;
    uint32_t index = find_field(fields->schema, name, *next);
    if (index == NOT_FOUND) {
        if (accept_old_subprogram_field(parser, fields))
            return;
        fail_at(parser->token.offset, "!%s has no field '" TEXT_FORMAT "'", fields->schema->keyword,
                TEXT_ARGUMENT(name));
    }
    const DebugField *field = &fields->schema->fields[index];
    if (fields->given >> index & 1)
        fail_at(parser->token.offset, "the field '%s' is given twice", field->name);
    fields->given |= 1u << index;
    *next = index + 1;
    advance(parser);
    if (field->flavour == FIELD_OPERAND_LIST)
        fields->listed = span_copy(parser->arena, pop_ids(parser, push_metadata_list(parser)));
    else if (is_operand_field(field))
        fields->operands[field->index] = read_operand_field(parser, fields, field);
    else
        set_field_number(field, fields->numbers, read_number_field(parser, field));
}

static bool is_given(const Fields *fields, const char *name)
{
    return fields->given >> find_field(fields->schema, text_from(name), 0) & 1;
}

static void require(const Fields *fields, bool condition, const char *rule)
{
    if (!condition)
        fail_at(fields->offset, "!%s %s", fields->schema->keyword, rule);
}

/* The rules that span several fields. */
static void finish_fields(Parser *parser, Fields *fields, bool is_distinct)
{
    uint64_t *numbers = fields->numbers;
    switch (fields->kind) {
    case MD_ENUMERATOR:
        require(fields, !numbers[DN_ENUMERATOR_IS_UNSIGNED] || !wide_is_negative(fields->value),
                "is unsigned and cannot be negative");
        fields->operands[DI_ENUMERATOR_VALUE] =
            wide_metadata(parser, fields->value, !numbers[DN_ENUMERATOR_IS_UNSIGNED]);
        break;
    case MD_FILE:
        require(fields, is_given(fields, "checksumkind") == is_given(fields, "checksum"),
                "needs 'checksumkind' and 'checksum' together");
        break;
    case MD_COMPILE_UNIT:
        require(fields, is_distinct, "must be distinct");
        require(fields, !numbers[DN_UNIT_LANGUAGE] != !numbers[DN_UNIT_LANGUAGE_NAME],
                "needs one of 'language' and 'sourceLanguageName'");
        require(fields, numbers[DN_UNIT_LANGUAGE_NAME] || !is_given(fields, "sourceLanguageVersion"),
                "needs 'sourceLanguageName' with a version");
        break;
    case MD_SUBPROGRAM:
        if (!is_given(fields, "spFlags"))
            numbers[DN_SUBPROGRAM_SP_FLAGS] = fields->sp_flags;
        require(fields, is_distinct || !(numbers[DN_SUBPROGRAM_SP_FLAGS] & DISPFlagDefinition),
                "must be distinct if it is a definition");
        break;
    case MD_ASSIGN_ID: require(fields, is_distinct, "must be distinct"); break;
    default: break;
    }
}

static void read_fields(Parser *parser, Fields *fields, bool is_distinct)
{
    const NodeSchema *schema = fields->schema;
    set_default_fields(parser->module, fields->kind, fields->operands, fields->numbers);
    uint32_t next = 0;
    for_each_listed (parser, ')')
        read_field(parser, fields, &next);
    for (uint32_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].traits & FIELD_REQUIRED && !(fields->given >> i & 1))
            fail_at(fields->offset, "!%s needs the field '%s'", schema->keyword, schema->fields[i].name);
    finish_fields(parser, fields, is_distinct);
}

static void read_expression_elements(Parser *parser)
{
    parser->numbers.count = 0;
    for_each_listed (parser, ')') {
        bool is_encoding = text_starts_with(parser->token.text, TEXT("DW_ATE_"));
        vec_push(parser->arena, &parser->numbers,
                 read_named_number(parser, is_encoding ? NAMES_ENCODING : NAMES_OPERATION, 64));
    }
}

NodeParts read_debug_node(Parser *parser, bool is_distinct)
{
    Fields fields;
    fields.offset = parser->token.offset;
    fields.kind = read_node_kind(parser);
    fields.schema = &node_schemas[fields.kind];
    fields.listed = NO_IDS;
    fields.given = fields.given_sp_flags = 0;
    fields.sp_flags = DISPFlagDefinition;
    expect(parser, '(');
    uint32_t base = parser->ids.count;
    if (fields.kind == MD_EXPRESSION) {
        read_expression_elements(parser);
    } else {
        read_fields(parser, &fields, is_distinct);
        parser->numbers.count = fields.schema->number_count;
        memcpy(parser->numbers.items, fields.numbers, sizeof fields.numbers);
        for (uint32_t i = 0; i < fields.schema->operand_count; i++)
            push_id(parser, fields.operands[i]);
        for_each (operand, &fields.listed)
            push_id(parser, *operand);
    }
    return (NodeParts){fields.kind, is_distinct, pop_ids(parser, base), parser->numbers.items, parser->numbers.count};
}
