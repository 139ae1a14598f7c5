/* Recognizes, prices and builds the steps of reductions. */
#include "opt/vector/combiner.h"
#include "ir/evaluate.h"
#include "ir/match.h"

enum { ORDERLESS_FLAGS = FLAG_NNAN | FLAG_NSZ };

static Intrinsic kind_of_call(Intrinsic intrinsic, Flags flags)
{
    bool is_orderless = (flags & ORDERLESS_FLAGS) == ORDERLESS_FLAGS;
    switch (intrinsic) {
    case INTRINSIC_SMAX: return INTRINSIC_VECTOR_REDUCE_SMAX;
    case INTRINSIC_SMIN: return INTRINSIC_VECTOR_REDUCE_SMIN;
    case INTRINSIC_UMAX: return INTRINSIC_VECTOR_REDUCE_UMAX;
    case INTRINSIC_UMIN: return INTRINSIC_VECTOR_REDUCE_UMIN;
    case INTRINSIC_MAXIMUM: return INTRINSIC_VECTOR_REDUCE_FMAXIMUM;
    case INTRINSIC_MINIMUM: return INTRINSIC_VECTOR_REDUCE_FMINIMUM;
    case INTRINSIC_MAXNUM: return is_orderless ? INTRINSIC_VECTOR_REDUCE_FMAX : NOT_INTRINSIC;
    case INTRINSIC_MINNUM: return is_orderless ? INTRINSIC_VECTOR_REDUCE_FMIN : NOT_INTRINSIC;
    default: return NOT_INTRINSIC;
    }
}

/* For `select (left predicate right), left, right`. */
static Intrinsic kind_of_choice(Predicate predicate, Flags flags)
{
    enum { GREATER = 2, LESS = 4 };
    if (predicate <= FCMP_TRUE) {
        unsigned order = predicate & (GREATER | LESS);
        return order == GREATER ? kind_of_call(INTRINSIC_MAXNUM, flags)
               : order == LESS  ? kind_of_call(INTRINSIC_MINNUM, flags)
                                : NOT_INTRINSIC;
    }
    if (is_equality_predicate(predicate))
        return NOT_INTRINSIC;
    bool is_max = unsigned_predicate(predicate) <= ICMP_UGE;
    return kind_of_call(is_signed_predicate(predicate) ? (is_max ? INTRINSIC_SMAX : INTRINSIC_SMIN)
                                                       : (is_max ? INTRINSIC_UMAX : INTRINSIC_UMIN),
                        0);
}

static bool match_choice(const Function *function, Value select, Combination *combination)
{
    Value comparison = operand(function, select, 0);
    Value left = operand(function, select, 1), right = operand(function, select, 2);
    if (!is_compare_opcode(opcode_of(function, comparison)) || !has_one_use(function, comparison) ||
        is_pointer_type(function->module, type_of(function, select)))
        return false;
    Predicate predicate = inst_at(function, comparison)->predicate;
    Value first = operand(function, comparison, 0), second = operand(function, comparison, 1);
    if (first == right && second == left)
        predicate = swapped_predicate(predicate);
    else if (first != left || second != right)
        return false;

    /* Only the comparison's nnan speaks for both operands. */
    Flags flags = (inst_at(function, comparison)->flags & ORDERLESS_FLAGS & ~FLAG_NSZ) |
                  (inst_at(function, select)->flags & FLAG_NSZ);
    *combination = (Combination){kind_of_choice(predicate, flags), left, right, comparison, flags};
    return combination->kind != NOT_INTRINSIC;
}

