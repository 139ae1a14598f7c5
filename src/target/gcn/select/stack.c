/* Dynamic allocas. They lie above the frame, and each lane keeps the extent of its own in a word of the frame, so
 * lanes may ask for different sizes and part ways. Only a call needs one extent for the whole wave. */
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

void gcn_select_dynamic_alloca(Selector *selector)
{
    const Inst *alloca = inst_at(selector->function, selector->current);
    int64_t alignment = (int64_t)max_unsigned(alignment_bytes(alloca->alignment), STACK_ALIGNMENT);
    if (!extent_slot(selector))
        refuse(selector->compilation, selector->current, "an alloca of this size");
    Operand size = alu(selector, ALU_MUL, word_of(selector, argument(selector, 0), false),
                       number((int64_t)allocation_size(selector->module, alloca->element_type)));
    size = alu(selector, ALU_ADD, rounded_up(selector, size, STACK_ALIGNMENT), number(alignment - STACK_ALIGNMENT));
    Operand extent = load_extent(selector);
    store_stack_extent(selector, alu(selector, ALU_ADD, extent, size));
    define(selector, rounded_up(selector, above_frame(selector, extent), alignment));
}

/* It has every bit that any lane's extent has, which is at most twice the largest. */
Operand stack_extent_of_wave(Selector *selector)
{
    if (!extent_slot(selector))
        return ABSENT;
    Operand own = load_extent(selector), bound = number(0);
    for (int64_t bit = STACK_ALIGNMENT; bit < LARGEST_EXTENT; bit *= 2) {
        Operand lanes = compare_words(selector, ICMP_NE, alu(selector, ALU_AND, own, number(bit)), number(0));
        bound = alu(selector, ALU_OR, bound, choose_by_mask(selector, lanes, true, number(bit), number(0)));
    }
    return bound;
}

Address place_in_callee_frame(Selector *selector, Operand extent, int32_t offset)
{
    if (!is_use(extent))
        return place_in_frame(selector, callee_frame(selector), offset);
    Address address = place_in_frame(selector, 0, 0);
    address.vector = above_frame(selector, alu(selector, ALU_ADD, extent, number(offset)));
    return address;
}
