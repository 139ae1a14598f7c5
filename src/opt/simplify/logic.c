/* And, or and xor of conditions, and the selects that spell the first two. Two tests of one value become one test. */
#include "analysis/float_class.h"
#include "opt/simplify/simplifier.h"

static bool match_junction(const Function *function, const Operation *operation, Junction *junction)
{
    *junction = (Junction){operation->shape.opcode, operation->a, operation->b, operation->shape.opcode == OP_SELECT};
    if (!junction->is_lazy)
        return true;
    junction->opcode = is_zero(function->module, operation->c) ? OP_AND : OP_OR;
    if (junction->opcode == OP_AND)
        return true;
    junction->right = operation->c;
    return is_splat_of(function->module, operation->b, 1);
}

Value find_logic(Simplifier *simplifier, const Operation *operation)
{
    Junction junction;
    if (!match_junction(simplifier->function, operation, &junction) || is_constant(junction.right))
        return NO_VALUE;
    bool is_and = junction.opcode == OP_AND;
    for (uint32_t turn = 0; turn < 2; turn++) {
        Value first = turn ? junction.right : junction.left, second = turn ? junction.left : junction.right;
        Truth truth = implied_condition(simplifier->query, first, is_and, second);
        if (truth == truth_from(!is_and))
            return int_constant(simplifier->module, operation->shape.type, !is_and);
        if (truth && !(turn && junction.is_lazy && !implies_poison(simplifier->query, first, second)))
            return first;
    }
    return NO_VALUE;
}

/* ---- Tests of one value ---- */

typedef struct {
    Value subject;
    Range range;
} IntervalTest;

static bool match_interval_test(const Function *function, Value test, bool strips, IntervalTest *interval)
{
    uint64_t bound;
    if (!match_with_constant(function, test, OP_ICMP, &interval->subject, &bound))
        return false;
    Range other = range_single(range_width(function->module, type_of(function, interval->subject)), bound);
    interval->range = range_allowed_by(inst_at(function, test)->predicate, other);
    if (!strips)
        return true;
    if (!exact_preimage(function, interval->subject, interval->range, &interval->range))
        return false;
    interval->subject = operand(function, interval->subject, 0);
    return true;
}

static bool intersect_exactly(Range a, Range b, Range *both)
{
    *both = range_intersection(a, b);
    return range_includes(a, *both) && range_includes(b, *both);
}

static bool unite_exactly(Range a, Range b, Range *either)
{
    bool is_exact = intersect_exactly(range_complement(a), range_complement(b), either);
    *either = range_complement(*either);
    return is_exact;
}

static bool join_ranges(Opcode opcode, Range a, Range b, Range *joined)
{
    Range both;
    if (opcode != OP_XOR)
        return (opcode == OP_AND ? intersect_exactly : unite_exactly)(a, b, joined);
    return intersect_exactly(a, b, &both) && unite_exactly(a, b, joined) &&
           intersect_exactly(*joined, range_complement(both), joined);
}

/* Two equal intervals that differ in one bit, as upper and lower case do, are one once that bit is cleared. */
static Value combine_twin_intervals(Simplifier *simplifier, Junction junction, Value subject, Range a, Range b)
{
    if (junction.opcode == OP_AND)
        a = range_complement(a), b = range_complement(b);
    uint64_t bit = a.first ^ b.first;
    if (junction.opcode == OP_XOR || a.first > a.last || b.first > b.last || !is_power_of_two(bit) ||
        (a.last ^ b.last) != bit || range_span(a) != range_span(b) || range_span(a) >= bit ||
        !has_one_use(simplifier->function, junction.left) || !has_one_use(simplifier->function, junction.right))
        return NO_VALUE;
    Value mask = int_constant(simplifier->module, type_of(simplifier->function, subject), ~bit);
    Range lower = a.first < b.first ? a : b;
    return build_range_test(simplifier, build_binary(&simplifier->builder, OP_AND, 0, subject, mask),
                            junction.opcode == OP_AND ? range_complement(lower) : lower);
}

