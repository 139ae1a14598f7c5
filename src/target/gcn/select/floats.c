/* Floating-point arithmetic, which only the vector unit has. A half lies in the low end of its register. */
#include "target/gcn/select/select.h"

typedef struct {
    GcnOpcode of_half, of_float, of_double;
} Family;

#define ALL_SIZES(name) {GCN_V_##name##_F16, GCN_V_##name##_F32, GCN_V_##name##_F64}
#define UP_TO_FLOAT(name) {GCN_V_##name##_F16, GCN_V_##name##_F32, GCN_OPCODE_COUNT}
#define FROM_FLOAT(name) {GCN_OPCODE_COUNT, GCN_V_##name##_F32, GCN_V_##name##_F64}

static const Family ADD = ALL_SIZES(ADD), MULTIPLY = ALL_SIZES(MUL), FUSED = ALL_SIZES(FMA), MAXIMUM = ALL_SIZES(MAX);

/* Those that are one instruction with the same operands. */
static const struct {
    Intrinsic intrinsic;
    Family family;
} direct_intrinsics[] = {
    {INTRINSIC_FMULADD, ALL_SIZES(FMA)},
    {INTRINSIC_FMA, ALL_SIZES(FMA)},
    {INTRINSIC_MINNUM, ALL_SIZES(MIN)},
    {INTRINSIC_MAXNUM, ALL_SIZES(MAX)},
    {INTRINSIC_FLOOR, ALL_SIZES(FLOOR)},
    {INTRINSIC_CEIL, ALL_SIZES(CEIL)},
    {INTRINSIC_TRUNC, ALL_SIZES(TRUNC)},
    {INTRINSIC_RINT, ALL_SIZES(RNDNE)},
    {INTRINSIC_NEARBYINT, ALL_SIZES(RNDNE)},
    {INTRINSIC_ROUNDEVEN, ALL_SIZES(RNDNE)},
    {INTRINSIC_LDEXP, FROM_FLOAT(LDEXP)},
    {INTRINSIC_IS_FPCLASS, ALL_SIZES(CMP_CLASS)},
    {INTRINSIC_AMDGCN_CLASS, ALL_SIZES(CMP_CLASS)},
    {INTRINSIC_AMDGCN_RCP, ALL_SIZES(RCP)},
    {INTRINSIC_AMDGCN_RSQ, ALL_SIZES(RSQ)},
    {INTRINSIC_AMDGCN_SQRT, ALL_SIZES(SQRT)},
    {INTRINSIC_AMDGCN_FRACT, ALL_SIZES(FRACT)},
    {INTRINSIC_AMDGCN_FREXP_MANT, ALL_SIZES(FREXP_MANT)},
    {INTRINSIC_AMDGCN_FREXP_EXP, {GCN_V_FREXP_EXP_I16_F16, GCN_V_FREXP_EXP_I32_F32, GCN_V_FREXP_EXP_I32_F64}},
    {INTRINSIC_AMDGCN_EXP2, UP_TO_FLOAT(EXP)},
    {INTRINSIC_AMDGCN_LOG, UP_TO_FLOAT(LOG)},
    {INTRINSIC_AMDGCN_SIN, UP_TO_FLOAT(SIN)},
    {INTRINSIC_AMDGCN_COS, UP_TO_FLOAT(COS)},
    {INTRINSIC_AMDGCN_FMED3, UP_TO_FLOAT(MED3)},
    {INTRINSIC_AMDGCN_TRIG_PREOP, {GCN_OPCODE_COUNT, GCN_OPCODE_COUNT, GCN_V_TRIG_PREOP_F64}},
    {INTRINSIC_AMDGCN_DIV_FIXUP, ALL_SIZES(DIV_FIXUP)},
    {INTRINSIC_AMDGCN_DIV_FMAS, FROM_FLOAT(DIV_FMAS)},
};

static GcnOpcode member_for(const Selector *selector, Family family, Value value)
{
    TypeId type = type_of(selector->function, value);
    GcnOpcode opcode = type == HALF_TYPE     ? family.of_half
                       : type == FLOAT_TYPE  ? family.of_float
                       : type == DOUBLE_TYPE ? family.of_double
                                             : GCN_OPCODE_COUNT;
    if (opcode == GCN_OPCODE_COUNT)
        refuse(selector->compilation, selector->current, "this intrinsic at this type");
    return opcode;
}

static Operand negated(Operand value)
{
    value.modifiers ^= NEGATED;
    return value;
}

Operand float_source(Selector *selector, Value value)
{
    const Function *function = selector->function;
    uint32_t modifiers = 0;
    if (opcode_of(function, value) == OP_FNEG) {
        modifiers |= NEGATED;
        value = operand(function, value, 0);
    }
    if (intrinsic_of(function, value) == INTRINSIC_FABS) {
        modifiers |= ABSOLUTE;
        value = operand(function, value, 0);
    }
    Operand result = source(selector, value);
    result.modifiers |= modifiers & (NEGATED | ABSOLUTE);
    return result;
}

/* ---- Signs ---- */

