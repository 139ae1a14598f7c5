/* What a function takes of the machine: noted as it is emitted, and summed over its callees once all are. */
#pragma once
#include "codegen/object/object.h"
#include "target/gcn/program.h"

typedef struct {
    uint32_t vgprs, agprs, sgprs, special_sgprs;
    uint32_t scratch_bytes;
    bool has_dynamic_stack;
    bool calls_unknown; /* Or recurses. Then any function of the module may run. */
} Resources;

/* CompiledFunction.target_data */
typedef struct {
    GcnProcessor processor;
    TargetFeatures features;
    GcnNeeds needs;
    Resources resources;
    Vec(const Global *) callees;
} FunctionSummary;

static inline FunctionSummary *summary_of(const CompiledFunction *compiled)
{
    return compiled->target_data;
}

FunctionSummary *summarize_function(const Compilation *compilation, const GcnProgram *program);

/* Makes each function's resources cover those of all that it may call. */
void add_resources_of_callees(Object *object);

/* What the metadata declares: AGPRs follow the VGPRs in one file, and special SGPRs the others. */
uint32_t declared_vgprs(const FunctionSummary *summary);
uint32_t declared_sgprs(const FunctionSummary *summary);
