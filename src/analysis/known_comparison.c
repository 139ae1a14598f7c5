/* Decides comparisons: from the bounds of both sides, from how one side is built of the other, and from conditions. */
#include "analysis/facts.h"
#include "analysis/known_bounds.h"

/* ---- Orders. A predicate is the set of outcomes for which it holds. ---- */

enum {
    EQUAL = 1,
    BELOW_AND_LESS = 2,
    BELOW_AND_GREATER = 4,
    ABOVE_AND_LESS = 8,
    ABOVE_AND_GREATER = 16,
    BELOW = BELOW_AND_LESS | BELOW_AND_GREATER,
    ABOVE = ABOVE_AND_LESS | ABOVE_AND_GREATER,
    LESS = BELOW_AND_LESS | ABOVE_AND_LESS,
    GREATER = BELOW_AND_GREATER | ABOVE_AND_GREATER,
    UNEQUAL = BELOW | ABOVE,
    ANY_OUTCOME = UNEQUAL | EQUAL,
};

static unsigned outcomes_of(Predicate predicate)
{
    static const uint8_t outcomes[] = {EQUAL,         UNEQUAL, ABOVE,           ABOVE | EQUAL, BELOW,
                                       BELOW | EQUAL, GREATER, GREATER | EQUAL, LESS,          LESS | EQUAL};
    return predicate < ICMP_EQ ? predicate : outcomes[predicate - ICMP_EQ];
}

static Truth truth_for(unsigned possible, Predicate predicate)
{
    if (!(possible & ~outcomes_of(predicate)))
        return KNOWN_TRUE;
    return possible & outcomes_of(predicate) ? UNDECIDED : KNOWN_FALSE;
}

static unsigned outcomes_of_sum(Query query, Flags flags, Value addend, bool is_subtracted)
{
    unsigned possible = is_known_non_zero(query, addend) ? UNEQUAL : ANY_OUTCOME;
    if (flags & FLAG_NUW)
        possible &= (is_subtracted ? BELOW : ABOVE) | EQUAL;
    if (flags & FLAG_NSW && is_known_non_negative(query, addend))
        possible &= (is_subtracted ? LESS : GREATER) | EQUAL;
    else if (flags & FLAG_NSW && is_known_negative(query, addend))
        possible &= is_subtracted ? GREATER : LESS;
    return possible;
}

static unsigned outcomes_of_intrinsic(Intrinsic intrinsic, bool is_first)
{
    if (min_max_predicate(intrinsic))
        return outcomes_of(min_max_predicate(intrinsic));
    if (intrinsic == INTRINSIC_UADD_SAT)
        return ABOVE | EQUAL;
    return intrinsic == INTRINSIC_USUB_SAT && is_first ? BELOW | EQUAL : ANY_OUTCOME;
}

/* How `inst` can compare with its own operand `index`. */
static unsigned outcomes_against_operand(Query query, Value value, uint32_t index)
{
    const Function *function = query.function;
    const Inst *inst = inst_at(function, value);
    Value other = operand(function, value, 1 - index);
    switch (inst->opcode) {
    case OP_ADD: return outcomes_of_sum(query, inst->flags, other, false);
    case OP_SUB: return index ? ANY_OUTCOME : outcomes_of_sum(query, inst->flags, other, true);
    case OP_XOR: return outcomes_of_sum(query, 0, other, false);
    case OP_OR:
        if (inst->flags)
            return outcomes_of_sum(query, WRAP_FLAGS, other, false);
        return is_known_non_negative(query, other) || is_known_negative(query, operand(function, value, index))
                   ? ABOVE_AND_GREATER | EQUAL
                   : ABOVE | EQUAL;
    case OP_AND:
        return is_known_negative(query, other) || is_known_non_negative(query, operand(function, value, index))
                   ? BELOW_AND_LESS | EQUAL
                   : BELOW | EQUAL;
    case OP_UREM: return index ? BELOW : BELOW | EQUAL;
    case OP_LSHR:
        if (!index && is_known_non_zero(query, other) && is_known_non_zero(query, operand(function, value, 0)))
            return BELOW;
        /* FALLTHRU */
    case OP_UDIV: return index ? ANY_OUTCOME : BELOW | EQUAL;
    case OP_SHL: return !index && inst->flags & FLAG_NUW ? ABOVE | EQUAL : ANY_OUTCOME;
    case OP_MUL: return inst->flags & FLAG_NUW && is_known_non_zero(query, other) ? ABOVE | EQUAL : ANY_OUTCOME;
    case OP_GEP: {
        uint64_t offset;
        if (index || inst->operand_count != 2 || inst->element_type != I8_TYPE)
            return ANY_OUTCOME;
        unsigned possible = inst->flags & FLAG_NUW ? ABOVE | EQUAL : ANY_OUTCOME;
        return match_int(function->module, other, &offset) && (uint8_t)offset ? possible & UNEQUAL : possible;
    }
    case OP_CALL: return outcomes_of_intrinsic(intrinsic_of(function, value), index == 0);
    default: return ANY_OUTCOME;
    }
}

