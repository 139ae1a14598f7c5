#include "codegen/driver.h"
#include "codegen/debug/debug.h"
#include "codegen/dump.h"
#include "codegen/object/object.h"
#include "ir/release.h"
#include "opt/pass_manager.h"
#include "support/clock.h"
#include "support/words.h"
#include <stdarg.h>
#include <stdio.h>

/* Each thread's own. */
typedef struct {
    Arena arena;
    char padding[64]; /* Keeps neighbours off its cache line. */
} Workspace;

typedef struct {
    const Backend *backend;
    CodegenOptions options; /* As functions see them. */
    Sink output, report;
    StepObserver observer;
    Object object;
    Workspace *workspaces;
    uint32_t workspace_count;
    uint32_t *numbers;     /* Of functions, by serial. */
    uint64_t *nanoseconds; /* By step, and then for the object file. */
    Arena arena;
} Driver;

void refuse(const Compilation *compilation, Value inst, const char *what, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, what);
    vsnprintf(text, sizeof text, what, arguments);
    va_end(arguments);

    const Module *module = compilation->module;
    Buffer position = {.arena = compilation->scratch};
    MetadataId location = is_local(inst) ? location_of(compilation->function, inst) : NO_METADATA;
    if (location)
        put_source_position(module, location, &position);
    fail(FAILURE_INPUT, TEXT_FORMAT "in function " TEXT_FORMAT ": hone cannot compile %s",
         TEXT_ARGUMENT(buffer_text(&position)), TEXT_ARGUMENT(global_name(module, compilation->function->global)),
         text);
}

void reduce_loop_strength(Compilation *compilation)
{
    if (compilation->function->entry != compilation->function->last_block)
        run_loop_reduce(compilation->pass);
}

static bool takes_step(const Driver *driver, const BackendStep *step, uint8_t level)
{
    for (uint32_t i = 0; i < driver->backend->optional_step_count && level > 0; i++) {
        const OptionalStep *optional = &driver->backend->optional_steps[i];
        if (optional->run == step->run && is_one_of(text_from(optional->name), driver->options.dropped_steps))
            return false;
        if (optional->run == step->run && is_one_of(text_from(optional->name), driver->options.added_steps))
            return true;
    }
    return level >= step->least_level;
}

/* ---- Timing ---- */

static uint64_t clock_if_timing(const Driver *driver)
{
    return driver->options.times_steps || driver->observer.after ? cpu_nanoseconds(CLOCK_THREAD_CPUTIME_ID) : 0;
}

static void charge_time(Driver *driver, uint32_t step, uint64_t started)
{
    if (driver->options.times_steps)
        __atomic_fetch_add(&driver->nanoseconds[step], clock_if_timing(driver) - started, __ATOMIC_RELAXED);
}

static void report_steps(Driver *driver)
{
    const Backend *backend = driver->backend;
    Buffer table = {.arena = &driver->arena};
    for (uint32_t i = 0; i <= backend->step_count; i++) {
        if (i < backend->step_count && !takes_step(driver, &backend->steps[i], driver->options.level))
            continue;
        if (driver->options.times_steps)
            put_format(&table, "%9.3f ms", (double)driver->nanoseconds[i] / 1e6);
        put_format(&table, "  %s\n", i < backend->step_count ? backend->steps[i].title : "Write the object file");
    }
    sink_write(driver->report, buffer_text(&table));
}

/* ---- One function ---- */

static void run_steps(Driver *driver, Compilation *compilation)
{
    for (uint32_t i = 0; i < driver->backend->step_count; i++) {
        const BackendStep *step = &driver->backend->steps[i];
        if (!takes_step(driver, step, compilation->level))
            continue;
        ArenaMark start = arena_mark(compilation->scratch);
        uint64_t started = clock_if_timing(driver);
        step->run(compilation);
        charge_time(driver, i, started);
        if (driver->observer.after)
            driver->observer.after(driver->observer.state, compilation, step, clock_if_timing(driver) - started);
        if (driver->options.prints_after_all)
            dump_compilation(compilation, step->title, compilation->pass->report);
        arena_release(compilation->scratch, start);
    }
}

