/* The figures are the lengths of the usual instruction sequences, weighted where one instruction is slow. */
#include "target/x86/costs.h"
#include "target/x86/features.h"

/* VectorUnit.features. Each level includes those before it. */
typedef enum { NO_SSE2, SSE2, SSSE3, SSE41, SSE42, AVX, AVX2 } FeatureLevel;

enum { LIBRARY_CALL_COST = 10 };

/* ---- Features ---- */

static FeatureLevel level_of_function(const Function *function)
{
    static const Feature DEFINING[] = {[SSE2] = FEATURE_BASE,   [SSSE3] = FEATURE_SSSE3, [SSE41] = FEATURE_SSE41,
                                       [SSE42] = FEATURE_SSE42, [AVX] = FEATURE_AVX,     [AVX2] = FEATURE_AVX2};
    Text list = function_string(function, TEXT("target-features"));
    if (has_function_attribute(function->module, function->global, ATTR_NOIMPLICITFLOAT) ||
        strstr(list.bytes, "+soft-float"))
        return NO_SSE2;
    uint64_t features = parse_x86_features(function_string(function, TEXT("target-cpu")), list);
    FeatureLevel level = AVX2;
    while (level != NO_SSE2 && !(features >> DEFINING[level] & 1))
        level--;
    return level;
}

VectorUnit x86_vector_unit(const Function *function)
{
    FeatureLevel level = level_of_function(function);
    bool is_wide = level >= AVX && !text_is(function_string(function, TEXT("prefer-vector-width")), "128");
    return (VectorUnit){
        .bits = level == NO_SSE2 ? 0 : 128u << is_wide,
        .register_count = 16,
        .max_interleave = level >= AVX ? 4 : 2,
        .features = level,
    };
}

/* AVX has wide registers for floating point alone. */
static uint32_t pieces_of(const VectorUnit *unit, uint32_t lanes, uint32_t bits, bool is_float)
{
    VectorUnit narrow = {.bits = 128};
    return registers_for(unit->features == AVX && !is_float ? &narrow : unit, lanes, bits);
}

/* ---- Scalars ---- */

static uint32_t scalar_intrinsic_cost(FeatureLevel level, const Operation *operation)
{
    switch (operation->intrinsic) {
    case INTRINSIC_FABS:
    case INTRINSIC_BSWAP:
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: return 1;
    case INTRINSIC_FMULADD: return level >= AVX2 ? 1 : 2;
    case INTRINSIC_FMA: return level >= AVX2 ? 1 : LIBRARY_CALL_COST;
    case INTRINSIC_SQRT: return operation->bits == 64 ? 12 : 8;
    case INTRINSIC_CTPOP: return level >= SSE42 ? 1 : 12;
    case INTRINSIC_BITREVERSE: return 14;
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_SADD_SAT:
    case INTRINSIC_SSUB_SAT: return 4;
    case INTRINSIC_MINIMUM:
    case INTRINSIC_MAXIMUM:
    case INTRINSIC_MINIMUMNUM:
    case INTRINSIC_MAXIMUMNUM:
    case INTRINSIC_FPTOSI_SAT:
    case INTRINSIC_FPTOUI_SAT: return 6;
    case INTRINSIC_FLOOR:
    case INTRINSIC_CEIL:
    case INTRINSIC_TRUNC:
    case INTRINSIC_RINT:
    case INTRINSIC_NEARBYINT:
    case INTRINSIC_ROUNDEVEN: return level >= SSE41 ? 2 : LIBRARY_CALL_COST;
    case INTRINSIC_COPYSIGN: return 3;
    default: return operation->is_float || !operation->intrinsic ? LIBRARY_CALL_COST : 2;
    }
}

