/* Integers of any width.
 *
 * Linear operations work on the words directly. Multiplication and division go through libtommath. */
#include "support/wide.h"

#include "support/failure.h"

#include <tommath.h>

/* The most decimal digits that always fit in a word, and ten to that power. */
enum { WORD_DIGITS = 19 };
static const uint64_t WORD_DIGITS_POWER = UINT64_C(10000000000000000000);

static uint64_t *new_words(Arena *arena, uint32_t width)
{
    return arena_zeroed(arena, wide_word_count(width), sizeof(uint64_t));
}

/* Takes over `words`, clearing the bits above the width. */
static Wide adopt_words(Arena *arena, uint32_t width, uint64_t *words)
{
    if (width % 64)
        words[width / 64] &= low_bits(width % 64);
    if (width <= WIDE_INLINE_BITS)
        return wide_from_words(NULL, width, words, wide_word_count(width));
    return (Wide){.words = words, .arena = arena, .width = width};
}

Wide wide_from_words(Arena *arena, uint32_t width, const uint64_t *words, size_t count)
{
    if (count > wide_word_count(width))
        count = wide_word_count(width);
    if (width <= WIDE_INLINE_BITS)
        return wide_inline(width, (Uint128)(count > 1 ? words[1] : 0) << 64 | (count > 0 ? words[0] : 0));
    uint64_t *copy = new_words(arena, width);
    copy_bytes(copy, words, count * sizeof *words);
    copy[(width - 1) / 64] &= low_bits((width - 1) % 64 + 1);
    return (Wide){.words = copy, .arena = arena, .width = width};
}

Wide wide_large_from(Arena *arena, uint32_t width, Uint128 low, bool fill_with_ones)
{
    uint64_t *words = new_words(arena, width);
    if (fill_with_ones)
        memset(words, 0xff, wide_word_count(width) * sizeof *words);
    words[0] = (uint64_t)low;
    words[1] = (uint64_t)(low >> 64);
    return adopt_words(arena, width, words);
}

Wide wide_large_resize(Arena *arena, Wide a, uint32_t width)
{
    return wide_from_words(arena, width, wide_words(&a), wide_word_count(a.width));
}

Wide wide_one_bit(Arena *arena, uint32_t width, uint32_t index)
{
    return wide_shl(wide_from_unsigned(arena, width, 1), index);
}

Wide wide_low_mask(Arena *arena, uint32_t width, uint32_t count)
{
    return wide_not(wide_shl(wide_all_ones(arena, width), count));
}

Wide wide_high_mask(Arena *arena, uint32_t width, uint32_t count)
{
    return wide_not(wide_lshr(wide_all_ones(arena, width), count));
}

Wide wide_signed_min(Arena *arena, uint32_t width)
{
    return wide_one_bit(arena, width, width - 1);
}

Wide wide_signed_max(Arena *arena, uint32_t width)
{
    return wide_low_mask(arena, width, width - 1);
}

/* ---- libtommath ---- */

/* mp_unpack and mp_pack shift the whole number once per byte, so the digits are moved here, in linear time. */
static mp_err words_to_mp(mp_int *number, const uint64_t *words, size_t word_count)
{
    size_t digit_count = (word_count * 64 + MP_DIGIT_BIT - 1) / MP_DIGIT_BIT;
    mp_err status = mp_grow(number, (int)digit_count);
    if (status != MP_OKAY)
        return status;
    for (size_t digit = 0; digit < digit_count; digit++) {
        size_t bit = digit * MP_DIGIT_BIT, word = bit / 64;
        Uint128 window = (Uint128)(word + 1 < word_count ? words[word + 1] : 0) << 64 | words[word];
        number->dp[digit] = (mp_digit)(window >> bit % 64) & MP_MASK;
    }
    number->used = (int)digit_count;
    mp_clamp(number);
    return MP_OKAY;
}

/* `words` starts as zero. Higher bits are dropped. */
static void mp_to_words(const mp_int *number, uint64_t *words, size_t word_count)
{
    for (size_t digit = 0; digit < (size_t)number->used; digit++) {
        size_t bit = digit * MP_DIGIT_BIT, word = bit / 64;
        Uint128 window = (Uint128)number->dp[digit] << bit % 64;
        if (word < word_count)
            words[word] |= (uint64_t)window;
        if (word + 1 < word_count)
            words[word + 1] |= (uint64_t)(window >> 64);
    }
}

