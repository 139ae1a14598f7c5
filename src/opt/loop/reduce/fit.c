/* Expresses a needed value by a counter, and prices the result. */
#include "analysis/target.h"
#include "opt/loop/reduce/reduce.h"

#define NO_FIT ((Fit){0})

/* Work that is done once, after the loop, counts for this much less. */
enum { AFTERWARDS_DISCOUNT = 8 };

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* What `step` is multiplied by to give `wanted`; 0 if that is no constant. */
static int64_t step_ratio(Evolution *evolution, Scev *wanted, Scev *step)
{
    static const int8_t likely_ratios[] = {1, -1, 2, 4, 8};
    int64_t large, small;
    if (match_scev_constant(wanted, &large) && match_scev_constant(step, &small))
        return large == small ? 1 : small != 0 && large != INT64_MIN && large % small == 0 ? large / small : 0;
    for (size_t i = 0; step && i < COUNT_OF(likely_ratios); i++)
        if (scev_scale(evolution, step, likely_ratios[i]) == wanted)
            return likely_ratios[i];
    return 0;
}

/* Whether each opaque part of a counter's start is one that the need has anyway, and now gets from the counter alone.
 */
static bool is_faithful(const Scev *start, const Need *need, const Scev *base)
{
    if (start->kind == SCEV_OPAQUE)
        return (scev_contains(need->recurrence, start) || (need->bound && scev_contains(need->bound, start))) &&
               !scev_contains(base, start);
    for (uint32_t i = 0; i < start->operand_count; i++)
        if (!is_faithful(start->operands[i], need, base))
            return false;
    return true;
}

static Scev *first_value(Evolution *evolution, const Counter *counter, bool is_after_step)
{
    Scev *start = counter->frozen_start ? counter->frozen_start : scev_start(counter->recurrence);
    return is_after_step ? scev_add(evolution, start, scev_step(counter->recurrence)) : start;
}

/* ---- Equalities ---- */

static bool stays_within_its_type(LoopVisit *loop, Scev *recurrence)
{
    int64_t step;
    uint64_t span;
    return match_scev_constant(scev_step(recurrence), &step) &&
           !__builtin_mul_overflow(exit_counts(loop->evolution, loop->id)->max, magnitude(step), &span) &&
           span <= low_bits(recurrence->width);
}

/* What the counter is when the test, which must be all that ends the loop there, first finds its operands equal. */
static Scev *value_at_exit(LoopVisit *loop, const Need *need, const Counter *counter, Scev *first)
{
    Evolution *evolution = loop->evolution;
    ExitBranch exit;
    BlockId block = block_of(loop->function, need->user);
    if (!has_one_use(loop->function, need->user) || !match_exit_branch(loop, block, &exit) ||
        exit.condition != need->user || exit.leaves_if != (inst_at(loop->function, need->user)->predicate == ICMP_EQ) ||
        !(counter->never_repeats || stays_within_its_type(loop, counter->recurrence)))
        return NULL;
    Scev *count = exit_count(evolution, loop->id, block), *step = scev_step(counter->recurrence);
    if (!count || count != backedge_count(evolution, loop->id) || count->width > step->width)
        return NULL;
    count = scev_resize(evolution, NULL, count, step->width, false);
    return scev_add(evolution, first, scev_multiply(evolution, count, step));
}

static Fit fit_equality(LoopVisit *loop, const Need *need, const Counter *counter, bool is_after_step)
{
    Evolution *evolution = loop->evolution;
    Scev *own = counter->recurrence, *first = first_value(evolution, counter, is_after_step);
    Fit fit = {.is_after_step = is_after_step};
    int64_t ratio =
        own->width == need->recurrence->width ? step_ratio(evolution, scev_step(own), scev_step(need->recurrence)) : 0;
    int64_t distance;
    if (!first)
        return NO_FIT;
    if (ratio == 1 && own->pointer == need->recurrence->pointer &&
        scev_constant_difference(scev_start(need->recurrence), first, &distance)) {
        fit.base = scev_offset(evolution, need->bound, distance);
        fit.is_faithful = true;
    } else if (magnitude(ratio) == 1) {
        Scev *remaining = scev_subtract(evolution, need->bound, scev_start(need->recurrence));
        fit.base = scev_add(evolution, first, scev_scale(evolution, remaining, ratio));
    } else {
        fit.base = value_at_exit(loop, need, counter, first);
    }
    if (!fit.base)
        return NO_FIT;
    fit.is_faithful |= is_faithful(scev_start(own), need, fit.base);
    fit.cost = is_after_step && scev_equals(fit.base, 0) ? 0 : TEST_COST;
    return fit;
}

