/* Which atomic operations are one instruction, and what becomes of the others. */
#include "ir/cfg.h"
#include "target/gcn/gcn.h"
#include "target/gcn/prepare/lowerings.h"

Scope named_scope(const Function *function, Value inst)
{
    Text name = string_text(function->module, sync_scope_name(function->module, inst_at(function, inst)->sync_scope));
    if (text_starts_with(name, TEXT("singlethread")) || text_starts_with(name, TEXT("wavefront")))
        return SCOPE_WAVE;
    if (text_starts_with(name, TEXT("workgroup")))
        return SCOPE_WORKGROUP;
    return text_starts_with(name, TEXT("agent")) || text_starts_with(name, TEXT("cluster")) ? SCOPE_AGENT
                                                                                            : SCOPE_SYSTEM;
}

bool acquires(const Inst *inst)
{
    if (inst->opcode != OP_LOAD && inst->opcode != OP_ATOMICRMW && inst->opcode != OP_CMPXCHG &&
        inst->opcode != OP_FENCE)
        return false;
    return (inst->ordering >= ORDERING_ACQUIRE && inst->ordering != ORDERING_RELEASE) ||
           (inst->opcode == OP_CMPXCHG && inst->failure_ordering >= ORDERING_ACQUIRE);
}

/* ---- Flat pointers ---- */

static bool rules_out_private(const Function *function, Value atomic)
{
    const Module *module = function->module;
    MetadataId node = attachment_of(function, atomic, ATTACH_NOALIAS_ADDRSPACE);
    IdSpan bounds = node ? node_operands(metadata_at(module, node)) : NO_IDS;
    uint64_t low, high;
    for (uint32_t i = 0; i + 1 < bounds.count; i += 2)
        if (metadata_int(module, bounds.items[i], &low) && metadata_int(module, bounds.items[i + 1], &high) &&
            low <= GPU_PRIVATE && GPU_PRIVATE < high)
            return true;
    return false;
}

bool may_miss_private_memory(const Function *function, Value inst)
{
    return (opcode_of(function, inst) == OP_ATOMICRMW || opcode_of(function, inst) == OP_CMPXCHG) &&
           address_space_of(function, operand(function, inst, 0)) == GPU_FLAT &&
           type_bits(function->module, type_of(function, operand(function, inst, 1))) == 64 &&
           !rules_out_private(function, inst);
}

void add_private_path(Function *function, Value atomic, Arena *scratch)
{
    BlockId top = block_of(function, atomic), private_side = split_block_before(function, atomic, NO_STRING);
    BlockId flat_side = split_block_before(function, atomic, NO_STRING);
    BlockId join = split_block_before(function, next_inst(function, atomic), NO_STRING);
    IdSpan operands = span_copy(scratch, operands_of(function, atomic));
    Builder builder = plain_builder(function, terminator_of(function, top));
    Value is_private = build_intrinsic(&builder, INTRINSIC_AMDGCN_IS_PRIVATE, I1_TYPE, IDS(operands.items[0]));
    set_operands(function, terminator_of(function, top), IDS(is_private), IDS(private_side, flat_side));
    set_target(function, terminator_of(function, private_side), 0, join);

    position_before(&builder, terminator_of(function, private_side));
    *(Value *)operands.items =
        build_cast(&builder, OP_ADDRSPACECAST, operands.items[0], pointer_type(function->module, GPU_PRIVATE));
    Value twin = build(&builder, *inst_at(function, atomic), operands, NO_IDS);
    Value result = add_phi(function, join, type_of(function, atomic), NO_STRING);
    replace_all_uses(function, atomic, result);
    add_phi_entry(function, result, twin, private_side);
    add_phi_entry(function, result, atomic, flat_side);
}

/* ---- Legalization ---- */

