/* Integer intrinsics in terms of plain operations at the same type, which may be a vector or illegal. */
#include "codegen/legalize/steps.h"

/* ---- Bits ---- */

/* Runs of `run` ones and as many zeros in turn, ones lowest. The width is a power of two, and at most 64. */
static Value stripes_like(Legalizer *legalizer, Value model, uint32_t run)
{
    return int_constant(legalizer->module, value_type(legalizer, model), UINT64_MAX / ((UINT64_C(1) << run) + 1));
}

static Value count_ones(Legalizer *legalizer, Value x)
{
    Value odd = binary(legalizer, OP_AND, binary_with(legalizer, OP_LSHR, x, 1), stripes_like(legalizer, x, 1));
    Value pairs = binary(legalizer, OP_SUB, x, odd), twos = stripes_like(legalizer, x, 2);
    Value upper = binary(legalizer, OP_AND, binary_with(legalizer, OP_LSHR, pairs, 2), twos);
    Value nibbles = binary(legalizer, OP_ADD, binary(legalizer, OP_AND, pairs, twos), upper);
    Value sums = binary(legalizer, OP_ADD, nibbles, binary_with(legalizer, OP_LSHR, nibbles, 4));
    Value bytes = binary(legalizer, OP_AND, sums, stripes_like(legalizer, x, 4));
    return binary_with(legalizer, OP_LSHR, binary_with(legalizer, OP_MUL, bytes, UINT64_MAX / 255),
                       width_of(legalizer, x) - 8);
}

static Value count_leading_zeros(Legalizer *legalizer, Value x)
{
    for (uint32_t distance = 1; distance < width_of(legalizer, x); distance *= 2)
        x = binary(legalizer, OP_OR, x, binary_with(legalizer, OP_LSHR, x, distance));
    return apply(legalizer, INTRINSIC_CTPOP, IDS(invert(legalizer, x)));
}

static Value count_trailing_zeros(Legalizer *legalizer, Value x)
{
    Value below = binary_with(legalizer, OP_ADD, x, -1);
    return apply(legalizer, INTRINSIC_CTPOP, IDS(binary(legalizer, OP_AND, invert(legalizer, x), below)));
}

/* Exchanges neighbouring runs of bits, for each length from `longest` down to `shortest`. */
static Value exchange_runs(Legalizer *legalizer, Value x, uint32_t longest, uint32_t shortest)
{
    for (uint32_t run = longest; run >= shortest; run /= 2) {
        Value mask = stripes_like(legalizer, x, run);
        Value down = binary(legalizer, OP_AND, binary_with(legalizer, OP_LSHR, x, run), mask);
        x = binary(legalizer, OP_OR, down, binary_with(legalizer, OP_SHL, binary(legalizer, OP_AND, x, mask), run));
    }
    return x;
}

static Value reverse_bits(Legalizer *legalizer, Value x)
{
    return exchange_runs(legalizer, width_of(legalizer, x) > 8 ? apply(legalizer, INTRINSIC_BSWAP, IDS(x)) : x, 4, 1);
}

static Value funnel_shift(Legalizer *legalizer, bool is_left, Value high, Value low, Value amount)
{
    Module *module = legalizer->module;
    uint32_t width = width_of(legalizer, high);
    if (width == 1)
        return is_left ? high : low;
    amount = binary_with(legalizer, OP_UREM, amount, width);
    if (is_zero(module, amount))
        return is_left ? high : low;
    Value kept = is_left ? binary(legalizer, OP_SHL, high, amount) : binary(legalizer, OP_LSHR, low, amount);
    Opcode other_way = is_left ? OP_LSHR : OP_SHL;
    Value entering = is_left ? low : high;
    /* An amount of zero would shift by the whole width, so that shift is made in two. */
    bool is_nonzero = is_number(module, splat_element(module, amount));
    if (!is_nonzero)
        entering = binary_with(legalizer, other_way, entering, 1);
    Value rest = binary(legalizer, OP_SUB, number_like(legalizer, amount, width - !is_nonzero), amount);
    return binary(legalizer, OP_OR, kept, binary(legalizer, other_way, entering, rest));
}

static Value carryless_product(Legalizer *legalizer, Value left, Value right)
{
    Region loop = begin_loop(legalizer);
    Value sum = loop_variable(legalizer, loop, number_like(legalizer, left, 0));
    Value shifted = loop_variable(legalizer, loop, left), bits = loop_variable(legalizer, loop, right);
    Value count = loop_variable(legalizer, loop, int_constant(legalizer->module, I32_TYPE, width_of(legalizer, left)));
    Value term = binary(legalizer, OP_AND, shifted, negate(legalizer, binary_with(legalizer, OP_AND, bits, 1)));
    Value result = binary(legalizer, OP_XOR, sum, term), fewer = binary_with(legalizer, OP_ADD, count, -1);
    set_next_value(legalizer, sum, result);
    set_next_value(legalizer, shifted, binary(legalizer, OP_ADD, shifted, shifted));
    set_next_value(legalizer, bits, binary_with(legalizer, OP_LSHR, bits, width_of(legalizer, left) > 1));
    set_next_value(legalizer, count, fewer);
    end_loop(legalizer, loop, compare_with(legalizer, ICMP_NE, fewer, 0));
    return result;
}

