/* Floating-point arithmetic, conversions and bitcasts that the target lacks. Half and bfloat are computed as floats;
 * the rest goes to the compiler's runtime, or is done on the bits. */
#include "codegen/legalize/steps.h"

static bool is_computed(const Legalizer *legalizer, TypeId type)
{
    return has_type(legalizer->legality->computed, type);
}

static bool is_short_float(TypeId type)
{
    return type == HALF_TYPE || type == BFLOAT_TYPE;
}

const char *runtime_mode(TypeId type)
{
    static const char *const modes[] = {
        [HALF_TYPE] = "hf",  [BFLOAT_TYPE] = "bf", [FLOAT_TYPE] = "sf", [DOUBLE_TYPE] = "df", [X86_FP80_TYPE] = "xf",
        [FP128_TYPE] = "tf", [I32_TYPE] = "si",    [I64_TYPE] = "di",   [I128_TYPE] = "ti",
    };
    return modes[type];
}

/* ---- Arithmetic ---- */

Value compute_in_wider_float(Legalizer *legalizer, Value inst, TypeId wider)
{
    IdSpan inputs = inputs_of(legalizer, inst);
    TypeId narrow = value_type(legalizer, inputs.items[0]), type = value_type(legalizer, inst);
    for_each (used, &inputs)
        if (value_type(legalizer, *used) == narrow)
            *(Value *)used = convert(legalizer, OP_FPEXT, *used, wider);
    if (type == narrow)
        return convert(legalizer, OP_FPTRUNC, rebuild(legalizer, inst, wider, inputs), narrow);
    if (!is_aggregate_type(legalizer->module, type))
        return rebuild(legalizer, inst, type, inputs);
    TypeId second_type = element_type(legalizer->module, type, 1);
    TypeId wide_pair = struct_type(legalizer->module, IDS(wider, second_type == narrow ? wider : second_type), false);
    Value pair = rebuild(legalizer, inst, wide_pair, inputs);
    Value first = convert(legalizer, OP_FPTRUNC, build_extract_value(&legalizer->builder, pair, 0), narrow);
    return make_pair(legalizer, type, first,
                     convert(legalizer, OP_FPTRUNC, build_extract_value(&legalizer->builder, pair, 1), second_type));
}

/* Each of these functions returns a number that compares with zero as its arguments compare, and fails for a NaN. */
static Value compare_by_call(Legalizer *legalizer, Predicate predicate, Value left, Value right)
{
    static const struct {
        const char *name;
        Predicate test;
    } calls[] = {
        [FCMP_OEQ] = {"eq", ICMP_EQ},  [FCMP_OGT] = {"gt", ICMP_SGT}, [FCMP_OGE] = {"ge", ICMP_SGE},
        [FCMP_OLT] = {"lt", ICMP_SLT}, [FCMP_OLE] = {"le", ICMP_SLE}, [FCMP_ORD] = {"unord", ICMP_EQ},
    };
    if (predicate >= FCMP_UNO)
        return invert(legalizer, compare_by_call(legalizer, inverse_predicate(predicate), left, right));
    if (predicate == FCMP_ONE) {
        Value differ = compare_by_call(legalizer, FCMP_UNE, left, right);
        return binary(legalizer, OP_AND, differ, compare_by_call(legalizer, FCMP_ORD, left, right));
    }
    Text name =
        arena_format(legalizer->scratch, "__%s%s2", calls[predicate].name, runtime_mode(value_type(legalizer, left)));
    return compare_with(legalizer, calls[predicate].test,
                        call_runtime(legalizer, name.bytes, I32_TYPE, IDS(left, right)), 0);
}

static Value flip_sign(Legalizer *legalizer, Value number)
{
    Value bits = bits_of_float(legalizer, number);
    bits = binary(legalizer, OP_XOR, bits, one_bit_like(legalizer, bits, width_of(legalizer, bits) - 1));
    return convert(legalizer, OP_BITCAST, bits, value_type(legalizer, number));
}

