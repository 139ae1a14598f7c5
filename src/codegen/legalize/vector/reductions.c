/* Reductions. Each step folds one half of a vector into the other, unless the order of the lanes matters. */
#include "codegen/legalize/vector/pieces.h"
#include "ir/evaluate.h"

typedef struct {
    Legalizer *legalizer;
    LaneOperation step;
} Reducer;

static Value combine(const Reducer *reducer, Value left, Value right)
{
    Legalizer *legalizer = reducer->legalizer;
    if (!left)
        return right;
    if (reducer->step.opcode != OP_CALL)
        return build_binary(&legalizer->builder, reducer->step.opcode, reducer->step.flags, left, right);
    uint32_t first_new = legalizer->function->value_count;
    Value call = apply(legalizer, reducer->step.intrinsic, IDS(left, right));
    if (is_local(call) && call >= first_new)
        inst_at(legalizer->function, call)->flags = reducer->step.flags;
    return call;
}

static Value reduce_in_order(const Reducer *reducer, Value start, Value vector)
{
    for (uint32_t i = 0; i < length_of(reducer->legalizer, vector); i++)
        start = combine(reducer, start, take_lanes(reducer->legalizer, vector, i, 1));
    return start;
}

/* Down to `least` lanes. The lanes that are left over on the way go into `rest`. */
static Value fold_halves(const Reducer *reducer, Value vector, uint32_t least, Value *rest)
{
    Legalizer *legalizer = reducer->legalizer;
    for (uint32_t length = length_of(legalizer, vector); length > least; length /= 2) {
        if (length % 2)
            *rest = combine(reducer, *rest, build_extract_element(&legalizer->builder, vector, length - 1));
        Value low = stride_lanes(legalizer, vector, NO_VALUE, 0, 1, length / 2);
        vector = combine(reducer, low, stride_lanes(legalizer, vector, NO_VALUE, length / 2, 1, length / 2));
    }
    return vector;
}

static Value reduce_by_halves(const Reducer *reducer, Value start, Value vector)
{
    Legalizer *legalizer = reducer->legalizer;
    Builder *builder = &legalizer->builder;
    vector = fold_halves(reducer, vector, 3, &start);
    TypeId type = value_type(legalizer, vector);
    /* Moving a lane out of a register of integers costs more than one more step inside it. */
    if (length_of(legalizer, vector) == 2 && !is_float_type(element_of(legalizer, vector)) &&
        (reducer->step.opcode != OP_CALL || lane_width(legalizer, type) < 64) && reducer->step.opcode != OP_MUL) {
        Value second = build_shuffle(builder, vector, poison_constant(legalizer->module, type), IDS(1, POISON_LANE));
        return combine(reducer, start, build_extract_element(builder, combine(reducer, vector, second), 0));
    }
    Value result = NO_VALUE;
    for (uint32_t i = 0; i < length_of(legalizer, vector); i++)
        result = combine(reducer, result, build_extract_element(builder, vector, i));
    return combine(reducer, start, result);
}

/* On booleans, true is the greatest if unsigned and the least if signed. */
static Opcode logic_of(LaneOperation step)
{
    if (step.opcode == OP_CALL)
        return step.intrinsic == INTRINSIC_UMAX || step.intrinsic == INTRINSIC_SMIN ? OP_OR : OP_AND;
    return step.opcode == OP_ADD ? OP_XOR : step.opcode == OP_MUL ? OP_AND : step.opcode;
}

static Value reduce_mask(Reducer *reducer, Value booleans)
{
    Legalizer *legalizer = reducer->legalizer;
    Opcode opcode = reducer->step.opcode = logic_of(reducer->step);
    Value rest = NO_VALUE, result;
    booleans = fold_halves(reducer, booleans, 16, &rest);
    Value bits =
        convert(legalizer, OP_BITCAST, booleans, integer_type(legalizer->module, length_of(legalizer, booleans)));
    if (opcode == OP_XOR)
        result = convert(legalizer, OP_TRUNC, apply(legalizer, INTRINSIC_CTPOP, IDS(bits)), I1_TYPE);
    else
        result =
            opcode == OP_OR ? compare_with(legalizer, ICMP_NE, bits, 0) : compare_with(legalizer, ICMP_EQ, bits, -1);
    return combine(reducer, rest, result);
}

Value lower_reduction(Legalizer *legalizer, Value inst)
{
    Reducer reducer = {.legalizer = legalizer};
    find_reduction_step(intrinsic_of(legalizer->function, inst), &reducer.step);
    reducer.step.flags = inst_at(legalizer->function, inst)->flags;
    bool has_start = reducer.step.opcode == OP_FADD || reducer.step.opcode == OP_FMUL;
    Value start = has_start ? input(legalizer, inst, 0) : NO_VALUE, vector = input(legalizer, inst, has_start);
    if (is_mask_type(legalizer, value_type(legalizer, vector)))
        return reduce_mask(&reducer, vector);
    if ((has_start && !(reducer.step.flags & FLAG_REASSOC)) || lanes_per_piece(legalizer, vector) == 1)
        return reduce_in_order(&reducer, start, vector);
    return reduce_by_halves(&reducer, start, vector);
}
