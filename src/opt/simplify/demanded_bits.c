/* Where an instruction reads only some bits of an operand, a simpler operand may do. What has other uses can only be
 * bypassed; what has none is rebuilt, without its flags, since they spoke of the bits that may now differ. */
#include "analysis/demanded_bits.h"
#include "opt/simplify/simplifier.h"

enum { MAX_DEMAND_DEPTH = 5, MAX_QUICK_DEMAND_DEPTH = 3 };

static Value simplify_for_bits(Simplifier *simplifier, Value value, uint64_t demanded, uint32_t depth);

/* An operand that agrees with the result on all the demanded bits. */
static Value find_passed_operand(Simplifier *simplifier, Value inst, uint64_t demanded)
{
    const Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, inst);
    uint64_t bits;
    if (opcode == OP_SREM)
        return match_splat(function->module, operand(function, inst, 1), &bits) && is_power_of_two(bits) &&
                       demanded < bits
                   ? operand(function, inst, 0)
                   : NO_VALUE;
    if (opcode != OP_ADD && opcode != OP_SUB && (opcode < OP_AND || opcode > OP_XOR))
        return NO_VALUE;
    KnownBits known[] = {known_bits(simplifier->query, operand(function, inst, 0)),
                         known_bits(simplifier->query, operand(function, inst, 1))};
    for (uint32_t i = 0; i < (opcode == OP_SUB ? 1 : 2); i++) {
        uint64_t harmless = opcode == OP_AND ? known[!i].ones | known[i].zeros
                                             : known[!i].zeros | (opcode == OP_OR ? known[i].ones : 0);
        uint64_t needed = opcode <= OP_SUB ? up_to_highest(demanded) : demanded;
        if (opcode == OP_ADD) /* No carry comes out of low bits that are zero on one side. */
            needed &= demanded | ~low_bits(known_trailing_zeros(known[i]));
        if (!(needed & ~harmless))
            return operand(function, inst, i);
    }
    return NO_VALUE;
}

/* Two opposite shifts are one, but for the bits that they clear or fill. */
static Value merge_opposite_shifts(Simplifier *simplifier, Value inst, uint64_t demanded, uint32_t width)
{
    const Function *function = simplifier->function;
    Opcode outer = opcode_of(function, inst);
    Value middle, source;
    uint64_t first, second;
    if (!opcode_has(outer, TRAIT_SHIFT) || !match_with_constant(function, inst, outer, &middle, &second))
        return NO_VALUE;
    Opcode inner = opcode_of(function, middle);
    if (!opcode_has(inner, TRAIT_SHIFT) || (inner == OP_SHL) == (outer == OP_SHL) ||
        !match_with_constant(function, middle, inner, &source, &first) || first >= width || second >= width ||
        demanded & (outer == OP_SHL ? low_bits((uint32_t)second) : ~(low_bits(width) >> second)) ||
        (first != second && !has_one_use(function, inst)))
        return NO_VALUE;
    Value amount =
        int_constant(function->module, type_of(function, inst), first > second ? first - second : second - first);
    return build_binary(&simplifier->builder, first > second ? inner : outer, 0, source, amount);
}

/* A constant with no needless bits set; or NO_VALUE. An xor that flips all that is read is best as a not. */
static Value trimmed_constant(Simplifier *simplifier, Opcode opcode, Value constant, uint64_t demanded)
{
    Module *module = simplifier->module;
    uint64_t bits;
    if (opcode < OP_AND || opcode > OP_XOR || !match_splat(module, constant, &bits) || is_all_ones(module, constant))
        return NO_VALUE;
    TypeId type = type_of(simplifier->function, constant);
    if (opcode == OP_XOR && !(demanded & ~bits))
        return all_ones(module, type);
    return bits & ~demanded ? int_constant(module, type, bits & demanded) : NO_VALUE;
}

/* Finds a simpler operand, one at a time since what is demanded of each may rest on what is known of the other. */
static Value simplify_an_operand(Simplifier *simplifier, Value inst, uint64_t demanded, uint32_t depth, uint32_t *index)
{
    const Function *function = simplifier->function;
    for (*index = inst_at(function, inst)->operand_count; (*index)-- > 0;) {
        Value used = operand(function, inst, *index), simpler = NO_VALUE;
        uint32_t width = range_width(function->module, type_of(function, used));
        if (!width ||
            (is_constant(used) ? depth == 0
                               : !opcode_has(opcode_of(function, used), TRAIT_PURE) && !intrinsic_of(function, used)))
            continue;
        uint64_t needed = is_constant(used) ? demanded : demanded_of_operand(simplifier->query, inst, *index, demanded);
        if (is_constant(used))
            simpler = trimmed_constant(simplifier, opcode_of(function, inst), used, needed);
        else if (needed != low_bits(width))
            simpler = simplify_for_bits(simplifier, used, needed, depth + 1);
        if (simpler)
            return simpler;
    }
    return NO_VALUE;
}

