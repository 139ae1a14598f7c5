/* Two's complement integers of any width, passed by value and never modified.
 *
 * Up to 128 bits live in the struct. A wider value points at its words and remembers the arena that holds them, and
 * results are allocated there too, so only functions that make a width out of nothing take an arena. It may be NULL
 * when the width is at most 128. Both operands of a binary operation have the same width. */
#pragma once
#include "support/arena.h"

typedef unsigned __int128 Uint128;
typedef __int128 Int128;

enum { WIDE_INLINE_BITS = 128 };

/* Bits above the width are zero. */
typedef struct {
    union {
        uint64_t inline_words[2];
        struct {
            const uint64_t *words;
            Arena *arena;
        };
    };
    uint32_t width;
} Wide;

/* ---- The parts of the inline functions below that handle more than 128 bits. Not for direct use. ---- */

typedef enum { WIDE_ADD, WIDE_SUB, WIDE_MUL, WIDE_UDIV, WIDE_UREM, WIDE_AND, WIDE_OR, WIDE_XOR } WideOperation;

Wide wide_large_from(Arena *arena, uint32_t width, Uint128 low, bool fill_with_ones);
Wide wide_large_binary(WideOperation operation, Wide a, Wide b);
Wide wide_large_shl(Wide a, uint32_t amount);
Wide wide_large_lshr(Wide a, uint32_t amount);
Wide wide_large_resize(Arena *arena, Wide a, uint32_t width);
int wide_large_compare(Wide a, Wide b);
uint32_t wide_large_active_bits(Wide a);

/* ---- Making and reading values. ---- */

static inline bool wide_is_inline(Wide a)
{
    return a.width <= WIDE_INLINE_BITS;
}

static inline uint32_t wide_word_count(uint32_t width)
{
    return (width + 63) / 64;
}

/* The wide_word_count(width) words, least significant first. They may lie inside *a. */
static inline const uint64_t *wide_words(const Wide *a)
{
    return a->width <= WIDE_INLINE_BITS ? a->inline_words : a->words;
}

/* The arena that results are allocated in; NULL for an inline value. */
static inline Arena *wide_arena(Wide a)
{
    return wide_is_inline(a) ? NULL : a.arena;
}

static inline uint64_t wide_low64(Wide a)
{
    return wide_is_inline(a) ? a.inline_words[0] : a.words[0];
}

static inline Uint128 wide_low128(Wide a)
{
    if (wide_is_inline(a))
        return (Uint128)a.inline_words[1] << 64 | a.inline_words[0];
    return (Uint128)a.words[1] << 64 | a.words[0];
}

/* Truncates `bits` to a width of at most 128. */
static inline Wide wide_inline(uint32_t width, Uint128 bits)
{
    uint64_t high = width > 64 ? (uint64_t)(bits >> 64) & low_bits(width - 64) : 0;
    return (Wide){.inline_words = {(uint64_t)bits & low_bits(width), high}, .width = width};
}

/* Truncates or zero-extends. */
static inline Wide wide_from_unsigned(Arena *arena, uint32_t width, Uint128 value)
{
    return width <= WIDE_INLINE_BITS ? wide_inline(width, value) : wide_large_from(arena, width, value, false);
}

/* Truncates or sign-extends. */
static inline Wide wide_from_signed(Arena *arena, uint32_t width, Int128 value)
{
    if (width <= WIDE_INLINE_BITS)
        return wide_inline(width, (Uint128)value);
    return wide_large_from(arena, width, (Uint128)value, value < 0);
}

/* `value` at the width of `model`. */
static inline Wide wide_like(Wide model, int64_t value)
{
    return wide_from_signed(wide_arena(model), model.width, value);
}

static inline Wide wide_zero(Arena *arena, uint32_t width)
{
    return wide_from_unsigned(arena, width, 0);
}

static inline Wide wide_all_ones(Arena *arena, uint32_t width)
{
    return wide_from_signed(arena, width, -1);
}

/* Copies `count` words, least significant first, truncating or zero-extending. */
Wide wide_from_words(Arena *arena, uint32_t width, const uint64_t *words, size_t count);

Wide wide_one_bit(Arena *arena, uint32_t width, uint32_t index);
Wide wide_low_mask(Arena *arena, uint32_t width, uint32_t count);  /* The lowest `count` bits set. */
Wide wide_high_mask(Arena *arena, uint32_t width, uint32_t count); /* The highest `count` bits set. */
Wide wide_signed_min(Arena *arena, uint32_t width);
Wide wide_signed_max(Arena *arena, uint32_t width);

