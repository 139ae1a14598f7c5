#include "target/gcn/traits.h"
#include "analysis/alias.h"
#include "analysis/pointers.h"

Text function_setting(const Module *module, const Global *function, const char *key)
{
    return string_attribute(module, attributes_at(module, function->attributes, FUNCTION_PLACE), text_from(key));
}

bool has_setting(const Module *module, const Global *function, const char *key)
{
    return find_string_attribute(module, attributes_at(module, function->attributes, FUNCTION_PLACE), text_from(key));
}

Text denormal_setting(const Module *module, const Global *function, bool is_for_floats)
{
    bool is_own = is_for_floats && has_setting(module, function, "denormal-fp-math-f32");
    return function_setting(module, function, is_own ? "denormal-fp-math-f32" : "denormal-fp-math");
}

static Divergence divergence_of_intrinsic(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case NOT_INTRINSIC:
    case INTRINSIC_UNKNOWN:
    case INTRINSIC_AMDGCN_WORKITEM_ID_X:
    case INTRINSIC_AMDGCN_WORKITEM_ID_Y:
    case INTRINSIC_AMDGCN_WORKITEM_ID_Z:
    case INTRINSIC_AMDGCN_MBCNT_LO:
    case INTRINSIC_AMDGCN_MBCNT_HI:
    case INTRINSIC_AMDGCN_DS_BPERMUTE:
    case INTRINSIC_AMDGCN_DS_PERMUTE:
    case INTRINSIC_AMDGCN_DS_SWIZZLE:
    case INTRINSIC_AMDGCN_MOV_DPP:
    case INTRINSIC_AMDGCN_UPDATE_DPP:
    case INTRINSIC_AMDGCN_WRITELANE:
    case INTRINSIC_STACKSAVE:
    case INTRINSIC_MASKED_LOAD:
    case INTRINSIC_MASKED_GATHER:
    case INTRINSIC_MASKED_EXPANDLOAD: return ALWAYS_DIVERGENT;
    case INTRINSIC_AMDGCN_BALLOT:
    case INTRINSIC_AMDGCN_ICMP:
    case INTRINSIC_AMDGCN_FCMP:
    case INTRINSIC_AMDGCN_READFIRSTLANE:
    case INTRINSIC_AMDGCN_READLANE: return ALWAYS_UNIFORM;
    default: return AS_UNIFORM_AS_OPERANDS;
    }
}

Divergence gcn_divergence_of(const Function *function, Value value)
{
    switch (opcode_of(function, value)) {
    case OP_ARGUMENT:
        return is_gpu_kernel(function->global) || (function->global->calling_convention == CONVENTION_AMDGPU_VS &&
                                                   argument_has(function, value, ATTR_INREG))
                   ? ALWAYS_UNIFORM
                   : ALWAYS_DIVERGENT;
    case OP_ALLOCA: return is_static_alloca(function, value) ? AS_UNIFORM_AS_OPERANDS : ALWAYS_DIVERGENT;
    case OP_LOAD: {
        /* One private address is a different place in each lane, and a flat one may be private. */
        uint32_t space = address_space_of(function, operand(function, value, 0));
        return space == GPU_PRIVATE || space == GPU_FLAT ? ALWAYS_DIVERGENT : AS_UNIFORM_AS_OPERANDS;
    }
    case OP_CALL: return divergence_of_intrinsic(intrinsic_of(function, value));
    case OP_INVOKE:
    case OP_CALLBR:
    case OP_VA_ARG:
    case OP_CMPXCHG:
    case OP_ATOMICRMW: return ALWAYS_DIVERGENT;
    default: return AS_UNIFORM_AS_OPERANDS;
    }
}

uint32_t gcn_widest_access(uint32_t address_space, Alignment alignment)
{
    uint32_t aligned = (uint32_t)min_unsigned(alignment_bytes(alignment), 16);
    /* Wide accesses to local memory are fast only if aligned; the back end pairs the others. */
    return aligned < 4 || address_space == GPU_LOCAL ? aligned : 16;
}

/* ---- Costs. The only vectors that gain are pairs of halves. ---- */

VectorUnit gcn_vector_unit(const Function *function)
{
    (void)function;
    return (VectorUnit){.bits = 32, .register_count = 64, .max_interleave = 1};
}

uint32_t gcn_operation_cost(const VectorUnit *unit, const Operation *operation)
{
    enum { DIVISION_COST = 16 };
    Opcode opcode = operation->opcode;
    bool is_packed = operation->is_float && operation->bits == 16 &&
                     (opcode == OP_FADD || opcode == OP_FSUB || opcode == OP_FMUL || opcode == OP_PHI ||
                      operation->intrinsic == INTRINSIC_FMA || operation->intrinsic == INTRINSIC_FMULADD);
    if (is_packed || (operation->bits == 16 && (opcode == OP_LOAD || opcode == OP_STORE)))
        return registers_for(unit, operation->lanes, operation->bits);
    return operation->lanes *
           (opcode_has(opcode, TRAIT_DIVISION) || opcode == OP_FDIV || opcode == OP_FREM ? DIVISION_COST : 1);
}

/* A packed instruction takes either half of each operand for nothing. */
uint32_t gcn_move_cost(const VectorUnit *unit, const Move *move)
{
    switch (move->kind) {
    case MOVE_EXTRACT_FIRST:
    case MOVE_BROADCAST:
    case MOVE_REVERSE: return 0;
    case MOVE_INSERT:
    case MOVE_EXTRACT: return 1;
    case MOVE_MASKED_LOAD:
    case MOVE_MASKED_STORE: return move->lanes * BRANCHING_LANE_COST;
    default: return registers_for(unit, move->lanes, move->bits);
    }
}
