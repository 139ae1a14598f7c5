/* loop-reduce: computes all that grows steadily in a loop from the cheapest set of counters.
 *
 * needs.c lists where such values are needed, choose.c picks counters by what the target's addresses can do, and
 * rewrite.c builds them. Each counter steps at the end of the latch, and the latch's test and the code after the loop
 * read the stepped value, so that a counter takes one register. */
#pragma once
#include "opt/loop/expand.h"

/* Costs are for one iteration. A test is less than an instruction, since it fuses with its branch. */
enum {
    OFFSET_COST = 1,
    INDEX_COST = 2,
    REGISTER_COST = 6,
    TEST_COST = 8,
    INSTRUCTION_COST = 16,
    MULTIPLY_COST = 3 * INSTRUCTION_COST
};
enum { MAX_COUNTERS = 32 };

typedef enum {
    NEED_VALUE,      /* The value itself, for all users that have no need of their own. */
    NEED_ADDRESS,    /* By a load or store. */
    NEED_EQUALITY,   /* By an icmp eq or ne with an invariant. Any counter can be compared instead. */
    NEED_OPERAND,    /* By the latch's test, if that is another icmp. */
    NEED_AFTERWARDS, /* By an instruction after the loop. */
} NeedKind;

typedef struct {
    NeedKind kind;
    Value value, user;
    uint32_t operand_index;
    Value place; /* The value is computed before this, or after it if it is a phi. */
    Scev *recurrence;
    Scev *bound; /* NEED_EQUALITY */
    bool is_after_step;
} Need;

typedef struct {
    Scev *recurrence;
    bool never_repeats; /* An address shows that it has a new value in each iteration up to the exit count. */
    uint32_t setup;     /* Instructions that compute its start. */

    /* Once it is built. */
    Value phi, next;
    Scev *frozen_start; /* NULL unless it had to be frozen. */
} Counter;

/* How a need is met: by base + scale * counter + offset, or for an equality by comparing the counter with `base`. */
typedef struct {
    Scev *base; /* NULL if the counter cannot meet the need. */
    int64_t scale, offset;
    bool is_after_step;
    bool is_faithful; /* It is poison or undef only if the needed value is, whatever the counter starts from. */
    bool is_folded;   /* Into an address, with its offset. */
    uint32_t cost;    /* Without the base. */
    uint32_t setup;   /* Instructions that compute the base. */
} Fit;

typedef struct {
    LoopVisit *loop;
    IdVec derived; /* The loop's own instructions that are affine recurrences. All are replaced. */
    Map is_derived;
    Vec(Need) needs;
    Counter counters[MAX_COUNTERS];
    uint32_t counter_count;
    uint8_t *choices; /* By need: the counter that meets it. */
} Reduction;

/* False if there is nothing to reduce, or too much. */
bool find_needs(Reduction *reduction);
uint32_t present_cost(const Reduction *reduction);

Fit fit_need(const Reduction *reduction, const Need *need, const Counter *counter);

/* Makes it the fit of the address that is `distance` further on, if only its offset has to change. */
bool shift_address(const LoopVisit *loop, Fit *fit, int64_t distance);

/* Fills in the counters and the choices. Returns their cost, or UINT32_MAX. */
uint32_t choose_counters(Reduction *reduction);

void rewrite_needs(Reduction *reduction);