static Value combine_intervals(Simplifier *simplifier, Junction junction)
{
    const Function *function = simplifier->function;
    for (uint32_t strips = 0; strips < 4; strips++) {
        IntervalTest a, b;
        Range joined;
        if (!match_interval_test(function, junction.left, strips & 1, &a) ||
            !match_interval_test(function, junction.right, strips & 2, &b) || a.subject != b.subject)
            continue;
        if (join_ranges(junction.opcode, a.range, b.range, &joined))
            return build_range_test(simplifier, a.subject, joined);
        return combine_twin_intervals(simplifier, junction, a.subject, a.range, b.range);
    }
    return NO_VALUE;
}

/* A condition that says whether `(subject & mask) == bits`, or the opposite. */
typedef struct {
    Value subject;
    uint64_t mask, bits;
    bool is_equal;
} BitTest;

static bool match_bit_test(const Function *function, Value test, BitTest *bits)
{
    IntervalTest interval;
    if (opcode_of(function, test) == OP_TRUNC) {
        *bits = (BitTest){operand(function, test, 0), 1, 1, true};
        return range_width(function->module, type_of(function, bits->subject));
    }
    if (!match_interval_test(function, test, false, &interval) || interval.range.is_empty ||
        range_is_full(interval.range))
        return false;
    for (uint32_t negates = 0; negates < 2; negates++) {
        Range range = negates ? range_complement(interval.range) : interval.range;
        uint64_t span = range_span(range), mask;
        if (!is_power_of_two(span + 1) || range.first & span)
            continue;
        *bits = (BitTest){interval.subject, ~span & low_bits(range.width), range.first, !negates};
        Value source;
        if (match_with_constant(function, bits->subject, OP_AND, &source, &mask) && !(bits->bits & ~mask))
            bits->subject = source, bits->mask &= mask;
        else if (opcode_of(function, bits->subject) == OP_TRUNC &&
                 range_width(function->module, type_of(function, operand(function, bits->subject, 0))))
            bits->subject = operand(function, bits->subject, 0);
        uint64_t amount;
        if (match_with_constant(function, bits->subject, OP_LSHR, &source, &amount) && amount < 64 &&
            bits->mask <= low_bits(range_width(function->module, type_of(function, source))) >> amount)
            *bits = (BitTest){source, bits->mask << amount, bits->bits << amount, bits->is_equal};
        return true;
    }
    return false;
}

/* A test of one bit can be read either way round. */
static void prefer_sense(BitTest *test, bool is_equal)
{
    if (test->is_equal != is_equal && is_power_of_two(test->mask))
        test->is_equal = is_equal, test->bits ^= test->mask;
}

static Value combine_bit_tests(Simplifier *simplifier, Junction junction)
{
    const Function *function = simplifier->function;
    Module *module = simplifier->module;
    BitTest a, b;
    if (junction.opcode == OP_XOR || !match_bit_test(function, junction.left, &a) ||
        !match_bit_test(function, junction.right, &b) || a.subject != b.subject)
        return NO_VALUE;
    /* An `or` is the negation of an `and` of negations. */
    bool is_and = junction.opcode == OP_AND;
    prefer_sense(&a, is_and);
    prefer_sense(&b, is_and);
    if (a.is_equal != is_and)
        SWAP(a, b);
    if (a.is_equal != is_and)
        return NO_VALUE;
    bool conflicts = (a.bits ^ b.bits) & a.mask & b.mask;
    if (b.is_equal != is_and) {
        uint64_t rest = b.mask & ~a.mask;
        if (!conflicts && rest && !is_power_of_two(rest))
            return NO_VALUE;
        b.mask = conflicts ? 0 : rest;
        b.bits = ~b.bits & b.mask;
        conflicts = !conflicts && !rest;
    }
    if (conflicts)
        return int_constant(module, type_of(function, junction.left), !is_and);
    if (!has_one_use(function, junction.left) && !has_one_use(function, junction.right))
        return NO_VALUE;
    TypeId type = type_of(function, a.subject);
    Value masked =
        build_binary(&simplifier->builder, OP_AND, 0, a.subject, int_constant(module, type, a.mask | b.mask));
    return build_compare(&simplifier->builder, is_and ? ICMP_EQ : ICMP_NE, masked,
                         int_constant(module, type, a.bits | b.bits));
}

