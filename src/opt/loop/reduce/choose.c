/* Proposes counters, and searches for the set of them that meets all needs most cheaply. */
#include "opt/loop/reduce/reduce.h"

enum { UNMET_COST = 1 << 20, MAX_IMPROVEMENTS = 2 * MAX_COUNTERS, SETUP_COST = 4, MAX_SETUP_COST = 12 };

typedef uint32_t CounterSet;

/* An earlier address that is a constant distance away, as in an unrolled loop. */
typedef struct {
    const Need *need; /* Or NULL. */
    int64_t distance;
} Neighbour;

/* Most sets are ruled out by their first few needs, so a fit is worked out only when it is first asked for. */
typedef struct {
    Reduction *reduction;
    Neighbour *neighbours; /* By need. */
    Fit *fits;             /* By counter, then by need. */
    uint32_t fit_counts[MAX_COUNTERS], counter_costs[MAX_COUNTERS];
    IdVec bases;
} Search;

/* ---- Proposals ---- */

/* An address that each iteration uses cannot wrap around, but only the iterations that run show that. */
static bool is_kept_from_wrapping(const Reduction *reduction, const Need *need)
{
    LoopVisit *loop = reduction->loop;
    return need->kind == NEED_ADDRESS && scev_is(scev_step(need->recurrence), SCEV_CONSTANT) &&
           loop->exits.count == 1 && loop->exiting.items[0] == loop->latch &&
           dominates_latch(loop, block_of(loop->function, need->user)) &&
           iterations_complete(loop->evolution, loop->id) && no_wrap_while_used(loop->evolution, need->value);
}

static void propose(Reduction *reduction, Scev *start, Scev *step, bool never_repeats)
{
    LoopVisit *loop = reduction->loop;
    Scev *recurrence = scev_recurrence(loop->evolution, start, step, loop->id);
    for (uint32_t i = 0; i < reduction->counter_count; i++) {
        if (reduction->counters[i].recurrence == recurrence) {
            reduction->counters[i].never_repeats |= never_repeats;
            return;
        }
    }
    if (reduction->counter_count == MAX_COUNTERS || !is_affine_in(recurrence, loop->id))
        return;
    uint32_t setup = expansion_cost(loop, start, preheader_end(loop));
    if (setup != NOT_EXPANDABLE)
        reduction->counters[reduction->counter_count++] = (Counter){recurrence, never_repeats, .setup = setup};
}

static bool is_address_covered(const Reduction *reduction, const Need *need)
{
    for (uint32_t i = 0; need->kind == NEED_ADDRESS && i < reduction->counter_count; i++) {
        const Counter *counter = &reduction->counters[i];
        if (!counter->recurrence->pointer || counter->recurrence == need->recurrence)
            continue;
        Fit fit = fit_need(reduction, need, counter);
        if (fit.base && fit.cost <= OFFSET_COST)
            return true;
    }
    return false;
}

static void propose_for_need(Reduction *reduction, const Need *need, bool has_equality)
{
    Evolution *evolution = reduction->loop->evolution;
    Scev *start = scev_start(need->recurrence), *step = scev_step(need->recurrence);
    if (need->is_after_step && step->kind == SCEV_CONSTANT)
        start = scev_subtract(evolution, start, step);
    bool never_repeats = has_equality && is_kept_from_wrapping(reduction, need);
    if (!is_address_covered(reduction, need))
        propose(reduction, start, step, never_repeats);
    if (need->kind == NEED_ADDRESS)
        propose(reduction, scev_constant(evolution, step->width, 0), step, never_repeats);
    if (need->kind == NEED_EQUALITY && step->kind == SCEV_CONSTANT) { /* A step that reaches zero is its own test. */
        propose(reduction, scev_subtract(evolution, need->bound, start), scev_scale(evolution, step, -1), false);
        propose(reduction, scev_subtract(evolution, start, need->bound), step, false);
    }
}

/* The counters that the loop has come first, and so win ties. */
static void propose_counters(Reduction *reduction)
{
    LoopVisit *loop = reduction->loop;
    for_each (inst, &reduction->derived) {
        Scev *recurrence = evolution_of(loop->evolution, *inst);
        if (opcode_of(loop->function, *inst) == OP_PHI)
            propose(reduction, scev_start(recurrence), scev_step(recurrence), false);
    }
    bool has_equality = false;
    for_each (need, &reduction->needs)
        has_equality |= need->kind == NEED_EQUALITY;
    for_each (need, &reduction->needs)
        propose_for_need(reduction, need, has_equality);
}

/* ---- The search ---- */

/* As if the loop ran four times: many are short, and what is set up for them is often kept on the stack. */
static uint32_t cost_of_setup(uint32_t instructions)
{
    return (uint32_t)min_unsigned((uint64_t)instructions * SETUP_COST, MAX_SETUP_COST);
}

static uint32_t cost_of_base(const Need *need, const Fit *fit)
{
    bool takes_register = fit->base->kind != SCEV_CONSTANT && need->kind != NEED_AFTERWARDS;
    return (takes_register ? REGISTER_COST : 0) + cost_of_setup(fit->setup);
}

