/* Dynamic allocas. They lie above the frame, and each lane keeps the extent of its own in a word of the frame, so
 * lanes may ask for different sizes and part ways. A callee's frame must clear them all, even those of lanes that sit
 * the call out, since it saves some registers for every lane. So STACK_EXTENT keeps a bound for the whole wave. */
#include "analysis/pointers.h"
#include "target/gcn/select/select.h"

enum { LARGEST_EXTENT = 1 << 17 };

/* The frame object for the extent, or 0 if the function has no dynamic alloca. */
static uint32_t extent_slot(Selector *selector)
{
    GcnState *state = state_of(selector);
    const Function *function = selector->function;
    if (state->knows_extent_slot)
        return state->extent_slot;
    state->knows_extent_slot = true;
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            state->program.needs.has_dynamic_stack |=
                opcode_of(function, inst) == OP_ALLOCA && !is_static_alloca(function, inst);
    if (state->program.needs.has_dynamic_stack)
        state->extent_slot = new_frame_object(selector->machine, (FrameObject){.kind = FRAME_TEMPORARY, .size = 4});
    return state->extent_slot;
}

uint32_t callee_frame(Selector *selector)
{
    GcnState *state = state_of(selector);
    extent_slot(selector); /* It must lie below. */
    if (!state->callee_frame)
        state->callee_frame =
            new_frame_object(selector->machine, (FrameObject){.kind = FRAME_TEMPORARY,
                                                              .alignment = alignment_from_bytes(STACK_ALIGNMENT)});
    return state->callee_frame;
}

static Operand load_extent(Selector *selector)
{
    VReg extent = new_registers(selector->machine, VGPRS, 1);
    Address place = place_in_frame(selector, extent_slot(selector), 0);
    emit_vector_access(selector, GCN_FLAT_LOAD_DWORD, place, def_operand(extent), ABSENT)->condition =
        ACCESS_IS_ORDERED;
    return use_operand(extent);
}

void store_stack_extent(Selector *selector, Operand extent)
{
    if (!extent_slot(selector))
        return;
    Address place = place_in_frame(selector, extent_slot(selector), 0);
    emit_vector_access(selector, GCN_FLAT_STORE_DWORD, place, ABSENT, extent)->condition = ACCESS_IS_ORDERED;
}

void gcn_select_stack_save(Selector *selector)
{
    define(selector, extent_slot(selector) ? load_extent(selector) : number(0));
}

static Operand above_frame(Selector *selector, Operand distance)
{
    return alu(selector, ALU_ADD, use_operand(gcn_selection.select_frame_address(selector, callee_frame(selector))),
               distance);
}

static Operand rounded_up(Selector *selector, Operand bytes, int64_t alignment)
{
    return alu(selector, ALU_AND, alu(selector, ALU_ADD, bytes, number(alignment - 1)), number(-alignment));
}

/* The bound has every bit that any lane's extent has, which is at most twice the largest. */
static void raise_extent_of_wave(Selector *selector, Operand extent)
{
    Operand bound = number(0), old = physical_operand(STACK_EXTENT);
    for (int64_t bit = STACK_ALIGNMENT; bit < LARGEST_EXTENT; bit *= 2) {
        Operand lanes = compare_words(selector, ICMP_NE, alu(selector, ALU_AND, extent, number(bit)), number(0));
        Operand distance = number(bit << stack_scale(gcn_processor(selector->compilation)));
        bound = alu(selector, ALU_OR, bound, choose_by_mask(selector, lanes, true, distance, number(0)));
    }
    emit(selector, OP(S_MAX_U32), OPERANDS(old, old, bound))->condition = ACCESS_IS_ORDERED;
}

void gcn_select_dynamic_alloca(Selector *selector)
{
    const Inst *alloca = inst_at(selector->function, selector->current);
    int64_t alignment = (int64_t)max_unsigned(alignment_bytes(alloca->alignment), STACK_ALIGNMENT);
    if (!extent_slot(selector))
        refuse(selector->compilation, selector->current, "an alloca of this size");
    Operand size = alu(selector, ALU_MUL, word_of(selector, argument(selector, 0), false),
                       number((int64_t)allocation_size(selector->module, alloca->element_type)));
    size = alu(selector, ALU_ADD, rounded_up(selector, size, STACK_ALIGNMENT), number(alignment - STACK_ALIGNMENT));
    Operand extent = load_extent(selector), raised = alu(selector, ALU_ADD, extent, size);
    store_stack_extent(selector, raised);
    raise_extent_of_wave(selector, raised);
    define(selector, rounded_up(selector, above_frame(selector, extent), alignment));
}

Address place_in_callee_frame(Selector *selector, int32_t offset)
{
    if (!extent_slot(selector))
        return place_in_frame(selector, callee_frame(selector), offset);
    Operand scaled = compute(selector, GCN_S_MOV_B32, physical_operand(STACK_EXTENT));
    last_emitted(selector)->condition = ACCESS_IS_ORDERED;
    Operand extent = alu(selector, ALU_LSHR, scaled, number(stack_scale(gcn_processor(selector->compilation))));
    Address address = place_in_frame(selector, 0, 0);
    address.vector = above_frame(selector, alu(selector, ALU_ADD, extent, number(offset)));
    return address;
}
