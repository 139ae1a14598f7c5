/* Runs the steps of block layout, and tidies the graph between them. */
#include "codegen/layout/internal.h"
#include "support/bitset.h"

/* The first block from here on that does something. An endless loop of empty blocks keeps one of them. */
static BlockId destination_of(const MFunction *machine, BlockId *destinations, BlockId start)
{
    BlockId last = start;
    while (!destinations[last]) {
        destinations[last] = last;
        if (only_jumps(machine, last))
            last = machine_block(machine, last)->successors.items[0].target;
    }
    BlockId destination = destinations[last];
    for (BlockId id = start; id != last; id = machine_block(machine, id)->successors.items[0].target)
        destinations[id] = destination;
    return destination;
}

static void skip_empty_blocks(MFunction *machine, const LayoutRules *rules, Arena *scratch)
{
    BlockId *destinations = arena_zeroed(scratch, machine->blocks.count, sizeof *destinations);
    for_each (id, &machine->order) {
        MBlock *block = machine_block(machine, *id);
        for_each (edge, &block->successors)
            redirect_edge(machine, edge, destination_of(machine, destinations, edge->target));
        Edge *edges = block->successors.items;
        if (block->successors.count == 2 && edges[0].target == edges[1].target &&
            rules->is_two_way_branch(&vec_last(&block->insts))) {
            vec_last(&block->insts) = (MInst){.opcode = M_JUMP};
            block->successors.count = 1;
            edges[0].probability = 1;
        }
    }
    uint32_t count = 0;
    for_each (id, &machine->order)
        if (destination_of(machine, destinations, *id) == *id)
            machine->order.items[count++] = *id;
    machine->order.count = count;
}

/* For blocks that were copied into all that led to them. */
static void drop_unentered_blocks(MFunction *machine, Arena *scratch)
{
    BitSet entered = bitset_new(scratch, machine->blocks.count);
    for_each (id, &machine->order)
        for_each (edge, &machine_block(machine, *id)->successors)
            bitset_add(&entered, edge->target);
    uint32_t count = 0;
    for_each (id, &machine->order)
        if (bitset_contains(&entered, *id) || is_pinned(machine, *id))
            machine->order.items[count++] = *id;
    machine->order.count = count;
}

static void list_predecessors(MFunction *machine)
{
    for_each (id, &machine->order)
        machine_block(machine, *id)->predecessors.count = 0;
    for_each (id, &machine->order)
        for_each (edge, &machine_block(machine, *id)->successors) {
            IdVec *predecessors = &machine_block(machine, edge->target)->predecessors;
            edge->index = predecessors->count;
            vec_push(machine->arena, predecessors, *id);
        }
}

void lay_out_blocks(Compilation *compilation, const LayoutRules *rules)
{
    MFunction *machine = compilation->machine;
    if (machine->order.count == 1)
        return;
    bool may_share = compilation->level > 0 && rules->sharing_key;
    if (compilation->level > 0)
        skip_empty_blocks(machine, rules, compilation->scratch);
    if (may_share && merge_tails(compilation, rules))
        skip_empty_blocks(machine, rules, compilation->scratch);
    order_blocks(compilation, rules);
    if (may_share && !size_priority(compilation->pass) && duplicate_tails(compilation, rules))
        drop_unentered_blocks(machine, compilation->scratch);
    list_predecessors(machine);
}
