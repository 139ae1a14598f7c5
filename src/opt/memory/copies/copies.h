/* What the parts of memcpyopt share. */
#pragma once
#include "analysis/memory_ssa.h"
#include "ir/block_write.h"
#include "opt/pass.h"

typedef struct {
    Pass *pass;
    Function *function;
    Module *module;
    AliasAnalysis aliases;
    MemorySsa memory;
    bool has_copies;
    bool is_stale; /* A write has moved, so memory SSA must be computed again. */

    /* For stack_moves.c. */
    Vec(uint8_t) roles; /* By Value. */
    IdVec accesses, pending, visits;
    uint32_t visit;
} CopyOptimizer;

/* A memcpy, or a load and the store that is its only user. */
typedef struct {
    Value read, write;
    Value source, target;
    uint64_t size;
    Alignment target_alignment;
} Copy;

/* Has `call`, which is the only one to have written the copy's source, write to its target instead. The caller erases
 * the copy. */
bool redirect_call_to_target(CopyOptimizer *optimizer, const Copy *copy, Value call);

/* Moves the store of a copy up to its load, if nothing in between can tell. */
bool hoist_write_to_read(CopyOptimizer *optimizer, const Copy *copy);

/* Makes one alloca of two that are never needed at the same time. The caller erases the copy. */
bool merge_stack_slots(CopyOptimizer *optimizer, const Copy *copy);

/* Gathers the stores and fills of one byte that start with `first` into fills. */
bool merge_into_fills(CopyOptimizer *optimizer, Value first);

/* Erases an instruction, and tells memory SSA. */
void erase_write(CopyOptimizer *optimizer, Value inst);

/* Drops the metadata that says which memory an access touches. */
void forget_alias_tags(Function *function, Value inst);
