/* Scalar evolution: integers and pointers of up to 64 bits as closed forms over the iterations of loops.
 *
 * A value equals its expression unless it is poison. Expressions themselves wrap and carry no poison flags; they are
 * interned, so equal forms are equal pointers. The recurrence {start,+,step}<L> is `start` in L's first iteration and
 * grows by `step` in each, and appears only in the expressions of values inside L. Only loops with one latch and one
 * way in have recurrences.
 *
 * NULL stands for "cannot be computed". Every function that makes an expression takes it and passes it on. */
#pragma once
#include "analysis/loops.h"
#include "analysis/range.h"
#include "support/bitset.h"

/* In the order in which operands are sorted. */
typedef enum __attribute__((packed)) {
    SCEV_CONSTANT,
    SCEV_TRUNC,
    SCEV_ZEXT,
    SCEV_SEXT,
    SCEV_ADD, /* A constant comes first. At most one operand is a pointer. */
    SCEV_MUL, /* A constant comes first. */
    SCEV_UDIV,
    SCEV_RECURRENCE, /* Start and step. In one of higher order, the step is a recurrence of the same loop. */
    SCEV_UMAX,
    SCEV_SMAX,
    SCEV_UMIN,
    SCEV_SMIN,
    SCEV_UMIN_IN_ORDER, /* Of two operands. Where the first is zero, the second may be poison. */
    SCEV_ADDRESS,       /* The ptrtoint of an opaque pointer. */
    SCEV_OPAQUE,
} ScevKind;

/* The borders that a recurrence does not cross, in any iteration that begins. */
typedef uint8_t NoWrap;
enum {
    NO_WRAP_UNSIGNED = 1, /* With an unsigned step: LLVM's nuw. */
    NO_WRAP_SIGNED = 2,   /* nsw. */
    NO_WRAP_ZERO = 4,     /* Unsigned with a signed step, as for a pointer or a count down to zero. */
};

typedef struct Fact Fact;
typedef struct Scev Scev;

struct Scev {
    ScevKind kind;
    uint8_t width; /* For a pointer, that of its index type. */
    uint8_t operand_count;
    uint8_t size;   /* Of the whole tree. It is limited, so code may recurse over expressions. */
    TypeId pointer; /* NO_TYPE for an integer. */
    union {
        uint64_t bits; /* SCEV_CONSTANT, zero-extended. */
        Value value;   /* SCEV_OPAQUE */
        LoopId loop;   /* SCEV_RECURRENCE */
    };
    Value origin;    /* The first instruction that was seen to have this expression, if any. */
    Value expansion; /* The last that was made for it. */

    /* The rest is private. */
    uint32_t id, same_hash;
    uint32_t rank; /* The latest place in the dominator tree's preorder at which any part is defined. */
    uint32_t core; /* A hash that is the same for expressions that differ by a constant. */
    NoWrap no_wrap;
    bool has_inferred_no_wrap;
    Range range, guarded_range;
    const Fact *guarded_by;

    Scev *operands[];
};

typedef struct LoopEvolution LoopEvolution;

/* Call forget_evolution after changing what any value that it may have seen computes. Adding instructions, or replacing
 * one by an equal value, needs nothing, though an opaque part may then be an erased instruction. */
typedef struct {
    Function *function;
    Arena *arena;  /* For expressions. It may be emptied after forget_evolution. */
    Arena *tables; /* For the lists and maps, which last. */
    const DominatorTree *dominators;
    const LoopForest *forest;
    const BitSet *stale_loops; /* Optional: loops whose blocks have changed since the forest was made. */

    Vec(Scev *) nodes;
    Vec(const Fact *) fact_lists;
    Vec(LoopEvolution *) loops;
    Map by_hash, by_value, facts_by_block, by_loop;
    Scev *recent_constants[32];
    uint32_t depth;
    bool may_have_assumes;
} Evolution;

Evolution start_evolution(Function *function, Arena *arena, const DominatorTree *dominators, const LoopForest *forest);

