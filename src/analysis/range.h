/* Sets of integers of 1 to 64 bits, as intervals that may wrap around. Numbers are passed zero-extended.
 *
 * Each operation gives a range that holds every result but poison, so an empty result means "always poison". */
#pragma once
#include "analysis/truth.h"
#include "ir/function.h"

enum { MAX_RANGE_WIDTH = 64 };

/* From `first` upward to `last`, both included. Equal sets have equal fields. */
typedef struct {
    uint64_t first, last;
    uint8_t width;
    bool is_empty;
} Range;

/* ---- Making ranges. Bounds are truncated to the width. ---- */

static inline Range range_full(uint32_t width)
{
    return (Range){0, low_bits(width), (uint8_t)width, false};
}

static inline Range range_empty(uint32_t width)
{
    return (Range){0, 0, (uint8_t)width, true};
}

static inline Range range_from_to(uint32_t width, uint64_t first, uint64_t last)
{
    uint64_t mask = low_bits(width);
    return ((last + 1 - first) & mask) == 0 ? range_full(width)
                                            : (Range){first & mask, last & mask, (uint8_t)width, false};
}

static inline Range range_single(uint32_t width, uint64_t number)
{
    return range_from_to(width, number, number);
}

/* The numbers that have all of `ones` set and all of `zeros` clear. */
Range range_from_bits(uint32_t width, uint64_t zeros, uint64_t ones);

/* The width of an integer type, or of a vector's elements, if a Range can describe it; otherwise 0. */
static inline uint32_t range_width(const Module *module, TypeId type)
{
    if (type >= I1_TYPE && type <= I64_TYPE)
        return type == I1_TYPE ? 1 : 8u << (type - I8_TYPE);
    uint32_t width = type > PTR_TYPE ? integer_width(module, type) : 0;
    return width <= MAX_RANGE_WIDTH ? width : 0;
}

/* What a value of such a type says of itself: a constant's lanes, `!range`, or a `range` attribute. */
Range declared_range(const Function *function, Value value);

/* The payload of a `range` attribute, for a range that is neither empty nor full. */
Value range_payload(Module *module, Range range);

/* ---- Questions. Those that give a number need a range that is not empty. ---- */

/* One less than the count of members. */
static inline uint64_t range_span(Range range)
{
    return (range.last - range.first) & low_bits(range.width);
}

static inline bool range_is_full(Range range)
{
    return range.first == 0 && range.last == low_bits(range.width);
}

static inline bool range_is_single(Range range)
{
    return range.first == range.last && !range.is_empty;
}

static inline bool range_equal(Range a, Range b)
{
    return a.first == b.first && a.last == b.last && a.is_empty == b.is_empty;
}

static inline bool range_contains(Range range, uint64_t number)
{
    return !range.is_empty && ((number - range.first) & low_bits(range.width)) <= range_span(range);
}

bool range_includes(Range outer, Range inner);

static inline bool range_overlaps(Range a, Range b)
{
    return !a.is_empty && !b.is_empty && (range_contains(a, b.first) || range_contains(b, a.first));
}

static inline uint64_t range_unsigned_min(Range range)
{
    return range.first <= range.last ? range.first : 0;
}

static inline uint64_t range_unsigned_max(Range range)
{
    return range.first <= range.last ? range.last : low_bits(range.width);
}

static inline int64_t range_signed_min(Range range)
{
    int64_t first = sign_extend(range.first, range.width);
    return first <= sign_extend(range.last, range.width) ? first : (int64_t)~low_bits(range.width - 1u);
}

static inline int64_t range_signed_max(Range range)
{
    int64_t last = sign_extend(range.last, range.width);
    return sign_extend(range.first, range.width) <= last ? last : (int64_t)low_bits(range.width - 1u);
}

static inline bool range_is_non_negative(Range range)
{
    return range_signed_min(range) >= 0;
}

static inline bool range_is_negative(Range range)
{
    return range_signed_max(range) < 0;
}

/* The bits that are clear, and those that are set, in every member. */
void range_to_bits(Range range, uint64_t *zeros, uint64_t *ones);

/* ---- Sets. Where the exact result is two intervals, these give the smallest one that holds both. ---- */

Range range_complement(Range range);
Range range_union(Range a, Range b);
Range range_intersection(Range a, Range b);

/* ---- Operations ---- */

/* Any integer binary opcode. Of the flags, nuw, nsw and disjoint count. */
Range range_binary(Opcode opcode, Flags flags, Range a, Range b);

/* trunc, zext or sext, with nuw, nsw or nneg. */
Range range_cast(Opcode opcode, Flags flags, Range range, uint32_t width);

/* min, max, abs, the bit counts, saturating arithmetic, scmp and ucmp. Each of these takes two arguments but ctpop,
 * for which `b` is ignored. */
bool has_range_rule(Intrinsic intrinsic);
Range range_intrinsic(Intrinsic intrinsic, Range a, Range b, uint32_t width);

/* Which of nuw and nsw hold for an add, sub, mul or shl of any members; and for a trunc. */
Flags range_no_wrap_flags(Opcode opcode, Range a, Range b);
Flags range_trunc_flags(Range range, uint32_t width);

/* ---- Comparisons ---- */

/* The x for which `icmp predicate x, y` holds for some y in `other`; and those for which it holds for every y. For a
 * single y the two agree, and are exact. */
Range range_allowed_by(Predicate predicate, Range other);
Range range_satisfying(Predicate predicate, Range other);

/* Whether the comparison comes out the same for all members. */
Truth range_compare(Predicate predicate, Range a, Range b);

/* The one comparison, `icmp predicate (x + offset), bound`, that tests for a range that is neither empty nor full. */
typedef struct {
    Predicate predicate;
    uint64_t offset, bound;
} RangeTest;

RangeTest range_test(Range range);
