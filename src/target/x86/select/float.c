/* Scalar floating point in vector registers. Arithmetic shares its rules with vectors. Half, bfloat and fp128 are only
 * moved, chosen and given other signs. */
#include "analysis/effects.h"
#include "target/x86/select_float.h"
#include "target/x86/vector/simd.h"

static TypeId type_at_operand(const Selector *selector, Value inst, uint32_t index)
{
    return type_of(selector->function, operand(selector->function, inst, index));
}

static bool is_sse_float(TypeId type)
{
    return type == FLOAT_TYPE || type == DOUBLE_TYPE;
}

/* Half and bfloat fill 4 bytes with garbage. */
static Simd scalar_simd(Selector *selector, TypeId type)
{
    return (Simd){selector, type <= FLOAT_TYPE ? 4 : type == DOUBLE_TYPE ? 8 : XMM_BYTES};
}

VReg select_float_constant(Selector *selector, Value value)
{
    Module *module = selector->module;
    const Constant *constant = constant_at(module, value);
    Simd simd = scalar_simd(selector, constant->type);
    if (simd.size == XMM_BYTES)
        return register_of(simd, from_bytes(simd, (const uint8_t *)constant_words(constant), XMM_BYTES));
    VReg result = new_vector(selector, simd.size);
    MInst recipe = make_inst(selector->machine, constant->bits ? vector_move(simd.size) : X86_ZERO_VECTOR,
                             OPERANDS(def_operand(result)));
    recipe.size = simd.size;
    if (constant->bits) {
        recipe.form = FORM_LOAD;
        recipe.reference = make_reference(
            REFERS_TO_CONSTANT, simd.size == 4 ? number_constant(module, FLOAT_TYPE, &constant->bits) : value);
    }
    new_recipe(selector->machine, result, recipe);
    return result;
}

/* ---- Moves ---- */

static Vector from_general(Simd simd, VReg general)
{
    VReg result = new_vector(simd.selector, simd.size);
    emit_sized(simd.selector, X86_MOVD_IN, simd.size == 4 ? 4 : 8, OPERANDS(def_operand(result), use_operand(general)));
    return vector_in(result);
}

static VReg to_general(Simd simd, Value value)
{
    VReg result = new_general(simd.selector, simd.size);
    emit_sized(simd.selector, X86_MOVD_OUT, simd.size, OPERANDS(def_operand(result), use_of(simd.selector, value)));
    return result;
}

static Vector load_float(Simd simd, Value load)
{
    Selector *selector = simd.selector;
    Address address = match_address(selector, operand_of(simd.selector, load, 0));
    if (type_of(selector->function, load) < FLOAT_TYPE) {
        VReg bits = new_general(selector, 4);
        emit_with_address(selector, X86_MOVZX16, 4, FORM_LOAD, address, OPERANDS(def_operand(bits)));
        return from_general(simd, bits);
    }
    VReg result = new_vector(selector, simd.size);
    emit_with_address(selector, vector_move(simd.size), simd.size, FORM_LOAD, address, OPERANDS(def_operand(result)));
    return vector_in(result);
}

static void store_float(Simd simd, Value store)
{
    Selector *selector = simd.selector;
    Value value = operand_of(simd.selector, store, 0);
    Address address = match_address(selector, operand_of(simd.selector, store, 1));
    uint8_t size = type_of(selector->function, value) < FLOAT_TYPE ? 2 : simd.size;
    if (size < XMM_BYTES && is_constant_kind(selector->module, value, CONSTANT_FLOAT)) {
        int64_t bits = sign_extend(constant_at(selector->module, value)->bits, 8u * size);
        if (bits == (int32_t)bits)
            with_immediate((int32_t)bits, emit_with_address(selector, X86_MOV, size, FORM_STORE, address, NULL, 0));
        else
            emit_with_address(selector, X86_MOV, size, FORM_STORE, address,
                              OPERANDS(use_operand(use_number(selector, (uint64_t)bits))));
    } else if (size == 2) {
        emit_with_address(selector, X86_MOV, size, FORM_STORE, address, OPERANDS(use_operand(to_general(simd, value))));
    } else {
        emit_with_address(selector, vector_move(simd.size), size, FORM_STORE, address,
                          OPERANDS(use_of(selector, value)));
    }
}

