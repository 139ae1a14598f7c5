/* Calls, invokes and callbrs. Most need only their argument types compared; any other is deferred. */
#include "ir/verify/checker.h"

/* In the marks of a signature, beside the kinds of callee that it was found right for. */
enum { SIGNATURE_IS_UNUSUAL = 8 };

enum { CONVENTION_TAIL = 18, CONVENTION_SWIFT_TAIL = 20 };

/* The entry points of GPU kernels and shaders. */
static bool is_uncallable_convention(uint32_t convention)
{
    static const uint32_t entry_points[] = {76, 87, 88, 89, 90, 91, 93, 95, 96, 104, 105, 124};
    return span_contains((IdSpan){entry_points, COUNT_OF(entry_points)}, convention);
}

static void verify_passed_type(Module *module, TypeId type)
{
    require(!is_sized(module, type) || type_layout(module, type)->abi <= MAX_ALIGNMENT_LOG2 + 1,
            "a call cannot pass a type whose alignment exceeds 2^32");
}

static bool has_unusual_attributes(const Module *module, AttributeListId list)
{
    static const AttributeKind unusual[] = {ATTR_SWIFTERROR, ATTR_INALLOCA, ATTR_PREALLOCATED, ATTR_IMMARG,
                                            ATTR_SPECULATABLE};
    AttributePlace end = list ? (AttributePlace)attribute_list_at(module, list)->parameter_count : FUNCTION_PLACE;
    for (AttributePlace place = FUNCTION_PLACE; place < end; place++)
        for (size_t i = 0; i < COUNT_OF(unusual); i++)
            if (list_has(module, list, place, unusual[i]))
                return true;
    return false;
}

static unsigned verify_signature(Checker *checker, const Signature *signature, CalleeKind callee)
{
    Module *module = checker->module;
    const Type *type = type_at(module, signature->type);
    require(type->kind == TYPE_FUNCTION, "a call needs a function type");
    require(!is_uncallable_convention(signature->calling_convention), "this calling convention allows no calls");
    verify_attributes(checker, signature->attributes, signature->type, callee);
    require(!list_has(module, signature->attributes, FUNCTION_PLACE, ATTR_JUMPTABLE), "jumptable cannot be on a call");
    if (callee != CALLEE_INTRINSIC) {
        verify_passed_type(module, type->result);
        for (uint32_t i = 0; i < type->member_count; i++) {
            verify_passed_type(module, type->members[i]);
            require(type->members[i] != METADATA_TYPE && !is_token_like(module, type->members[i]),
                    "only an intrinsic can take metadata or a token");
        }
        require(!is_token_like(module, type->result) && type->result != X86_AMX_TYPE,
                "only an intrinsic can return a token or x86_amx");
    }
    bool is_unusual = signature->bundle_count || has_unusual_attributes(module, signature->attributes);
    return callee | (is_unusual ? SIGNATURE_IS_UNUSUAL : 0);
}

static void verify_extra_argument(Checker *checker, AttributeSetId set, Value argument, bool is_last, CalleeKind callee)
{
    const Module *module = checker->module;
    TypeId type = type_of(checker->function, argument);
    require(type != METADATA_TYPE, "a variadic argument cannot be metadata, for which bitcode has no form");
    verify_value_attributes(checker, set, type, ON_PARAMETER);
    require(!set_has(module, set, ATTR_SRET) || callee == CALLEE_INTRINSIC, "a variadic argument cannot be sret");
    require(!set_has(module, set, ATTR_INALLOCA) || is_last, "inalloca must be on the last argument");
    require(!set_has(module, set, ATTR_RETURNED) || type == type_of(checker->function, checker->inst),
            "a returned argument must have the type of the result");
}

static void verify_arguments(Checker *checker, Value call, const Signature *signature, CalleeKind callee)
{
    const Module *module = checker->module;
    const Function *function = checker->function;
    const Type *type = type_at(module, signature->type);
    IdSpan arguments = call_arguments(function, call);
    require(type->is_vararg ? arguments.count >= type->member_count : arguments.count == type->member_count,
            "a call has the wrong number of arguments");
    require(type_of(function, call) == type->result, "a call must give the result of its function type");
    require(!signature->attributes ||
                attribute_list_at(module, signature->attributes)->parameter_count <= arguments.count,
            "a call has attributes for more arguments than it passes");
    for (uint32_t i = 0; i < arguments.count; i++) {
        Value argument = arguments.items[i];
        TypeId given = type_of(function, argument);
        if (i < type->member_count)
            require(given == type->members[i], "argument %u does not have the type of its parameter", i);
        else
            verify_extra_argument(checker, attributes_at(module, signature->attributes, (AttributePlace)i), argument,
                                  i + 1 == arguments.count, callee);
        if (is_constant(argument) && given != METADATA_TYPE &&
            marks_of(&checker->constants, argument & ~CONSTANT_TAG) != CONSTANT_IS_PLAIN)
            verify_plain_constant(checker, argument);
    }
}

