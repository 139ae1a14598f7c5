/* Goes through the arithmetic that addresses are made of. Being pure, it means the same wherever it is placed. */
#include "opt/memory/phi_translation.h"
#include "opt/simplify/simplify.h"

enum { MAX_DEPTH = 5, MAX_OPERANDS = 6 };

static bool is_address_arithmetic(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    if (opcode == OP_ADD || opcode == OP_SUB || opcode == OP_SHL || opcode == OP_MUL)
        return is_constant(operand(function, value, 1));
    return (opcode == OP_GEP && operands_of(function, value).count <= MAX_OPERANDS) || is_cast_opcode(opcode);
}

static Value translate(Translator *translator, Value value, BlockId block, BlockId predecessor, uint32_t depth)
{
    Function *function = translator->pass->function;
    if (!is_instruction(function, value))
        return value;
    BlockId home = block_of(function, value);
    if (home == block && opcode_of(function, value) == OP_PHI)
        return phi_value_from(function, value, predecessor);
    if (home && home != block && dominates(translator->tree, home, block_in_tree(function, translator->tree, block)))
        return value;
    if (depth == MAX_DEPTH || !is_address_arithmetic(function, value))
        return NO_VALUE;
    Value operands[MAX_OPERANDS];
    IdSpan translated = {operands, operands_of(function, value).count};
    bool has_changed = false;
    for (uint32_t i = 0; i < translated.count; i++) {
        if (!(operands[i] = translate(translator, operand(function, value, i), block, predecessor, depth + 1)))
            return NO_VALUE;
        has_changed |= operands[i] != operand(function, value, i);
    }
    if (!has_changed)
        return value;
    Inst shape = *inst_at(function, value);
    Value existing = simplify_operation(translator->pass, shape, translated);
    if (existing)
        return existing;
    vec_push(translator->pass->scratch, &translator->drafts, new_inst(function, shape, translated, NO_IDS));
    return vec_last(&translator->drafts);
}

Value translate_across_edge(Translator *translator, Value expression, BlockId block, BlockId predecessor)
{
    return translate(translator, expression, block, predecessor, 0);
}

Value materialize_translation(Translator *translator, Value expression, BlockId block)
{
    Function *function = translator->pass->function;
    BlockId home = block_of(function, expression);
    if (!is_instruction(function, expression) || !is_address_arithmetic(function, expression) || home == block ||
        (home && dominates(translator->tree, home, block_in_tree(function, translator->tree, block))))
        return expression;
    Value operands[MAX_OPERANDS];
    IdSpan available = {operands, operands_of(function, expression).count};
    for (uint32_t i = 0; i < available.count; i++)
        operands[i] = materialize_translation(translator, operand(function, expression, i), block);
    Builder builder = plain_builder(function, terminator_of(function, block));
    return build(&builder, *inst_at(function, expression), available, NO_IDS);
}

void discard_drafts(Translator *translator)
{
    while (translator->drafts.count)
        erase_inst(translator->pass->function, vec_pop(&translator->drafts));
}
