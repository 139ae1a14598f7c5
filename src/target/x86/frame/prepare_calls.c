/* Rewrites the calls that are not made as they are written: safepoints, and those that pass vectors of odd shapes. */
#include "ir/call.h"
#include "target/x86/calls.h"
#include "target/x86/frame/frame.h"
#include "target/x86/frame/passed_vectors.h"
#include "target/x86/frame/stack_maps.h"

/* The intrinsics that are safepoints have variable arguments. */
static bool may_need_rewriting(const Function *function, Value call)
{
    const Signature *signature = signature_of(function, call);
    const Type *type = type_at(function->module, signature->type);
    bool found = signature->bundle_count || type->is_vararg || type->result > PTR_TYPE;
    for (uint32_t i = 0; i < type->member_count; i++)
        found |= type->members[i] > PTR_TYPE;
    return found;
}

void x86_prepare_calls(Compilation *compilation)
{
    Function *function = compilation->function;
    reshape_arguments(compilation);
    for (Value inst = function->argument_count + 1, end = function->value_count; inst < end; inst++) {
        if (!is_call_opcode(function->insts[inst].opcode) || !function->insts[inst].block ||
            !may_need_rewriting(function, inst))
            continue;
        Value call = expand_safepoint(compilation, inst);
        if (is_plain_call(function, call))
            reshape_call(compilation, call);
    }
    reshape_returns(compilation);
}
