/* Constant expressions that LLVM no longer has become instructions, and so does each constant that holds one. */
#include "ir/builder.h"
#include "ir/upgrade/steps.h"

typedef struct {
    Arena *scratch;
    BitSet is_old, may_trap; /* By constant. */
    Builder builder;
    Map expanded; /* From the place and the constant, to the instruction. */
} Expander;

static bool has(const BitSet *set, Value value)
{
    return is_constant(value) && bitset_contains(set, value & ~CONSTANT_TAG);
}

static bool is_removed_expression(const Constant *constant)
{
    return constant->kind == CONSTANT_EXPRESSION && !is_constant_expression_opcode(constant->opcode) &&
           opcode_has(constant->opcode, TRAIT_PURE);
}

/* A constant is interned after its operands, so one sweep finds all. Returns whether there are any. */
static bool find_old_constants(Expander *expander, const Module *module)
{
    uint32_t count = interner_count(&module->constants), id = 1;
    while (id < count && !is_removed_expression(constant_at(module, id | CONSTANT_TAG)))
        id++;
    if (id == count)
        return false;
    expander->is_old = bitset_new(expander->scratch, count);
    expander->may_trap = bitset_new(expander->scratch, count);
    for (; id < count; id++) {
        const Constant *constant = constant_at(module, id | CONSTANT_TAG);
        bool is_old = is_removed_expression(constant),
             may_trap = is_old && opcode_has(constant->opcode, TRAIT_DIVISION);
        for (uint32_t i = 0; i < constant->operand_count; i++) {
            is_old |= has(&expander->is_old, constant->operands[i]);
            may_trap |= has(&expander->may_trap, constant->operands[i]);
        }
        if (is_old && (constant->kind == CONSTANT_EXPRESSION || constant->kind == CONSTANT_AGGREGATE ||
                       constant->kind == CONSTANT_SPLAT))
            bitset_add(&expander->is_old, id);
        if (may_trap)
            bitset_add(&expander->may_trap, id);
    }
    return true;
}

static Value assemble(Builder *builder, const Constant *constant, IdSpan elements)
{
    Module *module = builder->function->module;
    TypeId type = constant->type;
    Inst shape = {.opcode = is_vector_type(module, type) ? OP_INSERTELEMENT : OP_INSERTVALUE, .type = type};
    Value whole = poison_constant(module, type);
    for (uint32_t i = 0; i < elements.count; i++)
        whole = build(builder, shape, IDS(whole, elements.items[i], int_constant(module, I32_TYPE, i)), NO_IDS);
    if (constant->kind != CONSTANT_SPLAT)
        return whole;
    Value mask = zero_constant(module, type_shaped_like(module, type, I32_TYPE));
    return build(builder, (Inst){.opcode = OP_SHUFFLEVECTOR, .type = type}, IDS(whole, whole, mask), NO_IDS);
}

static Value expand(Expander *expander, Value value)
{
    if (!has(&expander->is_old, value))
        return value;
    Builder *builder = &expander->builder;
    uint64_t key = key_pair(builder->before, value);
    Value inst = map_get(&expander->expanded, key);
    if (inst)
        return inst;
    const Constant *constant = constant_at(builder->function->module, value);
    Value *parts = arena_array(expander->scratch, constant->operand_count, sizeof *parts);
    for (uint32_t i = 0; i < constant->operand_count; i++)
        parts[i] = expand(expander, constant->operands[i]);
    IdSpan operands = {parts, constant->operand_count};
    Inst shape = {.opcode = constant->opcode, .flags = constant->flags, .type = constant->type};
    if (is_compare_opcode(constant->opcode))
        shape.predicate = (Predicate)constant->detail;
    else if (constant->opcode == OP_GEP)
        shape.element_type = constant->detail;
    inst = constant->kind == CONSTANT_EXPRESSION ? build(builder, shape, operands, NO_IDS)
                                                 : assemble(builder, constant, operands);
    map_put(expander->scratch, &expander->expanded, key, inst);
    return inst;
}

/* Where an operand can be computed, or NO_VALUE. A division cannot move above a branch that may guard it. */
static Value place_for(const Expander *expander, const Function *function, Value user, uint32_t index)
{
    if (opcode_of(function, user) != OP_PHI)
        return user;
    BlockId from = phi_blocks(function, user).items[index];
    bool is_guarded = has(&expander->may_trap, operand(function, user, index)) && !single_successor(function, from);
    return is_guarded ? NO_VALUE : terminator_of(function, from);
}

static bool expand_in_body(Expander *expander, Function *function)
{
    bool is_edited = false;
    map_clear(&expander->expanded);
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            for (uint32_t i = 0; i < inst_at(function, inst)->operand_count; i++) {
                Value value = operand(function, inst, i);
                Value place = has(&expander->is_old, value) ? place_for(expander, function, inst, i) : NO_VALUE;
                if (!place)
                    continue;
                expander->builder = plain_builder(function, place);
                set_operand(function, inst, i, expand(expander, value));
                is_edited = true;
            }
    for (uint32_t i = 0; i < function->record_value_count; i++)
        if (has(&expander->is_old, function->record_values[i]))
            function->record_values[i] =
                poison_constant(function->module, type_of(function, function->record_values[i]));
    return is_edited;
}

void upgrade_expressions(Module *module, Arena *scratch, BitSet *edited)
{
    Expander expander = {.scratch = scratch};
    if (find_old_constants(&expander, module))
        for_each (global, &module->globals)
            if ((*global)->body && expand_in_body(&expander, (*global)->body))
                bitset_add(edited, (*global)->serial);
}
