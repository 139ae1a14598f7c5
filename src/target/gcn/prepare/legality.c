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

/* Exchanges the whole word, and tries again for as long as only the bytes around the value were wrong. */
static Value lower_narrow_exchange(Legalizer *legalizer, Value inst)
{
    Builder *builder = &legalizer->builder;
    Module *module = legalizer->module;
    Inst shape = *inst_at(legalizer->function, inst);
    Value pointer = input(legalizer, inst, 0), expected = input(legalizer, inst, 1),
          desired = input(legalizer, inst, 2);
    TypeId type = value_type(legalizer, expected), result_type = shape.type;
    Value byte = binary_with(legalizer, OP_AND, convert(legalizer, OP_PTRTOINT, pointer, I32_TYPE), 3);
    pointer =
        build_gep(builder, 0, I8_TYPE, IDS(pointer, binary(legalizer, OP_SUB, number_like(legalizer, byte, 0), byte)));
    Value shift = binary_with(legalizer, OP_SHL, byte, 3);
    Value others =
        build_not(builder, binary(legalizer, OP_SHL,
                                  int_constant(module, I32_TYPE, low_bits(integer_width(module, type))), shift));
    expected = binary(legalizer, OP_SHL, resize(legalizer, expected, I32_TYPE, false), shift);
    desired = binary(legalizer, OP_SHL, resize(legalizer, desired, I32_TYPE, false), shift);

    Region loop = begin_loop(legalizer);
    Value guess = loop_variable(legalizer, loop, zero_constant(module, I32_TYPE));
    shape.type = struct_type(module, IDS(I32_TYPE, I1_TYPE), false);
    shape.alignment = alignment_from_bytes(4);
    expected = binary(legalizer, OP_OR, guess, expected);
    Value outcome = build(builder, shape, IDS(pointer, expected, binary(legalizer, OP_OR, guess, desired)), NO_IDS);
    Value found = build_extract_value(builder, outcome, 0), around = binary(legalizer, OP_AND, found, others);
    set_next_value(legalizer, guess, around);
    end_loop(legalizer, loop, compare(legalizer, ICMP_NE, around, guess));

    Value old = resize(legalizer, binary(legalizer, OP_LSHR, found, shift), type, false);
    Value result = build_insert_value(builder, poison_constant(module, result_type), old, 0);
    return build_insert_value(builder, result, build_extract_value(builder, outcome, 1), 1);
}

/* Nothing else can see a lane's private memory. */
static Value lower_private_exchange(Legalizer *legalizer, Value inst)
{
    Builder *builder = &legalizer->builder;
    Value pointer = input(legalizer, inst, 0), expected = input(legalizer, inst, 1);
    Alignment alignment = inst_at(legalizer->function, inst)->alignment;
    Value old = build_load(builder, value_type(legalizer, expected), pointer, alignment);
    Value matches = compare(legalizer, ICMP_EQ, old, expected);
    build_store(builder, choose(legalizer, matches, input(legalizer, inst, 2), old), pointer, alignment);
    Value result = build_insert_value(builder, poison_constant(legalizer->module, value_type(legalizer, inst)), old, 0);
    return build_insert_value(builder, result, matches, 1);
}

static Value lower_atomic(Legalizer *legalizer, Value inst)
{
    const Inst *atomic = inst_at(legalizer->function, inst);
    uint32_t space = address_space_of(legalizer->function, input(legalizer, inst, 0));
    TypeId type = value_type(legalizer, input(legalizer, inst, 1));
    bool is_narrow = type == I8_TYPE || type == I16_TYPE;
    if (atomic->opcode == OP_CMPXCHG)
        return space == GPU_PRIVATE ? lower_private_exchange(legalizer, inst)
               : is_narrow          ? lower_narrow_exchange(legalizer, inst)
                                    : NO_VALUE;
    if (is_narrow || space == GPU_PRIVATE)
        return expand_to_exchange_loop(legalizer, inst);
    return atomic->rmw_operation == RMW_FADD && type == FLOAT_TYPE && space == GPU_LOCAL ? inst : NO_VALUE;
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
    if (intrinsic == INTRINSIC_AMDGCN_CVT_PKRTZ || intrinsic == INTRINSIC_TRAP || intrinsic == INTRINSIC_DEBUGTRAP ||
        intrinsic == INTRINSIC_UBSANTRAP || intrinsic == INTRINSIC_READCYCLECOUNTER ||
        intrinsic == INTRINSIC_READSTEADYCOUNTER || intrinsic == INTRINSIC_STACKSAVE ||
        intrinsic == INTRINSIC_STACKRESTORE)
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
    case OP_ATOMICRMW: return lower_atomic(legalizer, inst);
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
