/* Reads a function's blocks, local names and debug records, and builds the function. */
#include "text/read/body.h"
#include "ir/edit.h"
#include "ir/upgrade/upgrade.h"

enum { LEAST_BYTES_PER_NUMBER = 4, BYTES_PER_SHORT_LINE = 24, MOST_LINES_TO_PLAN_FOR = 1 << 24 };

/* ---- Local names ---- */

static inline uint32_t *local_slot(Parser *parser, Symbol symbol)
{
    Body *body = parser->body;
    if (!symbol.name)
        return number_slot(parser->arena, &body->by_number, symbol.number);
    vec_cover(parser->arena, &body->by_name, symbol.name + 1);
    uint32_t *slot = &body->by_name.items[symbol.name];
    if (*slot >= body->locals.count || body->locals.items[*slot].symbol.name != symbol.name)
        *slot = 0;
    return slot;
}

__attribute__((always_inline)) static inline Local *find_local(Parser *parser, Symbol symbol, TypeId type)
{
    Body *body = parser->body;
    uint32_t *slot = local_slot(parser, symbol);
    if (!*slot) {
        *slot = body->locals.count;
        vec_push(parser->arena, &body->locals, (Local){symbol, type, 0});
    }
    return &body->locals.items[*slot];
}

static _Noreturn void fail_local_type(Parser *parser, Symbol symbol, TypeId defined, TypeId wanted)
{
    fail_at(symbol.offset, "'%%%s' has type '%s', but '%s' is expected", symbol_spelling(parser, symbol),
            type_spelling(parser, defined), type_spelling(parser, wanted));
}

static inline uint32_t read_local(Parser *parser, TypeId type)
{
    Symbol symbol = read_symbol(parser);
    const Local *local = find_local(parser, symbol, type);
    if (UNLIKELY(local->type != type))
        fail_local_type(parser, symbol, local->type, type);
    return local->id ? local->id : FORWARD_TAG | (uint32_t)(local - parser->body->locals.items);
}

static inline void define_local(Parser *parser, Symbol *symbol, TypeId type, uint32_t id)
{
    take_number(symbol, &parser->body->next_number);
    Local *local = find_local(parser, *symbol, type);
    if (UNLIKELY(local->id))
        fail_at(symbol->offset, "redefinition of '%%%s'", symbol_spelling(parser, *symbol));
    if (UNLIKELY(local->type != type))
        fail_local_type(parser, local->symbol, type, local->type);
    local->id = id;
}

static inline void keep_name(Function *function, Value value, StringId name)
{
    if (name && !function->module->skips_local_names)
        set_name(function, value, name);
}

Value read_value(Parser *parser, TypeId type)
{
    const Body *body = parser->body;
    if (LIKELY(is_at(parser, TOKEN_LOCAL_NUMBER) && parser->token.number < body->by_number.dense.count)) {
        const Local *local = &body->locals.items[body->by_number.dense.items[parser->token.number]];
        if (LIKELY(local->id && local->type == type && type != LABEL_TYPE)) {
            advance(parser);
            return local->id;
        }
    }
    if (!is_at_symbol(parser, TOKEN_LOCAL))
        return read_constant(parser, type);
    if (UNLIKELY(type == LABEL_TYPE))
        fail_at(parser->token.offset, "a block cannot be used as a value");
    return read_local(parser, type);
}

Value read_typed_value(Parser *parser)
{
    return read_value(parser, read_type(parser));
}

BlockId read_block_name(Parser *parser)
{
    if (!is_at_symbol(parser, TOKEN_LOCAL))
        fail_expected(parser, "the name of a block");
    return read_local(parser, LABEL_TYPE);
}

/* Its operands are on the parser's stack, from `base` on. */
static inline Value append_inst(Parser *parser, Inst shape, uint32_t base, IdSpan blocks)
{
    Function *function = parser->body->function;
    return append_unlinked(function, function->last_block, shape, pop_ids(parser, base), blocks);
}

/* ---- Metadata ---- */

/* Pushes what a debug record or a metadata argument refers to. Returns whether that is a !DIArgList. */
static bool push_described_values(Parser *parser)
{
    if (is_at(parser, TOKEN_METADATA) && text_is(parser->token.text, "DIArgList")) {
        advance(parser);
        expect(parser, '(');
        for_each_listed (parser, ')')
            push_id(parser, read_typed_value(parser));
        return true;
    }
    bool is_metadata = is_at(parser, '!') || is_at_symbol(parser, TOKEN_METADATA) || is_at_word(parser, "metadata");
    push_id(parser, is_metadata ? metadata_constant(parser->module, read_metadata(parser)) : read_typed_value(parser));
    return false;
}

