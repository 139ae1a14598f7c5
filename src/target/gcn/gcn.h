/* What the steps of the GCN back end share, and the steps themselves. backend.c puts them in order. */
#pragma once
#include "analysis/uniformity.h"
#include "codegen/backend.h"
#include "target/gcn/program.h"
#include "target/gcn/traits.h"

enum { STACK_ALIGNMENT = 16, MOST_VGPRS = GCN_AGPR - GCN_VGPR };

/* What a function is given besides its arguments. */
typedef enum {
    INPUT_DISPATCH_POINTER,
    INPUT_QUEUE_POINTER,
    INPUT_ARGUMENT_POINTER, /* Outside a kernel, it points at the hidden arguments. */
    INPUT_DISPATCH_ID,
    INPUT_GROUP_X,
    INPUT_GROUP_Y,
    INPUT_GROUP_Z,
    INPUT_ITEM_X,
    INPUT_ITEM_Y,
    INPUT_ITEM_Z,
    INPUT_COUNT
} Input;

typedef struct {
    Intrinsic intrinsic;
    const char *absence; /* The attribute of a function that does not need it. */
} InputInfo;

extern const InputInfo gcn_inputs[INPUT_COUNT];

/* Where a value is computed. A boolean is always a mask in SGPRs: all ones or all zeros in the scalar bank, and
 * otherwise right only for the active lanes. */
typedef enum __attribute__((packed)) {
    BANK_SCALAR,
    BANK_BROADCAST, /* By the vector unit, but from scalars alone, so that any active lane can be read back. */
    BANK_VECTOR,
} Bank;

typedef struct {
    GcnProgram program;
    uint32_t vgpr_limit; /* What its workgroups leave it. */
    KernelArguments arguments;
    uint32_t given_value_count; /* The values below it came with the input. */
    Map local_addresses;        /* From a variable in LDS to its address + 1. */

    Uniformity uniformity;
    Bank *banks;        /* By Value. */
    BitSet overwriters; /* The instructions that may write what a scalar load has read. */

    /* From selection on. */
    VReg inputs[INPUT_COUNT], return_address, undefined_word;
    Map constants[2][2]; /* The recipes, by class and units, from bits + 1. */
    VReg all_ones[2];    /* By class: the one pair whose key would be 0. */
    bool has_calls, has_flat_scratch, knows_extent_slot;
    uint32_t extent_slot;                  /* The frame object that says how far dynamic allocas reach. */
    uint32_t incoming_bytes, callee_frame; /* The frame object at which a callee's frame starts. */

    /* From allocation on. */
    uint32_t waves;       /* For each SIMD, as far as its VGPRs allow. */
    IdVec lane_registers; /* The VGPRs that hold spilled SGPRs. */
    uint32_t first_saved_lane;
    /* If they are too few, the last two are temporaries, and the lanes from this one on lie in the frame. */
    uint32_t lanes_in_registers, overflow_offset;
} GcnState;

static inline GcnState *gcn_state(const Compilation *compilation)
{
    return compilation->target_state;
}

static inline GcnProcessor gcn_processor(const Compilation *compilation)
{
    return gcn_state(compilation)->program.processor;
}

static inline Bank bank_of(const Compilation *compilation, Value value)
{
    return is_local(value) ? gcn_state(compilation)->banks[value] : BANK_SCALAR;
}

/* ---- On the IR ---- */

void gcn_prepare_module(Pass *pass, const CodegenOptions *options);
void gcn_lay_out_local_memory(Compilation *compilation);
void gcn_promote_allocas(Compilation *compilation);
void gcn_prepare_calls(Compilation *compilation);
void gcn_split_addresses(Compilation *compilation);
void gcn_reduce_strides(Compilation *compilation);
void gcn_pack_phis(Compilation *compilation);
void gcn_hoist_invariants(Compilation *compilation);
void gcn_structurize(Compilation *compilation);
void gcn_lower_mask_phis(Compilation *compilation);
void gcn_assign_banks(Compilation *compilation);

typedef enum { SCOPE_WAVE, SCOPE_WORKGROUP, SCOPE_AGENT, SCOPE_SYSTEM } Scope;

Scope named_scope(const Function *function, Value inst);
bool acquires(const Inst *inst);

/* A flat atomic of 64 bits does nothing in private memory, so one that may point there needs a path of its own. */
bool may_miss_private_memory(const Function *function, Value inst);
void add_private_path(Function *function, Value atomic, Arena *scratch);

/* Whether it is a vector operation that is selected two elements at a time. */
bool is_packed_arithmetic(const Compilation *compilation, Value value);
extern const struct Legality gcn_legality;
extern const struct SelectionRules gcn_selection;

/* ---- On machine code ---- */

void gcn_fold(Compilation *compilation);
void gcn_join_tuple_phis(Compilation *compilation);
void gcn_combine(Compilation *compilation);
void gcn_merge_accesses(Compilation *compilation);
void gcn_fit_operands(Compilation *compilation);
void gcn_schedule(Compilation *compilation);
void gcn_assign_vcc(Compilation *compilation);
void gcn_allocate_vgprs(Compilation *compilation);
void gcn_mask_lanes(Compilation *compilation);
void gcn_allocate_sgprs(Compilation *compilation);
void gcn_lay_out_frame(Compilation *compilation);
void gcn_expand(Compilation *compilation);
