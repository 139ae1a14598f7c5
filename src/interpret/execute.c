/* The loop over steps, with the quick path of each kind. Whatever is unusual goes to perform_step. */
#include "interpret/machine.h"

#define QUICK static inline __attribute__((always_inline))

QUICK void set_bits(Cell *cell, uint64_t bits, Origin origin)
{
    *cell = (Cell){.bits = bits, .origin = origin};
}

/* Field by field, because a wide copy of a cell that was just written would stall. */
QUICK void move_cell(Cell *to, const Cell *from)
{
    to->bits = from->bits;
    __asm__("" ::: "memory");
    to->undef = from->undef;
    to->origin = from->origin;
    to->is_poison = from->is_poison;
}

QUICK bool quick_binary(Frame *frame, const Step *step, Opcode opcode)
{
    const Cell *a = cell_at(frame, step->first), *b = cell_at(frame, step->second);
    uint64_t result;
    if (UNLIKELY((a->undef | b->undef) ||
                 evaluate_word_binary(opcode, step->flags, step->width, a->bits, b->bits, &result)))
        return false;
    set_bits(cell_at(frame, step->result), result, 0);
    return true;
}

QUICK bool quick_cast(Frame *frame, const Step *step, Opcode opcode)
{
    const Cell *a = cell_at(frame, step->first);
    uint64_t result;
    if (UNLIKELY(a->undef ||
                 evaluate_word_cast(opcode, step->flags, step->width, step->result_width, a->bits, &result)))
        return false;
    set_bits(cell_at(frame, step->result), result, 0);
    return true;
}

QUICK bool quick_compare(Frame *frame, const Step *step, uint64_t *result)
{
    const Cell *a = cell_at(frame, step->first), *b = cell_at(frame, step->second);
    if (UNLIKELY((a->undef | b->undef) ||
                 evaluate_word_compare(step->predicate, step->flags, step->width, a->bits, b->bits, result)))
        return false;
    set_bits(cell_at(frame, step->result), *result, 0);
    return true;
}

QUICK bool quick_select(Frame *frame, const Step *step)
{
    const Cell *condition = cell_at(frame, step->first);
    if (UNLIKELY(condition->undef))
        return false;
    move_cell(cell_at(frame, step->result), cell_at(frame, condition->bits ? step->second : step->third));
    return true;
}

static bool quick_real_binary(Frame *frame, const Step *step)
{
    const Cell *a = cell_at(frame, step->first), *b = cell_at(frame, step->second);
    if (UNLIKELY(a->undef | b->undef))
        return false;
    set_bits(cell_at(frame, step->result), (uint64_t)real_binary(step->width, step->real_operation, a->bits, b->bits),
             0);
    return true;
}

QUICK bool quick_offset(const Machine *machine, Frame *frame, const Step *step)
{
    const Cell *pointer = cell_at(frame, step->first), *index = cell_at(frame, step->second);
    Extent bounds = machine->objects.items[pointer->origin]->bounds;
    int64_t offset;
    bool overflows = __builtin_mul_overflow(sign_extend(index->bits, step->width), step->stride, &offset);
    uint64_t address = pointer->bits + (uint64_t)offset;
    if (UNLIKELY(pointer->undef | index->undef))
        return false;
    if (step->flags &&
        UNLIKELY(overflows || min_unsigned(address, pointer->bits) < bounds.low ||
                 max_unsigned(address, pointer->bits) > bounds.high || ((step->flags & FLAG_NUW) && offset < 0)))
        return false;
    set_bits(cell_at(frame, step->result), address, pointer->origin);
    return true;
}

static void general_offset(Machine *machine, Frame *frame, const Step *step)
{
    Cell pointer = *cell_at(frame, step->first);
    Lane index = read_lane(machine, cell_at(frame, step->second), step->width);
    offset_pointer(machine, &pointer, type_of(frame->code->function, step->inst), index, step->stride, step->flags);
    *cell_at(frame, step->result) = pointer;
}

/* BYTE_POINTER in each of `size` bytes. */
QUICK uint64_t pointer_states(uint32_t size)
{
    return UINT64_MAX / 0xff * BYTE_POINTER & low_bits(8 * size);
}

