/* One run of a GPU kernel, as both the interpreter and the emulator take it. */
#pragma once
#include "ir/gpu_kernel.h"

typedef enum { ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL } ArgumentKind;

typedef struct {
    ArgumentKind kind;
    uint8_t *bytes;     /* A buffer's are updated. Local memory has only a size. */
    uint8_t *undefined; /* If given, the interpreter sets here the bits of a buffer that could have been otherwise. */
    size_t size;
} LaunchArgument;

typedef struct {
    Text kernel;
    uint32_t grid[3]; /* In workgroups. */
    uint32_t block[3];
    uint32_t dynamic_local_size;
    const LaunchArgument *arguments;
    uint32_t argument_count;
    uint64_t step_limit;
} Launch;

enum { WAVE_SIZE = 64, LOCAL_MEMORY_SIZE = 1 << 16, DISPATCH_PACKET_SIZE = 64 };

static inline uint32_t workgroup_size(const Launch *launch)
{
    return launch->block[0] * launch->block[1] * launch->block[2];
}

static inline uint64_t workgroup_count(const Launch *launch)
{
    return (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
}

/* One coordinate of the item at `index` in a box of the given size, x varying fastest. */
static inline uint32_t coordinate_in(const uint32_t size[3], uint64_t index, uint32_t dimension)
{
    for (uint32_t i = 0; i < dimension; i++)
        index /= size[i];
    return (uint32_t)(index % size[dimension]);
}

/* These fail with FAILURE_USAGE if the launch does not suit the kernel. A `required` size of zeros is none. */
void check_launch(const Launch *launch, uint32_t parameter_count, uint32_t largest, const uint32_t required[3]);
void check_launch_argument(const Launch *launch, uint32_t index, ArgumentKind kind, uint64_t size);

void fill_hidden_arguments(const Launch *launch, uint8_t hidden[HIDDEN_SIZE]);
void fill_dispatch_packet(const Launch *launch, uint8_t packet[DISPATCH_PACKET_SIZE]);

/* Runs the kernel's IR. Fails with FAILURE_UNDEFINED at undefined behaviour. */
void interpret_kernel(Module *module, const Launch *launch);
