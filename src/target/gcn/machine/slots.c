/* Lets spill slots take each other's places. A slot is taken to be live from its first mention to its last in the order
 * of blocks, and through all of any loop that mentions it, unless it is filled and used up within one block. */
#include "target/gcn/machine/code.h"

typedef struct {
    uint32_t first, last;           /* Positions of instructions, from 1. */
    uint32_t loop_first, loop_last; /* The same, widened to outermost loops. */
    BlockId home;                   /* The one block that fills it and uses it, if there is one. */
    uint32_t next_starting, next_ending, next_free;
} Slot;

static void mention(const MFunction *machine, Slot *slot, const MInst *inst, BlockId block, uint32_t position)
{
    if (!slot->first) {
        bool fills = inst->opcode == M_SPILL && 4u * inst->form >= machine->frame.items[inst->reference.index].size;
        *slot = (Slot){.first = position, .loop_first = UINT32_MAX, .home = fills ? block : NO_BLOCK};
    }
    slot->last = position;
    slot->home = slot->home == block ? block : NO_BLOCK;
}

/* Returns the position after the last. */
static uint32_t find_mentions(const MFunction *machine, Slot *slots, Arena *arena)
{
    IdVec in_loop = {0};
    uint32_t position = 1, start = 1, outermost = 0;
    for (uint32_t place = 0; place < machine->order.count; place++) {
        BlockId id = machine->order.items[place];
        const MBlock *block = machine_block(machine, id);
        outermost = outermost ? outermost : block->loop;
        for_each (inst, &block->insts) {
            if (inst->opcode == M_SPILL || inst->opcode == M_RELOAD) {
                mention(machine, &slots[inst->reference.index], inst, id, position);
                vec_push(arena, &in_loop, inst->reference.index);
            }
            position++;
        }
        if (outermost && place + 1 < machine->order.count &&
            machine_loop_contains(machine, outermost, machine->order.items[place + 1]))
            continue;
        for_each (index, &in_loop) {
            Slot *slot = &slots[*index];
            slot->loop_first = (uint32_t)min_unsigned(slot->loop_first, outermost ? start : slot->first);
            slot->loop_last = outermost ? position : slot->last;
        }
        in_loop.count = outermost = 0;
        start = position;
    }
    return position;
}

void share_spill_slots(const MFunction *machine, uint32_t *owners, Arena *arena)
{
    Slot *slots = arena_zeroed(arena, machine->frame.count, sizeof *slots);
    uint32_t end = find_mentions(machine, slots, arena), free_slots[2][MOST_UNITS + 1] = {0};
    uint32_t *starting = arena_zeroed(arena, end + 1, sizeof *starting),
             *ending = arena_zeroed(arena, end + 1, sizeof *ending);
    for (uint32_t id = 1; id < machine->frame.count; id++) {
        Slot *slot = &slots[id];
        uint32_t *first = &starting[slot->home ? slot->first : slot->loop_first],
                 *last = &ending[slot->home ? slot->last : slot->loop_last];
        slot->next_starting = *first;
        slot->next_ending = *last;
        *first = *last = id;
    }
    for (uint32_t position = 1; position <= end; position++) {
        for (uint32_t id = starting[position]; id; id = slots[id].next_starting) {
            uint32_t *list = &free_slots[machine->frame.items[id].class][machine->frame.items[id].size / 4];
            owners[id] = *list;
            *list = slots[*list].next_free;
        }
        for (uint32_t id = ending[position]; id; id = slots[id].next_ending) {
            uint32_t *list = &free_slots[machine->frame.items[id].class][machine->frame.items[id].size / 4];
            slots[owners[id] ? owners[id] : id].next_free = *list;
            *list = owners[id] ? owners[id] : id;
        }
    }
}
