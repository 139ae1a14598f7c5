/* Reads constants. Expressions are kept as they are written, but for the most trivial. */
#include "ir/fold.h"
#include "ir/number.h"
#include "ir/prefetch.h"
#include "text/read/parser.h"

void fail_wrong_type(Parser *parser, size_t offset, TypeId found, TypeId wanted)
{
    fail_at(offset, "this has type '%s', but '%s' is expected", type_spelling(parser, found),
            type_spelling(parser, wanted));
}

static void require_type(Parser *parser, size_t offset, TypeId type, bool is_right, const char *what)
{
    if (UNLIKELY(!is_right))
        fail_at(offset, "%s cannot have type '%s'", what, type_spelling(parser, type));
}

/* ---- Numbers ---- */

Value integer_of_type(Parser *parser, TypeId type, Wide number)
{
    return wide_constant(parser->module, type, wide_sext(parser->scratch, number, integer_width(parser->module, type)));
}

static Value read_integer(Parser *parser, TypeId type)
{
    const Token *token = &parser->token;
    require_type(parser, token->offset, type, is_integer_type(parser->module, type), "an integer");
    Value value;
    if (UNLIKELY(token->is_large || token->number > INT64_MAX)) {
        ArenaMark start = arena_mark(parser->scratch);
        value = integer_of_type(parser, type, read_wide(parser));
        arena_release(parser->scratch, start);
    } else {
        value = signed_constant(parser->module, type,
                                token->is_negative ? -(int64_t)token->number : (int64_t)token->number);
        advance(parser);
    }
    return value;
}

/* Takes up to `most` digits from the front. */
static uint64_t take_hex(Text *digits, size_t most)
{
    uint64_t number = 0;
    for (; most > 0 && digits->length > 0; most--, *digits = text_after(*digits, 1))
        number = number << 4 | hex_digit_value(digits->bytes[0]);
    return number;
}

/* What follows 0x. Gives the type that its prefix stands for. */
static TypeId parse_hex_float(const Token *token, uint64_t words[2])
{
    enum { WORD_DIGITS = 16, FP80_HIGH_DIGITS = 4 };
    Text digits = text_after(token->text, strlen("0x"));
    char prefix = hex_digit_value(digits.bytes[0]) < 16 ? '\0' : digits.bytes[0];
    digits = text_after(digits, prefix != '\0');
    TypeId type;
    if (prefix == 'K') {
        type = X86_FP80_TYPE;
        words[1] = take_hex(&digits, FP80_HIGH_DIGITS);
        words[0] = take_hex(&digits, WORD_DIGITS);
    } else if (prefix == 'L' || prefix == 'M') {
        type = prefix == 'L' ? FP128_TYPE : PPC_FP128_TYPE;
        words[0] = digits.length >= WORD_DIGITS ? take_hex(&digits, WORD_DIGITS) : 0;
        words[1] = take_hex(&digits, WORD_DIGITS);
    } else {
        type = prefix == 'H' ? HALF_TYPE : prefix == 'R' ? BFLOAT_TYPE : DOUBLE_TYPE;
        while (digits.length > 1 && digits.bytes[0] == '0')
            digits = text_after(digits, 1);
        words[0] = take_hex(&digits, type == DOUBLE_TYPE ? WORD_DIGITS : WORD_DIGITS / 4);
    }
    if (digits.length > 0)
        fail_at(token->offset, "this number has too many digits");
    return type;
}

static Value read_float(Parser *parser, TypeId type)
{
    const Token *token = &parser->token;
    uint64_t words[2] = {0};
    TypeId written = DOUBLE_TYPE;
    if (text_starts_with(token->text, TEXT("0x")))
        written = parse_hex_float(token, words);
    else
        words[0] = (uint64_t)real_from_double(REAL_DOUBLE, decimal_to_double(parser->scratch, token->text));
    if (written == DOUBLE_TYPE && type >= HALF_TYPE && type < DOUBLE_TYPE) {
        Real narrowed;
        if (!real_convert_exactly(REAL_DOUBLE, real_format(type), words[0], &narrowed))
            fail_at(token->offset, "'%s' cannot hold this number exactly", type_spelling(parser, type));
        words[0] = (uint64_t)narrowed;
    } else if (written != type) {
        fail_wrong_type(parser, token->offset, written, type);
    }
    advance(parser);
    return number_constant(parser->module, type, words);
}

/* ---- Aggregates ---- */

static Value read_element(Parser *parser, TypeId wanted)
{
    size_t offset = parser->token.offset;
    TypeId type = read_type(parser);
    if (type != wanted)
        fail_wrong_type(parser, offset, type, wanted);
    return read_constant(parser, type);
}

