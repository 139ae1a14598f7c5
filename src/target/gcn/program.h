/* A function as real instructions in their final order, and the steps that finish it. Those add only instructions that
 * need no register, so they work on this flat form and not on the machine IR. */
#pragma once
#include "codegen/backend.h"
#include "target/gcn/code_object.h"
#include "target/gcn/isa.h"

/* What the literal of an instruction with a symbol holds. Distances are from the end of the last s_getpc_b64. */
typedef enum __attribute__((packed)) {
    GCN_DISTANCE_LOW,
    GCN_DISTANCE_HIGH,
    GCN_GOT_DISTANCE_LOW,
    GCN_GOT_DISTANCE_HIGH,
} GcnSymbolUse;

/* The `immediate` of a branch is a label, and a branch may stand anywhere. A call is s_swappc_b64, a return
 * s_setpc_b64. An s_waitcnt, as for a fence, stays as far as anything can be pending. */
typedef struct {
    GcnInst inst;
    Reference symbol; /* A global or a name, if any. Then inst.literal is the addend. */
    GcnSymbolUse symbol_use;
    uint32_t label; /* If nonzero, this item is no instruction but the place of that label. */
} GcnItem;

/* What arrives in SGPRs, from s0 up in this order. The first seven are the descriptor's bits. */
enum {
    GCN_INPUT_SCRATCH_DESCRIPTOR = 1 << 0, /* Four registers; the next five take two, and the rest one. */
    GCN_INPUT_DISPATCH_POINTER = 1 << 1,
    GCN_INPUT_QUEUE_POINTER = 1 << 2,
    GCN_INPUT_ARGUMENT_POINTER = 1 << 3,
    GCN_INPUT_DISPATCH_ID = 1 << 4,
    GCN_INPUT_FLAT_SCRATCH = 1 << 5,
    GCN_INPUT_SCRATCH_SIZE = 1 << 6,
    GCN_INPUT_GROUP_X = 1 << 7,
    GCN_INPUT_GROUP_Y = 1 << 8,
    GCN_INPUT_GROUP_Z = 1 << 9,
    GCN_INPUT_WAVE_OFFSET = 1 << 10, /* Not on gfx942. */
};

/* The first register of `input`, given all that a kernel asks for. */
static inline uint32_t gcn_input_register(uint32_t inputs, uint32_t input)
{
    uint32_t earlier = inputs & (input - 1);
    return (uint32_t)(__builtin_popcount(earlier) + __builtin_popcount(earlier & (GCN_INPUT_SCRATCH_SIZE - 1))) +
           2 * (earlier & GCN_INPUT_SCRATCH_DESCRIPTOR);
}

/* What a function needs for itself. Its callees' needs are added when the module is written. */
typedef struct {
    uint32_t frame_bytes; /* For each lane. */
    bool has_dynamic_stack;
    uint32_t sgpr_spills, vgpr_spills;

    /* Of a kernel. */
    uint32_t inputs;
    uint32_t last_dimension; /* Of the work-item ids that it reads: 0, 1 or 2. */
    uint32_t local_bytes;
    uint32_t hidden_words; /* A bit for each eight bytes of the hidden arguments that it may read. */
} GcnNeeds;

typedef struct {
    GcnProcessor processor;
    TargetFeatures features;
    bool is_entry; /* A kernel or shader, which no function calls. */
    Vec(GcnItem) items;
    uint32_t label_count; /* One more than the largest label. Block ids will do as labels. */
    GcnNeeds needs;
} GcnProgram;

static inline bool gcn_may_replay(const GcnProgram *program)
{
    return program->features.xnack != FEATURE_OFF;
}

static inline void gcn_add_inst(Arena *arena, GcnProgram *program, GcnInst inst)
{
    vec_push(arena, &program->items, (GcnItem){.inst = inst});
}

static inline void gcn_add_label(Arena *arena, GcnProgram *program, uint32_t label)
{
    vec_push(arena, &program->items, (GcnItem){.label = label});
}

/* In this order. Each instruction must have its form already: see gcn_choose_form. */
void gcn_insert_waits(GcnProgram *program, Arena *arena);
void gcn_avoid_hazards(GcnProgram *program, Arena *arena);
void gcn_relax_branches(GcnProgram *program, Arena *arena);
void gcn_emit(Compilation *compilation, const GcnProgram *program);

extern const struct ObjectFormat gcn_object_format;

/* From two lists such as "+xnack,-sramecc". The last word on a feature counts, and the command's come last. */
TargetFeatures gcn_read_features(GcnProcessor processor, Text of_function, Text of_command);

/* How many waves fit on a SIMD, as far as registers decide. */
uint32_t gcn_occupancy(GcnProcessor processor, uint32_t vgprs, uint32_t sgprs);
