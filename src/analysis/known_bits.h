/* What is known of a value from the instructions that make it, to a bounded depth.
 *
 * Each answer holds unless the value is poison, for every lane of a vector, and for every choice of an undef. Bits
 * and bounds are tracked for integers and pointers of up to 64 bits; of wider ones little is known. */
#pragma once
#include "analysis/truth.h"
#include "ir/call.h"

/* Where a question is asked. */
typedef struct {
    const Function *function;
    const struct Conditions *conditions; /* Optional: what branches and assumes say at one place. */
    bool has_unfinished_phis;            /* Some may lack entries, so none is looked through. */
    uint8_t depth;
} Query;

/* For answers that hold wherever the value is defined. */
static inline Query anywhere_in(const Function *function)
{
    return (Query){.function = function};
}

typedef struct {
    uint64_t zeros, ones; /* Neither has bits above the width. */
    uint32_t width;       /* 0 if the type is not tracked. */
} KnownBits;

KnownBits known_bits(Query query, Value value);

/* The result of an integer binary operation, from what is known of its operands. */
KnownBits known_bits_of_binary(Opcode opcode, Flags flags, KnownBits left, KnownBits right);

static inline uint64_t sign_bit_of(uint32_t width)
{
    return width ? UINT64_C(1) << (width - 1) : 0;
}

static inline uint64_t possible_ones(KnownBits known)
{
    return ~known.zeros & low_bits(known.width);
}

static inline bool are_all_bits_known(KnownBits known)
{
    return known.width && (known.zeros | known.ones) == low_bits(known.width);
}

static inline uint32_t known_trailing_zeros(KnownBits known)
{
    return possible_ones(known) ? (uint32_t)__builtin_ctzll(possible_ones(known)) : known.width;
}

static inline uint32_t known_leading_zeros(KnownBits known)
{
    return possible_ones(known) ? known.width - 1 - floor_log2(possible_ones(known)) : known.width;
}

/* How many leading bits equal the sign bit; at least 1. For integers of any width. */
uint32_t known_sign_bits(Query query, Value value);

bool is_known_non_negative(Query query, Value value);
bool is_known_negative(Query query, Value value);
bool is_known_non_zero(Query query, Value value); /* For a pointer, not null. */
bool is_known_power_of_two(Query query, Value value, bool or_zero);
bool have_no_common_bits(Query query, Value a, Value b);

/* Which of FLAG_NUW and FLAG_NSW an add, sub, mul or shl of these operands could carry. */
Flags provable_wrap_flags(Query query, Opcode opcode, Value left, Value right);

/* ---- Comparisons ---- */

/* The result of an icmp. */
Truth known_comparison(Query query, Predicate predicate, Value left, Value right);

/* What the i1 `question` must be where `condition` is `is_true`. Looks through not, and, or and their selects. */
Truth implied_condition(Query query, Value condition, bool is_true, Value question);
Truth implied_comparison(Query query, Value condition, bool is_true, Predicate predicate, Value left, Value right);

/* ---- Undef and poison ---- */

bool is_never_poison(Query query, Value value);
bool is_never_undef(Query query, Value value);
bool is_never_undef_or_poison(Query query, Value value);

/* Whether the instruction can give poison or undef though no operand is either. */
bool can_create_poison(const Function *function, Value inst, bool counts_flags);

/* Whether poison in that operand makes the result poison. */
bool propagates_poison(const Function *function, Value inst, uint32_t index);

/* Whether `consequence` is poison whenever `value` is. */
bool implies_poison(Query query, Value value, Value consequence);
