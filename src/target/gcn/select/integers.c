/* Integer arithmetic and address arithmetic. A 64-bit operation works on halves unless the machine has it whole. An
 * integer of under 32 bits has garbage above its width. */
#include "analysis/known_bits.h"
#include "target/gcn/select/select.h"

static const struct {
    GcnOpcode scalar, vector;
} alu_opcodes[] = {
    [ALU_ADD] = {GCN_S_ADD_I32, GCN_V_ADD_U32},
    [ALU_SUB] = {GCN_S_SUB_I32, GCN_V_SUB_U32},
    [ALU_MUL] = {GCN_S_MUL_I32, GCN_V_MUL_LO_U32},
    [ALU_AND] = {GCN_S_AND_B32, GCN_V_AND_B32},
    [ALU_OR] = {GCN_S_OR_B32, GCN_V_OR_B32},
    [ALU_XOR] = {GCN_S_XOR_B32, GCN_V_XOR_B32},
    [ALU_SHL] = {GCN_S_LSHL_B32, GCN_V_LSHLREV_B32},
    [ALU_LSHR] = {GCN_S_LSHR_B32, GCN_V_LSHRREV_B32},
    [ALU_ASHR] = {GCN_S_ASHR_I32, GCN_V_ASHRREV_I32},
    [ALU_UMUL_HIGH] = {GCN_S_MUL_HI_U32, GCN_V_MUL_HI_U32},
    [ALU_SMUL_HIGH] = {GCN_S_MUL_HI_I32, GCN_V_MUL_HI_I32},
    [ALU_SMIN] = {GCN_S_MIN_I32, GCN_V_MIN_I32},
    [ALU_SMAX] = {GCN_S_MAX_I32, GCN_V_MAX_I32},
    [ALU_UMIN] = {GCN_S_MIN_U32, GCN_V_MIN_U32},
    [ALU_UMAX] = {GCN_S_MAX_U32, GCN_V_MAX_U32},
};

static const AluOperation alu_operations[OPCODE_COUNT] = {
    [OP_ADD] = ALU_ADD,
    [OP_SUB] = ALU_SUB,
    [OP_MUL] = ALU_MUL,
    [OP_AND] = ALU_AND,
    [OP_OR] = ALU_OR,
    [OP_XOR] = ALU_XOR,
    [OP_SHL] = ALU_SHL,
    [OP_LSHR] = ALU_LSHR,
    [OP_ASHR] = ALU_ASHR,
    [OP_UMUL_HIGH] = ALU_UMUL_HIGH,
    [OP_SMUL_HIGH] = ALU_SMUL_HIGH,
};

static bool is_shift(AluOperation operation)
{
    return operation >= ALU_SHL && operation <= ALU_ASHR;
}

Operand alu(Selector *selector, AluOperation operation, Operand left, Operand right)
{
    if (is_scalar(selector, left) && is_scalar(selector, right))
        return compute(selector, alu_opcodes[operation].scalar, left, right);
    if (is_shift(operation))
        SWAP(left, right);
    return compute(selector, alu_opcodes[operation].vector, left, right);
}

static Operand unary(Selector *selector, GcnOpcode scalar, GcnOpcode vector, Operand value)
{
    return compute(selector, is_scalar(selector, value) ? scalar : vector, value);
}

Operand extract_bits(Selector *selector, Operand word, uint32_t first, uint32_t count, bool is_signed)
{
    if (first + count == 32)
        return alu(selector, is_signed ? ALU_ASHR : ALU_LSHR, word, number(first));
    if (first == 0 && !is_signed)
        return alu(selector, ALU_AND, word, number((int64_t)low_bits(count)));
    if (is_scalar(selector, word))
        return compute(selector, is_signed ? GCN_S_BFE_I32 : GCN_S_BFE_U32, word, number(count << 16 | first));
    return compute(selector, is_signed ? GCN_V_BFE_I32 : GCN_V_BFE_U32, word, number(first), number(count));
}

