#include "ir/builder.h"

static bool may_simplify(Opcode opcode)
{
    return opcode_has(opcode, TRAIT_PURE) || opcode == OP_CALL;
}

Value build(Builder *builder, Inst shape, IdSpan operands, IdSpan blocks)
{
    Function *function = builder->function;
    Value inst = new_inst(function, shape, operands, blocks);
    place_inst(function, inst, builder->block, builder->before);
    if (builder->location)
        set_location(function, inst, builder->location);
    Value simpler =
        builder->simplify && may_simplify(shape.opcode) ? builder->simplify(builder->state, inst) : NO_VALUE;
    if (!simpler)
        return inst;
    erase_inst(function, inst);
    return simpler;
}

static Value build_plain(Builder *builder, Opcode opcode, TypeId type, IdSpan operands)
{
    return build(builder, (Inst){.opcode = opcode, .type = type}, operands, NO_IDS);
}

static Value index_constant(const Builder *builder, uint32_t index)
{
    return int_constant(builder->function->module, I32_TYPE, index);
}

Value build_binary(Builder *builder, Opcode opcode, Flags flags, Value left, Value right)
{
    Inst shape = {.opcode = opcode, .flags = flags, .type = type_of(builder->function, left)};
    return build(builder, shape, IDS(left, right), NO_IDS);
}

Value build_not(Builder *builder, Value value)
{
    return build_binary(builder, OP_XOR, 0, value,
                        signed_constant(builder->function->module, type_of(builder->function, value), -1));
}

Value build_compare(Builder *builder, Predicate predicate, Value left, Value right)
{
    Inst shape = {
        .opcode = predicate >= ICMP_EQ ? OP_ICMP : OP_FCMP,
        .predicate = predicate,
        .type = type_shaped_like(builder->function->module, type_of(builder->function, left), I1_TYPE),
    };
    return build(builder, shape, IDS(left, right), NO_IDS);
}

Value build_select(Builder *builder, Value condition, Value if_true, Value if_false)
{
    return build_plain(builder, OP_SELECT, type_of(builder->function, if_true), IDS(condition, if_true, if_false));
}

Value build_freeze(Builder *builder, Value value)
{
    return build_plain(builder, OP_FREEZE, type_of(builder->function, value), IDS(value));
}

Value build_cast(Builder *builder, Opcode opcode, Value value, TypeId type)
{
    return type_of(builder->function, value) == type ? value : build_plain(builder, opcode, type, IDS(value));
}

Value build_resize(Builder *builder, Value integer, TypeId type, bool is_signed)
{
    const Module *module = builder->function->module;
    bool narrows = integer_width(module, type) < integer_width(module, type_of(builder->function, integer));
    return build_cast(builder, narrows ? OP_TRUNC : is_signed ? OP_SEXT : OP_ZEXT, integer, type);
}

Value build_gep(Builder *builder, Flags flags, TypeId element, IdSpan pointer_and_indices)
{
    const Function *function = builder->function;
    TypeId type = type_of(function, pointer_and_indices.items[0]);
    for (uint32_t i = 1; i < pointer_and_indices.count && !is_vector_type(function->module, type); i++)
        type = type_shaped_like(function->module, type_of(function, pointer_and_indices.items[i]), type);
    Inst shape = {.opcode = OP_GEP, .flags = flags, .type = type, .element_type = element};
    return build(builder, shape, pointer_and_indices, NO_IDS);
}

Value build_byte_offset(Builder *builder, Flags flags, Value pointer, int64_t offset)
{
    if (offset == 0)
        return pointer;
    Module *module = builder->function->module;
    Value bytes = signed_constant(module, index_type(module, type_of(builder->function, pointer)), offset);
    return build_gep(builder, flags, I8_TYPE, IDS(pointer, bytes));
}

Value build_extract_value(Builder *builder, Value aggregate, uint32_t index)
{
    TypeId type = element_type(builder->function->module, type_of(builder->function, aggregate), index);
    return build_plain(builder, OP_EXTRACTVALUE, type, IDS(aggregate, index_constant(builder, index)));
}

Value build_insert_value(Builder *builder, Value aggregate, Value member, uint32_t index)
{
    return build_plain(builder, OP_INSERTVALUE, type_of(builder->function, aggregate),
                       IDS(aggregate, member, index_constant(builder, index)));
}

Value build_extract_element(Builder *builder, Value vector, uint32_t index)
{
    Module *module = builder->function->module;
    return build_plain(builder, OP_EXTRACTELEMENT, scalar_type(module, type_of(builder->function, vector)),
                       IDS(vector, int_constant(module, I64_TYPE, index)));
}

