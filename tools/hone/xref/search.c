/* Searches one file. Operators judge whole files, as in OpenGrok; the lines shown are those of the terms that count. */
#include "../escape.h"
#include "xref.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 256 << 10, /* A larger file is mapped: a copy would not stay in cache, and may not all be needed. */
    BINARY_PROBE_SIZE = 8000,
    JIT_STACK_SIZE = 8 << 20,
};

typedef struct {
    Searcher *searcher;
    const char *path;
    bool is_named, is_loaded, is_skipped, is_ir;
    Input input;
    Draft disassembly;
    const char *text;
    size_t size;
    Hits definitions;
    bool has_definitions;
} File;

void report_failure(Searcher *searcher, const char *path, const char *problem)
{
    flockfile(stderr);
    fputs("hone: error: cannot search '", stderr);
    put_printable(stderr, path, strlen(path));
    fprintf(stderr, "': %s\n", problem);
    funlockfile(stderr);
    searcher->results.has_failed = true;
}

static hone_context *context_of(Searcher *searcher)
{
    if (!searcher->context && !(searcher->context = hone_context_new(1)))
        die("out of memory");
    return searcher->context;
}

/* Trees of tests hold IR that is meant not to parse, so there it is only counted. */
static bool check_ir_status(File *file, hone_status status)
{
    Searcher *searcher = file->searcher;
    if (status != HONE_OK && (file->is_named || status != HONE_BAD_INPUT)) {
        fputs(hone_error_message(searcher->context), stderr);
        searcher->results.has_failed = true;
    } else if (status != HONE_OK) {
        searcher->results.unreadable_count++;
    }
    file->is_skipped |= status != HONE_OK;
    return status == HONE_OK;
}

/* ---- Reading ---- */

static bool read_contents(File *file, int descriptor)
{
    Searcher *searcher = file->searcher;
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (descriptor == STDIN_FILENO || !S_ISREG(status.st_mode) || (status.st_size == 0 && file->is_named)) {
        file->input = read_stream(descriptor, file->path);
    } else if (status.st_size > BUFFER_SIZE) {
        size_t size = (size_t)status.st_size;
        file->input = (Input){file->path, mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0), size, size};
    } else {
        searcher->buffer = searcher->buffer ? searcher->buffer : resize(NULL, BUFFER_SIZE, 1);
        ssize_t size = read(descriptor, searcher->buffer, (size_t)status.st_size);
        file->input = (Input){file->path, size < 0 ? MAP_FAILED : searcher->buffer, (size_t)size, 0};
    }
    if (file->input.bytes == MAP_FAILED)
        return false;
    size_t mark_size = byte_order_mark_size(file->input.bytes, file->input.size);
    file->text = file->input.bytes + mark_size;
    file->size = file->input.size - mark_size;
    return true;
}

static void disassemble(File *file)
{
    hone_module *module;
    if (!check_ir_status(file, hone_read(context_of(file->searcher), file->path, file->text, file->size, 0, &module)))
        return;
    check_ir_status(file, hone_write(module, HONE_TEXT, write_to_stream, start_draft(&file->disassembly)));
    finish_draft(&file->disassembly);
    hone_module_free(module);
    file->text = file->disassembly.bytes;
    file->size = file->disassembly.size;
    file->is_ir = true;
}

/* Returns whether there is text to search. */
static bool load(File *file)
{
    if (file->is_loaded)
        return !file->is_skipped;
    bool is_stream = file->is_named && strcmp(file->path, "-") == 0;
    int descriptor = is_stream ? STDIN_FILENO : open(file->path, O_RDONLY | O_CLOEXEC);
    file->is_loaded = true;
    file->is_ir = is_stream || has_type(file->path, "ir");
    file->is_skipped = descriptor < 0 || !read_contents(file, descriptor);
    if (file->is_skipped)
        report_failure(file->searcher, file->path, strerror(errno));
    else if (holds_bitcode(&file->input) && (file->is_named || file->searcher->options->query->costliest >= QUERY_DEFS))
        disassemble(file);
    else
        file->is_skipped = memchr(file->text, '\0', file->size < BINARY_PROBE_SIZE ? file->size : BINARY_PROBE_SIZE);
    if (descriptor >= 0 && !is_stream)
        close(descriptor);
    return !file->is_skipped;
}

static size_t start_of_line(const File *file, size_t offset)
{
    const char *newline = memrchr(file->text, '\n', offset);
    return newline ? (size_t)(newline + 1 - file->text) : 0;
}

