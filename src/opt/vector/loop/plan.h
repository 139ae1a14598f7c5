/* The loop vectorizer's picture of one loop. Each step in vectorize.c fills in its part.
 *
 * The vector loop is a single block. Branches become masks, and each node is made for all lanes before the next one.
 * Interleaving repeats the whole body, so only the number of lanes matters to dependences. */
#pragma once
#include "opt/loop/loop_pass.h"
#include "opt/vector/combiner.h"

typedef struct Node Node;
typedef Vec(Node *) Nodes;

/* ---- Values that one iteration hands to the next, other than inductions ---- */

typedef enum {
    CARRIES_REDUCTION,
    CARRIES_FLAG,       /* `if (condition) x = invariant`: lanes hold all ones once it has happened. */
    CARRIES_LAST_INDEX, /* `if (condition) x = rising induction`: lanes start at the least integer. */
    CARRIES_PREVIOUS,   /* A value of the iteration before, which does not depend on the phi. */
} CarriedKind;

enum { MAX_PARTS = 16 };

typedef struct {
    CarriedKind kind;
    Node *phi;
    Value next;     /* On the back edge. */
    Value assigned; /* What a flag or a last index is set to. */
    Intrinsic combiner;
    Flags flags;

    /* While a vector loop is made. */
    Value start, result;
    Value phis[MAX_PARTS], vectors[MAX_PARTS];
} Carried;

/* ---- Memory ---- */

/* With these limits, no product of a step and a count overflows. */
#define MAX_STEP (INT64_C(1) << 20)
#define MAX_OFFSET (INT64_C(1) << 32)
#define MODEST_COUNT (UINT64_C(1) << 40)

enum { MAX_ADDRESS_COST = 24 };

typedef struct MemoryAccess MemoryAccess;

/* Accesses at constant distances from one address, which moves by a constant step. */
typedef struct {
    Scev *start;
    int64_t step;
    int64_t low, high; /* The offsets that one iteration's accesses span. */
    Vec(MemoryAccess *) accesses;
    bool is_always_accessed;
    Value start_value, address; /* Before the loop, and in the vector loop's first lane. */
} Stream;

enum { MAX_GROUP_STRIDE = 8 };

typedef struct Flat Flat;

/* Loads, or stores, of a stream that are made as one wide access and shuffles. */
typedef struct {
    MemoryAccess *members[MAX_GROUP_STRIDE]; /* The first is there. Loads may have gaps. */
    uint32_t stride;
    Node *leader; /* Where it happens: at the first load or the last store. */
    Flat *flat;   /* For stores whose values can be made in the order of memory. */
    Value wide;
} Group;

/* One value for each member of a group: all uniform, or all the members of `loads`, or all one operation. */
struct Flat {
    Value members[MAX_GROUP_STRIDE];
    Group *loads;
    uint32_t operand_count;
    Flat *operands[MAX_WIDENED_OPERANDS];
};

typedef enum {
    ACCESS_CONSECUTIVE, /* Rising or falling. */
    ACCESS_GROUPED,
    ACCESS_SCATTERED,
    ACCESS_INVARIANT, /* A load before the loop, or a store after it. */
} AccessPattern;

struct MemoryAccess {
    Node *node;
    AccessPattern pattern;
    bool is_store, is_masked;
    TypeId type;
    int64_t offset, size;
    Stream *stream; /* NULL if the address has no such form. */
    Group *group;

    /* Conditional stores to one address, of which every iteration makes some, are blended and made by the last. */
    MemoryAccess *previous_store, *last_store;
    Value blend;
};

/* The vector loop runs only if `value` is at most `limit`, unsigned. */
typedef struct {
    Scev *value;
    uint64_t limit;
    Value expanded;
} Assumption;

typedef struct {
    Stream *first, *second;
} OverlapCheck;

/* ---- Nodes ---- */

typedef enum {
    MADE_NEVER,
    MADE_ONCE, /* A scalar before the loop. */
    MADE_WIDE,
    MADE_BY_LANE,
    MADE_BY_FORMULA, /* An induction. */
} Making;

/* An instruction; or, with no `inst`, the mask of a block. */
struct Node {
    Value inst;
    BlockId block;
    Node *mask;        /* That of its block, unless every iteration runs the block. */
    uint32_t position; /* In the schedule, from 1. The nodes themselves lie in the scalar loop's order. */
    Value reached_from;

    Scev *induction;
    Carried *carried; /* On the phi, and on all steps of a reduction. */
    MemoryAccess *access;

    Making making;
    bool wants_vector, wants_lanes;
    bool drops_flags;
    bool guards_divisor;    /* Lanes that skip its block must not trap. */
    uint32_t demanded_bits; /* Counted from the lowest. */
    TypeId type;            /* Of the vector's elements, which may be narrower than the instruction's. */