static uint32_t scalar_cost(FeatureLevel level, const Operation *operation)
{
    switch (operation->opcode) {
    case OP_TRUNC:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_FREEZE:
    case OP_GEP:
    case OP_PHI: return 0;
    case OP_ZEXT:
    case OP_SEXT: return operation->is_of_mask;
    case OP_UDIV:
    case OP_UREM:
    case OP_SDIV:
    case OP_SREM:
        return operation->last_operand == OPERAND_POWER_OF_TWO ? 3
               : operation->last_operand >= OPERAND_CONSTANT   ? 5
                                                               : 10;
    case OP_FDIV: return operation->bits == 64 ? 8 : 6;
    case OP_FREM: return LIBRARY_CALL_COST;
    case OP_SELECT: return operation->is_float ? 2 : 1;
    case OP_CALL: return scalar_intrinsic_cost(level, operation);
    default: return 1;
    }
}

/* ---- Vectors. These give the cost for each register, or BY_LANE if the machine has nothing for it. ---- */

#define BY_LANE UINT32_MAX

static uint32_t select_cost(FeatureLevel level)
{
    return level >= SSE41 ? 1 : 2;
}

static uint32_t compare_cost(FeatureLevel level, Predicate predicate, uint32_t bits)
{
    if (is_equality_predicate(predicate))
        return bits == 64 && level < SSE41 ? 3 : 1;
    return (bits == 64 && level < SSE42 ? 6 : 1) + is_unsigned_predicate(predicate);
}

static uint32_t multiply_cost(FeatureLevel level, const Operation *operation)
{
    if (operation->last_operand == OPERAND_POWER_OF_TWO)
        return 1;
    bool has_narrow_factors = operation->source_bits * 2 <= operation->bits;
    switch (operation->bits) {
    case 8: return 6;
    case 16: return 1;
    case 32: return has_narrow_factors ? 1 : level >= SSE41 ? 2 : 6;
    default: return has_narrow_factors ? 1 : 7;
    }
}

static uint32_t shift_cost(FeatureLevel level, const Operation *operation)
{
    uint32_t bits = operation->bits;
    uint32_t missing = operation->opcode == OP_ASHR && (bits == 8 || bits == 64) ? 2 : 0;
    if (operation->last_operand == OPERAND_UNIFORM || operation->last_operand >= OPERAND_SPLAT)
        return (bits == 8 ? 2 : 1) + missing;
    if (level >= AVX2 && bits >= 32)
        return 1 + missing;
    if (operation->opcode == OP_SHL && operation->last_operand == OPERAND_CONSTANT && bits < 64)
        return multiply_cost(level, operation);
    return (bits == 64 ? 4 : level >= AVX2 ? 8 : 12) + 2 * missing;
}

static uint32_t division_cost(const Operation *operation)
{
    if (operation->last_operand == OPERAND_POWER_OF_TWO)
        return operation->bits == 64 ? 7 : 4;
    if (operation->last_operand < OPERAND_CONSTANT || operation->bits == 64)
        return BY_LANE;
    uint32_t quotient = (operation->bits == 16 ? 3 : 8) + (operation->opcode == OP_SDIV ? 3 : 0);
    return operation->opcode == OP_UREM || operation->opcode == OP_SREM ? quotient * 2 : quotient;
}

static uint32_t min_max_cost(FeatureLevel level, const Operation *operation)
{
    bool is_signed = operation->intrinsic == INTRINSIC_SMIN || operation->intrinsic == INTRINSIC_SMAX;
    if (operation->bits < 64 && (level >= SSE41 || operation->bits == (is_signed ? 16 : 8)))
        return 1;
    return compare_cost(level, is_signed ? ICMP_SGT : ICMP_UGT, operation->bits) + select_cost(level);
}

