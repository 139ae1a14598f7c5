/* Runs a whole program in the interpreter. */
#pragma once
#include "ir/module.h"
#include "support/buffer.h"

typedef struct {
    const char *const *arguments; /* argv, with the program's name first. */
    uint32_t argument_count;
    Sink output, error_output;
    bool allows_misalignment;
} ProgramOptions;

/* Returns the exit status. Fails with FAILURE_UNDEFINED at undefined behaviour, and with FAILURE_INPUT if the program
 * needs something that has no model. */
int interpret_program(Module *module, const ProgramOptions *options);
