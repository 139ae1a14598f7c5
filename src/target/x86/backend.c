/* The steps that take a function from IR to x86-64 code. */
#include "target/x86/backend.h"
#include "codegen/allocate/allocate.h"
#include "codegen/driver.h"
#include "codegen/legalize/legalize.h"
#include "codegen/prepare/prepare.h"
#include "target/x86/emit/emit.h"
#include "target/x86/expand.h"
#include "target/x86/frame/frame.h"
#include "target/x86/legality.h"
#include "target/x86/vector.h"

static const BackendStep steps[] = {
    {"Read features and attributes", x86_set_up, 0},
    {"Reduce the strength of loops", reduce_loop_strength, 1},
    {"Prepare control flow", prepare_control_flow, 0},
    {"Add protectors and profiling", x86_instrument, 0},
    {"Prepare calls", x86_prepare_calls, 0},
    {"Find vector idioms", x86_find_vector_idioms, 1},
    {"Legalize", legalize, 0},
    {"Select instructions", select_instructions, 0},
    {"Reuse condition flags", x86_reuse_flags, 1},
    {"Plan the frame", x86_plan_frame, 0},
    {"Allocate registers", allocate_all_registers, 0},
    {"Expand and improve instructions", x86_expand, 0},
    {"Clear the upper halves of vectors", x86_clear_upper_halves, 0},
    {"Build the frame", x86_build_frame, 0},
    {"Lay out blocks", x86_lay_out_blocks, 0},
    {"Finish the frame", x86_finish_frame, 0},
    {"Emit", x86_emit, 0},
};

const Backend x86_backend = {
    .name = "x86-64",
    .data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    .feature_names = x86_feature_names,
    .steps = steps,
    .step_count = COUNT_OF(steps),
    .legality = &x86_legality,
    .selection = &x86_selection,
    .format = &x86_object_format,
    .print_inst = x86_dump_inst,
    .print_register = x86_dump_register,
};
