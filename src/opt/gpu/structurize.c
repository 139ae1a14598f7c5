/* structurizecfg: turns control flow into nested ifs and loops that are tested at the bottom.
 *
 * Once each loop has one way in and one way out, back edges can be ignored, and the nest of ifs is the dominator tree.
 * At a divergent branch, the edges that leave each side are sent to a Flow block, and leave the number of their target
 * in one variable. The blocks that the branch dominates follow in order, each under a test of that variable unless it
 * post-dominates the branch. Every definition still dominates its uses, so only phis need mending. */
#include "analysis/uniformity.h"
#include "opt/cfg/terminators.h"
#include "opt/gpu/carriers.h"
#include "opt/gpu/hub.h"
#include "opt/gpu/structure.h"
#include "opt/loop/forms.h"
#include "opt/ssa_updater.h"

typedef struct OpenEdge {
    CfgEdge edge;
    BlockId target; /* NO_BLOCK if the variable says where each lane goes. */
    struct OpenEdge *next;
} OpenEdge;

/* A block with all that it dominates. */
typedef struct {
    OpenEdge *first, *last; /* The edges that leave it, among some that have come to lie inside. */
    uint32_t escape_count;  /* Of the original edges that leave it. */
    BlockId farthest;       /* The last of their targets, and how many go there. */
    uint32_t farthest_count;
    bool is_mixed; /* Lanes may leave for different targets. */
} Region;

typedef struct {
    BlockId block;
    BlockId targets[2];
} Detour;

typedef struct {
    Function *function;
    Arena *arena;
    const DominatorTree *dominators, *post_dominators;
    const Uniformity *uniformity; /* NULL if all branches count as divergent. */
    Region *regions;              /* By block. */
    uint32_t *edges_in;           /* By block: its forward edges, as they were. */
    BitSet rerouted;              /* The blocks that lost an edge to a Flow block. */
    Vec(Detour) detours;          /* Blocks that set the variable, by the targets of their edges. */
    IdVec detour_numbers;         /* By block: its index there + 1. */
    IdVec guards, flows;
} Structurizer;

static bool is_forward_edge(const Structurizer *structurizer, BlockId from, BlockId to)
{
    return !dominates(structurizer->dominators, to, from);
}

/* ---- Regions ---- */

static void add_escapes(const Structurizer *structurizer, Region *region, uint32_t count, BlockId farthest,
                        uint32_t farthest_count)
{
    const DominatorNode *nodes = structurizer->dominators->nodes;
    region->escape_count += count;
    if (!count || (region->farthest && nodes[farthest].enter < nodes[region->farthest].enter))
        return;
    region->farthest_count = farthest_count + (farthest == region->farthest ? region->farthest_count : 0);
    region->farthest = farthest;
}

static void count_escapes(const Structurizer *structurizer, BlockId block)
{
    const DominatorNode *nodes = structurizer->dominators->nodes;
    Region *region = &structurizer->regions[block];
    IdSpan successors = successors_of(structurizer->function, block);
    for_each (successor, &successors)
        add_escapes(structurizer, region, is_forward_edge(structurizer, block, *successor), *successor, 1);
    for (BlockId child = nodes[block].first_child; child; child = nodes[child].next_sibling) {
        const Region *inner = &structurizer->regions[child];
        add_escapes(structurizer, region, inner->escape_count, inner->farthest, inner->farthest_count);
        region->escape_count -= structurizer->edges_in[child];
    }
}

static void append_edges(Region *region, OpenEdge *first, OpenEdge *last)
{
    if (!first)
        return;
    *(region->first ? &region->last->next : &region->first) = first;
    region->last = last;
}

static void add_open_edge(const Structurizer *structurizer, Region *region, CfgEdge edge, BlockId target)
{
    OpenEdge *open = arena_copy(structurizer->arena, &(OpenEdge){edge, target, NULL}, sizeof(OpenEdge));
    append_edges(region, open, open);
}

static void adopt_region(const Structurizer *structurizer, Region *region, BlockId child)
{
    const Region *inner = &structurizer->regions[child];
    append_edges(region, inner->first, inner->last);
    region->is_mixed |= inner->is_mixed;
}

/* ---- Flow blocks ---- */

/* It jumps to itself until it is given a target. */
static BlockId add_flow(Structurizer *structurizer, BlockId after)
{
    Function *function = structurizer->function;
    Builder builder = plain_builder(function, NO_VALUE);
    position_at_end(&builder, add_block(function, after, intern_string(function->module, TEXT("Flow"))));
    build_jump(&builder, builder.block);
    vec_push(structurizer->arena, &structurizer->flows, builder.block);
    return builder.block;
}

