/* What both vectorizers know of a scalar instruction: whether it has a vector form, what that costs, how to make it. */
#pragma once
#include "analysis/target.h"
#include "ir/builder.h"

enum { MAX_LANES = 64, MAX_WIDENED_OPERANDS = 4 };

/* Integers of up to 64 bits, pointers, and floating point up to double. */
bool is_lane_type(const Module *module, TypeId type);

/* Whether a vector of the type lies in memory as an array of it does. */
bool packs_like_array(Module *module, TypeId type);

/* Arithmetic, casts, comparisons, select, freeze and lanewise intrinsics, all on lane types. */
bool has_vector_form(const Function *function, Value inst);

/* The same, if the scalar may remain or be made into several vectors. Two freezes of one value may differ. */
static inline bool has_repeatable_vector_form(const Function *function, Value inst)
{
    return opcode_of(function, inst) != OP_FREEZE && has_vector_form(function, inst);
}

/* All operands but a call's callee. */
static inline uint32_t value_operand_count(const Function *function, Value inst)
{
    return inst_at(function, inst)->operand_count - (opcode_of(function, inst) == OP_CALL);
}

/* Whether the operand stays scalar in the vector form, and so must be the same for all lanes. */
bool is_scalar_operand(const Function *function, Value inst, uint32_t index);

/* The operation of `inst` on other operands, with a result of `type`, and with these flags. */
Value build_like(Builder *builder, Value inst, TypeId type, Flags flags, IdSpan operands);

/* The metadata of a scalar access that holds for a vector access which does the same. */
AttachmentsId access_tags(const Function *function, Value access);

/* Shuffles of one vector. The first takes lanes `first`, `first + stride` and so on. */
Value build_lanes(Builder *builder, Value vector, uint32_t first, int32_t stride, uint32_t count);
Value build_permutation(Builder *builder, Value vector, IdSpan mask);

static inline uint32_t lane_count(const Function *function, Value vector)
{
    return (uint32_t)element_count(function->module, type_of(function, vector));
}

/* ---- Costs ---- */

typedef struct {
    Function *function;
    VectorUnit unit;
    uint32_t mask_bits; /* The width that a vector's booleans are taken to have. */
} Costs;

Costs costs_for(Function *function);

/* The width that the type takes in a register. */
uint32_t lane_bits(const Costs *costs, TypeId type);

OperandShape shape_of_constant(const Module *module, Value value);
Operation plain_operation(const Costs *costs, Opcode opcode, TypeId type, uint32_t lanes);
Operation operation_on_lanes(const Costs *costs, Value inst, uint32_t lanes);

uint32_t operation_cost(const Costs *costs, Operation operation);
uint32_t scalar_cost_of(const Costs *costs, Value inst);
uint32_t move_cost(const Costs *costs, MoveKind kind, TypeId type, uint32_t lanes);
uint32_t interleave_cost(const Costs *costs, TypeId type, uint32_t lanes, uint32_t stride);
uint32_t resize_cost(const Costs *costs, TypeId from, TypeId to, uint32_t lanes);
