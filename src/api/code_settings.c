/* The flags of llc that a module can state for itself, in its flags and in the attributes of its functions. */
#include "api/context.h"
#include "ir/verify/verify.h"
#include "target/x86/code_model.h"

typedef struct {
    Module *module;
    const hone_code_settings *settings;
} Request;

static CodeModel code_model_named(const char *name)
{
    static const char *const names[] = {[CODE_MODEL_SMALL] = "small",
                                        [CODE_MODEL_KERNEL] = "kernel",
                                        [CODE_MODEL_MEDIUM] = "medium",
                                        [CODE_MODEL_LARGE] = "large"};
    for (CodeModel model = CODE_MODEL_SMALL; model <= CODE_MODEL_LARGE; model++)
        if (strcmp(name, names[model]) == 0)
            return model;
    fail(FAILURE_USAGE, "the code model is small, kernel, medium or large, not '%s'", name);
}

static void set_up_frame(Module *module, Global *function, const hone_code_settings *settings)
{
    if (settings->frame_pointer)
        default_function_string(module, function, TEXT("frame-pointer"), text_from(settings->frame_pointer));
    if (settings->realign_stack)
        set_function_string(module, function, TEXT("stackrealign"), TEXT(""));
    if (settings->has_disable_tail_calls)
        set_function_string(module, function, TEXT("disable-tail-calls"),
                            text_from(settings->disable_tail_calls ? "true" : "false"));
}

static void apply_settings(void *state)
{
    const Request *request = state;
    const hone_code_settings *settings = request->settings;
    Module *module = request->module;
    if (settings->frame_pointer && !is_frame_pointer_kind(text_from(settings->frame_pointer)))
        fail(FAILURE_USAGE, "the frame pointer is all, non-leaf, non-leaf-no-reserve, reserved or none, not '%s'",
             settings->frame_pointer);
    if (settings->code_model)
        set_module_flag(module, TEXT("Code Model"),
                        int_constant(module, I32_TYPE, code_model_named(settings->code_model)));
    if (settings->has_large_data_threshold)
        set_module_flag(module, TEXT("Large Data Threshold"),
                        int_constant(module, I64_TYPE, settings->large_data_threshold));
    for_each (global, &module->globals)
        if ((*global)->body)
            set_up_frame(module, *global, settings);
}

hone_status hone_set_code_settings(hone_module *module, const hone_code_settings *settings)
{
    return guarded_module(module, NULL, apply_settings, &(Request){module->module, settings});
}
