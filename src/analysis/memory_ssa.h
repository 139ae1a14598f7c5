/* Memory SSA: the contents of memory as one variable, which every write defines anew.
 *
 * It can be built in one go, or grown block by block by a pass that walks the dominator tree in preorder and asks as it
 * goes. A merge keeps no list of entries: they are the states at the ends of its block's predecessors. So edges may be
 * removed with no update. An erased write counts as writing anywhere, until replace_memory_write says otherwise. */
#pragma once
#include "analysis/alias.h"

/* States are numbered as they are made, so one that dominates another is less. */
typedef uint32_t StateId;
enum { NO_STATE, STATE_ON_ENTRY };

typedef struct {
    Value write; /* NO_VALUE for a merge. */
    BlockId block;
    StateId previous; /* For a merge, the state at the end of its block's immediate dominator. */
    uint32_t seen_in; /* The last walk that visited it. */
} MemoryState;

typedef struct {
    AliasAnalysis *aliases;
    const DominatorTree *tree;
    Vec(MemoryState) states;
    StateId *at_end; /* By block. */
    IdVec after;     /* By Value, only if built in one go. */
    BlockId block;   /* Where it is growing. */
    StateId current;
    uint32_t walk, walk_limit;
    IdVec pending;
} MemorySsa;

/* `walk_limit` bounds the states that one walk may look at. Memory comes from the arena of `aliases`. */
MemorySsa start_memory_ssa(AliasAnalysis *aliases, const DominatorTree *tree, uint32_t walk_limit);
void enter_memory_block(MemorySsa *ssa, BlockId block);
void add_memory_write(MemorySsa *ssa, Value write);

MemorySsa compute_memory_ssa(AliasAnalysis *aliases, const DominatorTree *tree, uint32_t walk_limit);

/* NO_STATE in unreachable code. */
static inline StateId state_after(const MemorySsa *ssa, Value inst)
{
    return inst < ssa->after.count ? ssa->after.items[inst] : NO_STATE;
}

static inline StateId state_before(const MemorySsa *ssa, Value inst)
{
    StateId state = state_after(ssa, inst);
    return ssa->states.items[state].write == inst ? ssa->states.items[state].previous : state;
}

#define DROPPED_WRITE TRUE_VALUE

/* `write`, which stands where `old` does, takes its place. It may be DROPPED_WRITE. */
void replace_memory_write(MemorySsa *ssa, Value old, Value write);

/* The instruction that made the state, if there is one and it is still there. */
static inline Value write_of(const MemorySsa *ssa, StateId state)
{
    Value write = ssa->states.items[state].write;
    return opcode_of(ssa->aliases->function, write) == OP_ERASED ? NO_VALUE : write;
}

/* What is being read: a location, or else all that a call reads. */
typedef struct {
    MemoryLocation location;
    Value call;
    bool is_postponed; /* The read is to be made later than the program makes it. */
} Reading;

/* Whether a read could see something else after the write than before it. */
bool is_clobbered_by(AliasAnalysis *aliases, Reading reading, Value write);

/* Walks up from `state` to the nearest one that may change what is read, or at which the walk gave up; but no further
 * than `limit`, which must dominate it. */
StateId find_clobber(MemorySsa *ssa, Reading reading, StateId state, StateId limit);

static inline bool is_unchanged_between(MemorySsa *ssa, Reading reading, StateId earlier, StateId later)
{
    return find_clobber(ssa, reading, later, earlier) <= earlier;
}
