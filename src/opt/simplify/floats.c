/* Floating point that the rules cannot say: classes, narrowing, and functions that a solver does not know. */
#include "analysis/float_class.h"
#include "ir/fold.h"
#include "opt/simplify/simplifier.h"
#include "support/words.h"

static Value find_undefined_float(Simplifier *simplifier, TypeId type, Flags flags, IdSpan operands)
{
    Module *module = simplifier->module;
    RealFormat format = float_format(module, type);
    for_each (used, &operands) {
        Real real = 0;
        bool is_undef = is_undef_or_poison(module, *used);
        if (!is_undef && !match_real(module, *used, &real))
            continue;
        FloatClasses classes = is_undef ? REAL_ANY_NAN | REAL_ANY_INFINITY : real_classify(format, real);
        if (is_poison(module, *used) || classes_under_flags(classes, flags) != classes)
            return poison_constant(module, type);
        if (classes & REAL_ANY_NAN)
            return real_constant(module, type, is_undef ? real_nan(format) : real_quiet(format, real));
    }
    return NO_VALUE;
}

Value find_float_arithmetic(Simplifier *simplifier, const Operation *operation)
{
    return find_undefined_float(simplifier, operation->shape.type, operation->shape.flags, operation->operands);
}

/* Dividing by a power of two is multiplying by its reciprocal, which is exact. */
Value combine_fdiv(Simplifier *simplifier, const Operation *operation)
{
    RealFormat format = float_format(simplifier->module, operation->shape.type);
    Real divisor;
    int32_t exponent;
    if (!real_is_computable(format) || !match_real(simplifier->module, operation->b, &divisor) ||
        real_frexp(format, real_abs(format, divisor), &exponent) != real_from_double(format, 0.5))
        return NO_VALUE;
    Real reciprocal = real_binary(format, REAL_DIV, real_from_double(format, 1), divisor);
    if ((real_classify(format, divisor) | real_classify(format, reciprocal)) & ~REAL_ANY_NORMAL)
        return NO_VALUE;
    return build_binary(&simplifier->builder, OP_FMUL, operation->shape.flags, operation->a,
                        real_constant(simplifier->module, operation->shape.type, reciprocal));
}

/* ---- Intrinsics ---- */

static Value find_class_test(Simplifier *simplifier, const Operation *operation)
{
    uint64_t tested = 0;
    match_int(simplifier->module, operation->b, &tested);
    FloatClasses possible = possible_classes(simplifier->query, operation->a);
    if (possible & tested && possible & ~tested)
        return NO_VALUE;
    return int_constant(simplifier->module, operation->shape.type, (possible & tested) != 0);
}

static Intrinsic inverse_function(Intrinsic intrinsic)
{
    static const Intrinsic pairs[] = {INTRINSIC_EXP,  INTRINSIC_LOG,   INTRINSIC_EXP2,
                                      INTRINSIC_LOG2, INTRINSIC_EXP10, INTRINSIC_LOG10};
    for (uint32_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i] == intrinsic)
            return pairs[i ^ 1];
    return NOT_INTRINSIC;
}

static bool is_real(const Simplifier *simplifier, Value value, double wanted)
{
    Real real;
    return match_real(simplifier->module, value, &real) &&
           real == real_from_double(float_format(simplifier->module, type_of(simplifier->function, value)), wanted);
}

static Value find_inverse_application(const Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Intrinsic inner = intrinsic_of(function, operation->a);
    if (!(operation->shape.flags & FLAG_REASSOC) || !inner)
        return NO_VALUE;
    if (inner == inverse_function(operation->intrinsic))
        return operand(function, operation->a, 0);
    double base = operation->intrinsic == INTRINSIC_LOG2 ? 2 : operation->intrinsic == INTRINSIC_LOG10 ? 10 : 0;
    return inner == INTRINSIC_POW && base != 0 && is_real(simplifier, operand(function, operation->a, 0), base)
               ? operand(function, operation->a, 1)
               : NO_VALUE;
}

/* One of the constrained forms of arithmetic. Its last arguments say how it rounds, and whether exceptions matter. */
static Value find_constrained(Simplifier *simplifier, const Operation *operation, Opcode opcode)
{
    Module *module = simplifier->module;
    IdSpan operands = {operation->operands.items, operation->operands.count - 2};
    Text rounding = metadata_text(module, constant_at(module, operation->operands.items[operands.count])->detail);
    Text exceptions = metadata_text(module, constant_at(module, operation->operands.items[operands.count + 1])->detail);
    bool is_default = text_is(rounding, "round.tonearest") && text_is(exceptions, "fpexcept.ignore");
    for_each (used, &operands)
        if (is_poison(module, *used))
            return *used;
    if (!is_default)
        return NO_VALUE;
    if (opcode == OP_CALL)
        return find_undefined_float(simplifier, operation->shape.type, operation->shape.flags, operands);
    return find_like(simplifier,
                     &(Inst){.opcode = opcode, .flags = operation->shape.flags, .type = operation->shape.type},
                     operands);
}

