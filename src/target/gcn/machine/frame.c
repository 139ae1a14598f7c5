/* The code that reaches the frame: spills, prologues, calls and returns.
 *
 * A kernel's frame starts at 0 and a function's at s32. One that calls moves s32 past it, and keeps its start in s34.
 * Before gfx942, s32 counts the bytes of the whole wave. */
#include "target/gcn/machine/expand.h"

static bool has_scratch_instructions(const Expander *expander)
{
    return expander->program->processor == GFX942;
}

static uint32_t stack_distance(const Expander *expander, int64_t bytes)
{
    return (uint32_t)bytes << stack_scale(expander->program->processor);
}

static int64_t offset_of(const Expander *expander, uint32_t object)
{
    return expander->machine->frame.items[object].offset;
}

void put_frame_access(Expander *expander, GcnInst access, int64_t offset)
{
    enum { REACH = 4096 };
    bool is_entry = expander->program->is_entry, is_scratch = has_scratch_instructions(expander);
    GcnOperand base = !is_entry ? expander->frame_base : is_scratch ? GCN_OFF : GCN_ZERO;
    if (offset >= REACH) {
        put_with_number(expander, is_entry ? GCN_S_MOV_B32 : GCN_S_ADD_I32, GCN_M0, expander->frame_base,
                        stack_distance(expander, offset & -REACH));
        base = GCN_M0;
    }
    access.sources[is_scratch ? 2 : 3] = base;
    access.immediate = (int32_t)(offset % REACH);
    put(expander, access);
}

void expand_frame_address(Expander *expander, const MInst *inst)
{
    GcnOperand to = inst->operands[0].reg, base = expander->frame_base;
    uint32_t offset = (uint32_t)offset_of(expander, inst->reference.index);
    if (expander->program->is_entry) {
        put_with_number(expander, to >= GCN_VGPR ? GCN_V_MOV_B32 : GCN_S_MOV_B32, to, GCN_OFF, offset);
        return;
    }
    if (!has_scratch_instructions(expander))
        put_with_number(expander, GCN_S_LSHR_B32, base = to, expander->frame_base,
                        stack_scale(expander->program->processor));
    if (offset || base != to)
        put_with_number(expander, GCN_S_ADD_I32, to, base, offset);
}

static void move_through_frame(Expander *expander, bool stores, GcnOperand reg, uint32_t words, int64_t offset)
{
    enum { SEGMENT_COUNT = 4 };
    GcnOpcode opcode = (stores ? GCN_SCRATCH_STORE_DWORD : GCN_SCRATCH_LOAD_DWORD) + SEGMENT_COUNT * (words - 1) +
                       !has_scratch_instructions(expander);
    put_frame_access(
        expander,
        (GcnInst){opcode, .destination = reg, .sources = {GCN_OFF, stores ? reg : GCN_OFF, SCRATCH_DESCRIPTOR}},
        offset);
}

/* By way of lane 0 of a temporary, whose next two lanes keep EXEC meanwhile. It leaves SCC and VCC alone. */
static void move_scalar_through_frame(Expander *expander, bool stores, GcnOperand reg, uint32_t offset)
{
    const IdVec *holders = &expander->state->lane_registers;
    GcnOperand data = (GcnOperand)holders->items[holders->count - 1],
               address = (GcnOperand)holders->items[holders->count - 2];
    for (GcnOperand half = 0; half < 2; half++)
        put_with_number(expander, GCN_V_WRITELANE_B32, address, GCN_EXEC + half, 1 + half);
    put_with_number(expander, GCN_S_MOV_B64, GCN_EXEC, GCN_OFF, 1);
    put_with_number(expander, GCN_V_MOV_B32, address, GCN_OFF, offset);
    if (stores)
        put_operation(expander, GCN_V_MOV_B32, data, reg, GCN_OFF);
    GcnOpcode opcode =
        (stores ? GCN_SCRATCH_STORE_DWORD : GCN_SCRATCH_LOAD_DWORD) + !has_scratch_instructions(expander);
    put_frame_access(
        expander,
        (GcnInst){opcode, .destination = data, .sources = {address, stores ? data : GCN_OFF, SCRATCH_DESCRIPTOR}}, 0);
    if (!stores)
        put_with_number(expander, GCN_V_READLANE_B32, reg, data, 0);
    for (GcnOperand half = 0; half < 2; half++) {
        put_with_number(expander, GCN_V_READLANE_B32, GCN_M0, address, 1 + half);
        put_operation(expander, GCN_S_MOV_B32, GCN_EXEC + half, GCN_M0, GCN_OFF);
    }
}

static void move_through_lane(Expander *expander, bool stores, GcnOperand reg, uint32_t lane)
{
    if (lane >= expander->state->lanes_in_registers) {
        move_scalar_through_frame(expander, stores, reg,
                                  expander->state->overflow_offset + 4 * (lane - expander->state->lanes_in_registers));
        return;
    }

    GcnOperand holder = (GcnOperand)expander->state->lane_registers.items[lane / GCN_LANES];
    put_with_number(expander, stores ? GCN_V_WRITELANE_B32 : GCN_V_READLANE_B32, stores ? holder : reg,
                    stores ? reg : holder, lane % GCN_LANES);
}

