/* An optimistic search over intervals. A comparison narrows a value wherever its branch dominates, which is what
 * bounds a counter. A phi that keeps growing jumps to the next of a few widths, and is trimmed once all has settled. */
#include "analysis/whole_numbers.h"
#include "analysis/float_class.h"
#include <math.h>

enum { MOST_ROUNDS = 32, TRIMMING_ROUNDS = 2, SMALL_GROWTHS = 3, MOST_INSPECTED_USES = 16 };

static const Whole NEVER = {.state = WHOLE_NEVER};

static bool is_searched_type(TypeId type)
{
    return type == FLOAT_TYPE || type == DOUBLE_TYPE;
}

/* Up to here the type has every whole number. */
static int64_t exact_limit(TypeId type)
{
    return INT64_C(1) << real_precision(real_format(type));
}

static Whole between(TypeId type, Int128 least, Int128 most, bool may_be_negative_zero)
{
    if (least < -exact_limit(type) || most > exact_limit(type))
        return NEVER;
    return (Whole){WHOLE_EXACT, may_be_negative_zero, .least = (int64_t)least, .most = (int64_t)most};
}

static bool may_be_zero(Whole whole)
{
    return whole.least <= 0 && whole.most >= 0;
}

static bool may_have_sign(Whole whole)
{
    return whole.least < 0 || whole.may_be_negative_zero;
}

static Whole whole_constant(const Function *function, Value constant)
{
    TypeId type = type_of(function, constant);
    Real real;
    if (!is_searched_type(type) || !match_real(function->module, constant, &real))
        return NEVER;
    double number = real_to_double(real_format(type), real);
    if (number != trunc(number) || fabs(number) > (double)exact_limit(type))
        return NEVER;
    return between(type, (int64_t)number, (int64_t)number, number == 0 && signbit(number));
}

Whole whole_number_of(const WholeNumbers *numbers, Value value)
{
    if (is_constant(value))
        return whole_constant(numbers->function, value);
    bool is_searched = is_instruction(numbers->function, value) && is_searched_type(type_of(numbers->function, value));
    return is_searched ? numbers->values[value] : NEVER;
}

static Whole joined(Whole a, Whole b)
{
    if (a.state != WHOLE_EXACT || b.state != WHOLE_EXACT)
        return a.state > b.state ? a : b;
    return (Whole){WHOLE_EXACT, a.may_be_negative_zero || b.may_be_negative_zero, a.growths,
                   min_signed(a.least, b.least), max_signed(a.most, b.most)};
}

/* ---- Conditions ---- */

/* If nothing is left, the place is never reached and any answer is right. */
static Whole narrowed(Whole whole, Predicate predicate, Whole bound)
{
    bool is_strict = !(predicate & FCMP_OEQ);
    if (!(predicate & FCMP_OGT))
        whole.most = max_signed(whole.least, min_signed(whole.most, bound.most - is_strict));
    if (!(predicate & FCMP_OLT))
        whole.least = min_signed(whole.most, max_signed(whole.least, bound.least + is_strict));
    whole.may_be_negative_zero &= may_be_zero(whole);
    return whole;
}

/* What a condition is sure to be in `block`, or on its edge to `to` if that is given. */
static Truth truth_at(const WholeNumbers *numbers, Value condition, BlockId block, BlockId to)
{
    Function *function = numbers->function;
    if (use_count(function, condition) > MOST_INSPECTED_USES)
        return UNDECIDED;
    for_each_use (use, function, condition) {
        Value branch = user_of(function, use);
        IdSpan targets = opcode_of(function, branch) == OP_BR ? targets_of(function, branch) : NO_IDS;
        for (uint32_t i = 0; i < targets.count && targets.items[0] != targets.items[1]; i++)
            if ((block_of(function, branch) == block && targets.items[i] == to) ||
                (single_predecessor(function, targets.items[i]) &&
                 dominates(numbers->dominators, targets.items[i], block)))
                return i == 0 ? KNOWN_TRUE : KNOWN_FALSE;
    }
    return UNDECIDED;
}

/* `chooser` is the condition of a select that picks the value when it is `choice`; or NO_VALUE. */
typedef struct {
    BlockId block, to;
    Value chooser;
    Truth choice;
} Place;

