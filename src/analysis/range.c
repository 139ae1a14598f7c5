/* Arithmetic works out the exact bounds in 128 bits, once for the unsigned and once for the signed reading of the
 * operands. Wrapping them, or clamping them where a flag forbids wrapping, gives two ranges that both hold. */
#include "analysis/range.h"
#include "support/wide.h"

/* Mathematical integers, both included. */
typedef struct {
    Int128 low, high;
} Bounds;

/* Stands for any product too large to matter. */
#define HUGE_BOUND ((Int128)1 << 126)

static inline __attribute__((always_inline)) Bounds bounds_of(Range range, bool is_signed)
{
    if (is_signed)
        return (Bounds){range_signed_min(range), range_signed_max(range)};
    return (Bounds){range_unsigned_min(range), range_unsigned_max(range)};
}

static inline Bounds bounds_of_type(uint32_t width, bool is_signed)
{
    return is_signed ? (Bounds){(int64_t)~low_bits(width - 1), low_bits(width - 1)} : (Bounds){0, low_bits(width)};
}

static Int128 lesser(Int128 a, Int128 b)
{
    return a < b ? a : b;
}

static Int128 greater(Int128 a, Int128 b)
{
    return a > b ? a : b;
}

static Range wrapped(uint32_t width, Bounds bounds)
{
    if (bounds.low > bounds.high)
        return range_empty(width);
    if (bounds.high >= HUGE_BOUND || bounds.high - bounds.low >= low_bits(width))
        return range_full(width);
    return range_from_to(width, (uint64_t)bounds.low, (uint64_t)bounds.high);
}

/* The part that the type can hold. */
static Range clamped(uint32_t width, Bounds bounds, bool is_signed)
{
    Bounds type = bounds_of_type(width, is_signed);
    return wrapped(width, (Bounds){greater(bounds.low, type.low), lesser(bounds.high, type.high)});
}

static Range saturated(uint32_t width, Bounds bounds, bool is_signed)
{
    Bounds type = bounds_of_type(width, is_signed);
    return clamped(width, (Bounds){lesser(bounds.low, type.high), greater(bounds.high, type.low)}, is_signed);
}

static bool fits(uint32_t width, Bounds bounds, bool is_signed)
{
    Bounds type = bounds_of_type(width, is_signed);
    return bounds.low >= type.low && bounds.high <= type.high;
}

static Range non_negative_numbers(uint32_t width)
{
    return range_from_to(width, 0, low_bits(width - 1));
}

/* ---- Sets ---- */

bool range_includes(Range outer, Range inner)
{
    if (inner.is_empty || range_is_full(outer))
        return true;
    uint64_t start = (inner.first - outer.first) & low_bits(outer.width);
    return !outer.is_empty && start <= range_span(outer) && range_span(inner) <= range_span(outer) - start;
}

Range range_complement(Range range)
{
    if (range.is_empty)
        return range_full(range.width);
    return range_is_full(range) ? range_empty(range.width)
                                : range_from_to(range.width, range.last + 1, range.first - 1);
}

/* On a tie, the one that does not wrap. */
static Range smaller(Range a, Range b)
{
    if (range_span(a) != range_span(b))
        return range_span(a) < range_span(b) ? a : b;
    return a.first <= a.last ? a : b;
}

Range range_union(Range a, Range b)
{
    if (range_includes(a, b))
        return a;
    if (range_includes(b, a))
        return b;
    bool a_runs_into_b = range_contains(a, b.first), b_runs_into_a = range_contains(b, a.first);
    if (a_runs_into_b && b_runs_into_a)
        return range_full(a.width);
    Range a_then_b = range_from_to(a.width, a.first, b.last), b_then_a = range_from_to(a.width, b.first, a.last);
    return a_runs_into_b ? a_then_b : b_runs_into_a ? b_then_a : smaller(a_then_b, b_then_a);
}

Range range_intersection(Range a, Range b)
{
    if (range_is_full(b))
        return a;
    if (range_is_full(a) || range_includes(a, b))
        return b;
    if (range_includes(b, a))
        return a;
    bool a_runs_into_b = range_contains(a, b.first), b_runs_into_a = range_contains(b, a.first);
    if (a_runs_into_b && b_runs_into_a)
        return smaller(a, b);
    if (a_runs_into_b)
        return range_from_to(a.width, b.first, a.last);
    return b_runs_into_a ? range_from_to(a.width, a.first, b.last) : range_empty(a.width);
}

