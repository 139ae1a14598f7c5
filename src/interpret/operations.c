/* The operations whose result depends on their operands alone, at any type. */
#include "interpret/machine.h"

/* ---- getelementptr ---- */

static bool stays_in_bounds(Machine *machine, const Cell *pointer, uint64_t address)
{
    Object *object = object_of(machine, pointer);
    if (object->kind == OBJECT_NONE) /* A bare address may lie in an object that the machine knows nothing of. */
        return pointer->bits != 0 && machine->mode != MODE_WIDEST;
    return claim_bounds(object, pointer->bits, 0) && claim_bounds(object, address, 0);
}

void offset_pointer(Machine *machine, Cell *pointer, TypeId pointer_type, Lane index, uint64_t stride, Flags flags)
{
    uint32_t width = layout_of_pointer(machine->module, pointer_type)->index_bits;
    Wide count = wide_sext(NULL, index.bits, width), size = wide_inline(width, stride),
         base = wide_inline(width, pointer->bits);
    Wide offset = wide_mul(count, size), sum = wide_add(base, offset);
    uint64_t address = (pointer->bits & ~low_bits(width)) | wide_low64(sum);
    bool is_unsure = pointer->undef || (stride && !wide_is_zero(index.undef));

    bool wraps_signed = !wide_fits_signed(index.bits, width) ||
                        (stride > low_bits(width - 1) && !wide_is_zero(count)) || wide_smul_overflows(count, size) ||
                        wide_is_negative(offset) != wide_ult(sum, base);
    bool wraps_unsigned =
        !wide_fits_unsigned(index.bits, width) || wide_umul_overflows(count, size) || wide_ult(sum, base);
    bool breaks_flags = is_unsure ? flags && machine->mode == MODE_WIDEST
                                  : ((flags & FLAG_NSW) && wraps_signed) || ((flags & FLAG_NUW) && wraps_unsigned) ||
                                        ((flags & FLAG_INBOUNDS) && !wide_is_zero(offset) &&
                                         !stays_in_bounds(machine, pointer, address));
    if (pointer->is_poison || index.is_poison || breaks_flags)
        *pointer = (Cell){.undef = UINT64_MAX, .is_poison = true};
    else
        *pointer = (Cell){
            .bits = address, .undef = is_unsure ? low_bits(width) | pointer->undef : 0, .origin = pointer->origin};
}

static void compute_address(Machine *machine, const Inst *shape, const Datum *operands, uint32_t count, Datum result)
{
    Module *module = machine->module;
    for (uint32_t lane = 0; lane < lane_count(machine, result); lane++) {
        Cell pointer = operands[0].cells[lane_count(machine, operands[0]) == 1 ? 0 : lane];
        TypeId type = shape->element_type;
        for (uint32_t i = 1; i < count; i++) {
            Lane index = lane_of(machine, operands[i], lane);
            IndexStep step = index_step(module, type, i, wide_low64(index.bits));
            if (step.is_member)
                index = defined_lane(machine, wide_inline(32, 1));
            offset_pointer(machine, &pointer, result.type, index, step.stride, shape->flags);
            type = step.selected;
        }
        result.cells[lane] = pointer;
    }
}

/* ---- Choices ---- */

/* What is known of a value that is one of two. */
static Lane either_lane(Lane a, Lane b)
{
    a.undef = wide_or(wide_or(a.undef, b.undef), wide_xor(a.bits, b.bits));
    a.is_poison |= b.is_poison;
    a.origin = a.origin == b.origin && wide_is_zero(a.undef) ? a.origin : 0;
    return a;
}

static void compute_select(Machine *machine, Flags flags, const Datum *operands, Datum result)
{
    for (uint32_t i = 0; i < lane_count(machine, result); i++) {
        Lane condition = lane_of(machine, operands[0], i), if_true = lane_of(machine, operands[1], i),
             if_false = lane_of(machine, operands[2], i);
        Lane chosen = !wide_is_zero(condition.undef) ? either_lane(if_true, if_false)
                      : wide_is_zero(condition.bits) ? if_false
                                                     : if_true;
        chosen.is_poison |= condition.is_poison;
        set_lane(machine, result, i, chosen);
    }
    apply_fast_math(machine, flags, result);
    /* The sign of a zero in the other arm is as open as in the chosen one. */
    for (uint32_t arm = 1; arm <= 2; arm++)
        apply_fast_math(machine, flags & FLAG_NSZ, operands[arm]);
}

