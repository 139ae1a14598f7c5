/* A kernel in the interpreter. Each work-item has its own frames, and runs alone until it needs the others: at a
 * barrier, at an operation across lanes, and, if the module has any of the latter, at the top of each loop. */
#pragma once
#include "interpret/gpu/launch.h"
#include "interpret/machine.h"

typedef enum { ITEM_READY, ITEM_WAITING, ITEM_DONE } ItemState;

typedef struct {
    ItemState state;
    Frame *frame; /* NULL until it starts. */
    IdVec stack;
} WorkItem;

/* Blocks in an order in which lanes that went different ways meet again: edges go forward, but for those back to a
 * loop's header, and each loop lies together. */
typedef struct {
    uint32_t *places;    /* By block. */
    uint64_t *loop_ends; /* By header: a position after all of the loop's. */
} BlockOrder;

typedef struct {
    const Launch *launch;
    const Global *kernel;
    KernelArguments layout;
    bool crosses_lanes;
    BlockOrder *orders; /* By the function's serial. */

    Cell argument_segment, dispatch_packet, dynamic_local;
    Cell *pointers; /* By argument, for buffers and local memory. */
    IdVec local_objects;

    uint64_t workgroup;
    WorkItem *items;
    uint32_t current;
} GpuRun;

static inline GpuRun *gpu_run_of(const Machine *machine)
{
    return machine->host_state;
}

bool is_cross_lane_intrinsic(Intrinsic intrinsic);

/* For the lanes in `active`, which all wait at one call. `items` is the wave's first. */
void exchange_across_lanes(Machine *machine, const WorkItem *items, uint64_t active);

/* Returns false if it does not know the intrinsic. */
bool call_gpu_intrinsic(Machine *machine, const Call *call);