Value read_metadata_argument(Parser *parser)
{
    Module *module = parser->module;
    uint32_t base = parser->ids.count;
    bool is_list = push_described_values(parser);
    if (is_list || !is_constant(vec_last(&parser->ids))) {
        Inst shape = {.opcode = OP_AS_METADATA, .flags = is_list ? FLAG_ARGUMENT_LIST : 0, .type = METADATA_TYPE};
        return append_inst(parser, shape, base, NO_IDS);
    }
    Value constant = vec_pop(&parser->ids);
    return is_constant_kind(module, constant, CONSTANT_METADATA)
               ? constant
               : metadata_constant(module, constant_metadata(module, constant));
}

static MetadataId read_record_node(Parser *parser)
{
    MetadataId node = read_node(parser);
    expect(parser, ',');
    return node;
}

static void read_record(Parser *parser)
{
    Body *body = parser->body;
    const Keyword *kind = find_keyword(record_keywords, parser->token.text);
    if (!kind)
        fail_at(parser->token.offset, "unknown kind of debug record");
    if (!body->text->record_offset)
        body->text->record_offset = parser->token.offset;
    advance(parser);
    expect(parser, '(');
    DebugRecord record = {.kind = kind->value};
    uint32_t base = parser->ids.count;
    if (record.kind != RECORD_LABEL) {
        record.is_argument_list = push_described_values(parser);
        record.value_count = parser->ids.count - base;
        expect(parser, ',');
    }
    record.first_value = body->record_values.count;
    IdSpan values = pop_ids(parser, base);
    for_each (value, &values)
        vec_push(parser->arena, &body->record_values, *value);
    record.variable = read_record_node(parser);
    if (record.kind != RECORD_LABEL)
        record.expression = read_record_node(parser);
    if (record.kind == RECORD_ASSIGN) {
        record.assign_id = read_record_node(parser);
        size_t offset = parser->token.offset;
        if (push_described_values(parser))
            fail_at(offset, "an address cannot be a !DIArgList");
        record.address = vec_pop(&parser->ids);
        expect(parser, ',');
        record.address_expression = read_record_node(parser);
    }
    record.location = read_node(parser);
    expect(parser, ')');
    vec_push(parser->arena, &body->records, record);
}

/* Of two attachments of one kind, the later wins. */
static AttachmentsId intern_several_attachments(Parser *parser)
{
    ArenaMark start = arena_mark(parser->scratch);
    Map places = {0};
    uint32_t count = 0;
    for_each (attachment, &parser->attachments) {
        uint32_t *place = map_slot(parser->scratch, &places, attachment->kind);
        *place = *place ? *place : ++count;
        parser->attachments.items[*place - 1] = *attachment;
    }
    arena_release(parser->scratch, start);
    return intern_attachments(parser->module, parser->attachments.items, count);
}

static AttachmentsId intern_lone_attachment(Parser *parser, Attachment attachment)
{
    Map *lists = &parser->body->lone_attachments;
    uint64_t key = key_pair(attachment.kind, attachment.node);
    AttachmentsId list = map_get(lists, key);
    if (!list)
        map_put(parser->arena, lists, key, list = intern_attachments(parser->module, &attachment, 1));
    return list;
}

/* From after the first comma. */
static void read_attachments(Parser *parser, Value inst)
{
    Function *function = parser->body->function;
    parser->attachments.count = 0;
    do {
        Attachment attachment = read_attachment(parser);
        if (attachment.kind == ATTACH_DBG)
            set_location(function, inst, attachment.node);
        else
            vec_push(parser->arena, &parser->attachments, attachment);
    } while (accept_token(parser, ','));
    if (parser->attachments.count == 1)
        set_attachments(function, inst, intern_lone_attachment(parser, parser->attachments.items[0]));
    else if (parser->attachments.count > 1)
        set_attachments(function, inst, intern_several_attachments(parser));
}

/* ---- Blocks ---- */

