/* Numbers, strings, keywords and names, and the messages about them. */
#include "text/read/parser.h"
#include "text/writer.h"

enum { LONGEST_QUOTED_TOKEN = 40, FIRST_STACK_SIZE = 64, MAX_ALIGNMENT_LOG2 = 32 };

void start_parser(Parser *parser, Reader *reader, Arena *arena, Arena *scratch)
{
    *parser = (Parser){
        .module = reader->module, .reader = reader, .arena = arena, .scratch = scratch, .decoded.arena = arena};
    vec_reserve(arena, &parser->ids, FIRST_STACK_SIZE);
    vec_reserve(arena, &parser->attributes, FIRST_STACK_SIZE);
    vec_reserve(arena, &parser->numbers, FIRST_STACK_SIZE);
}

void fail_expected(const Parser *parser, const char *what)
{
    const Token *token = &parser->token;
    if (token->kind == TOKEN_END)
        fail_at(token->offset, "expected %s, but the file ends", what);
    if (token->kind == TOKEN_WORD && token->text.length <= LONGEST_QUOTED_TOKEN)
        fail_at(token->offset, "expected %s, not '" TEXT_FORMAT "'", what, TEXT_ARGUMENT(token->text));
    fail_at(token->offset, "expected %s", what);
}

void fail_expected_character(const Parser *parser, char character)
{
    fail_expected_word(parser, (char[]){character, '\0'});
}

void fail_expected_word(const Parser *parser, const char *word)
{
    fail_expected(parser, arena_format(parser->scratch, "'%s'", word).bytes);
}

void fail_too_old(const Parser *parser)
{
    fail_at(parser->token.offset, "this is the syntax of LLVM before 3.7; hone reads text from LLVM 14 to 22");
}

void expect_comma_after_type(Parser *parser)
{
    if (!is_at(parser, ',') && parser->was_typed_pointer)
        fail_too_old(parser);
    expect(parser, ',');
}

uint32_t accept_keyword(Parser *parser, const Keyword *table, uint32_t if_absent)
{
    const Keyword *keyword = is_at(parser, TOKEN_WORD) ? find_keyword(table, parser->token.text) : NULL;
    if (!keyword)
        return if_absent;
    advance(parser);
    return keyword->value;
}

uint32_t read_keyword(Parser *parser, const Keyword *table, const char *what)
{
    uint32_t value = accept_keyword(parser, table, NOT_FOUND);
    if (value == NOT_FOUND)
        fail_expected(parser, what);
    return value;
}

uint32_t read_spelling(Parser *parser, const char *const *spellings, uint32_t count, const char *what)
{
    Text text = parser->token.text;
    for (uint32_t i = 0; i < count && is_at(parser, TOKEN_WORD); i++) {
        if (spellings[i] && spellings[i][0] == text.bytes[0] && text_is(text, spellings[i])) {
            advance(parser);
            return i;
        }
    }
    fail_expected(parser, what);
}

Wide read_wide(Parser *parser)
{
    Token token = parser->token;
    if (!accept_token(parser, TOKEN_INTEGER))
        fail_expected(parser, "an integer");
    bool is_hex = is_letter(token.text.bytes[0]);
    Text digits = text_after(token.text, is_hex ? strlen("u0x") : token.is_negative);
    if (digits.length > (is_hex ? MAX_INTEGER_WIDTH / 4 : MAX_DECIMAL_DIGITS))
        fail_at(token.offset, "this integer has too many digits");
    Wide magnitude = wide_parse(parser->scratch, digits.bytes, digits.length, is_hex ? 16 : 10);
    if (token.text.bytes[0] == 's') /* Its highest set bit is its sign. */
        return magnitude;
    Wide number = wide_zext(parser->scratch, magnitude, magnitude.width + 1);
    return token.is_negative ? wide_negate(number) : number;
}

uint64_t read_unsigned(Parser *parser, uint32_t bits)
{
    size_t offset = parser->token.offset;
    if (!is_at(parser, TOKEN_INTEGER) || parser->token.is_negative || parser->token.text.bytes[0] == 's')
        fail_expected(parser, "an unsigned integer");
    uint64_t number = parser->token.number;
    bool fits = true;
    if (UNLIKELY(parser->token.is_large)) {
        Wide wide = read_wide(parser);
        number = wide_low64(wide);
        fits = wide_fits_unsigned(wide, bits);
    } else {
        advance(parser);
    }
    if (!fits || number > low_bits(bits))
        fail_at(offset, "this number is too large: the limit is %llu", (unsigned long long)low_bits(bits));
    return number;
}