Value lower_float_operation(Legalizer *legalizer, Value inst)
{
    static const char *const names[] = {"add", "sub", "mul", "div"};
    Inst described = *inst_at(legalizer->function, inst);
    TypeId type = value_type(legalizer, input(legalizer, inst, 0));
    if (described.opcode == OP_FCMP && (described.predicate == FCMP_FALSE || described.predicate == FCMP_TRUE))
        return described.predicate == FCMP_TRUE ? TRUE_VALUE : FALSE_VALUE;
    if (is_computed(legalizer, type) && described.opcode != OP_FREM)
        return inst;
    if (described.opcode == OP_FNEG)
        return flip_sign(legalizer, input(legalizer, inst, 0));
    if (is_short_float(type))
        return compute_in_wider_float(legalizer, inst, FLOAT_TYPE);
    IdSpan inputs = inputs_of(legalizer, inst);
    if (described.opcode == OP_FCMP)
        return compare_by_call(legalizer, described.predicate, inputs.items[0], inputs.items[1]);
    const char *name =
        described.opcode == OP_FREM
            ? math_function_name(legalizer, "fmod", type)
            : arena_format(legalizer->scratch, "__%s%s3", names[described.opcode - OP_FADD], runtime_mode(type)).bytes;
    return replace_by_runtime(legalizer, inst, name, type, inputs);
}

/* ---- Between floats ---- */

static Value convert_by_call(Legalizer *legalizer, Value inst, const char *operation, const char *suffix)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    Text name = arena_format(legalizer->scratch, "__%s%s%s%s", operation, runtime_mode(value_type(legalizer, source)),
                             runtime_mode(type), suffix);
    return replace_by_runtime(legalizer, inst, name.bytes, type, IDS(source));
}

static Value extend_float(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId from = value_type(legalizer, source), type = value_type(legalizer, inst);
    if (is_short_float(from) && type != FLOAT_TYPE)
        return convert(legalizer, OP_FPEXT, convert(legalizer, OP_FPEXT, source, FLOAT_TYPE), type);
    if (from != BFLOAT_TYPE)
        return convert_by_call(legalizer, inst, "extend", "2");
    Value bits = resize(legalizer, bits_of_float(legalizer, source), I32_TYPE, false);
    return convert(legalizer, OP_BITCAST, binary_with(legalizer, OP_SHL, bits, 16), FLOAT_TYPE);
}

/* A float that is odd unless it is exact, so that rounding it again gives what one rounding would have. */
static Value round_to_odd_float(Legalizer *legalizer, Value source)
{
    Value rounded = convert(legalizer, OP_FPTRUNC, source, FLOAT_TYPE), bits = bits_of_float(legalizer, rounded);
    Value after =
        apply(legalizer, INTRINSIC_FABS, IDS(convert(legalizer, OP_FPEXT, rounded, value_type(legalizer, source))));
    Value before = apply(legalizer, INTRINSIC_FABS, IDS(source));
    Value truncated = binary(legalizer, OP_SUB, bits,
                             resize(legalizer, compare(legalizer, FCMP_OGT, after, before), I32_TYPE, false));
    Value odd = binary(legalizer, OP_OR, truncated,
                       resize(legalizer, compare(legalizer, FCMP_ONE, after, before), I32_TYPE, false));
    return convert(legalizer, OP_BITCAST, odd, FLOAT_TYPE);
}

static Value round_to_bfloat(Legalizer *legalizer, Value source)
{
    Value bits = bits_of_float(legalizer, source), top = binary_with(legalizer, OP_LSHR, bits, 16);
    Value bias = binary_with(legalizer, OP_ADD, binary_with(legalizer, OP_AND, top, 1), 0x7fff);
    Value rounded = binary_with(legalizer, OP_LSHR, binary(legalizer, OP_ADD, bits, bias), 16);
    Value result = choose(legalizer, compare(legalizer, FCMP_UNO, source, source),
                          binary_with(legalizer, OP_OR, top, 0x40), rounded);
    return convert(legalizer, OP_BITCAST, resize(legalizer, result, I16_TYPE, false), BFLOAT_TYPE);
}

static Value truncate_float(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId from = value_type(legalizer, source), type = value_type(legalizer, inst);
    if (from != FLOAT_TYPE && (type == BFLOAT_TYPE || (type == HALF_TYPE && !legalizer->legality->has_library)))
        return convert(legalizer, OP_FPTRUNC, round_to_odd_float(legalizer, source), type);
    return type == BFLOAT_TYPE ? round_to_bfloat(legalizer, source) : convert_by_call(legalizer, inst, "trunc", "2");
}

/* ---- From integers ---- */

/* The bits below the exponent. Only x86_fp80 stores its leading one. */
static uint32_t stored_fraction_bits(RealFormat format)
{
    return real_precision(format) - (format != real_format(X86_FP80_TYPE));
}

