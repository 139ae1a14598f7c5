/* Legalization rewrites the IR in place, until every operation is one that the target selects.
 *
 * A value of any type is held in a list of parts, each of a legal type: an aggregate in those of its members, a wide
 * integer in words from the lowest, a long vector in pieces. An odd integer or a short vector fills the low end of its
 * part, and the rest of that part is garbage. Operations on illegal types become operations on parts, glued to their
 * neighbours by OP_PART and OP_JOIN, which cost no code. So only what passes a value on whole keeps an illegal type:
 * arguments, calls, returns, phis, landing pads, freeze, extractvalue and insertvalue. */
#pragma once
#include "codegen/backend.h"

typedef struct {
    TypeId type;     /* Legal. */
    TypeId original; /* The scalar or vector that it is all or a piece of. */
    uint32_t piece;  /* Which piece. */
    uint64_t offset; /* Of `original` in the whole, in bytes. */
} Part;

typedef struct {
    const Part *items;
    uint32_t count;
} Parts;

/* None for void, tokens and empty aggregates. The list lasts as long as the compilation. */
Parts parts_of_type(Compilation *compilation, TypeId type);

/* The step. */
void legalize(Compilation *compilation);
