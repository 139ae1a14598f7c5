/* Casts, division, minimum and maximum of expressions. Each moves inward where ranges show that nothing wraps. */
#include "analysis/evolution/internal.h"

static Scev *intern_cast(Evolution *evolution, ScevKind kind, Scev *operand, uint32_t width)
{
    return intern_scev(evolution, kind, width, 0, &operand, 1);
}

Scev *scev_address(Evolution *evolution, Scev *pointer)
{
    if (!pointer || !pointer->pointer)
        return pointer;
    if (pointer->kind == SCEV_OPAQUE) {
        if (is_zero(evolution->function->module, pointer->value))
            return scev_constant(evolution, pointer->width, 0);
        return intern_cast(evolution, SCEV_ADDRESS, pointer, pointer->width);
    }
    if (pointer->kind == SCEV_RECURRENCE) {
        Scev *start = scev_address(evolution, scev_start(pointer));
        Scev *address = scev_recurrence(evolution, start, scev_step(pointer), pointer->loop);
        if (address)
            address->no_wrap |= pointer->no_wrap;
        return address;
    }
    Scev *terms[MAX_SCEV_OPERANDS];
    for (uint32_t i = 0; i < pointer->operand_count; i++)
        terms[i] = scev_address(evolution, pointer->operands[i]);
    return scev_combine(evolution, SCEV_ADD, terms, pointer->operand_count);
}

/* ---- Changes of width ---- */

static Scev *resize_operands(Evolution *evolution, const Fact *facts, Scev *a, uint32_t width, bool is_signed)
{
    Scev *operands[MAX_SCEV_OPERANDS];
    for (uint32_t i = 0; i < a->operand_count; i++)
        operands[i] = scev_resize(evolution, facts, a->operands[i], width, is_signed);
    return scev_combine(evolution, a->kind, operands, a->operand_count);
}

static Scev *truncated(Evolution *evolution, Scev *a, uint32_t width)
{
    switch (a->kind) {
    case SCEV_TRUNC:
    case SCEV_ZEXT:
    case SCEV_SEXT: return scev_resize(evolution, NULL, a->operands[0], width, a->kind == SCEV_SEXT);
    case SCEV_ADD:
    case SCEV_MUL: return resize_operands(evolution, NULL, a, width, false);
    case SCEV_RECURRENCE: {
        Scev *start = scev_resize(evolution, NULL, scev_start(a), width, false);
        return scev_recurrence(evolution, start, scev_resize(evolution, NULL, scev_step(a), width, false), a->loop);
    }
    default: return intern_cast(evolution, SCEV_TRUNC, a, width);
    }
}

static Scev *extended_recurrence(Evolution *evolution, Scev *a, uint32_t width, bool is_signed)
{
    NoWrap no_wrap = scev_no_wrap(evolution, a);
    if (!(no_wrap & (is_signed ? NO_WRAP_SIGNED : NO_WRAP_UNSIGNED | NO_WRAP_ZERO)))
        return NULL;
    bool has_signed_step = is_signed || (no_wrap & NO_WRAP_ZERO);
    const Fact *on_entry = facts_in(evolution, evolution->forest->loops[a->loop].header);
    Scev *start =
        scev_resize(evolution, scev_start(a)->kind == SCEV_ADD ? on_entry : NULL, scev_start(a), width, is_signed);
    Scev *step = scev_resize(evolution, NULL, scev_step(a), width, has_signed_step);
    Scev *wide = scev_recurrence(evolution, start, step, a->loop);
    if (is_recurrence_of(wide, a->loop))
        wide->no_wrap |= NO_WRAP_SIGNED | (is_signed ? 0 : NO_WRAP_ZERO);
    return wide;
}

/* Whether the exact sum or product of the operands is the wrapped one. */
static bool never_overflows(Evolution *evolution, const Fact *facts, const Scev *a, bool is_signed)
{
    Opcode opcode = a->kind == SCEV_ADD ? OP_ADD : OP_MUL;
    Range partial = scev_range(evolution, facts, a->operands[0]);
    for (uint32_t i = 1; i < a->operand_count; i++) {
        Range next = scev_range(evolution, facts, a->operands[i]);
        if (!(range_no_wrap_flags(opcode, partial, next) & (is_signed ? FLAG_NSW : FLAG_NUW)))
            return false;
        partial = range_binary(opcode, 0, partial, next);
    }
    return true;
}

