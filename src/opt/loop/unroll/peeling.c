/* Finds the iterations that differ from the rest of their loop: those before a phi settles on an invariant, before or
 * after a test of a counter changes its answer, or in which an address is first shown to be safe to read. */
#include "analysis/effects.h"
#include "ir/match.h"
#include "opt/loop/expand.h"
#include "opt/loop/unroll/estimates.h"

enum { MAX_TESTS_TRIED = 8, MAX_INVARIANCE_STEPS = 16, MAX_JUMPS_TO_END = 4, NEVER = INT32_MAX };

/* ---- Phis that become invariant ---- */

static uint32_t iterations_until_invariant(const LoopVisit *loop, Value value, uint32_t *steps_left)
{
    const Function *function = loop->function;
    if (!is_defined_in_loop(loop, value))
        return 0;
    if (*steps_left == 0)
        return NEVER;
    --*steps_left;
    Opcode opcode = opcode_of(function, value);
    if (is_header_phi(loop, value)) {
        uint32_t count = iterations_until_invariant(loop, value_on_backedge(loop, value), steps_left);
        return count == NEVER ? NEVER : count + 1;
    }
    if (!is_binary_opcode(opcode) && !is_cast_opcode(opcode) && !is_compare_opcode(opcode))
        return NEVER;
    uint32_t most = 0;
    for (uint32_t i = 0; i < inst_at(function, value)->operand_count && most != NEVER; i++)
        most = (uint32_t)max_unsigned(most, iterations_until_invariant(loop, operand(function, value, i), steps_left));
    return most;
}

static uint32_t count_for_phis(const LoopVisit *loop, uint32_t most)
{
    uint32_t best = 0;
    for_each_phi (phi, loop->function, loop->header) {
        uint32_t steps_left = work_limit(loop->module, MAX_INVARIANCE_STEPS);
        uint32_t count = iterations_until_invariant(loop, phi, &steps_left);
        if (count <= most && count > best)
            best = count;
    }
    return best;
}

/* ---- Tests of counters ---- */

/* `counter predicate bound`, which for a min or max says that it gives its first operand. */
typedef struct {
    Value inst;
    Predicate predicate;
    Scev *counter, *bound;
} CounterTest;

static bool match_counter_test(LoopVisit *loop, Value inst, CounterTest *test)
{
    const Function *function = loop->function;
    Predicate predicate = opcode_of(function, inst) == OP_ICMP ? inst_at(function, inst)->predicate
                                                               : min_max_predicate(intrinsic_of(function, inst));
    if (!predicate || !is_defined_in_loop(loop, inst))
        return false;
    Value left = operand(function, inst, 0), right = operand(function, inst, 1);
    if (is_defined_in_loop(loop, right)) {
        SWAP(left, right);
        predicate = swapped_predicate(predicate);
    }
    if (is_defined_in_loop(loop, right) || opcode_of(function, left) == OP_LOAD)
        return false;
    Scev *counter = compared_evolution(loop->evolution, left, block_of(function, inst));
    if (!is_affine_in(counter, loop->id))
        return false;
    *test = (CounterTest){inst, predicate, counter, compared_evolution(loop->evolution, right, loop->header)};
    return test->bound != NULL;
}

typedef Vec(CounterTest) CounterTests;

static void add_test(LoopVisit *loop, CounterTests *tests, Value inst)
{
    CounterTest test;
    if (tests->count < work_limit(loop->module, MAX_TESTS_TRIED) && match_counter_test(loop, inst, &test))
        vec_push(loop->arena, tests, test);
}

/* A test that only ends the loop is left out: its answer changes once, and then the loop is over. */
static CounterTests list_counter_tests(LoopVisit *loop)
{
    const Function *function = loop->function;
    CounterTests tests = {0};
    for_each (block, &loop->blocks) {
        ExitBranch exit;
        Value exit_test = match_exit_branch(loop, *block, &exit) ? exit.condition : NO_VALUE;
        for_each_inst (inst, function, *block)
            if (inst != exit_test && (opcode_of(function, inst) == OP_ICMP || opcode_of(function, inst) == OP_CALL))
                add_test(loop, &tests, inst);
    }
    return tests;
}

static Truth test_in_iteration(LoopVisit *loop, const CounterTest *test, uint32_t iteration)
{
    Evolution *evolution = loop->evolution;
    Scev *number = scev_constant(evolution, test->counter->width, iteration);
    Scev *value = scev_at_iteration(evolution, test->counter, loop->id, number);
    return value ? scev_compare(evolution, facts_in(evolution, loop->header), test->predicate, value, test->bound)
                 : UNDECIDED;
}

static bool holds_for_greater(Predicate predicate)
{
    return unsigned_predicate(predicate) == ICMP_UGT || unsigned_predicate(predicate) == ICMP_UGE;
}

/* After how many iterations the test always gives one answer, having given the other before; 0 if that is not known.
 * A counter that never turns back is equal to a bound at most once, and crosses it at most once. */
