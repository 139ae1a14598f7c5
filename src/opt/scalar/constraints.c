/* `constraint-elimination`: removes comparisons, bounds checks above all, that follow from a chain of facts.
 *
 * Each question has the form `a <= b + slack` over the mathematical integers, with a and b read both as signed or both
 * as unsigned. A proof is searched for on demand, as in ABCD (Bodik, Gupta and Sarkar): it replaces a by something no
 * smaller or b by something no larger, by their definitions and by the guards above the place, until the two meet or
 * their ranges settle it. All values in a proof dominate the place, so each stands for one number. */
#include "analysis/known_bits.h"
#include "analysis/value_ranges.h"
#include "ir/match.h"
#include "opt/cfg/terminators.h"
#include "opt/scalar/refine.h"
#include "support/wide.h"

enum { DEEPEST_PROOF = 5, MOST_STEPS = 48, DEEPEST_LOGIC = 3 };

typedef struct {
    Function *function;
    ValueRanges *ranges;
    Value place;
    bool is_signed;
    uint32_t steps;
} Prover;

typedef struct {
    Value low, high;
    Int128 slack;
    uint32_t depth;
} Claim;

static bool prove(Prover *prover, Claim claim);

static Int128 least(const Prover *prover, Value value)
{
    Range range = range_at(prover->ranges, value, prover->place);
    return prover->is_signed ? (Int128)range_signed_min(range) : (Int128)range_unsigned_min(range);
}

static Int128 most(const Prover *prover, Value value)
{
    Range range = range_at(prover->ranges, value, prover->place);
    return prover->is_signed ? (Int128)range_signed_max(range) : (Int128)range_unsigned_max(range);
}

/* Goes on with a bound on one side: low <= bound + offset, or high >= bound + offset. */
static bool prove_through(Prover *prover, Claim claim, bool is_low, Value bound, Int128 offset)
{
    if (!range_width(prover->function->module, type_of(prover->function, bound)))
        return false;
    *(is_low ? &claim.low : &claim.high) = bound;
    claim.slack += is_low ? -offset : offset;
    claim.depth++;
    return prove(prover, claim);
}

/* ---- Bounds from definitions ---- */

static bool cannot_wrap(Prover *prover, Value value, uint32_t depth)
{
    const Function *function = prover->function;
    const Inst *inst = inst_at(function, value);
    Flags needed = prover->is_signed ? FLAG_NSW : FLAG_NUW;
    Value left = operand(function, value, 0), right = operand(function, value, 1);
    if (inst->opcode == OP_OR || (inst->flags & needed))
        return inst->opcode != OP_OR || (inst->flags & FLAG_DISJOINT);
    if (range_no_wrap_flags(inst->opcode, range_at(prover->ranges, left, prover->place),
                            range_at(prover->ranges, right, prover->place)) &
        needed)
        return true;
    return inst->opcode == OP_SUB && !prover->is_signed && prove(prover, (Claim){right, left, 0, depth + 1});
}

static bool prove_by_sum(Prover *prover, Claim claim, bool is_low, Value value)
{
    const Function *function = prover->function;
    Value left = operand(function, value, 0), right = operand(function, value, 1);
    bool is_difference = opcode_of(function, value) == OP_SUB;
    int64_t number;
    /* Unsigned `x + -1` is x - 1 where x is large enough. */
    if (!prover->is_signed && opcode_of(function, value) == OP_ADD &&
        match_signed_int(function->module, right, &number) && number < 0)
        return least(prover, left) + number >= 0 && prove_through(prover, claim, is_low, left, number);
    if (!cannot_wrap(prover, value, claim.depth))
        return false;
    if (is_difference)
        return prove_through(prover, claim, is_low, left, -(is_low ? least : most)(prover, right));
    return prove_through(prover, claim, is_low, left, (is_low ? most : least)(prover, right)) ||
           (is_local(right) && prove_through(prover, claim, is_low, right, (is_low ? most : least)(prover, left)));
}

/* The value is one of two. If it is the one nearer to the claim's other side, either will do. */
static bool prove_by_choice(Prover *prover, Claim claim, bool is_low, Value first, Value second, bool either_will_do)
{
    bool by_first = prove_through(prover, claim, is_low, first, 0);
    return by_first == either_will_do ? by_first : prove_through(prover, claim, is_low, second, 0);
}

