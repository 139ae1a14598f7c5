/* Memory as separate objects with bounds and lifetimes. Each byte remembers its undef bits, poison and provenance. */
#pragma once
#include "interpret/value.h"
#include "ir/global.h"

enum {
    BYTE_POISON = 1,  /* Its undef bits are poison. */
    BYTE_POINTER = 2, /* Part of a pointer, whose origin is in `origins`. */
    BYTE_UNREAD = 4,  /* An input that the host has yet to choose, numbered by `origins`. */
};

/* A position in four parallel arrays. */
typedef struct {
    uint8_t *values, *undef, *states;
    uint32_t *origins;
} Bytes;

static inline Bytes bytes_after(Bytes bytes, uint64_t count)
{
    return (Bytes){bytes.values + count, bytes.undef + count, bytes.states + count, bytes.origins + count};
}

typedef enum __attribute__((packed)) {
    OBJECT_NONE,
    OBJECT_STACK,
    OBJECT_HEAP,
    OBJECT_LABEL, /* What a blockaddress points at. */
    OBJECT_GLOBAL,
    OBJECT_OUTSIDE, /* Memory that existed before the run, and has no name. */
    OBJECT_VIEW,    /* Another object, as reached through one parameter of one call. */
} ObjectKind;

typedef enum __attribute__((packed)) { CONTENT_UNDEF, CONTENT_ZERO, CONTENT_INITIALIZER, CONTENT_INPUT } Content;

/* A range of addresses. */
typedef struct {
    uint64_t low, high;
} Extent;

static inline void extend(Extent *extent, uint64_t low, uint64_t high)
{
    bool is_unset = extent->high == 0;
    *extent = (Extent){is_unset ? low : min_unsigned(extent->low, low), max_unsigned(extent->high, high)};
}

typedef struct Object {
    /* Storage covers `window`, which grows as bytes are touched. An access to the first `quickly_readable` bytes of it
     * needs no further check. */
    Extent window;
    uint64_t quickly_readable, quickly_writable;
    Bytes bytes;
    Extent bounds;

    Extent reserved; /* The addresses that are its alone. */
    ObjectKind kind;
    Content content; /* Of the bytes that have no storage yet. */
    Alignment alignment;
    uint8_t size_class; /* Of its storage; 0 if it has none. */
    bool is_live, is_constant;
    bool is_elastic; /* Its bounds grow to take in whatever is asked of it. */
    uint32_t input;  /* The number of the input byte at reserved.low. */
    uint32_t label;  /* Of a block; for a global or outside memory, whatever the host likes. */
    uint64_t birth;  /* Machine.object_count when it was made; 0 if it is older than the run. */
    const Global *global;
    struct Code *code;         /* A function's, once called. */
    const struct Model *model; /* What stands in for a declared function, once looked up. */

    /* What the attributes of parameters promise. Only validation tracks these. */
    Origin parent, root;
    Access forbidden;
    bool is_noalias, is_uncaptured;
    uint64_t frame_birth, death;
    uint32_t noalias_views;
    bool is_known_writable, is_dead_on_return, is_dead_on_unwind;
} Object;

/* Whether another run could have put it at another address. */
static inline bool has_arbitrary_address(const Object *object)
{
    return object->kind >= OBJECT_STACK && object->kind <= OBJECT_LABEL;
}

/* ---- Objects ---- */

/* One that outlasts the run, at the given addresses. */
Origin new_static_object(Machine *machine, ObjectKind kind, Extent extent, Content content);

/* Takes addresses from *next, leaving a gap. They are aligned as asked and no better. */
Extent reserve_addresses(Machine *machine, uint64_t *next, uint64_t size, Alignment alignment);

/* A stack object lasts as long as the current frame. */
Cell allocate_object(Machine *machine, ObjectKind kind, uint64_t size, Alignment alignment, Content content);
Origin new_view(Machine *machine, Origin parent);
void end_lifetime(Machine *machine, Origin origin);
void pop_stack(Machine *machine, uint32_t height);

/* Drops the storage, so that `content` applies again. */
void forget_contents(Machine *machine, Object *object);
void reset_objects(Machine *machine);

/* Looks through views. */
Origin root_origin(const Machine *machine, Origin origin);

/* Never NULL: it is of kind OBJECT_NONE if the pointer reaches nothing. */
Object *object_of(Machine *machine, const Cell *pointer);

/* Whether the addresses are in bounds, which makes them so if the object is elastic. */
bool claim_bounds(Object *object, uint64_t address, uint64_t size);

/* Storage for bytes that lie in `reserved`. It may move when other bytes of the object are asked for. */
Bytes object_bytes(Machine *machine, Object *object, uint64_t address, uint64_t size);

/* Stops unless the access is defined. */
Object *check_access(Machine *machine, const Cell *pointer, uint64_t size, Alignment alignment, Access access);

/* ---- Bytes ---- */

Bytes new_bytes(Arena *arena, uint64_t size);
void move_bytes(Bytes to, Bytes from, uint64_t size);
void fill_bytes(Bytes bytes, uint64_t size, Cell byte);
void fill_undef(Machine *machine, Bytes bytes, uint64_t size);
void fill_inputs(Bytes bytes, uint64_t size, uint32_t first_input);
void encode_datum(Machine *machine, Bytes bytes, Datum datum);
void decode_datum(Machine *machine, Bytes bytes, Datum datum);

/* ---- Checked accesses ---- */

Bytes access_bytes(Machine *machine, const Cell *pointer, uint64_t size, Alignment alignment, Access access);
void load_datum(Machine *machine, const Cell *pointer, Alignment alignment, Datum result);
void store_datum(Machine *machine, const Cell *pointer, Alignment alignment, Datum value);
void copy_memory(Machine *machine, const Cell *to, const Cell *from, uint64_t size, bool may_overlap);
void set_memory(Machine *machine, const Cell *to, Cell byte, uint64_t size);

static inline Cell pointer_plus(Cell pointer, uint64_t offset)
{
    pointer.bits += offset;
    return pointer;
}