void forget_evolution(Evolution *evolution);

/* ---- From values ---- */

/* The width of the expressions for values of this type; 0 if they have none. */
uint32_t evolution_width(const Module *module, TypeId type);

/* NULL only for a type that has no expressions. */
Scev *evolution_of(Evolution *evolution, Value value);

/* As a block sees it: a value from a loop that the block is not in is opaque. */
Scev *evolution_in(Evolution *evolution, Value value, BlockId block);

/* The same for an operand of an icmp. NULL for a pointer that has bits beyond those of its address. */
Scev *compared_evolution(Evolution *evolution, Value value, BlockId block);

/* Of the value's sext or zext. It knows more than scev_resize, since it reads the instructions' flags. */
Scev *extended_evolution(Evolution *evolution, Value value, uint32_t width, bool is_signed);

/* The borders that the value's recurrence has not crossed, provided that the value has been computed in every
 * iteration so far and was never poison: as when each iteration branches on it or accesses memory through it. */
NoWrap no_wrap_while_used(Evolution *evolution, Value value);

/* Whether a header's phi takes one step to its next value, whose flags can make it poison only in the last iteration.
 */
bool keeps_its_promises(Evolution *evolution, Value phi);

/* ---- Making expressions. Both operands have the same width. ---- */

Scev *scev_constant(Evolution *evolution, uint32_t width, uint64_t bits);
Scev *scev_opaque(Evolution *evolution, Value value);
Scev *scev_add(Evolution *evolution, Scev *a, Scev *b);
Scev *scev_offset(Evolution *evolution, Scev *a, int64_t offset);
Scev *scev_subtract(Evolution *evolution, Scev *a, Scev *b); /* Two pointers give an integer. */
Scev *scev_multiply(Evolution *evolution, Scev *a, Scev *b);
Scev *scev_scale(Evolution *evolution, Scev *a, int64_t factor);
Scev *scev_udiv(Evolution *evolution, Scev *a, Scev *b);
Scev *scev_urem(Evolution *evolution, Scev *a, Scev *b);
Scev *scev_min_max(Evolution *evolution, ScevKind kind, Scev *a, Scev *b);
Scev *scev_recurrence(Evolution *evolution, Scev *start, Scev *step, LoopId loop);

/* A pointer as an integer. An integer is returned as it is. */
Scev *scev_address(Evolution *evolution, Scev *pointer);

/* Extends, truncates or does nothing. With `facts`, the result is simpler, but right only where they hold. */
Scev *scev_resize(Evolution *evolution, const Fact *facts, Scev *a, uint32_t width, bool is_signed);

Scev *scev_replace(Evolution *evolution, Scev *whole, const Scev *part, Scev *replacement);

/* The expression in one iteration of the loop, counted from 0. NULL if an opaque part varies in the loop. Beware that a
 * step that is poison spoils the result even for iteration 0, unless that is a constant. */
Scev *scev_at_iteration(Evolution *evolution, Scev *a, LoopId loop, Scev *iteration);

/* ---- Looking at expressions. These say no to NULL. ---- */

static inline bool scev_is(const Scev *scev, ScevKind kind)
{
    return scev && scev->kind == kind;
}

static inline bool scev_equals(const Scev *scev, int64_t number)
{
    return scev_is(scev, SCEV_CONSTANT) && scev->bits == ((uint64_t)number & low_bits(scev->width));
}

static inline bool match_scev_constant(const Scev *scev, int64_t *number)
{
    if (!scev_is(scev, SCEV_CONSTANT))
        return false;
    *number = sign_extend(scev->bits, scev->width);
    return true;
}

static inline bool is_recurrence_of(const Scev *scev, LoopId loop)
{
    return scev_is(scev, SCEV_RECURRENCE) && scev->loop == loop;
}

static inline Scev *scev_start(const Scev *recurrence)
{
    return recurrence->operands[0];
}

