/* Reads the instructions that are neither pure operations nor calls. */
#include "text/read/body.h"

static inline TypeId push_typed(Parser *parser)
{
    TypeId type = read_type(parser);
    push_id(parser, read_value(parser, type));
    return type;
}

void push_block(Parser *parser)
{
    expect_word(parser, "label");
    vec_push(parser->arena, &parser->body->blocks, read_block_name(parser));
}

void push_block_list(Parser *parser)
{
    expect(parser, '[');
    for_each_listed (parser, ']')
        push_block(parser);
}

/* Whether the instruction goes on after a comma. One that attachments follow is left for them. */
static inline bool accept_option_comma(Parser *parser)
{
    if (parser->has_extra_comma || !accept_token(parser, ','))
        return false;
    parser->has_extra_comma = is_at(parser, TOKEN_METADATA);
    return !parser->has_extra_comma;
}

/* ---- Memory ---- */

static Alignment implied_alignment(Parser *parser, size_t offset, Opcode opcode, TypeId accessed)
{
    if (!type_layout(parser->module, accessed)->is_sized)
        fail_at(offset, "the type '%s' has no size", type_spelling(parser, accessed));
    return default_alignment(parser->module, opcode, accessed);
}

static Ordering read_ordering(Parser *parser)
{
    return ORDERING_UNORDERED + read_spelling(parser, ordering_keywords + ORDERING_UNORDERED,
                                              ORDERING_COUNT - ORDERING_UNORDERED, "an atomic ordering");
}

static void read_scope_and_ordering(Parser *parser, Inst *shape)
{
    if (accept_word(parser, "syncscope")) {
        expect(parser, '(');
        shape->sync_scope = intern_sync_scope(parser->module, read_string(parser));
        expect(parser, ')');
    }
    shape->ordering = read_ordering(parser);
}

static inline Alignment accept_alignment(Parser *parser)
{
    Alignment alignment = is_at(parser, ',') && skip_literal(&parser->lexer, " align ") ? read_alignment(parser) : 0;
    while (accept_option_comma(parser)) {
        expect_word(parser, "align");
        alignment = read_alignment(parser);
    }
    return alignment;
}

static void read_access(Parser *parser, Inst *shape)
{
    size_t offset = parser->token.offset;
    bool is_atomic = accept_word(parser, "atomic");
    if (accept_word(parser, "volatile"))
        shape->flags = FLAG_VOLATILE;
    TypeId type;
    if (shape->opcode == OP_LOAD) {
        shape->type = type = read_type(parser);
        expect_comma_after_type(parser);
    } else {
        type = push_typed(parser);
        expect(parser, ',');
    }
    push_typed(parser);
    if (is_atomic)
        read_scope_and_ordering(parser, shape);
    shape->alignment = accept_alignment(parser);
    if (shape->alignment)
        return;
    if (is_atomic)
        fail_at(offset, "an atomic load or store needs an alignment");
    shape->alignment = implied_alignment(parser, offset, shape->opcode, type);
}

static void read_atomic_update(Parser *parser, Inst *shape)
{
    Module *module = parser->module;
    size_t offset = parser->token.offset;
    bool is_exchange = shape->opcode == OP_CMPXCHG;
    if (is_exchange && accept_word(parser, "weak"))
        shape->flags |= FLAG_WEAK;
    if (accept_word(parser, "volatile"))
        shape->flags |= FLAG_VOLATILE;
    if (!is_exchange)
        shape->rmw_operation = read_spelling(parser, rmw_keywords, RMW_COUNT, "an atomic operation");
    push_typed(parser);
    expect(parser, ',');
    TypeId type = shape->type = push_typed(parser);
    Alignment implied = implied_alignment(parser, offset, shape->opcode, type);
    if (is_exchange) {
        expect(parser, ',');
        push_typed(parser);
        shape->type = struct_type(module, IDS(type, I1_TYPE), false);
    }
    read_scope_and_ordering(parser, shape);
    if (is_exchange)
        shape->failure_ordering = read_ordering(parser);
    shape->alignment = accept_alignment(parser);
    if (!shape->alignment)
        shape->alignment = implied;
}

static void read_alloca(Parser *parser, Inst *shape)
{
    if (accept_word(parser, "inalloca"))
        shape->flags |= FLAG_INALLOCA;
    if (accept_word(parser, "swifterror"))
        shape->flags |= FLAG_SWIFTERROR;
    size_t offset = parser->token.offset;
    shape->element_type = read_type(parser);
    bool has_option = accept_option_comma(parser);
    if (has_option && !is_at_word(parser, "align") && !is_at_word(parser, "addrspace")) {
        push_typed(parser);
        has_option = accept_option_comma(parser);
    } else {
        push_id(parser, int_constant(parser->module, I32_TYPE, 1));
    }
    if (has_option && accept_word(parser, "align")) {
        shape->alignment = read_alignment(parser);
        has_option = accept_option_comma(parser);
    }
    if (has_option && !is_at_word(parser, "addrspace"))
        fail_expected(parser, "'align', 'addrspace' or metadata");
    shape->type = has_option ? pointer_type(parser->module, accept_address_space(parser, 0)) : PTR_TYPE;
    if (!shape->alignment)
        shape->alignment = implied_alignment(parser, offset, OP_ALLOCA, shape->element_type);
}

