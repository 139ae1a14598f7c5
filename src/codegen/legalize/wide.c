/* Arithmetic on integers of several whole words. Code is linear in the width: what would not be becomes a loop. */
#include "codegen/legalize/steps.h"

enum {
    MOST_UNROLLED_PRODUCT_WORDS = 8,
    MOST_WORDS_SHIFTED_BY_SELECTS = 4,
};

typedef struct {
    Value *items;
    uint32_t count;
} Words;

static Words new_words(Legalizer *legalizer, uint32_t count)
{
    Words words = {arena_array(legalizer->scratch, count, sizeof(Value)), count};
    for_each (word, &words)
        *word = zero_constant(legalizer->module, legalizer->legality->word);
    return words;
}

static Words words_of(Legalizer *legalizer, Value value)
{
    IdSpan parts = get_parts(legalizer, value);
    return (Words){(Value *)parts.items, parts.count};
}

static Words words_from(Words words, uint32_t first)
{
    return (Words){words.items + first, words.count - first};
}

static Value join_words(Legalizer *legalizer, Words words)
{
    return join_parts(legalizer, integer_type(legalizer->module, words.count * word_bits(legalizer)), SPAN_OF(&words));
}

static Value combine_words(Legalizer *legalizer, Opcode opcode, Words left, Words right)
{
    for (uint32_t i = 0; i < left.count; i++)
        left.items[i] = binary(legalizer, opcode, left.items[i], right.items[i]);
    return join_words(legalizer, left);
}

/* ---- Addition ---- */

/* Leaves the result in `left`. */
static void add_words(Legalizer *legalizer, Opcode opcode, Words left, Words right)
{
    Words sum =
        words_of(legalizer, binary(legalizer, opcode, join_words(legalizer, left), join_words(legalizer, right)));
    copy_bytes(left.items, sum.items, sum.count * sizeof *sum.items);
}

static void add_with_comparisons(Legalizer *legalizer, Opcode opcode, Words left, Words right)
{
    Value carry = FALSE_VALUE;
    Predicate wraps = opcode == OP_ADD ? ICMP_ULT : ICMP_UGT;
    for (uint32_t i = 0; i < left.count; i++) {
        Value partial = binary(legalizer, opcode, left.items[i], right.items[i]);
        Value sum = binary(legalizer, opcode, partial, resize(legalizer, carry, legalizer->legality->word, false));
        Value first = compare(legalizer, wraps, partial, left.items[i]);
        carry = i == 0 ? first : binary(legalizer, OP_OR, first, compare(legalizer, wraps, sum, partial));
        left.items[i] = sum;
    }
}

static Value lower_addition(Legalizer *legalizer, Value inst, Words left, Words right)
{
    const Module *module = legalizer->module;
    Opcode opcode = opcode_of(legalizer->function, inst);
    uint32_t skipped = 0; /* No carry comes out of these. */
    for (; skipped < left.count - 1; skipped++) {
        if (opcode == OP_ADD && is_zero(module, left.items[skipped]))
            left.items[skipped] = right.items[skipped];
        else if (!is_zero(module, right.items[skipped]))
            break;
    }
    if (skipped)
        add_words(legalizer, opcode, words_from(left, skipped), words_from(right, skipped));
    else if (legalizer->legality->has_carry_chains)
        return inst;
    else
        add_with_comparisons(legalizer, opcode, left, right);
    return join_words(legalizer, left);
}

/* ---- Comparison ---- */

static Value compare_for_equality(Legalizer *legalizer, Predicate predicate, Words left, Words right)
{
    Value differences = number_like(legalizer, left.items[0], 0);
    for (uint32_t i = 0; i < left.count; i++)
        if (left.items[i] != right.items[i])
            differences =
                binary(legalizer, OP_OR, binary(legalizer, OP_XOR, left.items[i], right.items[i]), differences);
    return compare_with(legalizer, predicate, differences, 0);
}

static Value compare_word_by_word(Legalizer *legalizer, Predicate predicate, Words left, Words right)
{
    Value result = compare(legalizer, unsigned_predicate(predicate), left.items[0], right.items[0]);
    for (uint32_t i = 1; i < left.count; i++) {
        Value here = compare(legalizer, i + 1 == left.count ? predicate : unsigned_predicate(predicate), left.items[i],
                             right.items[i]);
        result = choose(legalizer, compare(legalizer, ICMP_EQ, left.items[i], right.items[i]), result, here);
    }
    return result;
}