void verify_call(Checker *checker, Value call)
{
    const Module *module = checker->module;
    const Function *function = checker->function;
    const Inst *inst = inst_at(function, call);
    const Signature *signature = signature_of(function, call);
    require(inst->operand_count > signature->bundle_operand_count, "a call lacks the operands of its bundles");
    Value callee = callee_of(function, call);
    require(is_pointer_type(module, type_of(function, callee)), "a callee must be a pointer");

    CalleeKind kind = CALLEE_ORDINARY;
    if (is_constant(callee) && marks_of(&checker->constants, callee & ~CONSTANT_TAG) != CONSTANT_IS_PLAIN)
        kind = as_global(module, callee) ? CALLEE_INTRINSIC : CALLEE_ASSEMBLY;
    unsigned marks = marks_of(&checker->signatures, inst->signature);
    if (!(marks & kind)) {
        marks = verify_signature(checker, signature, kind);
        add_marks(checker, &checker->signatures, inst->signature, marks);
    }
    verify_arguments(checker, call, signature, kind);
    require(kind != CALLEE_INTRINSIC || called_function(function, call), "an intrinsic must be called at its own type");
    require(inst->tail_kind <= (inst->opcode == OP_CALL ? TAIL_NEVER : TAIL_NONE), "only a call can be a tail call");
    /* Lifetime markers outnumber all other intrinsics together, so their one rule is here. */
    bool is_marker = kind == CALLEE_INTRINSIC && is_lifetime_marker(function, call);
    require(!is_marker || opcode_of(function, operand(function, call, 0)) == OP_ALLOCA ||
                is_poison(module, operand(function, call, 0)),
            "a lifetime marker takes an alloca or poison");
    if ((kind != CALLEE_ORDINARY && !is_marker) || (marks & SIGNATURE_IS_UNUSUAL) || inst->opcode != OP_CALL ||
        inst->tail_kind == TAIL_MUST)
        vec_push(checker->scratch, &checker->deferred, call);
}

/* ---- Operand bundles ---- */

static void verify_attached_call(const Checker *checker, Value call, IdSpan operands)
{
    const Module *module = checker->module;
    TypeId result = type_of(checker->function, call);
    require(is_pointer_type(module, result) ||
                (result == VOID_TYPE && call_has(checker->function, call, FUNCTION_PLACE, ATTR_NORETURN)),
            "a call with clang.arc.attachedcall must give a pointer, or never return");
    const Global *attached = operands.count == 1 ? as_global(module, operands.items[0]) : NULL;
    require(attached && attached->kind == GLOBAL_FUNCTION, "clang.arc.attachedcall takes one function");
    Text name = global_name(module, attached);
    bool is_intrinsic = text_starts_with(name, TEXT("llvm.objc."));
    require((is_intrinsic || text_starts_with(name, TEXT("objc_"))) &&
                is_one_of(text_after(name, strlen(is_intrinsic ? "llvm.objc." : "objc_")),
                          "retainAutoreleasedReturnValue claimAutoreleasedReturnValue "
                          "unsafeClaimAutoreleasedReturnValue"),
            "clang.arc.attachedcall takes a function that retains or claims an autoreleased result");
}

static void verify_bundle(Checker *checker, Value call, StringId tag, IdSpan operands)
{
    const Function *function = checker->function;
    Value only = operands.count == 1 ? operands.items[0] : NO_VALUE;
    switch (tag) {
    case BUNDLE_CLANG_ARC_ATTACHEDCALL: verify_attached_call(checker, call, operands); return;
    case BUNDLE_FUNCLET:
        require(opcode_of(function, only) == OP_CATCHPAD || opcode_of(function, only) == OP_CLEANUPPAD,
                "a funclet bundle takes one catchpad or cleanuppad");
        break;
    case BUNDLE_CFGUARDTARGET: require(only, "a cfguardtarget bundle takes one operand"); break;
    case BUNDLE_KCFI:
        require(is_integer_constant(checker->module, only, I32_TYPE), "a kcfi bundle takes one i32 constant");
        break;
    case BUNDLE_PREALLOCATED:
        require(intrinsic_of(function, only) == INTRINSIC_CALL_PREALLOCATED_SETUP,
                "a preallocated bundle takes one token from llvm.call.preallocated.setup");
        break;
    case BUNDLE_PTRAUTH:
        require(operands.count == 2 && is_integer_constant(checker->module, operands.items[0], I32_TYPE) &&
                    type_of(function, operands.items[1]) == I64_TYPE,
                "a ptrauth bundle takes an i32 constant and an i64");
        require(!called_function(function, call), "a direct call cannot have a ptrauth bundle");
        break;
    }
    for_each (value, &operands)
        if (is_constant(*value) && type_of(function, *value) != METADATA_TYPE)
            verify_plain_constant(checker, *value);
}