/* Whether each turn of the loop starts with `counter != limit` having held in the last. */
static bool leaves_at(const Prover *prover, Value counter, BlockId latch, Value *limit)
{
    const Function *function = prover->function;
    BlockId header = block_of(function, counter);
    Value test = branch_condition(function, terminator_of(function, header));
    if (opcode_of(function, test) != OP_ICMP || !is_equality_predicate(inst_at(function, test)->predicate) ||
        !span_contains(operands_of(function, test), counter))
        return false;
    BlockId body = successors_of(function, header).items[inst_at(function, test)->predicate == ICMP_EQ];
    *limit = operand(function, test, operand(function, test, 0) == counter);
    return edge_dominates(function, prover->ranges->guards.dominators, header, body, latch);
}

/* Whether the back edge is taken only if `next != limit`. */
static bool repeats_until(const Function *function, Value next, BlockId latch, BlockId header, Value *limit)
{
    Value test = branch_condition(function, terminator_of(function, latch));
    if (opcode_of(function, test) != OP_ICMP || !is_equality_predicate(inst_at(function, test)->predicate) ||
        !span_contains(operands_of(function, test), next))
        return false;
    *limit = operand(function, test, operand(function, test, 0) == next);
    return successors_of(function, latch).items[inst_at(function, test)->predicate == ICMP_NE] != header;
}

/* A counter stays on one side of its start, and if it steps by one, on this side of the value that stops it. */
static bool prove_by_counter(Prover *prover, Claim claim, bool is_low, Value phi)
{
    Function *function = prover->function;
    const DominatorTree *dominators = prover->ranges->guards.dominators;
    BlockId header = block_of(function, phi);
    if (inst_at(function, phi)->operand_count != 2)
        return false;
    uint32_t back = dominates(dominators, header, phi_blocks(function, phi).items[1]);
    Value next = operand(function, phi, back), start = operand(function, phi, !back), limit;
    BlockId latch = phi_blocks(function, phi).items[back], entry = phi_blocks(function, phi).items[!back];
    int64_t step;
    if (opcode_of(function, next) != OP_ADD || operand(function, next, 0) != phi ||
        !match_signed_int(function->module, operand(function, next, 1), &step) ||
        !dominates(dominators, header, latch) || dominates(dominators, header, entry))
        return false;
    bool is_toward_start = is_low == (step < 0);
    if (is_toward_start && (prover->is_signed ? inst_at(function, next)->flags & FLAG_NSW
                                              : step > 0 && (inst_at(function, next)->flags & FLAG_NUW)))
        return prove_through(prover, claim, is_low, start, 0);

    bool stops_early = repeats_until(function, next, latch, header, &limit);
    if ((step != 1 && step != -1) || !(stops_early || leaves_at(prover, phi, latch, &limit)) ||
        dominates(dominators, header, block_of(function, limit)))
        return false;
    if (!prove(prover,
               (Claim){step > 0 ? start : limit, step > 0 ? limit : start, -(Int128)stops_early, claim.depth + 1}))
        return false;
    if (is_toward_start)
        return prove_through(prover, claim, is_low, start, 0);
    /* What is known of the limit fails if it is poison, and on the first turn no branch has ruled that out yet. */
    return prove_through(prover, claim, is_low, limit, stops_early ? -step : 0) &&
           (limit == (is_low ? claim.high : claim.low) || is_never_poison(anywhere_in(function), limit) ||
            prove_through(prover, claim, is_low, start, 0));
}

