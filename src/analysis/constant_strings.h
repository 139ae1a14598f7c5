/* The bytes and C strings that a pointer into a constant global finds there. */
#pragma once
#include "ir/function.h"

typedef struct {
    Text bytes;       /* As many as are known, from the pointer on. */
    bool reaches_end; /* No byte of the object lies beyond them. */
} ConstantBytes;

/* Empty, and short of the end, if nothing is known. */
ConstantBytes constant_bytes(const Function *function, Arena *arena, Value pointer);

/* Without the NUL, which must be there. */
bool constant_string(const Function *function, Arena *arena, Value pointer, Text *string);

/* In characters of `unit` bytes. Looks through selects and phis of strings that are equally long. */
bool constant_string_length(const Function *function, Arena *arena, Value pointer, uint32_t unit, uint64_t *length);
