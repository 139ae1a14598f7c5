/* loop-reduce: rewrites a loop's counters if the best set that can be found costs less than the present one. */
#include "opt/loop/reduce/reduce.h"
#include "opt/loop/forms.h"

enum { MOST_BLOCKS = 32 };

/* In a loop that never goes round, nothing needs counting. */
static bool keep_first_values(LoopVisit *loop)
{
    if (exit_counts(loop->evolution, loop->id)->max != 0)
        return false;
    for_each_phi (phi, loop->function, loop->header)
        replace_and_erase(loop->function, phi, value_on_entry(loop, phi));
    fold_instructions(loop->pass, loop->blocks);
    erase_dead_loop_code(loop);
    return true;
}

static bool has_stepped_phi(const Function *function, BlockId block)
{
    for_each_phi (phi, function, block)
        for (uint32_t i = 0; i < operands_of(function, phi).count; i++)
            if (is_step_of(function, operand(function, phi, i), phi))
                return true;
    return false;
}

/* A few additions saved count for nothing beside a call, or in a loop of many branches. */
static bool could_gain(const Function *function, const LoopForest *forest, const DominatorTree *dominators, LoopId id)
{
    const Loop *loop = &forest->loops[id];
    if (loop->blocks.count > MOST_BLOCKS)
        return false;
    bool is_stepped = has_stepped_phi(function, loop->header);
    for (uint32_t i = 0; is_stepped && i < loop->blocks.count; i++)
        if (dominates(dominators, loop->blocks.items[i], loop->blocks.items[loop->blocks.count - 1]))
            for_each_inst (inst, function, loop->blocks.items[i])
                if (is_call(function, inst) && !intrinsic_of(function, inst))
                    return false;
    return is_stepped;
}

static LoopChange reduce_loop(LoopVisit *loop)
{
    if (loop->pass->is_in_standard_pipeline && !could_gain(loop->function, loop->forest, loop->dominators, loop->id))
        return LOOP_UNCHANGED;
    if (opcode_of(loop->function, block_at(loop->function, loop->header)->first) != OP_PHI)
        return LOOP_UNCHANGED;
    if (!loop->pass->is_in_standard_pipeline && keep_first_values(loop))
        return LOOP_EDITED;
    bool changed = erase_dead_loop_code(loop);
    Reduction reduction = {.loop = loop};
    if (!find_needs(&reduction) || choose_counters(&reduction) >= present_cost(&reduction))
        return changed ? LOOP_EDITED : LOOP_UNCHANGED;
    rewrite_needs(&reduction);
    return LOOP_EDITED;
}

bool run_loop_reduce(Pass *pass)
{
    if (!pass->is_in_standard_pipeline)
        return visit_loops(pass, ALL_LOOPS, reduce_loop, NULL);
    BlockId stepped = pass->function->entry;
    while (stepped && !has_stepped_phi(pass->function, stepped))
        stepped = next_block(pass->function, stepped);
    if (!stepped)
        return false;
    const LoopForest *forest = get_loops(pass->analyses);
    for (LoopId id = 1; id < forest->count; id++)
        if (could_gain(pass->function, forest, get_dominators(pass->analyses), id))
            return visit_loops(pass, ALL_LOOPS, reduce_loop, NULL);
    return false;
}
