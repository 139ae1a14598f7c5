/* Parses a query. Words, phrases and wildcards all become regular expressions. */
#include "query.h"
#include "../command.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 1000 }; /* Bounds the recursion here and in the search. */

typedef struct {
    const char *name;
    QueryKind kind;
    bool ignores_case;
    hone_query_kind ir_kind;
} Field;

static const Field fields[] = {
    {"full", QUERY_WORDS, .ignores_case = true},
    {"refs", QUERY_WORDS, .ignores_case = false},
    {"defs", QUERY_DEFS, .ir_kind = HONE_FIND_DEFINITIONS},
    {"path", QUERY_PATH, .ignores_case = true},
    {"type", QUERY_TYPE, .ignores_case = true},
    {"uses", QUERY_IR, .ir_kind = HONE_FIND_USES},
    {"callers", QUERY_IR, .ir_kind = HONE_FIND_CALLERS},
    {"callees", QUERY_IR, .ir_kind = HONE_FIND_CALLEES},
    {"preds", QUERY_IR, .ir_kind = HONE_FIND_PREDECESSORS},
    {"succs", QUERY_IR, .ir_kind = HONE_FIND_SUCCESSORS},
    {"match", QUERY_IR, .ir_kind = HONE_FIND_PATTERN},
};

bool has_type(const char *path, const char *type)
{
    static const char *const languages[][2] = {
        {"ir", "ll bc"},      {"llvm", "ll bc"},    {"c", "c h"},         {"cxx", "cc cpp cxx c++ h hh hpp hxx inc"},
        {"asm", "s asm"},     {"python", "py pyi"}, {"rust", "rs"},       {"javascript", "js mjs cjs"},
        {"sh", "sh bash"},    {"tablegen", "td"},   {"markdown", "md"},   {"plain", "txt"},
        {"yaml", "yaml yml"}, {"golang", "go"},     {"html", "html htm"}, {"typescript", "ts tsx"},
    };
    const char *extensions = type, *dot = strrchr(path, '.');
    for (size_t i = 0; i < sizeof languages / sizeof *languages; i++)
        if (strcasecmp(strcasecmp(type, "c++") == 0 ? "cxx" : type, languages[i][0]) == 0)
            extensions = languages[i][1];
    for (size_t length; dot && (length = strcspn(extensions, " ")); extensions += length + (extensions[length] == ' '))
        if (strlen(dot + 1) == length && strncasecmp(dot + 1, extensions, length) == 0)
            return true;
    return false;
}

/* ---- Terms ---- */

typedef enum { BARE, PHRASE, REGEX } Form;

typedef struct {
    const char *at;
    unsigned node_count;
} Parser;

static _Noreturn void refuse(const Parser *parser, const char *problem)
{
    if (*parser->at)
        die("bad query: %s at '%s'", problem, parser->at);
    die("bad query: %s at its end", problem);
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static bool ends_term(char byte)
{
    return byte == '\0' || byte == ')' || isspace((unsigned char)byte);
}

static pcre2_code *compile_or_die(const char *pattern, uint32_t options, const char *as_written)
{
    int error;
    size_t offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &error, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(error, message, sizeof message);
        die("bad regular expression /%s/: %s", as_written, (char *)message);
    }
    return code;
}

static pcre2_code *compile(const char *before, const char *body, const char *after, bool ignores_case)
{
    uint32_t options = PCRE2_MULTILINE | (ignores_case ? PCRE2_CASELESS : 0);
    for (const char *byte = body; *byte; byte++)
        options |= *byte & 0x80 ? PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF : 0;
    /* Without Unicode, which is slow, the characters of two bytes count as letters: nearly all are. */
    const char *prefix = options & PCRE2_UTF || !strstr(before, "\\w") ? "" : "(?<![\\xc3-\\xdf][\\x80-\\xbf])";
    const char *suffix = options & PCRE2_UTF || !strstr(after, "\\w") ? "" : "(?![\\xc3-\\xdf])";
    char *pattern = formatted("(*ANYCRLF)%s%s(?:%s)%s%s", before, prefix, body, after, suffix);
    pcre2_code *code = compile_or_die(pattern, options, body);
    free(pattern);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    return keep_until_exit(code);
}