QUICK bool is_quick_access(const Step *step, const Cell *pointer, uint64_t offset, uint32_t size, uint64_t limit)
{
    return LIKELY(offset < limit && offset + size <= limit &&
                  !(pointer->undef | (pointer->bits & step->alignment_mask)));
}

QUICK bool quick_load(const Machine *machine, Frame *frame, const Step *step, uint32_t size)
{
    const Cell *pointer = cell_at(frame, step->first);
    const Object *object = machine->objects.items[pointer->origin];
    uint64_t offset = pointer->bits - object->window.low, bits = 0, undef = 0, states = 0;
    if (!is_quick_access(step, pointer, offset, size, object->quickly_readable))
        return false;
    memcpy(&bits, object->bytes.values + offset, size);
    memcpy(&undef, object->bytes.undef + offset, size);
    memcpy(&states, object->bytes.states + offset, size);
    if (UNLIKELY(states && (size < sizeof(Origin) || states != pointer_states(size))))
        return false;
    *cell_at(frame, step->result) = (Cell){bits, undef, states ? object->bytes.origins[offset] : 0, false};
    return true;
}

QUICK bool quick_store(const Machine *machine, Frame *frame, const Step *step, uint32_t size)
{
    const Cell *pointer = cell_at(frame, step->second), *value = cell_at(frame, step->first);
    const Object *object = machine->objects.items[pointer->origin];
    uint64_t offset = pointer->bits - object->window.low, bits = value->bits, undef = value->undef;
    if (!is_quick_access(step, pointer, offset, size, object->quickly_writable) || UNLIKELY(value->is_poison))
        return false;
    Bytes bytes = bytes_after(object->bytes, offset);
    Origin origin = size >= sizeof(Origin) ? value->origin : 0;
    uint64_t states = origin ? pointer_states(size) : 0;
    memcpy(bytes.values, &bits, size);
    memcpy(bytes.undef, &undef, size);
    memcpy(bytes.states, &states, size);
    if (origin)
        for (uint32_t i = 0; i < size; i++)
            bytes.origins[i] = origin;
    return true;
}