/* ---- Overflow and saturation ---- */

typedef struct {
    Value result, overflows;
} Checked;

static Checked checked_operation(Legalizer *legalizer, Opcode opcode, bool is_signed, Value left, Value right)
{
    if (opcode == OP_MUL) {
        Product product = full_product(legalizer, left, right, is_signed);
        Value expected = is_signed ? sign_mask(legalizer, product.low) : number_like(legalizer, left, 0);
        return (Checked){product.low, compare(legalizer, ICMP_NE, product.high, expected)};
    }
    Value result = binary(legalizer, opcode, left, right);
    if (!is_signed)
        return (Checked){result, opcode == OP_ADD ? compare(legalizer, ICMP_ULT, result, left)
                                                  : compare(legalizer, ICMP_ULT, left, right)};
    Value changed = binary(legalizer, OP_XOR, result, left);
    Value could_change = binary(legalizer, OP_XOR, opcode == OP_ADD ? result : left, right);
    return (Checked){result, compare_with(legalizer, ICMP_SLT, binary(legalizer, OP_AND, changed, could_change), 0)};
}

/* The least value if `sign` is all ones, and the greatest if it is zero. */
static Value signed_limit(Legalizer *legalizer, Value sign)
{
    return binary(legalizer, OP_XOR, sign, low_mask_like(legalizer, sign, width_of(legalizer, sign) - 1));
}

static Value saturate_signed(Legalizer *legalizer, Opcode opcode, Value left, Value right)
{
    Checked checked = checked_operation(legalizer, opcode, true, left, right);
    return choose(legalizer, checked.overflows, signed_limit(legalizer, sign_mask(legalizer, left)), checked.result);
}

static Value saturate_unsigned(Legalizer *legalizer, Opcode opcode, Value left, Value right)
{
    Checked checked = checked_operation(legalizer, opcode, false, left, right);
    return choose(legalizer, checked.overflows, number_like(legalizer, left, opcode == OP_ADD ? -1 : 0),
                  checked.result);
}

static Value saturate_shift(Legalizer *legalizer, bool is_signed, Value x, Value amount)
{
    Value shifted = binary(legalizer, OP_SHL, x, amount);
    Value loses = compare(legalizer, ICMP_NE, binary(legalizer, is_signed ? OP_ASHR : OP_LSHR, shifted, amount), x);
    return choose(legalizer, loses,
                  is_signed ? signed_limit(legalizer, sign_mask(legalizer, x)) : number_like(legalizer, x, -1),
                  shifted);
}

/* ---- Fixed point, which is exact at twice the width, and rounds down ---- */

static Value clamp_to_width(Legalizer *legalizer, Value wide, uint32_t width, bool is_signed)
{
    Value greatest = low_mask_like(legalizer, wide, width - is_signed);
    wide = apply(legalizer, is_signed ? INTRINSIC_SMIN : INTRINSIC_UMIN, IDS(wide, greatest));
    return is_signed ? apply(legalizer, INTRINSIC_SMAX, IDS(wide, invert(legalizer, greatest))) : wide;
}

static Value divide_rounding_down(Legalizer *legalizer, Value dividend, Value divisor)
{
    Value quotient = binary(legalizer, OP_SDIV, dividend, divisor);
    Value is_inexact = compare(legalizer, ICMP_NE, binary(legalizer, OP_MUL, quotient, divisor), dividend);
    Value sign = sign_mask(legalizer, binary(legalizer, OP_XOR, dividend, divisor));
    return choose(legalizer, is_inexact, binary(legalizer, OP_ADD, quotient, sign), quotient);
}

static Value fixed_point(Legalizer *legalizer, Value inst, Opcode opcode, bool is_signed, bool saturates)
{
    uint32_t width = width_of(legalizer, inst);
    TypeId wide = integers_like(legalizer, inst, 2 * width);
    Value left = resize(legalizer, input(legalizer, inst, 0), wide, is_signed);
    Value right = resize(legalizer, input(legalizer, inst, 1), wide, is_signed), exact;
    int64_t point = (int64_t)immediate_input(legalizer, inst, 2);
    if (opcode == OP_MUL)
        exact = binary_with(legalizer, is_signed ? OP_ASHR : OP_LSHR, binary(legalizer, OP_MUL, left, right), point);
    else if (is_signed)
        exact = divide_rounding_down(legalizer, binary_with(legalizer, OP_SHL, left, point), right);
    else
        exact = binary(legalizer, OP_UDIV, binary_with(legalizer, OP_SHL, left, point), right);
    return resize(legalizer, saturates ? clamp_to_width(legalizer, exact, width, is_signed) : exact,
                  value_type(legalizer, inst), false);
}