/* ---- Bits ---- */

Range range_from_bits(uint32_t width, uint64_t zeros, uint64_t ones)
{
    if (zeros & ones & low_bits(width))
        return range_empty(width);
    return range_from_to(width, ones, ~zeros);
}

void range_to_bits(Range range, uint64_t *zeros, uint64_t *ones)
{
    uint64_t low = range_unsigned_min(range), differing = low ^ range_unsigned_max(range);
    uint64_t known = low_bits(range.width) & ~(differing ? low_bits(floor_log2(differing) + 1) : 0);
    *zeros = ~low & known;
    *ones = low & known;
}

/* ---- Operations ---- */

static Int128 product(Int128 a, Int128 b)
{
    Int128 result;
    return __builtin_mul_overflow(a, b, &result) ? HUGE_BOUND : lesser(result, HUGE_BOUND);
}

static Bounds spanning(Int128 a, Int128 b, Int128 c, Int128 d)
{
    return (Bounds){lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d))};
}

/* Of an add, sub, mul or shl. The amounts of a shl are below the width. */
static Bounds exact_bounds(Opcode opcode, Range left, Range right, bool is_signed)
{
    Bounds a = bounds_of(left, is_signed), b = bounds_of(right, is_signed);
    if (opcode == OP_ADD)
        return (Bounds){a.low + b.low, a.high + b.high};
    if (opcode == OP_SUB)
        return (Bounds){a.low - b.high, a.high - b.low};
    if (opcode == OP_SHL)
        b = (Bounds){(Int128)1 << range_unsigned_min(right), (Int128)1 << range_unsigned_max(right)};
    return spanning(product(a.low, b.low), product(a.low, b.high), product(a.high, b.low), product(a.high, b.high));
}

static Range wrapping_result(Opcode opcode, Range a, Range b)
{
    uint32_t width = a.width;
    if (opcode == OP_ADD || opcode == OP_SUB) {
        Int128 first = opcode == OP_ADD ? (Int128)a.first + b.first : (Int128)a.first - b.last;
        return wrapped(width, (Bounds){first, first + range_span(a) + range_span(b)});
    }
    if (range_is_single(a) && range_is_single(b))
        return range_single(width, opcode == OP_MUL ? a.first * b.first : a.first << b.first);
    Range result = range_intersection(wrapped(width, exact_bounds(opcode, a, b, false)),
                                      wrapped(width, exact_bounds(opcode, a, b, true)));
    if (opcode == OP_SHL && range_is_full(result))
        return range_from_bits(width, low_bits((uint32_t)range_unsigned_min(b)), 0);
    return result;
}

static Range arithmetic(Opcode opcode, Flags flags, Range a, Range b)
{
    Range result = wrapping_result(opcode, a, b);
    if (flags & FLAG_NSW)
        result = range_intersection(result, clamped(a.width, exact_bounds(opcode, a, b, true), true));
    if (flags & FLAG_NUW)
        result = range_intersection(result, clamped(a.width, exact_bounds(opcode, a, b, false), false));
    /* A negative number is too large to be doubled without wrapping. */
    if (opcode == OP_MUL && (flags & WRAP_FLAGS) == WRAP_FLAGS && (range_signed_min(a) > 1 || range_signed_min(b) > 1))
        result = range_intersection(result, non_negative_numbers(a.width));
    return result;
}

/* The divisors all have one sign. */
static Range quotients(Range a, Bounds b, bool is_signed)
{
    if (b.low > b.high)
        return range_empty(a.width);
    Bounds x = bounds_of(a, is_signed);
    return clamped(a.width, spanning(x.low / b.low, x.low / b.high, x.high / b.low, x.high / b.high), is_signed);
}

static Range division(Range a, Range b, bool is_signed)
{
    Bounds divisors = bounds_of(b, is_signed);
    return range_union(quotients(a, (Bounds){greater(divisors.low, 1), divisors.high}, is_signed),
                       quotients(a, (Bounds){divisors.low, lesser(divisors.high, -1)}, is_signed));
}

static Bounds magnitudes(Bounds bounds)
{
    return (Bounds){greater(0, greater(bounds.low, -bounds.high)), greater(-bounds.low, bounds.high)};
}

