/* What the IR says of an AMD GPU kernel: where its arguments lie, and how large its workgroups may be. The back end and
 * the interpreter must agree on both. */
#pragma once
#include "ir/function.h"

enum { CONVENTION_AMDGPU_KERNEL = 91 };
enum { GPU_FLAT, GPU_GLOBAL, GPU_REGION, GPU_LOCAL, GPU_CONSTANT, GPU_PRIVATE };
enum { GPU_LARGEST_WORKGROUP = 1024 };

/* The hidden arguments, which follow the explicit ones. */
enum {
    HIDDEN_BLOCK_COUNTS = 0,    /* 3 x u32 */
    HIDDEN_GROUP_SIZES = 12,    /* 3 x u16 */
    HIDDEN_REMAINDERS = 18,     /* 3 x u16 */
    HIDDEN_GLOBAL_OFFSETS = 40, /* 3 x u64 */
    HIDDEN_DIMENSIONS = 64,     /* u16 */
    HIDDEN_DYNAMIC_LOCAL_SIZE = 120,
    HIDDEN_SIZE = 256,
    HIDDEN_ALIGNMENT = 8,
};

typedef struct {
    TypeId type; /* For a `byref` parameter, what it points at, which lies in the segment itself. */
    uint32_t offset, size;
    bool is_by_reference;
} KernelArgument;

typedef struct {
    const KernelArgument *items;
    uint32_t count;
    uint32_t explicit_size, hidden_offset, alignment;
} KernelArguments;

static inline bool is_gpu_kernel(const Global *global)
{
    return global->kind == GLOBAL_FUNCTION && global->calling_convention == CONVENTION_AMDGPU_KERNEL;
}

KernelArguments lay_out_kernel_arguments(Module *module, const Global *kernel, Arena *arena);

/* From !reqd_work_group_size. Returns false if there is none. */
bool required_workgroup_size(Module *module, const Global *kernel, uint32_t size[3]);

/* In work-items, from "amdgpu-flat-work-group-size". */
uint32_t largest_workgroup(const Module *module, const Global *function);
