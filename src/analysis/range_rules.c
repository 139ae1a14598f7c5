/* Conditions are taken apart to a small depth: logic, one comparison, and a few invertible steps below that. */
#include "analysis/range_rules.h"
#include "analysis/known_bits.h"
#include "analysis/pointers.h"
#include "ir/match.h"

enum { DEEPEST_LOGIC = 5, MOST_INVERTED_STEPS = 2 };

static uint32_t width_of(const Function *function, Value value)
{
    return ranged_width(function->module, type_of(function, value));
}

static bool is_pointer(const Function *function, Value value)
{
    TypeId type = type_of(function, value);
    return type == PTR_TYPE || (type > PTR_TYPE && is_pointer_type(function->module, type));
}

Range inherent_range(const Function *function, Value value)
{
    if (opcode_of(function, value) == OP_LOAD && !attachments_of(function, value))
        return range_full(width_of(function, value));
    if (!is_pointer(function, value))
        return declared_range(function, value);
    if (is_constant_kind(function->module, value, CONSTANT_ZERO))
        return range_single(1, 0);
    if (is_poison(function->module, value))
        return range_empty(1);
    bool is_non_null = opcode_of(function, value) == OP_LOAD
                           ? attachment_of(function, value, ATTACH_NONNULL) != NO_METADATA
                           : is_known_non_zero(anywhere_in(function), value);
    return is_non_null ? range_single(1, 1) : range_full(1);
}

Value constant_in_range(Module *module, TypeId type, Range range)
{
    if (!range_is_single(range))
        return NO_VALUE;
    return !is_pointer_type(module, type) ? int_constant(module, type, range.first)
           : range.first                  ? NO_VALUE
                                          : zero_constant(module, type);
}

/* ---- Forward ---- */

bool match_checked_operation(const Function *function, Value value, CheckedOperation *operation)
{
    Intrinsic intrinsic = intrinsic_of(function, value);
    switch (intrinsic) {
    case INTRINSIC_UADD_SAT: *operation = (CheckedOperation){OP_ADD, FLAG_NUW, true}; break;
    case INTRINSIC_SADD_SAT: *operation = (CheckedOperation){OP_ADD, FLAG_NSW, true}; break;
    case INTRINSIC_USUB_SAT: *operation = (CheckedOperation){OP_SUB, FLAG_NUW, true}; break;
    case INTRINSIC_SSUB_SAT: *operation = (CheckedOperation){OP_SUB, FLAG_NSW, true}; break;
    default:
        operation->saturates = false;
        if (!match_overflow_intrinsic(intrinsic, &operation->opcode, &operation->no_wrap))
            return false;
    }
    return width_of(function, operand(function, value, 0)) != 0;
}

static Range operand_range(RangeSource *source, Value inst, uint32_t index)
{
    return source->range_at(source, operand(source->function, inst, index), inst);
}

Range range_of_checked_member(RangeSource *source, Value call, uint32_t member)
{
    CheckedOperation operation;
    match_checked_operation(source->function, call, &operation);
    Range a = operand_range(source, call, 0), b = operand_range(source, call, 1);
    if (member == 0)
        return range_binary(operation.opcode, 0, a, b);
    if (range_no_wrap_flags(operation.opcode, a, b) & operation.no_wrap)
        return range_single(1, 0);
    return range_binary(operation.opcode, operation.no_wrap, a, b).is_empty ? range_single(1, 1) : range_full(1);
}

static Range range_of_comparison(RangeSource *source, Value inst)
{
    const Function *function = source->function;
    Predicate predicate = inst_at(function, inst)->predicate;
    Value left = operand(function, inst, 0), right = operand(function, inst, 1);
    if (!width_of(function, left) ||
        (is_pointer(function, left) &&
         !(is_equality_predicate(predicate) && (is_zero(function->module, left) || is_zero(function->module, right)))))
        return range_full(1);
    Range a = operand_range(source, inst, 0), b = operand_range(source, inst, 1);
    if (a.is_empty || b.is_empty)
        return range_empty(1);
    Truth truth = range_compare(predicate, a, b);
    if (truth == UNDECIDED && (inst_at(function, inst)->flags & FLAG_SAMESIGN))
        truth = range_compare(
            is_signed_predicate(predicate) ? unsigned_predicate(predicate) : signed_predicate(predicate), a, b);
    return truth == UNDECIDED ? range_full(1) : range_single(1, truth == KNOWN_TRUE);
}

