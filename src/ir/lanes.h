/* Where each lane of a vector comes from, through insertions and shuffles. */
#pragma once
#include "ir/function.h"

static inline uint32_t length_of_vector(const Function *function, Value vector)
{
    return (uint32_t)type_at(function->module, type_of(function, vector))->length;
}

/* A lane of `vector`; or, if the index is SCALAR_LANE, that scalar itself. */
typedef struct {
    Value vector;
    uint32_t index;
} Lane;

#define SCALAR_LANE UINT32_MAX

/* Steps back over a shuffle, insertion or extraction. Returns false if the lane is made where it is. */
bool step_back(const Function *function, Lane *lane);
Lane lane_of_shuffle(const Function *function, const Value *operands, uint32_t index);
uint32_t mask_element(Module *module, Value mask, uint32_t index);

/* The scalar that every lane holds, or NO_VALUE. */
Value splatted_scalar(const Function *function, Value vector);

/* Whether every lane, with none that is poison, is the first of the left operand. */
static inline bool is_splat_shuffle(const Function *function, Value value)
{
    return opcode_of(function, value) == OP_SHUFFLEVECTOR && is_zero(function->module, operand(function, value, 2));
}
