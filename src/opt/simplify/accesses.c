/* Loads, stores and small block operations, each taken alone. What needs alias analysis is in opt/memory. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "ir/fold.h"
#include "opt/simplify/simplifier.h"
#include "opt/split_access.h"

static Value erased(Simplifier *simplifier, Value inst)
{
    remove_inst(simplifier, inst);
    return NO_VALUE;
}

static Value inherit_access_facts(Simplifier *simplifier, Value access, Value model)
{
    Function *function = simplifier->function;
    uint64_t kept = ATTACHMENT_BIT(ATTACH_TBAA) | ATTACHMENT_BIT(ATTACH_ALIAS_SCOPE) | ATTACHMENT_BIT(ATTACH_NOALIAS) |
                    ATTACHMENT_BIT(ATTACH_ACCESS_GROUP) |
                    (opcode_of(function, access) == OP_STORE ? ATTACHMENT_BIT(ATTACH_ASSIGN_ID) : 0);
    if (attachments_of(function, model))
        set_attachments(function, access, attachments_only(function->module, attachments_of(function, model), kept));
    vec_push(simplifier->arena, &simplifier->born, access);
    return access;
}

static Value copy_access(Simplifier *simplifier, Value model, TypeId type, IdSpan operands)
{
    Inst shape = *inst_at(simplifier->function, model);
    shape.type = type;
    Value copy = build(&simplifier->builder, shape, operands, NO_IDS);
    vec_push(simplifier->arena, &simplifier->born, copy);
    return copy;
}

/* Forwarding, code motion and the vectorizers know only scalars. Fortran's complex numbers and the slices of D and Zig
 * come as structs. */
static bool is_better_by_member(Simplifier *simplifier, const Operation *operation, TypeId type)
{
    enum { MOST_MEMBERS = 8 };
    return is_small_aggregate(simplifier->module, type, MOST_MEMBERS) && is_simple_access(&operation->shape) &&
           has_fixed_size(simplifier->module, type);
}

Value combine_load(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value pointer = operation->a;
    if (is_better_by_member(simplifier, operation, operation->shape.type))
        return build_member_accesses(&simplifier->builder, operation->inst);
    if (opcode_of(function, pointer) != OP_SELECT || !is_simple_access(&operation->shape))
        return NO_VALUE;
    TypeId type = operation->shape.type;
    Value arms[] = {operand(function, pointer, 1), operand(function, pointer, 2)};
    for (uint32_t i = 0; i < 2; i++)
        if (is_invalid_address(function, arms[i]))
            return change_operand(simplifier, operation->inst, 0, arms[!i]);
    if (!has_one_use(function, pointer) || !is_safe_to_load(function, arms[0], type, operation->shape.alignment) ||
        !is_safe_to_load(function, arms[1], type, operation->shape.alignment) || forbids_speculative_loads(function))
        return NO_VALUE;
    Value if_true = copy_access(simplifier, operation->inst, type, IDS(arms[0]));
    return build_select_like(simplifier, pointer, if_true,
                             copy_access(simplifier, operation->inst, type, IDS(arms[1])));
}

/* A load that is only bitcast loads the other type. */
Value combine_reinterpreted_load(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value load = operation->a;
    if (!has_one_use(function, load) || !is_simple_access(inst_at(function, load)) ||
        operation->shape.type == X86_AMX_TYPE || is_boolean_type(function->module, operation->shape.type) ||
        is_boolean_type(function->module, type_of(function, load)))
        return NO_VALUE;
    position_before(&simplifier->builder, load);
    return inherit_access_facts(
        simplifier, copy_access(simplifier, load, operation->shape.type, IDS(operand(function, load, 0))), load);
}

Value combine_store(Simplifier *simplifier, const Operation *operation)
{
    if (is_undef_or_poison(simplifier->module, operation->a) && is_simple_access(&operation->shape) &&
        !is_constant(operation->b))
        return erased(simplifier, operation->inst);
    if (!is_better_by_member(simplifier, operation, type_of(simplifier->function, operation->a)))
        return NO_VALUE;
    build_member_accesses(&simplifier->builder, operation->inst);
    return erased(simplifier, operation->inst);
}

Value combine_alloca(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    uint64_t count;
    if (!match_int(module, operation->a, &count) || count == 1 || count > UINT32_MAX ||
        !has_fixed_size(module, operation->shape.element_type))
        return NO_VALUE;
    inst_at(simplifier->function, operation->inst)->element_type =
        array_type(module, operation->shape.element_type, count);
    return change_operand(simplifier, operation->inst, 0, int_constant(module, I32_TYPE, 1));
}

static Alignment argument_alignment(const Function *function, Value call, AttributePlace place)
{
    return (Alignment)max_unsigned(alignment_from_bytes(call_attribute(function, call, place, ATTR_ALIGN, 1)),
                                   known_alignment(function, operand(function, call, (uint32_t)place)));
}

Value combine_memory_intrinsic(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value call = operation->inst, value;
    bool is_set = operation->intrinsic == INTRINSIC_MEMSET || operation->intrinsic == INTRINSIC_MEMSET_INLINE;
    uint64_t size, byte;
    if (is_zero(module, operation->c))
        return erased(simplifier, call);
    if (operation->operands.items[3] != FALSE_VALUE)
        return NO_VALUE;
    if (is_set ? is_poison(module, operation->b) : operation->a == operation->b)
        return erased(simplifier, call);
    if (!match_int(module, operation->c, &size) || size > 8 || !is_power_of_two(size))
        return NO_VALUE;
    TypeId type = integer_type(module, 8 * (uint32_t)size);
    if (!is_set)
        value = inherit_access_facts(
            simplifier, build_load(&simplifier->builder, type, operation->b, argument_alignment(function, call, 1)),
            call);
    else if (match_int(module, operation->b, &byte))
        value = int_constant(module, type, byte * (UINT64_MAX / 255));
    else
        return NO_VALUE;
    inherit_access_facts(simplifier,
                         build_store(&simplifier->builder, value, operation->a, argument_alignment(function, call, 0)),
                         call);
    return erased(simplifier, call);
}

/* A mask that is all set or all clear. */
Value combine_masked_access(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    bool is_load = operation->intrinsic == INTRINSIC_MASKED_LOAD;
    Value mask = is_load ? operation->b : operation->c, call = operation->inst;
    if (!is_load && is_zero(function->module, mask))
        return erased(simplifier, call);
    if (operation->intrinsic == INTRINSIC_MASKED_SCATTER || !is_splat_of(function->module, mask, 1))
        return NO_VALUE;
    Alignment alignment = argument_alignment(function, call, !is_load);
    if (is_load)
        return inherit_access_facts(
            simplifier, build_load(&simplifier->builder, operation->shape.type, operation->a, alignment), call);
    inherit_access_facts(simplifier, build_store(&simplifier->builder, operation->a, operation->b, alignment), call);
    return erased(simplifier, call);
}
