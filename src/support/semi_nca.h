/* The core of Semi-NCA (Georgiadis, Tarjan and Werneck), for any form of graph. The client numbers the vertices from 1
 * in the preorder of a depth-first search, below a zeroed vertex 0. From the last to the first, it sets each one's
 * semidominator to the least that its incoming edges offer. Then it calls resolve_dominators. */
#pragma once
#include "support/base.h"

typedef struct {
    uint32_t node;     /* The client's id. */
    uint32_t parent;   /* In the search, and finally the immediate dominator. */
    uint32_t ancestor; /* In the compressed forest. */
    uint32_t semi, least_semi;
} SearchVertex;

static inline SearchVertex reached_vertex(uint32_t node, uint32_t number, uint32_t parent)
{
    return (SearchVertex){node, parent, parent, number, number};
}

/* The semidominator that an edge offers to `to`. `stack` has room for every vertex. */
static inline uint32_t semi_through_edge(SearchVertex *vertices, uint32_t *stack, uint32_t from, uint32_t to)
{
    if (from <= to)
        return from;
    uint32_t depth = 0;
    for (uint32_t step = from; vertices[step].ancestor > to; step = vertices[step].ancestor)
        stack[depth++] = step;
    while (depth > 0) {
        SearchVertex *vertex = &vertices[stack[--depth]];
        const SearchVertex *above = &vertices[vertex->ancestor];
        vertex->least_semi = (uint32_t)min_unsigned(vertex->least_semi, above->least_semi);
        vertex->ancestor = above->ancestor;
    }
    return vertices[from].least_semi;
}

/* `count` includes vertex 0. */
static inline void resolve_dominators(SearchVertex *vertices, uint32_t count)
{
    for (uint32_t number = 1; number < count; number++)
        while (vertices[number].parent > vertices[number].semi)
            vertices[number].parent = vertices[vertices[number].parent].parent;
}
