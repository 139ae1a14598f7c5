/* Selects, and what each arm may assume of the condition. */
#include "analysis/float_class.h"
#include "ir/branch_weights.h"
#include "opt/rewrite.h"
#include "opt/simplify/simplifier.h"

enum { MAX_SUBSTITUTION_DEPTH = 3, MAX_DROPPED_FLAGS = 4 };

Value build_select_like(Simplifier *simplifier, Value model, Value if_true, Value if_false)
{
    Function *function = simplifier->function;
    Value first_new = function->value_count;
    Value select = build_select(&simplifier->builder, operand(function, model, 0), if_true, if_false);
    if (select == first_new && attachments_of(function, model))
        set_attachments(function, select,
                        attachments_only(function->module, attachments_of(function, model),
                                         ATTACHMENT_BIT(ATTACH_PROF) | ATTACHMENT_BIT(ATTACH_UNPREDICTABLE)));
    return select;
}

void swap_branch_weights(Simplifier *simplifier, Value inst)
{
    double weights[2];
    if (attachments_of(simplifier->function, inst) && read_branch_weights(simplifier->function, inst, weights, 2))
        set_branch_weights(simplifier->function, simplifier->arena, inst, (const double[]){weights[1], weights[0]}, 2);
}

/* ---- Substituting equals for equals ---- */

typedef struct {
    Value from, to;
    /* If set, the result must be no less defined than the original, unless the condition or this is poison too. */
    Value witness, condition;
    Value flagged[MAX_DROPPED_FLAGS]; /* What must lose its flags for that to be so. */
    uint32_t flagged_count;
} Substitution;

static bool is_poison_only_with(const Simplifier *simplifier, const Substitution *substitution, Value value)
{
    return value == substitution->to || implies_poison(simplifier->query, value, substitution->witness) ||
           implies_poison(simplifier->query, value, substitution->condition);
}

/* Such an operation gives its other operand, and keeps the promise of any flag. */
static bool has_neutral_operand(const Function *function, Opcode opcode, IdSpan operands)
{
    Value constant = operands.items[!opcode_has(opcode, TRAIT_COMMUTATIVE) || is_local(operands.items[0])];
    if (opcode < OP_MUL || opcode > OP_SDIV)
        return is_zero(function->module, constant);
    return is_splat_of(function->module, constant, 1) &&
           !is_boolean_type(function->module, type_of(function, constant));
}

/* Whether `result` is exactly what `inst` gives for `operands`, and no refinement of it. */
static bool is_exact_result(Simplifier *simplifier, Substitution *substitution, Value inst, IdSpan operands,
                            Value result)
{
    const Function *function = simplifier->function;
    bool has_variable = false;
    for_each (used, &operands) {
        has_variable |= is_local(*used);
        if (is_constant(*used) ? !is_never_undef_or_poison(simplifier->query, *used)
                               : *used != result && !is_poison_only_with(simplifier, substitution, *used))
            return false;
    }
    Opcode opcode = opcode_of(function, inst);
    if (!has_variable) {
        if (!is_never_undef_or_poison(simplifier->query, result))
            return false;
        if (!inst_at(function, inst)->flags)
            return opcode != OP_CALL || !signature_of(function, inst)->attributes;
    } else if (opcode <= OP_XOR && opcode >= OP_ADD && is_local(result) &&
               ((result == operands.items[0] && is_constant(operands.items[1])) ||
                (result == operands.items[1] && is_constant(operands.items[0])))) {
        if (!inst_at(function, inst)->flags || has_neutral_operand(function, opcode, operands))
            return true;
    } else if (can_create_poison(function, inst, false) || opcode_has(opcode, TRAIT_DIVISION)) {
        return false;
    }
    if (!can_create_poison(function, inst, true))
        return true;
    if (substitution->flagged_count == MAX_DROPPED_FLAGS)
        return false;
    substitution->flagged[substitution->flagged_count++] = inst;
    return true;
}

static bool is_lanewise_inst(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_CALL)
        return propagates_poison(function, inst, 0);
    return (opcode >= OP_ADD && opcode <= OP_SELECT && opcode != OP_BITCAST) || opcode == OP_GEP;
}

