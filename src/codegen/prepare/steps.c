/* A loop's next value can take its phi's register only if the phi is dead by then. So the instruction that computes it
 * is moved as late as its own users allow, past the other users of the phi. */
#include "codegen/prepare/preparer.h"
#include "opt/loop/forms.h"

enum { FARTHEST_DELAY = 48 };

static void delay(Function *function, Value step)
{
    Value place = next_inst(function, step);
    for (uint32_t left = work_limit(function->module, FARTHEST_DELAY); left > 0; left--) {
        const Inst *inst = inst_at(function, place);
        if (is_terminator_opcode(inst->opcode) || span_contains(operands_of(function, place), step) ||
            (inst->opcode == OP_CALL && !intrinsic_of(function, place)))
            break;
        place = next_inst(function, place);
    }
    if (place != next_inst(function, step))
        move_before(function, step, place);
}

void delay_steps(Function *function, BlockId block)
{
    for_each_phi (phi, function, block)
        for (uint32_t i = 0; i < operands_of(function, phi).count; i++)
            if (use_count(function, phi) > 1 && is_step_of(function, operand(function, phi, i), phi))
                delay(function, operand(function, phi, i));
}
