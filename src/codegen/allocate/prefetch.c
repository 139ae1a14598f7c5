/* Hints for walks of huge functions, whose edges may lead anywhere in memory. Each level of pointers is asked for a few
 * blocks after the one that leads to it, so that no hint has to wait. */
#include "ir/prefetch.h"
#include "codegen/allocate/allocator.h"

enum { STRIDE = 3, LEVELS = 3, MOST_EDGES = 4, MOST_VALUES = 16 };

static void prefetch_block(const Allocator *allocator, BlockId id)
{
    prefetch_bytes(machine_block(allocator->machine, id), sizeof(MBlock));
    prefetch_bytes(&allocator->blocks[id], sizeof(BlockState));
}

static void prefetch_value(const Allocator *allocator, VReg value)
{
    __builtin_prefetch(&allocator->variables[value]);
    __builtin_prefetch(&allocator->variables[value].peril);
    __builtin_prefetch(vreg_info(allocator->machine, value));
}

static void prefetch_target(const Allocator *allocator, Edge edge, uint32_t level)
{
    const MBlock *target = machine_block(allocator->machine, edge.target);
    if (level == 0) {
        prefetch_block(allocator, edge.target);
    } else if (level == 1 && target->phis.count) {
        prefetch_bytes(target->phis.items, target->phis.count * sizeof(MPhi));
        __builtin_prefetch(allocator->incoming + allocator->blocks[edge.target].first_incoming);
        if (allocator->entries)
            prefetch_bytes(entries_of(allocator, edge.target), target->phis.count * sizeof(Entry));
    } else {
        for (uint32_t i = 0; i < target->phis.count && i < MOST_VALUES; i++)
            __builtin_prefetch(&target->phis.items[i].inputs[edge.index]);
    }
}

static void prefetch_source(const Allocator *allocator, BlockId source, uint32_t level)
{
    if (level == 0) {
        prefetch_block(allocator, source);
        return;
    }
    uint32_t count = allocator->blocks[source].leaving.count;
    if (level == 1 && count) {
        __builtin_prefetch(machine_block(allocator->machine, source)->successors.items);
        prefetch_bytes(leaving_of(allocator, source), count * sizeof(Resident));
    }
    for (uint32_t i = 0; level == 2 && i < count && i < MOST_VALUES; i++)
        prefetch_value(allocator, leaving_of(allocator, source)[i].value);
}

void prefetch_across_edges(const Allocator *allocator, uint32_t place, int32_t direction, EdgeEnd end)
{
    for (uint32_t level = 0; level < LEVELS; level++) {
        uint32_t ahead = place + (uint32_t)direction * (LEVELS - level) * STRIDE;
        if (ahead >= allocator->order.count)
            return;
        const MBlock *block = machine_block(allocator->machine, allocator->order.items[ahead]);
        for (uint32_t i = 0; end == EDGE_TARGETS && i < block->successors.count && i < MOST_EDGES; i++)
            prefetch_target(allocator, block->successors.items[i], level);
        for (uint32_t i = 0; end == EDGE_SOURCES && i < block->predecessors.count && i < MOST_EDGES; i++)
            prefetch_source(allocator, block->predecessors.items[i], level);
    }
    count_as_effect();
}
