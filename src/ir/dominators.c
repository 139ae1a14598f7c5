/* Semi-NCA, which stays nearly linear on the deep and irreducible graphs that make the iterative algorithm quadratic.
 * Post-dominators are the same on the reversed graph. */
#include "ir/dominators.h"
#include "support/semi_nca.h"

typedef struct {
    uint32_t number;
    IdSpan remaining;
} Visit;

typedef struct {
    const Function *function;
    SuccessorTable successors;
    bool is_reversed;
    SearchVertex *vertices; /* Number 0 is the virtual root. */
    uint32_t *numbers;      /* By block; 0 if not yet reached. */
    uint32_t count;
    Visit *stack;
    BlockId *order;
    uint32_t unfilled; /* `order` is filled from its end. */
} Search;

static inline IdSpan edges_out(const Search *search, BlockId block)
{
    return search->is_reversed ? predecessors_of(search->function, block)
                               : tabulated_successors(&search->successors, block);
}

static inline IdSpan edges_in(const Search *search, BlockId block)
{
    return search->is_reversed ? tabulated_successors(&search->successors, block)
                               : predecessors_of(search->function, block);
}

static inline Visit reach(Search *search, BlockId block, uint32_t parent)
{
    uint32_t number = search->numbers[block] = search->count++;
    search->vertices[number] = reached_vertex(block, number, parent);
    return (Visit){number, edges_out(search, block)};
}

/* Takes edges last first, as reverse_post_order does. */
static void search_from(Search *search, BlockId root)
{
    uint32_t depth = 0;
    search->stack[depth++] = reach(search, root, 0);
    while (depth > 0) {
        Visit *top = &search->stack[depth - 1];
        if (top->remaining.count == 0) {
            search->order[--search->unfilled] = search->vertices[top->number].node;
            depth--;
            continue;
        }
        BlockId next = top->remaining.items[--top->remaining.count];
        if (!search->numbers[next])
            search->stack[depth++] = reach(search, next, top->number);
    }
}

/* The last block that a forward search from `start` finds: deep in the endless loop that `start` leads to. */
static BlockId furthest_block(const Search *search, BlockId start, bool *is_seen, Arena *arena)
{
    IdVec pending = {0};
    BlockId last = start;
    vec_push(arena, &pending, start);
    while (pending.count > 0) {
        BlockId block = vec_pop(&pending);
        if (is_seen[block] || search->numbers[block])
            continue;
        is_seen[last = block] = true;
        IdSpan successors = successors_of(search->function, block);
        for_each (successor, &successors)
            vec_push(arena, &pending, *successor);
    }
    return last;
}

static void search_from_exits(Search *search, Arena *arena)
{
    const Function *function = search->function;
    for_each_block (block, function)
        if (successors_of(function, block).count == 0)
            search_from(search, block);
    bool *is_seen = arena_zeroed(arena, function->block_count, sizeof *is_seen);
    for_each_block (block, function)
        if (!search->numbers[block])
            search_from(search, furthest_block(search, block, is_seen, arena));
}

static void find_immediate_dominators(const Search *search)
{
    SearchVertex *vertices = search->vertices;
    uint32_t *stack = (uint32_t *)search->stack; /* The search is done with it. */
    for (uint32_t number = search->count - 1; number > 0; number--) {
        uint32_t semi = vertices[number].parent;
        IdSpan sources = edges_in(search, vertices[number].node);
        for_each (source, &sources) {
            uint32_t from = search->numbers[*source];
            if (from != 0)
                semi = (uint32_t)min_unsigned(semi, semi_through_edge(vertices, stack, from, number));
        }
        vertices[number].semi = vertices[number].least_semi = semi;
    }
    resolve_dominators(vertices, search->count);
}

