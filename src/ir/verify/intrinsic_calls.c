/* What calls of particular intrinsics must keep to, beyond their signatures: here those about memory, frames and
 * control. Arithmetic is in numeric_intrinsics.c, and garbage collection in statepoints.c. */
#include "ir/verify/checker.h"

MetadataId metadata_argument(const IntrinsicCall *call, uint32_t index)
{
    Value argument = call->arguments.items[index];
    return is_constant_kind(call->module, argument, CONSTANT_METADATA) ? constant_at(call->module, argument)->detail
                                                                       : NO_METADATA;
}

static Value argument_object(const IntrinsicCall *call, uint32_t index)
{
    return without_pointer_casts(call->module, call->function, call->arguments.items[index]);
}

static bool is_alloca(const IntrinsicCall *call, Value value)
{
    return opcode_of(call->function, value) == OP_ALLOCA;
}

static const Global *function_argument(const IntrinsicCall *call, uint32_t index)
{
    const Global *global = as_global(call->module, argument_object(call, index));
    return global && global->kind == GLOBAL_FUNCTION ? global : NULL;
}

/* ---- llvm.assume ---- */

static const AttributeInfo *attribute_named(Text keyword)
{
    for (AttributeKind kind = 0; kind < ATTR_STRING; kind++)
        if (attribute_info[kind].keyword && text_is(keyword, attribute_info[kind].keyword))
            return &attribute_info[kind];
    return NULL;
}

static void verify_assumption(const IntrinsicCall *call, Text tag, IdSpan operands)
{
    const Module *module = call->module;
    uint32_t pointer_count = 0, integer_count = 0;
    for (uint32_t i = 0; i < operands.count; i++) {
        TypeId type = type_of(call->function, operands.items[i]);
        pointer_count += i == pointer_count && is_pointer_type(module, type);
        integer_count += is_integer_type(module, type);
    }
    bool fits;
    if (text_is(tag, "separate_storage")) {
        fits = operands.count == 2 && pointer_count == 2;
    } else if (is_one_of(tag, "align dereferenceable")) {
        fits = pointer_count == 1 && operands.count == 1 + integer_count &&
               (integer_count == 1 || (integer_count == 2 && text_is(tag, "align")));
    } else if (text_is(tag, "ignore")) {
        fits = operands.count <= 2;
    } else {
        const AttributeInfo *attribute = attribute_named(tag);
        require(attribute, "the bundles of llvm.assume must be named after attributes");
        if (attribute->payload == PAYLOAD_INT)
            fits = operands.count == 2 && is_constant_kind(module, operands.items[1], CONSTANT_INT);
        else if (attribute->places & (ON_PARAMETER | ON_FUNCTION))
            fits = operands.count == !!(attribute->places & ON_PARAMETER);
        else
            fits = operands.count <= 2;
    }
    require(fits, "the assumption \"" TEXT_FORMAT "\" has the wrong operands", TEXT_ARGUMENT(tag));
}

static void verify_assume(const IntrinsicCall *call)
{
    const Signature *signature = signature_of(call->function, call->value);
    require(!signature->bundle_count || call->arguments.items[0] == TRUE_VALUE,
            "llvm.assume with bundles must assume true");
    const Value *next = call->arguments.items + call->arguments.count;
    for (uint32_t i = 0; i < signature->bundle_count; i++) {
        Bundle bundle = signature->bundles[i];
        verify_assumption(call, string_text(call->module, bundle.tag), (IdSpan){next, bundle.operand_count});
        next += bundle.operand_count;
    }
}

/* ---- Memory ---- */

static void verify_element_atomic(const IntrinsicCall *call, uint32_t pointer_count)
{
    uint64_t size = immediate(call, 3);
    require(is_power_of_two(size), "the size of an atomic element must be a power of two");
    for (uint32_t i = 0; i < pointer_count; i++)
        require(call_attribute(call->function, call->value, (AttributePlace)i, ATTR_ALIGN, 0) >= size,
                "argument %u must be aligned to the size of an element", i);
}

