/* Division by constants as multiplication (Granlund and Montgomery's method), the high halves of products that it
 * needs, and division of integers that are wider than a word. */
#include "analysis/known_bits.h"
#include "codegen/legalize/steps.h"

/* ---- High products ---- */

/* From four products of half the width. */
static Value high_product_by_halves(Legalizer *legalizer, Value left, Value right)
{
    uint32_t half = width_of(legalizer, left) / 2;
    Value mask = low_mask_like(legalizer, left, half);
    Value left_low = binary(legalizer, OP_AND, left, mask), left_high = binary_with(legalizer, OP_LSHR, left, half);
    Value right_low = binary(legalizer, OP_AND, right, mask), right_high = binary_with(legalizer, OP_LSHR, right, half);
    Value carry = binary_with(legalizer, OP_LSHR, binary(legalizer, OP_MUL, left_low, right_low), half);
    Value first = binary(legalizer, OP_ADD, binary(legalizer, OP_MUL, left_high, right_low), carry);
    Value second = binary(legalizer, OP_MUL, left_low, right_high);
    second = binary(legalizer, OP_ADD, second, binary(legalizer, OP_AND, first, mask));
    Value high = binary(legalizer, OP_MUL, left_high, right_high);
    high = binary(legalizer, OP_ADD, high, binary_with(legalizer, OP_LSHR, first, half));
    return binary(legalizer, OP_ADD, high, binary_with(legalizer, OP_LSHR, second, half));
}

/* Read as unsigned, a negative factor is too large by 2^width, and so the high half is by the other factor. */
static Value correct_for_signs(Legalizer *legalizer, Value high, Value left, Value right)
{
    high = binary(legalizer, OP_SUB, high, binary(legalizer, OP_AND, sign_mask(legalizer, left), right));
    return binary(legalizer, OP_SUB, high, binary(legalizer, OP_AND, sign_mask(legalizer, right), left));
}

/* A type in which two such numbers can be multiplied exactly. */
static TypeId product_type(Legalizer *legalizer, Value factor)
{
    TypeId doubled = integers_like(legalizer, factor, 2 * width_of(legalizer, factor));
    return is_vector_type(legalizer->module, doubled) ? doubled : computing_type(legalizer, doubled);
}

Product full_product(Legalizer *legalizer, Value left, Value right, bool is_signed)
{
    TypeId type = value_type(legalizer, left);
    uint32_t width = width_of(legalizer, left), word = word_bits(legalizer);
    if (width == word) {
        Value high = binary(legalizer, is_signed ? OP_SMUL_HIGH : OP_UMUL_HIGH, left, right);
        return (Product){binary(legalizer, OP_MUL, left, right), high};
    }
    /* Extension by zeros leaves fewer words to multiply. */
    bool extends_signs = is_signed && width < word;
    TypeId wide = product_type(legalizer, left);
    Value wide_left = resize(legalizer, left, wide, extends_signs);
    Value product = binary(legalizer, OP_MUL, wide_left, resize(legalizer, right, wide, extends_signs));
    Value high = resize(legalizer, binary_with(legalizer, OP_LSHR, product, width), type, false);
    if (is_signed && !extends_signs)
        high = correct_for_signs(legalizer, high, left, right);
    return (Product){resize(legalizer, product, type, false), high};
}

Value expand_high_product(Legalizer *legalizer, Value inst)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    bool is_signed = opcode_of(legalizer->function, inst) == OP_SMUL_HIGH;
    if (width_of(legalizer, left) != word_bits(legalizer))
        return full_product(legalizer, left, right, is_signed).high;
    Value high = high_product_by_halves(legalizer, left, right);
    return is_signed ? correct_for_signs(legalizer, high, left, right) : high;
}

/* ---- Division by constants ---- */

typedef struct {
    Uint128 multiplier;
    uint32_t shift;
} Reciprocal;

/* The least shift, from `width` on, at which 2^shift / divisor, rounded up, is exact enough for dividends of so many
 * bits. The multiplier is 0 if it would not fit in the width. The divisor is no power of two. */