Operand pack_halves(Selector *selector, Operand low, Operand high)
{
    low = extract_bits(selector, low, 0, 16, false);
    return alu(selector, ALU_OR, low, alu(selector, ALU_SHL, high, number(16)));
}

Operand word_of(Selector *selector, Value value, bool is_signed)
{
    uint32_t bits = bits_of(selector, value);
    Operand word = bits == 64 ? halves_of(selector, value).low : source(selector, value);
    return bits >= 32 ? word : extract_bits(selector, word, 0, bits, is_signed);
}

bool fits_in_bits(const Selector *selector, Value value, uint32_t bits, bool is_signed)
{
    Query query = anywhere_in(selector->function);
    uint32_t width = bits_of(selector, value);
    return is_signed ? known_sign_bits(query, value) + bits > width
                     : known_leading_zeros(known_bits(query, value)) + bits >= width;
}

bool match_narrow(Selector *selector, Value wide, bool is_signed, Operand *narrow)
{
    const Function *function = selector->function;
    Opcode opcode = opcode_of(function, wide);
    if (!fits_in_bits(selector, wide, 32, is_signed))
        return false;
    bool is_extension = (opcode == OP_SEXT || opcode == OP_ZEXT) && bits_of(selector, operand(function, wide, 0)) == 32;
    *narrow = word_of(selector, is_extension ? operand(function, wide, 0) : wide, is_signed);
    return true;
}

/* ---- Sums and products ---- */

static Operand add_wide(Selector *selector, Halves left, Halves right, bool subtracts)
{
    if (is_immediate_of(right.low, 0))
        return pair_of(selector,
                       (Halves){left.low, alu(selector, subtracts ? ALU_SUB : ALU_ADD, left.high, right.high)});
    if (is_scalar(selector, left.low) && is_scalar(selector, left.high) && is_scalar(selector, right.low) &&
        is_scalar(selector, right.high)) {
        Operand low = compute(selector, subtracts ? GCN_S_SUB_U32 : GCN_S_ADD_U32, left.low, right.low);
        return pair_of(selector, (Halves){low, compute(selector, subtracts ? GCN_S_SUBB_U32 : GCN_S_ADDC_U32, left.high,
                                                       right.high)});
    }
    Operand low = compute(selector, subtracts ? GCN_V_SUB_CO_U32 : GCN_V_ADD_CO_U32, left.low, right.low),
            carry = last_carry(selector);
    return pair_of(selector, (Halves){low, compute(selector, subtracts ? GCN_V_SUBB_CO_U32 : GCN_V_ADDC_CO_U32,
                                                   left.high, right.high, carry)});
}

Operand scale_word(Selector *selector, Operand word, uint32_t scale, bool fits_24_bits)
{
    if (is_power_of_two(scale))
        return alu(selector, ALU_SHL, word, number(floor_log2(scale)));
    if (is_scalar(selector, word))
        return alu(selector, ALU_MUL, word, number(scale));
    if (fits_24_bits && scale < 1 << 24)
        return compute(selector, GCN_V_MUL_U32_U24, word, number(scale));
    if (is_power_of_two(scale - 1))
        return compute(selector, GCN_V_LSHL_ADD_U32, word, number(floor_log2(scale - 1)), word);
    return alu(selector, ALU_MUL, word, number(scale));
}

/* The 24-bit multiplier extends its factors itself. */
static Operand factor_of_24_bits(Selector *selector, Value value, bool is_signed)
{
    Value inner, raw;
    uint64_t right, left;
    bool is_extension =
        is_signed ? match_with_constant(selector->function, value, OP_ASHR, &inner, &right) && right == 8 &&
                        match_with_constant(selector->function, inner, OP_SHL, &raw, &left) && left == 8
                  : match_with_constant(selector->function, value, OP_AND, &raw, &right) && right == low_bits(24);
    return source(selector, is_extension ? raw : value);
}

