/* A run of code or data, with the places in it that name symbols. It holds either bytes or assembly text, and any
 * thread can build one, since it names symbols as machine instructions do. */
#pragma once
#include "codegen/machine.h"
#include "support/buffer.h"

typedef uint32_t SymbolId;
typedef uint32_t SectionId;

/* In bytes, a field that is to hold target + addend - minus. In assembly, where the target's name is to be inserted. */
typedef struct {
    uint32_t offset;
    uint16_t type;             /* The ELF relocation. If it is 0, the writer picks one from the fields below. */
    uint8_t size;              /* 1, 2, 4 or 8; or 0, for a relocation that only names its target. */
    bool is_relative : 1;      /* Less the field's own address. */
    bool is_indirect : 1;      /* Not the target, but a private word that holds its address. */
    bool is_through_plt : 1;   /* Any address will do that calls the target. */
    bool is_thread_offset : 1; /* Of a thread-local variable in its block. It needs a `type`. */
    Reference target, minus;
    int64_t addend;
} Fixup;

typedef struct Fragment {
    Buffer contents; /* Its arena is also that of the fixups. */
    uint64_t zeros;  /* They follow the contents. */
    Vec(Fixup) fixups;
    Alignment alignment;
    bool is_assembly;

    /* Set when it joins an object. */
    bool is_for_assembler;
    SectionId section;
    SymbolId symbol; /* At its start, if any. */
    uint64_t offset;
    struct Fragment *next; /* In its section. */
} Fragment;

static inline Fragment empty_fragment(Arena *arena, Alignment alignment)
{
    return (Fragment){.contents.arena = arena, .alignment = alignment};
}

static inline uint64_t fragment_size(const Fragment *fragment)
{
    return fragment->contents.length + fragment->zeros;
}

static inline Reference symbol_reference(SymbolId symbol)
{
    return make_reference(REFERS_TO_SYMBOL, symbol);
}

/* Appends the lowest `size` bytes, up to 8, lowest first. */
static inline void put_number(Buffer *buffer, uint64_t number, uint32_t size)
{
    memcpy(buffer_reserve(buffer, sizeof number), &number, sizeof number);
    buffer->length += size;
}

void put_zeros(Buffer *buffer, size_t count);
void put_uleb(Buffer *buffer, uint64_t number);
void put_sleb(Buffer *buffer, int64_t number);

/* Appends `fixup.size` zeros for the fixup to fill, and sets its offset. In assembly the size is 0. */
void put_fixup(Fragment *fragment, Fixup fixup);

/* Appends a constant as memory holds it, padded to its allocation size. Zeros at its end are left in `zeros`. Returns
 * false if it holds an expression that no relocation can compute. */
bool put_constant_bytes(Fragment *fragment, Module *module, Value constant);
void store_zeros(Fragment *fragment); /* Moves them into the contents, so that more can follow. */

/* Appends the directives that assemble to the bytes of `data`. */
void put_as_directives(Fragment *assembly, const Fragment *data);

/* Whether assembly has more in it than blanks and comments. */
bool has_statements(Text assembly, const char *comment);

/* A copy in another arena, with no room to spare. */
Fragment copy_fragment(Arena *arena, const Fragment *fragment);
