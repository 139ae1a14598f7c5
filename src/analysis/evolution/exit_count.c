/* Solves one exit's test for the first iteration in which it leaves the loop.
 *
 * No formula here rounds up by adding before it divides, or counts the iterations themselves: both can overflow. */
#include "analysis/evolution/internal.h"
#include "ir/match.h"

enum { MAX_CONDITION_DEPTH = 4 };

typedef struct {
    Evolution *evolution;
    LoopId loop;
    BlockId exiting;
    const Fact *on_entry;
    bool decides_alone;  /* No other part of the condition can take this exit. */
    bool is_always_made; /* The test is made, and poison in it is undefined, whenever the block is passed. */
} Exit;

/* The loop goes on while `counter predicate limit`. */
typedef struct {
    Predicate predicate;
    Scev *counter, *limit;
    NoWrap no_wrap;
    NoWrap first_step_no_wrap; /* For the step from one before the start to the start. */
} Test;

static const ExitCount UNKNOWN_COUNT = {.max = NO_MAX_COUNT};

static Range range_on_entry(const Exit *exit, Scev *scev)
{
    return scev_range(exit->evolution, exit->on_entry, scev);
}

static ExitCount counted(const Exit *exit, Scev *exact, uint64_t max)
{
    if (!exact)
        return (ExitCount){.max = max};
    Range range = range_on_entry(exit, exact);
    max = min_unsigned(max, range_unsigned_max(range));
    if (max == range_unsigned_min(range))
        exact = scev_constant(exit->evolution, exact->width, max);
    return (ExitCount){.exact = exact, .max = max};
}

static ExitCount counted_exactly(const Exit *exit, uint32_t width, uint64_t count)
{
    return (ExitCount){.exact = scev_constant(exit->evolution, width, count), .max = count};
}

/* Whether a loop that does not leave by this test cannot end in any other way. */
static bool is_only_way_out(const Exit *exit)
{
    return exit->decides_alone && has_only_one_way_out(exit->evolution, exit->loop);
}

static bool must_be_taken(const Exit *exit)
{
    return must_terminate(exit->evolution, exit->loop) && is_only_way_out(exit);
}

/* ---- Equality ---- */

/* Solves step * count = distance, with wrapping. */
static ExitCount count_until_equal(const Exit *exit, Test test)
{
    Evolution *evolution = exit->evolution;
    Scev *gap = scev_subtract(evolution, test.limit, test.counter);
    int64_t closing;
    if (!is_affine_in(gap, exit->loop) || !match_scev_constant(scev_step(gap), &closing))
        return UNKNOWN_COUNT;
    uint32_t width = gap->width;
    Scev *distance = closing < 0 ? scev_start(gap) : scev_scale(evolution, scev_start(gap), -1);
    uint64_t step = closing < 0 ? -(uint64_t)closing : (uint64_t)closing;
    if (!distance || step == 1)
        return counted(exit, distance, NO_MAX_COUNT);

    uint32_t twos = (uint32_t)__builtin_ctzll(step);
    bool is_reached = scev_trailing_zeros(evolution, distance) >= twos;
    if (distance->kind != SCEV_CONSTANT && !(is_reached && is_power_of_two(step))) {
        /* A counter that misses its limit goes all the way round. */
        bool cannot_lap = test.no_wrap && scev_is_invariant(evolution, test.limit, exit->loop);
        if (cannot_lap && is_only_way_out(exit))
            return counted(exit, scev_udiv(evolution, distance, scev_constant(evolution, width, step)), NO_MAX_COUNT);
        is_reached = is_reached || must_be_taken(exit);
    }
    if (!is_reached)
        return UNKNOWN_COUNT;
    Scev *scaled = scev_scale(evolution, distance, (int64_t)odd_inverse(step >> twos));
    return counted(exit, scev_udiv(evolution, scaled, scev_constant(evolution, width, UINT64_C(1) << twos)),
                   NO_MAX_COUNT);
}

/* Two things that move apart are equal at most in the first iteration. */
static ExitCount count_while_equal(const Exit *exit, Test test)
{
    Evolution *evolution = exit->evolution;
    Scev *gap = scev_subtract(evolution, test.limit, test.counter);
    if (!is_affine_in(gap, exit->loop) || range_contains(range_on_entry(exit, scev_step(gap)), 0))
        return UNKNOWN_COUNT;
    Scev *one = scev_constant(evolution, gap->width, 1);
    return counted(exit, scev_subtract(evolution, one, scev_min_max(evolution, SCEV_UMIN, scev_start(gap), one)), 1);
}