static Operand multiply(Selector *selector, Value left, Value right)
{
    bool is_vector = !is_in_scalar_bank(selector, selector->current);
    uint64_t factor = 0;
    match_int(selector->module, right, &factor);
    for (uint32_t is_signed = 0; is_signed < 2 && is_vector && !is_power_of_two(factor); is_signed++)
        if (fits_in_bits(selector, right, 24, is_signed) && fits_in_bits(selector, left, 24, is_signed)) {
            Operand first = factor_of_24_bits(selector, left, is_signed);
            return compute(selector, is_signed ? GCN_V_MUL_I32_I24 : GCN_V_MUL_U32_U24, first,
                           factor_of_24_bits(selector, right, is_signed));
        }
    Operand first = source(selector, left);
    return factor ? scale_word(selector, first, (uint32_t)factor, false)
                  : alu(selector, ALU_MUL, first, source(selector, right));
}

/* A right shift of a left shift, or a mask of a right shift, as one extraction. */
static bool match_bit_field(Selector *selector, AluOperation operation, Operand *field)
{
    Value inner = argument(selector, 0), word;
    uint64_t outer_bits, inner_bits;
    if (!match_int(selector->module, argument(selector, 1), &outer_bits) || !has_one_use(selector->function, inner) ||
        !match_with_constant(selector->function, inner, operation == ALU_AND ? OP_LSHR : OP_SHL, &word, &inner_bits) ||
        inner_bits - 1 >= 31)
        return false;
    if (operation == ALU_AND && outer_bits && is_power_of_two(outer_bits + 1) &&
        inner_bits + floor_log2(outer_bits + 1) <= 32)
        *field =
            extract_bits(selector, source(selector, word), (uint32_t)inner_bits, floor_log2(outer_bits + 1), false);
    else if ((operation == ALU_LSHR || operation == ALU_ASHR) && outer_bits >= inner_bits && outer_bits < 32)
        *field = extract_bits(selector, source(selector, word), (uint32_t)(outer_bits - inner_bits),
                              32 - (uint32_t)outer_bits, operation == ALU_ASHR);
    else
        return false;
    return true;
}

/* The whole product of two words, plus a pair. */
static Operand multiply_and_add(Selector *selector, Operand left, Operand right, bool is_signed, Operand addend)
{
    if (!is_scalar(selector, left) || !is_scalar(selector, right) || !is_scalar(selector, addend))
        return compute(selector, is_signed ? GCN_V_MAD_I64_I32 : GCN_V_MAD_U64_U32, left, right, addend);
    Halves product = {alu(selector, ALU_MUL, left, right), number(0)};
    if (is_immediate_of(right, 1))
        product.high = is_signed ? alu(selector, ALU_ASHR, left, number(31)) : number(0);
    else
        product.high = alu(selector, is_signed ? ALU_SMUL_HIGH : ALU_UMUL_HIGH, left, right);
    uint64_t bits;
    if (match_constant(selector->machine, addend, &bits) && bits == 0)
        return pair_of(selector, product);
    return add_wide(selector, split_pair(addend), product, false);
}

static Operand multiply_halves(Selector *selector, Halves left, Halves right, Operand addend)
{
    Halves product = split_pair(multiply_and_add(selector, left.low, right.low, false, addend));
    product.high = alu(selector, ALU_ADD, product.high, alu(selector, ALU_MUL, left.high, right.low));
    product.high = alu(selector, ALU_ADD, product.high, alu(selector, ALU_MUL, left.low, right.high));
    return pair_of(selector, product);
}

static Operand multiply_wide(Selector *selector, Value left, Value right, Operand addend)
{
    for (uint32_t is_signed = 0; is_signed < 2; is_signed++) {
        Operand a, b;
        if (fits_in_bits(selector, right, 32, is_signed) && match_narrow(selector, left, is_signed, &a) &&
            match_narrow(selector, right, is_signed, &b))
            return multiply_and_add(selector, a, b, is_signed, addend);
    }
    Halves a = halves_of(selector, left);
    return multiply_halves(selector, a, halves_of(selector, right), addend);
}