static mp_err multiply_or_divide(WideOperation operation, Wide a, Wide b, uint64_t *words)
{
    size_t count = wide_word_count(a.width);
    mp_int left, right, result;
    mp_err status = mp_init_multi(&left, &right, &result, NULL);
    if (status != MP_OKAY)
        return status;
    status = words_to_mp(&left, a.words, count);
    if (status == MP_OKAY)
        status = words_to_mp(&right, b.words, count);
    if (status == MP_OKAY && operation == WIDE_MUL)
        status = mp_mul(&left, &right, &result);
    else if (status == MP_OKAY)
        status = operation == WIDE_UDIV ? mp_div(&left, &right, &result, NULL) : mp_div(&left, &right, NULL, &result);
    if (status == MP_OKAY)
        mp_to_words(&result, words, count);
    mp_clear_multi(&left, &right, &result, NULL);
    return status;
}

/* ---- Arithmetic ---- */

static void add_words(uint64_t *sum, Wide a, Wide b, bool subtract)
{
    Uint128 carry = subtract;
    for (uint32_t i = 0; i < wide_word_count(a.width); i++) {
        carry += (Uint128)a.words[i] + (subtract ? ~b.words[i] : b.words[i]);
        sum[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

Wide wide_large_binary(WideOperation operation, Wide a, Wide b)
{
    uint64_t *words = new_words(a.arena, a.width);
    switch (operation) {
    case WIDE_ADD:
    case WIDE_SUB: add_words(words, a, b, operation == WIDE_SUB); break;
    case WIDE_MUL:
    case WIDE_UDIV:
    case WIDE_UREM:
        if (multiply_or_divide(operation, a, b, words) != MP_OKAY)
            fail_out_of_memory();
        break;
    case WIDE_AND:
    case WIDE_OR:
    case WIDE_XOR:
        for (uint32_t i = 0; i < wide_word_count(a.width); i++) {
            uint64_t both = a.words[i] & b.words[i], one = a.words[i] ^ b.words[i];
            words[i] = operation == WIDE_AND ? both : operation == WIDE_XOR ? one : both | one;
        }
        break;
    }
    return adopt_words(a.arena, a.width, words);
}

Wide wide_sdiv(Wide a, Wide b)
{
    Wide magnitude = wide_udiv(wide_abs(a), wide_abs(b));
    return wide_is_negative(a) != wide_is_negative(b) ? wide_negate(magnitude) : magnitude;
}

Wide wide_srem(Wide a, Wide b)
{
    Wide magnitude = wide_urem(wide_abs(a), wide_abs(b));
    return wide_is_negative(a) ? wide_negate(magnitude) : magnitude;
}

Wide wide_large_shl(Wide a, uint32_t amount)
{
    uint64_t *words = new_words(a.arena, a.width);
    uint32_t skipped = amount / 64;
    for (uint32_t i = skipped; i < wide_word_count(a.width); i++) {
        Uint128 window = (Uint128)a.words[i - skipped] << 64 | (i > skipped ? a.words[i - skipped - 1] : 0);
        words[i] = (uint64_t)(window << amount % 64 >> 64);
    }
    return adopt_words(a.arena, a.width, words);
}

Wide wide_large_lshr(Wide a, uint32_t amount)
{
    uint64_t *words = new_words(a.arena, a.width);
    uint32_t skipped = amount / 64, count = wide_word_count(a.width);
    for (uint32_t i = skipped; i < count; i++) {
        Uint128 window = (Uint128)(i + 1 < count ? a.words[i + 1] : 0) << 64 | a.words[i];
        words[i - skipped] = (uint64_t)(window >> amount % 64);
    }
    return adopt_words(a.arena, a.width, words);
}

Wide wide_funnel_shl(Wide high, Wide low, uint32_t amount)
{
    return wide_or(wide_shl(high, amount), wide_lshr(low, low.width - amount));
}

static uint64_t reverse_word(uint64_t word, bool bits_too)
{
    word = __builtin_bswap64(word);
    if (!bits_too)
        return word;
    word = (word & 0x0f0f0f0f0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0f);
    word = (word & 0x3333333333333333) << 2 | (word >> 2 & 0x3333333333333333);
    return (word & 0x5555555555555555) << 1 | (word >> 1 & 0x5555555555555555);
}

/* Reverses whole words, then drops the padding, which has moved to the low end. */
static Wide reverse(Wide a, bool bits_too)
{
    uint32_t count = wide_word_count(a.width), padded_width = count * 64;
    uint64_t inline_words[2] = {0, 0};
    uint64_t *words = wide_is_inline(a) ? inline_words : new_words(a.arena, a.width);
    for (uint32_t i = 0; i < count; i++)
        words[count - 1 - i] = reverse_word(wide_words(&a)[i], bits_too);
    Wide padded = wide_from_words(wide_arena(a), padded_width, words, count);
    return wide_trunc(wide_lshr(padded, padded_width - a.width), a.width);
}

Wide wide_byte_swap(Wide a)
{
    return reverse(a, false);
}

Wide wide_bit_reverse(Wide a)
{
    return reverse(a, true);
}

/* ---- Tests and bit counts ---- */

int wide_large_compare(Wide a, Wide b)
{
    for (uint32_t i = wide_word_count(a.width); i-- > 0;)
        if (a.words[i] != b.words[i])
            return a.words[i] < b.words[i] ? -1 : 1;
    return 0;
}

uint32_t wide_large_active_bits(Wide a)
{
    for (uint32_t i = wide_word_count(a.width); i-- > 0;)
        if (a.words[i])
            return i * 64 + 64 - (uint32_t)__builtin_clzll(a.words[i]);
    return 0;
}

uint32_t wide_trailing_zeros(Wide a)
{
    const uint64_t *words = wide_words(&a);
    for (uint32_t i = 0; i < wide_word_count(a.width); i++)
        if (words[i])
            return i * 64 + (uint32_t)__builtin_ctzll(words[i]);
    return a.width;
}

uint32_t wide_popcount(Wide a)
{
    const uint64_t *words = wide_words(&a);
    uint32_t count = 0;
    for (uint32_t i = 0; i < wide_word_count(a.width); i++)
        count += (uint32_t)__builtin_popcountll(words[i]);
    return count;
}

uint32_t wide_sign_bits(Wide a)
{
    return wide_leading_zeros(wide_is_negative(a) ? wide_not(a) : a);
}

bool wide_is_all_ones(Wide a)
{
    return wide_is_zero(wide_not(a));
}

bool wide_is_signed_min(Wide a)
{
    return wide_trailing_zeros(a) == a.width - 1;
}

bool wide_is_power_of_two(Wide a)
{
    return wide_trailing_zeros(a) + 1 == wide_active_bits(a);
}

/* ---- Overflow ---- */

bool wide_uadd_overflows(Wide a, Wide b)
{
    return wide_ult(wide_add(a, b), a);
}

bool wide_sadd_overflows(Wide a, Wide b)
{
    return wide_is_negative(a) == wide_is_negative(b) && wide_is_negative(wide_add(a, b)) != wide_is_negative(a);
}

bool wide_usub_overflows(Wide a, Wide b)
{
    return wide_ult(a, b);
}

bool wide_ssub_overflows(Wide a, Wide b)
{
    return wide_is_negative(a) != wide_is_negative(b) && wide_is_negative(wide_sub(a, b)) != wide_is_negative(a);
}

bool wide_umul_overflows(Wide a, Wide b)
{
    uint32_t bits = wide_active_bits(a) + wide_active_bits(b);
    if (bits != a.width + 1)
        return bits > a.width;
    /* The product has at most one bit too many, so half of it fits. */
    Wide half = wide_mul(wide_lshr(a, 1), b);
    return wide_is_negative(half) || (wide_bit(a, 0) && wide_uadd_overflows(wide_shl(half, 1), b));
}

bool wide_smul_overflows(Wide a, Wide b)
{
    if (a.width <= 64)
        return (Int128)wide_signed64(a) * wide_signed64(b) != wide_signed64(wide_mul(a, b));
    if (wide_umul_overflows(wide_abs(a), wide_abs(b)))
        return true;
    Wide magnitude = wide_mul(wide_abs(a), wide_abs(b));
    bool is_least = wide_is_negative(a) != wide_is_negative(b) && wide_is_signed_min(magnitude);
    return wide_is_negative(magnitude) && !is_least;
}

bool wide_sdiv_overflows(Wide a, Wide b)
{
    return wide_is_signed_min(a) && wide_is_all_ones(b);
}

bool wide_ushl_overflows(Wide a, uint32_t amount)
{
    return amount >= a.width || amount > wide_leading_zeros(a);
}

bool wide_sshl_overflows(Wide a, uint32_t amount)
{
    return amount >= wide_sign_bits(a);
}

/* ---- Fields ---- */

void wide_deposit(uint64_t *words, uint64_t position, Wide field)
{
    for (uint32_t i = 0; i < wide_word_count(field.width); i++) {
        Uint128 window = (Uint128)wide_words(&field)[i] << position % 64;
        words[position / 64 + i] |= (uint64_t)window;
        if (window >> 64)
            words[position / 64 + i + 1] |= (uint64_t)(window >> 64);
    }
}

Wide wide_extract(Arena *arena, const uint64_t *words, uint64_t position, uint32_t width)
{
    uint32_t shift = position % 64;
    Wide window = wide_from_words(arena, width + shift, words + position / 64, wide_word_count(width + shift));
    return wide_trunc(wide_lshr(window, shift), width);
}

/* ---- Text ---- */

static unsigned digit_value(char digit)
{
    return digit <= '9' ? (unsigned)(digit - '0') : (unsigned)((digit | 0x20) - 'a' + 10);
}

/* Multiplies by a power of ten and adds, a word's worth of digits at a time. */
static void parse_decimal(uint64_t *words, const char *digits, size_t length)
{
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        uint64_t scale = 1;
        Uint128 carry = 0;
        for (; at < length && scale < WORD_DIGITS_POWER; at++, scale *= 10)
            carry = carry * 10 + digit_value(digits[at]);
        for (size_t i = 0; i < used; i++) {
            carry += (Uint128)words[i] * scale;
            words[i] = (uint64_t)carry;
            carry >>= 64;
        }
        if (carry)
            words[used++] = (uint64_t)carry;
    }
}

Wide wide_parse(Arena *arena, const char *digits, size_t length, unsigned base)
{
    uint32_t width = (uint32_t)length * 4 + 1;
    uint64_t inline_words[2] = {0, 0};
    uint64_t *words = width <= WIDE_INLINE_BITS ? inline_words : new_words(arena, width);
    if (base == 10)
        parse_decimal(words, digits, length);
    else
        for (size_t i = 0; i < length; i++)
            words[i / 16] |= (uint64_t)digit_value(digits[length - 1 - i]) << i % 16 * 4;
    Wide value = wide_from_words(arena, width, words, wide_word_count(width));
    return wide_trunc(value, wide_is_zero(value) ? 1 : wide_active_bits(value));
}

/* Divides in place by WORD_DIGITS_POWER and returns the remainder. */
static uint64_t take_low_digits(uint64_t *words, uint32_t count)
{
    Uint128 remainder = 0;
    for (uint32_t i = count; i-- > 0;) {
        Uint128 dividend = remainder << 64 | words[i];
        words[i] = (uint64_t)(dividend / WORD_DIGITS_POWER);
        remainder = dividend - (Uint128)words[i] * WORD_DIGITS_POWER;
    }
    return (uint64_t)remainder;
}

char *wide_to_decimal(Arena *arena, Wide a, bool is_signed)
{
    bool negative = is_signed && wide_is_negative(a);
    Wide magnitude = negative ? wide_negate(a) : a;
    uint32_t count = wide_word_count(a.width);
    uint64_t *words = memcpy(new_words(arena, count * 64), wide_words(&magnitude), count * sizeof *words);

    size_t capacity = (size_t)count * (WORD_DIGITS + 1) + WORD_DIGITS + 2;
    char *text = (char *)arena_alloc(arena, capacity) + capacity;
    *--text = '\0';
    while (count) {
        uint64_t chunk = take_low_digits(words, count);
        for (int i = 0; i < WORD_DIGITS; i++, chunk /= 10)
            *--text = (char)('0' + chunk % 10);
        while (count && !words[count - 1])
            count--;
    }
    while (text[0] == '0' && text[1])
        text++;
    if (negative)
        *--text = '-';
    return text;
}

char *wide_to_hex(Arena *arena, Wide a)
{
    uint32_t length = wide_is_zero(a) ? 1 : (wide_active_bits(a) + 3) / 4;
    char *text = arena_alloc(arena, length + 1);
    for (uint32_t i = 0; i < length; i++)
        text[length - 1 - i] = "0123456789ABCDEF"[wide_words(&a)[i / 16] >> i % 16 * 4 & 15];
    text[length] = '\0';
    return text;
}
