/* A phi in the hub numbers the target, so the size is linear in the edges however many targets they have. */
#include "opt/gpu/hub.h"
#include "opt/gpu/carriers.h"

/* A block with edges into the hub. */
typedef struct {
    BlockId block;
    BlockId targets[2]; /* By successor index; NO_BLOCK for an edge that stays. */
} Source;

typedef struct {
    Function *function;
    Arena *arena;
    Vec(Source) sources;
    IdVec targets;
    Map source_numbers, target_numbers; /* From a block to its index + 1. */
    BlockId hub;
    Value *incoming; /* By source, for the hub's phi that is being made. */
} Router;

bool can_route_edges(const Function *function, const CfgEdges *edges)
{
    for_each (edge, edges)
        if (!can_split_edge(function, edge->from, edge_target(function, *edge)))
            return false;
    return true;
}

void drop_branch_condition(Function *function, BlockId block)
{
    Value branch = terminator_of(function, block);
    set_operands(function, branch, NO_IDS, IDS(targets_of(function, branch).items[0]));
    if (attachments_of(function, branch))
        set_attachments(function, branch, 0);
}

static void add_target(Router *router, BlockId target)
{
    if (!target || map_get(&router->target_numbers, target))
        return;
    vec_push(router->arena, &router->targets, target);
    map_put(router->arena, &router->target_numbers, target, router->targets.count);
}

static void add_source(Router *router, CfgEdge edge)
{
    Function *function = router->function;
    if (opcode_of(function, terminator_of(function, edge.from)) != OP_BR)
        edge = (CfgEdge){split_edge(function, edge.from, edge.index), 0};
    uint32_t *number = map_slot(router->arena, &router->source_numbers, edge.from);
    if (!*number) {
        vec_push(router->arena, &router->sources, (Source){.block = edge.from});
        *number = router->sources.count;
    }
    router->sources.items[*number - 1].targets[edge.index] = edge_target(function, edge);
}

/* Between two targets a boolean chooses, and `true` is the first. */
static Value selector_for(const Router *router, BlockId target)
{
    uint32_t index = map_get(&router->target_numbers, target) - 1;
    if (router->targets.count == 2)
        return index == 0 ? TRUE_VALUE : FALSE_VALUE;
    return int_constant(router->function->module, I32_TYPE, index);
}

/* Returns the selector that the source brings. */
static Value redirect_source(const Router *router, const Source *source)
{
    Function *function = router->function;
    Value branch = terminator_of(function, source->block), condition = branch_condition(function, branch);
    for (uint32_t i = 0; i < 2; i++)
        if (source->targets[i])
            set_target(function, branch, i, router->hub);
    if (!source->targets[0] || !source->targets[1])
        return selector_for(router, source->targets[0] ? source->targets[0] : source->targets[1]);
    drop_branch_condition(function, source->block);
    Value if_true = selector_for(router, source->targets[0]), if_false = selector_for(router, source->targets[1]);
    Builder builder = plain_builder(function, branch);
    if (if_true == if_false)
        return if_true;
    if (router->targets.count == 2)
        return if_true == TRUE_VALUE ? condition : build_not(&builder, condition);
    return build_select(&builder, condition, if_true, if_false);
}

static void take_routed_entries(const Router *router, Value phi)
{
    Function *function = router->function;
    for (uint32_t i = operands_of(function, phi).count; i-- > 0;) {
        uint32_t number = map_get(&router->source_numbers, phi_blocks(function, phi).items[i]);
        if (!number || !span_contains((IdSpan){router->sources.items[number - 1].targets, 2}, block_of(function, phi)))
            continue;
        router->incoming[number - 1] = operand(function, phi, i);
        remove_phi_entry(function, phi, i);
    }
}

/* `exits` has the edge into each target, in their order. */
static void move_carrier(const Router *router, const IdVec *phis, const CfgEdges *exits)
{
    Function *function = router->function;
    TypeId type = type_of(function, phis->items[0]);
    Value poison = poison_constant(function->module, type);
    for (uint32_t i = 0; i < router->sources.count; i++)
        router->incoming[i] = poison;
    for_each (phi, phis)
        take_routed_entries(router, *phi);
    StringId name = derived_name(function->module, name_of(function, phis->items[0]), ".moved");
    Value moved = add_phi(function, router->hub, type, name);
    for (uint32_t i = 0; i < router->sources.count; i++)
        add_phi_entry(function, moved, router->incoming[i], router->sources.items[i].block);
    for_each (phi, phis)
        add_phi_entry(function, *phi, moved,
                      exits->items[map_get(&router->target_numbers, block_of(function, *phi)) - 1].from);
}

static CfgEdges add_guards(const Router *router, Value selector)
{
    Function *function = router->function;
    Builder builder = plain_builder(function, NO_VALUE);
    const BlockId *targets = router->targets.items;
    uint32_t count = router->targets.count;
    CfgEdges edges = {0};
    position_at_end(&builder, router->hub);
    if (count == 1)
        build_jump(&builder, targets[0]);
    for (uint32_t i = 0; i + 1 < count; i++) {
        BlockId guard = builder.block;
        BlockId rest = i + 2 == count ? targets[i + 1] : add_block(function, guard, block_at(function, guard)->name);
        Value is_taken =
            count == 2 ? selector : build_compare(&builder, ICMP_EQ, selector, selector_for(router, targets[i]));
        build_branch(&builder, is_taken, targets[i], rest);
        vec_push(router->arena, &edges, (CfgEdge){guard, 0});
        if (i + 2 != count)
            position_at_end(&builder, rest);
    }
    vec_push(router->arena, &edges, (CfgEdge){builder.block, count > 1});
    return edges;
}

CfgEdges route_through_hub(Function *function, Arena *arena, const CfgEdges *edges, HubShape shape)
{
    Router router = {.function = function, .arena = arena};
    add_target(&router, shape.tested_first);
    for_each (edge, edges) {
        if (edge_target(function, *edge) != shape.tested_last)
            add_target(&router, edge_target(function, *edge));
        add_source(&router, *edge);
    }
    add_target(&router, shape.tested_last);
    router.hub =
        add_block(function, vec_last(&router.sources).block, intern_string(function->module, text_from(shape.name)));
    router.incoming = arena_array(arena, router.sources.count, sizeof(Value));

    for (uint32_t i = 0; i < router.sources.count; i++)
        router.incoming[i] = redirect_source(&router, &router.sources.items[i]);
    Value selector = NO_VALUE;
    if (router.targets.count > 1) {
        selector = add_phi(function, router.hub, type_of(function, router.incoming[0]),
                           intern_string(function->module, TEXT("Guard")));
        for (uint32_t i = 0; i < router.sources.count; i++)
            add_phi_entry(function, selector, router.incoming[i], router.sources.items[i].block);
    }
    CfgEdges exits = add_guards(&router, selector);
    IdVec phis = {0};
    for_each (target, &router.targets)
        for_each_phi (phi, function, *target)
            vec_push(arena, &phis, phi);
    Carriers carriers = assign_carriers(function, arena, SPAN_OF(&phis));
    for_each (carrier, &carriers)
        move_carrier(&router, carrier, &exits);
    return exits;
}