static void compute_freeze(Machine *machine, Datum operand, Datum result)
{
    for (uint32_t i = 0; i < lane_count(machine, result); i++) {
        Lane lane = lane_of(machine, operand, i);
        if (lane.is_poison)
            lane = arbitrary_lane(machine, lane.bits.width);
        if (machine->mode == MODE_PROGRAM)
            lane.undef = wide_like(lane.undef, 0);
        set_lane(machine, result, i, lane);
    }
}

/* ---- Vectors and aggregates ---- */

/* Returns false, with the result set to poison, if the index may be out of range. */
static bool find_lane(Machine *machine, Datum vector, Datum index, Datum result, uint32_t *lane)
{
    Lane number = lane_of(machine, index, 0);
    *lane = (uint32_t)wide_limited(number.bits, lane_count(machine, vector));
    if (wide_is_zero(number.undef) && *lane < lane_count(machine, vector))
        return true;
    set_poison(machine, result);
    return false;
}

static void compute_shuffle(Machine *machine, const Datum *operands, Datum result)
{
    uint32_t length = lane_count(machine, operands[0]);
    set_poison(machine, result);
    for (uint32_t i = 0; i < lane_count(machine, result); i++) {
        Cell index = operands[2].cells[i];
        if (!index.undef && index.bits < 2 * (uint64_t)length)
            set_lane(machine, result, i,
                     lane_of(machine, operands[index.bits / length], (uint32_t)(index.bits % length)));
    }
}

static Datum member_at(Machine *machine, Datum whole, const Datum *path, uint32_t length)
{
    Module *module = machine->module;
    for (uint32_t i = 0; i < length; i++) {
        for (uint64_t before = 0; before < path[i].cells->bits; before++)
            whole.cells += shape_of(machine, element_type(module, whole.type, before))->cell_count;
        whole.type = element_type(module, whole.type, path[i].cells->bits);
    }
    return whole;
}

static void compute_bitcast(Machine *machine, Datum operand, Datum result)
{
    if (lane_count(machine, operand) == lane_count(machine, result)) {
        copy_datum(machine, result.cells, operand);
        return;
    }
    if (!lane_count(machine, operand) || !lane_count(machine, result))
        machine_stop(machine, STOP_UNSUPPORTED, "x86_amx is not modelled");
    Bytes bytes = new_bytes(&machine->scratch, shape_of(machine, operand.type)->size);
    encode_datum(machine, bytes, operand);
    decode_datum(machine, bytes, result);
}

void compute_operation(Machine *machine, const Inst *shape, const Datum *operands, uint32_t count, Datum result)
{
    uint32_t lane;
    switch (shape->opcode) {
    case OP_BITCAST: compute_bitcast(machine, operands[0], result); break;
    case OP_SELECT: compute_select(machine, shape->flags, operands, result); break;
    case OP_FREEZE: compute_freeze(machine, operands[0], result); break;
    case OP_GEP: compute_address(machine, shape, operands, count, result); break;
    case OP_SHUFFLEVECTOR: compute_shuffle(machine, operands, result); break;
    case OP_EXTRACTVALUE:
        copy_datum(machine, result.cells, member_at(machine, operands[0], operands + 1, count - 1));
        break;
    case OP_INSERTVALUE:
        copy_datum(machine, result.cells, operands[0]);
        copy_datum(machine, member_at(machine, result, operands + 2, count - 2).cells, operands[1]);
        break;
    case OP_EXTRACTELEMENT:
        if (find_lane(machine, operands[0], operands[1], result, &lane))
            set_lane(machine, result, 0, lane_of(machine, operands[0], lane));
        break;
    case OP_INSERTELEMENT:
        copy_datum(machine, result.cells, operands[0]);
        if (find_lane(machine, operands[0], operands[2], result, &lane))
            set_lane(machine, result, lane, lane_of(machine, operands[1], 0));
        break;
    default: {
        LaneOperation operation = {.opcode = shape->opcode, .predicate = shape->predicate, .flags = shape->flags};
        compute_lanewise(machine, operation, operands, count, result);
    }
    }
}
