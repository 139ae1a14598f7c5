/* Reads metadata.
 *
 * A node is interned only once its operands are, so that equal nodes get one id whatever order they are written in.
 * One that refers ahead waits until the top level has been read. */
#include "text/read/parser.h"

typedef struct PendingNode {
    NodeParts parts; /* Of the kind MD_UNDEFINED until its definition is read. */
    MetadataId id;   /* As soon as it is known. */
    uint32_t number, next_operand;
    bool is_started, is_made;
    size_t offset;
} PendingNode;

static PendingNode *pending_node(const Reader *reader, MetadataRef reference)
{
    return &reader->pending_nodes.items[reference & ~PENDING_TAG];
}

static MetadataRef add_pending_node(Reader *reader, PendingNode node)
{
    vec_push(reader->arena, &reader->pending_nodes, node);
    return PENDING_TAG | (reader->pending_nodes.count - 1);
}

/* Still tagged if its id is not known yet. */
MetadataId resolved_node(const Reader *reader, MetadataRef reference)
{
    return reference & PENDING_TAG && pending_node(reader, reference)->id ? pending_node(reader, reference)->id
                                                                          : reference;
}

static bool has_pending_operand(NodeParts parts)
{
    for_each (operand, &parts.operands)
        if (*operand & PENDING_TAG)
            return true;
    return false;
}

/* Makes the node, or keeps it for later. `earlier` is what stood for it in uses before its definition, or 0. */
static MetadataRef add_node(Parser *parser, NodeParts parts, MetadataRef earlier)
{
    Reader *reader = parser->reader;
    if (!has_pending_operand(parts)) {
        MetadataId id = make_node(parser->module, parts);
        if (earlier)
            *pending_node(reader, earlier) = (PendingNode){.parts.kind = parts.kind, .id = id, .is_made = true};
        return id;
    }
    parts.operands = span_copy(reader->arena, parts.operands);
    parts.numbers = arena_copy(reader->arena, parts.numbers, parts.number_count * sizeof *parts.numbers);
    PendingNode node = {.parts = parts, .id = parts.is_distinct ? reserve_metadata(parser->module) : NO_METADATA};
    if (earlier)
        *pending_node(reader, earlier) = node;
    return resolved_node(reader, earlier ? earlier : add_pending_node(reader, node));
}

/* Operands first, with a stack. A node that its own operands lead back to gets an id before its contents. */
static void make_pending_node(Parser *parser, MetadataRef root)
{
    Reader *reader = parser->reader;
    uint32_t base = parser->ids.count;
    for (push_id(parser, root); parser->ids.count > base;) {
        PendingNode *node = pending_node(reader, vec_last(&parser->ids));
        node->is_started = true;
        if (node->next_operand == node->parts.operands.count) {
            if (node->id)
                define_node(parser->module, node->id, node->parts);
            else
                node->id = make_node(parser->module, node->parts);
            node->is_made = true;
            parser->ids.count--;
            continue;
        }
        MetadataRef *operand = (MetadataRef *)&node->parts.operands.items[node->next_operand];
        *operand = resolved_node(reader, *operand);
        if (!(*operand & PENDING_TAG))
            node->next_operand++;
        else if (pending_node(reader, *operand)->is_started)
            pending_node(reader, *operand)->id = reserve_metadata(parser->module);
        else
            push_id(parser, *operand);
    }
}

static _Noreturn void fail_undefined(size_t offset, uint32_t number)
{
    fail_at(offset, "use of undefined metadata '!%u'", number);
}

void resolve_metadata(Parser *parser)
{
    Reader *reader = parser->reader;
    for_each (node, &reader->pending_nodes)
        if (node->parts.kind == MD_UNDEFINED)
            fail_undefined(node->offset, node->number);
    for (uint32_t i = 0; i < reader->pending_nodes.count; i++)
        if (!reader->pending_nodes.items[i].is_made)
            make_pending_node(parser, PENDING_TAG | i);
    for_each (named, &parser->module->named_metadata)
        for_each (operand, &named->operands)
            *operand = resolved_node(reader, *operand);
}

/* ---- Uses ---- */

static MetadataRef read_node_number(Parser *parser)
{
    Reader *reader = parser->reader;
    size_t offset = parser->token.offset;
    uint32_t number = (uint32_t)parser->token.number;
    if (!accept_token(parser, TOKEN_METADATA_NUMBER))
        number = (uint32_t)read_unsigned(parser, 32);
    MetadataRef reference = number_get(&reader->nodes, number);
    if (LIKELY(reference))
        return resolved_node(reader, reference);
    if (reader->is_in_bodies)
        fail_undefined(offset, number);
    reference = add_pending_node(reader, (PendingNode){.number = number, .offset = offset});
    return *number_slot(reader->arena, &reader->nodes, number) = reference;
}