bool match_combination(const Function *function, Value inst, Combination *combination)
{
    if (!is_instruction(function, inst))
        return false;
    Flags flags = inst_at(function, inst)->flags & FAST_MATH_FLAGS;
    Intrinsic kind;
    switch (opcode_of(function, inst)) {
    case OP_ADD: kind = INTRINSIC_VECTOR_REDUCE_ADD; break;
    case OP_MUL: kind = INTRINSIC_VECTOR_REDUCE_MUL; break;
    case OP_AND: kind = INTRINSIC_VECTOR_REDUCE_AND; break;
    case OP_OR: kind = INTRINSIC_VECTOR_REDUCE_OR; break;
    case OP_XOR: kind = INTRINSIC_VECTOR_REDUCE_XOR; break;
    case OP_FADD: kind = flags & FLAG_REASSOC ? INTRINSIC_VECTOR_REDUCE_FADD : NOT_INTRINSIC; break;
    case OP_FMUL: kind = flags & FLAG_REASSOC ? INTRINSIC_VECTOR_REDUCE_FMUL : NOT_INTRINSIC; break;
    case OP_CALL: kind = kind_of_call(intrinsic_of(function, inst), flags); break;
    case OP_SELECT: return match_choice(function, inst, combination);
    default: return false;
    }
    if (kind != NOT_INTRINSIC)
        *combination = (Combination){kind, operand(function, inst, 0), operand(function, inst, 1), NO_VALUE, flags};
    return kind != NOT_INTRINSIC;
}

Value combiner_identity(Module *module, Intrinsic kind, TypeId type)
{
    static const uint64_t ones[] = {
        [HALF_TYPE] = 0x3c00, [BFLOAT_TYPE] = 0x3f80, [FLOAT_TYPE] = 0x3f800000, [DOUBLE_TYPE] = 0x3ff0000000000000};
    switch (kind) {
    case INTRINSIC_VECTOR_REDUCE_ADD:
    case INTRINSIC_VECTOR_REDUCE_XOR: return int_constant(module, type, 0);
    case INTRINSIC_VECTOR_REDUCE_MUL: return int_constant(module, type, 1);
    case INTRINSIC_VECTOR_REDUCE_FMUL: return number_constant(module, type, &ones[type]);
    case INTRINSIC_VECTOR_REDUCE_FADD:
        return number_constant(module, type, &(uint64_t){UINT64_C(1) << (type_bits(module, type) - 1)});
    default: return NO_VALUE;
    }
}

static Value build_call_with_flags(Builder *builder, Intrinsic intrinsic, TypeId type, Flags flags, IdSpan arguments)
{
    Builder plain = *builder;
    plain.simplify = NULL;
    Value call = build_intrinsic(&plain, intrinsic, type, arguments);
    inst_at(builder->function, call)->flags = flags;
    return call;
}

Value build_combination(Builder *builder, Intrinsic kind, Flags flags, Value left, Value right)
{
    LaneOperation step;
    find_reduction_step(kind, &step);
    if (step.opcode != OP_CALL)
        return build_binary(builder, step.opcode, flags, left, right);
    return build_call_with_flags(builder, step.intrinsic, type_of(builder->function, left), flags, IDS(left, right));
}

Value build_reduction(Builder *builder, Intrinsic kind, Flags flags, Value vector)
{
    Module *module = builder->function->module;
    TypeId type = scalar_type(module, type_of(builder->function, vector));
    if (kind == INTRINSIC_VECTOR_REDUCE_FADD || kind == INTRINSIC_VECTOR_REDUCE_FMUL)
        return build_call_with_flags(builder, kind, type, flags, IDS(combiner_identity(module, kind, type), vector));
    return build_call_with_flags(builder, kind, type, flags, IDS(vector));
}

uint32_t combination_cost(const Costs *costs, Intrinsic kind, TypeId type, uint32_t lanes)
{
    LaneOperation step;
    find_reduction_step(kind, &step);
    Operation operation = plain_operation(costs, step.opcode, type, lanes);
    operation.intrinsic = step.intrinsic;
    return operation_cost(costs, operation);
}

uint32_t reduction_cost(const Costs *costs, Intrinsic kind, TypeId type, uint32_t lanes)
{
    if (type == I1_TYPE)
        return 1 + registers_for(&costs->unit, lanes, costs->mask_bits);
    uint32_t cost = move_cost(costs, MOVE_EXTRACT_FIRST, type, lanes);
    for (; lanes > 1; lanes /= 2) {
        bool needs_shuffle = registers_for(&costs->unit, lanes, lane_bits(costs, type)) == 1;
        cost += needs_shuffle + combination_cost(costs, kind, type, (uint32_t)max_unsigned(lanes / 2, 2));
    }
    return cost;
}
