/* unify-loop-exits, and its two relatives: loops that are left only from their latch, and functions with one return.
 * Loops are visited from the inside out, and each hands the edges that leave its parent too on to that. */
#include "opt/cfg/terminators.h"
#include "opt/gpu/hub.h"
#include "opt/gpu/structure.h"
#include "opt/loop/forms.h"

typedef struct {
    Function *function;
    Arena *arena;
    const LoopForest *forest;
    bool takes_back_edges;
    CfgEdges *edges; /* By loop. */
} Unifier;

static void offer_edge(const Unifier *unifier, LoopId loop, CfgEdge edge)
{
    BlockId target = edge_target(unifier->function, edge);
    if (!loop_contains(unifier->forest, loop, target) ||
        (unifier->takes_back_edges && loop != NO_LOOP && target == unifier->forest->loops[loop].header))
        vec_push(unifier->arena, &unifier->edges[loop], edge);
}

static Unifier start_unifying(Pass *pass, bool takes_back_edges)
{
    const LoopForest *forest = get_loops(pass->analyses);
    Unifier unifier = {pass->function, pass->scratch, forest, takes_back_edges,
                       arena_zeroed(pass->scratch, forest->count, sizeof(CfgEdges))};
    for_each (block, &forest->loops[NO_LOOP].blocks)
        for (uint32_t i = 0; i < successors_of(pass->function, *block).count; i++)
            offer_edge(&unifier, loop_of(forest, *block), (CfgEdge){*block, i});
    return unifier;
}

static void offer_to_parent(const Unifier *unifier, LoopId loop, const CfgEdges *edges)
{
    for_each (edge, edges)
        offer_edge(unifier, unifier->forest->loops[loop].parent, *edge);
}

bool run_unify_loop_exits(Pass *pass)
{
    Function *function = pass->function;
    if (get_loops(pass->analyses)->count == 1)
        return false;
    bool changed = remove_unreached_blocks(pass);
    changed |= close_loops(pass);
    if (find_unclosed_value(pass))
        return changed;
    Unifier unifier = start_unifying(pass, false);
    for (LoopId loop = unifier.forest->count - 1; loop != NO_LOOP; loop--) {
        CfgEdges edges = unifier.edges[loop];
        /* With a target in the parent last, all the guards are in the parent, and add no exits to it. */
        HubShape shape = {.name = "loop.exit.guard"};
        bool has_several_exits = false;
        for_each (edge, &edges) {
            has_several_exits |= edge_target(function, *edge) != edge_target(function, edges.items[0]);
            if (loop_contains(unifier.forest, unifier.forest->loops[loop].parent, edge_target(function, *edge)))
                shape.tested_last = edge_target(function, *edge);
        }
        if (has_several_exits && can_route_edges(function, &edges)) {
            edges = route_through_hub(function, pass->scratch, &edges, shape);
            changed = true;
        }
        offer_to_parent(&unifier, loop, &edges);
    }
    return changed;
}

static bool is_bottom_test(const Function *function, const CfgEdges *edges)
{
    return edges->count == 2 && edges->items[0].from == edges->items[1].from &&
           edge_target(function, edges->items[0]) != edge_target(function, edges->items[1]);
}

void test_loops_at_bottom(Pass *pass)
{
    Function *function = pass->function;
    Unifier unifier = start_unifying(pass, true);
    for (LoopId loop = unifier.forest->count - 1; loop != NO_LOOP; loop--) {
        BlockId header = unifier.forest->loops[loop].header;
        CfgEdges edges = unifier.edges[loop];
        if (!is_bottom_test(function, &edges) || loop_of(unifier.forest, edges.items[0].from) != loop)
            edges = route_through_hub(function, pass->scratch, &edges, (HubShape){"Flow", .tested_first = header});
        if (edges.count == 1) {
            BlockId latch = edges.items[0].from, exit = add_unreachable_block(function, latch);
            set_operands(function, terminator_of(function, latch), IDS(TRUE_VALUE), IDS(header, exit));
        }
        offer_to_parent(&unifier, loop, &edges);
    }
}

void unify_function_exits(Function *function, Arena *scratch)
{
    Module *module = function->module;
    IdVec exits = {0};
    bool returns = false;
    for_each_block (block, function) {
        if (successors_of(function, block).count == 0)
            vec_push(scratch, &exits, terminator_of(function, block));
        returns |= opcode_of(function, terminator_of(function, block)) == OP_RET;
    }
    if (exits.count < 2)
        return;
    Builder builder = plain_builder(function, NO_VALUE);
    Text name = returns ? TEXT("UnifiedReturnBlock") : TEXT("UnifiedUnreachableBlock");
    position_at_end(&builder, add_block(function, NO_BLOCK, intern_string(module, name)));
    Value result = NO_VALUE;
    if (returns && result_type(function) != VOID_TYPE)
        result = add_phi(function, builder.block, result_type(function), intern_string(module, TEXT("UnifiedRetVal")));
    if (returns)
        build_return(&builder, result);
    else
        build_unreachable(&builder);
    for_each (exit, &exits) {
        if (result) {
            bool has_value = opcode_of(function, *exit) == OP_RET;
            Value value = has_value ? operand(function, *exit, 0) : poison_constant(module, result_type(function));
            add_phi_entry(function, result, value, block_of(function, *exit));
        }
        set_operands(function, *exit, NO_IDS, IDS(builder.block));
        inst_at(function, *exit)->opcode = OP_BR;
        if (attachments_of(function, *exit))
            set_attachments(function, *exit, 0);
    }
}