static void verify_bundles(Checker *checker, Value call, const Signature *signature)
{
    IdSpan arguments = call_arguments(checker->function, call);
    const Value *next = arguments.items + arguments.count;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < signature->bundle_count; i++) {
        Bundle bundle = signature->bundles[i];
        if (bundle.tag >= BUNDLE_DEOPT && bundle.tag <= BUNDLE_CONVERGENCECTRL) {
            uint32_t bit = 1u << (bundle.tag - BUNDLE_DEOPT);
            require(!(seen & bit), "a call can have only one %s bundle",
                    string_text(checker->module, bundle.tag).bytes);
            seen |= bit;
        }
        verify_bundle(checker, call, bundle.tag, (IdSpan){next, bundle.operand_count});
        next += bundle.operand_count;
    }
}

/* ---- Attributes that say something of the argument itself ---- */

static bool is_swifterror_value(const Function *function, Value value)
{
    if (is_argument(function, value))
        return list_has(function->module, function->global->attributes, (AttributePlace)argument_index(value),
                        ATTR_SWIFTERROR);
    return opcode_of(function, value) == OP_ALLOCA && (inst_at(function, value)->flags & FLAG_SWIFTERROR);
}

void verify_swifterror_uses(Checker *checker, Value value)
{
    Function *function = checker->function;
    for_each_use (use, function, value) {
        Value user = checker->inst = user_of(function, use);
        uint32_t index = operand_index(function, use);
        Opcode opcode = opcode_of(function, user);
        require(opcode == OP_LOAD || (opcode == OP_STORE && index == 1) || opcode == OP_AS_METADATA ||
                    (is_call_opcode(opcode) && call_has(function, user, (AttributePlace)index, ATTR_SWIFTERROR)),
                "a swifterror value can only be loaded from, stored to or passed as swifterror");
    }
}

static void verify_marked_arguments(const Checker *checker, Value call, const Signature *signature)
{
    const Module *module = checker->module;
    const Function *function = checker->function;
    const Global *callee = called_function(function, call);
    IdSpan arguments = call_arguments(function, call), unused;
    for (AttributePlace i = 0; i < (AttributePlace)arguments.count; i++) {
        AttributeSetId own = attributes_at(module, signature->attributes, i);
        AttributeSetId declared = callee ? attributes_at(module, callee->attributes, i) : 0;
        Value argument = arguments.items[i];
        if (set_has(module, declared, ATTR_IMMARG)) {
            Value scalar = splat_element(module, argument);
            require(is_constant_kind(module, scalar, CONSTANT_INT) || is_constant_kind(module, scalar, CONSTANT_FLOAT),
                    "argument %d is immarg, so it must be a plain number", i);
        }
        if (!own)
            continue;
        require(!set_has(module, own, ATTR_IMMARG) || set_has(module, declared, ATTR_IMMARG),
                "immarg cannot be on a call alone");
        require(!set_has(module, own, ATTR_SWIFTERROR) ||
                    is_swifterror_value(function, without_pointer_casts(checker->module, checker->function, argument)),
                "a swifterror argument must be a swifterror alloca or parameter");
        if (set_has(module, own, ATTR_INALLOCA)) {
            Value object = without_pointer_casts(checker->module, checker->function, argument);
            require(opcode_of(function, object) != OP_ALLOCA || (inst_at(function, object)->flags & FLAG_INALLOCA),
                    "an alloca that is passed inalloca must be marked so itself");
        }
        if (set_has(module, own, ATTR_PREALLOCATED))
            require(find_bundle(function, call, BUNDLE_PREALLOCATED, &unused) !=
                        (inst_at(function, call)->tail_kind == TAIL_MUST),
                    "a preallocated argument needs either a preallocated bundle or musttail");
    }
    require(!list_has(module, signature->attributes, FUNCTION_PLACE, ATTR_SPECULATABLE) ||
                (callee && has_function_attribute(module, callee, ATTR_SPECULATABLE)),
            "speculatable cannot be on a call alone");
    require(list_has(module, signature->attributes, FUNCTION_PLACE, ATTR_PREALLOCATED) ==
                (callee && callee->intrinsic == INTRINSIC_CALL_PREALLOCATED_ARG),
            "calls of llvm.call.preallocated.arg, and no others, must be marked preallocated");
}

/* ---- musttail ---- */

