/* What is known of a value from the instructions that make it, to a bounded depth.
 *
 * Each answer holds unless the value is poison, for every lane of a vector, and for every choice of an undef. Bits
 * and bounds are tracked for integers and pointers of up to 64 bits; of wider ones little is known. */
#pragma once
#include "analysis/range.h"
#include "ir/match.h"

/* Where a question is asked. */
typedef struct {
    const Function *function;
    struct AnswerCache
        *cache; /* Optional. It makes questions cheap, but facts then count only for the value asked about. */
    const struct Facts *facts; /* Optional: what branches and assumes say at one place. */
    uint32_t lanes;            /* If not 0, only these lanes of a vector are asked about. */
    bool has_unfinished_phis;  /* Some may lack entries, so none is looked through. */
    uint8_t depth;
} Query;

/* For answers that hold wherever the value is defined. */
static inline Query anywhere_in(const Function *function)
{
    return (Query){.function = function};
}

enum { MAX_QUERY_DEPTH = 6 };

static inline bool can_look_deeper(Query query)
{
    return query.depth < work_limit(query.function->module, MAX_QUERY_DEPTH);
}

static inline Query deeper(Query query)
{
    query.depth++;
    return query;
}

/* For the entries of a phi, which get one more level at most. Facts may speak of another trip round a loop. */
static inline Query behind_phi(Query query)
{
    query.depth = (uint8_t)max_unsigned(query.depth + 1u, MAX_QUERY_DEPTH - 1);
    query.facts = NULL;
    return query;
}

static inline bool can_look_behind_phi(Query query, Value phi)
{
    enum { MAX_PHI_ENTRIES = 8 };
    return !query.has_unfinished_phis && query.depth < MAX_QUERY_DEPTH - 1 &&
           inst_at(query.function, phi)->operand_count - 1 < MAX_PHI_ENTRIES;
}

/* The width of an integer or pointer, or of a vector's, if it is at most 64; otherwise 0. */
static inline uint32_t tracked_width(const Module *module, TypeId type)
{
    uint32_t width = range_width(module, type);
    if (width || type < PTR_TYPE || !is_pointer_type(module, scalar_type(module, type)))
        return width;
    width = layout_of_pointer(module, type)->bits;
    return width <= MAX_RANGE_WIDTH ? width : 0;
}

typedef struct {
    uint64_t zeros, ones; /* Neither has bits above the width. */
    uint32_t width;       /* 0 if the type is not tracked. */
} KnownBits;

static inline bool asks_about_lane(Query query, uint64_t lane)
{
    return !query.lanes || (lane < 32 && query.lanes >> lane & 1);
}

/* The question to ask of operand `index` of an extraction, insertion or shuffle. False if none of it is asked about. */
bool lanes_of_operand(Query *query, Value inst, uint32_t index);

/* From the function's `vscale_range`. */
Range range_of_vscale(const Function *function, uint32_t width);

enum { CACHED_ANSWERS = 128, MAX_CACHED_DEPTH = 3 };

/* Recent answers, each at its value's id modulo the size. Forget them when a value may have become less poisonous. */
typedef struct AnswerCache {
    Value with_bits[CACHED_ANSWERS], with_bounds[CACHED_ANSWERS];
    KnownBits bits[CACHED_ANSWERS];
    Range bounds[CACHED_ANSWERS];
} AnswerCache;

static inline void forget_answers(AnswerCache *cache)
{
    if (cache)
        memset(cache, 0, offsetof(AnswerCache, bits));
}

KnownBits known_bits(Query query, Value value);

/* The result of an integer binary operation, from what is known of its operands. */
KnownBits known_bits_of_binary(Opcode opcode, Flags flags, KnownBits a, KnownBits b);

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

static inline KnownBits known_exactly(uint32_t width, uint64_t bits)
{
    return (KnownBits){~bits & low_bits(width), bits & low_bits(width), width};
}

/* What holds for a value that is one or the other. */
static inline KnownBits known_in_common(KnownBits a, KnownBits b)
{
    return (KnownBits){a.zeros & b.zeros, a.ones & b.ones, a.width};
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

/* For an integer of up to 64 bits. It is never empty. */
Range known_range(Query query, Value value);

/* The x for which the operand of `inst`, an operation with a constant, puts its result in `result`, if that set is
 * exactly a range. Results that would be poison count as they fall. */
bool exact_preimage(const Function *function, Value inst, Range result, Range *x);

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
