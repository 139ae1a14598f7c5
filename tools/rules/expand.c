/* The outer layer of the language: comments, indentation, `set`, and `for` loops, which substitute text. */
#include "rules.h"

#include <ctype.h>

enum { MAX_LINE = 2048, MAX_LOOP_VARIABLES = 8 };

typedef struct {
    const char *text;
    uint32_t indent, number;
} Line;

typedef struct Set {
    const char *name, *items;
    struct Set *next;
} Set;

/* A loop variable has the same form as a set: a name that stands for text. */
static const char *look_up(const Set *set, const char *name, size_t length)
{
    for (; set; set = set->next)
        if (strlen(set->name) == length && memcmp(set->name, name, length) == 0)
            return set->items;
    return NULL;
}

size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalpha(text[length]) || text[length] == '_' || (length && isdigit(text[length])))
        length++;
    return length;
}

static const char *substituted(const Compiler *compiler, const char *text, const Set *names)
{
    char result[MAX_LINE];
    size_t size = 0;
    while (*text) {
        size_t length = name_length(text) ? name_length(text) : 1;
        const char *meaning = look_up(names, text, length);
        size_t added = meaning ? strlen(meaning) : length;
        if (size + added >= MAX_LINE)
            reject(compiler, "the line is too long");
        copy_bytes(result + size, meaning ? meaning : text, added);
        size += added;
        text += length;
    }
    return copy_text(result, size);
}

/* The text up to a comma or a space outside parentheses. */
static const char *take_item(const char **text)
{
    const char *start = *text;
    for (int depth = 0; **text && (depth || (**text != ',' && **text != ' ')); ++*text)
        depth += (**text == '(') - (**text == ')');
    return copy_text(start, (size_t)(*text - start));
}

static void expand_lines(Compiler *compiler, const Line *line, const Line *end, Set *names);
static void expand_statement(Compiler *compiler, const char *text, const Line *line, const Line *end, Set *names);

static void expand_loop(Compiler *compiler, const char *text, const Line *line, const Line *end, Set *outer)
{
    const char *in = strstr(text, " in "), *colon = strchr(text, ':');
    if (!in || !colon || colon < in)
        reject(compiler, "expected `for NAMES in ITEMS:`");
    Set variables[MAX_LOOP_VARIABLES];
    uint32_t count = 0;
    for (const char *name = text + strlen("for "); name < in; name++, count++) {
        if (count == MAX_LOOP_VARIABLES)
            reject(compiler, "too many loop variables");
        variables[count] = (Set){take_item(&name), NULL, count ? &variables[count - 1] : outer};
    }
    in += strlen(" in ");
    const char *items = substituted(compiler, copy_text(in, (size_t)(colon - in)), compiler->sets);
    items = substituted(compiler, items, outer);
    const char *rest = colon + 1 + strspn(colon + 1, " ");
    while (*items) {
        for (uint32_t i = 0; i < count; i++) {
            variables[i].items = take_item(&items);
            if ((*items == ',') != (i + 1 < count))
                reject(compiler, "each item needs %u parts", count);
            items += strspn(items, ", ");
        }
        if (*rest)
            expand_statement(compiler, rest, line, end, &variables[count - 1]);
        else
            expand_lines(compiler, line + 1, end, &variables[count - 1]);
    }
}

static void define_set(Compiler *compiler, const char *text)
{
    size_t length = name_length(text);
    if (strncmp(text + length, " = ", 3) != 0)
        reject(compiler, "expected `set NAME = ITEMS`");
    Set *set = allocate(sizeof *set);
    *set = (Set){copy_text(text, length), substituted(compiler, text + length + 3, compiler->sets), compiler->sets};
    compiler->sets = set;
}

/* `text` is the end of `line`. The lines up to `end` are indented under it: a loop's body, or else its continuation. */
static void expand_statement(Compiler *compiler, const char *text, const Line *line, const Line *end, Set *names)
{
    compiler->line = line->number;
    if (strncmp(text, "for ", 4) == 0) {
        expand_loop(compiler, text, line, end, names);
        return;
    }
    char *joined = allocate(MAX_LINE);
    size_t size = (size_t)snprintf(joined, MAX_LINE, "%s", text);
    while (++line < end && size < MAX_LINE)
        size += (size_t)snprintf(joined + size, MAX_LINE - size, " %s", line->text);
    if (size >= MAX_LINE)
        reject(compiler, "the line is too long");
    text = substituted(compiler, joined, names);
    if (strncmp(text, "set ", 4) == 0)
        define_set(compiler, text + 4);
    else if (strncmp(text, "let ", 4) == 0)
        parse_definition(compiler, text + 4);
    else
        parse_rule(compiler, text);
}

static void expand_lines(Compiler *compiler, const Line *line, const Line *end, Set *names)
{
    while (line < end) {
        const Line *next = line + 1;
        while (next < end && next->indent > line->indent)
            next++;
        expand_statement(compiler, line->text, line, next, names);
        line = next;
    }
}

void expand_file(Compiler *compiler, char *text)
{
    Line *lines = allocate(strlen(text) * sizeof *lines), *end = lines;
    uint32_t number = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        line[strcspn(line, "#")] = '\0';
        uint32_t indent = (uint32_t)strspn(line, " ");
        number++;
        if (line[indent])
            *end++ = (Line){line + indent, indent, number};
    }
    expand_lines(compiler, lines, end, NULL);
}
