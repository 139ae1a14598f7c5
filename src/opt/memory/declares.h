/* Keeps source variables visible to a debugger when the allocas that #dbg_declare records name are split or promoted.
 */
#pragma once
#include "ir/edit.h"

typedef struct {
    Function *function;
    Arena *arena;
    bool has_any;
    IdVec first; /* By alloca: a record that declares it. */
    IdVec next;  /* By record: another for the same alloca. */
} Declares;

Declares find_declares(Function *function, Arena *arena);

/* Says that the variables in `alloca` hold `value` from `inst` on. */
void describe_value(Declares *declares, Value alloca, Value value, Value inst);

/* Says that `piece` holds the `size` bytes of the variables in `alloca` that start at `offset`. */
void declare_piece(Declares *declares, Value alloca, Value piece, uint64_t offset, uint64_t size);

/* Removes the declarations of erased allocas. */
void drop_stale_declares(Declares *declares);
