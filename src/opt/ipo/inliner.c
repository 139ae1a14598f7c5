/* Chooses the calls to inline into one function. Its callees are finished, so their sizes are the true ones. */
#include "analysis/pointers.h"
#include "analysis/target.h"
#include "ir/branch_weights.h"
#include "ir/cfg.h"
#include "opt/ipo/inline_call.h"
#include "opt/ipo/inline_cost.h"
#include "opt/ipo/inline_legality.h"
#include "support/bitset.h"

enum {
    USUAL_THRESHOLD = 225,
    O3_THRESHOLD = 250,
    HINTED_THRESHOLD = 325,
    ONCE_THRESHOLD = 100, /* Below -O3, for a call that is in no loop. More costs compile time and gains little. */
    HINTED_ONCE_THRESHOLD = 240,
    COLD_THRESHOLD = 45,
    OPTSIZE_THRESHOLD = 50,
    MINSIZE_THRESHOLD = 5,
    LAST_CALL_BONUS = 15000,

    MOST_ROUNDS = 6,        /* Of calls that inlining brings in. */
    MOST_TIMES_COPIED = 12, /* On average, for an instruction of a function that is called once. */
    LARGEST_RECURSIVE_FRAME = 1024,
    LARGEST_CALLER = 200000,
};

typedef struct {
    Value call;
    bool is_cold, is_in_loop;
    bool is_original; /* It was here when the reference counts were taken. */
} Site;

typedef Vec(Site) Sites;

typedef struct {
    Pass *pass;
    bool is_mandatory_only;
    bool calls_itself;
    Inlining inlining;
    Sites next_round;
    bool changed;
} Inliner;

static bool passes_stack_object(const Function *caller, Value call)
{
    IdSpan arguments = call_arguments(caller, call);
    for_each (argument, &arguments)
        if (is_static_alloca(caller, underlying_object(caller, *argument)))
            return true;
    return false;
}

static int64_t threshold_for(const Inliner *inliner, Site site, const Global *callee)
{
    const Pass *pass = inliner->pass;
    const Function *caller = pass->function;
    if (opcode_of(caller, terminator_of(caller, block_of(caller, site.call))) == OP_UNREACHABLE)
        return 0;
    bool is_once = pass->is_in_standard_pipeline && pass->level.speed < 3 && !site.is_in_loop;
    int64_t usual = is_once ? ONCE_THRESHOLD : pass->level.speed == 3 ? O3_THRESHOLD : USUAL_THRESHOLD;
    if (pass->module->target->inline_bonus_percent)
        usual = USUAL_THRESHOLD + USUAL_THRESHOLD * pass->module->target->inline_bonus_percent / 100;
    if (pass->module->target->private_array_inline_bonus && passes_stack_object(caller, site.call))
        usual += pass->module->target->private_array_inline_bonus;
    int64_t threshold = pass_setting(pass, "inline-threshold", usual);
    uint8_t size = size_priority(pass);
    if (size > 0)
        threshold = min_signed(threshold, size == 2 ? MINSIZE_THRESHOLD : OPTSIZE_THRESHOLD);
    if (size < 2 && has_function_attribute(pass->module, callee, ATTR_INLINEHINT))
        threshold = max_signed(threshold, is_once ? HINTED_ONCE_THRESHOLD : HINTED_THRESHOLD);
    return site.is_cold || call_has(caller, site.call, FUNCTION_PLACE, ATTR_COLD)
               ? min_signed(threshold, COLD_THRESHOLD)
               : threshold;
}