static Value lower_comparison(Legalizer *legalizer, Value inst, Words left, Words right)
{
    Predicate predicate = inst_at(legalizer->function, inst)->predicate, order = unsigned_predicate(predicate);
    if (is_equality_predicate(predicate))
        return compare_for_equality(legalizer, predicate, left, right);
    /* Nothing is below zero or above all ones, so such low words of a bound do not count. Nor do equal high words. */
    uint32_t count = left.count;
    Value neutral = number_like(legalizer, left.items[0], order == ICMP_ULT || order == ICMP_UGE ? 0 : -1);
    while (left.count > 1 && right.items[0] == neutral) {
        left = words_from(left, 1);
        right = words_from(right, 1);
    }
    for (; left.count > 1 && vec_last(&left) == vec_last(&right); right.count = --left.count)
        predicate = order;
    if (left.count < count)
        return compare(legalizer, predicate, join_words(legalizer, left), join_words(legalizer, right));
    return legalizer->legality->has_carry_chains ? inst : compare_word_by_word(legalizer, predicate, left, right);
}

/* ---- Multiplication ---- */

static Value wide_product(Legalizer *legalizer, Opcode opcode, Value left, Value right)
{
    Inst shape = {.opcode = opcode, .type = integer_type(legalizer->module, 2 * word_bits(legalizer))};
    return build(&legalizer->builder, shape, IDS(left, right), NO_IDS);
}

/* Adds `factor` times `words` to `sum`, which is no longer. The products of every other word do not overlap, so there
 * are two additions. */
static void add_row(Legalizer *legalizer, Words sum, Words words, Value factor)
{
    const Module *module = legalizer->module;
    for (uint32_t first = 0; first < 2 && first < sum.count && !is_zero(module, factor); first++) {
        Words row = new_words(legalizer, sum.count);
        for (uint32_t i = first; i < sum.count; i += 2) {
            if (i + 1 == sum.count || is_zero(module, words.items[i]) || is_splat_of(module, factor, 1)) {
                row.items[i] = binary(legalizer, OP_MUL, words.items[i], factor);
                continue;
            }
            Value product = wide_product(legalizer, OP_UMUL_WIDE, words.items[i], factor);
            row.items[i] = get_part(legalizer, product, 0);
            row.items[i + 1] = get_part(legalizer, product, 1);
        }
        add_words(legalizer, OP_ADD, sum, row);
    }
}

/* Whether the upper of two words only repeats the sign of the lower. */
static bool is_sign_extension(const Legalizer *legalizer, Words words)
{
    int64_t low, high;
    if (match_signed_int(legalizer->module, words.items[0], &low) &&
        match_signed_int(legalizer->module, words.items[1], &high))
        return high == low >> 63;
    Value shifted;
    uint64_t amount;
    return match_with_constant(legalizer->function, words.items[1], OP_ASHR, &shifted, &amount) &&
           shifted == words.items[0] && amount == word_bits(legalizer) - 1;
}

/* What the rows would come to, without building them. */
static Value multiply_pairs(Legalizer *legalizer, Words left, Words right)
{
    if (is_sign_extension(legalizer, left) && is_sign_extension(legalizer, right))
        return wide_product(legalizer, OP_SMUL_WIDE, left.items[0], right.items[0]);
    Value across = binary(legalizer, OP_MUL, left.items[1], right.items[0]);
    across = binary(legalizer, OP_ADD, across, binary(legalizer, OP_MUL, left.items[0], right.items[1]));
    Words product = is_zero(legalizer->module, right.items[0])
                        ? new_words(legalizer, 2)
                        : words_of(legalizer, wide_product(legalizer, OP_UMUL_WIDE, left.items[0], right.items[0]));
    product.items[1] = binary(legalizer, OP_ADD, product.items[1], across);
    return join_words(legalizer, product);
}

static Value multiply_in_loop(Legalizer *legalizer, Value left, Value right, uint32_t count)
{
    Region loop = begin_loop(legalizer);
    Value total = loop_variable(legalizer, loop, number_like(legalizer, left, 0));
    Value multiplicand = loop_variable(legalizer, loop, left), factors = loop_variable(legalizer, loop, right);
    Value left_to_do = loop_variable(legalizer, loop, int_constant(legalizer->module, I32_TYPE, count));
    Words sum = words_of(legalizer, total);
    add_row(legalizer, sum, words_of(legalizer, multiplicand), get_part(legalizer, factors, 0));
    Value result = join_words(legalizer, sum), fewer = binary_with(legalizer, OP_ADD, left_to_do, -1);
    set_next_value(legalizer, total, result);
    set_next_value(legalizer, multiplicand, binary_with(legalizer, OP_SHL, multiplicand, word_bits(legalizer)));
    set_next_value(legalizer, factors, binary_with(legalizer, OP_LSHR, factors, word_bits(legalizer)));
    set_next_value(legalizer, left_to_do, fewer);
    end_loop(legalizer, loop, compare_with(legalizer, ICMP_NE, fewer, 0));
    return result;
}