static Scev *extended_sum(Evolution *evolution, const Fact *facts, Scev *a, uint32_t width, bool is_signed)
{
    int64_t offset;
    if (match_scev_constant(a->operands[0], &offset) && offset != INT64_MIN) {
        Scev *rest = scev_offset(evolution, a, -offset);
        if (rest && (has_room_for(scev_range(evolution, facts, rest), offset, is_signed) ||
                     has_room_for(scev_range(evolution, facts, a), -offset, is_signed)))
            return scev_offset(evolution, scev_resize(evolution, facts, rest, width, is_signed), offset);
    }
    return never_overflows(evolution, facts, a, is_signed) ? resize_operands(evolution, facts, a, width, is_signed)
                                                           : NULL;
}

/* NULL if the extension has to stay outside. */
static Scev *extended_inside(Evolution *evolution, const Fact *facts, Scev *a, uint32_t width, bool is_signed)
{
    switch (a->kind) {
    case SCEV_ZEXT: return scev_resize(evolution, facts, a->operands[0], width, false);
    case SCEV_SEXT: return is_signed ? scev_resize(evolution, facts, a->operands[0], width, true) : NULL;
    case SCEV_TRUNC: {
        Flags lossless = range_trunc_flags(scev_range(evolution, facts, a->operands[0]), a->width);
        return lossless & (is_signed ? FLAG_NSW : FLAG_NUW)
                   ? scev_resize(evolution, facts, a->operands[0], width, is_signed)
                   : NULL;
    }
    case SCEV_RECURRENCE: return extended_recurrence(evolution, a, width, is_signed);
    case SCEV_ADD: return extended_sum(evolution, facts, a, width, is_signed);
    case SCEV_MUL:
        return never_overflows(evolution, facts, a, is_signed) ? resize_operands(evolution, facts, a, width, is_signed)
                                                               : NULL;
    default: return NULL;
    }
}

Scev *scev_resize(Evolution *evolution, const Fact *facts, Scev *a, uint32_t width, bool is_signed)
{
    a = scev_address(evolution, a);
    if (!a || a->width == width)
        return a;
    if (a->kind == SCEV_CONSTANT)
        return scev_constant(evolution, width, is_signed ? (uint64_t)sign_extend(a->bits, a->width) : a->bits);
    if (width < a->width)
        return truncated(evolution, a, width);

    Scev *inside = extended_inside(evolution, facts, a, width, is_signed);
    if (inside)
        return inside;
    /* Where both extensions agree, zext is the canonical one. */
    if (range_is_non_negative(scev_range(evolution, NULL, a))) {
        if ((inside = extended_inside(evolution, facts, a, width, !is_signed)))
            return inside;
        is_signed = false;
    }
    return intern_cast(evolution, is_signed ? SCEV_SEXT : SCEV_ZEXT, a, width);
}

/* ---- Division ---- */

/* NULL if the division has to stay outside. */
static Scev *divided_inside(Evolution *evolution, Scev *a, Scev *divisor)
{
    Scev *first = a->operand_count ? a->operands[0] : NULL, *second = a->operand_count > 1 ? a->operands[1] : NULL;
    uint64_t product;
    if (a->kind == SCEV_UDIV && second->kind == SCEV_CONSTANT && second->bits &&
        !__builtin_mul_overflow(second->bits, divisor->bits, &product) && product <= low_bits(a->width))
        return scev_udiv(evolution, first, scev_constant(evolution, a->width, product));

    if (a->kind == SCEV_MUL && first->kind == SCEV_CONSTANT && first->bits % divisor->bits == 0 &&
        never_overflows(evolution, NULL, a, false)) {
        Scev *rest = scev_combine(evolution, SCEV_MUL, a->operands + 1, a->operand_count - 1u);
        return scev_scale(evolution, rest, (int64_t)(first->bits / divisor->bits));
    }
    if (a->kind == SCEV_RECURRENCE && second->kind == SCEV_CONSTANT && second->bits % divisor->bits == 0 &&
        (scev_no_wrap(evolution, a) & NO_WRAP_UNSIGNED)) {
        Scev *start = scev_udiv(evolution, first, divisor);
        return scev_recurrence(evolution, start, scev_udiv(evolution, second, divisor), a->loop);
    }
    return NULL;
}