static Reciprocal find_reciprocal(uint64_t divisor, uint32_t width, uint32_t dividend_bits)
{
    for (uint32_t shift = width; shift < width + ceil_log2(divisor); shift++) {
        Uint128 power = (Uint128)1 << shift, multiplier = power / divisor + 1;
        if (multiplier * divisor - power <= (Uint128)1 << (shift - dividend_bits))
            return (Reciprocal){multiplier, shift};
    }
    return (Reciprocal){0};
}

/* (value * multiplier) >> shift, exactly. The multiplier is unsigned. */
static Value scale(Legalizer *legalizer, Value value, Reciprocal by, bool is_signed)
{
    Module *module = legalizer->module;
    TypeId type = value_type(legalizer, value);
    uint32_t width = width_of(legalizer, value);
    Opcode high_product = is_signed ? OP_SMUL_HIGH : OP_UMUL_HIGH, shift = is_signed ? OP_ASHR : OP_LSHR;
    if (2 * width <= word_bits(legalizer) && !is_vector_type(module, type) &&
        !has_type(legalizer->legality->plain[high_product], type)) {
        TypeId wide = 2 * width <= 32 ? I32_TYPE : product_type(legalizer, value);
        Value product =
            binary_with(legalizer, OP_MUL, resize(legalizer, value, wide, is_signed), (int64_t)by.multiplier);
        return resize(legalizer, binary_with(legalizer, shift, product, by.shift), type, false);
    }
    Value high = binary(legalizer, high_product, value, int_constant(module, type, (uint64_t)by.multiplier));
    if (is_signed && by.multiplier >> (width - 1))
        high = binary(legalizer, OP_ADD, high, value);
    return binary_with(legalizer, shift, high, by.shift - width);
}

/* For a multiplier with one bit too many. `high` is from the rest of it, and the sum is halved so as not to overflow.
 */
static Value add_missing_bit(Legalizer *legalizer, Value dividend, Value high, uint32_t log)
{
    Value half = binary_with(legalizer, OP_LSHR, binary(legalizer, OP_SUB, dividend, high), 1);
    return binary_with(legalizer, OP_LSHR, binary(legalizer, OP_ADD, half, high), log - 1);
}

static Value unsigned_quotient(Legalizer *legalizer, Value dividend, uint64_t divisor)
{
    uint32_t width = width_of(legalizer, dividend);
    if (divisor >> (width - 1)) {
        Value fits = compare_with(legalizer, ICMP_UGE, dividend, (int64_t)divisor);
        return resize(legalizer, fits, value_type(legalizer, dividend), false);
    }
    Query query = {.function = legalizer->function, .has_unfinished_phis = true};
    uint32_t bits = width - known_leading_zeros(known_bits(query, dividend));
    Reciprocal reciprocal = find_reciprocal(divisor, width, bits);
    if (reciprocal.multiplier)
        return scale(legalizer, dividend, reciprocal, false);
    uint32_t twos = (uint32_t)__builtin_ctzll(divisor), log = ceil_log2(divisor);
    if (twos)
        return scale(legalizer, binary_with(legalizer, OP_LSHR, dividend, twos),
                     find_reciprocal(divisor >> twos, width, bits - twos), false);
    Uint128 rest = ((((Uint128)1 << log) - divisor) << width) / divisor + 1;
    return add_missing_bit(legalizer, dividend, scale(legalizer, dividend, (Reciprocal){rest, width}, false), log);
}

/* For two words, where the method that always works is still far quicker than a call. */
static Value long_quotient(Legalizer *legalizer, Value dividend, Wide magnitude, bool is_signed)
{
    uint32_t width = magnitude.width, log = wide_active_bits(magnitude);
    Wide divisor = wide_zext(legalizer->scratch, magnitude, 2 * width), one = wide_like(divisor, 1);
    Wide rest = wide_add(wide_udiv(wide_shl(wide_sub(wide_shl(one, log), divisor), width), divisor), one);
    Value sign = is_signed ? sign_mask(legalizer, dividend) : number_like(legalizer, dividend, 0);
    Value absolute = negate_if(legalizer, dividend, sign);
    Value high = full_product(legalizer, absolute, wide_constant(legalizer->module, I128_TYPE, rest), false).high;
    return negate_if(legalizer, add_missing_bit(legalizer, absolute, high, log), sign);
}

