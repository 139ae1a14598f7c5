/* Choosing the processor, which is written into the attributes of functions. */
#include "api/context.h"
#include "support/words.h"
#include "target/target.h"
#include "target/x86/backend.h"
#include "target/x86/features.h"

typedef struct {
    hone_module *handle;
    Text cpu, features;
} Choice;

/* A feature with no sign is added. */
static void put_features(Buffer *list, Text features)
{
    while (features.length) {
        Text feature = take_until(&features, ',');
        if (feature.length == 0)
            continue;
        if (list->length)
            put_char(list, ',');
        if (feature.bytes[0] != '+' && feature.bytes[0] != '-')
            put_char(list, '+');
        put_text(list, feature);
    }
}

static void give_processor(Module *module, Global *function, Text cpu, Text features, Buffer *joined)
{
    AttributeSetId own = attributes_at(module, function->attributes, FUNCTION_PLACE);
    if (cpu.length && !find_string_attribute(module, own, TEXT("target-cpu")))
        set_function_string(module, function, TEXT("target-cpu"), cpu);
    if (features.length == 0)
        return;
    joined->length = 0;
    put_features(joined, string_attribute(module, own, TEXT("target-features")));
    put_features(joined, features);
    set_function_string(module, function, TEXT("target-features"), buffer_text(joined));
}

static void set_processor(void *state)
{
    const Choice *choice = state;
    Module *module = choice->handle->module;
    Arena *scratch = &choice->handle->context->scratch;
    Buffer features = {.arena = scratch}, joined = {.arena = scratch};
    Text cpu = choice->cpu;
    bool is_x86 = module->triple.length == 0 || backend_for_triple(module->triple) == &x86_backend;
    if (is_x86 && text_is(cpu, "native")) {
        char own[HONE_FEATURES_SIZE];
        list_host_features(own);
        put_features(&features, text_from(own));
        cpu = TEXT("x86-64");
    } else if (is_x86 && !is_x86_processor(cpu)) {
        sink_write(choice->handle->context->report,
                   arena_format(scratch, "hone: warning: the processor '" TEXT_FORMAT "' is unknown, and is ignored\n",
                                TEXT_ARGUMENT(cpu)));
        cpu = TEXT("");
    }
    put_features(&features, choice->features);
    for_each (global, &module->globals)
        if ((*global)->kind == GLOBAL_FUNCTION && !is_declaration(*global))
            give_processor(module, *global, cpu, buffer_text(&features), &joined);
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
