/* The ways to unroll a loop. They ask no questions: unroll.c has decided that each is legal and worth while. */
#pragma once
#include "opt/loop/unroll/copier.h"

/* The loop's header runs at most `trips` times. */
void unroll_fully(LoopVisit *loop, uint32_t trips);

/* Each exit is kept in every copy that can take it. */
void unroll_in_place(LoopVisit *loop, uint32_t factor);

typedef struct {
    uint32_t factor;
    bool is_prolog;   /* The odd iterations run before the unrolled loop, and not after it. */
    bool is_straight; /* They are copies in a row, and not a loop. */
} Remainder;

/* The latch's exit count can be expanded, and its type can hold the factor. Only the last copy tests it. */
void unroll_with_remainder(LoopVisit *loop, Remainder remainder);

typedef struct {
    uint32_t count;
    bool is_last; /* The last iteration is peeled, by the latch's exit count, and `count` is 1. */
    SettledTests
        settled; /* As they come out in the loop that remains. In a last iteration they come out the other way. */
} Peeling;

void peel_loop(LoopVisit *loop, const Peeling *peeling);

/* A number that is known to divide one more than the exit count. */
uint64_t trip_multiple(LoopVisit *loop, Scev *exit_count);
