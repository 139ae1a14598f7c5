/* What the files of the constant folder share. Each function gives NO_VALUE if it cannot fold. */
#pragma once
#include "ir/evaluate.h"
#include "ir/fold.h"

/* The most elements that are taken apart or put together in one fold. */
enum { FOLD_ELEMENT_LIMIT = 1024 };

typedef struct {
    Module *module;
    Arena *scratch;
    bool keeps_subnormals;
} Folder;

static inline const Constant *as_expression(const Module *module, Value value, Opcode opcode)
{
    const Constant *constant = constant_at(module, value);
    return constant->kind == CONSTANT_EXPRESSION && constant->opcode == opcode ? constant : NULL;
}

static inline TypeId constant_type(const Module *module, Value constant)
{
    return constant_at(module, constant)->type;
}

/* Folds an operation with a vector result one lane at a time, or once if all operands are splats or scalars. */
typedef Value FoldLane(const Folder *folder, const void *operation, TypeId type, IdSpan operands);
Value fold_each_lane(const Folder *folder, FoldLane *fold_lane, const void *operation, TypeId type, IdSpan operands);

Value fold_lanewise(const Folder *folder, LaneOperation operation, TypeId type, IdSpan operands);
Value fold_cast(const Folder *folder, Opcode opcode, Value operand, TypeId type);
Value fold_bitcast(const Folder *folder, Value operand, TypeId type);
Value fold_getelementptr(const Folder *folder, const Inst *shape, IdSpan operands);

/* A scalar operation on operands that are not all numbers: null, globals and expressions. */
Value fold_symbolic(const Folder *folder, const LaneOperation *operation, IdSpan operands);