/* ---- Control flow ---- */

static void read_return(Parser *parser)
{
    TypeId type = read_type_or_void(parser);
    if (type != VOID_TYPE)
        push_id(parser, read_value(parser, type));
}

static void read_branch(Parser *parser)
{
    if (parser->token.word->type != LABEL_TYPE) {
        push_typed(parser);
        expect(parser, ',');
        push_block(parser);
        expect(parser, ',');
    }
    push_block(parser);
}

static void read_switch(Parser *parser)
{
    push_typed(parser);
    expect(parser, ',');
    push_block(parser);
    expect(parser, '[');
    while (!accept_token(parser, ']')) {
        push_id(parser, read_typed_constant(parser));
        expect(parser, ',');
        push_block(parser);
    }
}

static void read_phi(Parser *parser, Inst *shape)
{
    shape->flags = accept_flags(parser, FAST_MATH_FLAGS);
    size_t offset = parser->token.offset;
    shape->type = read_type(parser);
    if (shape->type == LABEL_TYPE || type_kind(parser->module, shape->type) == TYPE_FUNCTION)
        fail_at(offset, "a phi cannot have type '%s'", type_spelling(parser, shape->type));
    for (bool has_entry = is_at(parser, '['); has_entry; has_entry = accept_option_comma(parser)) {
        expect(parser, '[');
        push_id(parser, read_value(parser, shape->type));
        expect(parser, ',');
        vec_push(parser->arena, &parser->body->blocks, read_block_name(parser));
        expect(parser, ']');
    }
}

/* ---- Exceptions ---- */

static void read_landing_pad(Parser *parser, Inst *shape)
{
    shape->type = read_type(parser);
    if (accept_word(parser, "cleanup"))
        shape->flags = FLAG_CLEANUP;
    for (bool is_filter; (is_filter = accept_word(parser, "filter")) || accept_word(parser, "catch");) {
        size_t offset = parser->token.offset;
        TypeId type = read_type(parser);
        if (is_filter != (type_kind(parser->module, type) == TYPE_ARRAY))
            fail_at(offset, is_filter ? "a filter clause must be an array" : "a catch clause cannot be an array");
        push_id(parser, read_constant(parser, type));
    }
}

static Value read_pad(Parser *parser, const char *preposition)
{
    expect_word(parser, preposition);
    return read_value(parser, TOKEN_TYPE);
}

static void read_unwind_target(Parser *parser, Inst *shape)
{
    expect_word(parser, "unwind");
    if (accept_word(parser, "to")) {
        expect_word(parser, "caller");
        return;
    }
    push_block(parser);
    if (shape->opcode == OP_CATCHSWITCH)
        shape->flags = FLAG_HAS_UNWIND_TARGET;
}

static void read_funclet_pad(Parser *parser)
{
    Value parent = read_pad(parser, "within");
    expect(parser, '[');
    for_each_listed (parser, ']')
        push_argument(parser, read_type(parser));
    push_id(parser, parent);
}

static void read_funclet_instruction(Parser *parser, Inst *shape)
{
    switch (shape->opcode) {
    case OP_CATCHSWITCH:
        shape->type = TOKEN_TYPE;
        push_id(parser, read_pad(parser, "within"));
        push_block_list(parser);
        read_unwind_target(parser, shape);
        break;
    case OP_CATCHRET:
        push_id(parser, read_pad(parser, "from"));
        expect_word(parser, "to");
        push_block(parser);
        break;
    case OP_CLEANUPRET:
        push_id(parser, read_pad(parser, "from"));
        read_unwind_target(parser, shape);
        break;
    default: shape->type = TOKEN_TYPE; read_funclet_pad(parser);
    }
}

void read_instruction(Parser *parser, Inst *shape)
{
    Opcode opcode = parser->token.word->opcode;
    if (opcode_has(opcode, TRAIT_PURE)) {
        read_operation(parser, shape, NULL);
        return;
    }
    shape->opcode = opcode;
    shape->type = VOID_TYPE;
    advance(parser);
    switch (opcode) {
    case OP_LOAD:
    case OP_STORE: read_access(parser, shape); break;
    case OP_ALLOCA: read_alloca(parser, shape); break;
    case OP_CMPXCHG:
    case OP_ATOMICRMW: read_atomic_update(parser, shape); break;
    case OP_FENCE: read_scope_and_ordering(parser, shape); break;
    case OP_VA_ARG:
        push_typed(parser);
        expect(parser, ',');
        shape->type = read_parameter_type(parser);
        break;
    case OP_RET: read_return(parser); break;
    case OP_BR: read_branch(parser); break;
    case OP_SWITCH: read_switch(parser); break;
    case OP_INDIRECTBR:
        push_typed(parser);
        expect(parser, ',');
        push_block_list(parser);
        break;
    case OP_UNREACHABLE: break;
    case OP_RESUME: push_typed(parser); break;
    case OP_PHI: read_phi(parser, shape); break;
    case OP_LANDINGPAD: read_landing_pad(parser, shape); break;
    default: read_funclet_instruction(parser, shape);
    }
}
