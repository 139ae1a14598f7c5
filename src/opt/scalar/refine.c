/* Signed operations become unsigned, checks that cannot fail go, and divisions shrink. */
#include "opt/scalar/refine.h"
#include "analysis/known_bits.h"
#include "opt/rewrite.h"

enum { CHEAP_DIVISION_WIDTH = 32 };

typedef struct {
    Pass *pass;
    Function *function;
    Value inst, left, right;
    Range a, b;
} Operation;

bool replace_known_value(Pass *pass, Value value, Value replacement)
{
    Function *function = pass->function;
    bool was_used = use_count(function, value) != 0;
    if (opcode_of(function, value) == OP_CALL && inst_at(function, value)->tail_kind == TAIL_MUST)
        return false;
    if (was_used || function->first_records)
        replace_all_uses(function, value, replacement);
    return erase_if_dead(function, pass->scratch, value) || was_used;
}

static bool replace(const Operation *operation, Value replacement)
{
    if (is_instruction(operation->function, replacement) && !name_of(operation->function, replacement) &&
        !use_count(operation->function, replacement))
        set_name(operation->function, replacement, name_of(operation->function, operation->inst));
    return replace_known_value(operation->pass, operation->inst, replacement);
}

static bool add_flags(const Operation *operation, Flags flags)
{
    Inst *inst = inst_at(operation->function, operation->inst);
    bool changed = flags & ~inst->flags;
    inst->flags |= flags;
    return changed;
}

static bool change_opcode(const Operation *operation, Opcode opcode, Flags flags)
{
    inst_at(operation->function, operation->inst)->opcode = opcode;
    add_flags(operation, flags);
    return true;
}

static bool refine_unsigned_division(const Operation *operation)
{
    Function *function = operation->function;
    Module *module = function->module;
    Inst shape = *inst_at(function, operation->inst);
    Value x = operation->left, y = operation->right;
    uint64_t most = range_unsigned_max(operation->a), least_divisor = range_unsigned_min(operation->b);
    Builder builder = plain_builder(function, operation->inst);
    if (most < least_divisor)
        return replace(operation, shape.opcode == OP_UREM ? x : zero_constant(module, shape.type));
    /* The quotient is 0 or 1. */
    if (most / 2 < least_divisor) {
        if (range_compare(ICMP_UGE, operation->a, operation->b) == KNOWN_TRUE)
            return replace(operation, shape.opcode == OP_UREM ? build_binary(&builder, OP_SUB, FLAG_NUW, x, y)
                                                              : int_constant(module, shape.type, 1));
        if (shape.opcode == OP_UDIV)
            return replace(operation,
                           build_cast(&builder, OP_ZEXT, build_compare(&builder, ICMP_UGE, x, y), shape.type));
        if (is_constant(y) && is_power_of_two(least_divisor))
            return false;
        x = is_never_undef(anywhere_in(function), x) ? x : build_freeze(&builder, x);
        Value reduced = build_binary(&builder, OP_SUB, FLAG_NUW, x, y);
        return replace(operation, build_select(&builder, build_compare(&builder, ICMP_ULT, x, y), x, reduced));
    }
    if (shape.type != I64_TYPE || (most | range_unsigned_max(operation->b)) >> CHEAP_DIVISION_WIDTH ||
        (is_constant(y) && is_power_of_two(least_divisor)))
        return false;
    x = build_resize(&builder, x, I32_TYPE, false);
    y = is_constant_kind(module, y, CONSTANT_INT) ? int_constant(module, I32_TYPE, least_divisor)
                                                  : build_resize(&builder, y, I32_TYPE, false);
    return replace(operation,
                   build_resize(&builder, build_binary(&builder, shape.opcode, shape.flags, x, y), I64_TYPE, false));
}