/* Readies the cache for the next integers in a long table, by guessing at the text. Returns how far it looked. */
static size_t prefetch_integers(const Parser *parser)
{
    enum { MOST_BYTES = 4096, LONGEST_INTEGER = sizeof "i64 123456789" };
    Text text = parser->lexer.source->text;
    const char *next = text.bytes + parser->token.offset;
    const char *end = next + min_unsigned(MOST_BYTES, text.length - parser->token.offset);
    uint32_t found[2 * PREFETCH_BATCH], count = 0;
    for (; count < COUNT_OF(found) && end - next > LONGEST_INTEGER; next++) {
        if (next[0] != 'i' || next[3] != ' ')
            continue;
        TypeId type = next[1] == '6' ? I64_TYPE : next[1] == '3' ? I32_TYPE : I16_TYPE;
        uint64_t number = 0;
        for (uint32_t i = strlen("i64 "); i < LONGEST_INTEGER && is_digit(next[i]); i++)
            number = 10 * number + (uint64_t)(next[i] - '0');
        count += word_of_integer(type, number, &found[count]);
    }
    interner_find_words(&parser->module->constants, found, count);
    for (uint32_t i = 0; i < count; i++)
        found[i] = found[i] ? CONSTANT_TAG | found[i] : NO_VALUE;
    prefetch_constants(parser->module, (IdSpan){found, count});
    return (size_t)(next - text.bytes);
}

/* From after the opening bracket. */
static Value read_elements(Parser *parser, size_t offset, TypeId type, char closing)
{
    Module *module = parser->module;
    uint64_t count = element_count(module, type);
    uint32_t base = parser->ids.count;
    size_t prefetched = count < FEWEST_TO_PREFETCH ? SIZE_MAX : 0;
    for_each_listed (parser, closing) {
        if (parser->token.offset >= prefetched)
            prefetched = prefetch_integers(parser);
        if (parser->ids.count - base == count)
            fail_at(parser->token.offset, "too many elements for '%s'", type_spelling(parser, type));
        push_id(parser, read_element(parser, element_type(module, type, parser->ids.count - base)));
    }
    if (parser->ids.count - base != count)
        fail_at(offset, "too few elements for '%s'", type_spelling(parser, type));
    if (count == 0) /* LLVM reads [] as a value that is not given. */
        return closing == ']' ? poison_constant(module, type) : zero_constant(module, type);
    return aggregate_constant(module, type, pop_ids(parser, base));
}

static Value read_aggregate(Parser *parser, TypeId type)
{
    size_t offset = parser->token.offset;
    const Type *described = type_at(parser->module, type);
    if (accept_token(parser, '[')) {
        require_type(parser, offset, type, described->kind == TYPE_ARRAY, "an array");
        return read_elements(parser, offset, type, ']');
    }
    bool is_angled = accept_token(parser, '<');
    if (!accept_token(parser, '{')) {
        require_type(parser, offset, type, is_fixed_vector_type(parser->module, type), "a list of vector elements");
        return read_elements(parser, offset, type, '>');
    }
    require_type(parser, offset, type,
                 described->kind == TYPE_STRUCT && !described->is_opaque && described->is_packed == is_angled,
                 is_angled ? "a packed struct" : "a struct");
    Value value = read_elements(parser, offset, type, '}');
    if (is_angled)
        expect(parser, '>');
    return value;
}

static Text read_characters(Parser *parser, size_t offset, TypeId type)
{
    Text bytes = read_text_string(parser);
    const Type *described = type_at(parser->module, type);
    if (described->kind != TYPE_ARRAY || described->element != I8_TYPE || described->length != bytes.length)
        fail_wrong_type(parser, offset, array_type(parser->module, I8_TYPE, bytes.length), type);
    return bytes;
}

static Value read_splat(Parser *parser, size_t offset, TypeId type)
{
    require_type(parser, offset, type, is_vector_type(parser->module, type), "a splat");
    expect(parser, '(');
    Value element = read_element(parser, scalar_type(parser->module, type));
    expect(parser, ')');
    return splat_constant(parser->module, type, element);
}

/* ---- Pointers ---- */

static Value read_wrapped_global(Parser *parser, ConstantKind kind, TypeId type)
{
    if (!is_at_symbol(parser, TOKEN_GLOBAL))
        fail_expected(parser, "the name of a global");
    Value global = read_global_reference(parser, type);
    return intern_constant(parser->module, (Constant){.kind = kind, .type = type}, IDS(global));
}