/* In a phrase, anything but a word may stand between two words. In a name, a wildcard goes past dots. */
static char *regex_for(const char *value, Form form, const char *any_character)
{
    Draft draft;
    FILE *out = start_draft(&draft);
    for (const char *at = value; *at; at++) {
        size_t gap = 0;
        while (form == PHRASE && at > value && at[gap] && !is_word_byte(at[gap]))
            gap++;
        if (gap && at[gap] && is_word_byte(at[-1])) {
            fputs("[^\\w\\n]+", out);
            at += gap - 1;
        } else if (form == BARE && (*at == '*' || *at == '?')) {
            fprintf(out, "%s%s", any_character, *at == '*' ? "*" : "");
        } else {
            at += *at == '\\' && at[1];
            fprintf(out, "%s%c", is_word_byte(*at) ? "" : "\\", *at);
        }
    }
    finish_draft(&draft);
    return keep_until_exit(draft.bytes);
}

static bool needs_boundary(char edge, Form form)
{
    return form == REGEX || is_word_byte(edge) || (form == BARE && (edge == '*' || edge == '?'));
}

static void compile_term(Query *term, const Field *field, Form form)
{
    const char *value = term->value;
    if (form == REGEX) /* Alone, since what is put around it could close a bracket that it left open. */
        pcre2_code_free(compile_or_die(value, 0, value));
    if (term->kind == QUERY_DEFS) {
        value += form != REGEX && strchr("%@!#", value[0]) && value[1];
        const char *body = form == REGEX ? value : regex_for(value, form, ".");
        term->whole_name = compile("\\A", body, "\\z", false);
        term->words = form == REGEX ? NULL : compile("", body, "", false);
    } else if (term->kind == QUERY_WORDS || term->kind == QUERY_PATH) {
        term->words = compile(needs_boundary(value[0], form) ? "(?<!\\w)" : "",
                              form == REGEX ? value : regex_for(value, form, term->kind == QUERY_PATH ? "[^/]" : "\\w"),
                              needs_boundary(value[strlen(value) - 1], form) ? "(?!\\w)" : "", field->ignores_case);
    }
}

static const Field *field_at(const char *at)
{
    for (const Field *field = fields; field < fields + sizeof fields / sizeof *fields; field++)
        if (strncmp(at, field->name, strlen(field->name)) == 0 && at[strlen(field->name)] == ':')
            return field;
    return NULL;
}

static bool is_keyword(const char *at, const char *keyword)
{
    size_t length = strlen(keyword);
    return strncmp(at, keyword, length) == 0 && (ends_term(at[length]) || at[length] == '(');
}

/* The closing quote or slash. NULL if there is none. */
static const char *find_closing(const char *opening)
{
    for (const char *at = opening + 1; *at; at += 1 + (*at == '\\' && at[1]))
        if (*at == *opening && (*at != '/' || ends_term(at[1])))
            return at;
    return NULL;
}

/* The shell has usually taken a pattern's quotes, so it runs to the next keyword or field outside its parentheses. */
static const char *end_of_pattern(const char *at)
{
    for (int depth = 0; *at && (depth += (*at == '(') - (*at == ')')) >= 0; at++)
        if (depth == 0 && *at == ' ' &&
            (is_keyword(at + 1, "AND") || is_keyword(at + 1, "OR") || is_keyword(at + 1, "NOT") || field_at(at + 1)))
            break;
    return at;
}

static Query *new_node(Parser *parser, Query node)
{
    if (++parser->node_count > MOST_NODES)
        die("bad query: it has too many parts");
    return memcpy(allocate(1, sizeof node), &node, sizeof node);
}

