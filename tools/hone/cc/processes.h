/* The programs that the driver runs, and its share of the machine's cores. */
#pragma once
#include "words.h"
#include <sys/types.h>

/* Its standard error goes to the descriptor `errors`. */
pid_t start_program(const Words *command, int errors);

/* Returns the exit status, as a shell would. */
int finish_program(const Words *command, pid_t child);
int run_program(const Words *command);
_Noreturn void become_program(const Words *command);

/* A file without a name, which programs inherit; and all that has been written to it. */
int open_memory_file(void);
const char *memory_file_text(int file);

/* How a program names a descriptor that it has inherited. */
const char *descriptor_path(int file);

/* A new path in the temporary folder. It ends in just this name if that is still free. */
const char *temporary_file(const char *name);

/* How many threads to use, as hone_context_new counts them. Under make or Cargo, each after the first holds one of
 * their job slots until exit. */
unsigned claim_threads(void);
