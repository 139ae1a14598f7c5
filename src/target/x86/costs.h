/* What operations cost on x86-64, from SSE2 to AVX2. */
#pragma once
#include "analysis/target.h"

VectorUnit x86_vector_unit(const Function *function);
uint32_t x86_operation_cost(const VectorUnit *unit, const Operation *operation);
uint32_t x86_move_cost(const VectorUnit *unit, const Move *move);