/* For an i32 that is not negative. It stops at the greatest power that is finite. */
static Value power_of_two(Legalizer *legalizer, Value exponent, TypeId type)
{
    RealFormat format = real_format(type);
    exponent =
        apply(legalizer, INTRINSIC_UMIN, IDS(exponent, number_like(legalizer, exponent, real_max_exponent(format))));
    Value one = bits_of_float(legalizer, real_constant(legalizer->module, type, real_from_double(format, 1)));
    TypeId bits_type = integer_type(legalizer->module, real_width(format));
    Value step =
        binary_with(legalizer, OP_SHL, resize(legalizer, exponent, bits_type, false), stored_fraction_bits(format));
    return convert(legalizer, OP_BITCAST, binary(legalizer, OP_ADD, step, one), type);
}

/* Converts the leading bits, as many as `top_type` has, with the lowest set if any below were; then scales. */
static Value convert_leading_bits(Legalizer *legalizer, Value integer, bool is_signed, TypeId top_type, TypeId type)
{
    Value sign = is_signed ? sign_mask(legalizer, integer) : number_like(legalizer, integer, 0);
    Value magnitude = negate_if(legalizer, integer, sign);
    Value zeros = resize(legalizer, apply(legalizer, INTRINSIC_CTLZ, IDS(magnitude, FALSE_VALUE)), I32_TYPE, false);
    Value spare =
        number_like(legalizer, zeros, width_of(legalizer, integer) - integer_width(legalizer->module, top_type));
    Value dropped = apply(legalizer, INTRINSIC_USUB_SAT, IDS(spare, zeros));
    Value amount = resize(legalizer, dropped, value_type(legalizer, integer), false);
    Value top = binary(legalizer, OP_LSHR, magnitude, amount);
    Value is_inexact = compare(legalizer, ICMP_NE, binary(legalizer, OP_SHL, top, amount), magnitude);
    top = binary(legalizer, OP_OR, resize(legalizer, top, top_type, false),
                 resize(legalizer, is_inexact, top_type, false));
    Value result =
        binary(legalizer, OP_FMUL, convert(legalizer, OP_UITOFP, top, type), power_of_two(legalizer, dropped, type));
    Value negated = build(&legalizer->builder, (Inst){.opcode = OP_FNEG, .type = type}, IDS(result), NO_IDS);
    return choose(legalizer, resize(legalizer, sign, I1_TYPE, false), negated, result);
}

static Value convert_to_short_float(Legalizer *legalizer, Opcode opcode, Value source, TypeId type)
{
    /* The step between must be exact, unless the result is infinite anyway. */
    uint32_t width = width_of(legalizer, source);
    Value between = type == HALF_TYPE || width <= 24 ? convert(legalizer, opcode, source, FLOAT_TYPE)
                    : width <= 53 ? convert(legalizer, opcode, source, DOUBLE_TYPE)
                                  : convert_leading_bits(legalizer, source, opcode == OP_SITOFP, I32_TYPE, DOUBLE_TYPE);
    return convert(legalizer, OP_FPTRUNC, between, type);
}

/* The narrowest of i32, i64 and i128 that has so many bits; otherwise NO_TYPE. */
static TypeId convertible_integer(const Legalizer *legalizer, uint32_t width)
{
    return narrowest_integer(legalizer->module, TYPE_BIT(I32_TYPE) | TYPE_BIT(I64_TYPE) | TYPE_BIT(I128_TYPE), width);
}

static Value convert_from_integer(Legalizer *legalizer, Value inst, Opcode opcode)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst), usual = convertible_integer(legalizer, width_of(legalizer, source));
    bool is_signed = opcode == OP_SITOFP, has_library = legalizer->legality->has_library;
    if (usual && usual != value_type(legalizer, source))
        return convert(legalizer, OP_SITOFP, resize(legalizer, source, usual, is_signed), type);
    if (is_computed(legalizer, type) && is_computed(legalizer, value_type(legalizer, source)))
        return inst;
    if (is_short_float(type))
        return convert_to_short_float(legalizer, opcode, source, type);
    if (usual && has_library)
        return convert_by_call(legalizer, inst, is_signed ? "float" : "floatun", "");
    return convert_leading_bits(legalizer, source, is_signed, has_library && type > DOUBLE_TYPE ? I128_TYPE : I64_TYPE,
                                type);
}

/* A number with its top bit set is halved, keeping its lowest bit for the rounding, and doubled afterwards. */
Value expand_unsigned_to_float(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0), is_large = compare_with(legalizer, ICMP_SLT, source, 0);
    Value sticky = binary_with(legalizer, OP_AND, source, 1);
    Value half = binary(legalizer, OP_OR, binary_with(legalizer, OP_LSHR, source, 1), sticky);
    Value result =
        convert(legalizer, OP_SITOFP, choose(legalizer, is_large, half, source), value_type(legalizer, inst));
    return choose(legalizer, is_large, binary(legalizer, OP_FADD, result, result), result);
}

