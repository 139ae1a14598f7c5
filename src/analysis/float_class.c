/* The classes of floating-point values. The sign of a NaN is not tracked. */
#include "analysis/float_class.h"

#include "analysis/facts.h"
#include "ir/fold.h"

enum { FINITE_POSITIVE = POSITIVE_CLASSES & ~REAL_POSITIVE_INFINITY, NUMBER_CLASSES = ANY_CLASS & ~REAL_ANY_NAN };

bool match_real(const Module *module, Value value, Real *real)
{
    value = splat_ignoring_poison(module, value);
    if (!is_constant_kind(module, value, CONSTANT_FLOAT))
        return false;
    *real = wide_low128(number_bits(module, NULL, value));
    return true;
}

bool is_rounding_intrinsic(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_FLOOR:
    case INTRINSIC_CEIL:
    case INTRINSIC_TRUNC:
    case INTRINSIC_RINT:
    case INTRINSIC_NEARBYINT:
    case INTRINSIC_ROUND:
    case INTRINSIC_ROUNDEVEN: return true;
    default: return false;
    }
}

FloatClasses negated_classes(FloatClasses classes)
{
    FloatClasses negated = classes & REAL_ANY_NAN;
    for (uint32_t bit = 2; bit < 10; bit++)
        negated |= (classes >> bit & 1) << (11 - bit);
    return negated;
}

static FloatClasses magnitudes_of(FloatClasses classes)
{
    return (classes | negated_classes(classes)) & ~(FloatClasses)NEGATIVE_CLASSES;
}

static FloatClasses classes_if(bool is_possible, FloatClasses classes)
{
    return is_possible ? classes : 0;
}

static FloatClasses nan_if(bool is_possible)
{
    return classes_if(is_possible, REAL_ANY_NAN);
}

/* ---- Operations ---- */

static FloatClasses classes_of_sum(FloatClasses a, FloatClasses b)
{
    bool cancels = a & negated_classes(b) & REAL_ANY_INFINITY;
    return nan_if((a | b) & REAL_ANY_NAN || cancels) | REAL_POSITIVE_ZERO | (a & b & REAL_NEGATIVE_ZERO) |
           classes_if((a | b) & ABOVE_ZERO_CLASSES, ABOVE_ZERO_CLASSES) |
           classes_if((a | b) & BELOW_ZERO_CLASSES, BELOW_ZERO_CLASSES);
}

static FloatClasses signs_of_product(FloatClasses a, FloatClasses b)
{
    bool same = (a & POSITIVE_CLASSES && b & POSITIVE_CLASSES) || (a & NEGATIVE_CLASSES && b & NEGATIVE_CLASSES);
    bool differ = (a & POSITIVE_CLASSES && b & NEGATIVE_CLASSES) || (a & NEGATIVE_CLASSES && b & POSITIVE_CLASSES);
    return classes_if(same, POSITIVE_CLASSES) | classes_if(differ, NEGATIVE_CLASSES) | nan_if((a | b) & REAL_ANY_NAN);
}

static FloatClasses same_signs(FloatClasses a)
{
    return signs_of_product(a, POSITIVE_CLASSES);
}

static FloatClasses classes_of_binary(Query query, Opcode opcode, Value left, Value right)
{
    FloatClasses a = possible_classes(query, left), b = possible_classes(query, right);
    bool is_same = left == right && is_never_undef(query, left);
    switch (opcode) {
    case OP_FADD: return classes_of_sum(a, b);
    case OP_FSUB: return classes_of_sum(a, negated_classes(b));
    case OP_FMUL:
        if (is_same)
            return POSITIVE_CLASSES | nan_if(a & REAL_ANY_NAN);
        return signs_of_product(a, b) |
               nan_if((a & REAL_ANY_ZERO && b & REAL_ANY_INFINITY) || (a & REAL_ANY_INFINITY && b & REAL_ANY_ZERO));
    case OP_FDIV:
        return (is_same ? REAL_POSITIVE_NORMAL | nan_if(a & REAL_ANY_NAN) : signs_of_product(a, b)) |
               nan_if((a & REAL_ANY_ZERO && b & REAL_ANY_ZERO) || (a & REAL_ANY_INFINITY && b & REAL_ANY_INFINITY));
    default:
        return (same_signs(a) & ~(FloatClasses)REAL_ANY_INFINITY) |
               nan_if(a & REAL_ANY_INFINITY || b & (REAL_ANY_NAN | REAL_ANY_ZERO));
    }
}

