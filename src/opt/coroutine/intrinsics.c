/* coro-early and coro-cleanup: the intrinsics that need only the fixed part of a frame. */
#include "opt/coroutine/coroutine.h"

TypeId continuation_type(Module *module)
{
    return function_type(module, VOID_TYPE, IDS(PTR_TYPE), false);
}

static Value load_frame_slot(Builder *builder, Value frame, FrameSlot slot)
{
    Module *module = builder->function->module;
    Value address = build_byte_offset(builder, GEP_INBOUNDS, frame, (int64_t)slot_offset(module, slot));
    return build_load(builder, PTR_TYPE, address, type_layout(module, PTR_TYPE)->abi);
}

Value call_continuation(Builder *builder, Value frame, FrameSlot slot, IdSpan targets)
{
    Module *module = builder->function->module;
    Signature signature = {.type = continuation_type(module), .calling_convention = CONVENTION_FAST};
    Inst shape = {.opcode = targets.count ? OP_INVOKE : OP_CALL,
                  .type = VOID_TYPE,
                  .signature = intern_signature(module, signature, NULL)};
    return build(builder, shape, IDS(frame, load_frame_slot(builder, frame, slot)), targets);
}

Global *add_continuation(Module *module, Text name)
{
    Global *function =
        new_global(module, GLOBAL_FUNCTION, NO_STRING, continuation_type(module), module->layout.program_address_space);
    rename_global(module, function, name);
    set_linkage(function, LINKAGE_INTERNAL);
    function->calling_convention = CONVENTION_FAST;
    append_global(module, function);
    return function;
}

static Value noop_frame(Pass *pass, const Function *user)
{
    Module *module = pass->module;
    Global *nothing = add_continuation(module, TEXT("__NoopCoro_ResumeDestroy"));
    Function *body = create_body(module, nothing);
    build_return(&(Builder){.function = body, .block = add_block(body, NO_BLOCK, NO_STRING)}, NO_VALUE);
    Value contents = aggregate_constant(module, struct_type(module, IDS(PTR_TYPE, PTR_TYPE), false),
                                        IDS(nothing->value, nothing->value));
    Global *frame = add_private_constant(module, user->global, TEXT("NoopCoro.Frame.Const"), contents,
                                         type_layout(module, PTR_TYPE)->abi);
    frame->unnamed_address = ADDRESS_SIGNIFICANT; /* Handles are compared. */
    return frame->value;
}

typedef struct {
    Pass *pass;
    Value noop;
} Lowering;

/* Returns what stands for the call, or NO_VALUE to leave it. */
typedef Value Lower(Lowering *lowering, Builder *builder, Value call);

static Value lower_handle_operation(Lowering *lowering, Builder *builder, Value call)
{
    Function *function = builder->function;
    Module *module = function->module;
    Intrinsic intrinsic = called_intrinsic(function, call);
    uint64_t alignment;
    switch (intrinsic) {
    case INTRINSIC_CORO_RESUME:
    case INTRINSIC_CORO_DESTROY:
        return call_continuation(
            builder, operand(function, call, 0), intrinsic == INTRINSIC_CORO_RESUME ? RESUME_SLOT : DESTROY_SLOT,
            opcode_of(function, call) == OP_INVOKE ? span_copy(lowering->pass->scratch, targets_of(function, call))
                                                   : NO_IDS);
    case INTRINSIC_CORO_DONE:
        return build_compare(builder, ICMP_EQ, load_frame_slot(builder, operand(function, call, 0), RESUME_SLOT),
                             zero_constant(module, PTR_TYPE));
    case INTRINSIC_CORO_PROMISE:
        if (!match_int(module, operand(function, call, 1), &alignment) || !is_power_of_two(alignment))
            return NO_VALUE;
        return build_byte_offset(builder, GEP_INBOUNDS, operand(function, call, 0),
                                 (operand(function, call, 2) == TRUE_VALUE ? -1 : 1) *
                                     (int64_t)promise_offset(module, alignment));
    case INTRINSIC_CORO_NOOP:
        return lowering->noop ? lowering->noop : (lowering->noop = noop_frame(lowering->pass, function));
    default: return NO_VALUE;
    }
}

/* What LLVM's own passes leave in a coroutine that they have split. */
static Value lower_leftover(Lowering *lowering, Builder *builder, Value call)
{
    Function *function = builder->function;
    uint64_t slot;
    if (called_intrinsic(function, call) == INTRINSIC_CORO_SUBFN_ADDR &&
        match_int(function->module, operand(function, call, 1), &slot))
        return slot < FIXED_SLOT_COUNT ? load_frame_slot(builder, operand(function, call, 0), (FrameSlot)slot)
                                       : NO_VALUE;
    if (has_function_attribute(lowering->pass->module, function->global, ATTR_PRESPLITCOROUTINE))
        return NO_VALUE;
    switch (called_intrinsic(function, call)) {
    case INTRINSIC_CORO_BEGIN:
    case INTRINSIC_CORO_FREE: return operand(function, call, 1);
    case INTRINSIC_CORO_ALLOC: return TRUE_VALUE;
    case INTRINSIC_CORO_ID: return zero_constant(function->module, TOKEN_TYPE);
    default: return NO_VALUE;
    }
}

static bool lower_calls(Pass *pass, Lower *lower)
{
    bool uses_coroutines = false, changed = false;
    for_each (global, &pass->module->globals)
        uses_coroutines |=
            (*global)->intrinsic >= INTRINSIC_CORO_ALIGN && (*global)->intrinsic <= INTRINSIC_CORO_SUSPEND_RETCON;
    GlobalVec functions = uses_coroutines ? defined_functions(pass->module, pass->scratch) : (GlobalVec){0};
    Lowering lowering = {.pass = pass};
    for_each (global, &functions) {
        Function *function = (*global)->body;
        for_each_block (block, function) {
            for_each_inst (inst, function, block) {
                Builder builder = plain_builder(function, inst);
                Value lowered = called_intrinsic(function, inst) ? lower(&lowering, &builder, inst) : NO_VALUE;
                if (lowered)
                    replace_and_erase(function, inst, lowered);
                changed |= lowered != NO_VALUE;
            }
        }
    }
    return changed;
}

bool run_coro_early(Pass *pass)
{
    return lower_calls(pass, lower_handle_operation);
}

bool run_coro_cleanup(Pass *pass)
{
    return lower_calls(pass, lower_leftover);
}