/* ---- To integers ---- */

/* Shifts the significand into place. The integer is at least as wide as the float. */
static Value convert_by_shifting(Legalizer *legalizer, Value source, TypeId type)
{
    RealFormat format = format_of(legalizer, source);
    uint32_t stored = stored_fraction_bits(format), point = real_precision(format) - 1;
    Value bits = bits_of_float(legalizer, source);
    Value fraction = binary(legalizer, OP_AND, bits, low_mask_like(legalizer, bits, stored));
    Value significand =
        resize(legalizer, binary(legalizer, OP_OR, fraction, one_bit_like(legalizer, bits, point)), type, false);
    Value biased = resize(legalizer, binary_with(legalizer, OP_LSHR, bits, stored), I32_TYPE, false);
    biased = binary_with(legalizer, OP_AND, biased, 2 * real_max_exponent(format) + 1);
    Value up = binary_with(legalizer, OP_SUB, biased, real_max_exponent(format) + (int64_t)point);
    Value raised = binary(legalizer, OP_SHL, significand, resize(legalizer, up, type, false));
    Value down = apply(legalizer, INTRINSIC_UMIN, IDS(negate(legalizer, up), number_like(legalizer, up, point + 1)));
    Value lowered = binary(legalizer, OP_LSHR, significand, resize(legalizer, down, type, false));
    Value magnitude = choose(legalizer, compare_with(legalizer, ICMP_SLT, up, 0), lowered, raised);
    return negate_if(legalizer, magnitude, resize(legalizer, sign_mask(legalizer, bits), type, true));
}

static Value convert_to_integer(Legalizer *legalizer, Value inst, Opcode opcode)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst), usual = convertible_integer(legalizer, width_of(legalizer, inst));
    if (usual && usual != type)
        return resize(legalizer, convert(legalizer, OP_FPTOSI, source, usual), type, false);
    if (is_computed(legalizer, type) && is_computed(legalizer, value_type(legalizer, source)))
        return inst;
    if (is_short_float(value_type(legalizer, source)))
        return convert(legalizer, opcode, convert(legalizer, OP_FPEXT, source, FLOAT_TYPE), type);
    if (usual && legalizer->legality->has_library)
        return convert_by_call(legalizer, inst, opcode == OP_FPTOSI ? "fix" : "fixuns", "");
    return convert_by_shifting(legalizer, source, type);
}

/* A number too large for the signed conversion loses its top bit first, and gets it back as an integer. */
Value expand_float_to_unsigned(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    Value top_bit = one_bit_like(legalizer, inst, width_of(legalizer, inst) - 1);
    Value limit = float_like(legalizer, source, (double)(UINT64_C(1) << (width_of(legalizer, inst) - 1)));
    Value excess =
        choose(legalizer, compare(legalizer, FCMP_OGE, source, limit), limit, float_like(legalizer, source, 0));
    Value low = convert(legalizer, OP_FPTOSI, binary(legalizer, OP_FSUB, source, excess), type);
    Value high = binary(legalizer, OP_XOR, low, top_bit);
    return choose(legalizer, compare(legalizer, FCMP_OGE, source, limit), high, low);
}

Value lower_float_conversion(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    if (opcode == OP_FPTOSI || opcode == OP_FPTOUI)
        return convert_to_integer(legalizer, inst, opcode);
    if (opcode == OP_SITOFP || opcode == OP_UITOFP)
        return convert_from_integer(legalizer, inst, opcode);
    if (is_computed(legalizer, value_type(legalizer, inst)) &&
        is_computed(legalizer, value_type(legalizer, input(legalizer, inst, 0))))
        return inst;
    return opcode == OP_FPEXT ? extend_float(legalizer, inst) : truncate_float(legalizer, inst);
}

/* ---- Bitcasts ---- */

Value lower_bitcast(Legalizer *legalizer, Value inst)
{
    enum { WIDEST_FLOAT_BYTES = 16 };
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    if (type == value_type(legalizer, source))
        return source;
    if (is_legal_type(legalizer, type) && is_legal_type(legalizer, value_type(legalizer, source)))
        return inst;
    Alignment alignment = alignment_from_bytes(WIDEST_FLOAT_BYTES);
    if (!legalizer->exchange_slot || opcode_of(legalizer->function, legalizer->exchange_slot) == OP_ERASED)
        legalizer->exchange_slot = stack_temporary(legalizer, WIDEST_FLOAT_BYTES, alignment);
    build_store(&legalizer->builder, source, legalizer->exchange_slot, alignment);
    return build_load(&legalizer->builder, type, legalizer->exchange_slot, alignment);
}
