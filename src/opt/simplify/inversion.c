/* Removes a `not` by pushing it into an expression that can absorb it, and a negation likewise. */
#include "opt/simplify/simplifier.h"

enum { MAX_INVERSION_DEPTH = 5, CANNOT = -1 };

static Intrinsic opposite_extreme(Intrinsic intrinsic)
{
    return intrinsic == INTRINSIC_SMAX   ? INTRINSIC_SMIN
           : intrinsic == INTRINSIC_SMIN ? INTRINSIC_SMAX
           : intrinsic == INTRINSIC_UMAX ? INTRINSIC_UMIN
                                         : INTRINSIC_UMAX;
}

static int inversion_gain(const Function *function, Value value, uint32_t depth);

static int gain_of_both(const Function *function, Value inst, uint32_t first, uint32_t depth)
{
    int gain = inversion_gain(function, operand(function, inst, first), depth);
    int other = gain == CANNOT ? CANNOT : inversion_gain(function, operand(function, inst, first + 1), depth);
    return other == CANNOT ? CANNOT : gain + other;
}

static uint32_t better_operand(const Function *function, Value inst, uint32_t depth)
{
    return inversion_gain(function, operand(function, inst, 1), depth) >
           inversion_gain(function, operand(function, inst, 0), depth);
}

/* How many nots go away if the inverse of `value` is built in its place; or CANNOT, if that would take more. */
static int inversion_gain(const Function *function, Value value, uint32_t depth)
{
    if (is_constant(value))
        return is_constant_kind(function->module, value, CONSTANT_EXPRESSION) ? CANNOT : 0;
    if (not_operand(function, value))
        return has_one_use(function, value);
    if (!has_one_use(function, value) || depth++ >= work_limit(function->module, MAX_INVERSION_DEPTH))
        return CANNOT;
    switch (opcode_of(function, value)) {
    case OP_ICMP:
    case OP_FCMP: return 0;
    case OP_ADD:
    case OP_XOR:
        return (int)max_signed(inversion_gain(function, operand(function, value, 0), depth),
                               inversion_gain(function, operand(function, value, 1), depth));
    case OP_SUB:
    case OP_ASHR:
    case OP_SEXT:
    case OP_TRUNC: return inversion_gain(function, operand(function, value, 0), depth);
    case OP_AND:
    case OP_OR: return gain_of_both(function, value, 0, depth);
    case OP_SELECT: {
        Value left, right;
        if (match_logic(function, value, &left, &right) && inversion_gain(function, left, depth) == CANNOT)
            return CANNOT;
        return gain_of_both(function, value, 1, depth);
    }
    default: return min_max_predicate(intrinsic_of(function, value)) ? gain_of_both(function, value, 0, depth) : CANNOT;
    }
}

/* What cannot absorb the not gets one, which happens only if building one part has given another a new use. */
static Value build_inverse(Simplifier *simplifier, Value value, uint32_t depth)
{
    Function *function = simplifier->function;
    Builder *builder = &simplifier->builder;
    if (not_operand(function, value))
        return not_operand(function, value);
    if (is_constant(value) || inversion_gain(function, value, depth++) == CANNOT)
        return build_not(builder, value);
    Inst shape = *inst_at(function, value);
    Value a = operand(function, value, 0), b = shape.operand_count > 1 ? operand(function, value, 1) : NO_VALUE;
    if (is_compare_opcode(shape.opcode)) {
        shape.predicate = inverse_predicate(shape.predicate);
        return build(builder, shape, IDS(a, b), NO_IDS);
    }
    Opcode logic = shape.opcode == OP_SELECT ? match_logic(function, value, &a, &b) : shape.opcode;
    if (shape.opcode == OP_SELECT && !logic)
        a = operand(function, value, 1), b = operand(function, value, 2);
    if ((shape.opcode == OP_ADD || shape.opcode == OP_XOR) && better_operand(function, value, depth))
        SWAP(a, b);
    a = build_inverse(simplifier, a, depth);
    switch (logic) {
    case OP_ADD: return build_binary(builder, OP_SUB, 0, a, b);
    case OP_SUB: return build_binary(builder, OP_ADD, 0, a, b);
    case OP_XOR:
    case OP_ASHR: return build_binary(builder, shape.opcode, 0, a, b);
    case OP_SEXT:
    case OP_TRUNC: return build_cast(builder, shape.opcode, a, shape.type);
    case OP_AND:
    case OP_OR:
        return build_junction(simplifier, (Junction){logic == OP_AND ? OP_OR : OP_AND, a,
                                                     build_inverse(simplifier, b, depth), shape.opcode == OP_SELECT});
    case OP_CALL:
        return build_intrinsic(builder, opposite_extreme(intrinsic_of(function, value)), shape.type,
                               IDS(a, build_inverse(simplifier, b, depth)));
    default: return build_select_like(simplifier, value, a, build_inverse(simplifier, b, depth));
    }
}

