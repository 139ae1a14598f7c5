/* Reads the pure operations, which are spelled alike as instructions and as constant expressions. */
#include "text/read/parser.h"

typedef struct {
    Parser *parser;
    bool is_constant;
    Inst *shape;
} Operation;

Flags accept_flags(Parser *parser, Flags allowed)
{
    Flags flags = 0;
    for (; parser->token.word->flags & allowed; advance(parser))
        flags |= parser->token.word->flags;
    return flags;
}

static inline void push_value(Operation *operation, TypeId type)
{
    Parser *parser = operation->parser;
    push_id(parser, operation->is_constant ? read_constant(parser, type) : read_value(parser, type));
}

static inline TypeId push_typed_value(Operation *operation)
{
    TypeId type = read_type(operation->parser);
    push_value(operation, type);
    return type;
}

static TypeId push_next_value(Operation *operation)
{
    expect(operation->parser, ',');
    return push_typed_value(operation);
}

/* An instruction gives the type only once. */
static TypeId push_pair(Operation *operation)
{
    Parser *parser = operation->parser;
    TypeId type = push_typed_value(operation);
    expect(parser, ',');
    size_t offset = parser->token.offset;
    TypeId second = operation->is_constant ? read_type(parser) : type;
    if (second != type)
        fail_wrong_type(parser, offset, second, type);
    push_value(operation, type);
    return type;
}

static Predicate read_predicate(Parser *parser, Opcode opcode)
{
    if (opcode == OP_FCMP)
        return read_spelling(parser, predicate_keywords, FCMP_TRUE + 1, "a floating-point predicate");
    Predicate predicate = parser->token.word->integer_predicate;
    if (!predicate)
        fail_expected(parser, "an integer predicate");
    advance(parser);
    return predicate;
}

/* Whether a list of operands goes on. A comma that attachments follow is left for them. */
static inline bool accept_operand_comma(Operation *operation)
{
    Parser *parser = operation->parser;
    if (!accept_token(parser, ','))
        return false;
    parser->has_extra_comma = !operation->is_constant && is_at(parser, TOKEN_METADATA);
    return !parser->has_extra_comma;
}

static TypeId read_address(Operation *operation)
{
    Parser *parser = operation->parser;
    Module *module = parser->module;
    operation->shape->element_type = read_type(parser);
    expect_comma_after_type(parser);
    TypeId type = push_typed_value(operation);
    size_t offset = parser->token.offset;
    if (type != PTR_TYPE && !is_pointer_type(module, scalar_type(module, type)))
        fail_at(offset, "the base of a getelementptr must be a pointer");
    while (accept_operand_comma(operation)) {
        if (operation->is_constant) /* Until LLVM 19 this marked an index. It only allowed more, so it is dropped. */
            accept_word(parser, "inrange");
        TypeId index = push_typed_value(operation);
        if (is_vector_type(module, index) && !is_vector_type(module, type))
            type = type_shaped_like(module, index, type);
    }
    return type;
}

static TypeId read_member_indices(Operation *operation, TypeId type)
{
    Parser *parser = operation->parser;
    Module *module = parser->module;
    expect(parser, ',');
    do {
        size_t offset = parser->token.offset;
        uint64_t index = read_unsigned(parser, 32);
        if (!is_aggregate_type(module, type) || index >= element_count(module, type))
            fail_at(offset, "'%s' has no member %u", type_spelling(parser, type), (unsigned)index);
        type = element_type(module, type, index);
        push_id(parser, int_constant(module, I32_TYPE, index));
    } while (accept_operand_comma(operation));
    return type;
}

static TypeId push_vector(Operation *operation)
{
    size_t offset = operation->parser->token.offset;
    TypeId type = push_typed_value(operation);
    if (!is_vector_type(operation->parser->module, type))
        fail_at(offset, "expected a vector");
    return type;
}

/* Gives the type of the result. */
static TypeId read_operands(Operation *operation)
{
    Parser *parser = operation->parser;
    Module *module = parser->module;
    Opcode opcode = operation->shape->opcode;
    if (opcode == OP_GEP)
        return read_address(operation);
    if (is_binary_opcode(opcode))
        return push_pair(operation);
    if (is_compare_opcode(opcode))
        return type_shaped_like(module, push_pair(operation), I1_TYPE);
    bool is_on_vectors = opcode == OP_EXTRACTELEMENT || opcode == OP_INSERTELEMENT || opcode == OP_SHUFFLEVECTOR;
    TypeId first = is_on_vectors ? push_vector(operation) : push_typed_value(operation);
    switch (opcode) {
    case OP_FNEG:
    case OP_FREEZE: return first;
    case OP_SELECT: push_next_value(operation); return push_next_value(operation);
    case OP_EXTRACTELEMENT: push_next_value(operation); return scalar_type(module, first);
    case OP_INSERTELEMENT:
        push_next_value(operation);
        push_next_value(operation);
        return first;
    case OP_SHUFFLEVECTOR:
        push_next_value(operation);
        expect(parser, ',');
        return type_shaped_like(module, push_vector(operation), scalar_type(module, first));
    case OP_EXTRACTVALUE: return read_member_indices(operation, first);
    case OP_INSERTVALUE:
        push_next_value(operation);
        read_member_indices(operation, first);
        return first;
    default: expect_word(parser, "to"); return read_type(parser);
    }
}

static void read_bounded_address(Operation *operation, Constant *expression)
{
    Parser *parser = operation->parser;
    Module *module = parser->module;
    expect(parser, '(');
    size_t offset = parser->token.offset;
    Wide start = read_wide(parser);
    expect(parser, ',');
    Wide end = read_wide(parser);
    expect(parser, ')');
    expect(parser, '(');
    operation->shape->type = read_address(operation);
    TypeId index = index_type(module, operation->shape->type);
    uint32_t width = integer_width(module, index);
    if (wide_sle(wide_sext(parser->scratch, end, width), wide_sext(parser->scratch, start, width)))
        fail_at(offset, "a range must end after it starts");
    expression->in_range_start = integer_of_type(parser, index, start);
    expression->in_range_end = integer_of_type(parser, index, end);
}

void read_operation(Parser *parser, Inst *shape, Constant *expression)
{
    bool is_constant_expression = expression != NULL;
    Opcode opcode = shape->opcode = parser->token.word->opcode;
    Operation operation = {parser, is_constant_expression, shape};
    advance(parser);
    if (opcode == OP_GEP)
        for (; parser->token.word->gep_flags; advance(parser))
            shape->flags |= parser->token.word->gep_flags;
    else
        shape->flags = accept_flags(parser, opcode_info[opcode].allowed_flags);
    if (is_compare_opcode(opcode))
        shape->predicate = read_predicate(parser, opcode);

    if (is_constant_expression && opcode == OP_GEP && accept_word(parser, "inrange")) {
        read_bounded_address(&operation, expression);
    } else {
        if (is_constant_expression)
            expect(parser, '(');
        shape->type = read_operands(&operation);
    }
    if (is_constant_expression)
        expect(parser, ')');
}