static Value simplify_byte_swap(Simplifier *simplifier, Value call, uint64_t demanded, uint32_t width)
{
    uint32_t to = (uint32_t)__builtin_ctzll(demanded) & ~7u, from = width - 8 - to;
    if (demanded >> to > 0xff)
        return NO_VALUE;
    Value amount =
        int_constant(simplifier->module, type_of(simplifier->function, call), from > to ? from - to : to - from);
    return build_binary(&simplifier->builder, from > to ? OP_LSHR : OP_SHL, 0, operand(simplifier->function, call, 0),
                        amount);
}

static Value simplify_for_bits(Simplifier *simplifier, Value value, uint64_t demanded, uint32_t depth)
{
    Function *function = simplifier->function;
    Inst shape = *inst_at(function, value);
    KnownBits known = known_bits(simplifier->query, value);
    if (!(demanded & ~(known.zeros | known.ones)))
        return int_constant(function->module, shape.type, known.ones & demanded);
    Value simpler = find_passed_operand(simplifier, value, demanded);
    if (simpler || (simpler = merge_opposite_shifts(simplifier, value, demanded, known.width)) ||
        !has_one_use(function, value))
        return simpler;
    if (shape.opcode == OP_CALL)
        return intrinsic_of(function, value) == INTRINSIC_BSWAP
                   ? simplify_byte_swap(simplifier, value, demanded, known.width)
                   : NO_VALUE;
    if (depth >= work_limit(function->module, is_thorough(simplifier) ? MAX_DEMAND_DEPTH : MAX_QUICK_DEMAND_DEPTH) ||
        (shape.opcode > OP_SEXT && shape.opcode != OP_SELECT))
        return NO_VALUE;
    Value operands[3];
    uint64_t amount;
    uint32_t index;
    memcpy(operands, operands_of(function, value).items, shape.operand_count * sizeof *operands);
    if (shape.opcode == OP_SEXT && demanded <= low_bits(range_width(function->module, type_of(function, operands[0]))))
        shape.opcode = OP_ZEXT;
    else if (shape.opcode == OP_ASHR && demanded == sign_bit_of(known.width))
        return operands[0];
    else if (shape.opcode == OP_ASHR && match_splat(function->module, operands[1], &amount) && amount < known.width &&
             demanded <= low_bits(known.width) >> amount)
        shape.opcode = OP_LSHR;
    else if ((simpler = simplify_an_operand(simplifier, value, demanded, depth, &index)))
        operands[index] = simpler;
    else
        return NO_VALUE;
    shape.flags = 0;
    return shape.opcode == OP_SELECT
               ? build_select_like(simplifier, value, operands[1], operands[2])
               : build(&simplifier->builder, shape, (IdSpan){operands, shape.operand_count}, NO_IDS);
}

static Value use_simpler_operand(Simplifier *simplifier, Value inst, uint32_t index, Value simpler)
{
    if (!simpler)
        return NO_VALUE;
    if (inst_at(simplifier->function, inst)->flags)
        forget_answers(simplifier->query.cache);
    inst_at(simplifier->function, inst)->flags = 0;
    return change_operand(simplifier, inst, index, simpler);
}

Value combine_demanded_bits(Simplifier *simplifier, const Operation *operation)
{
    uint32_t width = range_width(simplifier->module, operation->shape.type), index = 0;
    if (!width || (width == 1 && operation->shape.opcode != OP_TRUNC))
        return NO_VALUE;
    Value simpler = simplify_an_operand(simplifier, operation->inst, low_bits(width), 0, &index);
    return use_simpler_operand(simplifier, operation->inst, index, simpler);
}

Value combine_demanded_operand(Simplifier *simplifier, Value inst, uint32_t index, uint64_t demanded)
{
    Value used = operand(simplifier->function, inst, index);
    if (!opcode_has(opcode_of(simplifier->function, used), TRAIT_PURE))
        return NO_VALUE;
    return use_simpler_operand(simplifier, inst, index, simplify_for_bits(simplifier, used, demanded, 1));
}
