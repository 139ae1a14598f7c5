/* Merges the added code into the blocks, and lets slots that are needed at different times share their memory. */
#include "codegen/allocate/allocator.h"
#include <stdlib.h>

/* From the first to the last point at which a slot matters. A point is a block's place, then an instruction's index. */
typedef struct {
    uint64_t start, end;
    uint32_t slot;
} Span;

typedef struct {
    Allocator *allocator;
    Span *spans; /* By slot, from first_slot. */
    uint32_t slot_count;
} Rewriter;

enum { BLOCK_END = UINT32_MAX };

static void store_definition(Allocator *allocator, MInstVec *insts, VReg value, Register reg)
{
    if (reg != NO_REGISTER && allocator->variables[value].is_stored_at_def)
        vec_push(allocator->machine->arena, insts, make_spill(allocator, value, reg, slot_of(allocator, value)));
}

static void store_results(Allocator *allocator, MInstVec *insts, const MInst *inst)
{
    for_each_operand (operand, inst)
        if (is_def(*operand))
            store_definition(allocator, insts, operand->value, operand->reg);
}

/* Its phis, and the results of an invoke that goes on here. */
static void store_on_entry(Allocator *allocator, MInstVec *insts, BlockId id)
{
    const MBlock *block = machine_block(allocator->machine, id);
    for_each (phi, &block->phis)
        store_definition(allocator, insts, phi->result, phi->reg);
    const MBlock *before =
        block->predecessors.count == 1 ? machine_block(allocator->machine, block->predecessors.items[0]) : NULL;
    if (before && (before->successors.items[0].target == id || !block->is_landing_pad))
        store_results(allocator, insts, &vec_last(&before->insts));
}

static void take_insertions(Allocator *allocator, MInstVec *insts, Slice *slice, uint32_t before)
{
    for (; slice->count > 0 && allocator->insertions.items[slice->first].before == before;
         slice->first++, slice->count--) {
        const Insertion *insertion = &allocator->insertions.items[slice->first];
        if (!insertion->is_save || !allocator->variables[insertion->inst.operands->value].is_stored_at_def)
            vec_push(allocator->machine->arena, insts, insertion->inst);
    }
}

static void merge_into_block(Allocator *allocator, BlockId id)
{
    BlockState *state = &allocator->blocks[id];
    MBlock *block = machine_block(allocator->machine, id);
    MInstVec insts = {0};
    vec_reserve(allocator->machine->arena, &insts,
                block->insts.count + state->insertions.count + state->edge_code.count + 4 * state->stores_definitions);
    uint32_t top = block->insts.items->opcode == M_RECEIVE;
    for (uint32_t index = 0; index < block->insts.count; index++) {
        if (state->stores_definitions && index == top)
            store_on_entry(allocator, &insts, id);
        if (state->stores_definitions && index > 0)
            store_results(allocator, &insts, &block->insts.items[index - 1]);
        take_insertions(allocator, &insts, &state->insertions, index);
        take_insertions(allocator, &insts, &state->edge_code, index);
        vec_push(allocator->machine->arena, &insts, block->insts.items[index]);
    }
    block->insts = insts;
    state->mentions_slots = true;
}

/* ---- Sharing ---- */

static void extend(Rewriter *rewriter, uint32_t slot, uint32_t place, uint32_t index)
{
    const Allocator *allocator = rewriter->allocator;
    if (slot < allocator->first_slot)
        return;
    Span *span = &rewriter->spans[slot_leader(allocator, slot) - allocator->first_slot];
    span->start = min_unsigned(span->start, key_pair(place, index));
    span->end = max_unsigned(span->end, key_pair(place, index));
}

static void extend_value(Rewriter *rewriter, VReg value, uint32_t place, uint32_t index)
{
    if (value)
        extend(rewriter, vreg_info(rewriter->allocator->machine, value)->slot, place, index);
}

/* A block that splits an edge counts as the end of the block that the edge leaves. */
static uint32_t place_of(const Allocator *allocator, BlockId id)
{
    uint32_t place = allocator->blocks[id].place;
    return place ? place : allocator->blocks[machine_block(allocator->machine, id)->predecessors.items[0]].place;
}

static void extend_over_block(Rewriter *rewriter, BlockId id)
{
    const Allocator *allocator = rewriter->allocator;
    const MBlock *block = machine_block(allocator->machine, id);
    const BlockState *state = &allocator->blocks[id];
    uint32_t place = place_of(allocator, id);
    for (uint32_t i = 0; i < state->entries.count; i++) {
        extend_value(rewriter, entries_of(allocator, id)[i].value, place, 0);
        extend_value(rewriter, entries_of(allocator, id)[i].value, place, BLOCK_END);
    }
    for_each (phi, &block->phis)
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            uint32_t from = place_of(allocator, block->predecessors.items[i]);
            extend_value(rewriter, phi->inputs[i], from, BLOCK_END);
            if (phi->reg == NO_REGISTER)
                extend_value(rewriter, phi->result, from, BLOCK_END);
        }
    for (uint32_t i = 0; state->mentions_slots && i < block->insts.count; i++)
        if (block->insts.items[i].reference.kind == REFERS_TO_FRAME)
            extend(rewriter, block->insts.items[i].reference.index, place, state->place ? i : BLOCK_END);
}

