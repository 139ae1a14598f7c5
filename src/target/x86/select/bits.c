/* Logic, shifts, rotations and the counting of bits. */
#include "target/x86/select/internal.h"

enum { COUNT_SEARCH_LIMIT = 4 };

/* The hardware masks the count, and so needs neither a mask nor an extension. */
static Value strip_count(const Selector *selector, Value count, uint64_t mask)
{
    const Function *function = selector->function;
    for (uint32_t i = 0; i < COUNT_SEARCH_LIMIT && is_instruction(function, count); i++) {
        Value source;
        uint64_t bits;
        Opcode opcode = opcode_of(function, count);
        bool is_redundant = opcode == OP_TRUNC || opcode == OP_ZEXT ||
                            (match_with_constant(function, count, OP_AND, &source, &bits) && (bits & mask) == mask);
        if (!is_redundant || type_of(function, operand(function, count, 0)) == I1_TYPE || is_requested(selector, count))
            break;
        count = operand(function, count, 0);
    }
    return count;
}

VReg use_shift_count(Selector *selector, Value count, uint8_t size)
{
    uint64_t mask = size == 8 ? 63 : 31, minuend;
    count = strip_count(selector, count, mask);
    if (!is_foldable_as(selector, count, OP_SUB) ||
        !match_int(selector->module, operand_of(selector, count, 0), &minuend) ||
        ((minuend & mask) != 0 && (minuend & mask) != mask))
        return use_value(selector, count);
    VReg result = new_general(selector, 4);
    emit_sized(
        selector, minuend & mask ? X86_NOT : X86_NEG, 4,
        OPERANDS(def_operand(result), tied_of(selector, strip_count(selector, operand_of(selector, count, 1), mask))));
    return result;
}

Value single_bit_position(const Selector *selector, Value value)
{
    return is_foldable_as(selector, value, OP_SHL) && is_splat_of(selector->module, operand_of(selector, value, 0), 1)
               ? operand_of(selector, value, 1)
               : NO_VALUE;
}

/* ---- Logic ---- */

static Value folded_not(const Selector *selector, Value value)
{
    return is_foldable_as(selector, value, OP_XOR) ? not_operand(selector->function, value) : NO_VALUE;
}

static VReg use_low_half(Selector *selector, Value value)
{
    VReg half = new_general(selector, 8);
    emit_extension(selector, half, match_source(selector, value), 4, 4, false);
    return half;
}

static bool select_mask(Selector *selector, Value inst, Value source, uint64_t mask)
{
    if (opcode_of(selector->function, source) == OP_ZEXT && !is_requested(selector, source) &&
        mask <= low_bits(width_of(selector, operand_of(selector, source, 0))))
        source = operand_of(selector, source, 0);
    VReg result = result_of(selector, inst);
    uint32_t width = clean_width(selector, source);
    Value shifted;
    uint64_t count;
    if (width < 64 && (mask & low_bits(width)) == low_bits(width))
        alias_vreg(selector, result, use_value(selector, source));
    else if (mask == UINT8_MAX || mask == UINT16_MAX || mask == UINT32_MAX)
        emit_extension(selector, result, match_source(selector, source), (uint8_t)(floor_log2(mask) / 8 + 1), 4, false);
    else if (mask <= UINT32_MAX)
        emit_update(selector, X86_AND, 4, result, use_value(selector, source), (int32_t)mask);
    else if (match_foldable(selector, source, OP_SHL, &shifted, &count) && count < 32 &&
             mask == (uint64_t)UINT32_MAX << count)
        emit_update(selector, X86_SHL, 8, result, use_low_half(selector, shifted), (int32_t)count);
    else if (!fits_32_bits((int64_t)mask) && is_power_of_two(~mask))
        emit_update(selector, X86_BTR, 8, result, use_value(selector, source), (int32_t)floor_log2(~mask));
    else
        return false;
    return true;
}

/* The leading zeros, counted from the other end, are what `bsr` gives. It is slower than `lzcnt` on some that have
 * both. */
