/* Proves comparisons of expressions.
 *
 * Every ordering is one question: is high - low, as plain integers, at least some gap? Ranges answer it directly.
 * Otherwise one side is replaced by something that bounds it: an operand, the start or the end of a recurrence, or the
 * other side of a fact. Last comes induction over the iterations of a loop. */
#include "analysis/evolution/internal.h"

enum { MAX_PROOF_STEPS = 32, MAX_FACTS_CHAINED = 2 };

typedef struct {
    Evolution *evolution;
    const Fact *facts;
    uint32_t steps_left;
} Proof;

/* The two sides may have different widths. */
typedef struct {
    Scev *low, *high;
    Exact gap;
    bool is_signed;
    uint8_t facts_left;
} Goal;

static bool proves_goal(Proof *proof, Goal goal);

static Range range_in(const Proof *proof, Scev *scev)
{
    return scev_range(proof->evolution, proof->facts, scev);
}

/* Tries the goal with a bound in place of one side, where that side is `slack` or more on the safe side of it. */
static bool proves_with(Proof *proof, Goal goal, bool replaces_low, Scev *bound, Exact slack)
{
    *(replaces_low ? &goal.low : &goal.high) = bound;
    goal.gap -= slack;
    return bound && proves_goal(proof, goal);
}

/* The least that high - low can be, if the two differ by a constant. Wrapping downward only makes it larger. */
static bool find_gap(const Proof *proof, Scev *low, Scev *high, bool is_signed, Exact *gap)
{
    int64_t difference;
    if (!scev_constant_difference(low, high, &difference))
        return false;
    if (low->kind == SCEV_CONSTANT) {
        *gap = least_of(range_in(proof, high), is_signed) - least_of(range_in(proof, low), is_signed);
        return true;
    }
    *gap = difference;
    return difference <= 0 || has_room_for(range_in(proof, low), difference, is_signed) ||
           has_room_for(range_in(proof, high), -(Exact)difference, is_signed);
}

static bool proves_by_ordering(Proof *proof, Goal goal, Scev *less, Scev *more, bool is_strict)
{
    Exact gap;
    goal.facts_left--;
    if (less->kind != SCEV_CONSTANT && find_gap(proof, goal.low, less, goal.is_signed, &gap))
        return proves_with(proof, goal, true, more, gap + is_strict);
    return more->kind != SCEV_CONSTANT && find_gap(proof, more, goal.high, goal.is_signed, &gap) &&
           proves_with(proof, goal, false, less, gap + is_strict);
}

/* Whether the fact compares the same two things, both moved by one constant. */
static bool is_about(const Fact *fact, const Scev *a, const Scev *b)
{
    int64_t first, second;
    for (int side = 0; side <= 1; side++)
        if (scev_constant_difference(side ? fact->right : fact->left, a, &first) &&
            scev_constant_difference(side ? fact->left : fact->right, b, &second) && first == second)
            return true;
    return false;
}

static bool proves_by_fact(Proof *proof, Goal goal, const Fact *fact)
{
    Scev *less = fact->left, *more = fact->right;
    if (fact->predicate == ICMP_NE) {
        goal.facts_left--;
        return goal.gap == 1 && is_about(fact, goal.low, goal.high) && proves_with(proof, goal, true, goal.low, 1);
    }
    if (fact->predicate == ICMP_EQ)
        return proves_by_ordering(proof, goal, less, more, false) || proves_by_ordering(proof, goal, more, less, false);
    bool is_narrower =
        less->width < goal.low->width && (goal.low->kind == SCEV_RECURRENCE || goal.high->kind == SCEV_RECURRENCE);
    if (is_narrower ? less->rank != goal.low->rank && more->rank != goal.high->rank
                    : (!less->core || less->core != goal.low->core) && (!more->core || more->core != goal.high->core))
        return false;

    bool is_signed = is_signed_predicate(fact->predicate);
    /* The two orders agree on numbers of one sign. */
    if (is_signed != goal.is_signed && !range_is_non_negative(range_in(proof, is_signed ? less : more)) &&
        !range_is_negative(range_in(proof, is_signed ? more : less)))
        return false;
    uint32_t width = goal.low->width;
    if (is_narrower) {
        less = scev_resize(proof->evolution, NULL, less, width, is_signed);
        more = scev_resize(proof->evolution, NULL, more, width, is_signed);
    }
    return less && more && proves_by_ordering(proof, goal, less, more, !is_true_when_equal(fact->predicate));
}