static const Query *parse_term(Parser *parser, const Field *field)
{
    const char *start = parser->at, *end = start, *closing = NULL;
    bool is_quoted = *start == '"' || (*start == '\'' && field->kind == QUERY_IR);
    if (is_quoted || (*start == '/' && field->kind != QUERY_IR))
        closing = find_closing(start);
    if (is_quoted && !closing)
        refuse(parser, "this quote is not closed");
    if (closing)
        end = closing;
    else if (field->ir_kind == HONE_FIND_PATTERN)
        end = end_of_pattern(start);
    else
        while (!ends_term(*end) && *end != '(')
            end += 1 + (*end == '\\' && end[1]);
    start += closing != NULL;
    if (start == end)
        refuse(parser, "expected something to search for");
    parser->at = end + (closing != NULL);
    Query *term = new_node(parser, (Query){field->kind, field->kind, .ir_kind = field->ir_kind,
                                           .value = keep_until_exit(strndup(start, (size_t)(end - start)))});
    compile_term(term, field, !closing ? BARE : is_quoted ? PHRASE : REGEX);
    return term;
}

/* ---- Operators: NOT binds tightest, then AND, which may be left out, then OR ---- */

static bool accept(Parser *parser, const char *keyword, const char *symbol)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    const char *found = keyword && is_keyword(parser->at, keyword)         ? keyword
                        : strncmp(parser->at, symbol, strlen(symbol)) == 0 ? symbol
                                                                           : NULL;
    parser->at += found ? strlen(found) : 0;
    return found;
}

/* The cheaper side goes first, since it may settle an AND. */
static const Query *combine(Parser *parser, QueryKind kind, const Query *a, const Query *b)
{
    bool is_in_order = !b || a->costliest <= b->costliest;
    const Query *left = is_in_order ? a : b, *right = is_in_order ? b : a;
    return new_node(parser, (Query){kind, (right ? right : left)->costliest, left, .right = right});
}

static const Query *parse_alternatives(Parser *parser, const Field *field);

static const Query *parse_clause(Parser *parser, const Field *field)
{
    if (++parser->node_count > MOST_NODES)
        die("bad query: it has too many parts");
    if (accept(parser, "NOT", "-"))
        return combine(parser, QUERY_NOT, parse_clause(parser, field), NULL);
    accept(parser, NULL, "+");
    if (is_keyword(parser->at, "AND") || is_keyword(parser->at, "OR"))
        refuse(parser, "expected something to search for");
    if (field_at(parser->at)) {
        field = field_at(parser->at);
        parser->at += strlen(field->name) + 1;
    }
    if (*parser->at != '(' || field->ir_kind == HONE_FIND_PATTERN)
        return parse_term(parser, field);
    parser->at++;
    const Query *group = parse_alternatives(parser, field);
    if (!accept(parser, NULL, ")"))
        refuse(parser, "expected ')'");
    return group;
}

static const Query *parse_conjunction(Parser *parser, const Field *field)
{
    for (const Query *query = parse_clause(parser, field);;
         query = combine(parser, QUERY_AND, query, parse_clause(parser, field))) {
        if (accept(parser, "AND", "&&"))
            continue;
        Parser ahead = *parser;
        if (ends_term(*parser->at) || accept(&ahead, "OR", "||"))
            return query;
    }
}

static const Query *parse_alternatives(Parser *parser, const Field *field)
{
    const Query *query = parse_conjunction(parser, field);
    while (accept(parser, "OR", "||"))
        query = combine(parser, QUERY_OR, query, parse_conjunction(parser, field));
    return query;
}

const Query *parse_query(const char *text)
{
    Parser parser = {text, 0};
    const Query *query = parse_alternatives(&parser, &fields[0]);
    if (*parser.at)
        refuse(&parser, "nothing opens this parenthesis");
    return query;
}
