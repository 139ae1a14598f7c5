/* hone view: runs a pipeline under a tracer, and writes a page on which to step through it. */
#include "../command.h"
#include "../escape.h"
#include "../flags.h"
#include "../page.h"
#include "layout.h"
#include "packed.h"
#include <stdlib.h>
#include <string.h>

/* What keeps a page small when no function is named. Inlining can make a function outgrow the first two. */
enum { MOST_FUNCTIONS = 40, MOST_INSTRUCTIONS = 5000, MOST_GROWN_INSTRUCTIONS = 10000, MOST_LISTED = 300 };
enum { MOST_REMARK_BYTES = 1 << 16 };

typedef struct {
    const char *wanted;  /* NULL for as many as fit. */
    const char *nearest; /* To the wanted name, among those seen. */
    size_t instruction_count;
    json_t *functions; /* By name, each an array of steps. */
    json_t *omitted;   /* The largest of the others, as [name, size]. */
    size_t omitted_count;
    json_t *string_indices, *strings; /* Most lines last through most steps, so each is stored once. */
    Layouts *layouts;
} Report;

static void omit(Report *report, const char *name, uint32_t size)
{
    size_t place = json_array_size(report->omitted);
    while (place > 0 && json_integer_value(json_array_get(json_array_get(report->omitted, place - 1), 1)) < size)
        place--;
    json_array_insert_new(report->omitted, place, json_pack("[oI]", json_text(name, strlen(name)), (json_int_t)size));
    json_array_remove(report->omitted, MOST_LISTED);
    report->omitted_count++;
}

static size_t distance_from_wanted(const Report *report, const char *name)
{
    return hone_edit_distance(name, strlen(name), report->wanted, strlen(report->wanted));
}

static bool wants(void *state, const char *name, uint32_t size)
{
    Report *report = state;
    if (report->wanted &&
        (!report->nearest || distance_from_wanted(report, name) < distance_from_wanted(report, report->nearest)))
        report->nearest = keep_until_exit(strdup(name));
    bool is_wanted = report->wanted ? strcmp(name, report->wanted) == 0
                                    : json_object_size(report->functions) < MOST_FUNCTIONS &&
                                          report->instruction_count + size <= MOST_INSTRUCTIONS;
    if (is_wanted) {
        json_object_set_new_nocheck(report->functions, name, json_array());
        report->instruction_count += size;
    } else if (!report->wanted) {
        omit(report, name, size);
    }
    return is_wanted;
}

/* ---- Snapshots as JSON ---- */

static int64_t index_of_string(Report *report, const char *text, size_t length)
{
    if (!json_object_getn(report->string_indices, text, length)) {
        json_object_setn_new_nocheck(report->string_indices, text, length,
                                     json_integer((json_int_t)json_array_size(report->strings)));
        json_array_append_new(report->strings, json_text(text, length));
    }
    return json_integer_value(json_object_getn(report->string_indices, text, length));
}

static json_t *pack_lines(Report *report, const char *text)
{
    Draft lines;
    FILE *out = start_draft(&lines);
    int64_t previous = 0;
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        pack_change(out, index_of_string(report, text, length), &previous);
    }
    return finish_packing(&lines);
}

/* Other blocks are counted from this one. No block at all is block -1. */
static json_t *pack_blocks(Report *report, const hone_snapshot *snapshot)
{
    Draft blocks;
    FILE *out = start_draft(&blocks);
    for (int64_t i = 0, name = 0, line = 0; i < snapshot->block_count; i++) {
        const hone_traced_block *block = &snapshot->blocks[i];
        pack_change(out, index_of_string(report, block->name, strlen(block->name)), &name);
        pack_change(out, block->first_line, &line);
        pack(out, (int32_t)block->dominator - i);
        pack(out, (int32_t)block->post_dominator - i);
        pack(out, (int32_t)block->loop_header - i);
        pack(out, block->loop_depth);
        pack(out, block->successor_count);
        for (uint32_t j = 0; j < block->successor_count; j++)
            pack(out, block->successors[j] - i);
    }
    return finish_packing(&blocks);
}

