/* Reads a function's blocks, local names and debug records, and builds the function. */
#include "text/read/body.h"
#include "ir/edit.h"
#include "ir/upgrade/upgrade.h"

enum { LEAST_BYTES_PER_NUMBER = 4, BYTES_PER_SHORT_LINE = 24 };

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

/* ---- Gathering ---- */

/* Moves the values from `base` on off the stack, where they would part a call's operands. Gives their new index. */
static uint32_t keep_described(Parser *parser, uint32_t base)
{
    IdVec *described = &parser->body->described;
    uint32_t first = described->count;
    IdSpan values = pop_ids(parser, base);
    for_each (value, &values)
        vec_push(parser->arena, described, *value);
    return first;
}

static inline WrittenInst *add_inst(Parser *parser)
{
    Body *body = parser->body;
    vec_reserve(parser->arena, &body->insts, (uint64_t)body->insts.count + 1);
    return memset(&body->insts.items[body->insts.count++], 0, sizeof(WrittenInst));
}

/* Places the instruction that was added last, and gives its id. */
static inline Value place_last(Body *body, uint32_t first_operand, uint32_t operand_count)
{
    Inst *shape = &vec_last(&body->insts).shape;
    shape->block = body->block_names.count;
    shape->first_operand = first_operand;
    shape->operand_count = operand_count;
    return body->argument_count + body->insts.count;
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
        uint32_t count = parser->ids.count - base;
        add_inst(parser)->shape =
            (Inst){.opcode = OP_AS_METADATA, .flags = is_list ? FLAG_ARGUMENT_LIST : 0, .type = METADATA_TYPE};
        return place_last(parser->body, keep_described(parser, base), count);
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
    record.first_value = keep_described(parser, base);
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
    vec_push(parser->arena, &body->records, (WrittenRecord){.record = record});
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
static void read_attachments(Parser *parser, WrittenInst *inst)
{
    parser->attachments.count = 0;
    do {
        Attachment attachment = read_attachment(parser);
        if (attachment.kind == ATTACH_DBG)
            inst->location = attachment.node;
        else
            vec_push(parser->arena, &parser->attachments, attachment);
    } while (accept_token(parser, ','));
    if (parser->attachments.count == 1)
        inst->attachments = intern_lone_attachment(parser, parser->attachments.items[0]);
    else if (parser->attachments.count > 1)
        inst->attachments = intern_several_attachments(parser);
}

/* ---- Blocks ---- */

/* Returns whether it ends the block. */
static bool read_statement(Parser *parser)
{
    Body *body = parser->body;
    uint32_t first_record = body->records.count, base = parser->ids.count;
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
    if (!parser->token.word->opcode || is_call_opcode(parser->token.word->opcode)) {
        Inst call = read_call(parser); /* Its metadata arguments add instructions before it. */
        add_inst(parser)->shape = call;
    } else {
        read_instruction(parser, &add_inst(parser)->shape);
    }
    Value inst = place_last(body, base, parser->ids.count - base);
    WrittenInst *written = &vec_last(&body->insts);
    written->block_count = body->blocks.count;
    for_each (block, &body->blocks)
        push_id(parser, *block);
    if (written->shape.type != VOID_TYPE)
        define_local(parser, &symbol, written->shape.type, inst);
    else if (is_named)
        fail_at(symbol.offset, "an instruction that gives no value cannot have a name");
    written->name = parser->module->skips_local_names ? NO_STRING : symbol.name;
    if (parser->has_extra_comma || accept_token(parser, ','))
        read_attachments(parser, written);
    for (uint32_t i = first_record; i < body->records.count; i++)
        body->records.items[i].before = inst;
    return is_terminator_opcode(written->shape.opcode);
}

static void read_block(Parser *parser)
{
    Body *body = parser->body;
    Symbol symbol = {.number = NO_NUMBER, .offset = parser->token.offset};
    if (is_at_symbol(parser, TOKEN_LABEL))
        symbol = read_symbol(parser);
    define_local(parser, &symbol, LABEL_TYPE, body->block_names.count + 1);
    vec_push(parser->arena, &body->block_names, symbol.name);
    vec_push(parser->arena, &body->block_numbers, symbol.number);
    while (!read_statement(parser))
        continue;
}

/* ---- Building ---- */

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
    for_each (operand, &parser->ids)
        resolve(body, operand);
    for_each (value, &body->described)
        resolve(body, value);
    for_each (written, &body->records)
        resolve(body, &written->record.address);
}

static void build_inst(Function *function, const Parser *parser, const WrittenInst *written)
{
    const IdVec *pool = written->shape.opcode == OP_AS_METADATA ? &parser->body->described : &parser->ids;
    IdSpan operands = {pool->items + written->shape.first_operand, written->shape.operand_count};
    IdSpan blocks = {operands.items + operands.count, written->block_count};
    Value inst = append_unlinked(function, written->shape.block, written->shape, operands, blocks);
    if (written->name)
        set_name(function, inst, written->name);
    if (written->location)
        set_location(function, inst, written->location);
    if (written->attachments)
        set_attachments(function, inst, written->attachments);
}

static Function *build_function(const Parser *parser)
{
    const Body *body = parser->body;
    Function *function = create_body(parser->module, body->text->function);
    uint32_t block_count = body->block_names.count;
    reserve_room(function, body->insts.count, parser->ids.count + block_count, block_count);
    for (uint32_t i = 0; i < body->argument_count; i++)
        if (body->text->arguments[i].name && !parser->module->skips_local_names)
            set_name(function, argument_at(i), body->text->arguments[i].name);
    for_each (name, &body->block_names)
        add_block(function, NO_BLOCK, *name);
    for_each (written, &body->insts)
        build_inst(function, parser, written);
    for_each (written, &body->records) {
        IdSpan values = {body->described.items + written->record.first_value, written->record.value_count};
        add_record(function, written->before, written->record, values);
    }
    finish_reading(function);
    return function;
}

static void start_body(Parser *parser, BodyText *text)
{
    if (!parser->body) {
        parser->body = arena_zeroed(parser->arena, 1, sizeof(Body));
        vec_reserve(parser->arena, &parser->body->described, 1);
        vec_cover(parser->arena, &parser->body->locals, 1);
    }
    Body *body = parser->body;
    body->text = text;
    body->locals.count = 1;
    parser->ids.count = body->insts.count = body->records.count = body->described.count = 0;
    body->block_names.count = body->block_numbers.count = body->use_orders.count = body->block_use_orders.count = 0;
    body->by_number.dense.count = body->next_number = 0;
    body->by_number.dense_limit = (uint32_t)min_unsigned(text->length / LEAST_BYTES_PER_NUMBER, UINT32_MAX);
    map_clear(&body->by_number.sparse);
    vec_reserve(parser->arena, &body->insts, text->length / BYTES_PER_SHORT_LINE);
    vec_reserve(parser->arena, &body->locals, text->length / BYTES_PER_SHORT_LINE);
    vec_push(parser->arena, &body->block_numbers, NO_NUMBER);

    IdSpan types = type_members(parser->module, text->function->value_type);
    body->argument_count = types.count;
    for (uint32_t i = 0; i < types.count; i++) {
        Symbol name = text->arguments[i];
        define_local(parser, &name, types.items[i], argument_at(i));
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
    check_local_use_orders(parser, build_function(parser));
}