static bool proves_by_extension(Proof *proof, Goal goal, bool is_low, Scev *side)
{
    Scev *inner = side->operands[0];
    if ((side->kind == SCEV_SEXT) == goal.is_signed || range_is_non_negative(range_in(proof, inner)))
        return proves_with(proof, goal, is_low, inner, 0);
    /* The two orders agree where neither side is negative. */
    if (side->kind != SCEV_ZEXT || !range_is_non_negative(range_in(proof, is_low ? goal.high : goal.low)))
        return false;
    goal.is_signed = false;
    return proves_with(proof, goal, is_low, inner, 0);
}

static bool proves_by_sum(Proof *proof, Goal goal, bool is_low, Scev *sum)
{
    int64_t offset;
    if (match_scev_constant(sum->operands[0], &offset)) {
        Scev *rest = scev_subtract(proof->evolution, sum, sum->operands[0]);
        Exact gap;
        return rest && find_gap(proof, is_low ? sum : rest, is_low ? rest : sum, goal.is_signed, &gap) &&
               proves_with(proof, goal, is_low, rest, gap);
    }
    /* With the other side among its terms, the rest decides, unless adding it can wrap. */
    Scev *other = is_low ? goal.high : goal.low;
    if (other->width != sum->width || !scev_contains(sum, other))
        return false;
    Scev *rest = scev_subtract(proof->evolution, sum, other);
    if (!rest)
        return false;
    Range added = range_in(proof, rest), base = range_in(proof, other);
    Exact least = range_signed_min(added), greatest = range_signed_max(added);
    if (is_low ? -greatest >= goal.gap && has_room_for(base, least, goal.is_signed)
               : least >= goal.gap && has_room_for(base, greatest, goal.is_signed))
        return true;
    /* a - b <= a, if b <= a. */
    Scev *taken = is_low && !goal.is_signed ? scev_scale(proof->evolution, rest, -1) : NULL;
    return taken && least_of(range_in(proof, taken), false) >= goal.gap &&
           proves_goal(proof, (Goal){taken, other, 0, false, goal.facts_left});
}

static bool proves_by_min_max(Proof *proof, Goal goal, bool is_low, Scev *side)
{
    bool is_signed = side->kind == SCEV_SMAX || side->kind == SCEV_SMIN;
    bool is_max = side->kind == SCEV_SMAX || side->kind == SCEV_UMAX;
    /* The result is one of the operands, so a proof for all of them needs no particular order. */
    bool one_suffices = is_signed == goal.is_signed && is_max != is_low;
    for (uint32_t i = 0; i < side->operand_count; i++)
        if (proves_with(proof, goal, is_low, side->operands[i], 0) == one_suffices)
            return one_suffices;
    return !one_suffices;
}

/* A counter that moves by one lies between its first and last values, if those are in order. */
static bool proves_by_last_value(Proof *proof, Goal goal, bool is_low, Scev *recurrence)
{
    Evolution *evolution = proof->evolution;
    if (!scev_equals(scev_step(recurrence), is_low ? 1 : -1) || recurrence->width == 1)
        return false;
    const ExitCounts *counts = exit_counts(evolution, recurrence->loop);
    for_each (exit, counts) {
        if (!exit->exact || exit->exact->width > recurrence->width)
            continue;
        Scev *first = scev_start(recurrence);
        Scev *last = scev_at_iteration(evolution, recurrence, recurrence->loop, exit->exact);
        if (proves_with(proof, goal, is_low, last, 0) &&
            proves_goal(proof, (Goal){is_low ? first : last, is_low ? last : first, 0, goal.is_signed, 1}))
            return true;
    }
    return false;
}

static bool proves_by_recurrence(Proof *proof, Goal goal, bool is_low, Scev *recurrence)
{
    Evolution *evolution = proof->evolution;
    Scev *other = is_low ? goal.high : goal.low;
    if (is_low && is_recurrence_of(other, recurrence->loop) && scev_step(other) == scev_step(recurrence) &&
        (scev_no_wrap(evolution, recurrence) & scev_no_wrap(evolution, other) &
         (goal.is_signed ? NO_WRAP_SIGNED : NO_WRAP_UNSIGNED | NO_WRAP_ZERO))) {
        goal.high = scev_start(other);
        return proves_with(proof, goal, true, scev_start(recurrence), 0);
    }
    if (scev_direction(evolution, recurrence, goal.is_signed) == (is_low ? -1 : 1))
        return proves_with(proof, goal, is_low, scev_start(recurrence), 0);
    return proves_by_last_value(proof, goal, is_low, recurrence);
}

