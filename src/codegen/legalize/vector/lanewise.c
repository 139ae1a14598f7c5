/* Sends each vector instruction to its lowering, and splits those that work lane by lane. */
#include "codegen/legalize/vector/pieces.h"
#include "ir/evaluate.h"

enum { MOST_LANES = 1 << 16 };

static bool is_vector(const Legalizer *legalizer, Value value)
{
    return is_vector_type(legalizer->module, value_type(legalizer, value));
}

/* ---- Splitting ---- */

static Value build_on_lanes(Legalizer *legalizer, Value inst, TypeId type, IdSpan inputs)
{
    const Inst *old = inst_at(legalizer->function, inst);
    bool is_scalar = !is_vector_type(legalizer->module, type);
    if (is_scalar && old->opcode == OP_COMPARE_LANES)
        return convert(legalizer, OP_SEXT, compare(legalizer, old->predicate, inputs.items[0], inputs.items[1]), type);
    if (is_scalar && old->opcode == OP_BLEND)
        return choose(legalizer, convert(legalizer, OP_TRUNC, inputs.items[0], I1_TYPE), inputs.items[1],
                      inputs.items[2]);
    return rebuild(legalizer, inst, type, inputs);
}

/* The results for each group of lanes. */
static IdSpan compute_pieces(Legalizer *legalizer, Value inst, TypeId piece, uint32_t length, uint32_t lanes)
{
    IdSpan inputs = inputs_of(legalizer, inst);
    uint32_t count = pieces_to_cover(length, lanes);
    Value *pieces = new_ids(legalizer, count), *taken = new_ids(legalizer, inputs.count);
    bool reloads = lanes == 1 || is_cast_opcode(opcode_of(legalizer->function, inst));
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; k < inputs.count; k++) {
            Value whole = inputs.items[k];
            taken[k] = !is_vector(legalizer, whole) ? whole
                       : reloads                    ? reload_lanes(legalizer, whole, i * lanes, lanes)
                                                    : take_lanes(legalizer, whole, i * lanes, lanes);
        }
        pieces[i] = build_on_lanes(legalizer, inst, piece, (IdSpan){taken, inputs.count});
    }
    return (IdSpan){pieces, count};
}

/* For the intrinsics that give a pair of vectors. */
static Value scalarize_pair(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    TypeId type = value_type(legalizer, inst),
           members[] = {element_type(module, type, 0), element_type(module, type, 1)};
    TypeId scalars = struct_type(module, IDS(scalar_type(module, members[0]), scalar_type(module, members[1])), false);
    IdSpan pairs = compute_pieces(legalizer, inst, scalars, lanes_of_type(legalizer->module, members[0]), 1);
    Value results[2], *lanes = new_ids(legalizer, pairs.count);
    for (uint32_t member = 0; member < 2; member++) {
        for (uint32_t i = 0; i < pairs.count; i++)
            lanes[i] = build_extract_value(&legalizer->builder, pairs.items[i], member);
        results[member] = join_pieces(legalizer, members[member], (IdSpan){lanes, pairs.count});
    }
    return make_pair(legalizer, type, results[0], results[1]);
}

Value split_lanewise(Legalizer *legalizer, Value inst, uint32_t lanes)
{
    TypeId type = value_type(legalizer, inst);
    if (is_aggregate_type(legalizer->module, type))
        return scalarize_pair(legalizer, inst);
    TypeId piece = piece_type(legalizer, scalar_type(legalizer->module, type), lanes);
    return join_pieces(legalizer, type,
                       compute_pieces(legalizer, inst, piece, lanes_of_type(legalizer->module, type), lanes));
}

/* The lanes that one register holds of each of its types. Booleans that are left are taken one by one. */
static uint32_t lanes_in_registers(Legalizer *legalizer, Value inst)
{
    IdSpan inputs = inputs_of(legalizer, inst);
    uint32_t lanes = UINT32_MAX;
    for (uint32_t i = 0; i <= inputs.count; i++) {
        TypeId type = value_type(legalizer, i < inputs.count ? inputs.items[i] : inst);
        if (is_vector_type(legalizer->module, type))
            lanes = is_boolean_type(legalizer->module, type)
                        ? 1
                        : (uint32_t)min_unsigned(lanes, lanes_per_part(legalizer, type));
    }
    return lanes;
}

Value split_to_registers(Legalizer *legalizer, Value inst)
{
    uint32_t lanes = lanes_in_registers(legalizer, inst);
    return lanes > 1 && lanes == length_of(legalizer, inst) ? NO_VALUE : split_lanewise(legalizer, inst, lanes);
}

/* In registers if the target can, else through simpler vector operations, else lane by lane. */
static Value lower_lanewise(Legalizer *legalizer, Value inst, Lowering *expand)
{
    Value result = split_to_registers(legalizer, inst);
    if (!result && expand)
        result = expand(legalizer, inst);
    return result ? result : split_lanewise(legalizer, inst, 1);
}

/* The garbage in spare lanes must not be divided by. */
static Value lower_division(Legalizer *legalizer, Value inst)
{
    Value result = lanes_in_registers(legalizer, inst) > 1 ? divide_by_constant(legalizer, inst) : NO_VALUE;
    return result ? result : split_lanewise(legalizer, inst, 1);
}

/* ---- Dispatch ---- */

static bool is_constrained(Intrinsic intrinsic)
{
    return intrinsic >= INTRINSIC_EXPERIMENTAL_CONSTRAINED_ACOS &&
           intrinsic <= INTRINSIC_EXPERIMENTAL_CONSTRAINED_UITOFP;
}