static int by_start(const void *left, const void *right)
{
    const Span *a = left, *b = right;
    return a->start != b->start ? (a->start < b->start ? -1 : 1) : (a->slot < b->slot ? -1 : 1);
}

static int by_end(const void *left, const void *right)
{
    const Span *a = left, *b = right;
    return a->end != b->end ? (a->end < b->end ? -1 : 1) : (a->slot < b->slot ? -1 : 1);
}

static uint64_t shape_key(const FrameObject *object)
{
    return key_pair(object->class, (uint32_t)object->size);
}

/* Returns, from first_slot on, the slot whose memory each one takes; 0 for one that is never needed. */
static uint32_t *share_slots(Rewriter *rewriter)
{
    Allocator *allocator = rewriter->allocator;
    const FrameObject *frame = allocator->machine->frame.items;
    uint32_t count = 0, first = allocator->first_slot;
    for (uint32_t i = 0; i < rewriter->slot_count; i++)
        if (rewriter->spans[i].end)
            rewriter->spans[count++] = rewriter->spans[i];
    Span *starting = rewriter->spans, *ending = arena_copy(allocator->scratch, starting, count * sizeof(Span));
    qsort(starting, count, sizeof(Span), by_start);
    qsort(ending, count, sizeof(Span), by_end);

    uint32_t *hosts = arena_zeroed(allocator->scratch, rewriter->slot_count, sizeof *hosts);
    uint32_t *next_vacant = arena_array(allocator->scratch, rewriter->slot_count, sizeof *next_vacant);
    Map vacant = {0};
    for (const Span *span = starting; span < starting + count; span++) {
        for (; ending->end < span->start && !allocator->machine->returns_twice; ending++) {
            uint32_t host = hosts[ending->slot - first];
            uint32_t *list = map_slot(allocator->scratch, &vacant, shape_key(&frame[host]));
            next_vacant[host - first] = *list;
            *list = host;
        }
        uint32_t *list = map_slot(allocator->scratch, &vacant, shape_key(&frame[span->slot]));
        hosts[span->slot - first] = *list ? *list : span->slot;
        if (*list)
            *list = next_vacant[*list - first];
    }
    return hosts;
}

static void settle_slots(Allocator *allocator)
{
    MFunction *machine = allocator->machine;
    uint32_t first = allocator->first_slot, count = machine->frame.count - first;
    Rewriter rewriter = {allocator, arena_array(allocator->scratch, count, sizeof(Span)), count};
    for (uint32_t i = 0; i < count; i++)
        rewriter.spans[i] = (Span){UINT64_MAX, 0, first + i};
    for_each (id, &machine->order)
        extend_over_block(&rewriter, *id);
    for (VReg value = 1; value < machine->vregs.count; value++)
        if (allocator->variables[value].is_homeless) {
            extend_value(&rewriter, value, 0, 0);
            extend_value(&rewriter, value, UINT32_MAX, 0);
        }

    const uint32_t *hosts = share_slots(&rewriter);
    for_each (id, &machine->order)
        if (allocator->blocks[*id].mentions_slots)
            for_each (inst, &machine_block(machine, *id)->insts)
                if (inst->reference.kind == REFERS_TO_FRAME && inst->reference.index >= first)
                    inst->reference.index = hosts[slot_leader(allocator, inst->reference.index) - first];
    for_each (info, &machine->vregs)
        if (info->slot >= first)
            info->slot = hosts[slot_leader(allocator, info->slot) - first];
    for (uint32_t i = 0; i < count; i++)
        if (hosts[i] != first + i)
            machine->frame.items[first + i] = (FrameObject){.kind = FRAME_SPILL};
}

void rewrite_blocks(Allocator *allocator)
{
    MFunction *machine = allocator->machine;
    for (VReg value = 1; value < machine->vregs.count; value++) {
        const Variable *variable = &allocator->variables[value];
        if (!variable->is_stored_at_def || !variable->block)
            continue;
        allocator->blocks[variable->block].stores_definitions = true;
        const MBlock *block = machine_block(machine, variable->block);
        const MInst *last = &vec_last(&block->insts);
        if (last->operand_count > 0 && is_def(last->operands[0]))
            for_each (edge, &block->successors)
                allocator->blocks[edge->target].stores_definitions = true;
    }
    for_each (id, &machine->order) {
        const BlockState *state = &allocator->blocks[*id];
        if (state->insertions.count > 0 || state->edge_code.count > 0 || state->stores_definitions)
            merge_into_block(allocator, *id);
    }
    if (machine->frame.count > allocator->first_slot)
        settle_slots(allocator);
}
