/* loop-vectorize: runs several iterations of an innermost loop at once. The cheapest reasons to refuse come first. */
#include "analysis/loop_hints.h"
#include "opt/vector/loop/plan.h"

/* What all loops of a function share. */
typedef struct {
    AliasAnalysis aliases;
    Costs costs; /* Made when the first loop gets far enough to need them. */
} Vectorizer;

static uint32_t power_of_two_up_to(int64_t number, uint32_t limit)
{
    return number > 0 ? 1u << floor_log2(min_unsigned((uint64_t)number, limit)) : 0;
}

static bool read_hints(Plan *plan)
{
    const Module *module = plan->module;
    const Pass *pass = plan->loop->pass;
    MetadataId hints = loop_hints(plan->function, plan->loop->latch);
    int64_t width = loop_hint(module, hints, "vectorize.width", pass_setting(pass, "force-vector-width", 0));
    int64_t parts = pass_setting(pass, "force-vector-interleave", loop_hint(module, hints, "interleave.count", 0));
    int64_t is_enabled = loop_hint(module, hints, "vectorize.enable", -1);
    plan->forced_lanes = power_of_two_up_to(width, MAX_LANES);
    plan->forced_parts = power_of_two_up_to(parts, MAX_PARTS);
    plan->is_requested = is_enabled > 0 || width > 1;
    if (loop_hint(module, hints, "isvectorized", 0))
        return refuse(plan, "it has been vectorized already");
    bool only_on_request = loop_hint(module, hints, "disable_nonforced", 0) || size_priority(pass) > 1 ||
                           pass_setting(pass, "vectorize-forced-only", 0);
    if (is_enabled == 0 || width == 1 || (only_on_request && !plan->is_requested))
        return refuse(plan, "vectorization is turned off for it");
    return true;
}

static bool find_vector_unit(Plan *plan)
{
    Vectorizer *vectorizer = plan->loop->state;
    if (!vectorizer->costs.function)
        vectorizer->costs = costs_for(plan->function);
    plan->costs = vectorizer->costs;
    return plan->costs.unit.bits || plan->forced_lanes || refuse(plan, "the target has no vectors");
}

/* Groups move accesses, which may break a dependence that would hold without them. */
static bool plan_memory(Plan *plan)
{
    if (!classify_accesses(plan))
        return false;
    if (form_groups(plan)) {
        if (check_dependences(plan))
            return true;
        dissolve_groups(plan);
    }
    return check_dependences(plan);
}

static bool make_plan(Plan *plan)
{
    if (!screen_loop(plan) || !read_hints(plan) || !count_iterations(plan) || !find_vector_unit(plan))
        return false;
    list_nodes(plan);
    return classify_phis(plan) && schedule_nodes(plan) && plan_memory(plan) && decide_making(plan) &&
           choose_stages(plan);
}

static LoopChange vectorize_loop(LoopVisit *loop)
{
    Vectorizer *vectorizer = loop->state;
    Plan plan = {loop, loop->function, loop->module, loop->arena,
                 .aliases = aliases_within(loop, &vectorizer->aliases)};
    Value place = terminator_of(loop->function, loop->latch);
    if (!make_plan(&plan)) {
        if (wants_remarks(loop->pass, REMARK_MISSED))
            remark(loop->pass, REMARK_MISSED, place, "loop not vectorized: %s", plan.refusal);
        return LOOP_UNCHANGED;
    }
    if (wants_remarks(loop->pass, REMARK_DONE))
        remark(loop->pass, REMARK_DONE, place, "vectorized loop (vectorization width: %u, interleaved count: %u)",
               plan.stages[0].lanes, plan.stages[0].parts);
    transform_loop(&plan);
    forget_captures(plan.aliases);
    return LOOP_RESHAPED;
}

bool run_loop_vectorize(Pass *pass)
{
    Vectorizer vectorizer = {.aliases = start_loop_alias_analysis(pass)};
    return visit_loops(pass, INNERMOST_LOOPS, vectorize_loop, &vectorizer);
}