bool follows_operands(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    return (opcode >= OP_ADD && opcode <= OP_XOR) || (opcode >= OP_TRUNC && opcode <= OP_SEXT) || opcode == OP_ICMP ||
           has_range_rule(intrinsic_of(function, value));
}

typedef struct {
    RangeSource source;
    RangeSource *outer;
    Value condition, user;
    bool holds;
} Supposition;

static Range supposed_range(RangeSource *source, Value value, Value user)
{
    Supposition *supposition = (Supposition *)source;
    RangeSource *outer = supposition->outer;
    user = supposition->user;
    Range range = outer->range_at(outer, value, user);
    return is_constant(value) ? range
                              : range_intersection(range, range_from_condition(outer, value, supposition->condition,
                                                                               supposition->holds, user));
}

/* The value's range at `user`, narrowed by the condition, and worked out again from narrowed operands. */
static Range range_under_condition(RangeSource *source, Value value, Value condition, bool holds, Value user)
{
    Supposition supposition = {{source->function, supposed_range, source->picks_undef}, source, condition, user, holds};
    Range range = supposed_range(&supposition.source, value, user);
    return follows_operands(source->function, value)
               ? range_intersection(range, range_of_instruction(&supposition.source, value))
               : range;
}

/* An undef may be one thing in a select's condition and another in its arm. */
static bool can_suppose(const RangeSource *source, Value condition)
{
    return source->picks_undef || is_never_undef(anywhere_in(source->function), condition);
}

static Range range_of_select(RangeSource *source, Value inst, uint32_t width)
{
    Value condition = operand(source->function, inst, 0);
    Range chosen = operand_range(source, inst, 0), result = range_empty(width);
    bool supposes = can_suppose(source, condition);
    for (uint32_t holds = 0; holds < 2 && !range_is_full(result); holds++) {
        Value arm = operand(source->function, inst, 2 - holds);
        if (range_contains(chosen, holds))
            result = range_union(result, supposes ? range_under_condition(source, arm, condition, holds, inst)
                                                  : source->range_at(source, arm, inst));
    }
    return result;
}

/* With a select of constants for an operand, as in `x + (x < 0 ? n : 0)`, each arm is taken by itself. */
static Range range_of_binary(RangeSource *source, Value inst)
{
    const Function *function = source->function;
    Inst shape = *inst_at(function, inst);
    for (uint32_t side = 0; side < 2; side++) {
        Value select = operand(function, inst, side);
        if (opcode_of(function, select) != OP_SELECT || !is_constant(operand(function, select, 1)) ||
            !is_constant(operand(function, select, 2)) || !can_suppose(source, operand(function, select, 0)))
            continue;
        Range result = range_empty(width_of(function, inst)), operands[2];
        Range chosen = source->range_at(source, operand(function, select, 0), inst),
              other = operand_range(source, inst, !side);
        for (uint32_t holds = 0; holds < 2; holds++) {
            operands[side] = declared_range(function, operand(function, select, 2 - holds));
            operands[!side] =
                range_intersection(other, range_from_condition(source, operand(function, inst, !side),
                                                               operand(function, select, 0), holds, inst));
            if (range_contains(chosen, holds))
                result = range_union(result, range_binary(shape.opcode, shape.flags, operands[0], operands[1]));
        }
        return result;
    }
    Range a = operand_range(source, inst, 0), b = operand_range(source, inst, 1);
    return range_is_full(a) && range_is_full(b) ? a : range_binary(shape.opcode, shape.flags, a, b);
}

static Range range_of_call(RangeSource *source, Value call, uint32_t width)
{
    const Function *function = source->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    Range declared = inherent_range(function, call);
    if (intrinsic == INTRINSIC_VSCALE)
        return range_of_vscale(function, width);
    if (!has_range_rule(intrinsic) || !width_of(function, operand(function, call, 0)))
        return declared;
    Range a = operand_range(source, call, 0);
    return range_intersection(
        declared,
        range_intrinsic(intrinsic, a, intrinsic == INTRINSIC_CTPOP ? a : operand_range(source, call, 1), width));
}

static Range range_of_offset(RangeSource *source, Value gep)
{
    const Function *function = source->function;
    const Inst *inst = inst_at(function, gep);
    bool avoids_null =
        (inst->flags & FLAG_NUW) || ((inst->flags & FLAG_INBOUNDS) && !null_is_valid(function, inst->type));
    return avoids_null && !range_contains(operand_range(source, gep, 0), 0) ? range_single(1, 1) : range_full(1);
}

