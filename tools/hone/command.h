/* What the subcommands share: errors, contexts, and the files that modules come from and go to. */
#pragma once
#include "hone.h"
#include <stdio.h>

enum { EXIT_BAD_INPUT = 1, EXIT_REFUTED = 2, EXIT_UNDEFINED_BEHAVIOUR = 3 };

/* Each takes the arguments after its own name, and returns the exit status. */
int opt_command(int count, char **arguments);
int llc_command(int count, char **arguments);
int compile_command(int count, char **arguments);
int cc_command(int count, char **arguments);
int cxx_command(int count, char **arguments);
int run_command(int count, char **arguments);
int run_gpu_command(int count, char **arguments);
int validate_command(int count, char **arguments);
int link_command(int count, char **arguments);
int xref_command(int count, char **arguments);
int view_command(int count, char **arguments);

/* `tool` is "ar" or "ranlib". */
_Noreturn void become_archiver(const char *tool, int count, char **arguments);

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The status that `die` and bad input end with, in place of EXIT_BAD_INPUT. */
void set_failure_status(int status);

/* Freeing a large module takes longer than leaving it to the system. This keeps it reachable, so that a leak checker
 * reports only what the library has lost. Exits if `memory` is NULL. */
void *keep_until_exit(void *memory);

/* Zeroed memory that lasts until exit. */
void *allocate(size_t count, size_t size);

/* realloc that exits if memory is short. */
void *resize(void *memory, size_t count, size_t size);

/* Points at a new last item of any struct that has `items`, `count` and `capacity`. */
#define APPEND(list)                                                                                              \
    ((list)->count == (list)->capacity                                                                            \
         ? (list)->items = resize((list)->items, (list)->capacity = 2 * (list)->count + 4, sizeof *(list)->items) \
         : 0,                                                                                                     \
     &(list)->items[(list)->count++])

/* The caller frees the result. */
char *formatted(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Text that is written through a stream. Once it is finished, `bytes` ends in a NUL and is the caller's to free. */
typedef struct {
    FILE *stream;
    char *bytes;
    size_t size;
} Draft;

FILE *start_draft(Draft *draft);
void finish_draft(Draft *draft);

/* A hone_write_function whose state is a FILE. */
bool write_to_stream(void *stream, const char *bytes, size_t size);

/* Its reports go to standard error. */
hone_context *open_context(unsigned threads);

/* Unless the status is HONE_OK, prints the context's message and exits. */
void require_success(const hone_context *context, hone_status status);

typedef struct {
    const char *name; /* For messages. */
    char *bytes;
    size_t size, mapped_size;
} Input;

/* Reads to the end. `name` is for messages. */
Input read_stream(int file, const char *name);

/* "-" is standard input. */
Input read_input(const char *path);
hone_module *read_module(hone_context *context, const char *path, unsigned flags);
bool holds_bitcode(const Input *input);

/* "-" is standard output. A file is replaced only once the new one is whole. */
void write_module(hone_context *context, hone_module *module, const char *path, hone_format format);
void write_code(hone_context *context, hone_module *module, const char *path, const hone_compile_options *options);
void write_file(const char *path, const char *bytes, size_t size);

/* A folder for plain files, which is removed however the process ends. */
const char *temporary_folder(void);

/* Exits if the output would be bitcode on a terminal. */
void refuse_bitcode_on_terminal(const char *path, hone_format format);

/* Runs a program from the path, and returns its output, which the caller frees. Exits, naming the Debian package, if
 * the program is missing or fails. */
char *output_of_program(const char *const *arguments, const char *package, const char *input, size_t input_size);
bool is_on_path(const char *program);