static Operand shift_pair(Selector *selector, AluOperation shift, Operand pair, Operand amount)
{
    static const GcnOpcode opcodes[][2] = {
        {GCN_S_LSHL_B64, GCN_V_LSHLREV_B64}, {GCN_S_LSHR_B64, GCN_V_LSHRREV_B64}, {GCN_S_ASHR_I64, GCN_V_ASHRREV_I64}};
    if (is_scalar(selector, pair) && is_scalar(selector, amount))
        return compute(selector, opcodes[shift - ALU_SHL][0], pair, amount);
    return compute(selector, opcodes[shift - ALU_SHL][1], amount, pair);
}

/* base + index * scale, in 64 bits. */
static Operand add_scaled(Selector *selector, Operand base, Value index, uint64_t scale)
{
    enum { LONGEST_FUSED_SHIFT = 4 };
    bool is_vector = !is_scalar(selector, base) || !is_in_scalar_bank(selector, index);
    Operand narrow;
    /* Two carried additions are quicker than a multiplication, unless a scalar half must first be copied. */
    bool is_plain_sum = scale == 1 && !is_scalar(selector, base) && opcode_of(selector->function, index) != OP_SEXT &&
                        gcn_processor(selector->compilation) != GFX942;
    for (uint32_t is_signed = 0; is_signed < 2 && scale <= INT32_MAX && !is_plain_sum; is_signed++)
        if (match_narrow(selector, index, is_signed, &narrow))
            return multiply_and_add(selector, narrow, number((int64_t)scale), is_signed, base);
    if (!is_power_of_two(scale))
        return multiply_halves(selector, halves_of(selector, index),
                               (Halves){number((int64_t)scale), number((int64_t)(scale >> 32))}, base);
    uint32_t shift = floor_log2(scale);
    if (is_vector && gcn_processor(selector->compilation) == GFX942 && shift <= LONGEST_FUSED_SHIFT)
        return compute(selector, GCN_V_LSHL_ADD_U64, source(selector, index), number(shift), base);
    Halves step = shift ? split_pair(shift_pair(selector, ALU_SHL, source(selector, index), number(shift)))
                        : halves_of(selector, index);
    return add_wide(selector, split_pair(base), step, false);
}

static Operand select_wide_sum(Selector *selector, Value left, Value right)
{
    const Function *function = selector->function;
    for (uint32_t i = 0; i < 2; i++) {
        if (opcode_of(function, right) == OP_MUL && is_foldable(selector, right))
            return multiply_wide(selector, operand(function, right, 0), operand(function, right, 1),
                                 source(selector, left));
        SWAP(left, right);
    }
    if (opcode_of(function, left) == OP_ZEXT || opcode_of(function, left) == OP_SEXT)
        SWAP(left, right);
    if (is_constant(right) && gcn_processor(selector->compilation) != GFX942) {
        Halves first = halves_of(selector, left);
        return add_wide(selector, first, halves_of(selector, right), false);
    }
    return add_scaled(selector, source(selector, left), right, 1);
}

Operand add_offset(Selector *selector, Operand pointer, int64_t offset)
{
    if (offset == 0)
        return pointer;
    if (units_of(selector->machine, pointer) == 1)
        return alu(selector, ALU_ADD, pointer, number(offset));
    if (gcn_processor(selector->compilation) == GFX942 && !is_scalar(selector, pointer))
        return compute(selector, GCN_V_LSHL_ADD_U64, pointer, number(0), wide_constant(selector, (uint64_t)offset));
    return add_wide(selector, split_pair(pointer), (Halves){number(offset), number(offset >> 32)}, false);
}

static Operand add_index(Selector *selector, Operand pointer, Value index, uint64_t scale)
{
    if (units_of(selector->machine, pointer) == 1) {
        bool fits = !is_power_of_two(scale) && fits_in_bits(selector, index, 24, false);
        return alu(selector, ALU_ADD, scale_word(selector, word_of(selector, index, true), (uint32_t)scale, fits),
                   pointer);
    }
    if (bits_of(selector, index) == 64)
        return add_scaled(selector, pointer, index, scale);
    Operand word = word_of(selector, index, true);
    if (scale <= INT32_MAX)
        return multiply_and_add(selector, word, number((int64_t)scale), true, pointer);
    return multiply_halves(selector, (Halves){word, alu(selector, ALU_ASHR, word, number(31))},
                           (Halves){number((int64_t)scale), number((int64_t)(scale >> 32))}, pointer);
}