static FloatClasses classes_of_min_max(FloatClasses a, FloatClasses b, bool is_max, bool ignores_nan)
{
    FloatClasses classes = ((a | b) & NUMBER_CLASSES) |
                           nan_if(ignores_nan ? a & REAL_ANY_NAN && b & REAL_ANY_NAN : (a | b) & REAL_ANY_NAN);
    FloatClasses beaten = is_max ? BELOW_ZERO_CLASSES : ABOVE_ZERO_CLASSES;
    FloatClasses spoilers = beaten | nan_if(ignores_nan);
    return !(a & spoilers) || !(b & spoilers) ? classes & ~beaten : classes;
}

static FloatClasses classes_of_intrinsic(Query query, Value call, const Value *operands)
{
    const Function *function = query.function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (intrinsic <= INTRINSIC_UNKNOWN || !call_arguments(function, call).count ||
        !is_float_type(scalar_type(function->module, type_of(function, operands[0]))))
        return ANY_CLASS;
    FloatClasses a = possible_classes(query, operands[0]), nan = nan_if(a & REAL_ANY_NAN);
    if (is_rounding_intrinsic(intrinsic))
        return same_signs(a) & (a | ~(FloatClasses)REAL_ANY_INFINITY) & ~(FloatClasses)REAL_ANY_SUBNORMAL;
    switch (intrinsic) {
    case INTRINSIC_FABS: return magnitudes_of(a);
    case INTRINSIC_CANONICALIZE:
    case INTRINSIC_ARITHMETIC_FENCE: return a | nan;
    case INTRINSIC_FPTRUNC_ROUND: return same_signs(a);
    case INTRINSIC_COPYSIGN: {
        FloatClasses sign = possible_classes(query, operands[1]), magnitudes = magnitudes_of(a);
        return classes_if(sign & ~NEGATIVE_CLASSES, magnitudes) |
               classes_if(sign & ~POSITIVE_CLASSES, negated_classes(magnitudes));
    }
    case INTRINSIC_SQRT:
        return nan | nan_if(a & BELOW_ZERO_CLASSES) | (a & (REAL_ANY_ZERO | REAL_POSITIVE_INFINITY)) |
               REAL_POSITIVE_NORMAL;
    case INTRINSIC_EXP:
    case INTRINSIC_EXP2: return nan | POSITIVE_CLASSES;
    case INTRINSIC_LOG:
    case INTRINSIC_LOG2:
    case INTRINSIC_LOG10:
        return nan | nan_if(a & BELOW_ZERO_CLASSES) | (a & REAL_POSITIVE_INFINITY) |
               classes_if(a & REAL_ANY_ZERO, REAL_NEGATIVE_INFINITY) | (NUMBER_CLASSES & ~REAL_ANY_INFINITY);
    case INTRINSIC_SIN:
    case INTRINSIC_COS: return nan | nan_if(a & REAL_ANY_INFINITY) | (NUMBER_CLASSES & ~REAL_ANY_INFINITY);
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_MINIMUM:
    case INTRINSIC_MAXIMUM:
        return classes_of_min_max(a, possible_classes(query, operands[1]),
                                  intrinsic == INTRINSIC_MAXNUM || intrinsic == INTRINSIC_MAXIMUM,
                                  intrinsic == INTRINSIC_MINNUM || intrinsic == INTRINSIC_MAXNUM);
    case INTRINSIC_POWI:
        return !(a & NEGATIVE_CLASSES) || known_bits(query, operands[1]).zeros & 1 ? nan | POSITIVE_CLASSES
                                                                                   : nan | NUMBER_CLASSES;
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD:
        return classes_of_sum(classes_of_binary(query, OP_FMUL, operands[0], operands[1]),
                              possible_classes(query, operands[2])) |
               REAL_NEGATIVE_ZERO;
    default: return ANY_CLASS;
    }
}

static FloatClasses classes_of_integer(Query query, const Inst *inst, Value integer)
{
    const Module *module = query.function->module;
    bool is_signed = inst->opcode == OP_SITOFP;
    int64_t bits = (int64_t)integer_width(module, type_of(query.function, integer)) - is_signed;
    FloatClasses positive = REAL_POSITIVE_NORMAL;
    if (bits > real_max_exponent(float_format(module, inst->type)))
        positive |= REAL_POSITIVE_INFINITY;
    return positive | REAL_POSITIVE_ZERO | classes_if(is_signed, negated_classes(positive));
}

static FloatClasses classes_of_constant(const Module *module, Value value)
{
    const Constant *constant = constant_at(module, value);
    Real real;
    if (match_real(module, value, &real))
        return real_classify(float_format(module, constant->type), real);
    if (constant->kind != CONSTANT_AGGREGATE)
        return constant->kind == CONSTANT_POISON ? 0 : ANY_CLASS;
    FloatClasses classes = 0;
    for (uint32_t i = 0; i < constant->operand_count; i++)
        classes |= classes_of_constant(module, constant->operands[i]);
    return classes;
}