static size_t end_of_line(const File *file, size_t offset)
{
    const char *newline = memchr(file->text + offset, '\n', file->size - offset);
    return newline ? (size_t)(newline - file->text) : file->size;
}

/* In runs short enough to be counted in bytes, which the compiler does a vector at a time. */
static size_t count_newlines(const char *text, size_t size)
{
    enum { RUN = 128 };
    size_t count = 0;
    for (; size >= RUN; text += RUN, size -= RUN) {
        unsigned char in_run = 0;
        for (size_t i = 0; i < RUN; i++)
            in_run += text[i] == '\n';
        count += in_run;
    }
    for (const char *end = text + size; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        count++;
    return count;
}

/* ---- Words ---- */

static void add_hit(Hits *hits, Hit hit)
{
    *APPEND(hits) = hit;
}

/* Finds the first match that starts at or after `from`. */
static bool find_match(File *file, const pcre2_code *code, const char *text, size_t size, size_t from, Hit *hit)
{
    Searcher *searcher = file->searcher;
    if (!searcher->match) {
        searcher->match = pcre2_match_data_create(1, NULL);
        searcher->limits = pcre2_match_context_create(NULL);
    }
    int result = pcre2_match(code, (PCRE2_SPTR)text, size, from, PCRE2_NOTEMPTY, searcher->match, searcher->limits);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT && !searcher->stack &&
        (searcher->stack = pcre2_jit_stack_create(JIT_STACK_SIZE, JIT_STACK_SIZE, NULL))) {
        pcre2_jit_stack_assign(searcher->limits, NULL, searcher->stack);
        return find_match(file, code, text, size, from, hit);
    }
    if (result < PCRE2_ERROR_NOMATCH) {
        report_failure(searcher, file->path, "the regular expression is too costly");
        file->is_skipped = true;
    }
    if (result < 0)
        return false;
    const size_t *bounds = pcre2_get_ovector_pointer(searcher->match);
    *hit = (Hit){bounds[0], bounds[1] - bounds[0], NULL};
    return true;
}

static bool matches(File *file, const pcre2_code *code, const char *text, size_t size)
{
    return find_match(file, code, text, size, 0, &(Hit){0});
}

/* Goes one line past those that are shown, to learn whether there are more. */
static bool find_words(File *file, const pcre2_code *code, size_t most_lines)
{
    size_t line_count = 0, line_end = 0;
    Hit hit;
    for (size_t from = 0; line_count <= most_lines && find_match(file, code, file->text, file->size, from, &hit);) {
        bool is_on_new_line = line_count == 0 || hit.offset > line_end;
        size_t end = is_on_new_line ? end_of_line(file, hit.offset) : line_end;
        if (hit.offset + hit.size > end && !find_match(file, code, file->text, end, hit.offset, &hit)) {
            from = end + 1; /* A match must not span lines. */
            continue;
        }
        add_hit(&file->searcher->hits, hit);
        line_count += is_on_new_line;
        line_end = end;
        from = hit.offset + hit.size;
    }
    return line_count > 0;
}

/* ---- Definitions and IR ---- */

static void add_place(void *hits, const hone_place *place)
{
    add_hit(hits, (Hit){place->offset, place->size, place->kind});
}

static bool find_in_ir(File *file, hone_query_kind kind, const char *subject, Hits *hits)
{
    hone_query query = {kind, subject, file->searcher->options->function};
    size_t count = hits->count;
    hone_status status =
        hone_search(context_of(file->searcher), file->path, file->text, file->size, &query, add_place, hits);
    return check_ir_status(file, status) && hits->count > count;
}

typedef struct {
    File *file;
    struct {
        size_t *items, count, capacity;
    } line_starts;
} Tagging;

static bool is_identifier_byte(const File *file, size_t offset)
{
    return offset < file->size && (isalnum((unsigned char)file->text[offset]) || file->text[offset] == '_');
}

/* A tag has no column, so this takes the name's first appearance as a whole word. */
static void add_tag(void *state, const Tag *tag)
{
    Tagging *tagging = state;
    File *file = tagging->file;
    if (tag->line == 0 || tag->line > tagging->line_starts.count)
        return;
    size_t start = tagging->line_starts.items[tag->line - 1], size = strlen(tag->name);
    const char *end = file->text + end_of_line(file, start);
    for (const char *at = file->text + start; (at = memmem(at, (size_t)(end - at), tag->name, size)); at++) {
        size_t offset = (size_t)(at - file->text);
        if (!is_identifier_byte(file, offset - 1) && !is_identifier_byte(file, offset + size)) {
            add_hit(&file->definitions, (Hit){offset, size, tag->kind});
            return;
        }
    }
}

