/* Writes metadata. Specialized nodes are written by the table of their fields. */
#include "ir/debug_schema.h"
#include "text/write/printer.h"

void put_metadata_name(Buffer *out, Text name)
{
    put_char(out, '!');
    for (size_t i = 0; i < name.length; i++) {
        if (is_name_character(name.bytes[i]) && (i != 0 || !is_digit(name.bytes[i])))
            put_char(out, name.bytes[i]);
        else
            put_hex_escape(out, name.bytes[i]);
    }
}

static void put_named_number(Printer *printer, NameFamily family, uint64_t number)
{
    const char *name = debug_name(family, number);
    if (name)
        put_string(printer->out, name);
    else
        put_unsigned(printer->out, number);
}

static void put_expression(Printer *printer, const Metadata *node)
{
    put(printer, "!DIExpression(");
    uint64_t operation = 0;
    for (uint32_t i = 0, arguments_left = 0; i < node->number_count; i++) {
        put_separator(printer, i);
        NameFamily family = NAMES_OPERATION;
        if (arguments_left == 0)
            arguments_left = operation_argument_count(operation = node->numbers[i]);
        else
            family = --arguments_left == 0 && operation == DW_OP_LLVM_convert ? NAMES_ENCODING : NAMES_NONE;
        put_named_number(printer, family, node->numbers[i]);
    }
    put(printer, ")");
}

void put_metadata(Printer *printer, MetadataId metadata)
{
    if (!metadata) {
        put(printer, "null");
        return;
    }
    const Metadata *node = metadata_at(printer->module, metadata);
    number_metadata(printer->names, metadata);
    switch (node->kind) {
    case MD_STRING:
        put(printer, "!");
        put_quoted(printer->out, string_text(printer->module, node->string));
        break;
    case MD_CONSTANT:
        put_type(printer, constant_at(printer->module, node->constant)->type);
        put(printer, " ");
        put_spelling(printer->out, spell_constant(printer->names, node->constant));
        break;
    case MD_EXPRESSION: put_expression(printer, node); break;
    default: put(printer, "!"); put_unsigned(printer->out, printer->names->node_numbers.items[metadata] - 1);
    }
}

static void put_operands(Printer *printer, IdSpan operands, uint32_t first)
{
    put(printer, "{");
    for (uint32_t i = first; i < operands.count; i++) {
        put_separator(printer, i - first);
        put_metadata(printer, operands.items[i]);
    }
    put(printer, "}");
}

static void put_flags(Printer *printer, NameFamily family, uint64_t flags)
{
    bool is_first = true;
    for (const char *name; (name = take_debug_flag(family, &flags)); is_first = false) {
        put_string(printer->out, is_first ? "" : " | ");
        put_string(printer->out, name);
    }
    if (flags || is_first) {
        put_string(printer->out, is_first ? "" : " | ");
        put_unsigned(printer->out, flags);
    }
}

static void put_number_field(Printer *printer, const DebugField *field, uint64_t number)
{
    switch (field->flavour) {
    case FIELD_UNSIGNED: put_unsigned(printer->out, number); break;
    case FIELD_SIGNED: put_signed(printer->out, (int64_t)number); break;
    case FIELD_BOOL: put_string(printer->out, number ? "true" : "false"); break;
    case FIELD_NAMED: put_named_number(printer, field->names, number); break;
    default: put_flags(printer, field->names, number);
    }
}

static bool is_constant_bound(const Module *module, MetadataId bound)
{
    return metadata_kind(module, bound) == MD_EXPRESSION && metadata_at(module, bound)->number_count == 2 &&
           metadata_number(module, bound, 0) == DW_OP_consts;
}

/* Whether the field has an integer constant written without its type. */
static bool has_bare_integers(const Metadata *node, const DebugField *field)
{
    if (field->flavour == FIELD_SIGNED_OR_NODE)
        return node->kind != MD_SUBRANGE_TYPE;
    return field->flavour == FIELD_UNSIGNED_OR_NODE || field->flavour == FIELD_WIDE_INTEGER;
}

static void put_operand_field(Printer *printer, const Metadata *node, const DebugField *field)
{
    Module *module = printer->module;
    if (field->flavour == FIELD_OPERAND_LIST) {
        put_operands(printer, node_operands(node), field->index);
        return;
    }
    MetadataId operand = node_operands(node).items[field->index];
    if (field->flavour == FIELD_STRING) {
        put_quoted(printer->out, metadata_text(module, operand));
    } else if (field->flavour == FIELD_BOUND && is_constant_bound(module, operand)) {
        put_signed(printer->out, (int64_t)metadata_number(module, operand, 1));
    } else if (has_bare_integers(node, field) &&
               is_constant_kind(module, metadata_value(module, operand), CONSTANT_INT)) {
        bool is_unsigned = field->flavour == FIELD_UNSIGNED_OR_NODE ||
                           (node->kind == MD_ENUMERATOR && node->numbers[DN_ENUMERATOR_IS_UNSIGNED]);
        put_integer(printer, metadata_value(module, operand), !is_unsigned);
    } else {
        put_metadata(printer, operand);
    }
}

void put_node(Printer *printer, MetadataId id)
{
    const Metadata *node = metadata_at(printer->module, id);
    const NodeSchema *schema = &node_schemas[node->kind];
    if (node->is_distinct)
        put(printer, "distinct ");
    put(printer, "!");
    if (!schema->keyword) {
        put_operands(printer, node_operands(node), 0);
        return;
    }
    put_string(printer->out, schema->keyword);
    put(printer, "(");
    for (uint32_t i = 0, shown = 0; i < schema->field_count; i++) {
        const DebugField *field = &schema->fields[i];
        if (!is_field_shown(printer->module, node, field))
            continue;
        put_separator(printer, shown++);
        put_string(printer->out, field->name);
        put(printer, ": ");
        if (is_operand_field(field))
            put_operand_field(printer, node, field);
        else
            put_number_field(printer, field, field_number(field, node->numbers));
    }
    put(printer, ")");
}

static void put_attachment(Printer *printer, Attachment attachment, const char *before)
{
    put_string(printer->out, before);
    put_metadata_name(printer->out, string_text(printer->module, attachment.kind));
    put(printer, " ");
    put_metadata(printer, attachment.node);
}

/* The kinds that LLVM knows come first, by their numbers; the rest keep their order. */
void put_attachments(Printer *printer, AttachmentsId list, const char *before_each)
{
    Attachments attachments = attachments_at(printer->module, list);
    uint64_t known_kinds = 0;
    for_each (attachment, &attachments)
        known_kinds |= attachment->kind < BUNDLE_DEOPT ? ATTACHMENT_BIT(attachment->kind) : 0;
    for (; known_kinds; known_kinds &= known_kinds - 1)
        for_each (attachment, &attachments)
            if (attachment->kind == (StringId)__builtin_ctzll(known_kinds))
                put_attachment(printer, *attachment, before_each);
    for_each (attachment, &attachments)
        if (attachment->kind >= BUNDLE_DEOPT)
            put_attachment(printer, *attachment, before_each);
}