static void verify_ptrmask(const IntrinsicCall *call)
{
    const Module *module = call->module;
    require(holds_pointers(module, call->result) && have_same_shape(module, call->result, argument_type(call, 1)),
            "llvm.ptrmask takes pointers, and a mask for each");
    require(integer_width(module, argument_type(call, 1)) == layout_of_pointer(module, call->result)->index_bits,
            "the mask of llvm.ptrmask must be as wide as the pointer's index");
}

static void verify_scope_declaration(const IntrinsicCall *call)
{
    MetadataId list = metadata_argument(call, 0);
    require(node_items(call->module, list).count == 1, "a scope is declared by a list of exactly one");
    verify_scope_list(call->checker, list);
}

/* ---- Preallocated arguments ---- */

static void verify_preallocated_call(const IntrinsicCall *setup, Value user)
{
    const Function *function = setup->function;
    IdSpan tokens;
    require(find_bundle(function, user, BUNDLE_PREALLOCATED, &tokens) && tokens.count == 1 &&
                tokens.items[0] == setup->value,
            "a call can take a preallocated token only in its preallocated bundle");
    uint32_t count = 0;
    for (uint32_t i = 0; i < call_arguments(function, user).count; i++)
        count += call_has(function, user, (AttributePlace)i, ATTR_PREALLOCATED);
    require(count != 0 && count == immediate(setup, 0),
            "a call must have as many preallocated arguments as were set up");
}

static void verify_preallocated_setup(const IntrinsicCall *call)
{
    Function *function = call->function;
    uint32_t call_count = 0;
    for_each_use (use, function, call->value) {
        Value user = user_of(function, use);
        require(is_call(function, user), "only calls can take a preallocated token");
        uint64_t index;
        if (intrinsic_of(function, user) == INTRINSIC_CALL_PREALLOCATED_ARG) {
            require(match_int(call->module, operand(function, user, 1), &index) && index < immediate(call, 0),
                    "llvm.call.preallocated.arg asks for an argument that was not set up");
        } else if (intrinsic_of(function, user) != INTRINSIC_CALL_PREALLOCATED_TEARDOWN) {
            require(++call_count == 1, "only one call can take a preallocated token");
            verify_preallocated_call(call, user);
        }
    }
}

/* ---- Frames ---- */

/* The function's first llvm.localescape. */
static Value find_local_escape(const Function *function)
{
    if (function->entry)
        for_each_inst (inst, function, function->entry)
            if (inst_at(function, inst)->operand_count && intrinsic_of(function, inst) == INTRINSIC_LOCALESCAPE)
                return inst;
    return NO_VALUE;
}

static void verify_local_escape(const IntrinsicCall *call)
{
    const Function *function = call->function;
    require(find_local_escape(function) == call->value, "llvm.localescape can be called once, in the entry block");
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        Value object = argument_object(call, i);
        require(is_zero(call->module, call->arguments.items[i]) ||
                    (is_alloca(call, object) && block_of(function, object) == function->entry &&
                     is_constant_kind(call->module, operand(function, object, 0), CONSTANT_INT)),
                "llvm.localescape takes static allocas only");
    }
}

static void verify_local_recover(const IntrinsicCall *call)
{
    const Global *parent = function_argument(call, 0);
    require(parent && parent->body, "llvm.localrecover takes a function that this module defines");
    if (call->checker->is_between_passes)
        return;
    Value escape = find_local_escape(parent->body);
    require(escape && immediate(call, 2) < inst_at(parent->body, escape)->operand_count - 1,
            "llvm.localrecover asks for more than its parent passed to llvm.localescape");
}

static void verify_deoptimization(const IntrinsicCall *call, bool returns)
{
    const Function *function = call->function;
    IdSpan unused;
    require(find_bundle(function, call->value, BUNDLE_DEOPT, &unused), "this call needs a deopt bundle");
    if (!returns)
        return;
    Value next = next_inst(function, call->value);
    require(call->result == result_type(function) && opcode_of(function, next) == OP_RET &&
                (call->result == VOID_TYPE || operand(function, next, 0) == call->value),
            "the result of llvm.experimental.deoptimize must be returned at once");
}

