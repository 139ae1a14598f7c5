/* Written out, the frontiers of a nest of loops are quadratic in size. Here each is a persistent leftist heap, deepest
 * block first, that shares its nodes with the frontiers of the block's children. */
#include "analysis/frontiers.h"

static uint32_t add_node(Frontiers *frontiers, FrontierNode node)
{
    const FrontierNode *nodes = frontiers->nodes.items;
    if (nodes[node.left].rank < nodes[node.right].rank)
        SWAP(node.left, node.right);
    node.rank = nodes[node.right].rank + 1;
    vec_push(frontiers->arena, &frontiers->nodes, node);
    return frontiers->nodes.count - 1;
}

/* Recurses along right spines, which are logarithmic. A block that is on top of both heaps is kept once. */
static uint32_t merge(Frontiers *frontiers, uint32_t a, uint32_t b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    FrontierNode top = frontiers->nodes.items[a], other = frontiers->nodes.items[b];
    if (key_pair(top.depth, top.block) < key_pair(other.depth, other.block)) {
        SWAP(top, other);
        SWAP(a, b);
    }
    if (top.block == other.block)
        b = merge(frontiers, other.left, other.right);
    uint32_t right = merge(frontiers, top.right, b);
    if (right == top.right)
        return a;
    top.right = right;
    return add_node(frontiers, top);
}

Frontiers compute_frontiers(const Function *function, const DominatorTree *tree, Arena *arena)
{
    Frontiers frontiers = {
        .arena = arena,
        .heaps = arena_zeroed(arena, function->block_count, sizeof(uint32_t)),
        .found_in = arena_zeroed(arena, function->block_count, sizeof(uint32_t)),
    };
    vec_reserve(arena, &frontiers.nodes, function->block_count * UINT64_C(2));
    vec_cover(arena, &frontiers.nodes, 1);
    for (uint32_t i = tree->preorder.count; i-- > 1;) {
        BlockId block = tree->preorder.items[i];
        uint32_t heap = frontiers.heaps[block];
        IdSpan successors = successors_of(function, block);
        for_each (successor, &successors) {
            if (immediate_dominator(tree, *successor) == block)
                continue;
            FrontierNode node = {.block = *successor, .depth = tree->nodes[*successor].depth};
            heap = merge(&frontiers, heap, add_node(&frontiers, node));
        }
        frontiers.heaps[block] = heap;
        /* The block's siblings, and the block itself, are strictly dominated by its parent. */
        while (heap && frontiers.nodes.items[heap].depth == tree->nodes[block].depth)
            heap = merge(&frontiers, frontiers.nodes.items[heap].left, frontiers.nodes.items[heap].right);
        BlockId parent = immediate_dominator(tree, block);
        frontiers.heaps[parent] = merge(&frontiers, frontiers.heaps[parent], heap);
    }
    return frontiers;
}

static void visit(Frontiers *frontiers, uint32_t heap, uint32_t least_depth)
{
    FrontierNode *node = &frontiers->nodes.items[heap];
    if (!heap || node->depth < least_depth || node->seen_in == frontiers->query)
        return;
    node->seen_in = frontiers->query;
    vec_push(frontiers->arena, &frontiers->pending, heap);
}

IdSpan iterated_frontier(Frontiers *frontiers, IdSpan blocks, uint32_t least_depth)
{
    frontiers->query++;
    frontiers->found.count = 0;
    for_each (block, &blocks)
        visit(frontiers, frontiers->heaps[*block], least_depth);
    while (frontiers->pending.count) {
        const FrontierNode *node = &frontiers->nodes.items[vec_pop(&frontiers->pending)];
        visit(frontiers, node->left, least_depth);
        visit(frontiers, node->right, least_depth);
        if (frontiers->found_in[node->block] == frontiers->query)
            continue;
        frontiers->found_in[node->block] = frontiers->query;
        vec_push(frontiers->arena, &frontiers->found, node->block);
        visit(frontiers, frontiers->heaps[node->block], least_depth);
    }
    return SPAN_OF(&frontiers->found);
}
