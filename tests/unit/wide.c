/* Checks wide integers against GMP's exact arithmetic, on seeded values that favour carries and boundaries. */
#include "support/wide.h"
#include "support/random.h"

#include <gmp.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 400, MOST_WORDS = 8 };
static const uint32_t WIDTHS[] = {1, 2, 7, 8, 31, 32, 63, 64, 65, 96, 127, 128, 129, 192, 200, 256, 511};

/* Two operands, and their exact values read as unsigned and as signed. */
typedef struct {
    Arena arena;
    Random random;
    Wide a, b;
    mpz_t unsigned_a, unsigned_b, signed_a, signed_b, exact;
} Case;

static Wide random_wide(Case *c, uint32_t width)
{
    uint64_t words[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        words[i] = random_one_in(&c->random, 2) ? random_word(&c->random) : random_below(&c->random, 3) - 1;
    Wide value = wide_from_words(&c->arena, width, words, MOST_WORDS);
    uint32_t shift = (uint32_t)random_below(&c->random, width);
    switch (random_below(&c->random, 5)) {
    case 0: return wide_ashr(value, shift);
    case 1: return wide_one_bit(&c->arena, width, shift);
    case 2: return wide_high_mask(&c->arena, width, shift + 1);
    default: return value;
    }
}

static void to_exact(mpz_t exact, Wide value, bool is_signed)
{
    mpz_import(exact, wide_word_count(value.width), -1, sizeof(uint64_t), 0, 0, wide_words(&value));
    if (is_signed && mpz_tstbit(exact, value.width - 1))
        mpz_cdiv_r_2exp(exact, exact, value.width);
}

static bool is_exactly(Wide value, bool is_signed, const mpz_t exact)
{
    mpz_t actual;
    mpz_init(actual);
    to_exact(actual, value, is_signed);
    bool equal = mpz_cmp(actual, exact) == 0;
    mpz_clear(actual);
    return equal;
}

static void expect_wrapped(Case *c, Wide actual)
{
    mpz_fdiv_r_2exp(c->exact, c->exact, actual.width);
    assert_true(is_exactly(actual, false, c->exact));
}

static void for_all_cases(void (*check)(Case *))
{
    Case c = {0};
    mpz_inits(c.unsigned_a, c.unsigned_b, c.signed_a, c.signed_b, c.exact, NULL);
    for (size_t i = 0; i < COUNT_OF(WIDTHS) * ROUNDS; i++) {
        c.a = random_wide(&c, WIDTHS[i / ROUNDS]);
        c.b = random_wide(&c, WIDTHS[i / ROUNDS]);
        to_exact(c.unsigned_a, c.a, false);
        to_exact(c.unsigned_b, c.b, false);
        to_exact(c.signed_a, c.a, true);
        to_exact(c.signed_b, c.b, true);
        check(&c);
        arena_reset(&c.arena);
    }
    mpz_clears(c.unsigned_a, c.unsigned_b, c.signed_a, c.signed_b, c.exact, NULL);
    arena_free(&c.arena);
}

typedef void ExactOperation(mpz_ptr, mpz_srcptr, mpz_srcptr);

static void check_binary(Case *c, Wide (*operation)(Wide, Wide), ExactOperation *exact, bool is_signed,
                         bool (*overflows)(Wide, Wide))
{
    Wide result = operation(c->a, c->b);
    exact(c->exact, is_signed ? c->signed_a : c->unsigned_a, is_signed ? c->signed_b : c->unsigned_b);
    assert_int_equal(overflows && overflows(c->a, c->b), !is_exactly(result, is_signed, c->exact));
    expect_wrapped(c, result);
}

static void check_arithmetic(Case *c)
{
    check_binary(c, wide_add, mpz_add, false, wide_uadd_overflows);
    check_binary(c, wide_add, mpz_add, true, wide_sadd_overflows);
    check_binary(c, wide_sub, mpz_sub, false, wide_usub_overflows);
    check_binary(c, wide_sub, mpz_sub, true, wide_ssub_overflows);
    check_binary(c, wide_mul, mpz_mul, false, wide_umul_overflows);
    check_binary(c, wide_mul, mpz_mul, true, wide_smul_overflows);
    check_binary(c, wide_and, mpz_and, false, NULL);
    check_binary(c, wide_or, mpz_ior, false, NULL);
    check_binary(c, wide_xor, mpz_xor, false, NULL);
    assert_int_equal(wide_ult(c->a, c->b), mpz_cmp(c->unsigned_a, c->unsigned_b) < 0);
    assert_int_equal(wide_sle(c->a, c->b), mpz_cmp(c->signed_a, c->signed_b) <= 0);
    if (wide_is_zero(c->b))
        return;
    check_binary(c, wide_udiv, mpz_tdiv_q, false, NULL);
    check_binary(c, wide_urem, mpz_tdiv_r, false, NULL);
    check_binary(c, wide_sdiv, mpz_tdiv_q, true, wide_sdiv_overflows);
    check_binary(c, wide_srem, mpz_tdiv_r, true, NULL);
}

static void check_shifts(Case *c)
{
    uint32_t amount = (uint32_t)random_below(&c->random, c->a.width);
    Wide shifted = wide_shl(c->a, amount);
    mpz_mul_2exp(c->exact, c->signed_a, amount);
    assert_int_equal(wide_sshl_overflows(c->a, amount), !is_exactly(shifted, true, c->exact));
    mpz_mul_2exp(c->exact, c->unsigned_a, amount);
    assert_int_equal(wide_ushl_overflows(c->a, amount), !is_exactly(shifted, false, c->exact));
    expect_wrapped(c, shifted);
    mpz_fdiv_q_2exp(c->exact, c->unsigned_a, amount);
    expect_wrapped(c, wide_lshr(c->a, amount));
    mpz_fdiv_q_2exp(c->exact, c->signed_a, amount);
    expect_wrapped(c, wide_ashr(c->a, amount));

    uint32_t width = WIDTHS[random_below(&c->random, COUNT_OF(WIDTHS))];
    mpz_set(c->exact, c->signed_a);
    expect_wrapped(c, wide_sext(&c->arena, c->a, width));
    mpz_set(c->exact, c->unsigned_a);
    expect_wrapped(c, wide_zext(&c->arena, c->a, width));
}

static void check_bits(Case *c)
{
    uint32_t width = c->a.width;
    bool is_zero = mpz_sgn(c->unsigned_a) == 0;
    assert_int_equal(wide_popcount(c->a), mpz_popcount(c->unsigned_a));
    assert_int_equal(wide_is_power_of_two(c->a), mpz_popcount(c->unsigned_a) == 1);
    assert_int_equal(wide_active_bits(c->a), is_zero ? 0 : mpz_sizeinbase(c->unsigned_a, 2));
    assert_int_equal(wide_trailing_zeros(c->a), is_zero ? width : mpz_scan1(c->unsigned_a, 0));
    Wide reversed = wide_bit_reverse(c->a), swapped = width % 8 ? c->a : wide_byte_swap(c->a);
    for (uint32_t bit = 0; bit < width; bit++) {
        assert_int_equal(wide_bit(reversed, width - 1 - bit), wide_bit(c->a, bit));
        if (width % 8 == 0)
            assert_int_equal(wide_bit(swapped, width - 8 - bit / 8 * 8 + bit % 8), wide_bit(c->a, bit));
    }
}

static void check_text(Case *c)
{
    char expected[MOST_WORDS * 32];
    assert_string_equal(wide_to_decimal(&c->arena, c->a, true), mpz_get_str(expected, 10, c->signed_a));
    assert_string_equal(wide_to_hex(&c->arena, c->a), mpz_get_str(expected, -16, c->unsigned_a));
    assert_true(is_exactly(wide_parse(&c->arena, expected, strlen(expected), 16), false, c->unsigned_a));
    assert_string_equal(wide_to_decimal(&c->arena, c->a, false), mpz_get_str(expected, 10, c->unsigned_a));
    assert_true(is_exactly(wide_parse(&c->arena, expected, strlen(expected), 10), false, c->unsigned_a));
}

static void run_check(void **state)
{
    for_all_cases((void (*)(Case *))*state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {.name = "arithmetic", .test_func = run_check, .initial_state = (void *)check_arithmetic},
        {.name = "shifts and resizing", .test_func = run_check, .initial_state = (void *)check_shifts},
        {.name = "bit counts", .test_func = run_check, .initial_state = (void *)check_bits},
        {.name = "text", .test_func = run_check, .initial_state = (void *)check_text},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