static uint32_t iterations_until_settled(LoopVisit *loop, const CounterTest *test, uint32_t most, bool *holds)
{
    Evolution *evolution = loop->evolution;
    bool is_equality = is_equality_predicate(test->predicate);
    if (is_equality) {
        Scev *step = scev_step(test->counter);
        if (!scev_is(step, SCEV_CONSTANT) || !scev_no_wrap(evolution, test->counter))
            return 0;
        *holds = test->predicate == ICMP_NE;
    } else {
        int direction = scev_direction(evolution, test->counter, is_signed_predicate(test->predicate));
        if (direction == 0)
            return 0;
        *holds = (direction > 0) == holds_for_greater(test->predicate);
    }
    for (uint32_t i = 0; i + is_equality <= most; i++) {
        Truth truth = test_in_iteration(loop, test, i);
        if (truth == UNDECIDED)
            return 0;
        if ((truth == KNOWN_TRUE) == (is_equality ? !*holds : *holds))
            return i + is_equality;
    }
    return 0;
}

/* A counter that goes up by one, and is as wide as the count of iterations, has its last value only once. It is below
 * that value before then if it does not start above it. */
static bool differs_in_last_iteration(LoopVisit *loop, const CounterTest *test, Scev *count, bool *holds)
{
    Evolution *evolution = loop->evolution;
    if (!scev_equals(scev_step(test->counter), 1) || test->counter->width != count->width)
        return false;
    const Fact *facts = facts_in(evolution, loop->header);
    Scev *last = scev_at_iteration(evolution, test->counter, loop->id, count);
    if (is_equality_predicate(test->predicate)) {
        *holds = test->predicate == ICMP_NE;
        return last == test->bound;
    }
    Predicate at_most = is_signed_predicate(test->predicate) ? ICMP_SLE : ICMP_ULE;
    if (!last || !scev_proves(evolution, facts, at_most, scev_start(test->counter), last))
        return false;
    *holds = !holds_for_greater(test->predicate);
    Predicate below = *holds ? test->predicate : inverse_predicate(test->predicate);
    /* Where a min or max finds its operands equal, either will do. */
    if (opcode_of(loop->function, test->inst) == OP_CALL || is_true_when_equal(below))
        return scev_offset(evolution, last, -1) == test->bound &&
               scev_proves(evolution, facts, at_most, test->bound, last);
    return last == test->bound;
}

static void settle_last_iteration(LoopVisit *loop, const CounterTests *tests, Peeling *peeling)
{
    ExitBranch exit;
    Scev *count = exit_count(loop->evolution, loop->id, loop->latch);
    if (loop->exits.count != 1 || !match_exit_branch(loop, loop->latch, &exit) ||
        expansion_cost(loop, count, preheader_end(loop)) > CHEAP_EXPANSION)
        return;
    for_each (test, tests) {
        bool holds;
        if (differs_in_last_iteration(loop, test, count, &holds))
            vec_push(loop->arena, &peeling->settled, (SettledTest){test->inst, holds});
    }
    peeling->is_last = peeling->settled.count != 0;
    peeling->count = peeling->is_last;
}

/* ---- Invariant loads behind checks ---- */

static bool ends_program(const Function *function, BlockId block)
{
    for (uint32_t jumps = 0; block && jumps < MAX_JUMPS_TO_END; jumps++, block = single_successor(function, block))
        if (opcode_of(function, terminator_of(function, block)) == OP_UNREACHABLE)
            return true;
    return false;
}

/* A loop that only reads cannot have an invariant load hoisted past a check that may fail. Once the first iteration
 * has passed the check and made the load, the others can reuse it. */
static bool has_checked_invariant_load(const LoopVisit *loop)
{
    const Function *function = loop->function;
    if (loop->exiting.count < 2)
        return false;
    for_each (exit, &loop->exits)
        if (exit->from != loop->latch && !ends_program(function, exit->to))
            return false;
    bool is_found = false;
    for_each (block, &loop->blocks) {
        for_each_inst (inst, function, *block) {
            if (may_write_memory(function, inst))
                return false;
            is_found |= opcode_of(function, inst) == OP_LOAD && *block != loop->header &&
                        dominates_latch(loop, *block) && has_invariant_operands(loop, inst) &&
                        !is_speculatable(function, inst);
        }
    }
    return is_found;
}

Peeling find_useful_peeling(LoopVisit *loop, uint32_t most)
{
    Peeling peeling = {.count = count_for_phis(loop, most)};
    CounterTests tests = list_counter_tests(loop);
    for_each (test, &tests) {
        bool holds;
        uint32_t count = iterations_until_settled(loop, test, most, &holds);
        if (count == 0)
            continue;
        peeling.count = (uint32_t)max_unsigned(peeling.count, count);
        vec_push(loop->arena, &peeling.settled, (SettledTest){test->inst, holds});
    }
    if (peeling.count == 0 && has_checked_invariant_load(loop))
        peeling.count = 1;
    if (peeling.count == 0 && tests.count != 0)
        settle_last_iteration(loop, &tests, &peeling);
    return peeling;
}