static Value signed_quotient(Legalizer *legalizer, Value dividend, uint64_t magnitude)
{
    uint32_t width = width_of(legalizer, dividend);
    Value rounded_down = scale(legalizer, dividend, find_reciprocal(magnitude, width, width - 1), true);
    return binary(legalizer, OP_ADD, rounded_down, binary_with(legalizer, OP_LSHR, dividend, width - 1));
}

/* An odd number has an inverse modulo any power of two. Each of Newton's steps doubles the bits that are right. */
Wide modular_inverse(Wide odd)
{
    Wide inverse = odd;
    for (uint32_t bits = 3; bits < odd.width; bits *= 2)
        inverse = wide_mul(inverse, wide_sub(wide_like(odd, 2), wide_mul(odd, inverse)));
    return inverse;
}

static Value exact_quotient(Legalizer *legalizer, Value dividend, Wide magnitude, bool is_signed)
{
    uint32_t twos = wide_trailing_zeros(magnitude);
    Wide inverse = modular_inverse(wide_lshr(magnitude, twos));
    Value shifted = binary_with(legalizer, is_signed ? OP_ASHR : OP_LSHR, dividend, twos);
    return binary(legalizer, OP_MUL, shifted,
                  wide_constant(legalizer->module, value_type(legalizer, dividend), inverse));
}

/* Adds 2^log - 1 to a negative number. */
static Value bias_towards_zero(Legalizer *legalizer, Value dividend, uint32_t log)
{
    TypeId type = value_type(legalizer, dividend);
    if (log > 1 && log < 32 && (type == I32_TYPE || type == I64_TYPE)) {
        Value raised = binary(legalizer, OP_ADD, dividend, low_mask_like(legalizer, dividend, log));
        return choose(legalizer, compare_with(legalizer, ICMP_SLT, dividend, 0), raised, dividend);
    }
    Value signs = log == 1 ? dividend : sign_mask(legalizer, dividend);
    return binary(legalizer, OP_ADD, binary_with(legalizer, OP_LSHR, signs, width_of(legalizer, dividend) - log),
                  dividend);
}

static Value divide_by_power_of_two(Legalizer *legalizer, Opcode opcode, Value dividend, uint32_t log)
{
    Value mask = low_mask_like(legalizer, dividend, log);
    if (opcode == OP_UREM || (log == 0 && opcode == OP_SREM))
        return binary(legalizer, OP_AND, dividend, mask);
    if (opcode == OP_UDIV || log == 0)
        return binary_with(legalizer, OP_LSHR, dividend, log);
    Value biased = bias_towards_zero(legalizer, dividend, log);
    if (opcode == OP_SDIV)
        return binary_with(legalizer, OP_ASHR, biased, log);
    return binary(legalizer, OP_SUB, dividend, binary(legalizer, OP_AND, biased, invert(legalizer, mask)));
}

/* A quotient and a remainder often come together, and then share the multiplication. */
static Value shared_quotient(Legalizer *legalizer, Value inst, Wide magnitude, bool is_signed)
{
    Function *function = legalizer->function;
    Value dividend = input(legalizer, inst, 0);
    uint64_t key = key_pair(dividend, input(legalizer, inst, 1) ^ (is_signed ? CONSTANT_TAG : 0));
    Value known = map_get(&legalizer->quotients, key);
    if (opcode_of(function, known) != OP_ERASED && block_of(function, known) == block_of(function, inst) &&
        comes_before(function, known, inst))
        return known;
    known = magnitude.width > 64
                ? long_quotient(legalizer, dividend, magnitude, is_signed)
                : (is_signed ? signed_quotient : unsigned_quotient)(legalizer, dividend, wide_low64(magnitude));
    map_put(legalizer->scratch, &legalizer->quotients, key, known);
    return known;
}

/* Other widths come back here once they are promoted. */
static bool pays_to_multiply(const Legalizer *legalizer, TypeId type)
{
    TypeId scalar = scalar_type(legalizer->module, type);
    uint8_t size = legalizer->legality->has_library ? size_priority(legalizer->compilation->pass) : 0;
    return type == I128_TYPE ? size == 0 : scalar >= I8_TYPE && scalar <= I64_TYPE && size < 2;
}