static bool select_highest_bit(Selector *selector, Value inst, Value count, uint64_t flipped)
{
    if (is_foldable_as(selector, count, OP_TRUNC))
        count = operand_of(selector, count, 0);
    if (intrinsic_of(selector->function, count) != INTRINSIC_CTLZ || !is_foldable(selector, count) ||
        can_use(selector, FEATURE_LZCNT) || operand_of(selector, count, 1) != TRUE_VALUE ||
        size_of(selector, count) < 4 || flipped != width_of(selector, count) - 1)
        return false;
    emit_with_source(selector, X86_BSR, size_of(selector, count), operand_of(selector, count, 0),
                     OPERANDS(def_of(selector, inst)));
    return true;
}

static bool select_logic_with_constant(Selector *selector, Value inst, Value source, uint64_t bits)
{
    Opcode opcode = opcode_of(selector->function, inst);
    if (opcode == OP_AND)
        return select_mask(selector, inst, source, bits);
    if (opcode == OP_XOR && select_highest_bit(selector, inst, source, bits))
        return true;
    if (opcode == OP_XOR && bits == low_bits(width_of(selector, inst)))
        emit_sized(selector, X86_NOT, full_size(size_of(selector, inst)),
                   OPERANDS(def_of(selector, inst), tied_of(selector, source)));
    else if (size_of(selector, inst) == 8 && bits > INT32_MAX && is_power_of_two(bits))
        emit_update(selector, opcode == OP_OR ? X86_BTS : X86_BTC, 8, result_of(selector, inst),
                    use_value(selector, source), (int32_t)floor_log2(bits));
    else
        return false;
    return true;
}

static bool select_single_bit(Selector *selector, Value inst, Value subject, Value bit)
{
    Opcode opcode = opcode_of(selector->function, inst);
    if (opcode == OP_AND)
        bit = folded_not(selector, bit);
    Value position = bit ? single_bit_position(selector, bit) : NO_VALUE;
    if (!position)
        return false;
    uint8_t size = full_size(size_of(selector, inst));
    Operand count = use_operand(use_shift_count(selector, position, size));
    emit_sized(selector,
               opcode == OP_AND  ? X86_BTR
               : opcode == OP_OR ? X86_BTS
                                 : X86_BTC,
               size, OPERANDS(def_of(selector, inst), tied_of(selector, subject), count));
    return true;
}

static bool is_one_less(const Selector *selector, Value value, Value than)
{
    return is_foldable_as(selector, value, OP_ADD) && operand_of(selector, value, 0) == than &&
           is_all_ones(selector->module, operand_of(selector, value, 1));
}

/* The n of a foldable ~(-1 << n). */
static Value low_mask_length(const Selector *selector, Value mask)
{
    Value shift = folded_not(selector, mask);
    return shift && is_foldable_as(selector, shift, OP_SHL) &&
                   is_all_ones(selector->module, operand_of(selector, shift, 0))
               ? operand_of(selector, shift, 1)
               : NO_VALUE;
}

static bool select_bit_manipulation(Selector *selector, Value inst, Value subject, Value other)
{
    Opcode opcode = opcode_of(selector->function, inst);
    uint8_t size = size_of(selector, inst);
    if (size < 4 || opcode == OP_OR || !can_use(selector, FEATURE_BMI))
        return false;
    Operand result = def_of(selector, inst);
    if (is_one_less(selector, other, subject))
        emit_sized(selector, opcode == OP_AND ? X86_BLSR : X86_BLSMSK, size,
                   OPERANDS(result, use_of(selector, subject)));
    else if (opcode != OP_AND)
        return false;
    else if (is_foldable(selector, other) && negation_operand(selector->function, other) == subject)
        emit_sized(selector, X86_BLSI, size, OPERANDS(result, use_of(selector, subject)));
    else if (can_use(selector, FEATURE_BMI2) && low_mask_length(selector, other))
        emit_sized(selector, X86_BZHI, size,
                   OPERANDS(result, use_of(selector, subject),
                            use_of(selector, strip_count(selector, low_mask_length(selector, other), UINT8_MAX))));
    else if (folded_not(selector, other))
        emit_with_source(selector, X86_ANDN, size, subject,
                         OPERANDS(result, use_of(selector, folded_not(selector, other))));
    else
        return false;
    return true;
}

