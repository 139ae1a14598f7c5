#include "api/edit/edit.h"
#include "ir/verify/verify.h"
#include "opt/pass_manager.h"
#include "target/target.h"
#include <stdio.h>

_Static_assert((int)HONE_VOID == VOID_TYPE && (int)HONE_FLOAT == FLOAT_TYPE && (int)HONE_DOUBLE == DOUBLE_TYPE &&
                   (int)HONE_I1 == I1_TYPE && (int)HONE_POINTER == PTR_TYPE && (int)HONE_THE_FUNCTION == FUNCTION_PLACE,
               "the public numbers are the IR's own");

TypeId checked_type(const Edit *edit, TypeId type)
{
    if (type == NO_TYPE || type >= interner_count(&edit->module->types))
        fail(FAILURE_USAGE, "%u is not a type of this module", type);
    return type;
}

TypeId checked_sized_type(const Edit *edit, TypeId type)
{
    if (!has_fixed_size(edit->module, checked_type(edit, type)))
        fail(FAILURE_USAGE, "a type that has a size is needed");
    return type;
}

Value checked_constant(const Edit *edit, Value value)
{
    uint32_t index = value & ~CONSTANT_TAG;
    if (!is_constant(value) || index == 0 || index >= interner_count(&edit->module->constants) ||
        (as_global(edit->module, value) && as_global(edit->module, value)->is_erased))
        fail(FAILURE_USAGE, "%u is not a constant of this module", value);
    return value;
}

Value checked_value(const Edit *edit, Value value)
{
    if (is_constant(value))
        return checked_constant(edit, value);
    if (value == NO_VALUE || value >= edit->function->value_count || opcode_of(edit->function, value) == OP_ERASED)
        fail(FAILURE_USAGE, "%u is not a value of this function", value);
    return value;
}

Value checked_instruction(const Edit *edit, Value value)
{
    if (!is_instruction(edit->function, checked_value(edit, value)))
        fail(FAILURE_USAGE, "%u is not an instruction", value);
    return value;
}

BlockId checked_block(const Edit *edit, BlockId block)
{
    if (block == NO_BLOCK || block >= edit->function->block_count || block_at(edit->function, block)->is_erased)
        fail(FAILURE_USAGE, "%u is not a block of this function", block);
    return block;
}

Global *checked_global(const Edit *edit, Value value, GlobalKind kind)
{
    Global *global = as_global(edit->module, checked_constant(edit, value));
    if (!global || global->kind != kind)
        fail(FAILURE_USAGE, "%u is not a %s", value, kind == GLOBAL_FUNCTION ? "function" : "global variable");
    return global;
}

uint32_t number_handle(const Edit *edit, Global *function)
{
    hone_module *owner = edit->owner;
    vec_cover(&edit->module->arena, &owner->functions, function->serial + 1);
    if (!owner->functions.items[function->serial])
        owner->functions.items[function->serial] =
            arena_copy(&edit->module->arena, &(hone_function){owner, .global = function}, sizeof(hone_function));
    return function->serial + 1;
}

hone_function *handle_numbered(const hone_module *module, uint32_t number)
{
    return number ? module->functions.items[number - 1] : NULL;
}

/* ---- Running edits ---- */

typedef struct {
    Edit edit;
    EditWork *work;
    uint32_t result;
} Editing;

static void refuse_if_used_up(const hone_module *module)
{
    if (module->is_used_up)
        fail(FAILURE_USAGE, "the module has been compiled, or has failed, and can only be freed");
}

static void do_edit(void *state)
{
    Editing *editing = state;
    Edit *edit = &editing->edit;
    refuse_if_used_up(edit->owner);
    edit->module = edit->owner->module;
    if (edit->handle) {
        edit->function = edit->handle->global->body;
        if (!edit->function)
            fail(FAILURE_USAGE, "the function has been optimized away");
        edit->builder = (Builder){edit->function, edit->handle->block, .before = edit->handle->before};
    }
    editing->result = editing->work(edit);
}