static Whole whole_at(const WholeNumbers *numbers, Value value, Place place)
{
    Function *function = numbers->function;
    Whole whole = whole_number_of(numbers, value);
    if (whole.state != WHOLE_EXACT || is_constant(value) ||
        use_count(function, value) > work_limit(function->module, MOST_INSPECTED_USES))
        return whole;
    for_each_use (use, function, value) {
        Value test = user_of(function, use);
        if (opcode_of(function, test) != OP_FCMP)
            continue;
        uint32_t index = operand_index(function, use);
        Whole bound = whole_number_of(numbers, operand(function, test, !index));
        Truth truth = test == place.chooser ? place.choice : truth_at(numbers, test, place.block, place.to);
        if (bound.state != WHOLE_EXACT || truth == UNDECIDED)
            continue;
        Predicate predicate = inst_at(function, test)->predicate;
        predicate = truth == KNOWN_TRUE ? predicate : inverse_predicate(predicate);
        whole = narrowed(whole, index ? swapped_predicate(predicate) : predicate, bound);
    }
    return whole;
}

/* ---- Operations ---- */

static Whole converted(const Function *function, Value cast)
{
    Value source = operand(function, cast, 0);
    if (!range_width(function->module, type_of(function, source)))
        return NEVER;
    Range range = known_range(anywhere_in(function), source);
    if (opcode_of(function, cast) == OP_UITOFP)
        return between(type_of(function, cast), range_unsigned_min(range), range_unsigned_max(range), false);
    return between(type_of(function, cast), range_signed_min(range), range_signed_max(range), false);
}

static Whole product(TypeId type, Whole a, Whole b)
{
    Int128 corners[] = {(Int128)a.least * b.least, (Int128)a.least * b.most, (Int128)a.most * b.least,
                        (Int128)a.most * b.most};
    Int128 least = corners[0], most = corners[0];
    for (size_t i = 1; i < COUNT_OF(corners); i++) {
        least = corners[i] < least ? corners[i] : least;
        most = corners[i] > most ? corners[i] : most;
    }
    return between(type, least, most, (may_be_zero(a) || may_be_zero(b)) && (may_have_sign(a) || may_have_sign(b)));
}

/* An integer remainder traps where this one gives NaN or poison, so the divisor must be beyond doubt. */
static Whole remainder_of(const WholeNumbers *numbers, Value inst, Whole dividend)
{
    Value value = operand(numbers->function, inst, 1);
    Whole divisor = whole_number_of(numbers, value);
    if (divisor.least <= 0 || !is_never_undef_or_poison(anywhere_in(numbers->function), value))
        return NEVER;
    return between(type_of(numbers->function, inst), max_signed(min_signed(dividend.least, 0), 1 - divisor.most),
                   min_signed(max_signed(dividend.most, 0), divisor.most - 1), may_have_sign(dividend));
}

static Whole evaluate_call(const Function *function, Value call, Whole a)
{
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (intrinsic == INTRINSIC_FABS)
        return between(type_of(function, call), 0, max_signed(-a.least, a.most), false);
    return is_rounding_intrinsic(intrinsic) ? a : NEVER;
}

static Whole evaluate_arithmetic(const WholeNumbers *numbers, Value inst)
{
    const Function *function = numbers->function;
    Opcode opcode = opcode_of(function, inst);
    TypeId type = type_of(function, inst);
    Place place = {.block = block_of(function, inst)};
    Whole a = whole_at(numbers, operand(function, inst, 0), place);
    Whole b = is_binary_opcode(opcode) ? whole_at(numbers, operand(function, inst, 1), place) : a;
    if (a.state != WHOLE_EXACT || b.state != WHOLE_EXACT)
        return NEVER;
    switch (opcode) {
    case OP_FADD:
        return between(type, a.least + b.least, a.most + b.most, a.may_be_negative_zero && b.may_be_negative_zero);
    case OP_FSUB: return between(type, a.least - b.most, a.most - b.least, a.may_be_negative_zero && may_be_zero(b));
    case OP_FNEG: return between(type, -a.most, -a.least, may_be_zero(a));
    case OP_FMUL: return product(type, a, b);
    case OP_FREM: return remainder_of(numbers, inst, a);
    case OP_CALL: return evaluate_call(function, inst, a);
    default: return NEVER;
    }
}

static Whole evaluate_phi(const WholeNumbers *numbers, Value phi)
{
    const Function *function = numbers->function;
    Whole whole = {.state = WHOLE_UNSEEN};
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++) {
        Place edge = {phi_blocks(function, phi).items[i], .to = block_of(function, phi)};
        if (is_reachable(numbers->dominators, edge.block) && !is_poison(function->module, operand(function, phi, i)))
            whole = joined(whole, whole_at(numbers, operand(function, phi, i), edge));
    }
    return whole.state == WHOLE_UNSEEN ? between(type_of(function, phi), 0, 0, false) : whole;
}

/* A select on undef could pick either arm, whatever its comparison says. */
static Whole evaluate_select(const WholeNumbers *numbers, Value select)
{
    const Function *function = numbers->function;
    Value condition = operand(function, select, 0);
    Place place = {block_of(function, select), .choice = KNOWN_TRUE};
    place.chooser = is_never_undef(anywhere_in(function), condition) ? condition : NO_VALUE;
    Whole if_true = whole_at(numbers, operand(function, select, 1), place);
    place.choice = KNOWN_FALSE;
    return joined(if_true, whole_at(numbers, operand(function, select, 2), place));
}

