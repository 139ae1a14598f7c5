#include "text/places.h"
#include "support/failure.h"
#include "text/read/lexer.h"

struct PlaceFinder {
    const Source *source;
};

static bool is_local_token(const Token *token)
{
    return token->kind == TOKEN_LOCAL || token->kind == TOKEN_LOCAL_NUMBER;
}

static bool is_global_token(const Token *token)
{
    return token->kind == TOKEN_GLOBAL || token->kind == TOKEN_GLOBAL_NUMBER;
}

static bool is_label_token(const Token *token)
{
    return token->kind == TOKEN_LABEL || token->kind == TOKEN_LABEL_NUMBER;
}

static bool is_this_word(const Token *token, const char *word)
{
    return token->kind == TOKEN_WORD && text_is(token->text, word);
}

static Place place_of(Text source, const Token *token)
{
    bool has_sigil = token->kind != TOKEN_WORD && !is_label_token(token);
    size_t offset = token->offset + has_sigil;
    return (Place){offset + (token->is_quoted && source.bytes[offset] == '"'), token->text.length,
                   has_sigil ? source.bytes[token->offset] : '\0', token->is_quoted};
}

static bool is_on_later_line(Text source, const Token *previous, const Token *token)
{
    return memchr(source.bytes + previous->offset, '\n', token->offset - previous->offset);
}

Text place_text(Text source, Place place, Arena *arena)
{
    Token token = {.is_quoted = place.is_quoted, .text = {source.bytes + place.offset, place.size}};
    return decode_token(&token, &(Buffer){.arena = arena});
}

/* ---- Definitions ---- */

typedef struct {
    Text text;
    const Source *source;
    size_t resume; /* Where the scan starts, and then the last token that it has passed. */
    DefinitionFunction *found;
    void *state;

    const char *function_kind; /* From `define` or `declare` to the function's name. */
    bool has_parameters;       /* From a definition's name to the end of its parameters. */
    uint32_t depth;            /* Of parentheses, on this line or in those parameters. */
} Scan;

static const char *assigned_kind(const Token *name, const Token *next)
{
    switch (name->kind) {
    case TOKEN_LOCAL ... TOKEN_LOCAL_NUMBER: return is_this_word(next, "type") ? "type" : "value";
    case TOKEN_GLOBAL ... TOKEN_GLOBAL_NUMBER: return "global";
    case TOKEN_METADATA ... TOKEN_METADATA_NUMBER: return "metadata";
    case TOKEN_COMDAT: return "comdat";
    case TOKEN_GROUP: return "attributes";
    default: return NULL;
    }
}

/* What `token` defines, if anything. Two tokens follow it. */
static const char *defined_kind(Scan *scan, const Token *before, const Token *token)
{
    const Token *next = token + 1;
    if (next->kind == '=')
        return assigned_kind(token, next + 1);
    if (is_label_token(token)) /* Inside parentheses it is a field of metadata, or a part of an attribute. */
        return scan->depth == 0 && before->kind != ',' ? "label" : NULL;
    if (is_global_token(token) && scan->function_kind) {
        const char *kind = scan->function_kind;
        scan->has_parameters = strcmp(kind, "function") == 0;
        scan->function_kind = NULL;
        return kind;
    }
    bool ends_parameter = (next->kind == ',' || next->kind == ')') && before->kind != ',' && before->kind != '(';
    return is_local_token(token) && scan->has_parameters && scan->depth == 1 && ends_parameter ? "argument" : NULL;
}

static void follow_structure(Scan *scan, const Token *token)
{
    if (is_this_word(token, "define") || is_this_word(token, "declare")) {
        scan->function_kind = is_this_word(token, "define") ? "function" : "declaration";
        scan->depth = 0;
    } else if (token->kind == '(') {
        scan->depth++;
    } else if (token->kind == ')' && scan->depth > 0) {
        scan->has_parameters &= --scan->depth > 0;
    }
    if (scan->depth > 0 && !scan->has_parameters && token->kind != ',' && token->kind != '(' &&
        is_on_later_line(scan->text, token, token + 1))
        scan->depth = 0; /* A parenthesis that is never closed must not hide the rest. */
}

typedef struct {
    Scan *scan;
    Token window[4]; /* The second is the one to judge. */
} Window;

static void shift(Window *window, const Token *newest)
{
    Token *tokens = window->window;
    memmove(tokens, tokens + 1, 3 * sizeof *tokens);
    tokens[3] = *newest;
    if (tokens[1].kind == TOKEN_END)
        return;
    const char *kind = defined_kind(window->scan, &tokens[0], &tokens[1]);
    if (kind && tokens[1].text.length > 0)
        window->scan->found(window->scan->state, place_of(window->scan->text, &tokens[1]), kind);
    follow_structure(window->scan, &tokens[1]);
}