    /* While a vector loop is made. */
    Value start, step; /* Of an induction. */
    Value scalar, vector, phi, stride;
    Value *lanes;
};

/* One vector loop. A second, narrower one may take what the first leaves over. */
typedef struct {
    uint32_t lanes, parts;
} Stage;

typedef struct {
    LoopVisit *loop;
    Function *function;
    Module *module;
    Arena *arena;
    AliasAnalysis *aliases;
    Costs costs;
    const char *refusal;
    uint32_t forced_lanes, forced_parts;
    bool is_requested;

    Node *nodes;
    uint32_t node_count;
    Map node_indices;
    Nodes schedule;
    Vec(Carried *) carried;
    IdVec live_outs;

    Scev *backedge_count; /* At 64 bits. */
    uint64_t max_backedge_count;
    bool needs_scalar_tail; /* The last iteration must be left to the scalar loop. */

    Vec(MemoryAccess *) accesses;
    Vec(Stream *) streams;
    Vec(Assumption) assumptions;
    Vec(OverlapCheck) checks;
    uint32_t safe_lanes;

    Stage stages[2];
    uint32_t stage_count;
} Plan;

static inline bool refuse(Plan *plan, const char *reason)
{
    plan->refusal = reason;
    return false;
}

/* NULL for a value from outside the loop. */
static inline Node *node_of(const Plan *plan, Value value)
{
    uint32_t index = is_local(value) ? map_get(&plan->node_indices, value) : 0;
    return index ? &plan->nodes[index - 1] : NULL;
}

static inline bool is_uniform(const Plan *plan, Value value)
{
    const Node *node = node_of(plan, value);
    return !node || node->making == MADE_ONCE;
}

static inline bool is_carrying_phi(const Node *node)
{
    return node->carried && node->carried->phi == node;
}

#define for_each_node(node, plan) for (Node *node = (plan)->nodes; node < (plan)->nodes + (plan)->node_count; node++)

/* Each step that returns false has called `refuse`. */

/* nodes.c */
bool screen_loop(Plan *plan);
bool count_iterations(Plan *plan);
void list_nodes(Plan *plan);
bool schedule_nodes(Plan *plan);
Value inner_condition(const Plan *plan, BlockId block); /* What decides between two blocks of the loop, or NO_VALUE. */

/* phis.c */
bool classify_phis(Plan *plan);
bool mark_if_induction(Plan *plan, Node *node);

/* accesses.c */
bool classify_accesses(Plan *plan);
bool form_groups(Plan *plan); /* Returns whether there are any. */
void dissolve_groups(Plan *plan);

/* assumptions.c. What gives an expression gives NULL if it cannot help. */
bool match_modest_step(const Scev *step, int64_t *number);
void assume_modest_count(Plan *plan);
bool assume_unit_stride(Plan *plan, Scev *step, int64_t size);
Scev *count_if_no_wrap(Plan *plan);
Scev *without_wrapping(Plan *plan, Scev *scev);
Scev *as_extended_counter(Plan *plan, Value phi); /* For a phi that takes a narrow counter, assumed not to wrap. */

/* dependences.c */
bool check_dependences(Plan *plan);
Value build_conflict_test(Plan *plan, Builder *builder, Value backedge_count);

/* demand.c */
bool decide_making(Plan *plan);
TypeId operand_lane_type(const Plan *plan, const Node *user, uint32_t index);

/* price.c */
bool choose_stages(Plan *plan);

/* skeleton.c */
void transform_loop(Plan *plan);

/* body.c */
typedef struct {
    Plan *plan;
    Stage stage;
    Builder before, body, after;
    Value index; /* How many scalar iterations came before this vector iteration. */
    uint32_t part;
    Map splats;
} Emitter;

/* Fills in the loop, whose index runs from `from`, and sets the results of what it carries. */
void emit_body(Emitter *emitter, Value from);
Value final_value(Emitter *emitter, Value value, Value iteration_count);
Value induction_at(Builder *builder, const Node *induction, Value iteration);
Value vector_of(Emitter *emitter, Value value);
Value scalar_in_lane(Emitter *emitter, Value value, uint32_t lane);
TypeId widened(const Emitter *emitter, TypeId type);

/* flat.c */
void flatten_group(Plan *plan, Group *stores);
uint32_t flat_cost(const Plan *plan, const Flat *flat, uint32_t elements);
Value emit_flat(Emitter *emitter, const Flat *flat, uint32_t stride);

/* memory.c */
void emit_stream_addresses(Emitter *emitter);
void emit_access(Emitter *emitter, Node *node);
void emit_final_store(Emitter *emitter, const MemoryAccess *access, Value iteration_count);
