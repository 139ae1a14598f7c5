/* Global value numbering. The sweep removes what a dominating instruction makes redundant; what is redundant only path
 * by path is left to the two searches of partial_redundancy.h. */
#include "ir/cfg.h"
#include "opt/memory/partial_redundancy.h"
#include "opt/simplify/simplify.h"

enum { MAX_ROUNDS = 3 };

static bool merge_straight_lines(Function *function)
{
    bool changed = false;
    for_each_block (block, function)
        for (BlockId next; (next = single_successor(function, block)) && can_merge_into_predecessor(function, next);) {
            merge_into_predecessor(function, next);
            changed = true;
        }
    return changed;
}

bool run_load_pre(Pass *pass)
{
    return pass->function->entry != pass->function->last_block && remove_partially_redundant_loads(pass);
}

bool run_gvn(Pass *pass)
{
    SweepFeatures features = SWEEP_NUMBER | SWEEP_CONDITIONS | SWEEP_BRANCHES | SWEEP_MEMORY | SWEEP_ALL_LOADS;
    bool changed = merge_straight_lines(pass->function);
    changed |= sweep_function(pass, features);
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        bool has_merged = pass_setting(pass, "load-pre", 1) && run_load_pre(pass);
        if (!has_merged && !(pass_setting(pass, "pre", 1) && remove_partially_redundant_operations(pass)))
            break;
        sweep_function(pass, features);
        changed = true;
    }
    return changed;
}
