/* Facts form a stack, threaded into one list for each value, so that a value without any costs one load. */
#include "analysis/facts.h"

#include "ir/match.h"

enum { MAX_CONDITION_DEPTH = 4 };

static void file_fact(Facts *facts, Fact fact, Value subject)
{
    if (!is_local(subject))
        return;
    if (subject >= facts->newest.count) {
        vec_cover(facts->arena, &facts->newest, facts->function->value_count);
        vec_cover(facts->arena, &facts->equalities, facts->function->value_count);
    }
    fact.subject = subject;
    fact.next = facts->newest.items[subject];
    vec_push(facts->arena, &facts->stack, fact);
    facts->newest.items[subject] = facts->stack.count;
    if (fact.predicate == ICMP_EQ && subject == fact.left && !facts->equalities.items[subject] &&
        is_constant_kind(facts->function->module, fact.right, CONSTANT_INT))
        facts->equalities.items[subject] = facts->stack.count;
}

static void add_comparison(Facts *facts, Fact fact)
{
    const Function *function = facts->function;
    file_fact(facts, fact, fact.left);
    if (is_local(fact.right)) {
        SWAP(fact.left, fact.right);
        fact.predicate = swapped_predicate(fact.predicate);
        file_fact(facts, fact, fact.left);
        return;
    }
    Opcode opcode = opcode_of(function, fact.left);
    if (opcode == OP_TRUNC || intrinsic_of(function, fact.left) == INTRINSIC_CTPOP ||
        (is_binary_opcode(opcode) && is_constant(operand(function, fact.left, 1))))
        file_fact(facts, fact, operand(function, fact.left, 0));
}

static void add_condition(Facts *facts, Fact where, Value condition, bool is_true, uint32_t depth)
{
    const Function *function = facts->function;
    if (!is_local(condition) || depth >= work_limit(function->module, MAX_CONDITION_DEPTH))
        return;
    Fact fact = where;
    fact.predicate = ICMP_EQ;
    fact.left = condition;
    fact.right = is_true ? TRUE_VALUE : FALSE_VALUE;
    if (use_count(function, condition) > 1 || opcode_of(function, condition) == OP_TRUNC)
        add_comparison(facts, fact);

    const Inst *inst = inst_at(function, condition);
    Value left, right;
    if (is_compare_opcode(inst->opcode)) {
        fact.predicate = is_true ? inst->predicate : inverse_predicate(inst->predicate);
        fact.left = operand(function, condition, 0);
        fact.right = operand(function, condition, 1);
        add_comparison(facts, fact);
    } else if (match_logic(function, condition, &left, &right) == (is_true ? OP_AND : OP_OR)) {
        add_condition(facts, where, left, is_true, depth + 1);
        add_condition(facts, where, right, is_true, depth + 1);
    } else if ((left = not_operand(function, condition))) {
        add_condition(facts, where, left, !is_true, depth + 1);
    }
}

void facts_enter_block(Facts *facts, BlockId block)
{
    const Function *function = facts->function;
    while (facts->stack.count && !dominates(facts->dominators, vec_last(&facts->stack).block, block)) {
        Fact finished = vec_pop(&facts->stack);
        facts->newest.items[finished.subject] = finished.next;
        if (facts->equalities.items[finished.subject] > facts->stack.count)
            facts->equalities.items[finished.subject] = 0;
    }
    BlockId from = single_predecessor(function, block);
    if (!from)
        return;
    Value terminator = terminator_of(function, from);
    IdSpan targets = targets_of(function, terminator);
    if (branch_condition(function, terminator)) {
        add_condition(facts, (Fact){.block = block}, operand(function, terminator, 0), targets.items[0] == block, 0);
        return;
    }
    enum { MAX_CASES = 64 };
    if (opcode_of(function, terminator) != OP_SWITCH || targets.count > MAX_CASES || targets.items[0] == block)
        return;
    Value matched = operand(function, terminator, span_find(targets, block));
    add_comparison(facts, (Fact){ICMP_EQ, operand(function, terminator, 0), matched, .block = block});
}

void add_assumption(Facts *facts, Value condition, Value after)
{
    add_condition(facts, (Fact){.block = block_of(facts->function, after), .after = after}, condition, true, 0);
}

bool holds_at_place(const Facts *facts, const Fact *fact)
{
    Function *function = facts->function;
    if ((is_local(fact->left) && opcode_of(function, fact->left) == OP_ERASED) ||
        (is_local(fact->right) && opcode_of(function, fact->right) == OP_ERASED))
        return false;
    BlockId block = block_of(function, facts->place);
    if (block != fact->block)
        return dominates(facts->dominators, fact->block, block);
    return !fact->after || (opcode_of(function, fact->after) != OP_ERASED && fact->after != facts->place &&
                            comes_before(function, fact->after, facts->place));
}

const Fact *find_holding_fact(const Facts *facts, FactCursor *cursor)
{
    while (cursor->next && cursor->budget) {
        const Fact *fact = &facts->stack.items[cursor->next - 1];
        cursor->next = fact->next;
        cursor->budget--;
        if (holds_at_place(facts, fact))
            return fact;
    }
    return NULL;
}