static uint32_t intrinsic_cost(FeatureLevel level, const Operation *operation)
{
    uint32_t bits = operation->bits;
    switch (operation->intrinsic) {
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX: return min_max_cost(level, operation);
    case INTRINSIC_ABS: return bits == 64 ? 4 : level >= SSSE3 ? 1 : 3;
    case INTRINSIC_UADD_SAT:
    case INTRINSIC_USUB_SAT: return bits <= 16 ? 1 : 2 + compare_cost(level, ICMP_UGT, bits);
    case INTRINSIC_SADD_SAT:
    case INTRINSIC_SSUB_SAT: return bits <= 16 ? 1 : 6 + 2 * compare_cost(level, ICMP_SGT, bits);
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: return operation->last_operand >= OPERAND_SPLAT ? 3 : 4 + 2 * shift_cost(level, operation);
    case INTRINSIC_BSWAP: return level >= SSSE3 ? 1 : bits == 16 ? 3 : 7;
    case INTRINSIC_BITREVERSE: return level >= SSSE3 ? 7 : 20;
    case INTRINSIC_CTPOP: return (level >= SSSE3 ? 7 : 12) + (bits == 32 ? 4 : 1);
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ: return level >= SSSE3 ? 16 : 26;
    case INTRINSIC_SCMP:
    case INTRINSIC_UCMP: return 1 + 2 * compare_cost(level, ICMP_UGT, operation->source_bits);
    case INTRINSIC_IS_FPCLASS: return 4;
    case INTRINSIC_FABS:
    case INTRINSIC_COPYSIGN:
    case INTRINSIC_FMULADD:
    case INTRINSIC_SQRT:
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_MINIMUM:
    case INTRINSIC_MAXIMUM:
    case INTRINSIC_MINIMUMNUM:
    case INTRINSIC_MAXIMUMNUM: return scalar_intrinsic_cost(level, operation);
    default: {
        uint32_t scalar = scalar_intrinsic_cost(level, operation);
        return operation->is_float && scalar < LIBRARY_CALL_COST ? scalar : BY_LANE;
    }
    }
}

static uint32_t register_cost(FeatureLevel level, const Operation *operation)
{
    switch (operation->opcode) {
    case OP_FREEZE:
    case OP_PHI: return 0;
    case OP_MUL: return multiply_cost(level, operation);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return shift_cost(level, operation);
    case OP_UDIV:
    case OP_UREM:
    case OP_SDIV:
    case OP_SREM: return division_cost(operation);
    case OP_FDIV: return scalar_cost(level, operation);
    case OP_FREM: return BY_LANE;
    case OP_ICMP: return compare_cost(level, operation->predicate, operation->bits);
    case OP_SELECT: return select_cost(level);
    case OP_GEP: return 2;
    case OP_CALL: return intrinsic_cost(level, operation);
    default: return 1;
    }
}

/* Each halving or doubling makes every register of its result. SSE4.1 extends in one step. */
static uint32_t resize_cost(const VectorUnit *unit, Opcode opcode, uint32_t lanes, uint32_t from, uint32_t to)
{
    if (from < to && unit->features >= SSE41)
        return 2 * pieces_of(unit, lanes, to, false) - 1;
    uint32_t cost = 0;
    for (uint32_t bits = from; bits * 2 <= to; bits *= 2)
        cost += pieces_of(unit, lanes, bits * 2, false);
    for (uint32_t bits = from; bits >= to * 2; bits /= 2)
        cost += pieces_of(unit, lanes, bits / 2, false);
    if (opcode == OP_SEXT && from < to)
        return cost + pieces_of(unit, lanes, to, false) / 2;
    bool must_clear_high_bits = opcode == OP_TRUNC && from > to && to < 32;
    return must_clear_high_bits ? cost + pieces_of(unit, lanes, from, false) : cost;
}

static uint32_t by_lane_cost(const VectorUnit *unit, const Operation *operation)
{
    return operation->lanes * (scalar_cost(unit->features, operation) + 3);
}

