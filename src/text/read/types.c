/* Reads types. A typed pointer is read as the `ptr` that it has become. */
#include "ir/type_places.h"
#include "text/read/parser.h"

static void check_place(Parser *parser, size_t offset, TypeId type, TypePlace place, const char *role)
{
    if (!can_stand(parser->module, type, place))
        fail_at(offset, "%s cannot have type '%s'", role, type_spelling(parser, type));
}

static TypeId read_type_in(Parser *parser, TypePlace place, const char *role)
{
    size_t offset = parser->token.offset;
    TypeId type = read_type_or_void(parser);
    if (type < HALF_TYPE || type > PTR_TYPE)
        check_place(parser, offset, type, place, role);
    return type;
}

TypeId read_parameter_type(Parser *parser)
{
    return read_type_in(parser, AS_PARAMETER, "an argument");
}

TypeId checked_function_type(Parser *parser, size_t offset, TypeId result, IdSpan parameters, bool is_vararg)
{
    check_place(parser, offset, result, AS_RESULT, "a function's result");
    return function_type(parser->module, result, parameters, is_vararg);
}

/* ---- Named types ---- */

static NamedType *named_type(Parser *parser, Symbol symbol)
{
    Reader *reader = parser->reader;
    uint32_t index = map_get(&reader->type_indices, symbol_key(symbol));
    if (index)
        return &reader->named_types.items[index - 1];
    if (reader->is_in_bodies)
        fail_at(symbol.offset, "use of undefined type '%%%s'", symbol_spelling(parser, symbol));
    vec_push(reader->arena, &reader->named_types, (NamedType){.symbol = symbol});
    map_put(reader->arena, &reader->type_indices, symbol_key(symbol), reader->named_types.count);
    return &vec_last(&reader->named_types);
}

static TypeId use_named_type(Parser *parser, Symbol symbol)
{
    NamedType *named = named_type(parser, symbol);
    if (!named->type)
        named->type = new_identified_struct(parser->module, symbol.name);
    if (parser->depth + named->depth > MAX_NESTING)
        fail_at(symbol.offset, "this is nested more than %d deep", MAX_NESTING);
    parser->deepest = (uint32_t)max_unsigned(parser->deepest, parser->depth + named->depth);
    return named->type;
}

/* ---- Each form, from after its first token ---- */

static IdSpan read_members(Parser *parser, bool is_packed)
{
    uint32_t base = parser->ids.count;
    for_each_listed (parser, '}')
        push_id(parser, read_type_in(parser, IN_STRUCT, "a struct's member"));
    if (is_packed)
        expect(parser, '>');
    return pop_ids(parser, base);
}

static TypeId read_array(Parser *parser)
{
    uint64_t length = read_unsigned(parser, 64);
    expect_word(parser, "x");
    TypeId element = read_type_in(parser, IN_ARRAY, "an array's element");
    expect(parser, ']');
    return array_type(parser->module, element, length);
}

static TypeId read_vector(Parser *parser)
{
    bool is_scalable = accept_word(parser, "vscale");
    if (is_scalable)
        expect_word(parser, "x");
    size_t offset = parser->token.offset;
    uint32_t length = (uint32_t)read_unsigned(parser, 32);
    if (length == 0)
        fail_at(offset, "a vector must have at least one element");
    expect_word(parser, "x");
    offset = parser->token.offset;
    TypeId element = read_type(parser);
    if (!can_stand(parser->module, element, IN_VECTOR))
        fail_at(offset, "a vector's element cannot have type '%s'", type_spelling(parser, element));
    expect(parser, '>');
    return vector_type(parser->module, element, length, is_scalable);
}

static TypeId read_target_type(Parser *parser)
{
    expect(parser, '(');
    size_t offset = parser->token.offset;
    StringId name = read_string(parser);
    uint32_t base = parser->ids.count, type_count = 0;
    while (accept_token(parser, ',')) {
        bool is_type = !is_at(parser, TOKEN_INTEGER) && parser->ids.count == base + type_count;
        push_id(parser, is_type ? read_type_or_void(parser) : (uint32_t)read_unsigned(parser, 32));
        type_count += is_type;
    }
    expect(parser, ')');
    IdSpan integers = pop_ids(parser, base + type_count), types = pop_ids(parser, base);
    const char *problem = target_parameters_problem(string_text(parser->module, name), types.count, integers.count);
    if (problem)
        fail_at(offset, "%s", problem);
    return target_type(parser->module, name, types, integers);
}

static TypeId read_function_type(Parser *parser, size_t offset, TypeId result)
{
    uint32_t base = parser->ids.count;
    bool is_vararg = false;
    for_each_listed (parser, ')') {
        if (is_vararg)
            fail_at(parser->token.offset, "nothing can follow '...'");
        is_vararg = accept_token(parser, TOKEN_ELLIPSIS);
        if (!is_vararg)
            push_id(parser, read_parameter_type(parser));
    }
    return checked_function_type(parser, offset, result, pop_ids(parser, base), is_vararg);
}

/* ---- Any type ---- */

static bool is_at_integer_type(const Parser *parser)
{
    Text text = parser->token.text;
    return is_at(parser, TOKEN_WORD) && text.length > 1 && text.bytes[0] == 'i' && is_digit(text.bytes[1]);
}

