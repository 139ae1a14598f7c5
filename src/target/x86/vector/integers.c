/* Integer arithmetic on lanes. What x86 lacks at one width is made from the instructions of another. */
#include "target/x86/vector/shuffle.h"

static uint32_t lane_bytes(Simd simd, Value value)
{
    return lanes_of(simd.selector, value).width;
}

/* ---- Sums and logic ---- */

/* The mask m of `and m, 1`, which is its negation. */
static Value negated_mask(Simd simd, Value value)
{
    Value mask;
    uint64_t bits;
    return match_with_constant(simd.selector->function, value, OP_AND, &mask, &bits) && bits == 1 && is_mask(simd, mask)
               ? mask
               : NO_VALUE;
}

static Vector select_sum(Simd simd, Value left, Value right, bool subtracts)
{
    uint32_t width = lane_bytes(simd, left);
    if (!subtracts && negated_mask(simd, left))
        SWAP(left, right);
    Value mask = negated_mask(simd, right);
    uint16_t opcode = subtracts != (mask != NO_VALUE) ? X86_PSUBB : X86_PADDB;
    return combine(simd, for_width(opcode, width), vector_of(left), vector_of(mask ? mask : right));
}

static Vector select_and(Simd simd, Value left, Value right)
{
    Value shifted;
    uint64_t amount, kept;
    if (lane_bytes(simd, left) == 1 && is_foldable(simd.selector, left) &&
        match_splat(simd.selector->module, right, &kept) &&
        match_with_constant(simd.selector->function, left, OP_LSHR, &shifted, &amount) && amount < 8)
        return combine(simd, X86_PAND, shift_by(simd, X86_PSRLW, vector_of(shifted), (uint32_t)amount),
                       repeated(simd, 1, kept & 0xffu >> amount));
    Mask a = emit_mask(simd, left), b = emit_mask(simd, right);
    if (a.is_inverted && b.is_inverted)
        return logic(simd, X86_PXOR, false, logic(simd, X86_POR, false, a.lanes, b.lanes), ones(simd));
    if (b.is_inverted)
        SWAP(a, b);
    return logic(simd, a.is_inverted ? X86_PANDN : X86_PAND, false, a.lanes, b.lanes);
}

Vector select_integer_lanes(Simd simd, Value inst)
{
    Value left = operand_of(simd.selector, inst, 0), right = operand_of(simd.selector, inst, 1);
    switch (opcode_at(simd, inst)) {
    case OP_AND: return select_and(simd, left, right);
    case OP_OR: return logic(simd, X86_POR, false, vector_of(left), vector_of(right));
    case OP_XOR:
        if (is_all_ones(simd.selector->module, right))
            return select_lane_compare(simd, inst);
        return logic(simd, X86_PXOR, false, vector_of(left), vector_of(right));
    default: return select_sum(simd, left, right, opcode_at(simd, inst) == OP_SUB);
    }
}

/* ---- Shifts ---- */

static Vector shift_by_constant(Simd simd, Opcode opcode, uint32_t width, Vector source, uint32_t amount)
{
    if (opcode == OP_SHL && amount == 1) {
        source = in_register(simd, source);
        return combine(simd, for_width(X86_PADDB, width), source, source);
    }
    if (width > 1)
        return shift_by(simd, lane_shift_opcode(opcode, width), source, amount);
    Vector kept = repeated(simd, 1, opcode == OP_SHL ? 0xffu << amount : 0xffu >> amount);
    return combine(simd, X86_PAND, shift_by(simd, lane_shift_opcode(opcode, 2), source, amount), kept);
}

/* The scalar in the low 64 bits. */
static Vector shift_count(Simd simd, Value scalar)
{
    Selector *selector = simd.selector;
    Value vector;
    uint64_t lane;
    if (match_with_constant(selector->function, scalar, OP_EXTRACTELEMENT, &vector, &lane) &&
        lanes_of(selector, vector).bytes <= XMM_BYTES) {
        uint8_t width = lanes_of(selector, vector).width;
        Shuffle shuffle = new_shuffle(vector_of(vector), zeros(at_xmm(simd)), width, XMM_BYTES);
        shuffle.is_second_zero = true;
        for (uint32_t i = 0; i < 8u / width; i++)
            shuffle.lanes[i] = (int8_t)(i == 0 ? lane : shuffle.count + i);
        return shuffle_within_halves(at_xmm(simd), shuffle);
    }
    VReg count = size_of(selector, scalar) < 4 ? use_zero_extended(selector, scalar, 4) : use_value(selector, scalar);
    VReg result = new_vector(selector, XMM_BYTES);
    emit_sized(selector, X86_MOVD_IN, 4, OPERANDS(def_operand(result), use_operand(count)));
    return vector_in(result);
}

