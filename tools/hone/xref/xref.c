/* hone xref: searches files and trees, with no index. */
#include "xref.h"
#include "../flags.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_FOUND, EXIT_NOT_FOUND, EXIT_TROUBLE }; /* As for grep. */

enum {
    LINES_A_FILE = 10,
    MOST_BYTES_TAGGED_UNASKED = 128 << 10, /* Ctags is hundreds of times as slow as the search. */
};

typedef struct {
    const char *all, *json, *vimgrep, *html, *colour, *function, *kinds, *no_ignore, *threads;
} Given;

static void print_query_help(void)
{
    puts("\nQueries:\n\n"
         "  WORD, full:WORD              A word, in any letter case\n"
         "  refs:NAME                    An identifier, in that case; dots and dashes separate identifiers\n"
         "  defs:NAME                    A definition\n"
         "  path:WORD, type:LANGUAGE     Files with that in their path; files such as ir, c, cxx or json\n"
         "  \"A PHRASE\", W?LD*, /REGEX/   In place of a word\n"
         "  AND, OR, NOT, -, (...)       Combine what files must hold; AND may be left out\n"
         "  uses:%VALUE, uses:@GLOBAL    The instructions that use it, in IR or bitcode\n"
         "  callers:@F, callees:@F       The calls to a function, or in it\n"
         "  preds:%BLOCK, succs:%BLOCK   The blocks before it, or after it\n"
         "  match:PATTERN                Instructions, as in match:'add(mul(x, const c), y)'\n"
         "\nThe exit status is 0 if something matched, 1 if nothing did, and 2 after an error.");
}

static int read_command_line(Given *given, int count, char **arguments)
{
    const Flag flags[] = {
        {"all", NULL, "Show every line, and whole lines", &given->all},
        {"function", "NAME", "Keep defs: and the fields for IR to this function", &given->function},
        {"kinds", NULL, "Run ctags to mark definitions, however much has matched", &given->kinds},
        {"vimgrep", NULL, "Print file:line:column: text, for editors", &given->vimgrep},
        {"json", NULL, "Print JSON", &given->json},
        {"html", "FOLDER", "Write the results there, with cross-linked sources", &given->html},
        {"color", "WHEN", "always, never, or auto: on a terminal", &given->colour},
        {"no-ignore", NULL, "Search what .gitignore excludes, too", &given->no_ignore},
        {"j", "N", "Use N threads, not one for each core", &given->threads},
    };
    CommandLine command = {
        .usage = "Usage: hone xref [FLAGS] QUERY [FILE | FOLDER | -]...\n\n"
                 "Searches text files, IR and bitcode; by default, those under the current folder.",
        .flags = flags,
        .flag_count = sizeof flags / sizeof *flags,
        .print_more_help = print_query_help,
    };
    int operand_count = parse_flags(&command, count, arguments);
    if (operand_count == 0)
        die("xref needs a query; see hone xref --help");
    if (switch_value(given->json) + switch_value(given->vimgrep) + (given->html != NULL) > 1)
        die("give only one of --json, --vimgrep and --html");
    return operand_count;
}

static bool wants_colour(const char *when)
{
    if (strcmp(when, "auto") == 0)
        return isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
    if (strcmp(when, "always") != 0 && strcmp(when, "never") != 0)
        die("--color takes always, never or auto, not '%s'", when);
    return strcmp(when, "always") == 0;
}

/* On an empty module, so that a bad pattern is reported once, and whatever the files are. */
static void check_patterns(const Query *query)
{
    if (!query || query->costliest != QUERY_IR)
        return;
    if (query->kind == QUERY_IR) {
        hone_context *context = open_context(1);
        require_success(context, hone_search(context, "query", "", 0, &(hone_query){query->ir_kind, query->value, NULL},
                                             NULL, NULL));
    }
    check_patterns(query->left);
    check_patterns(query->right);
}

static bool is_cheap_to_tag(const Options *options, const Results *results)
{
    size_t size = 0;
    for (size_t i = 0; i < results->count; i++)
        size += results->items[i].is_ir ? 0 : results->items[i].file_size;
    return size <= MOST_BYTES_TAGGED_UNASKED && options->query->kind != QUERY_DEFS && is_on_path("ctags");
}

int xref_command(int count, char **arguments)
{
    set_failure_status(EXIT_TROUBLE);
    signal(SIGPIPE, SIG_DFL); /* A search is often piped to `head`. */
    Given given = {.colour = "auto"};
    int path_count = read_command_line(&given, count, arguments) - 1;
    bool has_colour = wants_colour(given.colour), is_json = switch_value(given.json);
    Layout layout = switch_value(given.vimgrep)                   ? EDITOR_LINES
                    : path_count == 1 && !is_folder(arguments[1]) ? FILE_PAGE
                                                                  : TREE_PAGE;
    bool is_cut = !switch_value(given.all) && !is_json && !given.html && layout != EDITOR_LINES;
    Options options = {
        .query = parse_query(arguments[0]),
        .query_text = arguments[0],
        .function = given.function,
        .site = given.html,
        .most_lines = is_cut && layout == TREE_PAGE ? LINES_A_FILE : SIZE_MAX,
        .cuts_lines = is_cut,
        .shows_kinds = layout == TREE_PAGE || is_json || given.html,
        .honours_ignore_files = !switch_value(given.no_ignore),
        .threads = thread_count(given.threads),
    };
    check_patterns(options.query);

    Results results = search_paths(&options, arguments + 1, path_count);
    if (options.shows_kinds && (switch_value(given.kinds) || is_cheap_to_tag(&options, &results)))
        label_with_tags(&results);
    static char output_buffer[1 << 16];
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    if (given.html) {
        write_site(&options, &results);
    } else if (is_json) {
        json_t *json = results_as_json(&options, &results);
        json_dumpf(json, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        json_decref(json);
        putchar('\n');
    } else {
        print_results(&options, &results, layout, has_colour);
    }
    fflush(stdout); /* Before the note. */
    if (results.unreadable_count)
        fprintf(stderr, "hone: note: skipped IR files that do not parse: %zu\n", results.unreadable_count);
    return results.has_failed ? EXIT_TROUBLE : results.count ? EXIT_FOUND : EXIT_NOT_FOUND;
}
