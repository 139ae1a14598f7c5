/* Stack protectors and calls to profilers, written as IR. */
#include "codegen/prepare/prepare.h"
#include "ir/cfg.h"
#include "support/words.h"
#include "target/x86/frame/frame.h"
#include <stdlib.h>

enum { DEFAULT_BUFFER_SIZE = 8, GUARD_OFFSET = 0x28 };

static const Global *runtime_function(const Compilation *compilation, Text name, IdSpan parameters)
{
    const Global *callee = declare_function(compilation->module, name,
                                            function_type(compilation->module, VOID_TYPE, parameters, false), 0);
    if (!callee)
        refuse(compilation, NO_VALUE, "a call to " TEXT_FORMAT ", which has another type here", TEXT_ARGUMENT(name));
    return callee;
}

/* Where code must go that is to run when `return_inst` does. */
static Value exit_point(const Function *function, Value return_inst)
{
    return tail_call_before(function, return_inst) ?: return_inst;
}

/* ---- Stack protectors ---- */

static Value make_volatile(Function *function, Value access)
{
    inst_at(function, access)->flags |= FLAG_VOLATILE;
    return access;
}

static bool holds_buffer(Module *module, TypeId type, uint64_t least_size, bool is_strong, uint32_t *steps)
{
    if (type_kind(module, type) == TYPE_ARRAY)
        return is_strong || (element_type(module, type, 0) == I8_TYPE && allocation_size(module, type) >= least_size);
    IdSpan members = type_kind(module, type) == TYPE_STRUCT ? type_members(module, type) : NO_IDS;
    for_each (member, &members)
        if ((*steps)-- == 0 || holds_buffer(module, *member, least_size, is_strong, steps))
            return true;
    return false;
}

static bool is_address_taken(Function *function, Value alloca)
{
    for_each_use (use, function, alloca) {
        Value user = user_of(function, use);
        Opcode opcode = opcode_of(function, user);
        if (opcode != OP_LOAD && !(opcode == OP_STORE && operand_index(function, use) == 1) &&
            !is_lifetime_marker(function, user))
            return true;
    }
    return false;
}

static bool is_at_risk(Function *function, Value alloca, uint64_t least_size, bool is_strong)
{
    enum { MOST_MEMBERS = 1000 };
    uint64_t count;
    uint32_t steps = MOST_MEMBERS;
    if (!match_int(function->module, operand(function, alloca, 0), &count))
        return true;
    if (count != 1)
        return is_strong || count >= least_size;
    return holds_buffer(function->module, inst_at(function, alloca)->element_type, least_size, is_strong, &steps) ||
           (is_strong && is_address_taken(function, alloca));
}

static bool needs_protector(Function *function)
{
    const Module *module = function->module;
    if (has_function_attribute(module, function->global, ATTR_SSPREQ))
        return true;
    bool is_strong = has_function_attribute(module, function->global, ATTR_SSPSTRONG);
    if (!is_strong && !has_function_attribute(module, function->global, ATTR_SSP))
        return false;
    Text size = function_string(function, TEXT("stack-protector-buffer-size"));
    uint64_t least_size = size.length ? strtoull(size.bytes, NULL, 10) : DEFAULT_BUFFER_SIZE;
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            if (opcode_of(function, inst) == OP_ALLOCA && is_at_risk(function, inst, least_size, is_strong))
                return true;
    return false;
}

static Value guard_variable(const Compilation *compilation, Text name)
{
    Module *module = compilation->module;
    lock_acquire(&module->lock);
    const Global *variable = find_global(module, name);
    lock_release(&module->lock);
    /* Only its address is taken, so to the linker a function is as good as a variable. */
    return (variable ?: runtime_function(compilation, name, NO_IDS))->value;
}

Value build_stack_guard(const Compilation *compilation, Builder *builder)
{
    Module *module = compilation->module;
    Text kind = metadata_text(module, module_flag(module, TEXT("stack-protector-guard")));
    Text segment = metadata_text(module, module_flag(module, TEXT("stack-protector-guard-reg")));
    uint64_t offset;
    if (!metadata_int(module, module_flag(module, TEXT("stack-protector-guard-offset")), &offset))
        offset = GUARD_OFFSET;
    if (module_flag(module, TEXT("stack-protector-guard-symbol")))
        refuse(compilation, NO_VALUE, "the module flag \"stack-protector-guard-symbol\"");
    bool is_in_gs =
        segment.length ? text_is(segment, "gs") : frame_of(compilation)->policy.code_model == CODE_MODEL_KERNEL;
    TypeId pointer = pointer_type(module, is_in_gs ? GS_ADDRESS_SPACE : FS_ADDRESS_SPACE);
    Value address =
        text_is(kind, "global")
            ? guard_variable(compilation, TEXT("__stack_chk_guard"))
            : intern_constant(module, (Constant){.kind = CONSTANT_EXPRESSION, .opcode = OP_INTTOPTR, .type = pointer},
                              IDS(signed_constant(module, I64_TYPE, (int32_t)offset)));
    return make_volatile(builder->function, build_load(builder, PTR_TYPE, address, alignment_from_bytes(8)));
}

