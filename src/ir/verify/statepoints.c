/* Calls of the intrinsics for garbage collection: roots, statepoints, and the values that come out of those. */
#include "ir/verify/checker.h"

enum { STATEPOINT_PATCH_BYTES = 1, STATEPOINT_TARGET, STATEPOINT_COUNT, STATEPOINT_FLAGS, STATEPOINT_ARGUMENTS };

static const Type *wrapped_type(const Function *function, Value statepoint)
{
    TypeId type = (TypeId)call_attribute(function, statepoint, STATEPOINT_TARGET, ATTR_ELEMENTTYPE, VOID_TYPE);
    require(type_kind(function->module, type) == TYPE_FUNCTION,
            "the target of a statepoint needs elementtype, with its function type");
    return type_at(function->module, type);
}

static void verify_statepoint(const IntrinsicCall *call)
{
    Function *function = call->function;
    const Type *wrapped = wrapped_type(function, call->value);
    uint64_t count = immediate(call, STATEPOINT_COUNT);
    MemoryEffects effects = call_effects(function, call->value);
    require((effects & WRITES_ANYTHING) && (effects & ~effects_on(MEMORY_ARGUMENT, ACCESS_READ_WRITE)),
            "a statepoint must be free to write to all memory");
    require((int32_t)immediate(call, STATEPOINT_PATCH_BYTES) >= 0, "a statepoint's patchable bytes cannot be negative");
    require(immediate(call, STATEPOINT_FLAGS) <= 3, "a statepoint has no such flags");
    require(wrapped->is_vararg ? count >= wrapped->member_count && wrapped->result == VOID_TYPE
                               : count == wrapped->member_count,
            "a statepoint's count of arguments does not match its target");
    require(call->arguments.count == STATEPOINT_ARGUMENTS + count + 2 &&
                is_zero(call->module, call->arguments.items[STATEPOINT_ARGUMENTS + count]) &&
                is_zero(call->module, call->arguments.items[STATEPOINT_ARGUMENTS + count + 1]),
            "a statepoint's arguments must be those of its target, and then two zeros");
    for (uint32_t i = 0; i < wrapped->member_count; i++) {
        require(argument_type(call, STATEPOINT_ARGUMENTS + i) == wrapped->members[i],
                "argument %u of a statepoint's target has the wrong type", i);
        require(!wrapped->is_vararg ||
                    !call_has(function, call->value, (AttributePlace)(STATEPOINT_ARGUMENTS + i), ATTR_SRET),
                "a variadic argument cannot be sret");
    }
    for_each_use (use, function, call->value) {
        Intrinsic user = intrinsic_of(function, user_of(function, use));
        require(user == INTRINSIC_EXPERIMENTAL_GC_RESULT || user == INTRINSIC_EXPERIMENTAL_GC_RELOCATE,
                "only gc.result and gc.relocate can take a statepoint's token");
    }
}

/* NO_VALUE for an undefined token, which is what remains of a deleted statepoint. */
static Value statepoint_of(const IntrinsicCall *call, bool may_be_landingpad)
{
    const Function *function = call->function;
    Value token = call->arguments.items[0];
    if (is_undef_or_poison(call->module, token))
        return NO_VALUE;
    if (may_be_landingpad && opcode_of(function, token) == OP_LANDINGPAD) {
        BlockId invoker = single_predecessor(function, block_of(function, token));
        require(invoker, "a statepoint must have a landingpad to itself");
        token = terminator_of(function, invoker);
    }
    require(called_intrinsic(function, token) == INTRINSIC_EXPERIMENTAL_GC_STATEPOINT,
            "the token must come from a statepoint");
    return token;
}

static void verify_relocation(const IntrinsicCall *call)
{
    const Module *module = call->module;
    require(holds_pointers(module, call->result), "gc.relocate must give pointers");
    Value statepoint = statepoint_of(call, true);
    if (!statepoint)
        return;
    IdSpan live;
    if (!find_bundle(call->function, statepoint, BUNDLE_GC_LIVE, &live))
        live = call_arguments(call->function, statepoint);
    require(immediate(call, 1) < live.count && immediate(call, 2) < live.count,
            "gc.relocate names a value that its statepoint does not have");
    TypeId derived = type_of(call->function, live.items[immediate(call, 2)]);
    TypeId base = type_of(call->function, live.items[immediate(call, 1)]);
    require(scalar_type(module, derived) == scalar_type(module, call->result) && holds_pointers(module, base) &&
                is_vector_type(module, derived) == is_vector_type(module, call->result),
            "gc.relocate must give the kind of pointer that it relocates");
    Text collector = string_text(module, call->function->global->garbage_collector);
    require(collector.length, "a function with gc.relocate must name a collector");
    require(!is_one_of(collector, "statepoint-example coreclr") ||
                (type_at(module, scalar_type(module, derived))->address_space == 1 &&
                 scalar_type(module, base) == scalar_type(module, derived)),
            "this collector manages address space 1 only");
}

static void verify_root(const IntrinsicCall *call)
{
    Value slot = without_pointer_casts(call->module, call->function, call->arguments.items[0]),
          data = call->arguments.items[1];
    require(opcode_of(call->function, slot) == OP_ALLOCA && is_constant(data),
            "llvm.gcroot takes an alloca and a constant");
    require(is_pointer_type(call->module, inst_at(call->function, slot)->element_type) || !is_zero(call->module, data),
            "a root that is not a pointer needs data that is not null");
}

void verify_collector_intrinsic(const IntrinsicCall *call)
{
    Value statepoint;
    switch (call->callee->intrinsic) {
    case INTRINSIC_EXPERIMENTAL_GC_GET_POINTER_BASE:
        require(argument_type(call, 0) == call->result, "the base of a pointer must have its type");
        return;
    case INTRINSIC_EXPERIMENTAL_GC_GET_POINTER_OFFSET: return;
    case INTRINSIC_EXPERIMENTAL_GC_RELOCATE: verify_relocation(call); return;
    case INTRINSIC_EXPERIMENTAL_GC_STATEPOINT: verify_statepoint(call); break;
    case INTRINSIC_EXPERIMENTAL_GC_RESULT:
        statepoint = statepoint_of(call, false);
        require(!statepoint || wrapped_type(call->function, statepoint)->result == call->result,
                "gc.result must give the result of its statepoint's target");
        break;
    case INTRINSIC_GCROOT: verify_root(call); break;
    default: break;
    }
    require(call->function->global->garbage_collector, "a function with this call must name a collector");
}