static bool compile_function(Pass *pass, void *state)
{
    static const Settings no_settings;
    Driver *driver = state;
    Function *function = pass->function;
    bool is_unoptimized = has_function_attribute(pass->module, function->global, ATTR_OPTNONE);
    Compilation compilation = {
        .backend = driver->backend,
        .options = &driver->options,
        .module = pass->module,
        .function = function,
        .pass = pass,
        .arena = &driver->workspaces[current_worker_index()].arena,
        .scratch = pass->scratch,
        .level = is_unoptimized ? 0 : driver->options.level,
        .compiled = &driver->object.functions.items[driver->numbers[function->global->serial]],
    };
    pass->name = "codegen";
    pass->settings = &no_settings;
    pass->level.speed = compilation.level;
    pass->is_in_standard_pipeline = true;

    ArenaMark start = arena_mark(compilation.arena);
    start_compiled_function(&compilation);
    run_steps(driver, &compilation);
    collect_debug_info(&compilation);
    finish_compiled_function(&compilation);
    arena_release(compilation.arena, start);
    release_body(function);
    return false;
}

/* ---- The module ---- */

static void compile_functions(Driver *driver, Pass *pass)
{
    Module *module = pass->module;
    GlobalVec functions = {0};
    for_each (global, &module->globals)
        if ((*global)->body && is_defined_for_linker(*global))
            vec_push(&driver->arena, &functions, *global);
    vec_cover(&driver->arena, &driver->object.functions, functions.count);
    driver->numbers = arena_array(&driver->arena, module->all_globals.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < functions.count; i++) {
        driver->object.functions.items[i].global = functions.items[i];
        driver->object.functions.items[i].number = driver->numbers[functions.items[i]->serial] = i;
    }
    run_on_functions(pass, functions.items, functions.count, compile_function, driver);
    commit_added_globals(module);
}

static void write_object(Driver *driver)
{
    Object *object = &driver->object;
    start_object(object);
    add_functions(object);
    add_variables(object);
    add_frame_descriptions(object);
    bool is_all_assembly = object->is_all_assembly; /* Assembling changes it. */
    if (is_all_assembly)
        add_debug_info(object);
    if (!object->options->writes_assembly)
        assemble_fragments(object, driver->report);
    if (!is_all_assembly)
        add_debug_info(object);
    finish_object(object);
    if (object->options->writes_assembly)
        write_assembly(object, driver->output);
    else
        write_elf(object, driver->output);
}

static void compile_in_pass(void *state, Pass *pass)
{
    Driver *driver = state;
    const Backend *backend = driver->backend;
    driver->workspaces = arena_zeroed(&driver->arena, driver->workspace_count, sizeof(Workspace));
    driver->nanoseconds = arena_zeroed(&driver->arena, backend->step_count + 1, sizeof(uint64_t));
    if (backend->prepare_module) {
        backend->prepare_module(pass, &driver->options);
        commit_added_globals(pass->module);
        sweep_erased_globals(pass->module);
    }
    compile_functions(driver, pass);
    for (uint32_t i = 0; i < driver->workspace_count; i++)
        arena_free(&driver->workspaces[i].arena);
    uint64_t started = clock_if_timing(driver);
    write_object(driver);
    charge_time(driver, backend->step_count, started);
    if (driver->options.prints_resources && backend->format->put_resources) {
        Buffer table = {.arena = &driver->arena};
        backend->format->put_resources(&driver->object, &table);
        sink_write(driver->report, buffer_text(&table));
    }
    if (driver->options.prints_steps || driver->options.times_steps)
        report_steps(driver);
}

typedef struct {
    Driver *driver;
    ThreadPool *pool;
} Request;

static void run_driver(void *state)
{
    const Request *request = state;
    RunOptions options = {
        .report = request->driver->report, .finish = compile_in_pass, .finish_state = request->driver};
    run_pipeline(request->driver->object.module, &(Pipeline){0}, &options, request->pool);
}

void compile_module(Module *module, const Backend *backend, const CodegenOptions *options, ThreadPool *pool,
                    Sink output, Sink report, StepObserver observer)
{
    Driver driver = {backend, *options, output, report, observer, .workspace_count = pool_size(pool)};
    driver.options.writes_assembly |= backend->format->assembler_command && needs_whole_module(module, backend->format);
    driver.object =
        (Object){backend->format, options, module, &driver.arena, .is_all_assembly = driver.options.writes_assembly};

    Failure failure;
    bool succeeded = attempt(run_driver, &(Request){&driver, pool}, &failure);
    for (uint32_t i = 0; driver.workspaces && i < driver.workspace_count; i++)
        arena_free(&driver.workspaces[i].arena);
    arena_free(&driver.arena);
    if (!succeeded)
        fail_with(&failure);
}