/* ---- All of them ---- */

static Value three_way_comparison(Legalizer *legalizer, TypeId type, Predicate greater, Value left, Value right)
{
    TypeId small = is_vector_type(legalizer->module, type) ? type : I32_TYPE;
    Value above = resize(legalizer, compare(legalizer, greater, left, right), small, false);
    Value below = resize(legalizer, compare(legalizer, swapped_predicate(greater), left, right), small, false);
    return resize(legalizer, binary(legalizer, OP_SUB, above, below), type, true);
}

static Value expand_unary(Legalizer *legalizer, Intrinsic intrinsic, Value x)
{
    uint32_t width = width_of(legalizer, x);
    if (intrinsic == INTRINSIC_ABS)
        return negate_if(legalizer, x, sign_mask(legalizer, x));
    if (width < 8 || width > 64 || !is_power_of_two(width))
        return NO_VALUE;
    switch (intrinsic) {
    case INTRINSIC_CTPOP: return count_ones(legalizer, x);
    case INTRINSIC_CTLZ: return count_leading_zeros(legalizer, x);
    case INTRINSIC_CTTZ: return count_trailing_zeros(legalizer, x);
    case INTRINSIC_BSWAP: return exchange_runs(legalizer, x, width / 2, 8);
    case INTRINSIC_BITREVERSE: return reverse_bits(legalizer, x);
    default: return NO_VALUE;
    }
}

Value expand_integer_intrinsic(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    TypeId type = value_type(legalizer, inst);
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    Opcode opcode;
    Flags no_wrap;
    if (min_max_predicate(intrinsic))
        return choose(legalizer, compare(legalizer, inverse_predicate(min_max_predicate(intrinsic)), left, right),
                      right, left);
    if (match_overflow_intrinsic(intrinsic, &opcode, &no_wrap)) {
        Checked checked = checked_operation(legalizer, opcode, no_wrap == FLAG_NSW, left, right);
        return make_pair(legalizer, type, checked.result, checked.overflows);
    }
    switch (intrinsic) {
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR:
        return funnel_shift(legalizer, intrinsic == INTRINSIC_FSHL, left, right, input(legalizer, inst, 2));
    case INTRINSIC_CTPOP: return lower_compared_count(legalizer, inst) ?: expand_unary(legalizer, intrinsic, left);
    case INTRINSIC_CLMUL: return carryless_product(legalizer, left, right);
    case INTRINSIC_SCMP: return three_way_comparison(legalizer, type, ICMP_SGT, left, right);
    case INTRINSIC_UCMP: return three_way_comparison(legalizer, type, ICMP_UGT, left, right);
    case INTRINSIC_SADD_SAT: return saturate_signed(legalizer, OP_ADD, left, right);
    case INTRINSIC_SSUB_SAT: return saturate_signed(legalizer, OP_SUB, left, right);
    case INTRINSIC_UADD_SAT: return saturate_unsigned(legalizer, OP_ADD, left, right);
    case INTRINSIC_USUB_SAT: return saturate_unsigned(legalizer, OP_SUB, left, right);
    case INTRINSIC_SSHL_SAT: return saturate_shift(legalizer, true, left, right);
    case INTRINSIC_USHL_SAT: return saturate_shift(legalizer, false, left, right);
    case INTRINSIC_SMUL_FIX: return fixed_point(legalizer, inst, OP_MUL, true, false);
    case INTRINSIC_UMUL_FIX: return fixed_point(legalizer, inst, OP_MUL, false, false);
    case INTRINSIC_SMUL_FIX_SAT: return fixed_point(legalizer, inst, OP_MUL, true, true);
    case INTRINSIC_UMUL_FIX_SAT: return fixed_point(legalizer, inst, OP_MUL, false, true);
    case INTRINSIC_SDIV_FIX: return fixed_point(legalizer, inst, OP_SDIV, true, false);
    case INTRINSIC_UDIV_FIX: return fixed_point(legalizer, inst, OP_UDIV, false, false);
    case INTRINSIC_SDIV_FIX_SAT: return fixed_point(legalizer, inst, OP_SDIV, true, true);
    case INTRINSIC_UDIV_FIX_SAT: return fixed_point(legalizer, inst, OP_UDIV, false, true);
    default: return expand_unary(legalizer, intrinsic, left);
    }
}