static void verify_callbr_landingpad(const IntrinsicCall *call)
{
    const Function *function = call->function;
    Value callbr = call->arguments.items[0];
    BlockId block = block_of(function, call->value);
    require(opcode_of(function, callbr) == OP_CALLBR && block_at(function, block)->first == call->value,
            "llvm.callbr.landingpad takes a callbr, and comes first in its block");
    IdSpan predecessors = predecessors_of(function, block), targets = targets_of(function, callbr);
    for_each (predecessor, &predecessors)
        require(*predecessor == block_of(function, callbr), "only its callbr can lead to llvm.callbr.landingpad");
    require(span_contains((IdSpan){targets.items + 1, targets.count - 1}, block),
            "llvm.callbr.landingpad must be in an indirect target of its callbr");
}

static void verify_coroutine_id(const IntrinsicCall *call)
{
    Value info = argument_object(call, 3);
    const Global *global = as_global(call->module, info);
    require(is_zero(call->module, info) || (global && global->kind == GLOBAL_VARIABLE && global->is_constant &&
                                            has_definitive_initializer(call->module, global) &&
                                            is_aggregate_type(call->module, global->value_type)),
            "the last argument of llvm.coro.id must be null, or a constant struct or array");
}

/* ---- Intrinsics of targets, whose signatures are not known ---- */

static void verify_target_intrinsic(const IntrinsicCall *call)
{
    Text name = global_name(call->module, call->callee);
    take_until(&name, '.');
    Text target = take_until(&name, '.'), operation = take_until(&name, '.');
    if (!is_one_of(target, "arm aarch64"))
        return;
    bool is_store = is_one_of(operation, "strex stlex stxr stlxr");
    if (is_store || is_one_of(operation, "ldrex ldaex ldxr ldaxr"))
        require(call_has(call->function, call->value, is_store, ATTR_ELEMENTTYPE),
                "the address of an exclusive access needs elementtype");
}

static bool can_be_invoked(Text name)
{
    static const char *const prefixes[] = {
        "donothing",
        "seh.",
        "coro.resume",
        "coro.destroy",
        "coro.await.suspend",
        "experimental.patchpoint",
        "experimental.gc.statepoint",
        "wasm.throw",
        "wasm.rethrow",
    };
    take_until(&name, '.');
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, text_from(prefixes[i])))
            return true;
    return false;
}

