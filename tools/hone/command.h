/* What the subcommands share: errors, contexts, and the files that modules come from and go to. */
#pragma once
#include "hone.h"

enum { EXIT_BAD_INPUT = 1, EXIT_REFUTED = 2, EXIT_UNDEFINED_BEHAVIOUR = 3 };

/* Each takes the arguments after its own name, and returns the exit status. */
int opt_command(int count, char **arguments);
int run_command(int count, char **arguments);
int run_gpu_command(int count, char **arguments);
int validate_command(int count, char **arguments);
int link_command(int count, char **arguments);

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Freeing a large module takes longer than leaving it to the system. This keeps it reachable, so that a leak checker
 * reports only what the library has lost. Exits if `memory` is NULL. */
void *keep_until_exit(void *memory);

/* Zeroed memory that lasts until exit. */
void *allocate(size_t count, size_t size);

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

/* "-" is standard input. */
Input read_input(const char *path);
hone_module *read_module(hone_context *context, const char *path, unsigned flags);

/* "-" is standard output. A file is replaced only once the new one is whole. */
void write_module(hone_context *context, hone_module *module, const char *path, hone_format format);

/* Exits if the output would be bitcode on a terminal. */
void refuse_bitcode_on_terminal(const char *path, hone_format format);
