/* loop-unroll and loop-unroll-full: decides how to unroll each loop, from its hints, the pass's settings and its size.
 *
 * In order of preference: as a hint or flag demands; fully; by peeling; by a factor. loop-unroll-full stops after
 * peeling. It runs early, so that what it exposes can be simplified, and leaves the other loops to the vectorizer. */
#include "analysis/loop_hints.h"
#include "analysis/pointers.h"
#include "analysis/target.h"
#include "ir/cfg.h"
#include "opt/loop/expand.h"
#include "opt/loop/unroll/estimates.h"

enum {
    FULL_SIZE = 150,
    FULL_SIZE_AT_O3 = 300,
    PARTIAL_SIZE = 150,
    DEMANDED_SIZE = 16 * 1024,
    MAX_BOOST_PERCENT = 400,
    MAX_TRIPS_SIMULATED = 10,
    MAX_TRIPS_BY_BOUND = 8,
    MAX_PEELED = 7,
    RUNTIME_FACTOR = 8,
    LEAST_PAYING_FACTOR = 4,
    LEAST_PROFILED_TRIPS = 5,
    LARGEST_SETTING = 1 << 20,
};

typedef enum { BY_LOOP = -1, AS_PROLOG, AS_EPILOG } RemainderPlace;

typedef struct {
    bool only_fully, only_on_demand;
    bool is_hurried; /* Only what usually pays is tried, and only if a glance suggests it. */
    uint32_t full_size, partial_size, demanded_size, boost_percent;
    uint32_t max_full_trips, max_trips_simulated, max_trips_by_bound, max_factor, max_peeled;
    uint32_t forced_factor, forced_peeling;
    bool prefers_size;
    bool allows_remainder, allows_several_exits, allows_peeling, allows_profile_peeling, unrolls_remainder;
    Truth allows_partial, allows_runtime, allows_bound; /* Where undecided, the target says. */
    RemainderPlace remainder_place;
    IdVec exits_to_merge;
} Unroller;

typedef struct {
    LoopVisit *loop;
    Unroller *unroller;
    LoopBody body;
    uint32_t trips;     /* The least constant trip count of any exit, or 0. */
    uint32_t max_trips; /* 0 if there is no small bound. */
    uint32_t demanded_factor;
    bool demands_full, is_demanded;
    bool is_hurried;
    bool suits_target; /* The processor runs it faster with a few copies to a trip. */
} Candidate;

/* ---- Settings ---- */

static uint32_t number_setting(const Pass *pass, const char *name, uint32_t if_absent)
{
    return (uint32_t)min_signed(max_signed(pass_setting(pass, name, if_absent), 0), LARGEST_SETTING);
}

/* A parameter, or failing that its flag, if it has one. */
static Truth switch_setting(const Pass *pass, const char *parameter, const char *flag)
{
    int64_t value = pass_setting(pass, parameter, flag ? pass_setting(pass, flag, -1) : -1);
    return value < 0 ? UNDECIDED : value ? KNOWN_TRUE : KNOWN_FALSE;
}