static uint32_t cast_cost(const VectorUnit *unit, const Operation *operation)
{
    uint32_t lanes = operation->lanes, from = operation->source_bits, to = operation->bits;
    uint32_t pieces = pieces_of(unit, lanes, (uint32_t)max_unsigned(from, to), true);
    switch (operation->opcode) {
    case OP_SITOFP:
    case OP_UITOFP:
        if (from > 32)
            return operation->opcode == OP_UITOFP && to == 64 ? 6 * pieces : 2 * lanes;
        return resize_cost(unit, OP_ZEXT, lanes, from, 32) +
               pieces * (operation->opcode == OP_UITOFP && from == 32 ? 5 : 1);
    case OP_FPTOSI:
    case OP_FPTOUI:
        if (to > 32)
            return by_lane_cost(unit, operation);
        return resize_cost(unit, OP_TRUNC, lanes, 32, to) +
               pieces * (operation->opcode == OP_FPTOUI && to == 32 ? 6 : 1);
    case OP_FPEXT:
    case OP_FPTRUNC: return 2 * pieces - 1;
    default: {
        /* Spreading a mask over several wide registers takes shuffles across their halves. */
        uint32_t mask_cost = from < to && unit->bits > 128 ? 4 * pieces - 3 : pieces;
        return resize_cost(unit, operation->opcode, lanes, from, to) + (operation->is_of_mask ? mask_cost : 0);
    }
    }
}

uint32_t x86_operation_cost(const VectorUnit *unit, const Operation *operation)
{
    if (operation->lanes == 1)
        return scalar_cost(unit->features, operation);
    bool is_access = operation->opcode == OP_LOAD || operation->opcode == OP_STORE;
    if (operation->is_float && operation->bits < 32 && !is_access)
        return by_lane_cost(unit, operation);
    if (is_cast_opcode(operation->opcode))
        return cast_cost(unit, operation);
    uint32_t each = register_cost(unit->features, operation);
    return each == BY_LANE
               ? by_lane_cost(unit, operation)
               : each * pieces_of(unit, operation->lanes, operation->bits, operation->is_float || is_access);
}

/* ---- Moves ---- */

static uint32_t permute_cost(FeatureLevel level, const Move *move)
{
    if (move->bits >= 32)
        return level == AVX && move->lanes * move->bits > 128 ? 3 : 1;
    if (level >= SSSE3)
        return move->lanes * move->bits > 128 ? 3 : 1;
    return (uint32_t)min_unsigned(move->lanes, move->bits == 16 ? 4 : 10);
}

static uint32_t interleave_cost(FeatureLevel level, const Move *move, uint32_t registers)
{
    uint32_t crossing = move->lanes * move->bits > 128 && level >= AVX;
    if (move->bits >= 32)
        return registers * ((uint32_t)min_unsigned(move->stride, move->lanes) - 1 + crossing);
    if (level < SSSE3 && move->bits == 8 && move->stride > 4)
        return 3 * move->lanes;
    if (level < SSSE3 && !is_power_of_two(move->stride))
        return 2 * move->lanes;
    uint32_t sources = (move->lanes * move->bits * move->stride + 127) / 128;
    return 2 * sources + crossing;
}

uint32_t x86_move_cost(const VectorUnit *unit, const Move *move)
{
    FeatureLevel level = unit->features;
    uint32_t registers = registers_for(unit, move->lanes, move->bits);
    switch (move->kind) {
    case MOVE_INSERT: return move->is_float || move->bits == 16 || level >= SSE41 ? 1 : move->bits == 8 ? 3 : 2;
    case MOVE_EXTRACT: return move->is_float || move->bits == 16 || level >= SSE41 ? 1 : 2;
    case MOVE_EXTRACT_FIRST: return !move->is_float;
    case MOVE_BROADCAST: return move->is_float ? 1 : move->bits >= 32 || level >= AVX2 ? 2 : 3;
    case MOVE_REVERSE: return registers * permute_cost(level, move);
    case MOVE_BLEND: return registers * (level >= SSE41 || move->bits == 64 ? 1 : 2);
    case MOVE_PERMUTE: return registers * registers * permute_cost(level, move);
    case MOVE_PERMUTE_TWO:
        return registers * registers * (move->lanes == 2 ? 1 : 2 * permute_cost(level, move) + (move->bits < 32));
    case MOVE_INTERLEAVE: return interleave_cost(level, move, registers);
    case MOVE_MASKED_LOAD:
    case MOVE_MASKED_STORE:
        if (level < AVX || move->bits < 32)
            return move->lanes * BRANCHING_LANE_COST;
        return registers * (move->kind == MOVE_MASKED_LOAD ? 2 : 6);
    }
    return 0;
}
