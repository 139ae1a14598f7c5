/* What a runtime does before a kernel starts: it checks the launch, and describes it to the kernel. */
#include "interpret/gpu/launch.h"

#include <inttypes.h>

void check_launch(const Launch *launch, uint32_t parameter_count, uint32_t largest, const uint32_t required[3])
{
    uint64_t size = 1, count = 1;
    for (uint32_t i = 0; i < 3; i++) {
        if (launch->grid[i] == 0 || launch->block[i] == 0 ||
            (uint64_t)launch->grid[i] * launch->block[i] > UINT32_MAX ||
            __builtin_mul_overflow(count, launch->grid[i], &count))
            fail(FAILURE_USAGE, "the grid is empty or too large");
        if (required[i] && required[i] != launch->block[i])
            fail(FAILURE_USAGE, "the kernel requires workgroups of %u,%u,%u", required[0], required[1], required[2]);
        size *= min_unsigned(launch->block[i], GPU_LARGEST_WORKGROUP + 1);
    }
    largest = (uint32_t)min_unsigned(largest, GPU_LARGEST_WORKGROUP);
    if (size > largest)
        fail(FAILURE_USAGE, "the kernel takes workgroups of at most %u work-items", largest);
    if (launch->argument_count != parameter_count)
        fail(FAILURE_USAGE, "the kernel takes %u arguments, not %u", parameter_count, launch->argument_count);
}

void check_launch_argument(const Launch *launch, uint32_t index, ArgumentKind kind, uint64_t size)
{
    static const char *const NAMES[] = {"a value", "a buffer", "local memory"};
    const LaunchArgument *argument = &launch->arguments[index];
    if (argument->kind != kind)
        fail(FAILURE_USAGE, "argument %u must be %s, not %s", index, NAMES[kind], NAMES[argument->kind]);
    if (kind == ARGUMENT_VALUE && argument->size != size)
        fail(FAILURE_USAGE, "argument %u must have %" PRIu64 " bytes, not %zu", index, size, argument->size);
    if (argument->size > (kind == ARGUMENT_LOCAL ? LOCAL_MEMORY_SIZE : UINT32_MAX))
        fail(FAILURE_USAGE, "argument %u is too large", index);
}

static void store_number(uint8_t *bytes, uint32_t offset, uint64_t number, uint32_t size)
{
    memcpy(bytes + offset, &number, size);
}

static uint32_t dimension_count(const Launch *launch)
{
    return launch->grid[2] * launch->block[2] > 1 ? 3 : launch->grid[1] * launch->block[1] > 1 ? 2 : 1;
}

void fill_hidden_arguments(const Launch *launch, uint8_t hidden[HIDDEN_SIZE])
{
    memset(hidden, 0, HIDDEN_SIZE);
    for (uint32_t i = 0; i < 3; i++) {
        store_number(hidden, HIDDEN_BLOCK_COUNTS + 4 * i, launch->grid[i], 4);
        store_number(hidden, HIDDEN_GROUP_SIZES + 2 * i, launch->block[i], 2);
    }
    store_number(hidden, HIDDEN_DIMENSIONS, dimension_count(launch), 2);
    store_number(hidden, HIDDEN_DYNAMIC_LOCAL_SIZE, launch->dynamic_local_size, 4);
}

void fill_dispatch_packet(const Launch *launch, uint8_t packet[DISPATCH_PACKET_SIZE])
{
    enum { SETUP = 2, GROUP_SIZES = 4, GRID_SIZES = 12 };
    memset(packet, 0, DISPATCH_PACKET_SIZE);
    store_number(packet, SETUP, dimension_count(launch), 2);
    for (uint32_t i = 0; i < 3; i++) {
        store_number(packet, GROUP_SIZES + 2 * i, launch->block[i], 2);
        store_number(packet, GRID_SIZES + 4 * i, (uint64_t)launch->grid[i] * launch->block[i], 4);
    }
}