static bool prove_by_definition(Prover *prover, Claim claim, bool is_low)
{
    Function *function = prover->function;
    Value value = is_low ? claim.low : claim.high;
    Opcode opcode = opcode_of(function, value);
    if (!is_instruction(function, value) || inst_at(function, value)->operand_count == 0)
        return false;
    Value first = operand(function, value, 0),
          second = operand(function, value, inst_at(function, value)->operand_count > 1);
    bool is_signed = prover->is_signed;
    Flags flags = inst_at(function, value)->flags;
    switch (opcode) {
    case OP_ADD:
    case OP_SUB:
    case OP_OR: return prove_by_sum(prover, claim, is_low, value);
    case OP_AND: return is_low && !is_signed && prove_by_choice(prover, claim, true, first, second, true);
    case OP_LSHR:
    case OP_UDIV: return is_low && least(prover, first) >= 0 && prove_through(prover, claim, true, first, 0);
    case OP_UREM:
        return is_low && !is_signed &&
               (prove_through(prover, claim, true, second, -1) || prove_through(prover, claim, true, first, 0));
    case OP_ZEXT: return (!is_signed || (flags & FLAG_NNEG)) && prove_through(prover, claim, is_low, first, 0);
    case OP_SEXT: return is_signed && prove_through(prover, claim, is_low, first, 0);
    case OP_TRUNC:
        return ((flags & (is_signed ? FLAG_NSW : FLAG_NUW)) || (is_low && !is_signed)) &&
               prove_through(prover, claim, is_low, first, 0);
    case OP_SELECT: return prove_by_choice(prover, claim, is_low, second, operand(function, value, 2), false);
    case OP_PHI: return prove_by_counter(prover, claim, is_low, value);
    default: break;
    }
    Intrinsic intrinsic = intrinsic_of(function, value);
    if (intrinsic == (is_signed ? INTRINSIC_SMIN : INTRINSIC_UMIN) ||
        intrinsic == (is_signed ? INTRINSIC_SMAX : INTRINSIC_UMAX))
        return prove_by_choice(prover, claim, is_low, first, second,
                               is_low == (intrinsic == INTRINSIC_SMIN || intrinsic == INTRINSIC_UMIN));
    return intrinsic == INTRINSIC_USUB_SAT && is_low && !is_signed && prove_through(prover, claim, true, first, 0);
}

/* ---- Bounds from guards ---- */

static bool prove_by_comparison(Prover *prover, Claim claim, bool is_low, Value test, bool holds)
{
    Function *function = prover->function;
    Value value = is_low ? claim.low : claim.high, tested = operand(function, test, 0),
          other = operand(function, test, 1);
    Predicate predicate =
        holds ? inst_at(function, test)->predicate : inverse_predicate(inst_at(function, test)->predicate);
    if (other == value) {
        SWAP(tested, other);
        predicate = swapped_predicate(predicate);
    }
    /* Bounds by constants are in the ranges already. */
    if (tested != value || is_constant(other))
        return false;
    if (predicate == ICMP_EQ)
        return prove_through(prover, claim, is_low, other, 0);
    if (predicate == ICMP_NE)
        return other == (is_low ? claim.high : claim.low) && claim.slack == -1 &&
               prove(prover, (Claim){claim.low, claim.high, 0, claim.depth + 1});
    bool is_below = unsigned_predicate(predicate) >= ICMP_ULT;
    if (is_below != is_low)
        return false;
    if (is_signed_predicate(predicate) != prover->is_signed && !(inst_at(function, test)->flags & FLAG_SAMESIGN)) {
        /* Below a signed bound the smaller side must not be negative, and below an unsigned one the larger. */
        Value witness = is_below == prover->is_signed ? other : value;
        if (!range_is_non_negative(range_at(prover->ranges, witness, prover->place)))
            return false;
    }
    return prove_through(prover, claim, is_low, other, is_true_when_equal(predicate) ? 0 : is_low ? -1 : 1);
}

static bool prove_by_condition(Prover *prover, Claim claim, bool is_low, Value condition, bool holds, uint32_t depth)
{
    const Function *function = prover->function;
    Value left = not_operand(function, condition), right;
    if (opcode_of(function, condition) == OP_ICMP)
        return prove_by_comparison(prover, claim, is_low, condition, holds);
    if (depth == DEEPEST_LOGIC)
        return false;
    if (left)
        return prove_by_condition(prover, claim, is_low, left, !holds, depth + 1);
    return match_logic(function, condition, &left, &right) == (holds ? OP_AND : OP_OR) &&
           (prove_by_condition(prover, claim, is_low, left, holds, depth + 1) ||
            prove_by_condition(prover, claim, is_low, right, holds, depth + 1));
}

