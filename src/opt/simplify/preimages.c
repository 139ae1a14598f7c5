/* A range test of f(x) is a range test of x if f is monotonic. The bounds are found by bisection, so one piece of code
 * serves divisions, shifts, multiplications, extensions, minima and saturating arithmetic. */
#include "ir/evaluate.h"
#include "opt/simplify/simplifier.h"

enum { MAX_PEELED = 3 };

/* A function that never rises, or never falls, as x runs over `domain`. Elsewhere it is poison. */
typedef struct {
    const Inst *inst;
    Intrinsic intrinsic;
    Value x;
    uint64_t constant;
    bool is_constant_first;
    bool is_signed;
    uint32_t width; /* Of the result. */
    Range domain;
} Monotone;

static Outcome apply(const Monotone *f, uint64_t x, uint64_t *result)
{
    uint64_t a = f->is_constant_first ? f->constant : x, b = f->is_constant_first ? x : f->constant;
    if (is_cast_opcode(f->inst->opcode))
        return evaluate_word_cast(f->inst->opcode, f->inst->flags, f->domain.width, f->width, x, result);
    if (!f->intrinsic)
        return evaluate_word_binary(f->inst->opcode, f->inst->flags & (f->is_signed ? FLAG_NSW : FLAG_NUW), f->width, a,
                                    b, result);
    Wide results[MAX_LANE_RESULTS];
    LaneOperation operation = {OP_CALL, f->intrinsic, .operand_type = I64_TYPE, .result_type = I64_TYPE,
                               .result_width = f->width};
    Outcome outcome =
        evaluate_lane(NULL, &operation, (const Wide[]){wide_inline(f->width, a), wide_inline(f->width, b)}, results);
    *result = wide_low64(results[0]);
    return outcome;
}

/* The result for the member of the domain at `index`, as a number that sorts as unsigned. */
static uint64_t rank_at(const Monotone *f, uint64_t index)
{
    uint64_t result = 0;
    apply(f, (f->domain.first + index) & low_bits(f->domain.width), &result);
    return result ^ (f->is_signed ? sign_bit_of(f->width) : 0);
}

/* The last defined input on the way from `inside`, which is defined, `distance` steps in a direction. */
static uint64_t last_defined(const Monotone *f, uint64_t inside, uint64_t distance, uint64_t direction)
{
    uint64_t low = 0, result;
    while (low < distance) {
        uint64_t middle = distance - (distance - low) / 2;
        if (apply(f, (inside + middle * direction) & low_bits(f->domain.width), &result) == OUTCOME_VALUE)
            low = middle;
        else
            distance = middle - 1;
    }
    return inside + low * direction;
}

static bool find_domain(Monotone *f, uint32_t width)
{
    uint64_t least = f->is_signed ? sign_bit_of(width) : 0, mask = low_bits(width), result;
    f->domain = (Range){least, (least - 1) & mask, (uint8_t)width, false};
    if (!f->inst->flags && f->inst->opcode != OP_UDIV)
        return true;
    uint64_t inside = f->inst->opcode == OP_UDIV ? mask : f->inst->opcode == OP_SUB ? f->constant : 0;
    if (apply(f, inside, &result) != OUTCOME_VALUE)
        return false;
    uint64_t first = last_defined(f, inside, (inside - least) & mask, UINT64_MAX);
    f->domain.last = last_defined(f, inside, (least - 1 - inside) & mask, 1) & mask;
    f->domain.first = first & mask;
    return true;
}

static bool is_monotonic(Monotone *f)
{
    Flags flags = f->inst->flags;
    switch (f->inst->opcode) {
    case OP_SHL:
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_TRUNC:
        f->is_signed = flags == WRAP_FLAGS ? f->is_signed : flags == FLAG_NSW;
        return flags && (f->inst->opcode != OP_SHL || (!f->is_constant_first && f->constant < f->width));
    case OP_UDIV: f->is_signed = false; return f->constant != 0;
    case OP_ZEXT: f->is_signed = false; return true;
    case OP_SEXT: f->is_signed = true; return true;
    case OP_SDIV:
        f->is_signed = true;
        return !f->is_constant_first && f->constant != 0 && f->constant != low_bits(f->width);
    case OP_LSHR:
    case OP_ASHR: f->is_signed = f->inst->opcode == OP_ASHR; return !f->is_constant_first && f->constant < f->width;
    default: break;
    }
    f->is_signed = f->intrinsic == INTRINSIC_SADD_SAT || f->intrinsic == INTRINSIC_SSUB_SAT ||
                   is_signed_predicate(min_max_predicate(f->intrinsic));
    return f->is_signed || min_max_predicate(f->intrinsic) || f->intrinsic == INTRINSIC_UADD_SAT ||
           f->intrinsic == INTRINSIC_USUB_SAT;
}

