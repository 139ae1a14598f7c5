/* Floating-point operations that take several instructions. The machine's reciprocal, square root, exponential and
 * logarithm are good to about one unit in the last place and flush subnormals, so operands are scaled into range, and
 * results are refined unless flags or !fpmath allow the error. */
#include "analysis/float_class.h"
#include "target/gcn/prepare/lowerings.h"
#include "target/gcn/traits.h"
#include <math.h>

enum { CLASS_ZERO_OR_POSITIVE_INFINITY = 0x260 };

Value float_number(Legalizer *legalizer, TypeId type, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return convert(legalizer, OP_FPTRUNC, number_constant(legalizer->module, DOUBLE_TYPE, &bits), type);
}

static Value negative(Legalizer *legalizer, Value value)
{
    return build(&legalizer->builder, (Inst){.opcode = OP_FNEG, .type = value_type(legalizer, value)}, IDS(value),
                 NO_IDS);
}

static Value times(Legalizer *legalizer, Value value, double factor)
{
    return binary(legalizer, OP_FMUL, value, float_like(legalizer, value, factor));
}

static Value word(Legalizer *legalizer, int32_t number)
{
    return signed_constant(legalizer->module, I32_TYPE, number);
}

static Value scaled_by(Legalizer *legalizer, Value value, Value exponent)
{
    return apply(legalizer, INTRINSIC_LDEXP, IDS(value, exponent));
}

static Value scaled_if(Legalizer *legalizer, Value condition, Value value, int32_t exponent)
{
    return scaled_by(legalizer, value, choose(legalizer, condition, word(legalizer, exponent), word(legalizer, 0)));
}

static Value is_below(Legalizer *legalizer, Value value, double bound)
{
    return compare(legalizer, FCMP_OLT, value, float_like(legalizer, value, bound));
}

/* c - a * b, rounded once. */
static Value residue(Legalizer *legalizer, Value a, Value b, Value c)
{
    return multiply_add(legalizer, negative(legalizer, a), b, c);
}

static bool may_approximate(const Legalizer *legalizer, Value inst)
{
    return has_flags(legalizer->function, inst, FLAG_AFN);
}

/* In units in the last place. */
static float allowed_error(const Legalizer *legalizer, Value inst)
{
    MetadataId node = attachment_of(legalizer->function, inst, ATTACH_FPMATH);
    Value limit = node ? metadata_value(legalizer->module, metadata_operand(legalizer->module, node, 0)) : NO_VALUE;
    float error = 0;
    if (limit)
        memcpy(&error, &constant_at(legalizer->module, limit)->bits, sizeof error);
    return error;
}

/* ---- Division ---- */

static Value exponent_of(Legalizer *legalizer, Value value)
{
    return build_intrinsic(&legalizer->builder, INTRINSIC_AMDGCN_FREXP_EXP, I32_TYPE, IDS(value));
}

/* Splits a float into a fraction, which is returned, and an exponent. */
static Value fraction_of(Legalizer *legalizer, Value value, Value *exponent)
{
    float number = 0;
    if (is_constant_kind(legalizer->module, value, CONSTANT_FLOAT))
        memcpy(&number, &constant_at(legalizer->module, value)->bits, sizeof number);
    if (!isnormal(number)) {
        *exponent = exponent_of(legalizer, value);
        return apply(legalizer, INTRINSIC_AMDGCN_FREXP_MANT, IDS(value));
    }
    int power;
    Value fraction = float_like(legalizer, value, frexpf(number, &power));
    *exponent = word(legalizer, power);
    return fraction;
}

static Value divide_roughly(Legalizer *legalizer, Value dividend, Value divisor)
{
    Value one = float_like(legalizer, dividend, 1), bottom_exponent, top_exponent = word(legalizer, 0);
    Value bottom = fraction_of(legalizer, divisor, &bottom_exponent);
    Value quotient = is_constant(bottom) ? binary(legalizer, OP_FDIV, one, bottom)
                                         : apply(legalizer, INTRINSIC_AMDGCN_RCP, IDS(bottom));
    if (dividend != one)
        quotient = binary(legalizer, OP_FMUL, fraction_of(legalizer, dividend, &top_exponent), quotient);
    return scaled_by(legalizer, quotient, binary(legalizer, OP_SUB, top_exponent, bottom_exponent));
}

