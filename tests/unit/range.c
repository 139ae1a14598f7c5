/* Checks ranges against the operations themselves: on all ranges and members up to 3 bits wide, and on seeded ones
 * near the boundaries of wider types. */
#include "analysis/range.h"
#include "support/random.h"
#include "support/wide.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { WIDEST_EXHAUSTIVE = 3, ROUNDS = 6000 };

/* Two ranges, and a member of each. */
typedef struct {
    Range a, b;
    uint64_t x, y;
} Sample;

typedef void Check(Sample sample);

static void check_members(Check *check, Range a, Range b)
{
    for (uint64_t x = 0; x <= low_bits(a.width); x++)
        for (uint64_t y = 0; y <= low_bits(a.width); y++)
            if (range_contains(a, x) && range_contains(b, y))
                check((Sample){a, b, x, y});
}

static Range numbered_range(uint32_t width, uint64_t number)
{
    return number >> 2 * width ? range_empty(width) : range_from_to(width, number, number >> width);
}

static uint64_t boundary_number(Random *random, uint32_t width)
{
    uint64_t bases[] = {0, 0, UINT64_C(1) << (width - 1), UINT64_C(1) << random_below(random, width),
                        random_word(random)};
    return bases[random_below(random, COUNT_OF(bases))] + random_below(random, 9) - 4;
}

static uint64_t some_member(Random *random, Range range)
{
    uint64_t number = boundary_number(random, range.width) & low_bits(range.width);
    return range_contains(range, number) ? number : random_one_in(random, 2) ? range.first : range.last;
}

static void for_all_samples(Check *check)
{
    for (uint32_t width = 1; width <= WIDEST_EXHAUSTIVE; width++)
        for (uint64_t a = 0; a < 1u << 2 * width; a++)
            for (uint64_t b = 0; b < 1u << 2 * width; b++)
                check_members(check, numbered_range(width, a), numbered_range(width, b));
    Random random = {1};
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t width = round % 2 ? 64 : 4 + (uint32_t)random_below(&random, 60);
        Range a = range_from_to(width, boundary_number(&random, width), boundary_number(&random, width));
        Range b = range_from_to(width, boundary_number(&random, width), boundary_number(&random, width));
        check((Sample){a, b, some_member(&random, a), some_member(&random, b)});
    }
}

static Flags flags_that_hold(Opcode opcode, Wide x, Wide y)
{
    uint32_t amount = (uint32_t)wide_limited(y, x.width);
    switch (opcode) {
    case OP_ADD: return !wide_uadd_overflows(x, y) * FLAG_NUW | !wide_sadd_overflows(x, y) * FLAG_NSW;
    case OP_SUB: return !wide_usub_overflows(x, y) * FLAG_NUW | !wide_ssub_overflows(x, y) * FLAG_NSW;
    case OP_MUL: return !wide_umul_overflows(x, y) * FLAG_NUW | !wide_smul_overflows(x, y) * FLAG_NSW;
    case OP_SHL: return !wide_ushl_overflows(x, amount) * FLAG_NUW | !wide_sshl_overflows(x, amount) * FLAG_NSW;
    case OP_OR: return wide_is_zero(wide_and(x, y)) * FLAG_DISJOINT;
    default: return 0;
    }
}

static bool is_defined(Opcode opcode, Wide x, Wide y)
{
    if (opcode_has(opcode, TRAIT_SHIFT))
        return wide_low64(y) < x.width;
    if (opcode_has(opcode, TRAIT_DIVISION) && wide_is_zero(y))
        return false;
    return (opcode != OP_SDIV && opcode != OP_SREM) || !wide_sdiv_overflows(x, y);
}