static VReg select_bitcast(Selector *selector, Value source, TypeId type)
{
    TypeId from = type_of(selector->function, source);
    if (is_float_type(from) == is_float_type(type))
        return use_value(selector, source);
    return is_float_type(from) ? to_general(scalar_simd(selector, from), source)
                               : from_general(scalar_simd(selector, type), use_value(selector, source)).reg;
}

/* ---- Comparisons ---- */

ConditionCode emit_float_compare(Selector *selector, Value compare)
{
    /* The flags are those of an unsigned comparison, and all three are set for a NaN. */
    static const ConditionCode conditions[] = {
        [FCMP_OEQ] = CC_E_AND_NP, [FCMP_OGT] = CC_A, [FCMP_OGE] = CC_AE, [FCMP_ONE] = CC_NE, [FCMP_ORD] = CC_NP,
        [FCMP_UNO] = CC_P,        [FCMP_UEQ] = CC_E, [FCMP_ULT] = CC_B,  [FCMP_ULE] = CC_BE, [FCMP_UNE] = CC_NE_OR_P,
    };
    const Function *function = selector->function;
    Predicate predicate = inst_at(function, compare)->predicate;
    Value left = operand(function, compare, 0), right = operand(function, compare, 1);
    if (predicate == FCMP_FALSE || predicate == FCMP_TRUE) {
        with_immediate(0, emit_sized(selector, X86_CMP, 4, OPERANDS(use_operand(use_number(selector, 0)))));
        return predicate == FCMP_TRUE ? CC_E : CC_NE;
    }
    if (has_flags(function, compare, FLAG_NNAN) && (predicate == FCMP_OEQ || predicate == FCMP_UNE))
        predicate ^= FCMP_UNO;
    if (predicate == FCMP_OLT || predicate == FCMP_OLE || predicate == FCMP_UGT || predicate == FCMP_UGE) {
        predicate = swapped_predicate(predicate);
        SWAP(left, right);
    }
    if ((predicate == FCMP_ORD || predicate == FCMP_UNO) && is_zero(selector->module, right))
        right = left;
    bool is_signaling = has_flags(function, compare, FLAG_SIGNALING), may_fold = has_one_use(function, compare);
    if (type_of(function, left) == X86_FP80_TYPE) {
        emit_x87_compare(selector, left, right, is_signaling, may_fold);
        return conditions[predicate];
    }
    Simd simd = scalar_simd(selector, type_of(function, left));
    Operand first = use_of(selector, left);
    emit_reading(simd, for_precision(is_signaling ? X86_COMISS : X86_UCOMISS, simd.size),
                 may_fold ? vector_of(right) : in_register(simd, vector_of(right)), simd.size, OPERANDS(first));
    return conditions[predicate];
}

/* ---- Choices ---- */

/* All ones in the lowest lane if the comparison holds. Declines the predicates that SSE lacks. */
static Vector comparison_mask(Simd simd, Value compare)
{
    static const Predicate by_code[] = {FCMP_OEQ, FCMP_OLT, FCMP_OLE, FCMP_UNO, FCMP_UNE, FCMP_UGE, FCMP_UGT, FCMP_ORD};
    Predicate predicate = inst_at(simd.selector->function, compare)->predicate;
    for (uint32_t i = 0; i < 2 * COUNT_OF(by_code); i++) {
        uint32_t code = i % COUNT_OF(by_code), is_swapped = i / COUNT_OF(by_code);
        if (by_code[code] != (is_swapped ? swapped_predicate(predicate) : predicate))
            continue;
        Vector left = in_register(simd, vector_of(operand_of(simd.selector, compare, is_swapped)));
        Vector right = in_register(simd, vector_of(operand_of(simd.selector, compare, !is_swapped)));
        return combine_by(simd, float_opcode(simd, X86_CMPPS, simd.size), left, right, code);
    }
    return (Vector){0};
}