static bool proves_by_structure(Proof *proof, Goal goal, bool is_low)
{
    Scev *side = is_low ? goal.low : goal.high;
    switch (side->kind) {
    case SCEV_ZEXT:
    case SCEV_SEXT: return proves_by_extension(proof, goal, is_low, side);
    case SCEV_ADD: return proves_by_sum(proof, goal, is_low, side);
    case SCEV_RECURRENCE: return proves_by_recurrence(proof, goal, is_low, side);
    case SCEV_UMAX:
    case SCEV_SMAX:
    case SCEV_UMIN:
    case SCEV_SMIN:
    case SCEV_UMIN_IN_ORDER: return proves_by_min_max(proof, goal, is_low, side);
    case SCEV_UDIV: {
        Range dividend = range_in(proof, side->operands[0]);
        bool shrinks = range_unsigned_min(dividend) > 0 && range_unsigned_min(range_in(proof, side->operands[1])) > 1;
        return is_low && (!goal.is_signed || range_is_non_negative(dividend)) &&
               proves_with(proof, goal, true, side->operands[0], shrinks);
    }
    default: return false;
    }
}

static bool proves_goal(Proof *proof, Goal goal)
{
    if (goal.low == goal.high)
        return goal.gap <= 0;
    Range low = range_in(proof, goal.low), high = range_in(proof, goal.high);
    if (least_of(high, goal.is_signed) - greatest_of(low, goal.is_signed) >= goal.gap)
        return true;
    if (greatest_of(high, goal.is_signed) - least_of(low, goal.is_signed) < goal.gap || proof->steps_left == 0)
        return false;
    proof->steps_left--;

    Exact gap;
    if (find_gap(proof, goal.low, goal.high, goal.is_signed, &gap) && gap >= goal.gap)
        return true;
    for (const Fact *fact = goal.facts_left ? proof->facts : NULL; fact; fact = fact->next)
        if (proves_by_fact(proof, goal, fact))
            return true;
    return proves_by_structure(proof, goal, true) || proves_by_structure(proof, goal, false);
}

static bool proves_order(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right)
{
    if (unsigned_predicate(predicate) < ICMP_ULT)
        SWAP(left, right);
    Proof proof = {evolution, facts, work_limit(evolution->function->module, MAX_PROOF_STEPS)};
    Goal goal = {left, right, !is_true_when_equal(predicate), is_signed_predicate(predicate), MAX_FACTS_CHAINED};
    return proves_goal(&proof, goal);
}

static bool proves_directly(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right)
{
    if (!left || !right)
        return false;
    if (!is_equality_predicate(predicate))
        return proves_order(evolution, facts, predicate, left, right);

    int64_t difference;
    if (scev_constant_difference(left, right, &difference))
        return (difference == 0) == (predicate == ICMP_EQ);
    Range left_range = scev_range(evolution, facts, left);
    if (range_compare(predicate, left_range, scev_range(evolution, facts, right)) == KNOWN_TRUE)
        return true;
    for (const Fact *fact = facts; fact; fact = fact->next) {
        bool agrees = predicate == ICMP_EQ ? fact->predicate == ICMP_EQ : !is_true_when_equal(fact->predicate);
        if (agrees && is_about(fact, left, right))
            return true;
    }
    if (predicate == ICMP_EQ)
        return false;
    return proves_order(evolution, facts, ICMP_ULT, left, right) ||
           proves_order(evolution, facts, ICMP_UGT, left, right) ||
           proves_order(evolution, facts, ICMP_SLT, left, right) ||
           proves_order(evolution, facts, ICMP_SGT, left, right);
}

static bool proves_by_induction(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right)
{
    if (right->kind == SCEV_RECURRENCE && (left->kind != SCEV_RECURRENCE || right->rank > left->rank))
        return proves_by_induction(evolution, facts, swapped_predicate(predicate), right, left);
    if (left->kind != SCEV_RECURRENCE)
        return false;
    LoopId loop = left->loop;
    bool moves = is_recurrence_of(right, loop);
    if ((!moves && !scev_is_invariant(evolution, right, loop)) ||
        !proves_directly(evolution, facts, predicate, scev_start(left), moves ? scev_start(right) : right))
        return false;
    const Fact *going_on = with_fact(evolution, backedge_facts(evolution, loop), predicate, left, right);
    Scev *next_left = scev_add(evolution, left, scev_step(left));
    Scev *next_right = moves ? scev_add(evolution, right, scev_step(right)) : right;
    return proves_directly(evolution, going_on, predicate, next_left, next_right);
}

bool scev_proves(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right)
{
    left = scev_address(evolution, left);
    right = scev_address(evolution, right);
    if (!left || !right || !enter_evolution(evolution))
        return false;
    bool is_proved = proves_directly(evolution, facts, predicate, left, right) ||
                     proves_by_induction(evolution, facts, predicate, left, right);
    leave_evolution(evolution);
    return is_proved;
}

Truth scev_compare(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right)
{
    if (scev_proves(evolution, facts, predicate, left, right))
        return KNOWN_TRUE;
    return scev_proves(evolution, facts, inverse_predicate(predicate), left, right) ? KNOWN_FALSE : UNDECIDED;
}