static FloatClasses classes_of_all(Query query, const Value *values, uint32_t count)
{
    FloatClasses classes = 0;
    for (uint32_t i = 0; i < count && classes != ANY_CLASS; i++)
        classes |= possible_classes(query, values[i]);
    return classes;
}

static FloatClasses classes_of_definition(Query query, Value value)
{
    const Function *function = query.function;
    const Inst *inst = inst_at(function, value);
    const Value *operands = function->operands + inst->first_operand;
    Query next = deeper(query);
    switch (inst->opcode) {
    case OP_FADD ... OP_FREM: return classes_of_binary(next, inst->opcode, operands[0], operands[1]);
    case OP_FNEG: return negated_classes(possible_classes(next, operands[0]));
    case OP_SITOFP:
    case OP_UITOFP: return classes_of_integer(next, inst, operands[0]);
    case OP_FPTRUNC: return same_signs(possible_classes(next, operands[0]));
    case OP_FPEXT: {
        FloatClasses a = possible_classes(next, operands[0]);
        return a | nan_if(a & REAL_ANY_NAN) | (a & REAL_POSITIVE_SUBNORMAL) << 1 | (a & REAL_NEGATIVE_SUBNORMAL) >> 1;
    }
    case OP_SELECT: return classes_of_all(next, operands + 1, 2);
    case OP_EXTRACTELEMENT: return possible_classes(next, operands[0]);
    case OP_INSERTELEMENT:
    case OP_SHUFFLEVECTOR: return classes_of_all(next, operands, 2);
    case OP_PHI:
        return can_look_behind_phi(query, value) ? classes_of_all(behind_phi(query), operands, inst->operand_count)
                                                 : ANY_CLASS;
    case OP_CALL: return classes_of_intrinsic(next, value, operands);
    default: return ANY_CLASS;
    }
}

static FloatClasses declared_classes(const Function *function, Value value)
{
    const Module *module = function->module;
    if (is_call(function, value))
        return ~(FloatClasses)call_attribute(function, value, RESULT_PLACE, ATTR_NOFPCLASS, 0);
    if (!is_argument(function, value))
        return ANY_CLASS;
    AttributeSetId set = attributes_at(module, function->global->attributes, (AttributePlace)argument_index(value));
    return ~(FloatClasses)attribute_value(module, set, ATTR_NOFPCLASS, 0);
}

/* The classes that have a member for which `predicate` holds against `bound`. */
static FloatClasses classes_allowed_by(const Function *function, RealFormat format, Predicate predicate, Real bound)
{
    FloatClasses classes = 0;
    for (FloatClasses one = 1; one & ANY_CLASS; one <<= 1)
        classes |= classes_if(orders_against(function, format, one, bound) & predicate, one);
    return classes;
}

FloatClasses possible_classes(Query query, Value value)
{
    const Function *function = query.function;
    const Module *module = function->module;
    if (is_constant(value))
        return classes_of_constant(module, value);
    const Inst *inst = inst_at(function, value);
    RealFormat format = float_format(module, inst->type);
    FloatClasses classes = ANY_CLASS;
    if (can_look_deeper(query) && real_is_computable(format))
        classes = classes_of_definition(query, value);
    if (inst->flags & FLAG_NSZ && classes & REAL_ANY_ZERO)
        classes |= REAL_ANY_ZERO;
    if (classes != ANY_CLASS && inst->opcode != OP_FNEG && intrinsic_of(function, value) != INTRINSIC_FABS &&
        may_flush_subnormals(function))
        classes = ANY_CLASS;
    FactCursor cursor = facts_about(query.facts, value);
    for (const Fact *fact; (fact = next_fact(query.facts, &cursor));) {
        Real bound;
        if (fact->left == value && match_real(module, fact->right, &bound))
            classes &= classes_allowed_by(function, format, fact->predicate, bound);
        else if (fact->left == value && !(fact->predicate & REAL_UNORDERED))
            classes &= NUMBER_CLASSES;
    }
    return classes_under_flags(classes & declared_classes(function, value), inst->flags);
}

/* ---- Comparisons ---- */

/* Within the bound's own class, members lie on both sides of it unless it is at an edge. */
static unsigned orders_within_class(RealFormat format, Real bound)
{
    RealClass class = real_classify(format, bound);
    if (class & (REAL_ANY_ZERO | REAL_ANY_INFINITY))
        return REAL_EQUAL;
    if (format > REAL_DOUBLE)
        return REAL_EQUAL | REAL_LESS | REAL_GREATER;
    bool is_negative = real_sign(format, bound);
    unsigned inward = is_negative ? REAL_GREATER : REAL_LESS, outward = is_negative ? REAL_LESS : REAL_GREATER;
    return REAL_EQUAL | (real_classify(format, bound - 1) == class ? inward : 0) |
           (real_classify(format, bound + 1) == class ? outward : 0);
}

