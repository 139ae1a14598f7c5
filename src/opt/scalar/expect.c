/* `lower-expect`: turns llvm.expect into weights on the branches that its result decides. */
#include "ir/branch_weights.h"
#include "ir/fold.h"
#include "opt/cfg/terminators.h"
#include "opt/pass.h"

enum { LIKELY_WEIGHT = 2000, MOST_STEPS = 4 };

typedef struct {
    Pass *pass;
    double probability; /* Negative if none was given. */
} Hint;

static void favour(const Hint *hint, Value inst, uint32_t count, uint32_t likely)
{
    double *weights = arena_array(hint->pass->scratch, count, sizeof *weights);
    for (uint32_t i = 0; i < count; i++) {
        double share = i == likely ? hint->probability : (1 - hint->probability) / (count - 1);
        weights[i] = hint->probability >= 0 ? (uint32_t)(share * (INT32_MAX - 1)) + 1 : i == likely ? LIKELY_WEIGHT : 1;
    }
    set_attachment(hint->pass->function, inst, ATTACH_PROF,
                   branch_weights_node(hint->pass->module, hint->pass->scratch, weights, count, true));
}

/* What a cast or an operation with a constant gives for that first operand; or NO_VALUE. */
static Value step_forward(const Hint *hint, Value inst, Value constant)
{
    Function *function = hint->pass->function;
    Inst shape = *inst_at(function, inst);
    if (is_cast_opcode(shape.opcode))
        return fold_operation(function->module, hint->pass->scratch, &shape, IDS(constant));
    if ((shape.opcode != OP_ICMP && shape.opcode != OP_XOR) || !is_constant(operand(function, inst, 1)))
        return NO_VALUE;
    return fold_operation(function->module, hint->pass->scratch, &shape, IDS(constant, operand(function, inst, 1)));
}

static void weigh_users(const Hint *hint, Value value, Value expected, uint32_t steps)
{
    Function *function = hint->pass->function;
    if (!is_constant_kind(function->module, expected, CONSTANT_INT) || steps == 0)
        return;
    for_each_use (use, function, value) {
        Value user = user_of(function, use);
        Opcode opcode = opcode_of(function, user);
        if (operand_index(function, use) != 0)
            continue;
        if (opcode == OP_BR || opcode == OP_SELECT)
            favour(hint, user, 2, expected == FALSE_VALUE);
        else if (opcode == OP_SWITCH)
            favour(hint, user, targets_of(function, user).count,
                   (uint32_t)max_signed(0, (int32_t)span_find(operands_of(function, user), expected)));
        else
            weigh_users(hint, user, step_forward(hint, user, expected), steps - 1);
    }
}

/* In `expect(a && b, 1)` the argument is a phi, and the branch that brings it the other constant is unlikely. */
static void weigh_sources(const Hint *hint, Value value, Value expected)
{
    Function *function = hint->pass->function;
    Value steps[MOST_STEPS];
    uint32_t count = 0;
    for (; count < MOST_STEPS && (is_cast_opcode(opcode_of(function, value)) || opcode_of(function, value) == OP_XOR);
         value = operand(function, value, 0))
        steps[count++] = value;
    if (opcode_of(function, value) != OP_PHI || (hint->probability >= 0 && hint->probability <= 0.5))
        return;
    for (uint32_t entry = 0; entry < inst_at(function, value)->operand_count; entry++) {
        Value result = operand(function, value, entry);
        for (uint32_t i = count; i-- > 0 && is_constant(result);)
            result = step_forward(hint, steps[i], result);
        BlockId from = phi_blocks(function, value).items[entry], to = block_of(function, value);
        if (jump_target(function, from) && single_predecessor(function, from)) {
            to = from;
            from = single_predecessor(function, from);
        }
        Value branch = terminator_of(function, from);
        if (is_constant(result) && result != expected && branch_condition(function, branch))
            favour(hint, branch, 2, targets_of(function, branch).items[0] == to);
    }
}

bool run_lower_expect(Pass *pass)
{
    Function *function = pass->function;
    bool changed = false;
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            Intrinsic intrinsic = intrinsic_of(function, inst);
            if (intrinsic != INTRINSIC_EXPECT && intrinsic != INTRINSIC_EXPECT_WITH_PROBABILITY)
                continue;
            Hint hint = {pass, -1};
            if (intrinsic == INTRINSIC_EXPECT_WITH_PROBABILITY) {
                memcpy(&hint.probability, &constant_at(pass->module, operand(function, inst, 2))->bits, sizeof(double));
                hint.probability = hint.probability <= 1 ? hint.probability : -1;
            }
            Value value = operand(function, inst, 0), expected = operand(function, inst, 1);
            if (is_constant_kind(pass->module, expected, CONSTANT_INT))
                weigh_sources(&hint, value, expected);
            weigh_users(&hint, inst, expected, MOST_STEPS);
            replace_all_uses(function, inst,
                             value == inst ? poison_constant(pass->module, type_of(function, inst)) : value);
            erase_inst(function, inst);
            changed = true;
        }
    return changed;
}