Value find_strict_intrinsic(Simplifier *simplifier, const Operation *operation, Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FADD: return find_constrained(simplifier, operation, OP_FADD);
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FSUB: return find_constrained(simplifier, operation, OP_FSUB);
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FMUL: return find_constrained(simplifier, operation, OP_FMUL);
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FDIV: return find_constrained(simplifier, operation, OP_FDIV);
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FREM: return find_constrained(simplifier, operation, OP_FREM);
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FMA: return find_constrained(simplifier, operation, OP_CALL);
    case INTRINSIC_IS_FPCLASS: return find_class_test(simplifier, operation);
    default: return NO_VALUE;
    }
}

/* What becomes of a subnormal. The attribute gives the mode for results and then, if it differs, for operands. */
static Value find_flushed(const Simplifier *simplifier, const Operation *operation, bool is_negative)
{
    Module *module = simplifier->module;
    RealFormat format = float_format(module, operation->shape.type);
    AttributeSetId set = attributes_at(module, simplifier->function->global->attributes, FUNCTION_PLACE);
    Text operands = string_attribute(module, set, TEXT("denormal-fp-math-f32"));
    if (format != REAL_FLOAT || !operands.length)
        operands = string_attribute(module, set, TEXT("denormal-fp-math"));
    Text results = take_until(&operands, ',');
    Text mode = operands.length && !text_is(operands, "ieee") ? operands : results;
    if (!mode.length || text_is(mode, "ieee"))
        return operation->a;
    if (text_is(mode, "dynamic"))
        return NO_VALUE;
    return real_constant(module, operation->shape.type,
                         real_zero(format, is_negative && text_is(mode, "preserve-sign")));
}

static Value find_canonical(const Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    Real real;
    if (is_undef_or_poison(module, operation->a))
        return is_poison(module, operation->a) ? operation->a : zero_constant(module, operation->shape.type);
    if (!match_real(module, operation->a, &real))
        return intrinsic_of(simplifier->function, operation->a) == INTRINSIC_CANONICALIZE ? operation->a : NO_VALUE;
    RealFormat format = float_format(module, operation->shape.type);
    RealClass class = real_classify(format, real);
    if (class & REAL_ANY_ZERO)
        return real_constant(module, operation->shape.type, real_zero(format, real_sign(format, real)));
    if (class & REAL_ANY_NAN || format == REAL_X86_FP80 || !real_is_computable(format))
        return NO_VALUE;
    return class & REAL_ANY_SUBNORMAL ? find_flushed(simplifier, operation, real_sign(format, real)) : operation->a;
}

Value find_float_intrinsic(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    TypeId type = operation->shape.type;
    switch (operation->intrinsic) {
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD: return find_float_arithmetic(simplifier, operation);
    case INTRINSIC_CANONICALIZE: return find_canonical(simplifier, operation);
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_MINIMUM:
    case INTRINSIC_MAXIMUM: return is_undef_or_poison(module, operation->b) ? operation->a : NO_VALUE;
    case INTRINSIC_POW:
        if (is_real(simplifier, operation->a, 1) || is_real(simplifier, operation->b, 0) ||
            is_real(simplifier, operation->b, -0.0))
            return real_constant(module, type, real_from_double(float_format(module, type), 1));
        return is_real(simplifier, operation->b, 1) ? operation->a : NO_VALUE;
    case INTRINSIC_POWI:
        if (is_zero(module, operation->b))
            return real_constant(module, type, real_from_double(float_format(module, type), 1));
        return is_splat_of(module, operation->b, 1) ? operation->a : NO_VALUE;
    case INTRINSIC_LDEXP: return is_zero(module, operation->b) ? operation->a : NO_VALUE;
    default: return inverse_function(operation->intrinsic) ? find_inverse_application(simplifier, operation) : NO_VALUE;
    }
}

static Value build_float_operation(Simplifier *simplifier, const Operation *model, Opcode opcode, IdSpan operands)
{
    return build(&simplifier->builder, (Inst){.opcode = opcode, .flags = model->shape.flags, .type = model->shape.type},
                 operands, NO_IDS);
}

static Value combine_class_test(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Value subject = operation->a;
    FloatClasses classes = 0;
    match_class_test(function, operation->inst, &subject, &classes);
    if (opcode_of(function, subject) == OP_FNEG)
        subject = operand(function, subject, 0), classes = negated_classes(classes);
    return build_class_test(simplifier, subject, classes, subject != operation->a);
}