static Unroller read_settings(const Pass *pass, bool only_fully)
{
    bool prefers_size = size_priority(pass) != 0, is_eager = pass_setting(pass, "O3", pass->level.speed == 3);
    uint32_t full_size = prefers_size ? 0
                         : is_eager   ? number_setting(pass, "unroll-threshold-aggressive", FULL_SIZE_AT_O3)
                                      : number_setting(pass, "unroll-threshold-default", FULL_SIZE);
    uint32_t hot_size =
        pass->is_in_standard_pipeline && is_eager && !prefers_size ? pass->module->target->hot_unroll_size : 0;
    Truth peeling = switch_setting(pass, "peeling", "unroll-allow-peeling");
    bool allows_peeling = peeling == UNDECIDED ? is_eager || !pass->is_in_standard_pipeline : peeling == KNOWN_TRUE;
    return (Unroller){
        .only_fully = only_fully,
        .is_hurried = pass->is_in_standard_pipeline && pass->settings->count == 0 && !hot_size,
        .only_on_demand = pass->level.speed < (only_fully || !pass->is_in_standard_pipeline ? 2 : 3) ||
                          pass_setting(pass, "disable-loop-unrolling", 0),
        .full_size = number_setting(pass, "unroll-threshold", hot_size ? hot_size : full_size),
        .partial_size = number_setting(pass, "unroll-partial-threshold", LARGEST_SETTING),
        .demanded_size = number_setting(pass, "pragma-unroll-threshold", DEMANDED_SIZE),
        .boost_percent =
            number_setting(pass, "unroll-max-percent-threshold-boost", prefers_size ? 100 : MAX_BOOST_PERCENT),
        .max_full_trips =
            number_setting(pass, "full-unroll-max", number_setting(pass, "unroll-full-max-count", LARGEST_SETTING)),
        .max_trips_simulated = number_setting(pass, "unroll-max-iteration-count-to-analyze",
                                              work_limit(pass->module, MAX_TRIPS_SIMULATED)),
        .max_trips_by_bound = number_setting(pass, "unroll-max-upperbound", MAX_TRIPS_BY_BOUND),
        .max_factor = number_setting(pass, "unroll-max-count", LARGEST_SETTING),
        .max_peeled = number_setting(pass, "unroll-peel-max-count", MAX_PEELED),
        .forced_factor = number_setting(pass, "unroll-count", 0),
        .forced_peeling = number_setting(pass, "unroll-force-peel-count", number_setting(pass, "unroll-peel-count", 0)),
        .prefers_size = prefers_size,
        .allows_remainder = pass_setting(pass, "unroll-allow-remainder", 1),
        .allows_several_exits = pass_setting(pass, "unroll-runtime-multi-exit", 0),
        .allows_peeling = allows_peeling && !prefers_size,
        .allows_profile_peeling = pass_setting(pass, "profile-peeling", !only_fully),
        .unrolls_remainder = pass_setting(pass, "unroll-remainder", 0),
        .allows_partial = switch_setting(pass, "partial", "unroll-allow-partial"),
        .allows_runtime = switch_setting(pass, "runtime", "unroll-runtime"),
        .allows_bound = switch_setting(pass, "upperbound", NULL),
        .remainder_place = (RemainderPlace)min_signed(pass_setting(pass, "unroll-runtime-epilog", BY_LOOP), AS_EPILOG),
    };
}

static int64_t hint(const LoopVisit *loop, const char *name)
{
    return loop_hint(loop->module, loop_hints(loop->function, loop->latch), name, 0);
}

static bool asks_for_unrolling(const Module *module, MetadataId hints)
{
    return hints && (loop_hint(module, hints, "unroll.count", 0) || loop_hint(module, hints, "unroll.full", 0) ||
                     loop_hint(module, hints, "unroll.enable", 0));
}

static bool is_allowed(const Candidate *candidate, Truth setting)
{
    return candidate->is_demanded || (setting == UNDECIDED ? candidate->suits_target : setting == KNOWN_TRUE);
}

static void report(const LoopVisit *loop, const char *what, uint32_t count)
{
    if (wants_remarks(loop->pass, REMARK_DONE))
        remark(loop->pass, REMARK_DONE, terminator_of(loop->function, loop->latch), "%s %u", what, count);
}

/* ---- Full unrolling and peeling ---- */

static bool indexes_private_array(const LoopVisit *loop)
{
    for_each (block, &loop->blocks)
        for_each_inst (inst, loop->function, *block)
            if (opcode_of(loop->function, inst) == OP_GEP &&
                is_static_alloca(loop->function, underlying_object(loop->function, inst)))
                return true;
    return false;
}

static uint32_t full_size_limit(const Candidate *candidate)
{
    const Unroller *unroller = candidate->unroller;
    uint32_t for_arrays = candidate->loop->module->target->private_array_unroll_size;
    if (!candidate->is_demanded && unroller->full_size && candidate->body.size < for_arrays &&
        indexes_private_array(candidate->loop))
        return for_arrays;
    if (candidate->is_demanded)
        return (uint32_t)max_unsigned(unroller->full_size, unroller->demanded_size);
    return unroller->prefers_size ? (uint32_t)max_unsigned(unroller->full_size, candidate->body.size + 1)
                                  : unroller->full_size;
}

/* The limit rises with the share of the work that folds away. */
static bool pays_to_unroll_fully(const Candidate *candidate, uint32_t trips)
{
    const Unroller *unroller = candidate->unroller;
    uint64_t limit = full_size_limit(candidate);
    if (trips > unroller->max_full_trips)
        return false;
    if (unrolled_size(candidate->body, trips) < limit)
        return true;
    FoldedSize size;
    if (trips > unroller->max_trips_simulated || !is_innermost(candidate->loop) ||
        !estimate_folded_size(candidate->loop, trips, limit * unroller->boost_percent / 100, &size))
        return false;
    uint64_t percent = min_unsigned(100 * size.executed / max_unsigned(size.remaining, 1), unroller->boost_percent);
    return size.remaining < limit * percent / 100;
}

