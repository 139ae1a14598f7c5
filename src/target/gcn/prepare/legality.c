/* What selection takes. Each element of a vector has a register of its own; only loads and stores move several. */
#include "target/gcn/gcn.h"
#include "target/gcn/prepare/lowerings.h"

#define INTEGERS (TYPE_BIT(I32_TYPE) | TYPE_BIT(I64_TYPE))
#define FLOATS (TYPE_BIT(HALF_TYPE) | TYPE_BIT(FLOAT_TYPE) | TYPE_BIT(DOUBLE_TYPE))
#define HELD (INTEGERS | FLOATS | TYPE_BIT(I1_TYPE) | TYPE_BIT(I8_TYPE) | TYPE_BIT(I16_TYPE) | TYPE_BIT(BFLOAT_TYPE))
#define MASKS TYPE_BIT(I1_TYPE)

/* ---- Memory ---- */

/* The type that moves the same bytes in whole registers, or NO_TYPE. */
static TypeId carrier_type(Legalizer *legalizer, TypeId type)
{
    Module *module = legalizer->module;
    if (!is_fixed_vector_type(module, type))
        return type == I1_TYPE ? I8_TYPE : NO_TYPE;
    uint64_t lane_bits = type_bits(module, scalar_type(module, type)), bits = type_bits(module, type);
    if (lane_bits == 32 || lane_bits == 64)
        return type;
    if (lane_bits != 8 && lane_bits != 16)
        return NO_TYPE;
    return bits == 16 || bits == 32 ? integer_type(module, (uint32_t)bits)
           : bits % 32 == 0         ? vector_type(module, I32_TYPE, (uint32_t)bits / 32, false)
                                    : NO_TYPE;
}

static Value lower_access(Legalizer *legalizer, Value inst)
{
    Inst shape = *inst_at(legalizer->function, inst);
    TypeId type = value_type(legalizer, shape.opcode == OP_LOAD ? inst : input(legalizer, inst, 0));
    TypeId carrier = carrier_type(legalizer, type);
    if (!carrier || carrier == type)
        return carrier ? inst : NO_VALUE;
    if (shape.opcode == OP_STORE) {
        Value value = convert(legalizer, type == I1_TYPE ? OP_ZEXT : OP_BITCAST, input(legalizer, inst, 0), carrier);
        build(&legalizer->builder, shape, IDS(value, input(legalizer, inst, 1)), NO_IDS);
        return LOWERED;
    }
    shape.type = carrier;
    Value loaded = build(&legalizer->builder, shape, IDS(input(legalizer, inst, 0)), NO_IDS);
    return convert(legalizer, type == I1_TYPE ? OP_TRUNC : OP_BITCAST, loaded, type);
}

/* ---- Intrinsics ---- */

static Value lower_integer_intrinsic(Legalizer *legalizer, Value inst, Intrinsic intrinsic)
{
    TypeId type = value_type(legalizer, inst);
    if (type != I32_TYPE && type != I64_TYPE)
        return NO_VALUE;
    switch (intrinsic) {
    case INTRINSIC_CTPOP:
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ:
    case INTRINSIC_BSWAP:
    case INTRINSIC_BITREVERSE: return inst;
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR:
        return type == I32_TYPE || is_constant_kind(legalizer->module, input(legalizer, inst, 2), CONSTANT_INT)
                   ? inst
                   : NO_VALUE;
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX:
    case INTRINSIC_ABS:
    case INTRINSIC_UADD_SAT:
    case INTRINSIC_USUB_SAT:
    case INTRINSIC_SADD_SAT:
    case INTRINSIC_SSUB_SAT: return type == I32_TYPE ? inst : NO_VALUE;
    default: return NO_VALUE;
    }
}

