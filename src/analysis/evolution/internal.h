/* What the parts of scalar evolution share. */
#pragma once
#include "analysis/evolution.h"

enum {
    MAX_SCEV_OPERANDS = 16,
    MAX_SCEV_SIZE = 160,
    MAX_EVOLUTION_DEPTH = 40, /* Values, ranges, facts and counts all ask for each other, and share this limit. */
};

/* left < right, left <= right, or an equality test, of two integers. */
struct Fact {
    Predicate predicate;
    uint8_t count; /* With those that follow. */
    Scev *left, *right;
    const Fact *next;
};

typedef enum __attribute__((packed)) { NOT_STARTED, IN_PROGRESS, FINISHED } Progress;

struct LoopEvolution {
    BlockId header, entry, latch; /* `entry` is the block that the loop is entered from. */
    Progress counts_progress;
    ExitCounts counts;
    uint32_t exiting_count; /* 0 until they are counted. */
    bool is_surveyed, always_continues, may_interact;
    bool has_backedge_facts;
    const Fact *backedge_facts;
};

/* NULL for a loop that is stale, or has several latches or ways in. */
LoopEvolution *loop_evolution(Evolution *evolution, LoopId id);

/* Exactly as described, with no folding. `payload` is the bits, value or loop. NULL if it is too large. */
Scev *intern_scev(Evolution *evolution, ScevKind kind, uint32_t width, uint64_t payload, Scev *const *operands,
                  uint32_t count);
void sort_scevs(Scev **scevs, uint32_t count);

/* An add, mul, min or max of one or more operands. */
Scev *scev_combine(Evolution *evolution, ScevKind kind, Scev *const *operands, uint32_t count);

Scev *operand_evolution(Evolution *evolution, Value inst, uint32_t index);

static inline bool is_addition(const Inst *inst)
{
    return inst->opcode == OP_ADD || (inst->opcode == OP_OR && (inst->flags & FLAG_DISJOINT));
}

/* The instruction that takes a header's phi to its next value in one step; or NO_VALUE. */
Value simple_increment(const Function *function, const LoopEvolution *loop, Value phi);

/* Marks the phi's recurrence with what its increment's flags prove. */
void learn_from_increment(Evolution *evolution, Scev *recurrence, Value phi);

/* The first iteration in which `condition` is `is_true`, found by running the first few; or NO_MAX_COUNT. */
uint64_t simulate_until(Evolution *evolution, LoopId loop, Value condition, bool is_true);

/* For a block that every full iteration passes. */
ExitCount compute_exit_count(Evolution *evolution, LoopId loop, BlockId exiting);

/* Whether the loop has one exiting block, and nothing else can end it. */
bool has_only_one_way_out(Evolution *evolution, LoopId loop);

/* Whether running forever would be undefined. */
bool must_terminate(Evolution *evolution, LoopId id);

/* The least of two counts of any widths. The second is looked at only if the first is not zero. */
Scev *earlier_count(Evolution *evolution, Scev *first, Scev *second);

const Fact *backedge_facts(Evolution *evolution, LoopId id);

/* Adds what follows from the signs of the start and the step. */
NoWrap with_implied_no_wrap(Evolution *evolution, Scev *recurrence, NoWrap no_wrap);

/* Each success is paired with a leave_evolution. */
static inline bool enter_evolution(Evolution *evolution)
{
    if (evolution->depth >= work_limit(evolution->function->module, MAX_EVOLUTION_DEPTH))
        return false;
    evolution->depth++;
    return true;
}

static inline void leave_evolution(Evolution *evolution)
{
    evolution->depth--;
}

/* ---- Ranges and widths as plain integers, in the signed or the unsigned order ---- */

typedef __int128 Exact;

static inline Exact least_of(Range range, bool is_signed)
{
    return is_signed ? (Exact)range_signed_min(range) : (Exact)range_unsigned_min(range);
}

static inline Exact greatest_of(Range range, bool is_signed)
{
    return is_signed ? (Exact)range_signed_max(range) : (Exact)range_unsigned_max(range);
}

/* Whether adding `offset` to any member stays on the same side of the order's border. */
static inline bool has_room_for(Range range, Exact offset, bool is_signed)
{
    Range full = range_full(range.width);
    return least_of(range, is_signed) + offset >= least_of(full, is_signed) &&
           greatest_of(range, is_signed) + offset <= greatest_of(full, is_signed);
}

static inline Predicate at_most(bool is_signed)
{
    return is_signed ? ICMP_SLE : ICMP_ULE;
}

static inline Predicate less_than(bool is_signed)
{
    return is_signed ? ICMP_SLT : ICMP_ULT;
}

/* The inverse of an odd number, modulo 2^64. Each round of Newton's method doubles the bits that are right. */
static inline uint64_t odd_inverse(uint64_t odd)
{
    uint64_t inverse = odd;
    while (inverse * odd != 1)
        inverse *= 2 - odd * inverse;
    return inverse;
}
