#include "target/target.h"
#include "target/gcn/traits.h"
#include "target/x86/costs.h"

static bool x86_is_legal_address(int64_t scale, int64_t offset)
{
    return offset == (int32_t)offset && (scale == 0 || scale == 1 || scale == 2 || scale == 4 || scale == 8);
}

static VectorUnit no_vectors(const Function *function)
{
    (void)function;
    return (VectorUnit){.register_count = 16, .max_interleave = 1};
}

static VectorUnit common_vectors(const Function *function)
{
    if (has_function_attribute(function->module, function->global, ATTR_NOIMPLICITFLOAT))
        return no_vectors(function);
    return (VectorUnit){.bits = 128, .register_count = 16, .max_interleave = 2};
}

static uint32_t plain_operation_cost(const VectorUnit *unit, const Operation *operation)
{
    enum { DIVISION_COST = 4 };
    if (opcode_has(operation->opcode, TRAIT_DIVISION) || operation->opcode == OP_FREM)
        return operation->lanes * DIVISION_COST;
    return registers_for(unit, operation->lanes, (uint32_t)max_unsigned(operation->bits, operation->source_bits));
}

static uint32_t plain_move_cost(const VectorUnit *unit, const Move *move)
{
    uint32_t registers = registers_for(unit, move->lanes, move->bits);
    switch (move->kind) {
    case MOVE_INSERT:
    case MOVE_EXTRACT:
    case MOVE_EXTRACT_FIRST:
    case MOVE_BROADCAST: return 1;
    case MOVE_INTERLEAVE: return registers * (move->stride - 1);
    case MOVE_MASKED_LOAD:
    case MOVE_MASKED_STORE: return move->lanes * BRANCHING_LANE_COST;
    default: return registers;
    }
}

static bool is_plain_address(int64_t scale, int64_t offset)
{
    return scale == 0 ? offset >= 0 && offset < 4096 : scale == 1 && offset == 0;
}

static const Target x86_64 = {
    .name = "x86-64",
    .has_lookup_tables = true,
    .has_c_library = true,
    .loop_buffer_size = 28,
    .vector_unit = x86_vector_unit,
    .operation_cost = x86_operation_cost,
    .move_cost = x86_move_cost,
    .is_legal_address = x86_is_legal_address,
};

static const Target gpu = {
    .name = "gpu",
    .has_divergent_branches = true,
    .vector_unit = no_vectors,
    .operation_cost = plain_operation_cost,
    .move_cost = plain_move_cost,
    .is_legal_address = is_plain_address,
};

static const Target gcn = {
    .name = "gcn",
    .has_divergent_branches = true,
    .vector_unit = gcn_vector_unit,
    .operation_cost = gcn_operation_cost,
    .move_cost = gcn_move_cost,
    .is_legal_address = is_plain_address,
    .divergence_of = gcn_divergence_of,
    .widest_access = gcn_widest_access,
    .has_flat_addresses = true,
    .overlapping_address_spaces = ~(1u << GPU_REGION | 1u << GPU_LOCAL | 1u << GPU_PRIVATE),
    .constant_address_space = GPU_CONSTANT,
    .hot_unroll_size = 600,
    .inline_bonus_percent = 1000,
    .private_array_inline_bonus = 20000,
    .private_array_unroll_size = 2700,
};

static const Target generic = {
    .name = "generic",
    .has_lookup_tables = true,
    .has_c_library = true,
    .vector_unit = no_vectors,
    .operation_cost = plain_operation_cost,
    .move_cost = plain_move_cost,
    .is_legal_address = is_plain_address,
};

/* For machines that always have 128-bit vectors, and for a module that names no machine. */
static const Target generic_with_vectors = {
    .name = "generic",
    .has_lookup_tables = true,
    .has_c_library = true,
    .vector_unit = common_vectors,
    .operation_cost = plain_operation_cost,
    .move_cost = plain_move_cost,
    .is_legal_address = is_plain_address,
};

const Target *target_for_triple(Text triple)
{
    static const char *const gpus[] = {"r600", "nvptx", "spir", "dxil"};
    if (text_starts_with(triple, TEXT("amdgcn")))
        return &gcn;
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        if (text_starts_with(triple, text_from(gpus[i])))
            return &gpu;
    if (triple.length == 0 || text_starts_with(triple, TEXT("aarch64")) || text_starts_with(triple, TEXT("arm64")))
        return &generic_with_vectors;
    return text_starts_with(triple, TEXT("x86_64")) || text_starts_with(triple, TEXT("amd64")) ? &x86_64 : &generic;
}