Value build_insert_element(Builder *builder, Value vector, Value element, uint32_t index)
{
    return build_plain(builder, OP_INSERTELEMENT, type_of(builder->function, vector),
                       IDS(vector, element, int_constant(builder->function->module, I64_TYPE, index)));
}

static Value build_shuffle_by(Builder *builder, Value left, Value right, Value mask)
{
    const Function *function = builder->function;
    TypeId element = scalar_type(function->module, type_of(function, left));
    return build_plain(builder, OP_SHUFFLEVECTOR, type_shaped_like(function->module, type_of(function, mask), element),
                       IDS(left, right, mask));
}

Value build_shuffle(Builder *builder, Value left, Value right, IdSpan mask)
{
    Module *module = builder->function->module;
    Value lanes[mask.count];
    for (uint32_t i = 0; i < mask.count; i++)
        lanes[i] =
            mask.items[i] == POISON_LANE ? poison_constant(module, I32_TYPE) : index_constant(builder, mask.items[i]);
    TypeId mask_type = vector_type(module, I32_TYPE, mask.count, false);
    return build_shuffle_by(builder, left, right, aggregate_constant(module, mask_type, (IdSpan){lanes, mask.count}));
}

Value build_splat(Builder *builder, Value element, uint32_t length)
{
    Module *module = builder->function->module;
    TypeId type = vector_type(module, type_of(builder->function, element), length, false);
    if (is_constant(element))
        return splat_constant(module, type, element);
    Value poison = poison_constant(module, type), first = build_insert_element(builder, poison, element, 0);
    return build_shuffle_by(builder, first, poison,
                            zero_constant(module, vector_type(module, I32_TYPE, length, false)));
}

Value build_alloca(Builder *builder, TypeId type, Alignment alignment)
{
    Module *module = builder->function->module;
    Inst shape = {
        .opcode = OP_ALLOCA,
        .alignment = alignment,
        .type = pointer_type(module, module->layout.alloca_address_space),
        .element_type = type,
    };
    return build(builder, shape, IDS(index_constant(builder, 1)), NO_IDS);
}

Value build_load(Builder *builder, TypeId type, Value pointer, Alignment alignment)
{
    return build(builder, (Inst){.opcode = OP_LOAD, .alignment = alignment, .type = type}, IDS(pointer), NO_IDS);
}

Value build_store(Builder *builder, Value value, Value pointer, Alignment alignment)
{
    return build(builder, (Inst){.opcode = OP_STORE, .alignment = alignment, .type = VOID_TYPE}, IDS(value, pointer),
                 NO_IDS);
}

Value build_call(Builder *builder, const Global *callee, IdSpan arguments)
{
    Module *module = builder->function->module;
    Value operands[arguments.count + 1];
    copy_bytes(operands, arguments.items, arguments.count * sizeof *operands);
    operands[arguments.count] = callee->value;
    Signature signature = {.type = callee->value_type, .calling_convention = callee->calling_convention};
    Inst shape = {
        .opcode = OP_CALL,
        .type = type_at(module, callee->value_type)->result,
        .signature = intern_signature(module, signature, NULL),
    };
    return build(builder, shape, (IdSpan){operands, arguments.count + 1}, NO_IDS);
}

Value build_intrinsic(Builder *builder, Intrinsic intrinsic, TypeId result, IdSpan arguments)
{
    TypeId type = type_of_call(builder->function, result, arguments);
    return build_call(builder, declare_intrinsic(builder->function->module, intrinsic, type), arguments);
}

Value build_jump(Builder *builder, BlockId target)
{
    return build(builder, (Inst){.opcode = OP_BR, .type = VOID_TYPE}, NO_IDS, IDS(target));
}

Value build_branch(Builder *builder, Value condition, BlockId if_true, BlockId if_false)
{
    return build(builder, (Inst){.opcode = OP_BR, .type = VOID_TYPE}, IDS(condition), IDS(if_true, if_false));
}

Value build_return(Builder *builder, Value value_or_none)
{
    return build_plain(builder, OP_RET, VOID_TYPE, (IdSpan){&value_or_none, value_or_none != NO_VALUE});
}

Value build_unreachable(Builder *builder)
{
    return build_plain(builder, OP_UNREACHABLE, VOID_TYPE, NO_IDS);
}

Value add_phi(Function *function, BlockId block, TypeId type, StringId name)
{
    Inst shape = {.opcode = OP_PHI, .type = type, .phi_capacity = block_at(function, block)->predecessor_count};
    Value phi = new_inst(function, shape, NO_IDS, NO_IDS);
    place_inst(function, phi, block, block_at(function, block)->first);
    set_name(function, phi, name);
    return phi;
}
