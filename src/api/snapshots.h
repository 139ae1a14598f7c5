/* Describes a function's blocks for a hone_snapshot, whose text must be set. */
#pragma once
#include "codegen/backend.h"
#include "hone.h"
#include "text/writer.h"

/* A copy that ends in a NUL. */
const char *terminated(Arena *arena, Text text);

void describe_blocks(const Function *function, const Printer *first, hone_snapshot *snapshot, Arena *arena);

/* Prints the machine IR, or the assembly once there is some, and sets the snapshot's language and size. */
Text print_machine_code(const Compilation *compilation, hone_snapshot *snapshot, Arena *arena);
void describe_machine_blocks(const Compilation *compilation, hone_snapshot *snapshot, Arena *arena);