static Value lower_multiplication(Legalizer *legalizer, Value inst, Words left, Words right)
{
    if (left.count > MOST_UNROLLED_PRODUCT_WORDS)
        return multiply_in_loop(legalizer, input(legalizer, inst, 0), input(legalizer, inst, 1), left.count);
    if (left.count == 2)
        return multiply_pairs(legalizer, left, right);
    Words sum = new_words(legalizer, left.count);
    for (uint32_t i = 0; i < right.count; i++)
        add_row(legalizer, words_from(sum, i), left, right.items[i]);
    return join_words(legalizer, sum);
}

/* ---- Shifts ---- */

/* The word that results when `neighbour` is shifted into `word`. The amount is less than a word. */
static Value shift_in(Legalizer *legalizer, Opcode opcode, Value word, Value neighbour, Value amount)
{
    const Module *module = legalizer->module;
    uint64_t bits;
    if (is_zero(module, amount) || is_zero(module, neighbour))
        return binary(legalizer, opcode == OP_SHL ? OP_SHL : OP_LSHR, word, amount);
    if (is_zero(module, word) && match_int(module, amount, &bits))
        return binary_with(legalizer, opcode == OP_SHL ? OP_LSHR : OP_SHL, neighbour,
                           (int64_t)(word_bits(legalizer) - bits));
    return opcode == OP_SHL ? apply(legalizer, INTRINSIC_FSHL, IDS(word, neighbour, amount))
                            : apply(legalizer, INTRINSIC_FSHR, IDS(neighbour, word, amount));
}

/* The words are in the order in which bits leave them: from the lowest for a shift right, from the highest for one
 * left. */
static void shift_bits(Legalizer *legalizer, Opcode opcode, Words words, Value amount)
{
    for (uint32_t i = 0; i + 1 < words.count; i++)
        words.items[i] = shift_in(legalizer, opcode, words.items[i], words.items[i + 1], amount);
    vec_last(&words) = binary(legalizer, opcode, vec_last(&words), amount);
}

static void shift_words_if(Legalizer *legalizer, Value condition, Words words, uint64_t distance, Value fill)
{
    for (uint32_t i = 0; i < words.count; i++)
        words.items[i] =
            choose(legalizer, condition, distance < words.count - i ? words.items[i + distance] : fill, words.items[i]);
}

static void shift_words_by_selects(Legalizer *legalizer, Words words, Value amount, Value fill)
{
    for (uint32_t distance = 1; distance < words.count; distance *= 2) {
        Value bit = binary_with(legalizer, OP_AND, amount, (int64_t)distance * word_bits(legalizer));
        shift_words_if(legalizer, compare_with(legalizer, ICMP_NE, bit, 0), words, distance, fill);
    }
}

static void shift_words_in_memory(Legalizer *legalizer, Words words, Value amount, Value fill)
{
    Builder *builder = &legalizer->builder;
    int64_t stride = word_bits(legalizer) / 8;
    Alignment alignment = alignment_from_bytes((uint64_t)stride);
    Value slot = stack_temporary(legalizer, 2 * (uint64_t)stride * words.count, alignment);
    for (uint32_t i = 0; i < 2 * words.count; i++)
        build_store(builder, i < words.count ? words.items[i] : fill, build_byte_offset(builder, 0, slot, i * stride),
                    alignment);
    /* An amount that is too large gives poison, but must not fault. */
    Value distance = binary_with(legalizer, OP_LSHR, amount, floor_log2(word_bits(legalizer)));
    distance = apply(legalizer, INTRINSIC_UMIN, IDS(distance, number_like(legalizer, distance, words.count)));
    Value start = build_gep(builder, 0, legalizer->legality->word, IDS(slot, distance));
    for (uint32_t i = 0; i < words.count; i++)
        words.items[i] =
            build_load(builder, legalizer->legality->word, build_byte_offset(builder, 0, start, i * stride), alignment);
}

static void reverse_words(Words words)
{
    for (uint32_t i = 0; i < words.count / 2; i++)
        SWAP(words.items[i], words.items[words.count - 1 - i]);
}