Range range_of_instruction(RangeSource *source, Value inst)
{
    const Function *function = source->function;
    Inst shape = *inst_at(function, inst);
    uint32_t width = ranged_width(function->module, shape.type);
    CheckedOperation checked;
    switch (shape.opcode) {
    case OP_ADD ... OP_XOR: return range_of_binary(source, inst);
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
        if (!width_of(function, operand(function, inst, 0)))
            return range_full(width);
        return range_cast(shape.opcode, shape.flags, operand_range(source, inst, 0), width);
    case OP_ICMP: return range_of_comparison(source, inst);
    case OP_SELECT: return range_of_select(source, inst, width);
    case OP_CALL: return range_of_call(source, inst, width);
    case OP_GEP: return range_of_offset(source, inst);
    case OP_FREEZE:
        return is_never_undef_or_poison(anywhere_in(function), operand(function, inst, 0))
                   ? operand_range(source, inst, 0)
                   : range_full(width);
    case OP_EXTRACTELEMENT: return is_pointer(function, inst) ? range_full(1) : operand_range(source, inst, 0);
    case OP_INSERTELEMENT: return range_union(operand_range(source, inst, 0), operand_range(source, inst, 1));
    case OP_SHUFFLEVECTOR: return range_union(operand_range(source, inst, 0), operand_range(source, inst, 1));
    case OP_EXTRACTVALUE:
        if (!match_checked_operation(function, operand(function, inst, 0), &checked))
            return range_full(width);
        return range_of_checked_member(source, operand(function, inst, 0),
                                       !is_zero(function->module, operand(function, inst, 1)));
    case OP_PHI: return range_full(width);
    default: return inherent_range(function, inst);
    }
}

/* ---- Backward ---- */

/* The operand that invert_step tells about, or NO_VALUE. */
static Value invertible_operand(const Function *function, Value value)
{
    switch (opcode_of(function, value)) {
    case OP_ADD:
    case OP_SUB:
    case OP_LSHR:
    case OP_ASHR: return is_constant(operand(function, value, 1)) ? operand(function, value, 0) : NO_VALUE;
    case OP_AND:
    case OP_OR:
    case OP_UREM: return operand(function, value, 0);
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT: return width_of(function, operand(function, value, 0)) ? operand(function, value, 0) : NO_VALUE;
    case OP_CALL: return intrinsic_of(function, value) == INTRINSIC_CTPOP ? operand(function, value, 0) : NO_VALUE;
    default: return NO_VALUE;
    }
}

static Range at_least(uint32_t width, Range range)
{
    return range_from_to(width, range_unsigned_min(range), UINT64_MAX);
}

static Range invert_cast(const Inst *inst, Range result, uint32_t width)
{
    if (inst->opcode != OP_TRUNC) {
        Range image = range_cast(inst->opcode, 0, range_full(width), result.width);
        return range_cast(OP_TRUNC, 0, range_intersection(result, image), width);
    }
    if (inst->flags & WRAP_FLAGS)
        return range_cast(inst->flags & FLAG_NUW ? OP_ZEXT : OP_SEXT, 0, result, width);
    return range_from_to(width, range_unsigned_min(result), range_unsigned_max(result) | ~low_bits(result.width));
}

