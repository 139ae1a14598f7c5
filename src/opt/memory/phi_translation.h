/* What an expression at the top of a block was at the end of a predecessor.
 *
 * A translation may be made of drafts: instructions that exist, so that analyses can read them, but are in no block. */
#pragma once
#include "opt/pass.h"

typedef struct {
    Pass *pass;
    const DominatorTree *tree; /* Blocks that are newer than it must have one predecessor. */
    IdVec drafts;
} Translator;

/* NO_VALUE if the expression rests on something else that `block` computes, such as a load. */
Value translate_across_edge(Translator *translator, Value expression, BlockId block, BlockId predecessor);

/* The same value at the end of `block`, before whose terminator it adds what is not available there. */
Value materialize_translation(Translator *translator, Value expression, BlockId block);

void discard_drafts(Translator *translator);

static inline bool is_plain_jump(const Function *function, Value terminator)
{
    return opcode_of(function, terminator) == OP_BR && !branch_condition(function, terminator);
}

/* The block of the tree that `block` is, or else lies on an edge from. */
static inline BlockId block_in_tree(const Function *function, const DominatorTree *tree, BlockId block)
{
    while (block >= tree->block_count)
        block = single_predecessor(function, block);
    return block;
}