static Value scale_for_division(Legalizer *legalizer, Value dividend, Value divisor, Value gives_dividend)
{
    TypeId pair = struct_type(legalizer->module, IDS(value_type(legalizer, dividend), I1_TYPE), false);
    return build_intrinsic(&legalizer->builder, INTRINSIC_AMDGCN_DIV_SCALE, pair,
                           IDS(dividend, divisor, gives_dividend));
}

static Value divide_exactly(Legalizer *legalizer, Value dividend, Value divisor)
{
    Builder *builder = &legalizer->builder;
    bool is_double = value_type(legalizer, dividend) == DOUBLE_TYPE;
    Value bottom = build_extract_value(builder, scale_for_division(legalizer, dividend, divisor, FALSE_VALUE), 0);
    Value inverse = apply(legalizer, INTRINSIC_AMDGCN_RCP, IDS(bottom));
    for (uint32_t steps = is_double ? 2 : 1; steps > 0; steps--)
        inverse = multiply_add(legalizer, residue(legalizer, bottom, inverse, float_like(legalizer, bottom, 1)),
                               inverse, inverse);
    Value scaled = scale_for_division(legalizer, dividend, divisor, TRUE_VALUE),
          top = build_extract_value(builder, scaled, 0);
    Value quotient = binary(legalizer, OP_FMUL, top, inverse);
    if (!is_double)
        quotient = multiply_add(legalizer, residue(legalizer, bottom, quotient, top), inverse, quotient);
    Value error = residue(legalizer, bottom, quotient, top);
    quotient = apply(legalizer, INTRINSIC_AMDGCN_DIV_FMAS,
                     IDS(error, inverse, quotient, build_extract_value(builder, scaled, 1)));
    return apply(legalizer, INTRINSIC_AMDGCN_DIV_FIXUP, IDS(quotient, divisor, dividend));
}

/* Computes a half as a float, or a float as a double. That has over twice the digits, so rounding twice is harmless. */
static Value at_next_size(Legalizer *legalizer, Value inst, TypeId narrow)
{
    TypeId wide = narrow == HALF_TYPE ? FLOAT_TYPE : DOUBLE_TYPE;
    IdSpan inputs = inputs_of(legalizer, inst);
    for (uint32_t i = 0; i < inputs.count; i++)
        if (value_type(legalizer, inputs.items[i]) == narrow)
            ((Value *)inputs.items)[i] = convert(legalizer, OP_FPEXT, inputs.items[i], wide);
    if (value_type(legalizer, inst) != narrow)
        return rebuild(legalizer, inst, value_type(legalizer, inst), inputs);
    return convert(legalizer, OP_FPTRUNC, rebuild(legalizer, inst, wide, inputs), narrow);
}

/* The exact quotient and root of floats depend on residues that may be subnormal. */
static bool may_flush_floats(const Legalizer *legalizer)
{
    Text mode = denormal_setting(legalizer->module, legalizer->function->global, true);
    return mode.length && !text_is(mode, "ieee") && !text_is(mode, "ieee,ieee");
}

static Value lower_division(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst);
    Value dividend = input(legalizer, inst, 0), divisor = input(legalizer, inst, 1);
    if (type != DOUBLE_TYPE && may_approximate(legalizer, inst))
        return binary(legalizer, OP_FMUL, dividend, apply(legalizer, INTRINSIC_AMDGCN_RCP, IDS(divisor)));
    if (type == HALF_TYPE)
        return at_next_size(legalizer, inst, HALF_TYPE);
    if (type == FLOAT_TYPE && allowed_error(legalizer, inst) >= 2.5f)
        return divide_roughly(legalizer, dividend, divisor);
    if (type == FLOAT_TYPE && may_flush_floats(legalizer))
        return at_next_size(legalizer, inst, FLOAT_TYPE);
    return divide_exactly(legalizer, dividend, divisor);
}

