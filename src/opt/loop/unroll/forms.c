/* Arranges copies of a loop's iterations: all in a row, several to a trip, or split between two loops. */
#include "opt/loop/unroll/forms.h"
#include "analysis/loop_hints.h"
#include "opt/loop/expand.h"
#include "opt/rewrite.h"

#include <stdio.h>

enum { MAX_SUFFIX = 32, MAX_MULTIPLE_BITS = 30 };

/* The first copy has the suffix alone, and the others a number after it. */
static void copy_numbered(Copier *copier, const char *suffix, uint32_t number)
{
    char numbered[MAX_SUFFIX];
    snprintf(numbered, sizeof numbered, number ? "%s.%u" : "%s", suffix, number);
    copy_iteration(copier, numbered);
}

static void forbid_unrolling(LoopVisit *loop, BlockId latch)
{
    if (latch)
        edit_loop_hints(loop->function, loop->arena, latch, "unroll.",
                        IDS(make_loop_hint(loop->module, "unroll.disable", NO_VALUE)));
}

/* ---- From the first iteration on ---- */

static void copy_first_iterations(Copier *copier, const ExitCounts *counts, uint32_t count, const char *suffix)
{
    for (uint32_t i = 0; i < count && copier->next; i++) {
        for (uint32_t e = 0; e < counts->count; e++) {
            const ExitCount *exit = &counts->items[e];
            if (exit->max == i)
                assume_exit(copier, exit->exiting, true);
            else if (scev_is(exit->exact, SCEV_CONSTANT))
                assume_exit(copier, exit->exiting, exit->exact->bits == i);
        }
        if (counts->max == i)
            assume_exit(copier, copier->loop->latch, true);
        copy_numbered(copier, suffix, i);
    }
}

void unroll_fully(LoopVisit *loop, uint32_t trips)
{
    const ExitCounts *counts = exit_counts(loop->evolution, loop->id);
    Copier copier = start_copying(loop);
    copy_first_iterations(&copier, counts, trips, "");
    replace_loop_by_copies(&copier);
}

static void note_peeled(LoopVisit *loop, BlockId latch, uint32_t count)
{
    int64_t earlier = loop_hint(loop->module, loop_hints(loop->function, latch), "peeled.count", 0);
    Value total = int_constant(loop->module, I32_TYPE, (uint64_t)earlier + count);
    edit_loop_hints(loop->function, loop->arena, latch, "peeled.count",
                    IDS(make_loop_hint(loop->module, "peeled.count", total)));
}

static void peel_first(LoopVisit *loop, const Peeling *peeling)
{
    const ExitCounts *counts = exit_counts(loop->evolution, loop->id);
    Copier copier = start_copying(loop);
    copy_first_iterations(&copier, counts, peeling->count, ".peel");
    if (!copier.next) {
        replace_loop_by_copies(&copier);
        return;
    }
    continue_in_loop(&copier, ".peel.next");
    note_peeled(loop, loop->latch, peeling->count);
    for_each (test, &peeling->settled)
        replace_and_erase(loop->function, test->inst, settled_value(loop->function, *test));
}

/* ---- Several iterations to a trip ---- */

uint64_t trip_multiple(LoopVisit *loop, Scev *exit_count)
{
    if (scev_is(exit_count, SCEV_CONSTANT) && exit_count->bits != UINT64_MAX)
        return exit_count->bits + 1;
    Scev *trips = scev_offset(loop->evolution, exit_count, 1);
    return trips ? UINT64_C(1) << min_unsigned(scev_trailing_zeros(loop->evolution, trips), MAX_MULTIPLE_BITS) : 1;
}

/* Whether the exit can be taken in that copy, counted from 0. */
static bool may_leave_in_copy(const ExitCount *exit, uint64_t multiple, uint32_t factor, uint32_t copy)
{
    if (scev_is(exit->exact, SCEV_CONSTANT))
        return exit->exact->bits % factor == copy;
    return (copy + 1) % min_unsigned(multiple, factor & -factor) == 0;
}

void unroll_in_place(LoopVisit *loop, uint32_t factor)
{
    const ExitCounts *counts = exit_counts(loop->evolution, loop->id);
    uint64_t *multiples = arena_array(loop->arena, counts->count, sizeof *multiples);
    for (uint32_t e = 0; e < counts->count; e++)
        multiples[e] = trip_multiple(loop, counts->items[e].exact);

    Copier copier = start_copying(loop);
    Cycle cycle = begin_cycle(&copier, "");
    for (uint32_t i = 0; i < factor; i++) {
        for (uint32_t e = 0; e < counts->count; e++)
            if (!may_leave_in_copy(&counts->items[e], multiples[e], factor, i))
                assume_exit(&copier, counts->items[e].exiting, false);
        copy_numbered(&copier, "", i);
    }
    forbid_unrolling(loop, end_cycle(&copier, cycle));
    replace_loop_by_copies(&copier);
}