/* The range of the first operand, given that of the result. */
static Range invert_step(const Function *function, Value value, Range result)
{
    const Inst *inst = inst_at(function, value);
    uint32_t width = width_of(function, operand(function, value, 0));
    uint64_t number, least = range_unsigned_min(result), most = range_unsigned_max(result);
    if (result.is_empty)
        return range_empty(width);
    if (is_cast_opcode(inst->opcode))
        return invert_cast(inst, result, width);
    if (inst->opcode == OP_CALL)
        return least > width ? range_empty(width)
                             : range_from_to(width, low_bits((uint32_t)least),
                                             ~low_bits(width - (uint32_t)min_unsigned(most, width)));
    if (!match_int(function->module, splat_element(function->module, operand(function, value, 1)), &number))
        return inst->opcode == OP_OR                               ? range_from_to(width, 0, most)
               : inst->opcode == OP_AND || inst->opcode == OP_UREM ? at_least(width, result)
                                                                   : range_full(width);
    switch (inst->opcode) {
    case OP_ADD: return range_from_to(width, result.first - number, result.last - number);
    case OP_SUB: return range_from_to(width, result.first + number, result.last + number);
    case OP_OR:
        if (inst->flags & FLAG_DISJOINT)
            return range_intersection(range_from_to(width, result.first - number, result.last - number),
                                      range_from_to(width, 0, most));
        return range_from_to(width, 0, most);
    case OP_AND:
        if (range_is_single(result))
            return range_from_bits(width, number & ~least, least);
        if (number && range_span(result) == low_bits(width) - 1 && !((result.last + 1) & ~number & low_bits(width)))
            return range_from_to(width, result.last + 1 + (number & -number), result.last);
        return at_least(width, result);
    case OP_LSHR:
    case OP_ASHR:
        if (number >= width)
            return range_full(width);
        result =
            range_intersection(result, range_binary(inst->opcode, 0, range_full(width), range_single(width, number)));
        if (result.is_empty || range_span(result) > low_bits(width - (uint32_t)number))
            return range_full(width);
        return range_from_to(width, result.first << number, result.last << number | low_bits((uint32_t)number));
    default: return at_least(width, result);
    }
}

/* The second operand of an `and` or `or` of two variables is bounded as the first is. */
static Value twin_operand(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    return (opcode == OP_AND || opcode == OP_OR) && is_local(operand(function, value, 1)) ? operand(function, value, 1)
                                                                                          : NO_VALUE;
}

static Value step_toward(const Function *function, Value derived, Value value)
{
    return twin_operand(function, derived) == value ? value : invertible_operand(function, derived);
}

bool is_simple_function_of(const Function *function, Value derived, Value value)
{
    for (uint32_t steps = 0; derived && derived != value && steps < MOST_INVERTED_STEPS; steps++)
        derived = step_toward(function, derived, value);
    return derived == value;
}

Range range_before(const Function *function, Value value, Value derived, Range range)
{
    for (; derived != value; derived = step_toward(function, derived, value))
        range = invert_step(function, derived, range);
    return range;
}

static Range range_from_pointer_test(RangeSource *source, Predicate predicate, Value other, Value user)
{
    if (predicate == ICMP_UGT)
        return range_single(1, 1);
    if (predicate == ICMP_NE)
        return is_zero(source->function->module, other) ? range_single(1, 1) : range_full(1);
    return predicate == ICMP_EQ ? source->range_at(source, other, user) : range_full(1);
}

static Range range_from_comparison(RangeSource *source, Value value, Value test, bool holds, Value user)
{
    const Function *function = source->function;
    const Inst *inst = inst_at(function, test);
    Predicate predicate = holds ? inst->predicate : inverse_predicate(inst->predicate);
    for (uint32_t side = 0; side < 2; side++, predicate = swapped_predicate(predicate)) {
        Value tested = operand(function, test, side), other = operand(function, test, !side);
        if (!width_of(function, tested) || !is_simple_function_of(function, tested, value))
            continue;
        if (is_pointer(function, tested))
            return range_from_pointer_test(source, predicate, other, user);
        Range bound = source->range_at(source, other, user), allowed = range_allowed_by(predicate, bound);
        if (inst->flags & FLAG_SAMESIGN)
            allowed = range_intersection(allowed,
                                         range_allowed_by(is_signed_predicate(predicate) ? unsigned_predicate(predicate)
                                                                                         : signed_predicate(predicate),
                                                          bound));
        return range_before(function, value, tested, allowed);
    }
    return range_full(width_of(function, value));
}

/* The call, if the value is the overflow bit of an addition, subtraction or multiplication by a constant. */
static Value checked_call_of(const Function *function, Value bit, CheckedOperation *operation)
{
    if (opcode_of(function, bit) != OP_EXTRACTVALUE || is_zero(function->module, operand(function, bit, 1)))
        return NO_VALUE;
    Value call = operand(function, bit, 0);
    return match_checked_operation(function, call, operation) &&
                   is_constant_kind(function->module, operand(function, call, 1), CONSTANT_INT)
               ? call
               : NO_VALUE;
}