static void redirect(const Structurizer *structurizer, CfgEdge edge, BlockId to)
{
    set_target(structurizer->function, terminator_of(structurizer->function, edge.from), edge.index, to);
}

static Detour *detour_at(Structurizer *structurizer, BlockId block)
{
    vec_cover(structurizer->arena, &structurizer->detour_numbers, block + 1);
    if (!structurizer->detour_numbers.items[block]) {
        vec_push(structurizer->arena, &structurizer->detours, (Detour){.block = block});
        structurizer->detour_numbers.items[block] = structurizer->detours.count;
    }
    return &structurizer->detours.items[structurizer->detour_numbers.items[block] - 1];
}

static void send_to_flow(Structurizer *structurizer, CfgEdge edge, BlockId target, BlockId flow)
{
    redirect(structurizer, edge, flow);
    if (!target)
        return;
    detour_at(structurizer, edge.from)->targets[edge.index] = target;
    bitset_add(&structurizer->rerouted, target);
}

/* Gathers the edges that leave a region in a new block, which jumps to `flow`. */
static void close_region(Structurizer *structurizer, BlockId top, BlockId flow)
{
    const Region *region = &structurizer->regions[top];
    BlockId end = add_flow(structurizer, region->last->edge.from);
    for (const OpenEdge *open = region->first; open; open = open->next)
        if (!open->target || !dominates(structurizer->dominators, top, open->target))
            send_to_flow(structurizer, open->edge, open->target, end);
    redirect(structurizer, (CfgEdge){end, 0}, flow);
    move_block(structurizer->function, flow, end);
}

/* Makes the Flow block `at` enter a region by one of its edges, and returns the Flow block where the other rejoins. */
static BlockId add_conditional_region(Structurizer *structurizer, BlockId at, Value condition, uint32_t side,
                                      BlockId top)
{
    BlockId flow = add_flow(structurizer, at);
    set_operands(structurizer->function, terminator_of(structurizer->function, at), IDS(condition),
                 side == 0 ? IDS(top, flow) : IDS(flow, top));
    close_region(structurizer, top, flow);
    return flow;
}

/* Returns the Flow block where the two sides of the branch meet. */
static BlockId join_sides(Structurizer *structurizer, BlockId block)
{
    Function *function = structurizer->function;
    BlockId sides[] = {successors_of(function, block).items[0], successors_of(function, block).items[1]};
    BlockId flow = add_flow(structurizer, block);
    if (!structurizer->uniformity && structurizer->edges_in[sides[0]] == 1 && structurizer->edges_in[sides[1]] == 1) {
        close_region(structurizer, sides[0], flow);
        redirect(structurizer, (CfgEdge){block, 1}, flow);
        detour_at(structurizer, block);
        return add_conditional_region(structurizer, flow, branch_condition(function, terminator_of(function, block)), 1,
                                      sides[1]);
    }
    for (uint32_t i = 0; i < 2; i++) {
        if (structurizer->edges_in[sides[i]] == 1)
            close_region(structurizer, sides[i], flow);
        else
            send_to_flow(structurizer, (CfgEdge){block, i}, sides[i], flow);
    }
    return flow;
}

static bool post_dominates(const Structurizer *structurizer, BlockId later, BlockId block)
{
    return dominates(structurizer->post_dominators, later, block);
}

static void structure_branch(Structurizer *structurizer, BlockId block)
{
    const DominatorNode *nodes = structurizer->dominators->nodes;
    Region *region = &structurizer->regions[block];
    BlockId at = join_sides(structurizer, block);
    for (BlockId child = nodes[block].first_child; child; child = nodes[child].next_sibling) {
        if (structurizer->edges_in[child] == 1)
            continue;
        if (post_dominates(structurizer, child, block)) {
            redirect(structurizer, (CfgEdge){at, 0}, child);
            adopt_region(structurizer, region, child);
            return;
        }
        vec_push(structurizer->arena, &structurizer->guards, at);
        at = add_conditional_region(structurizer, at, TRUE_VALUE, 0, child);
    }
    region->is_mixed = region->escape_count != region->farthest_count;
    if (!region->is_mixed)
        redirect(structurizer, (CfgEdge){at, 0}, region->farthest);
    add_open_edge(structurizer, region, (CfgEdge){at, 0}, region->is_mixed ? NO_BLOCK : region->farthest);
}

