#include "text/read/lexer.h"

/* ---- Sixteen bytes at a time ---- */

typedef unsigned char Bytes __attribute__((vector_size(SCAN_WIDTH)));
typedef char Matches __attribute__((vector_size(SCAN_WIDTH)));
typedef uint64_t BytePair __attribute__((vector_size(SCAN_WIDTH)));

static inline Bytes load_bytes(const char *at)
{
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* SCAN_WIDTH if there is none. */
static inline size_t first_match(Matches matches)
{
#ifdef __SSE2__
    return (size_t)__builtin_ctz((unsigned)__builtin_ia32_pmovmskb128(matches) | 1u << SCAN_WIDTH);
#else
    BytePair words = (BytePair)matches;
    return words[0] ? __builtin_ctzll(words[0]) / 8 : words[1] ? 8 + __builtin_ctzll(words[1]) / 8 : SCAN_WIDTH;
#endif
}

static inline const char *end_of_name(const char *at)
{
    for (;; at += SCAN_WIDTH) {
        Bytes bytes = load_bytes(at);
        Matches in_name = (Matches)(((Bytes)((bytes | ('a' ^ 'A')) - 'a') < 26) | ((Bytes)(bytes - '0') < 10) |
                                    ((Bytes)(bytes - '-') < 2) | (bytes == '_') | (bytes == '$'));
        size_t length = first_match(~in_name);
        if (LIKELY(length < SCAN_WIDTH))
            return at + length;
    }
}

/* ---- Words ---- */

static const Word unknown_word;

static inline BytePair word_head(const char *start, size_t length)
{
    static const unsigned char ones_then_zeros[2 * SCAN_WIDTH] = {[0 ... SCAN_WIDTH - 1] = UINT8_MAX};
    return (BytePair)(load_bytes(start) & load_bytes((const char *)ones_then_zeros + SCAN_WIDTH - length));
}

static inline size_t first_probe(BytePair head)
{
    return (head[0] + head[1]) * 0x9e3779b97f4a7c15 >> (64 - VOCABULARY_BITS);
}

static inline bool has_head(const Word *word, BytePair head)
{
    return word->head[0] == head[0] && word->head[1] == head[1];
}

/* For an unknown word, gives the free entry where it would go. */
const Word *find_word(const Source *source, Text text)
{
    BytePair head = word_head(text.bytes, min_unsigned(text.length, SCAN_WIDTH));
    for (size_t index = first_probe(head);; index++) {
        const Word *word = &source->words[index % COUNT_OF(source->words)];
        if (!word->text || (has_head(word, head) && (text.length < SCAN_WIDTH || text_is(text, word->text))))
            return word;
    }
}

static Word *add_word(Source *source, const char *string)
{
    enum { LONGEST_WORD = 64 };
    char padded[LONGEST_WORD] = {0};
    Word *word = (Word *)find_word(source, text_from(strcpy(padded, string)));
    memcpy(word->head, padded, sizeof word->head);
    word->text = string;
    return word;
}

/* The commonest words come first, so that they get their first choice of entry. */
static void add_vocabulary(Source *source)
{
    static const char *const common[] = {"align", "noundef", "x", "to", "null", "true", "false", "distinct"};
    for (const Keyword *keyword = type_keywords; keyword->text; keyword++)
        add_word(source, keyword->text)->type = (uint8_t)keyword->value;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        add_word(source, common[i]);
    for (unsigned opcode = OP_RET; opcode < OPCODE_COUNT; opcode++)
        add_word(source, opcode_info[opcode].keyword)->opcode = opcode;
    for (const Keyword *keyword = flag_keywords; keyword->text; keyword++)
        add_word(source, keyword->text)->flags = (Flags)keyword->value;
    for (const Keyword *keyword = gep_flag_keywords; keyword->text; keyword++)
        add_word(source, keyword->text)->gep_flags = (Flags)keyword->value;
    for (unsigned predicate = ICMP_EQ; predicate < PREDICATE_END; predicate++)
        add_word(source, predicate_keywords[predicate])->integer_predicate = predicate;
    for (AttributeKind kind = 1; kind < ATTR_STRING; kind++)
        if (attribute_info[kind].keyword)
            add_word(source, attribute_info[kind].keyword)->attribute = (uint8_t)kind;
    for (const Keyword *keyword = convention_keywords; keyword->text; keyword++)
        add_word(source, keyword->text)->convention = (uint8_t)(keyword->value + 1);
#define KNOWN_STRING(id, text) add_word(source, text)->attachment = id;
#include "ir/known_strings.def"
}

Source *prepare_source(Arena *arena, Text text)
{
    Source *source = arena_zeroed(arena, 1, sizeof *source);
    source->text = text.length ? text : TEXT("");
    const char *newline = text.length > SCAN_WIDTH ? memrchr(text.bytes, '\n', text.length - SCAN_WIDTH) : NULL;
    source->tail_offset = newline ? (size_t)(newline + 1 - text.bytes) : 0;
    Text last_lines = text_after(source->text, source->tail_offset);
    char *tail = arena_alloc(arena, last_lines.length + SCAN_WIDTH + 1);
    memset(mempcpy(tail, last_lines.bytes, last_lines.length), 0, SCAN_WIDTH + 1);
    source->tail = tail;
    add_vocabulary(source);
    return source;
}

/* ---- Position ---- */

static inline size_t offset_of(const Lexer *lexer, const char *at)
{
    return (uintptr_t)at - lexer->origin;
}

/* The address of an offset, in the source or in the copy of its tail. */
static const char *move_to(Lexer *lexer, size_t offset)
{
    const Source *source = lexer->source;
    bool is_in_tail = offset >= source->tail_offset;
    const char *at = is_in_tail ? source->tail + (offset - source->tail_offset) : source->text.bytes + offset;
    lexer->origin = (uintptr_t)at - offset;
    lexer->limit = at + ((is_in_tail ? source->text.length : source->tail_offset) - offset);
    return at;
}

void start_lexer(Lexer *lexer, const Source *source, size_t offset)
{
    Text byte_order_mark = TEXT("\xEF\xBB\xBF");
    lexer->source = source;
    if (offset == 0 && text_starts_with(source->text, byte_order_mark))
        offset = byte_order_mark.length;
    lexer->cursor = move_to(lexer, offset);
    next_token(lexer);
}

/* The next offset that holds one of the characters, or the end. Inlined so that the loop over them is unrolled. */
__attribute__((always_inline)) static inline size_t find_any(Text text, size_t offset, Text characters)
{
    for (; offset + SCAN_WIDTH <= text.length; offset += SCAN_WIDTH) {
        Bytes bytes = load_bytes(text.bytes + offset);
        Matches matches = {0};
#pragma GCC unroll 8
        for (size_t i = 0; i < characters.length; i++)
            matches |= (Matches)(bytes == (unsigned char)characters.bytes[i]);
        if (first_match(matches) < SCAN_WIDTH)
            return offset + first_match(matches);
    }
    while (offset < text.length && !memchr(characters.bytes, text.bytes[offset], characters.length))
        offset++;
    return offset;
}

/* These three take the offset of an opening, and give the offset after its end. */

static size_t end_of_line_comment(Text text, size_t start)
{
    return find_any(text, start, TEXT("\n\r"));
}

static size_t end_of_block_comment(Text text, size_t start)
{
    if (!text_starts_with(text_after(text, start), TEXT("/*")))
        fail_at(start, "unexpected character '/'");
    const char *closing = memmem(text.bytes + start + 2, text.length - start - 2, "*/", 2);
    if (!closing)
        fail_at(start, "this comment never ends");
    return (size_t)(closing + 2 - text.bytes);
}

static size_t end_of_string(Text text, size_t start)
{
    const char *closing = memchr(text.bytes + start + 1, '"', text.length - start - 1);
    if (!closing)
        fail_at(start, "this string never ends");
    return (size_t)(closing + 1 - text.bytes);
}

size_t skip_brackets(Lexer *lexer)
{
    Text text = lexer->source->text;
    size_t opening = lexer->token.offset, offset = opening + 1;
    const char stops[] = {(char)lexer->token.kind, lexer->token.kind == '{' ? '}' : ')', '"', ';', '/'};
    for (size_t depth = 1; depth > 0;) {
        offset = find_any(text, offset, (Text){stops, sizeof stops});
        if (offset == text.length)
            fail_at(opening, "the file ends before this '%c' is closed", stops[0]);
        switch (text.bytes[offset]) {
        case '"': offset = end_of_string(text, offset); break;
        case ';': offset = end_of_line_comment(text, offset); break;
        case '/': offset = end_of_block_comment(text, offset); break;
        default: depth += text.bytes[offset++] == stops[0] ? 1 : -1;
        }
    }
    start_lexer(lexer, lexer->source, offset);
    return offset - opening;
}

/* ---- Tokens ---- */

/* Kept out of the common paths, which then need no stack frame. */
#define SELDOM __attribute__((noinline))

static inline void start_token(Lexer *lexer, const char *at)
{
    lexer->token.offset = offset_of(lexer, at);
    lexer->token.word = &unknown_word;
    lexer->token.is_quoted = lexer->token.is_negative = lexer->token.is_large = false;
}

static inline void finish_token(Lexer *lexer, TokenKind kind, const char *start, const char *end)
{
    lexer->token.kind = kind;
    lexer->token.text = (Text){start, (size_t)(end - start)};
    lexer->cursor = end;
}

/* Whether this character surely ends a word or a number. */
static inline bool is_separator(char character)
{
    const uint64_t separators = 1ull << ' ' | 1ull << ',' | 1ull << '\n' | 1ull << '(' | 1ull << ')';
    return (unsigned char)character < 64 && separators >> character & 1;
}

static inline const char *scan_digits(const char *at, uint64_t *number)
{
    uint64_t sum = 0;
    for (; is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *number = sum;
    return at;
}

enum { DIGITS_THAT_FIT = 19 };

static inline void lex_id(Lexer *lexer, TokenKind kind, const char *digits)
{
    finish_token(lexer, kind, digits, scan_digits(digits, &lexer->token.number));
    if (UNLIKELY(lexer->token.text.length > DIGITS_THAT_FIT || lexer->token.number >= UINT32_MAX))
        fail_at(lexer->token.offset, "this number is too large to name something");
}

static void lex_quoted(Lexer *lexer, TokenKind kind, const char *quote)
{
    Text text = lexer->source->text;
    size_t start = offset_of(lexer, quote), end = end_of_string(text, start);
    finish_token(lexer, kind, text.bytes + start + 1, text.bytes + end - 1);
    lexer->token.is_quoted = true;
    lexer->cursor = move_to(lexer, end);
}

static _Noreturn void fail_at_character(const Lexer *lexer, const char *at)
{
    if (*at > ' ' && *at <= '~')
        fail_at(offset_of(lexer, at), "unexpected character '%c'", *at);
    fail_at(offset_of(lexer, at), "unexpected byte 0x%02x", (unsigned char)*at);
}

static SELDOM void lex_name(Lexer *lexer, TokenKind kind, const char *start)
{
    if (*start == '"') {
        lex_quoted(lexer, kind, start);
        return;
    }
    finish_token(lexer, kind, start, end_of_name(start));
    if (lexer->token.text.length == 0 || is_digit(*start))
        fail_at(lexer->token.offset, "expected a name after '%c'", start[-1]);
}

static SELDOM void lex_metadata_name(Lexer *lexer, const char *start)
{
    const char *end = end_of_name(start);
    for (; *end == '\\'; end = end_of_name(end + 1))
        lexer->token.is_quoted = true;
    finish_token(lexer, end == start ? '!' : TOKEN_METADATA, start, end);
}

static bool lex_label(Lexer *lexer, const char *start, const char *end)
{
    if (*end != ':')
        return false;
    finish_token(lexer, TOKEN_LABEL, start, end);
    lexer->cursor++;
    return true;
}

static const char *skip_hex_digits(const char *at)
{
    while (hex_digit_value(*at) < 16)
        at++;
    return at;
}

static void lex_hex(Lexer *lexer, TokenKind kind, const char *start, const char *digits)
{
    finish_token(lexer, kind, start, skip_hex_digits(digits));
    if (lexer->cursor == digits)
        fail_at(lexer->token.offset, "expected hexadecimal digits");
}

static void lex_fraction(Lexer *lexer, const char *start, const char *point)
{
    uint64_t ignored;
    const char *end = scan_digits(point + 1, &ignored);
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + 1 + (end[1] == '-' || end[1] == '+');
        end = is_digit(*exponent) ? scan_digits(exponent, &ignored) : end;
    }
    finish_token(lexer, TOKEN_FLOAT, start, end);
}

/* The token so far is an integer, or a lone sign, and what follows may make it something else. */
static SELDOM void lex_number_suffix(Lexer *lexer, const char *start, const char *end)
{
    bool has_digits = is_digit(end[-1]);
    if (*end == ':' && is_digit(*start)) {
        lex_id(lexer, TOKEN_LABEL_NUMBER, start);
        lexer->cursor++;
    } else if (lex_label(lexer, start, end_of_name(start))) {
        return;
    } else if (has_digits && *end == '.') {
        lex_fraction(lexer, start, end);
    } else if (start[0] == '0' && start[1] == 'x') {
        lex_hex(lexer, TOKEN_FLOAT, start, start + 2 + (start[2] && strchr("KLMHR", start[2])));
    } else if (!has_digits || *start == '+') {
        fail_at_character(lexer, start);
    }
}

static void lex_number(Lexer *lexer, const char *start)
{
    start_token(lexer, start);
    const char *digits = start + !is_digit(*start), *end = scan_digits(digits, &lexer->token.number);
    finish_token(lexer, TOKEN_INTEGER, start, end);
    lexer->token.is_negative = digits != start;
    lexer->token.is_large = end - digits > DIGITS_THAT_FIT;
    if (UNLIKELY(!is_separator(*end) || digits != start))
        lex_number_suffix(lexer, start, end);
}

/* A name's characters go on further than a word's do, and a few words are followed by no space. */
static void lex_unknown_word(Lexer *lexer, const char *start)
{
    if ((*start == 'u' || *start == 's') && start[1] == '0' && start[2] == 'x') {
        lex_hex(lexer, TOKEN_INTEGER, start, start + 3);
        lexer->token.is_large = true;
        if (is_letter(*lexer->cursor))
            fail_at_character(lexer, lexer->cursor);
        return;
    }
    const char *end = start;
    if (*start == 'i' && is_digit(start[1]))
        end = scan_digits(start + 1, &lexer->token.number);
    else if (start[0] == 'c' && start[1] == 'c' && is_digit(start[2]))
        end = start + 2;
    else
        while (is_letter(*end) || is_digit(*end) || *end == '_')
            end++;
    if (end == start)
        fail_at_character(lexer, start);
    finish_token(lexer, TOKEN_WORD, start, end);
    lexer->token.word = find_word(lexer->source, lexer->token.text);
}

static SELDOM void lex_word_or_label(Lexer *lexer, const char *start)
{
    const char *end = end_of_name(start);
    if (lex_label(lexer, start, end))
        return;
    finish_token(lexer, TOKEN_WORD, start, end);
    lexer->token.word = find_word(lexer->source, lexer->token.text);
    if (!lexer->token.word->text)
        lex_unknown_word(lexer, start);
}

/* Guesses that the word ends at the first character below '0', and is in its first choice of entry. */
static void lex_word(Lexer *lexer, const char *start)
{
    start_token(lexer, start);
    size_t length = first_match((Matches)(load_bytes(start) < '0'));
    BytePair head = word_head(start, length);
    const Word *word = &lexer->source->words[first_probe(head)];
    if (UNLIKELY(length == SCAN_WIDTH || !has_head(word, head) || !is_separator(start[length]))) {
        lex_word_or_label(lexer, start);
        return;
    }
    finish_token(lexer, TOKEN_WORD, start, start + length);
    lexer->token.word = word;
}

static void lex_other(Lexer *lexer, const char *at)
{
    start_token(lexer, at);
    if (*at == '"') {
        lex_quoted(lexer, TOKEN_STRING, at);
        if (*lexer->cursor == ':') {
            lexer->token.kind = TOKEN_LABEL;
            lexer->cursor++;
        }
    } else if (lex_label(lexer, at, end_of_name(at))) {
        return;
    } else if (*at == '$') {
        lex_name(lexer, TOKEN_COMDAT, at + 1);
    } else if (*at == '^' && is_digit(at[1])) {
        lex_id(lexer, TOKEN_SUMMARY, at + 1);
    } else if (at[0] == '.' && at[1] == '.' && at[2] == '.') {
        finish_token(lexer, TOKEN_ELLIPSIS, at, at + 3);
    } else {
        fail_at_character(lexer, at);
    }
}

static inline void lex_after_sigil(Lexer *lexer, TokenKind named, TokenKind numbered, const char *sigil)
{
    start_token(lexer, sigil);
    if (is_digit(sigil[1]))
        lex_id(lexer, numbered, sigil + 1);
    else if (named == TOKEN_METADATA)
        lex_metadata_name(lexer, sigil + 1);
    else
        lex_name(lexer, named, sigil + 1);
}

static void lex_percent(Lexer *lexer, const char *at)
{
    lex_after_sigil(lexer, TOKEN_LOCAL, TOKEN_LOCAL_NUMBER, at);
}

static void lex_at_sign(Lexer *lexer, const char *at)
{
    lex_after_sigil(lexer, TOKEN_GLOBAL, TOKEN_GLOBAL_NUMBER, at);
}

static void lex_exclamation_mark(Lexer *lexer, const char *at)
{
    lex_after_sigil(lexer, TOKEN_METADATA, TOKEN_METADATA_NUMBER, at);
}

static void lex_hash(Lexer *lexer, const char *at)
{
    lex_after_sigil(lexer, TOKEN_RECORD, TOKEN_GROUP, at);
}

static void lex_punctuation(Lexer *lexer, const char *at)
{
    start_token(lexer, at);
    finish_token(lexer, (TokenKind)*at, at, at + 1);
}

static SELDOM void lex_blanks(Lexer *lexer, const char *at)
{
    for (;;) {
        switch (*at) {
        case ';': at = move_to(lexer, end_of_line_comment(lexer->source->text, offset_of(lexer, at))); break;
        case '/': at = move_to(lexer, end_of_block_comment(lexer->source->text, offset_of(lexer, at))); break;
        case '\n': at = move_to(lexer, offset_of(lexer, at + 1)); break;
        case ' ': at += first_match((Matches)(load_bytes(at) != ' ')); break;
        case '\0':
            if (at == lexer->limit) {
                start_token(lexer, at);
                finish_token(lexer, TOKEN_END, at, at);
                return;
            }
            __attribute__((fallthrough));
        case '\t':
        case '\r': at++; break;
        default: token_lexers[(unsigned char)*at](lexer, at); return;
        }
    }
}

/* Most lines are an instruction after two spaces, or a definition after none. */
static void lex_newline(Lexer *lexer, const char *at)
{
    const char *first = at + 1 + (at[1] == ' ' && at[2] == ' ' ? 2 : 0);
    if (UNLIKELY(at + 1 == lexer->limit || *first == '\n'))
        lex_blanks(lexer, at);
    else
        token_lexers[(unsigned char)*first](lexer, first);
}

/* clang-format off */
TokenLexer *const token_lexers[256] = {
    ['\0'] = lex_blanks,          [1 ... '\b'] = lex_other,        ['\t'] = lex_blanks,
    ['\n'] = lex_newline,         ['\v' ... '\f'] = lex_other,     ['\r'] = lex_blanks,
    [14 ... 31] = lex_other,      [' '] = lex_blanks,              ['!'] = lex_exclamation_mark,
    ['"'] = lex_other,            ['#'] = lex_hash,                ['$'] = lex_other,
    ['%'] = lex_percent,          ['&' ... '\''] = lex_other,      ['(' ... '*'] = lex_punctuation,
    ['+'] = lex_number,           [','] = lex_punctuation,         ['-'] = lex_number,
    ['.'] = lex_other,            ['/'] = lex_blanks,              ['0' ... '9'] = lex_number,
    [':'] = lex_punctuation,      [';'] = lex_blanks,              ['<' ... '>'] = lex_punctuation,
    ['?'] = lex_other,            ['@'] = lex_at_sign,             ['A' ... 'Z'] = lex_word,
    ['['] = lex_punctuation,      ['\\'] = lex_other,              [']'] = lex_punctuation,
    ['^'] = lex_other,            ['_'] = lex_word,                ['`'] = lex_other,
    ['a' ... 'z'] = lex_word,     ['{' ... '}'] = lex_punctuation, ['~' ... 255] = lex_other,
};
/* clang-format on */

Text decode_token(const Token *token, Buffer *buffer)
{
    Text text = token->text;
    if (!token->is_quoted || !memchr(text.bytes, '\\', text.length))
        return text;
    char *start = buffer_reserve(buffer, text.length), *out = start;
    for (const char *at = text.bytes, *end = at + text.length; at < end; at++) {
        if (*at == '\\' && end - at > 2 && hex_digit_value(at[1]) < 16 && hex_digit_value(at[2]) < 16) {
            *out++ = (char)(hex_digit_value(at[1]) * 16 + hex_digit_value(at[2]));
            at += 2;
        } else {
            *out++ = *at;
            at += *at == '\\' && end - at > 1 && at[1] == '\\';
        }
    }
    return (Text){start, (size_t)(out - start)};
}