static void verify_by_kind(const IntrinsicCall *call)
{
    Module *module = call->module;
    const Function *function = call->function;
    Value first = call->arguments.count ? call->arguments.items[0] : NO_VALUE;
    switch (call->callee->intrinsic) {
    case INTRINSIC_UNKNOWN: verify_target_intrinsic(call); break;

    case INTRINSIC_ASSUME: verify_assume(call); break;
    case INTRINSIC_MEMCPY_ELEMENT_UNORDERED_ATOMIC:
    case INTRINSIC_MEMMOVE_ELEMENT_UNORDERED_ATOMIC: verify_element_atomic(call, 2); break;
    case INTRINSIC_MEMSET_ELEMENT_UNORDERED_ATOMIC: verify_element_atomic(call, 1); break;
    case INTRINSIC_EXPERIMENTAL_MEMSET_PATTERN:
        require(is_sized(module, argument_type(call, 1)), "a pattern must have a size");
        break;
    case INTRINSIC_PREFETCH:
        require(immediate(call, 1) <= 1 && immediate(call, 2) <= 3 && immediate(call, 3) <= 1,
                "an argument of llvm.prefetch is out of range");
        break;
    case INTRINSIC_INVARIANT_START:
        require((int64_t)immediate(call, 0) >= -1, "the size for llvm.invariant.start cannot be below -1");
        break;
    case INTRINSIC_PTRMASK: verify_ptrmask(call); break;
    case INTRINSIC_THREADLOCAL_ADDRESS:
        require(as_global(module, first) && as_global(module, first)->thread_local_mode,
                "llvm.threadlocal.address takes a thread-local global");
        break;
    case INTRINSIC_THREAD_POINTER:
        require(type_at(module, call->result)->address_space == module->layout.global_address_space,
                "the thread pointer is in the address space of globals");
        break;
    case INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL: verify_scope_declaration(call); break;
    case INTRINSIC_PRESERVE_ARRAY_ACCESS_INDEX:
    case INTRINSIC_PRESERVE_STRUCT_ACCESS_INDEX:
        require(call_has(function, call->value, 0, ATTR_ELEMENTTYPE), "the first argument needs elementtype");
        break;
    case INTRINSIC_CALL_PREALLOCATED_SETUP: verify_preallocated_setup(call); break;
    case INTRINSIC_CALL_PREALLOCATED_ARG:
    case INTRINSIC_CALL_PREALLOCATED_TEARDOWN:
        require(intrinsic_of(function, first) == INTRINSIC_CALL_PREALLOCATED_SETUP,
                "the token must come from llvm.call.preallocated.setup");
        break;
    case INTRINSIC_LOCALESCAPE: verify_local_escape(call); break;
    case INTRINSIC_LOCALRECOVER: verify_local_recover(call); break;
    case INTRINSIC_STACKPROTECTOR:
        require(is_alloca(call, argument_object(call, 1)), "the slot of llvm.stackprotector must be an alloca");
        break;
    case INTRINSIC_GET_DYNAMIC_AREA_OFFSET:
        require(call->result ==
                    integer_type(module, pointer_layout(&module->layout, module->layout.alloca_address_space)->bits),
                "llvm.get.dynamic.area.offset must give an integer as wide as a stack pointer");
        break;
    case INTRINSIC_INIT_TRAMPOLINE: require(function_argument(call, 1), "a trampoline must lead to a function"); break;
    case INTRINSIC_VA_START:
        require(type_at(module, function->global->value_type)->is_vararg, "llvm.va_start needs a variadic function");
        break;
    case INTRINSIC_RELOC_NONE:
        require(is_string_node(module, metadata_argument(call, 0)), "llvm.reloc.none takes a string");
        break;
    case INTRINSIC_EXPERIMENTAL_GUARD: verify_deoptimization(call, false); break;
    case INTRINSIC_EXPERIMENTAL_DEOPTIMIZE: verify_deoptimization(call, true); break;
    case INTRINSIC_EH_EXCEPTIONCODE:
    case INTRINSIC_EH_EXCEPTIONPOINTER:
        require(opcode_of(function, first) == OP_CATCHPAD, "the token must be a catchpad");
        break;
    case INTRINSIC_CALLBR_LANDINGPAD: verify_callbr_landingpad(call); break;
    case INTRINSIC_CORO_ID: verify_coroutine_id(call); break;
    case INTRINSIC_GCREAD ... INTRINSIC_GCWRITE:
    case INTRINSIC_EXPERIMENTAL_GC_GET_POINTER_BASE ... INTRINSIC_EXPERIMENTAL_GC_STATEPOINT:
        verify_collector_intrinsic(call);
        break;
    default: verify_numeric_intrinsic(call);
    }
}

void verify_intrinsic_call(Checker *checker, Value value, const Global *callee)
{
    Function *function = checker->function;
    IntrinsicCall call = {
        checker, checker->module, function, value, callee, call_arguments(function, value), type_of(function, value)};
    Text name = global_name(checker->module, callee);
    require(opcode_of(function, value) != OP_INVOKE || can_be_invoked(name), "this intrinsic cannot be invoked");
    require(opcode_of(function, value) != OP_CALLBR || text_is(name, "llvm.amdgcn.kill"),
            "callbr cannot call this intrinsic");
    for_each (argument, &call.arguments)
        require(!is_constant(*argument) || type_of(function, *argument) != X86_AMX_TYPE,
                "an x86_amx argument cannot be a constant");
    verify_by_kind(&call);
}
