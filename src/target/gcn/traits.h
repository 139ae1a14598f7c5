/* What the optimizer and the back end both know of AMD GPUs. */
#pragma once
#include "analysis/target.h"
#include "ir/gpu_kernel.h"

enum { CONVENTION_AMDGPU_VS = 87 };

static inline uint32_t address_space_of(const Function *function, Value pointer)
{
    return type_at(function->module, scalar_type(function->module, type_of(function, pointer)))->address_space;
}

Divergence gcn_divergence_of(const Function *function, Value value);
uint32_t gcn_widest_access(uint32_t address_space, Alignment alignment);
VectorUnit gcn_vector_unit(const Function *function);
uint32_t gcn_operation_cost(const VectorUnit *unit, const Operation *operation);
uint32_t gcn_move_cost(const VectorUnit *unit, const Move *move);
