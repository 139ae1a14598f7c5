/* A request gathers the blocks that lie between it and known values, as a graph whose root leads to one node for each
 * such value. A block needs a phi exactly when the root is its immediate dominator, for then different values reach
 * it by separate paths. Any other block has the value of its dominator. This is minimal for irreducible flow too. */
#include "opt/ssa_updater.h"
#include "support/graph_dominators.h"

enum { MAX_PHIS_COMPARED = 64, MAX_MATCHING_STEPS = 1024 };

typedef struct {
    uint32_t variable; /* The rest is void unless this is the present one. */
    Value at_start, at_end;
    uint32_t node; /* While a request is being answered. */
} BlockValues;

typedef struct {
    BlockId block; /* The node is the start of this block; or, for NO_BLOCK, a value. */
    Value value;
    uint32_t source; /* The node, a value or a phi, that this one takes its value from. */
    uint32_t first_edge;
} Node;

typedef struct SsaTables {
    Vec(BlockValues) blocks;
    uint32_t variable;
    Vec(Node) nodes;
    Vec(GraphEdge) edges;
    Map value_nodes;
    IdVec pending, uses;
} Tables;

void ssa_start(SsaUpdater *updater, TypeId type, StringId name_for_phis)
{
    if (!updater->tables)
        updater->tables = arena_zeroed(updater->scratch, 1, sizeof(Tables));
    updater->tables->variable++;
    updater->new_phis.count = 0;
    updater->type = type;
    updater->name = name_for_phis;
}

static BlockValues *values_of(SsaUpdater *updater, BlockId block)
{
    Tables *tables = updater->tables;
    vec_cover(updater->scratch, &tables->blocks, updater->function->block_count);
    BlockValues *values = &tables->blocks.items[block];
    if (values->variable != tables->variable)
        *values = (BlockValues){.variable = tables->variable};
    return values;
}

void ssa_define(SsaUpdater *updater, BlockId block, Value value)
{
    values_of(updater, block)->at_end = value;
}

bool ssa_is_defined_in(const SsaUpdater *updater, BlockId block)
{
    const Tables *tables = updater->tables;
    return block < tables->blocks.count && tables->blocks.items[block].variable == tables->variable &&
           tables->blocks.items[block].at_end;
}

/* ---- The region ---- */

static uint32_t add_node(SsaUpdater *updater, BlockId block, Value value)
{
    updater->work++;
    vec_push(updater->scratch, &updater->tables->nodes, (Node){.block = block, .value = value});
    return updater->tables->nodes.count - 1;
}

static uint32_t node_at_end(SsaUpdater *updater, BlockId block)
{
    BlockValues *values = values_of(updater, block);
    Value known = values->at_end ? values->at_end : values->at_start;
    if (!known && block == updater->function->entry)
        known = poison_constant(updater->function->module, updater->type);
    uint32_t *node = known ? map_slot(updater->scratch, &updater->tables->value_nodes, known) : &values->node;
    if (!*node)
        *node = add_node(updater, known ? NO_BLOCK : block, known);
    return *node;
}

/* The edges into a block's node are in the order of its predecessors. */
static void gather_region(SsaUpdater *updater, BlockId block)
{
    Tables *tables = updater->tables;
    tables->nodes.count = tables->edges.count = 0;
    map_clear(&tables->value_nodes);
    add_node(updater, NO_BLOCK, NO_VALUE);
    values_of(updater, block)->node = add_node(updater, block, NO_VALUE);
    for (uint32_t node = 1; node < tables->nodes.count; node++) {
        tables->nodes.items[node].first_edge = tables->edges.count;
        if (!tables->nodes.items[node].block) {
            vec_push(updater->scratch, &tables->edges, (GraphEdge){0, node});
            continue;
        }
        IdSpan predecessors = predecessors_of(updater->function, tables->nodes.items[node].block);
        for_each (predecessor, &predecessors)
            vec_push(updater->scratch, &tables->edges, (GraphEdge){node_at_end(updater, *predecessor), node});
    }
}

/* Nodes that no value reaches are in unreachable code. They take poison from the root. */
static void find_sources(SsaUpdater *updater)
{
    Tables *tables = updater->tables;
    Node *nodes = tables->nodes.items;
    ArenaMark mark = arena_mark(updater->scratch);
    GraphDominators tree =
        graph_dominators(updater->scratch, tables->nodes.count, tables->edges.items, tables->edges.count);
    for (uint32_t i = 1; i < tree.order.count; i++) {
        uint32_t node = tree.order.items[i];
        nodes[node].source = tree.parents[node] ? nodes[tree.parents[node]].source : node;
    }
    if (tree.order.count < tables->nodes.count)
        nodes[0].value = poison_constant(updater->function->module, updater->type);
    arena_release(updater->scratch, mark);
}

static uint32_t incoming_source(const Tables *tables, const Node *node, uint32_t predecessor_index)
{
    return tables->nodes.items[tables->edges.items[node->first_edge + predecessor_index].from].source;
}

/* ---- Phis ---- */

