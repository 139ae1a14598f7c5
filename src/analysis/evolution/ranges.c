/* The ranges of expressions, and which borders a recurrence cannot cross. Each expression remembers its plain range,
 * and its range under the last list of facts that it was asked about. */
#include "analysis/evolution/internal.h"
#include "analysis/known_bits.h"

static const Fact *entry_facts(Evolution *evolution, const Scev *recurrence)
{
    return facts_in(evolution, evolution->forest->loops[recurrence->loop].header);
}

/* ---- Wrapping ---- */

NoWrap with_implied_no_wrap(Evolution *evolution, Scev *recurrence, NoWrap no_wrap)
{
    if (!no_wrap)
        return 0;
    const Fact *facts = scev_step(recurrence)->kind == SCEV_CONSTANT ? NULL : entry_facts(evolution, recurrence);
    if (!range_is_non_negative(scev_range(evolution, facts, scev_step(recurrence))))
        return no_wrap;
    if (no_wrap == NO_WRAP_SIGNED) {
        facts = scev_start(recurrence)->kind == SCEV_CONSTANT ? NULL : entry_facts(evolution, recurrence);
        if (!range_is_non_negative(scev_range(evolution, facts, scev_start(recurrence))))
            return no_wrap;
    }
    return no_wrap | NO_WRAP_UNSIGNED | NO_WRAP_ZERO;
}

/* How far below and above its start a recurrence can get. */
typedef struct {
    Exact down, up;
} Travel;

static bool find_travel(Evolution *evolution, const Scev *recurrence, Travel *travel)
{
    uint64_t count = exit_counts(evolution, recurrence->loop)->max;
    if (count == NO_MAX_COUNT)
        return false;
    Range step = scev_range(evolution, entry_facts(evolution, recurrence), scev_step(recurrence));
    *travel = (Travel){(Exact)min_signed(range_signed_min(step), 0) * count,
                       (Exact)max_signed(range_signed_max(step), 0) * count};
    return travel->up <= (Exact)low_bits(recurrence->width) && -travel->down <= (Exact)low_bits(recurrence->width);
}

/* If the whole way is shorter than one lap, it crosses no border when its ends are in order. */
static bool ends_are_in_order(Evolution *evolution, Scev *recurrence, bool is_signed)
{
    int64_t step;
    Scev *bound = exit_counts(evolution, recurrence->loop)->bound;
    if (!bound || bound->kind == SCEV_CONSTANT || !match_scev_constant(scev_step(recurrence), &step))
        return false;
    const Fact *facts = entry_facts(evolution, recurrence);
    Exact way = (step < 0 ? -(Exact)step : step) * range_unsigned_max(scev_range(evolution, facts, bound));
    if (way > (Exact)low_bits(recurrence->width))
        return false;
    Scev *first = scev_start(recurrence), *last = scev_at_iteration(evolution, recurrence, recurrence->loop, bound);
    return scev_proves(evolution, facts, at_most(is_signed), step < 0 ? last : first, step < 0 ? first : last);
}

static Range range_by_facts(Evolution *evolution, const Fact *facts, const Scev *scev, Range range);

static bool stays_inside(Evolution *evolution, Scev *recurrence, bool is_signed)
{
    const Fact *facts = entry_facts(evolution, recurrence);
    Range start = scev_range(evolution, facts, scev_start(recurrence));
    Travel travel;
    if (find_travel(evolution, recurrence, &travel) && has_room_for(start, travel.down, is_signed) &&
        has_room_for(start, travel.up, is_signed))
        return true;
    if (ends_are_in_order(evolution, recurrence, is_signed))
        return true;
    Range step = scev_range(evolution, facts, scev_step(recurrence));
    Range going_on = range_by_facts(evolution, backedge_facts(evolution, recurrence->loop), recurrence,
                                    range_full(recurrence->width));
    return has_room_for(going_on, range_signed_min(step), is_signed) &&
           has_room_for(going_on, range_signed_max(step), is_signed);
}

static bool is_being_counted(Evolution *evolution, LoopId loop)
{
    return loop_evolution(evolution, loop)->counts_progress == IN_PROGRESS;
}

