/* Linking modules. */
#include "ir/link/link.h"
#include "api/context.h"
#include "ir/verify/verify.h"
#include "target/target.h"

typedef struct {
    hone_context *context;
    hone_module *const *inputs;
    uint32_t count;
    unsigned flags;
    hone_module *handle;
} Linking;

static void link_inputs(void *state)
{
    Linking *linking = state;
    hone_context *context = linking->context;
    Module **modules = arena_array(&context->scratch, linking->count, sizeof(Module *));
    for (uint32_t i = 0; i < linking->count; i++)
        modules[i] = linking->inputs[i]->module;
    Module *linked = create_module(context, &linking->handle);
    LinkOptions options = {linking->flags & HONE_LINK_ONLY_NEEDED, linking->flags & HONE_LINK_INTERNALIZE,
                           context->report};
    link_modules(linked, modules, linking->count, options, &context->scratch);
    linked->target = target_for_triple(linked->triple);

    /* Valid modules can make an invalid one, as when only one of them takes a global to be thread-local. */
    Violation error = {0}, debug_info_error = {0};
    verify_module(linked, context->pool, &context->scratch, &error, &debug_info_error);
    if (error.message[0] || debug_info_error.message[0])
        fail(FAILURE_INPUT, "the linked module is invalid: %s",
             error.message[0] ? error.message : debug_info_error.message);
}

hone_status hone_link(hone_context *context, hone_module *const *modules, uint32_t count, unsigned flags,
                      hone_module **linked)
{
    Linking linking = {context, modules, count, flags, NULL};
    hone_status status = HONE_OK;
    for (uint32_t i = 0; i < count && status == HONE_OK; i++)
        status = hone_verify(modules[i]);
    if (status == HONE_OK)
        status = guarded(context, NULL, link_inputs, &linking);
    return deliver_module(status, linking.handle, linked);
}