static Value lower_intrinsic(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    if (intrinsic == INTRINSIC_AMDGCN_WAVEFRONTSIZE)
        return int_constant(module, I32_TYPE, GCN_LANES);
    if (intrinsic == INTRINSIC_TRAP || intrinsic == INTRINSIC_DEBUGTRAP || intrinsic == INTRINSIC_UBSANTRAP ||
        intrinsic == INTRINSIC_READCYCLECOUNTER || intrinsic == INTRINSIC_READSTEADYCOUNTER ||
        intrinsic == INTRINSIC_STACKSAVE || intrinsic == INTRINSIC_STACKRESTORE)
        return inst;
    if (intrinsic == INTRINSIC_PREFETCH)
        return LOWERED;
    Text name = global_name(module, as_global(module, callee_of(legalizer->function, inst)));
    if (text_starts_with(name, TEXT("llvm.amdgcn."))) {
        if (intrinsic == INTRINSIC_UNKNOWN)
            refuse(legalizer->compilation, inst, "a call of " TEXT_FORMAT, TEXT_ARGUMENT(name));
        return inst;
    }
    TypeId first =
        call_arguments(legalizer->function, inst).count ? value_type(legalizer, input(legalizer, inst, 0)) : VOID_TYPE;
    return has_type(FLOATS, first) ? gcn_lower_float_intrinsic(legalizer, inst)
                                   : lower_integer_intrinsic(legalizer, inst, intrinsic);
}

static Value lower_wide_product(Legalizer *legalizer, Value inst, Opcode high_opcode)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1),
          low = binary(legalizer, OP_MUL, left, right);
    return join_parts(legalizer, value_type(legalizer, inst), IDS(low, binary(legalizer, high_opcode, left, right)));
}

static Value lower(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    if (is_packed_arithmetic(legalizer->compilation, inst))
        return inst;
    switch (opcode) {
    case OP_LOAD:
    case OP_STORE: return lower_access(legalizer, inst);
    case OP_CMPXCHG:
    case OP_ATOMICRMW: return gcn_lower_atomic(legalizer, inst);
    case OP_CALL: return intrinsic_of(legalizer->function, inst) ? lower_intrinsic(legalizer, inst) : NO_VALUE;
    default: break;
    }
    if (is_vector_type(legalizer->module, value_type(legalizer, inst)))
        return NO_VALUE;
    switch (opcode) {
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM: return gcn_lower_division(legalizer, inst);
    case OP_UMUL_HIGH:
    case OP_SMUL_HIGH: return value_type(legalizer, inst) == I32_TYPE ? inst : expand_high_product(legalizer, inst);
    case OP_UMUL_WIDE: return lower_wide_product(legalizer, inst, OP_UMUL_HIGH);
    case OP_SMUL_WIDE: return lower_wide_product(legalizer, inst, OP_SMUL_HIGH);
    case OP_FDIV:
    case OP_FREM:
    case OP_FPEXT:
    case OP_FPTRUNC:
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_UITOFP:
    case OP_SITOFP: return gcn_lower_float_operation(legalizer, inst);
    default: return NO_VALUE;
    }
}

static TypeId widest_move(Compilation *compilation)
{
    return vector_type(compilation->module, I32_TYPE, 4, false);
}

const Legality gcn_legality = {
    .word = I64_TYPE,
    .held = HELD,
    .computed = INTEGERS | FLOATS,
    .plain =
        {
            [OP_ADD] = INTEGERS,
            [OP_SUB] = INTEGERS,
            [OP_MUL] = INTEGERS,
            [OP_SHL] = INTEGERS,
            [OP_LSHR] = INTEGERS,
            [OP_ASHR] = INTEGERS,
            [OP_AND] = INTEGERS | MASKS,
            [OP_OR] = INTEGERS | MASKS,
            [OP_XOR] = INTEGERS | MASKS,
            [OP_FADD] = FLOATS,
            [OP_FSUB] = FLOATS,
            [OP_FMUL] = FLOATS,
            [OP_FNEG] = FLOATS,
            [OP_TRUNC] = HELD,
            [OP_ZEXT] = HELD,
            [OP_SEXT] = HELD,
            [OP_BITCAST] = HELD,
            [OP_SELECT] = HELD,
            [OP_FCMP] = FLOATS | MASKS,
        },
    .lower = lower,
    .widest_move = widest_move,
    .atomic_operations = ((2u << RMW_UMIN) - 1 - (1u << RMW_NAND)) | 1u << RMW_UINC_WRAP | 1u << RMW_UDEC_WRAP,
};
