/* Reads call, invoke and callbr. */
#include "text/read/body.h"

/* Body.call_key holds these, then the type and the attributes of each argument. */
enum { KEY_TYPE, KEY_CONVENTION, KEY_RESULT_SET, KEY_FUNCTION_SET, KEY_ARGUMENTS };

void push_argument(Parser *parser, TypeId type)
{
    push_id(parser, type == METADATA_TYPE ? read_metadata_argument(parser) : read_value(parser, type));
}

static void read_arguments(Parser *parser, TailKind tail_kind)
{
    Body *body = parser->body;
    bool must_forward = tail_kind == TAIL_MUST && type_at(parser->module, body->text->function->value_type)->is_vararg;
    bool does_forward = false;
    size_t offset = parser->token.offset;
    expect(parser, '(');
    for_each_listed (parser, ')') {
        if (does_forward)
            fail_at(parser->token.offset, "nothing can follow '...'");
        if ((does_forward = accept_token(parser, TOKEN_ELLIPSIS)))
            continue;
        TypeId type = read_parameter_type(parser);
        vec_push(parser->arena, &body->call_key, type);
        vec_push(parser->arena, &body->call_key, read_attribute_set(parser, ON_PARAMETER));
        push_argument(parser, type);
    }
    if (does_forward != must_forward)
        fail_at(offset, "the arguments end in '...' exactly when a variadic function makes a musttail call");
}

static void read_bundles(Parser *parser)
{
    do {
        Bundle bundle = {.tag = read_string(parser)};
        expect(parser, '(');
        for_each_listed (parser, ')') {
            push_argument(parser, read_type(parser));
            bundle.operand_count++;
        }
        vec_push(parser->arena, &parser->body->bundles, bundle);
    } while (accept_token(parser, ','));
    expect(parser, ']');
}

static IdSpan every_other(Parser *parser, const IdVec *key, uint32_t first)
{
    uint32_t base = parser->ids.count;
    for (uint32_t i = first; i < key->count; i += 2)
        push_id(parser, key->items[i]);
    return pop_ids(parser, base);
}

static SignatureId make_signature(Parser *parser, size_t offset)
{
    Module *module = parser->module;
    const Body *body = parser->body;
    const uint32_t *key = body->call_key.items;
    Signature head = {
        .type = key[KEY_TYPE], .calling_convention = key[KEY_CONVENTION], .bundle_count = body->bundles.count};
    if (type_kind(module, head.type) != TYPE_FUNCTION)
        head.type = checked_function_type(parser, offset, head.type,
                                          every_other(parser, &body->call_key, KEY_ARGUMENTS), false);
    head.attributes = intern_attribute_list(module, key[KEY_FUNCTION_SET], key[KEY_RESULT_SET],
                                            every_other(parser, &body->call_key, KEY_ARGUMENTS + 1));
    return intern_signature(module, head, body->bundles.items);
}

static SignatureId find_signature(Parser *parser, size_t offset)
{
    Body *body = parser->body;
    const IdVec *key = &body->call_key;
    if (key->count > CACHED_CALL_WORDS || body->bundles.count != 0)
        return make_signature(parser, offset);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < key->count; i += 2)
        hash = hash_mix(hash, key_pair(key->items[i], key->items[i + 1]));
    CachedCall *cached = &body->calls[hash % CACHED_CALL_COUNT];
    size_t size = key->count * sizeof *key->items;
    if (cached->count != key->count || memcmp(cached->words, key->items, size) != 0) {
        cached->signature = make_signature(parser, offset);
        cached->count = key->count;
        memcpy(cached->words, key->items, size);
    }
    return cached->signature;
}

static void note_debug_intrinsic(Parser *parser)
{
    BodyText *text = parser->body->text;
    if (is_at_debug_intrinsic(&parser->token) && !text->debug_intrinsic_offset)
        text->debug_intrinsic_offset = parser->token.offset;
}

/* Inline assembly has no type until the arguments have been read. */
static Value read_callee(Parser *parser, uint32_t address_space)
{
    if (accept_word(parser, "asm"))
        return read_inline_assembly(parser, NO_TYPE);
    note_debug_intrinsic(parser);
    return read_value(parser, address_space ? pointer_type(parser->module, address_space) : PTR_TYPE);
}

static Value typed_callee(Module *module, Value callee, TypeId type)
{
    if (!is_constant_kind(module, callee, CONSTANT_INLINE_ASM))
        return callee;
    Constant head = *constant_at(module, callee);
    head.detail = type;
    return intern_constant(module, head, NO_IDS);
}

static void read_successors(Parser *parser, Opcode opcode)
{
    expect_word(parser, "to");
    push_block(parser);
    if (opcode == OP_CALLBR) {
        push_block_list(parser);
    } else {
        expect_word(parser, "unwind");
        push_block(parser);
    }
}

static Inst read_call_opcode(Parser *parser)
{
    Inst shape = {.opcode = parser->token.word->opcode};
    if (shape.opcode) {
        advance(parser);
    } else {
        shape.opcode = OP_CALL;
        shape.tail_kind = read_keyword(parser, tail_keywords, "an instruction");
        expect_word(parser, "call");
    }
    shape.flags = accept_flags(parser, opcode_info[shape.opcode].allowed_flags);
    return shape;
}

Inst read_call(Parser *parser)
{
    Module *module = parser->module;
    Body *body = parser->body;
    Inst shape = read_call_opcode(parser);
    IdVec *key = &body->call_key;
    vec_reserve(parser->arena, key, KEY_ARGUMENTS);
    key->count = KEY_ARGUMENTS;
    key->items[KEY_CONVENTION] = accept_calling_convention(parser);
    key->items[KEY_RESULT_SET] = read_attribute_set(parser, ON_RESULT);
    uint32_t address_space = accept_address_space(parser, module->layout.program_address_space);
    size_t offset = parser->token.offset;
    key->items[KEY_TYPE] = read_type_or_void(parser);
    Value callee = read_callee(parser, address_space);
    read_arguments(parser, shape.tail_kind);
    key->items[KEY_FUNCTION_SET] = resolve_function_attributes(parser, read_function_attributes(parser));
    body->bundles.count = 0;
    if (accept_token(parser, '['))
        read_bundles(parser);
    if (shape.opcode != OP_CALL)
        read_successors(parser, shape.opcode);

    shape.signature = find_signature(parser, offset);
    TypeId type = signature_at(module, shape.signature)->type;
    shape.type = type_at(module, type)->result;
    push_id(parser, typed_callee(module, callee, type));
    return shape;
}
