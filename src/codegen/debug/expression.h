/* From DIExpressions to DWARF's own operations. */
#pragma once
#include "codegen/object/fragment.h"

typedef struct {
    const uint64_t *elements; /* Without the fragment, and without a last DW_OP_stack_value. */
    uint32_t count;
    bool is_stack_value;
    uint64_t fragment_offset, fragment_bits; /* 0 bits if it describes the whole. */
} Expression;

Expression read_expression(const Module *module, MetadataId id);

/* Returns false for an operation that DWARF has no way to say, such as DW_OP_LLVM_arg. */
bool put_operations(Expression expression, Buffer *out);

void put_constant_operation(uint64_t number, Buffer *out);
void put_piece(uint64_t bits, Buffer *out);
