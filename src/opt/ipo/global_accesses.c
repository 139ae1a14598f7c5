#include "opt/ipo/global_accesses.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"

enum { MOST_DERIVED_POINTERS = 64 };

typedef struct {
    Pass *pass;
    const Global *variable;
    VariableUses *uses;
    Function *function;
    IdVec derived; /* From the current mention. */
} Tracer;

/* Looks through casts, and through the step from a thread-local variable to this thread's copy. */
static PointerOffset variable_offset(const Function *function, Value pointer)
{
    PointerOffset address = strip_constant_offsets(function, pointer);
    Value object = underlying_object(function, address.base);
    const Constant *cast = is_constant(address.base) ? constant_at(function->module, address.base) : NULL;
    bool is_same_place = cast ? cast->opcode == OP_ADDRSPACECAST && cast->operands[0] == object
                              : (opcode_of(function, address.base) == OP_ADDRSPACECAST ||
                                 intrinsic_of(function, address.base) == INTRINSIC_THREADLOCAL_ADDRESS) &&
                                    operand(function, address.base, 0) == object;
    if (is_same_place)
        address.base = object;
    return address;
}

static void add_access(Tracer *tracer, Value inst, Value pointer, Access access, TypeId type)
{
    Module *module = tracer->pass->module;
    PointerOffset address = variable_offset(tracer->function, pointer);
    bool is_own = underlying_object(tracer->function, pointer) == tracer->variable->value;
    VariableAccess found = {
        tracer->function, inst, access, INT64_MIN, INT64_MAX, false, is_own && type && access == ACCESS_WRITE};
    if (address.base == tracer->variable->value && type && type != VOID_TYPE && has_fixed_size(module, type) &&
        !__builtin_add_overflow(address.offset, store_size(module, type), &found.end)) {
        found.begin = address.offset;
        found.is_exact = true;
    } else {
        found.end = INT64_MAX;
    }
    vec_push(tracer->pass->scratch, &tracer->uses->accesses, found);
    tracer->uses->all_access |= access;
}

static bool derive(Tracer *tracer, Value pointer)
{
    if (!span_contains(SPAN_OF(&tracer->derived), pointer))
        vec_push(tracer->pass->scratch, &tracer->derived, pointer);
    return tracer->derived.count <= work_limit(tracer->pass->module, MOST_DERIVED_POINTERS);
}

static bool trace_call(Tracer *tracer, Value call, uint32_t index)
{
    const Function *function = tracer->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (intrinsic == INTRINSIC_THREADLOCAL_ADDRESS)
        return derive(tracer, call);
    if (index >= call_arguments(function, call).count || call_operand_captures(function, call, index) != CAPTURES_NONE)
        return false;
    bool is_transfer = intrinsic == INTRINSIC_MEMCPY || intrinsic == INTRINSIC_MEMMOVE || intrinsic == INTRINSIC_MEMSET;
    if (is_transfer && operand(function, call, 3) != FALSE_VALUE)
        return false;
    add_access(tracer, call, operand(function, call, index), call_operand_access(function, call, index),
               is_transfer ? VOID_TYPE : NO_TYPE);
    return true;
}

static bool trace_use(Tracer *tracer, Value user, uint32_t index)
{
    const Function *function = tracer->function;
    const Inst *inst = inst_at(function, user);
    switch (inst->opcode) {
    case OP_LOAD:
        add_access(tracer, user, operand(function, user, 0), ACCESS_READ, inst->type);
        return is_simple_access(inst);
    case OP_STORE:
        add_access(tracer, user, operand(function, user, 1), ACCESS_WRITE,
                   type_of(function, operand(function, user, 0)));
        return index == 1 && is_simple_access(inst);
    case OP_GEP:
    case OP_ADDRSPACECAST:
    case OP_PHI:
    case OP_SELECT: return derive(tracer, user);
    case OP_ICMP: tracer->uses->is_compared = true; return true;
    case OP_CALL:
    case OP_INVOKE: return trace_call(tracer, user, index);
    case OP_ERASED: return true;
    default: return false;
    }
}

static bool trace_mention(Tracer *tracer, const Mention *mention)
{
    Function *function = tracer->function = mention->owner->body;
    Reference reference = mention->reference;
    if (!reference.inst || has_function_attribute(tracer->pass->module, mention->owner, ATTR_OPTNONE))
        return false;
    if (opcode_of(function, reference.inst) == OP_ERASED)
        return true;
    tracer->derived.count = 0;
    if (underlying_object(function, operand(function, reference.inst, reference.operand_index)) !=
            tracer->variable->value ||
        !trace_use(tracer, reference.inst, reference.operand_index))
        return false;
    for (uint32_t next = 0; next < tracer->derived.count; next++)
        for_each_use (use, function, tracer->derived.items[next])
            if (!trace_use(tracer, user_of(function, use), operand_index(function, use)))
                return false;
    return true;
}

bool find_variable_uses(Pass *pass, const Global *variable, Mentions mentions, VariableUses *uses)
{
    *uses = (VariableUses){0};
    Tracer tracer = {.pass = pass, .variable = variable, .uses = uses};
    for_each (mention, &mentions)
        if (!trace_mention(&tracer, mention))
            return false;
    return true;
}

bool is_same_on_all_threads(const Function *function, Value constant)
{
    const Constant *base = constant_at(function->module, strip_constant_offsets(function, constant).base);
    if (base->kind == CONSTANT_GLOBAL)
        return !base->global->thread_local_mode && base->global->dll_storage != DLL_IMPORT;
    return base->operand_count == 0;
}
