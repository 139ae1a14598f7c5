/* Immediate dominators of any directed graph, by the Semi-NCA algorithm. */
#pragma once
#include "support/vec.h"

typedef struct {
    uint32_t from, to;
} GraphEdge;

typedef struct {
    uint32_t *parents; /* By node. NOT_FOUND for the root and for the nodes that it does not reach. */
    IdSpan order;      /* The nodes that it reaches, each after its dominators. */
} GraphDominators;

/* Node 0 is the root. */
GraphDominators graph_dominators(Arena *arena, uint32_t node_count, const GraphEdge *edges, uint32_t edge_count);
