/* Collects what dominating branches and assumes say, as comparisons of expressions.
 *
 * A block's list shares its tail with that of its dominator. Loops that a block is not in are stepped over: they speak
 * of values that it sees as opaque, and may have been changed since the tree was made. */
#include "analysis/evolution/internal.h"
#include "ir/match.h"

enum {
    MAX_FACTS = 24,
    MAX_GUARD_BLOCKS = 20,
    MAX_CONDITION_DEPTH = 3,
    MAX_ASSUME_SCAN = 24,
    MAX_EXCLUDED_CASES = 4,
};

/* A full list makes room by dropping its older half. */
static const Fact *newer_half(Evolution *evolution, const Fact *facts)
{
    enum { KEPT = MAX_FACTS / 2 };
    Fact *copies = arena_array(evolution->arena, KEPT, sizeof(Fact));
    for (uint32_t i = 0; i < KEPT; i++, facts = facts->next) {
        copies[i] = *facts;
        copies[i].count = (uint8_t)(KEPT - i);
        copies[i].next = i + 1 < KEPT ? &copies[i + 1] : NULL;
    }
    return copies;
}

const Fact *with_fact(Evolution *evolution, const Fact *facts, Predicate predicate, Scev *left, Scev *right)
{
    left = scev_address(evolution, left);
    right = scev_address(evolution, right);
    if (!left || !right)
        return facts;
    if (!is_equality_predicate(predicate) && unsigned_predicate(predicate) < ICMP_ULT) {
        SWAP(left, right);
        predicate = swapped_predicate(predicate);
    }
    if (facts && facts->count == MAX_FACTS)
        facts = newer_half(evolution, facts);
    Fact *fact = arena_alloc(evolution->arena, sizeof *fact);
    *fact = (Fact){predicate, facts ? facts->count + 1 : 1, left, right, facts};
    return fact;
}

static const Fact *with_comparison(Evolution *evolution, const Fact *facts, Value compare, bool is_true, BlockId block)
{
    const Function *function = evolution->function;
    const Inst *inst = inst_at(function, compare);
    Predicate predicate = is_true ? inst->predicate : inverse_predicate(inst->predicate);
    Scev *left = compared_evolution(evolution, operand(function, compare, 0), block);
    Scev *right = left ? compared_evolution(evolution, operand(function, compare, 1), block) : NULL;
    if ((inst->flags & FLAG_SAMESIGN) && !is_equality_predicate(predicate)) {
        facts = with_fact(evolution, facts, signed_predicate(predicate), left, right);
        predicate = unsigned_predicate(predicate);
    }
    return with_fact(evolution, facts, predicate, left, right);
}

static const Fact *with_condition(Evolution *evolution, const Fact *facts, Value condition, bool is_true, BlockId block,
                                  uint32_t depth)
{
    const Function *function = evolution->function;
    if (opcode_of(function, condition) == OP_ICMP)
        return with_comparison(evolution, facts, condition, is_true, block);
    if (depth == MAX_CONDITION_DEPTH)
        return facts;
    Value negated = not_operand(function, condition);
    if (negated)
        return with_condition(evolution, facts, negated, !is_true, block, depth + 1);
    Value parts[2];
    if (match_logic(function, condition, &parts[0], &parts[1]) == (is_true ? OP_AND : OP_OR))
        for (uint32_t i = 0; i < 2; i++)
            facts = with_condition(evolution, facts, parts[i], is_true, block, depth + 1);
    return facts;
}

/* Those that come before `inst` in its block. */
static const Fact *with_assumptions(Evolution *evolution, const Fact *facts, Value inst)
{
    const Function *function = evolution->function;
    BlockId block = block_of(function, inst);
    for (uint32_t i = 0; evolution->may_have_assumes && i < MAX_ASSUME_SCAN && (inst = previous_inst(function, inst));
         i++) {
        Intrinsic intrinsic = intrinsic_of(function, inst);
        if (intrinsic == INTRINSIC_ASSUME || intrinsic == INTRINSIC_EXPERIMENTAL_GUARD)
            facts = with_condition(evolution, facts, operand(function, inst, 0), true, block, 0);
    }
    return facts;
}