static bool is_always_by_lane(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_ATAN2:
    case INTRINSIC_CLMUL:
    case INTRINSIC_FREXP:
    case INTRINSIC_LDEXP:
    case INTRINSIC_LLRINT:
    case INTRINSIC_LLROUND:
    case INTRINSIC_LROUND:
    case INTRINSIC_MODF:
    case INTRINSIC_SINCOS:
    case INTRINSIC_SINCOSPI:
    case INTRINSIC_SDIV_FIX:
    case INTRINSIC_SDIV_FIX_SAT:
    case INTRINSIC_UDIV_FIX:
    case INTRINSIC_UDIV_FIX_SAT:
    case INTRINSIC_SMUL_FIX:
    case INTRINSIC_SMUL_FIX_SAT:
    case INTRINSIC_UMUL_FIX:
    case INTRINSIC_UMUL_FIX_SAT:
    case INTRINSIC_PTRMASK:
    case INTRINSIC_FPTRUNC_ROUND: return true;
    default: return is_approximated_intrinsic(intrinsic) || is_constrained(intrinsic);
    }
}

static Value lower_vector_intrinsic(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    LaneOperation step;
    Opcode opcode;
    Flags no_wrap;
    if (intrinsic == INTRINSIC_ARITHMETIC_FENCE || intrinsic == INTRINSIC_SSA_COPY || intrinsic == INTRINSIC_EXPECT)
        return input(legalizer, inst, 0);
    if (find_reduction_step(intrinsic, &step))
        return lower_reduction(legalizer, inst);
    if (intrinsic >= INTRINSIC_MASKED_COMPRESSSTORE && intrinsic <= INTRINSIC_MASKED_STORE)
        return lower_masked_access(legalizer, inst);
    if (intrinsic >= INTRINSIC_EXPERIMENTAL_VECTOR_HISTOGRAM_ADD &&
        intrinsic <= INTRINSIC_EXPERIMENTAL_VECTOR_HISTOGRAM_UMIN)
        return lower_histogram(legalizer, inst);
    if (intrinsic >= INTRINSIC_MATRIX_COLUMN_MAJOR_LOAD && intrinsic <= INTRINSIC_MATRIX_TRANSPOSE)
        return lower_matrix_operation(legalizer, inst);
    if (is_always_by_lane(intrinsic) || match_overflow_intrinsic(intrinsic, &opcode, &no_wrap))
        return split_lanewise(legalizer, inst, 1);
    if (intrinsic == INTRINSIC_IS_FPCLASS &&
        lanes_per_part(legalizer, value_type(legalizer, input(legalizer, inst, 0))) > 1)
        return expand_float_intrinsic(legalizer, inst);
    if (intrinsic == INTRINSIC_LRINT)
        return width_of(legalizer, inst) <= 32 ? lower_lanewise(legalizer, inst, NULL)
                                               : split_lanewise(legalizer, inst, 1);
    if (!is_lanewise_intrinsic(intrinsic)) {
        Value moved = lower_rearrangement(legalizer, inst);
        return moved ? moved : lower_search(legalizer, inst);
    }
    bool is_float = is_float_type(element_of(legalizer, input(legalizer, inst, 0)));
    return lower_lanewise(legalizer, inst, is_float ? expand_float_intrinsic : expand_integer_intrinsic);
}

static Value lower_freeze(Legalizer *legalizer, Value inst)
{
    Value split = split_to_registers(legalizer, inst);
    return split ? split : inst;
}

static bool involves_masks(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    return opcode == OP_SELECT || is_mask_type(legalizer, value_type(legalizer, inst)) ||
           is_mask_type(legalizer, value_type(legalizer, input(legalizer, inst, 0)));
}

Value lower_vector(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    if (opcode == OP_PIECES)
        return inst;
    if (length_of(legalizer, inst) > MOST_LANES || length_of(legalizer, input(legalizer, inst, 0)) > MOST_LANES)
        refuse(legalizer->compilation, inst, "a vector of more than %d lanes", MOST_LANES);
    Value result = involves_masks(legalizer, inst) ? lower_with_masks(legalizer, inst) : NO_VALUE;
    if (result)
        return result;
    switch (opcode) {
    case OP_MACHINE:
    case OP_NARROW:
    case OP_SIGN_BITS: return inst;
    case OP_CALL: return lower_vector_intrinsic(legalizer, inst);
    case OP_LOAD: return lower_load(legalizer, inst);
    case OP_STORE: return lower_store(legalizer, inst);
    case OP_GEP: return lower_vector_address(legalizer, inst);
    case OP_SHUFFLEVECTOR: return lower_shuffle(legalizer, inst);
    case OP_INSERTELEMENT: return lower_insertion(legalizer, inst);
    case OP_EXTRACTELEMENT: return lower_extraction(legalizer, inst);
    case OP_BITCAST: return lower_vector_bitcast(legalizer, inst);
    case OP_FREEZE: return lower_freeze(legalizer, inst);
    case OP_FREM: return split_lanewise(legalizer, inst, 1);
    case OP_ATOMICRMW:
    case OP_VA_ARG: return NO_VALUE;
    default:
        if (opcode_has(opcode, TRAIT_DIVISION))
            return lower_division(legalizer, inst);
        result = is_cast_opcode(opcode) ? lower_cast(legalizer, inst) : NO_VALUE;
        return result ? result : lower_lanewise(legalizer, inst, NULL);
    }
}