static Range division_remainder(Range a, Range b, bool is_signed)
{
    Bounds x = bounds_of(a, is_signed), divisors = magnitudes(bounds_of(b, is_signed));
    if (divisors.high == 0)
        return range_empty(a.width);
    if (magnitudes(x).high < divisors.low)
        return a;
    if (range_is_single(a) && range_is_single(b))
        return range_single(a.width, (uint64_t)(x.low % divisors.low));
    Int128 most = divisors.high - 1;
    return wrapped(a.width, (Bounds){greater(lesser(x.low, 0), -most), lesser(greater(x.high, 0), most)});
}

static Range shift_right(Range a, Range amounts, bool is_signed)
{
    Bounds x = bounds_of(a, is_signed);
    uint64_t least = range_unsigned_min(amounts), most = range_unsigned_max(amounts);
    return wrapped(a.width, spanning(x.low >> least, x.low >> most, x.high >> least, x.high >> most));
}

/* The least x & y. It is at the low ends, but for the highest bit that neither has and one can round up to. */
static uint64_t least_conjunction(uint64_t x, uint64_t x_most, uint64_t y, uint64_t y_most)
{
    uint64_t varying = (x ^ x_most) | (y ^ y_most);
    for (uint64_t clear = x & y && varying ? ~x & ~y & low_bits(floor_log2(varying) + 1) : 0, bit; clear;
         clear ^= bit) {
        bit = UINT64_C(1) << floor_log2(clear);
        if (((x | bit) & -bit) <= x_most || ((y | bit) & -bit) <= y_most)
            return x & y & -bit;
    }
    return x & y;
}

static Range bitwise(Opcode opcode, Range a, Range b)
{
    uint32_t width = a.width;
    uint64_t a_zeros, a_ones, b_zeros, b_ones;
    range_to_bits(a, &a_zeros, &a_ones);
    range_to_bits(b, &b_zeros, &b_ones);
    uint64_t x = range_unsigned_min(a), x_most = range_unsigned_max(a), y = range_unsigned_min(b),
             y_most = range_unsigned_max(b), mask = low_bits(width);
    if (opcode == OP_AND)
        return range_from_to(width, least_conjunction(x, x_most, y, y_most),
                             min_unsigned(min_unsigned(x_most, y_most), ~(a_zeros | b_zeros) & mask));
    if (opcode == OP_OR)
        return range_from_to(width, max_unsigned(max_unsigned(x, y), a_ones | b_ones),
                             ~least_conjunction(x_most ^ mask, x ^ mask, y_most ^ mask, y ^ mask));
    /* Flipping bits that are set in one operand wherever the other may have them is a subtraction. */
    if (((b_ones | a_zeros) & low_bits(width)) == low_bits(width))
        return wrapping_result(OP_SUB, b, a);
    if (((a_ones | b_zeros) & low_bits(width)) == low_bits(width))
        return wrapping_result(OP_SUB, a, b);
    return range_from_bits(width, (a_zeros & b_zeros) | (a_ones & b_ones), (a_zeros & b_ones) | (a_ones & b_zeros));
}

static Range valid_shift_amounts(Range amounts)
{
    uint64_t most = min_unsigned(range_unsigned_max(amounts), amounts.width - 1u);
    return wrapped(amounts.width, (Bounds){range_unsigned_min(amounts), most});
}

Range range_binary(Opcode opcode, Flags flags, Range a, Range b)
{
    if (opcode_has(opcode, TRAIT_SHIFT) && !b.is_empty)
        b = valid_shift_amounts(b);
    if (a.is_empty || b.is_empty)
        return range_empty(a.width);
    switch (opcode) {
    case OP_UDIV:
    case OP_SDIV: return division(a, b, opcode == OP_SDIV);
    case OP_UREM:
    case OP_SREM: return division_remainder(a, b, opcode == OP_SREM);
    case OP_LSHR:
    case OP_ASHR: return shift_right(a, b, opcode == OP_ASHR);
    case OP_OR:
        if (flags & FLAG_DISJOINT)
            return range_intersection(bitwise(opcode, a, b), arithmetic(OP_ADD, WRAP_FLAGS, a, b));
        return bitwise(opcode, a, b);
    case OP_AND:
    case OP_XOR: return bitwise(opcode, a, b);
    default: return arithmetic(opcode, flags, a, b);
    }
}

