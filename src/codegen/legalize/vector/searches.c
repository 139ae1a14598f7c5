/* The intrinsics that look for lanes: the first or last that is on, all that are on, and those among some needles. */
#include "codegen/legalize/vector/pieces.h"

/* One bit for each lane that is not zero, the first lane lowest. */
static Value lanes_as_bits(Legalizer *legalizer, Value vector)
{
    Value booleans = element_of(legalizer, vector) == I1_TYPE ? vector : compare_with(legalizer, ICMP_NE, vector, 0);
    return convert(legalizer, OP_BITCAST, booleans, integer_type(legalizer->module, length_of(legalizer, vector)));
}

static Value first_active_lane(Legalizer *legalizer, Value inst)
{
    Value bits = lanes_as_bits(legalizer, input(legalizer, inst, 0));
    Value count = apply(legalizer, INTRINSIC_CTTZ, IDS(bits, input(legalizer, inst, 1)));
    return resize(legalizer, count, value_type(legalizer, inst), false);
}

static Value last_active_value(Legalizer *legalizer, Value inst)
{
    Value vector = input(legalizer, inst, 0), bits = lanes_as_bits(legalizer, input(legalizer, inst, 1));
    Value after = resize(legalizer, apply(legalizer, INTRINSIC_CTLZ, IDS(bits, FALSE_VALUE)), I32_TYPE, false);
    Value lane = binary(legalizer, OP_SUB, number_like(legalizer, after, length_of(legalizer, vector) - 1), after);
    Inst shape = {.opcode = OP_EXTRACTELEMENT, .type = value_type(legalizer, inst)};
    Value found = build(&legalizer->builder, shape, IDS(vector, lane), NO_IDS);
    return choose(legalizer, compare_with(legalizer, ICMP_NE, bits, 0), found, input(legalizer, inst, 2));
}

/* Goes through memory with no branch: a lane that is off is stored past the end of the result. */
static Value compress(Legalizer *legalizer, Value inst)
{
    Builder *builder = &legalizer->builder;
    TypeId type = value_type(legalizer, inst);
    uint32_t length = lanes_of_type(legalizer->module, type), size = lane_width(legalizer, type) / 8;
    if (lane_width(legalizer, type) % 8 != 0)
        return NO_VALUE;
    Alignment any = alignment_from_bytes(1);
    Value slot = stack_temporary(legalizer, (uint64_t)(length + 1) * size, any), next = slot;
    Value past_end = build_byte_offset(builder, 0, slot, (int64_t)length * size);
    build_store(builder, input(legalizer, inst, 2), slot, any);
    for (uint32_t i = 0; i < length; i++) {
        Value is_on = take_lanes(legalizer, input(legalizer, inst, 1), i, 1);
        Value lane = take_lanes(legalizer, input(legalizer, inst, 0), i, 1);
        build_store(builder, lane, choose(legalizer, is_on, next, past_end), any);
        next = choose(legalizer, is_on, build_byte_offset(builder, 0, next, size), next);
    }
    return build_load(builder, type, slot, any);
}

static Value match_needles(Legalizer *legalizer, Value inst)
{
    Value vector = input(legalizer, inst, 0), needles = input(legalizer, inst, 1), found = NO_VALUE;
    for (uint32_t i = 0; i < length_of(legalizer, needles); i++) {
        Value needle = splat_like(legalizer, take_lanes(legalizer, needles, i, 1), value_type(legalizer, vector));
        Value is_equal = compare(legalizer, ICMP_EQ, vector, needle);
        found = found ? binary(legalizer, OP_OR, found, is_equal) : is_equal;
    }
    return binary(legalizer, OP_AND, found, input(legalizer, inst, 2));
}

Value lower_search(Legalizer *legalizer, Value inst)
{
    switch (intrinsic_of(legalizer->function, inst)) {
    case INTRINSIC_EXPERIMENTAL_CTTZ_ELTS: return first_active_lane(legalizer, inst);
    case INTRINSIC_EXPERIMENTAL_VECTOR_EXTRACT_LAST_ACTIVE: return last_active_value(legalizer, inst);
    case INTRINSIC_EXPERIMENTAL_VECTOR_COMPRESS: return compress(legalizer, inst);
    case INTRINSIC_EXPERIMENTAL_VECTOR_MATCH: return match_needles(legalizer, inst);
    default: return NO_VALUE;
    }
}
