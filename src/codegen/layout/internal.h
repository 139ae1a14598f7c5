/* The steps of block layout, in their order. None of them reads or updates the lists of predecessors. */
#pragma once
#include "codegen/layout/layout.h"

static inline float edge_frequency(const MBlock *from, const Edge *edge)
{
    return from->frequency * edge->probability;
}

static inline bool ends_in_jump(const MBlock *block)
{
    return vec_last(&block->insts).opcode == M_JUMP;
}

/* Where blocks end alike and go to one place, all but one jump to a single copy. Returns whether any did. */
bool merge_tails(Compilation *compilation, const LayoutRules *rules);

/* Also aligns loops. */
void order_blocks(Compilation *compilation, const LayoutRules *rules);

/* Replaces a jump to a short block by a copy of the block. */
void duplicate_tails(Compilation *compilation, const LayoutRules *rules);
