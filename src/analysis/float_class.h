/* Which classes of floating-point value (NaN, infinity, normal, subnormal, zero; by sign) a value may fall in. */
#pragma once
#include "analysis/known_bits.h"
#include "ir/number.h"

/* A set of RealClass. */
typedef uint32_t FloatClasses;

enum {
    ANY_CLASS = 0x3ff,
    BELOW_ZERO_CLASSES = REAL_NEGATIVE_INFINITY | REAL_NEGATIVE_NORMAL | REAL_NEGATIVE_SUBNORMAL,
    ABOVE_ZERO_CLASSES = REAL_POSITIVE_INFINITY | REAL_POSITIVE_NORMAL | REAL_POSITIVE_SUBNORMAL,
    NEGATIVE_CLASSES = BELOW_ZERO_CLASSES | REAL_NEGATIVE_ZERO,
    POSITIVE_CLASSES = ABOVE_ZERO_CLASSES | REAL_POSITIVE_ZERO,
};

/* Of a floating-point type, or a vector of one. */
static inline RealFormat float_format(const Module *module, TypeId type)
{
    return real_format(scalar_type(module, type));
}

/* A floating-point constant, or a splat of one that may have poison lanes. */
bool match_real(const Module *module, Value value, Real *real);

/* Those that give a whole number in the type of their argument: floor and its kin. */
bool is_rounding_intrinsic(Intrinsic intrinsic);

FloatClasses negated_classes(FloatClasses classes);
FloatClasses possible_classes(Query query, Value value);

/* What fast-math flags leave of an operand's or a result's classes. */
static inline FloatClasses classes_under_flags(FloatClasses classes, Flags flags)
{
    return classes &
           ~(FloatClasses)((flags & FLAG_NNAN ? REAL_ANY_NAN : 0) | (flags & FLAG_NINF ? REAL_ANY_INFINITY : 0));
}

/* The RealOrders that can come of comparing a member of `classes` with `bound`. */
unsigned orders_against(const Function *function, RealFormat format, FloatClasses classes, Real bound);

/* The result of an fcmp. */
Truth known_float_comparison(Query query, Predicate predicate, Flags flags, Value left, Value right);

/* Whether an fcmp or a call of is.fpclass tests exactly whether `*subject` is in some classes. */
bool match_class_test(const Function *function, Value test, Value *subject, FloatClasses *classes);
