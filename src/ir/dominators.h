/* Dominator and post-dominator trees, and dominance frontiers. A tree describes the CFG as it was when computed. */
#pragma once
#include "ir/function.h"

typedef struct {
    BlockId parent;                    /* NO_BLOCK for a root. */
    BlockId first_child, next_sibling; /* Children are in the order of DominatorTree.order. */
    uint32_t depth;
    uint32_t enter, leave; /* The node's place in a preorder walk, from 1, and the last place in its subtree. */
    uint32_t order_index;
} DominatorNode;

typedef struct {
    /* By block. Node 0 is the parent of the roots: of the entry, or in a post-dominator tree of the exits and of one
     * block in each endless loop. An unreachable block has `enter` 0. */
    DominatorNode *nodes;
    uint32_t block_count;
    IdSpan order;    /* The blocks in reverse post-order. */
    IdSpan preorder; /* The same blocks as the tree lists them; block b is at nodes[b].enter - 1. */
} DominatorTree;

DominatorTree compute_dominators(const Function *function, Arena *arena);
DominatorTree compute_post_dominators(const Function *function, Arena *arena);

/* False also for blocks that are newer than the tree. */
static inline bool is_reachable(const DominatorTree *tree, BlockId block)
{
    return block < tree->block_count && tree->nodes[block].enter != 0;
}

static inline BlockId immediate_dominator(const DominatorTree *tree, BlockId block)
{
    return tree->nodes[block].parent;
}

/* A block dominates itself. False if either is unreachable. */
static inline bool dominates(const DominatorTree *tree, BlockId above, BlockId below)
{
    if (!is_reachable(tree, above) || !is_reachable(tree, below))
        return false;
    return tree->nodes[above].enter <= tree->nodes[below].enter && tree->nodes[below].enter <= tree->nodes[above].leave;
}

/* Whether every path to `block` takes the one edge from `from` to `to`. */
bool edge_dominates(const Function *function, const DominatorTree *tree, BlockId from, BlockId to, BlockId block);

/* Whether any value can be used by a non-phi at `inst`. */
bool is_available_at(Function *function, const DominatorTree *tree, Value value, Value inst);

/* By block. Frontiers can be quadratic in size, so passes use the SSA updater instead. */
IdVec *compute_dominance_frontiers(const Function *function, const DominatorTree *tree, Arena *arena);
