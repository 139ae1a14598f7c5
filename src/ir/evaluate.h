/* What each operation computes on one lane of defined bits. The constant folder and the interpreter both ask here. */
#pragma once
#include "ir/intrinsics.h"
#include "ir/number.h"

typedef enum {
    OUTCOME_VALUE,
    OUTCOME_POISON,    /* The result is still set, to some value. */
    OUTCOME_UNDEFINED, /* Undefined behaviour: a division by zero, or one that overflows. */
    OUTCOME_UNKNOWN,   /* Arithmetic on ppc_fp128, and the like. */
} Outcome;

/* A binary operator, fneg, a cast, a comparison, or (with OP_CALL) a lanewise intrinsic. Pointers count as integers. */
typedef struct {
    Opcode opcode;
    Intrinsic intrinsic;
    Predicate predicate;
    Flags flags;
    TypeId operand_type; /* The scalar type of the first operand. */
    TypeId result_type;  /* Scalar. For an overflow intrinsic, the type of the sum. */
    uint32_t result_width;
} LaneOperation;

enum { MAX_LANE_OPERANDS = 3, MAX_LANE_RESULTS = 2 };

/* Only the overflow intrinsics give a second result, and frexp, whose exponent comes as 32 bits. */
Outcome evaluate_lane(Arena *arena, const LaneOperation *operation, const Wide *operands, Wide *results);

/* Whether evaluate_lane takes the intrinsic. A scalar argument of a vector call goes to every lane. */
bool is_lanewise_intrinsic(Intrinsic intrinsic);

/* sin, pow and the like, whose last bits depend on the library. */
bool is_approximated_intrinsic(Intrinsic intrinsic);

/* How many operands, from the first, are floating point. */
uint32_t real_operand_count(const LaneOperation *operation);

/* fneg, fabs and the like, which never quiet a NaN or flush a subnormal. */
bool is_bitwise_on_reals(const LaneOperation *operation);

/* The RealClass bits that fast-math flags turn into poison. */
static inline unsigned excluded_classes(Flags flags)
{
    return (flags & FLAG_NNAN ? REAL_ANY_NAN : 0) | (flags & FLAG_NINF ? REAL_ANY_INFINITY : 0);
}

/* For a vector reduction, fills in the opcode and the intrinsic that combine two lanes. */
bool find_reduction_step(Intrinsic reduction, LaneOperation *step);

/* What one index of a getelementptr does. */
typedef struct {
    TypeId selected;
    bool is_member; /* Of a struct: the step is `stride` itself, not that times the index. */
    uint64_t stride;
} IndexStep;

/* `place` counts the operands, so the first index is 1. `index` matters only in a struct. */
static inline IndexStep index_step(Module *module, TypeId indexed, uint32_t place, uint64_t index)
{
    TypeId selected = place > 1 ? element_type(module, indexed, index) : indexed;
    if (place > 1 && type_kind(module, indexed) == TYPE_STRUCT)
        return (IndexStep){selected, true, element_offset(module, indexed, index)};
    bool is_lane = place > 1 && is_vector_type(module, indexed);
    return (IndexStep){selected, false, is_lane ? store_size(module, selected) : allocation_size(module, selected)};
}

/* Where a lane starts among the bits of its vector, as a bitcast or a store sees them. */
static inline uint64_t lane_position(const Module *module, uint64_t lane, uint64_t lane_count, uint32_t width)
{
    return (module->layout.is_big_endian ? lane_count - 1 - lane : lane) * width;
}

/* ---- Integers of at most 64 bits, zero-extended. With a constant opcode these compile to a few instructions. ---- */

static inline Outcome poison_if(bool condition)
{
    return condition ? OUTCOME_POISON : OUTCOME_VALUE;
}

/* For add, sub and mul: the exact results are compared with the wrapped one. */
static inline Outcome check_wrap(Flags flags, uint32_t width, uint64_t wrapped, Uint128 as_unsigned, Int128 as_signed)
{
    return poison_if(((flags & FLAG_NSW) && as_signed != sign_extend(wrapped, width)) ||
                     ((flags & FLAG_NUW) && as_unsigned != wrapped));
}

