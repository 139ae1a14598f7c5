/* What every file needs: fixed-width integers, a few macros, and a view of bytes. */
#pragma once
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

#define SWAP(a, b)                    \
    do {                              \
        __typeof__(a) swapped_ = (a); \
        (a) = (b);                    \
        (b) = swapped_;               \
    } while (0)

static inline uint64_t min_unsigned(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_unsigned(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline int64_t min_signed(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_signed(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The lowest `width` bits set, for widths from 0 up. */
static inline uint64_t low_bits(uint32_t width)
{
    return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

/* Reads the lowest `width` bits (1 to 64) as a signed number. */
static inline int64_t sign_extend(uint64_t bits, uint32_t width)
{
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

static inline bool is_power_of_two(uint64_t number)
{
    return number != 0 && (number & (number - 1)) == 0;
}

static inline uint32_t floor_log2(uint64_t nonzero)
{
    return 63 - (uint32_t)__builtin_clzll(nonzero);
}

static inline uint32_t ceil_log2(uint64_t number)
{
    return number <= 1 ? 0 : floor_log2(number - 1) + 1;
}

static inline uint64_t align_up(uint64_t number, uint64_t power_of_two)
{
    return (number + power_of_two - 1) & ~(power_of_two - 1);
}

/* memcpy that also takes the null pointer of an empty array. */
static inline void copy_bytes(void *to, const void *from, size_t size)
{
    if (size != 0)
        memcpy(to, from, size);
}

/* Bytes that someone else owns. They may hold NULs and need not end in one. */
typedef struct {
    const char *bytes;
    size_t length;
} Text;

#define TEXT(literal) ((Text){"" literal, sizeof(literal) - 1})
#define TEXT_FORMAT "%.*s"
#define TEXT_ARGUMENT(text) (int)(text).length, (text).bytes

static inline bool is_digit(char character)
{
    return (unsigned char)(character - '0') < 10;
}

static inline Text text_from(const char *string)
{
    return (Text){string, strlen(string)};
}

static inline bool text_starts_with(Text text, Text prefix)
{
    return text.length >= prefix.length && (prefix.length == 0 || memcmp(text.bytes, prefix.bytes, prefix.length) == 0);
}

static inline bool text_equal(Text a, Text b)
{
    return a.length == b.length && text_starts_with(a, b);
}

static inline bool text_is(Text text, const char *string)
{
    return text_equal(text, text_from(string));
}

static inline Text text_after(Text text, size_t skipped)
{
    return (Text){text.bytes + skipped, text.length - skipped};
}

static inline int text_compare(Text a, Text b)
{
    size_t shared = min_unsigned(a.length, b.length);
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}