static Vector blend_scalars(Simd simd, Vector mask, Value if_true, Value if_false)
{
    Simd whole = at_xmm(simd);
    if (is_zero(simd.selector->module, if_false))
        return combine(whole, X86_ANDPS, mask, vector_of(if_true));
    if (is_zero(simd.selector->module, if_true))
        return combine(whole, X86_ANDNPS, mask, vector_of(if_false));
    Shape shape = {.width = simd.size == 4 ? 4 : 8, .is_float = true};
    return blend_by_mask(whole, shape, mask, in_register(simd, vector_of(if_true)),
                         in_register(simd, vector_of(if_false)));
}

static VReg bits_in_general(Simd simd, Value value)
{
    const Module *module = simd.selector->module;
    return is_constant_kind(module, value, CONSTANT_FLOAT) ? use_number(simd.selector, constant_at(module, value)->bits)
                                                           : to_general(simd, value);
}

static Vector choose_float(Simd simd, Value inst)
{
    Selector *selector = simd.selector;
    Value condition = operand_of(simd.selector, inst, 0), if_true = operand_of(simd.selector, inst, 1),
          if_false = operand_of(simd.selector, inst, 2);
    TypeId type = type_of(selector->function, inst);
    if (opcode_at(simd, condition) == OP_FCMP && is_sse_float(type) &&
        type_at_operand(selector, condition, 0) == type && !is_strict(selector)) {
        uint16_t extreme;
        Value left, right;
        if (match_float_extreme(simd, inst, &extreme, &left, &right))
            return combine(simd, float_opcode(simd, extreme, simd.size), vector_of(left), vector_of(right));
        Vector mask = comparison_mask(simd, condition);
        if (mask.reg)
            return blend_scalars(simd, mask, if_true, if_false);
    }
    bool is_long = simd.size == XMM_BYTES;
    VReg first = is_long ? use_number(selector, UINT64_MAX) : bits_in_general(simd, if_true);
    VReg second = is_long ? use_number(selector, 0) : bits_in_general(simd, if_false),
         chosen = new_general(selector, 8);
    emit_conditional_move(selector, chosen, 8, emit_condition(selector, condition), first, second);
    Vector bits = from_general(simd, chosen);
    return is_long ? blend_scalars(simd, combine(simd, X86_MOVLHPS, bits, bits), if_true, if_false) : bits;
}

/* ---- Signs of the types that SSE does not compute in ---- */

static Vector sign_mask_for(Simd whole, TypeId type, bool is_inverted)
{
    uint8_t bytes[XMM_BYTES];
    memset(bytes, is_inverted ? 0xff : 0, sizeof bytes);
    bytes[store_size(whole.selector->module, type) - 1] ^= 0x80;
    return from_bytes(whole, bytes, XMM_BYTES);
}

static Vector change_sign(Selector *selector, Value inst, TypeId type)
{
    Simd whole = {selector, XMM_BYTES};
    Vector number = in_register(whole, vector_of(operand_of(whole.selector, inst, 0)));
    if (opcode_at(whole, inst) == OP_FNEG)
        return combine(whole, X86_XORPS, number, sign_mask_for(whole, type, false));
    Vector magnitude = combine(whole, X86_ANDPS, number, sign_mask_for(whole, type, true));
    if (intrinsic_of(selector->function, inst) == INTRINSIC_FABS)
        return magnitude;
    Vector other = in_register(whole, vector_of(operand_of(whole.selector, inst, 1)));
    return combine(whole, X86_ORPS, magnitude, combine(whole, X86_ANDPS, other, sign_mask_for(whole, type, false)));
}

/* ---- Conversions ---- */

/* It writes only the lowest lane, so it starts from zero, and waits for no earlier value of the register. */
static Vector convert_from_integer(Simd simd, Value source)
{
    Selector *selector = simd.selector;
    uint16_t opcode = simd.size == 4 ? X86_CVTSI2SS : X86_CVTSI2SD;
    VReg zero = new_vector(selector, simd.size), result = new_vector(selector, simd.size);
    emit_sized(selector, X86_ZERO_VECTOR, XMM_BYTES, OPERANDS(def_operand(zero)));
    emit_with_source(selector, opcode, size_of(selector, source), source,
                     OPERANDS(def_operand(result), first_source(simd, opcode, vector_in(zero))));
    return vector_in(result);
}