void expand_spill(Expander *expander, const MInst *inst)
{
    bool stores = inst->opcode == M_SPILL;
    GcnOperand reg = inst->operands[0].reg;
    int64_t offset = offset_of(expander, inst->reference.index);
    *(reg >= GCN_VGPR ? &expander->program->needs.vgpr_spills : &expander->program->needs.sgpr_spills) +=
        stores ? inst->form : 0;
    for (uint32_t unit = 0, words; unit < inst->form; unit += words) {
        words = reg >= GCN_VGPR && reg % 2 == 0 && has_scratch_instructions(expander)
                    ? (uint32_t)min_unsigned(inst->form - unit, 4)
                    : 1;
        if (reg >= GCN_VGPR)
            move_through_frame(expander, stores, (GcnOperand)(reg + unit), words,
                               offset + inst->displacement + 4 * unit);
        else
            move_through_lane(expander, stores, (GcnOperand)(reg + unit),
                              (uint32_t)(offset + inst->displacement / 4) + unit);
    }
}

/* ---- Entries and exits ---- */

/* The registers that hold SGPRs are saved for all lanes, since the caller's inactive ones are overwritten too. */
static void move_lane_registers(Expander *expander, bool stores)
{
    const IdVec *holders = &expander->state->lane_registers;
    if (!holders->count)
        return;
    put_with_number(expander, GCN_S_OR_SAVEEXEC_B64, GCN_VCC, GCN_OFF, UINT32_MAX);
    for (uint32_t i = 0; i < holders->count; i++)
        move_through_frame(expander, stores, (GcnOperand)holders->items[i], 1, expander->state->incoming_bytes + 4 * i);
    put_operation(expander, GCN_S_MOV_B64, GCN_EXEC, GCN_VCC, GCN_OFF);
}

static void move_preserved_registers(Expander *expander, bool stores)
{
    const GcnState *state = expander->state;
    uint32_t lane = state->first_saved_lane, word = state->incoming_bytes / 4 + state->lane_registers.count;
    for (uint32_t reg = 0; reg < REGISTER_COUNT; reg++) {
        if (!has_register(&expander->machine->written, reg) || !is_preserved_by_calls(reg))
            continue;
        if (reg >= GCN_VGPR)
            move_through_frame(expander, stores, reg, 1, 4 * word++);
        else
            move_through_lane(expander, stores, reg, lane++);
    }
}

static void add_wave_offset(Expander *expander, GcnOperand to, uint32_t input)
{
    uint32_t inputs = expander->program->needs.inputs;
    if (!(inputs & input))
        return;
    GcnOperand from = (GcnOperand)gcn_input_register(inputs, input);
    put_operation(expander, GCN_S_ADD_U32, to, from, (GcnOperand)gcn_input_register(inputs, GCN_INPUT_WAVE_OFFSET));
    put_operation(expander, GCN_S_ADDC_U32, to + 1, from + 1, GCN_ZERO);
}

static void enter_function(Expander *expander)
{
    move_lane_registers(expander, true);
    move_preserved_registers(expander, true);
    if (!expander->state->has_calls)
        return;
    put_operation(expander, GCN_S_MOV_B32, expander->frame_base = FRAME_POINTER, STACK_POINTER, GCN_OFF);
    put_with_number(expander, GCN_S_ADD_I32, STACK_POINTER, STACK_POINTER,
                    stack_distance(expander, offset_of(expander, expander->state->callee_frame)));
}

static void enter_kernel(Expander *expander)
{
    add_wave_offset(expander, GCN_FLAT_SCRATCH, GCN_INPUT_FLAT_SCRATCH);
    add_wave_offset(expander, SCRATCH_DESCRIPTOR, GCN_INPUT_SCRATCH_DESCRIPTOR);
    if (expander->state->has_calls)
        put_with_number(expander, GCN_S_MOV_B32, STACK_POINTER, GCN_OFF,
                        stack_distance(expander, offset_of(expander, expander->state->callee_frame)));
}

void put_prologue(Expander *expander)
{
    (expander->program->is_entry ? enter_kernel : enter_function)(expander);
    if (expander->state->extent_slot)
        put_operation(expander, GCN_S_MOV_B32, STACK_EXTENT, GCN_ZERO, GCN_OFF);
}

void put_return(Expander *expander)
{
    if (expander->frame_base != STACK_POINTER)
        put_operation(expander, GCN_S_MOV_B32, STACK_POINTER, expander->frame_base, GCN_OFF);
    Expander leaving = *expander;
    leaving.frame_base = STACK_POINTER;
    move_preserved_registers(&leaving, false);
    move_lane_registers(&leaving, false);
    put_operation(expander, GCN_S_SETPC_B64, GCN_OFF, RETURN_ADDRESS, GCN_OFF);
}

void expand_call(Expander *expander, const MInst *call)
{
    const Operand *callee = call->operands;
    while (is_def(*callee))
        callee++;
    if (expander->state->extent_slot)
        put_operation(expander, GCN_S_ADD_I32, STACK_POINTER, STACK_POINTER, STACK_EXTENT);
    put_operation(expander, GCN_S_SWAPPC_B64, RETURN_ADDRESS, callee->reg, GCN_OFF);
    if (expander->state->extent_slot)
        put_operation(expander, GCN_S_SUB_I32, STACK_POINTER, STACK_POINTER, STACK_EXTENT);
}
