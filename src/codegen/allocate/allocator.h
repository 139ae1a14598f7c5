/* The allocator's state, shared by its files.
 *
 * It walks the blocks once, dominators first, and keeps a map of what each register holds. A value has one register at
 * a time and one slot, and may be in either or both, so its range splits wherever that pays. What to keep is decided by
 * a value's worth: the chance of its next use, discounted by the distance. In straight code that is Belady's rule, and
 * across branches it follows the frequencies. Edges are patched afterwards, and only then is it settled whether a value
 * is stored where it is evicted, or once where it is defined. */
#pragma once
#include "codegen/allocate/allocate.h"

typedef struct {
    Register reg;    /* On the path being walked. */
    Register origin; /* If displaced, where it was before the pending moves. */
    Register home;   /* Where it would like to be. */
    uint8_t class;
    uint8_t units;  /* 0 if its class is not being allocated. */
    uint8_t offset; /* Within `destination`. */
    bool is_recipe : 1, is_phi : 1, is_phi_input : 1;
    bool is_unused : 1;        /* A phi that nothing reads. */
    bool is_homeless : 1;      /* It has no liveness: it crosses blocks in its slot. */
    bool is_saved : 1;         /* On the path being walked, its register could be dropped. */
    bool is_stored_at_def : 1; /* So it is saved on every path. */
    bool is_displaced : 1;
    bool has_fixed_use : 1;   /* That leaves it in the register, as a shift does its count. */
    bool is_in_peril : 1;     /* From its definition, it is likely to live through a call. */
    bool is_home_settled : 1; /* A block that is already allocated expects it at `home`. */
    BlockId block;            /* Of its definition. */
    VReg destination;         /* The phi, tuple or tied result whose register it would do well to share. */
    float crossing;           /* How many calls it lives through, for each time that it is defined. */
    uint32_t use_place;       /* While usage is studied, that of the first block from here on that uses it. */
    float store_cost;         /* Of saving it wherever it is evicted. */

    /* The rest means something only while `stamp` is that of the step under way. */
    uint32_t stamp, mark, end;
    float worth, near, peril;
} Variable;

#define LIKELY_PERIL 0.7f

/* A value that is live at the top of a block. */
typedef struct {
    VReg value : 30;
    bool is_used : 1; /* In that block, which fixes its worth. */
    bool is_idle : 1; /* At a header: the loop only carries it through. */
    float worth;
    float near;  /* The part of its worth that comes before any call. */
    float peril; /* The chance that it has yet to live through a call. */
} Entry;

/* Where in a block a phi or a phi's input is live. Instruction i reads before point i + 1, and writes at it. */
typedef struct {
    VReg value;
    BlockId block;
    uint32_t start, end;
} Segment;

typedef struct {
    uint32_t first, count;
} Slice;

typedef struct {
    Slice entries; /* The phis first, in their order. */
    Slice segments;
    Slice leaving;           /* Residents at its end. */
    Slice insertions;        /* From the walk. */
    Slice edge_code;         /* Insertions for the edge that its jump takes. */
    uint32_t first_incoming; /* In Allocator.incoming. */
    uint32_t place;          /* In the order, from 1. 0 if it is unreachable. */
    uint32_t call_count;
    bool is_walked, mentions_slots, stores_definitions;
} BlockState;

typedef struct {
    float calls; /* For each iteration. */
    uint32_t block_count;
    uint32_t demand[MOST_CLASSES];      /* The most units live at once, on paths that are not rare. */
    uint32_t call_demand[MOST_CLASSES]; /* The same, across a call. */
    RegisterSet
        promised; /* What its instructions are fixed in, other than calls; then also what its back edges fill. */
} LoopState;

typedef struct {
    uint32_t before; /* The index of an instruction. */
    bool is_save;    /* A store that is not needed if the value is stored where it is defined. */
    MInst inst;
} Insertion;

/* Without a register, `from` is the recipe or `from_slot`, and `to` is `to_slot`. */
typedef struct {
    VReg value, result; /* They differ for a phi. */
    Register from, to;
    uint8_t units, part;
    uint32_t from_slot, to_slot;
} Move;

typedef Vec(Move) MoveVec;

typedef struct {
    uint32_t position, next;
} NextUse;

