/* Runs a kernel of a linked gfx9 code object, and checks the rules that hardware leaves to the compiler. */
#pragma once
#include "interpret/gpu/launch.h"

/* Instructions, each counted once for a wave. */
typedef struct {
    uint64_t all, vector, memory, waits, nops;
    uint64_t reached; /* Those in the code that ran at least once. */
} Executed;

/* Fails with FAILURE_INPUT if the object is malformed, and with FAILURE_UNDEFINED if its code breaks a rule. */
Executed emulate_kernel(Text code_object, const Launch *launch, Arena *arena);
