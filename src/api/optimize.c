/* Running pipelines, and listing the passes. */
#include "api/context.h"
#include "api/trace.h"
#include "interpret/validate/validate.h"
#include "opt/pass_manager.h"
#include "support/suggest.h"
#include "support/words.h"

typedef struct {
    hone_module *handle;
    const char *pipeline;
    hone_optimize_options options;
    Validator validator;
} Optimizing;

static void drop_passes(Pipeline *pipeline, const char *names)
{
    uint32_t kept = 0;
    for_each (step, pipeline)
        if (!is_one_of(text_from(step->info->name), names))
            pipeline->items[kept++] = *step;
    pipeline->count = kept;
}

static void optimize(void *state)
{
    Optimizing *request = state;
    const hone_optimize_options *options = &request->options;
    hone_context *context = request->handle->context;
    Module *module = request->handle->module;
    Trace *trace = request->handle->trace;

    Pipeline pipeline = {0};
    parse_pipeline(&pipeline, &context->scratch, text_from(request->pipeline), module->target);
    if (options->dropped_passes)
        drop_passes(&pipeline, options->dropped_passes);
    for (size_t i = 0; i < options->flag_count; i++)
        apply_flag(&pipeline, &context->scratch,
                   (Setting){options->flags[i].name, options->flags[i].value, options->flags[i].text});

    RunOptions run = {
        .verify_each = options->verify_each,
        .print_after_all = options->print_after_all,
        .print_changed = options->print_changed,
        .time_passes = options->time_passes,
        .is_bisecting = options->has_bisect_limit,
        .bisect_limit = options->bisect_limit,
        .remark_patterns = {[REMARK_DONE] = options->remarks, [REMARK_MISSED] = options->missed_remarks},
        .report = context->report,
        .files = context->files,
    };
    if (options->validate)
        run.observer = (PassObserver){validator_before_pass, validator_after_pass, &request->validator};
    if (options->validate && trace)
        fail(FAILURE_USAGE, "a run cannot be both validated and traced");
    if (trace)
        run.observer = pass_tracer(trace);
    module->work_limit_cap = options->has_work_limit ? options->work_limit : UINT32_MAX;
    run_pipeline(module, &pipeline, &run,
                 run.is_bisecting || run.observer.before ? context->serial_pool : context->pool);
    if (trace)
        trace_deletions(trace);
    if (options->validate) {
        Buffer count = {.arena = &context->scratch};
        put_validator_count(&count, &request->validator);
        put_char(&count, '\n');
        sink_write(context->report, buffer_text(&count));
    }
}

hone_status hone_optimize(hone_module *module, const char *pipeline, const hone_optimize_options *options)
{
    Optimizing request = {.handle = module,
                          .pipeline = pipeline,
                          .options = options ? *options : (hone_optimize_options){0},
                          .validator.module = module->module};
    hone_status status = guarded_module(module, NULL, optimize, &request);
    validator_free(&request.validator);
    return status;
}

bool hone_describe_pass(size_t index, hone_pass_info *info)
{
    if (index < pass_count)
        *info = (hone_pass_info){pass_table[index].name, pass_table[index].summary, pass_table[index].settings};
    return index < pass_count;
}

size_t hone_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    return edit_distance((Text){a, a_size}, (Text){b, b_size});
}
