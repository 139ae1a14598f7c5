/* A loop's next value can take its phi's register only if the phi is dead by then. So the instruction that computes it
 * is moved as late as its own users allow, past the other users of the phi, and users after the loop
 * are served from the next value. */
#include "analysis/pointers.h"
#include "codegen/prepare/preparer.h"
#include "ir/cfg.h"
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

/* ---- Counters that are read after their loop ---- */

bool match_constant_step(const Function *function, Value next, Value phi, int64_t *amount)
{
    GepView gep;
    if (!is_step_of(function, next, phi) || is_vector_type(function->module, type_of(function, phi)))
        return false;
    if (match_gep(function, next, &gep))
        return gep_constant_offset(function->module, &gep, amount);
    return opcode_of(function, next) == OP_ADD &&
           match_signed_int(function->module, operand(function, next, 1), amount);
}

/* The latch's way out of its loop. */
typedef struct {
    BlockId latch, target;
    uint32_t index;
    bool is_only_way_in;
    BlockId landing; /* Where code for the edge goes, once there is any. */
} Exit;

static bool is_beyond(const Function *function, const DominatorTree *dominators, const Exit *exit, Use use)
{
    BlockId from = block_of_use(function, use);
    if (block_of(function, user_of(function, use)) == exit->target && (from == exit->latch || from == exit->landing))
        return true;
    return exit->is_only_way_in && dominates(dominators, exit->target, from);
}

static Value step_back(Function *function, Exit *exit, Value next, int64_t amount)
{
    if (!exit->landing) {
        bool needs_block =
            !exit->is_only_way_in || opcode_of(function, block_at(function, exit->target)->first) == OP_PHI;
        exit->landing = needs_block ? split_edge(function, exit->latch, exit->index) : exit->target;
    }
    inst_at(function, next)->flags = 0; /* The last step may have overflowed unseen. */
    Builder builder = plain_builder(function, first_non_phi(function, exit->landing));
    int64_t back = (int64_t)-(uint64_t)amount;
    return opcode_of(function, next) == OP_GEP
               ? build_byte_offset(&builder, 0, next, back)
               : build_binary(&builder, OP_ADD, 0, next,
                              signed_constant(function->module, type_of(function, next), back));
}

static void recover_counters(Function *function, const DominatorTree *dominators, BlockId header, Exit exit)
{
    for_each_phi (phi, function, header) {
        int64_t amount;
        Value next = phi_value_from(function, phi, exit.latch);
        if (use_count(function, phi) < 2 || !match_constant_step(function, next, phi, &amount))
            continue;
        Value recovered = NO_VALUE;
        for_each_use (use, function, phi)
            if (is_beyond(function, dominators, &exit, use)) {
                recovered = recovered ?: step_back(function, &exit, next, amount);
                set_use(function, use, recovered);
            }
    }
}

void recover_counters_after_loops(Function *function, const LoopForest *forest, const DominatorTree *dominators)
{
    for (LoopId id = 1; id < forest->count; id++) {
        BlockId latch = forest->loops[id].first_child ? NO_BLOCK : loop_latch(function, forest, id);
        if (!latch || !branch_condition(function, terminator_of(function, latch)))
            continue;
        uint32_t index = successors_of(function, latch).items[0] == forest->loops[id].header;
        BlockId target = successors_of(function, latch).items[index];
        if (!loop_contains(forest, id, target))
            recover_counters(function, dominators, forest->loops[id].header,
                             (Exit){latch, target, index, .is_only_way_in = single_predecessor(function, target)});
    }
}
