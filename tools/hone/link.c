/* hone link: joins modules into one. */
#include "command.h"
#include "flags.h"
#include <stdlib.h>

int link_command(int count, char **arguments)
{
    const char *text = NULL, *output = "-", *threads = NULL, *internalize = NULL, *only_needed = NULL;
    const Flag flags[] = {
        {"internalize", NULL, "Give internal linkage to what comes from files after the first", &internalize},
        {"only-needed", NULL, "From files after the first, take only what is used", &only_needed},
        {"S", NULL, "Write text, not bitcode", &text},
        {"o", "FILE", "Write there, not to standard output", &output},
        {"j", "N", "Use N threads, not one for each core", &threads},
    };
    CommandLine command = {
        .usage = "Usage: hone link [FLAGS] FILE...\n\nJoins modules of LLVM IR, given as text or bitcode, into one.",
        .flags = flags,
        .flag_count = sizeof flags / sizeof *flags,
    };
    uint32_t input_count = (uint32_t)parse_flags(&command, count, arguments);
    if (input_count == 0)
        die("link needs at least one input file");
    hone_format format = switch_value(text) ? HONE_TEXT : HONE_BITCODE;
    unsigned link_flags = (switch_value(internalize) ? HONE_LINK_INTERNALIZE : 0) |
                          (switch_value(only_needed) ? HONE_LINK_ONLY_NEEDED : 0);
    refuse_bitcode_on_terminal(output, format);

    hone_context *context = open_context(thread_count(threads));
    hone_module **modules = allocate(input_count, sizeof(hone_module *)), *linked;
    for (uint32_t i = 0; i < input_count; i++)
        modules[i] = read_module(context, arguments[i], 0);
    require_success(context, hone_link(context, modules, input_count, link_flags, &linked));
    keep_until_exit(linked);
    write_module(context, linked, output, format);
    return EXIT_SUCCESS;
}