NoWrap scev_no_wrap(Evolution *evolution, Scev *recurrence)
{
    if (recurrence->has_inferred_no_wrap || !is_affine_in(recurrence, recurrence->loop) || !enter_evolution(evolution))
        return recurrence->no_wrap;
    recurrence->has_inferred_no_wrap = true;
    if (!(recurrence->no_wrap & NO_WRAP_SIGNED) && !recurrence->pointer && stays_inside(evolution, recurrence, true))
        recurrence->no_wrap |= NO_WRAP_SIGNED;
    recurrence->no_wrap |= with_implied_no_wrap(evolution, recurrence, recurrence->no_wrap);
    if (!(recurrence->no_wrap & NO_WRAP_ZERO) && stays_inside(evolution, recurrence, false))
        recurrence->no_wrap |= with_implied_no_wrap(evolution, recurrence, NO_WRAP_ZERO);
    recurrence->has_inferred_no_wrap = !is_being_counted(evolution, recurrence->loop);
    leave_evolution(evolution);
    return recurrence->no_wrap;
}

int scev_direction(Evolution *evolution, Scev *recurrence, bool is_signed)
{
    NoWrap no_wrap = scev_no_wrap(evolution, recurrence);
    if (!is_signed && (no_wrap & NO_WRAP_UNSIGNED))
        return 1;
    if (!(no_wrap & (is_signed ? NO_WRAP_SIGNED : NO_WRAP_ZERO)))
        return 0;
    Range step = scev_range(evolution, entry_facts(evolution, recurrence), scev_step(recurrence));
    return range_is_non_negative(step) ? 1 : range_signed_max(step) <= 0 ? -1 : 0;
}

/* ---- Ranges ---- */

static Range recurrence_range(Evolution *evolution, Scev *recurrence)
{
    uint32_t width = recurrence->width;
    Range full = range_full(width), range = full;
    if (!is_affine_in(recurrence, recurrence->loop))
        return range;
    Range start = scev_range(evolution, entry_facts(evolution, recurrence), scev_start(recurrence));
    Travel travel;
    if (find_travel(evolution, recurrence, &travel) && travel.up - travel.down < (Exact)low_bits(width))
        range = range_binary(OP_ADD, 0, start, range_from_to(width, (uint64_t)travel.down, (uint64_t)travel.up));
    if (scev_start(recurrence)->kind == SCEV_CONSTANT && !range_is_full(range))
        return range;
    for (int is_signed = 0; is_signed <= 1; is_signed++) {
        int direction = scev_direction(evolution, recurrence, is_signed);
        Exact first = least_of(direction > 0 ? start : full, is_signed);
        Exact last = greatest_of(direction < 0 ? start : full, is_signed);
        range = range_intersection(range, range_from_to(width, (uint64_t)first, (uint64_t)last));
    }
    return range;
}

static Range opaque_range(const Evolution *evolution, const Scev *opaque)
{
    const Function *function = evolution->function;
    if (opaque->pointer || is_erased_value(evolution, opaque))
        return range_full(opaque->width);
    Range range = declared_range(function, opaque->value);
    Opcode opcode = opcode_of(function, opaque->value);
    if (opcode == OP_LOAD || opcode == OP_ARGUMENT || opcode == OP_ERASED)
        return range;
    KnownBits known = known_bits(anywhere_in(function), opaque->value);
    return range_intersection(range, range_from_bits(opaque->width, known.zeros, known.ones));
}

static Range combined_range(ScevKind kind, Range a, Range b)
{
    switch (kind) {
    case SCEV_ADD: return range_binary(OP_ADD, 0, a, b);
    case SCEV_MUL:
        /* Negating keeps the size of a range, which multiplying may not. */
        if (range_is_single(a) && a.first == low_bits(a.width))
            return range_binary(OP_SUB, 0, range_single(a.width, 0), b);
        return range_binary(OP_MUL, 0, a, b);
    case SCEV_UDIV: return range_binary(OP_UDIV, 0, a, b);
    case SCEV_UMAX: return range_intrinsic(INTRINSIC_UMAX, a, b, a.width);
    case SCEV_SMAX: return range_intrinsic(INTRINSIC_SMAX, a, b, a.width);
    case SCEV_SMIN: return range_intrinsic(INTRINSIC_SMIN, a, b, a.width);
    default: return range_intrinsic(INTRINSIC_UMIN, a, b, a.width);
    }
}