static const Hits *definitions_of(File *file)
{
    if (!file->has_definitions && file->is_ir) {
        find_in_ir(file, HONE_FIND_DEFINITIONS, NULL, &file->definitions);
    } else if (!file->has_definitions) {
        Tagging tagging = {.file = file};
        for (size_t start = 0; start < file->size; start = end_of_line(file, start) + 1)
            *APPEND(&tagging.line_starts) = start;
        find_tags((char *const *)&file->path, 1, add_tag, &tagging);
        free(tagging.line_starts.items);
    }
    file->has_definitions = true;
    return &file->definitions;
}

static bool find_definitions(File *file, const Query *term)
{
    if ((term->words && !matches(file, term->words, file->text, file->size)) ||
        (!file->is_ir && file->searcher->options->function))
        return false;
    Hits *hits = &file->searcher->hits;
    size_t count = hits->count;
    const Hits *definitions = definitions_of(file);
    for (size_t i = 0; i < definitions->count; i++)
        if (matches(file, term->whole_name, file->text + definitions->items[i].offset, definitions->items[i].size))
            add_hit(hits, definitions->items[i]);
    return hits->count > count;
}

/* Spares most files from being parsed. A number may be implicit, and other characters may be escaped. */
static bool may_hold_subject(const File *file, const Query *term)
{
    const char *name = term->value + strspn(term->value, "%@");
    size_t length = 0;
    while (isalpha((unsigned char)name[length]) || name[length] == '_' ||
           (length && isdigit((unsigned char)name[length])))
        length++;
    return term->ir_kind == HONE_FIND_PATTERN || file->is_named || memmem(file->text, file->size, name, length);
}

/* ---- The query ---- */

static bool evaluate(File *file, const Query *query, size_t most_lines)
{
    Hits *hits = &file->searcher->hits;
    size_t count = hits->count;
    bool holds = false;
    switch (query->kind) {
    case QUERY_TYPE: return has_type(file->path, query->value);
    case QUERY_PATH: return matches(file, query->words, file->path, strlen(file->path));
    case QUERY_WORDS: return load(file) && find_words(file, query->words, most_lines);
    case QUERY_DEFS: return load(file) && find_definitions(file, query);
    case QUERY_IR:
        return (file->is_named || has_type(file->path, "ir")) && load(file) && may_hold_subject(file, query) &&
               find_in_ir(file, query->ir_kind, query->value, hits);
    case QUERY_AND: holds = evaluate(file, query->left, most_lines) && evaluate(file, query->right, most_lines); break;
    case QUERY_OR:
        holds = evaluate(file, query->left, most_lines);
        holds |= evaluate(file, query->right, most_lines);
        break;
    case QUERY_NOT: holds = !evaluate(file, query->left, 0); break;
    }
    if (!holds || query->kind == QUERY_NOT)
        hits->count = count;
    return holds;
}

/* ---- From hits to lines ---- */

static int earlier_first(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (b->kind != NULL) - (a->kind != NULL);
}

static void sort_hits(Hits *hits)
{
    for (size_t i = 1; i < hits->count; i++) {
        if (earlier_first(&hits->items[i - 1], &hits->items[i]) > 0) {
            qsort(hits->items, hits->count, sizeof(Hit), earlier_first);
            return;
        }
    }
}

static void label_hit(void *state, const hone_place *place)
{
    Line *line = state;
    for (size_t i = 0; i < line->hit_count; i++) {
        Hit *hit = &line->hits[i];
        if (hit->offset + hit->size == place->offset + place->size && place->offset - hit->offset <= 1 && !hit->kind)
            hit->kind = place->kind;
    }
}

/* One line of IR is enough to tell what it defines. */
static void label_line(Searcher *searcher, Line *line)
{
    enum { LONGEST_SCANNED = 4096 };
    bool may_define = false;
    for (const Hit *hit = line->hits; hit < line->hits + line->hit_count; hit++) {
        size_t end = hit->offset + hit->size;
        may_define |=
            !hit->kind && ((hit->offset > 0 && strchr("%@!#$\"", line->text[hit->offset - 1])) ||
                           strchr("%@!#$", line->text[hit->offset]) || (end < line->size && line->text[end] == ':'));
    }
    if (may_define)
        hone_search(context_of(searcher), "", line->text, line->size < LONGEST_SCANNED ? line->size : LONGEST_SCANNED,
                    &(hone_query){.kind = HONE_FIND_DEFINITIONS}, label_hit, line);
}