static bool match_monotone(const Function *function, Value value, bool prefers_signed, Monotone *f)
{
    Opcode opcode = opcode_of(function, value);
    if ((opcode < OP_CALL || opcode > OP_ASHR) && (opcode < OP_TRUNC || opcode > OP_SEXT))
        return false;
    const Inst *inst = inst_at(function, value);
    *f = (Monotone){inst, intrinsic_of(function, value), operand(function, value, 0), .is_signed = prefers_signed,
                    .width = range_width(function->module, inst->type)};
    if (opcode == OP_CALL && (!f->intrinsic || inst->operand_count != 3))
        return false;
    if (!is_cast_opcode(opcode) && !match_splat(function->module, operand(function, value, 1), &f->constant)) {
        if (!match_splat(function->module, f->x, &f->constant))
            return false;
        f->is_constant_first = true, f->x = operand(function, value, 1);
    }
    uint32_t width = range_width(function->module, type_of(function, f->x));
    return width && is_monotonic(f) && find_domain(f, width);
}

/* How many members of the domain, from its low end if f rises and its high end if not, have a rank below `limit`. */
static Uint128 count_below(const Monotone *f, bool rises, Uint128 limit)
{
    uint64_t span = range_span(f->domain);
    Uint128 low = 0, high = (Uint128)span + 1;
    while (low < high) {
        uint64_t middle = (uint64_t)((low + high) / 2);
        if (rank_at(f, rises ? middle : span - middle) < limit)
            low = (Uint128)middle + 1;
        else
            high = middle;
    }
    return low;
}

static Range preimage(const Monotone *f, Range wanted)
{
    uint64_t bias = f->is_signed ? sign_bit_of(f->width) : 0, span = range_span(f->domain);
    if ((wanted.first ^ bias) > (wanted.last ^ bias))
        return range_complement(preimage(f, range_complement(wanted)));
    uint32_t width = f->domain.width;
    bool rises = rank_at(f, 0) <= rank_at(f, span);
    Uint128 start = count_below(f, rises, wanted.first ^ bias),
            end = count_below(f, rises, (Uint128)(wanted.last ^ bias) + 1);
    if (start == end)
        return range_empty(width);
    uint64_t first = (uint64_t)(rises ? start : span - (end - 1)), last = (uint64_t)(rises ? end - 1 : span - start);
    if (first == last)
        return range_single(width, f->domain.first + first);
    /* Where it reaches the end of the domain it may as well go on, which saves an offset in the test. */
    uint64_t least = f->is_signed ? sign_bit_of(width) : 0;
    return range_from_to(width, first == 0 ? least : f->domain.first + first,
                         last == span ? least - 1 : f->domain.first + last);
}

Value combine_preimage(Simplifier *simplifier, const Operation *operation, Range wanted)
{
    const Function *function = simplifier->function;
    Value value = operation->a;
    uint32_t dying = 0;
    bool is_dying = true;
    for (uint32_t step = 0; step < work_limit(function->module, MAX_PEELED); step++) {
        Monotone f;
        Value inner = value;
        Range exact;
        bool has_exact = exact_preimage(function, value, wanted, &exact);
        /* A test that is already an offset and a bound needs no search to learn that it stays so. */
        bool is_settled = has_exact && (!range_test(exact).offset ||
                                        (operation->shape.predicate == ICMP_ULT && !is_thorough(simplifier)));
        if (!is_settled && match_monotone(function, value, is_signed_predicate(operation->shape.predicate), &f))
            wanted = preimage(&f, wanted), inner = f.x;
        else if (has_exact)
            wanted = exact, inner = operand(function, value, 0);
        else
            break;
        is_dying &= has_one_use(function, value);
        dying += is_dying;
        if (wanted.is_empty || range_is_full(wanted) || !range_test(wanted).offset)
            return is_dying || !intrinsic_of(function, value) || wanted.is_empty || range_is_full(wanted)
                       ? build_range_test(simplifier, inner, wanted)
                       : NO_VALUE;
        bool is_division = opcode_has(opcode_of(function, value), TRAIT_DIVISION);
        if (dying > !is_division &&
            is_good_width_change(function->module, type_of(function, value), type_of(function, inner)))
            return build_range_test(simplifier, inner, wanted);
        value = inner;
    }
    return NO_VALUE;
}
