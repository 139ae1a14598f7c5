/* Calls: intrinsics that no rule can describe, and attributes. */
#include "analysis/effects.h"
#include "opt/simplify/simplifier.h"

static Value find_returned_argument(const Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    if (!operation->inst || !operation->a || operation->shape.tail_kind == TAIL_MUST ||
        operation->shape.type == VOID_TYPE)
        return NO_VALUE;
    const Global *callee = called_function(function, operation->inst);
    AttributeListId lists[] = {signature_of(function, operation->inst)->attributes, callee ? callee->attributes : 0};
    for (uint32_t i = 0; i < operation->operands.count; i++) {
        Value argument = operation->operands.items[i];
        if (type_of(function, argument) == operation->shape.type &&
            (list_has(function->module, lists[0], (AttributePlace)i, ATTR_RETURNED) ||
             list_has(function->module, lists[1], (AttributePlace)i, ATTR_RETURNED)) &&
            !call_has(function, operation->inst, (AttributePlace)i, ATTR_BYVAL))
            return argument;
    }
    return NO_VALUE;
}

Value find_intrinsic(Simplifier *simplifier, const Operation *operation)
{
    if (!operation->intrinsic)
        return NO_VALUE;
    (void)simplifier;
    return NO_VALUE;
}

static Value build_pair(Simplifier *simplifier, TypeId type, Value result, bool overflows)
{
    Module *module = simplifier->module;
    Value rest = aggregate_constant(module, type,
                                    IDS(poison_constant(module, element_type(module, type, 0)),
                                        int_constant(module, element_type(module, type, 1), overflows)));
    return build_insert_value(&simplifier->builder, rest, result, 0);
}

static Value combine_overflow(Simplifier *simplifier, const Operation *operation, Opcode opcode, Flags no_wrap)
{
    if (!(provable_wrap_flags(simplifier->query, opcode, operation->a, operation->b) & no_wrap))
        return NO_VALUE;
    Value result = build_binary(&simplifier->builder, opcode, no_wrap, operation->a, operation->b);
    return build_pair(simplifier, operation->shape.type, result, false);
}

Value combine_call(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Opcode opcode;
    Flags no_wrap;
    switch (operation->intrinsic) {
    case NOT_INTRINSIC:
        return use_count(function, operation->inst) && operation->shape.opcode == OP_CALL
                   ? find_returned_argument(simplifier, operation)
                   : NO_VALUE;
    case INTRINSIC_MEMCPY:
    case INTRINSIC_MEMCPY_INLINE:
    case INTRINSIC_MEMMOVE:
    case INTRINSIC_MEMSET:
    case INTRINSIC_MEMSET_INLINE: return combine_memory_intrinsic(simplifier, operation);
    default:
        if (match_overflow_intrinsic(operation->intrinsic, &opcode, &no_wrap))
            return combine_overflow(simplifier, operation, opcode, no_wrap);
        return NO_VALUE;
    }
}