/* What `value` comes to, if that exists already; or `value`. */
static Value substitute(Simplifier *simplifier, Substitution *substitution, Value value, uint32_t depth)
{
    const Function *function = simplifier->function;
    if (value == substitution->from)
        return substitution->to;
    if (depth == MAX_SUBSTITUTION_DEPTH || !is_lanewise_inst(function, value) ||
        inst_at(function, value)->operand_count > 4)
        return value;
    Value operands[4];
    Inst shape = *inst_at(function, value);
    bool is_changed = false;
    for (uint32_t i = 0; i < shape.operand_count; i++) {
        operands[i] = substitute(simplifier, substitution, operand(function, value, i), depth + 1);
        is_changed |= operands[i] != operand(function, value, i);
    }
    if (substitution->witness)
        shape.flags = 0;
    IdSpan substituted = {operands, shape.operand_count};
    Value result = is_changed ? find_like(simplifier, &shape, substituted) : NO_VALUE;
    if (!result || (substitution->witness && !is_exact_result(simplifier, substitution, value, substituted, result)))
        return value;
    return result;
}

/* `if_equal` is the arm that is taken when `from` equals `to`. If the other arm would do as well there, that is all. */
static Value find_by_equality(Simplifier *simplifier, Value condition, Value from, Value to, Value if_equal,
                              Value otherwise)
{
    Function *function = simplifier->function;
    if (is_constant(from) || (is_constant(to) && !is_never_undef_or_poison(simplifier->query, to)))
        return NO_VALUE;
    Substitution loose = {.from = from, .to = to};
    Value simpler = substitute(simplifier, &loose, if_equal, 0);
    Substitution exact = {from, to, if_equal, condition, {0}, 0};
    Value other = substitute(simplifier, &exact, otherwise, 0);
    if (other != simpler && other != if_equal)
        return NO_VALUE;
    if (exact.flagged_count && (!(simplifier->features & SWEEP_COMBINE) || simplifier->nesting))
        return NO_VALUE;
    for (uint32_t i = 0; i < exact.flagged_count; i++) {
        drop_poison_facts(function, exact.flagged[i]);
        forget_answers(simplifier->query.cache);
    }
    return otherwise;
}

/* Sees the condition as `*left == *right`, and gives the index of the arm that is taken then; or 0. */
static uint32_t match_equality(const Function *function, Value condition, Value *left, Value *right)
{
    Real real;
    if (match_binary(function, condition, OP_FCMP, left, right) && match_real(function->module, *right, &real)) {
        /* Only a normal number or an infinity is equal to nothing but itself. */
        bool is_unique = real_classify(float_format(function->module, type_of(function, *right)), real) &
                             (REAL_ANY_NORMAL | REAL_ANY_INFINITY) &&
                         scalar_type(function->module, type_of(function, *right)) <= DOUBLE_TYPE;
        Predicate predicate = inst_at(function, condition)->predicate;
        return !is_unique ? 0 : predicate == FCMP_OEQ ? 1 : predicate == FCMP_UNE ? 2 : 0;
    }
    if (!match_binary(function, condition, OP_ICMP, left, right) ||
        !is_equality_predicate(inst_at(function, condition)->predicate))
        return 0;
    if (!integer_width(function->module, type_of(function, *left)) &&
        (type_of(function, *left) != PTR_TYPE || !is_zero(function->module, *right)))
        return 0;
    return inst_at(function, condition)->predicate == ICMP_EQ ? 1 : 2;
}

/* ---- Selects ---- */

static Value find_beside_undefined(const Simplifier *simplifier, Value condition, Value undefined, Value other)
{
    if (is_poison(simplifier->module, undefined))
        return other;
    return is_undef_or_poison(simplifier->module, undefined) && implies_poison(simplifier->query, other, condition)
               ? other
               : NO_VALUE;
}

