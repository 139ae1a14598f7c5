#include "analysis/analyses.h"

void analyses_start(Analyses *analyses, Function *function)
{
    analyses->function = function;
    analyses->dominators_slot.is_computed = analyses->post_dominators_slot.is_computed = false;
    analyses->loops_slot.is_computed = false;
    analyses->simplified_cfg_version = UINT32_MAX;
}

void analyses_free(Analyses *analyses)
{
    arena_free(&analyses->dominators_slot.arena);
    arena_free(&analyses->post_dominators_slot.arena);
    arena_free(&analyses->loops_slot.arena);
    arena_free(&analyses->loop_arena);
}

/* Whether the slot must be filled again. If so it is emptied, and counts as current. */
static bool claim_if_stale(CacheSlot *slot, const Function *function)
{
    if (slot->is_computed && slot->cfg_version == function->cfg_version)
        return false;
    arena_reset(&slot->arena);
    slot->is_computed = true;
    slot->cfg_version = function->cfg_version;
    return true;
}

const DominatorTree *get_dominators(Analyses *analyses)
{
    if (claim_if_stale(&analyses->dominators_slot, analyses->function))
        analyses->dominators = compute_dominators(analyses->function, &analyses->dominators_slot.arena);
    return &analyses->dominators;
}

const DominatorTree *get_post_dominators(Analyses *analyses)
{
    if (claim_if_stale(&analyses->post_dominators_slot, analyses->function))
        analyses->post_dominators = compute_post_dominators(analyses->function, &analyses->post_dominators_slot.arena);
    return &analyses->post_dominators;
}

const LoopForest *get_loops(Analyses *analyses)
{
    if (claim_if_stale(&analyses->loops_slot, analyses->function))
        analyses->loops = compute_loops(analyses->function, get_dominators(analyses), &analyses->loops_slot.arena);
    return &analyses->loops;
}