static void visit(Structurizer *structurizer, BlockId block)
{
    Function *function = structurizer->function;
    const DominatorNode *nodes = structurizer->dominators->nodes;
    count_escapes(structurizer, block);
    IdSpan successors = successors_of(function, block);
    bool forks = successors.count == 2 && is_forward_edge(structurizer, block, successors.items[0]) &&
                 is_forward_edge(structurizer, block, successors.items[1]);
    bool is_uniform =
        structurizer->uniformity && !is_divergent(structurizer->uniformity, terminator_of(function, block));
    if (successors.count == 2 && is_uniform)
        mark_branch_uniform(function, terminator_of(function, block));
    bool needs_structure = forks && !is_uniform;
    for (BlockId child = nodes[block].first_child; child; child = nodes[child].next_sibling)
        needs_structure |= structurizer->regions[child].is_mixed && !post_dominates(structurizer, child, block);
    if (needs_structure) {
        structure_branch(structurizer, block);
        return;
    }
    Region *region = &structurizer->regions[block];
    for (uint32_t i = 0; i < successors.count; i++)
        if (is_forward_edge(structurizer, block, successors.items[i]))
            add_open_edge(structurizer, region, (CfgEdge){block, i}, successors.items[i]);
    for (BlockId child = nodes[block].first_child; child; child = nodes[child].next_sibling)
        adopt_region(structurizer, region, child);
}

/* ---- Values ---- */

static Value number_of(const Structurizer *structurizer, BlockId target)
{
    return int_constant(structurizer->function->module, I32_TYPE, structurizer->dominators->nodes[target].order_index);
}

static Value finish_detour(const Structurizer *structurizer, const Detour *detour)
{
    Function *function = structurizer->function;
    BlockId first = detour->targets[0], second = detour->targets[1];
    if (!first || !second)
        return first || second ? number_of(structurizer, first ? first : second)
                               : poison_constant(function->module, I32_TYPE);
    Value branch = terminator_of(function, detour->block);
    Builder builder = plain_builder(function, branch);
    Value number = build_select(&builder, branch_condition(function, branch), number_of(structurizer, first),
                                number_of(structurizer, second));
    drop_branch_condition(function, detour->block);
    return number;
}

static void build_guards(Structurizer *structurizer, SsaUpdater *updater)
{
    Function *function = structurizer->function;
    ssa_start(updater, I32_TYPE, intern_string(function->module, TEXT("next")));
    for_each (detour, &structurizer->detours)
        ssa_define(updater, detour->block, finish_detour(structurizer, detour));
    for_each (guard, &structurizer->guards) {
        Value next = ssa_value_at_start(updater, *guard), branch = terminator_of(function, *guard);
        Builder builder = plain_builder(function, branch);
        Value wanted = number_of(structurizer, targets_of(function, branch).items[0]);
        set_operand(function, branch, 0, build_compare(&builder, ICMP_EQ, next, wanted));
    }
}

static void mend_carrier(SsaUpdater *updater, const DominatorTree *dominators, const IdVec *phis)
{
    Function *function = updater->function;
    TypeId type = type_of(function, phis->items[0]);
    ssa_start(updater, type, name_of(function, phis->items[0]));
    for_each (phi, phis)
        ssa_define(updater, immediate_dominator(dominators, block_of(function, *phi)),
                   poison_constant(function->module, type));
    for_each (phi, phis) {
        for (uint32_t i = operands_of(function, *phi).count; i-- > 0;) {
            ssa_define(updater, phi_blocks(function, *phi).items[i], operand(function, *phi, i));
            remove_phi_entry(function, *phi, i);
        }
    }
    for_each (phi, phis) {
        BlockId block = block_of(function, *phi);
        for (uint32_t i = 0; i < predecessors_of(function, block).count; i++) {
            BlockId from = predecessors_of(function, block).items[i];
            add_phi_entry(function, *phi, ssa_value_at_end(updater, from), from);
        }
    }
}

static void mend_phis(const Structurizer *structurizer, SsaUpdater *updater)
{
    IdVec phis = {0};
    for_each (block, &structurizer->dominators->order)
        if (bitset_contains(&structurizer->rerouted, *block))
            for_each_phi (phi, structurizer->function, *block)
                vec_push(structurizer->arena, &phis, phi);
    Carriers carriers = assign_carriers(structurizer->function, structurizer->arena, SPAN_OF(&phis));
    for_each (carrier, &carriers)
        mend_carrier(updater, structurizer->dominators, carrier);
}

/* Most Flow blocks turn out to be the end of the block before them, or the start of the block after. */
static void merge_flows(const Structurizer *structurizer)
{
    Function *function = structurizer->function;
    for_each (flow, &structurizer->flows) {
        if (block_at(function, *flow)->is_erased)
            continue;
        BlockId next = jump_target(function, *flow);
        if (can_merge_into_predecessor(function, *flow)) {
            merge_into_predecessor(function, *flow);
        } else if (next && next < structurizer->dominators->block_count && can_merge_into_predecessor(function, next)) {
            StringId name = block_at(function, next)->name;
            merge_into_predecessor(function, next);
            block_at(function, *flow)->name = name;
        }
    }
}