static TypeId read_integer_type(Parser *parser)
{
    uint64_t width = parser->token.number;
    if (parser->token.text.length > strlen("i000000000000") || width == 0 || width > MAX_INTEGER_WIDTH)
        fail_at(parser->token.offset, "an integer type has from 1 to %d bits", MAX_INTEGER_WIDTH);
    advance(parser);
    return integer_type(parser->module, (uint32_t)width);
}

static TypeId read_unusual_type(Parser *parser)
{
    if (accept_token(parser, '['))
        return read_array(parser);
    bool is_angled = accept_token(parser, '<');
    if (accept_token(parser, '{'))
        return struct_type(parser->module, read_members(parser, is_angled), is_angled);
    if (is_angled)
        return read_vector(parser);
    if (is_at_integer_type(parser))
        return read_integer_type(parser);
    if (accept_word(parser, "target"))
        return read_target_type(parser);
    if (accept_word(parser, "x86_mmx"))
        return vector_type(parser->module, I64_TYPE, 1, false);
    fail_expected(parser, "a type");
}

static inline bool is_at_suffix(const Parser *parser)
{
    return is_at(parser, '(') || is_at(parser, '*') || is_at_word(parser, "addrspace");
}

static TypeId read_suffixes(Parser *parser, size_t offset, TypeId type, bool is_ptr_keyword)
{
    if (is_ptr_keyword) {
        type = pointer_type(parser->module, accept_address_space(parser, 0));
        if (is_at(parser, '*'))
            fail_at(parser->token.offset, "'ptr*' is not a type: write 'ptr'");
        if (!is_at(parser, '('))
            return type;
    }
    enter_nesting(parser);
    while (is_at_suffix(parser)) {
        bool is_function = accept_token(parser, '(');
        if (is_function) {
            type = read_function_type(parser, offset, type);
        } else {
            check_place(parser, offset, type, AS_POINTEE, "what a pointer points to");
            type = pointer_type(parser->module, accept_address_space(parser, 0));
            expect(parser, '*');
        }
        parser->was_typed_pointer = !is_function;
    }
    leave_nesting(parser);
    return type;
}

TypeId read_type_or_void(Parser *parser)
{
    size_t offset = parser->token.offset;
    TypeId keyword = parser->token.word->type, type = keyword;
    if (LIKELY(keyword)) {
        advance(parser);
    } else if (is_at_symbol(parser, TOKEN_LOCAL)) {
        type = use_named_type(parser, read_symbol(parser));
    } else {
        enter_nesting(parser);
        type = read_unusual_type(parser);
        leave_nesting(parser);
    }
    parser->was_typed_pointer = false;
    return UNLIKELY(is_at_suffix(parser)) ? read_suffixes(parser, offset, type, keyword == PTR_TYPE) : type;
}

TypeId read_type_after_keyword(Parser *parser, size_t offset, TypeId keyword)
{
    return is_at_suffix(parser) ? read_suffixes(parser, offset, keyword, keyword == PTR_TYPE) : keyword;
}

TypeId read_any_type(Parser *parser)
{
    size_t offset = parser->token.offset;
    TypeId type = read_type_or_void(parser);
    if (UNLIKELY(type == VOID_TYPE))
        fail_at(offset, "only a function's result can be void");
    return type;
}

/* ---- Definitions ---- */

void read_type_definition(Parser *parser)
{
    Symbol symbol = read_symbol(parser);
    expect(parser, '=');
    expect_word(parser, "type");
    if (named_type(parser, symbol)->is_defined)
        fail_at(symbol.offset, "redefinition of type '%%%s'", symbol_spelling(parser, symbol));
    named_type(parser, symbol)->is_defined = true;

    bool is_angled = accept_token(parser, '<');
    if (accept_token(parser, '{')) {
        TypeId type = use_named_type(parser, symbol);
        define_struct(parser->module, type, symbol.name, read_members(parser, is_angled), is_angled);
    } else if (!is_angled && accept_word(parser, "opaque")) {
        use_named_type(parser, symbol);
    } else {
        parser->deepest = 0;
        TypeId aliased = is_angled ? read_vector(parser) : read_type(parser);
        NamedType *named = named_type(parser, symbol);
        if (named->type)
            fail_at(symbol.offset, "only a struct type can be used before it is defined");
        named->type = aliased;
        named->depth = parser->deepest;
    }
    named_type(parser, symbol)->symbol = symbol;
}

void check_types_defined(Parser *parser)
{
    for_each (named, &parser->reader->named_types)
        if (!named->is_defined)
            fail_at(named->symbol.offset, "use of undefined type '%%%s'", symbol_spelling(parser, named->symbol));
    TypeId unbounded = find_unbounded_type(parser->module, parser->scratch);
    if (!unbounded)
        return;
    for_each (named, &parser->reader->named_types)
        if (named->type == unbounded)
            fail_at(named->symbol.offset, "the type '%%%s' holds itself, or is nested more than %d deep",
                    symbol_spelling(parser, named->symbol), MAX_NESTING);
    fail_at(0, "a type holds itself, or is nested more than %d deep", MAX_NESTING);
}
