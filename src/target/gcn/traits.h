/* What the optimizer and the back end both know of AMD GPUs. */
#pragma once
#include "analysis/target.h"
#include "ir/gpu_kernel.h"

enum { CONVENTION_AMDGPU_VS = 87 };

/* The setting of a kernel that the device enqueues: the name of the variable in which the runtime describes it. */
#define RUNTIME_HANDLE_KEY "runtime-handle"

static inline uint32_t address_space_of(const Function *function, Value pointer)
{
    return type_at(function->module, scalar_type(function->module, type_of(function, pointer)))->address_space;
}

static inline bool is_local_variable(const Module *module, const Global *global)
{
    return global->kind == GLOBAL_VARIABLE &&
           type_at(module, constant_at(module, global->value)->type)->address_space == GPU_LOCAL;
}

/* A string attribute of a function; empty if it has none. */
Text function_setting(const Module *module, const Global *function, const char *key);
bool has_setting(const Module *module, const Global *function, const char *key);

/* "RESULTS" or "RESULTS,INPUTS", for floats or else for halves and doubles. Empty stands for "ieee". */
Text denormal_setting(const Module *module, const Global *function, bool is_for_floats);

Divergence gcn_divergence_of(const Function *function, Value value);
uint32_t gcn_widest_access(uint32_t address_space, Alignment alignment);
VectorUnit gcn_vector_unit(const Function *function);
uint32_t gcn_operation_cost(const VectorUnit *unit, const Operation *operation);
uint32_t gcn_move_cost(const VectorUnit *unit, const Move *move);
