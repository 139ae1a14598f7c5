/* Prints results: as OpenGrok's two pages, as lines for an editor, or as JSON. */
#include "../escape.h"
#include "xref.h"
#include <string.h>

enum { LINE_WIDTH = 100, SHOWN_AFTER_MATCH = 20 };

#define FOLDER_COLOUR "\033[1;34m"
#define FILE_COLOUR "\033[35m"
#define NUMBER_COLOUR "\033[32m"
#define MATCH_COLOUR "\033[1;31m"
#define KIND_COLOUR "\033[3;36m"

typedef struct {
    const Options *options;
    Layout layout;
    bool has_colour;
} Style;

static void put(const char *text)
{
    fputs_unlocked(text, stdout);
}

static void put_coloured(const Style *style, const char *colour, const char *text, size_t size)
{
    if (style->has_colour)
        put(colour);
    put_printable(stdout, text, size);
    if (style->has_colour)
        put("\033[0m");
}

static void put_number(const Style *style, size_t number)
{
    char digits[24], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    put_coloured(style, NUMBER_COLOUR, first, (size_t)(digits + sizeof digits - first));
}

static const char *shown_path(const Result *result)
{
    return strcmp(result->path, "-") == 0 ? "<stdin>" : result->path;
}

static const char *kind_of(const Line *line)
{
    for (size_t i = 0; i < line->hit_count; i++)
        if (line->hits[i].kind)
            return line->hits[i].kind;
    return NULL;
}

/* The part of a line that is shown: LINE_WIDTH bytes that end soon after the first match, or that hold its start. */
static void cut_line(const Line *line, size_t *start, size_t *end)
{
    Hit first = line->hit_count ? line->hits[0] : (Hit){0};
    size_t wanted = first.offset + first.size + SHOWN_AFTER_MATCH;
    wanted = wanted < first.offset + LINE_WIDTH ? wanted : first.offset + LINE_WIDTH;
    wanted = wanted > *start + LINE_WIDTH ? wanted : *start + LINE_WIDTH;
    *end = wanted < line->size ? wanted : line->size;
    if (*end > *start + LINE_WIDTH)
        *start = *end - LINE_WIDTH;
    while (*start < first.offset && continues_character(line->text[*start]))
        ++*start;
    while (*end > *start && *end < line->size && continues_character(line->text[*end]))
        --*end;
}

static void put_text(const Style *style, const Line *line)
{
    size_t indent = 0, end = line->size;
    while (style->layout != EDITOR_LINES && line->hit_count && indent < line->hits[0].offset &&
           (line->text[indent] == ' ' || line->text[indent] == '\t'))
        indent++;
    size_t at = indent;
    if (style->options->cuts_lines)
        cut_line(line, &at, &end);
    if (at > indent)
        put("…");
    for (const Hit *hit = line->hits; style->has_colour && hit < line->hits + line->hit_count && hit->offset < end;
         hit++) {
        put_printable(stdout, line->text + at, hit->offset - at);
        at = hit->offset + hit->size < end ? hit->offset + hit->size : end;
        put_coloured(style, MATCH_COLOUR, line->text + hit->offset, at - hit->offset);
    }
    put_printable(stdout, line->text + at, end - at);
    if (end < line->size)
        put("…");
}

static void put_lines(const Style *style, const Result *result)
{
    for (size_t i = 0; i < result->line_count; i++) {
        const Line *line = &result->lines[i];
        if (style->layout == EDITOR_LINES) {
            put_coloured(style, FILE_COLOUR, shown_path(result), strlen(shown_path(result)));
            put(":");
            put_number(style, line->number);
            put(":");
            put_number(style, line->hit_count ? line->hits[0].offset + 1 : 1);
            put(": ");
        } else {
            put_number(style, line->number);
            put(" ");
        }
        put_text(style, line);
        if (style->layout == TREE_PAGE && kind_of(line)) {
            put(" ");
            put_coloured(style, KIND_COLOUR, kind_of(line), strlen(kind_of(line)));
        }
        put("\n");
    }
}

static void put_tree_entry(const Style *style, const Result *result, const Result *previous)
{
    const char *path = shown_path(result);
    size_t length = folder_length(path);
    if (!previous || folder_length(previous->path) != length || memcmp(previous->path, path, length) != 0) {
        put("| ");
        put_coloured(style, FOLDER_COLOUR, length ? path : "./", length ? length : 2);
        put(" |\n");
    }
    put("| ");
    put_coloured(style, FILE_COLOUR, path + length, strlen(path + length));
    put(" | ");
    put_lines(style, result);
    put(result->has_more_lines ? "[all...] |\n" : "|\n");
}

void print_results(const Options *options, const Results *results, Layout layout, bool has_colour)
{
    Style style = {options, layout, has_colour};
    for (size_t i = 0; i < results->count && !ferror_unlocked(stdout); i++) {
        const Result *result = &results->items[i];
        if (layout == FILE_PAGE) {
            put("Lines Matching ");
            put_coloured(&style, MATCH_COLOUR, options->query_text, strlen(options->query_text));
            put("\n\n");
        }
        if (layout == TREE_PAGE) {
            put_tree_entry(&style, result, i ? result - 1 : NULL);
        } else if (layout == EDITOR_LINES && result->line_count == 0) {
            put_coloured(&style, FILE_COLOUR, shown_path(result), strlen(shown_path(result)));
            put(":1:1:\n");
        } else {
            put_lines(&style, result);
        }
    }
}

static json_t *line_as_json(const Line *line)
{
    json_t *matches = json_array();
    for (const Hit *hit = line->hits; hit < line->hits + line->hit_count; hit++)
        json_array_append_new(matches, json_pack("{sI sI ss*}", "column", (json_int_t)hit->offset + 1, "length",
                                                 (json_int_t)hit->size, "kind", hit->kind));
    return json_pack("{sI so so}", "line", (json_int_t)line->number, "text", json_text(line->text, line->size),
                     "matches", matches);
}

json_t *results_as_json(const Options *options, const Results *results)
{
    json_t *files = json_array();
    for (size_t i = 0; i < results->count; i++) {
        const Result *result = &results->items[i];
        json_t *lines = json_array();
        for (size_t j = 0; j < result->line_count; j++)
            json_array_append_new(lines, line_as_json(&result->lines[j]));
        json_array_append_new(
            files,
            json_pack("{so so}", "path", json_text(shown_path(result), strlen(shown_path(result))), "lines", lines));
    }
    return json_pack("{so so}", "query", json_text(options->query_text, strlen(options->query_text)), "files", files);
}