static inline Scev *scev_step(const Scev *recurrence)
{
    return recurrence->operands[1];
}

/* A recurrence of that loop whose step does not vary in it. */
static inline bool is_affine_in(const Scev *scev, LoopId loop)
{
    return is_recurrence_of(scev, loop) && !is_recurrence_of(scev_step(scev), loop);
}

/* For an expression seen inside the loop: whether it can be computed before the loop begins. */
static inline bool scev_is_invariant(const Evolution *evolution, const Scev *scev, LoopId loop)
{
    return scev && scev->rank < evolution->dominators->nodes[evolution->forest->loops[loop].header].enter;
}

static inline bool is_erased_value(const Evolution *evolution, const Scev *opaque)
{
    return is_local(opaque->value) && opcode_of(evolution->function, opaque->value) == OP_ERASED;
}

/* Whether `to` - `from` is a constant, and if so its signed value. It makes no new expression. */
bool scev_constant_difference(const Scev *from, const Scev *to, int64_t *difference);

bool scev_contains(const Scev *whole, const Scev *part);
Scev *scev_pointer_base(Scev *pointer); /* The opaque pointer that it is an offset from. */
TypeId scev_type(const Evolution *evolution, const Scev *scev);

/* ---- What is known. A list of facts holds what branches and assumes say at one place; NULL is the empty list. ---- */

const Fact *facts_in(Evolution *evolution, BlockId block); /* At its top. For a header: whenever the loop is entered. */
const Fact *facts_before(Evolution *evolution, Value inst);
const Fact *facts_on_edge(Evolution *evolution, BlockId from, BlockId to);
const Fact *with_fact(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right);

Range scev_range(Evolution *evolution, const Fact *facts, Scev *scev);
uint32_t scev_trailing_zeros(Evolution *evolution, Scev *scev);
NoWrap scev_no_wrap(Evolution *evolution, Scev *recurrence);

bool scev_proves(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right);
Truth scev_compare(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right);

/* 1 if a recurrence never falls in the signed or the unsigned order, -1 if it never rises, otherwise 0. */
int scev_direction(Evolution *evolution, Scev *recurrence, bool is_signed);

/* ---- Trip counts ----
 *
 * All count how often the back edge is taken, which is one less than how often the header runs: adding the one may
 * wrap. A count may be poison if the loop leaves, by another exit or in a call, before it makes the test. */

#define NO_MAX_COUNT UINT64_MAX

/* The exit is not taken before iteration `exact`, and is taken in it if the loop gets that far. */
typedef struct {
    BlockId exiting;
    Scev *exact;
    uint64_t max;
} ExitCount;

typedef struct {
    const ExitCount *items; /* For the exiting blocks that every full iteration passes, in the order that it does. */
    uint32_t count;
    Scev *bound;      /* The least of the exact counts that are known. */
    uint64_t max;     /* The least of the maximums. */
    bool is_complete; /* The loop has no other exit, and each of these has an exact count. */
} ExitCounts;

const ExitCounts *exit_counts(Evolution *evolution, LoopId id);
Scev *exit_count(Evolution *evolution, LoopId loop, BlockId exiting);

/* Known if that of every exit is. A call that unwinds or never returns may still end the loop sooner. */
Scev *backedge_count(Evolution *evolution, LoopId loop);

/* Whether each iteration that begins goes on to an exit or to the back edge. */
bool iterations_complete(Evolution *evolution, LoopId id);

/* Whether the back edge is taken only so often, by a count or because the loop must make progress. */
bool loop_is_finite(Evolution *evolution, LoopId loop);

/* The constant that a value has in one of the first iterations, found by running them; or NO_VALUE. */
Value simulate_value(Evolution *evolution, LoopId loop, Value value, uint64_t iteration);

/* What a value of the loop is in one iteration, by its closed form or else by running the loop. */
Scev *value_in_iteration(Evolution *evolution, LoopId loop, Value value, Scev *iteration);
