/* Expressions that depend on very little: two conditions, how two values are ordered, or one shift amount. They are
 * evaluated in every case, and rebuilt from the table of results. */
#include "ir/evaluate.h"
#include "opt/simplify/simplifier.h"

enum { MAX_CASE_DEPTH = 5, MAX_EVALUATED = 16 };

typedef enum { TWO_CONDITIONS, ONE_ORDER, ONE_AMOUNT } CaseKind;

typedef struct {
    const Function *function;
    CaseKind kind;
    Value x, y; /* Whatever the expression depends on, as evaluation finds it. */
    bool is_signed, has_signedness;
    uint32_t number; /* The case: a bit for each condition; less, equal or greater; or the amount. */
    uint32_t steps, dying;
} Cases;

static Outcome evaluate(Cases *cases, Value value, uint32_t depth, bool is_dying, uint64_t *result);

static Outcome evaluate_condition(Cases *cases, Value value, uint64_t *result)
{
    if (!cases->x || (!cases->y && cases->x != value))
        *(cases->x ? &cases->y : &cases->x) = value;
    *result = cases->number >> (value == cases->y) & 1;
    return value == cases->x || value == cases->y ? OUTCOME_VALUE : OUTCOME_UNKNOWN;
}

static Outcome evaluate_order(Cases *cases, Predicate predicate, Value left, Value right, uint64_t *result)
{
    const Module *module = cases->function->module;
    if (!cases->x)
        cases->x = left, cases->y = right;
    if (left == cases->y && right == cases->x) {
        SWAP(left, right);
        predicate = swapped_predicate(predicate);
    }
    if (!is_equality_predicate(predicate) && !cases->has_signedness)
        cases->has_signedness = true, cases->is_signed = is_signed_predicate(predicate);
    if (left != cases->x || (!is_equality_predicate(predicate) && cases->is_signed != is_signed_predicate(predicate)))
        return OUTCOME_UNKNOWN;
    *result = predicate_holds(predicate, cases->number == 0, cases->number == 1);
    if (right == cases->y)
        return OUTCOME_VALUE;

    /* A strict test of the next constant is a loose test of this one. */
    uint64_t bound, pivot;
    if (!match_splat(module, right, &bound) || !match_splat(module, cases->y, &pivot))
        return OUTCOME_UNKNOWN;
    uint32_t width = range_width(module, type_of(cases->function, left));
    Predicate side = cases->number == 1 ? ICMP_EQ : cases->number ? ICMP_UGT : ICMP_ULT;
    Range members = range_allowed_by(cases->is_signed ? signed_predicate(side) : side, range_single(width, pivot));
    if (is_equality_predicate(predicate) || members.is_empty)
        return OUTCOME_UNKNOWN;
    Truth truth = range_compare(predicate, members, range_single(width, bound));
    *result = truth == KNOWN_TRUE;
    return truth ? OUTCOME_VALUE : OUTCOME_UNKNOWN;
}

static Outcome evaluate_three_way(Cases *cases, Value call, uint64_t *result)
{
    const Function *function = cases->function;
    Predicate less = intrinsic_of(function, call) == INTRINSIC_SCMP ? ICMP_SLT : ICMP_ULT;
    uint64_t is_less;
    if (evaluate_order(cases, less, operand(function, call, 0), operand(function, call, 1), &is_less) ||
        evaluate_order(cases, swapped_predicate(less), operand(function, call, 0), operand(function, call, 1), result))
        return OUTCOME_UNKNOWN;
    *result = (*result - is_less) & low_bits(range_width(function->module, type_of(function, call)));
    return OUTCOME_VALUE;
}

static bool is_three_way(const Function *function, Value value)
{
    return intrinsic_of(function, value) == INTRINSIC_SCMP || intrinsic_of(function, value) == INTRINSIC_UCMP;
}

/* Whether a value comes of comparisons and constants alone, as far as its first operands show. */
static bool looks_computed(const Function *function, Value value)
{
    for (uint32_t depth = 0; depth < MAX_CASE_DEPTH && !is_three_way(function, value); depth++) {
        Opcode opcode = opcode_of(function, value);
        if (opcode == OP_SELECT)
            return is_constant(operand(function, value, 1)) || is_constant(operand(function, value, 2));
        if (opcode < OP_ADD || opcode > OP_SEXT)
            return false;
        value = operand(function, value, 0);
        if (is_boolean_type(function->module, type_of(function, value)))
            return true;
    }
    return is_three_way(function, value);
}