/* Going by a bound keeps a test in every copy, so it gains less than going by an exact count. */
static uint32_t trips_to_unroll_fully(const Candidate *candidate)
{
    const Unroller *unroller = candidate->unroller;
    uint32_t trips = candidate->max_trips;
    bool allows_bound = unroller->allows_bound == UNDECIDED
                            ? candidate->suits_target || !candidate->loop->pass->is_in_standard_pipeline
                            : unroller->allows_bound == KNOWN_TRUE;
    bool is_known = candidate->trips || trips == 1 || candidate->demands_full ||
                    (allows_bound && trips <= unroller->max_trips_by_bound);
    if (!trips || !is_known)
        return 0;
    if (candidate->demanded_factor && candidate->demanded_factor < trips)
        return 0;
    return pays_to_unroll_fully(candidate, trips) ? trips : 0;
}

static Peeling choose_peeling(const Candidate *candidate)
{
    LoopVisit *loop = candidate->loop;
    const Unroller *unroller = candidate->unroller;
    int64_t copies = full_size_limit(candidate) / candidate->body.size;
    int64_t most = min_signed(copies - 1, (int64_t)unroller->max_peeled - (uint32_t)hint(loop, "peeled.count"));
    if (candidate->max_trips)
        most = min_signed(most, candidate->max_trips - 1);
    if (!unroller->allows_peeling || most <= 0 || !is_innermost(loop) || candidate->demanded_factor)
        return (Peeling){0};
    if (candidate->is_hurried && !unroller->only_fully && !profiled_trips(loop))
        return (Peeling){0};
    Peeling peeling = find_useful_peeling(loop, (uint32_t)most);
    if (peeling.is_last && candidate->body.is_convergent)
        return (Peeling){0};
    if (!peeling.count && !candidate->trips && unroller->allows_profile_peeling && profiled_trips(loop) <= most)
        peeling.count = profiled_trips(loop);
    return peeling;
}

/* ---- Unrolling by a factor ---- */

static uint32_t largest_factor(const Candidate *candidate)
{
    const Unroller *unroller = candidate->unroller;
    uint32_t limit = unroller->partial_size != LARGEST_SETTING ? unroller->partial_size
                     : unroller->prefers_size                  ? 0
                     : candidate->suits_target                 ? candidate->loop->module->target->loop_buffer_size
                                                               : PARTIAL_SIZE;
    if (candidate->demanded_factor || (candidate->is_demanded && candidate->trips))
        limit = unroller->demanded_size;
    uint32_t factor = limit > BACKEDGE_SIZE ? (limit - BACKEDGE_SIZE) / (candidate->body.size - BACKEDGE_SIZE) : 0;
    return (uint32_t)min_unsigned(factor,
                                  candidate->demanded_factor ? candidate->demanded_factor : unroller->max_factor);
}

static uint32_t largest_divisor(uint64_t number, uint32_t most)
{
    while (most > 1 && number % most != 0)
        most--;
    return most;
}

static bool can_have_remainder(const Candidate *candidate, uint32_t factor)
{
    LoopVisit *loop = candidate->loop;
    ExitBranch exit;
    Scev *count = exit_count(loop->evolution, loop->id, loop->latch);
    if (!count || factor > low_bits(count->width) || !match_exit_branch(loop, loop->latch, &exit) ||
        hint(loop, "unroll.runtime.disable"))
        return false;
    if (loop->exits.count > 1 && !candidate->unroller->allows_several_exits)
        return false;
    uint32_t cost = expansion_cost(loop, count, preheader_end(loop));
    return candidate->demanded_factor ? cost != NOT_EXPANDABLE : cost <= CHEAP_EXPANSION;
}

/* An epilog lets the unrolled loop start from the constants that the loop starts from. */
static bool prefers_prolog(const Candidate *candidate)
{
    const LoopVisit *loop = candidate->loop;
    if (candidate->unroller->remainder_place != BY_LOOP)
        return candidate->unroller->remainder_place == AS_PROLOG;
    for_each_phi (phi, loop->function, loop->header)
        if (is_constant_kind(loop->module, value_on_entry(loop, phi), CONSTANT_INT))
            return false;
    return true;
}

static bool is_too_short_for_remainder(const Candidate *candidate)
{
    uint32_t profiled = profiled_trips(candidate->loop);
    return (profiled && profiled < LEAST_PROFILED_TRIPS) ||
           (candidate->max_trips && candidate->max_trips < candidate->unroller->max_trips_by_bound);
}

