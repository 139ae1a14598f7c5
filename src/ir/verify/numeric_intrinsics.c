/* Calls of the intrinsics that compute on numbers, vectors and matrices. */
#include "ir/verify/checker.h"

static const Type *argument_shape(const IntrinsicCall *call, uint32_t index)
{
    return type_at(call->module, argument_type(call, index));
}

static Text string_argument(const IntrinsicCall *call, uint32_t index)
{
    return metadata_text(call->module, metadata_argument(call, index));
}

static const char static_roundings[] =
    "round.tonearest round.tonearestaway round.downward round.upward round.towardzero";

/* The cast that a constrained or predicated intrinsic performs, or OP_ERASED. */
static Opcode cast_named(Text operation)
{
    if (is_one_of(operation, "lrint llrint lround llround"))
        return OP_FPTOSI;
    for (int opcode = OP_TRUNC; opcode <= OP_INTTOPTR; opcode++)
        if (text_is(operation, opcode_info[opcode].keyword))
            return opcode;
    return OP_ERASED;
}

static void verify_predicate(const IntrinsicCall *call, Predicate first, Predicate last)
{
    for (Predicate predicate = first; predicate <= last; predicate++)
        if (text_is(string_argument(call, 2), predicate_keywords[predicate]))
            return;
    reject("the comparison has no such predicate");
}

static void verify_constrained(const IntrinsicCall *call, Text operation)
{
    uint32_t last = call->arguments.count - 1;
    require(is_one_of(string_argument(call, last), "fpexcept.ignore fpexcept.maytrap fpexcept.strict"),
            "there is no such exception behaviour");
    if (is_one_of(operation, "fcmp fcmps")) {
        verify_predicate(call, FCMP_OEQ, FCMP_UNE);
    } else if (argument_type(call, last - 1) == METADATA_TYPE) {
        Text rounding = string_argument(call, last - 1);
        require(is_one_of(rounding, static_roundings) || text_is(rounding, "round.dynamic"),
                "there is no such rounding mode");
    }
    Opcode cast = cast_named(operation);
    if (cast && cast != OP_TRUNC)
        verify_cast(call->module, cast, argument_type(call, 0), call->result);
    require(!cast || operation.bytes[0] != 'l' || !is_vector_type(call->module, call->result),
            "this intrinsic takes no vectors");
}

static void verify_fixed_point(const IntrinsicCall *call, bool is_signed)
{
    require(immediate(call, 2) + is_signed <= integer_width(call->module, call->result),
            "the scale of a fixed-point operation exceeds its width");
}

/* The fewest elements that the vector can have in this function. */
static uint64_t least_length(const IntrinsicCall *call)
{
    const Type *vector = type_at(call->module, call->result);
    AttributeSetId set = attributes_at(call->module, call->function->global->attributes, FUNCTION_PLACE);
    uint64_t least_scale = attribute_value(call->module, set, ATTR_VSCALE_RANGE, 0) >> 32;
    return vector->length * (vector->is_scalable && least_scale ? least_scale : 1);
}

static void verify_subvector(const IntrinsicCall *call, const Type *whole, const Type *part, uint64_t index)
{
    require(whole->element == part->element, "a subvector must have the elements of its vector");
    require(index % part->length == 0, "the index of a subvector must be a multiple of its length");
    require(whole->is_scalable != part->is_scalable || (index < whole->length && index + part->length <= whole->length),
            "the subvector of " TEXT_FORMAT " does not fit", TEXT_ARGUMENT(global_name(call->module, call->callee)));
}

static void verify_matrix(const IntrinsicCall *call, TypeId type, uint32_t rows_index, uint32_t columns_index)
{
    const Module *module = call->module;
    require(is_fixed_vector_type(module, type) && (holds_integers(module, type) || holds_floats(module, type)),
            "a matrix must be a fixed vector of numbers");
    require(type_at(module, type)->length == immediate(call, rows_index) * immediate(call, columns_index),
            "a matrix does not have the shape that the call gives it");
}

static void verify_matrix_access(const IntrinsicCall *call, TypeId type, uint32_t stride_index)
{
    verify_matrix(call, type, stride_index + 2, stride_index + 3);
    uint64_t stride;
    require(integer_width(call->module, argument_type(call, stride_index)) <= 64, "a stride cannot exceed 64 bits");
    require(!match_int(call->module, call->arguments.items[stride_index], &stride) ||
                stride >= immediate(call, stride_index + 2),
            "the stride of a matrix cannot be less than its count of rows");
}

static void verify_matrix_product(const IntrinsicCall *call)
{
    verify_matrix(call, argument_type(call, 0), 2, 3);
    verify_matrix(call, argument_type(call, 1), 3, 4);
    verify_matrix(call, call->result, 2, 4);
    TypeId element = scalar_type(call->module, call->result);
    require(argument_shape(call, 0)->element == element && argument_shape(call, 1)->element == element,
            "the matrices of a product must have one element type");
}