static bool prove_by_guards(Prover *prover, Claim claim, bool is_low)
{
    GuardList list;
    find_guards(&prover->ranges->guards, is_low ? claim.low : claim.high, prover->place, &list);
    for (uint32_t i = 0; i < list.count; i++) {
        bool holds;
        Value condition = guard_condition(prover->function, list.items[i], &holds);
        if (condition && prove_by_condition(prover, claim, is_low, condition, holds, 0))
            return true;
    }
    return false;
}

static bool prove(Prover *prover, Claim claim)
{
    if (claim.low == claim.high)
        return claim.slack >= 0;
    if (prover->steps == 0)
        return false;
    prover->steps--;
    if (most(prover, claim.low) <= least(prover, claim.high) + claim.slack)
        return true;
    if (claim.depth >= DEEPEST_PROOF || least(prover, claim.low) > most(prover, claim.high) + claim.slack)
        return false;
    return prove_by_guards(prover, claim, true) || prove_by_definition(prover, claim, true) ||
           prove_by_definition(prover, claim, false) || prove_by_guards(prover, claim, false);
}

/* ---- The pass ---- */

static bool prove_comparison(ValueRanges *ranges, Value place, Predicate predicate, Value left, Value right)
{
    if (predicate == ICMP_EQ)
        return prove_comparison(ranges, place, ICMP_ULE, left, right) &&
               prove_comparison(ranges, place, ICMP_UGE, left, right);
    if (predicate == ICMP_NE)
        return prove_comparison(ranges, place, ICMP_ULT, left, right) ||
               prove_comparison(ranges, place, ICMP_UGT, left, right) ||
               prove_comparison(ranges, place, ICMP_SLT, left, right) ||
               prove_comparison(ranges, place, ICMP_SGT, left, right);
    if (unsigned_predicate(predicate) < ICMP_ULT)
        SWAP(left, right);
    Function *function = ranges->guards.function;
    Prover prover = {function, ranges, place, is_signed_predicate(predicate), work_limit(function->module, MOST_STEPS)};
    return prove(&prover, (Claim){left, right, is_true_when_equal(predicate) ? 0 : -1, 0});
}

/* A simpler value for a comparison, a minimum or a maximum; or NO_VALUE. */
static Value settle(ValueRanges *ranges, Value inst)
{
    Function *function = ranges->guards.function;
    bool is_test = opcode_of(function, inst) == OP_ICMP;
    Predicate predicate =
        is_test ? inst_at(function, inst)->predicate : min_max_predicate(intrinsic_of(function, inst));
    Value left = operand(function, inst, 0), right = operand(function, inst, 1);
    TypeId type = type_of(function, left);
    if (!is_integer_type(function->module, type) || !range_width(function->module, type))
        return NO_VALUE;
    if (prove_comparison(ranges, inst, predicate, left, right))
        return is_test ? TRUE_VALUE : left;
    if (prove_comparison(ranges, inst, is_test ? inverse_predicate(predicate) : swapped_predicate(predicate), left,
                         right))
        return is_test ? FALSE_VALUE : right;
    return NO_VALUE;
}

bool run_constraint_elimination(Pass *pass)
{
    Function *function = pass->function;
    if (function->entry == function->last_block && pass->is_in_standard_pipeline)
        return false;
    const DominatorTree *dominators = get_dominators(pass->analyses);
    ValueRanges ranges = start_value_ranges(function, dominators, pass->scratch);
    /* A comparison that is settled still tells later ones something, so all are replaced at the end. */
    IdVec settled = {0};
    for_each (block, &dominators->order)
        for_each_inst (inst, function, *block) {
            const Inst *described = inst_at(function, inst);
            bool is_candidate = described->opcode == OP_ICMP
                                    ? !pass->is_in_standard_pipeline || is_local(operand(function, inst, 1))
                                    : min_max_predicate(intrinsic_of(function, inst)) != 0;
            Value simpler = is_candidate ? settle(&ranges, inst) : NO_VALUE;
            if (simpler) {
                vec_push(pass->scratch, &settled, inst);
                vec_push(pass->scratch, &settled, simpler);
            }
        }
    /* Last first, so that a replacement is not erased before it has its new uses. */
    for (uint32_t i = settled.count; i > 0; i -= 2)
        if (opcode_of(function, settled.items[i - 2]) != OP_ERASED)
            replace_known_value(pass, settled.items[i - 2], settled.items[i - 1]);
    return settled.count != 0;
}