static uint32_t choose_factor(const Candidate *candidate, uint64_t multiple, bool allows_remainder)
{
    const Unroller *unroller = candidate->unroller;
    uint32_t most = largest_factor(candidate);
    if (most < 2)
        return 0;
    if (candidate->demanded_factor)
        return allows_remainder ? most : largest_divisor(multiple, most);
    uint32_t power_of_two = 1u << floor_log2(min_unsigned(most, RUNTIME_FACTOR));
    if (candidate->trips) {
        if (!is_allowed(candidate, unroller->allows_partial))
            return 0;
        uint32_t divisor = largest_divisor(candidate->trips, (uint32_t)min_unsigned(most, candidate->trips / 2));
        return divisor > 1 || !allows_remainder || power_of_two >= candidate->trips ? divisor : power_of_two;
    }
    if (!is_allowed(candidate, unroller->allows_runtime) || is_too_short_for_remainder(candidate) ||
        hint(candidate->loop, "unroll.runtime.disable"))
        return 0;
    return allows_remainder ? power_of_two : largest_divisor(multiple, power_of_two);
}

static bool unroll_by_factor(const Candidate *candidate)
{
    LoopVisit *loop = candidate->loop;
    const Unroller *unroller = candidate->unroller;
    uint64_t multiple =
        candidate->trips ? candidate->trips : trip_multiple(loop, exit_count(loop->evolution, loop->id, loop->latch));
    uint32_t factor = choose_factor(candidate, multiple, unroller->allows_remainder && !candidate->body.is_convergent);
    if (factor < 2)
        return false;
    bool is_uneven = !candidate->trips && multiple % factor != 0;
    bool is_wanted = unroller->allows_runtime == KNOWN_TRUE || !unroller->forced_factor;
    if (is_uneven && is_wanted && can_have_remainder(candidate, factor)) {
        report(loop, "unrolled loop with run-time trip count by a factor of", factor);
        unroll_with_remainder(loop, (Remainder){factor, prefers_prolog(candidate), unroller->unrolls_remainder});
        return true;
    }
    if (is_uneven && !candidate->demanded_factor)
        return false;
    report(loop, "unrolled loop by a factor of", factor);
    unroll_in_place(loop, factor);
    return true;
}

/* ---- The pass ---- */

/* Returns whether the loop may be unrolled at all. */
static bool read_hints(Candidate *candidate)
{
    const LoopVisit *loop = candidate->loop;
    const Unroller *unroller = candidate->unroller;
    candidate->demanded_factor = unroller->forced_factor;
    candidate->is_demanded = unroller->forced_factor != 0;
    if (!loop_hints(loop->function, loop->latch))
        return !unroller->only_on_demand;
    uint32_t count = (uint32_t)min_unsigned((uint64_t)hint(loop, "unroll.count"), LARGEST_SETTING);
    candidate->demands_full = hint(loop, "unroll.full");
    bool is_hinted = asks_for_unrolling(loop->module, loop_hints(loop->function, loop->latch));
    candidate->is_demanded |= is_hinted;
    if (!unroller->forced_factor)
        candidate->demanded_factor = count;
    if (hint(loop, "unroll.disable") || count == 1)
        return false;
    return is_hinted || !(unroller->only_on_demand || hint(loop, "disable_nonforced"));
}

static void count_trips(Candidate *candidate)
{
    const ExitCounts *counts = exit_counts(candidate->loop->evolution, candidate->loop->id);
    candidate->max_trips = counts->max < UINT32_MAX ? (uint32_t)counts->max + 1 : 0;
    for (uint32_t i = 0; i < counts->count; i++) {
        const Scev *exact = counts->items[i].exact;
        if (scev_is(exact, SCEV_CONSTANT) && exact->bits < UINT32_MAX &&
            (!candidate->trips || exact->bits < candidate->trips))
            candidate->trips = (uint32_t)exact->bits + 1;
    }
}

/* No larger loop can pass any of the tests that follow, unless nearly all of it folds. */
static uint32_t size_worth_measuring(const Candidate *candidate)
{
    const Unroller *unroller = candidate->unroller;
    if (!candidate->is_hurried)
        return (uint32_t)max_unsigned(unroller->full_size, unroller->demanded_size);
    uint32_t size = (uint32_t)max_unsigned(unroller->full_size, FULL_SIZE);
    return is_innermost(candidate->loop) ? size : size / 2;
}

/* Halving the branches of a loop seldom gains enough to pay for the code. */
static bool suits_target(const Candidate *candidate)
{
    const Unroller *unroller = candidate->unroller;
    uint32_t least_factor = candidate->is_hurried ? LEAST_PAYING_FACTOR : 2;
    return !unroller->only_fully && !unroller->prefers_size && !candidate->body.has_calls &&
           is_innermost(candidate->loop) &&
           unrolled_size(candidate->body, least_factor) <= candidate->loop->module->target->loop_buffer_size;
}

