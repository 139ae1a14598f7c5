/* The region is all that one block dominates: the lowest block outside any cycle that dominates every need. Control
 * that leaves it can never come back, so no post-dominator is wanted: each way out gets an epilogue. */
#include "codegen/frame/shrink_wrap.h"
#include "support/graph_dominators.h"

enum { MOST_EXITS = 3 };

/* Of the function's calls, for a region to be worth the code of extra epilogues. */
static const float LARGEST_SHARE = 0.95f;

typedef struct {
    MFunction *machine;
    Arena *scratch;
    FrameNeeds needs;
    GraphDominators tree;
    FramedRegion region;
} Wrapper;

static GraphDominators machine_dominators(const MFunction *machine, Arena *arena)
{
    Vec(GraphEdge) edges = {0};
    vec_reserve(arena, &edges, 2 * machine->order.count);
    vec_push(arena, &edges, (GraphEdge){0, machine->order.items[0]});
    for_each (block, &machine->order)
        for_each (edge, &machine_block(machine, *block)->successors)
            vec_push(arena, &edges, (GraphEdge){*block, edge->target});
    return graph_dominators(arena, machine->blocks.count, edges.items, edges.count);
}

static bool can_hold_prologue(const MBlock *block)
{
    return !block->loop && !block->is_landing_pad && !block->is_address_taken;
}

/* Going up the tree, a block's subtree is known before its parent's. */
static BlockId find_start(const Wrapper *wrapper)
{
    const MFunction *machine = wrapper->machine;
    IdSpan order = wrapper->tree.order;
    const uint32_t *parents = wrapper->tree.parents;
    BlockId *lowest = arena_zeroed(wrapper->scratch, machine->blocks.count, sizeof *lowest),
            entry = machine->order.items[0];
    for (uint32_t i = order.count; i-- > 0 && order.items[i] != entry;) {
        BlockId block = order.items[i], parent = parents[block];
        if (lowest[block] != block && wrapper->needs.needs_frame(wrapper->needs.state, machine_block(machine, block)))
            lowest[block] = block;
        if (lowest[block])
            lowest[parent] = lowest[parent] ? parent : lowest[block];
        if (lowest[entry] == entry)
            return entry;
    }
    BlockId start = lowest[entry] ?: entry;
    while (start != entry && !can_hold_prologue(machine_block(machine, start)))
        start = parents[start];
    return start;
}

static void mark_region(Wrapper *wrapper)
{
    FramedRegion *region = &wrapper->region;
    region->blocks = bitset_new(wrapper->scratch, wrapper->machine->blocks.count + MOST_EXITS);
    bitset_add(&region->blocks, region->start);
    for_each (block, &wrapper->tree.order)
        if (bitset_contains(&region->blocks, wrapper->tree.parents[*block]))
            bitset_add(&region->blocks, *block);
}

/* The blocks just outside the region. False if one cannot be reached through an epilogue, or there are too many. */
static bool find_targets(const Wrapper *wrapper, IdVec *targets)
{
    const FramedRegion *region = &wrapper->region;
    for_each (block, &wrapper->machine->order) {
        if (!bitset_contains(&region->blocks, *block))
            continue;
        for_each (edge, &machine_block(wrapper->machine, *block)->successors) {
            const MBlock *target = machine_block(wrapper->machine, edge->target);
            if (edge->target == region->start)
                return false;
            if (bitset_contains(&region->blocks, edge->target) || span_contains(SPAN_OF(targets), edge->target))
                continue;
            if (target->is_landing_pad || target->is_address_taken || targets->count == MOST_EXITS)
                return false;
            vec_push(wrapper->scratch, targets, edge->target);
        }
    }
    return true;
}

static bool is_safe_after_epilogue(const Wrapper *wrapper, IdSpan targets)
{
    BitSet seen = bitset_new(wrapper->scratch, wrapper->machine->blocks.count);
    IdVec pending = {0};
    for_each (target, &targets)
        vec_push(wrapper->scratch, &pending, *target);
    while (pending.count) {
        BlockId id = vec_pop(&pending);
        const MBlock *block = machine_block(wrapper->machine, id);
        if (!bitset_add(&seen, id))
            continue;
        if (id == wrapper->region.start || wrapper->needs.may_outlive_frame(wrapper->needs.state, block))
            return false;
        for_each (edge, &block->successors)
            vec_push(wrapper->scratch, &pending, edge->target);
    }
    return true;
}

/* Sends every edge from the region to `target` through one new block. */
static BlockId add_exit(Wrapper *wrapper, BlockId target)
{
    MFunction *machine = wrapper->machine;
    BlockId exit = new_machine_block(machine, 0, 0);
    machine_block(machine, target)->predecessors.count = 0;
    machine_block(machine, target)->phis.count = 0;
    for_each (from, &machine->order) {
        MBlock *source = machine_block(machine, *from);
        for_each (edge, &source->successors) {
            if (edge->target != target)
                continue;
            if (bitset_contains(&wrapper->region.blocks, *from)) {
                edge->target = exit;
                machine_block(machine, exit)->frequency += source->frequency * edge->probability;
            }
            edge->index = machine_block(machine, edge->target)->predecessors.count;
            vec_push(machine->arena, &machine_block(machine, edge->target)->predecessors, *from);
        }
    }
    vec_push(machine->arena, &machine_block(machine, exit)->insts, (MInst){.opcode = M_JUMP});
    add_machine_edge(machine, exit, target, 1);
    vec_push(machine->arena, &machine->order, exit);
    bitset_add(&wrapper->region.blocks, exit);
    return exit;
}

FramedRegion shrink_wrap(MFunction *machine, FrameNeeds needs, Arena *scratch)
{
    FramedRegion whole = {.start = machine->order.items[0]};
    if (machine->order.count == 1 || machine->returns_twice ||
        needs.needs_frame(needs.state, machine_block(machine, whole.start)))
        return whole;
    Wrapper wrapper = {machine, scratch, needs, .tree = machine_dominators(machine, scratch)};
    wrapper.region.start = find_start(&wrapper);
    if (wrapper.region.start == whole.start)
        return whole;
    mark_region(&wrapper);
    IdVec targets = {0};
    if (!find_targets(&wrapper, &targets) || !is_safe_after_epilogue(&wrapper, SPAN_OF(&targets)) ||
        (targets.count && machine_block(machine, wrapper.region.start)->frequency > LARGEST_SHARE))
        return whole;
    for_each (target, &targets)
        vec_push(scratch, &wrapper.region.exits, add_exit(&wrapper, *target));
    return wrapper.region;
}