uint32_t push_metadata_list(Parser *parser)
{
    uint32_t base = parser->ids.count;
    expect(parser, '{');
    for_each_listed (parser, '}')
        push_id(parser, accept_word(parser, "null") ? NO_METADATA : read_metadata(parser));
    return base;
}

/* At a specialized node's name, or after a tuple's `!`. */
static NodeParts read_node_parts(Parser *parser, bool is_distinct)
{
    enter_nesting(parser);
    NodeParts parts = {.kind = MD_TUPLE, .is_distinct = is_distinct};
    if (is_at(parser, TOKEN_METADATA))
        parts = read_debug_node(parser, is_distinct);
    else
        parts.operands = pop_ids(parser, push_metadata_list(parser));
    leave_nesting(parser);
    return parts;
}

static MetadataRef read_node_after_mark(Parser *parser)
{
    return is_at(parser, '{') ? add_node(parser, read_node_parts(parser, false), 0) : read_node_number(parser);
}

MetadataRef read_node(Parser *parser)
{
    if (LIKELY(is_at(parser, TOKEN_METADATA_NUMBER)))
        return read_node_number(parser);
    if (is_at(parser, TOKEN_METADATA))
        return add_node(parser, read_node_parts(parser, false), 0);
    if (!accept_token(parser, '!'))
        fail_expected(parser, "a metadata node");
    return read_node_after_mark(parser);
}

MetadataRef read_metadata(Parser *parser)
{
    if (is_at_symbol(parser, TOKEN_METADATA))
        return read_node(parser);
    if (accept_token(parser, '!'))
        return is_at(parser, TOKEN_STRING) ? string_metadata(parser->module, read_text_string(parser))
                                           : read_node_after_mark(parser);
    if (is_at_word(parser, "metadata"))
        fail_too_old(parser);
    return constant_metadata(parser->module, read_typed_constant(parser));
}

Attachment read_attachment(Parser *parser)
{
    if (!is_at(parser, TOKEN_METADATA))
        fail_expected(parser, "a metadata attachment");
    StringId kind = find_word(parser->lexer.source, parser->token.text)->attachment;
    if (kind)
        advance(parser);
    else
        kind = read_named_symbol(parser).name;
    if (is_at_word(parser, "metadata"))
        fail_too_old(parser);
    return (Attachment){kind, read_node(parser)};
}

/* ---- Definitions ---- */

static void read_named_metadata(Parser *parser)
{
    Module *module = parser->module;
    StringId name = read_named_symbol(parser).name;
    expect(parser, '=');
    expect(parser, '!');
    expect(parser, '{');
    IdVec *operands = &get_named_metadata(module, string_text(module, name))->operands;
    for_each_listed (parser, '}')
        vec_push(&module->arena, operands, read_node(parser));
}

void read_metadata_definition(Parser *parser)
{
    if (is_at(parser, TOKEN_METADATA)) {
        read_named_metadata(parser);
        return;
    }
    Reader *reader = parser->reader;
    size_t offset = parser->token.offset;
    uint32_t number = (uint32_t)parser->token.number;
    advance(parser);
    expect(parser, '=');
    if (is_at_word(parser, "metadata"))
        fail_too_old(parser);
    bool is_distinct = accept_word(parser, "distinct");
    if (!is_at(parser, TOKEN_METADATA) && !(accept_token(parser, '!') && is_at(parser, '{')))
        fail_expected(parser, "a metadata node");
    NodeParts parts = read_node_parts(parser, is_distinct);
    MetadataRef earlier = number_get(&reader->nodes, number);
    if (earlier && (!(earlier & PENDING_TAG) || pending_node(reader, earlier)->parts.kind != MD_UNDEFINED))
        fail_at(offset, "redefinition of metadata '!%u'", number);
    MetadataRef node;
    if (parts.kind == MD_LOCATION && !earlier && !has_pending_operand(parts)) {
        /* Most nodes are these. LLVM writes each once, and a repeat would do no harm, so they are not hashed. */
        node = reserve_metadata(parser->module);
        define_node(parser->module, node, parts);
    } else {
        node = add_node(parser, parts, earlier);
    }
    *number_slot(reader->arena, &reader->nodes, number) = node;
}