/* ---- Ordering ---- */

/* A counter on its way to a limit, seen so that rising and falling look alike. */
typedef struct {
    const Exit *exit;
    bool is_signed;
    int direction;
    Scev *start, *limit;
    Scev *stride; /* Positive. */
} Approach;

static Exact farthest(const Approach *approach, Range range)
{
    return approach->direction > 0 ? greatest_of(range, approach->is_signed) : -least_of(range, approach->is_signed);
}

static Exact nearest(const Approach *approach, Range range)
{
    return approach->direction > 0 ? least_of(range, approach->is_signed) : -greatest_of(range, approach->is_signed);
}

/* How far the limit is sure to be from the border that lies beyond it. */
static Exact room_beyond_limit(const Approach *approach)
{
    Range limit = range_on_entry(approach->exit, approach->limit);
    return farthest(approach, range_full(limit.width)) - farthest(approach, limit);
}

static bool is_before(const Approach *approach, Scev *a, Scev *b, bool or_equal)
{
    const Exit *exit = approach->exit;
    Predicate predicate = or_equal ? at_most(approach->is_signed) : less_than(approach->is_signed);
    return scev_proves(exit->evolution, exit->on_entry,
                       approach->direction > 0 ? predicate : swapped_predicate(predicate), a, b);
}

static Scev *way_between(const Approach *approach, Scev *from, Scev *to)
{
    Evolution *evolution = approach->exit->evolution;
    return approach->direction > 0 ? scev_subtract(evolution, to, from) : scev_subtract(evolution, from, to);
}

static Scev *moved(const Approach *approach, Scev *from, Scev *forward)
{
    Evolution *evolution = approach->exit->evolution;
    return scev_add(evolution, from, scev_scale(evolution, forward, approach->direction));
}

static uint64_t most_steps(const Approach *approach)
{
    Range limit = range_on_entry(approach->exit, approach->limit);
    Exact stride = range_unsigned_min(range_on_entry(approach->exit, approach->stride));
    Exact start = nearest(approach, range_on_entry(approach->exit, approach->start));
    Exact way = farthest(approach, limit) - start;
    return way <= 0 ? 0 : (uint64_t)((way - 1) / stride + 1);
}

/* The way to the limit over the stride, rounded up. */
static Scev *steps_to_limit(const Approach *approach, bool is_first_step_exact)
{
    Evolution *evolution = approach->exit->evolution;
    Scev *start = approach->start, *limit = approach->limit, *stride = approach->stride;

    /* A rotated loop has made the same test one step before its start. */
    Scev *earlier = moved(approach, start, scev_scale(evolution, stride, -1));
    if (is_before(approach, earlier, limit, false) &&
        (is_first_step_exact || is_before(approach, earlier, start, false)))
        return scev_udiv(evolution, scev_offset(evolution, way_between(approach, earlier, limit), -1), stride);

    if (!is_before(approach, start, limit, true)) {
        ScevKind farther = approach->direction > 0 ? (approach->is_signed ? SCEV_SMAX : SCEV_UMAX)
                                                   : (approach->is_signed ? SCEV_SMIN : SCEV_UMIN);
        limit = scev_min_max(evolution, farther, limit, start);
    }
    Scev *way = way_between(approach, start, limit);
    if (!way || scev_equals(stride, 1))
        return way;
    Scev *spare = scev_offset(evolution, stride, -1);
    if (spare && has_room_for(range_on_entry(approach->exit, way),
                              range_unsigned_max(range_on_entry(approach->exit, spare)), false))
        return scev_udiv(evolution, scev_add(evolution, way, spare), stride);
    Scev *first = scev_min_max(evolution, SCEV_UMIN, way, scev_constant(evolution, way->width, 1));
    return scev_add(evolution, first, scev_udiv(evolution, scev_subtract(evolution, way, first), stride));
}

/* Turns <= into <. At the very border the test always holds, so the loop must be known not to get there. */
static bool make_strict(Approach *approach, bool cannot_wrap)
{
    const Exit *exit = approach->exit;
    Scev *one = scev_constant(exit->evolution, approach->limit->width, 1);
    if (room_beyond_limit(approach) > 0 || (cannot_wrap ? is_only_way_out(exit) : must_be_taken(exit))) {
        approach->limit = moved(approach, approach->limit, one);
        return approach->limit != NULL;
    }
    Range start = range_on_entry(exit, approach->start);
    if (!cannot_wrap || nearest(approach, start) == nearest(approach, range_full(start.width)))
        return false;
    approach->start = moved(approach, approach->start, scev_scale(exit->evolution, one, -1));
    return approach->start != NULL;
}