Vector select_lane_shift(Simd simd, Value inst)
{
    Opcode opcode = opcode_at(simd, inst);
    uint32_t width = lane_bytes(simd, inst);
    Vector source = vector_of(operand_of(simd.selector, inst, 0));
    Value amounts = splat_ignoring_poison(simd.selector->module, operand_of(simd.selector, inst, 1));
    uint64_t amount;
    if (match_int(simd.selector->module, amounts, &amount))
        return shift_by_constant(simd, opcode, width, source, (uint32_t)amount & (8 * width - 1));
    if (width >= 4 && has(simd, FEATURE_AVX2)) {
        uint16_t single = opcode == OP_SHL ? X86_VPSLLVD : opcode == OP_LSHR ? X86_VPSRLVD : X86_VPSRAVD;
        return combine(simd, for_precision(single, width), source, vector_of(operand_of(simd.selector, inst, 1)));
    }
    Vector count = shift_count(simd, splatted_scalar(simd.selector->function, operand_of(simd.selector, inst, 1)));
    return combine(simd, lane_shift_opcode(opcode, width), source, count);
}

/* ---- Products ---- */

static Vector multiply_bytes(Simd simd, Vector left, Vector right)
{
    left = in_register(simd, left);
    right = in_register(simd, right);
    Vector low_bytes = repeated(simd, 2, 0xff);
    Vector even = combine(simd, X86_PAND, combine(simd, X86_PMULLW, left, right), low_bytes);
    Vector odd =
        combine(simd, X86_PMULLW, shift_by(simd, X86_PSRLW, left, 8), combine(simd, X86_PANDN, low_bytes, right));
    return combine(simd, X86_POR, even, odd);
}

static uint32_t leading_zeros_of(Simd simd, Value value)
{
    return known_leading_zeros(known_bits(query_of(simd), value));
}

/* Whether a constant of an `and` leaves that lane alone. */
static bool keeps_lane(Simd simd, Value conjunction, uint32_t lane)
{
    Value kept = operand_of(simd.selector, conjunction, 1);
    return is_constant(kept) && is_all_ones(simd.selector->module, constant_element(simd.selector->module, kept, lane));
}

/* The even doublewords of a shuffle within halves, without an `and` that only clears what goes to the odd ones. */
static bool match_even_doublewords(Simd simd, Value shuffled, Vector *result)
{
    Selector *selector = simd.selector;
    if (!is_foldable_as(selector, shuffled, OP_SHUFFLEVECTOR) || lanes_of(selector, shuffled).width != 4)
        return false;
    Value conjunction = operand_of(selector, shuffled, 0);
    uint32_t count = lanes_of(selector, shuffled).count, lanes[4] = {0};
    if (opcode_at(simd, conjunction) != OP_AND || lanes_of(selector, conjunction).count != count)
        return false;
    for (uint32_t i = 0; i < count; i += 2) {
        uint32_t lane = mask_element(selector->module, operand_of(selector, shuffled, 2), i);
        if (lane / 4 != i / 4 || !keeps_lane(simd, conjunction, lane) || (i >= 4 && lanes[i % 4] != lane % 4))
            return false;
        lanes[i % 4] = lane % 4;
    }
    *result = unary_by(simd, X86_PSHUFD, vector_of(operand_of(selector, conjunction, 0)),
                       shuffle_byte(lanes[0], 1, lanes[2], 3));
    return true;
}

/* The value without the work that only sets the upper halves of its lanes. */
static Vector lower_halves_of(Simd simd, Value value)
{
    Selector *selector = simd.selector;
    uint32_t half = 4 * lane_bytes(simd, value);
    Value inner;
    uint64_t bits;
    if (match_with_constant(selector->function, value, OP_AND, &inner, &bits) && bits == low_bits(half))
        return vector_of(inner);
    if (match_with_constant(selector->function, value, OP_ASHR, &inner, &bits) && bits == half &&
        match_with_constant(selector->function, inner, OP_SHL, &inner, &bits) && bits == half)
        return vector_of(inner);
    Vector even;
    if (half == 32 && is_foldable_as(selector, value, OP_BITCAST) &&
        match_even_doublewords(simd, operand_of(selector, value, 0), &even))
        return even;
    if (opcode_at(simd, value) == OP_SEXT && is_foldable(selector, value) &&
        8 * lane_bytes(simd, operand_of(simd.selector, value, 0)) == half)
        return extend_lanes(simd, operand_of(simd.selector, value, 0), half / 4, EXTEND_ANYHOW);
    return vector_of(value);
}

