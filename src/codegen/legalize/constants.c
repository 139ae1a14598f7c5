/* Turns constant expressions into instructions, except the addresses that a relocation can express. */
#include "codegen/legalize/steps.h"
#include "ir/fold.h"

static bool is_relocatable(Module *module, Value expression)
{
    if (!is_pointer_type(module, constant_at(module, expression)->type))
        return false;
    const Constant *base = constant_at(module, split_constant_address(module, expression).base);
    if (base->kind != CONSTANT_EXPRESSION)
        return !is_undef_or_poison(module, split_constant_address(module, expression).base);
    uint64_t address;
    return base->opcode == OP_INTTOPTR && match_int(module, base->operands[0], &address);
}

bool needs_instructions(Module *module, Value value)
{
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_EXPRESSION)
        return !is_relocatable(module, value);
    if (constant->kind != CONSTANT_AGGREGATE && constant->kind != CONSTANT_SPLAT)
        return false;
    /* A pooled vector has no relocations. */
    ConstantKind last_plain = is_vector_type(module, constant->type) ? CONSTANT_POISON : CONSTANT_PTRAUTH;
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        Value element = constant->operands[i];
        if (constant_at(module, element)->kind > last_plain || needs_instructions(module, element))
            return true;
    }
    return false;
}

static Value expand(Legalizer *legalizer, Map *expanded, Value value);

/* Starts from the constant with holes, and fills those. */
static Value expand_elements(Legalizer *legalizer, Map *expanded, const Constant *constant)
{
    Module *module = legalizer->module;
    bool is_vector = is_vector_type(module, constant->type);
    Value *kept = arena_copy(legalizer->scratch, constant->operands, constant->operand_count * sizeof *kept);
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        const Constant *element = constant_at(module, kept[i]);
        if (element->kind >= CONSTANT_GLOBAL || needs_instructions(module, kept[i]))
            kept[i] = poison_constant(module, element->type);
    }
    Value whole = aggregate_constant(module, constant->type, (IdSpan){kept, constant->operand_count});
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        if (kept[i] == constant->operands[i])
            continue;
        Value element = expand(legalizer, expanded, constant->operands[i]);
        whole = (is_vector ? build_insert_element : build_insert_value)(&legalizer->builder, whole, element, i);
    }
    return whole;
}

static Value expand_splat(Legalizer *legalizer, Map *expanded, const Constant *constant)
{
    Module *module = legalizer->module;
    Value poison = poison_constant(module, constant->type);
    Value first =
        build_insert_element(&legalizer->builder, poison, expand(legalizer, expanded, constant->operands[0]), 0);
    Value mask = zero_constant(module, type_shaped_like(module, constant->type, I32_TYPE));
    return build(&legalizer->builder, (Inst){.opcode = OP_SHUFFLEVECTOR, .type = constant->type},
                 IDS(first, poison, mask), NO_IDS);
}

static Value expand_expression(Legalizer *legalizer, Map *expanded, const Constant *constant)
{
    Value *operands = arena_array(legalizer->scratch, constant->operand_count, sizeof *operands);
    for (uint32_t i = 0; i < constant->operand_count; i++)
        operands[i] = expand(legalizer, expanded, constant->operands[i]);
    Inst shape = {.opcode = constant->opcode, .type = constant->type, .detail = constant->detail};
    return build(&legalizer->builder, shape, (IdSpan){operands, constant->operand_count}, NO_IDS);
}

/* `expanded` keeps an expression with shared operands from growing into a tree. */
static Value expand(Legalizer *legalizer, Map *expanded, Value value)
{
    Value result = map_get(expanded, value);
    if (result || !needs_instructions(legalizer->module, value))
        return result ? result : value;
    const Constant *constant = constant_at(legalizer->module, value);
    result = constant->kind == CONSTANT_EXPRESSION ? expand_expression(legalizer, expanded, constant)
             : constant->kind == CONSTANT_SPLAT    ? expand_splat(legalizer, expanded, constant)
                                                   : expand_elements(legalizer, expanded, constant);
    map_put(legalizer->scratch, expanded, value, result);
    return result;
}

void expand_constant_operands(Legalizer *legalizer, Value inst)
{
    Function *function = legalizer->function;
    if (opcode_of(function, inst) == OP_LANDINGPAD)
        return;
    for (uint32_t i = 0; i < operands_of(function, inst).count; i++) {
        Value used = operand(function, inst, i);
        if (!is_constant(used) || !needs_instructions(legalizer->module, used))
            continue;
        if (opcode_of(function, inst) == OP_PHI)
            position_before(&legalizer->builder, terminator_of(function, phi_blocks(function, inst).items[i]));
        Map expanded = {0};
        set_operand(function, inst, i, expand(legalizer, &expanded, used));
    }
}