static ExitCount count_while_ordered(const Exit *exit, Test test)
{
    Evolution *evolution = exit->evolution;
    if (!is_affine_in(test.counter, exit->loop) || test.counter->width == 1)
        return UNKNOWN_COUNT;
    Approach approach = {.exit = exit,
                         .is_signed = is_signed_predicate(test.predicate),
                         .direction = unsigned_predicate(test.predicate) >= ICMP_ULT ? 1 : -1,
                         .start = scev_start(test.counter),
                         .limit = test.limit};
    approach.stride = scev_scale(evolution, scev_step(test.counter), approach.direction);
    if (!approach.stride)
        return UNKNOWN_COUNT;
    NoWrap border =
        approach.is_signed ? NO_WRAP_SIGNED : NO_WRAP_ZERO | (approach.direction > 0 ? NO_WRAP_UNSIGNED : 0);
    bool cannot_wrap = test.no_wrap & border, is_first_step_exact = test.first_step_no_wrap & border;
    bool is_limit_fixed = scev_is_invariant(evolution, test.limit, exit->loop);

    Range stride = range_on_entry(exit, approach.stride);
    if (range_signed_min(stride) <= 0) {
        /* A counter that stands still or runs away must fail the first test, and then any stride gives 0. */
        if (!cannot_wrap || !is_limit_fixed || !must_be_taken(exit) ||
            (!approach.is_signed && !range_is_non_negative(stride)))
            return UNKNOWN_COUNT;
        /* The step is clamped, and not the stride: the least number falls, though its negation is negative too. */
        Scev *unit = scev_constant(evolution, stride.width, (uint64_t)approach.direction);
        Scev *step =
            scev_min_max(evolution, approach.direction > 0 ? SCEV_SMAX : SCEV_SMIN, scev_step(test.counter), unit);
        approach.stride = scev_scale(evolution, step, approach.direction);
        if (!approach.stride)
            return UNKNOWN_COUNT;
        stride = range_on_entry(exit, approach.stride);
        is_first_step_exact = false;
    }
    if (is_true_when_equal(test.predicate)) {
        Scev *start = approach.start;
        if (!is_limit_fixed || !make_strict(&approach, cannot_wrap))
            return UNKNOWN_COUNT;
        is_first_step_exact &= approach.start == start;
    }

    bool cannot_jump_over = room_beyond_limit(&approach) >= (Exact)range_unsigned_max(stride) - 1;
    /* With a stride that divides the lap, a counter that jumps over the border meets the same values forever. */
    if (!cannot_wrap && !cannot_jump_over &&
        !(is_limit_fixed && range_is_single(stride) && is_power_of_two(stride.first) && must_be_taken(exit)))
        return UNKNOWN_COUNT;
    Scev *exact = is_limit_fixed ? steps_to_limit(&approach, is_first_step_exact || cannot_jump_over) : NULL;
    return counted(exit, exact, range_unsigned_min(stride) ? most_steps(&approach) : NO_MAX_COUNT);
}

/* ---- Comparisons ---- */

/* With a constant start and limit, a counter that takes small steps leaves the allowed range at one of its ends. */
static ExitCount count_inside_range(const Exit *exit, Test test)
{
    int64_t step;
    if (!is_affine_in(test.counter, exit->loop) || !match_scev_constant(scev_step(test.counter), &step) ||
        scev_start(test.counter)->kind != SCEV_CONSTANT || test.limit->kind != SCEV_CONSTANT)
        return UNKNOWN_COUNT;
    uint32_t width = test.counter->width;
    uint64_t start = scev_start(test.counter)->bits, mask = low_bits(width);
    Range allowed = range_satisfying(test.predicate, range_single(width, test.limit->bits));
    if (!range_contains(allowed, start))
        return counted_exactly(exit, width, 0);
    uint64_t way = (step > 0 ? allowed.last - start : start - allowed.first) & mask;
    uint64_t count = way / (step > 0 ? (uint64_t)step : -(uint64_t)step) + 1;
    return range_contains(allowed, (start + count * (uint64_t)step) & mask) ? UNKNOWN_COUNT
                                                                            : counted_exactly(exit, width, count);
}