static unsigned join_sets(Opcode opcode, unsigned a, unsigned b)
{
    return opcode == OP_AND ? a & b : opcode == OP_OR ? a | b : a ^ b;
}

/* By the outcomes that they accept, numbered as for floating point: equal 1, greater 2, less 4. */
static const Predicate unsigned_predicates[] = {0, ICMP_EQ, ICMP_UGT, ICMP_UGE, ICMP_ULT, ICMP_ULE, ICMP_NE};

Value build_order_test(Simplifier *simplifier, unsigned outcomes, bool is_signed, Value left, Value right)
{
    Module *module = simplifier->module;
    if (outcomes == 0 || outcomes == COUNT_OF(unsigned_predicates))
        return int_constant(module, type_shaped_like(module, type_of(simplifier->function, left), I1_TYPE),
                            outcomes != 0);
    Predicate predicate = unsigned_predicates[outcomes];
    return build_compare(&simplifier->builder, is_signed ? signed_predicate(predicate) : predicate, left, right);
}

static unsigned outcomes_accepted(Predicate predicate)
{
    unsigned outcomes = 1;
    while (predicate >= ICMP_EQ && unsigned_predicates[outcomes] != unsigned_predicate(predicate))
        outcomes++;
    return predicate >= ICMP_EQ ? outcomes : predicate;
}

static Value combine_same_operands(Simplifier *simplifier, Junction junction)
{
    Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, junction.left);
    Value x, y, other_x, other_y;
    if (!is_compare_opcode(opcode) || !match_binary(function, junction.left, opcode, &x, &y) ||
        !match_binary(function, junction.right, opcode, &other_x, &other_y))
        return NO_VALUE;
    Inst shape = *inst_at(function, junction.left);
    Predicate first = shape.predicate, second = inst_at(function, junction.right)->predicate;
    if (x == other_y && y == other_x)
        second = swapped_predicate(second);
    else if (x != other_x || y != other_y)
        return NO_VALUE;
    bool is_signed = is_signed_predicate(first) || is_signed_predicate(second);
    if (is_signed && (is_unsigned_predicate(first) || is_unsigned_predicate(second)))
        return NO_VALUE;
    unsigned outcomes = join_sets(junction.opcode, outcomes_accepted(first), outcomes_accepted(second));
    if (opcode == OP_ICMP)
        return build_order_test(simplifier, outcomes, is_signed, x, y);
    shape.predicate = (Predicate)outcomes;
    shape.flags &= inst_at(function, junction.right)->flags & FAST_MATH_FLAGS;
    return build(&simplifier->builder, shape, IDS(x, y), NO_IDS);
}

Value build_class_test(Simplifier *simplifier, Value subject, FloatClasses classes, bool may_call)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    TypeId type = type_of(function, subject), result = type_shaped_like(module, type, I1_TYPE);
    RealFormat format = float_format(module, type);
    const Real bounds[] = {real_zero(format, false), real_infinity(format, false), real_infinity(format, true)};
    if (classes == 0 || classes == ANY_CLASS)
        return int_constant(module, result, classes != 0);
    for (uint32_t i = 0; i < COUNT_OF(bounds); i++) {
        unsigned accepted = orders_against(function, format, classes, bounds[i]);
        if (!(accepted & orders_against(function, format, ANY_CLASS & ~classes, bounds[i])))
            return build_compare(&simplifier->builder, (Predicate)accepted, subject,
                                 real_constant(module, type, bounds[i]));
    }
    return may_call ? build_intrinsic(&simplifier->builder, INTRINSIC_IS_FPCLASS, result,
                                      IDS(subject, int_constant(module, I32_TYPE, classes)))
                    : NO_VALUE;
}

