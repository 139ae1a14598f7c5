/* The order of blocks in memory, and the changes to control flow that go with it. It runs once registers are allocated
 * and the frame is built. Afterwards phis no longer match predecessors, and a new block has no residents. */
#pragma once
#include "codegen/backend.h"

typedef struct {
    /* One instruction may stand for an equal one elsewhere if they have one key, and it is not 0. NULL if none may. */
    uint32_t (*sharing_key)(const Compilation *compilation, const MInst *inst);

    /* Its size, where a typical instruction or a jump has 1. Needed only with sharing_key. */
    uint32_t (*weight_of)(const MInst *inst);

    /* Whether a block's last instruction can fall through to either successor. */
    bool (*is_two_way_branch)(const MInst *inst);

    uint32_t loop_alignment; /* In bytes; 0 for none. */
} LayoutRules;

void lay_out_blocks(Compilation *compilation, const LayoutRules *rules);

/* Once registers are allocated. */
bool are_insts_equal(const MInst *a, const MInst *b);