static uint32_t switch_target(const Step *step, uint64_t value)
{
    const Step *low = step + 1, *high = low + step->case_count;
    while (low < high) {
        const Step *middle = low + (high - low) / 2;
        if (middle->case_value == value)
            return middle->target;
        if (middle->case_value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return step->target;
}

/* Takes quick steps until one cannot be taken so, and returns that one. Each step jumps straight to the next one's
 * code, which lets the processor predict them apart. */
static const Step *run_quickly(Machine *machine, Frame *frame, const Step *step)
{
#define LABEL(kind) [kind] = &&do_##kind
    static const void *const LABELS[] = {
        LABEL(OP_ADD),       LABEL(OP_SUB),       LABEL(OP_MUL),           LABEL(OP_UDIV),
        LABEL(OP_SDIV),      LABEL(OP_UREM),      LABEL(OP_SREM),          LABEL(OP_SHL),
        LABEL(OP_LSHR),      LABEL(OP_ASHR),      LABEL(OP_AND),           LABEL(OP_OR),
        LABEL(OP_XOR),       LABEL(OP_TRUNC),     LABEL(OP_ZEXT),          LABEL(OP_SEXT),
        LABEL(STEP_GENERAL), LABEL(STEP_WAIT),    LABEL(STEP_MOVE),        LABEL(STEP_JUMP),
        LABEL(STEP_BRANCH),  LABEL(STEP_SWITCH),  LABEL(STEP_COMPARE),     LABEL(STEP_COMPARE_AND_BRANCH),
        LABEL(STEP_SELECT),  LABEL(STEP_OFFSET),  LABEL(STEP_REAL_BINARY), LABEL(STEP_LOAD_1),
        LABEL(STEP_LOAD_2),  LABEL(STEP_LOAD_4),  LABEL(STEP_LOAD_8),      LABEL(STEP_STORE_1),
        LABEL(STEP_STORE_2), LABEL(STEP_STORE_4), LABEL(STEP_STORE_8),
    };
#undef LABEL
    const Step *steps = frame->code->steps.items;
    uint64_t condition;
    goto *LABELS[step->kind];

    // clang-format off
#define STRAIGHT(name, succeeds) do_##name: if (!(succeeds)) return step; goto *LABELS[(++step)->kind];
#define JUMP(is_defined, target)                                  \
    if (UNLIKELY(!(is_defined) || machine->fuel < step->cost))    \
        return step;                                              \
    machine->fuel -= step->cost;                                  \
    step = steps + (target);                                      \
    goto *LABELS[step->kind];

    STRAIGHT(OP_ADD, quick_binary(frame, step, OP_ADD))
    STRAIGHT(OP_SUB, quick_binary(frame, step, OP_SUB))
    STRAIGHT(OP_MUL, quick_binary(frame, step, OP_MUL))
    STRAIGHT(OP_UDIV, quick_binary(frame, step, OP_UDIV))
    STRAIGHT(OP_SDIV, quick_binary(frame, step, OP_SDIV))
    STRAIGHT(OP_UREM, quick_binary(frame, step, OP_UREM))
    STRAIGHT(OP_SREM, quick_binary(frame, step, OP_SREM))
    STRAIGHT(OP_SHL, quick_binary(frame, step, OP_SHL))
    STRAIGHT(OP_LSHR, quick_binary(frame, step, OP_LSHR))
    STRAIGHT(OP_ASHR, quick_binary(frame, step, OP_ASHR))
    STRAIGHT(OP_AND, quick_binary(frame, step, OP_AND))
    STRAIGHT(OP_OR, quick_binary(frame, step, OP_OR))
    STRAIGHT(OP_XOR, quick_binary(frame, step, OP_XOR))
    STRAIGHT(OP_TRUNC, quick_cast(frame, step, OP_TRUNC))
    STRAIGHT(OP_ZEXT, quick_cast(frame, step, OP_ZEXT))
    STRAIGHT(OP_SEXT, quick_cast(frame, step, OP_SEXT))
    STRAIGHT(STEP_COMPARE, quick_compare(frame, step, &condition))
    STRAIGHT(STEP_SELECT, quick_select(frame, step))
    STRAIGHT(STEP_OFFSET, quick_offset(machine, frame, step))
    STRAIGHT(STEP_REAL_BINARY, quick_real_binary(frame, step))
    STRAIGHT(STEP_LOAD_1, quick_load(machine, frame, step, 1))
    STRAIGHT(STEP_LOAD_2, quick_load(machine, frame, step, 2))
    STRAIGHT(STEP_LOAD_4, quick_load(machine, frame, step, 4))
    STRAIGHT(STEP_LOAD_8, quick_load(machine, frame, step, 8))
    STRAIGHT(STEP_STORE_1, quick_store(machine, frame, step, 1))
    STRAIGHT(STEP_STORE_2, quick_store(machine, frame, step, 2))
    STRAIGHT(STEP_STORE_4, quick_store(machine, frame, step, 4))
    STRAIGHT(STEP_STORE_8, quick_store(machine, frame, step, 8))
do_STEP_MOVE:
    move_cell(cell_at(frame, step->result), cell_at(frame, step->first));
    goto *LABELS[(++step)->kind];
do_STEP_JUMP:
    JUMP(true, step->target)
do_STEP_BRANCH:
    JUMP(!cell_at(frame, step->first)->undef, cell_at(frame, step->first)->bits ? step->target : step->other_target)
do_STEP_SWITCH:
    JUMP(!cell_at(frame, step->first)->undef, switch_target(step, cell_at(frame, step->first)->bits))
do_STEP_COMPARE_AND_BRANCH:
    if (!quick_compare(frame, step, &condition))
        return step;
    step++;
    if (condition) {
        JUMP(true, step->target)
    }
    JUMP(true, step->other_target)
do_STEP_GENERAL:
do_STEP_WAIT:
    return step;
#undef STRAIGHT
#undef JUMP
    // clang-format on
}

void execute_steps(Machine *machine, const Step *step)
{
    while (step) {
        Frame *frame = machine->frame;
        step = frame->step = run_quickly(machine, frame, step);
        if (step->kind == STEP_WAIT)
            machine_wait(machine);
        ArenaMark start = arena_mark(&machine->scratch);
        if (step->kind >= STEP_JUMP && step->kind <= STEP_SWITCH)
            spend_fuel(machine, step->cost);
        if (step->kind == STEP_OFFSET)
            general_offset(machine, frame, step++);
        else
            step = perform_step(machine, step->inst);
        arena_release(&machine->scratch, start);
    }
}
