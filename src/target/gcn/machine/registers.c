/* Sets the allocator its budgets, and lays out the frame. A function gets all the registers that cost it no occupancy.
 * VGPRs spill to scratch memory, and SGPRs to the lanes of VGPRs. */
#include "codegen/allocate/allocate.h"
#include "codegen/frame/shared_slots.h"
#include "target/gcn/machine/code.h"
#include <stdlib.h>

enum {
    SPECIAL_SGPRS = 6, /* VCC, XNACK_MASK and FLAT_SCRATCH, which count toward occupancy. */
    SPARE_SGPRS = 6,   /* For constants, and for the alignment of tuples. */
    LEAST_LANE_REGISTERS = 2,
    FEWEST_FOR_CALLS = 64, /* VGPRs: those for arguments, and some that are preserved. */
    ROOM_ABOVE_ARGUMENTS = 16,
};

static void allocate_class(Compilation *compilation, uint8_t class)
{
    MFunction *machine = compilation->machine;
    uint32_t old_count = machine->order.count;
    allocate_registers(
        machine, (AllocationOptions){(uint8_t)(1 << class), .is_checked = compilation->options->verifies_machine_code},
        compilation->scratch);
    place_new_blocks(machine, old_count, compilation->scratch);
}

static bool can_hold_lanes(const GcnState *state, Register reg)
{
    return !state->has_calls || is_preserved_by_calls(reg);
}

/* Arguments and results must be able to stay where the convention has them. */
static uint32_t highest_fixed(const MFunction *machine, uint8_t class)
{
    uint32_t highest = 0;
    for_each (id, &machine->order) {
        const MInstVec *insts = &machine_block(machine, *id)->insts;
        const MInst *ends[] = {insts->items, &vec_last(insts)};
        for (uint32_t i = 0; i < 2; i++)
            for_each_operand (operand, ends[i])
                if (operand->is_fixed && vreg_info(machine, operand->value)->class == class)
                    highest = (uint32_t)max_unsigned(highest, operand->reg - machine->classes[class].first +
                                                                  units_of(machine, *operand));
    }
    return highest;
}

#define copy_items(arena, vec) \
    ((vec)->items = arena_copy(arena, (vec)->items, ((vec)->capacity = (vec)->count) * sizeof *(vec)->items))

/* A copy that allocating the original leaves alone. */
static MFunction unshared_copy(const MFunction *machine)
{
    MFunction copy = *machine;
    Arena *arena = machine->arena;
    copy_items(arena, &copy.blocks);
    copy_items(arena, &copy.order);
    copy_items(arena, &copy.vregs);
    copy_items(arena, &copy.frame);
    for_each (block, &copy.blocks) {
        copy_items(arena, &block->insts);
        copy_items(arena, &block->phis);
        copy_items(arena, &block->successors);
        copy_items(arena, &block->predecessors);
        for_each (inst, &block->insts)
            inst->operands = arena_copy(arena, inst->operands, inst->operand_count * sizeof(Operand));
    }
    return copy;
}

static void offer_vgprs(Compilation *compilation, uint32_t budget)
{
    const GcnState *state = gcn_state(compilation);
    MFunction *machine = compilation->machine;
    add_registers(&machine->allocatable, GCN_VGPR, budget);
    if (budget < state->vgpr_limit)
        return;
    uint32_t reserved = LEAST_LANE_REGISTERS + 2 * register_demand(machine, SGPRS, compilation->scratch) / GCN_LANES;
    for (Register reg = (Register)(GCN_VGPR + budget - 1); reserved > 0 && reg > PACKED_ITEM_IDS; reg--)
        if (can_hold_lanes(state, reg)) {
            remove_register(&machine->allocatable, reg);
            reserved--;
        }
    /* On gfx90a a 64-bit shift by the last register needs one more, which a whole workgroup may have no room for. */
    if (state->program.processor == GFX90A)
        remove_register(&machine->allocatable, (Register)(GCN_VGPR + budget - 1));
}

/* Tuples can fail to fit a budget that the demand fits. A wave fewer costs less than a spill, so it then tries again.
 */
void gcn_allocate_vgprs(Compilation *compilation)
{
    GcnState *state = gcn_state(compilation);
    MFunction *machine = compilation->machine;
    bool has_stack = state->has_calls || !state->program.is_entry;
    for (uint32_t reg = 0; reg < REGISTER_COUNT && has_stack; reg++)
        if (is_preserved_by_calls(reg))
            add_register(&machine->preserved, reg);
    uint32_t fixed = highest_fixed(machine, VGPRS);
    uint64_t least = has_stack ? FEWEST_FOR_CALLS : min_unsigned(align_up(fixed, 4) + ROOM_ABOVE_ARGUMENTS, MOST_VGPRS);
    state->vgpr_limit = (uint32_t)max_unsigned(state->vgpr_limit, least);
    uint32_t demand = (uint32_t)max_unsigned(register_demand(machine, VGPRS, compilation->scratch), fixed);
    uint32_t budget = state->has_calls ? state->vgpr_limit : vgprs_at_same_occupancy(compilation, demand);
    for (;; budget = vgprs_at_same_occupancy(compilation, (demand = budget) + 1)) {
        bool may_retry = budget < state->vgpr_limit && 2 * demand > budget;
        MFunction before = may_retry ? unshared_copy(machine) : *machine;
        offer_vgprs(compilation, budget);
        allocate_class(compilation, VGPRS);
        if (!may_retry || machine->frame.count == before.frame.count)
            break;
        *machine = before;
    }
    state->waves = gcn_occupancy(state->program.processor, budget, 0);
}

