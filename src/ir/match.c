/* The matchers that are too long to inline. */
#include "ir/match.h"

#include "support/wide.h"

Value splat_ignoring_poison(const Module *module, Value value)
{
    if (!is_constant(value))
        return value;
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_SPLAT)
        return constant->operands[0];
    if (constant->kind != CONSTANT_AGGREGATE || !is_vector_type(module, constant->type))
        return value;
    Value element = NO_VALUE;
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        Value lane = constant->operands[i];
        if (is_poison(module, lane))
            continue;
        if (element && lane != element)
            return value;
        element = lane;
    }
    return element ? element : value;
}

bool is_all_ones(const Module *module, Value value)
{
    value = splat_ignoring_poison(module, value);
    if (!is_constant_kind(module, value, CONSTANT_INT))
        return false;
    const Constant *constant = constant_at(module, value);
    uint32_t width = type_at(module, constant->type)->width;
    for (uint32_t i = 0; i < wide_word_count(width); i++)
        if (constant_words(constant)[i] != low_bits(width - 64 * i))
            return false;
    return true;
}

Opcode match_logic(const Function *function, Value value, Value *left, Value *right)
{
    Opcode opcode = opcode_of(function, value);
    if ((opcode != OP_AND && opcode != OP_OR && opcode != OP_SELECT) ||
        !is_boolean_type(function->module, type_of(function, value)))
        return OP_ERASED;
    *left = operand(function, value, 0);
    *right = operand(function, value, 1);
    if (opcode != OP_SELECT)
        return opcode;
    if (type_of(function, *left) != type_of(function, value))
        return OP_ERASED;
    if (is_zero(function->module, operand(function, value, 2)))
        return OP_AND;
    if (!is_splat_of(function->module, *right, 1))
        return OP_ERASED;
    *right = operand(function, value, 2);
    return OP_OR;
}

bool match_recurrence(const Function *function, Value phi, Recurrence *recurrence)
{
    if (opcode_of(function, phi) != OP_PHI || inst_at(function, phi)->operand_count != 2)
        return false;
    for (uint32_t entry = 0; entry < 2; entry++) {
        Value update = operand(function, phi, entry);
        if (!is_binary_opcode(opcode_of(function, update)))
            continue;
        for (uint32_t side = 0; side < 2; side++) {
            if (operand(function, update, side) != phi)
                continue;
            *recurrence =
                (Recurrence){operand(function, phi, 1 - entry), update, operand(function, update, 1 - side), side == 0};
            return true;
        }
    }
    return false;
}

bool match_overflow_intrinsic(Intrinsic intrinsic, Opcode *opcode, Flags *no_wrap)
{
    switch (intrinsic) {
    case INTRINSIC_UADD_WITH_OVERFLOW: *opcode = OP_ADD, *no_wrap = FLAG_NUW; return true;
    case INTRINSIC_SADD_WITH_OVERFLOW: *opcode = OP_ADD, *no_wrap = FLAG_NSW; return true;
    case INTRINSIC_USUB_WITH_OVERFLOW: *opcode = OP_SUB, *no_wrap = FLAG_NUW; return true;
    case INTRINSIC_SSUB_WITH_OVERFLOW: *opcode = OP_SUB, *no_wrap = FLAG_NSW; return true;
    case INTRINSIC_UMUL_WITH_OVERFLOW: *opcode = OP_MUL, *no_wrap = FLAG_NUW; return true;
    case INTRINSIC_SMUL_WITH_OVERFLOW: *opcode = OP_MUL, *no_wrap = FLAG_NSW; return true;
    default: return false;
    }
}
