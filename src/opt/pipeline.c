/* The standard pipelines, -O0 to -Oz. A pass is here only if it pays on real programs. */
#include "opt/pipeline.h"
#include "analysis/target.h"

typedef struct {
    const char *pass; /* As -passes spells it. */
    uint8_t least_speed;
    unsigned condition;
} Entry;

#define SIMPLIFY "simplify<only-new>"
#define SIMPLIFY_CFG "simplifycfg<switch-range-to-icmp>"
#define LAST_SIMPLIFY_CFG                                                                                       \
    "simplifycfg<switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;forward-switch-cond;no-keep-loops;" \
    "hoist-common-insts;sink-common-insts>"

static const Entry entries[] = {
    /* No other pass has to know that a call can end on another thread, or in a freed frame. */
    {"coro-early", 0, ALWAYS},
    {"coro-split", 0, ALWAYS},
    {"coro-cleanup", 0, ALWAYS},

    /* Turn the front end's output into SSA values, so that the inliner sees true sizes. */
    {"inferattrs", 1, ALWAYS},
    {"lower-sizeof", 1, ALWAYS},
    {"sroa", 1, ALWAYS},
    {"lower-expect", 1, ALWAYS},
    {"simplify", 1, IF_BRANCHES}, /* The others are mostly wrappers, and one sweep after inlining does for them. */
    {SIMPLIFY_CFG, 1, IF_BRANCHES},
    {"globalopt", 1, ALWAYS},

    /* Inline, callees first, and clean each function up before its callers look at it. */
    {"inline", 0, ALWAYS},
    {"sroa", 1, IF_CHANGED},
    {SIMPLIFY, 1, IF_CHANGED | OR_NEVER_SIMPLIFIED},
    {SIMPLIFY_CFG, 1, IF_CHANGED},
    {"function-attrs", 1, ALWAYS},

    {"elim-avail-extern", 1, ALWAYS},
    {"globaldce", 1, ALWAYS},
    {"globalopt", 3, ALWAYS},
    {"ipsccp", 3, ALWAYS},
    {"argpromotion", 3, ALWAYS},
    {"deadargelim", 3, ALWAYS},

    /* All the rest, on each survivor while it is in cache. */
    {"lower-constant-intrinsics", 0, ALWAYS},
    {"memcpyopt", 1, ALWAYS},
    {"sroa", 1, IF_LAST_CHANGED},
    {"jump-threading", 3, ALWAYS},
    {"correlated-propagation", 3, ALWAYS},
    {"constraint-elimination", 3, ALWAYS},
    {"infer-repr", 2, IF_LOOPS},
    {"loop-rotate", 1, IF_LOOPS},
    {"licm", 1, IF_LOOPS},
    {"simple-loop-unswitch", 3, IF_LOOPS},
    {"simplify<only-new;compares>", 3, ALWAYS},
    {"load-pre", 3, IF_LOOPS},
    {SIMPLIFY_CFG, 1, IF_LOOPS},
    {"loop-idiom", 1, IF_LOOPS},
    {"indvars", 1, IF_LOOPS},
    {"loop-deletion", 1, IF_LOOPS},
    {"sroa", 2, IF_LAST_CHANGED}, /* The loop may have been all that indexed a local array. */
    {"loop-unroll-full", 2, IF_LOOPS},
    {"sroa", 2, IF_LAST_CHANGED},
    {SIMPLIFY, 2, IF_LAST_CHANGED},
    {"licm", 2, IF_LAST_CHANGED},
    {"dse", 3, ALWAYS},
    {"adce", 3, IF_LOOPS},
    {"loop-vectorize", 2, IF_LOOPS},
    {LAST_SIMPLIFY_CFG, 1, ALWAYS},
    {"slp-vectorizer", 3, ALWAYS},
    {"loop-unroll", 1, IF_LOOPS},
    {"simplify<only-new;no-memory>", 1, IF_CHANGED},
    {"tailcallelim", 2, ALWAYS},

    {"globaldce", 1, ALWAYS},
    {"constmerge", 2, ALWAYS},
};

static bool is_tight_loop(const Function *function, const Loop *loop)
{
    enum { MOST_BLOCKS = 6 };
    if (loop->first_child || loop->blocks.count > MOST_BLOCKS)
        return false;
    for_each (block, &loop->blocks)
        for_each_inst (inst, function, *block)
            if (is_call(function, inst) && !intrinsic_of(function, inst))
                return false;
    return true;
}

static bool has_loop_hint(const Function *function, const Loop *loop)
{
    IdSpan predecessors = predecessors_of(function, loop->header);
    for_each (predecessor, &predecessors) {
        MetadataId hints = attachment_of(function, terminator_of(function, *predecessor), ATTACH_LOOP), hint;
        for (uint32_t i = 1; (hint = metadata_operand(function->module, hints, i)); i++) {
            Text name = metadata_text(function->module, metadata_operand(function->module, hint, 0));
            if (text_starts_with(name, TEXT("llvm.loop.")) && !text_is(name, "llvm.loop.mustprogress"))
                return true;
        }
    }
    return false;
}

/* The loop passes gain little where calls and branches take the time, so below -O3 they want a small loop with no
 * calls, or one that the programmer has marked. */
bool has_rewarding_loop(Pass *pass, Level level)
{
    const LoopForest *forest = get_loops(pass->analyses);
    for (const Loop *loop = forest->loops + 1; loop < forest->loops + forest->count; loop++)
        if (level.speed == 3 || is_tight_loop(pass->function, loop) || has_loop_hint(pass->function, loop))
            return true;
    return false;
}

void add_standard_pipeline(Pipeline *pipeline, Arena *arena, Level level, const Target *target)
{
    if (target->hot_unroll_size && level.speed == 2 && level.size == 0)
        level.speed = 3;
    uint32_t first = pipeline->count;
    for (const Entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        if (level.speed < entry->least_speed)
            continue;
        parse_pipeline(pipeline, arena, text_from(entry->pass), target);
        Step *step = &vec_last(pipeline);
        step->level = level;
        step->condition = entry->condition;
        step->is_standard = true;
        step->starts_group = pipeline->count == first + 1;
    }
}
