/* What is nearly always true of counters and strides, but cannot be proved. It is tested before the vector loop. */
#include "opt/loop/expand.h"
#include "opt/vector/loop/plan.h"

enum { MAX_ASSUMPTIONS = 8 };

static bool assume_at_most(Plan *plan, Scev *value, uint64_t limit)
{
    LoopVisit *loop = plan->loop;
    if (expansion_cost(loop, value, preheader_end(loop)) > MAX_ADDRESS_COST)
        return false;
    Range range = scev_range(loop->evolution, facts_in(loop->evolution, loop->header), value);
    if (range_unsigned_max(range) <= limit)
        return true;
    for_each (known, &plan->assumptions)
        if (known->value == value && known->limit <= limit)
            return true;
    if (range_unsigned_min(range) > limit || plan->assumptions.count >= MAX_ASSUMPTIONS)
        return false;
    vec_push(plan->arena, &plan->assumptions, (Assumption){value, limit, NO_VALUE});
    return true;
}

void assume_modest_count(Plan *plan)
{
    if (plan->max_backedge_count <= MODEST_COUNT)
        return;
    for_each (known, &plan->assumptions)
        if (known->value == plan->backedge_count && known->limit <= MODEST_COUNT)
            return;
    vec_push(plan->arena, &plan->assumptions, (Assumption){plan->backedge_count, MODEST_COUNT, NO_VALUE});
}

bool match_modest_step(const Scev *step, int64_t *number)
{
    return match_scev_constant(step, number) && *number > -MAX_STEP && *number < MAX_STEP;
}

/* The extension of a 32-bit counter is a counter itself, if its last value has not wrapped. */
static Scev *assume_no_wrap(Plan *plan, Scev *narrow, bool is_signed)
{
    Evolution *evolution = plan->loop->evolution;
    int64_t step;
    if (!is_affine_in(narrow, plan->loop->id) || narrow->width != 32 || !match_modest_step(scev_step(narrow), &step))
        return NULL;
    Scev *start = scev_resize(evolution, NULL, scev_start(narrow), 64, is_signed);
    Scev *last = scev_add(evolution, start, scev_scale(evolution, plan->backedge_count, step));
    if (!assume_at_most(plan, scev_offset(evolution, last, is_signed ? INT64_C(1) << 31 : 0), UINT32_MAX))
        return NULL;
    assume_modest_count(plan);
    return scev_recurrence(evolution, start, scev_constant(evolution, 64, (uint64_t)step), plan->loop->id);
}

Scev *as_extended_counter(Plan *plan, Value phi)
{
    LoopVisit *loop = plan->loop;
    if (!is_header_phi(loop, phi))
        return NULL;
    Scev *next = evolution_in(loop->evolution, value_on_backedge(loop, phi), loop->latch);
    if ((!scev_is(next, SCEV_ZEXT) && !scev_is(next, SCEV_SEXT)) || next->width != 64 ||
        !is_affine_in(next->operands[0], loop->id))
        return NULL;
    bool is_signed = next->kind == SCEV_SEXT;
    Scev *step = scev_step(next->operands[0]);
    Scev *start = scev_subtract(loop->evolution, scev_start(next->operands[0]), step);
    Scev *first = evolution_in(loop->evolution, value_on_entry(loop, phi), loop->preheader);
    if (!first || scev_resize(loop->evolution, NULL, start, 64, is_signed) != first)
        return NULL;
    /* The scalar loop goes on from the value after the last. */
    return assume_no_wrap(plan, next->operands[0], is_signed)
               ? assume_no_wrap(plan, scev_recurrence(loop->evolution, start, step, loop->id), is_signed)
               : NULL;
}

Scev *without_wrapping(Plan *plan, Scev *scev)
{
    Evolution *evolution = plan->loop->evolution;
    if (!scev || scev_is_invariant(evolution, scev, plan->loop->id) || is_affine_in(scev, plan->loop->id))
        return scev;
    if ((scev->kind == SCEV_ZEXT || scev->kind == SCEV_SEXT) && scev->width == 64)
        return assume_no_wrap(plan, scev->operands[0], scev->kind == SCEV_SEXT);
    if (scev->kind == SCEV_OPAQUE)
        return as_extended_counter(plan, scev->value);
    if (scev->kind != SCEV_ADD && scev->kind != SCEV_MUL)
        return NULL;
    Scev *result = without_wrapping(plan, scev->operands[0]);
    for (uint32_t i = 1; result && i < scev->operand_count; i++)
        result = (scev->kind == SCEV_ADD ? scev_add : scev_multiply)(evolution, result,
                                                                     without_wrapping(plan, scev->operands[i]));
    return result;
}

/* A stride that the caller passes in is mostly 1. One that the loop's own bound depends on is the length of a row. */
bool assume_unit_stride(Plan *plan, Scev *step, int64_t size)
{
    Scev *stride = step;
    if (size != 1) {
        if (step->kind != SCEV_MUL || step->operand_count != 2 || !scev_equals(step->operands[0], size))
            return false;
        stride = step->operands[1];
    }
    Scev *variable = stride->kind == SCEV_ZEXT || stride->kind == SCEV_SEXT ? stride->operands[0] : stride;
    /* A lone bit is no stride, and its sext is not 1 when it is. */
    return variable->kind == SCEV_OPAQUE && variable->width > 1 && !scev_contains(plan->backedge_count, variable) &&
           assume_at_most(plan, scev_offset(plan->loop->evolution, variable, -1), 0);
}

/* `i <= n`, or `i < n` with a wider n, never ends if an unsigned i wraps first. The vector loop assumes it does not. */
Scev *count_if_no_wrap(Plan *plan)
{
    LoopVisit *loop = plan->loop;
    Evolution *evolution = loop->evolution;
    ExitBranch exit;
    if (loop->exits.count != 1 || !match_exit_branch(loop, loop->latch, &exit) ||
        opcode_of(plan->function, exit.condition) != OP_ICMP)
        return NULL;
    Predicate predicate = inst_at(plan->function, exit.condition)->predicate;
    Predicate stays = exit.leaves_if ? inverse_predicate(predicate) : predicate;
    Scev *counter = evolution_in(evolution, operand(plan->function, exit.condition, 0), loop->latch);
    Scev *bound = evolution_in(evolution, operand(plan->function, exit.condition, 1), loop->latch);
    if (scev_is_invariant(evolution, counter, loop->id)) {
        SWAP(counter, bound);
        stays = swapped_predicate(stays);
    }
    if (scev_is(counter, SCEV_ZEXT))
        counter = counter->operands[0];
    if ((stays != ICMP_ULT && stays != ICMP_ULE) || !is_affine_in(counter, loop->id) || counter->pointer ||
        counter->width != 32 || !scev_equals(scev_step(counter), 1) || !scev_is_invariant(evolution, bound, loop->id))
        return NULL;
    bound = scev_resize(evolution, NULL, bound, 64, false);
    Scev *count = scev_subtract(evolution, scev_offset(evolution, bound, stays == ICMP_ULE),
                                scev_resize(evolution, NULL, scev_start(counter), 64, false));
    return assume_at_most(plan, bound, UINT32_MAX - 1) && assume_at_most(plan, count, UINT32_MAX) ? count : NULL;
}
