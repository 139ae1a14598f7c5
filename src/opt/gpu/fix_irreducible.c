/* fix-irreducible: gives each cycle one entry.
 *
 * The entries of an irreducible cycle are siblings in the dominator tree, and the cycle has an edge from below one
 * sibling back to an earlier one. Sending every edge into such a run of siblings through a hub makes the hub their
 * loop's header. Dominance among the old blocks does not change, so one round does for any nest. */
#include "opt/gpu/hub.h"
#include "opt/loop/forms.h"

/* By block: the order index of the last sibling from below which an edge comes back to it, or 0. */
static uint32_t *find_retreating_edges(const Function *function, const DominatorTree *tree, Arena *arena)
{
    uint32_t *reach = arena_zeroed(arena, tree->block_count, sizeof *reach);
    BlockId *path = arena_array(arena, tree->block_count + 1, sizeof *path);
    for_each (block, &tree->preorder) {
        path[tree->nodes[*block].depth] = *block;
        IdSpan successors = successors_of(function, *block);
        for_each (to, &successors) {
            if (immediate_dominator(tree, *to) == *block)
                continue;
            uint32_t source = tree->nodes[path[tree->nodes[*to].depth]].order_index;
            if (source > tree->nodes[*to].order_index && source > reach[*to])
                reach[*to] = source;
        }
    }
    return reach;
}

/* By block: the first of the run of siblings that it belongs to, or NO_BLOCK. */
static BlockId *find_runs(const DominatorTree *tree, const uint32_t *reach, Arena *arena)
{
    BlockId *leaders = arena_zeroed(arena, tree->block_count, sizeof *leaders);
    for_each (parent, &tree->order) {
        BlockId leader = NO_BLOCK;
        uint32_t end = 0;
        for (BlockId child = tree->nodes[*parent].first_child; child; child = tree->nodes[child].next_sibling) {
            if (tree->nodes[child].order_index > end)
                leader = reach[child] ? child : NO_BLOCK;
            end = (uint32_t)max_unsigned(end, reach[child]);
            leaders[child] = leader;
        }
    }
    return leaders;
}

bool run_fix_irreducible(Pass *pass)
{
    Function *function = pass->function;
    if (!get_loops(pass->analyses)->has_irreducible_cycle)
        return false;
    bool changed = remove_unreached_blocks(pass);
    const DominatorTree *tree = get_dominators(pass->analyses);
    const BlockId *leaders = find_runs(tree, find_retreating_edges(function, tree, pass->scratch), pass->scratch);
    CfgEdges *entries = arena_zeroed(pass->scratch, tree->block_count, sizeof *entries);
    for_each (block, &tree->order) {
        IdSpan successors = successors_of(function, *block);
        for (uint32_t i = 0; i < successors.count; i++)
            if (leaders[successors.items[i]] && !dominates(tree, successors.items[i], *block))
                vec_push(pass->scratch, &entries[leaders[successors.items[i]]], (CfgEdge){*block, i});
    }
    for_each (leader, &tree->order) {
        if (!entries[*leader].count || !can_route_edges(function, &entries[*leader]))
            continue;
        route_through_hub(function, pass->scratch, &entries[*leader], (HubShape){.name = "irr.guard"});
        changed = true;
    }
    return changed;
}