/* Takes away the largest multiple of the divisor by a power of two that fits, which is exact, until none does. */
static Value lower_remainder(Legalizer *legalizer, Value inst)
{
    Value dividend = input(legalizer, inst, 0), start = apply(legalizer, INTRINSIC_FABS, IDS(dividend));
    Value divisor = apply(legalizer, INTRINSIC_FABS, IDS(input(legalizer, inst, 1)));
    Value is_valid = binary(legalizer, OP_AND, is_below(legalizer, start, INFINITY),
                            compare(legalizer, FCMP_OGT, divisor, float_like(legalizer, divisor, 0)));
    start = choose(legalizer, is_valid, start, float_like(legalizer, start, NAN));
    Region loop = begin_loop(legalizer);
    Value rest = loop_variable(legalizer, loop, start);
    Value distance = binary(legalizer, OP_SUB, exponent_of(legalizer, rest), exponent_of(legalizer, divisor));
    Value multiple = scaled_by(legalizer, divisor, distance),
          smaller = scaled_by(legalizer, divisor, binary_with(legalizer, OP_ADD, distance, -1));
    multiple = choose(legalizer, compare(legalizer, FCMP_OGT, multiple, rest), smaller, multiple);
    Value next = choose(legalizer, compare(legalizer, FCMP_OGE, rest, divisor),
                        binary(legalizer, OP_FSUB, rest, multiple), rest);
    set_next_value(legalizer, rest, next);
    end_loop(legalizer, loop, compare(legalizer, FCMP_OGE, next, divisor));
    return apply(legalizer, INTRINSIC_COPYSIGN, IDS(next, dividend));
}

/* ---- Square roots ---- */

static Value neighbour(Legalizer *legalizer, Value value, int64_t step)
{
    return convert(legalizer, OP_BITCAST,
                   binary_with(legalizer, OP_ADD, convert(legalizer, OP_BITCAST, value, I32_TYPE), step), FLOAT_TYPE);
}

/* The answer is the machine's, or a neighbour: the residues say which. */
static Value float_root(Legalizer *legalizer, Value square)
{
    Value root = apply(legalizer, INTRINSIC_AMDGCN_SQRT, IDS(square)), zero = float_like(legalizer, square, 0);
    Value below = neighbour(legalizer, root, -1);
    Value result =
        choose(legalizer, compare(legalizer, FCMP_OLE, residue(legalizer, below, root, square), zero), below, root);
    Value above = neighbour(legalizer, root, 1);
    return choose(legalizer, compare(legalizer, FCMP_OGT, residue(legalizer, above, root, square), zero), above,
                  result);
}

/* Goldschmidt's iteration, on the root and on half its reciprocal. */
static Value double_root(Legalizer *legalizer, Value square)
{
    Value inverse = apply(legalizer, INTRINSIC_AMDGCN_RSQ, IDS(square));
    Value root = binary(legalizer, OP_FMUL, square, inverse), half = times(legalizer, inverse, 0.5);
    Value error = residue(legalizer, half, root, float_like(legalizer, square, 0.5));
    root = multiply_add(legalizer, root, error, root);
    half = multiply_add(legalizer, half, error, half);
    for (uint32_t step = 0; step < 2; step++)
        root = multiply_add(legalizer, residue(legalizer, root, root, square), half, root);
    return root;
}

static Value lower_root(Legalizer *legalizer, Value inst)
{
    Value square = input(legalizer, inst, 0);
    bool is_double = value_type(legalizer, inst) == DOUBLE_TYPE;
    if (value_type(legalizer, inst) == HALF_TYPE || (!is_double && may_approximate(legalizer, inst)))
        return apply(legalizer, INTRINSIC_AMDGCN_SQRT, IDS(square));
    bool is_rough = !is_double && allowed_error(legalizer, inst) >= 1;
    if (!is_double && !is_rough && may_flush_floats(legalizer))
        return at_next_size(legalizer, inst, FLOAT_TYPE);
    int32_t scale = is_double ? 256 : 32;
    Value is_tiny = is_below(legalizer, square, is_double ? 0x1p-767 : is_rough ? 0x1p-126 : 0x1p-96);
    square = scaled_if(legalizer, is_tiny, square, scale);
    Value root = is_rough    ? apply(legalizer, INTRINSIC_AMDGCN_SQRT, IDS(square))
                 : is_double ? double_root(legalizer, square)
                             : float_root(legalizer, square);
    root = scaled_if(legalizer, is_tiny, root, -scale / 2);
    if (is_rough)
        return root;
    Value is_own_root = build_intrinsic(&legalizer->builder, INTRINSIC_AMDGCN_CLASS, I1_TYPE,
                                        IDS(square, word(legalizer, CLASS_ZERO_OR_POSITIVE_INFINITY)));
    return choose(legalizer, is_own_root, square, root);
}