static void nest_branches(Pass *pass, const Uniformity *uniformity)
{
    Function *function = pass->function;
    const DominatorTree *tree = get_dominators(pass->analyses);
    Structurizer structurizer = {
        function,
        pass->scratch,
        tree,
        get_post_dominators(pass->analyses),
        uniformity,
        .regions = arena_zeroed(pass->scratch, function->block_count, sizeof(Region)),
        .edges_in = arena_zeroed(pass->scratch, function->block_count, sizeof(uint32_t)),
        .rerouted = bitset_new(pass->scratch, function->block_count),
    };
    for_each (block, &tree->order) {
        IdSpan predecessors = predecessors_of(function, *block);
        for_each (from, &predecessors)
            structurizer.edges_in[*block] += is_forward_edge(&structurizer, *from, *block);
    }
    for (uint32_t i = tree->preorder.count; i-- > 0;)
        visit(&structurizer, tree->preorder.items[i]);

    SsaUpdater updater = {.function = function, .scratch = pass->scratch};
    build_guards(&structurizer, &updater);
    mend_phis(&structurizer, &updater);
    merge_flows(&structurizer);
}

/* ---- Preparation ---- */

static bool can_structurize(const Function *function)
{
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            const Inst *described = inst_at(function, inst);
            Opcode opcode = described->opcode;
            bool is_plain_end = opcode == OP_RET || opcode == OP_BR || opcode == OP_SWITCH || opcode == OP_UNREACHABLE;
            if ((is_terminator_opcode(opcode) && !is_plain_end) || described->type == TOKEN_TYPE ||
                (opcode == OP_CALL && described->tail_kind == TAIL_MUST) ||
                intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_DEOPTIMIZE)
                return false;
        }
    return true;
}

static void fold_idle_branches(Function *function)
{
    for_each_block (block, function) {
        IdSpan successors = successors_of(function, block);
        if (successors.count == 2 && successors.items[0] == successors.items[1])
            fold_to_jump(function, block, successors.items[0]);
    }
}

/* Gives each loop, which is tested at its bottom, a preheader and an exit of its own. */
static void isolate_loops(Pass *pass)
{
    Function *function = pass->function;
    const LoopForest *forest = get_loops(pass->analyses);
    BlockId *latches = arena_array(pass->scratch, forest->count, sizeof *latches);
    for (LoopId loop = 1; loop < forest->count; loop++)
        latches[loop] = loop_latch(function, forest, loop);
    for (LoopId loop = 1; loop < forest->count; loop++) {
        BlockId header = forest->loops[loop].header, latch = latches[loop];
        CfgEdge exit = {latch, successors_of(function, latch).items[0] == header};
        if (!single_predecessor(function, edge_target(function, exit)))
            split_edge(function, latch, exit.index);
        IdSpan predecessors = predecessors_of(function, header);
        IdVec entries = {0};
        for_each (from, &predecessors)
            if (*from != latch)
                vec_push(pass->scratch, &entries, *from);
        if (entries.count > 1 || !jump_target(function, entries.items[0]))
            split_predecessors(function, pass->scratch, header, SPAN_OF(&entries),
                               derived_name(pass->module, block_at(function, header)->name, ".preheader"));
    }
}

StructureResult structurize(Pass *pass, bool keeps_uniform)
{
    Function *function = pass->function;
    if (successors_of(function, function->entry).count == 0 ||
        (keeps_uniform && !compute_uniformity(pass->analyses, pass->scratch).has_divergent_branch))
        return STRUCTURE_NOT_NEEDED;
    if (!can_structurize(function))
        return STRUCTURE_IMPOSSIBLE;
    remove_unreached_blocks(pass);
    run_lower_switch(pass);
    fold_idle_branches(function);
    run_fix_irreducible(pass);
    if (get_loops(pass->analyses)->count > 1) {
        close_loops(pass);
        if (find_unclosed_value(pass))
            return STRUCTURE_IMPOSSIBLE;
        test_loops_at_bottom(pass);
        isolate_loops(pass);
    }
    unify_function_exits(function, pass->scratch);
    remove_lone_phis(function);
    Uniformity uniformity = keeps_uniform ? compute_uniformity(pass->analyses, pass->scratch) : (Uniformity){0};
    nest_branches(pass, keeps_uniform ? &uniformity : NULL);
    return STRUCTURE_MADE;
}

bool run_structurize_cfg(Pass *pass)
{
    bool keeps_uniform =
        pass_setting(pass, "skip-uniform-regions", pass_setting(pass, "structurizecfg-skip-uniform-regions", false));
    uint32_t cfg_version = pass->function->cfg_version, value_count = pass->function->value_count;
    return structurize(pass, keeps_uniform) == STRUCTURE_MADE || pass->function->cfg_version != cfg_version ||
           pass->function->value_count != value_count;
}