/* Why it is not worth it, or NULL. */
static const char *cost_obstacle(const Inliner *inliner, Site site, const Function *callee)
{
    Pass *pass = inliner->pass;
    const InlineSummary *summary = inline_summary(pass, callee->global);
    if (summary->has_dynamic_alloca)
        return "its frame has no fixed size";
    if (inliner->calls_itself && summary->frame_bytes > LARGEST_RECURSIVE_FRAME)
        return "its frame is too large for a recursive caller";
    bool is_small = summary->cost <= USUAL_THRESHOLD / 2;
    if (!is_small && pass->function->inst_count > LARGEST_CALLER)
        return "too much has been inlined already";

    int64_t threshold = threshold_for(inliner, site, callee->global), straight_bonus = 0;
    if (threshold > OPTSIZE_THRESHOLD) {
        straight_bonus = threshold / 2;
        if (summary->vector_count > callee->inst_count / 10)
            threshold += summary->vector_count > callee->inst_count / 2 ? 3 * threshold / 2 : 3 * threshold / 4;
    }
    /* Only this bonus lets a body grow with each call in a chain, and so be copied in quadratic time. */
    bool may_grow = is_small || summary->copied <= (uint64_t)MOST_TIMES_COPIED * callee->inst_count;
    if (may_grow && site.is_original && has_local_linkage(callee->global) &&
        reference_count(pass, callee->global) == 1 && (!site.is_cold || size_priority(pass) > 0))
        threshold += LAST_CALL_BONUS;
    if ((int64_t)summary->cost < threshold && !summary->is_recursive)
        return NULL;
    InlineCost estimate = estimate_inline_cost(pass, site.call, callee, threshold + straight_bonus);
    if (estimate.is_recursive)
        return "it calls itself";
    return estimate.cost < max_signed(1, threshold + (estimate.is_straight ? straight_bonus : 0)) ? NULL
                                                                                                  : "it costs too much";
}

static void report(const Pass *pass, Value call, const Global *callee, const char *obstacle)
{
    RemarkKind kind = obstacle ? REMARK_MISSED : REMARK_DONE;
    if (wants_remarks(pass, kind))
        remark(pass, kind, call, "'" TEXT_FORMAT "' %sinlined into '" TEXT_FORMAT "'%s%s",
               TEXT_ARGUMENT(global_name(pass->module, callee)), obstacle ? "not " : "",
               TEXT_ARGUMENT(global_name(pass->module, pass->function->global)), obstacle ? " because " : "",
               obstacle ? obstacle : "");
}

/* The body to inline there, or NULL. */
static const Function *decide(const Inliner *inliner, Site site)
{
    Pass *pass = inliner->pass;
    const Global *callee = is_call(pass->function, site.call) ? called_function(pass->function, site.call) : NULL;
    if (!callee || !callee->body)
        return NULL;
    bool is_forced = call_has(pass->function, site.call, FUNCTION_PLACE, ATTR_ALWAYSINLINE);
    if (inliner->is_mandatory_only && !is_forced)
        return NULL;
    const char *obstacle = call_obstacle(pass->function, site.call, callee);
    const Function *body = obstacle ? NULL : finished_body(pass, callee);
    if (!obstacle)
        obstacle = body ? body_obstacle(pass->function, callee, inline_summary(pass, callee), is_forced)
                        : "it is part of a cycle of calls";
    if (!obstacle && !is_forced)
        obstacle = cost_obstacle(inliner, site, body);
    report(pass, site.call, callee, obstacle);
    return obstacle ? NULL : body;
}

/* Inlining splits blocks, and an alloca that left the entry would become dynamic. */
static void gather_frame(Function *function)
{
    Value first_other = NO_VALUE;
    for (Value inst = block_at(function, function->entry)->first, next; inst; inst = next) {
        next = next_inst(function, inst);
        if (!is_static_alloca(function, inst))
            first_other = first_other ?: inst;
        else if (first_other)
            move_before(function, inst, first_other);
    }
}

static void inline_site(Inliner *inliner, Site site, const Function *callee)
{
    Pass *pass = inliner->pass;
    if (!inliner->changed)
        gather_frame(pass->function);
    uint32_t size_before = pass->function->value_count;
    inline_call(&inliner->inlining, site.call, callee);
    erase_when_unused(pass, callee->global);
    inline_summary(pass, pass->function->global)->copied +=
        min_unsigned(pass->function->value_count - size_before, callee->inst_count) *
        (inline_summary(pass, callee->global)->copied + callee->inst_count) / callee->inst_count;
    for_each (call, &inliner->inlining.promising_calls)
        vec_push(pass->scratch, &inliner->next_round, (Site){*call, site.is_cold, site.is_in_loop, false});
    inliner->inlining.promising_calls.count = 0;
    inliner->changed = true;
}