/* ---- Exponentials and logarithms, of floats ---- */

static Value number_if(Legalizer *legalizer, Value condition, double number)
{
    return choose(legalizer, condition, float_number(legalizer, FLOAT_TYPE, number),
                  float_number(legalizer, FLOAT_TYPE, 0));
}

static Value power_of_two(Legalizer *legalizer, Value exponent)
{
    Value is_tiny = is_below(legalizer, exponent, -126);
    Value raised = binary(legalizer, OP_FADD, exponent, number_if(legalizer, is_tiny, 64));
    return scaled_if(legalizer, is_tiny, apply(legalizer, INTRINSIC_AMDGCN_EXP2, IDS(raised)), -64);
}

/* What `product`, which is `value` times the factor rounded down to a float, leaves out of the true product. */
static Value product_error(Legalizer *legalizer, Value value, double factor, Value *product)
{
    float head = (float)factor > factor ? nextafterf((float)factor, 0) : (float)factor;
    *product = times(legalizer, value, head);
    Value error = multiply_add(legalizer, value, float_like(legalizer, value, head), negative(legalizer, *product));
    return multiply_add(legalizer, value, float_like(legalizer, value, factor - head), error);
}

static Value power_of(Legalizer *legalizer, Value exponent, double log2_of_base)
{
    Value product, error = product_error(legalizer, exponent, log2_of_base, &product);
    Value whole = apply(legalizer, INTRINSIC_ROUNDEVEN, IDS(product));
    Value fraction = binary(legalizer, OP_FADD, binary(legalizer, OP_FSUB, product, whole), error);
    Value power = apply(legalizer, INTRINSIC_AMDGCN_EXP2, IDS(fraction));
    power = scaled_by(legalizer, power, convert(legalizer, OP_FPTOSI, whole, I32_TYPE));
    power =
        choose(legalizer, is_below(legalizer, exponent, -149 / log2_of_base), float_like(legalizer, power, 0), power);
    Value overflows = compare(legalizer, FCMP_OGT, exponent, float_like(legalizer, exponent, 128 / log2_of_base));
    return choose(legalizer, overflows, float_like(legalizer, power, INFINITY), power);
}

static Value logarithm(Legalizer *legalizer, Value value, double of_two)
{
    Value is_tiny = is_below(legalizer, value, 0x1p-126);
    Value result = apply(legalizer, INTRINSIC_AMDGCN_LOG, IDS(scaled_if(legalizer, is_tiny, value, 32)));
    if (of_two != 1) {
        Value product, error = product_error(legalizer, result, of_two, &product);
        Value is_finite = is_below(legalizer, apply(legalizer, INTRINSIC_FABS, IDS(result)), INFINITY);
        result = choose(legalizer, is_finite, binary(legalizer, OP_FADD, product, error), result);
    }
    return binary(legalizer, OP_FSUB, result, number_if(legalizer, is_tiny, 32 * of_two));
}

