/* Between scalar constants and the numbers of support/wide.h and support/real.h. */
#pragma once
#include "ir/constant.h"
#include "support/real.h"

_Static_assert(PPC_FP128_TYPE - HALF_TYPE == REAL_PPC_FP128, "formats and types come in the same order");

static inline RealFormat real_format(TypeId float_type)
{
    return (RealFormat)(float_type - HALF_TYPE);
}

/* A scalar integer or floating-point constant. */
static inline bool is_number(const Module *module, Value value)
{
    return is_constant(value) && constant_at(module, value)->kind <= CONSTANT_FLOAT;
}

/* The bits of a number. `arena` is used only above 128 bits. */
static inline Wide number_bits(const Module *module, Arena *arena, Value number)
{
    const Constant *constant = constant_at(module, number);
    uint32_t width = type_at(module, constant->type)->width;
    if (width <= 64)
        return (Wide){.inline_words = {constant->bits, 0}, .width = width};
    return wide_from_words(arena, width, constant_words(constant), wide_word_count(width));
}

/* An integer or a float, or a splat of one. */
static inline Value wide_constant(Module *module, TypeId type, Wide bits)
{
    return number_constant(module, type, wide_words(&bits));
}

static inline Value real_constant(Module *module, TypeId type, Real bits)
{
    return wide_constant(module, type, wide_inline(WIDE_INLINE_BITS, bits));
}