/* ---- In two parts ----
 *
 * The first part runs a number of iterations that is computed beforehand, without the latch's test. The second runs the
 * rest, and ends by that test. Either may leave by any other exit. */

typedef struct {
    Value iterations; /* A multiple of `per_trip`. It may have wrapped to zero. */
    Value is_skipped; /* It has no iterations. */
    Value is_all;     /* It has all of them. */
    uint32_t per_trip;
    bool runs_once;
    const char *suffix, *counter_name;
    const char *entry_suffix, *join_suffix; /* For the blocks before it and before the second part. */
} FirstPart;

/* It is poison if the loop leaves before the latch first tests it. Any number will do then, but it must be one. */
static Value expand_latch_count(LoopVisit *loop, Builder *builder)
{
    Value count = expand_scev(loop, exit_count(loop->evolution, loop->id, loop->latch), builder->before);
    return freeze_if_needed(builder, count);
}

static void copy_without_latch_test(Copier *copier, const FirstPart *part)
{
    for (uint32_t i = 0; i < part->per_trip; i++) {
        assume_exit(copier, copier->loop->latch, false);
        copy_numbered(copier, part->suffix, i);
    }
}

/* Returns the new loop's latch, if it has one. */
static BlockId copy_counted_loop(Copier *copier, const FirstPart *part, BlockId exit)
{
    LoopVisit *loop = copier->loop;
    Function *function = loop->function;
    Cycle cycle = begin_cycle(copier, part->suffix);
    copy_without_latch_test(copier, part);
    if (!copier->next)
        return NO_BLOCK;

    TypeId type = type_of(function, part->iterations);
    Builder builder = builder_at_next(copier);
    Value counter = name_if_unnamed(loop, add_phi(function, cycle.header, type, NO_STRING), part->counter_name);
    Value next = build_binary(&builder, OP_ADD, 0, counter, int_constant(loop->module, type, part->per_trip));
    set_name(function, next, derived_name(loop->module, name_of(function, counter), ".next"));
    add_phi_entry(function, counter, zero_constant(loop->module, type), cycle.entry);
    add_phi_entry(function, counter, next, builder.block);
    BlockId after = add_copier_block(copier, exit, ".unr-lcssa");
    build_branch(&builder, build_compare(&builder, ICMP_NE, next, part->iterations), cycle.header, after);
    end_cycle_at(copier, cycle, builder.block);
    copier->next = after;
    return builder.block;
}

static void join_carried_values(Copier *copier, IdSpan initial, BlockId first_end, BlockId join)
{
    LoopVisit *loop = copier->loop;
    Function *function = loop->function;
    for (uint32_t i = 0; i < initial.count; i++) {
        Value original = copier->phis.items[i], value = initial.items[i];
        if (first_end) {
            StringId name = derived_name(loop->module, name_of(function, original), ".unr");
            value = add_phi(function, join, type_of(function, original), name);
            add_phi_entry(function, value, initial.items[i], loop->preheader);
            add_phi_entry(function, value, copier->carried.items[i], first_end);
        }
        copier->carried.items[i] = value;
    }
}

/* Leaves the copier where the second part begins. Returns the first part's latch, if it has one. */
static BlockId copy_first_part(Copier *copier, const FirstPart *part)
{
    LoopVisit *loop = copier->loop;
    ExitBranch exit;
    match_exit_branch(loop, loop->latch, &exit);
    IdSpan initial = span_copy(loop->arena, SPAN_OF(&copier->carried));
    Builder guard = builder_at_next(copier);
    BlockId entry = copier->next = add_copier_block(copier, loop->header, part->entry_suffix), latch = NO_BLOCK;
    if (part->runs_once)
        copy_without_latch_test(copier, part);
    else
        latch = copy_counted_loop(copier, part, exit.outside);

    BlockId first_end = copier->next, join = add_copier_block(copier, loop->header, part->join_suffix);
    build_branch(&guard, part->is_skipped, join, entry);
    if (first_end) {
        Builder builder = builder_at_next(copier);
        if (part->is_all == FALSE_VALUE) {
            build_jump(&builder, join);
        } else {
            build_branch(&builder, part->is_all, exit.outside, join);
            clone_phi_edge(loop->cloner, exit.outside, loop->latch, first_end);
        }
    }
    join_carried_values(copier, initial, first_end, join);
    copier->next = join;
    return latch;
}

