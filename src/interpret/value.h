/* Values at run time. Any value is a flat list of scalar lanes, and a lane is one cell for each 64 bits of it. */
#pragma once
#include "ir/evaluate.h"
#include "support/buffer.h"

typedef struct Machine Machine;

/* The object that a pointer may reach, as an index into Machine.objects. With 0 its address alone decides. */
typedef uint32_t Origin;

typedef struct {
    uint64_t bits;
    uint64_t undef; /* The bits that could have been otherwise. Never 0 for poison, so one test finds both. */
    Origin origin;
    uint32_t is_poison;
} Cell;

typedef struct {
    TypeId type;
    uint32_t width;
    uint32_t cell;   /* Its first. */
    bool is_packed;  /* In a vector whose elements are not whole bytes. */
    uint64_t offset; /* In memory: of the lane, or of the whole vector if it is packed. */
    uint32_t size;   /* The bytes there. */
    uint32_t bit;    /* Where a packed lane starts in those bytes, read as one integer. */
} LaneShape;

/* Tokens and target types have no lanes. A scalable vector is taken at vscale 1. */
typedef struct {
    Vec(LaneShape) lanes;
    uint32_t cell_count;
    uint64_t size; /* What a store writes. */
    bool has_padding;
} Shape;

typedef struct {
    TypeId type;
    Cell *cells;
} Datum;

/* A lane of any width, for computing with. */
typedef struct {
    Wide bits, undef;
    Origin origin;
    bool is_poison;
} Lane;

const Shape *shape_of(Machine *machine, TypeId type);

/* These are allocated in the machine's scratch memory, which lasts for the current instruction. */
Datum new_datum(Machine *machine, TypeId type);
Lane read_lane(Machine *machine, const Cell *cells, uint32_t width);
Lane defined_lane(Machine *machine, Wide bits);
Lane poison_lane(Machine *machine, uint32_t width);

/* Any value: marked as undef, or where the mode makes its choices at once, a random one. */
Lane arbitrary_lane(Machine *machine, uint32_t width);

void write_lane(Cell *cells, Lane lane);
void copy_datum(Machine *machine, Cell *to, Datum from);
void set_poison(Machine *machine, Datum datum);
void set_arbitrary(Machine *machine, Datum datum);

uint32_t lane_count(Machine *machine, Datum datum);

/* A scalar stands for every lane of a vector. */
Lane lane_of(Machine *machine, Datum datum, uint32_t index);
void set_lane(Machine *machine, Datum datum, uint32_t index, Lane lane);

/* Stops at undefined behaviour, naming `what`, if any bit is undef or poison. */
void require_defined(Machine *machine, Datum datum, const char *what);

/* A scalar that must be defined, or UINT64_MAX if it is larger. */
uint64_t defined_word(Machine *machine, Datum datum, const char *what);

/* Truncated to the scalar's width. */
void set_word(Machine *machine, Datum datum, int64_t number);

void put_datum(Buffer *buffer, Machine *machine, Datum datum);
