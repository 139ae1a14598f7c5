/* Finds byte swaps and bit reversals, however they are spelled, by tracing where each bit of a value comes from. */
#include "opt/simplify/simplifier.h"

enum { MAX_TRACED_INSTRUCTIONS = 400, MAX_TRACE_DEPTH = 48, ZERO_BIT = 0xff };

typedef struct {
    Value source;
    uint8_t bits[64]; /* Each is a bit of the source, or ZERO_BIT. */
} Origins;

typedef struct {
    const Function *function;
    uint32_t budget, operations;
} Tracer;

static bool trace(Tracer *tracer, Value value, uint32_t depth, Origins *origins);

static bool merge_origins(Origins *into, const Origins *other)
{
    for (uint32_t i = 0; i < 64; i++) {
        if (other->bits[i] == ZERO_BIT)
            continue;
        if (into->bits[i] != ZERO_BIT && into->bits[i] != other->bits[i])
            return false;
        into->bits[i] = other->bits[i];
    }
    return into->source == other->source;
}

/* Bit i of the result is bit `i * direction + offset` of the operand where the mask is set, and zero elsewhere. */
static bool trace_moved(Tracer *tracer, Value value, uint32_t depth, int direction, int offset, uint64_t mask,
                        Origins *origins)
{
    Origins moved;
    if (!trace(tracer, value, depth, &moved))
        return false;
    origins->source = moved.source;
    for (int i = 0; i < 64; i++) {
        int from = i * direction + offset;
        origins->bits[i] = mask >> i & 1 && from >= 0 && from < 64 ? moved.bits[from] : ZERO_BIT;
    }
    return true;
}

static uint32_t swapped_position(uint32_t bit, uint32_t width)
{
    return width - 8 - (bit & ~7u) + bit % 8;
}

static bool trace_call(Tracer *tracer, Value call, uint32_t depth, uint32_t width, Origins *origins)
{
    const Function *function = tracer->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    Value first = operand(function, call, 0);
    Origins other;
    uint64_t amount = 0;
    if (intrinsic == INTRINSIC_BITREVERSE)
        return trace_moved(tracer, first, depth, -1, (int)width - 1, low_bits(width), origins);
    if (intrinsic == INTRINSIC_BSWAP) {
        if (!trace(tracer, first, depth, &other))
            return false;
        *origins = other;
        for (uint32_t i = 0; i < width; i++)
            origins->bits[i] = other.bits[swapped_position(i, width)];
        return true;
    }
    match_splat(function->module, operand(function, call, 2), &amount);
    int left = (int)(intrinsic == INTRINSIC_FSHL ? amount % width : width - amount % width);
    return trace_moved(tracer, first, depth, 1, -left, low_bits(width), origins) &&
           trace_moved(tracer, operand(function, call, 1), depth, 1, (int)width - left, low_bits(width), &other) &&
           merge_origins(origins, &other);
}

static bool moves_bits(const Function *function, Value value, uint64_t *constant)
{
    switch (opcode_of(function, value)) {
    case OP_OR: return true;
    case OP_ZEXT:
    case OP_TRUNC: return range_width(function->module, type_of(function, operand(function, value, 0)));
    case OP_AND:
    case OP_SHL:
    case OP_LSHR:
        return match_splat(function->module, operand(function, value, 1), constant) &&
               (opcode_of(function, value) == OP_AND || *constant < 64);
    default: break;
    }
    Intrinsic intrinsic = intrinsic_of(function, value);
    return intrinsic == INTRINSIC_BSWAP || intrinsic == INTRINSIC_BITREVERSE ||
           ((intrinsic == INTRINSIC_FSHL || intrinsic == INTRINSIC_FSHR) &&
            match_splat(function->module, operand(function, value, 2), constant));
}

static bool trace(Tracer *tracer, Value value, uint32_t depth, Origins *origins)
{
    const Function *function = tracer->function;
    uint32_t width = range_width(function->module, type_of(function, value));
    uint64_t constant = 0, all = low_bits(width);
    if (!moves_bits(function, value, &constant)) {
        origins->source = value;
        for (uint32_t i = 0; i < 64; i++)
            origins->bits[i] = i < width ? (uint8_t)i : ZERO_BIT;
        return true;
    }
    if (tracer->operations++ >= tracer->budget || depth++ == MAX_TRACE_DEPTH)
        return false;
    Value first = operand(function, value, 0);
    Origins other;
    switch (opcode_of(function, value)) {
    case OP_OR:
        return trace(tracer, first, depth, origins) && trace(tracer, operand(function, value, 1), depth, &other) &&
               merge_origins(origins, &other);
    case OP_AND: return trace_moved(tracer, first, depth, 1, 0, constant, origins);
    case OP_SHL: return trace_moved(tracer, first, depth, 1, -(int)constant, all, origins);
    case OP_LSHR: return trace_moved(tracer, first, depth, 1, (int)constant, all, origins);
    case OP_CALL: return trace_call(tracer, value, depth, width, origins);
    default: return trace_moved(tracer, first, depth, 1, 0, all, origins);
    }
}

/* The value at the bottom of the first or the last operands. Both must agree before a full trace is worth its cost. */
static Value outermost_source(const Function *function, Value value, bool takes_last)
{
    uint64_t constant;
    for (uint32_t depth = 0; depth < MAX_TRACE_DEPTH && moves_bits(function, value, &constant); depth++)
        value = operand(function, value, takes_last && opcode_of(function, value) == OP_OR);
    return value;
}

Value combine_bit_permutation(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value inst = operation->inst;
    uint32_t width = range_width(module, operation->shape.type);
    Tracer tracer = {function, work_limit(module, MAX_TRACED_INSTRUCTIONS), 0};
    Origins origins;
    if (width < 2 || outermost_source(function, inst, false) != outermost_source(function, inst, true) ||
        !trace(&tracer, inst, 0, &origins))
        return NO_VALUE;
    while (width && origins.bits[width - 1] == ZERO_BIT)
        width--;
    bool is_swap = width % 16 == 0, is_reversal = true;
    uint64_t kept = 0;
    for (uint32_t i = 0; i < width; i++) {
        if (origins.bits[i] == ZERO_BIT)
            continue;
        kept |= UINT64_C(1) << i;
        is_swap &= origins.bits[i] == swapped_position(i, width);
        is_reversal &= origins.bits[i] == width - 1 - i;
    }
    if (width < 2 || (!is_swap && !is_reversal))
        return NO_VALUE;
    TypeId type = type_shaped_like(module, operation->shape.type, integer_type(module, width));
    uint32_t cost =
        1u + (type != type_of(function, origins.source)) + (kept != low_bits(width)) + (type != operation->shape.type);
    if (cost >= tracer.operations + (cost == 1 && operation->intrinsic != INTRINSIC_BSWAP &&
                                     operation->intrinsic != INTRINSIC_BITREVERSE))
        return NO_VALUE;
    Builder *builder = &simplifier->builder;
    Value source = build_resize(builder, origins.source, type, false);
    Value permuted = build_intrinsic(builder, is_swap ? INTRINSIC_BSWAP : INTRINSIC_BITREVERSE, type, IDS(source));
    return build_resize(builder, build_binary(builder, OP_AND, 0, permuted, int_constant(module, type, kept)),
                        operation->shape.type, false);
}
