/* The pipeline. Steps that LLVM has too carry its titles. */
#include "target/gcn/backend.h"
#include "codegen/dump.h"
#include "codegen/legalize/legalize.h"
#include "codegen/select.h"
#include "target/gcn/machine/code.h"
#include <stdlib.h>

/* ---- Setting up ---- */

static Text setting_or(const Compilation *compilation, const char *key, Text otherwise)
{
    Text value = function_setting(compilation->module, compilation->function->global, key);
    return value.length ? value : otherwise;
}

/* All the waves of a workgroup must fit on the four SIMDs of one compute unit. */
static uint32_t vgpr_limit(const Compilation *compilation, GcnProcessor processor)
{
    enum { SIMD_COUNT = 4, FEWEST_VGPRS = 24 };
    const Global *global = compilation->function->global;
    uint32_t waves =
        (largest_workgroup(compilation->module, global) + SIMD_COUNT * GCN_LANES - 1) / (SIMD_COUNT * GCN_LANES);
    waves = (uint32_t)max_unsigned(waves,
                                   strtoul(setting_or(compilation, "amdgpu-waves-per-eu", TEXT("1")).bytes, NULL, 10));
    uint32_t limit = MOST_VGPRS;
    while (limit > FEWEST_VGPRS && gcn_occupancy(processor, limit, 0) < waves)
        limit -= 4;
    uint64_t asked = strtoul(setting_or(compilation, "amdgpu-num-vgpr", TEXT("256")).bytes, NULL, 10);
    return (uint32_t)min_unsigned(limit, max_unsigned(asked, FEWEST_VGPRS));
}

static void set_up(Compilation *compilation)
{
    const Global *global = compilation->function->global;
    Text name = setting_or(compilation, "target-cpu",
                           compilation->options->cpu.length ? compilation->options->cpu : TEXT("gfx900"));
    GcnProcessor processor = gcn_find_processor(name);
    if (processor == GCN_PROCESSOR_COUNT)
        refuse(compilation, NO_VALUE, "for the processor '" TEXT_FORMAT "'; it knows gfx900, gfx906, gfx90a and gfx942",
               TEXT_ARGUMENT(name));
    bool is_entry = is_gpu_kernel(global) || global->calling_convention == CONVENTION_AMDGPU_VS;
    if (!is_entry && global->calling_convention > CONVENTION_COLD)
        refuse(compilation, NO_VALUE, "calling convention %u", global->calling_convention);
    GcnState *state = compilation->target_state = arena_zeroed(compilation->arena, 1, sizeof(GcnState));
    state->program = (GcnProgram){.processor = processor, .is_entry = is_entry};
    state->program.features = gcn_read_features(
        processor, function_setting(compilation->module, global, "target-features"), compilation->options->features);
    state->vgpr_limit = vgpr_limit(compilation, processor);
    state->given_value_count = compilation->function->value_count;
    if (is_gpu_kernel(global))
        state->arguments = lay_out_kernel_arguments(compilation->module, global, compilation->arena);
}

static void select_code(Compilation *compilation)
{
    MFunction *machine = compilation->machine = new_machine_function(compilation->arena, compilation->function);
    machine->classes[SGPRS] = (RegisterClass){0, GCN_SGPR_COUNT, .most_alignment = 4};
    machine->classes[VGPRS] = (RegisterClass){
        GCN_VGPR, MOST_VGPRS, .most_alignment = gcn_processors[gcn_processor(compilation)].has_accumulators ? 2 : 1};
    select_instructions(compilation);
}

/* ---- Steps that are one call ---- */

#define STEP(name, call)                       \
    static void name(Compilation *compilation) \
    {                                          \
        call;                                  \
    }

STEP(lower_switches, run_lower_switch(compilation->pass))
STEP(infer_address_spaces, run_infer_address_spaces(compilation->pass))
STEP(vectorize_accesses, run_load_store_vectorizer(compilation->pass))
STEP(sink_code, run_sink(compilation->pass))
STEP(fix_irreducible, run_fix_irreducible(compilation->pass))
STEP(find_dominators, get_dominators(compilation->pass->analyses))
STEP(find_post_dominators, get_post_dominators(compilation->pass->analyses))
STEP(find_loops, get_loops(compilation->pass->analyses))
STEP(find_uniformity,
     gcn_state(compilation)->uniformity = compute_uniformity(compilation->pass->analyses, compilation->arena))
STEP(insert_waits, gcn_insert_waits(&gcn_state(compilation)->program, compilation->arena))
STEP(avoid_hazards, gcn_avoid_hazards(&gcn_state(compilation)->program, compilation->arena))
STEP(relax_branches, gcn_relax_branches(&gcn_state(compilation)->program, compilation->arena))
STEP(emit_code, gcn_emit(compilation, &gcn_state(compilation)->program))