static BlockId add_failure_block(const Compilation *compilation)
{
    Function *function = compilation->function;
    Builder builder = {.function = function, .block = add_block(function, NO_BLOCK, NO_STRING)};
    build_call(&builder, runtime_function(compilation, TEXT("__stack_chk_fail"), NO_IDS), NO_IDS);
    build_unreachable(&builder);
    return builder.block;
}

static void check_guard_before(const Compilation *compilation, Value inst, BlockId failure)
{
    Function *function = compilation->function;
    BlockId head = block_of(function, inst), tail = split_block_before(function, inst, NO_STRING);
    Value jump = terminator_of(function, head);
    Builder builder = plain_builder(function, jump);
    Value expected = build_stack_guard(compilation, &builder);
    Value found =
        make_volatile(function, build_load(&builder, PTR_TYPE, frame_of(compilation)->guard, alignment_from_bytes(8)));
    build_branch(&builder, build_compare(&builder, ICMP_EQ, expected, found), tail, failure);
    erase_inst(function, jump);
}

/* The frame is also left by a call that only throws. */
static Value last_act_of(const Function *function, BlockId block)
{
    Value terminator = terminator_of(function, block), before = previous_inst(function, terminator);
    if (opcode_of(function, terminator) == OP_RET)
        return exit_point(function, terminator);
    bool throws = opcode_of(function, terminator) == OP_UNREACHABLE && opcode_of(function, before) == OP_CALL &&
                  call_has(function, before, FUNCTION_PLACE, ATTR_NORETURN) &&
                  !call_has(function, before, FUNCTION_PLACE, ATTR_NOUNWIND);
    return throws ? before : NO_VALUE;
}

static void add_protector(Compilation *compilation)
{
    Function *function = compilation->function;
    IdVec exits = {0};
    for_each_block (block, function)
        if (last_act_of(function, block))
            vec_push(compilation->scratch, &exits, last_act_of(function, block));
    if (!exits.count)
        return;
    Builder builder = plain_builder(function, block_at(function, function->entry)->first);
    Value slot = frame_of(compilation)->guard = build_alloca(&builder, PTR_TYPE, alignment_from_bytes(8));
    make_volatile(function,
                  build_store(&builder, build_stack_guard(compilation, &builder), slot, alignment_from_bytes(8)));
    BlockId failure = add_failure_block(compilation);
    for_each (exit, &exits)
        check_guard_before(compilation, *exit, failure);
}

/* ---- Profilers ---- */

static void call_profiler(Compilation *compilation, Text name, Value before)
{
    Function *function = compilation->function;
    Builder builder = plain_builder(function, before);
    if (is_one_of(name, "__cyg_profile_func_enter __cyg_profile_func_exit")) {
        Value site = build_intrinsic(&builder, INTRINSIC_RETURNADDRESS, PTR_TYPE,
                                     IDS(zero_constant(compilation->module, I32_TYPE)));
        build_call(&builder, runtime_function(compilation, name, IDS(PTR_TYPE, PTR_TYPE)),
                   IDS(function->global->value, site));
    } else if (name.length) {
        build_call(&builder, runtime_function(compilation, name, NO_IDS), NO_IDS);
    }
}

static void add_profiling(Compilation *compilation, const char *entry_key, const char *exit_key)
{
    Function *function = compilation->function;
    call_profiler(compilation, function_string(function, text_from(entry_key)),
                  block_at(function, function->entry)->first);
    for_each_block (block, function) {
        Value terminator = terminator_of(function, block);
        if (opcode_of(function, terminator) != OP_RET)
            continue;
        Value last = exit_point(function, terminator);
        call_profiler(compilation, function_string(function, text_from(exit_key)),
                      inst_at(function, last)->tail_kind == TAIL_MUST ? last : terminator);
    }
}

void x86_instrument(Compilation *compilation)
{
    const FramePolicy *policy = &frame_of(compilation)->policy;
    if (policy->is_naked)
        return;
    if (policy->is_instrumented) {
        add_profiling(compilation, "instrument-function-entry", "instrument-function-exit");
        add_profiling(compilation, "instrument-function-entry-inlined", "instrument-function-exit-inlined");
    }
    if (needs_protector(compilation->function))
        add_protector(compilation);
}