/* The function ignores the sign of its first argument, though the argument's attributes may not. */
static Value combine_even_function(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value call = operation->inst, argument = operation->a;
    Intrinsic inner = intrinsic_of(function, argument);
    if (opcode_of(function, argument) != OP_FNEG && inner != INTRINSIC_FABS && inner != INTRINSIC_COPYSIGN)
        return NO_VALUE;
    set_call_attributes(function, call,
                        list_without(function->module, signature_of(function, call)->attributes, 0, ATTR_NOFPCLASS));
    return change_operand(simplifier, call, 0, operand(function, argument, 0));
}

Value combine_float_intrinsic(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    Value a = operation->a, b = operation->b;
    uint64_t power = 1;
    switch (operation->intrinsic) {
    case INTRINSIC_IS_FPCLASS: return combine_class_test(simplifier, operation);
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD:
        if (is_real(simplifier, b, 1))
            return build_float_operation(simplifier, operation, OP_FADD, IDS(a, operation->c));
        return is_real(simplifier, b, -1) ? build_float_operation(simplifier, operation, OP_FSUB, IDS(operation->c, a))
                                          : NO_VALUE;
    case INTRINSIC_POW:
    case INTRINSIC_POWI:
        match_int(module, b, &power);
        if (power == 2 || is_real(simplifier, b, 2))
            return build_float_operation(simplifier, operation, OP_FMUL, IDS(a, a));
        if (is_all_ones(module, b) || is_real(simplifier, b, -1))
            return build_float_operation(
                simplifier, operation, OP_FDIV,
                IDS(real_constant(module, operation->shape.type,
                                  real_from_double(float_format(module, operation->shape.type), 1)),
                    a));
        if (power % 2)
            return NO_VALUE;
        /* FALLTHRU */
    case INTRINSIC_COS:
    case INTRINSIC_COSH: return combine_even_function(simplifier, operation);
    default: return NO_VALUE;
    }
}

/* ---- Precision ---- */

static uint32_t precision_of(const Module *module, TypeId type)
{
    return real_is_computable(float_format(module, type)) ? real_precision(float_format(module, type)) : 0;
}

/* Whether every value of one format is a value of the other. */
static bool format_fits(const Module *module, TypeId inner, TypeId outer)
{
    return precision_of(module, inner) && precision_of(module, inner) <= precision_of(module, outer) &&
           real_max_exponent(float_format(module, inner)) <= real_max_exponent(float_format(module, outer));
}

/* Whether a sitofp or uitofp would be exact in `type`. */
static bool converts_exactly(const Simplifier *simplifier, Value conversion, TypeId type)
{
    const Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, conversion);
    if (opcode != OP_SITOFP && opcode != OP_UITOFP)
        return false;
    Value integer = operand(function, conversion, 0);
    uint32_t spare = opcode == OP_SITOFP ? known_sign_bits(simplifier->query, integer)
                                         : known_leading_zeros(known_bits(simplifier->query, integer));
    return precision_of(function->module, type) &&
           integer_width(function->module, type_of(function, integer)) - spare <= precision_of(function->module, type);
}

static Value build_float_resize(Simplifier *simplifier, Value value, TypeId type)
{
    bool widens = format_fits(simplifier->module, type_of(simplifier->function, value), type);
    return build_cast(&simplifier->builder, widens ? OP_FPEXT : OP_FPTRUNC, value, type);
}

/* What was extended to give `value`, if `type` holds that exactly; a constant is given in `type`. */
static Value narrow_source(Simplifier *simplifier, Value value, TypeId type)
{
    const Function *function = simplifier->function;
    if (opcode_of(function, value) == OP_FPEXT)
        return format_fits(function->module, type_of(function, operand(function, value, 0)), type)
                   ? operand(function, value, 0)
                   : NO_VALUE;
    if (!is_constant(value))
        return NO_VALUE;
    Value narrow = find_like(simplifier, &(Inst){.opcode = OP_FPTRUNC, .type = type}, IDS(value));
    return narrow && find_like(simplifier, &(Inst){.opcode = OP_FPEXT, .type = type_of(function, value)},
                               IDS(narrow)) == value
               ? narrow
               : NO_VALUE;
}

/* Rounding twice is harmless if the wider format has more than twice the digits. */
static Value combine_narrowed_arithmetic(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value wide = operation->a;
    TypeId type = operation->shape.type;
    Inst shape = *inst_at(function, wide);
    if (!has_one_use(function, wide) || !precision_of(function->module, type) ||
        precision_of(function->module, shape.type) < 2 * precision_of(function->module, type) + 2 ||
        scalar_type(function->module, type) == BFLOAT_TYPE)
        return NO_VALUE;
    Value left = narrow_source(simplifier, operand(function, wide, 0), type),
          right = narrow_source(simplifier, operand(function, wide, 1), type);
    if (!left || !right)
        return NO_VALUE;
    left = build_float_resize(simplifier, left, type), right = build_float_resize(simplifier, right, type);
    return build_binary(&simplifier->builder, shape.opcode, shape.flags & (operation->shape.flags | (Flags)~FLAG_NINF),
                        left, right);
}