static inline __attribute__((always_inline)) Outcome evaluate_word_binary(Opcode opcode, Flags flags, uint32_t width,
                                                                          uint64_t a, uint64_t b, uint64_t *result)
{
    uint64_t mask = UINT64_MAX >> (64 - width);
    int64_t signed_a = sign_extend(a, width), signed_b = sign_extend(b, width);
    bool is_exact = flags & FLAG_EXACT;
    *result = 0;
    if (opcode >= OP_UDIV && opcode <= OP_SREM && b == 0)
        return OUTCOME_UNDEFINED;
    if ((opcode == OP_SDIV || opcode == OP_SREM) && b == mask && a == mask / 2 + 1)
        return OUTCOME_UNDEFINED;
    if (opcode >= OP_SHL && opcode <= OP_ASHR && b >= width)
        return OUTCOME_POISON;
    switch (opcode) {
    case OP_ADD: return check_wrap(flags, width, *result = (a + b) & mask, (Uint128)a + b, (Int128)signed_a + signed_b);
    case OP_SUB: return check_wrap(flags, width, *result = (a - b) & mask, (Uint128)a - b, (Int128)signed_a - signed_b);
    case OP_MUL: return check_wrap(flags, width, *result = a * b & mask, (Uint128)a * b, (Int128)signed_a * signed_b);
    case OP_UDIV: *result = a / b; return poison_if(is_exact && a % b);
    case OP_SDIV: *result = (uint64_t)(signed_a / signed_b) & mask; return poison_if(is_exact && signed_a % signed_b);
    case OP_UREM: *result = a % b; break;
    case OP_SREM: *result = (uint64_t)(signed_a % signed_b) & mask; break;
    case OP_SHL:
        *result = a << b & mask;
        return poison_if(((flags & FLAG_NUW) && *result >> b != a) ||
                         ((flags & FLAG_NSW) && sign_extend(*result, width) >> b != signed_a));
    case OP_LSHR: *result = a >> b; return poison_if(is_exact && *result << b != a);
    case OP_ASHR: *result = (uint64_t)(signed_a >> b) & mask; return poison_if(is_exact && a >> b << b != a);
    case OP_AND: *result = a & b; break;
    case OP_OR: *result = a | b; return poison_if((flags & FLAG_DISJOINT) && (a & b));
    default: *result = a ^ b; break;
    }
    return OUTCOME_VALUE;
}

/* trunc, zext or sext. */
static inline Outcome evaluate_word_cast(Opcode opcode, Flags flags, uint32_t from, uint32_t to, uint64_t a,
                                         uint64_t *result)
{
    *result = (opcode == OP_SEXT ? (uint64_t)sign_extend(a, from) : a) & UINT64_MAX >> (64 - to);
    if (opcode == OP_TRUNC)
        return check_wrap(flags, to, *result, a, sign_extend(a, from));
    return poison_if((flags & FLAG_NNEG) && sign_extend(a, from) < 0);
}

/* Whether an integer predicate holds, given how the operands are ordered under its signedness. */
static inline bool predicate_holds(Predicate predicate, bool is_less, bool is_equal)
{
    /* For each predicate from eq on, a bit for greater, for less and for equal. */
    static const uint8_t HOLDS[] = {4, 3, 1, 5, 2, 6, 1, 5, 2, 6};
    return HOLDS[predicate - ICMP_EQ] >> (is_less + 2 * is_equal) & 1;
}

static inline Outcome evaluate_word_compare(Predicate predicate, Flags flags, uint32_t width, uint64_t a, uint64_t b,
                                            uint64_t *result)
{
    uint64_t sign = UINT64_C(1) << (width - 1), bias = is_signed_predicate(predicate) ? sign : 0;
    *result = predicate_holds(predicate, (a ^ bias) < (b ^ bias), a == b);
    return poison_if((flags & FLAG_SAMESIGN) && ((a ^ b) & sign));
}