static Wide evaluate(Opcode opcode, Wide x, Wide y)
{
    static Wide (*const operations[OPCODE_COUNT])(Wide, Wide) = {
        [OP_ADD] = wide_add,   [OP_SUB] = wide_sub,   [OP_MUL] = wide_mul, [OP_UDIV] = wide_udiv, [OP_SDIV] = wide_sdiv,
        [OP_UREM] = wide_urem, [OP_SREM] = wide_srem, [OP_AND] = wide_and, [OP_OR] = wide_or,     [OP_XOR] = wide_xor};
    if (operations[opcode])
        return operations[opcode](x, y);
    return (opcode == OP_SHL ? wide_shl : opcode == OP_LSHR ? wide_lshr : wide_ashr)(x, (uint32_t)wide_low64(y));
}

static void check_binary(Sample s)
{
    Wide x = wide_inline(s.a.width, s.x), y = wide_inline(s.a.width, s.y);
    for (int opcode = OP_ADD; opcode <= OP_XOR; opcode++) {
        if (!is_defined(opcode, x, y))
            continue;
        uint64_t result = wide_low64(evaluate(opcode, x, y));
        Flags flags = flags_that_hold(opcode, x, y);
        Range plain = range_binary(opcode, 0, s.a, s.b);
        assert_true(range_contains(plain, result));
        assert_true(!flags || range_contains(range_binary(opcode, flags, s.a, s.b), result));
        assert_true(range_is_single(plain) || !range_is_single(s.a) || !range_is_single(s.b));
        if (opcode_info[opcode].allowed_flags == WRAP_FLAGS)
            assert_int_equal(range_no_wrap_flags(opcode, s.a, s.b) & ~flags, 0);
    }
}

static void check_casts(Sample s)
{
    uint32_t width = s.a.width, narrow = (width + 1) / 2;
    Wide x = wide_inline(width, s.x);
    Flags flags = wide_fits_unsigned(x, narrow) * FLAG_NUW | wide_fits_signed(x, narrow) * FLAG_NSW;
    assert_true(range_contains(range_cast(OP_TRUNC, flags, s.a, narrow), s.x & low_bits(narrow)));
    assert_int_equal(range_trunc_flags(s.a, narrow) & ~flags, 0);
    assert_true(range_contains(range_cast(OP_ZEXT, wide_is_negative(x) ? 0 : FLAG_NNEG, s.a, 64), s.x));
    assert_true(range_contains(range_cast(OP_SEXT, 0, s.a, 64), (uint64_t)wide_signed64(x)));
    uint64_t zeros, ones;
    range_to_bits(s.a, &zeros, &ones);
    assert_true(!(s.x & zeros) && !(~s.x & ones));
}

static void expect_intrinsic(Intrinsic intrinsic, Range a, Range b, Wide result)
{
    assert_true(has_range_rule(intrinsic));
    assert_true(range_contains(range_intrinsic(intrinsic, a, b, result.width), wide_low64(result)));
}

static void check_intrinsics(Sample s)
{
    uint32_t width = s.a.width;
    Wide x = wide_inline(width, s.x), y = wide_inline(width, s.y);
    Wide limit = (wide_is_negative(x) ? wide_signed_min : wide_signed_max)(NULL, width);
    Range nonzero = range_single(1, s.x != 0);
    expect_intrinsic(INTRINSIC_UMIN, s.a, s.b, wide_umin(x, y));
    expect_intrinsic(INTRINSIC_UMAX, s.a, s.b, wide_umax(x, y));
    expect_intrinsic(INTRINSIC_SMIN, s.a, s.b, wide_smin(x, y));
    expect_intrinsic(INTRINSIC_SMAX, s.a, s.b, wide_smax(x, y));
    expect_intrinsic(INTRINSIC_ABS, s.a, range_single(1, !wide_is_signed_min(x)), wide_abs(x));
    expect_intrinsic(INTRINSIC_CTLZ, s.a, nonzero, wide_like(x, wide_leading_zeros(x)));
    expect_intrinsic(INTRINSIC_CTTZ, s.a, nonzero, wide_like(x, wide_trailing_zeros(x)));
    expect_intrinsic(INTRINSIC_CTPOP, s.a, s.b, wide_like(x, wide_popcount(x)));
    expect_intrinsic(INTRINSIC_UADD_SAT, s.a, s.b, wide_uadd_overflows(x, y) ? wide_like(x, -1) : wide_add(x, y));
    expect_intrinsic(INTRINSIC_USUB_SAT, s.a, s.b, wide_usub_overflows(x, y) ? wide_like(x, 0) : wide_sub(x, y));
    expect_intrinsic(INTRINSIC_SADD_SAT, s.a, s.b, wide_sadd_overflows(x, y) ? limit : wide_add(x, y));
    expect_intrinsic(INTRINSIC_SSUB_SAT, s.a, s.b, wide_ssub_overflows(x, y) ? limit : wide_sub(x, y));
    expect_intrinsic(INTRINSIC_UCMP, s.a, s.b, wide_from_signed(NULL, 2, wide_ult(y, x) - wide_ult(x, y)));
    expect_intrinsic(INTRINSIC_SCMP, s.a, s.b, wide_from_signed(NULL, 8, wide_slt(y, x) - wide_slt(x, y)));
}

