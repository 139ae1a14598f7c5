/* The SLP vectorizer's tree: packs of like scalars, grown from a seed towards its operands.
 *
 * There is no scheduler. Each pack's vector is made as early as its operands and memory allow. A scalar that something
 * needs before that simply stays, and is paid for. */
#pragma once
#include "analysis/alias.h"
#include "opt/pass.h"
#include "opt/vector/combiner.h"
#include "support/bitset.h"

enum { MAX_PACK_LANES = 32, MAX_PACK_OPERANDS = 4 };

typedef enum {
    /* These are made where their one user is. */
    PACK_GATHER,
    PACK_SHUFFLE, /* Of its operands, which are other packs. */
    /* These have a place of their own. */
    PACK_EXISTING, /* A vector that the function has already. */
    PACK_LOAD,
    PACK_STORE,
    PACK_OPERATION,
    PACK_PHI,
} PackKind;

typedef struct Pack {
    PackKind kind;
    uint32_t lanes, operand_count;
    TypeId type;     /* Of the vector's elements. It is narrower than the scalars if only their low bits count. */
    BlockId block;   /* Where the vector is made... */
    Value before;    /* ...and, for a pack with a place, before what. */
    Value main;      /* The scalar whose operation the vector takes; for an access, the one whose pointer it takes. */
    Value alternate; /* The same for the lanes in `alternate_lanes`. */
    uint32_t alternate_lanes;
    uint32_t passing_lanes; /* Their scalar is no such operation: it goes through one that changes nothing. */
    int64_t offset;         /* Of an access, from main's pointer. */
    int32_t cost;           /* Of the vector alone. */
    int32_t best_case;      /* Of the whole subtree, if all its scalars go. */
    Value vector;
    struct Pack *operands[MAX_PACK_OPERANDS];
    Value scalars[MAX_PACK_LANES];
    uint32_t mask[MAX_PACK_LANES];
} Pack;

typedef enum { SCALAR_GOES, SCALAR_IS_EXTRACTED, SCALAR_STAYS } Fate;

/* A scalar that the tree makes needless. */
typedef struct {
    Value scalar;
    Pack *pack; /* NULL if no lane holds its value. */
    uint32_t lane;
    Fate fate;
} Member;

typedef struct {
    Value value, before;
} Need;

typedef struct {
    Pass *pass;
    Function *function;
    Module *module;
    Arena *arena;
    Costs costs;
    AliasAnalysis aliases;
    const DominatorTree *dominators;
    const LoopForest *forest;
    int64_t threshold; /* What a tree must gain. */
    uint64_t fuel;     /* Each instruction brings some, so time stays linear. Passing an instruction takes 1. */

    Vec(Pack *) packs; /* Operands before their users, but for those of phis. */
    Vec(Pack *) spare_packs;
    Vec(Member) members;
    Map member_indices;
    Vec(Need) needs;       /* What the seed itself will use. */
    Value replaced;        /* A member whose uses the seed will see to. */
    IdSpan sinking_stores; /* While the operands of these are grown: they will come after all loads. */
    IdVec pending;
} Tree;

static inline Member *member_of(const Tree *tree, Value value)
{
    uint32_t index = is_local(value) ? map_get(&tree->member_indices, value) : 0;
    bool is_current = index && index <= tree->members.count && tree->members.items[index - 1].scalar == value;
    return is_current ? &tree->members.items[index - 1] : NULL;
}

enum { FUEL_FOR_LANE = 16 };

static inline bool spend(Tree *tree, uint64_t fuel)
{
    tree->fuel -= min_unsigned(tree->fuel, fuel);
    return tree->fuel > 0;
}

static inline bool is_floating(const Pack *pack)
{
    return pack->kind <= PACK_SHUFFLE;
}

static inline bool has_lane(uint32_t lanes, uint32_t lane)
{
    return lanes >> lane & 1;
}

/* grow.c. Returns NULL if the scalars could only be gathered. `user` is the block that will use the vector. */
Pack *grow_tree(Tree *tree, IdSpan scalars, BlockId user);
void add_member(Tree *tree, Value scalar, Pack *pack, uint32_t lane);

/* operations.c */
bool match_operations(Tree *tree, Pack *pack);
void list_operands(Tree *tree, const Pack *pack, Value (*operands)[MAX_PACK_LANES]);

/* accesses.c */
bool find_lane_order(Tree *tree, IdSpan accesses, uint32_t *places); /* If they fill a range, the place of each. */
bool place_accesses(Tree *tree, Pack *pack);

/* profit.c */
int32_t own_cost(const Tree *tree, const Pack *pack);
int32_t gather_cost(const Tree *tree, const Pack *pack);
BlockId block_for_gather(const Tree *tree, const Pack *pack, BlockId user);
bool tree_pays(Tree *tree, BlockId block, int32_t seed_cost);

/* emit.c. The first returns the root's vector, for use before `place`. The seed then replaces what it stood for. */
Value emit_tree(Tree *tree, Pack *root, Value place);
void erase_scalars(Tree *tree);

/* The seeds. Each returns whether it changed anything. */
bool vectorize_stores(Tree *tree, IdSpan stores);
bool vectorize_reduction(Tree *tree, Value root, BitSet *seen);
bool is_reduction_root(Function *function, Value inst);
bool vectorize_built_vector(Tree *tree, Value last_insert);
bool vectorize_phis(Tree *tree, BlockId block);
bool vectorize_operand_pair(Tree *tree, Value user);

/* addresses.c: scalars sorted so that those which come from neighbouring addresses are neighbours. */
typedef struct {
    Value value;
    uint32_t family; /* Members of one family have one kind, and addresses a known distance apart. */
    uint32_t order;
    int64_t offset;
} Sorted;

Sorted *sort_by_address(Tree *tree, IdSpan scalars);
uint32_t widest_pack(const Tree *tree, TypeId type, uint32_t available);
