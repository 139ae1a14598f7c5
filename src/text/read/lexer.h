/* Cuts text into tokens, which point into the source. Nothing is allocated or interned for a token. */
#pragma once
#include "support/buffer.h"
#include "support/words.h"
#include "text/keywords.h"

/* Punctuation is its own character. */
typedef enum __attribute__((packed)) {
    TOKEN_END,
    TOKEN_WORD = 128,
    TOKEN_INTEGER,
    TOKEN_FLOAT,
    TOKEN_STRING,
    TOKEN_ELLIPSIS,
    TOKEN_COMDAT,  /* $name */
    TOKEN_GROUP,   /* #0 */
    TOKEN_RECORD,  /* #dbg_value */
    TOKEN_SUMMARY, /* ^0 */

    /* In each pair, the number follows the name. */
    TOKEN_LABEL,
    TOKEN_LABEL_NUMBER,
    TOKEN_LOCAL,
    TOKEN_LOCAL_NUMBER,
    TOKEN_GLOBAL,
    TOKEN_GLOBAL_NUMBER,
    TOKEN_METADATA,
    TOKEN_METADATA_NUMBER,
} TokenKind;

/* All that a word means where speed matters. Each meaning is 0 if it has none. Other words are compared as text. */
typedef struct {
    uint64_t head[2]; /* The first SCAN_WIDTH bytes. */
    const char *text;
    Opcode opcode;
    Predicate integer_predicate;
    uint8_t type, attribute, attachment;
    uint8_t convention; /* Plus one. */
    Flags flags, gep_flags;
} Word;

enum { VOCABULARY_BITS = 10, SCAN_WIDTH = 16 };

typedef struct {
    Text text;

    /* Scanning looks SCAN_WIDTH bytes ahead and checks for the end only between lines. So the last lines are read
     * from this copy, which has NULs after it. */
    const char *tail;
    size_t tail_offset;

    Word words[1 << VOCABULARY_BITS];
} Source;

typedef struct {
    TokenKind kind;
    bool is_quoted;   /* The text may hold escapes. */
    bool is_negative; /* Of an integer. */
    bool is_large;    /* Of an integer: `number` does not hold its magnitude. */
    const Word *word; /* Never NULL. */
    Text text;        /* Without sigil, quotes or colon. */
    uint64_t number;
    size_t offset;
} Token;

typedef struct {
    Token token;
    const char *cursor, *limit;
    uintptr_t origin; /* The address that offset 0 would have. */
    const Source *source;
} Lexer;

Source *prepare_source(Arena *arena, Text text);

/* The text must be followed by SCAN_WIDTH readable bytes. An unknown word has no meanings. */
const Word *find_word(const Source *source, Text text);

void start_lexer(Lexer *lexer, const Source *source, size_t offset);

/* By the first character of a token, or of the blanks before it. */
typedef void TokenLexer(Lexer *lexer, const char *at);
extern TokenLexer *const token_lexers[256];

/* Each place that calls this has a jump of its own, which the processor predicts from what that place expects. */
static inline void next_token(Lexer *lexer)
{
    const char *at = lexer->cursor + (*lexer->cursor == ' ');
    token_lexers[(unsigned char)*at](lexer, at);
}

/* If exactly these few characters follow the current token, goes on to the token after them. */
__attribute__((always_inline)) static inline bool skip_literal(Lexer *lexer, const char *literal)
{
    if (memcmp(lexer->cursor, literal, strlen(literal)) != 0)
        return false;
    lexer->cursor += strlen(literal);
    next_token(lexer);
    return true;
}

/* From a { or a (, goes on to the token after the matching one, far faster than token by token. Returns the
 * count of bytes between the two. */
size_t skip_brackets(Lexer *lexer);

/* The token's text with its escapes decoded, in `buffer` if it has any. */
Text decode_token(const Token *token, Buffer *buffer);

/* 16 or more for any other character. */
static inline unsigned hex_digit_value(char character)
{
    return is_digit(character) ? character - '0' : is_letter(character) ? (character | ('a' ^ 'A')) - 'a' + 10 : 16;
}

/* One of the calls that debug records have replaced. */
static inline bool is_at_debug_intrinsic(const Token *token)
{
    return token->kind == TOKEN_GLOBAL && text_starts_with(token->text, TEXT("llvm.dbg.")) &&
           is_one_of(text_after(token->text, strlen("llvm.dbg.")), "addr assign declare label value");
}