unsigned orders_against(const Function *function, RealFormat format, FloatClasses classes, Real bound)
{
    FloatClasses own = real_classify(format, bound);
    if (own & REAL_ANY_NAN)
        return REAL_UNORDERED;
    if (own & REAL_ANY_ZERO)
        own = REAL_ANY_ZERO;
    FloatClasses lower = ((own & -own) - 1) & NUMBER_CLASSES, higher = NUMBER_CLASSES & ~(lower | own);
    unsigned orders = (classes & REAL_ANY_NAN ? REAL_UNORDERED : 0) | (classes & lower ? REAL_LESS : 0) |
                      (classes & higher ? REAL_GREATER : 0) | (classes & own ? orders_within_class(format, bound) : 0);
    enum { TINY = REAL_ANY_ZERO | REAL_ANY_SUBNORMAL };
    if (own & TINY && classes & TINY && (own | classes) & REAL_ANY_SUBNORMAL && may_flush_subnormals(function))
        orders |= REAL_EQUAL | (own & REAL_ANY_SUBNORMAL ? REAL_LESS | REAL_GREATER : 0);
    return orders;
}

/* A minimum or maximum with a constant lies on one side of that constant. */
static unsigned orders_of_clamp(const Function *function, Value value, Real bound)
{
    enum { ANY_ORDER = 15 };
    Intrinsic intrinsic = intrinsic_of(function, value);
    bool is_min = intrinsic == INTRINSIC_MINNUM || intrinsic == INTRINSIC_MINIMUM;
    Real limit;
    if ((!is_min && intrinsic != INTRINSIC_MAXNUM && intrinsic != INTRINSIC_MAXIMUM) ||
        !match_real(function->module, operand(function, value, 1), &limit))
        return ANY_ORDER;
    RealFormat format = float_format(function->module, type_of(function, value));
    RealOrder side = is_min ? REAL_LESS : REAL_GREATER;
    RealOrder order = real_is_computable(format) ? real_compare(format, limit, bound) : REAL_UNORDERED;
    return order == side || order == REAL_EQUAL ? side | order | REAL_UNORDERED : ANY_ORDER;
}

Truth known_float_comparison(Query query, Predicate predicate, Flags flags, Value left, Value right)
{
    const Function *function = query.function;
    if (is_constant(left) && is_local(right))
        return known_float_comparison(query, swapped_predicate(predicate), flags, right, left);
    FloatClasses a = classes_under_flags(possible_classes(query, left), flags);
    unsigned orders;
    Real bound;
    if (match_real(function->module, right, &bound)) {
        orders = orders_against(function, float_format(function->module, type_of(function, left)), a, bound) &
                 orders_of_clamp(function, left, bound);
    } else {
        FloatClasses b = classes_under_flags(possible_classes(query, right), flags);
        orders = (a | b) & REAL_ANY_NAN ? REAL_UNORDERED : 0;
        if (a & NUMBER_CLASSES && b & NUMBER_CLASSES)
            orders |= left == right ? REAL_EQUAL : REAL_EQUAL | REAL_LESS | REAL_GREATER;
    }
    FactCursor cursor = facts_about(query.facts, left);
    for (const Fact *fact; (fact = next_fact(query.facts, &cursor));)
        if (fact->left == left && fact->right == right)
            orders &= fact->predicate;
    return !(orders & predicate) ? KNOWN_FALSE : orders & ~(unsigned)predicate ? UNDECIDED : KNOWN_TRUE;
}

bool match_class_test(const Function *function, Value test, Value *subject, FloatClasses *classes)
{
    const Module *module = function->module;
    uint64_t mask;
    Real bound;
    if (intrinsic_of(function, test) == INTRINSIC_IS_FPCLASS && match_int(module, operand(function, test, 1), &mask)) {
        if (call_has(function, test, FUNCTION_PLACE, ATTR_STRICTFP))
            return false; /* An fcmp in its place could raise an exception. */
        *classes = mask & ANY_CLASS;
    } else if (opcode_of(function, test) == OP_FCMP && match_real(module, operand(function, test, 1), &bound)) {
        RealFormat format = float_format(module, type_of(function, operand(function, test, 1)));
        Predicate predicate = inst_at(function, test)->predicate;
        *classes = classes_allowed_by(function, format, predicate, bound);
        if (*classes & classes_allowed_by(function, format, inverse_predicate(predicate), bound))
            return false;
    } else {
        return false;
    }
    *subject = operand(function, test, 0);
    if (intrinsic_of(function, *subject) == INTRINSIC_FABS) {
        *classes &= ~(FloatClasses)NEGATIVE_CLASSES;
        *classes |= negated_classes(*classes);
        *subject = operand(function, *subject, 0);
    }
    return true;
}
