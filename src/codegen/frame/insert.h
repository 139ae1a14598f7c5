/* Insertion into the middle of a machine block. */
#pragma once
#include "codegen/machine.h"

/* Makes room for `count` instructions at `position`, and returns the first of them, uninitialized. */
static inline MInst *open_gap(MFunction *machine, MInstVec *insts, uint32_t position, uint32_t count)
{
    uint32_t total = insts->count + count;
    MInst *old = insts->items;
    if (total > insts->capacity) {
        insts->capacity = total + 1;
        insts->items = arena_array(machine->arena, insts->capacity, sizeof(MInst));
        copy_bytes(insts->items, old, position * sizeof(MInst));
    }
    if (position < insts->count)
        memmove(insts->items + position + count, old + position, (insts->count - position) * sizeof(MInst));
    insts->count = total;
    return insts->items + position;
}