/* Compares an extended counter in its own width, if the limit fits there. */
static Test narrowed(const Exit *exit, Test test)
{
    bool is_signed = test.counter->kind == SCEV_SEXT;
    if ((!is_signed && test.counter->kind != SCEV_ZEXT) || !is_affine_in(test.counter->operands[0], exit->loop))
        return test;
    Scev *counter = test.counter->operands[0];
    if (!(range_trunc_flags(range_on_entry(exit, test.limit), counter->width) & (is_signed ? FLAG_NSW : FLAG_NUW)))
        return test;
    Scev *limit = scev_resize(exit->evolution, NULL, test.limit, counter->width, false);
    Predicate predicate = is_signed ? test.predicate : unsigned_predicate(test.predicate);
    return limit ? (Test){predicate, counter, limit, counter->no_wrap, 0} : test;
}

static ExitCount count_for_test(const Exit *exit, Test test)
{
    Evolution *evolution = exit->evolution;
    test = narrowed(exit, test);
    ExitCount count = count_inside_range(exit, test);
    if (count.exact)
        return count;
    if (is_recurrence_of(test.counter, exit->loop) || is_recurrence_of(test.limit, exit->loop)) {
        count = test.predicate == ICMP_NE   ? count_until_equal(exit, test)
                : test.predicate == ICMP_EQ ? count_while_equal(exit, test)
                                            : count_while_ordered(exit, test);
        if (count.exact)
            return count;
    }
    Scev *zero = scev_constant(evolution, test.counter->width, 0);
    Scev *first = scev_at_iteration(evolution, test.counter, exit->loop, zero);
    Scev *first_limit = first ? scev_at_iteration(evolution, test.limit, exit->loop, zero) : NULL;
    if (scev_proves(evolution, exit->on_entry, inverse_predicate(test.predicate), first, first_limit))
        return counted_exactly(exit, zero->width, 0);
    return count;
}

/* If `value` is the next value of a phi, its flags cover the step that leads to its own start. */
static NoWrap first_step_no_wrap(const Exit *exit, Value value)
{
    Evolution *evolution = exit->evolution;
    const Function *function = evolution->function;
    Opcode opcode = opcode_of(function, value);
    if (opcode != OP_ADD && opcode != OP_GEP)
        return 0;
    const LoopEvolution *loop = loop_evolution(evolution, exit->loop);
    Value phi = operand(function, value, 0);
    if (opcode_of(function, phi) != OP_PHI || block_of(function, phi) != loop->header ||
        phi_value_from(function, phi, loop->latch) != value)
        return 0;
    Flags flags = inst_at(function, value)->flags;
    return (flags & FLAG_NUW ? NO_WRAP_UNSIGNED : 0) |
           (flags & FLAG_NSW ? (opcode == OP_GEP ? NO_WRAP_ZERO : NO_WRAP_SIGNED) : 0);
}

static ExitCount count_for_comparison(const Exit *exit, Predicate goes_on, Value left, Value right, bool is_samesign)
{
    Evolution *evolution = exit->evolution;
    Test test = {.predicate = goes_on, .counter = compared_evolution(evolution, left, exit->exiting)};
    test.limit = test.counter ? compared_evolution(evolution, right, exit->exiting) : NULL;
    if (!test.limit)
        return UNKNOWN_COUNT;
    if (scev_is_invariant(evolution, test.counter, exit->loop) ||
        (!is_recurrence_of(test.counter, exit->loop) && is_recurrence_of(test.limit, exit->loop))) {
        SWAP(left, right);
        test = (Test){.predicate = swapped_predicate(goes_on), .counter = test.limit, .limit = test.counter};
    }
    if (is_recurrence_of(test.counter, exit->loop)) {
        test.no_wrap = exit->is_always_made ? no_wrap_while_used(evolution, left) : test.counter->no_wrap;
        test.first_step_no_wrap = exit->is_always_made ? first_step_no_wrap(exit, left) : 0;
    }
    test.counter = scev_address(evolution, test.counter);
    test.limit = scev_address(evolution, test.limit);
    if (!test.counter || !test.limit)
        return UNKNOWN_COUNT;
    ExitCount count = count_for_test(exit, test);
    if (count.exact || !is_samesign || !exit->is_always_made)
        return count;
    test.predicate =
        is_signed_predicate(goes_on) ? unsigned_predicate(test.predicate) : signed_predicate(test.predicate);
    ExitCount other = count_for_test(exit, test);
    return other.exact ? other : count;
}

/* ---- Conditions ---- */

static ExitCount count_for_condition(Exit exit, Value condition, bool leaves_if, uint32_t depth);

