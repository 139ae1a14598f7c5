/* Without weights, an edge is judged first by where it must lead: to a trap, a handler, a cold call or out of a loop.
 * If that does not tell the edges apart, the comparison does, after Ball and Larus. The odds are LLVM's. */
#include "analysis/frequencies.h"
#include "analysis/library.h"
#include "ir/branch_weights.h"
#include "ir/match.h"

enum { UNREACHABLE_WEIGHT = 0, FAILING_WEIGHT = 1, COLD_WEIGHT = 0xffff, USUAL_WEIGHT = 0xfffff };
static const double TRIPS_PER_EXIT = 31, LIKELY_CHANCE = 20.0 / 32, EVEN_CHANCE = 0.5, NAN_CHANCE = 1.0 / (1 << 20);

static uint32_t own_weight(const Function *function, BlockId block)
{
    uint32_t weight = is_pad_block(function, block) ? FAILING_WEIGHT : USUAL_WEIGHT;
    bool never_returns = false;
    for_each_inst (inst, function, block) {
        if (!is_call(function, inst))
            continue;
        never_returns |= call_has(function, inst, FUNCTION_PLACE, ATTR_NORETURN) ||
                         intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_DEOPTIMIZE;
        if (call_has(function, inst, FUNCTION_PLACE, ATTR_COLD))
            weight = (uint32_t)min_unsigned(weight, COLD_WEIGHT);
    }
    if (never_returns)
        return FAILING_WEIGHT;
    return opcode_of(function, terminator_of(function, block)) == OP_UNREACHABLE ? UNREACHABLE_WEIGHT : weight;
}

/* A block is no hotter than the hottest place that it leads to. A back edge counts as leading somewhere usual. */
static uint32_t *weigh_blocks(const Function *function, const DominatorTree *tree, Arena *arena)
{
    uint32_t *weights = arena_array(arena, function->block_count, sizeof *weights);
    for (uint32_t i = tree->order.count; i-- > 0;) {
        BlockId block = tree->order.items[i];
        IdSpan successors = successors_of(function, block);
        uint64_t hottest = successors.count ? UNREACHABLE_WEIGHT : USUAL_WEIGHT;
        for_each (successor, &successors)
            hottest =
                max_unsigned(hottest, tree->nodes[*successor].order_index > i ? weights[*successor] : USUAL_WEIGHT);
        weights[block] = (uint32_t)min_unsigned(hottest, own_weight(function, block));
    }
    return weights;
}

static double chance_of_equality(Predicate predicate)
{
    return predicate == ICMP_EQ ? 1 - LIKELY_CHANCE : predicate == ICMP_NE ? LIKELY_CHANCE : EVEN_CHANCE;
}

static double chance_of_icmp(const Function *function, Predicate predicate, Value left, Value right)
{
    LibraryFunction callee = library_call(function, left);
    Value subject;
    uint64_t mask;
    int64_t bound;
    if (is_pointer_type(function->module, type_of(function, left)))
        return chance_of_equality(predicate);
    if (!match_signed_int(function->module, right, &bound) ||
        (match_with_constant(function, left, OP_AND, &subject, &mask) && is_power_of_two(mask)))
        return EVEN_CHANCE;
    if (callee == LIB_STRCMP || callee == LIB_STRNCMP || callee == LIB_STRCASECMP || callee == LIB_STRNCASECMP ||
        callee == LIB_MEMCMP || callee == LIB_BCMP)
        return chance_of_equality(predicate);
    if (predicate == ICMP_SLT && (bound == 0 || bound == 1))
        return 1 - LIKELY_CHANCE;
    if (bound != 0 && bound != -1)
        return EVEN_CHANCE;
    return predicate == ICMP_SGT ? LIKELY_CHANCE : chance_of_equality(predicate);
}

static double chance_of(const Function *function, Value condition)
{
    if (!is_compare_opcode(opcode_of(function, condition)))
        return EVEN_CHANCE;
    Predicate predicate = inst_at(function, condition)->predicate;
    switch (predicate) {
    case FCMP_UNO: return NAN_CHANCE;
    case FCMP_ORD: return 1 - NAN_CHANCE;
    case FCMP_OEQ:
    case FCMP_UEQ: return 1 - LIKELY_CHANCE;
    case FCMP_ONE:
    case FCMP_UNE: return LIKELY_CHANCE;
    default:
        return predicate >= ICMP_EQ ? chance_of_icmp(function, predicate, operand(function, condition, 0),
                                                     operand(function, condition, 1))
                                    : EVEN_CHANCE;
    }
}

static void guess_odds(const Function *function, const LoopForest *loops, const uint32_t *weights, BlockId block,
                       double *odds)
{
    IdSpan successors = successors_of(function, block);
    bool are_alike = true;
    for (uint32_t i = 0; i < successors.count; i++) {
        bool exits = !loop_contains(loops, loop_of(loops, block), successors.items[i]);
        odds[i] = weights[successors.items[i]] / (exits ? TRIPS_PER_EXIT : 1);
        are_alike &= odds[i] == odds[0];
    }
    Value condition = branch_condition(function, terminator_of(function, block));
    if (are_alike && condition) {
        odds[0] = chance_of(function, condition);
        odds[1] = 1 - odds[0];
    }
}

/* Branch weights may be mere counts of a switch's cases, and no path that fails is taken often. */
static void discount_failures(IdSpan successors, const uint32_t *weights, double *odds)
{
    for (uint32_t i = 0; i < successors.count; i++)
        if (weights[successors.items[i]] <= FAILING_WEIGHT)
            odds[i] /= COLD_WEIGHT;
}

double **estimate_probabilities(Analyses *analyses, Arena *arena)
{
    const Function *function = analyses->function;
    const DominatorTree *tree = get_dominators(analyses);
    const uint32_t *weights = weigh_blocks(function, tree, arena);
    double **probabilities = arena_zeroed(arena, function->block_count, sizeof *probabilities);
    for_each (block, &tree->order) {
        uint32_t count = successors_of(function, *block).count;
        double *odds = probabilities[*block] = arena_array(arena, count, sizeof *odds), total = 0;
        if (!read_branch_weights(function, terminator_of(function, *block), odds, count))
            guess_odds(function, get_loops(analyses), weights, *block, odds);
        else if (weights[*block] > FAILING_WEIGHT)
            discount_failures(successors_of(function, *block), weights, odds);
        for (uint32_t i = 0; i < count; i++)
            total += odds[i];
        for (uint32_t i = 0; i < count; i++)
            odds[i] = total > 0 ? odds[i] / total : 1.0 / count;
    }
    return probabilities;
}