static Neighbour find_neighbour(const Reduction *reduction, const Need *need)
{
    int64_t distance;
    for (const Need *other = need; need->kind == NEED_ADDRESS && other-- > reduction->needs.items;)
        if (other->kind == NEED_ADDRESS && other->is_after_step == need->is_after_step &&
            scev_constant_difference(other->recurrence, need->recurrence, &distance))
            return (Neighbour){other, distance};
    return (Neighbour){0};
}

/* A counter's fits must first be asked for in the order of the needs. */
static const Fit *fit_of(Search *search, uint32_t need, uint32_t counter)
{
    Reduction *reduction = search->reduction;
    Fit *fits = search->fits + (size_t)counter * reduction->needs.count, *fit = &fits[need];
    if (need < search->fit_counts[counter])
        return fit;
    search->fit_counts[counter]++;
    Neighbour neighbour = search->neighbours[need];
    if (neighbour.need)
        *fit = fits[neighbour.need - reduction->needs.items];
    if (!neighbour.need || (fit->base && !shift_address(reduction->loop, fit, neighbour.distance)))
        *fit = fit_need(reduction, &reduction->needs.items[need], &reduction->counters[counter]);
    return fit;
}

static void start_search(Search *search)
{
    Reduction *reduction = search->reduction;
    Arena *arena = reduction->loop->arena;
    search->fits = arena_array(arena, reduction->needs.count, reduction->counter_count * sizeof(Fit));
    search->neighbours = arena_array(arena, reduction->needs.count, sizeof(Neighbour));
    for (uint32_t n = 0; n < reduction->needs.count; n++)
        search->neighbours[n] = find_neighbour(reduction, &reduction->needs.items[n]);
    for (uint32_t i = 0; i < reduction->counter_count; i++) {
        Scev *recurrence = reduction->counters[i].recurrence;
        search->counter_costs[i] = INSTRUCTION_COST + REGISTER_COST + cost_of_setup(reduction->counters[i].setup) +
                                   (scev_step(recurrence)->kind == SCEV_CONSTANT ? 0 : REGISTER_COST);
    }
}

static uint32_t cost_with_base(const Search *search, const Need *need, const Fit *fit)
{
    if (!fit->base)
        return UNMET_COST;
    return fit->cost + (span_contains(SPAN_OF(&search->bases), fit->base->id) ? 0 : cost_of_base(need, fit));
}

/* Gives each need in turn its best counter in the set, and records the choices. It stops once the cost is `enough`. */
static uint32_t cost_of_set(Search *search, CounterSet set, uint32_t enough)
{
    Reduction *reduction = search->reduction;
    uint32_t total = 0;
    for (CounterSet rest = set; rest; rest &= rest - 1)
        total += search->counter_costs[__builtin_ctz(rest)];
    search->bases.count = 0;
    for (uint32_t n = 0; n < reduction->needs.count && total < enough; n++) {
        const Fit *best = NULL;
        uint32_t least = UNMET_COST;
        for (CounterSet rest = set; rest; rest &= rest - 1) {
            const Fit *fit = fit_of(search, n, (uint32_t)__builtin_ctz(rest));
            uint32_t cost = cost_with_base(search, &reduction->needs.items[n], fit);
            if (cost < least) {
                least = cost;
                best = fit;
                reduction->choices[n] = (uint8_t)__builtin_ctz(rest);
            }
        }
        total += least;
        if (best && least != best->cost)
            vec_push(reduction->loop->arena, &search->bases, best->base->id);
    }
    return total;
}

typedef struct {
    CounterSet set;
    uint32_t cost;
} PricedSet;

static void keep_if_cheaper(Search *search, CounterSet tried, PricedSet *best)
{
    uint32_t cost = cost_of_set(search, tried, best->cost);
    if (cost < best->cost)
        *best = (PricedSet){tried, cost};
}

/* Takes the best set that has one counter more or less, or failing that one exchanged. Returns whether it did. */
static bool improve(Search *search, PricedSet *best)
{
    CounterSet set = best->set, others = ~set & (CounterSet)low_bits(search->reduction->counter_count);
    for (uint32_t i = 0; i < search->reduction->counter_count; i++)
        keep_if_cheaper(search, set ^ 1u << i, best);
    for (CounterSet leaving = best->set == set ? set : 0; leaving; leaving &= leaving - 1)
        for (CounterSet joining = others; joining; joining &= joining - 1)
            keep_if_cheaper(search, set ^ (leaving & -leaving) ^ (joining & -joining), best);
    return best->set != set;
}

uint32_t choose_counters(Reduction *reduction)
{
    LoopVisit *loop = reduction->loop;
    propose_counters(reduction);
    Search search = {.reduction = reduction};
    start_search(&search);
    reduction->choices = arena_array(loop->arena, reduction->needs.count, sizeof *reduction->choices);
    PricedSet best = {0, reduction->needs.count * UNMET_COST};
    for (uint32_t left = work_limit(loop->module, MAX_IMPROVEMENTS); left > 0 && improve(&search, &best);)
        left--;
    uint32_t cost = cost_of_set(&search, best.set, UNMET_COST);
    return cost < UNMET_COST ? cost : UINT32_MAX;
}