static const Fact *with_switch_edge(Evolution *evolution, const Fact *facts, Value terminator, BlockId to)
{
    const Function *function = evolution->function;
    IdSpan targets = targets_of(function, terminator);
    if (targets.count > 1 + MAX_EXCLUDED_CASES)
        return facts;
    Scev *tested = evolution_in(evolution, operand(function, terminator, 0), to);
    bool is_default = targets.items[0] == to;
    uint32_t only_case = 0, edge_count = 0;
    for (uint32_t i = 1; i < targets.count; i++) {
        if (targets.items[i] == to) {
            only_case = i;
            edge_count++;
        } else if (is_default) {
            facts =
                with_fact(evolution, facts, ICMP_NE, tested, evolution_of(evolution, operand(function, terminator, i)));
        }
    }
    if (is_default || edge_count != 1)
        return facts;
    return with_fact(evolution, facts, ICMP_EQ, tested,
                     evolution_of(evolution, operand(function, terminator, only_case)));
}

/* From the top of `from` to its end, and along the edge to `to` unless that is NO_BLOCK. */
static const Fact *through_block(Evolution *evolution, const Fact *facts, BlockId from, BlockId to)
{
    const Function *function = evolution->function;
    Value terminator = terminator_of(function, from);
    if (!terminator)
        return facts;
    facts = with_assumptions(evolution, facts, terminator);
    if (!to)
        return facts;
    if (opcode_of(function, terminator) == OP_SWITCH)
        return with_switch_edge(evolution, facts, terminator, to);
    Value condition = branch_condition(function, terminator);
    IdSpan targets = targets_of(function, terminator);
    if (!condition || targets.items[0] == targets.items[1])
        return facts;
    return with_condition(evolution, facts, condition, targets.items[0] == to, from, 0);
}

/* The nearest dominator that is in no loop but the block's own and those around it. */
static BlockId guarding_block(const Evolution *evolution, BlockId block)
{
    const LoopForest *forest = evolution->forest;
    BlockId above = immediate_dominator(evolution->dominators, block);
    for (uint32_t i = 0; above && !loop_contains(forest, loop_of(forest, above), block); i++) {
        if (i == MAX_GUARD_BLOCKS)
            return NO_BLOCK;
        above = immediate_dominator(evolution->dominators, forest->loops[loop_of(forest, above)].header);
    }
    return above;
}

static bool is_entered_only_from(Evolution *evolution, BlockId block, BlockId from)
{
    if (!is_loop_header(evolution->forest, block))
        return single_predecessor(evolution->function, block) == from;
    const LoopEvolution *loop = loop_evolution(evolution, loop_of(evolution->forest, block));
    return loop && loop->entry == from;
}

static void remember_facts(Evolution *evolution, BlockId block, const Fact *facts)
{
    vec_push(evolution->tables, &evolution->fact_lists, facts);
    map_put(evolution->tables, &evolution->facts_by_block, block, evolution->fact_lists.count);
}

const Fact *facts_in(Evolution *evolution, BlockId block)
{
    if (!is_reachable(evolution->dominators, block))
        return NULL;
    BlockId path[MAX_GUARD_BLOCKS];
    uint32_t length = 0, known = 0, limit = work_limit(evolution->function->module, MAX_GUARD_BLOCKS);
    while (block && !(known = map_get(&evolution->facts_by_block, block)) && length < limit) {
        path[length++] = block;
        block = guarding_block(evolution, block);
    }
    const Fact *facts = known ? evolution->fact_lists.items[known - 1] : NULL;
    if (length == 0 || !enter_evolution(evolution))
        return facts;
    for (BlockId above = block; length > 0; above = block) {
        block = path[--length];
        remember_facts(evolution, block, facts); /* For the questions that the condition leads to. */
        uint32_t slot = evolution->fact_lists.count - 1;
        if (above)
            facts = through_block(evolution, facts, above, is_entered_only_from(evolution, block, above) ? block : 0);
        evolution->fact_lists.items[slot] = facts;
    }
    leave_evolution(evolution);
    return facts;
}

const Fact *facts_before(Evolution *evolution, Value inst)
{
    return with_assumptions(evolution, facts_in(evolution, block_of(evolution->function, inst)), inst);
}

const Fact *facts_on_edge(Evolution *evolution, BlockId from, BlockId to)
{
    return through_block(evolution, facts_in(evolution, from), from, to);
}

const Fact *backedge_facts(Evolution *evolution, LoopId id)
{
    LoopEvolution *loop = loop_evolution(evolution, id);
    if (!loop->has_backedge_facts) {
        loop->has_backedge_facts = true;
        loop->backedge_facts = facts_on_edge(evolution, loop->latch, loop->header);
    }
    return loop->backedge_facts;
}