Operand gcn_select_gep(Selector *selector)
{
    Module *module = selector->module;
    const Inst *gep = inst_at(selector->function, selector->current);
    Operand pointer = source(selector, argument(selector, 0));
    TypeId type = gep->element_type;
    uint64_t offset = 0;
    for (uint32_t i = 1; i < gep->operand_count; i++) {
        int64_t index = 0;
        bool is_known = match_signed_int(module, argument(selector, i), &index);
        bool is_member = i > 1 && type_kind(module, type) == TYPE_STRUCT;
        offset += is_member ? element_offset(module, type, (uint64_t)index) : 0;
        type = i > 1 ? element_type(module, type, (uint64_t)index) : type;
        if (is_known && !is_member)
            offset += (uint64_t)index * allocation_size(module, type);
        else if (!is_known && allocation_size(module, type))
            pointer = add_index(selector, pointer, argument(selector, i), allocation_size(module, type));
    }
    return add_offset(selector, pointer, (int64_t)offset);
}

/* ---- Shifts and logic ---- */

static Operand shift_wide(Selector *selector, AluOperation shift, Value value, Value amount)
{
    uint64_t distance;
    if (!match_int(selector->module, amount, &distance) || distance < 32) {
        Operand pair = source(selector, value);
        return shift_pair(selector, shift, pair, word_of(selector, amount, false));
    }
    Halves halves = halves_of(selector, value);
    Operand moved = alu(selector, shift, shift == ALU_SHL ? halves.low : halves.high, number((int64_t)distance & 31));
    if (shift == ALU_SHL)
        return pair_of(selector, (Halves){number(0), moved});
    return pair_of(selector,
                   (Halves){moved, shift == ALU_ASHR ? alu(selector, ALU_ASHR, halves.high, number(31)) : number(0)});
}

static Operand wide_logic(Selector *selector, AluOperation operation, Value left, Value right)
{
    if (is_in_scalar_bank(selector, selector->current) && is_local(right) &&
        opcode_of(selector->function, left) != OP_ZEXT && opcode_of(selector->function, right) != OP_ZEXT) {
        Operand first = source(selector, left);
        return compute(selector, alu_opcodes[operation].scalar + 1, first, source(selector, right));
    }
    Halves a = halves_of(selector, left), b = halves_of(selector, right);
    Operand low = alu(selector, operation, a.low, b.low);
    return pair_of(selector, (Halves){low, alu(selector, operation, a.high, b.high)});
}

Operand gcn_select_integer_operation(Selector *selector)
{
    AluOperation operation = alu_operations[opcode_of(selector->function, selector->current)];
    Value left = argument(selector, 0), right = argument(selector, 1);
    if (bits_of(selector, left) == 32) {
        if (operation == ALU_MUL)
            return multiply(selector, left, right);
        Operand field;
        if (match_bit_field(selector, operation, &field))
            return field;
        Operand first = source(selector, left);
        return alu(selector, operation, first, source(selector, right));
    }
    if (operation == ALU_SUB) {
        Halves first = halves_of(selector, left);
        return add_wide(selector, first, halves_of(selector, right), true);
    }
    return operation == ALU_ADD   ? select_wide_sum(selector, left, right)
           : operation == ALU_MUL ? multiply_wide(selector, left, right, wide_constant(selector, 0))
           : is_shift(operation)  ? shift_wide(selector, operation, left, right)
                                  : wide_logic(selector, operation, left, right);
}

/* ---- Casts ---- */

