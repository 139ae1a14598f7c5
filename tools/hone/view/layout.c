/* No text from the input reaches dot: its nodes are numbered boxes, and the page writes the names into them. */
#include "layout.h"
#include "packed.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WHOLE = 150,
    MOST_IN_PART = 60,
    MOST_STUBS = 40,
    MOST_STUBS_A_BLOCK = 8,
    MOST_EDGES = 400,
    LONGEST_NAME = 24
};
enum { PIXELS_PER_INCH = 72, CHARACTER_WIDTH = 7, NODE_PADDING = 22 };

typedef enum { CONTROL_FLOW, DOMINATORS, POST_DOMINATORS } GraphKind;

struct Layouts {
    json_t *indices; /* By the graph's text. */
    Draft input;
};

Layouts *layouts_new(void)
{
    Layouts *layouts = allocate(1, sizeof *layouts);
    layouts->indices = json_object();
    start_draft(&layouts->input);
    return layouts;
}

/* ---- Parts ---- */

typedef struct {
    const hone_snapshot *snapshot;
    GraphKind kind;
    uint32_t *node_of; /* By block, plus one, in the current part. */
    uint32_t blocks[MOST_WHOLE + MOST_STUBS], count, own_count, edge_count;
    uint32_t node_limit; /* So that one switch does not take all the stubs. */
    FILE *out;
} Part;

static uint32_t parent_of(const Part *part, uint32_t block)
{
    const hone_traced_block *described = &part->snapshot->blocks[block];
    return part->kind == POST_DOMINATORS ? described->post_dominator : described->dominator;
}

/* The blocks in a preorder of the tree, in which neighbours mostly belong together. */
static uint32_t *tree_order(const Part *part)
{
    uint32_t count = part->snapshot->block_count, root = count;
    uint32_t *order = resize(NULL, 3 * ((size_t)count + 1), sizeof *order);
    uint32_t *first_child = order + count + 1, *next_sibling = first_child + count + 1;
    for (uint32_t block = 0; block <= count; block++)
        first_child[block] = HONE_NO_BLOCK;
    for (uint32_t block = count; block-- > 0;) {
        uint32_t parent = parent_of(part, block) == HONE_NO_BLOCK ? root : parent_of(part, block);
        next_sibling[block] = first_child[parent];
        first_child[parent] = block;
    }
    for (uint32_t block = first_child[root], i = 0; block != HONE_NO_BLOCK;) {
        order[i++] = block;
        uint32_t next = first_child[block];
        for (; next == HONE_NO_BLOCK && block != HONE_NO_BLOCK; block = parent_of(part, block))
            next = next_sibling[block];
        block = next;
    }
    return order;
}

static void add_node(Part *part, uint32_t block)
{
    size_t length = strnlen(part->snapshot->blocks[block].name, LONGEST_NAME);
    fprintf(part->out, "%u[width=%.3f]", part->count,
            (double)(length * CHARACTER_WIDTH + NODE_PADDING) / PIXELS_PER_INCH);
    part->blocks[part->count++] = block;
    part->node_of[block] = part->count;
}

static bool is_own(const Part *part, uint32_t block)
{
    return part->node_of[block] != 0 && part->node_of[block] <= part->own_count;
}

/* Adds a stub for an end that is not in the part. */
static void add_edge(Part *part, uint32_t from, uint32_t to)
{
    uint32_t other = part->node_of[from] ? to : from;
    if (part->edge_count == MOST_EDGES || (!part->node_of[other] && part->count == part->node_limit))
        return;
    if (!part->node_of[other])
        add_node(part, other);
    part->edge_count++;
    fprintf(part->out, "%u->%u;", part->node_of[from] - 1, part->node_of[to] - 1);
}

static void add_edges(Part *part, uint32_t block)
{
    const hone_traced_block *described = &part->snapshot->blocks[block];
    uint32_t parent = parent_of(part, block);
    part->node_limit = part->count + MOST_STUBS_A_BLOCK < part->own_count + MOST_STUBS
                           ? part->count + MOST_STUBS_A_BLOCK
                           : part->own_count + MOST_STUBS;
    /* In a part of the flow, the dominator stands for all the ways in: they can be thousands. */
    if (parent != HONE_NO_BLOCK && (part->kind != CONTROL_FLOW || !is_own(part, parent)))
        add_edge(part, parent, block);
    for (uint32_t i = 0; part->kind == CONTROL_FLOW && i < described->successor_count; i++) {
        bool is_repeated = false;
        for (uint32_t j = i > MOST_EDGES ? i - MOST_EDGES : 0; j < i; j++)
            is_repeated |= described->successors[j] == described->successors[i];
        if (!is_repeated)
            add_edge(part, block, described->successors[i]);
    }
}