static Value combine_class_tests(Simplifier *simplifier, Junction junction)
{
    const Function *function = simplifier->function;
    Value x, y;
    FloatClasses a, b;
    if (!match_class_test(function, junction.left, &x, &a) || !match_class_test(function, junction.right, &y, &b) ||
        x != y)
        return NO_VALUE;
    return build_class_test(simplifier, x, join_sets(junction.opcode, a, b),
                            has_one_use(function, junction.left) && has_one_use(function, junction.right));
}

/* Each of these reads only what the left test reads, so a lazy junction needs no care. */
static Value combine_tests(Simplifier *simplifier, Junction junction)
{
    Value combined = combine_same_operands(simplifier, junction);
    if (!combined)
        combined = combine_intervals(simplifier, junction);
    if (!combined)
        combined = combine_bit_tests(simplifier, junction);
    return combined ? combined : combine_class_tests(simplifier, junction);
}

Value build_junction(Simplifier *simplifier, Junction junction)
{
    if (!junction.is_lazy)
        return build_binary(&simplifier->builder, junction.opcode, 0, junction.left, junction.right);
    Value decided =
        int_constant(simplifier->module, type_of(simplifier->function, junction.left), junction.opcode == OP_OR);
    return junction.opcode == OP_AND ? build_select(&simplifier->builder, junction.left, junction.right, decided)
                                     : build_select(&simplifier->builder, junction.left, decided, junction.right);
}

/* Tries the test on one side of the junction against each part of a like junction on the other. */
static Value combine_nested(Simplifier *simplifier, Junction outer, bool is_on_left)
{
    const Function *function = simplifier->function;
    Value nested = is_on_left ? outer.left : outer.right, test = is_on_left ? outer.right : outer.left, parts[2];
    if (!has_one_use(function, nested) || match_logic(function, nested, &parts[0], &parts[1]) != outer.opcode)
        return NO_VALUE;
    bool is_lazy = outer.is_lazy || opcode_of(function, nested) == OP_SELECT;
    for (uint32_t i = 0; i < 2; i++) {
        Value joined = combine_tests(simplifier, (Junction){outer.opcode, parts[i], test, true});
        if (joined)
            return build_junction(simplifier, is_on_left && i ? (Junction){outer.opcode, parts[0], joined, is_lazy}
                                                              : (Junction){outer.opcode, joined, parts[!i], is_lazy});
    }
    return NO_VALUE;
}

/* One side may decide which arm of a select on the other side matters. */
static Value combine_decided_select(Simplifier *simplifier, Junction junction)
{
    const Function *function = simplifier->function;
    for (uint32_t turn = 0; turn < 2 && junction.opcode != OP_XOR && !junction.is_lazy; turn++) {
        Value test = turn ? junction.right : junction.left, select = turn ? junction.left : junction.right;
        if (opcode_of(function, select) != OP_SELECT)
            continue;
        Truth truth =
            implied_condition(simplifier->query, test, junction.opcode == OP_AND, operand(function, select, 0));
        if (truth)
            return build_junction(simplifier, (Junction){junction.opcode, test,
                                                         operand(function, select, truth == KNOWN_TRUE ? 1 : 2), true});
    }
    return NO_VALUE;
}

Value combine_logic(Simplifier *simplifier, const Operation *operation)
{
    Junction junction;
    if (!match_junction(simplifier->function, operation, &junction) || is_constant(junction.right))
        return NO_VALUE;
    Value combined = combine_tests(simplifier, junction);
    if (combined || (combined = combine_decided_select(simplifier, junction)) ||
        (combined = combine_nested(simplifier, junction, true)) ||
        (combined = combine_nested(simplifier, junction, false)))
        return combined;
    if (!junction.is_lazy || !implies_poison(simplifier->query, junction.right, junction.left))
        return NO_VALUE;
    junction.is_lazy = false;
    return build_junction(simplifier, junction);
}