static bool select_special_logic(Selector *selector, Value inst, Value left, Value right)
{
    uint64_t bits;
    if (opcode_of(selector->function, inst) == OP_OR && select_combined_load(selector, inst))
        return true;
    if (has_flags(selector->function, inst, FLAG_DISJOINT)) { /* A sum can become `lea`. */
        int32_t immediate;
        if (select_compound_sum(selector, inst))
            return true;
        if (match_immediate(selector, right, &immediate) && !has_one_use(selector->function, left)) {
            emit_update(selector, X86_ADD, full_size(size_of(selector, inst)), result_of(selector, inst),
                        use_value(selector, left), immediate);
            return true;
        }
    }
    if (match_int(selector->module, right, &bits))
        return select_logic_with_constant(selector, inst, left, bits);
    return select_single_bit(selector, inst, left, right) || select_single_bit(selector, inst, right, left) ||
           select_bit_manipulation(selector, inst, left, right) || select_bit_manipulation(selector, inst, right, left);
}

void select_logic(Selector *selector, Value inst)
{
    Opcode opcode = opcode_of(selector->function, inst);
    Value left = operand_of(selector, inst, 0), right = operand_of(selector, inst, 1);
    bool is_boolean = type_of(selector->function, inst) == I1_TYPE;
    if (is_boolean || !select_special_logic(selector, inst, left, right))
        emit_operation(selector,
                       opcode == OP_AND  ? X86_AND
                       : opcode == OP_OR ? X86_OR
                                         : X86_XOR,
                       is_boolean ? 1 : full_size(size_of(selector, inst)), result_of(selector, inst), left, right);
}

/* ---- Shifts ---- */

bool select_shifted_field(Selector *selector, VReg result, Value field, uint32_t count)
{
    uint64_t mask, start;
    Value shifted, whole;
    uint32_t limit = width_of(selector, field);
    if (is_foldable_as(selector, field, OP_ZEXT))
        field = operand_of(selector, field, 0);
    if (!match_foldable(selector, field, OP_AND, &shifted, &mask) ||
        !match_foldable(selector, shifted, OP_LSHR, &whole, &start) || start < count ||
        start >= width_of(selector, field))
        return false;
    mask = (mask & low_bits(width_of(selector, field) - (uint32_t)start)) << count;
    if (mask > low_bits((uint32_t)min_unsigned(limit, 32)))
        return false;
    VReg source = use_value(selector, whole), lowered = start == count ? source : new_general(selector, 8);
    if (start > count)
        emit_update(selector, X86_SHR, full_size(size_of(selector, whole)), lowered, source, (int32_t)(start - count));
    emit_update(selector, X86_AND, 4, result, lowered, (int32_t)mask);
    return true;
}

static Source upper_bytes(Source memory, uint32_t first_bit)
{
    return (Source){.address = offset_by(memory.address, first_bit / 8)};
}