static void scan_to_fault(void *state)
{
    Window *window = state;
    Scan *scan = window->scan;
    Lexer lexer;
    for (start_lexer(&lexer, scan->source, scan->resume); lexer.token.kind != TOKEN_END; next_token(&lexer)) {
        scan->resume = lexer.token.offset;
        if (lexer.token.is_quoted && memchr(lexer.token.text.bytes, '\n', lexer.token.text.length))
            return; /* Far more likely a stray quote than a string of several lines. */
        shift(window, &lexer.token);
    }
    scan->resume = scan->text.length;
}

void scan_definitions(Text source, Arena *arena, DefinitionFunction *found, void *state)
{
    Scan scan = {source, prepare_source(arena, source), .found = found, .state = state};
    while (scan.resume < source.length) {
        Window window = {.scan = &scan};
        Failure failure;
        if (!attempt(scan_to_fault, &window, &failure))
            scan.resume = failure.offset;
        for (int i = 0; i < 2; i++)
            shift(&window, &(Token){.offset = scan.resume});
        const char *newline = memchr(source.bytes + scan.resume, '\n', source.length - scan.resume);
        scan.resume = newline ? (size_t)(newline + 1 - source.bytes) : source.length;
        scan.depth = 0;
        scan.has_parameters = false;
    }
}

/* ---- Instructions ---- */

PlaceFinder *place_finder_new(Text source, Arena *arena)
{
    return arena_copy(arena, &(PlaceFinder){prepare_source(arena, source)}, sizeof(PlaceFinder));
}

/* An opcode may also follow atomicrmw, or start a constant, which then has a parenthesis after its flags. */
static bool starts_instruction(const Token *previous, Lexer lexer)
{
    Opcode opcode = lexer.token.word->opcode;
    if (!opcode || previous->kind == '=' || !opcode_has(opcode, TRAIT_PURE))
        return opcode;
    do
        next_token(&lexer);
    while (lexer.token.word->flags || lexer.token.word->gep_flags || lexer.token.word->integer_predicate ||
           is_this_word(&lexer.token, "inrange"));
    return lexer.token.kind != '(' && previous->word->opcode != OP_ATOMICRMW && !is_this_word(previous, "volatile");
}

BodyPlaces locate_body(const PlaceFinder *finder, const Global *function, Arena *arena)
{
    Text source = finder->source->text;
    BodyPlaces body = {0};
    InstructionPlace next = {0};
    uint32_t braces = 0;
    bool is_in_record = false;
    Lexer lexer;
    start_lexer(&lexer, finder->source, function->source_offset);
    for (Token previous = lexer.token; lexer.token.kind != TOKEN_END; next_token(&lexer)) {
        const Token *token = &lexer.token;
        braces += (token->kind == '{') - (token->kind == '}');
        if (braces == 0 && body.instructions.count > 0)
            break;
        is_in_record |= token->kind == TOKEN_RECORD;
        if (token->kind == '=' && is_local_token(&previous)) {
            next.result = place_of(source, &previous);
            next.start = previous.offset;
            if (body.names.count > 0 && vec_last(&body.names).offset == next.result.offset) {
                body.names.count--;
                vec_last(&body.instructions).name_count--;
            }
        } else if (is_label_token(token) && previous.kind != '(' && previous.kind != ',') {
            next.label = place_of(source, token);
        } else if (braces > 0 && starts_instruction(&previous, lexer)) {
            next.opcode = place_of(source, token);
            next.start = next.start ? next.start : token->offset;
            next.first_name = body.names.count;
            vec_push(arena, &body.instructions, next);
            next = (InstructionPlace){0};
            is_in_record = false;
        } else if ((is_local_token(token) || is_global_token(token)) && body.instructions.count > 0 && !is_in_record) {
            vec_push(arena, &body.names, place_of(source, token));
            vec_last(&body.instructions).name_count++;
        }
        if (token->kind != TOKEN_WORD || !find_keyword(tail_keywords, token->text))
            previous = *token;
    }
    return body;
}

/* Those calls have become records. */
static bool calls_debug_intrinsic(Text source, const BodyPlaces *body, const InstructionPlace *instruction)
{
    const Place *name = instruction->name_count ? &body->names.items[instruction->first_name] : NULL;
    return name && name->sigil == '@' && text_starts_with(text_after(source, name->offset), TEXT("llvm.dbg."));
}

size_t locate_instruction(Text source, const Global *function, uint32_t ordinal)
{
    Arena arena = {0};
    BodyPlaces body = locate_body(place_finder_new(source, &arena), function, &arena);
    size_t found = function->source_offset;
    uint32_t count = 0;
    for_each (instruction, &body.instructions)
        if (!calls_debug_intrinsic(source, &body, instruction) && count++ <= ordinal)
            found = instruction->start;
    arena_free(&arena);
    return found;
}