/* The inputs lie one after another, so their places are known only now that it is known whether scratch is one. */
static void place_kernel_inputs(Compilation *compilation, bool uses_scratch)
{
    static const uint32_t bits[INPUT_ITEM_X] = {
        GCN_INPUT_DISPATCH_POINTER, GCN_INPUT_QUEUE_POINTER, GCN_INPUT_ARGUMENT_POINTER, GCN_INPUT_DISPATCH_ID,
        GCN_INPUT_GROUP_X,          GCN_INPUT_GROUP_Y,       GCN_INPUT_GROUP_Z};
    GcnState *state = gcn_state(compilation);
    uint32_t *inputs = &state->program.needs.inputs;
    if (uses_scratch)
        *inputs |= GCN_INPUT_SCRATCH_DESCRIPTOR | GCN_INPUT_WAVE_OFFSET |
                   (state->has_calls || state->has_flat_scratch ? GCN_INPUT_FLAT_SCRATCH : 0);
    for (Input input = 0; input < INPUT_ITEM_X; input++)
        *inputs |= state->inputs[input] ? bits[input] : 0;
    MFunction *machine = compilation->machine;
    for_each_operand (operand, machine_block(machine, machine->order.items[0])->insts.items)
        for (Input input = 0; input < INPUT_ITEM_X; input++)
            if (is_def(*operand) && operand->value == state->inputs[input])
                operand->reg = gcn_input_register(*inputs, bits[input]) & 0x3ff;
}

static bool is_free_for_lanes(const Compilation *compilation, Register reg)
{
    return !has_register(&compilation->machine->written, reg) && can_hold_lanes(gcn_state(compilation), reg);
}

/* Whether so many SGPRs could be spilled that some would go to scratch memory. */
static bool may_run_out_of_lanes(const Compilation *compilation, uint32_t demand)
{
    int64_t lanes = 0;
    for (uint32_t reg = GCN_VGPR; reg < GCN_VGPR + gcn_state(compilation)->vgpr_limit; reg++)
        lanes += GCN_LANES * is_free_for_lanes(compilation, reg);
    for_each (value, &compilation->machine->vregs)
        lanes -= value->class == SGPRS ? value->units : 0;
    return lanes < 0 && demand + SPARE_SGPRS > GCN_SGPR_COUNT - 2 * SPARE_SGPRS;
}

static void set_aside(MFunction *machine, Register reg)
{
    remove_register(&machine->allocatable, reg);
    add_register(&machine->written, reg);
}

void gcn_allocate_sgprs(Compilation *compilation)
{
    GcnState *state = gcn_state(compilation);
    MFunction *machine = compilation->machine;
    GcnProcessor processor = state->program.processor;
    bool has_stack = state->has_calls || !state->program.is_entry;
    uint32_t demand = register_demand(machine, SGPRS, compilation->scratch);
    bool has_descriptor = processor != GFX942 &&
                          (has_stack || machine->frame.count > 1 ||
                           (is_gpu_kernel(compilation->function->global) && may_run_out_of_lanes(compilation, demand)));
    if (is_gpu_kernel(compilation->function->global))
        place_kernel_inputs(compilation, has_descriptor);
    else if (state->program.is_entry && machine->frame.count > 1)
        refuse(compilation, NO_VALUE, "a shader that needs scratch memory");

    demand = (uint32_t)max_unsigned(demand + 4 * has_descriptor, highest_fixed(machine, SGPRS));
    uint32_t waves = (uint32_t)min_unsigned(state->waves,
                                            gcn_occupancy(processor, 1, demand + SPARE_SGPRS + SPECIAL_SGPRS)),
             budget = GCN_SGPR_COUNT;
    while (!has_stack && gcn_occupancy(processor, 1, budget + SPECIAL_SGPRS) < waves)
        budget--;
    add_registers(&machine->allocatable, 4 * has_descriptor, budget - 4 * has_descriptor);
    if (has_stack)
        remove_register(&machine->allocatable, STACK_POINTER);
    if (state->has_calls && !state->program.is_entry)
        set_aside(machine, FRAME_POINTER);
    if (state->extent_slot)
        set_aside(machine, STACK_EXTENT);
    allocate_class(compilation, SGPRS);
}

/* ---- The frame ---- */

static bool is_in_lanes(const FrameObject *object)
{
    return object->kind == FRAME_SPILL && object->class == SGPRS;
}

