/* The machine IR as text, for -print-after-all and for the checker's messages. */
#pragma once
#include "codegen/backend.h"

static inline bool has_machine_code(const Compilation *compilation)
{
    return compilation->machine && compilation->machine->order.count > 0;
}

void dump_machine_function(const Compilation *compilation, Buffer *out);

/* The machine IR if there is any yet, and otherwise the IR. */
void dump_compilation(const Compilation *compilation, const char *title, Buffer *out);

/* For a target's print_inst. A value is %7, or %7:rax once it has a register. */
void dump_operand(const Compilation *compilation, Operand operand, Buffer *out);
void dump_reference(const Compilation *compilation, Reference reference, Buffer *out);
