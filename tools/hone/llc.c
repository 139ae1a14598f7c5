/* hone llc, which generates code, and hone compile, which optimizes first. */
#include "command.h"
#include "flags.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const optional_steps[] = {"amdgpu-scalar-ir-passes", "amdgpu-load-store-vectorizer",
                                             "amdgpu-sdwa-peephole"};
enum { OPTIONAL_STEP_COUNT = sizeof optional_steps / sizeof *optional_steps };

/* The text of each flag that was given. */
typedef struct {
    PipelineFlags pipeline;
    FrameFlags frames;
    const char *architecture, *code_model, *large_data_threshold;
    const char *restated; /* Of the flags whose every value is what hone always does. */
    const char *output, *threads, *disable_verify, *triple, *cpu, *features, *relocation_model, *file_type, *text;
    const char *function_sections, *data_sections, *verify, *debug_pass, *print_after_all, *time_passes;
    const char *print_resources, *steps[OPTIONAL_STEP_COUNT];
} Given;

/* Returns the path of the input. */
static const char *read_command_line(const char *usage, Given *given, int count, char **arguments)
{
    const Flag flags[] = {
        {"O0", NULL, "Compile quickly", &given->pipeline.levels[0]},
        {"O1", NULL, NULL, &given->pipeline.levels[1]},
        {"O2", NULL, "The default; also -O1, -O3, -Os and -Oz", &given->pipeline.levels[2]},
        {"O3", NULL, NULL, &given->pipeline.levels[3]},
        {"Os", NULL, NULL, &given->pipeline.levels[4]},
        {"Oz", NULL, NULL, &given->pipeline.levels[5]},
        {"o", "FILE", "Write there, not beside the input", &given->output},
        {"j", "N", "Use N threads, not one for each core", &given->threads},
        {"filetype", "asm|obj|null", "What to write", &given->file_type},
        {"S", NULL, "The same as -filetype=asm", &given->text},
        TARGET_FLAGS(given),
        {"march", "x86-64|amdgcn", "Replace the first part of the triple", &given->architecture},
        {"relocation-model", "pic|static|dynamic-no-pic", "Whether the code can be loaded anywhere",
         &given->relocation_model},
        {"code-model", "MODEL", "small, kernel, medium or large, in place of the module's", &given->code_model},
        {"large-data-threshold", "BYTES", "Under the last two, larger variables may be far away",
         &given->large_data_threshold},
        FRAME_FLAGS(&given->frames),
        {"x86-asm-syntax", "att", NULL, &given->restated},
        {"float-abi", "default|hard", NULL, &given->restated},
        {"exception-model", "default|dwarf", NULL, &given->restated},
        {"thread-model", "posix", NULL, &given->restated},
        {"function-sections", NULL, "Give each function its own section", &given->function_sections},
        {"data-sections", NULL, "Give each variable its own section", &given->data_sections},
        {"disable-verify", NULL, "Trust the input", &given->disable_verify},
        {"verify-machineinstrs", NULL, "Prove each register allocation", &given->verify},
        {"debug-pass", "Structure", "List the back end's steps", &given->debug_pass},
        {"print-after-all", NULL, "Print each function after each step", &given->print_after_all},
        {"time-passes", NULL, "Report the CPU time of each step", &given->time_passes},
        {"print-resource-usage", NULL, "Report each GPU kernel's registers, memory and occupancy",
         &given->print_resources},
        {optional_steps[0], NULL, "At -O1 too, share address arithmetic; =false never does", &given->steps[0]},
        {optional_steps[1], NULL, "Likewise, merge neighbouring accesses", &given->steps[1]},
        {optional_steps[2], NULL, "Likewise, fuse instructions and use SDWA", &given->steps[2]},
    };
    int operand_count =
        parse_flags(&(CommandLine){usage, flags, .flag_count = sizeof flags / sizeof *flags}, count, arguments);
    if (operand_count > 1)
        die("give one input, not '%s' and '%s'", arguments[0], arguments[1]);
    return operand_count ? arguments[0] : "-";
}

static bool is(const char *value, const char *word)
{
    return strcmp(value, word) == 0;
}

/* The names of the optional steps that were switched on, or off. */
static const char *switched_steps(const Given *given, bool is_on)
{
    char *names = NULL;
    for (int i = 0; i < OPTIONAL_STEP_COUNT; i++) {
        if (!given->steps[i] || switch_value(given->steps[i]) != is_on)
            continue;
        char *longer = formatted("%s %s", optional_steps[i], names ? names : "");
        free(names);
        names = longer;
    }
    return names ? keep_until_exit(names) : NULL;
}