static Outcome evaluate_operation(Cases *cases, Value value, uint32_t depth, bool is_dying, uint64_t *result)
{
    const Function *function = cases->function;
    const Inst *inst = inst_at(function, value);
    uint64_t inputs[3] = {0};
    Outcome outcomes[3] = {0};
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        Value used = operand(function, value, i);
        /* An arm that is not taken hides its poison, which a table of conditions would bring out. */
        if ((inst->opcode == OP_SELECT && i && is_local(used) && cases->kind != ONE_ORDER) ||
            (outcomes[i] = evaluate(cases, used, depth + 1, is_dying && has_one_use(function, used), &inputs[i])) ==
                OUTCOME_UNKNOWN)
            return OUTCOME_UNKNOWN;
    }
    uint32_t width = range_width(function->module, inst->type),
             from = range_width(function->module, type_of(function, operand(function, value, 0)));
    if (inst->opcode == OP_SELECT) {
        *result = inputs[inputs[0] ? 1 : 2];
        return outcomes[0] ? OUTCOME_POISON : outcomes[inputs[0] ? 1 : 2];
    }
    Outcome outcome = inst->opcode == OP_ICMP
                          ? evaluate_word_compare(inst->predicate, inst->flags, from, inputs[0], inputs[1], result)
                      : is_cast_opcode(inst->opcode)
                          ? evaluate_word_cast(inst->opcode, inst->flags, from, width, inputs[0], result)
                          : evaluate_word_binary(inst->opcode, inst->flags, width, inputs[0], inputs[1], result);
    return outcome || outcomes[0] || outcomes[1] ? OUTCOME_POISON : OUTCOME_VALUE;
}

static Outcome evaluate(Cases *cases, Value value, uint32_t depth, bool is_dying, uint64_t *result)
{
    const Function *function = cases->function;
    if (match_splat(function->module, value, result))
        return OUTCOME_VALUE;
    uint32_t width = range_width(function->module, type_of(function, value));
    if (is_constant(value) || !width || depth > MAX_CASE_DEPTH ||
        cases->steps++ >= work_limit(function->module, MAX_EVALUATED))
        return OUTCOME_UNKNOWN;
    if (cases->kind == ONE_AMOUNT && value == cases->x) {
        *result = cases->number;
        return OUTCOME_VALUE;
    }
    if (cases->kind == TWO_CONDITIONS && width == 1 && depth)
        return evaluate_condition(cases, value, result);
    Opcode opcode = opcode_of(function, value);
    cases->dying += is_dying;
    if (cases->kind == ONE_ORDER && is_three_way(function, value))
        return evaluate_three_way(cases, value, result);
    if (cases->kind == ONE_ORDER && opcode == OP_ICMP && depth &&
        !looks_computed(function, operand(function, value, 0)))
        return evaluate_order(cases, inst_at(function, value)->predicate, operand(function, value, 0),
                              operand(function, value, 1), result);
    if ((opcode < OP_ADD || opcode > OP_XOR) && (opcode < OP_TRUNC || opcode > OP_SEXT) && opcode != OP_ICMP &&
        opcode != OP_SELECT)
        return OUTCOME_UNKNOWN;
    return evaluate_operation(cases, value, depth, is_dying, result);
}

/* Gives the cases in which the result is not poison, as bits; or 0 if it cannot be evaluated. */
static uint64_t tabulate(Cases *cases, Value root, uint32_t count, uint64_t *results)
{
    uint64_t defined = 0;
    for (cases->number = 0; cases->number < count; cases->number++) {
        cases->steps = cases->dying = 0;
        Outcome outcome = evaluate(cases, root, 0, true, &results[cases->number]);
        if (outcome == OUTCOME_UNKNOWN)
            return 0;
        defined |= (uint64_t)(outcome == OUTCOME_VALUE) << cases->number;
    }
    return defined;
}

/* At most two values, and the cases that give the first. For a boolean that is `true`. */
typedef struct {
    uint64_t chosen, other;
    uint32_t cases;
} Split;

static bool split_results(const uint64_t *results, uint32_t count, uint64_t defined, Split *split)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    for (uint32_t i = 0; i < count; i++)
        if (defined >> i & 1)
            least = min_unsigned(least, results[i]), greatest = max_unsigned(greatest, results[i]);
    *split = (Split){greatest, least, 0};
    for (uint32_t i = 0; i < count; i++) {
        if (defined >> i & 1 && results[i] != least && results[i] != greatest)
            return false;
        split->cases |= (uint32_t)(defined >> i & 1 && results[i] == greatest) << i;
    }
    return true;
}

static Value build_split(Simplifier *simplifier, TypeId type, Value condition, Split split)
{
    return build_select(&simplifier->builder, condition, int_constant(simplifier->module, type, split.chosen),
                        int_constant(simplifier->module, type, split.other));
}

static bool has_shape_of(const Function *function, Value value, TypeId type)
{
    return is_vector_type(function->module, type_of(function, value)) == is_vector_type(function->module, type);
}

