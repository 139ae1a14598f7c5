/* Until LLVM 15 a callbr passed the address of each indirect target as an argument. Now a label constraint stands for
 * it. */
#include "ir/call.h"
#include "ir/edit.h"
#include "ir/upgrade/steps.h"
#include "support/buffer.h"
#include "support/words.h"

static bool passes_its_targets(const Function *function, Value callbr)
{
    const Module *module = function->module;
    if (!is_well_typed_call(function, callbr) || signature_of(function, callbr)->bundle_count ||
        !is_constant_kind(module, callee_of(function, callbr), CONSTANT_INLINE_ASM))
        return false;
    Text constraints = string_text(module, constant_at(module, callee_of(function, callbr))->constraints);
    IdSpan arguments = call_arguments(function, callbr);
    uint32_t label_count = targets_of(function, callbr).count - 1;
    if (label_count == 0 || label_count > arguments.count || memchr(constraints.bytes, '!', constraints.length) ||
        type_at(module, signature_of(function, callbr)->type)->is_vararg)
        return false;
    for (uint32_t i = arguments.count - label_count; i < arguments.count; i++)
        if (!is_constant_kind(module, arguments.items[i], CONSTANT_BLOCK_ADDRESS))
            return false;
    return true;
}

static StringId with_label_constraints(Module *module, Arena *scratch, Text list, uint32_t kept_count)
{
    Buffer upgraded = {.arena = scratch};
    for (uint32_t argument = 0; list.length;) {
        Text constraint = take_until(&list, ',');
        bool takes_argument = text_starts_with(constraint, TEXT("=*")) ||
                              (!text_starts_with(constraint, TEXT("=")) && !text_starts_with(constraint, TEXT("~")));
        if (takes_argument && argument++ >= kept_count)
            put_char(&upgraded, '!');
        put_text(&upgraded, constraint);
        put_string(&upgraded, list.length ? "," : "");
    }
    return intern_string(module, buffer_text(&upgraded));
}

static void upgrade_callbr(Function *function, Arena *scratch, Value callbr)
{
    Module *module = function->module;
    IdSpan targets = span_copy(scratch, targets_of(function, callbr));
    IdSpan arguments = call_arguments(function, callbr);
    uint32_t kept_count = arguments.count - (targets.count - 1);
    Signature signature = *signature_of(function, callbr);
    IdSpan parameters = {type_members(module, signature.type).items, kept_count};
    signature.type = function_type(module, type_of(function, callbr), parameters, false);

    Constant assembly = *constant_at(module, callee_of(function, callbr));
    assembly.detail = signature.type;
    assembly.constraints =
        with_label_constraints(module, scratch, string_text(module, assembly.constraints), kept_count);
    Value *operands = arena_copy(scratch, arguments.items, (kept_count + 1) * sizeof *operands);
    operands[kept_count] = intern_constant(module, assembly, NO_IDS);
    set_operands(function, callbr, (IdSpan){operands, kept_count + 1}, targets);
    inst_at(function, callbr)->signature = intern_signature(module, signature, NULL);
}

bool upgrade_asm_goto(Function *function, Arena *scratch)
{
    bool is_edited = false;
    for_each_block (block, function) {
        Value last = terminator_of(function, block);
        if (opcode_of(function, last) == OP_CALLBR && passes_its_targets(function, last)) {
            upgrade_callbr(function, scratch, last);
            is_edited = true;
        }
    }
    return is_edited;
}