/* Parents come before their children in `order`, so two sweeps of it number the tree with no stack. */
static void build_tree(const Search *search, DominatorTree *tree, BlockId *preorder)
{
    DominatorNode *nodes = tree->nodes;
    for (uint32_t i = tree->order.count; i-- > 0;) {
        BlockId block = tree->order.items[i];
        DominatorNode *node = &nodes[block];
        node->parent = search->vertices[search->vertices[search->numbers[block]].parent].node;
        node->order_index = i;
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = block;
        nodes[node->parent].leave += node->leave + 1; /* For now, the count of descendants. */
    }
    nodes[NO_BLOCK].leave = 0;
    for_each (block, &tree->order) {
        DominatorNode *node = &nodes[*block], *parent = &nodes[node->parent];
        node->depth = parent->depth + 1;
        node->enter = parent->leave + 1; /* A parent's `leave` grows back to its true value as children take places. */
        parent->leave = node->enter + node->leave;
        node->leave = node->enter;
        preorder[node->enter - 1] = *block;
    }
}

static DominatorTree compute_tree(const Function *function, Arena *arena, bool is_reversed)
{
    uint32_t count = function->block_count;
    DominatorTree tree = {.nodes = arena_zeroed(arena, count, sizeof(DominatorNode)), .block_count = count};
    BlockId *order = arena_array(arena, count, sizeof *order), *preorder = arena_array(arena, count, sizeof *preorder);
    ArenaMark start = arena_mark(arena);
    Search search = {
        .function = function,
        .successors = tabulate_successors(function, arena),
        .is_reversed = is_reversed,
        .vertices = arena_array(arena, count, sizeof(SearchVertex)),
        .numbers = arena_zeroed(arena, count, sizeof(uint32_t)),
        .count = 1,
        .stack = arena_array(arena, count, sizeof(Visit)),
        .order = order,
        .unfilled = count,
    };
    search.vertices[0] = (SearchVertex){0};
    if (is_reversed)
        search_from_exits(&search, arena);
    else
        search_from(&search, function->entry);
    find_immediate_dominators(&search);
    tree.order = (IdSpan){order + search.unfilled, count - search.unfilled};
    tree.preorder = (IdSpan){preorder, tree.order.count};
    build_tree(&search, &tree, preorder);
    arena_release(arena, start);
    return tree;
}

DominatorTree compute_dominators(const Function *function, Arena *arena)
{
    return compute_tree(function, arena, false);
}

DominatorTree compute_post_dominators(const Function *function, Arena *arena)
{
    return compute_tree(function, arena, true);
}

bool edge_dominates(const Function *function, const DominatorTree *tree, BlockId from, BlockId to, BlockId block)
{
    if (!dominates(tree, to, block))
        return false;
    IdSpan predecessors = predecessors_of(function, to);
    uint32_t edge_count = 0;
    for_each (predecessor, &predecessors) {
        if (*predecessor == from ? ++edge_count > 1
                                 : !dominates(tree, to, *predecessor) &&
                                       (*predecessor >= tree->block_count || is_reachable(tree, *predecessor)))
            return false;
    }
    return edge_count == 1;
}

/* The result of an invoke exists only past its first edge. */
static bool is_defined_on_edge(const Function *function, Value inst)
{
    return opcode_of(function, inst) == OP_INVOKE;
}

static bool is_available_in_other_block(const Function *function, const DominatorTree *tree, Value inst, BlockId block)
{
    BlockId home = block_of(function, inst);
    if (is_defined_on_edge(function, inst))
        return edge_dominates(function, tree, home, targets_of(function, inst).items[0], block);
    return dominates(tree, home, block);
}

bool is_available_at(Function *function, const DominatorTree *tree, Value value, Value inst)
{
    if (!is_instruction(function, value))
        return true;
    if (block_of(function, value) == block_of(function, inst))
        return comes_before(function, value, inst);
    return is_available_in_other_block(function, tree, value, block_of(function, inst));
}

IdVec *compute_dominance_frontiers(const Function *function, const DominatorTree *tree, Arena *arena)
{
    IdVec *frontiers = arena_zeroed(arena, tree->block_count, sizeof *frontiers);
    for_each (join, &tree->order) {
        IdSpan predecessors = predecessors_of(function, *join);
        for_each (predecessor, &predecessors) {
            if (!is_reachable(tree, *predecessor))
                continue;
            for (BlockId block = *predecessor; block != immediate_dominator(tree, *join);
                 block = immediate_dominator(tree, block)) {
                if (frontiers[block].count > 0 && vec_last(&frontiers[block]) == *join)
                    break;
                vec_push(arena, &frontiers[block], *join);
            }
        }
    }
    return frontiers;
}