static Value combine_order(Simplifier *simplifier, const Operation *operation)
{

    Cases cases = {simplifier->function, ONE_ORDER, .x = NO_VALUE};
    TypeId type = operation->shape.type;
    uint64_t results[3], minus_one = low_bits(range_width(simplifier->module, type));
    Split split;
    if (tabulate(&cases, operation->inst, 3, results) != 7 || !cases.x || !has_shape_of(cases.function, cases.x, type))
        return NO_VALUE;
    if (!split_results(results, 3, 7, &split)) {
        bool is_reversed = results[0] == 1;
        if (results[1] != 0 || results[is_reversed ? 2 : 0] != minus_one || results[is_reversed ? 0 : 2] != 1 ||
            !integer_width(simplifier->module, type_of(cases.function, cases.x)))
            return NO_VALUE;
        return build_intrinsic(&simplifier->builder, cases.is_signed ? INTRINSIC_SCMP : INTRINSIC_UCMP, type,
                               is_reversed ? IDS(cases.y, cases.x) : IDS(cases.x, cases.y));
    }
    if (split.cases == 7)
        return int_constant(simplifier->module, type, split.chosen);
    if (minus_one != 1 && cases.dying < 3 && !(cases.dying == 2 && is_three_way(cases.function, operation->a)))
        return NO_VALUE;
    unsigned outcomes = split.cases >> 1 | (split.cases & 1) << 2;
    return build_split(simplifier, type, build_order_test(simplifier, outcomes, cases.is_signed, cases.x, cases.y),
                       split);
}

static Value combine_two_conditions(Simplifier *simplifier, const Operation *operation)
{
    Builder *builder = &simplifier->builder;
    Cases cases = {simplifier->function, TWO_CONDITIONS, .x = NO_VALUE};
    TypeId type = operation->shape.type;
    uint64_t results[4], defined = tabulate(&cases, operation->inst, 4, results);
    Split split;
    if (!defined || !cases.x || !split_results(results, 4, defined, &split) ||
        !has_shape_of(cases.function, cases.x, type) || (cases.y && !has_shape_of(cases.function, cases.y, type)))
        return NO_VALUE;
    if (split.chosen == split.other)
        return int_constant(simplifier->module, type, split.chosen);
    if (split.cases & 1) {
        SWAP(split.chosen, split.other);
        split.cases ^= 15;
    }
    /* What is left is false when both conditions are: one of them, xor, and, or, or one without the other. */
    bool is_single = split.cases == 10 || split.cases == 12, needs_not = split.cases == 2 || split.cases == 4;
    bool is_plain = is_boolean_type(simplifier->module, type) && split.chosen;
    if ((uint32_t)!is_single + needs_not + !is_plain >= cases.dying + (operation->shape.opcode == OP_ICMP))
        return NO_VALUE;
    Value x = split.cases == 4 ? build_not(builder, cases.x) : cases.x,
          y = split.cases == 2 ? build_not(builder, cases.y) : cases.y;
    Opcode opcode = split.cases == 6 ? OP_XOR : split.cases == 14 ? OP_OR : OP_AND;
    return build_split(simplifier, type,
                       is_single ? (split.cases == 10 ? x : y) : build_binary(builder, opcode, 0, x, y), split);
}

/* A test of `constant << amount` or the like, perhaps masked, is a test of the amount. */
static Value combine_amount(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Value shift = operation->a;
    if (is_binary_opcode(opcode_of(function, shift)) && is_constant(operand(function, shift, 1)))
        shift = operand(function, shift, 0);
    if (!opcode_has(opcode_of(function, shift), TRAIT_SHIFT) || !is_constant(operand(function, shift, 0)))
        return NO_VALUE;
    Cases cases = {function, ONE_AMOUNT, .x = operand(function, shift, 1)};
    uint32_t width = range_width(function->module, type_of(function, shift));
    uint64_t results[64], passing = 0, defined = tabulate(&cases, operation->inst, width, results);
    for (uint32_t i = 0; defined && i < width; i++)
        passing |= (results[i] & defined >> i & 1) << i;
    if (!defined || !passing || passing == defined)
        return defined ? int_constant(function->module, operation->shape.type, passing != 0) : NO_VALUE;
    for (uint32_t negates = 0; negates < 2; negates++) {
        uint64_t members = negates ? defined & ~passing : passing;
        uint32_t first = (uint32_t)__builtin_ctzll(members), last = floor_log2(members);
        if ((defined & low_bits(last + 1) & ~low_bits(first)) != members || (first && first != last))
            continue;
        Range range = range_from_to(width, first, last);
        return build_range_test(simplifier, cases.x, negates ? range_complement(range) : range);
    }
    return NO_VALUE;
}

Value combine_cases(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Opcode opcode = operation->shape.opcode;
    if (!range_width(function->module, operation->shape.type))
        return NO_VALUE;
    if (opcode == OP_SELECT)
        return opcode_of(function, operation->a) == OP_ICMP &&
                       (is_constant(operation->b) || is_constant(operation->c) ||
                        looks_computed(function, operation->b))
                   ? combine_order(simplifier, operation)
                   : NO_VALUE;
    if (!looks_computed(function, is_constant(operation->a) ? operation->b : operation->a))
        return opcode == OP_ICMP && is_constant(operation->b) ? combine_amount(simplifier, operation) : NO_VALUE;
    Value combined = combine_order(simplifier, operation);
    return combined || is_boolean_type(function->module, type_of(function, operation->a))
               ? combined
               : combine_two_conditions(simplifier, operation);
}
