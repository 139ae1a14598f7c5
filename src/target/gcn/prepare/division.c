/* Integer division, which the machine lacks. A floating-point reciprocal that errs low is refined by Newton's method
 * until the quotient that it gives is at most two short. */
#include "analysis/known_bits.h"
#include "target/gcn/prepare/lowerings.h"

/* Just under 2^32 and 2^64, by more than the reciprocal's error. */
static const double UNDER_WORD = 0x1.fffffcp31, UNDER_TWO_WORDS = 0x1.fffff8p63;

static Value estimate_reciprocal(Legalizer *legalizer, Value divisor)
{
    if (value_type(legalizer, divisor) == I32_TYPE) {
        Value inverse = apply(legalizer, INTRINSIC_AMDGCN_RCP, IDS(convert(legalizer, OP_UITOFP, divisor, FLOAT_TYPE)));
        return convert(legalizer, OP_FPTOUI,
                       binary(legalizer, OP_FMUL, inverse, float_like(legalizer, inverse, UNDER_WORD)), I32_TYPE);
    }
    Value low = convert(legalizer, OP_UITOFP, low_word(legalizer, divisor), FLOAT_TYPE);
    Value high = convert(legalizer, OP_UITOFP, high_word(legalizer, divisor), FLOAT_TYPE);
    Value inverse = apply(legalizer, INTRINSIC_AMDGCN_RCP,
                          IDS(multiply_add(legalizer, high, float_like(legalizer, high, 0x1p32), low)));
    Value scaled = binary(legalizer, OP_FMUL, inverse, float_like(legalizer, inverse, UNDER_TWO_WORDS));
    high = apply(legalizer, INTRINSIC_TRUNC,
                 IDS(binary(legalizer, OP_FMUL, scaled, float_like(legalizer, scaled, 0x1p-32))));
    low = multiply_add(legalizer, high, float_like(legalizer, high, -0x1p32), scaled);
    low = convert(legalizer, OP_FPTOUI, low, I32_TYPE);
    return join_words(legalizer, low, convert(legalizer, OP_FPTOUI, high, I32_TYPE));
}

static Value divide_unsigned(Legalizer *legalizer, Value dividend, Value divisor, bool wants_remainder)
{
    Value inverse = estimate_reciprocal(legalizer, divisor);
    Value negated = binary(legalizer, OP_SUB, number_like(legalizer, divisor, 0), divisor);
    for (uint32_t steps = value_type(legalizer, divisor) == I32_TYPE ? 1 : 2; steps > 0; steps--) {
        Value error = binary(legalizer, OP_MUL, negated, inverse);
        inverse = binary(legalizer, OP_ADD, inverse, binary(legalizer, OP_UMUL_HIGH, inverse, error));
    }
    Value quotient = binary(legalizer, OP_UMUL_HIGH, dividend, inverse);
    Value remainder = binary(legalizer, OP_SUB, dividend, binary(legalizer, OP_MUL, quotient, divisor));
    for (uint32_t correction = 0; correction < 2; correction++) {
        Value is_short = compare(legalizer, ICMP_UGE, remainder, divisor);
        quotient = choose(legalizer, is_short, binary_with(legalizer, OP_ADD, quotient, 1), quotient);
        Value reduced = binary(legalizer, OP_SUB, remainder, divisor);
        /* A subtraction that should not be made wraps round to a larger number. */
        remainder = value_type(legalizer, divisor) == I32_TYPE
                        ? apply(legalizer, INTRINSIC_UMIN, IDS(remainder, reduced))
                        : choose(legalizer, is_short, reduced, remainder);
    }
    return wants_remainder ? remainder : quotient;
}

static Value sign_of(Legalizer *legalizer, Value value)
{
    if (is_known_non_negative(anywhere_in(legalizer->function), value))
        return number_like(legalizer, value, 0);
    return binary_with(legalizer, OP_ASHR, value, integer_width(legalizer->module, value_type(legalizer, value)) - 1);
}

static Value magnitude_of(Legalizer *legalizer, Value value, Value sign)
{
    if (is_constant(sign) || value_type(legalizer, value) != I32_TYPE)
        return negate_if(legalizer, value, sign);
    return apply(legalizer, INTRINSIC_ABS, IDS(value, FALSE_VALUE));
}

static bool fits_word(Legalizer *legalizer, Value value, bool is_signed)
{
    Query query = anywhere_in(legalizer->function);
    return is_signed ? known_sign_bits(query, value) > 32 : known_leading_zeros(known_bits(query, value)) >= 32;
}

Value gcn_lower_division(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst);
    Opcode opcode = opcode_of(legalizer->function, inst);
    Value dividend = input(legalizer, inst, 0), divisor = input(legalizer, inst, 1);
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM, wants_remainder = opcode == OP_UREM || opcode == OP_SREM;
    if ((type != I32_TYPE && type != I64_TYPE) ||
        (is_constant_kind(legalizer->module, divisor, CONSTANT_INT) && !is_zero(legalizer->module, divisor)))
        return NO_VALUE;
    if (type == I64_TYPE && fits_word(legalizer, dividend, is_signed) && fits_word(legalizer, divisor, is_signed)) {
        dividend = low_word(legalizer, dividend);
        divisor = low_word(legalizer, divisor);
    }
    if (!is_signed)
        return resize(legalizer, divide_unsigned(legalizer, dividend, divisor, wants_remainder), type, false);
    Value dividend_sign = sign_of(legalizer, dividend), divisor_sign = sign_of(legalizer, divisor);
    dividend = magnitude_of(legalizer, dividend, dividend_sign);
    divisor = magnitude_of(legalizer, divisor, divisor_sign);
    Value result = resize(legalizer, divide_unsigned(legalizer, dividend, divisor, wants_remainder), type, false);
    Value sign = wants_remainder ? dividend_sign : binary(legalizer, OP_XOR, dividend_sign, divisor_sign);
    return negate_if(legalizer, result, resize(legalizer, sign, type, true));
}
