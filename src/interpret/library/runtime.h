/* The parts of the C and C++ libraries that hold state or take over control. Only whole programs use them. */
#pragma once
#include "interpret/library/model.h"
#include "interpret/program.h"

typedef struct {
    Cell function, argument;
} ExitHandler;

/* What a jmp_buf stands for. */
typedef struct {
    uint64_t frame_birth;
    const Step *step;
} JumpTarget;

typedef struct {
    Cell object, type_info, destructor;
    Cell caught_as; /* What its handler gets: a base class, or for a pointer its value. */
    uint32_t handler_count;
    bool is_rethrown;
} Exception;

typedef struct {
    const ProgramOptions *options;
    int exit_status;
    Vec(ExitHandler) exit_handlers;
    Vec(JumpTarget) jump_targets;
    Vec(Exception) exceptions; /* Thrown and not yet done with. */
    Vec(uint64_t) handled;     /* The addresses of those whose handlers run, innermost last. */
    Cell error_number;
} Runtime;

static inline Runtime *runtime_of(const Machine *machine)
{
    return machine->host_state;
}

extern const Model process_models[], exception_models[];

/* Calls the function that the pointer leads to. */
void call_pointer(Machine *machine, Cell function, Cell *pointers, uint32_t count, Datum result);

/* Runs the exit handlers and destructors, and stops the machine. */
_Noreturn void exit_program(Machine *machine, int status);

/* Runs the entries of llvm.global_ctors or llvm.global_dtors. */
void run_function_list(Machine *machine, Text name, bool is_reversed);

bool enter_catching_pad(Machine *machine, Value pad, Datum result);