/* Whether it is an operation of two values that may be ordered against them. */
static bool has_ordered_operands(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    if (opcode == OP_CALL)
        return outcomes_of_intrinsic(intrinsic_of(function, value), true) != ANY_OUTCOME;
    return is_binary_opcode(opcode) || (opcode == OP_GEP && inst_at(function, value)->operand_count == 2);
}

static unsigned mirrored(unsigned outcomes)
{
    return (outcomes & EQUAL) | (outcomes & BELOW_AND_LESS) << 3 | (outcomes & ABOVE_AND_GREATER) >> 3 |
           (outcomes & BELOW_AND_GREATER) << 1 | (outcomes & ABOVE_AND_LESS) >> 1;
}

/* How a compares with c, given a with b and b with c. */
static unsigned chained(unsigned first, unsigned second)
{
    if (first == EQUAL || second == EQUAL)
        return first == EQUAL ? second : first;
    static const uint8_t directions[] = {BELOW, ABOVE, LESS, GREATER};
    unsigned possible = ANY_OUTCOME;
    for (uint32_t i = 0; i < COUNT_OF(directions); i++)
        if (!((first | second) & ~(directions[i] | EQUAL)))
            possible &= directions[i] | (first & second & EQUAL);
    return possible;
}

static unsigned outcomes_against(Query query, Value inst, Value value)
{
    if (inst == value)
        return EQUAL;
    if (!has_ordered_operands(query.function, inst))
        return ANY_OUTCOME;
    for (uint32_t i = 0; i < 2; i++)
        if (operand(query.function, inst, i) == value)
            return outcomes_against_operand(query, inst, i);
    return ANY_OUTCOME;
}

static unsigned outcomes_of_constants(const Function *function, Value a, Value b)
{
    uint64_t left, right;
    if (!match_splat(function->module, a, &left) || !match_splat(function->module, b, &right))
        return ANY_OUTCOME;
    uint32_t width = integer_width(function->module, type_of(function, a));
    return left == right ? EQUAL
                         : (left < right ? BELOW : ABOVE) &
                               (sign_extend(left, width) < sign_extend(right, width) ? LESS : GREATER);
}

/* One value under two masks, one of which has all the bits of the other. */
static unsigned outcomes_of_masks(const Function *function, Value left, Value right)
{
    Opcode opcode = opcode_of(function, left);
    Value x, y;
    uint64_t a, b;
    if ((opcode != OP_AND && opcode != OP_OR) || !match_with_constant(function, left, opcode, &x, &a) ||
        !match_with_constant(function, right, opcode, &y, &b) || x != y || (a & ~b && b & ~a))
        return ANY_OUTCOME;
    bool has_same_sign = !((a ^ b) & sign_bit_of(range_width(function->module, type_of(function, x))));
    unsigned possible = (has_same_sign ? BELOW_AND_LESS : BELOW) | EQUAL;
    return a & ~b ? mirrored(possible) : possible;
}

/* From one being made of the other, or both of a third. */
static unsigned outcomes_by_structure(Query query, Value left, Value right)
{
    const Function *function = query.function;
    if (is_constant(left) && is_constant(right))
        return left == right ? EQUAL : outcomes_of_constants(function, left, right);
    unsigned possible = outcomes_against(query, left, right) & mirrored(outcomes_against(query, right, left));
    if (possible != ANY_OUTCOME || !has_ordered_operands(function, left) || !has_ordered_operands(function, right))
        return possible;
    possible = outcomes_of_masks(function, left, right);
    for (uint32_t i = 0; i < 2; i++) {
        unsigned second = mirrored(outcomes_against(query, right, operand(function, left, i)));
        if (second != ANY_OUTCOME)
            possible &= chained(outcomes_against_operand(query, left, i), second);
    }
    return possible;
}

/* ---- Implication ---- */

typedef struct {
    Predicate predicate;
    Value left, right;
} Comparison;

