/* The functions of libm: on constants, as intrinsics where errno is not at stake, and the cheaper forms of pow. */
#include "analysis/float_class.h"
#include "ir/fold.h"
#include "opt/simplify/library_calls.h"
#include <math.h>

typedef enum { NO_SYMMETRY, EVEN, ODD } Symmetry;

typedef struct {
    Intrinsic intrinsic;
    LibraryFunction narrow; /* The same for `float`. */
    Symmetry symmetry;
    double (*unary)(double), (*binary)(double, double); /* The host's, for functions that may set errno. */
    bool never_fails;
} MathFunction;

#define MATH(name, ...) \
    [LIB_##name] = {.narrow = LIB_##name##F, __VA_ARGS__}, [LIB_##name##F] = {.narrow = LIB_##name##F, __VA_ARGS__}
#define EXACT(name, operation) MATH(name, .intrinsic = INTRINSIC_##operation, .never_fails = true)
#define UNARY(name, host, kind) MATH(name, .intrinsic = INTRINSIC_##name, .unary = host, .symmetry = kind)

static const MathFunction math_functions[LIBRARY_COUNT] = {
    EXACT(CEIL, CEIL),
    EXACT(COPYSIGN, COPYSIGN),
    EXACT(FABS, FABS),
    EXACT(FLOOR, FLOOR),
    EXACT(FMAX, MAXNUM),
    EXACT(FMIN, MINNUM),
    EXACT(NEARBYINT, NEARBYINT),
    EXACT(RINT, RINT),
    EXACT(ROUND, ROUND),
    EXACT(ROUNDEVEN, ROUNDEVEN),
    EXACT(TRUNC, TRUNC),
    UNARY(ACOS, acos, NO_SYMMETRY),
    UNARY(ASIN, asin, ODD),
    UNARY(ATAN, atan, ODD),
    UNARY(COS, cos, EVEN),
    UNARY(COSH, cosh, EVEN),
    UNARY(EXP, exp, NO_SYMMETRY),
    UNARY(EXP10, exp10, NO_SYMMETRY),
    UNARY(EXP2, exp2, NO_SYMMETRY),
    UNARY(LOG, log, NO_SYMMETRY),
    UNARY(LOG10, log10, NO_SYMMETRY),
    UNARY(LOG2, log2, NO_SYMMETRY),
    UNARY(SIN, sin, ODD),
    UNARY(SINH, sinh, ODD),
    UNARY(SQRT, sqrt, NO_SYMMETRY),
    UNARY(TAN, tan, ODD),
    UNARY(TANH, tanh, ODD),
    MATH(CBRT, .unary = cbrt, .symmetry = ODD),
    MATH(EXPM1, .unary = expm1),
    MATH(LOG1P, .unary = log1p),
    MATH(ATAN2, .intrinsic = INTRINSIC_ATAN2, .binary = atan2),
    MATH(FMOD, .binary = fmod),
    MATH(REMAINDER, .binary = remainder),
    MATH(HYPOT, .binary = hypot),
    MATH(POW, .intrinsic = INTRINSIC_POW, .binary = pow),
    MATH(LDEXP, .intrinsic = INTRINSIC_LDEXP),
};

static bool is_function(const LibraryCall *call, LibraryFunction narrow)
{
    return math_functions[call->callee].narrow == narrow;
}

static bool ignores_errno(const LibraryCall *call)
{
    return !(call_effects(call->function, call->inst) & WRITES_ANYTHING);
}

static bool match_double(const LibraryCall *call, Value value, double *number)
{
    Real real;
    RealFormat format = float_format(call->module, call->type);
    if (format > REAL_DOUBLE || !match_real(call->module, value, &real) ||
        real_classify(format, real) & (REAL_ANY_SUBNORMAL | REAL_SIGNALING_NAN))
        return false;
    *number = real_to_double(format, real);
    return true;
}

static Value double_constant(const LibraryCall *call, double number)
{
    RealFormat format = float_format(call->module, call->type);
    return real_constant(call->module, call->type, isnan(number) ? real_nan(format) : real_from_double(format, number));
}

static bool may_be(const LibraryCall *call, Value value, FloatClasses classes)
{
    return possible_classes(call->simplifier->query, value) & classes;
}

/* Hands the call's fast-math flags to the last instruction built, if that is what `value` is. */
static Value with_flags(const LibraryCall *call, uint32_t old_count, Value value)
{
    if (is_local(value) && value >= old_count)
        inst_at(call->function, value)->flags |= call->flags;
    return value;
}

static Value build_math_intrinsic(const LibraryCall *call, Intrinsic intrinsic, IdSpan arguments)
{
    uint32_t old_count = call->function->value_count;
    return with_flags(call, old_count, build_intrinsic(call->builder, intrinsic, call->type, arguments));
}

static Value build_math_call(const LibraryCall *call, LibraryFunction callee, IdSpan arguments)
{
    uint32_t old_count = call->function->value_count;
    return with_flags(call, old_count, build_library_call(call, callee, arguments));
}

/* Another function at the call's type, which sets errno if the call does. */
static bool can_use_math(const LibraryCall *call, LibraryFunction wide)
{
    LibraryFunction callee = call->type == FLOAT_TYPE ? math_functions[wide].narrow : wide;
    return ignores_errno(call) ? wide == LIB_SQRT || may_call_library(call->function, callee) : can_call(call, callee);
}

static Value build_math(const LibraryCall *call, LibraryFunction wide, IdSpan arguments)
{
    if (ignores_errno(call))
        return build_math_intrinsic(call, math_functions[wide].intrinsic, arguments);
    return build_math_call(call, call->type == FLOAT_TYPE ? math_functions[wide].narrow : wide, arguments);
}

/* ---- Constants ---- */

/* A domain error, a pole, an overflow or an underflow. */
static bool is_error(const LibraryCall *call, double x, double y, double result)
{
    if (isnan(result))
        return !isnan(x) && !isnan(y);
    int class = call->type == FLOAT_TYPE ? fpclassify((float)result) : fpclassify(result);
    bool is_exact_zero =
        result == 0 && (x == 0 || x == 1 || is_function(call, LIB_FMODF) || is_function(call, LIB_REMAINDERF));
    return isfinite(x) && isfinite(y) && class != FP_NORMAL && !is_exact_zero;
}

Value fold_math_constants(const LibraryCall *call)
{
    const MathFunction *math = &math_functions[call->callee];
    double x, y = 0;
    if ((!math->unary && !math->binary) || !match_double(call, call->a, &x) ||
        (math->binary && !match_double(call, call->b, &y)))
        return NO_VALUE;
    double result = math->unary ? math->unary(x) : math->binary(x, y);
    /* Some libraries call atan2(0, 0) a domain error. */
    bool fails = is_error(call, x, y, result) || (is_function(call, LIB_ATAN2F) && x == 0 && y == 0);
    return fails && !ignores_errno(call) ? NO_VALUE : double_constant(call, result);
}

/* ---- Powers ---- */

/* The `int` that was converted to make `value`. It may have been rounded, but not if 2 to that power is in range. */
static Value build_converted_int(const LibraryCall *call, Value value)
{
    Opcode opcode = opcode_of(call->function, value);
    if (opcode != OP_SITOFP && opcode != OP_UITOFP)
        return NO_VALUE;
    Value source = operand(call->function, value, 0);
    bool is_signed = opcode == OP_SITOFP || has_flags(call->function, value, FLAG_NNEG);
    if (integer_width(call->module, type_of(call->function, source)) + !is_signed > 32)
        return NO_VALUE;
    return build_resize(call->builder, source, type_shaped_like(call->module, call->type, I32_TYPE),
                        opcode == OP_SITOFP);
}

static Value build_exact_power_of_two(const LibraryCall *call, Value exponent)
{
    Opcode opcode = opcode_of(call->function, exponent);
    if ((opcode != OP_SITOFP && opcode != OP_UITOFP) || !can_use_math(call, LIB_LDEXP))
        return NO_VALUE;
    Value integer = build_converted_int(call, exponent);
    return integer ? build_math(call, LIB_LDEXP, IDS(double_constant(call, 1), integer)) : NO_VALUE;
}

Value fold_exp2(const LibraryCall *call)
{
    return build_exact_power_of_two(call, call->a);
}

static Value fold_constant_base(const LibraryCall *call, double base)
{
    Value result;
    if (base == 1)
        return call->a;
    if (base == 2 && (result = build_exact_power_of_two(call, call->b)))
        return result;
    bool may_approximate = (call->flags & FLAG_AFN) && base > 0 && isfinite(base);
    if (base == 10 && may_approximate && has_gnu_extensions(call->module) && can_use_math(call, LIB_EXP10))
        return build_math(call, LIB_EXP10, IDS(call->b));
    /* Scaling the exponent is exact only by a power of two. */
    int exponent;
    bool is_exact = frexp(base, &exponent) == 0.5 && is_power_of_two((uint64_t)fabs(exponent - 1.0));
    if ((!is_exact && !may_approximate) || !can_use_math(call, LIB_EXP2))
        return NO_VALUE;
    LibraryCall scaling = *call;
    scaling.flags &= (Flags)~FLAG_NINF; /* The scaled exponent may overflow where the power is only zero. */
    Value scaled = build_binary(call->builder, OP_FMUL, scaling.flags, call->b, double_constant(call, log2(base)));
    return build_math(&scaling, LIB_EXP2, IDS(scaled));
}

/* pow differs from sqrt at -0 and at minus infinity, where sqrt also sets errno. */
static Value build_half_power(const LibraryCall *call)
{
    Value infinity = double_constant(call, INFINITY);
    bool may_be_infinite = !(call->flags & FLAG_NINF) && may_be(call, call->a, REAL_NEGATIVE_INFINITY);
    if ((may_be_infinite && !ignores_errno(call)) || !can_use_math(call, LIB_SQRT))
        return NO_VALUE;
    Value root = build_math(call, LIB_SQRT, IDS(call->a));
    if (!(call->flags & FLAG_NSZ))
        root = build_math_intrinsic(call, INTRINSIC_FABS, IDS(root));
    if (!may_be_infinite)
        return root;
    Value is_lowest = build_compare(call->builder, FCMP_OEQ, call->a, double_constant(call, -INFINITY));
    return build_select(call->builder, is_lowest, infinity, root);
}

static Value build_reciprocal(const LibraryCall *call, Value value)
{
    return value ? build_binary(call->builder, OP_FDIV, call->flags, double_constant(call, 1), value) : NO_VALUE;
}

static Value fold_constant_exponent(const LibraryCall *call, double exponent)
{
    if (exponent == 0 || exponent == 1)
        return exponent == 0 ? double_constant(call, 1) : call->a;
    if (exponent == 2)
        return build_binary(call->builder, OP_FMUL, call->flags, call->a, call->a);
    if (exponent == -1)
        return build_reciprocal(call, call->a);
    if (exponent == 0.5)
        return build_half_power(call);
    if (!(call->flags & FLAG_AFN))
        return NO_VALUE;
    if (exponent == -0.5)
        return build_reciprocal(call, build_half_power(call));
    if (exponent != trunc(exponent) || fabs(exponent) > INT32_MAX)
        return NO_VALUE;
    return build_math_intrinsic(call, INTRINSIC_POWI,
                                IDS(call->a, signed_constant(call->module, I32_TYPE, (int64_t)exponent)));
}

Value fold_power(const LibraryCall *call)
{
    double number;
    Value result = NO_VALUE;
    if (match_double(call, call->a, &number))
        result = fold_constant_base(call, number);
    else if (match_double(call, call->b, &number))
        result = fold_constant_exponent(call, number);
    if (result || !(call->flags & FLAG_AFN) || !is_float_type(call->type))
        return result;
    Value integer = build_converted_int(call, call->b);
    return integer ? build_math_intrinsic(call, INTRINSIC_POWI, IDS(call->a, integer)) : NO_VALUE;
}

/* ---- Any function ---- */

static bool cannot_fail(const LibraryCall *call, const MathFunction *math)
{
    if (math->never_fails || ignores_errno(call))
        return true;
    if (is_function(call, LIB_SQRTF))
        return !may_be(call, call->a, BELOW_ZERO_CLASSES);
    FloatClasses zeros = REAL_ANY_ZERO | (may_flush_subnormals(call->function) ? REAL_ANY_SUBNORMAL : 0);
    return is_function(call, LIB_FMODF) &&
           (call->flags & FLAG_NNAN || (!may_be(call, call->a, REAL_ANY_INFINITY) && !may_be(call, call->b, zeros)));
}

static Value fold_symmetry(const LibraryCall *call, Symmetry symmetry)
{
    Function *function = call->function;
    bool is_negated = opcode_of(function, call->a) == OP_FNEG;
    Intrinsic inner = intrinsic_of(function, call->a);
    if (symmetry == EVEN && (is_negated || inner == INTRINSIC_FABS || inner == INTRINSIC_COPYSIGN))
        return build_math_call(call, call->callee, IDS(operand(function, call->a, 0)));
    if (symmetry != ODD || !is_negated || !has_one_use(function, call->a) || !can_call(call, call->callee))
        return NO_VALUE;
    Value result = build_math_call(call, call->callee, IDS(operand(function, call->a, 0)));
    return build(call->builder, (Inst){.opcode = OP_FNEG, .flags = call->flags, .type = call->type}, IDS(result),
                 NO_IDS);
}

/* A float that is widened for the call and narrowed after it. For sqrt the two roundings give the same as one. */
static Value fold_to_narrow(const LibraryCall *call, const MathFunction *math)
{
    Function *function = call->function;
    if (call->type != DOUBLE_TYPE || !math->unary || opcode_of(function, call->a) != OP_FPEXT ||
        !has_one_use(function, call->inst) || (!(call->flags & FLAG_AFN) && call->callee != LIB_SQRT))
        return NO_VALUE;
    Value source = operand(function, call->a, 0), user = user_of(function, first_use(function, call->inst));
    if (type_of(function, source) != FLOAT_TYPE || opcode_of(function, user) != OP_FPTRUNC ||
        type_of(function, user) != FLOAT_TYPE || !can_call(call, math->narrow))
        return NO_VALUE;
    return build_cast(call->builder, OP_FPEXT, build_math_call(call, math->narrow, IDS(source)), DOUBLE_TYPE);
}

Value fold_math(const LibraryCall *call)
{
    const MathFunction *math = &math_functions[call->callee];
    if (!math->narrow)
        return NO_VALUE;
    Value result = fold_math_constants(call);
    if (result)
        return result;
    /* Inside the function itself, the intrinsic could turn back into a call to it. */
    if (cannot_fail(call, math) && may_call_library(call->function, call->callee)) {
        if (math->intrinsic)
            return build_math_intrinsic(call, math->intrinsic, call->arguments);
        if (is_function(call, LIB_FMODF))
            return build_binary(call->builder, OP_FREM, call->flags, call->a, call->b);
    }
    if (is_function(call, LIB_POWF))
        return fold_power(call);
    if ((is_function(call, LIB_EXP2F) && (result = fold_exp2(call))) || (result = fold_to_narrow(call, math)))
        return result;
    return fold_symmetry(call, math->symmetry);
}