static json_t *request_part(Layouts *layouts, Part *part, const uint32_t *blocks, uint32_t count)
{
    Draft graph;
    part->out = start_draft(&graph);
    part->count = part->edge_count = 0;
    part->own_count = count;
    fprintf(part->out, "rankdir=%s;", part->kind == POST_DOMINATORS ? "BT" : "TB");
    for (uint32_t i = 0; i < count; i++)
        add_node(part, blocks[i]);
    for (uint32_t i = 0; i < count; i++)
        add_edges(part, blocks[i]);
    finish_draft(&graph);
    if (!json_object_get(layouts->indices, graph.bytes)) {
        json_object_set_new(layouts->indices, graph.bytes,
                            json_integer((json_int_t)json_object_size(layouts->indices)));
        fprintf(layouts->input.stream,
                "digraph{graph[nodesep=.25,ranksep=.4,nslimit=2,mclimit=.5]"
                "node[shape=box,fixedsize=true,height=.36,label=\"\"]edge[arrowhead=none]%s}\n",
                graph.bytes);
    }
    Draft nodes;
    start_draft(&nodes);
    int64_t previous = 0;
    for (uint32_t i = 0; i < part->count; i++) {
        pack_change(nodes.stream, part->blocks[i], &previous);
        part->node_of[part->blocks[i]] = 0;
    }
    json_t *index = json_object_get(layouts->indices, graph.bytes);
    free(graph.bytes);
    return json_pack("{sO so si}", "layout", index, "blocks", finish_packing(&nodes), "own", (int)count);
}

static json_t *request_graph(Layouts *layouts, const hone_snapshot *snapshot, GraphKind kind)
{
    uint32_t count = snapshot->block_count, most = count <= MOST_WHOLE ? MOST_WHOLE : MOST_IN_PART;
    Part part = {snapshot, kind, .node_of = resize(NULL, count + 1, sizeof(uint32_t))};
    memset(part.node_of, 0, count * sizeof(uint32_t));
    uint32_t *order = tree_order(&part);
    json_t *parts = json_array();
    for (uint32_t first = 0; first < count; first += most)
        json_array_append_new(parts,
                              request_part(layouts, &part, order + first, count - first < most ? count - first : most));
    free(order);
    free(part.node_of);
    return parts;
}

json_t *request_layouts(Layouts *layouts, const hone_snapshot *snapshot)
{
    json_t *flow = request_graph(layouts, snapshot, CONTROL_FLOW), *tree = request_graph(layouts, snapshot, DOMINATORS);
    return json_pack("{so so so}", "cfg", flow, "dom", tree, "post", request_graph(layouts, snapshot, POST_DOMINATORS));
}

/* ---- dot's plain format ---- */

static long take_pixels(char **at)
{
    return lround(strtod(*at, at) * PIXELS_PER_INCH);
}

static long take_integer(char **at)
{
    return strtol(*at, at, 10);
}

/* dot measures upward. */
static void pack_points(FILE *out, char **at, long count, long height)
{
    for (int64_t x = 0, y = 0; count > 0; count--) {
        pack_change(out, take_pixels(at), &x);
        pack_change(out, height - take_pixels(at), &y);
    }
}

static bool take_keyword(char **at, const char *keyword)
{
    const char *next = *at + strcspn(*at, "\n");
    bool is_next = *next && strncmp(next + 1, keyword, strlen(keyword)) == 0;
    if (is_next)
        *at = (char *)next + 1 + strlen(keyword);
    return is_next;
}

/* From the line that starts a graph to the end of its last edge. */
static json_t *take_layout(char **at)
{
    Draft nodes, edges;
    take_pixels(at); /* The scale. */
    long width = take_pixels(at), height = take_pixels(at);
    for (FILE *out = start_draft(&nodes); take_keyword(at, "node ");) {
        take_integer(at);
        pack_points(out, at, 1, height);
        pack(out, take_pixels(at));
    }
    for (FILE *out = start_draft(&edges); take_keyword(at, "edge ");) {
        pack(out, take_integer(at));
        pack(out, take_integer(at));
        long count = take_integer(at);
        pack(out, count);
        pack_points(out, at, count, height);
    }
    return json_pack("[iioo]", (int)width, (int)height, finish_packing(&nodes), finish_packing(&edges));
}

json_t *run_layouts(Layouts *layouts)
{
    finish_draft(&layouts->input);
    char *output = output_of_program((const char *[]){"dot", "-q", "-Tplain", NULL}, "graphviz", layouts->input.bytes,
                                     layouts->input.size);
    json_t *all = json_array();
    for (char *at = output; (at = strstr(at, "graph "));) {
        at += strlen("graph ");
        json_array_append_new(all, take_layout(&at));
    }
    if (json_array_size(all) != json_object_size(layouts->indices))
        die("dot did not lay out every graph");
    json_decref(layouts->indices);
    free(layouts->input.bytes);
    free(output);
    return all;
}