static const BackendStep steps[] = {
    {"Read the function's processor and limits", set_up, 0},
    {"Lower SwitchInst's to branches", lower_switches, 0},
    {"Infer address spaces", infer_address_spaces, 1},
    {"AMDGPU Promote Alloca", gcn_promote_allocas, 1},
    {"Prepare calls and allocas", gcn_prepare_calls, 0},
    {"Lower uses of LDS variables", gcn_lay_out_local_memory, 0},
    {"Split GEPs to a variadic base and a constant offset for better CSE", gcn_split_addresses, 2},
    {"Straight line strength reduction", gcn_reduce_strides, 2},
    {"GPU Load and Store Vectorizer", vectorize_accesses, 2},
    {"Pack the phis of packed arithmetic", gcn_pack_phis, 1},
    {"Legalize", legalize, 0},
    {"Share and hoist expanded arithmetic", gcn_hoist_invariants, 2},
    {"Code sinking", sink_code, 1},
    {"Dominator Tree Construction", find_dominators, 0},
    {"Natural Loop Information", find_loops, 0},
    {"Convert irreducible control-flow into natural loops", fix_irreducible, 0},
    {"Structurize control flow", gcn_structurize, 0},
    {"Dominator Tree Construction", find_dominators, 0},
    {"Post-Dominator Tree Construction", find_post_dominators, 0},
    {"Natural Loop Information", find_loops, 0},
    {"Uniformity Analysis", find_uniformity, 0},
    {"SI Lower i1 Copies", gcn_lower_mask_phis, 0},
    {"Choose register banks", gcn_assign_banks, 0},
    {"Select instructions", select_code, 0},
    {"SI Fold Operands", gcn_fold, 0},
    {"SI Load Store Optimizer", gcn_merge_accesses, 1},
    {"Join the phis of tuples", gcn_join_tuple_phis, 2},
    {"SI Fold Operands", gcn_fold, 2},
    {"Fuse instructions and select fields by SDWA", gcn_combine, 2},
    {"Fit operands to encodings", gcn_fit_operands, 0},
    {"Machine Instruction Scheduler", gcn_schedule, 1},
    {"Assign VCC", gcn_assign_vcc, 1},
    {"Allocate VGPRs", gcn_allocate_vgprs, 0},
    {"SI Lower control flow pseudo instructions", gcn_mask_lanes, 0},
    {"Allocate SGPRs", gcn_allocate_sgprs, 0},
    {"Lay out the frame", gcn_lay_out_frame, 0},
    {"Post-RA pseudo instruction expansion pass", gcn_expand, 0},
    {"SI insert wait instructions", insert_waits, 0},
    {"Post RA hazard recognizer", avoid_hazards, 0},
    {"Branch relaxation pass", relax_branches, 0},
    {"AMDGPU Assembly Printer", emit_code, 0},
};

static const OptionalStep optional_steps[] = {
    {"amdgpu-scalar-ir-passes", gcn_split_addresses},
    {"amdgpu-scalar-ir-passes", gcn_reduce_strides},
    {"amdgpu-scalar-ir-passes", gcn_hoist_invariants},
    {"amdgpu-load-store-vectorizer", vectorize_accesses},
    {"amdgpu-sdwa-peephole", gcn_combine},
};

/* ---- Dumps ---- */

static void print_inst(const Compilation *compilation, const MInst *inst, Buffer *out)
{
    static const char *const pseudo_names[] = {
        "constant", "frame_address", "symbol_address",       "move",
        "call",     "return",        "branch_on_comparison", "branch_on_any_lane",
        "if",       "loop",          "branch_on_exec"};
    put_string(out, is_real(inst->opcode) ? info_of(inst)->name : pseudo_names[inst->opcode - P_CONSTANT]);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        put_string(out, i ? ", " : " ");
        dump_operand(compilation, inst->operands[i], out);
        if (inst->operands[i].modifiers)
            put_format(out, "{%#x}", inst->operands[i].modifiers);
    }
    if (inst->wide_immediate)
        put_format(out, " #%#llx", (unsigned long long)inst->wide_immediate);
    put_string(out, inst->form & FORM_IS_INVERTED ? " inverted " : inst->reference.kind ? " " : "");
    dump_reference(compilation, inst->reference, out);
}

static void print_register(Register first, uint32_t units, Buffer *out)
{
    if (first == GCN_OFF)
        put_string(out, "off");
    else if (gcn_is_inline_constant(first))
        put_signed(out, (int32_t)gcn_constant_bits(first, 0, GCN_B32));
    else
        gcn_print_registers(out, (GcnRange){first, (uint16_t)units});
}

const Backend gcn_backend = {
    .name = "gcn",
    .data_layout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
                   "-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256"
                   "-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
    .prepare_module = gcn_prepare_module,
    .feature_names = gcn_feature_names,
    .steps = steps,
    .step_count = COUNT_OF(steps),
    .optional_steps = optional_steps,
    .optional_step_count = COUNT_OF(optional_steps),
    .legality = &gcn_legality,
    .selection = &gcn_selection,
    .format = &gcn_object_format,
    .print_inst = print_inst,
    .print_register = print_register,
};
