/* loop-reduce: rewrites a loop's counters if the best set that can be found costs less than the present one. */
#include "opt/loop/reduce/reduce.h"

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

static LoopChange reduce_loop(LoopVisit *loop)
{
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
    return visit_loops(pass, ALL_LOOPS, reduce_loop, NULL);
}