static Value lower_transcendental(Legalizer *legalizer, Value inst, Intrinsic intrinsic)
{
    Value value = input(legalizer, inst, 0);
    if (value_type(legalizer, inst) != FLOAT_TYPE)
        return value_type(legalizer, inst) == HALF_TYPE ? at_next_size(legalizer, inst, HALF_TYPE) : NO_VALUE;
    switch (intrinsic) {
    case INTRINSIC_EXP2: return power_of_two(legalizer, value);
    case INTRINSIC_EXP: return power_of(legalizer, value, M_LOG2E);
    case INTRINSIC_EXP10: return power_of(legalizer, value, M_LN10 / M_LN2);
    case INTRINSIC_LOG2: return logarithm(legalizer, value, 1);
    case INTRINSIC_LOG: return logarithm(legalizer, value, M_LN2);
    case INTRINSIC_LOG10: return logarithm(legalizer, value, M_LN2 / M_LN10);
    default: /* The machine counts in whole turns. */
        return apply(legalizer, intrinsic == INTRINSIC_SIN ? INTRINSIC_AMDGCN_SIN : INTRINSIC_AMDGCN_COS,
                     IDS(times(legalizer, value, 0.5 * M_1_PI)));
    }
}

static Value lower_frexp(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst);
    Value value = input(legalizer, inst, 0), result = poison_constant(legalizer->module, type);
    Value wide = value_type(legalizer, value) == HALF_TYPE ? convert(legalizer, OP_FPEXT, value, FLOAT_TYPE) : value;
    Value exponent = resize(legalizer, exponent_of(legalizer, wide), element_type(legalizer->module, type, 1), true);
    result =
        build_insert_value(&legalizer->builder, result, apply(legalizer, INTRINSIC_AMDGCN_FREXP_MANT, IDS(value)), 0);
    return build_insert_value(&legalizer->builder, result, exponent, 1);
}

/* Adding a half before truncating would round twice. */
static Value lower_round(Legalizer *legalizer, Value value)
{
    Value whole = apply(legalizer, INTRINSIC_TRUNC, IDS(value));
    Value rest = apply(legalizer, INTRINSIC_FABS, IDS(binary(legalizer, OP_FSUB, value, whole)));
    Value step = choose(legalizer, compare(legalizer, FCMP_OGE, rest, float_like(legalizer, value, 0.5)),
                        float_like(legalizer, value, 1), float_like(legalizer, value, 0));
    return binary(legalizer, OP_FADD, whole, apply(legalizer, INTRINSIC_COPYSIGN, IDS(step, value)));
}

static Value quieted(Legalizer *legalizer, Value value)
{
    const Function *function = legalizer->function;
    Opcode opcode = opcode_of(function, value);
    Intrinsic intrinsic = intrinsic_of(function, value);
    bool is_computed = opcode_info[opcode].form == FORM_FLOAT_BINARY ||
                       (is_cast_opcode(opcode) && opcode != OP_BITCAST) || intrinsic == INTRINSIC_FMULADD ||
                       intrinsic == INTRINSIC_FMA || intrinsic == INTRINSIC_MINNUM || intrinsic == INTRINSIC_MAXNUM;
    return is_computed || (is_constant(value) && !(possible_classes(anywhere_in(function), value) & REAL_ANY_NAN))
               ? value
               : apply(legalizer, INTRINSIC_CANONICALIZE, IDS(value));
}

/* The machine's minimum gives NaN for a signalling NaN, where these must give the other operand. */
static Value lower_extreme(Legalizer *legalizer, Value inst, Intrinsic native)
{
    Value operands[2];
    for (uint32_t i = 0; i < 2; i++)
        operands[i] = has_flags(legalizer->function, inst, FLAG_NNAN) ? input(legalizer, inst, i)
                                                                      : quieted(legalizer, input(legalizer, inst, i));
    return apply(legalizer, native, (IdSpan){operands, 2});
}