/* ---- Values and addresses ---- */

static int64_t constant_term(const Scev *scev)
{
    int64_t number = 0;
    match_scev_constant(scev->kind == SCEV_ADD ? scev->operands[0] : scev, &number);
    return number;
}

static uint32_t cost_of_arithmetic(const Fit *fit)
{
    uint32_t sum = scev_equals(fit->base, 0) && fit->scale > 0 ? 0 : INSTRUCTION_COST;
    return sum + (magnitude(fit->scale) == 1               ? 0
                  : is_power_of_two(magnitude(fit->scale)) ? INSTRUCTION_COST
                                                           : MULTIPLY_COST);
}

static bool fold_offset(const LoopVisit *loop, Fit *fit, Scev *base, int64_t offset)
{
    int64_t scale = scev_equals(base, 0) ? 0 : fit->scale;
    if (!base || !loop->module->target->is_legal_address(scale, offset))
        return false;
    fit->base = base;
    fit->offset = offset;
    fit->cost = (scale ? INDEX_COST : 0) + (offset ? OFFSET_COST : 0);
    return fit->is_folded = true;
}

/* Accesses that differ by constants share one base, if the target can add those. */
static void fold_into_address(LoopVisit *loop, Fit *fit)
{
    int64_t offset = constant_term(fit->base);
    if (!fold_offset(loop, fit, scev_offset(loop->evolution, fit->base, (int64_t)-(uint64_t)offset), offset) &&
        loop->module->target->is_legal_address(fit->scale, 0))
        fit->cost = INDEX_COST;
}

bool shift_address(const LoopVisit *loop, Fit *fit, int64_t distance)
{
    return fit->is_folded && fit->base->kind != SCEV_RECURRENCE &&
           fold_offset(loop, fit, fit->base, (int64_t)((uint64_t)fit->offset + (uint64_t)distance));
}

static Fit fit_value(LoopVisit *loop, const Need *need, const Counter *counter, bool is_after_step)
{
    Evolution *evolution = loop->evolution;
    Scev *own = counter->recurrence, *wanted = need->recurrence;
    Scev *first = first_value(evolution, counter, is_after_step), *step = scev_step(own);
    if (!first || own->width < wanted->width || (own->pointer && own->pointer != wanted->pointer))
        return NO_FIT;
    Fit fit = {.is_after_step = is_after_step};
    fit.scale = step_ratio(evolution, scev_step(wanted), scev_resize(evolution, NULL, step, wanted->width, false));
    if (own->pointer) {
        /* An address must be derived from the same pointer as before. */
        int64_t distance;
        if (fit.scale != 1 || !scev_constant_difference(first, scev_start(wanted), &distance))
            return NO_FIT;
        fit.base = scev_constant(evolution, own->width, (uint64_t)distance);
    } else if (fit.scale != 0) {
        first = scev_resize(evolution, NULL, first, wanted->width, false);
        fit.base = scev_subtract(evolution, scev_start(wanted), scev_scale(evolution, first, fit.scale));
    }
    if (!fit.base)
        return NO_FIT;
    fit.is_faithful = is_faithful(scev_start(own), need, fit.base);
    fit.cost = cost_of_arithmetic(&fit) + (own->width != wanted->width);
    if (need->kind == NEED_ADDRESS)
        fold_into_address(loop, &fit);
    if (need->kind == NEED_AFTERWARDS)
        fit.cost /= AFTERWARDS_DISCOUNT;
    return fit;
}

Fit fit_need(const Reduction *reduction, const Need *need, const Counter *counter)
{
    LoopVisit *loop = reduction->loop;
    /* A step that is poison must not reach the first iteration's values, unless they had taken it. */
    Scev *step = scev_step(counter->recurrence);
    bool is_after_step =
        need->is_after_step &&
        (step->kind == SCEV_CONSTANT || first_value(loop->evolution, counter, true) == scev_start(need->recurrence));
    Fit fit = need->kind == NEED_EQUALITY ? fit_equality(loop, need, counter, is_after_step)
                                          : fit_value(loop, need, counter, is_after_step);
    fit.setup = expansion_cost(loop, fit.base, preheader_end(loop));
    return fit.setup == NOT_EXPANDABLE ? NO_FIT : fit;
}