static bool is_inverted_by(const Function *function, Use use)
{
    Value user = user_of(function, use), left, right;
    return opcode_of(function, user) == OP_BR || not_operand(function, user) ||
           (opcode_of(function, user) == OP_SELECT && operand_index(function, use) == 0 &&
            !match_logic(function, user, &left, &right));
}

/* A comparison that only nots, branches and selects read is better inverted: those absorb the nots that it gets. */
static Value invert_shared_comparison(Simplifier *simplifier, Value compare)
{
    enum { MAX_USERS = 8 };
    Function *function = simplifier->function;
    if (!is_compare_opcode(opcode_of(function, compare)) || use_count(function, compare) > MAX_USERS)
        return NO_VALUE;
    for_each_use (use, function, compare)
        if (!is_inverted_by(function, use))
            return NO_VALUE;
    Inst shape = *inst_at(function, compare);
    shape.predicate = inverse_predicate(shape.predicate);
    Builder builder = plain_builder(function, compare);
    Value inverse = build(&builder, shape, operands_of(function, compare), NO_IDS), same = build_not(&builder, inverse);
    vec_push(simplifier->arena, &simplifier->born, inverse);
    replace_inst(simplifier, compare, same);
    return inverse;
}

Value combine_inversion(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Opcode opcode = operation->shape.opcode;
    Value a = operation->a, b = operation->b;
    if (opcode == OP_XOR && is_all_ones(function->module, b))
        return is_local(a) && inversion_gain(function, a, 0) != CANNOT ? build_inverse(simplifier, a, 0)
                                                                       : invert_shared_comparison(simplifier, a);
    if (!is_thorough(simplifier) || !integer_width(function->module, type_of(function, a)))
        return NO_VALUE;
    int gain = gain_of_both(function, operation->inst, 0, 0);
    if (opcode == OP_XOR || opcode == OP_SUB || opcode == OP_ICMP ? gain < 1 : gain < 2)
        return NO_VALUE;
    a = build_inverse(simplifier, a, 0), b = build_inverse(simplifier, b, 0);
    Builder *builder = &simplifier->builder;
    switch (opcode) {
    case OP_ICMP: return build_compare(builder, swapped_predicate(operation->shape.predicate), a, b);
    case OP_XOR:
    case OP_SUB: return build_binary(builder, opcode, 0, b, a);
    case OP_CALL:
        return build_not(builder, build_intrinsic(builder, opposite_extreme(operation->intrinsic),
                                                  operation->shape.type, IDS(a, b)));
    default: return build_not(builder, build_binary(builder, opcode == OP_AND ? OP_OR : OP_AND, 0, a, b));
    }
}

/* ---- Negation ---- */

static bool is_sign_shift(const Function *function, Value shift)
{
    return is_splat_of(function->module, operand(function, shift, 1),
                       integer_width(function->module, type_of(function, shift)) - 1);
}