static bool refine_signed_division(const Operation *operation)
{
    Opcode opcode = opcode_of(operation->function, operation->inst);
    if (opcode == OP_SREM &&
        range_equal(range_binary(OP_SDIV, 0, operation->a, operation->b), range_single(operation->a.width, 0)))
        return replace(operation, operation->left);
    if (!range_is_non_negative(operation->a) || !range_is_non_negative(operation->b))
        return false;
    change_opcode(operation, opcode == OP_SDIV ? OP_UDIV : OP_UREM, 0);
    refine_unsigned_division(operation);
    return true;
}

static bool have_same_sign(Range a, Range b)
{
    return (range_is_non_negative(a) && range_is_non_negative(b)) || (range_is_negative(a) && range_is_negative(b));
}

static bool refine_comparison(const Operation *operation)
{
    Inst *inst = inst_at(operation->function, operation->inst);
    if (is_equality_predicate(inst->predicate) || !have_same_sign(operation->a, operation->b))
        return false;
    bool was_signed = is_signed_predicate(inst->predicate);
    inst->predicate = unsigned_predicate(inst->predicate);
    return add_flags(operation, FLAG_SAMESIGN) || was_signed;
}

static bool refine_extreme(const Operation *operation, Predicate picks_left, Intrinsic as_unsigned)
{
    if (range_compare(picks_left, operation->a, operation->b) == KNOWN_TRUE)
        return replace(operation, operation->left);
    if (range_compare(picks_left, operation->b, operation->a) == KNOWN_TRUE)
        return replace(operation, operation->right);
    if (!is_signed_predicate(picks_left) || !have_same_sign(operation->a, operation->b))
        return false;
    Builder builder = plain_builder(operation->function, operation->inst);
    return replace(operation, build_intrinsic(&builder, as_unsigned, type_of(operation->function, operation->inst),
                                              IDS(operation->left, operation->right)));
}

static bool refine_absolute(const Operation *operation)
{
    Function *function = operation->function;
    uint64_t sign = sign_bit_of(operation->a.width);
    if (range_unsigned_max(operation->a) <= sign)
        return replace(operation, operation->left);
    if (range_signed_max(operation->a) <= 0) {
        Builder builder = plain_builder(function, operation->inst);
        Value zero = zero_constant(function->module, type_of(function, operation->inst));
        return replace(operation, build_binary(&builder, OP_SUB, operation->right == TRUE_VALUE ? FLAG_NSW : 0, zero,
                                               operation->left));
    }
    if (operation->right == TRUE_VALUE || range_contains(operation->a, sign))
        return false;
    set_operand(function, operation->inst, 1, TRUE_VALUE);
    return true;
}

static bool refine_checked(const Operation *operation, CheckedOperation checked)
{
    Function *function = operation->function;
    Flags flags = range_no_wrap_flags(checked.opcode, operation->a, operation->b);
    if (!(flags & checked.no_wrap))
        return false;
    Builder builder = plain_builder(function, operation->inst);
    Value result = build_binary(&builder, checked.opcode, flags, operation->left, operation->right);
    if (checked.saturates)
        return replace(operation, result);
    TypeId pair = type_of(function, operation->inst);
    Value no_overflow = zero_constant(function->module, element_type(function->module, pair, 1));
    Value half = aggregate_constant(function->module, pair,
                                    IDS(poison_constant(function->module, type_of(function, result)), no_overflow));
    Value whole = build_insert_value(&builder, half, result, 0);
    replace(operation, whole);
    IdVec extractions = {0};
    for_each_use (use, function, whole)
        if (opcode_of(function, user_of(function, use)) == OP_EXTRACTVALUE)
            vec_push(operation->pass->scratch, &extractions, user_of(function, use));
    for_each (extraction, &extractions) {
        replace_and_erase(function, *extraction,
                          is_zero(function->module, operand(function, *extraction, 1)) ? result : no_overflow);
    }
    erase_if_dead(function, operation->pass->scratch, whole);
    return true;
}