static VReg convert_to_integer(Selector *selector, Value inst, uint16_t for_float, uint16_t for_double)
{
    Value source = operand(selector->function, inst, 0);
    Simd simd = scalar_simd(selector, type_of(selector->function, source));
    VReg result = new_general(selector, size_of(selector, inst));
    emit_reading(simd, simd.size == 4 ? for_float : for_double, vector_of(source), simd.size,
                 OPERANDS(def_operand(result)))
        ->size = size_of(selector, inst);
    return result;
}

/* The instructions for half convert four lanes, and garbage in the others could raise exceptions. */
static Vector convert_half(Simd whole, Value source, bool extends)
{
    Vector mask =
        from_bytes(whole, (const uint8_t[XMM_BYTES]){0xff, 0xff, extends ? 0 : 0xff, extends ? 0 : 0xff}, XMM_BYTES);
    Vector alone = combine(whole, X86_ANDPS, in_register(whole, vector_of(source)), mask);
    VReg result = new_vector(whole.selector, 4);
    MInst *inst = emit_sized(whole.selector, extends ? X86_VCVTPH2PS : X86_VCVTPS2PH, XMM_BYTES,
                             OPERANDS(def_operand(result), use_operand(alone.reg)));
    if (!extends)
        with_immediate(CURRENT_ROUNDING, inst);
    return vector_in(result);
}

static Vector convert_between_floats(Simd simd, Value source, TypeId type)
{
    TypeId from = type_of(simd.selector->function, source);
    if (from == HALF_TYPE || type == HALF_TYPE)
        return convert_half(at_xmm(simd), source, from == HALF_TYPE);
    return float_unary(simd, type == DOUBLE_TYPE ? X86_CVTSS2SD : X86_CVTSD2SS, vector_of(source));
}

/* ---- Instructions ---- */

static VReg select_float_intrinsic(Simd simd, Value call, TypeId type)
{
    switch (intrinsic_of(simd.selector->function, call)) {
    case INTRINSIC_LRINT:
    case INTRINSIC_LLRINT: return convert_to_integer(simd.selector, call, X86_CVTSS2SI, X86_CVTSD2SI);
    case INTRINSIC_FABS:
    case INTRINSIC_COPYSIGN:
        return (is_sse_float(type) ? select_float_lane_intrinsic(simd, call) : change_sign(simd.selector, call, type))
            .reg;
    case INTRINSIC_SQRT:
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD:
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_FLOOR:
    case INTRINSIC_CEIL:
    case INTRINSIC_TRUNC:
    case INTRINSIC_RINT:
    case INTRINSIC_NEARBYINT:
    case INTRINSIC_ROUNDEVEN: return select_float_lane_intrinsic(simd, call).reg;
    default: return NO_VREG;
    }
}

static VReg select_float_value(Selector *selector, Value inst, TypeId type)
{
    Simd simd = scalar_simd(selector, type);
    Value first = operand_of(simd.selector, inst, 0);
    switch (opcode_at(simd, inst)) {
    case OP_FADD ... OP_FDIV: return select_float_lanes(simd, inst).reg;
    case OP_FNEG: return (is_sse_float(type) ? select_float_lanes(simd, inst) : change_sign(selector, inst, type)).reg;
    case OP_LOAD: return load_float(simd, inst).reg;
    case OP_SELECT: return choose_float(simd, inst).reg;
    case OP_BITCAST: return select_bitcast(selector, first, type);
    case OP_SITOFP: return convert_from_integer(simd, first).reg;
    case OP_FPTOSI: return convert_to_integer(selector, inst, X86_CVTTSS2SI, X86_CVTTSD2SI);
    case OP_FPEXT:
    case OP_FPTRUNC: return convert_between_floats(simd, first, type).reg;
    case OP_CALL: return select_float_intrinsic(simd, inst, type);
    default: return NO_VREG;
    }
}

bool select_float(Selector *selector, Value inst)
{
    TypeId type = type_of(selector->function, inst), source = type_at_operand(selector, inst, 0);
    if ((type == X86_FP80_TYPE || source == X86_FP80_TYPE) && select_x87(selector, inst))
        return true;
    if (opcode_of(selector->function, inst) == OP_STORE) {
        store_float(scalar_simd(selector, source), inst);
        return true;
    }
    VReg result = select_float_value(selector, inst, type);
    if (result)
        define_as(selector, inst, result);
    return result;
}
