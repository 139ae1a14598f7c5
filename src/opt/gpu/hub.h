/* Sends a set of edges through one block, from which a chain of guards leads each on to where it went before. */
#pragma once
#include "ir/cfg.h"

typedef struct {
    BlockId from;
    uint32_t index; /* Among the successors. */
} CfgEdge;

typedef Vec(CfgEdge) CfgEdges;

static inline BlockId edge_target(const Function *function, CfgEdge edge)
{
    return successors_of(function, edge.from).items[edge.index];
}

typedef struct {
    const char *name;
    BlockId tested_first, tested_last; /* Optional. */
} HubShape;

/* An edge out of anything but a `br` must be splittable. */
bool can_route_edges(const Function *function, const CfgEdges *edges);

/* Moves the targets' phi entries to the hub; no other use may depend on the edges. Two edges between the same blocks
 * must both be listed. Returns the edges that lead out of the guards, one for each target. */
CfgEdges route_through_hub(Function *function, Arena *arena, const CfgEdges *edges, HubShape shape);

/* Makes a branch whose edges both lead to one block a jump. That block's phis must have one entry for it, or none. */
void drop_branch_condition(Function *function, BlockId block);
