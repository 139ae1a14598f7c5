/* hone run --gpu: runs a kernel on the emulator, or its IR in the interpreter. */
#include "command.h"
#include "flags.h"
#include "kernel_arguments.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "Usage: hone run --gpu CODE_OBJECT [--kernel NAME] --grid X,Y,Z --block X,Y,Z [ARGUMENTS]\n"
    "       hone run --gpu --interpret MODULE ...\n\n"
    "Runs a kernel for an AMD GPU. Exits with 3 at a missing wait, a hazard, an access out of bounds, a register\n"
    "that is not declared, or undefined behaviour. An argument is one of:\n\n"
    "  i32:5  f32:1,0.5  i32:1+u8:2,3      a value; the types are i8 to i64, u8 to u64, and f16 to f64\n"
    "  buffer:f32:0/64                     a buffer of 64 zeros\n"
    "  buffer:i32:-9..9/64                 of 64 random numbers\n"
    "  buffer:@FILE                        of a file's bytes\n"
    "  local:256                           256 bytes of local memory";

static void parse_size(const char *flag_name, const char *value, uint32_t size[3])
{
    char *rest = keep_until_exit(strdup(value));
    for (int i = 0; i < 3; i++)
        size[i] = rest ? (uint32_t)number_value(flag_name, strsep(&rest, ","), 1, UINT32_MAX) : 1;
    if (rest)
        die("-%s takes at most three numbers", flag_name);
}

static void save_bytes(const char *prefix, size_t index, const char *suffix, const void *bytes, size_t size)
{
    write_file(keep_until_exit(formatted("%s%zu%s", prefix, index, suffix)), bytes, size);
}

static void save_buffer(const char *prefix, size_t index, const hone_kernel_argument *buffer)
{
    save_bytes(prefix, index, "", buffer->bytes, buffer->size);
    if (buffer->undefined)
        save_bytes(prefix, index, ".undefined", buffer->undefined, buffer->size);
}

static void emulate(hone_context *context, const char *path, const hone_launch *launch, bool reports_counts)
{
    Input input = read_input(path);
    hone_instruction_counts counts;
    require_success(context, hone_emulate_kernel(context, input.name, input.bytes, input.size, launch, &counts));
    if (reports_counts)
        printf("%" PRIu64 " instructions: %" PRIu64 " vector, %" PRIu64 " memory, %" PRIu64 " waits, %" PRIu64
               " nops; %" PRIu64 " reached\n",
               counts.all, counts.vector, counts.memory, counts.waits, counts.nops, counts.reached);
}

int run_gpu_command(int count, char **arguments)
{
    const char *gpu = NULL, *interpret = NULL, *kernel = NULL, *grid = "1", *block = "1", *local = "0", *seed = "0";
    const char *save = NULL, *counts = NULL, *limit = "1000000000";
    const Flag flags[] = {
        {"gpu", NULL, NULL, &gpu},
        {"interpret", NULL, "Run the kernel's IR instead", &interpret},
        {"kernel", "NAME", "Needed if there are several", &kernel},
        {"grid", "X,Y,Z", "The number of workgroups", &grid},
        {"block", "X,Y,Z", "The work-items in each", &block},
        {"local", "BYTES", "Local memory for arrays of no fixed size", &local},
        {"seed", "N", "For random numbers in buffers", &seed},
        {"save", "PREFIX", "Write buffer N to the file PREFIXN, instead of printing it", &save},
        {"count", NULL, "Print how many instructions the emulator ran", &counts},
        {"limit", "N", "Give up after N instructions; by default 10^9, and 0 for never", &limit},
    };
    CommandLine command = {.usage = USAGE, .flags = flags, .flag_count = sizeof flags / sizeof *flags};
    int operand_count = parse_flags(&command, count, arguments);
    if (operand_count == 0)
        die("run --gpu takes a code object, or --interpret and a module");

    size_t argument_count = (size_t)operand_count - 1;
    hone_kernel_argument *values = allocate(argument_count, sizeof *values);
    const ElementType **types = (const ElementType **)allocate(argument_count, sizeof(ElementType *));
    uint64_t first_seed = (uint64_t)number_value("seed", seed, 0, UINT32_MAX) << 16;
    for (size_t i = 0; i < argument_count; i++) {
        values[i] = parse_kernel_argument(arguments[i + 1], first_seed + i, &types[i]);
        if (values[i].kind == HONE_BUFFER_ARGUMENT && switch_value(interpret))
            values[i].undefined = allocate(values[i].size, 1);
    }
    hone_launch launch = {.kernel = kernel,
                          .dynamic_local_size = (uint32_t)number_value("local", local, 0, INT32_MAX),
                          .arguments = values,
                          .argument_count = argument_count,
                          .step_limit = (uint64_t)number_value("limit", limit, 0, INT64_MAX)};
    parse_size("grid", grid, launch.grid);
    parse_size("block", block, launch.block);

    hone_context *context = open_context(1);
    if (switch_value(interpret))
        require_success(context, hone_interpret_kernel(read_module(context, arguments[0], 0), &launch));
    else
        emulate(context, arguments[0], &launch, switch_value(counts));
    for (size_t i = 0; i < argument_count; i++)
        if (values[i].kind == HONE_BUFFER_ARGUMENT && save) {
            save_buffer(save, i, &values[i]);
        } else if (values[i].kind == HONE_BUFFER_ARGUMENT) {
            printf("buffer %zu:", i);
            print_elements(&values[i], types[i]);
            putchar('\n');
        }
    return EXIT_SUCCESS;
}