/* For factors that fit in signed words. With zeros above one of them, pmaddwd adds nothing to their product. */
static Vector multiply_extended_words(Simd simd, Value left, Value right)
{
    if (leading_zeros_of(simd, right) > 16)
        SWAP(left, right);
    Vector cleared = vector_of(left);
    if (opcode_at(simd, left) == OP_SEXT && lane_bytes(simd, operand_of(simd.selector, left, 0)) == 2)
        cleared = extend_lanes(simd, operand_of(simd.selector, left, 0), 4, EXTEND_ZERO);
    else if (leading_zeros_of(simd, left) <= 16)
        cleared = combine(simd, X86_PAND, cleared, repeated(simd, 4, 0xffff));
    return combine(simd, X86_PMADDWD, cleared, lower_halves_of(simd, right));
}

static Vector odd_doublewords(Simd simd, Vector vector)
{
    bool is_splat = is_splat_shuffle(simd.selector->function, vector.value) ||
                    is_constant_kind(simd.selector->module, vector.value, CONSTANT_SPLAT);
    return is_splat ? vector : unary_by(simd, X86_PSHUFD, vector, shuffle_byte(1, 1, 3, 3));
}

/* The lower or upper halves of the products of doublewords. */
static Vector multiply_by_pairs(Simd simd, uint16_t opcode, Vector left, Vector right, uint32_t half)
{
    left = in_register(simd, left);
    right = in_register(simd, right);
    Vector odd_left = odd_doublewords(simd, left), odd_right = odd_doublewords(simd, right);
    Vector even = combine(simd, opcode, left, right), odd = combine(simd, opcode, odd_left, odd_right);
    uint32_t order = shuffle_byte(half, 2 + half, 2, 3);
    even = unary_by(simd, X86_PSHUFD, even, order);
    return combine(simd, X86_PUNPCKLDQ, even, unary_by(simd, X86_PSHUFD, odd, order));
}

static Vector multiply_doublewords(Simd simd, Value left, Value right)
{
    if (known_sign_bits(query_of(simd), right) > 16 && known_sign_bits(query_of(simd), left) > 16)
        return multiply_extended_words(simd, left, right);
    if (has(simd, FEATURE_SSE41))
        return combine(simd, X86_PMULLD, vector_of(left), vector_of(right));
    return multiply_by_pairs(simd, X86_PMULUDQ, vector_of(left), vector_of(right), 0);
}

static Vector upper_doublewords(Simd simd, Value value)
{
    uint64_t bits;
    if (match_splat(simd.selector->module, value, &bits))
        return repeated(simd, 8, bits >> 32);
    return unary_by(simd, X86_PSHUFD, in_register(simd, vector_of(value)), shuffle_byte(1, 1, 3, 3));
}

static Vector multiply_quadwords(Simd simd, Value left, Value right)
{
    bool is_left_short = leading_zeros_of(simd, left) >= 32, is_right_short = leading_zeros_of(simd, right) >= 32;
    bool are_short = is_left_short && is_right_short;
    if (are_short || (has(simd, FEATURE_SSE41) && known_sign_bits(query_of(simd), left) > 32 &&
                      known_sign_bits(query_of(simd), right) > 32)) {
        Vector a = lower_halves_of(simd, left);
        return combine(simd, are_short ? X86_PMULUDQ : X86_PMULDQ, a, lower_halves_of(simd, right));
    }
    if (known_trailing_zeros(known_bits(query_of(simd), right)) >= 32) {
        Vector lower = lower_halves_of(simd, left);
        return shift_by(simd, X86_PSLLQ, combine(simd, X86_PMULUDQ, lower, upper_doublewords(simd, right)), 32);
    }
    if (is_left_short) {
        SWAP(left, right);
        is_right_short = true;
    }
    Vector a = in_register(simd, vector_of(left)), b = in_register(simd, vector_of(right));
    Vector cross = combine(simd, X86_PMULUDQ, upper_doublewords(simd, left), b);
    if (!is_right_short)
        cross = combine(simd, X86_PADDQ, cross, combine(simd, X86_PMULUDQ, upper_doublewords(simd, right), a));
    cross = shift_by(simd, X86_PSLLQ, cross, 32);
    return combine(simd, X86_PADDQ, combine(simd, X86_PMULUDQ, a, b), cross);
}