Value combine_float_cast(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Builder *builder = &simplifier->builder;
    Opcode opcode = operation->shape.opcode, inner = opcode_of(function, operation->a);
    TypeId type = operation->shape.type;
    if (inner == OP_ERASED || inner == OP_ARGUMENT || !inst_at(function, operation->a)->operand_count ||
        may_flush_subnormals(function))
        return NO_VALUE;
    Value source = operand(function, operation->a, 0), narrow;
    bool is_to_integer = opcode == OP_FPTOSI || opcode == OP_FPTOUI;
    if (converts_exactly(simplifier, operation->a, type_of(function, operation->a)))
        return is_to_integer ? build_resize(builder, source, type, inner == OP_SITOFP)
                             : build_cast(builder, inner, source, type);
    if (is_to_integer)
        return inner == OP_FPEXT || intrinsic_of(function, operation->a) == INTRINSIC_TRUNC
                   ? change_operand(simplifier, operation->inst, 0, source)
                   : NO_VALUE;
    if (inner == OP_FPEXT && (format_fits(function->module, type_of(function, source), type) ||
                              format_fits(function->module, type, type_of(function, source))))
        return build_float_resize(simplifier, source, type);
    if (opcode == OP_FPEXT)
        return NO_VALUE;
    if (inner >= OP_FADD && inner <= OP_FREM)
        return combine_narrowed_arithmetic(simplifier, operation);
    Intrinsic intrinsic = intrinsic_of(function, operation->a);
    if ((inner != OP_FNEG && intrinsic != INTRINSIC_FABS && !is_rounding_intrinsic(intrinsic)) ||
        !has_one_use(function, operation->a) || !(narrow = narrow_source(simplifier, source, type)))
        return NO_VALUE;
    narrow = build_float_resize(simplifier, narrow, type);
    return intrinsic ? build_intrinsic(builder, intrinsic, type, IDS(narrow))
                     : build_float_operation(simplifier, operation, OP_FNEG, IDS(narrow));
}

/* ---- Comparisons ---- */

/* A converted integer compares with a constant as the integer does, unless rounding could carry it across. */
static Value combine_integer_comparison(Simplifier *simplifier, const Operation *operation, Real bound)
{
    const Function *function = simplifier->function;
    Value integer = operand(function, operation->a, 0);
    TypeId type = type_of(function, operation->a);
    RealFormat format = float_format(function->module, type);
    bool is_signed = opcode_of(function, operation->a) == OP_SITOFP;
    uint32_t width = range_width(function->module, type_of(function, integer));
    Real limit = real_ldexp(format, real_from_double(format, 1), real_precision(format));
    Real floor = real_round(format, bound, REAL_DOWNWARD);
    Wide whole;
    if (!width || real_is_nan(format, bound) ||
        (real_compare(format, real_abs(format, bound), limit) != REAL_LESS &&
         !converts_exactly(simplifier, operation->a, type)))
        return NO_VALUE;
    unsigned accepted = operation->shape.predicate & FCMP_ORD;
    if (!real_to_integer(NULL, format, floor, width, is_signed, &whole))
        return int_constant(function->module, operation->shape.type,
                            (accepted & (real_sign(format, bound) ? REAL_GREATER : REAL_LESS)) != 0);
    if (real_compare(format, floor, bound) != REAL_EQUAL)
        accepted = (accepted & REAL_GREATER) | (accepted & REAL_LESS ? REAL_LESS | REAL_EQUAL : 0);
    return build_order_test(simplifier, accepted, is_signed, integer,
                            wide_constant(function->module, type_of(function, integer), whole));
}

Value combine_fcmp(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value left = operation->a, right, subject;
    Opcode opcode = opcode_of(function, left);
    FloatClasses classes;
    Real bound;
    if (!precision_of(function->module, type_of(function, left)))
        return NO_VALUE;
    if ((opcode == OP_SITOFP || opcode == OP_UITOFP) && match_real(function->module, operation->b, &bound))
        return combine_integer_comparison(simplifier, operation, bound);
    if (opcode == OP_FPEXT && !may_flush_subnormals(function)) {
        left = operand(function, left, 0);
        if ((right = narrow_source(simplifier, operation->b, type_of(function, left))))
            return build(&simplifier->builder, operation->shape,
                         IDS(left, build_float_resize(simplifier, right, type_of(function, left))), NO_IDS);
    }
    if (intrinsic_of(function, left) == INTRINSIC_FABS &&
        match_class_test(function, operation->inst, &subject, &classes))
        return build_class_test(simplifier, subject, classes, false);
    return NO_VALUE;
}