static Operand sign_word(Selector *selector, Value value)
{
    return bits_of(selector, value) == 64 ? halves_of(selector, value).high : source(selector, value);
}

static Operand with_sign_word(Selector *selector, Value value, Operand word)
{
    return bits_of(selector, value) == 64 ? pair_of(selector, (Halves){halves_of(selector, value).low, word}) : word;
}

static int64_t sign_bit(const Selector *selector, Value value)
{
    return bits_of(selector, value) == 16 ? 1 << 15 : INT64_C(1) << 31;
}

static Operand change_sign(Selector *selector, bool clears)
{
    Value value = argument(selector, 0);
    Operand word = sign_word(selector, value);
    word = clears ? alu(selector, ALU_AND, word, number(sign_bit(selector, value) - 1))
                  : alu(selector, ALU_XOR, word, number(sign_bit(selector, value)));
    return with_sign_word(selector, value, word);
}

static Operand copy_sign(Selector *selector)
{
    Value value = argument(selector, 0);
    Operand magnitude = sign_word(selector, value), sign = sign_word(selector, argument(selector, 1));
    return with_sign_word(selector, value,
                          compute(selector, GCN_V_BFI_B32, number(sign_bit(selector, value) - 1), magnitude, sign));
}

/* ---- Arithmetic ---- */

static bool is_fusable_product(const Selector *selector, Value value)
{
    return opcode_of(selector->function, value) == OP_FMUL && is_foldable(selector, value) &&
           has_flags(selector->function, value, FLAG_CONTRACT) &&
           has_flags(selector->function, selector->current, FLAG_CONTRACT);
}

static Operand select_sum(Selector *selector, bool subtracts)
{
    for (uint32_t i = 0; i < 2; i++) {
        Value product = argument(selector, i);
        if (!is_fusable_product(selector, product))
            continue;
        Operand left = float_source(selector, operand(selector->function, product, 0));
        Operand right = float_source(selector, operand(selector->function, product, 1));
        Operand addend = float_source(selector, argument(selector, !i));
        return compute(selector, member_for(selector, FUSED, product), subtracts && i ? negated(left) : left, right,
                       subtracts && !i ? negated(addend) : addend);
    }
    Operand left = float_source(selector, argument(selector, 0)), right = float_source(selector, argument(selector, 1));
    GcnOpcode opcode = member_for(selector, ADD, selector->current);
    if (subtracts && opcode != GCN_V_ADD_F64)
        return compute(selector, opcode == GCN_V_ADD_F32 ? GCN_V_SUB_F32 : GCN_V_SUB_F16, left, right);
    return compute(selector, opcode, left, subtracts ? negated(right) : right);
}

static GcnOpcode conversion_opcode(Opcode opcode, TypeId from, TypeId to)
{
    bool is_double = from == DOUBLE_TYPE || to == DOUBLE_TYPE;
    switch (opcode) {
    case OP_FPEXT: return is_double ? GCN_V_CVT_F64_F32 : GCN_V_CVT_F32_F16;
    case OP_FPTRUNC: return is_double ? GCN_V_CVT_F32_F64 : GCN_V_CVT_F16_F32;
    case OP_FPTOUI: return is_double ? GCN_V_CVT_U32_F64 : GCN_V_CVT_U32_F32;
    case OP_FPTOSI: return is_double ? GCN_V_CVT_I32_F64 : GCN_V_CVT_I32_F32;
    case OP_UITOFP: return is_double ? GCN_V_CVT_F64_U32 : GCN_V_CVT_F32_U32;
    default: return is_double ? GCN_V_CVT_F64_I32 : GCN_V_CVT_F32_I32;
    }
}

Operand gcn_select_float_operation(Selector *selector)
{
    const Inst *inst = inst_at(selector->function, selector->current);
    if (inst->opcode == OP_FNEG)
        return change_sign(selector, false);
    if (inst->opcode == OP_FADD || inst->opcode == OP_FSUB)
        return select_sum(selector, inst->opcode == OP_FSUB);
    Operand first = float_source(selector, argument(selector, 0));
    if (inst->opcode == OP_FMUL)
        return compute(selector, member_for(selector, MULTIPLY, selector->current), first,
                       float_source(selector, argument(selector, 1)));
    return compute(selector,
                   conversion_opcode(inst->opcode, type_of(selector->function, argument(selector, 0)), inst->type),
                   first);
}

/* ---- Packed arithmetic ---- */

static Operand undefined_word(Selector *selector)
{
    VReg *word = &state_of(selector)->undefined_word;
    *word = *word ? *word : new_undefined(selector->machine, SGPRS, 1);
    return use_operand(*word);
}