/* Returns whether it ends the block. */
static bool read_statement(Parser *parser)
{
    Body *body = parser->body;
    Function *function = body->function;
    uint32_t base = parser->ids.count;
    body->records.count = body->record_values.count = 0;
    while (UNLIKELY(is_at(parser, TOKEN_RECORD)))
        read_record(parser);
    Symbol symbol = {.number = NO_NUMBER, .offset = parser->token.offset};
    bool is_named = is_at_symbol(parser, TOKEN_LOCAL);
    if (is_named) {
        symbol = read_symbol(parser);
        expect(parser, '=');
    }
    body->blocks.count = 0;
    parser->has_extra_comma = false;
    Inst shape = {0};
    if (!parser->token.word->opcode || is_call_opcode(parser->token.word->opcode))
        shape = read_call(parser);
    else
        read_instruction(parser, &shape);
    Value inst = append_inst(parser, shape, base, SPAN_OF(&body->blocks));
    if (shape.type != VOID_TYPE)
        define_local(parser, &symbol, shape.type, inst);
    else if (is_named)
        fail_at(symbol.offset, "an instruction that gives no value cannot have a name");
    keep_name(function, inst, symbol.name);
    if (parser->has_extra_comma || accept_token(parser, ','))
        read_attachments(parser, inst);
    for_each (record, &body->records)
        add_record(function, inst, *record,
                   (IdSpan){body->record_values.items + record->first_value, record->value_count});
    return is_terminator_opcode(shape.opcode);
}

static void read_block(Parser *parser)
{
    Body *body = parser->body;
    Symbol symbol = {.number = NO_NUMBER, .offset = parser->token.offset};
    if (is_at_symbol(parser, TOKEN_LABEL))
        symbol = read_symbol(parser);
    define_local(parser, &symbol, LABEL_TYPE, add_block(body->function, NO_BLOCK, symbol.name));
    vec_push(parser->arena, &body->block_numbers, symbol.number);
    while (!read_statement(parser))
        continue;
}

/* ---- The whole ---- */

static inline void resolve(const Body *body, uint32_t *id)
{
    if ((*id & (CONSTANT_TAG | FORWARD_TAG)) == FORWARD_TAG)
        *id = body->locals.items[*id & ~FORWARD_TAG].id;
}

static void resolve_locals(Parser *parser)
{
    Body *body = parser->body;
    for_each (local, &body->locals)
        if (UNLIKELY(!local->id && local->type))
            fail_at(local->symbol.offset, "use of undefined %s '%%%s'", local->type == LABEL_TYPE ? "block" : "value",
                    symbol_spelling(parser, local->symbol));
    Function *function = body->function;
    for (Use use = 1; use < function->operand_count; use++)
        resolve(body, &function->operands[use]);
    for (uint32_t i = 0; i < function->record_value_count; i++)
        resolve(body, &function->record_values[i]);
    for (RecordId record = 1; record < function->record_count; record++)
        resolve(body, &function->records[record].address);
}

static void start_body(Parser *parser, BodyText *text)
{
    if (!parser->body) {
        parser->body = arena_zeroed(parser->arena, 1, sizeof(Body));
        vec_reserve(parser->arena, &parser->body->record_values, 1);
        vec_cover(parser->arena, &parser->body->locals, 1);
    }
    Body *body = parser->body;
    body->text = text;
    body->locals.count = 1;
    parser->ids.count = body->block_numbers.count = body->use_orders.count = body->block_use_orders.count = 0;
    body->by_number.dense.count = body->next_number = 0;
    body->by_number.dense_limit = (uint32_t)min_unsigned(text->length / LEAST_BYTES_PER_NUMBER, UINT32_MAX);
    map_clear(&body->by_number.sparse);
    uint32_t line_count = (uint32_t)min_unsigned(text->length / BYTES_PER_SHORT_LINE, MOST_LINES_TO_PLAN_FOR);
    vec_reserve(parser->arena, &body->locals, line_count);
    body->function = create_body(parser->module, text->function);
    reserve_room(body->function, line_count, 2 * line_count, line_count / 8);
    vec_push(parser->arena, &body->block_numbers, NO_NUMBER);

    IdSpan types = type_members(parser->module, text->function->value_type);
    for (uint32_t i = 0; i < types.count; i++) {
        Symbol name = text->arguments[i];
        define_local(parser, &name, types.items[i], argument_at(i));
        keep_name(body->function, argument_at(i), name.name);
    }
}

void read_body(Parser *parser, BodyText *text)
{
    start_body(parser, text);
    start_lexer(&parser->lexer, parser->reader->source, text->offset + 1);
    if (is_at(parser, '}'))
        fail_at(parser->token.offset, "a function's body needs at least one block");
    do
        read_block(parser);
    while (!is_at(parser, '}') && !is_at_word(parser, "uselistorder"));
    while (!is_at(parser, '}'))
        read_use_order(parser);
    resolve_locals(parser);
    text->block_numbers = span_copy(parser->arena, SPAN_OF(&parser->body->block_numbers)).items;
    trim_room(parser->body->function);
    finish_reading(parser->body->function);
    check_local_use_orders(parser, parser->body->function);
}