static Comparison swapped(Comparison comparison)
{
    return (Comparison){swapped_predicate(comparison.predicate), comparison.right, comparison.left};
}

/* Sees a comparison with a constant as a test of whether `*subject` is in a range. */
static bool as_range_test(const Function *function, Comparison comparison, bool strips, Value *subject, Range *range)
{
    uint64_t bound;
    if (!match_splat(function->module, comparison.right, &bound))
        return false;
    uint32_t width = integer_width(function->module, type_of(function, comparison.right));
    *range = range_allowed_by(comparison.predicate, range_single(width, bound));
    *subject = comparison.left;
    if (strips && exact_preimage(function, comparison.left, *range, range))
        *subject = operand(function, comparison.left, 0);
    return true;
}

static Truth implied_by_ranges(const Function *function, Comparison known, Comparison question)
{
    for (uint32_t strips = 0; strips < 4; strips++) {
        Value a, b;
        Range given, asked;
        if (!as_range_test(function, known, strips & 1, &a, &given) ||
            !as_range_test(function, question, strips & 2, &b, &asked))
            break;
        if (a == b)
            return range_includes(asked, given) ? KNOWN_TRUE : range_overlaps(asked, given) ? UNDECIDED : KNOWN_FALSE;
    }
    return UNDECIDED;
}

static Truth implied_by_comparison(Query query, Comparison known, Comparison question)
{
    const Function *function = query.function;
    if (type_of(function, known.left) != type_of(function, question.left))
        return UNDECIDED;
    if (is_constant(known.left))
        known = swapped(known);
    if (is_constant(question.left))
        question = swapped(question);
    if (known.left == question.right || known.right == question.left)
        known = swapped(known);
    unsigned given = outcomes_of(known.predicate);
    if (known.left == question.left && known.right == question.right) {
        Truth truth = truth_for(given, question.predicate);
        if (truth || is_local(known.right))
            return truth;
    }
    if (known.predicate < ICMP_EQ)
        return UNDECIDED;
    Truth truth = implied_by_ranges(function, known, question);
    uint32_t width = range_width(function->module, type_of(function, known.left));
    if (!truth && width && is_constant(question.right) && is_local(known.right)) {
        if (known.right == question.left)
            known = swapped(known);
        if (known.left == question.left)
            truth = range_compare(question.predicate, range_allowed_by(known.predicate, range_full(width)),
                                  known_range(query, question.right));
        given = outcomes_of(known.predicate);
    }
    if (truth)
        return truth;
    unsigned first = outcomes_by_structure(query, question.left, known.left);
    if (first == ANY_OUTCOME)
        return UNDECIDED;
    unsigned last = outcomes_by_structure(query, known.right, question.right);
    return truth_for(chained(chained(first, given), last), question.predicate);
}

static Comparison comparison_of(const Function *function, Value compare, bool is_true)
{
    Predicate predicate = inst_at(function, compare)->predicate;
    return (Comparison){is_true ? predicate : inverse_predicate(predicate), operand(function, compare, 0),
                        operand(function, compare, 1)};
}

Truth implied_comparison(Query query, Value condition, bool is_true, Predicate predicate, Value left, Value right)
{
    const Function *function = query.function;
    if (!can_look_deeper(query))
        return UNDECIDED;
    query = deeper(query);
    if (is_compare_opcode(opcode_of(function, condition))) {
        Comparison known = comparison_of(function, condition, is_true), question = {predicate, left, right};
        Truth truth = implied_by_comparison(query, known, question);
        if (truth || !has_flags(function, condition, FLAG_SAMESIGN))
            return truth;
        known.predicate = is_signed_predicate(known.predicate) ? unsigned_predicate(known.predicate)
                                                               : signed_predicate(known.predicate);
        return implied_by_comparison(query, known, question);
    }
    Value a, b;
    if (match_logic(function, condition, &a, &b) == (is_true ? OP_AND : OP_OR)) {
        Truth truth = implied_comparison(query, a, is_true, predicate, left, right);
        return truth ? truth : implied_comparison(query, b, is_true, predicate, left, right);
    }
    a = not_operand(function, condition);
    return a ? implied_comparison(query, a, !is_true, predicate, left, right) : UNDECIDED;
}