/* A shift that undoes another, skips bytes of a load, or drops an extension. */
static bool select_special_shift(Selector *selector, Value inst, Value source, uint32_t count)
{
    Opcode opcode = opcode_of(selector->function, inst);
    uint32_t kept = width_of(selector, inst) - count;
    Value inner;
    uint64_t bits;
    if (opcode == OP_ASHR && count && (kept == 8 || kept == 16 || kept == 32) &&
        match_foldable(selector, source, OP_SHL, &inner, &bits) && bits == count)
        emit_extension(selector, result_of(selector, inst), match_source(selector, inner), (uint8_t)(kept / 8),
                       size_of(selector, inst), true);
    else if (opcode != OP_SHL && count && count % 8 == 0 && is_power_of_two(kept) && is_in_memory(selector, source))
        emit_extension(selector, result_of(selector, inst), upper_bytes(match_source(selector, source), count),
                       (uint8_t)(kept / 8), size_of(selector, inst), opcode == OP_ASHR);
    else if (opcode == OP_SHL && is_foldable_as(selector, source, OP_ZEXT) &&
             kept <= width_of(selector, operand_of(selector, source, 0)))
        emit_update(selector, X86_SHL, full_size(size_of(selector, inst)), result_of(selector, inst),
                    use_value(selector, operand_of(selector, source, 0)), (int32_t)count);
    else
        return opcode == OP_SHL && select_shifted_field(selector, result_of(selector, inst), source, count);
    return true;
}

void select_shift(Selector *selector, Value inst)
{
    static const uint16_t opcodes[][2] = {{X86_SHL, X86_SHLX}, {X86_SHR, X86_SHRX}, {X86_SAR, X86_SARX}};
    Opcode opcode = opcode_of(selector->function, inst);
    Value source = operand_of(selector, inst, 0), count = operand_of(selector, inst, 1);
    uint8_t size = full_size(size_of(selector, inst));
    uint64_t bits;
    bool is_known = match_int(selector->module, count, &bits) && bits < width_of(selector, inst);
    if (is_known && select_special_shift(selector, inst, source, (uint32_t)bits))
        return;

    VReg result = result_of(selector, inst);
    VReg shifted = opcode == OP_SHL    ? use_value(selector, source)
                   : opcode == OP_LSHR ? use_zero_extended(selector, source, size)
                                       : use_sign_extended(selector, source, size);
    const uint16_t *forms = opcodes[opcode - OP_SHL];
    if (is_known) {
        emit_update(selector, forms[0], size, result, shifted, (int32_t)bits);
        return;
    }
    Operand amount = use_operand(use_shift_count(selector, count, size));
    if (can_use(selector, FEATURE_BMI2))
        emit_sized(selector, forms[1], size, OPERANDS(def_operand(result), use_operand(shifted), amount));
    else
        emit_sized(selector, forms[0], size,
                   OPERANDS(def_operand(result), tied_operand(shifted), implicit(RCX, amount)));
}

static void select_rotation(Selector *selector, Value call, bool is_left)
{
    Value source = operand_of(selector, call, 0), count = operand_of(selector, call, 2);
    uint8_t size = size_of(selector, call);
    uint16_t opcode = is_left ? X86_ROL : X86_ROR;
    uint64_t bits, mask = width_of(selector, call) - 1;
    if (!match_int(selector->module, count, &bits)) {
        Operand amount = implicit(RCX, use_operand(use_shift_count(selector, count, size)));
        emit_sized(selector, opcode, size, OPERANDS(def_of(selector, call), tied_of(selector, source), amount));
    } else if (size >= 4 && can_use(selector, FEATURE_BMI2)) {
        with_immediate((int32_t)((is_left ? -bits : bits) & mask),
                       emit_with_source(selector, X86_RORX, size, source, OPERANDS(def_of(selector, call))));
    } else {
        emit_update(selector, opcode, size, result_of(selector, call), use_value(selector, source),
                    (int32_t)(bits & mask));
    }
}

void select_funnel_shift(Selector *selector, Value call, bool is_left)
{
    Value kept = operand_of(selector, call, !is_left), entering = operand_of(selector, call, is_left);
    Value count = operand_of(selector, call, 2);
    uint8_t size = size_of(selector, call);
    uint16_t opcode = is_left ? X86_SHLD : X86_SHRD;
    uint64_t bits;
    if (kept == entering) {
        select_rotation(selector, call, is_left);
    } else if (match_int(selector->module, count, &bits)) {
        with_immediate(
            (int32_t)(bits % width_of(selector, call)),
            emit_sized(selector, opcode, size,
                       OPERANDS(def_of(selector, call), tied_of(selector, kept), use_of(selector, entering))));
    } else {
        Operand amount = implicit(RCX, use_operand(use_shift_count(selector, count, size)));
        emit_sized(selector, opcode, size,
                   OPERANDS(def_of(selector, call), tied_of(selector, kept), use_of(selector, entering), amount));
    }
}

