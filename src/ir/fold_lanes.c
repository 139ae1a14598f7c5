/* Folds operations that work lane by lane. This file decides about poison and undef; ir/evaluate.h does the sums. */
#include "ir/fold_internal.h"

static bool is_uniform(const Module *module, Value value)
{
    return !is_vector_type(module, constant_type(module, value)) || is_undef_or_poison(module, value) ||
           is_constant_kind(module, value, CONSTANT_SPLAT);
}

Value fold_each_lane(const Folder *folder, FoldLane *fold_lane, const void *operation, TypeId type, IdSpan operands)
{
    Module *module = folder->module;
    if (!is_vector_type(module, type))
        return fold_lane(folder, operation, type, operands);
    bool all_uniform = true;
    for_each (operand, &operands)
        all_uniform &= is_uniform(module, *operand);
    if (!all_uniform && (!is_fixed_vector_type(module, type) || element_count(module, type) > FOLD_ELEMENT_LIMIT))
        return NO_VALUE;

    uint32_t count = all_uniform ? 1 : (uint32_t)element_count(module, type);
    Value *results = arena_array(folder->scratch, count + operands.count, sizeof(Value)), *lanes = results + count;
    for (uint32_t lane = 0; lane < count; lane++) {
        for (uint32_t i = 0; i < operands.count; i++) {
            Value whole = operands.items[i];
            lanes[i] =
                is_vector_type(module, constant_type(module, whole)) ? constant_element(module, whole, lane) : whole;
            if (!lanes[i])
                return NO_VALUE;
        }
        results[lane] = fold_lane(folder, operation, scalar_type(module, type), (IdSpan){lanes, operands.count});
        if (!results[lane])
            return NO_VALUE;
    }
    return all_uniform ? splat_constant(module, type, results[0])
                       : aggregate_constant(module, type, (IdSpan){results, count});
}

static bool is_int(const Module *module, Value value, uint64_t expected)
{
    uint64_t bits;
    return match_int(module, value, &bits) && bits == expected;
}

static Value fold_binary_with_undef(Module *module, Opcode opcode, TypeId type, Value left, Value right)
{
    Value undef = undef_constant(module, type), zero = zero_constant(module, type),
          other = left == undef ? right : left;
    uint64_t bits;
    switch (opcode) {
    case OP_ADD:
    case OP_SUB: return undef;
    case OP_XOR: return other == undef ? zero : undef;
    case OP_AND: return other == undef ? undef : zero;
    case OP_OR: return other == undef ? undef : signed_constant(module, type, -1);
    case OP_MUL: return other == undef || (match_int(module, other, &bits) && (bits & 1)) ? undef : zero;
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM:
        if (right == undef || right == zero)
            return poison_constant(module, type);
        return (opcode == OP_UDIV || opcode == OP_SDIV) && is_int(module, right, 1) ? undef : zero;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return right == undef ? poison_constant(module, type) : right == zero ? undef : zero;
    default: return other == undef ? undef : real_constant(module, type, real_nan(real_format(type)));
    }
}

/* The result stays undef only where every value can come out. NO_VALUE leaves the caller to take undef for zero. */
static Value fold_with_undef(Module *module, const LaneOperation *operation, IdSpan operands)
{
    TypeId type = operation->result_type;
    switch (operation->opcode) {
    case OP_FNEG:
    case OP_TRUNC:
    case OP_FPTRUNC:
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_ADDRSPACECAST: return undef_constant(module, type);
    case OP_PTRTOINT:
    case OP_PTRTOADDR:
    case OP_INTTOPTR:
        return type_bits(module, type) <= type_bits(module, operation->operand_type) ? undef_constant(module, type)
                                                                                     : NO_VALUE;
    case OP_ICMP:
        if (is_equality_predicate(operation->predicate) || operands.items[0] == operands.items[1])
            return undef_constant(module, type);
        return int_constant(module, type, is_true_when_equal(operation->predicate));
    case OP_FCMP: return int_constant(module, type, operation->predicate >= FCMP_UNO);
    default:
        if (!is_binary_opcode(operation->opcode))
            return NO_VALUE;
        return fold_binary_with_undef(module, operation->opcode, type, operands.items[0], operands.items[1]);
    }
}