/* Whether `question` is a part of `condition` that must have some value. */
static Truth implied_as_part(Query query, Value condition, bool is_true, Value question)
{
    Value a, b;
    if (condition == question)
        return truth_from(is_true);
    if (!can_look_deeper(query))
        return UNDECIDED;
    if (match_logic(query.function, condition, &a, &b) == (is_true ? OP_AND : OP_OR)) {
        Truth truth = implied_as_part(deeper(query), a, is_true, question);
        return truth ? truth : implied_as_part(deeper(query), b, is_true, question);
    }
    a = not_operand(query.function, condition);
    return a ? implied_as_part(deeper(query), a, !is_true, question) : UNDECIDED;
}

Truth implied_condition(Query query, Value condition, bool is_true, Value question)
{
    const Function *function = query.function;
    if (type_of(function, condition) != type_of(function, question))
        return UNDECIDED;
    Truth truth = implied_as_part(query, condition, is_true, question);
    if (truth || !can_look_deeper(query))
        return truth;
    if (is_compare_opcode(opcode_of(function, question))) {
        Comparison asked = comparison_of(function, question, true);
        return implied_comparison(query, condition, is_true, asked.predicate, asked.left, asked.right);
    }
    Value a, b;
    Opcode logic = match_logic(function, question, &a, &b);
    if (!logic) {
        a = not_operand(function, question);
        return a ? negated_truth(implied_condition(deeper(query), condition, is_true, a)) : UNDECIDED;
    }
    Truth deciding = truth_from(logic == OP_OR), first = implied_condition(deeper(query), condition, is_true, a);
    if (first == deciding)
        return first;
    Truth second = implied_condition(deeper(query), condition, is_true, b);
    return second == deciding || second == first ? second : UNDECIDED;
}

/* ---- Comparisons ---- */

static unsigned outcomes_by_facts(Query query, Value left, Value right)
{
    unsigned possible = ANY_OUTCOME;
    FactCursor cursor = facts_about(query.facts, left);
    for (const Fact *fact; (fact = next_fact(query.facts, &cursor));) {
        if (fact->left != left)
            continue;
        if (fact->right == right)
            possible &= outcomes_of(fact->predicate);
        else if (is_local(right))
            possible &= chained(outcomes_of(fact->predicate), outcomes_by_structure(query, fact->right, right));
    }
    return possible;
}

static Truth compare_bounds(Query query, Predicate predicate, Value left, Value right)
{
    uint32_t width = range_width(query.function->module, type_of(query.function, left));
    if (!width)
        return UNDECIDED;
    uint64_t bits;
    bool is_number = match_splat(query.function->module, right, &bits);
    KnownBits b = is_number ? known_exactly(width, bits) : telling_bits(query, right, width);
    Range right_range = is_number ? range_single(width, bits) : range_with_bits(query, right, b);
    if (range_is_full(right_range) && is_equality_predicate(predicate))
        return UNDECIDED;
    KnownBits a = telling_bits(query, left, width);
    if (is_equality_predicate(predicate) && ((a.zeros & b.ones) | (a.ones & b.zeros)))
        return truth_from(predicate == ICMP_NE);
    Range left_range = range_with_bits(query, left, a);
    if (range_is_full(left_range) && (range_is_full(right_range) || is_equality_predicate(predicate)))
        return UNDECIDED;
    return range_compare(predicate, left_range, right_range);
}

Truth known_comparison(Query query, Predicate predicate, Value left, Value right)
{
    const Function *function = query.function;
    const Module *module = function->module;
    if (left == right)
        return truth_from(is_true_when_equal(predicate));
    if (is_constant(left) && is_local(right))
        return known_comparison(query, swapped_predicate(predicate), right, left);
    unsigned possible = outcomes_by_facts(query, left, right);
    if (is_local(right) && possible == ANY_OUTCOME)
        possible = mirrored(outcomes_by_facts(query, right, left));
    if (is_zero(module, right)) {
        possible &= ABOVE | EQUAL;
        /* For an integer, bounds and facts find most of what this would. */
        if ((!query.cache || type_of(function, left) >= PTR_TYPE) && is_known_non_zero(query, left))
            possible &= UNEQUAL;
    } else if (is_local(right) && can_look_deeper(query)) {
        possible &= outcomes_by_structure(deeper(query), left, right);
    }
    Truth truth = truth_for(possible, predicate);
    if (truth || is_pointer_type(module, type_of(function, left)))
        return truth;
    truth = compare_bounds(query, predicate, left, right);
    if (truth || possible & EQUAL || is_equality_predicate(predicate))
        return truth;
    /* Where equality is ruled out, a test that allows it says the same as one that does not. */
    return compare_bounds(query, is_true_when_equal(predicate) ? predicate - 1 : predicate + 1, left, right);
}