Value gcn_lower_float_intrinsic(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    switch (intrinsic) {
    case INTRINSIC_SQRT: return lower_root(legalizer, inst);
    case INTRINSIC_ROUND: return lower_round(legalizer, input(legalizer, inst, 0));
    case INTRINSIC_FREXP: return lower_frexp(legalizer, inst);
    case INTRINSIC_LROUND:
    case INTRINSIC_LLROUND:
        return convert(legalizer, OP_FPTOSI, lower_round(legalizer, input(legalizer, inst, 0)),
                       value_type(legalizer, inst));
    case INTRINSIC_LRINT:
    case INTRINSIC_LLRINT:
        return convert(legalizer, OP_FPTOSI, apply(legalizer, INTRINSIC_ROUNDEVEN, IDS(input(legalizer, inst, 0))),
                       value_type(legalizer, inst));
    case INTRINSIC_MINIMUMNUM: return lower_extreme(legalizer, inst, INTRINSIC_MINNUM);
    case INTRINSIC_MAXIMUMNUM: return lower_extreme(legalizer, inst, INTRINSIC_MAXNUM);
    case INTRINSIC_EXP2:
    case INTRINSIC_EXP:
    case INTRINSIC_EXP10:
    case INTRINSIC_LOG2:
    case INTRINSIC_LOG:
    case INTRINSIC_LOG10:
    case INTRINSIC_SIN:
    case INTRINSIC_COS: return lower_transcendental(legalizer, inst, intrinsic);
    case INTRINSIC_LDEXP:
        if (value_type(legalizer, inst) == HALF_TYPE)
            return at_next_size(legalizer, inst, HALF_TYPE);
        if (integer_width(legalizer->module, value_type(legalizer, input(legalizer, inst, 1))) < 32)
            return scaled_by(legalizer, input(legalizer, inst, 0),
                             resize(legalizer, input(legalizer, inst, 1), I32_TYPE, true));
        return value_type(legalizer, input(legalizer, inst, 1)) == I32_TYPE ? inst : NO_VALUE;
    case INTRINSIC_FABS:
    case INTRINSIC_COPYSIGN:
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD:
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_CANONICALIZE:
    case INTRINSIC_FLOOR:
    case INTRINSIC_CEIL:
    case INTRINSIC_TRUNC:
    case INTRINSIC_RINT:
    case INTRINSIC_NEARBYINT:
    case INTRINSIC_ROUNDEVEN:
    case INTRINSIC_IS_FPCLASS: return inst;
    default: return NO_VALUE;
    }
}

/* ---- Conversions ---- */

static Value long_to_float(Legalizer *legalizer, Value number, TypeId type, bool is_signed)
{
    if (type == DOUBLE_TYPE) {
        Value high = convert(legalizer, is_signed ? OP_SITOFP : OP_UITOFP, high_word(legalizer, number), type);
        Value low = convert(legalizer, OP_UITOFP, low_word(legalizer, number), type);
        return multiply_add(legalizer, high, float_like(legalizer, high, 0x1p32), low);
    }
    if (is_signed) {
        Value magnitude = long_to_float(
            legalizer, negate_if(legalizer, number, binary_with(legalizer, OP_ASHR, number, 63)), type, false);
        return apply(legalizer, INTRINSIC_COPYSIGN,
                     IDS(magnitude, convert(legalizer, OP_BITCAST, high_word(legalizer, number), type)));
    }
    /* The top 32 significant bits round as the whole does, if the lowest says whether any below are set. */
    Value shift = apply(legalizer, INTRINSIC_CTLZ, IDS(high_word(legalizer, number), FALSE_VALUE));
    Value normal = binary(legalizer, OP_SHL, number, resize(legalizer, shift, I64_TYPE, false));
    Value sticky = apply(legalizer, INTRINSIC_UMIN, IDS(low_word(legalizer, normal), word(legalizer, 1)));
    Value rounded = convert(legalizer, OP_UITOFP, binary(legalizer, OP_OR, high_word(legalizer, normal), sticky), type);
    return scaled_by(legalizer, rounded, binary(legalizer, OP_SUB, word(legalizer, 32), shift));
}

static Value float_to_long(Legalizer *legalizer, Value value, Opcode opcode)
{
    Value whole = apply(legalizer, INTRINSIC_TRUNC, IDS(convert(legalizer, OP_FPEXT, value, DOUBLE_TYPE)));
    Value high = apply(legalizer, INTRINSIC_FLOOR, IDS(times(legalizer, whole, 0x1p-32)));
    Value low = convert(legalizer, OP_FPTOUI,
                        multiply_add(legalizer, high, float_like(legalizer, high, -0x1p32), whole), I32_TYPE);
    return join_words(legalizer, low, convert(legalizer, opcode, high, I32_TYPE));
}

