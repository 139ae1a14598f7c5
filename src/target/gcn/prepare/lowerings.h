/* The parts of the target's legalization hook. Each takes scalars only, and declines what it does not know. */
#pragma once
#include "codegen/legalize/legalizer.h"

Lowering gcn_lower_atomic, gcn_lower_division, gcn_lower_float_operation, gcn_lower_float_intrinsic;

/* A half, float or double. */
Value float_number(Legalizer *legalizer, TypeId type, double number);

static inline Value float_like(Legalizer *legalizer, Value model, double number)
{
    return float_number(legalizer, value_type(legalizer, model), number);
}

static inline Value multiply_add(Legalizer *legalizer, Value left, Value right, Value addend)
{
    return apply(legalizer, INTRINSIC_FMA, IDS(left, right, addend));
}

static inline Value low_word(Legalizer *legalizer, Value wide)
{
    return convert(legalizer, OP_TRUNC, wide, I32_TYPE);
}

static inline Value high_word(Legalizer *legalizer, Value wide)
{
    return low_word(legalizer, binary_with(legalizer, OP_LSHR, wide, 32));
}

static inline Value join_words(Legalizer *legalizer, Value low, Value high)
{
    Value shifted = binary_with(legalizer, OP_SHL, convert(legalizer, OP_ZEXT, high, I64_TYPE), 32);
    return binary(legalizer, OP_OR, shifted, convert(legalizer, OP_ZEXT, low, I64_TYPE));
}