/* The low half of a 64-bit value, computed in 32 bits as far as nothing else wants the high half. */
static Operand low_half(Selector *selector, Value wide, uint32_t depth)
{
    enum { MAX_DEPTH = 4 };
    const Function *function = selector->function;
    Opcode opcode = opcode_of(function, wide);
    if ((opcode == OP_ZEXT || opcode == OP_SEXT) && bits_of(selector, operand(function, wide, 0)) == 32)
        return source(selector, operand(function, wide, 0));
    if ((opcode != OP_ADD && opcode != OP_SUB && opcode != OP_MUL) || depth == MAX_DEPTH ||
        !is_foldable(selector, wide))
        return halves_of(selector, wide).low;
    Operand left = low_half(selector, operand(function, wide, 0), depth + 1);
    return alu(selector, alu_operations[opcode], left, low_half(selector, operand(function, wide, 1), depth + 1));
}

Operand gcn_select_integer_cast(Selector *selector)
{
    Value value = argument(selector, 0);
    uint32_t from = bits_of(selector, value), to = bits_of(selector, selector->current);
    bool is_signed = opcode_of(selector->function, selector->current) == OP_SEXT;
    if (from == to)
        return source(selector, value);
    Operand word = from == 1    ? choose_by(selector, value, number(is_signed ? -1 : 1), number(0))
                   : from == 64 ? low_half(selector, value, 0)
                   : to < from  ? source(selector, value)
                                : word_of(selector, value, is_signed);
    if (to == 64)
        return pair_of(selector, (Halves){word, is_signed ? alu(selector, ALU_ASHR, word, number(31)) : number(0)});
    return to == 1 ? mask_of_bit(selector, word) : word;
}

/* ---- Intrinsics ---- */

static Operand count_ones(Selector *selector, Operand word, Operand addend)
{
    if (is_scalar(selector, word))
        return alu(selector, ALU_ADD, compute(selector, GCN_S_BCNT1_I32_B32, word), addend);
    return compute(selector, GCN_V_BCNT_U32_B32, word, addend);
}

/* The machine gives -1 for zero. */
static Operand count_zeros(Selector *selector, Operand word, bool is_leading)
{
    return is_leading ? unary(selector, GCN_S_FLBIT_I32_B32, GCN_V_FFBH_U32, word)
                      : unary(selector, GCN_S_FF1_I32_B32, GCN_V_FFBL_B32, word);
}

static Operand select_count(Selector *selector, Intrinsic intrinsic)
{
    Value value = argument(selector, 0);
    uint32_t bits = bits_of(selector, value);
    Halves halves = bits == 64 ? halves_of(selector, value) : (Halves){source(selector, value), number(0)};
    bool is_leading = intrinsic == INTRINSIC_CTLZ;
    if (is_leading && bits == 64)
        SWAP(halves.low, halves.high);
    Operand count = intrinsic == INTRINSIC_CTPOP ? count_ones(selector, halves.low, number(0))
                                                 : count_zeros(selector, halves.low, is_leading);
    if (bits == 64 && intrinsic == INTRINSIC_CTPOP)
        count = count_ones(selector, halves.high, count);
    else if (bits == 64)
        count = alu(selector, ALU_UMIN, count,
                    alu(selector, ALU_OR, count_zeros(selector, halves.high, is_leading), number(32)));
    if (intrinsic != INTRINSIC_CTPOP && argument(selector, 1) == FALSE_VALUE)
        count = alu(selector, ALU_UMIN, count, number(bits));
    return bits == 64 ? pair_of(selector, (Halves){count, number(0)}) : count;
}

static Operand reverse_word(Selector *selector, Operand word, bool by_bytes)
{
    enum { REVERSED_BYTES = 0x00010203 };
    return by_bytes ? compute(selector, GCN_V_PERM_B32, number(0), word, number(REVERSED_BYTES))
                    : unary(selector, GCN_S_BREV_B32, GCN_V_BFREV_B32, word);
}

static Operand select_reversal(Selector *selector, bool by_bytes)
{
    if (bits_of(selector, selector->current) == 32)
        return reverse_word(selector, source(selector, argument(selector, 0)), by_bytes);
    Halves halves = halves_of(selector, argument(selector, 0));
    Operand low = reverse_word(selector, halves.high, by_bytes);
    return pair_of(selector, (Halves){low, reverse_word(selector, halves.low, by_bytes)});
}

