/* The parts of an AMDHSA code object, versions 5 and 6, that its writer and the emulator's loader share. */
#pragma once
#include "ir/gpu_kernel.h"

enum { AMDHSA_OS_ABI = 64, AMDGPU_METADATA_NOTE = 32, KERNEL_CODE_ALIGNMENT = 256 };
enum { LARGEST_SCRATCH = (1 << 17) - 16 }; /* In bytes for each lane. */

/* A mode that a machine may run in, and that code may depend on. */
typedef enum __attribute__((packed)) { FEATURE_UNSUPPORTED, FEATURE_ANY, FEATURE_OFF, FEATURE_ON } FeatureSetting;

typedef struct {
    FeatureSetting xnack; /* A page fault repeats a run of memory instructions. */
    FeatureSetting ecc;
} TargetFeatures;

/* The header's flags hold the processor's number in a byte, and then two bits for each setting. */
enum { ELF_XNACK_SHIFT = 8, ELF_ECC_SHIFT = 10 };

enum {
    R_AMDGPU_ABS64 = 3,
    R_AMDGPU_REL32 = 4,
    R_AMDGPU_REL64 = 5,
    R_AMDGPU_ABS32 = 6,
    R_AMDGPU_GOTPCREL32_LO = 8,
    R_AMDGPU_GOTPCREL32_HI = 9,
    R_AMDGPU_REL32_LO = 10,
    R_AMDGPU_REL32_HI = 11,
    R_AMDGPU_RELATIVE64 = 13,
};

/* The symbol NAME.kd. Counts of register blocks are less one. */
typedef struct {
    uint32_t local_bytes, scratch_bytes, argument_bytes, : 32;
    int64_t code_distance;
    uint32_t : 32, : 32, : 32, : 32, : 32;
    uint32_t first_accumulator_block : 6, : 26;
    uint32_t vgpr_blocks : 6, sgpr_blocks : 4, : 2, float_mode : 8, : 1, has_dx10_clamp : 1, : 1, is_ieee : 1, : 8;
    uint32_t has_scratch : 1, user_sgpr_count : 5, : 1, group_ids : 3, has_group_info : 1, last_dimension : 2, : 19;
    uint32_t user_inputs : 7, : 4, has_dynamic_stack : 1, : 4, preloaded_arguments : 16, : 32;
} KernelDescriptor;

_Static_assert(sizeof(KernelDescriptor) == 64, "the hardware reads 64 bytes");

/* In float_mode, below which lie the rounding modes: two bits for floats, and two for halves and doubles. */
enum { FLOAT_DENORMALS_SHIFT = 4, OTHER_DENORMALS_SHIFT = 6, KEEPS_DENORMAL_INPUTS = 1, KEEPS_DENORMAL_RESULTS = 2 };

typedef struct {
    const char *kind;
    uint32_t offset, size;
    const char *absence; /* For an optional one: the attribute of a kernel that does not need it. */
} HiddenArgument;

enum { HIDDEN_PRINTF_BUFFER = 72 };

static const HiddenArgument HIDDEN_ARGUMENTS[] = {
    {"hidden_block_count_x", HIDDEN_BLOCK_COUNTS, 4, NULL},
    {"hidden_block_count_y", HIDDEN_BLOCK_COUNTS + 4, 4, NULL},
    {"hidden_block_count_z", HIDDEN_BLOCK_COUNTS + 8, 4, NULL},
    {"hidden_group_size_x", HIDDEN_GROUP_SIZES, 2, NULL},
    {"hidden_group_size_y", HIDDEN_GROUP_SIZES + 2, 2, NULL},
    {"hidden_group_size_z", HIDDEN_GROUP_SIZES + 4, 2, NULL},
    {"hidden_remainder_x", HIDDEN_REMAINDERS, 2, NULL},
    {"hidden_remainder_y", HIDDEN_REMAINDERS + 2, 2, NULL},
    {"hidden_remainder_z", HIDDEN_REMAINDERS + 4, 2, NULL},
    {"hidden_global_offset_x", HIDDEN_GLOBAL_OFFSETS, 8, NULL},
    {"hidden_global_offset_y", HIDDEN_GLOBAL_OFFSETS + 8, 8, NULL},
    {"hidden_global_offset_z", HIDDEN_GLOBAL_OFFSETS + 16, 8, NULL},
    {"hidden_grid_dims", HIDDEN_DIMENSIONS, 2, NULL},
    {"hidden_printf_buffer", HIDDEN_PRINTF_BUFFER, 8, "amdgpu-no-implicitarg-ptr"},
    {"hidden_hostcall_buffer", 80, 8, "amdgpu-no-hostcall-ptr"},
    {"hidden_multigrid_sync_arg", 88, 8, "amdgpu-no-multigrid-sync-arg"},
    {"hidden_heap_v1", 96, 8, "amdgpu-no-heap-ptr"},
    {"hidden_default_queue", 104, 8, "amdgpu-no-default-queue"},
    {"hidden_completion_action", 112, 8, "amdgpu-no-completion-action"},
    {"hidden_dynamic_lds_size", HIDDEN_DYNAMIC_LOCAL_SIZE, 4, NULL},
    {"hidden_queue_ptr", 200, 8, "amdgpu-no-queue-ptr"},
};