typedef struct {
    MFunction *machine;
    Arena *scratch;
    AllocationOptions options;
    Variable *variables;
    BlockState *blocks;
    LoopState *loops;
    IdSpan order; /* As it was before edges were split. */
    Entry *entries;
    Vec(Segment) segments;
    uint32_t *incoming; /* For each predecessor of each block, the index of that edge among its successors. */
    bool *is_call;      /* By clobber set. */
    uint32_t demand[MOST_CLASSES];
    uint32_t stamp;
    IdVec live_out;

    /* The register file. */
    uint32_t word_count;
    RegisterSet members[MOST_CLASSES]; /* Allocatable ones only. */
    RegisterSet usable, free;
    RegisterSet promised; /* Free, perhaps, but wanted soon by a phi or a tuple. */
    VReg holders[REGISTER_COUNT];

    /* The walk. */
    BlockId block;
    uint32_t position;
    uint32_t settled_loop; /* The one whose header has settled the homes of values. */
    bool has_looked_ahead;
    Vec(NextUse) next_uses;
    Vec(Resident) leaving;
    Vec(Insertion) insertions;
    IdVec displaced;
    MoveVec moves;
    Vec(struct Candidate) candidates;
    uint16_t readers[REGISTER_COUNT]; /* Zero between parallel moves. */

    uint32_t first_slot;    /* Frame objects from here on are this run's. */
    uint32_t *slot_leaders; /* From first_slot on, once phis have been given their inputs' slots. */
    uint32_t slot_leader_count;
    bool has_memory_phis, has_glue;
} Allocator;

#define for_each_operand(operand, inst) \
    for (Operand *operand = (inst)->operands; operand < (inst)->operands + (inst)->operand_count; operand++)

/* NULL unless the operand is this run's business. */
static inline Variable *variable_of(const Allocator *allocator, const Operand *operand)
{
    if (operand->role == ROLE_NONE)
        return NULL;
    Variable *variable = &allocator->variables[operand->value];
    return variable->units ? variable : NULL;
}

static inline Entry *entries_of(const Allocator *allocator, BlockId block)
{
    return allocator->entries + allocator->blocks[block].entries.first;
}

static inline Resident *leaving_of(const Allocator *allocator, BlockId block)
{
    return allocator->leaving.items + allocator->blocks[block].leaving.first;
}

static inline uint32_t incoming_successor(const Allocator *allocator, BlockId block, uint32_t predecessor)
{
    return allocator->incoming[allocator->blocks[block].first_incoming + predecessor];
}

static inline float edge_frequency(const Allocator *allocator, BlockId block, uint32_t predecessor)
{
    const MBlock *from =
        machine_block(allocator->machine, machine_block(allocator->machine, block)->predecessors.items[predecessor]);
    return from->frequency * from->successors.items[incoming_successor(allocator, block, predecessor)].probability;
}

/* What a use is worth from so many instructions away. */
static inline float discount(uint32_t distance)
{
    return 32.0f / (32.0f + (float)distance);
}

/* The definition that a tied use shares its register with. */
static inline Operand *tied_definition(const MInst *inst, const Operand *tied)
{
    Operand *definition = inst->operands;
    for (const Operand *earlier = inst->operands; earlier < tied; earlier++)
        definition += earlier->role == ROLE_TIED;
    return definition;
}

/* ---- prefetch.c ---- */

typedef enum { EDGE_SOURCES, EDGE_TARGETS } EdgeEnd;

void prefetch_across_edges(const Allocator *allocator, uint32_t place, int32_t direction, EdgeEnd end);

/* The block at `place` in the order, for a walk that goes on by `direction` and looks across that end of the edges. */
static inline BlockId step_to(const Allocator *allocator, uint32_t place, int32_t direction, EdgeEnd end)
{
    enum { FEWEST_BLOCKS_UNCACHED = 4096 };
    if (UNLIKELY(allocator->order.count >= FEWEST_BLOCKS_UNCACHED))
        prefetch_across_edges(allocator, place, direction, end);
    return allocator->order.items[place];
}

/* ---- liveness.c, usage.c ---- */

void find_live_values(Allocator *allocator);