/* Whether the negation of `value` can be built in its place at no cost. */
static bool is_negatable(const Function *function, Value value, uint32_t depth)
{
    if (is_constant(value))
        return !is_constant_kind(function->module, value, CONSTANT_EXPRESSION);
    if (negation_operand(function, value))
        return true;
    if (!has_one_use(function, value) || depth++ >= work_limit(function->module, MAX_INVERSION_DEPTH))
        return false;
    uint64_t divisor;
    switch (opcode_of(function, value)) {
    case OP_SUB: return true;
    case OP_ZEXT:
    case OP_SEXT: return is_boolean_type(function->module, type_of(function, operand(function, value, 0)));
    case OP_LSHR:
    case OP_ASHR: return is_sign_shift(function, value);
    case OP_XOR: return not_operand(function, value);
    case OP_SDIV:
        return match_splat(function->module, operand(function, value, 1), &divisor) && divisor != 1 &&
               divisor != sign_bit_of(integer_width(function->module, type_of(function, value)));
    case OP_ADD:
    case OP_MUL:
        return is_negatable(function, operand(function, value, 1), depth) ||
               is_negatable(function, operand(function, value, 0), depth);
    case OP_SHL:
    case OP_TRUNC: return is_negatable(function, operand(function, value, 0), depth);
    case OP_SELECT:
        return is_negatable(function, operand(function, value, 1), depth) &&
               is_negatable(function, operand(function, value, 2), depth);
    default: return intrinsic_of(function, value) == INTRINSIC_SCMP || intrinsic_of(function, value) == INTRINSIC_UCMP;
    }
}

static Value build_negation(Simplifier *simplifier, Value value, uint32_t depth)
{
    Function *function = simplifier->function;
    Builder *builder = &simplifier->builder;
    TypeId type = type_of(function, value);
    if (is_constant(value) || !is_negatable(function, value, depth++))
        return build_binary(builder, OP_SUB, 0, zero_constant(function->module, type), value);
    Inst shape = *inst_at(function, value);
    Value a = operand(function, value, 0), b = shape.operand_count > 1 ? operand(function, value, 1) : NO_VALUE;
    if ((shape.opcode == OP_ADD || shape.opcode == OP_MUL) && is_negatable(function, b, depth))
        SWAP(a, b);
    switch (shape.opcode) {
    case OP_SUB: return build_binary(builder, OP_SUB, 0, b, a);
    case OP_ZEXT:
    case OP_SEXT: return build_resize(builder, a, type, shape.opcode == OP_ZEXT);
    case OP_LSHR:
    case OP_ASHR: return build_binary(builder, shape.opcode == OP_LSHR ? OP_ASHR : OP_LSHR, 0, a, b);
    case OP_XOR: return build_binary(builder, OP_ADD, 0, a, int_constant(function->module, type, 1));
    case OP_SDIV: return build_binary(builder, OP_SDIV, shape.flags, a, build_negation(simplifier, b, depth));
    case OP_ADD: return build_binary(builder, OP_SUB, 0, build_negation(simplifier, a, depth), b);
    case OP_MUL:
    case OP_SHL: return build_binary(builder, shape.opcode, 0, build_negation(simplifier, a, depth), b);
    case OP_TRUNC: return build_cast(builder, OP_TRUNC, build_negation(simplifier, a, depth), type);
    case OP_CALL: return build_intrinsic(builder, intrinsic_of(function, value), type, IDS(b, a));
    default:
        b = build_negation(simplifier, b, depth);
        return build_select_like(simplifier, value, b, build_negation(simplifier, operand(function, value, 2), depth));
    }
}

Value combine_negation(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    bool is_plain = is_zero(function->module, operation->a);
    if (is_constant(operation->b) ||
        (!is_plain && (!is_thorough(simplifier) || opcode_of(function, operation->b) == OP_ADD)) ||
        !is_negatable(function, operation->b, 0))
        return NO_VALUE;
    return build_binary(&simplifier->builder, OP_ADD, 0, build_negation(simplifier, operation->b, 0), operation->a);
}