static Operand align_bits(Selector *selector, Operand high, Operand low, Operand distance)
{
    return is_immediate_of(distance, 0) ? low : compute(selector, GCN_V_ALIGNBIT_B32, high, low, distance);
}

static Operand select_funnel(Selector *selector, bool is_left)
{
    uint32_t bits = bits_of(selector, selector->current);
    uint64_t distance;
    if (!match_int(selector->module, argument(selector, 2), &distance)) {
        Operand high = source(selector, argument(selector, 0)), low = source(selector, argument(selector, 1));
        Operand amount = source(selector, argument(selector, 2));
        if (!is_left)
            return align_bits(selector, high, low, amount);
        /* Right by 1, and then by 31 - amount. */
        low = align_bits(selector, high, low, number(1));
        high = alu(selector, ALU_LSHR, high, number(1));
        return align_bits(selector, high, low, alu(selector, ALU_XOR, amount, number(-1)));
    }
    distance %= bits;
    if (distance == 0)
        return source(selector, argument(selector, !is_left));
    distance = is_left ? bits - distance : distance;
    if (bits == 32) {
        Operand high = source(selector, argument(selector, 0));
        return align_bits(selector, high, source(selector, argument(selector, 1)), number((int64_t)distance));
    }
    Halves high = halves_of(selector, argument(selector, 0)), low = halves_of(selector, argument(selector, 1));
    const Operand all[] = {low.low, low.high, high.low, high.high}, *words = all + distance / 32;
    Operand first = align_bits(selector, words[1], words[0], number((int64_t)distance % 32));
    return pair_of(selector, (Halves){first, align_bits(selector, words[2], words[1], number((int64_t)distance % 32))});
}

static Operand select_with_two(Selector *selector, AluOperation operation)
{
    Operand left = source(selector, argument(selector, 0));
    return alu(selector, operation, left, source(selector, argument(selector, 1)));
}

static Operand select_saturating(Selector *selector, GcnOpcode opcode)
{
    Operand left = source(selector, argument(selector, 0));
    Operand result = compute(selector, opcode, left, source(selector, argument(selector, 1)));
    last_emitted(selector)->form = FORM_CLAMPS;
    return result;
}

static Operand select_magnitude(Selector *selector)
{
    Operand value = source(selector, argument(selector, 0));
    return is_scalar(selector, value) ? compute(selector, GCN_S_ABS_I32, value)
                                      : alu(selector, ALU_SMAX, value, alu(selector, ALU_SUB, number(0), value));
}

bool gcn_select_integer_intrinsic(Selector *selector, Intrinsic intrinsic)
{
    Operand result;
    switch (intrinsic) {
    case INTRINSIC_SMIN: result = select_with_two(selector, ALU_SMIN); break;
    case INTRINSIC_SMAX: result = select_with_two(selector, ALU_SMAX); break;
    case INTRINSIC_UMIN: result = select_with_two(selector, ALU_UMIN); break;
    case INTRINSIC_UMAX: result = select_with_two(selector, ALU_UMAX); break;
    case INTRINSIC_ABS: result = select_magnitude(selector); break;
    case INTRINSIC_UADD_SAT: result = select_saturating(selector, GCN_V_ADD_U32); break;
    case INTRINSIC_USUB_SAT: result = select_saturating(selector, GCN_V_SUB_U32); break;
    case INTRINSIC_SADD_SAT: result = select_saturating(selector, GCN_V_ADD_I32); break;
    case INTRINSIC_SSUB_SAT: result = select_saturating(selector, GCN_V_SUB_I32); break;
    case INTRINSIC_CTPOP:
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ: result = select_count(selector, intrinsic); break;
    case INTRINSIC_BSWAP:
    case INTRINSIC_BITREVERSE: result = select_reversal(selector, intrinsic == INTRINSIC_BSWAP); break;
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: result = select_funnel(selector, intrinsic == INTRINSIC_FSHL); break;
    default: return false;
    }
    define(selector, result);
    return true;
}