static Vector multiply_high(Simd simd, Value left, Value right, bool is_signed)
{
    Vector a = vector_of(left), b = vector_of(right);
    if (lane_bytes(simd, left) == 2)
        return combine(simd, is_signed ? X86_PMULHW : X86_PMULHUW, a, b);
    if (!is_signed || has(simd, FEATURE_SSE41))
        return multiply_by_pairs(simd, is_signed ? X86_PMULDQ : X86_PMULUDQ, a, b, 1);
    /* A negative factor, read as unsigned, is 2^32 too great. */
    Vector high = multiply_by_pairs(simd, X86_PMULUDQ, a, b, 1);
    if (!is_known_non_negative(query_of(simd), right))
        high = combine(simd, X86_PSUBD, high,
                       is_known_negative(query_of(simd), right)
                           ? a
                           : combine(simd, X86_PAND, shift_by(simd, X86_PSRAD, b, 31), a));
    return combine(simd, X86_PSUBD, high, combine(simd, X86_PAND, shift_by(simd, X86_PSRAD, a, 31), b));
}

Vector select_lane_product(Simd simd, Value inst)
{
    Value left = operand_of(simd.selector, inst, 0), right = operand_of(simd.selector, inst, 1);
    uint32_t width = lane_bytes(simd, inst);
    uint64_t factor;
    if (opcode_at(simd, inst) != OP_MUL)
        return multiply_high(simd, left, right, opcode_at(simd, inst) == OP_SMUL_HIGH);
    if (match_splat(simd.selector->module, right, &factor) && factor > 1) {
        if (is_power_of_two(factor))
            return shift_by_constant(simd, OP_SHL, width, vector_of(left), floor_log2(factor));
        bool adds = is_power_of_two(factor - 1);
        if (width != 2 && (adds || (factor != low_bits(8 * width) && is_power_of_two(factor + 1)))) {
            Vector source = in_register(simd, vector_of(left));
            Vector shifted = shift_by_constant(simd, OP_SHL, width, source, floor_log2(factor + !adds));
            return combine(simd, for_width(adds ? X86_PADDB : X86_PSUBB, width), shifted, source);
        }
    }
    switch (width) {
    case 1: return multiply_bytes(simd, vector_of(left), vector_of(right));
    case 2: return combine(simd, X86_PMULLW, vector_of(left), vector_of(right));
    case 4: return multiply_doublewords(simd, left, right);
    default: return multiply_quadwords(simd, left, right);
    }
}

/* ---- Intrinsics ---- */

static Vector absolute_value(Simd simd, uint32_t width, Vector source)
{
    if (has(simd, FEATURE_SSSE3) && width < 8)
        return unary(simd, for_width(X86_PABSB, width), source);
    source = in_register(simd, source);
    if (width < 4)
        return combine(simd, width == 1 ? X86_PMINUB : X86_PMAXSW,
                       combine(simd, for_width(X86_PSUBB, width), zeros(simd), source), source);
    Vector signs = shift_by(simd, X86_PSRAD,
                            width == 8 ? unary_by(simd, X86_PSHUFD, source, shuffle_byte(1, 1, 3, 3)) : source, 31);
    return combine(simd, for_width(X86_PSUBB, width), combine(simd, X86_PXOR, source, signs), signs);
}

uint16_t lane_intrinsic_opcode(const Compilation *compilation, Intrinsic intrinsic, uint32_t width)
{
    static const struct {
        Intrinsic intrinsic;
        uint16_t by_width[4];
    } rows[] = {
        {INTRINSIC_SMAX, {X86_PMAXSB, X86_PMAXSW, X86_PMAXSD}}, {INTRINSIC_SMIN, {X86_PMINSB, X86_PMINSW, X86_PMINSD}},
        {INTRINSIC_UMAX, {X86_PMAXUB, X86_PMAXUW, X86_PMAXUD}}, {INTRINSIC_UMIN, {X86_PMINUB, X86_PMINUW, X86_PMINUD}},
        {INTRINSIC_SADD_SAT, {X86_PADDSB, X86_PADDSW}},         {INTRINSIC_UADD_SAT, {X86_PADDUSB, X86_PADDUSW}},
        {INTRINSIC_SSUB_SAT, {X86_PSUBSB, X86_PSUBSW}},         {INTRINSIC_USUB_SAT, {X86_PSUBUSB, X86_PSUBUSW}},
    };
    uint16_t opcode = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].intrinsic == intrinsic)
            opcode = rows[i].by_width[floor_log2(width)];
    return opcode && has_feature(compilation, x86_opcodes[opcode].feature) ? opcode : 0;
}

Vector select_integer_lane_intrinsic(Simd simd, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(simd.selector->function, inst);
    Vector left = vector_of(operand_of(simd.selector, inst, 0));
    if (intrinsic == INTRINSIC_ABS)
        return absolute_value(simd, lane_bytes(simd, inst), left);
    uint16_t opcode = lane_intrinsic_opcode(simd.selector->compilation, intrinsic, lane_bytes(simd, inst));
    return combine(simd, opcode, left, vector_of(operand_of(simd.selector, inst, 1)));
}
