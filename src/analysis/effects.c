#include "analysis/effects.h"
#include "analysis/library.h"
#include "analysis/pointers.h"

static Access call_access(const Function *function, Value call)
{
    MemoryEffects effects = call_effects(function, call);
    Access access = (effects & READS_ANYTHING ? ACCESS_READ : 0) | (effects & WRITES_ANYTHING ? ACCESS_WRITE : 0);
    uint32_t count = call_arguments(function, call).count;
    for (uint32_t i = 0; i < count && !(access & ACCESS_READ); i++)
        if (call_has(function, call, (AttributePlace)i, ATTR_BYVAL))
            access |= ACCESS_READ;
    return access;
}

Access memory_access(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_LOAD: return is_unordered(inst) ? ACCESS_READ : ACCESS_READ_WRITE;
    case OP_STORE: return is_unordered(inst) ? ACCESS_WRITE : ACCESS_READ_WRITE;
    case OP_CALL:
    case OP_INVOKE:
    case OP_CALLBR: return call_access(function, value);
    case OP_FENCE:
    case OP_CMPXCHG:
    case OP_ATOMICRMW:
    case OP_VA_ARG:
    case OP_CATCHPAD:
    case OP_CATCHRET: return ACCESS_READ_WRITE;
    default: return NO_ACCESS;
    }
}

bool may_unwind(const Function *function, Value inst)
{
    switch (opcode_of(function, inst)) {
    case OP_CALL: return !call_has(function, inst, FUNCTION_PLACE, ATTR_NOUNWIND);
    case OP_RESUME: return true;
    case OP_CLEANUPRET: return targets_of(function, inst).count == 0;
    case OP_CATCHSWITCH: return !(inst_at(function, inst)->flags & FLAG_HAS_UNWIND_TARGET);
    default: return false;
    }
}

bool may_leave_function(const Function *function, Value inst)
{
    return may_unwind(function, inst) ||
           (is_call(function, inst) && !intrinsic_of(function, inst) &&
            !call_has(function, inst, FUNCTION_PLACE, ATTR_WILLRETURN) && may_write_memory(function, inst));
}

bool may_return_twice(const Function *function, Value call)
{
    return call_has(function, call, FUNCTION_PLACE, ATTR_RETURNS_TWICE) ||
           intrinsic_of(function, call) == INTRINSIC_EH_SJLJ_SETJMP;
}

bool always_continues(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_CALL:
    case OP_INVOKE:
    case OP_CALLBR: return call_has(function, value, FUNCTION_PLACE, ATTR_WILLRETURN) && !may_unwind(function, value);
    case OP_STORE:
    case OP_CMPXCHG:
    case OP_ATOMICRMW: return !(inst->flags & FLAG_VOLATILE);
    case OP_RET:
    case OP_UNREACHABLE:
    case OP_CATCHPAD: return false;
    default: return !may_unwind(function, value);
    }
}

/* The last argument of a constrained operation says whether the program can see its exceptions. */
static bool may_drop_exceptions(const Function *function, Value call)
{
    const Module *module = function->module;
    IdSpan arguments = call_arguments(function, call);
    if (!arguments.count || !is_constant_kind(module, arguments.items[arguments.count - 1], CONSTANT_METADATA))
        return false;
    Text behaviour = metadata_text(module, constant_at(module, arguments.items[arguments.count - 1])->detail);
    return text_is(behaviour, "fpexcept.ignore") || text_is(behaviour, "fpexcept.maytrap");
}

static bool is_removable_call(const Function *function, Value call)
{
    const Module *module = function->module;
    switch (intrinsic_of(function, call)) {
    case NOT_INTRINSIC: break;
    case INTRINSIC_LIFETIME_START:
    case INTRINSIC_LIFETIME_END: return is_undef_or_poison(module, operand(function, call, 0));
    case INTRINSIC_ASSUME:
    case INTRINSIC_EXPERIMENTAL_GUARD:
        return operand(function, call, 0) == TRUE_VALUE &&
               (intrinsic_of(function, call) != INTRINSIC_ASSUME || signature_of(function, call)->bundle_count == 0);
    case INTRINSIC_STACKSAVE:
    case INTRINSIC_LAUNDER_INVARIANT_GROUP: return true;
    default:
        if (may_drop_exceptions(function, call))
            return true;
    }
    if (inst_at(function, call)->tail_kind == TAIL_MUST)
        return false;
    const Constant *callee =
        is_constant(callee_of(function, call)) ? constant_at(module, callee_of(function, call)) : NULL;
    if (callee && callee->kind == CONSTANT_INLINE_ASM && (callee->flags & ASM_SIDE_EFFECT))
        return false;
    if (always_continues(function, call) && !(call_effects(function, call) & WRITES_ANYTHING))
        return true;
    Value freed = freed_pointer(function, call);
    return freed ? is_zero(module, freed) || is_undef_or_poison(module, freed)
                 : is_removable_allocation(function, call);
}

bool is_removable(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_PHI:
    case OP_ALLOCA: return true;
    case OP_LOAD: return is_unordered(inst);
    case OP_CALL: return is_removable_call(function, value);
    default: return opcode_has(inst->opcode, TRAIT_PURE);
    }
}

static bool is_safe_division(const Function *function, Value division)
{
    const Module *module = function->module;
    Value divisor = splat_element(module, operand(function, division, 1));
    if (!is_constant_kind(module, divisor, CONSTANT_INT) || is_zero(module, divisor))
        return false;
    Opcode opcode = opcode_of(function, division);
    return opcode == OP_UDIV || opcode == OP_UREM ||
           divisor != signed_constant(function->module, type_of(function, divisor), -1);
}

bool forbids_speculative_loads(const Function *function)
{
    const Module *module = function->module;
    AttributeSetId set = attributes_at(module, function->global->attributes, FUNCTION_PLACE);
    return set_has(module, set, ATTR_SANITIZE_ADDRESS) || set_has(module, set, ATTR_SANITIZE_HWADDRESS) ||
           set_has(module, set, ATTR_SANITIZE_THREAD) || set_has(module, set, ATTR_SANITIZE_MEMTAG);
}

bool is_speculatable(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    if (opcode_has(inst->opcode, TRAIT_DIVISION))
        return is_safe_division(function, value);
    if (inst->opcode == OP_LOAD)
        return is_unordered(inst) &&
               is_safe_to_load(function, operand(function, value, 0), inst->type, inst->alignment) &&
               !forbids_speculative_loads(function);
    if (inst->opcode != OP_CALL)
        return opcode_has(inst->opcode, TRAIT_PURE) && inst->opcode != OP_AS_METADATA;
    const Global *callee = called_function(function, value);
    return callee && has_function_attribute(function->module, callee, ATTR_SPECULATABLE) &&
           signature_of(function, value)->bundle_count == 0 && inst->tail_kind != TAIL_MUST &&
           is_duplicable(function, value);
}

bool is_duplicable(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    /* Copies of an alloca would meet in phis, and a lifetime marker cannot take one. */
    if (opcode == OP_INDIRECTBR || opcode == OP_CALLBR || opcode == OP_AS_METADATA || opcode == OP_ALLOCA ||
        type_of(function, inst) == TOKEN_TYPE)
        return false;
    return !is_call_opcode(opcode) || !(call_has(function, inst, FUNCTION_PLACE, ATTR_NODUPLICATE) ||
                                        call_has(function, inst, FUNCTION_PLACE, ATTR_CONVERGENT));
}