/* Rounds to a float whose last bit is set if anything was lost, so that rounding again is as good as rounding once. */
static Value rounded_to_odd(Legalizer *legalizer, Value value)
{
    Value narrow = convert(legalizer, OP_FPTRUNC, value, FLOAT_TYPE),
          back = convert(legalizer, OP_FPEXT, narrow, DOUBLE_TYPE);
    Value magnitude = apply(legalizer, INTRINSIC_FABS, IDS(value));
    Value has_grown = compare(legalizer, FCMP_OGT, apply(legalizer, INTRINSIC_FABS, IDS(back)), magnitude);
    Value bits = convert(legalizer, OP_BITCAST, narrow, I32_TYPE);
    bits = binary(legalizer, OP_SUB, bits, resize(legalizer, has_grown, I32_TYPE, false));
    bits =
        binary(legalizer, OP_OR, bits, resize(legalizer, compare(legalizer, FCMP_ONE, back, value), I32_TYPE, false));
    return convert(legalizer, OP_BITCAST, bits, FLOAT_TYPE);
}

static Value float_to_bfloat(Legalizer *legalizer, Value value)
{
    enum { QUIET_BIT = 1 << 22, BELOW_HALF = 0x7fff };
    Value bits = convert(legalizer, OP_BITCAST, value, I32_TYPE);
    Value is_odd = binary_with(legalizer, OP_AND, binary_with(legalizer, OP_LSHR, bits, 16), 1);
    Value rounded = binary(legalizer, OP_ADD, binary_with(legalizer, OP_ADD, bits, BELOW_HALF), is_odd);
    Value quiet = binary_with(legalizer, OP_OR, bits, QUIET_BIT);
    bits = binary_with(legalizer, OP_LSHR,
                       choose(legalizer, compare(legalizer, FCMP_UNO, value, value), quiet, rounded), 16);
    return convert(legalizer, OP_BITCAST, convert(legalizer, OP_TRUNC, bits, I16_TYPE), BFLOAT_TYPE);
}

static Value lower_resizing(Legalizer *legalizer, Value value, TypeId from, TypeId to)
{
    if (from == BFLOAT_TYPE) {
        Value bits = resize(legalizer, convert(legalizer, OP_BITCAST, value, I16_TYPE), I32_TYPE, false);
        return convert(legalizer, OP_FPEXT,
                       convert(legalizer, OP_BITCAST, binary_with(legalizer, OP_SHL, bits, 16), FLOAT_TYPE), to);
    }
    if (from == HALF_TYPE && to == DOUBLE_TYPE)
        return convert(legalizer, OP_FPEXT, convert(legalizer, OP_FPEXT, value, FLOAT_TYPE), to);
    if (from == DOUBLE_TYPE && to < FLOAT_TYPE)
        return convert(legalizer, OP_FPTRUNC, rounded_to_odd(legalizer, value), to);
    return from == FLOAT_TYPE && to == BFLOAT_TYPE ? float_to_bfloat(legalizer, value) : NO_VALUE;
}

Value gcn_lower_float_operation(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    Value value = input(legalizer, inst, 0);
    TypeId from = value_type(legalizer, value), to = value_type(legalizer, inst);
    if (opcode == OP_FPEXT || opcode == OP_FPTRUNC)
        return from <= DOUBLE_TYPE && to <= DOUBLE_TYPE ? lower_resizing(legalizer, value, from, to) : NO_VALUE;
    TypeId real = is_float_type(to) ? to : from;
    if (real == BFLOAT_TYPE || real > DOUBLE_TYPE)
        return NO_VALUE;
    if (opcode == OP_FDIV)
        return lower_division(legalizer, inst);
    if (real == HALF_TYPE)
        return at_next_size(legalizer, inst, HALF_TYPE);
    if (opcode == OP_FREM)
        return lower_remainder(legalizer, inst);
    if (from == I64_TYPE)
        return long_to_float(legalizer, value, to, opcode == OP_SITOFP);
    return to == I64_TYPE ? float_to_long(legalizer, value, opcode) : NO_VALUE;
}