static bool refine_call(const Operation *operation)
{
    CheckedOperation checked;
    switch (intrinsic_of(operation->function, operation->inst)) {
    case INTRINSIC_UMIN: return refine_extreme(operation, ICMP_ULE, INTRINSIC_UMIN);
    case INTRINSIC_UMAX: return refine_extreme(operation, ICMP_UGE, INTRINSIC_UMAX);
    case INTRINSIC_SMIN: return refine_extreme(operation, ICMP_SLE, INTRINSIC_UMIN);
    case INTRINSIC_SMAX: return refine_extreme(operation, ICMP_SGE, INTRINSIC_UMAX);
    case INTRINSIC_ABS: return refine_absolute(operation);
    default:
        return match_checked_operation(operation->function, operation->inst, &checked) &&
               refine_checked(operation, checked);
    }
}

static bool refine_binary(const Operation *operation)
{
    Opcode opcode = opcode_of(operation->function, operation->inst);
    uint64_t zeros, ones;
    switch (opcode) {
    case OP_UDIV:
    case OP_UREM: return refine_unsigned_division(operation);
    case OP_SDIV:
    case OP_SREM: return refine_signed_division(operation);
    case OP_ASHR:
        if (range_signed_min(operation->a) >= -1 && range_signed_max(operation->a) <= 0)
            return replace(operation, operation->left);
        return range_is_non_negative(operation->a) && change_opcode(operation, OP_LSHR, 0);
    case OP_AND:
        range_to_bits(operation->a, &zeros, &ones);
        return range_is_single(operation->b) && (zeros | operation->b.first) == low_bits(operation->a.width) &&
               replace(operation, operation->left);
    case OP_ICMP: return refine_comparison(operation);
    case OP_CALL: return refine_call(operation);
    default: return add_flags(operation, range_no_wrap_flags(opcode, operation->a, operation->b));
    }
}

static bool refine_cast(const Operation *operation)
{
    const Inst *inst = inst_at(operation->function, operation->inst);
    if (inst->opcode == OP_TRUNC)
        return add_flags(operation,
                         range_trunc_flags(operation->a, range_width(operation->function->module, inst->type)));
    if (!range_is_non_negative(operation->a))
        return false;
    if (inst->opcode == OP_SEXT || inst->opcode == OP_SITOFP)
        return change_opcode(operation, inst->opcode == OP_SEXT ? OP_ZEXT : OP_UITOFP, FLAG_NNEG);
    return add_flags(operation, FLAG_NNEG);
}

/* How many of its operands are worth asking about. */
static uint32_t count_telling_operands(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    CheckedOperation checked;
    switch (inst->opcode) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL: return inst->flags == WRAP_FLAGS ? 0 : 2;
    case OP_UDIV ... OP_SREM:
    case OP_ASHR: return 2;
    case OP_AND: return is_constant(operand(function, value, 1)) ? 2 : 0;
    case OP_ICMP: return is_equality_predicate(inst->predicate) ? 0 : 2;
    case OP_TRUNC: return inst->flags != WRAP_FLAGS;
    case OP_ZEXT:
    case OP_SEXT:
    case OP_UITOFP:
    case OP_SITOFP: return !inst->flags;
    case OP_CALL:
        return inst->operand_count == 3 && (has_range_rule(intrinsic_of(function, value)) ||
                                            match_checked_operation(function, value, &checked))
                   ? 2
                   : 0;
    default: return 0;
    }
}

bool refine_by_ranges(Pass *pass, RangeSource *source, Value inst)
{
    Function *function = pass->function;
    uint32_t count = count_telling_operands(function, inst);
    if (count == 0 || !range_width(pass->module, type_of(function, operand(function, inst, 0))))
        return false;
    Operation operation = {.pass = pass,
                           .function = function,
                           .inst = inst,
                           .left = operand(function, inst, 0),
                           .right = operand(function, inst, count - 1)};
    operation.a = source->range_at(source, operation.left, inst);
    operation.b = count == 2 ? source->range_at(source, operation.right, inst) : operation.a;
    if (operation.a.is_empty || operation.b.is_empty || (range_is_full(operation.a) && range_is_full(operation.b)))
        return false;
    return count == 2 ? refine_binary(&operation) : refine_cast(&operation);
}