static Whole evaluate(const WholeNumbers *numbers, Value inst)
{
    switch (opcode_of(numbers->function, inst)) {
    case OP_SITOFP:
    case OP_UITOFP: return converted(numbers->function, inst);
    case OP_PHI: return evaluate_phi(numbers, inst);
    case OP_SELECT: return evaluate_select(numbers, inst);
    default: return evaluate_arithmetic(numbers, inst);
    }
}

/* ---- The search ---- */

static int64_t widened_magnitude(TypeId type, int64_t magnitude, uint32_t growths)
{
    static const uint32_t widths[] = {16, 31, 32, 40, 52, 63};
    uint32_t width = ceil_log2((uint64_t)magnitude + 1), index = 0;
    while (widths[index] < width)
        index++;
    int64_t wide = (int64_t)low_bits(growths < SMALL_GROWTHS ? width : widths[index]);
    return max_signed(magnitude, min_signed(wide, exact_limit(type) - 1));
}

static Whole widened(TypeId type, Whole old, Whole fresh)
{
    Whole whole = joined(old, fresh);
    if (old.state != WHOLE_EXACT || whole.state != WHOLE_EXACT || (whole.least == old.least && whole.most == old.most))
        return whole;
    if (whole.most > old.most)
        whole.most = whole.most > 0 ? widened_magnitude(type, whole.most, old.growths) : 0;
    if (whole.least < old.least)
        whole.least = whole.least < 0 ? -widened_magnitude(type, -whole.least, old.growths) : 0;
    whole.growths++;
    return whole;
}

/* Drops from the list what can never be whole. Returns whether anything changed. */
static bool run_round(WholeNumbers *numbers, bool widens)
{
    bool changed = false;
    uint32_t kept = 0;
    for_each (inst, &numbers->exact) {
        Whole old = numbers->values[*inst], fresh = evaluate(numbers, *inst);
        if (widens && opcode_of(numbers->function, *inst) == OP_PHI)
            fresh = widened(type_of(numbers->function, *inst), old, fresh);
        changed |= fresh.state != old.state || fresh.least != old.least || fresh.most != old.most ||
                   fresh.may_be_negative_zero != old.may_be_negative_zero;
        numbers->values[*inst] = fresh;
        if (fresh.state != WHOLE_NEVER)
            numbers->exact.items[kept++] = *inst;
    }
    numbers->exact.count = kept;
    return changed;
}

static bool settle(WholeNumbers *numbers)
{
    for (uint32_t round = 0; run_round(numbers, true); round++)
        if (round >= work_limit(numbers->function->module, MOST_ROUNDS))
            return false;
    uint32_t count = numbers->exact.count;
    for (uint32_t round = 0; round < TRIMMING_ROUNDS; round++)
        run_round(numbers, false);
    return numbers->exact.count == count;
}

static bool is_searched_operation(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    return opcode == OP_PHI || opcode == OP_SELECT || opcode == OP_SITOFP || opcode == OP_UITOFP || opcode == OP_FNEG ||
           is_binary_opcode(opcode) || intrinsic_of(function, inst);
}

WholeNumbers find_whole_numbers(Function *function, const DominatorTree *dominators, Arena *arena)
{
    WholeNumbers numbers = {function, dominators, .values = arena_array(arena, function->value_count, sizeof(Whole))};
    for (Value value = 0; value < function->value_count; value++)
        numbers.values[value] = NEVER;
    for_each (block, &dominators->order) {
        for_each_inst (inst, function, *block) {
            if (is_searched_type(type_of(function, inst)) && is_searched_operation(function, inst)) {
                numbers.values[inst].state = WHOLE_UNSEEN;
                vec_push(arena, &numbers.exact, inst);
            }
        }
    }
    if (!settle(&numbers))
        while (numbers.exact.count)
            numbers.values[vec_pop(&numbers.exact)] = NEVER;
    return numbers;
}

bool has_whole_phi_entry(const Function *function)
{
    for_each_block (block, function) {
        for_each_phi (phi, function, block) {
            IdSpan entries = is_searched_type(type_of(function, phi)) ? operands_of(function, phi) : NO_IDS;
            for_each (entry, &entries)
                if (opcode_of(function, *entry) == OP_SITOFP || opcode_of(function, *entry) == OP_UITOFP ||
                    (is_constant(*entry) && whole_constant(function, *entry).state == WHOLE_EXACT))
                    return true;
        }
    }
    return false;
}
