/* Checks floating point in every computable format against MPFR, set to that format's precision and range. */
#include "support/real.h"
#include "support/random.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <mpfr.h>

enum { ROUNDS = 3000, EXACT_BITS = 256 };

typedef struct {
    Arena arena;
    Random random;
    RealFormat format;
    Real a, b, c;
    mpfr_t x, y, z, expected;
} Case;

static uint32_t stored_fraction_bits(RealFormat format)
{
    return real_precision(format) - (format != REAL_X86_FP80);
}

/* Exponents cluster at both ends of the range and around one; fractions are often short, so that ties happen. */
static Real random_real(Random *random, RealFormat format)
{
    uint32_t bias = (uint32_t)real_max_exponent(format), fraction_bits = real_precision(format) - 1;
    uint64_t near = random_below(random, 12), anywhere = random_below(random, 2 * bias + 2);
    uint64_t exponents[] = {0, near, 2 * bias + 1 - near, bias - near, bias + near, bias + near, anywhere};
    Real exponent = exponents[random_below(random, COUNT_OF(exponents))];
    Real fraction = ((Real)random_word(random) << 64 | random_word(random)) << random_below(random, fraction_bits + 1);
    fraction = (random_one_in(random, 8) ? ~fraction : fraction) & (((Real)1 << fraction_bits) - 1);
    if (format == REAL_X86_FP80 && exponent)
        fraction |= (Real)1 << 63;
    Real sign = (Real)random_below(random, 2) << (real_width(format) - 1);
    return sign | exponent << stored_fraction_bits(format) | fraction;
}

static void set_integer(mpz_t integer, Wide value)
{
    mpz_import(integer, wide_word_count(value.width), -1, sizeof(uint64_t), 0, 0, wide_words(&value));
}

static void decode(mpfr_t exact, RealFormat format, Real bits)
{
    long bias = real_max_exponent(format), fraction_bits = real_precision(format) - 1;
    long exponent = (long)(bits >> stored_fraction_bits(format)) & (2 * bias + 1);
    Real fraction = bits & (((Real)1 << fraction_bits) - 1);
    mpz_t significand;
    mpz_init(significand);
    set_integer(significand, wide_inline(128, fraction | (Real)(exponent != 0) << fraction_bits));
    mpfr_set_z_2exp(exact, significand, (exponent ? exponent : 1) - bias - fraction_bits, MPFR_RNDN);
    mpz_clear(significand);
    if (exponent == 2 * bias + 1)
        fraction ? mpfr_set_nan(exact) : mpfr_set_inf(exact, 1);
    mpfr_setsign(exact, exact, (int)(bits >> (real_width(format) - 1)), MPFR_RNDN);
}

/* `inexact` is what the MPFR function that set c->expected returned. */
static void expect(Case *c, Real actual, int inexact)
{
    mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    mpfr_set_emin(3 - real_max_exponent(c->format) - (mpfr_exp_t)real_precision(c->format));
    mpfr_set_emax(real_max_exponent(c->format) + 1);
    mpfr_subnormalize(c->expected, mpfr_check_range(c->expected, inexact, MPFR_RNDN), MPFR_RNDN);
    mpfr_set_emin(least);
    mpfr_set_emax(most);

    MPFR_DECL_INIT(got, EXACT_BITS);
    decode(got, c->format, actual);
    if (mpfr_nan_p(c->expected)) {
        assert_int_equal(real_classify(c->format, actual), REAL_QUIET_NAN);
        return;
    }
    assert_true(mpfr_equal_p(got, c->expected));
    assert_int_equal(!mpfr_signbit(got), !mpfr_signbit(c->expected));
}

static void check_arithmetic(Case *c)
{
    RealFormat format = c->format;
    expect(c, real_binary(format, REAL_ADD, c->a, c->b), mpfr_add(c->expected, c->x, c->y, MPFR_RNDN));
    expect(c, real_binary(format, REAL_SUB, c->a, c->b), mpfr_sub(c->expected, c->x, c->y, MPFR_RNDN));
    expect(c, real_binary(format, REAL_MUL, c->a, c->b), mpfr_mul(c->expected, c->x, c->y, MPFR_RNDN));
    expect(c, real_binary(format, REAL_DIV, c->a, c->b), mpfr_div(c->expected, c->x, c->y, MPFR_RNDN));
    expect(c, real_binary(format, REAL_REM, c->a, c->b), mpfr_fmod(c->expected, c->x, c->y, MPFR_RNDN));
    expect(c, real_fma(format, c->a, c->b, c->c), mpfr_fma(c->expected, c->x, c->y, c->z, MPFR_RNDN));
    expect(c, real_sqrt(format, c->a), mpfr_sqrt(c->expected, c->x, MPFR_RNDN));
    long scale = (long)random_below(&c->random, 80) - 40;
    expect(c, real_ldexp(format, c->a, scale), mpfr_mul_2si(c->expected, c->x, scale, MPFR_RNDN));
}

