/* Generating code. */
#include "api/context.h"
#include "api/trace.h"
#include "codegen/driver.h"
#include "target/target.h"

typedef struct {
    hone_module *handle;
    hone_compile_options options;
    Sink sink;
} Compiling;

/* As in llc, the target's data layout replaces the module's. */
static const Backend *choose_backend(Module *module, const char *triple)
{
    if (triple || module->triple.length == 0)
        module->triple = module_keep_text(module, text_from(triple ? triple : "x86_64-unknown-linux-gnu"));
    const Backend *backend = backend_for_triple(module->triple);
    if (!backend)
        fail(FAILURE_INPUT,
             "hone cannot compile for the target '" TEXT_FORMAT "'; it writes ELF, for x86_64 and amdgcn",
             TEXT_ARGUMENT(module->triple));
    module->target = target_for_triple(module->triple);
    if (!text_is(module->layout_text, backend->data_layout))
        module_set_layout(module, text_from(backend->data_layout));
    return backend;
}

typedef struct {
    Module *module;
    const char *triple;
} Targeting;

static void retarget(void *state)
{
    const Targeting *request = state;
    choose_backend(request->module, request->triple);
}

hone_status hone_set_target(hone_module *module, const char *triple)
{
    return guarded_module(module, &(Source){.name = module->module->identifier}, retarget,
                          &(Targeting){module->module, triple});
}

const char *hone_triple(const hone_module *module)
{
    return module->module->triple.bytes;
}

static void compile(void *state)
{
    const Compiling *request = state;
    const hone_compile_options *given = &request->options;
    hone_context *context = request->handle->context;
    Module *module = request->handle->module;
    if (given->level > 3)
        fail(FAILURE_USAGE, "the level of code generation is from 0 to 3");
    CodegenOptions options = {
        .level = (uint8_t)given->level,
        .is_position_independent = given->position_independent,
        .writes_assembly = given->assembly,
        .has_function_sections = given->function_sections,
        .has_data_sections = given->data_sections,
        .verifies_machine_code = given->verify_machine_code,
        .prints_resources = given->print_resources,
        .added_steps = optional_text(given->added_steps).bytes,
        .dropped_steps = optional_text(given->dropped_steps).bytes,
        .prints_steps = given->print_steps,
        .prints_after_all = given->print_after_all,
        .times_steps = given->time_steps,
        .cpu = optional_text(given->cpu ? given->cpu : request->handle->cpu),
        .features = optional_text(given->features ? given->features : request->handle->features),
    };
    request->handle->is_used_up = true;
    Trace *trace = request->handle->trace;
    compile_module(module, choose_backend(module, NULL), &options, trace ? context->serial_pool : context->pool,
                   request->sink, context->report, trace ? step_tracer(trace) : (StepObserver){0});
}

hone_status hone_compile(hone_module *module, const hone_compile_options *options, hone_write_function *write,
                         void *state)
{
    Compiling request = {module, options ? *options : (hone_compile_options){0}, {write, state}};
    return guarded_module(module, &(Source){.name = module->module->identifier}, compile, &request);
}

/* The JIT may put code far from what it refers to, and gives each module's thread-local variables their own block. */
static void assume_nothing_is_near(void *state)
{
    Module *module = state;
    for_each (item, &module->globals) {
        Global *global = *item;
        if (global->thread_local_mode)
            global->thread_local_mode = TLS_GENERAL_DYNAMIC;
        if (is_declaration(global) || (!has_local_linkage(global) && global->linkage != LINKAGE_EXTERNAL)) {
            global->visibility = VISIBILITY_DEFAULT;
            global->is_dso_local = false;
        }
    }
    NamedMetadata *flags = find_named_metadata(module, TEXT("llvm.module.flags"));
    for (uint32_t i = 0; flags && i < flags->operands.count; i++)
        if (text_is(metadata_text(module, metadata_operand(module, flags->operands.items[i], 1)), "PIE Level"))
            flags->operands.items[i] = vec_pop(&flags->operands);
}

hone_status hone_compile_for_jit(hone_module *module, const hone_compile_options *options, hone_write_function *write,
                                 void *state)
{
    hone_compile_options chosen = options ? *options : (hone_compile_options){.level = 2};
    chosen.position_independent = true;
    chosen.assembly = false;
    hone_status status = guarded_module(module, NULL, assume_nothing_is_near, module->module);
    return status == HONE_OK ? hone_compile(module, &chosen, write, state) : status;
}