Value find_select(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    Value condition = operation->a, if_true = operation->b, if_false = operation->c, found, left, right;
    if (if_true == if_false)
        return if_true;
    if (is_constant(condition)) {
        if (is_undef_or_poison(module, condition))
            return is_poison(module, condition) ? poison_constant(module, operation->shape.type)
                   : is_constant(if_false)      ? if_false
                                                : if_true;
        Value lane = splat_ignoring_poison(module, condition);
        return lane == TRUE_VALUE ? if_true : lane == FALSE_VALUE ? if_false : NO_VALUE;
    }
    if ((found = find_beside_undefined(simplifier, condition, if_true, if_false)) ||
        (found = find_beside_undefined(simplifier, condition, if_false, if_true)))
        return found;
    if (type_of(simplifier->function, condition) == operation->shape.type &&
        ((found = find_logic(simplifier, operation)) ||
         (is_thorough(simplifier) && (found = find_bitwise(simplifier, operation)))))
        return found;
    uint32_t arm = match_equality(simplifier->function, condition, &left, &right);
    if (!arm)
        return NO_VALUE;
    if (arm == 2)
        SWAP(if_true, if_false);
    found = find_by_equality(simplifier, condition, left, right, if_true, if_false);
    return found ? found : find_by_equality(simplifier, condition, right, left, if_true, if_false);
}

/* What an arm comes to, given the value that the condition has when it is taken. */
static Value simplify_arm(Simplifier *simplifier, Value condition, uint32_t arm, Value value)
{
    const Function *function = simplifier->function;
    if (is_constant(value))
        return value;
    if (opcode_of(function, value) == OP_SELECT) {
        Truth truth = implied_condition(simplifier->query, condition, arm == 1, operand(function, value, 0));
        if (truth)
            return operand(function, value, truth == KNOWN_TRUE ? 1 : 2);
    }
    if (type_of(function, value) == type_of(function, condition)) {
        Truth truth = implied_condition(simplifier->query, condition, arm == 1, value);
        if (truth)
            return truth_constant(simplifier->module, type_of(function, value), truth);
    }
    Substitution substitution = {.from = condition,
                                 .to = int_constant(simplifier->module, type_of(function, condition), arm == 1)};
    Value simpler = substitute(simplifier, &substitution, value, 0);
    if (simpler != value || match_equality(function, condition, &substitution.from, &substitution.to) != arm ||
        is_constant(substitution.from) || !is_never_undef(simplifier->query, substitution.to))
        return simpler;
    simpler = substitute(simplifier, &substitution, value, 0);
    return is_constant(simpler) || is_constant(substitution.to) ? simpler : value;
}

/* select c, (op x, y), (op x, z) is op x, (select c, y, z). */
static Value combine_common_operation(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value first = operation->b, second = operation->c;
    if (!has_one_use(function, first) || !has_one_use(function, second) || !is_lanewise_inst(function, first) ||
        !is_instruction(function, second) || !is_same_operation(function, first, second))
        return NO_VALUE;
    Inst shape = *inst_at(function, first);
    if (shape.operand_count > 4 || shape.opcode == OP_SELECT || (shape.opcode == OP_GEP && shape.operand_count > 2) ||
        (shape.opcode == OP_CALL && signature_of(function, first)->attributes))
        return NO_VALUE;
    Value ours[4], theirs[4];
    memcpy(ours, operands_of(function, first).items, shape.operand_count * sizeof *ours);
    memcpy(theirs, operands_of(function, second).items, shape.operand_count * sizeof *ours);
    if ((opcode_has(shape.opcode, TRAIT_COMMUTATIVE) || min_max_predicate(intrinsic_of(function, first))) &&
        (ours[0] == theirs[1] || ours[1] == theirs[0]))
        SWAP(theirs[0], theirs[1]);
    uint32_t differing = NOT_FOUND;
    for (uint32_t i = 0; i < shape.operand_count; i++) {
        if (ours[i] != theirs[i] && differing != NOT_FOUND)
            return NO_VALUE;
        differing = ours[i] != theirs[i] ? i : differing;
    }
    if (differing == NOT_FOUND || (shape.opcode == OP_CALL && differing == shape.operand_count - 1))
        return NO_VALUE;
    /* A poison condition must not reach a divisor, and constant arguments of intrinsics may have to stay so. */
    if (opcode_has(shape.opcode, TRAIT_DIVISION) && (differing || shape.opcode == OP_SDIV || shape.opcode == OP_SREM) &&
        (!is_never_poison(simplifier->query, operation->a) || is_constant(ours[differing])))
        return NO_VALUE;
    if ((shape.opcode == OP_CALL &&
         (is_constant(ours[differing]) && !min_max_predicate(intrinsic_of(function, first)))) ||
        (is_vector_type(function->module, type_of(function, operation->a)) &&
         !is_vector_type(function->module, type_of(function, ours[differing]))))
        return NO_VALUE;
    shape.flags &= inst_at(function, second)->flags;
    ours[differing] = build_select_like(simplifier, operation->inst, ours[differing], theirs[differing]);
    return build(&simplifier->builder, shape, (IdSpan){ours, shape.operand_count}, NO_IDS);
}