Range range_cast(Opcode opcode, Flags flags, Range range, uint32_t width)
{
    if (flags & FLAG_NNEG)
        range = range_intersection(range, non_negative_numbers(range.width));
    if (range.is_empty)
        return range_empty(width);
    if (opcode != OP_TRUNC)
        return wrapped(width, bounds_of(range, opcode == OP_SEXT));
    Range result = wrapped(width, (Bounds){range.first, (Int128)range.first + range_span(range)});
    if (flags & FLAG_NUW)
        result = range_intersection(result, clamped(width, bounds_of(range, false), false));
    if (flags & FLAG_NSW)
        result = range_intersection(result, clamped(width, bounds_of(range, true), true));
    return result;
}

Flags range_no_wrap_flags(Opcode opcode, Range a, Range b)
{
    if (opcode == OP_SHL && !b.is_empty)
        b = valid_shift_amounts(b);
    if (a.is_empty || b.is_empty)
        return WRAP_FLAGS;
    return (fits(a.width, exact_bounds(opcode, a, b, false), false) ? FLAG_NUW : 0) |
           (fits(a.width, exact_bounds(opcode, a, b, true), true) ? FLAG_NSW : 0);
}

Flags range_trunc_flags(Range range, uint32_t width)
{
    return (fits(width, bounds_of(range, false), false) ? FLAG_NUW : 0) |
           (fits(width, bounds_of(range, true), true) ? FLAG_NSW : 0);
}

/* ---- Intrinsics ---- */

static Range extreme(Range a, Range b, bool is_signed, Int128 (*choose)(Int128, Int128))
{
    Bounds x = bounds_of(a, is_signed), y = bounds_of(b, is_signed);
    return range_intersection(wrapped(a.width, (Bounds){choose(x.low, y.low), choose(x.high, y.high)}),
                              range_union(a, b));
}

static Range absolute(Range a, bool least_is_poison)
{
    Range sides[] = {range_intersection(a, non_negative_numbers(a.width)),
                     range_intersection(a, range_complement(non_negative_numbers(a.width)))};
    Range result = range_empty(a.width);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (!sides[i].is_empty)
            result = range_union(result, clamped(a.width, magnitudes(bounds_of(sides[i], true)), least_is_poison));
    return result;
}

static uint32_t active_bits(uint64_t number)
{
    return number ? floor_log2(number) + 1 : 0;
}

static Range bit_count(Intrinsic intrinsic, Range a, bool zero_is_poison)
{
    uint32_t width = a.width;
    uint64_t low = max_unsigned(range_unsigned_min(a), zero_is_poison), high = range_unsigned_max(a);
    if (low > high)
        return range_empty(width);
    if (intrinsic == INTRINSIC_CTLZ)
        return range_from_to(width, width - active_bits(high), width - active_bits(low));
    uint32_t varying = active_bits(low ^ high);
    if (intrinsic == INTRINSIC_CTPOP) {
        uint32_t fixed = (uint32_t)__builtin_popcountll(low & ~low_bits(varying));
        return range_from_to(width, fixed + ((low & low_bits(varying)) != 0), fixed + varying);
    }
    uint32_t at_low = low ? (uint32_t)__builtin_ctzll(low) : width;
    return low == high ? range_single(width, at_low) : range_from_to(width, 0, max_unsigned(at_low, varying - 1));
}

static Range three_way(Range a, Range b, bool is_signed, uint32_t width)
{
    Bounds difference = exact_bounds(OP_SUB, a, b, is_signed);
    return wrapped(
        width, (Bounds){(difference.low > 0) - (difference.low < 0), (difference.high > 0) - (difference.high < 0)});
}

bool has_range_rule(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX:
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX:
    case INTRINSIC_ABS:
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ:
    case INTRINSIC_CTPOP:
    case INTRINSIC_UADD_SAT:
    case INTRINSIC_SADD_SAT:
    case INTRINSIC_USUB_SAT:
    case INTRINSIC_SSUB_SAT:
    case INTRINSIC_UCMP:
    case INTRINSIC_SCMP: return true;
    default: return false;
    }
}