/* ---- Tests and bit counts. ---- */

static inline bool wide_bit(Wide a, uint32_t index)
{
    return wide_words(&a)[index / 64] >> (index % 64) & 1;
}

static inline bool wide_is_negative(Wide a)
{
    return wide_bit(a, a.width - 1);
}

/* The bits needed to hold the value as unsigned; 0 for zero. */
static inline uint32_t wide_active_bits(Wide a)
{
    if (!wide_is_inline(a))
        return wide_large_active_bits(a);
    if (a.inline_words[1])
        return 128 - (uint32_t)__builtin_clzll(a.inline_words[1]);
    return a.inline_words[0] ? 64 - (uint32_t)__builtin_clzll(a.inline_words[0]) : 0;
}

static inline bool wide_is_zero(Wide a)
{
    return wide_is_inline(a) ? !(a.inline_words[0] | a.inline_words[1]) : wide_large_active_bits(a) == 0;
}

static inline bool wide_is_one(Wide a)
{
    return wide_active_bits(a) == 1;
}

static inline uint32_t wide_leading_zeros(Wide a)
{
    return a.width - wide_active_bits(a);
}

uint32_t wide_trailing_zeros(Wide a);
uint32_t wide_popcount(Wide a);
uint32_t wide_sign_bits(Wide a); /* How many leading bits equal the sign bit; at least 1. */

bool wide_is_all_ones(Wide a);
bool wide_is_signed_min(Wide a);
bool wide_is_power_of_two(Wide a);

static inline bool wide_fits_unsigned(Wide a, uint32_t width)
{
    return wide_active_bits(a) <= width;
}

static inline bool wide_fits_signed(Wide a, uint32_t width)
{
    return a.width <= width || a.width - wide_sign_bits(a) < width;
}

/* The low 64 bits of the sign-extended value. */
static inline int64_t wide_signed64(Wide a)
{
    return a.width < 64 ? sign_extend(a.inline_words[0], a.width) : (int64_t)wide_low64(a);
}

/* The unsigned value, or `limit` if it is larger. */
static inline uint64_t wide_limited(Wide a, uint64_t limit)
{
    return wide_fits_unsigned(a, 64) && wide_low64(a) < limit ? wide_low64(a) : limit;
}

/* ---- Comparison. ---- */

/* Negative, zero or positive. */
static inline int wide_compare_unsigned(Wide a, Wide b)
{
    if (!wide_is_inline(a))
        return wide_large_compare(a, b);
    return (wide_low128(a) > wide_low128(b)) - (wide_low128(a) < wide_low128(b));
}

static inline int wide_compare_signed(Wide a, Wide b)
{
    int by_sign = wide_is_negative(b) - wide_is_negative(a);
    return by_sign ? by_sign : wide_compare_unsigned(a, b);
}

#define WIDE_RELATION(name, compare, relation) \
    static inline bool name(Wide a, Wide b)    \
    {                                          \
        return compare(a, b) relation 0;       \
    }
WIDE_RELATION(wide_equal, wide_compare_unsigned, ==)
WIDE_RELATION(wide_ult, wide_compare_unsigned, <)
WIDE_RELATION(wide_ule, wide_compare_unsigned, <=)
WIDE_RELATION(wide_slt, wide_compare_signed, <)
WIDE_RELATION(wide_sle, wide_compare_signed, <=)
#undef WIDE_RELATION

#define WIDE_CHOICE(name, first, second, less)  \
    static inline Wide name(Wide a, Wide b)     \
    {                                           \
        return less(a, b) ? (first) : (second); \
    }
WIDE_CHOICE(wide_umin, a, b, wide_ult)
WIDE_CHOICE(wide_umax, b, a, wide_ult)
WIDE_CHOICE(wide_smin, a, b, wide_slt)
WIDE_CHOICE(wide_smax, b, a, wide_slt)
#undef WIDE_CHOICE

/* ---- Wrapping arithmetic. A divisor is never zero. ---- */

#define WIDE_BINARY(name, operation, operator)                               \
    static inline Wide name(Wide a, Wide b)                                  \
    {                                                                        \
        if (!wide_is_inline(a))                                              \
            return wide_large_binary(operation, a, b);                       \
        b.width = a.width; /* Tells the compiler that b is inline too. */    \
        return wide_inline(a.width, wide_low128(a) operator wide_low128(b)); \
    }