/* Straight-line callees go first to last, so that constants flow from one call into the next. The others go last to
 * first, so that splitting a block moves only the part before the previous split. */
static void run_round(Inliner *inliner, const Sites *sites)
{
    Pass *pass = inliner->pass;
    Sites postponed = {0};
    for_each (site, sites) {
        const Function *callee = decide(inliner, *site);
        if (!callee)
            continue;
        merge_callee_attributes(pass, callee->global); /* Now, since the next decision must see its personality. */
        if (inlines_in_place(pass->function, site->call, callee))
            inline_site(inliner, *site, callee);
        else
            vec_push(pass->scratch, &postponed, *site);
    }
    while (postponed.count > 0) {
        Site site = vec_pop(&postponed);
        inline_site(inliner, site, called_function(pass->function, site.call)->body);
    }
}

static bool is_unlikely_edge(const Function *function, Value terminator, uint32_t index)
{
    if (opcode_of(function, terminator) == OP_INVOKE)
        return index == 1;
    return attachments_of(function, terminator) && branch_condition(function, terminator) &&
           is_nearly_always_taken(function, terminator, 1 - index);
}

/* The reachable calls of defined functions. A block is cold if only unlikely edges lead to it. */
static Sites list_sites(Inliner *inliner)
{
    Pass *pass = inliner->pass;
    const Function *function = pass->function;
    Sites sites = {0};
    IdSpan order = reverse_post_order(function, pass->scratch);
    BitSet warm = bitset_new(pass->scratch, function->block_count);
    bitset_add(&warm, function->entry);
    BitSet seen = bitset_new(pass->scratch, function->block_count);
    uint32_t open_edges = 0; /* Back edges whose targets have been passed, and whose sources have not. */
    for_each (block, &order) {
        bool is_warm = bitset_contains(&warm, *block);
        IdSpan predecessors = predecessors_of(function, *block), successors = successors_of(function, *block);
        for_each (predecessor, &predecessors)
            open_edges += !bitset_contains(&seen, *predecessor);
        bitset_add(&seen, *block);
        for_each_inst (inst, function, *block) {
            const Global *callee = is_call(function, inst) ? called_function(function, inst) : NULL;
            if (callee && callee->body)
                vec_push(pass->scratch, &sites, (Site){inst, !is_warm, open_edges > 0, true});
            if (callee && callee->intrinsic == INTRINSIC_LOCALESCAPE)
                sites.count = 0; /* It must stay in the entry block, which inlining an earlier call could split. */
            inliner->calls_itself |= callee == function->global;
        }
        for_each (successor, &successors)
            open_edges -= bitset_contains(&seen, *successor);
        Value terminator = terminator_of(function, *block);
        for (uint32_t i = 0; is_warm && i < targets_of(function, terminator).count; i++)
            if (!is_unlikely_edge(function, terminator, i))
                bitset_add(&warm, targets_of(function, terminator).items[i]);
    }
    return sites;
}

static bool inline_into(Pass *pass, bool is_mandatory_only)
{
    Inliner inliner = {.pass = pass, .is_mandatory_only = is_mandatory_only, .inlining = {.pass = pass}};
    Sites sites = list_sites(&inliner);
    for (uint32_t round = 0; sites.count > 0 && round <= work_limit(pass->module, MOST_ROUNDS); round++) {
        run_round(&inliner, &sites);
        sites = inliner.next_round;
        inliner.next_round = (Sites){0};
    }
    if (!is_mandatory_only)
        inline_summary(pass, pass->function->global)->indirect_call_count = count_indirect_calls(pass->function);
    return inliner.changed;
}

bool run_inliner(Pass *pass)
{
    bool is_unoptimized = has_function_attribute(pass->module, pass->function->global, ATTR_OPTNONE);
    return inline_into(pass, is_unoptimized || pass->level.speed == 0 || pass_setting(pass, "only-mandatory", false));
}

bool run_mandatory_inliner(Pass *pass)
{
    return inline_into(pass, true);
}