/* Exchanges the whole word, and tries again for as long as only the bytes around the value were wrong. */
static Value lower_narrow_exchange(Legalizer *legalizer, Value inst)
{
    Builder *builder = &legalizer->builder;
    Module *module = legalizer->module;
    Inst shape = *inst_at(legalizer->function, inst);
    Value pointer = input(legalizer, inst, 0), expected = input(legalizer, inst, 1),
          desired = input(legalizer, inst, 2);
    TypeId type = value_type(legalizer, expected), result_type = shape.type;
    Value byte = binary_with(legalizer, OP_AND, convert(legalizer, OP_PTRTOINT, pointer, I32_TYPE), 3);
    pointer =
        build_gep(builder, 0, I8_TYPE, IDS(pointer, binary(legalizer, OP_SUB, number_like(legalizer, byte, 0), byte)));
    Value shift = binary_with(legalizer, OP_SHL, byte, 3);
    Value others =
        build_not(builder, binary(legalizer, OP_SHL,
                                  int_constant(module, I32_TYPE, low_bits(integer_width(module, type))), shift));
    expected = binary(legalizer, OP_SHL, resize(legalizer, expected, I32_TYPE, false), shift);
    desired = binary(legalizer, OP_SHL, resize(legalizer, desired, I32_TYPE, false), shift);

    Region loop = begin_loop(legalizer);
    Value guess = loop_variable(legalizer, loop, zero_constant(module, I32_TYPE));
    shape.type = struct_type(module, IDS(I32_TYPE, I1_TYPE), false);
    shape.alignment = alignment_from_bytes(4);
    expected = binary(legalizer, OP_OR, guess, expected);
    Value outcome = build(builder, shape, IDS(pointer, expected, binary(legalizer, OP_OR, guess, desired)), NO_IDS);
    Value found = build_extract_value(builder, outcome, 0), around = binary(legalizer, OP_AND, found, others);
    set_next_value(legalizer, guess, around);
    end_loop(legalizer, loop, compare(legalizer, ICMP_NE, around, guess));

    Value old = resize(legalizer, binary(legalizer, OP_LSHR, found, shift), type, false);
    Value result = build_insert_value(builder, poison_constant(module, result_type), old, 0);
    return build_insert_value(builder, result, build_extract_value(builder, outcome, 1), 1);
}

/* Nothing else can see a lane's private memory. */
static Value lower_private_exchange(Legalizer *legalizer, Value inst)
{
    Builder *builder = &legalizer->builder;
    Value pointer = input(legalizer, inst, 0), expected = input(legalizer, inst, 1);
    Alignment alignment = inst_at(legalizer->function, inst)->alignment;
    Value old = build_load(builder, value_type(legalizer, expected), pointer, alignment);
    Value matches = compare(legalizer, ICMP_EQ, old, expected);
    build_store(builder, choose(legalizer, matches, input(legalizer, inst, 2), old), pointer, alignment);
    Value result = build_insert_value(builder, poison_constant(legalizer->module, value_type(legalizer, inst)), old, 0);
    return build_insert_value(builder, result, matches, 1);
}

static bool promises(const Legalizer *legalizer, Value inst, const char *kind)
{
    StringId known = find_string(legalizer->module, text_from(kind));
    return known && attachment_of(legalizer->function, inst, known);
}

/* The bus to the host carries only exchanges and integer additions. Anything else needs a promise that the memory does
 * not lie beyond it, or gfx942's cache. */
static bool reaches_its_memory(const Legalizer *legalizer, Value inst)
{
    RmwOperation operation = inst_at(legalizer->function, inst)->rmw_operation;
    bool is_942 = gcn_processor(legalizer->compilation) == GFX942;
    return operation == RMW_XCHG || operation == RMW_ADD ||
           (is_942 && named_scope(legalizer->function, inst) != SCOPE_SYSTEM) ||
           promises(legalizer, inst, "amdgpu.no.fine.grained.memory") ||
           ((is_942 || operation != RMW_FADD) && promises(legalizer, inst, "amdgpu.no.remote.memory"));
}

static bool has_addition(const Legalizer *legalizer, Value inst, uint32_t space)
{
    GcnProcessor processor = gcn_processor(legalizer->compilation);
    if (value_type(legalizer, inst) != FLOAT_TYPE)
        return value_type(legalizer, inst) == DOUBLE_TYPE && processor >= GFX90A;
    /* gfx90a's flushes subnormals. */
    return space == GPU_LOCAL || processor == GFX942 ||
           (processor == GFX90A && space == GPU_GLOBAL && promises(legalizer, inst, "amdgpu.ignore.denormal.mode"));
}

Value gcn_lower_atomic(Legalizer *legalizer, Value inst)
{
    const Inst *atomic = inst_at(legalizer->function, inst);
    uint32_t space = address_space_of(legalizer->function, input(legalizer, inst, 0));
    TypeId type = value_type(legalizer, input(legalizer, inst, 1));
    bool is_narrow = type == I8_TYPE || type == I16_TYPE;
    if (atomic->opcode == OP_CMPXCHG)
        return space == GPU_PRIVATE ? lower_private_exchange(legalizer, inst)
               : is_narrow          ? lower_narrow_exchange(legalizer, inst)
                                    : NO_VALUE;
    if (is_narrow || space == GPU_PRIVATE || (space != GPU_LOCAL && !reaches_its_memory(legalizer, inst)))
        return expand_to_exchange_loop(legalizer, inst);
    return atomic->rmw_operation == RMW_FADD && has_addition(legalizer, inst, space) ? inst : NO_VALUE;
}