static void check_rounding_and_order(Case *c)
{
    static const mpfr_rnd_t MODES[] = {MPFR_RNDN, MPFR_RNDNA, MPFR_RNDZ, MPFR_RNDD, MPFR_RNDU};
    for (RealRounding rounding = REAL_TIES_TO_EVEN; rounding <= REAL_UPWARD; rounding++) {
        mpfr_rint(c->expected, c->x, MODES[rounding]);
        expect(c, real_round(c->format, c->a, rounding), 0);
    }
    expect(c, real_minimum(c->format, c->a, c->b, REAL_IGNORE_NAN), mpfr_min(c->expected, c->x, c->y, MPFR_RNDN));
    expect(c, real_maximum(c->format, c->a, c->b, REAL_IGNORE_NAN), mpfr_max(c->expected, c->x, c->y, MPFR_RNDN));
    RealOrder order = real_compare(c->format, c->a, c->b);
    assert_int_equal(order == REAL_LESS, !!mpfr_less_p(c->x, c->y));
    assert_int_equal(order == REAL_EQUAL, !!mpfr_equal_p(c->x, c->y));
    assert_int_equal(order == REAL_UNORDERED, !!mpfr_unordered_p(c->x, c->y));
}

static void check_conversion(Case *c)
{
    RealFormat from = (RealFormat)random_below(&c->random, REAL_PPC_FP128);
    Real source = random_real(&c->random, from);
    decode(c->y, from, source);
    expect(c, real_convert(from, c->format, source), mpfr_set(c->expected, c->y, MPFR_RNDN));

    uint32_t width = 1 + (uint32_t)random_below(&c->random, 190);
    uint64_t words[] = {random_word(&c->random), random_word(&c->random), random_word(&c->random)};
    Wide value = wide_shl(wide_from_words(&c->arena, width, words, 3), (uint32_t)random_below(&c->random, width));
    mpz_t integer, converted;
    mpz_inits(integer, converted, NULL);
    set_integer(integer, value);
    expect(c, real_from_integer(c->format, value, false), mpfr_set_z(c->expected, integer, MPFR_RNDN));

    bool fits = real_to_integer(&c->arena, c->format, c->a, width, true, &value);
    mpfr_get_z(integer, c->x, MPFR_RNDZ);
    set_integer(converted, value);
    if (wide_is_negative(value))
        mpz_cdiv_r_2exp(converted, converted, width);
    assert_int_equal(fits, mpfr_number_p(c->x) && mpz_cmp(integer, converted) == 0);
    mpz_clears(integer, converted, NULL);
}

static void for_all_cases(void **check)
{
    Case c = {0};
    mpfr_inits2(EXACT_BITS, c.x, c.y, c.z, c.expected, (mpfr_ptr)NULL);
    for (int i = 0; i < ROUNDS * REAL_PPC_FP128; i++) {
        c.format = (RealFormat)(i / ROUNDS);
        mpfr_set_prec(c.expected, real_precision(c.format));
        decode(c.x, c.format, c.a = random_real(&c.random, c.format));
        decode(c.y, c.format, c.b = random_real(&c.random, c.format));
        decode(c.z, c.format, c.c = random_real(&c.random, c.format));
        ((void (*)(Case *))*check)(&c);
    }
    mpfr_clears(c.x, c.y, c.z, c.expected, (mpfr_ptr)NULL);
    mpfr_free_cache();
    arena_free(&c.arena);
}

static void nans_do_not_depend_on_the_host(void **state)
{
    (void)state;
    const Real infinity = 0x7f800000, signaling = 0xff800001;
    assert_int_equal(real_binary(REAL_FLOAT, REAL_SUB, infinity, infinity), 0x7fc00000);
    assert_int_equal(real_binary(REAL_FLOAT, REAL_ADD, signaling, 0x7fc00002), 0xffc00001);
    Real widened;
    assert_true(real_convert_exactly(REAL_FLOAT, REAL_DOUBLE, signaling, &widened));
    assert_int_equal(widened, 0xfff0000020000000);
    assert_false(real_convert_exactly(REAL_FLOAT, REAL_HALF, signaling, &widened));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {.name = "arithmetic", .test_func = for_all_cases, .initial_state = (void *)check_arithmetic},
        {.name = "rounding and order", .test_func = for_all_cases, .initial_state = (void *)check_rounding_and_order},
        {.name = "conversion", .test_func = for_all_cases, .initial_state = (void *)check_conversion},
        cmocka_unit_test(nans_do_not_depend_on_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