static Value read_signed_pointer(Parser *parser, TypeId type)
{
    Module *module = parser->module;
    const TypeId types[] = {type, I32_TYPE, I64_TYPE, PTR_TYPE, PTR_TYPE};
    Value operands[COUNT_OF(types)];
    require_type(parser, parser->token.offset, type, is_pointer_type(module, type), "a signed pointer");
    expect(parser, '(');
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (i == 1)
            expect(parser, ',');
        size_t offset = parser->token.offset;
        if (i > 1 && !accept_token(parser, ','))
            operands[i] = zero_constant(module, types[i]);
        else
            operands[i] = i > 2 ? read_typed_constant(parser) : read_element(parser, types[i]);
        const Constant *constant = constant_at(module, operands[i]);
        if (is_integer_type(module, types[i]) ? constant->kind != CONSTANT_INT
                                              : !is_pointer_type(module, constant->type))
            fail_at(offset, "ptrauth takes a pointer, two plain integers and two more pointers");
    }
    expect(parser, ')');
    return intern_constant(module, (Constant){.kind = CONSTANT_PTRAUTH, .type = type},
                           (IdSpan){operands, COUNT_OF(operands)});
}

Value read_inline_assembly(Parser *parser, TypeId function_type)
{
    Constant head = {.kind = CONSTANT_INLINE_ASM, .type = PTR_TYPE, .detail = function_type};
    for (const Keyword *keyword = asm_keywords; keyword->text; keyword++)
        if (accept_word(parser, keyword->text))
            head.flags |= keyword->value;
    head.assembly = read_string(parser);
    expect(parser, ',');
    head.constraints = read_string(parser);
    return intern_constant(parser->module, head, NO_IDS);
}

/* ---- Expressions ---- */

static bool has_values(const Module *module, TypeId type)
{
    const Type *described = type_at(module, type);
    return type != LABEL_TYPE && type != METADATA_TYPE && described->kind != TYPE_FUNCTION && !described->is_opaque;
}

/* Whether a getelementptr is well formed and all its indices are zero. */
static bool stays_in_place(const Module *module, const Constant *head, IdSpan operands)
{
    TypeId type = head->detail;
    for (uint32_t i = 1; i < operands.count; i++) {
        const Constant *index = constant_at(module, operands.items[i]);
        if (index->kind != CONSTANT_INT || !is_zero(module, operands.items[i]))
            return false;
        if (i == 1)
            continue;
        bool is_struct = type_kind(module, type) == TYPE_STRUCT;
        if (is_struct ? index->type != I32_TYPE || element_count(module, type) == 0 : !is_aggregate_type(module, type))
            return false;
        type = element_type(module, type, 0);
    }
    return !head->in_range_start && has_values(module, head->detail);
}

/* What LLVM makes at once of an expression that computes nothing, or only on plain integers; otherwise NO_VALUE.
 * Typed pointers needed many of the first kind. What is ill-formed stays, for the verifier to refuse. */
static Value simplify_expression(Parser *parser, const Constant *head, IdSpan operands)
{
    Module *module = parser->module;
    Value first = operands.items[0];
    TypeId from = constant_at(module, first)->type;
    bool are_integers = is_integer_type(module, head->type) && is_constant_kind(module, first, CONSTANT_INT) &&
                        is_constant_kind(module, operands.items[operands.count - 1], CONSTANT_INT);
    switch (head->opcode) {
    case OP_BITCAST: return from == head->type ? first : NO_VALUE;
    case OP_GEP: return from == head->type && stays_in_place(module, head, operands) ? first : NO_VALUE;
    case OP_INTTOPTR:
        return is_integer_type(module, from) && is_pointer_type(module, head->type) && is_zero(module, first)
                   ? zero_constant(module, head->type)
                   : NO_VALUE;
    case OP_TRUNC: are_integers &= integer_width(module, head->type) < integer_width(module, from); break;
    case OP_ADD:
    case OP_SUB:
    case OP_XOR: break;
    default: return NO_VALUE;
    }
    Inst shape = {.opcode = head->opcode, .type = head->type};
    return are_integers ? fold_operation(module, parser->scratch, &shape, operands) : NO_VALUE;
}

Value read_constant_expression(Parser *parser)
{
    size_t offset = parser->token.offset;
    Opcode opcode = parser->token.word->opcode;
    if (!opcode_has(opcode, TRAIT_PURE) || opcode == OP_FREEZE || opcode == OP_EXTRACTVALUE || opcode == OP_INSERTVALUE)
        fail_at(offset, "'%s' is not a constant expression", opcode_info[opcode].keyword);
    uint32_t base = parser->ids.count;
    Constant head = {.kind = CONSTANT_EXPRESSION, .opcode = opcode};
    Inst shape = {0};
    read_operation(parser, &shape, &head);
    head.type = shape.type;
    head.flags = shape.flags;
    head.detail = is_compare_opcode(opcode) ? shape.predicate : shape.detail;
    IdSpan operands = pop_ids(parser, base);
    Value simpler = simplify_expression(parser, &head, operands);
    return simpler ? simpler : intern_constant(parser->module, head, operands);
}

/* ---- Any constant ---- */