static void copy_last_iterations(Copier *copier, uint32_t most, const char *suffix)
{
    for (uint32_t i = 0; i < most; i++) {
        if (i == most - 1)
            assume_exit(copier, copier->loop->latch, true);
        copy_numbered(copier, suffix, i);
    }
}

static void copy_tested_loop(Copier *copier, uint32_t per_trip, const char *suffix)
{
    Cycle cycle = begin_cycle(copier, suffix);
    for (uint32_t i = 0; i < per_trip; i++) {
        if (i != per_trip - 1)
            assume_exit(copier, copier->loop->latch, false);
        copy_numbered(copier, suffix, i);
    }
    forbid_unrolling(copier->loop, end_cycle(copier, cycle));
}

/* The trip count is one more than the count of back edges, and wraps to zero if that is the type's largest number. A
 * power of two divides the true count then; any other factor needs the remainder taken first. */
static Value build_odd_trips(Builder *builder, Value backedges, Value trips, uint32_t factor)
{
    Module *module = builder->function->module;
    TypeId type = type_of(builder->function, backedges);
    if (is_power_of_two(factor))
        return build_binary(builder, OP_AND, 0, trips, int_constant(module, type, factor - 1));
    Value divisor = int_constant(module, type, factor);
    Value odd_backedges = build_binary(builder, OP_UREM, 0, backedges, divisor);
    Value one_more = build_binary(builder, OP_ADD, 0, odd_backedges, int_constant(module, type, 1));
    return build_binary(builder, OP_UREM, 0, one_more, divisor);
}

static FirstPart plan_first_part(LoopVisit *loop, Remainder remainder)
{
    Builder builder = pass_builder(loop->pass, preheader_end(loop));
    Value backedges = expand_latch_count(loop, &builder);
    TypeId type = type_of(loop->function, backedges);
    Value trips = build_binary(&builder, OP_ADD, 0, backedges, int_constant(loop->module, type, 1));
    Value odd = name_if_unnamed(loop, build_odd_trips(&builder, backedges, trips, remainder.factor), "xtraiter");
    Value is_even =
        name_if_unnamed(loop, build_compare(&builder, ICMP_EQ, odd, zero_constant(loop->module, type)), "lcmp.mod");
    Value is_short =
        build_compare(&builder, ICMP_ULT, backedges, int_constant(loop->module, type, remainder.factor - 1));
    if (remainder.is_prolog)
        return (FirstPart){odd,         is_even,           is_short,        1, remainder.factor == 2, ".prol",
                           "prol.iter", ".prol.preheader", ".prol.loopexit"};
    Value even = name_if_unnamed(loop, build_binary(&builder, OP_SUB, 0, trips, odd), "unroll_iter");
    return (FirstPart){even, is_short, is_even, remainder.factor, false, "", "niter", ".ph", ".epil.preheader"};
}

void unroll_with_remainder(LoopVisit *loop, Remainder remainder)
{
    FirstPart first = plan_first_part(loop, remainder);
    Copier copier = start_copying(loop);
    forbid_unrolling(loop, copy_first_part(&copier, &first));
    if (remainder.is_prolog)
        copy_tested_loop(&copier, remainder.factor, "");
    else if (remainder.is_straight || remainder.factor == 2)
        copy_last_iterations(&copier, remainder.factor - 1, ".epil");
    else
        copy_tested_loop(&copier, 1, ".epil");
    replace_loop_by_copies(&copier);
}

static void peel_last(LoopVisit *loop, const Peeling *peeling)
{
    Builder builder = pass_builder(loop->pass, preheader_end(loop));
    Value backedges = expand_latch_count(loop, &builder);
    Value zero = zero_constant(loop->module, type_of(loop->function, backedges));
    FirstPart first = {
        backedges,    build_compare(&builder, ICMP_EQ, backedges, zero), FALSE_VALUE, 1, false, "", "niter", ".ph",
        ".peel.begin"};
    Copier copier = start_copying(loop);
    copier.settled = peeling->settled;
    BlockId latch = copy_first_part(&copier, &first);
    if (latch)
        note_peeled(loop, latch, 1);
    for_each (test, &copier.settled)
        test->holds = !test->holds;
    copy_last_iterations(&copier, 1, ".peel");
    replace_loop_by_copies(&copier);
}

void peel_loop(LoopVisit *loop, const Peeling *peeling)
{
    if (peeling->is_last)
        peel_last(loop, peeling);
    else
        peel_first(loop, peeling);
}