/* Leaves the lines pointing into the file and the searcher's hits. Returns the size of their text. */
static size_t group_hits(File *file, Result *result)
{
    Hits *hits = &file->searcher->hits;
    struct {
        Line *items;
        size_t count, capacity;
    } lines = {0};
    size_t start = 0, end = 0, number = 1, kept = 0, text_size = 0;
    for (size_t i = 0; i < hits->count; i++) {
        Hit hit = hits->items[i];
        if (lines.count == 0 || hit.offset > end) {
            if ((result->has_more_lines = lines.count == file->searcher->options->most_lines))
                break;
            start = start_of_line(file, hit.offset);
            number += count_newlines(file->text + end, start - end);
            end = end_of_line(file, hit.offset);
            size_t size = end - start - (end > start && file->text[end - 1] == '\r');
            *APPEND(&lines) = (Line){number, size, file->text + start, hits->items + kept, 0};
            text_size += size;
        }
        Line *line = &lines.items[lines.count - 1];
        hit.offset -= start;
        const Hit *last = line->hit_count ? &line->hits[line->hit_count - 1] : NULL;
        if (hit.offset >= line->size || (last && hit.offset < last->offset + last->size))
            continue;
        hit.size = hit.size < line->size - hit.offset ? hit.size : line->size - hit.offset;
        hits->items[kept++] = hit;
        line->hit_count++;
    }
    hits->count = kept;
    result->lines = lines.items ? keep_until_exit(lines.items) : NULL;
    result->line_count = lines.count;
    return text_size;
}

static json_t *describe_source(File *file)
{
    definitions_of(file);
    sort_hits(&file->definitions);
    json_t *definitions = json_array();
    size_t number = 1, counted = 0;
    for (size_t i = 0; i < file->definitions.count; i++) {
        Hit name = file->definitions.items[i];
        number += count_newlines(file->text + counted, name.offset - counted);
        counted = name.offset;
        json_array_append_new(definitions, json_pack("[oIs]", json_text(file->text + name.offset, name.size),
                                                     (json_int_t)number, name.kind));
    }
    return json_pack("{so so}", "text", json_text(file->text, file->size), "definitions", definitions);
}

static void add_result(File *file)
{
    Searcher *searcher = file->searcher;
    Result result = {.file_size = file->size, .is_ir = file->is_ir};
    sort_hits(&searcher->hits);
    size_t text_size = group_hits(file, &result);
    Hit *hits =
        keep_until_exit(resize(NULL, searcher->hits.count * sizeof(Hit) + text_size + strlen(file->path) + 1, 1));
    char *text = (char *)(hits + searcher->hits.count);
    for (size_t i = 0; i < result.line_count; i++) {
        Line *line = &result.lines[i];
        line->hits = memcpy(hits, line->hits, line->hit_count * sizeof(Hit));
        line->text = memcpy(text, line->text, line->size);
        hits += line->hit_count;
        text += line->size;
        if (file->is_ir && searcher->options->shows_kinds)
            label_line(searcher, line);
    }
    result.path = strcpy(text, file->path);
    result.source = searcher->options->site ? describe_source(file) : NULL;
    *APPEND(&searcher->results) = result;
}

void search_file(Searcher *searcher, const char *path, bool is_named)
{
    File file = {searcher, path, .is_named = is_named};
    searcher->hits.count = 0;
    if ((!is_named || load(&file)) && evaluate(&file, searcher->options->query, searcher->options->most_lines) &&
        load(&file))
        add_result(&file);
    if (file.input.mapped_size && file.input.bytes != MAP_FAILED)
        munmap(file.input.bytes, file.input.mapped_size);
    free(file.disassembly.bytes);
    free(file.definitions.items);
}

void free_searcher(Searcher *searcher)
{
    hone_context_free(searcher->context);
    pcre2_match_data_free(searcher->match);
    pcre2_match_context_free(searcher->limits);
    pcre2_jit_stack_free(searcher->stack);
    free(searcher->buffer);
    free(searcher->hits.items);
}
