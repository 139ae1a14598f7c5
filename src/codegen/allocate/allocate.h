/* The register allocator, for every target. */
#pragma once
#include "codegen/machine.h"

typedef struct {
    /* A bit for each class to allocate. Operands and phis of other classes stay as they are, so a target may allocate
     * one class, change the control flow, and then allocate another. */
    uint8_t classes;
    bool is_quick;   /* For -O0: values cross blocks in memory. */
    bool is_checked; /* Prove the result with the symbolic checker, or fail with FAILURE_INTERNAL. */
} AllocationOptions;

/* Gives every operand of those classes a register, and adds copies, spills and recipes. Code for an edge goes before
 * the M_JUMP that takes it, or else in a new block. Phis stay in their lists, but have no more to do. Fails with
 * FAILURE_INPUT if one instruction needs more registers than there are. Linear in time and space. `scratch` must not be
 * the function's own arena. */
void allocate_registers(MFunction *machine, AllocationOptions options, Arena *scratch);

/* The most units of a class that are live at once, for a target whose budget depends on it. */
uint32_t register_demand(MFunction *machine, uint8_t class, Arena *scratch);

/* The step, for a target that allocates all classes at once. */
struct Compilation;
void allocate_all_registers(struct Compilation *compilation);
