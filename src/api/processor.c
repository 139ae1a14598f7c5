/* Choosing the processor, which is written into the attributes of functions. */
#include "api/context.h"
#include "support/words.h"
#include "target/target.h"
#include "target/x86/backend.h"
#include "target/x86/features.h"
#include <ctype.h>

typedef struct {
    hone_module *handle;
    Text cpu, features;
} Choice;

static void warn_of_unknown(const hone_module *handle, const char *kind, Text name)
{
    sink_write(handle->context->report,
               arena_format(&handle->context->scratch,
                            "hone: warning: the %s '" TEXT_FORMAT "' is unknown, and is ignored\n", kind,
                            TEXT_ARGUMENT(name)));
}

static void append_features(Buffer *list, Text features)
{
    if (list->length && features.length)
        put_char(list, ',');
    put_text(list, features);
}

/* As in llc, case does not matter, and a feature with no sign is added. Any name will do if there is no back end. */
static void take_feature(const hone_module *handle, const Backend *backend, Buffer *list, Text typed)
{
    Buffer feature = {.arena = list->arena};
    if (typed.bytes[0] != '+' && typed.bytes[0] != '-')
        put_char(&feature, '+');
    for (size_t i = 0; i < typed.length; i++)
        put_char(&feature, (char)tolower((unsigned char)typed.bytes[i]));
    if (!backend || is_one_of(text_after(buffer_text(&feature), 1), backend->feature_names))
        append_features(list, buffer_text(&feature));
    else
        warn_of_unknown(handle, "feature", typed);
}

static void give_processor(Module *module, Global *function, Text cpu, Text features, Buffer *joined)
{
    if (cpu.length)
        default_function_string(module, function, TEXT("target-cpu"), cpu);
    if (features.length == 0)
        return;
    joined->length = 0;
    put_text(joined, function_string(function->body, TEXT("target-features")));
    append_features(joined, features);
    set_function_string(module, function, TEXT("target-features"), buffer_text(joined));
}

/* The module keeps the choice as one more function would. */
static void remember_processor(hone_module *handle, Text cpu, Text features, Buffer *joined)
{
    if (cpu.length && !handle->cpu)
        handle->cpu = module_keep_text(handle->module, cpu).bytes;
    joined->length = 0;
    put_text(joined, optional_text(handle->features));
    append_features(joined, features);
    handle->features = module_keep_text(handle->module, buffer_text(joined)).bytes;
}

static void set_processor(void *state)
{
    const Choice *choice = state;
    Module *module = choice->handle->module;
    Arena *scratch = &choice->handle->context->scratch;
    Buffer features = {.arena = scratch}, joined = {.arena = scratch};
    Text cpu = choice->cpu;
    const Backend *backend = module->triple.length ? backend_for_triple(module->triple) : &x86_backend;
    if (backend == &x86_backend && text_is(cpu, "native")) {
        char own[HONE_FEATURES_SIZE];
        list_host_features(own);
        append_features(&features, text_from(own));
        cpu = TEXT("x86-64");
    } else if (backend == &x86_backend && !is_x86_processor(cpu)) {
        warn_of_unknown(choice->handle, "processor", cpu);
        cpu = TEXT("");
    }
    for (Text rest = choice->features; rest.length;) {
        Text typed = take_until(&rest, ',');
        if (typed.length)
            take_feature(choice->handle, backend, &features, typed);
    }
    for_each (global, &module->globals)
        if ((*global)->body)
            give_processor(module, *global, cpu, buffer_text(&features), &joined);
    remember_processor(choice->handle, cpu, buffer_text(&features), &joined);
}

hone_status hone_set_processor(hone_module *module, const char *cpu, const char *features)
{
    Choice choice = {module, optional_text(cpu), optional_text(features)};
    if (choice.cpu.length + choice.features.length == 0)
        return HONE_OK;
    return guarded_module(module, &(Source){.name = module->module->identifier}, set_processor, &choice);
}

void hone_host_features(char list[HONE_FEATURES_SIZE])
{
    list_host_features(list);
}