static bool deserves_a_look(const LoopVisit *loop, const Unroller *unroller)
{
    /* A short loop matters only if another runs it again and again, or if it keeps an array out of registers. */
    if (loop->pass->level.speed < 3)
        return loop->blocks.count == 1 &&
               (loop->forest->loops[loop->id].parent != NO_LOOP || indexes_private_array(loop));
    return unroller->only_fully ? is_innermost(loop) || may_have_constant_trips(loop) : loop->blocks.count == 1;
}

static LoopChange unroll_loop(LoopVisit *loop)
{
    Unroller *unroller = loop->state;
    Candidate candidate = {.loop = loop, .unroller = unroller};
    if (!read_hints(&candidate))
        return LOOP_UNCHANGED;
    candidate.is_hurried = unroller->is_hurried && !candidate.is_demanded;
    if (candidate.is_hurried && !deserves_a_look(loop, unroller))
        return LOOP_UNCHANGED;
    candidate.body = measure_body(loop, size_worth_measuring(&candidate));
    if (candidate.body.size == NOT_DUPLICABLE)
        return LOOP_UNCHANGED;
    candidate.suits_target = suits_target(&candidate);
    if (!candidate.is_hurried || candidate.suits_target || may_have_constant_trips(loop))
        count_trips(&candidate);
    else if (!unroller->only_fully)
        return LOOP_UNCHANGED;

    uint32_t trips = unroller->forced_peeling ? 0 : trips_to_unroll_fully(&candidate);
    if (trips) {
        report(loop, "completely unrolled loop with a trip count of", trips);
        for_each (exit, &loop->exit_blocks)
            vec_push(loop->pass->scratch, &unroller->exits_to_merge, *exit);
        unroll_fully(loop, trips);
        /* The copies of an inner loop may have constant trip counts now. */
        return is_innermost(loop) ? LOOP_RESHAPED : LOOP_REVISIT;
    }
    Peeling peeling =
        unroller->forced_peeling ? (Peeling){.count = unroller->forced_peeling} : choose_peeling(&candidate);
    if (peeling.count && unrolled_size(candidate.body, peeling.count) <= unroller->demanded_size) {
        report(loop, "peeled loop by a count of", peeling.count);
        peel_loop(loop, &peeling);
        return LOOP_RESHAPED;
    }
    bool wants_factor = !unroller->only_fully && !(candidate.demands_full && !candidate.trips);
    return wants_factor && unroll_by_factor(&candidate) ? LOOP_RESHAPED : LOOP_UNCHANGED;
}

/* A visitor may not erase an exit block, so those that now follow their loop's last copy are merged afterwards. */
static void merge_exits(Pass *pass, IdSpan exits)
{
    Function *function = pass->function;
    for_each (exit, &exits) {
        if (!block_at(function, *exit)->is_erased && can_merge_into_predecessor(function, *exit))
            merge_into_predecessor(function, *exit);
    }
}

static bool is_promising_block(const Function *function, BlockId block)
{
    Value test = branch_condition(function, terminator_of(function, block));
    if (opcode_of(function, test) != OP_ICMP || !span_contains(successors_of(function, block), block))
        return false;
    LoopBody body = {.size = (uint32_t)max_unsigned(size_to_duplicate(function, IDS(block)), BACKEDGE_SIZE)};
    return is_constant(operand(function, test, 1)) ||
           unrolled_size(body, LEAST_PAYING_FACTOR) <= function->module->target->loop_buffer_size;
}

/* Late in a standard pipeline, putting loops back in form costs more than unrolling them. What gains by then is nearly
 * always a loop of one block, and that can be seen without any analysis. */
static bool has_promising_loop(const Function *function)
{
    for_each_block (block, function)
        if (is_promising_block(function, block) || asks_for_unrolling(function->module, loop_hints(function, block)))
            return true;
    return false;
}

static bool unroll_loops(Pass *pass, bool only_fully)
{
    Unroller unroller = read_settings(pass, only_fully);
    if (unroller.is_hurried && !only_fully && !has_promising_loop(pass->function))
        return false;
    bool changed = visit_loops(pass, ALL_LOOPS, unroll_loop, &unroller);
    merge_exits(pass, SPAN_OF(&unroller.exits_to_merge));
    return changed;
}

bool run_loop_unroll(Pass *pass)
{
    return unroll_loops(pass, false);
}

bool run_loop_unroll_full(Pass *pass)
{
    return unroll_loops(pass, true);
}
