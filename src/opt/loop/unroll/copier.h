/* Lays copies of a loop's iterations end to end. Every kind of unrolling is a way of arranging them.
 *
 * A copy is simplified as it is made: known branches fold, the blocks that they cut off are never copied, and blocks
 * that follow one another become one. Copies leave by the loop's own exits. The original stays as it is meanwhile. */
#pragma once
#include "opt/loop/loop_pass.h"

/* An icmp whose outcome is known, or a min or max that is known to give its first operand or its second. */
typedef struct {
    Value inst;
    bool holds;
} SettledTest;

typedef Vec(SettledTest) SettledTests;

static inline Value settled_value(const Function *function, SettledTest test)
{
    if (opcode_of(function, test.inst) == OP_ICMP)
        return test.holds ? TRUE_VALUE : FALSE_VALUE;
    return operand(function, test.inst, !test.holds);
}

typedef struct {
    LoopVisit *loop;
    BlockId next;         /* The unfinished block in which the next iteration starts. NO_BLOCK if none can. */
    IdVec phis, carried;  /* The header's phis, and their values in the next iteration. */
    SettledTests settled; /* The caller's to set. It holds for all the iterations that are copied meanwhile. */
    MetadataId location;  /* For the code that steers the copies. */

    /* The rest is private. */
    BlockId last_placed;
    bool is_next_empty;
    Value first_new_value;
    Map places;
    struct CopiedBlock *blocks;
    IdVec unfinished_phis;
} Copier;

/* Closes the loop and takes the preheader's terminator away, so that the first copy starts there. */
Copier start_copying(LoopVisit *loop);

/* For the next copy only. It does nothing unless the block ends in a two-way branch. */
void assume_exit(Copier *copier, BlockId exiting, bool is_taken);

/* Does nothing once there is no next iteration. loop->cloner maps to the copy afterwards. */
void copy_iteration(Copier *copier, const char *suffix);

/* A builder at the end of `next`, which the caller is to finish. */
Builder builder_at_next(Copier *copier);

/* A block after all copies so far, named after another. */
BlockId add_copier_block(Copier *copier, BlockId namesake, const char *suffix);

/* A loop around the copies that are made between begin_cycle and one of the other two. */
typedef struct {
    BlockId entry, header;
    IdSpan phis;
} Cycle;

Cycle begin_cycle(Copier *copier, const char *suffix);
BlockId end_cycle(Copier *copier, Cycle cycle); /* Returns its latch, or NO_BLOCK if that is never reached. */
void end_cycle_at(Copier *copier, Cycle cycle, BlockId latch); /* The caller has made the back edge. */

/* Each ends the copying. The first erases the original, and takes it that no iteration follows the last copy. */
void replace_loop_by_copies(Copier *copier);
void continue_in_loop(Copier *copier, const char *preheader_suffix);