static void verify_return_after(const Function *function, Value call)
{
    Value result = call, next = next_inst(function, call);
    if (opcode_of(function, next) == OP_BITCAST && operand(function, next, 0) == call) {
        result = next;
        next = next_inst(function, next);
    }
    require(opcode_of(function, next) == OP_RET, "a musttail call must be followed by ret");
    IdSpan returned = operands_of(function, next);
    require(!returned.count || returned.items[0] == result || is_undef_or_poison(function->module, returned.items[0]),
            "the result of a musttail call must be returned");
}

/* These conventions move the arguments to fit, so the two types need not agree. */
static void verify_flexible_tail_call(const Module *module, TypeId type, AttributeListId list)
{
    static const AttributeKind forbidden[] = {ATTR_INALLOCA, ATTR_INREG, ATTR_SWIFTERROR, ATTR_PREALLOCATED,
                                              ATTR_BYREF};
    require(!type_at(module, type)->is_vararg, "musttail in this calling convention cannot be variadic");
    for (uint32_t i = 0; i < type_at(module, type)->member_count; i++)
        for (size_t j = 0; j < COUNT_OF(forbidden); j++)
            require(!list_has(module, list, (AttributePlace)i, forbidden[j]),
                    "musttail in this calling convention does not allow %s", attribute_info[forbidden[j]].keyword);
}

static bool are_passed_alike(const Module *module, AttributeSetId a, AttributeSetId b)
{
    static const AttributeKind relevant[] = {ATTR_SRET,       ATTR_BYVAL,       ATTR_INALLOCA,   ATTR_INREG,
                                             ATTR_ALIGNSTACK, ATTR_SWIFTSELF,   ATTR_SWIFTASYNC, ATTR_SWIFTERROR,
                                             ATTR_BYREF,      ATTR_PREALLOCATED};
    for (size_t i = 0; i < COUNT_OF(relevant); i++)
        if (attribute_value(module, a, relevant[i], UINT64_MAX) != attribute_value(module, b, relevant[i], UINT64_MAX))
            return false;
    return !(set_has(module, a, ATTR_BYVAL) || set_has(module, a, ATTR_BYREF)) ||
           attribute_value(module, a, ATTR_ALIGN, 0) == attribute_value(module, b, ATTR_ALIGN, 0);
}

static void verify_must_tail(const Checker *checker, Value call, const Signature *signature)
{
    const Module *module = checker->module;
    const Global *caller = checker->function->global;
    const Type *ours = type_at(module, caller->value_type), *theirs = type_at(module, signature->type);
    require(!is_constant_kind(module, callee_of(checker->function, call), CONSTANT_INLINE_ASM),
            "inline assembly cannot be musttail");
    require(ours->is_vararg == theirs->is_vararg && ours->result == theirs->result &&
                caller->calling_convention == signature->calling_convention,
            "a musttail call must match its caller in result, calling convention and being variadic");
    verify_return_after(checker->function, call);
    if (signature->calling_convention == CONVENTION_TAIL || signature->calling_convention == CONVENTION_SWIFT_TAIL) {
        verify_flexible_tail_call(module, caller->value_type, caller->attributes);
        verify_flexible_tail_call(module, signature->type, signature->attributes);
        return;
    }
    require(signature->type == caller->value_type || intrinsic_of(checker->function, call),
            "a musttail call must have its caller's parameters");
    for (AttributePlace i = 0; i < (AttributePlace)ours->member_count; i++)
        require(are_passed_alike(module, attributes_at(module, caller->attributes, i),
                                 attributes_at(module, signature->attributes, i)),
                "a musttail call must pass argument %d as its caller receives it", i);
}

void verify_deferred_call(Checker *checker, Value call)
{
    const Module *module = checker->module;
    const Function *function = checker->function;
    const Inst *inst = inst_at(function, call);
    const Signature *signature = signature_of(function, call);
    Value callee = callee_of(function, call);
    const Global *global = as_global(module, callee);
    bool is_intrinsic = global && global->kind == GLOBAL_FUNCTION && global->intrinsic;
    if (is_intrinsic || (marks_of(&checker->signatures, inst->signature) & SIGNATURE_IS_UNUSUAL)) {
        verify_bundles(checker, call, signature);
        verify_marked_arguments(checker, call, signature);
    }
    if (inst->tail_kind == TAIL_MUST)
        verify_must_tail(checker, call, signature);
    if (is_intrinsic)
        verify_intrinsic_call(checker, call, global);
    else if (is_constant_kind(module, callee, CONSTANT_INLINE_ASM))
        verify_assembly_call(checker, call, constant_at(module, callee));
    else
        require(inst->opcode != OP_CALLBR, "callbr must call inline assembly");
}