/* For a condition either part of which takes the exit. */
static ExitCount count_for_either(Exit exit, Value condition, Value first, Value second, bool leaves_if, uint32_t depth)
{
    Value stays = leaves_if ? FALSE_VALUE : TRUE_VALUE;
    if (first == stays || second == stays)
        return count_for_condition(exit, first == stays ? second : first, leaves_if, depth);
    exit.decides_alone = false;
    ExitCount a = count_for_condition(exit, first, leaves_if, depth);
    /* A select may hide poison in its second part, but only in the iteration that leaves anyway. */
    ExitCount b = count_for_condition(exit, second, leaves_if, depth);
    Scev *exact = earlier_count(exit.evolution, a.exact, b.exact);
    if (scev_is(exact, SCEV_UMIN_IN_ORDER) && opcode_of(exit.evolution->function, condition) != OP_SELECT)
        exact = scev_min_max(exit.evolution, SCEV_UMIN, exact->operands[0], exact->operands[1]);
    uint64_t max = min_unsigned(a.max, b.max);
    return max == 0 ? counted_exactly(&exit, exact ? exact->width : 1, 0) : counted(&exit, exact, max);
}

static ExitCount count_for_condition(Exit exit, Value condition, bool leaves_if, uint32_t depth)
{
    const Function *function = exit.evolution->function;
    if (is_constant(condition))
        return condition == (leaves_if ? TRUE_VALUE : FALSE_VALUE) ? counted_exactly(&exit, 1, 0) : UNKNOWN_COUNT;
    const Inst *inst = inst_at(function, condition);
    if (inst->opcode == OP_ICMP)
        return count_for_comparison(&exit, leaves_if ? inverse_predicate(inst->predicate) : inst->predicate,
                                    operand(function, condition, 0), operand(function, condition, 1),
                                    inst->flags & FLAG_SAMESIGN);
    if (depth++ == work_limit(function->module, MAX_CONDITION_DEPTH))
        return UNKNOWN_COUNT;

    Value first = not_operand(function, condition), second;
    if (first)
        return count_for_condition(exit, first, !leaves_if, depth);
    if (match_logic(function, condition, &first, &second) == (leaves_if ? OP_OR : OP_AND))
        return count_for_either(exit, condition, first, second, leaves_if, depth);
    if (match_logic(function, condition, &first, &second) != (leaves_if ? OP_AND : OP_OR))
        return UNKNOWN_COUNT;

    /* Both parts must hold at once. */
    Value leaves = leaves_if ? TRUE_VALUE : FALSE_VALUE;
    if (first == leaves || second == leaves)
        return count_for_condition(exit, first == leaves ? second : first, leaves_if, depth);
    exit.decides_alone = exit.is_always_made = false;
    ExitCount a = count_for_condition(exit, first, leaves_if, depth);
    return a.exact && a.exact == count_for_condition(exit, second, leaves_if, depth).exact ? a : UNKNOWN_COUNT;
}

/* A switch counts if just one of its cases leaves. */
static ExitCount count_for_switch(const Exit *exit, Value terminator)
{
    const Function *function = exit->evolution->function;
    IdSpan targets = targets_of(function, terminator);
    uint32_t leaving = 0;
    for (uint32_t i = 0; i < targets.count; i++) {
        if (loop_contains(exit->evolution->forest, exit->loop, targets.items[i]))
            continue;
        if (i == 0 || leaving)
            return UNKNOWN_COUNT;
        leaving = i;
    }
    Value tested = operand(function, terminator, 0);
    return leaving ? count_for_comparison(exit, ICMP_NE, tested, operand(function, terminator, leaving), false)
                   : UNKNOWN_COUNT;
}

static ExitCount count_for_branch(const Exit *exit, Value branch, Value condition)
{
    Evolution *evolution = exit->evolution;
    bool leaves_if = !loop_contains(evolution->forest, exit->loop, targets_of(evolution->function, branch).items[0]);
    ExitCount count = count_for_condition(*exit, condition, leaves_if, 0);
    if (count.exact)
        return count;
    uint64_t simulated = simulate_until(evolution, exit->loop, condition, leaves_if);
    return simulated == NO_MAX_COUNT ? count : counted_exactly(exit, 32, simulated);
}

ExitCount compute_exit_count(Evolution *evolution, LoopId loop, BlockId exiting)
{
    const Function *function = evolution->function;
    Exit exit = {evolution, loop, exiting, facts_in(evolution, evolution->forest->loops[loop].header), true, true};
    Value terminator = terminator_of(function, exiting), condition = branch_condition(function, terminator);
    ExitCount count = condition                                      ? count_for_branch(&exit, terminator, condition)
                      : opcode_of(function, terminator) == OP_SWITCH ? count_for_switch(&exit, terminator)
                                                                     : UNKNOWN_COUNT;
    count.exiting = exiting;
    return count;
}
