/* Finds the part of a function that needs its frame, so that quick paths run without a prologue. */
#pragma once
#include "codegen/machine.h"
#include "support/bitset.h"

typedef struct {
    bool (*needs_frame)(void *state, const MBlock *block);

    /* Whether it would be wrong to run the block after an epilogue, as it might reach the frame through a pointer. */
    bool (*may_outlive_frame)(void *state, const MBlock *block);
    void *state;
} FrameNeeds;

typedef struct {
    BlockId start; /* The prologue goes at its top. It runs at most once. */
    BitSet blocks; /* Those that it dominates, unless it is the entry, when the frame spans them all. */
    IdVec exits;   /* New blocks that only jump out of the region, and each need an epilogue. */
} FramedRegion;

FramedRegion shrink_wrap(MFunction *machine, FrameNeeds needs, Arena *scratch);