static hone_compile_options chosen_options(const Given *given)
{
    return (hone_compile_options){
        .level = chosen_level(&given->pipeline),
        .position_independent = !is(given->relocation_model, "static"), /* As in llc, dynamic-no-pic is pic here. */
        .assembly = is(given->file_type, "asm") || switch_value(given->text),
        .function_sections = switch_value(given->function_sections),
        .data_sections = switch_value(given->data_sections),
        .verify_machine_code = switch_value(given->verify),
        .print_resources = switch_value(given->print_resources),
        .added_steps = switched_steps(given, true),
        .dropped_steps = switched_steps(given, false),
        .print_steps = given->debug_pass,
        .time_steps = switch_value(given->time_passes),
        .print_after_all = switch_value(given->print_after_all),
    };
}

static hone_code_settings settings_for_code(const Given *given)
{
    hone_code_settings settings = chosen_settings(&given->frames);
    settings.code_model = given->code_model;
    settings.has_large_data_threshold = given->large_data_threshold;
    if (given->large_data_threshold)
        settings.large_data_threshold =
            (uint64_t)number_value("large-data-threshold", given->large_data_threshold, 0, INT64_MAX);
    return settings;
}

/* NULL keeps the module's. */
static const char *chosen_triple(const Given *given, const hone_module *module)
{
    if (!given->architecture)
        return given->triple;
    const char *system = strchr(given->triple ? given->triple : hone_triple(module), '-');
    return keep_until_exit(formatted("%s%s", is(given->architecture, "x86-64") ? "x86_64" : given->architecture,
                                     system ? system : "-unknown-linux-gnu"));
}

/* The input's path, with .s or .o for its .ll or .bc. */
static const char *default_output(const char *input, bool is_assembly)
{
    if (is(input, "-"))
        return input;
    const char *dot = strrchr(input, '.');
    size_t stem = dot && (is(dot, ".ll") || is(dot, ".bc")) ? (size_t)(dot - input) : strlen(input);
    return keep_until_exit(formatted("%.*s.%c", (int)stem, input, is_assembly ? 's' : 'o'));
}

static int generate(const char *usage, Given *given, bool optimizes, int count, char **arguments)
{
    const char *input = read_command_line(usage, given, count, arguments);
    const char *pipeline = chosen_pipeline(&given->pipeline, "default<O2>");
    hone_compile_options options = chosen_options(given);
    hone_code_settings settings = settings_for_code(given);
    const char *output = given->output ? given->output : default_output(input, options.assembly);
    bool has_output = !is(given->file_type, "null");
    if (has_output && !options.assembly && is(output, "-") && isatty(STDOUT_FILENO))
        die("an object is not written to a terminal; use -S for assembly, or -o FILE");

    hone_context *context = open_context(thread_count(given->threads));
    hone_module *module = read_module(context, input,
                                      (switch_value(given->disable_verify) ? HONE_SKIP_VERIFIER : 0) |
                                          (options.print_after_all ? 0 : HONE_SKIP_LOCAL_NAMES));
    require_success(context, hone_set_target(module, chosen_triple(given, module)));
    require_success(context, hone_set_code_settings(module, &settings));
    require_success(context, hone_set_processor(module, given->cpu, given->features));
    if (optimizes)
        require_success(context,
                        hone_optimize(module, pipeline, &(hone_optimize_options){.time_passes = options.time_steps}));
    if (has_output)
        write_code(context, module, output, &options);
    else
        require_success(context, hone_compile(module, &options, NULL, NULL));
    return EXIT_SUCCESS;
}

int llc_command(int count, char **arguments)
{
    return generate("Usage: hone llc [FLAGS] [FILE | -]\n\nGenerates code for a module of LLVM IR. By default it is "
                    "assembly, and not position-independent.",
                    &(Given){.file_type = "asm", .relocation_model = "static"}, false, count, arguments);
}

int compile_command(int count, char **arguments)
{
    return generate(
        "Usage: hone compile [FLAGS] [FILE | -]\n\nOptimizes a module of LLVM IR and generates its code. By "
        "default that is a position-independent object.",
        &(Given){.file_type = "obj", .relocation_model = "pic"}, true, count, arguments);
}