static Value lower_shift(Legalizer *legalizer, Opcode opcode, Words words, Value amount)
{
    Value fill = opcode == OP_ASHR ? sign_mask(legalizer, vec_last(&words)) : number_like(legalizer, amount, 0);
    uint64_t bits, word = word_bits(legalizer);
    if (opcode == OP_SHL)
        reverse_words(words);
    shift_bits(legalizer, opcode, words, binary_with(legalizer, OP_AND, amount, (int64_t)word - 1));
    if (match_int(legalizer->module, amount, &bits))
        shift_words_if(legalizer, TRUE_VALUE, words, bits / word, fill);
    else if (words.count <= MOST_WORDS_SHIFTED_BY_SELECTS)
        shift_words_by_selects(legalizer, words, amount, fill);
    else
        shift_words_in_memory(legalizer, words, amount, fill);
    if (opcode == OP_SHL)
        reverse_words(words);
    return join_words(legalizer, words);
}

Value lower_wide_operation(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    if (opcode_has(opcode, TRAIT_DIVISION))
        return lower_wide_division(legalizer, inst);
    Words left = words_of(legalizer, input(legalizer, inst, 0));
    if (opcode_has(opcode, TRAIT_SHIFT))
        return lower_shift(legalizer, opcode, left, get_part(legalizer, input(legalizer, inst, 1), 0));
    Words right = words_of(legalizer, input(legalizer, inst, 1));
    switch (opcode) {
    case OP_ADD:
    case OP_SUB: return lower_addition(legalizer, inst, left, right);
    case OP_MUL: return lower_multiplication(legalizer, inst, left, right);
    case OP_ICMP: return lower_comparison(legalizer, inst, left, right);
    default: return combine_words(legalizer, opcode, left, right);
    }
}

/* ---- Intrinsics ---- */

static Value count_ones(Legalizer *legalizer, Words words)
{
    Value total = number_like(legalizer, words.items[0], 0);
    for_each (word, &words)
        total = binary(legalizer, OP_ADD, apply(legalizer, INTRINSIC_CTPOP, IDS(*word)), total);
    return total;
}

/* The words are in the order of counting. */
static Value count_zeros(Legalizer *legalizer, Intrinsic intrinsic, Words words, Value is_zero_poison)
{
    Value total = NO_VALUE;
    for (uint32_t i = words.count; i-- > 0;) {
        Value here = apply(legalizer, intrinsic, IDS(words.items[i], total ? TRUE_VALUE : is_zero_poison));
        here = binary_with(legalizer, OP_ADD, here, (int64_t)i * word_bits(legalizer));
        total = total ? choose(legalizer, compare_with(legalizer, ICMP_NE, words.items[i], 0), here, total) : here;
    }
    return total;
}

/* By a constant, it is a shift right of the two numbers side by side. Declines any other amount. */
static Value lower_funnel_shift(Legalizer *legalizer, Value inst, Words high, bool is_left)
{
    Value amount = input(legalizer, inst, 2);
    if (!is_number(legalizer->module, amount))
        return NO_VALUE;
    Wide number = number_bits(legalizer->module, legalizer->scratch, amount);
    uint64_t bits = wide_low64(wide_urem(number, wide_like(number, number.width))), word = word_bits(legalizer);
    if (is_left)
        bits = number.width - bits;
    Words low = words_of(legalizer, input(legalizer, inst, 1)), both = new_words(legalizer, 2 * high.count + 1);
    copy_bytes(both.items, low.items, low.count * sizeof(Value));
    copy_bytes(both.items + low.count, high.items, high.count * sizeof(Value));
    Words kept = {both.items + bits / word, high.count + 1};
    shift_bits(legalizer, OP_LSHR, kept, number_like(legalizer, low.items[0], (int64_t)(bits % word)));
    kept.count--;
    return join_words(legalizer, kept);
}

Value lower_wide_intrinsic(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    TypeId type = value_type(legalizer, inst);
    Words words = words_of(legalizer, input(legalizer, inst, 0));
    switch (intrinsic) {
    case INTRINSIC_CTPOP: return resize(legalizer, count_ones(legalizer, words), type, false);
    case INTRINSIC_CTLZ: reverse_words(words); __attribute__((fallthrough));
    case INTRINSIC_CTTZ:
        return resize(legalizer, count_zeros(legalizer, intrinsic, words, input(legalizer, inst, 1)), type, false);
    case INTRINSIC_BSWAP:
    case INTRINSIC_BITREVERSE:
        reverse_words(words);
        for_each (word, &words)
            *word = apply(legalizer, intrinsic, IDS(*word));
        return join_words(legalizer, words);
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: return lower_funnel_shift(legalizer, inst, words, intrinsic == INTRINSIC_FSHL);
    case INTRINSIC_UADD_WITH_OVERFLOW:
    case INTRINSIC_SADD_WITH_OVERFLOW:
    case INTRINSIC_USUB_WITH_OVERFLOW:
    case INTRINSIC_SSUB_WITH_OVERFLOW: return legalizer->legality->has_carry_chains ? inst : NO_VALUE;
    default: return NO_VALUE;
    }
}