Scev *scev_udiv(Evolution *evolution, Scev *a, Scev *b)
{
    if (!a || !b || a->pointer || b->pointer)
        return NULL;
    if (scev_equals(b, 1) || scev_equals(a, 0))
        return a;
    if (b->kind == SCEV_CONSTANT && b->bits != 0) {
        Range range = scev_range(evolution, NULL, a);
        if (range_unsigned_min(range) / b->bits == range_unsigned_max(range) / b->bits)
            return scev_constant(evolution, a->width, range_unsigned_min(range) / b->bits);
        Scev *inside = divided_inside(evolution, a, b);
        if (inside)
            return inside;
    }
    return intern_scev(evolution, SCEV_UDIV, a->width, 0, (Scev *[]){a, b}, 2);
}

Scev *scev_urem(Evolution *evolution, Scev *a, Scev *b)
{
    if (a && scev_is(b, SCEV_CONSTANT) && b->bits > 1 && is_power_of_two(b->bits)) {
        Scev *low = scev_resize(evolution, NULL, a, floor_log2(b->bits), false);
        return scev_resize(evolution, NULL, low, a->width, false);
    }
    return scev_subtract(evolution, a, scev_multiply(evolution, scev_udiv(evolution, a, b), b));
}

/* ---- Minimum and maximum ---- */

/* Whether `kept` makes `other` needless as an operand. */
static bool always_wins(Evolution *evolution, ScevKind kind, Scev *kept, Scev *other)
{
    if (kept == other)
        return true;
    Predicate predicate = kind == SCEV_UMAX   ? ICMP_UGE
                          : kind == SCEV_SMAX ? ICMP_SGE
                          : kind == SCEV_SMIN ? ICMP_SLE
                                              : ICMP_ULE;
    Range kept_range = scev_range(evolution, NULL, kept);
    return range_compare(predicate, kept_range, scev_range(evolution, NULL, other)) == KNOWN_TRUE;
}

static uint32_t add_candidate(Evolution *evolution, ScevKind kind, Scev **kept, uint32_t count, Scev *candidate)
{
    if (candidate->kind == kind) {
        for (uint32_t i = 0; i < candidate->operand_count; i++)
            count = add_candidate(evolution, kind, kept, count, candidate->operands[i]);
        return count;
    }
    for (uint32_t i = count; i-- > 0;) {
        if (always_wins(evolution, kind, kept[i], candidate))
            return count;
        if (always_wins(evolution, kind, candidate, kept[i]))
            kept[i] = kept[--count];
    }
    kept[count] = candidate;
    return count + 1;
}

Scev *scev_min_max(Evolution *evolution, ScevKind kind, Scev *a, Scev *b)
{
    if (!a || !b || a->pointer || b->pointer)
        return NULL;
    if (kind == SCEV_UMIN_IN_ORDER) {
        if (a == b || scev_equals(a, 0))
            return a;
        if (b->kind != SCEV_CONSTANT && range_contains(scev_range(evolution, NULL, a), 0))
            return intern_scev(evolution, kind, a->width, 0, (Scev *[]){a, b}, 2);
        kind = SCEV_UMIN;
    }
    Scev *kept[2 * MAX_SCEV_OPERANDS];
    uint32_t count = add_candidate(evolution, kind, kept, add_candidate(evolution, kind, kept, 0, a), b);
    sort_scevs(kept, count);
    return count == 1 ? kept[0] : intern_scev(evolution, kind, a->width, 0, kept, count);
}
