/* Gives a phi that arrives in memory the slot of its inputs, wherever they are never live together, so that its edges
 * need no copies. */
#include "codegen/allocate/allocator.h"
#include <stdlib.h>

enum { COMPARISONS_PER_SEGMENT = 256 };

typedef struct {
    VReg phi, input;
    float frequency;
    uint32_t rank;
} Pair;

/* The segments of the values that share a slot, as a list. */
typedef struct {
    uint32_t first, last, count;
} Group;

typedef struct {
    Allocator *allocator;
    Group *groups;  /* By slot, from first_slot. */
    uint32_t *next; /* By segment. */
    int64_t budget;
} Coalescer;

uint32_t slot_leader(const Allocator *allocator, uint32_t slot)
{
    while (slot - allocator->first_slot < allocator->slot_leader_count &&
           allocator->slot_leaders[slot - allocator->first_slot] != slot)
        slot = allocator->slot_leaders[slot - allocator->first_slot];
    return slot;
}

static bool interferes(Coalescer *coalescer, const Group *group, uint32_t other_slot)
{
    const Allocator *allocator = coalescer->allocator;
    for (uint32_t i = 0, index = group->first; i < group->count; i++, index = coalescer->next[index]) {
        const Segment *own = &allocator->segments.items[index];
        Slice neighbours = allocator->blocks[own->block].segments;
        if ((coalescer->budget -= neighbours.count) < 0)
            return true;
        const Segment *other = &allocator->segments.items[neighbours.first];
        for (const Segment *end = other + neighbours.count; other < end; other++)
            if (own->start < other->end && other->start < own->end &&
                slot_leader(allocator, vreg_info(allocator->machine, other->value)->slot) == other_slot)
                return true;
    }
    return false;
}

static void try_to_join(Coalescer *coalescer, uint32_t small, uint32_t large)
{
    Allocator *allocator = coalescer->allocator;
    Group *joining = &coalescer->groups[small - allocator->first_slot];
    Group *joined = &coalescer->groups[large - allocator->first_slot];
    if (joining->count > joined->count) {
        SWAP(small, large);
        SWAP(joining, joined);
    }
    const FrameObject *frame = allocator->machine->frame.items;
    if (small == large || frame[small].size != frame[large].size || joining->count == 0 ||
        interferes(coalescer, joining, large))
        return;
    coalescer->next[joined->last] = joining->first;
    joined->last = joining->last;
    joined->count += joining->count;
    allocator->slot_leaders[small - allocator->first_slot] = large;
}

static void list_segments(Coalescer *coalescer)
{
    Allocator *allocator = coalescer->allocator;
    coalescer->groups = arena_zeroed(allocator->scratch, allocator->slot_leader_count, sizeof(Group));
    coalescer->next = arena_array(allocator->scratch, allocator->segments.count, sizeof(uint32_t));
    for (uint32_t index = 0; index < allocator->segments.count; index++) {
        uint32_t slot = vreg_info(allocator->machine, allocator->segments.items[index].value)->slot;
        if (slot < allocator->first_slot)
            continue;
        Group *group = &coalescer->groups[slot - allocator->first_slot];
        *(group->count++ ? &coalescer->next[group->last] : &group->first) = index;
        group->last = index;
    }
}

static int hottest_first(const void *left, const void *right)
{
    const Pair *a = left, *b = right;
    return a->frequency != b->frequency ? (a->frequency > b->frequency ? -1 : 1) : (a->rank < b->rank ? -1 : 1);
}

static bool has_known_range(const Variable *variable)
{
    return variable->units && !variable->is_recipe && !variable->is_homeless && !variable->is_unused;
}

void coalesce_slots(Allocator *allocator)
{
    MFunction *machine = allocator->machine;
    Vec(Pair) pairs = {0};
    for_each (id, &allocator->order) {
        const MBlock *block = machine_block(machine, *id);
        for_each (phi, &block->phis) {
            if (phi->reg != NO_REGISTER || !has_known_range(&allocator->variables[phi->result]))
                continue;
            slot_of(allocator, phi->result);
            for (uint32_t i = 0; i < block->predecessors.count; i++) {
                if (!has_known_range(&allocator->variables[phi->inputs[i]]))
                    continue;
                slot_of(allocator, phi->inputs[i]);
                float frequency = machine_block(machine, block->predecessors.items[i])->frequency;
                vec_push(allocator->scratch, &pairs, (Pair){phi->result, phi->inputs[i], frequency, pairs.count});
            }
        }
    }
    if (pairs.count == 0)
        return;
    qsort(pairs.items, pairs.count, sizeof(Pair), hottest_first);

    allocator->slot_leader_count = machine->frame.count - allocator->first_slot;
    allocator->slot_leaders = arena_array(allocator->scratch, allocator->slot_leader_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < allocator->slot_leader_count; i++)
        allocator->slot_leaders[i] = allocator->first_slot + i;
    Coalescer coalescer = {allocator, .budget = (int64_t)COMPARISONS_PER_SEGMENT * allocator->segments.count};
    list_segments(&coalescer);
    for_each (pair, &pairs)
        try_to_join(&coalescer, slot_of(allocator, pair->input), slot_of(allocator, pair->phi));
}
