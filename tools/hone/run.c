/* hone run: runs a program. */
#include "command.h"
#include "flags.h"
#include <stdio.h>
#include <string.h>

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

int run_command(int count, char **arguments)
{
    if (asks_for_gpu(count, arguments))
        return run_gpu_command(count, arguments);
    const char *interpret = NULL, *allow_misaligned = NULL;
    const Flag flags[] = {
        {"interpret", NULL, "Run it in the interpreter, which stops at undefined behaviour", &interpret},
        {"allow-misaligned", NULL, "Let loads and stores be less aligned than they claim", &allow_misaligned},
    };
    CommandLine command = {
        .usage = "Usage: hone run --interpret FILE [ARGUMENTS]\n\nRuns the module's main, and exits with its status, "
                 "or with 3 at undefined behaviour.\n`hone run --gpu --help` tells how to run a GPU kernel.",
        .flags = flags,
        .flag_count = sizeof flags / sizeof *flags,
        .stops_at_operand = true,
    };
    int operand_count = parse_flags(&command, count, arguments);
    if (operand_count == 0 || !switch_value(interpret))
        die("run takes --interpret and a module");

    hone_context *context = open_context(0);
    hone_module *module = read_module(context, arguments[0], 0);
    hone_interpret_options options = {
        (const char *const *)arguments, (size_t)operand_count, write_to_stream, write_errors, stdout, stderr,
        switch_value(allow_misaligned)};
    int exit_status;
    hone_status status = hone_interpret(module, &options, &exit_status);
    fflush(stdout);
    require_success(context, status);
    hone_module_free(module);
    hone_context_free(context);
    return exit_status;
}
