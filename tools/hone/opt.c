/* hone opt: reads a module, runs a pipeline and writes the result. */
#include "command.h"
#include "flags.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FLAGS = 128, LONGEST_FLAG = 64 };

/* The text of each flag that was given. */
typedef struct {
    PipelineFlags pipeline;
    FrameFlags frames;
    const char *text, *output, *threads, *disable_output, *disable_verify, *force, *strip_debug;
    const char *verify_each, *print_after_all, *print_changed, *time_passes, *bisect_limit, *work_limit;
    const char *remarks, *missed_remarks, *validate, *triple, *cpu, *features;
} Given;

/* The flags that passes read. */
typedef struct {
    char names[MOST_FLAGS][LONGEST_FLAG];
    const char *values[MOST_FLAGS];
    hone_pass_flag given[MOST_FLAGS];
    size_t count;
} PassFlags;

static void print_passes(void)
{
    puts("\nPasses, for -passes=A,B<parameter;no-other>,function(C),default<O2>:\n");
    hone_pass_info pass;
    for (size_t i = 0; hone_describe_pass(i, &pass); i++) {
        printf("  %-28s %s\n", pass.name, pass.summary);
        if (pass.settings[0])
            printf("  %-28s   (%s)\n", "", pass.settings);
    }
}

static bool is_listed(const PassFlags *flags, const char *name)
{
    for (size_t i = 0; i < flags->count; i++)
        if (strcmp(flags->names[i], name) == 0)
            return true;
    return false;
}

static void list_pass_flags(PassFlags *flags, size_t room)
{
    hone_pass_info pass;
    for (size_t i = 0; hone_describe_pass(i, &pass); i++) {
        for (const char *word = pass.settings; *word; word += strspn(word, " ")) {
            int length = (int)strcspn(word, " ");
            if (word[0] == '-' && flags->count < room) {
                snprintf(flags->names[flags->count], LONGEST_FLAG, "%.*s", length - 1, word + 1);
                flags->count += !is_listed(flags, flags->names[flags->count]);
            }
            word += length;
        }
    }
}

/* Returns the path of the input. */
static const char *read_command_line(Given *given, PassFlags *pass_flags, int count, char **arguments)
{
    Flag flags[MOST_FLAGS] = {
        PIPELINE_FLAGS(&given->pipeline),
        TARGET_FLAGS(given),
        FRAME_FLAGS(&given->frames),
        {"S", NULL, "Write text, not bitcode", &given->text},
        {"o", "FILE", "Write there, not to standard output", &given->output},
        {"f", NULL, "Write bitcode even to a terminal", &given->force},
        {"strip-debug", NULL, "Remove debug info first", &given->strip_debug},
        {"j", "N", "Use N threads, not one for each core", &given->threads},
        {"disable-output", NULL, "Write no module", &given->disable_output},
        {"disable-verify", NULL, "Trust the input", &given->disable_verify},
        {"verify-each", NULL, "Verify after every pass", &given->verify_each},
        {"validate", NULL, "Test that each pass keeps behaviour; exit with 2 if one does not", &given->validate},
        {"print-after-all", NULL, "Print the IR after every pass", &given->print_after_all},
        {"print-changed", NULL, "Print the IR after each pass that changes it", &given->print_changed},
        {"time-passes", NULL, "Report the CPU time of each pass", &given->time_passes},
        {"opt-bisect-limit", "N", "Run only the first N optional passes; -1 lists them all", &given->bisect_limit},
        {"work-limit", "N", "Make every bounded search give up after N steps", &given->work_limit},
        {"pass-remarks", "REGEX", "Say what the matching passes did", &given->remarks},
        {"pass-remarks-missed", "REGEX", "Say what they did not do, and why", &given->missed_remarks},
    };
    CommandLine command = {
        .usage = "Usage: hone opt [FLAGS] [FILE | -]\n\nOptimizes a module of LLVM IR, given as text or bitcode.",
        .flags = flags,
        .print_more_help = print_passes,
    };
    while (flags[command.flag_count].name)
        command.flag_count++;
    list_pass_flags(pass_flags, MOST_FLAGS - command.flag_count);
    for (size_t i = 0; i < pass_flags->count; i++)
        flags[command.flag_count++] = (Flag){.name = pass_flags->names[i], .value = &pass_flags->values[i]};

    int operand_count = parse_flags(&command, count, arguments);
    if (operand_count > 1)
        die("opt takes one input, but got '%s' and '%s'", arguments[0], arguments[1]);
    return operand_count ? arguments[0] : "-";
}

static hone_pass_flag parse_pass_flag(const char *name, const char *value)
{
    const char *suffix = strrchr(name, '-');
    if (suffix && strcmp(suffix, "-list") == 0)
        return (hone_pass_flag){name, .text = value};
    return (hone_pass_flag){name, .value = isalpha((unsigned char)value[0])
                                               ? switch_value(value)
                                               : number_value(name, value, INT32_MIN, INT32_MAX)};
}

static hone_optimize_options chosen_options(const Given *given, PassFlags *flags)
{
    hone_optimize_options options = {
        .verify_each = switch_value(given->verify_each),
        .validate = switch_value(given->validate),
        .print_after_all = switch_value(given->print_after_all),
        .print_changed = switch_value(given->print_changed),
        .time_passes = switch_value(given->time_passes),
        .has_bisect_limit = given->bisect_limit,
        .has_work_limit = given->work_limit,
        .remarks = given->remarks,
        .missed_remarks = given->missed_remarks,
        .flags = flags->given,
    };
    if (given->bisect_limit)
        options.bisect_limit = (uint64_t)number_value("opt-bisect-limit", given->bisect_limit, -1, INT64_MAX);
    if (given->work_limit)
        options.work_limit = (uint32_t)number_value("work-limit", given->work_limit, 0, UINT32_MAX);
    for (size_t i = 0; i < flags->count; i++) {
        const char *name = flags->names[i], *value = flags->values[i];
        if (value)
            flags->given[options.flag_count++] = parse_pass_flag(name, value);
    }
    return options;
}

int opt_command(int count, char **arguments)
{
    static PassFlags pass_flags;
    Given given = {.output = "-"};
    const char *input = read_command_line(&given, &pass_flags, count, arguments),
               *pipeline = chosen_pipeline(&given.pipeline, "");
    hone_optimize_options options = chosen_options(&given, &pass_flags);
    hone_code_settings settings = chosen_settings(&given.frames);
    hone_format format = switch_value(given.text) ? HONE_TEXT : HONE_BITCODE;
    bool has_output = !switch_value(given.disable_output);
    if (has_output && !switch_value(given.force))
        refuse_bitcode_on_terminal(given.output, format);

    hone_context *context = open_context(thread_count(given.threads));
    hone_module *module = read_module(context, input, switch_value(given.disable_verify) ? HONE_SKIP_VERIFIER : 0);
    if (given.triple)
        require_success(context, hone_set_target(module, given.triple));
    require_success(context, hone_set_processor(module, given.cpu, given.features));
    require_success(context, hone_set_code_settings(module, &settings));
    if (switch_value(given.strip_debug))
        require_success(context, hone_strip_debug_info(module));
    require_success(context, hone_optimize(module, pipeline, &options));
    if (has_output)
        write_module(context, module, given.output, format);
    return EXIT_SUCCESS;
}
