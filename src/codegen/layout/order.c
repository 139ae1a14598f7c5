/* Orders blocks from the top down. A block is followed by its likeliest successor, unless much of that one's traffic is
 * still to come from elsewhere: so both arms of an `if` precede their join, and jumps stay short. A loop is finished
 * before anything outside it, and is then rotated to take the fewest jumps. Rare blocks wait until the end. */
#include "codegen/layout/internal.h"

static const float MOST_SHARE_TO_COME = 0.25f, RARE_SHARE = 1.0f / 512, JUMP_SAVING = 1.25f, LEAST_ROTATION_GAIN = 0.1f;
static const float LEAST_ALIGNED_FREQUENCY = 2;

typedef struct {
    BlockId previous, next;
    BlockId next_of_loop;  /* Among the placed blocks whose innermost loop is the same. */
    float inflow, to_come; /* Along edges other than back edges: all, and those from blocks that are not placed. */
    uint32_t edges_to_come;
    bool is_placed, is_postponed;
} Node;

typedef struct {
    IdVec reached, postponed; /* Stacks of blocks that belong here, and may have been placed since. */
    BlockId header, own_blocks;
    uint32_t outer; /* The loop that was being placed when this one began. */
    float frequency;
    bool is_open;
} Region;

typedef struct {
    MFunction *machine;
    const LayoutRules *rules;
    Arena *scratch;
    Node *nodes;     /* By block. Node 0 comes before the first. */
    Region *regions; /* By loop. */
    uint32_t loop;
    BlockId last, last_of_source;
    IdVec rare;
    bool aligns_loops;
} Placer;

static MBlock *block_by(const Placer *placer, BlockId id)
{
    return machine_block(placer->machine, id);
}

static bool is_back_edge(const Placer *placer, BlockId from, BlockId to)
{
    uint32_t loop = block_by(placer, to)->loop;
    return loop && placer->regions[loop].header == to && machine_loop_contains(placer->machine, loop, from);
}

/* The loop that places the block: a header is one step of the loop around its own. */
static uint32_t owner_of(const Placer *placer, BlockId id)
{
    uint32_t loop = block_by(placer, id)->loop;
    return loop && placer->regions[loop].header == id ? placer->machine->loops.items[loop].parent : loop;
}

static bool is_ready(const Placer *placer, BlockId id)
{
    const Node *node = &placer->nodes[id];
    return !node->edges_to_come || node->to_come <= MOST_SHARE_TO_COME * node->inflow;
}

static bool is_rare(const Placer *placer, BlockId id)
{
    return placer->nodes[id].inflow < RARE_SHARE * placer->regions[placer->loop].frequency;
}

static void link_blocks(Placer *placer, BlockId first, BlockId second)
{
    placer->nodes[first].next = second;
    placer->nodes[second].previous = first;
}

static void place(Placer *placer, BlockId id)
{
    const MBlock *block = block_by(placer, id);
    placer->nodes[id].is_placed = true;
    link_blocks(placer, placer->last, id);
    placer->last = id;
    placer->last_of_source = block->origin ? id : placer->last_of_source;
    Region *own = &placer->regions[block->loop];
    if (block->loop && own->header == id) {
        own->is_open = true;
        own->own_blocks = NO_BLOCK;
        own->outer = placer->loop;
        own->frequency = block->frequency;
        placer->loop = block->loop;
    }
    placer->nodes[id].next_of_loop = own->own_blocks;
    own->own_blocks = id;
    for (uint32_t i = block->successors.count; i-- > 0;) {
        const Edge *edge = &block->successors.items[i];
        Node *target = &placer->nodes[edge->target];
        if (target->is_placed)
            continue;
        target->edges_to_come--;
        target->to_come -= edge_frequency(block, edge);
        Region *owner = &placer->regions[owner_of(placer, edge->target)];
        vec_push(placer->scratch, &(owner->is_open ? owner : placer->regions)->reached, edge->target);
    }
}

/* How many successors, from the first, the block could fall through to. */
static uint32_t fall_through_count(const Placer *placer, const MBlock *block)
{
    if (ends_in_jump(block) ||
        (block->successors.count == 2 && placer->rules->is_two_way_branch(&vec_last(&block->insts))))
        return block->successors.count;
    return block->successors.count == 2 && block_by(placer, block->successors.items[1].target)->is_landing_pad;
}

/* Odds are mostly guesses, so it takes long ones to pass over a block that could follow at no cost to others. */
static float appeal_of(const Placer *placer, const Edge *edge)
{
    return edge->probability * (placer->nodes[edge->target].edges_to_come ? MOST_SHARE_TO_COME : 1);
}

static BlockId best_successor(const Placer *placer)
{
    const MBlock *block = block_by(placer, placer->last);
    const Edge *best = NULL;
    for (uint32_t i = 0, count = fall_through_count(placer, block); i < count; i++) {
        const Edge *edge = &block->successors.items[i];
        uint32_t owner = owner_of(placer, edge->target);
        bool belongs = owner == placer->loop || (!placer->loop && !placer->regions[owner].is_open);
        if (!placer->nodes[edge->target].is_placed && belongs && is_ready(placer, edge->target) &&
            (edge->probability > MOST_SHARE_TO_COME || !is_rare(placer, edge->target)) &&
            (!best || appeal_of(placer, edge) > appeal_of(placer, best)))
            best = edge;
    }
    return best ? best->target : NO_BLOCK;
}

