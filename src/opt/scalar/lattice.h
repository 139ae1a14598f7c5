/* What sparse propagation knows of a value. A cell only ever moves down this list. */
#pragma once
#include "analysis/range_rules.h"

typedef enum __attribute__((packed)) {
    CELL_UNREACHED, /* No execution has produced it. */
    CELL_UNDEFINED, /* Poison, or with `may_be_undef`, undef. */
    CELL_CONSTANT,
    CELL_RANGE,
    CELL_ANYTHING,
} CellKind;

typedef struct {
    Range range; /* Of a CELL_RANGE, and of a CELL_CONSTANT whose type has ranges; else its width is 0. */
    Value constant;
    CellKind kind;
    /* An undef was taken to be one of the other values. That holds where the value is folded away, but the undef is
     * still there, so no flag or attribute may rest on it. */
    bool may_be_undef;
    uint8_t widenings;
} Cell;

#define ANYTHING ((Cell){.kind = CELL_ANYTHING})

Cell constant_cell(const Function *function, Value constant);
Cell range_cell(Module *module, TypeId type, Range range, bool may_be_undef);

/* Full for a cell that is anything, and empty for one that is nothing yet. */
Range cell_range(const Cell *cell, uint32_t width);

/* The constant that can stand for it, which may be undef or poison; or NO_VALUE. */
Value cell_constant(Module *module, const Cell *cell, TypeId type);

/* Makes `cell` cover `other`, and returns whether it moved. A range that keeps growing gives up. */
bool join_cell(Cell *cell, Cell other, uint32_t most_widenings);