static void take(void *state, const hone_snapshot *snapshot)
{
    Report *report = state;
    json_t *steps = json_object_get(report->functions, snapshot->function);
    if (steps && !report->wanted && snapshot->instruction_count > MOST_GROWN_INSTRUCTIONS) {
        json_object_del(report->functions, snapshot->function);
        omit(report, snapshot->function, snapshot->instruction_count);
        return;
    }
    if (!steps)
        return;
    json_t *step = json_pack("{ss sI sI sb so}", "name", snapshot->step, "time", (json_int_t)snapshot->nanoseconds,
                             "size", (json_int_t)snapshot->instruction_count, "isModuleStep", snapshot->is_module_step,
                             "remarks", json_text(snapshot->remarks, strnlen(snapshot->remarks, MOST_REMARK_BYTES)));
    static const char *const languages[] = {
        [HONE_IR] = "IR", [HONE_MACHINE_IR] = "machine IR", [HONE_ASSEMBLY] = "assembly"};
    if (snapshot->text) {
        json_object_set_new(step, "language", json_string(languages[snapshot->language]));
        json_object_set_new(step, "lines", pack_lines(report, snapshot->text));
        json_object_set_new(step, "blocks", pack_blocks(report, snapshot));
        json_object_set_new(step, "graphs", request_layouts(report->layouts, snapshot));
    }
    json_array_append_new(steps, step);
}

static json_t *describe_functions(const Report *report)
{
    json_t *functions = json_array(), *steps;
    const char *name;
    json_object_foreach(report->functions, name, steps)
        json_array_append_new(functions, json_pack("{so sO}", "name", json_text(name, strlen(name)), "steps", steps));
    return functions;
}

/* ---- The command ---- */

typedef struct {
    PipelineFlags pipeline;
    const char *function, *output, *is_ir_only, *triple, *cpu, *features;
} Given;

/* Returns the path of the input. */
static const char *read_command_line(Given *given, int count, char **arguments)
{
    const Flag flags[] = {
        PIPELINE_FLAGS(&given->pipeline),
        {"function", "NAME", "Show this function alone, however large", &given->function},
        {"ir-only", NULL, "Stop before code generation", &given->is_ir_only},
        TARGET_FLAGS(given),
        {"o", "FILE", "Write the page there, not to report.html", &given->output},
    };
    CommandLine command = {
        .usage = "Usage: hone view [FLAGS] FILE\n\nWrites a page that shows what each pass does, down to machine code. "
                 "The default is -O2.",
        .flags = flags,
        .flag_count = sizeof flags / sizeof *flags,
    };
    if (parse_flags(&command, count, arguments) != 1)
        die("view takes one input; see hone view --help");
    return arguments[0];
}

/* A module that cannot be compiled still has a page, up to the step that refused it. */
static void generate_code(hone_context *context, hone_module *module, const Given *given)
{
    hone_compile_options options = {
        .level = chosen_level(&given->pipeline), .position_independent = true, .assembly = true};
    hone_status status = hone_compile(module, &options, NULL, NULL);
    if (status == HONE_BAD_INPUT)
        fprintf(stderr, "%shone: note: so the page may stop short of machine code\n", hone_error_message(context));
    else
        require_success(context, status);
}

int view_command(int count, char **arguments)
{
    Given given = {.output = "report.html"};
    const char *input = read_command_line(&given, count, arguments);
    const char *pipeline = chosen_pipeline(&given.pipeline, "default<O2>");
    Report report = {
        .wanted = given.function ? given.function + (given.function[0] == '@') : NULL,
        .functions = json_object(),
        .omitted = json_array(),
        .string_indices = json_object(),
        .strings = json_array(),
        .layouts = layouts_new(),
    };
    hone_context *context = open_context(0);
    hone_module *module = read_module(context, input, 0);
    if (given.triple)
        require_success(context, hone_set_target(module, given.triple));
    require_success(context, hone_set_processor(module, given.cpu, given.features));
    hone_set_report_output(context, NULL, NULL); /* Remarks go on the page. */
    require_success(context, hone_trace(module, &(hone_tracer){wants, take, &report}));
    require_success(context,
                    hone_optimize(module, pipeline, &(hone_optimize_options){.remarks = ".", .missed_remarks = "."}));
    if (report.wanted && report.nearest && json_object_size(report.functions) == 0)
        die("no function '%s' is defined; did you mean '%s'?", report.wanted, report.nearest);
    if (json_object_size(report.functions) + report.omitted_count == 0)
        die("'%s' defines no function", input);
    if (!switch_value(given.is_ir_only) && json_object_size(report.functions) > 0)
        generate_code(context, module, &given);

    json_t *data = json_pack("{so so so so sI so so}", "file", json_text(input, strlen(input)), "pipeline",
                             json_text(pipeline, strlen(pipeline)), "functions", describe_functions(&report), "omitted",
                             report.omitted, "omittedCount", (json_int_t)report.omitted_count, "strings",
                             report.strings, "layouts", run_layouts(report.layouts));
    write_page(given.output, VIEW_PAGE, data);
    if (report.omitted_count)
        fprintf(stderr,
                "hone: note: to stay small, the page shows %zu of %zu functions; see any other with --function NAME\n",
                json_object_size(report.functions), json_object_size(report.functions) + report.omitted_count);
    json_decref(data);
    json_decref(report.functions);
    json_decref(report.string_indices);
    return EXIT_SUCCESS;
}