Value divide_by_constant(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    Opcode opcode = opcode_of(legalizer->function, inst);
    Value dividend = input(legalizer, inst, 0), number = splat_element(module, input(legalizer, inst, 1));
    if (!is_number(module, number) || is_zero(module, number))
        return NO_VALUE;
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM, wants_quotient = opcode == OP_SDIV || opcode == OP_UDIV;
    Wide divisor = number_bits(module, legalizer->scratch, number), magnitude = is_signed ? wide_abs(divisor) : divisor;
    Value result;
    if (has_flags(legalizer->function, inst, FLAG_EXACT) && wide_is_inline(divisor)) {
        result = exact_quotient(legalizer, dividend, magnitude, is_signed);
    } else if (wide_is_power_of_two(magnitude)) {
        result = divide_by_power_of_two(legalizer, opcode, dividend, wide_trailing_zeros(magnitude));
    } else if (!pays_to_multiply(legalizer, value_type(legalizer, inst))) {
        return NO_VALUE;
    } else {
        result = shared_quotient(legalizer, inst, magnitude, is_signed);
        if (!wants_quotient)
            result = binary(
                legalizer, OP_SUB, dividend,
                binary(legalizer, OP_MUL, result, wide_constant(module, value_type(legalizer, inst), magnitude)));
    }
    return opcode == OP_SDIV && wide_is_negative(divisor) ? negate(legalizer, result) : result;
}

/* ---- Wide division ---- */

/* One bit at a time. The dividend leaves `bits` at the top as the quotient enters at the bottom. */
static Value divide_in_loop(Legalizer *legalizer, Value dividend, Value divisor, bool wants_quotient)
{
    TypeId type = value_type(legalizer, dividend);
    Region loop = begin_loop(legalizer);
    Value bits = loop_variable(legalizer, loop, dividend);
    Value rest = loop_variable(legalizer, loop, number_like(legalizer, dividend, 0));
    Value count =
        loop_variable(legalizer, loop, int_constant(legalizer->module, I32_TYPE, width_of(legalizer, dividend)));
    Value top = binary_with(legalizer, OP_LSHR, bits, width_of(legalizer, bits) - 1);
    Value trial = binary(legalizer, OP_OR, binary_with(legalizer, OP_SHL, rest, 1), top);
    Value fits = compare(legalizer, ICMP_UGE, trial, divisor);
    Value next_rest = choose(legalizer, fits, binary(legalizer, OP_SUB, trial, divisor), trial);
    Value next_bits =
        binary(legalizer, OP_OR, binary_with(legalizer, OP_SHL, bits, 1), resize(legalizer, fits, type, false));
    Value next_count = binary_with(legalizer, OP_ADD, count, -1);
    set_next_value(legalizer, bits, next_bits);
    set_next_value(legalizer, rest, next_rest);
    set_next_value(legalizer, count, next_count);
    end_loop(legalizer, loop, compare_with(legalizer, ICMP_NE, next_count, 0));
    return wants_quotient ? next_bits : next_rest;
}

Value lower_wide_division(Legalizer *legalizer, Value inst)
{
    static const char *const names[] = {"__udivti3", "__divti3", "__umodti3", "__modti3"};
    Opcode opcode = opcode_of(legalizer->function, inst);
    Value dividend = input(legalizer, inst, 0), divisor = input(legalizer, inst, 1);
    if (value_type(legalizer, inst) == I128_TYPE && legalizer->legality->has_library)
        return replace_by_runtime(legalizer, inst, names[opcode - OP_UDIV], I128_TYPE, IDS(dividend, divisor));
    if (opcode == OP_UDIV || opcode == OP_UREM)
        return divide_in_loop(legalizer, dividend, divisor, opcode == OP_UDIV);
    Value dividend_sign = sign_mask(legalizer, dividend), divisor_sign = sign_mask(legalizer, divisor);
    dividend = negate_if(legalizer, dividend, dividend_sign);
    divisor = negate_if(legalizer, divisor, divisor_sign);
    Value sign = opcode == OP_SDIV ? binary(legalizer, OP_XOR, dividend_sign, divisor_sign) : dividend_sign;
    return negate_if(legalizer, divide_in_loop(legalizer, dividend, divisor, opcode == OP_SDIV), sign);
}
