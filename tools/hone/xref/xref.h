/* What the parts of hone xref share. walk.c finds the files, search.c searches one, and results.c prints. */
#pragma once
#include "../command.h"
#include "query.h"
#include <jansson.h>

typedef struct {
    const Query *query;
    const char *query_text;
    const char *function; /* For the fields that understand IR. */
    const char *site;     /* The folder for --html. */
    size_t most_lines;    /* Of each file. */
    bool cuts_lines, shows_kinds, honours_ignore_files;
    unsigned threads;
} Options;

typedef struct {
    size_t offset, size; /* In the file during a search. Then in the line. */
    const char *kind;    /* If it is a definition. */
} Hit;

typedef struct {
    size_t number, size;
    const char *text; /* Without its ending. */
    Hit *hits;        /* In order, and apart. */
    size_t hit_count;
} Line;

/* A file that matches. It may do so with no line, as for `path:`. */
typedef struct {
    char *path;
    size_t file_size;
    bool is_ir, has_more_lines;
    Line *lines;
    size_t line_count;
    json_t *source; /* For --html: the text and its definitions. */
} Result;

typedef struct {
    Result *items;
    size_t count, capacity;
    size_t unreadable_count; /* Of the IR files in folders that had to be parsed, and could not be. */
    bool has_failed;
} Results;

/* ---- search.c ---- */

typedef struct {
    Hit *items;
    size_t count, capacity;
} Hits;

/* One thread's. Zeroed but for `options`, it is ready. */
typedef struct {
    const Options *options;
    Results results;
    hone_context *context;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    char *buffer;
    Hits hits;
} Searcher;

/* "-" is standard input. A file that the user named is searched more eagerly, and its faults are errors. */
void search_file(Searcher *searcher, const char *path, bool is_named);
void report_failure(Searcher *searcher, const char *path, const char *problem);
void free_searcher(Searcher *searcher); /* All but its results. */

/* ---- walk.c ---- */

/* The results are sorted by folder, then by name. */
Results search_paths(const Options *options, char **paths, int count);
bool is_folder(const char *path);
size_t folder_length(const char *path); /* With the last slash. */

/* ---- tags.c: definitions in other languages, from Universal Ctags ---- */

typedef struct {
    size_t file; /* An index into the paths. */
    size_t line;
    const char *name;
    const char *kind; /* Lasts until exit. */
} Tag;

void find_tags(char *const *paths, size_t count, void (*found)(void *state, const Tag *tag), void *state);

/* Gives kinds to the hits that are definitions, in the files that are not IR. */
void label_with_tags(const Results *results);

/* ---- results.c, site.c ---- */

typedef enum { FILE_PAGE, TREE_PAGE, EDITOR_LINES } Layout;

void print_results(const Options *options, const Results *results, Layout layout, bool has_colour);
json_t *results_as_json(const Options *options, const Results *results);
void write_site(const Options *options, const Results *results);