int64_t read_signed(Parser *parser, uint32_t bits)
{
    size_t offset = parser->token.offset;
    Wide number = read_wide(parser);
    if (!wide_fits_signed(number, bits))
        fail_at(offset, "this number does not fit in %u bits with its sign", bits);
    return wide_signed64(number);
}

Alignment read_alignment(Parser *parser)
{
    size_t offset = parser->token.offset;
    uint64_t bytes = read_unsigned(parser, 64);
    if (!is_power_of_two(bytes))
        fail_at(offset, "an alignment must be a power of two");
    if (floor_log2(bytes) > MAX_ALIGNMENT_LOG2)
        fail_at(offset, "an alignment can be at most 2^%d", MAX_ALIGNMENT_LOG2);
    return alignment_from_bytes(bytes);
}

static uint32_t read_symbolic_address_space(Parser *parser)
{
    size_t offset = parser->token.offset;
    Text letter = read_text_string(parser);
    const DataLayout *layout = &parser->module->layout;
    switch (letter.length == 1 ? letter.bytes[0] : 0) {
    case 'A': return layout->alloca_address_space;
    case 'G': return layout->global_address_space;
    case 'P': return layout->program_address_space;
    default: fail_at(offset, "a symbolic address space must be \"A\", \"G\" or \"P\"");
    }
}

uint32_t accept_address_space(Parser *parser, uint32_t if_absent)
{
    if (!accept_word(parser, "addrspace"))
        return if_absent;
    expect(parser, '(');
    uint32_t space = is_at(parser, TOKEN_STRING) ? read_symbolic_address_space(parser)
                                                 : (uint32_t)read_unsigned(parser, ceil_log2(MAX_ADDRESS_SPACE));
    expect(parser, ')');
    return space;
}

Text read_text_string(Parser *parser)
{
    if (!is_at(parser, TOKEN_STRING))
        fail_expected(parser, "a string");
    Text text = decode_token(&parser->token, &parser->decoded);
    advance(parser);
    return text;
}

StringId read_string(Parser *parser)
{
    return intern_string(parser->module, read_text_string(parser));
}

static StringId intern_bare_name(Parser *parser, Text name)
{
    if (name.length > LONGEST_CACHED_NAME)
        return intern_string(parser->module, name);
    uint64_t ending; /* Names differ most at their ends. The source is readable past a bare name. */
    size_t taken = min_unsigned(name.length, sizeof ending);
    memcpy(&ending, name.bytes + name.length - taken, sizeof ending);
    CachedName *cached =
        &parser->names[hash_mix(name.length, ending & low_bits(8 * (uint32_t)taken)) % CACHED_NAME_COUNT];
    if (!text_equal(name, (Text){cached->bytes, cached->length})) {
        cached->id = intern_string(parser->module, name);
        cached->length = (uint8_t)name.length;
        memcpy(cached->bytes, name.bytes, name.length);
    }
    return cached->id;
}

static StringId intern_quoted_name(Parser *parser)
{
    Text name = decode_token(&parser->token, &parser->decoded);
    if (!is_at(parser, TOKEN_METADATA) && memchr(name.bytes, '\0', name.length))
        fail_at(parser->token.offset, "a name cannot hold a NUL");
    return intern_string(parser->module, name);
}

Symbol read_named_symbol(Parser *parser)
{
    StringId name = parser->token.is_quoted ? intern_quoted_name(parser) : intern_bare_name(parser, parser->token.text);
    Symbol symbol = {name, NO_NUMBER, parser->token.offset};
    advance(parser);
    return symbol;
}

const char *symbol_spelling(Parser *parser, Symbol symbol)
{
    if (symbol.name || symbol.number == NO_NUMBER)
        return string_text(parser->module, symbol.name).bytes;
    return arena_format(parser->scratch, "%u", symbol.number).bytes;
}

const char *type_spelling(Parser *parser, TypeId type)
{
    Buffer out = {.arena = parser->scratch};
    print_type(printer_new(parser->module, NULL, &out, parser->scratch), type);
    put_char(&out, '\0');
    return out.bytes;
}

void enter_nesting(Parser *parser)
{
    if (++parser->depth > MAX_NESTING)
        fail_at(parser->token.offset, "this is nested more than %d deep", MAX_NESTING);
    parser->deepest = (uint32_t)max_unsigned(parser->deepest, parser->depth);
}

uint32_t *grow_number_table(Arena *arena, NumberTable *table, uint32_t number)
{
    if (number >= table->dense_limit)
        return map_slot(arena, &table->sparse, key_pair(1, number));
    vec_cover(arena, &table->dense, (uint32_t)min_unsigned(number + (uint64_t)FIRST_STACK_SIZE, table->dense_limit));
    return &table->dense.items[number];
}