/* Two elements as one operand. gcn_fold finds out if they lie together already. */
static Operand packed_source(Selector *selector, Value vector, uint32_t first, bool negates)
{
    const Function *function = selector->function;
    Operand elements[2];
    uint32_t modifiers = negates ? NEGATED | ABSOLUTE : 0;
    for (uint32_t i = 0; i < 2; i++) {
        Value element = opcode_of(function, vector) == OP_JOIN ? operand(function, vector, first + i) : NO_VALUE;
        bool is_negated = element && opcode_of(function, element) == OP_FNEG;
        modifiers ^= is_negated ? (uint32_t)NEGATED << i : 0;
        elements[i] = is_negated ? source(selector, operand(function, element, 0))
                                 : use_operand(use_part(selector, vector, first + i));
    }
    bool is_half = scalar_type(selector->module, type_of(function, vector)) == HALF_TYPE;
    if (!is_half && (opcode_of(function, vector) == OP_JOIN
                         ? operand(function, vector, first) == operand(function, vector, first + 1)
                         : is_same_operand(elements[0], elements[1]))) {
        elements[1] = is_constant(vector) ? number(0) : undefined_word(selector);
        modifiers |= HIGH_FROM_LOW;
    }
    Operand packed = is_half ? compute(selector, GCN_V_PACK_B32_F16, elements[0], elements[1])
                             : pair_of(selector, (Halves){elements[0], elements[1]});
    packed.modifiers = modifiers & CHANGES_VALUE;
    return packed;
}

void gcn_select_packed(Selector *selector)
{
    const Function *function = selector->function;
    Value inst = selector->current;
    Opcode opcode = opcode_of(function, inst);
    Value inputs[] = {argument(selector, 0), argument(selector, 1),
                      opcode == OP_CALL ? argument(selector, 2) : NO_VALUE};
    uint32_t negated_inputs = opcode == OP_FSUB ? 1 << 1 : 0;
    for (uint32_t i = 0; i < 2 && (opcode == OP_FADD || opcode == OP_FSUB) && !inputs[2]; i++) {
        if (!is_fusable_product(selector, argument(selector, i)))
            continue;
        inputs[2] = argument(selector, !i);
        for (uint32_t j = 0; j < 2; j++)
            inputs[j] = operand(function, argument(selector, i), j);
        negated_inputs <<= !i;
    }
    bool is_half = scalar_type(selector->module, type_of(function, inst)) == HALF_TYPE;
    GcnOpcode chosen = inputs[2]           ? (is_half ? GCN_V_PK_FMA_F16 : GCN_V_PK_FMA_F32)
                       : opcode == OP_FMUL ? (is_half ? GCN_V_PK_MUL_F16 : GCN_V_PK_MUL_F32)
                                           : (is_half ? GCN_V_PK_ADD_F16 : GCN_V_PK_ADD_F32);
    for (uint32_t first = 0; first < element_count(selector->module, type_of(function, inst)); first += 2) {
        Operand sources[3];
        uint32_t count = 0;
        for (; count < 3 && inputs[count]; count++)
            sources[count] = packed_source(selector, inputs[count], first, negated_inputs >> count & 1);
        Operand packed = compute_from(selector, chosen, sources, count);
        define_register(selector, result_of(selector, inst) + first, is_half ? packed : half_of(packed, 0));
        define_register(selector, result_of(selector, inst) + first + 1,
                        is_half ? alu(selector, ALU_LSHR, packed, number(16)) : half_of(packed, 1));
    }
}

/* ---- Intrinsics ---- */

static Operand quieted(Selector *selector, Value value)
{
    Operand raw = float_source(selector, value);
    return compute(selector, member_for(selector, MAXIMUM, value), raw, raw);
}

static void select_direct(Selector *selector, Family family)
{
    IdSpan arguments = call_arguments(selector->function, selector->current);
    Operand sources[GCN_MAX_SOURCES];
    for (uint32_t i = 0; i < arguments.count; i++)
        sources[i] = float_source(selector, arguments.items[i]);
    define(selector,
           compute_from(selector, member_for(selector, family, arguments.items[0]), sources, arguments.count));
}

static void select_division_scale(Selector *selector)
{
    Operand dividend = source(selector, argument(selector, 0)), divisor = source(selector, argument(selector, 1));
    GcnOpcode opcode = member_for(selector, (Family)FROM_FLOAT(DIV_SCALE), argument(selector, 0));
    Operand scaled =
        compute(selector, opcode, argument(selector, 2) == TRUE_VALUE ? dividend : divisor, divisor, dividend);
    define_register(selector, result_of(selector, selector->current) + 1, last_carry(selector));
    define(selector, scaled);
}

bool gcn_select_float_intrinsic(Selector *selector, Intrinsic intrinsic)
{
    for (size_t i = 0; i < COUNT_OF(direct_intrinsics); i++)
        if (direct_intrinsics[i].intrinsic == intrinsic) {
            select_direct(selector, direct_intrinsics[i].family);
            return true;
        }
    switch (intrinsic) {
    case INTRINSIC_FABS: define(selector, change_sign(selector, true)); return true;
    case INTRINSIC_COPYSIGN: define(selector, copy_sign(selector)); return true;
    case INTRINSIC_CANONICALIZE: define(selector, quieted(selector, argument(selector, 0))); return true;
    case INTRINSIC_AMDGCN_DIV_SCALE: select_division_scale(selector); return true;
    default: return false;
    }
}
