/* The standard pipelines, -O0 to -Oz. A pass is here only if it pays on real programs. */
#include "opt/pipeline.h"

typedef struct {
    const char *pass; /* As -passes spells it. NULL starts a new group of function passes. */
    uint8_t least_speed;
    unsigned condition;
} Entry;

static const Entry entries[] = {
    /* Turn the front end's output into SSA values, so that the module passes and the inliner see true sizes. */
    {"inferattrs", 1, ALWAYS},
    {"lower-expect", 1, ALWAYS},
    {"sroa", 1, ALWAYS},
    {"simplify", 1, ALWAYS},
    {"simplifycfg<switch-range-to-icmp>", 1, ALWAYS},
    {"globalopt", 1, ALWAYS},
    {"ipsccp", 2, ALWAYS},

    /* Inline, callees first, and clean each function up before its callers look at it. */
    {"inline", 0, ALWAYS},
    {"sroa", 1, IF_CHANGED},
    {"simplify<only-new>", 1, IF_CHANGED},
    {"simplifycfg<switch-range-to-icmp>", 1, IF_CHANGED},
    {"function-attrs", 1, ALWAYS},

    {"elim-avail-extern", 1, ALWAYS},
    {"globaldce", 1, ALWAYS},
    {"globalopt", 2, ALWAYS},
    {"argpromotion", 3, ALWAYS},
    {"deadargelim", 2, ALWAYS},

    /* All the rest, on each survivor while it is in cache. */
    {"lower-constant-intrinsics", 0, ALWAYS},
    {"sccp", 1, ALWAYS},
    {"jump-threading", 2, ALWAYS},
    {"correlated-propagation", 2, ALWAYS},
    {"simplify<only-new;compares>", 1, ALWAYS},
    {"dse", 2, ALWAYS},
    {"adce", 1, ALWAYS},
    {"simplifycfg<switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;forward-switch-cond;no-keep-loops;"
     "hoist-common-insts;sink-common-insts>",
     1, ALWAYS},
    {"simplify<only-new>", 1, IF_LAST_CHANGED},

    {"globaldce", 1, ALWAYS},
    {"constmerge", 2, ALWAYS},
};

void add_standard_pipeline(Pipeline *pipeline, Arena *arena, Level level)
{
    bool starts_group = true;
    for (const Entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        starts_group |= !entry->pass;
        if (!entry->pass || level.speed < entry->least_speed)
            continue;
        parse_pipeline(pipeline, arena, text_from(entry->pass));
        Step *step = &vec_last(pipeline);
        step->level = level;
        step->condition = entry->condition;
        step->is_standard = true;
        step->starts_group = starts_group;
        starts_group = false;
    }
}