static bool computes_on_subnormal(const LaneOperation *operation, const Wide *operands)
{
    for (uint32_t i = 0; i < real_operand_count(operation); i++)
        if (real_classify(real_format(operation->operand_type), wide_low128(operands[i])) & REAL_ANY_SUBNORMAL)
            return !is_bitwise_on_reals(operation);
    return false;
}

/* An intrinsic with two results is folded once for each. */
typedef struct {
    LaneOperation operation;
    uint32_t result_index;
} LaneRequest;

static Value fold_numbers(const Folder *folder, const LaneRequest *request, TypeId type, IdSpan operands)
{
    Module *module = folder->module;
    Wide numbers[MAX_LANE_OPERANDS] = {0}, results[MAX_LANE_RESULTS];
    for (uint32_t i = 0; i < operands.count; i++)
        numbers[i] = number_bits(module, folder->scratch, operands.items[i]);
    if (!folder->keeps_subnormals && computes_on_subnormal(&request->operation, numbers))
        return NO_VALUE;
    Outcome outcome = evaluate_lane(folder->scratch, &request->operation, numbers, results);
    if (outcome != OUTCOME_VALUE)
        return outcome == OUTCOME_UNKNOWN ? NO_VALUE : poison_constant(module, type);
    return wide_constant(module, type,
                         wide_sext(folder->scratch, results[request->result_index], type_at(module, type)->width));
}

static Value fold_one_lane(const Folder *folder, const void *opaque_request, TypeId type, IdSpan operands)
{
    Module *module = folder->module;
    const LaneRequest *request = opaque_request;
    Value chosen[MAX_LANE_OPERANDS];
    bool has_undef = false, all_numbers = !is_pointer_type(module, type);
    for (uint32_t i = 0; i < operands.count; i++) {
        const Constant *operand = constant_at(module, operands.items[i]);
        if (operand->kind == CONSTANT_POISON)
            return poison_constant(module, type);
        has_undef |= operand->kind == CONSTANT_UNDEF;
        chosen[i] = operand->kind == CONSTANT_UNDEF ? zero_constant(module, operand->type) : operands.items[i];
        all_numbers &= is_number(module, chosen[i]);
    }
    Value result = has_undef ? fold_with_undef(module, &request->operation, operands) : NO_VALUE;
    if (result)
        return result;
    IdSpan defined = {chosen, operands.count};
    return all_numbers ? fold_numbers(folder, request, type, defined)
                       : fold_symbolic(folder, &request->operation, defined);
}

Value fold_lanewise(const Folder *folder, LaneOperation operation, TypeId type, IdSpan operands)
{
    Module *module = folder->module;
    bool is_pair = type_kind(module, type) == TYPE_STRUCT;
    operation.operand_type = scalar_type(module, constant_type(module, operands.items[0]));
    operation.result_type = scalar_type(module, is_pair ? element_type(module, type, 0) : type);
    operation.result_width = (uint32_t)type_bits(module, operation.result_type);
    LaneRequest request = {operation, 0};
    if (!is_pair)
        return fold_each_lane(folder, fold_one_lane, &request, type, operands);

    Value first = fold_each_lane(folder, fold_one_lane, &request, element_type(module, type, 0), operands);
    request.result_index = 1;
    Value second = fold_each_lane(folder, fold_one_lane, &request, element_type(module, type, 1), operands);
    return first && second ? aggregate_constant(module, type, IDS(first, second)) : NO_VALUE;
}

Value fold_cast(const Folder *folder, Opcode opcode, Value operand, TypeId type)
{
    if (constant_type(folder->module, operand) == type)
        return operand;
    if (opcode == OP_BITCAST)
        return fold_bitcast(folder, operand, type);
    return fold_lanewise(folder, (LaneOperation){.opcode = opcode}, type, IDS(operand));
}
