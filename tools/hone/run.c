/* hone run: runs a program. */
#include "command.h"
#include "flags.h"
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* So that the two streams keep their order when they go to the same place. */
static bool write_errors(void *state, const char *bytes, size_t size)
{
    return fflush(stdout) == 0 && write_to_stream(state, bytes, size);
}

/* Among the leading flags: later ones belong to the program. */
static bool asks_for_gpu(int count, char **arguments)
{
    for (int i = 0; i < count && arguments[i][0] == '-'; i++)
        if (strcmp(arguments[i] + 1 + (arguments[i][1] == '-'), "gpu") == 0)
            return true;
    return false;
}

static int interpret_program(hone_context *context, hone_module *module, int count, char **arguments,
                             bool allows_misaligned)
{
    hone_interpret_options options = {(const char *const *)arguments,
                                      (size_t)count,
                                      write_to_stream,
                                      write_errors,
                                      stdout,
                                      stderr,
                                      allows_misaligned};
    int exit_status;
    hone_status status = hone_interpret(module, &options, &exit_status);
    fflush(stdout);
    require_success(context, status);
    hone_module_free(module);
    hone_context_free(context);
    return exit_status;
}

/* Returns a file that holds the object. */
static int compile_to_memory(hone_context *context, hone_module *module, const PipelineFlags *given)
{
    int file = memfd_create("hone", 0);
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (!stream)
        die("cannot make a file in memory: %s", strerror(errno));
    require_success(context, hone_set_target(module, NULL));
    require_success(context, hone_optimize(module, chosen_pipeline(given, "default<O2>"), NULL));
    require_success(context, hone_compile_for_jit(module, &(hone_compile_options){.level = chosen_level(given)},
                                                  write_to_stream, stream));
    if (fflush(stream) != 0)
        die("cannot write a file in memory: %s", strerror(errno));
    return file;
}

/* This program is linked statically, for a quick start, so another one runs code that needs the system's libraries. */
static _Noreturn void start_loader(int object, bool is_profiled, int count, char **arguments)
{
    char *own_path = realpath("/proc/self/exe", NULL);
    if (!own_path)
        die("cannot find this program's own path: %s", strerror(errno));
    char **words = allocate((size_t)count + 4, sizeof *words);
    words[0] = formatted("%s/hone-run", dirname(own_path));
    words[1] = formatted("%d", object);
    words[2] = is_profiled ? "perf" : "plain";
    memcpy((void *)(words + 3), (void *)arguments, (size_t)count * sizeof *words);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execv(words[0], words);
    die("cannot run %s: %s", words[0], strerror(errno));
}

int run_command(int count, char **arguments)
{
    if (asks_for_gpu(count, arguments))
        return run_gpu_command(count, arguments);
    const char *interpret = NULL, *allow_misaligned = NULL, *perf = NULL;
    PipelineFlags pipeline = {0};
    const Flag flags[] = {
        PIPELINE_FLAGS(&pipeline),
        {"perf", NULL, "List its functions for perf", &perf},
        {"interpret", NULL, "Run it in the interpreter, which stops at undefined behaviour", &interpret},
        {"allow-misaligned", NULL, "There, let loads and stores be less aligned than they claim", &allow_misaligned},
    };
    CommandLine command = {
        .usage = "Usage: hone run [FLAGS] FILE [ARGUMENTS]\n\n"
                 "Compiles the module in memory, by default at -O2, runs its main, and exits with its status;\n"
                 "in the interpreter, with 3 at undefined behaviour. For GPU kernels, see `hone run --gpu --help`.",
        .flags = flags,
        .flag_count = sizeof flags / sizeof *flags,
        .stops_at_operand = true,
    };
    int operand_count = parse_flags(&command, count, arguments);
    if (operand_count == 0)
        die("run takes a module");
    if (switch_value(interpret) && (switch_value(perf) || chosen_pipeline(&pipeline, NULL)))
        die("the interpreter runs the module as it is, so it takes no -O level, -passes or -perf");
    if (!switch_value(interpret) && switch_value(allow_misaligned))
        die("-allow-misaligned needs -interpret");

    hone_context *context = open_context(0);
    hone_module *module = read_module(context, arguments[0], 0);
    if (switch_value(interpret))
        return interpret_program(context, module, operand_count, arguments, switch_value(allow_misaligned));
    start_loader(compile_to_memory(context, module, &pipeline), switch_value(perf), operand_count, arguments);
}