static Range range_from_operands(Evolution *evolution, const Fact *facts, Scev *scev)
{
    if (scev->kind == SCEV_OPAQUE || scev->kind == SCEV_RECURRENCE) {
        if (facts)
            return scev_range(evolution, NULL, scev);
        return scev->kind == SCEV_OPAQUE ? opaque_range(evolution, scev) : recurrence_range(evolution, scev);
    }
    Range range = scev_range(evolution, facts, scev->operands[0]);
    switch (scev->kind) {
    case SCEV_TRUNC: return range_cast(OP_TRUNC, 0, range, scev->width);
    case SCEV_ZEXT: return range_cast(OP_ZEXT, 0, range, scev->width);
    case SCEV_SEXT: return range_cast(OP_SEXT, 0, range, scev->width);
    default:
        for (uint32_t i = 1; i < scev->operand_count; i++)
            range = combined_range(scev->kind, range, scev_range(evolution, facts, scev->operands[i]));
        return range;
    }
}

/* Narrows `range`, given `side predicate other`, if the expression is a constant away from `side`. */
static Range narrowed_by(Evolution *evolution, Range range, const Scev *scev, Predicate predicate, const Scev *side,
                         Scev *other)
{
    int64_t offset;
    if (!scev_constant_difference(side, scev, &offset))
        return range;
    Range allowed = range_allowed_by(predicate, scev_range(evolution, NULL, other));
    return range_intersection(range, range_binary(OP_ADD, 0, allowed, range_single(scev->width, (uint64_t)offset)));
}

/* Narrows a range by what the facts say of the expression itself. */
static Range range_by_facts(Evolution *evolution, const Fact *facts, const Scev *scev, Range range)
{
    /* An inequality helps only at the end of a range, so those go last. */
    for (int is_late = 0, has_late = 0; is_late <= has_late; is_late++) {
        for (const Fact *fact = facts; fact; fact = fact->next) {
            if (fact->left->core != scev->core && fact->right->core != scev->core)
                continue;
            has_late |= fact->predicate == ICMP_NE;
            if ((fact->predicate == ICMP_NE) != is_late)
                continue;
            range = narrowed_by(evolution, range, scev, fact->predicate, fact->left, fact->right);
            range = narrowed_by(evolution, range, scev, swapped_predicate(fact->predicate), fact->right, fact->left);
        }
    }
    return range.is_empty ? range_full(scev->width) : range;
}

/* Never empty: where the facts contradict each other, it says nothing. */
Range scev_range(Evolution *evolution, const Fact *facts, Scev *scev)
{
    if (scev->kind == SCEV_CONSTANT)
        return range_single(scev->width, scev->bits);
    if (facts ? scev->guarded_by == facts : scev->range.width != 0)
        return facts ? scev->guarded_range : scev->range;
    if (!enter_evolution(evolution))
        return range_full(scev->width);
    if (!facts)
        scev->range = range_full(scev->width); /* For the questions that this one leads to. */
    Range range = range_by_facts(evolution, facts, scev, range_from_operands(evolution, facts, scev));
    leave_evolution(evolution);

    if (facts) {
        scev->guarded_by = facts;
        scev->guarded_range = range;
    } else {
        bool is_final = scev->kind != SCEV_RECURRENCE || !is_being_counted(evolution, scev->loop);
        scev->range = is_final ? range : (Range){0};
    }
    return range;
}

uint32_t scev_trailing_zeros(Evolution *evolution, Scev *scev)
{
    uint32_t zeros = scev->kind == SCEV_MUL ? 0 : scev->width;
    switch (scev->kind) {
    case SCEV_CONSTANT: return scev->bits ? (uint32_t)__builtin_ctzll(scev->bits) : scev->width;
    case SCEV_OPAQUE:
        return is_erased_value(evolution, scev)
                   ? 0
                   : known_trailing_zeros(known_bits(anywhere_in(evolution->function), scev->value));
    case SCEV_UDIV: return 0;
    default:
        for (uint32_t i = 0; i < scev->operand_count; i++) {
            uint32_t own = scev_trailing_zeros(evolution, scev->operands[i]);
            zeros = scev->kind == SCEV_MUL ? zeros + own : (uint32_t)min_unsigned(zeros, own);
        }
        return (uint32_t)min_unsigned(zeros, scev->width);
    }
}
