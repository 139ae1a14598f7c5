/* Small clean-ups within a loop, for the passes that leave it with constants in new places, and as passes by name. */
#include "analysis/effects.h"
#include "ir/cfg.h"
#include "opt/loop/loop_pass.h"
#include "opt/simplify/simplify.h"

/* A phi with one entry is left alone, since it may be what closes a loop. */
static Value only_value_of(const Function *function, Value phi)
{
    IdSpan values = operands_of(function, phi);
    Value common = NO_VALUE;
    for_each (value, &values) {
        if (*value != phi && common && *value != common)
            return NO_VALUE;
        common = *value == phi ? common : *value;
    }
    return is_instruction(function, common) && values.count < 2 ? NO_VALUE : common;
}

bool fold_instructions(Pass *pass, IdSpan blocks)
{
    Function *function = pass->function;
    bool changed = false;
    for_each (block, &blocks) {
        for_each_inst (inst, function, *block) {
            if (use_count(function, inst) == 0)
                continue;
            Value simpler =
                opcode_of(function, inst) == OP_PHI ? only_value_of(function, inst) : simplify_to_existing(pass, inst);
            if (!simpler || simpler == inst)
                continue;
            replace_all_uses(function, inst, simpler);
            if (is_removable(function, inst))
                erase_inst(function, inst);
            changed = true;
        }
    }
    return changed;
}

BlockId sure_successor(const Function *function, BlockId block)
{
    Value terminator = terminator_of(function, block);
    Opcode opcode = opcode_of(function, terminator);
    if (opcode != OP_BR && opcode != OP_SWITCH)
        return NO_BLOCK;
    BlockId only = single_successor(function, block);
    return only ? only : taken_target(function, terminator, operand(function, terminator, 0));
}

bool fold_known_branches(Function *function, IdSpan blocks)
{
    bool changed = false;
    for_each (block, &blocks) {
        BlockId target = sure_successor(function, *block);
        if (target && inst_at(function, terminator_of(function, *block))->operand_count != 0) {
            fold_to_jump(function, *block, target);
            changed = true;
        }
    }
    return changed;
}

static LoopChange simplify_instructions(LoopVisit *loop)
{
    bool changed = fold_instructions(loop->pass, loop->blocks);
    return erase_dead_loop_code(loop) || changed ? LOOP_EDITED : LOOP_UNCHANGED;
}

bool run_loop_instsimplify(Pass *pass)
{
    return visit_loops(pass, ALL_LOOPS, simplify_instructions, NULL);
}

static LoopChange simplify_blocks(LoopVisit *loop)
{
    Function *function = loop->function;
    if (fold_known_branches(function, loop->blocks))
        return LOOP_REVISIT;
    bool changed = false;
    for_each (block, &loop->blocks) {
        if (can_merge_into_predecessor(function, *block)) {
            merge_into_predecessor(function, *block);
            changed = true;
        }
    }
    return changed ? LOOP_RESHAPED : LOOP_UNCHANGED;
}

bool run_loop_simplifycfg(Pass *pass)
{
    return visit_loops(pass, ALL_LOOPS, simplify_blocks, NULL);
}

static LoopChange leave_as_is(LoopVisit *loop)
{
    (void)loop;
    return LOOP_UNCHANGED;
}

bool run_no_op_loop(Pass *pass)
{
    return visit_loops(pass, INNERMOST_LOOPS, leave_as_is, NULL);
}
