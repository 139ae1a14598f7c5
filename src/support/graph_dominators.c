/* Nodes are renumbered in depth-first order from 1, and all but the first step work on those numbers. */
#include "support/graph_dominators.h"
#include "support/semi_nca.h"

typedef struct {
    uint32_t first_out, first_in; /* Edge index + 1. */
    uint32_t number;
} Node;

typedef struct {
    uint32_t next_out, next_in;
} EdgeLinks;

typedef struct {
    const GraphEdge *edges;
    EdgeLinks *links;
    Node *nodes;
    SearchVertex *vertices;
    uint32_t *order, *stack;
    uint32_t count;
} Search;

static void number_nodes(Search *search)
{
    uint32_t depth = 0;
    search->stack[depth++] = search->order[0] = 0;
    search->nodes[0].number = search->count = 1;
    search->vertices[0] = (SearchVertex){0};
    search->vertices[1] = reached_vertex(0, 1, 0);
    while (depth) {
        Node *node = &search->nodes[search->stack[depth - 1]];
        if (!node->first_out) {
            depth--;
            continue;
        }
        uint32_t target = search->edges[node->first_out - 1].to;
        node->first_out = search->links[node->first_out - 1].next_out;
        if (search->nodes[target].number)
            continue;
        search->stack[depth++] = search->order[search->count] = target;
        uint32_t number = search->nodes[target].number = ++search->count;
        search->vertices[number] = reached_vertex(target, number, node->number);
    }
}

static void find_semidominators(Search *search)
{
    SearchVertex *vertices = search->vertices;
    for (uint32_t current = search->count; current > 1; current--) {
        uint32_t least = current;
        for (uint32_t edge = search->nodes[vertices[current].node].first_in; edge;
             edge = search->links[edge - 1].next_in) {
            uint32_t source = search->nodes[search->edges[edge - 1].from].number;
            if (source)
                least = (uint32_t)min_unsigned(least, semi_through_edge(vertices, search->stack, source, current));
        }
        vertices[current].semi = vertices[current].least_semi = least;
    }
}

GraphDominators graph_dominators(Arena *arena, uint32_t node_count, const GraphEdge *edges, uint32_t edge_count)
{
    uint32_t *parents = memset(arena_array(arena, node_count, sizeof *parents), 0xff, node_count * sizeof *parents);
    Search search = {.edges = edges, .order = arena_array(arena, node_count, sizeof(uint32_t))};
    ArenaMark mark = arena_mark(arena);
    search.links = arena_array(arena, edge_count, sizeof(EdgeLinks));
    search.nodes = arena_zeroed(arena, node_count, sizeof(Node));
    search.vertices = arena_array(arena, node_count + 1, sizeof(SearchVertex));
    search.stack = arena_array(arena, node_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < edge_count; i++) {
        Node *from = &search.nodes[edges[i].from], *to = &search.nodes[edges[i].to];
        search.links[i] = (EdgeLinks){from->first_out, to->first_in};
        from->first_out = to->first_in = i + 1;
    }
    number_nodes(&search);
    find_semidominators(&search);
    resolve_dominators(search.vertices, search.count + 1);
    for (uint32_t number = 2; number <= search.count; number++)
        parents[search.vertices[number].node] = search.vertices[search.vertices[number].parent].node;
    arena_release(arena, mark);
    return (GraphDominators){parents, {search.order, search.count}};
}