/* Marks last uses, and works out worth, demand, hints and the calls that each value crosses. */
void study_usage(Allocator *allocator);

/* Stamps the values that are live at the end of the block, with their worth there, and lists them in `live_out`. */
void gather_live_out(Allocator *allocator, BlockId block);

/* ---- register_file.c ---- */

static inline void occupy(Allocator *allocator, VReg value, Register reg)
{
    Variable *variable = &allocator->variables[value];
    variable->reg = reg;
    if (!variable->is_home_settled)
        variable->home = reg;
    for (uint32_t unit = reg; unit < reg + variable->units; unit++) {
        assert(has_register(&allocator->free, unit));
        allocator->holders[unit] = value;
        remove_register(&allocator->free, unit);
        add_register(&allocator->machine->written, unit);
    }
}

static inline void release(Allocator *allocator, Variable *variable)
{
    if (variable->reg == NO_REGISTER)
        return;
    add_registers(&allocator->free, variable->reg, variable->units);
    variable->reg = NO_REGISTER;
}

extern const RegisterSet no_registers;

static inline RegisterSet united(const Allocator *allocator, const RegisterSet *a, const RegisterSet *b)
{
    RegisterSet both = *a;
    for (uint32_t word = 0; word < allocator->word_count; word++)
        both.words[word] |= b->words[word];
    return both;
}

bool overlaps_run(const RegisterSet *set, uint32_t first, uint32_t units);
bool is_run_available(const Allocator *allocator, const Variable *variable, uint32_t first,
                      const RegisterSet *excluded);
uint32_t count_registers(const Allocator *allocator, uint8_t class, const RegisterSet *among);

/* Lists each value that has a unit in the set once. Returns how many. */
uint32_t list_holders(const Allocator *allocator, const RegisterSet *among, VReg *listed);

typedef struct {
    Register reg; /* Or NO_REGISTER. */
    bool wants_preserved;
} Wish;

Wish wish_of(const Allocator *allocator, VReg value);

/* A free run, or NO_REGISTER. `second_choice` is tried after the value's own wish. */
Register find_register(Allocator *allocator, VReg value, const RegisterSet *excluded, Register second_choice);
Register find_preserved_register(const Allocator *allocator, VReg value, const RegisterSet *excluded);

/* A run that is free if there is one. Otherwise its holders must be put aside. */
Register find_temporary(Allocator *allocator, VReg value, const RegisterSet *excluded);

/* A run that is free, or has been cleared. Values that are in the way move outside `avoided`, or to their slots. */
Register claim_register(Allocator *allocator, VReg value, const RegisterSet *pinned, const RegisterSet *avoided,
                        Register second_choice);

/* The index of the next instruction after the current one that uses it, or NOT_FOUND. */
uint32_t next_use_in_block(Allocator *allocator, VReg value);
float eviction_cost(Allocator *allocator, VReg value);

/* ---- moves.c. Before an instruction, all moves read the registers as they were, and happen at once. ---- */

uint32_t slot_of(Allocator *allocator, VReg value);
void note_save(Allocator *allocator, VReg value, float frequency);
MInst make_spill(Allocator *allocator, VReg value, Register from, uint32_t slot);

/* Takes it out of the register file. If it is put back elsewhere before the flush, that makes a move. */
void displace(Allocator *allocator, VReg value);
void save(Allocator *allocator, VReg value);
void add_copy(Allocator *allocator, VReg value, Register to);
void flush_moves(Allocator *allocator);

/* Inserts `moves` before the current position, and empties it. `to` is the block that an edge's moves lead to; for
 * others it is NO_BLOCK. */
void insert_parallel_moves(Allocator *allocator, BlockId to);

/* ---- The steps ---- */

void shelter_entries(Allocator *allocator);
void settle_homes(Allocator *allocator);
void enter_block(Allocator *allocator);
void allocate_instruction(Allocator *allocator, MInst *inst);
void coalesce_slots(Allocator *allocator);
uint32_t slot_leader(const Allocator *allocator, uint32_t slot);
void resolve_edges(Allocator *allocator);
void rewrite_blocks(Allocator *allocator);

/* What M_RECEIVE is about to define in the block, and so is taken already. */
RegisterSet received_registers(const Allocator *allocator, BlockId block);