WIDE_BINARY(wide_add, WIDE_ADD, +)
WIDE_BINARY(wide_sub, WIDE_SUB, -)
WIDE_BINARY(wide_mul, WIDE_MUL, *)
WIDE_BINARY(wide_udiv, WIDE_UDIV, /)
WIDE_BINARY(wide_urem, WIDE_UREM, %)
WIDE_BINARY(wide_and, WIDE_AND, &)
WIDE_BINARY(wide_or, WIDE_OR, |)
WIDE_BINARY(wide_xor, WIDE_XOR, ^)
#undef WIDE_BINARY

static inline Wide wide_not(Wide a)
{
    return wide_xor(a, wide_like(a, -1));
}

static inline Wide wide_negate(Wide a)
{
    return wide_sub(wide_like(a, 0), a);
}

static inline Wide wide_abs(Wide a)
{
    return wide_is_negative(a) ? wide_negate(a) : a;
}

/* The least value divided by -1 wraps to itself, with remainder 0. */
Wide wide_sdiv(Wide a, Wide b);
Wide wide_srem(Wide a, Wide b);

/* An amount of the width or more shifts every bit out. */
static inline Wide wide_shl(Wide a, uint32_t amount)
{
    if (!wide_is_inline(a))
        return wide_large_shl(a, amount);
    return wide_inline(a.width, amount < a.width ? wide_low128(a) << amount : 0);
}

static inline Wide wide_lshr(Wide a, uint32_t amount)
{
    if (!wide_is_inline(a))
        return wide_large_lshr(a, amount);
    return wide_inline(a.width, amount < a.width ? wide_low128(a) >> amount : 0);
}

static inline Wide wide_ashr(Wide a, uint32_t amount)
{
    return wide_is_negative(a) ? wide_not(wide_lshr(wide_not(a), amount)) : wide_lshr(a, amount);
}

/* The high half of high:low shifted left by `amount`, from 0 to the width. */
Wide wide_funnel_shl(Wide high, Wide low, uint32_t amount);
Wide wide_byte_swap(Wide a);
Wide wide_bit_reverse(Wide a);

/* ---- Whether the exact result differs from the wrapped one. ---- */

bool wide_uadd_overflows(Wide a, Wide b);
bool wide_sadd_overflows(Wide a, Wide b);
bool wide_usub_overflows(Wide a, Wide b);
bool wide_ssub_overflows(Wide a, Wide b);
bool wide_umul_overflows(Wide a, Wide b);
bool wide_smul_overflows(Wide a, Wide b);
bool wide_sdiv_overflows(Wide a, Wide b);
bool wide_ushl_overflows(Wide a, uint32_t amount);
bool wide_sshl_overflows(Wide a, uint32_t amount);

/* ---- Changing the width. Both extensions truncate if the new width is smaller. ---- */

static inline Wide wide_zext(Arena *arena, Wide a, uint32_t width)
{
    return width <= WIDE_INLINE_BITS ? wide_inline(width, wide_low128(a)) : wide_large_resize(arena, a, width);
}

static inline Wide wide_trunc(Wide a, uint32_t width)
{
    return wide_zext(wide_arena(a), a, width);
}

static inline Wide wide_sext(Arena *arena, Wide a, uint32_t width)
{
    return wide_is_negative(a) ? wide_not(wide_zext(arena, wide_not(a), width)) : wide_zext(arena, a, width);
}

/* ---- Fields in a string of bits. ---- */

/* Sets the bits of `field` in `words`, from bit `position` up. */
void wide_deposit(uint64_t *words, uint64_t position, Wide field);
Wide wide_extract(Arena *arena, const uint64_t *words, uint64_t position, uint32_t width);

/* ---- Text. ---- */

/* Reads `length` digits of base 10 or 16, which the caller has checked, as an unsigned value. The result is as narrow
 * as the value allows, and at least one bit wide. */
Wide wide_parse(Arena *arena, const char *digits, size_t length, unsigned base);

/* NUL-terminated text in `arena`. Hexadecimal digits are upper case, with no prefix and no leading zeros. */
char *wide_to_decimal(Arena *arena, Wide a, bool is_signed);
char *wide_to_hex(Arena *arena, Wide a);