static void choose_lane_registers(Compilation *compilation, uint32_t lanes)
{
    GcnState *state = gcn_state(compilation);
    IdVec *holders = &state->lane_registers;
    for (uint32_t reg = GCN_VGPR; reg < GCN_VGPR + state->vgpr_limit && GCN_LANES * holders->count < lanes; reg++)
        if (is_free_for_lanes(compilation, reg))
            vec_push(compilation->arena, holders, reg);
    state->lanes_in_registers = lanes;
    if (lanes <= GCN_LANES * holders->count)
        return;
    bool has_scratch =
        state->program.processor == GFX942 || !has_register(&compilation->machine->allocatable, SCRATCH_DESCRIPTOR);
    if (holders->count < LEAST_LANE_REGISTERS || !has_scratch)
        refuse(compilation, NO_VALUE, "a function that spills %u SGPRs beside so many VGPRs", lanes);
    state->lanes_in_registers = GCN_LANES * (holders->count - LEAST_LANE_REGISTERS);
}

static uint64_t place_objects(Compilation *compilation, FrameObjectKind kind, const uint32_t *owners, uint64_t end)
{
    MFunction *machine = compilation->machine;
    for (FrameObject *object = machine->frame.items + 1; object != machine->frame.items + machine->frame.count;
         object++) {
        if (object->kind != kind || is_in_lanes(object) || owners[object - machine->frame.items])
            continue;
        uint64_t alignment = kind == FRAME_SPILL ? 4 : max_unsigned(alignment_bytes(object->alignment), 4);
        object->offset = (int64_t)align_up(end, alignment);
        end = (uint64_t)object->offset + min_unsigned(object->size, UINT32_MAX);
    }
    return end;
}

static int compare_keys(const void *left, const void *right)
{
    return *(const uint64_t *)left < *(const uint64_t *)right ? -1 : 1;
}

/* By frame object: the one whose place it takes, if any. */
static const uint32_t *share_slots(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    uint32_t *owners = arena_zeroed(compilation->scratch, machine->frame.count, sizeof *owners);
    if (machine->frame.count > 2)
        share_spill_slots(machine, owners, compilation->scratch);
    Vec(uint64_t) largest_first = {0};
    for (uint32_t id = 1; id < machine->frame.count && compilation->level > 0; id++)
        if (machine->frame.items[id].alloca)
            vec_push(compilation->scratch, &largest_first, key_pair(~(uint32_t)machine->frame.items[id].size, id));
    if (largest_first.count < 2)
        return owners;
    qsort(largest_first.items, largest_first.count, sizeof(uint64_t), compare_keys);
    IdVec variables = {0};
    for_each (key, &largest_first)
        vec_push(compilation->scratch, &variables, (uint32_t)*key);
    share_frame_slots(machine, SPAN_OF(&variables), owners, compilation->scratch);
    for_each (id, &variables) {
        FrameObject *owner = &machine->frame.items[owners[*id] ? owners[*id] : *id];
        owner->alignment = (Alignment)max_unsigned(owner->alignment, machine->frame.items[*id].alignment);
    }
    return owners;
}

/* From the bottom: arguments, saved registers, spills, variables, and then the frames of callees. */
void gcn_lay_out_frame(Compilation *compilation)
{
    GcnState *state = gcn_state(compilation);
    MFunction *machine = compilation->machine;
    const uint32_t *owners = share_slots(compilation);
    uint32_t lanes = 0, saved_vgprs = 0;
    for (FrameObject *object = machine->frame.items + 1; object != machine->frame.items + machine->frame.count;
         object++)
        if (is_in_lanes(object) && !owners[object - machine->frame.items]) {
            object->offset = lanes;
            lanes += (uint32_t)(object->size + 3) / 4;
        }
    state->first_saved_lane = lanes;
    for (uint32_t reg = 0; reg < REGISTER_COUNT && !state->program.is_entry; reg++)
        *(reg >= GCN_VGPR ? &saved_vgprs : &lanes) +=
            has_register(&machine->written, reg) && is_preserved_by_calls(reg);
    choose_lane_registers(compilation, lanes);
    saved_vgprs += state->program.is_entry ? 0 : state->lane_registers.count;

    uint64_t end = place_objects(compilation, FRAME_SPILL, owners, state->incoming_bytes + 4 * saved_vgprs);
    state->overflow_offset = (uint32_t)end;
    end += 4 * (uint64_t)(lanes - state->lanes_in_registers);
    end = place_objects(compilation, FRAME_TEMPORARY, owners, place_objects(compilation, FRAME_VARIABLE, owners, end));
    for (uint32_t id = 1; id < machine->frame.count; id++)
        if (owners[id])
            machine->frame.items[id].offset = machine->frame.items[owners[id]].offset;
    if (end > LARGEST_SCRATCH)
        refuse(compilation, NO_VALUE, "a frame of %llu bytes; the limit is %d", (unsigned long long)end,
               LARGEST_SCRATCH);
    state->program.needs.frame_bytes = (uint32_t)align_up(end, 4);
}