/* The most recently reached block that is ready; or else, in a cycle that is no loop, one that never will be. */
static BlockId next_reached(Placer *placer)
{
    Region *region = &placer->regions[placer->loop];
    while (region->reached.count) {
        BlockId id = vec_pop(&region->reached);
        if (placer->nodes[id].is_placed)
            continue;
        if (is_ready(placer, id) && !is_rare(placer, id))
            return id;
        vec_push(placer->scratch, is_rare(placer, id) ? &placer->rare : &region->postponed, id);
        placer->nodes[id].is_postponed = !is_rare(placer, id);
    }
    BlockId following = placer->last_of_source + 1; /* The source's order is the best guess, and keeps code together. */
    if (following < placer->machine->blocks.count && placer->nodes[following].is_postponed &&
        !placer->nodes[following].is_placed && owner_of(placer, following) == placer->loop)
        return following;
    while (region->postponed.count) {
        BlockId id = vec_pop(&region->postponed);
        if (!placer->nodes[id].is_placed)
            return id;
    }
    return NO_BLOCK;
}

/* What is saved if `to` follows `from`. NO_BLOCK stands for the best block outside the current loop. */
static float saving(const Placer *placer, BlockId from, BlockId to)
{
    const MBlock *block = block_by(placer, from);
    float best = 0;
    for (uint32_t i = 0, count = fall_through_count(placer, block); i < count; i++) {
        const Edge *edge = &block->successors.items[i];
        bool is_wanted = to ? edge->target == to
                            : !placer->nodes[edge->target].is_placed &&
                                  !machine_loop_contains(placer->machine, placer->loop, edge->target);
        if (is_wanted && edge_frequency(block, edge) > best)
            best = edge_frequency(block, edge);
    }
    return ends_in_jump(block) ? JUMP_SAVING * best : best;
}

/* What is saved at both ends of the loop if it ends with `bottom`, less what is lost by cutting it there. */
static float worth_of_bottom(const Placer *placer, BlockId before, BlockId bottom)
{
    BlockId top = placer->nodes[bottom].next;
    return saving(placer, before, top) + saving(placer, bottom, NO_BLOCK) - saving(placer, bottom, top);
}

/* The loop runs from its header to the last block placed. It is closed to a ring, and cut after the best bottom: a
 * block of its own, or the one before such a block. */
static void close_loop(Placer *placer)
{
    Region *region = &placer->regions[placer->loop];
    BlockId before = placer->nodes[region->header].previous, bottom = placer->last;
    link_blocks(placer, placer->last, region->header);
    float best = worth_of_bottom(placer, before, bottom) + LEAST_ROTATION_GAIN * region->frequency;
    for (BlockId id = region->own_blocks; id; id = placer->nodes[id].next_of_loop) {
        BlockId candidates[] = {id, placer->nodes[id].previous};
        for (uint32_t i = 0; i < 1u + (block_by(placer, candidates[1])->loop != placer->loop); i++) {
            float worth = worth_of_bottom(placer, before, candidates[i]);
            if (worth > best) {
                best = worth;
                bottom = candidates[i];
            }
        }
    }
    link_blocks(placer, before, placer->nodes[bottom].next);
    placer->last = bottom;
    if (placer->aligns_loops && region->frequency >= LEAST_ALIGNED_FREQUENCY)
        block_by(placer, placer->nodes[before].next)->alignment = alignment_from_bytes(placer->rules->loop_alignment);
    region->is_open = false;
    placer->loop = region->outer;
}

static void place_from(Placer *placer, BlockId id)
{
    placer->regions[0].frequency = placer->last ? placer->nodes[id].inflow : 1;
    while (id) {
        place(placer, id);
        while (!(id = best_successor(placer) ?: next_reached(placer)) && placer->loop)
            close_loop(placer);
    }
}

static void count_inflow(Placer *placer)
{
    MFunction *machine = placer->machine;

    /* Where an empty header was skipped, the loop's first block stands in. */
    for_each (id, &machine->order) {
        Region *region = &placer->regions[block_by(placer, *id)->loop];
        region->header = region->header ?: *id;
    }
    for_each (id, &machine->order) {
        const MBlock *block = block_by(placer, *id);
        for_each (edge, &block->successors) {
            Node *target = &placer->nodes[edge->target];
            if (is_back_edge(placer, *id, edge->target))
                continue;
            target->edges_to_come++;
            target->to_come = target->inflow += edge_frequency(block, edge);
        }
    }
}

void order_blocks(Compilation *compilation, const LayoutRules *rules)
{
    MFunction *machine = compilation->machine;
    Placer placer = {machine,
                     rules,
                     compilation->scratch,
                     .nodes = arena_zeroed(compilation->scratch, machine->blocks.count, sizeof(Node)),
                     .regions = arena_zeroed(compilation->scratch, machine->loops.count, sizeof(Region)),
                     .aligns_loops =
                         compilation->level > 0 && rules->loop_alignment && !size_priority(compilation->pass)};
    placer.regions[0].is_open = true;
    count_inflow(&placer);
    place_from(&placer, machine->order.items[0]);
    for (uint32_t i = 0; i < placer.rare.count; i++)
        if (!placer.nodes[placer.rare.items[i]].is_placed)
            place_from(&placer, placer.rare.items[i]);
    for_each (id, &machine->order)
        if (!placer.nodes[*id].is_placed)
            place_from(&placer, *id);
    BlockId id = NO_BLOCK;
    for_each (slot, &machine->order)
        *slot = id = placer.nodes[id].next;
}