/* Exactly the x for which `x operation constant` does not overflow. */
static Range range_without_overflow(CheckedOperation operation, Range constant)
{
    uint32_t width = constant.width;
    bool is_signed = operation.no_wrap == FLAG_NSW;
    if (operation.opcode != OP_MUL)
        return range_binary(operation.opcode == OP_ADD ? OP_SUB : OP_ADD, operation.no_wrap, range_full(width),
                            constant);
    return constant.first ? range_binary(is_signed ? OP_SDIV : OP_UDIV, 0, range_full(width), constant)
                          : range_full(width);
}

/* One step is enough for what programs write. */
static bool is_near(const Function *function, Value a, Value b)
{
    if (is_constant(a) || is_constant(b))
        return false;
    Value below_a = invertible_operand(function, a), below_b = invertible_operand(function, b);
    return a == b || a == below_b || (below_a && (below_a == b || below_a == below_b));
}

bool may_bear_on(const Function *function, Value condition, Value left, Value right)
{
    if (opcode_of(function, condition) != OP_ICMP)
        return opcode_of(function, condition) != OP_FCMP;
    Value first = operand(function, condition, 0), second = operand(function, condition, 1);
    return is_near(function, first, left) || is_near(function, first, right) || is_near(function, second, left) ||
           is_near(function, second, right);
}

static Range range_from_logic(RangeSource *source, Value value, Value condition, bool holds, Value user, uint32_t depth)
{
    const Function *function = source->function;
    if (condition == value)
        return range_single(1, holds);
    if (opcode_of(function, condition) == OP_ICMP)
        return range_from_comparison(source, value, condition, holds, user);
    if (opcode_of(function, condition) == OP_TRUNC && is_simple_function_of(function, condition, value))
        return range_before(function, value, condition, range_single(1, holds));
    CheckedOperation operation;
    Value left, right, call = checked_call_of(function, condition, &operation);
    if (call && operand(function, call, 0) == value) {
        Range fitting = range_without_overflow(operation, declared_range(function, operand(function, call, 1)));
        return holds ? range_complement(fitting) : fitting;
    }
    if (depth >= work_limit(function->module, DEEPEST_LOGIC))
        return range_full(width_of(function, value));
    if ((left = not_operand(function, condition)))
        return range_from_logic(source, value, left, !holds, user, depth + 1);
    bool is_and = match_logic(function, condition, &left, &right) == OP_AND;
    if (!is_and && match_logic(function, condition, &left, &right) != OP_OR)
        return range_full(width_of(function, value));
    Range from_left = range_from_logic(source, value, left, holds, user, depth + 1);
    if (is_and != holds && range_is_full(from_left))
        return from_left;
    return (is_and == holds ? range_intersection
                            : range_union)(from_left, range_from_logic(source, value, right, holds, user, depth + 1));
}

Range range_from_condition(RangeSource *source, Value value, Value condition, bool holds, Value user)
{
    return range_from_logic(source, value, condition, holds, user, 0);
}

static void add_one_tested(const Function *function, Value value, TestedValues *values)
{
    /* What has one use is not asked about anywhere else. */
    if (is_local(value) && use_count(function, value) > 1 && values->count < MOST_TESTED_VALUES &&
        width_of(function, value) && !span_contains((IdSpan){values->items, values->count}, value))
        values->items[values->count++] = value;
}

static void add_tested(const Function *function, Value value, TestedValues *values)
{
    for (uint32_t steps = 0; is_local(value) && steps <= MOST_INVERTED_STEPS; steps++) {
        add_one_tested(function, value, values);
        add_one_tested(function, twin_operand(function, value), values);
        value = invertible_operand(function, value);
    }
}

static void find_in_logic(const Function *function, Value condition, TestedValues *values, uint32_t depth)
{
    CheckedOperation operation;
    Value left, right;
    add_tested(function, condition, values);
    if (opcode_of(function, condition) == OP_ICMP) {
        add_tested(function, operand(function, condition, 0), values);
        add_tested(function, operand(function, condition, 1), values);
    } else if ((left = checked_call_of(function, condition, &operation))) {
        add_tested(function, operand(function, left, 0), values);
    } else if (depth < DEEPEST_LOGIC && (left = not_operand(function, condition))) {
        find_in_logic(function, left, values, depth + 1);
    } else if (depth < DEEPEST_LOGIC && match_logic(function, condition, &left, &right)) {
        find_in_logic(function, left, values, depth + 1);
        find_in_logic(function, right, values, depth + 1);
    }
}

void find_tested_values(const Function *function, Value condition, TestedValues *values)
{
    find_in_logic(function, condition, values, 0);
}
