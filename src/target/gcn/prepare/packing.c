/* Packed arithmetic works on two halves in a register, or on two floats in an aligned pair. A phi has a register for
 * each element, which would take such pairs apart on every trip round a loop, so those phis get wider elements. */
#include "target/gcn/gcn.h"

bool is_packed_arithmetic(const Compilation *compilation, Value value)
{
    const Function *function = compilation->function;
    Opcode opcode = opcode_of(function, value);
    Intrinsic intrinsic = intrinsic_of(function, value);
    if (opcode != OP_FADD && opcode != OP_FSUB && opcode != OP_FMUL && intrinsic != INTRINSIC_FMA &&
        intrinsic != INTRINSIC_FMULADD)
        return false;
    const Type *type = type_at(compilation->module, type_of(function, value));
    return type->kind == TYPE_VECTOR && type->length % 2 == 0 &&
           (type->element == HALF_TYPE ||
            (type->element == FLOAT_TYPE && gcn_exists_on(GCN_V_PK_FMA_F32, gcn_processor(compilation))));
}

static Value cast_before(Function *function, Value before, Value value, TypeId type)
{
    if (opcode_of(function, value) == OP_BITCAST && type_of(function, operand(function, value, 0)) == type)
        return operand(function, value, 0);
    Builder builder = plain_builder(function, before);
    return build_cast(&builder, OP_BITCAST, value, type);
}

static void widen_elements(Function *function, Value phi)
{
    Module *module = function->module;
    TypeId type = type_of(function, phi);
    TypeId wide = vector_type(module, scalar_type(module, type) == HALF_TYPE ? I32_TYPE : I64_TYPE,
                              (uint32_t)element_count(module, type) / 2, false);
    Value packed = add_phi(function, block_of(function, phi), wide, NO_STRING);
    for (uint32_t i = 0; i < operands_of(function, phi).count; i++) {
        BlockId from = phi_blocks(function, phi).items[i];
        add_phi_entry(function, packed,
                      cast_before(function, terminator_of(function, from), operand(function, phi, i), wide), from);
    }
    replace_and_erase(function, phi,
                      cast_before(function, first_non_phi(function, block_of(function, phi)), packed, type));
}

void gcn_pack_phis(Compilation *compilation)
{
    Function *function = compilation->function;
    BitSet is_packed = bitset_new(compilation->scratch, function->value_count);
    IdVec packed = {0};
    for_each_block (block, function)
        for_each_phi (phi, function, block) {
            IdSpan inputs = operands_of(function, phi);
            TypeId type = type_of(function, phi);
            bool meets_packed = scalar_type(compilation->module, type) == HALF_TYPE && type != HALF_TYPE &&
                                element_count(compilation->module, type) % 2 == 0;
            for_each (input, &inputs)
                meets_packed |= is_packed_arithmetic(compilation, *input);
            if (is_vector_type(compilation->module, type))
                for_each_use (use, function, phi)
                    meets_packed |= is_packed_arithmetic(compilation, user_of(function, use));
            if (meets_packed && bitset_add(&is_packed, phi))
                vec_push(compilation->scratch, &packed, phi);
        }
    for (uint32_t i = 0; i < packed.count; i++)
        for_each_use (use, function, packed.items[i])
            if (opcode_of(function, user_of(function, use)) == OP_PHI && bitset_add(&is_packed, user_of(function, use)))
                vec_push(compilation->scratch, &packed, user_of(function, use));
    for_each (phi, &packed)
        widen_elements(function, *phi);
}