Range range_intrinsic(Intrinsic intrinsic, Range a, Range b, uint32_t width)
{
    if (a.is_empty || (b.is_empty && intrinsic != INTRINSIC_CTPOP))
        return range_empty(width);
    bool flag_is_set = !range_contains(b, 0);
    switch (intrinsic) {
    case INTRINSIC_UMIN: return extreme(a, b, false, lesser);
    case INTRINSIC_UMAX: return extreme(a, b, false, greater);
    case INTRINSIC_SMIN: return extreme(a, b, true, lesser);
    case INTRINSIC_SMAX: return extreme(a, b, true, greater);
    case INTRINSIC_ABS: return absolute(a, flag_is_set);
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ: return bit_count(intrinsic, a, flag_is_set);
    case INTRINSIC_CTPOP: return bit_count(intrinsic, a, false);
    case INTRINSIC_UADD_SAT: return saturated(width, exact_bounds(OP_ADD, a, b, false), false);
    case INTRINSIC_SADD_SAT: return saturated(width, exact_bounds(OP_ADD, a, b, true), true);
    case INTRINSIC_USUB_SAT: return saturated(width, exact_bounds(OP_SUB, a, b, false), false);
    case INTRINSIC_SSUB_SAT: return saturated(width, exact_bounds(OP_SUB, a, b, true), true);
    case INTRINSIC_UCMP:
    case INTRINSIC_SCMP: return three_way(a, b, intrinsic == INTRINSIC_SCMP, width);
    default: return range_full(width);
    }
}

/* ---- Comparisons ---- */

/* Flipping the sign bit turns the signed order into the unsigned one. */
static uint64_t order_bias(Predicate predicate, uint32_t width)
{
    return is_signed_predicate(predicate) ? UINT64_C(1) << (width - 1) : 0;
}

static Range biased(Range range, uint64_t bias)
{
    uint64_t first = range.first ^ bias, last = range.last ^ bias;
    return first <= last ? (Range){first, last, range.width, false} : range_full(range.width);
}

Range range_allowed_by(Predicate predicate, Range other)
{
    uint32_t width = other.width;
    if (other.is_empty || predicate == ICMP_EQ)
        return other;
    if (predicate == ICMP_NE)
        return range_is_single(other) ? range_from_to(width, other.last + 1, other.first - 1) : range_full(width);
    uint64_t bias = order_bias(predicate, width), is_strict = !is_true_when_equal(predicate), most = low_bits(width);
    other = biased(other, bias);
    if (unsigned_predicate(predicate) >= ICMP_ULT)
        return other.last < is_strict ? range_empty(width)
                                      : range_from_to(width, bias, (other.last - is_strict) ^ bias);
    return most - other.first < is_strict ? range_empty(width)
                                          : range_from_to(width, (other.first + is_strict) ^ bias, most ^ bias);
}

Range range_satisfying(Predicate predicate, Range other)
{
    return range_complement(range_allowed_by(inverse_predicate(predicate), other));
}

Truth range_compare(Predicate predicate, Range a, Range b)
{
    if (a.is_empty || b.is_empty)
        return KNOWN_FALSE;
    if (is_equality_predicate(predicate)) {
        if (!range_overlaps(a, b))
            return truth_from(predicate == ICMP_NE);
        return a.first == a.last && b.first == b.last ? truth_from(predicate == ICMP_EQ) : UNDECIDED;
    }
    if (unsigned_predicate(predicate) < ICMP_ULT)
        SWAP(a, b);
    a = biased(a, order_bias(predicate, a.width));
    b = biased(b, order_bias(predicate, a.width));
    if (is_true_when_equal(predicate))
        return a.last <= b.first ? KNOWN_TRUE : a.first > b.last ? KNOWN_FALSE : UNDECIDED;
    return a.last < b.first ? KNOWN_TRUE : a.first >= b.last ? KNOWN_FALSE : UNDECIDED;
}

RangeTest range_test(Range range)
{
    uint64_t mask = low_bits(range.width), sign = mask ^ mask >> 1;
    uint64_t before = (range.first - 1) & mask, after = (range.last + 1) & mask;
    if (range_is_single(range))
        return (RangeTest){ICMP_EQ, 0, range.first};
    if (before == after)
        return (RangeTest){ICMP_NE, 0, after};
    if (range.first == 0 && after == sign)
        return (RangeTest){ICMP_SGT, 0, mask};
    if (range.first == 0 || range.first == sign)
        return (RangeTest){range.first ? ICMP_SLT : ICMP_ULT, 0, after};
    if (after == 0 || after == sign)
        return (RangeTest){after ? ICMP_SGT : ICMP_UGT, 0, before};
    return (RangeTest){ICMP_ULT, -range.first & mask, range_span(range) + 1};
}