void emit_byte_swap(Selector *selector, uint8_t size, VReg result, VReg source)
{
    if (size == 2)
        emit_update(selector, X86_ROL, size, result, source, 8);
    else
        emit_sized(selector, X86_BSWAP, size, OPERANDS(def_operand(result), tied_operand(source)));
}

void select_byte_swap(Selector *selector, Value call)
{
    Value source = operand_of(selector, call, 0);
    uint8_t size = size_of(selector, call);
    if (size > 2 && can_use(selector, FEATURE_MOVBE) && is_in_memory(selector, source))
        emit_with_source(selector, X86_MOVBE, size, source, OPERANDS(def_of(selector, call)));
    else
        emit_byte_swap(selector, size, result_of(selector, call), use_value(selector, source));
}

/* ---- Counting ---- */

static void emit_count(Selector *selector, uint16_t opcode, uint8_t size, VReg result, VReg source)
{
    emit_sized(selector, opcode, size, OPERANDS(def_operand(result), or_memory(use_operand(source))));
}

/* The position of a set bit, or `if_zero`. */
static void emit_scan(Selector *selector, Value call, uint16_t opcode, VReg result, VReg source, uint32_t if_zero)
{
    uint8_t size = full_size(size_of(selector, call));
    if (operand_of(selector, call, 1) == TRUE_VALUE) {
        emit_count(selector, opcode, size, result, source);
        return;
    }
    VReg position = new_general(selector, size), fallback = use_number(selector, if_zero);
    emit_count(selector, opcode, size, position, source);
    emit_conditional_move(selector, result, 4, CC_E, fallback, position);
}

void select_leading_zeros(Selector *selector, Value call)
{
    uint8_t size = full_size(size_of(selector, call));
    uint32_t width = width_of(selector, call);
    VReg source = use_zero_extended(selector, operand_of(selector, call, 0), size), result = result_of(selector, call);
    if (!can_use(selector, FEATURE_LZCNT)) {
        VReg position = new_general(selector, size);
        emit_scan(selector, call, X86_BSR, position, source, 2 * width - 1);
        emit_update(selector, X86_XOR, 4, result, position, (int32_t)width - 1);
    } else if (width < 32) {
        VReg count = new_general(selector, size);
        emit_count(selector, X86_LZCNT, size, count, source);
        emit_update(selector, X86_ADD, 4, result, count, (int32_t)width - 32);
    } else {
        emit_count(selector, X86_LZCNT, size, result, source);
    }
}

/* A processor without BMI runs `tzcnt` as `bsf`, which differs only for zero. On those with it, `tzcnt` is faster. */
void select_trailing_zeros(Selector *selector, Value call)
{
    uint32_t width = width_of(selector, call);
    VReg source = use_value(selector, operand_of(selector, call, 0)), result = result_of(selector, call);
    bool excludes_zero = operand_of(selector, call, 1) == TRUE_VALUE;
    if (width < 32 && !excludes_zero) {
        VReg bounded = new_general(selector, 4);
        emit_update(selector, X86_OR, 4, bounded, source, 1 << width);
        source = bounded;
    }
    if (width < 32 || excludes_zero || can_use(selector, FEATURE_BMI))
        emit_count(selector, can_use(selector, FEATURE_BMI) ? X86_TZCNT : X86_REP_BSF,
                   full_size(size_of(selector, call)), result, source);
    else
        emit_scan(selector, call, X86_BSF, result, source, width);
}

void select_population_count(Selector *selector, Value call)
{
    uint8_t size = full_size(size_of(selector, call));
    emit_count(selector, X86_POPCNT, size, result_of(selector, call),
               use_zero_extended(selector, operand_of(selector, call, 0), size));
}
