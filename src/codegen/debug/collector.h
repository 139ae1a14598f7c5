/* The state for working out one function's debug info. */
#pragma once
#include "codegen/debug/function_info.h"

/* Where the value of an operand of a record comes from. */
typedef struct {
    enum { SOURCE_VREG, SOURCE_CONSTANT, SOURCE_FRAME_ADDRESS } kind;
    uint32_t id; /* A VReg, a Value or a frame object. */
    uint32_t bits;
} Source;

/* What a record says, in the machine's terms. With no sources the value is unknown. */
typedef struct {
    uint32_t piece;
    MetadataId expression;
    bool is_address; /* The expression gives where the variable is, not what it holds. */
    uint32_t source_count;
    const Source *sources;
} Binding;

/* A variable, or a fragment of one that records name. */
typedef struct {
    uint32_t variable;
    uint32_t next;         /* Of the same variable, by offset. */
    uint64_t offset, bits; /* 0 bits is all of it. */
    IdVec assignments;     /* The places of the blocks that bind it, rising. */
    uint32_t home;         /* A binding that holds throughout, if any. */
    uint32_t binding;      /* At the point that a walk has reached. */
    uint32_t stamp;
} Piece;

/* Item 0 of `pieces` and of `bindings` is unused. */
typedef struct {
    Compilation *compilation;
    const DebugFormat *format;
    Module *module;
    Function *function;
    const MFunction *machine;
    Arena *scratch, *results;
    FunctionDebugInfo *info;

    Map scope_ids, variable_ids; /* Each plus one. */
    IdSpan order;                /* Of the IR's blocks, with a loop's together. */
    uint32_t *places;            /* By IR block: its index there, plus one. */

    Vec(Piece) pieces;
    IdVec first_pieces; /* By variable. */
    Vec(Binding) bindings;
    uint32_t *record_bindings; /* By record. For a label, its variable plus one. */
    IdSpan *entry_bindings;    /* By IR block. */
} Collector;

/* ---- scopes.c ---- */

void collect_lines_and_scopes(Collector *collector);

/* NOT_FOUND if its scope has no code. */
uint32_t variable_in(Collector *collector, MetadataId node, MetadataId inlined_at);

/* ---- bindings.c ---- */

void find_bindings(Collector *collector);

static inline bool pieces_overlap(const Piece *a, const Piece *b)
{
    return !a->bits || !b->bits || (a->offset < b->offset + b->bits && b->offset < a->offset + a->bits);
}

/* ---- locations.c ---- */

void track_locations(Collector *collector);

/* ---- expression.c ---- */

/* Where a virtual register is: a Register plus one, IN_ITS_SLOT, or 0 for nowhere. */
typedef uint16_t Holder;
enum { IN_ITS_SLOT = UINT16_MAX };

/* Appends a DWARF location description. Returns false, having appended nothing, if there is none. */
bool put_location(const Collector *collector, const Binding *binding, const Holder *holders, Buffer *out);
