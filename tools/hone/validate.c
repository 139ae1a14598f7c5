/* hone validate: tests whether each function of one module refines its original in another. */
#include "command.h"
#include "flags.h"
#include <stdio.h>
#include <stdlib.h>

int validate_command(int count, char **arguments)
{
    const char *function = NULL, *each_alone = NULL, *seed = "0", *runs = NULL;
    const Flag flags[] = {
        {"function", "NAME", "Check only this function", &function},
        {"each-alone", NULL, "For function passes: callees are unknown, and local functions are checked directly",
         &each_alone},
        {"seed", "N", "Draw other inputs", &seed},
        {"runs", "N", "Run each function about N times, not 192", &runs},
    };
    CommandLine command = {
        .usage =
            "Usage: hone validate [FLAGS] BEFORE AFTER\n\nRuns each function of both modules on generated inputs, and "
            "exits with 2 if one of AFTER does\nsomething that its original could not.",
        .flags = flags,
        .flag_count = sizeof flags / sizeof *flags,
    };
    if (parse_flags(&command, count, arguments) != 2)
        die("validate takes two modules: BEFORE and AFTER");
    hone_validate_options options = {
        .function = function,
        .each_alone = switch_value(each_alone),
        .seed = (uint64_t)number_value("seed", seed, 0, INT64_MAX),
        .runs = runs ? (uint32_t)number_value("runs", runs, 1, INT32_MAX / 4) : 0,
    };
    hone_context *context = open_context(1);
    hone_module *before = read_module(context, arguments[0], 0), *after = read_module(context, arguments[1], 0);
    hone_status status = hone_validate(before, after, &options, write_to_stream, stdout);
    if (status != HONE_REFUTED)
        require_success(context, status);
    hone_module_free(before);
    hone_module_free(after);
    hone_context_free(context);
    return status == HONE_REFUTED ? EXIT_REFUTED : EXIT_SUCCESS;
}