static bool compare(Predicate predicate, uint32_t width, uint64_t x, uint64_t y)
{
    if (x == y || is_equality_predicate(predicate))
        return x == y ? is_true_when_equal(predicate) : predicate == ICMP_NE;
    bool is_less = is_signed_predicate(predicate) ? sign_extend(x, width) < sign_extend(y, width) : x < y;
    return is_less == (unsigned_predicate(predicate) >= ICMP_ULT);
}

static void check_compares(Sample s)
{
    uint32_t width = s.a.width;
    for (int predicate = ICMP_EQ; predicate < PREDICATE_END; predicate++) {
        bool holds = compare(predicate, width, s.x, s.y);
        assert_int_not_equal(range_compare(predicate, s.a, s.b), truth_from(!holds));
        assert_true(holds ? range_contains(range_allowed_by(predicate, s.b), s.x)
                          : !range_contains(range_satisfying(predicate, s.b), s.x));
        assert_int_equal(range_compare(predicate, range_single(width, s.x), range_single(width, s.y)),
                         truth_from(holds));
    }
    if (!range_is_full(s.a)) {
        RangeTest test = range_test(s.a);
        assert_int_equal(compare(test.predicate, width, (s.y + test.offset) & low_bits(width), test.bound),
                         range_contains(s.a, s.y));
    }
}

static void operations_hold_every_result(void **state)
{
    (void)state;
    for_all_samples(check_binary);
    for_all_samples(check_casts);
    for_all_samples(check_intrinsics);
    for_all_samples(check_compares);
}

static uint32_t members(Range range)
{
    uint32_t set = 0;
    for (uint32_t x = 0; x <= low_bits(range.width); x++)
        set |= (uint32_t)range_contains(range, x) << x;
    return set;
}

static void expect_smallest_cover(Range range, uint32_t set)
{
    assert_int_equal(set & ~members(range), 0);
    for (uint64_t number = 0; number <= 1u << 2 * range.width; number++) {
        uint32_t other = members(numbered_range(range.width, number));
        assert_true(set & ~other || __builtin_popcount(other) >= __builtin_popcount(members(range)));
    }
}

static void set_operations_are_the_best_possible(void **state)
{
    (void)state;
    uint32_t width = WIDEST_EXHAUSTIVE;
    for (uint64_t i = 0; i <= 1u << 2 * width; i++) {
        Range a = numbered_range(width, i);
        assert_int_equal(members(range_complement(a)), members(a) ^ members(range_full(width)));
        for (uint64_t j = 0; j <= 1u << 2 * width; j++) {
            Range b = numbered_range(width, j);
            expect_smallest_cover(range_union(a, b), members(a) | members(b));
            expect_smallest_cover(range_intersection(a, b), members(a) & members(b));
            assert_int_equal(range_includes(a, b), !(members(b) & ~members(a)));
            assert_int_equal(range_overlaps(a, b), (members(a) & members(b)) != 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_hold_every_result),
        cmocka_unit_test(set_operations_are_the_best_possible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