static void verify_by_family(const IntrinsicCall *call)
{
    Text name = intrinsic_base_name(call->callee->intrinsic), constrained = TEXT("experimental.constrained.");
    if (text_starts_with(name, constrained)) {
        verify_constrained(call, text_after(name, constrained.length));
    } else if (text_starts_with(name, TEXT("vp."))) {
        Opcode cast = cast_named(text_after(name, strlen("vp.")));
        if (cast)
            verify_cast(call->module, cast, argument_type(call, 0), call->result);
    } else if (text_starts_with(name, TEXT("vector.reduce."))) {
        require(name.bytes[strlen("vector.reduce.")] == 'f' ? is_float_type(call->result)
                                                            : is_integer_type(call->module, call->result),
                "this reduction cannot take such elements");
    }
}

void verify_numeric_intrinsic(const IntrinsicCall *call)
{
    const Module *module = call->module;
    const Type *result = type_at(module, call->result);
    switch (call->callee->intrinsic) {
    case INTRINSIC_BSWAP:
        require(integer_width(module, call->result) % 16 == 0, "llvm.bswap needs an even number of bytes");
        break;
    case INTRINSIC_SCMP:
    case INTRINSIC_UCMP:
        require(integer_width(module, call->result) >= 2 &&
                    have_same_shape(module, call->result, argument_type(call, 0)),
                "a three-way comparison gives at least two bits for each element");
        break;
    case INTRINSIC_SMUL_FIX:
    case INTRINSIC_SMUL_FIX_SAT:
    case INTRINSIC_SDIV_FIX:
    case INTRINSIC_SDIV_FIX_SAT: verify_fixed_point(call, true); break;
    case INTRINSIC_UMUL_FIX:
    case INTRINSIC_UMUL_FIX_SAT:
    case INTRINSIC_UDIV_FIX:
    case INTRINSIC_UDIV_FIX_SAT: verify_fixed_point(call, false); break;
    case INTRINSIC_LRINT:
    case INTRINSIC_LLRINT:
    case INTRINSIC_LROUND:
    case INTRINSIC_LLROUND:
    case INTRINSIC_FPTOSI_SAT:
    case INTRINSIC_FPTOUI_SAT: verify_cast(module, OP_FPTOSI, argument_type(call, 0), call->result); break;
    case INTRINSIC_IS_FPCLASS:
    case INTRINSIC_VP_IS_FPCLASS: require(immediate(call, 1) <= ALL_FLOAT_CLASSES, "there are no such classes"); break;
    case INTRINSIC_FPTRUNC_ROUND:
        require(is_one_of(string_argument(call, 1), static_roundings),
                "llvm.fptrunc.round needs a fixed rounding mode");
        break;
    case INTRINSIC_VP_FCMP: verify_predicate(call, FCMP_OEQ, FCMP_UNE); break;
    case INTRINSIC_VP_ICMP: verify_predicate(call, ICMP_EQ, ICMP_SLE); break;
    case INTRINSIC_GET_ACTIVE_LANE_MASK: require(result->element == I1_TYPE, "a mask must be a vector of i1"); break;
    case INTRINSIC_EXPERIMENTAL_GET_VECTOR_LENGTH:
        require((int32_t)immediate(call, 1) > 0, "a vectorization factor must be positive");
        break;
    case INTRINSIC_STEPVECTOR:
        require(integer_width(module, call->result) >= 8, "llvm.stepvector needs integers of at least 8 bits");
        break;
    case INTRINSIC_VECTOR_SPLICE_LEFT:
    case INTRINSIC_VECTOR_SPLICE_RIGHT:
        require(immediate(call, 2) + (call->callee->intrinsic == INTRINSIC_VECTOR_SPLICE_LEFT) <= least_length(call),
                "the index of a splice is outside its vector");
        break;
    case INTRINSIC_EXPERIMENTAL_VP_SPLICE:
        require((uint64_t)sign_extend(immediate(call, 2), 32) + least_length(call) < 2 * least_length(call),
                "the index of a splice is outside its vector");
        break;
    case INTRINSIC_VECTOR_INSERT: verify_subvector(call, result, argument_shape(call, 1), immediate(call, 2)); break;
    case INTRINSIC_VECTOR_EXTRACT: verify_subvector(call, argument_shape(call, 0), result, immediate(call, 1)); break;
    case INTRINSIC_EXPERIMENTAL_VECTOR_MATCH:
        require(holds_integers(module, argument_type(call, 0)) && !argument_shape(call, 1)->is_scalable &&
                    argument_shape(call, 0)->element == argument_shape(call, 1)->element,
                "a vector of integers is matched against a fixed vector of the same integers");
        break;
    case INTRINSIC_VECTOR_PARTIAL_REDUCE_ADD:
    case INTRINSIC_VECTOR_PARTIAL_REDUCE_FADD:
        require(result->kind == TYPE_VECTOR && argument_shape(call, 1)->kind == TYPE_VECTOR &&
                    argument_shape(call, 1)->length % result->length == 0,
                "the input of a partial reduction must be a multiple of its accumulator in length");
        break;
    case INTRINSIC_MATRIX_MULTIPLY: verify_matrix_product(call); break;
    case INTRINSIC_MATRIX_TRANSPOSE: verify_matrix(call, call->result, 1, 2); break;
    case INTRINSIC_MATRIX_COLUMN_MAJOR_LOAD: verify_matrix_access(call, call->result, 1); break;
    case INTRINSIC_MATRIX_COLUMN_MAJOR_STORE: verify_matrix_access(call, argument_type(call, 0), 2); break;
    default: verify_by_family(call);
    }
}