/* A choice between a pointer and one step from it is a step by the index or by nothing. */
static Value combine_optional_step(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    for (uint32_t arm = 0; arm < 2; arm++) {
        Value gep = arm ? operation->c : operation->b, base = arm ? operation->b : operation->c;
        if (opcode_of(function, gep) != OP_GEP || !has_one_use(function, gep) || operand(function, gep, 0) != base ||
            inst_at(function, gep)->operand_count != 2 || operation->shape.type != PTR_TYPE)
            continue;
        Value index = operand(function, gep, 1), zero = zero_constant(function->module, type_of(function, index));
        Value chosen = build_select_like(simplifier, operation->inst, arm ? zero : index, arm ? index : zero);
        return build(&simplifier->builder, *inst_at(function, gep), IDS(base, chosen), NO_IDS);
    }
    return NO_VALUE;
}

Value combine_select(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value inst = operation->inst, condition = operation->a, left, right;
    if (is_constant(condition))
        return NO_VALUE;
    bool is_logic = match_logic(function, inst, &left, &right);
    if (!is_logic && not_operand(function, condition)) {
        set_operand(function, inst, 1, operation->c);
        set_operand(function, inst, 2, operation->b);
        swap_branch_weights(simplifier, inst);
        return change_operand(simplifier, inst, 0, not_operand(function, condition));
    }
    for (uint32_t arm = 1; arm <= 2; arm++) {
        Value simpler = simplify_arm(simplifier, condition, arm, operand(function, inst, arm));
        if (simpler != operand(function, inst, arm))
            return change_operand(simplifier, inst, arm, simpler);
    }
    Value combined = is_logic ? combine_logic(simplifier, operation) : combine_common_operation(simplifier, operation);
    if (!combined && !is_logic)
        combined = (operation->shape.type == PTR_TYPE ? combine_optional_step : combine_cases)(simplifier, operation);
    return combined || type_of(function, condition) != operation->shape.type ? combined
                                                                             : combine_bitwise(simplifier, operation);
}

/* ---- Freeze ---- */

Value find_freeze(Simplifier *simplifier, const Operation *operation)
{
    return is_never_undef_or_poison(simplifier->query, operation->a) ? operation->a : NO_VALUE;
}

/* Moves a freeze toward the one operand that needs it, so that it hides less from analysis. */
Value combine_freeze(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value source = operation->a, doubtful = NO_VALUE;
    if (is_undef_or_poison(function->module, source))
        return type_kind(function->module, operation->shape.type) == TYPE_TARGET
                   ? NO_VALUE
                   : zero_constant(function->module, operation->shape.type);
    if (!has_one_use(function, source) || !is_lanewise_inst(function, source) ||
        can_create_poison(function, source, false))
        return NO_VALUE;
    IdSpan operands = operands_of(function, source);
    for_each (used, &operands) {
        if (*used == doubtful || is_never_undef_or_poison(anywhere_in(function), *used))
            continue;
        if (doubtful)
            return NO_VALUE;
        doubtful = *used;
    }
    drop_poison_facts(function, source);
    forget_answers(simplifier->query.cache);
    if (!doubtful)
        return source;
    return build_with_operand(simplifier, source, doubtful, build_freeze(&simplifier->builder, doubtful));
}
