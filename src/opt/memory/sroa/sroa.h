/* What the steps of scalar replacement share. Each alloca goes through them in this order:
 *
 *     slices.c      lists the byte ranges that its uses touch
 *     merges.c      gets rid of phis and selects of its address; then the slices are listed again
 *     partitions.c  cuts it where no access objects, and picks a register type for each part that can have one
 *     rewrite.c     gives each part an alloca of its own, which promotion then turns into values */
#pragma once
#include "ir/block_write.h"
#include "opt/memory/declares.h"
#include "opt/pass.h"
#include "opt/split_access.h"

typedef enum __attribute__((packed)) {
    SLICE_LOAD,
    SLICE_STORE,
    SLICE_FILL,     /* memset */
    SLICE_COPY_IN,  /* The target of a copy. */
    SLICE_COPY_OUT, /* Its source. */
    SLICE_PINNED,   /* Needs the bytes in memory, together: a volatile access, a phi, a copy of unknown length. */
} SliceKind;

typedef struct {
    uint64_t begin, end;
    Value user;
    uint32_t operand;
    TypeId type;         /* Of a load or store. */
    Alignment alignment; /* What a pinned slice takes for granted. */
    SliceKind kind;
    uint32_t first_cut, last_cut;
} Slice;

typedef struct {
    uint64_t begin, end;
    bool is_read, is_loaded, is_written, is_pinned;
    bool has_raw_bytes; /* It is not always accessed whole and at one type, so every bit counts. */
    bool is_reshaped;   /* More than that: it is filled, accessed in part, or at two types. */
    bool has_opaque_type, has_integer_piece;
    TypeId whole_type;   /* The best of the types at which it is accessed exactly. */
    TypeId part_type;    /* The smallest of those at which a part of it is. */
    uint64_t part_edges; /* The offsets of all the ends of those parts, or-ed together. */
    Alignment alignment; /* First what its pinned slices need, then that of its alloca. */

    TypeId type; /* In a register; NO_TYPE if it stays in memory. */
    Value alloca;
    uint64_t start; /* Where its alloca starts. That is before `begin` if a pinned slice needs the alignment. */
} Partition;

enum {
    INSIDE_ACCESS = 1 << 0, /* A load or store reaches across the cut. */
    INSIDE_LOAD = 1 << 1,
    INSIDE_BLOCK = 1 << 2, /* Another kind of slice does. */
    INSIDE_INDIVISIBLE = 1 << 3,
    EDGE_OF_WRITE = 1 << 4,
    BEFORE_READ = 1 << 5, /* The bytes from the cut to the next are read. */
    BEFORE_WRITTEN = 1 << 6,
    BEFORE_TYPED = 1 << 7, /* They are not just copied and filled. */
};

/* An offset at which some slice begins or ends. */
typedef struct {
    uint64_t offset;
    uint32_t marks;
    uint32_t partition; /* The one that holds the bytes that follow it. */
} Cut;

typedef struct {
    Value pointer;
    int64_t offset;
} Address;

typedef Vec(Address) Addresses;

typedef struct {
    Pass *pass;
    Function *function;
    Module *module;
    Builder builder;
    Declares declares;
    int64_t moves_left; /* Of instructions, in splitting blocks. With none, the CFG is kept. */
    bool changed, has_promotable;

    IdVec pending, postponed;
    Vec(bool) is_pending; /* By Value. */
    IdVec leftovers;      /* Values that may be dead once promotion is done. */

    /* The alloca in hand. */
    Value alloca;
    uint64_t size;
    bool is_read_elsewhere; /* A call reads it, so it must stay whole and keep its stores. */
    bool is_laundered;
    Addresses addresses;   /* The alloca, then the pointers at constant offsets from it. */
    IdVec address_indices; /* By Value; see find_address. */
    Vec(Slice) slices;
    IdVec markers;              /* Of its lifetime. */
    IdVec useless;              /* Assumes, and accesses that are empty or out of bounds. */
    IdVec aggregates;           /* Loads and stores to be split by member. */
    IdVec merges;               /* Phis and selects of its address. */
    IdVec unused_pointers;      /* Merges, and what they lead to, through which nothing is accessed. */
    IdVec unused_entries;       /* Uses by merges of an address outside the alloca. */
    Addresses chosen_addresses; /* Getelementptrs whose index is a choice of constants, and their bases' offsets. */
    Addresses web;
    Map phi_addresses;
    Vec(Cut) cuts;
    Vec(Partition) partitions;
} Splitter;

/* False if the address escapes. */
bool find_slices(Splitter *splitter);

/* NULL unless the pointer is one of the addresses. */
const Address *find_address(const Splitter *splitter, Value pointer);

/* The bytes that `user` adds to its operand `index`, if it is a pointer at a constant offset from it. */
bool is_constant_step(const Function *function, Value user, uint32_t index, int64_t *step);

static inline bool is_merge(const Function *function, Value value)
{
    return opcode_of(function, value) == OP_PHI || opcode_of(function, value) == OP_SELECT;
}

/* The operand of a getelementptr that is a phi or select of constants, or an extended i1, if all the others are
 * constant. Otherwise 0. */
uint32_t find_chosen_index(const Function *function, Value gep);

/* The bytes that it adds when that operand is `choice`. False if they are not constant. */
bool find_chosen_step(const Splitter *splitter, Value gep, uint32_t index, Value choice, int64_t *step);

/* Each returns whether it changed anything. */
bool fold_trivial_merges(Splitter *splitter);
bool remove_merges(Splitter *splitter);

/* False if there would be too many. */
bool find_partitions(Splitter *splitter);

/* The member, at any depth, that takes up exactly those bytes of `type`; or NO_TYPE. */
TypeId type_of_bytes(Module *module, TypeId type, uint64_t offset, uint64_t size);

void rewrite_partitions(Splitter *splitter);

/* For an alloca that is read elsewhere: sends its loads to promotable copies of its partitions. */
void shadow_partitions(Splitter *splitter);

/* Has the alloca, if the pointer is based on one, looked at again. */
void revisit_alloca(Splitter *splitter, Value pointer);

/* A pointer of the given type into an alloca, made at the builder's place. */
Value build_address(Splitter *splitter, Value alloca, int64_t offset, TypeId pointer_type);

/* The builder's place becomes the one just after an alloca, which dominates all of its uses. */
static inline void position_after_alloca(Splitter *splitter, Value alloca)
{
    position_before(&splitter->builder, next_inst(splitter->function, alloca));
    splitter->builder.location = NO_METADATA;
}

#define for_each_partition_of(partition, splitter, slice)                                                             \
    for (Partition *partition = (splitter)->partitions.items + (splitter)->cuts.items[(slice)->first_cut].partition;  \
         partition != (splitter)->partitions.items + (splitter)->partitions.count && partition->begin < (slice)->end; \
         partition++)