static void spoil(hone_module *module, hone_status status)
{
    module->spoiled_by = status;
    module->spoiled_message = strdup(module->context->message);
}

uint32_t run_query(Edit edit, EditWork *work)
{
    edit.owner = edit.handle ? edit.handle->owner : edit.owner;
    if (!edit.owner || edit.owner->spoiled_by)
        return 0;
    Editing editing = {edit, work, 0};
    hone_status status =
        guarded(edit.owner->context, &(Source){.name = edit.owner->module->identifier}, do_edit, &editing);
    if (status != HONE_OK)
        spoil(edit.owner, status);
    return editing.result;
}

uint32_t run_edit(Edit edit, EditWork *work)
{
    hone_module *owner = edit.handle ? edit.handle->owner : edit.owner;
    if (owner)
        owner->is_edited = true;
    return run_query(edit, work);
}

/* ---- Making and verifying modules ---- */

typedef struct {
    hone_context *context;
    const char *name;
    hone_module *handle;
} Creating;

static void create_empty(void *state)
{
    Creating *request = state;
    Module *module = create_module(request->context, &request->handle);
    module->identifier = module->source_filename = module_keep_text(module, text_from(request->name));
}

hone_status hone_module_new(hone_context *context, const char *name, hone_module **module)
{
    Creating request = {context, name, NULL};
    hone_status status = guarded(context, NULL, create_empty, &request);
    return deliver_module(status == HONE_OK ? hone_set_target(request.handle, NULL) : status, request.handle, module);
}

static void verify_edits(void *state)
{
    hone_module *handle = state;
    hone_context *context = handle->context;
    Module *module = handle->module;
    refuse_if_used_up(handle);
    if (find_unbounded_type(module, &context->scratch))
        fail(FAILURE_INPUT, "a type is nested more than %d deep", MAX_NESTING);
    for_each (function, &handle->functions) {
        if (!*function || !(*function)->global->body)
            continue;
        (*function)->block = (*function)->before = 0;
        Function *body = (*function)->global->body;
        for_each_block (block, body)
            if (!terminator_of(body, block))
                fail(FAILURE_INPUT, "in @" TEXT_FORMAT ": block %u does not end with a terminator",
                     TEXT_ARGUMENT(global_name(module, body->global)), block);
        if (body->is_edited)
            compact_function(body, &context->scratch);
    }
    Violation error = {0}, debug_info_error = {0};
    verify_module(module, context->pool, &context->scratch, &error, &debug_info_error);
    const Violation *first = error.message[0] ? &error : &debug_info_error;
    if (first->message[0] && first->global)
        fail(FAILURE_INPUT, "in @" TEXT_FORMAT ": %s", TEXT_ARGUMENT(global_name(module, first->global)),
             first->message);
    if (first->message[0])
        fail(FAILURE_INPUT, "%s", first->message);
    if (handle->has_variables) {
        Pipeline pipeline = {0};
        parse_pipeline(&pipeline, &context->scratch, TEXT("mem2reg"), module->target);
        run_pipeline(module, &pipeline, &(RunOptions){0}, context->pool);
    }
    handle->is_edited = handle->has_variables = false;
}

hone_status hone_verify(hone_module *module)
{
    hone_context *context = module->context;
    if (module->spoiled_by) {
        snprintf(context->message, sizeof context->message, "%s",
                 module->spoiled_message ?: "hone: error: out of memory\n");
    } else if (module->is_edited || module->is_used_up) {
        hone_status status = guarded(context, &(Source){.name = module->module->identifier}, verify_edits, module);
        if (status != HONE_OK)
            spoil(module, status);
    }
    return module->spoiled_by;
}

hone_status guarded_module(hone_module *module, const Source *source, void (*work)(void *), void *state)
{
    hone_status status = hone_verify(module);
    if (status == HONE_OK)
        status = guarded(module->context, source, work, state);
    module->is_used_up |= status == HONE_OUT_OF_MEMORY || status == HONE_INTERNAL_ERROR;
    return status;
}
