/* The hone command: picks a subcommand. */
#include "command.h"
#include "escape.h"
#include "flags.h"
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int count, char **arguments);
    const char *summary;
} commands[] = {
    {"opt", opt_command, "Optimize a module, or convert between text and bitcode"},
    {"llc", llc_command, "Generate assembly or an object file from a module"},
    {"compile", compile_command, "Optimize a module and generate an object file"},
    {"cc", cc_command, "Compile and link C, as a drop-in for CC"},
    {"c++", cxx_command, "Compile and link C++, as a drop-in for CXX"},
    {"run", run_command, "Run a program: compiled in memory, in the interpreter, or on the GPU emulator"},
    {"validate", validate_command, "Test that one module refines another"},
    {"link", link_command, "Join modules into one"},
    {"xref", xref_command, "Search text, IR and bitcode for words, definitions, uses and patterns"},
    {"view", view_command, "Write a page that shows what each pass does"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static int failure_status = EXIT_BAD_INPUT;

void set_failure_status(int status)
{
    failure_status = status;
}

void die(const char *format, ...)
{
    va_list arguments;
    char message[2 * PATH_MAX]; /* Memory may have run out. */
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    fputs("hone: error: ", stderr);
    put_printable(stderr, message, strlen(message));
    fputc('\n', stderr);
    funlockfile(stderr);
    exit(failure_status);
}

bool write_to_stream(void *stream, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

static bool write_pass_file(void *state, const char *name, const char *bytes, size_t size)
{
    (void)state;
    write_file(name, bytes, size);
    return true;
}

hone_context *open_context(unsigned threads)
{
    hone_context *context = keep_until_exit(hone_context_new(threads));
    hone_set_report_output(context, write_to_stream, stderr);
    hone_set_file_output(context, write_pass_file, NULL);
    return context;
}

void require_success(const hone_context *context, hone_status status)
{
    if (status == HONE_OK)
        return;
    fputs(hone_error_message(context), stderr);
    exit(status == HONE_REFUTED               ? EXIT_REFUTED
         : status == HONE_UNDEFINED_BEHAVIOUR ? EXIT_UNDEFINED_BEHAVIOUR
                                              : failure_status);
}

static void print_usage(FILE *out)
{
    fputs("hone: an optimizing compiler for LLVM IR\n\nUsage: hone COMMAND [ARGUMENTS]\n\n", out);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`hone COMMAND --help` says more.\n", out);
}

static bool is_flag(const char *argument, const char *name)
{
    return argument[0] == '-' && strcmp(argument + 1 + (argument[1] == '-'), name) == 0;
}

static int dispatch(const char *name, int count, char **arguments)
{
    size_t nearest = 0, least_distance = SIZE_MAX;
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        size_t distance = hone_edit_distance(name, strlen(name), commands[i].name, strlen(commands[i].name));
        if (distance == 0)
            return commands[i].run(count, arguments);
        if (distance < least_distance) {
            least_distance = distance;
            nearest = i;
        }
    }
    if (!is_likely_typo(least_distance, strlen(name)))
        die("unknown command '%s'; --help lists them", name);
    die("unknown command '%s'; did you mean '%s'?", name, commands[nearest].name);
}

int main(int count, char **arguments)
{
    /* A closed pipe or a file size limit then fails a write, which is reported like any other failure. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* If a parent left it ignored, no program's status could be had. */

    /* The process is short-lived: memory that goes back to the system would only have to be faulted in again. Threads
     * allocate seldom and in bulk, so they can share one heap. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, 4 << 20);

    const char *program = count ? basename(arguments[0]) : "";
    if (strcmp(program, "hone-cc") == 0 || strcmp(program, "hone-c++") == 0)
        return dispatch(program + strlen("hone-"), count - 1, arguments + 1);
    if (strcmp(program, "hone-llvm-ar") == 0 || strcmp(program, "hone-llvm-ranlib") == 0)
        become_archiver(program + strlen("hone-llvm-"), count - 1, arguments + 1);
    if (count < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    int status = EXIT_SUCCESS;
    if (is_flag(arguments[1], "help") || is_flag(arguments[1], "h") || strcmp(arguments[1], "help") == 0)
        print_usage(stdout);
    else if (is_flag(arguments[1], "version"))
        print_version();
    else
        status = dispatch(arguments[1], count - 2, arguments + 2);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to standard output");
    return status;
}