static Value accept_plain_word(Parser *parser, TypeId type)
{
    Module *module = parser->module;
    size_t offset = parser->token.offset;
    if (accept_word(parser, "null")) {
        require_type(parser, offset, type, is_pointer_type(module, type), "'null'");
        return zero_constant(module, type);
    }
    bool is_true = accept_word(parser, "true");
    if (is_true || accept_word(parser, "false")) {
        require_type(parser, offset, type, type == I1_TYPE, "a truth value");
        return is_true ? TRUE_VALUE : FALSE_VALUE;
    }
    if (accept_word(parser, "zeroinitializer")) {
        require_type(parser, offset, type, has_values(module, type) && type != X86_AMX_TYPE, "'zeroinitializer'");
        return zero_constant(module, type);
    }
    bool is_undef = accept_word(parser, "undef");
    if (is_undef || accept_word(parser, "poison")) {
        require_type(parser, offset, type, has_values(module, type), "a constant");
        return is_undef ? undef_constant(module, type) : poison_constant(module, type);
    }
    if (accept_word(parser, "none")) {
        require_type(parser, offset, type, type == TOKEN_TYPE, "'none'");
        return zero_constant(module, type);
    }
    return accept_word(parser, "c") ? data_constant(module, type, read_characters(parser, offset, type)) : NO_VALUE;
}

static Value read_compound(Parser *parser, TypeId type)
{
    size_t offset = parser->token.offset;
    if (is_at(parser, '[') || is_at(parser, '{') || is_at(parser, '<'))
        return read_aggregate(parser, type);
    if (parser->token.word->opcode) {
        Value value = read_constant_expression(parser);
        if (constant_at(parser->module, value)->type != type)
            fail_wrong_type(parser, offset, constant_at(parser->module, value)->type, type);
        return value;
    }
    if (accept_word(parser, "splat"))
        return read_splat(parser, offset, type);
    if (accept_word(parser, "blockaddress"))
        return read_block_address(parser, type);
    if (accept_word(parser, "dso_local_equivalent"))
        return read_wrapped_global(parser, CONSTANT_DSO_LOCAL_EQUIVALENT, type);
    if (accept_word(parser, "no_cfi"))
        return read_wrapped_global(parser, CONSTANT_NO_CFI, type);
    if (accept_word(parser, "ptrauth"))
        return read_signed_pointer(parser, type);
    if (is_at_word(parser, "asm"))
        fail_at(offset, "inline assembly can only be called");
    if (is_at_symbol(parser, TOKEN_LOCAL))
        fail_at(offset, "a local value cannot stand where a constant is needed");
    fail_expected(parser, "a value");
}

Value read_constant(Parser *parser, TypeId type)
{
    if (is_at(parser, TOKEN_INTEGER))
        return read_integer(parser, type);
    if (is_at_symbol(parser, TOKEN_GLOBAL))
        return read_global_reference(parser, type);
    if (is_at(parser, TOKEN_FLOAT))
        return read_float(parser, type);
    Value value = accept_plain_word(parser, type);
    if (value)
        return value;
    enter_nesting(parser);
    value = read_compound(parser, type);
    leave_nesting(parser);
    return value;
}

Value read_typed_constant(Parser *parser)
{
    return read_constant(parser, read_type(parser));
}

/* ---- Initializers ---- */

void make_waiting_strings(Parser *parser)
{
    WaitingStrings *waiting = &parser->reader->waiting_strings;
    TypeId types[INTERN_BATCH];
    Text texts[INTERN_BATCH], rest = buffer_text(&waiting->bytes);
    Value made[INTERN_BATCH];
    for (uint32_t i = 0; i < waiting->count; i++) {
        types[i] = waiting->variables[i]->value_type;
        texts[i] = (Text){rest.bytes, element_count(parser->module, types[i])};
        rest = text_after(rest, texts[i].length);
    }
    if (waiting->count)
        data_constants(parser->module, types, texts, waiting->count, made);
    for (uint32_t i = 0; i < waiting->count; i++)
        waiting->variables[i]->initializer = made[i];
    waiting->bytes.length = waiting->count = 0;
}

void read_initializer(Parser *parser, Global *variable)
{
    enum { LONGEST_TO_WAIT = 256 };
    size_t offset = parser->token.offset;
    const Type *type = type_at(parser->module, variable->value_type);
    if (type->kind != TYPE_ARRAY || type->length - 1 >= LONGEST_TO_WAIT || !accept_word(parser, "c")) {
        variable->initializer = read_constant(parser, variable->value_type);
        return;
    }
    WaitingStrings *waiting = &parser->reader->waiting_strings;
    waiting->bytes.arena = parser->arena;
    put_text(&waiting->bytes, read_characters(parser, offset, variable->value_type));
    waiting->variables[waiting->count++] = variable;
    if (waiting->count == INTERN_BATCH)
        make_waiting_strings(parser);
}