/* Supposes that `value` is the phi that the node wants, to be checked in its turn. */
static bool suppose_phi(SsaUpdater *updater, uint32_t index, Value value)
{
    const Function *function = updater->function;
    Node *node = &updater->tables->nodes.items[index];
    if (node->value)
        return node->value == value;
    if (opcode_of(function, value) != OP_PHI || block_of(function, value) != node->block ||
        inst_at(function, value)->type != updater->type || inst_at(function, value)->flags)
        return false;
    node->value = value;
    vec_push(updater->scratch, &updater->tables->pending, index);
    return true;
}

static bool entries_match(SsaUpdater *updater, const Node *node, uint32_t *steps_left)
{
    const Function *function = updater->function;
    IdSpan predecessors = predecessors_of(function, node->block);
    if (operands_of(function, node->value).count != predecessors.count)
        return false;
    for (uint32_t i = 0; i < predecessors.count; i++) {
        if (*steps_left == 0)
            return false;
        --*steps_left;
        uint32_t entry = phi_index(function, node->value, predecessors.items[i], i);
        if (entry == NOT_FOUND ||
            !suppose_phi(updater, incoming_source(updater->tables, node, i), operand(function, node->value, entry)))
            return false;
    }
    return true;
}

/* Takes `phi`, and the phis that feed it, for this node and those that feed it, if they all agree. */
static bool adopt_phi(SsaUpdater *updater, uint32_t index, Value phi, uint32_t *steps_left)
{
    Tables *tables = updater->tables;
    tables->pending.count = 0;
    bool matches = suppose_phi(updater, index, phi);
    for (uint32_t i = 0; matches && i < tables->pending.count; i++)
        matches = entries_match(updater, &tables->nodes.items[tables->pending.items[i]], steps_left);
    if (!matches)
        for_each (supposed, &tables->pending)
            tables->nodes.items[*supposed].value = NO_VALUE;
    return matches;
}

static void find_matching_phi(SsaUpdater *updater, uint32_t index)
{
    const Function *function = updater->function;
    uint32_t phis_left = work_limit(function->module, MAX_PHIS_COMPARED);
    uint32_t steps_left = work_limit(function->module, MAX_MATCHING_STEPS);
    for_each_phi (phi, function, updater->tables->nodes.items[index].block)
        if (phis_left-- == 0 || adopt_phi(updater, index, phi, &steps_left))
            return;
}

static void place_phis(SsaUpdater *updater)
{
    Function *function = updater->function;
    Tables *tables = updater->tables;
    Node *nodes = tables->nodes.items;
    for (uint32_t i = 1; i < tables->nodes.count; i++)
        if (nodes[i].source == i && !nodes[i].value)
            find_matching_phi(updater, i);
    tables->pending.count = 0;
    for (uint32_t i = 1; i < tables->nodes.count; i++) {
        if (nodes[i].source != i || nodes[i].value)
            continue;
        nodes[i].value = add_phi(function, nodes[i].block, updater->type, updater->name);
        vec_push(updater->scratch, &updater->new_phis, nodes[i].value);
        vec_push(updater->scratch, &tables->pending, i);
    }
    for_each (index, &tables->pending) {
        const Node *node = &nodes[*index];
        for (uint32_t i = 0; i < predecessors_of(function, node->block).count; i++)
            add_phi_entry(function, node->value, nodes[incoming_source(tables, node, i)].value,
                          predecessors_of(function, node->block).items[i]);
    }
}

/* ---- Requests ---- */

Value ssa_value_at_start(SsaUpdater *updater, BlockId block)
{
    if (values_of(updater, block)->at_start)
        return values_of(updater, block)->at_start;
    gather_region(updater, block);
    find_sources(updater);
    place_phis(updater);
    Tables *tables = updater->tables;
    for_each (node, &tables->nodes)
        if (node->block)
            values_of(updater, node->block)->at_start = tables->nodes.items[node->source].value;
    return values_of(updater, block)->at_start;
}

Value ssa_value_at_end(SsaUpdater *updater, BlockId block)
{
    Value defined = values_of(updater, block)->at_end;
    return defined ? defined : ssa_value_at_start(updater, block);
}

/* Sets the use to the value on its edge if the user is a phi, and otherwise at the start of the user's block. */
static void ssa_rewrite_use(SsaUpdater *updater, Use use)
{
    Function *function = updater->function;
    BlockId block = block_of_use(function, use);
    bool is_on_edge = opcode_of(function, user_of(function, use)) == OP_PHI;
    set_use(function, use, is_on_edge ? ssa_value_at_end(updater, block) : ssa_value_at_start(updater, block));
}

void ssa_rewrite_uses(SsaUpdater *updater, Value inst)
{
    Function *function = updater->function;
    IdVec *uses = &updater->tables->uses;
    uses->count = 0;
    for_each_use (use, function, inst)
        if (block_of_use(function, use) != block_of(function, inst))
            vec_push(updater->scratch, uses, use);
    for_each (use, uses)
        ssa_rewrite_use(updater, *use);
}
