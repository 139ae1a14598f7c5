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

/* Whether control may reach it by no edge, or by one that cannot be moved. */
static inline bool is_pinned(const MFunction *machine, BlockId id)
{
    const MBlock *block = machine_block(machine, id);
    return id == machine->order.items[0] || block->is_address_taken ||
           (block->origin && block_at(machine->source, block->origin)->address_label);
}

/* Whether its edges could lead straight to its successor. */
static inline bool only_jumps(const MFunction *machine, BlockId id)
{
    const MBlock *block = machine_block(machine, id);
    return block->insts.count == 1 && ends_in_jump(block) && !is_pinned(machine, id);
}

static inline void redirect_edge(const MFunction *machine, Edge *edge, BlockId target)
{
    machine_block(machine, target)->is_landing_pad |= machine_block(machine, edge->target)->is_landing_pad;
    edge->target = target;
}

/* Where blocks end alike and go to one place, all but one jump to a single copy. Returns whether any did. */
bool merge_tails(Compilation *compilation, const LayoutRules *rules);

/* Also aligns loops. */
void order_blocks(Compilation *compilation, const LayoutRules *rules);

/* Replaces a jump to a short block by a copy of the block. Returns whether there were any. */
bool duplicate_tails(Compilation *compilation, const LayoutRules *rules);
