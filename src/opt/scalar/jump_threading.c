/* `jump-threading`: where the way into a block settles its branch, that way gets a copy of the block without it.
 *
 * A round visits the blocks in reverse post-order, so a copy can be threaded on through the next block. Dominators and
 * ranges are not updated within a round: threading only takes paths away, so what they said stays true. Loop headers
 * are left alone, since threading into or across one would give the loop a second entry. */
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "analysis/target.h"
#include "analysis/value_ranges.h"
#include "opt/cfg/simplify_cfg.h"
#include "opt/cfg/terminators.h"
#include "opt/cfg/thread.h"
#include "opt/rewrite.h"
#include "opt/scalar/refine.h"
#include "opt/simplify/simplify.h"
#include "support/bitset.h"

enum {
    MOST_COPIED = 6,
    MOST_COPIED_FOR_SIZE = 3,
    SWITCH_BONUS = 6,
    DEEPEST_EXPRESSION = 5,
    MOST_EXPRESSION_STEPS = 24,
    MOST_STEPS_TO_STORE = 6,
    WIDEST_BLOCK = 512,
    MOST_ATTEMPTS = 16,
    BASE_GROWTH = 256,

    MOST_ROUNDS = 8,
    QUICK_RANGE_DEPTH = 3,
};

typedef struct {
    Pass *pass;
    Function *function;
    Threader threader;
    ValueRanges ranges;
    BitSet headers;
    uint32_t most_copied;

    uint64_t budget; /* The instructions and phis that may still be added. */
} JumpThreader;

/* ---- The value of an expression on one way into a block ---- */

/* The way is `from`, then `middle` if there is one, then `block`. */
typedef struct {
    RangeSource source;
    JumpThreader *threader;
    BlockId from, middle, block;
    uint32_t depth, steps;
} Way;

static BlockId first_block(const Way *way)
{
    return way->middle ? way->middle : way->block;
}

static bool is_on_way(const Way *way, Value value)
{
    BlockId block = block_of(way->source.function, value);
    return block && (block == way->block || block == way->middle);
}

/* Looks through the phis on the way. Sets `is_settled` if the result is a value from before it. */
static Value incoming_value(const Way *way, Value value, bool *is_settled)
{
    const Function *function = way->source.function;
    if (way->middle)
        value = value_on_edge(function, value, way->block, way->middle);
    *is_settled = !is_on_way(way, value) || opcode_of(function, value) == OP_PHI;
    return value_on_edge(function, value, first_block(way), way->from);
}

/* By the branches that lead to the way. */
static Truth comparison_on_edge(Way *way, Predicate predicate, Value left, Value right)
{
    const Function *function = way->source.function;
    Value terminator = terminator_of(function, way->from), condition = branch_condition(function, terminator);
    IdSpan targets = targets_of(function, terminator);
    Truth truth = UNDECIDED;
    if (condition && targets.items[0] != targets.items[1] && may_bear_on(function, condition, left, right))
        truth = implied_comparison(anywhere_in(function), condition, targets.items[0] == first_block(way), predicate,
                                   left, right);
    return truth != UNDECIDED || is_constant(left)
               ? truth
               : guarded_comparison(&way->threader->ranges, predicate, left, right, terminator);
}

/* What was last stored or loaded there at the end of `from`, if the way does not write first. */
static Value loaded_value(const Way *way, Value load)
{
    const Function *function = way->source.function;
    bool is_settled;
    Value address = incoming_value(way, operand(function, load, 0), &is_settled), inst = load;
    if (!is_settled || way->middle || !is_simple_access(inst_at(function, load)))
        return NO_VALUE;
    for (uint32_t steps = work_limit(function->module, 2 * MOST_STEPS_TO_STORE); steps > 0; steps--) {
        BlockId block = block_of(function, inst);
        inst = previous_inst(function, inst);
        if (!inst || opcode_of(function, inst) == OP_PHI) {
            block = block == way->block ? way->from : single_predecessor(function, block);
            if (!block || block == way->block)
                break;
            inst = terminator_of(function, block);
        }
        Opcode opcode = opcode_of(function, inst);
        if (block != way->block && (opcode == OP_LOAD || opcode == OP_STORE) &&
            accessed_pointer(function, inst) == address && is_simple_access(inst_at(function, inst))) {
            Value value = opcode == OP_LOAD ? inst : operand(function, inst, 0);
            /* Metadata can make the earlier load poison where this one is not. */
            bool may_differ =
                opcode == OP_LOAD && !attachment_of(function, inst, ATTACH_NOUNDEF) &&
                (attachment_of(function, inst, ATTACH_RANGE) || attachment_of(function, inst, ATTACH_NONNULL));
            return !may_differ && type_of(function, value) == type_of(function, load) ? value : NO_VALUE;
        }
        if (may_write_memory(function, inst))
            break;
    }
    return NO_VALUE;
}

/* Where the ranges say nothing: floating point, addresses, and two values compared before. */
static Value compare_incoming_values(Way *way, Value test)
{
    const Function *function = way->source.function;
    bool is_left_settled, is_right_settled;
    Value left = incoming_value(way, operand(function, test, 0), &is_left_settled);
    Value right = incoming_value(way, operand(function, test, 1), &is_right_settled);
    Inst shape = *inst_at(function, test);
    if (!is_left_settled || !is_right_settled || shape.type != I1_TYPE)
        return NO_VALUE;
    if (left != operand(function, test, 0) || right != operand(function, test, 1)) {
        Value simpler = simplify_operation(way->threader->pass, shape, IDS(left, right));
        if (is_constant(simpler))
            return simpler;
    }
    Truth truth = shape.opcode == OP_ICMP ? comparison_on_edge(way, shape.predicate, left, right) : UNDECIDED;
    return truth == UNDECIDED ? NO_VALUE : truth == KNOWN_TRUE ? TRUE_VALUE : FALSE_VALUE;
}

static Range range_before_way(Way *way, Value value)
{
    const Function *function = way->source.function;
    ValueRanges *ranges = &way->threader->ranges;
    Range range = range_on_edge(ranges, value, way->from, first_block(way));
    if (range_span(range) != 0 && is_instruction(function, value))
        range = range_intersection(
            range, range_for_folding(ranges, value, terminator_of(function, way->from), first_block(way)));
    if (range_span(range) == 0 || opcode_of(function, value) != OP_ICMP || type_of(function, value) != I1_TYPE)
        return range;
    /* A comparison made earlier may have been settled since, by a branch on its operands. */
    Truth truth = comparison_on_edge(way, inst_at(function, value)->predicate, operand(function, value, 0),
                                     operand(function, value, 1));
    return truth == UNDECIDED ? range : range_single(1, truth == KNOWN_TRUE);
}

static bool is_constant_on_way(const Way *way, Value value)
{
    bool is_settled;
    return is_constant_kind(way->source.function->module, incoming_value(way, value, &is_settled), CONSTANT_INT);
}

static Range range_on_way(RangeSource *source, Value value, Value user)
{
    Way *way = (Way *)source;
    const Function *function = source->function;
    bool is_settled;
    value = incoming_value(way, value, &is_settled);
    (void)user;
    if (is_constant(value))
        return inherent_range(function, value);
    if (is_settled)
        return range_before_way(way, value);
    Range range = range_full(ranged_width(function->module, type_of(function, value)));
    if (way->depth == DEEPEST_EXPRESSION || way->steps >= work_limit(function->module, MOST_EXPRESSION_STEPS))
        return range;
    way->depth++;
    way->steps++;
    Opcode opcode = opcode_of(function, value);
    Value same = opcode == OP_LOAD ? loaded_value(way, value) : NO_VALUE;
    if (same)
        range = range_before_way(way, same);
    /* A freeze of poison may be whatever suits, as long as nothing else sees it. */
    else if (opcode == OP_FREEZE && ((has_one_use(function, value) &&
                                      value == branch_subject(function, terminator_of(function, way->block))) ||
                                     is_constant_on_way(way, operand(function, value, 0))))
        range = range_on_way(source, operand(function, value, 0), value);
    else
        range = range_of_instruction(source, value);
    if (!range_is_single(range) && is_compare_opcode(opcode)) {
        Value result = compare_incoming_values(way, value);
        range = result ? inherent_range(function, result) : range;
    }
    way->depth--;
    return range;
}

static BlockId target_in_range(const Function *function, Value terminator, Range range)
{
    IdSpan targets = targets_of(function, terminator);
    if (range.is_empty || range_is_full(range))
        return NO_BLOCK;
    if (opcode_of(function, terminator) == OP_BR)
        return targets.items[!range.first];
    BlockId target = NO_BLOCK;
    uint64_t count = 0;
    for (uint32_t i = 1; i < targets.count; i++) {
        if (!range_contains(range, constant_at(function->module, operand(function, terminator, i))->bits))
            continue;
        if (target && target != targets.items[i])
            return NO_BLOCK;
        target = targets.items[i];
        count++;
    }
    return count > range_span(range) ? target : !target || target == targets.items[0] ? targets.items[0] : NO_BLOCK;
}

/* Where the block goes on that way, or NO_BLOCK. */
static BlockId target_on_way(JumpThreader *threader, BlockId from, BlockId middle, BlockId block)
{
    Function *function = threader->function;
    Way way = {
        .source = {function, range_on_way, true}, .threader = threader, .from = from, .middle = middle, .block = block};
    Value terminator = terminator_of(function, block), subject = branch_subject(function, terminator);
    bool is_settled;
    Value incoming = incoming_value(&way, subject, &is_settled);
    if (is_undef_or_poison(function->module, incoming))
        return targets_of(function, terminator).items[0];
    if (is_constant(incoming) || !range_width(function->module, type_of(function, subject)))
        return target_for(function, terminator, incoming);
    return target_in_range(function, terminator, range_on_way(&way.source, subject, terminator));
}

/* ---- Transforms ---- */

static bool is_header(const JumpThreader *threader, BlockId block)
{
    return bitset_contains(&threader->headers, block);
}

static bool is_wide(const Function *function, BlockId block)
{
    return predecessors_of(function, block).count > work_limit(function->module, WIDEST_BLOCK);
}

static bool has_wide_successor(const Function *function, BlockId block)
{
    IdSpan successors = successors_of(function, block);
    for_each (successor, &successors)
        if (is_wide(function, *successor))
            return true;
    return false;
}

/* A block that lost edges may have phis with one value, and what uses those may fold. */
static void simplify_block(JumpThreader *threader, BlockId block)
{
    Function *function = threader->function;
    for_each_inst (inst, function, block) {
        Opcode opcode = opcode_of(function, inst);
        Value simpler = opcode_has(opcode, TRAIT_PURE) ? simplify_to_existing(threader->pass, inst) : NO_VALUE;
        if (opcode == OP_PHI && inst_at(function, inst)->operand_count == 1)
            simpler = operand(function, inst, 0);
        if (simpler && simpler != inst)
            replace_known_value(threader->pass, inst, simpler);
    }
}

static bool has_budget(const JumpThreader *threader)
{
    return threader->budget > 0 && can_join_values(&threader->threader);
}

static bool can_copy(JumpThreader *threader, BlockId block, uint32_t limit)
{
    return !is_header(threader, block) && has_budget(threader) &&
           cost_of_copy(threader->function, block, limit) != CANNOT_COPY;
}

static BlockId copy_for(JumpThreader *threader, IdSpan predecessors, BlockId block, BlockId target)
{
    uint32_t value_count = threader->function->value_count;
    drop_guards_of(&threader->ranges.guards, block);
    BlockId copy = thread_edges(&threader->threader, predecessors, block, target);
    threader->budget -= min_unsigned(threader->budget, 1 + threader->function->value_count - value_count);
    simplify_block(threader, block);
    return copy;
}

static bool fold_branch(JumpThreader *threader, BlockId block, BlockId target)
{
    set_jump(threader->function, threader->pass->scratch, block, target);
    return true;
}

static bool thread_predecessors(JumpThreader *threader, BlockId block)
{
    Function *function = threader->function;
    Value terminator = terminator_of(function, block);
    IdSpan predecessors = predecessors_of(function, block);
    uint32_t limit = threader->most_copied + (opcode_of(function, terminator) == OP_BR ? 0 : SWITCH_BONUS);
    bool may_copy = predecessors.count > 1 && can_copy(threader, block, limit), all_agree = true;
    /* A branch that all edges settle alike is the business of the passes that follow. */
    if (!may_copy && threader->pass->is_in_standard_pipeline && !tested_phi(function, block))
        return false;
    BlockId targets[WIDEST_BLOCK];
    for (uint32_t i = 0; i < predecessors.count; i++) {
        targets[i] = target_on_way(threader, predecessors.items[i], NO_BLOCK, block);
        all_agree &= targets[i] && targets[i] == targets[0];
        if (!all_agree && !may_copy)
            return false;
    }
    if (all_agree)
        return fold_branch(threader, block, targets[0]);

    bool changed = false;
    predecessors = span_copy(threader->pass->scratch, predecessors);
    for (uint32_t first = 0; first < predecessors.count; first++) {
        BlockId target = targets[first], group[WIDEST_BLOCK];
        uint32_t count = 0;
        for (uint32_t i = first; i < predecessors.count && target; i++)
            if (targets[i] == target) {
                targets[i] = NO_BLOCK;
                group[count] = predecessors.items[i];
                count += can_redirect_from(function, group[count]);
            }
        if (count && count == predecessors_of(function, block).count)
            return fold_branch(threader, block, target);
        if (count && !is_header(threader, target) && has_budget(threader)) {
            copy_for(threader, (IdSpan){group, count}, block, target);
            changed = true;
        }
    }
    return changed;
}

static bool was_tested_before(const JumpThreader *threader, BlockId block)
{
    const Function *function = threader->function;
    Value subject = branch_subject(function, terminator_of(function, block));
    return is_local(subject) && block_of(function, subject) != block && use_count(function, subject) > 1;
}

/* The block's only predecessor is a join, and an edge into that settles this branch, though not the join's own. */
static bool thread_through_two_blocks(JumpThreader *threader, BlockId block)
{
    Function *function = threader->function;
    BlockId middle = single_predecessor(function, block);
    if (!middle || !(has_phis(function, middle) || was_tested_before(threader, block)) ||
        !branch_condition(function, terminator_of(function, middle)) || is_header(threader, block) ||
        is_header(threader, middle))
        return false;
    IdSpan predecessors = predecessors_of(function, middle);
    uint32_t cost = cost_of_copy(function, block, threader->most_copied);
    if (predecessors.count < 2 || predecessors.count > MOST_ATTEMPTS || cost == CANNOT_COPY ||
        !can_copy(threader, middle, threader->most_copied - cost) || has_wide_successor(function, middle))
        return false;
    for_each (from, &predecessors) {
        BlockId target = can_redirect_from(function, *from) ? target_on_way(threader, *from, middle, block) : NO_BLOCK;
        if (target && !is_header(threader, target) && !is_header(threader, successors_of(function, middle).items[0]) &&
            !is_header(threader, successors_of(function, middle).items[1])) {
            copy_for(threader, IDS(copy_for(threader, IDS(*from), middle, NO_BLOCK)), block, target);
            return true;
        }
    }
    return false;
}

/* A select that feeds the tested phi becomes a branch, if one of its arms settles the test. */
static bool unfold_select(JumpThreader *threader, BlockId block)
{
    Function *function = threader->function;
    Value phi = tested_phi(function, block);
    for (uint32_t entry = 0; phi && entry < inst_at(function, phi)->operand_count; entry++) {
        Value select = operand(function, phi, entry);
        BlockId from = phi_blocks(function, phi).items[entry];
        if (opcode_of(function, select) != OP_SELECT || block_of(function, select) != from ||
            !has_one_use(function, select) || !jump_target(function, from) ||
            target_for_entry(threader->pass, block, phi, operand(function, select, 1)) ==
                target_for_entry(threader->pass, block, phi, operand(function, select, 2)) ||
            !can_copy(threader, block, threader->most_copied))
            continue;
        BlockId unfolded = add_forwarding_block(function, from, block, ".select.unfold");
        Value jump = terminator_of(function, from);
        Builder builder = plain_builder(function, jump);
        Value condition = freeze_if_needed(&builder, operand(function, select, 0));
        set_terminator(function, threader->pass->scratch, from, OP_BR, IDS(condition), IDS(unfolded, block));
        set_attachment(function, jump, ATTACH_PROF, attachment_of(function, select, ATTACH_PROF));
        set_operand(function, phi, phi_index(function, phi, unfolded, 0), operand(function, select, 1));
        set_operand(function, phi, entry, operand(function, select, 2));
        erase_inst(function, select);
        return true;
    }
    return false;
}

/* A branch on a phi of comparisons, or on the xor of a phi that is constant on an edge, is better made before the join.
 */
static bool copy_branch_into_predecessor(JumpThreader *threader, BlockId block)
{
    Function *function = threader->function;
    Value condition = branch_condition(function, terminator_of(function, block)), phi = condition;
    if (opcode_of(function, condition) == OP_XOR || opcode_of(function, condition) == OP_FREEZE)
        phi = operand(function, condition,
                      opcode_of(function, condition) == OP_XOR &&
                          opcode_of(function, operand(function, condition, 0)) != OP_PHI);
    if (opcode_of(function, phi) != OP_PHI || block_of(function, phi) != block ||
        predecessors_of(function, block).count < 2 || !can_copy(threader, block, threader->most_copied))
        return false;
    IdSpan targets = successors_of(function, block);
    for (uint32_t entry = 0; entry < inst_at(function, phi)->operand_count && !is_header(threader, targets.items[0]) &&
                             !is_header(threader, targets.items[1]);
         entry++) {
        BlockId from = phi_blocks(function, phi).items[entry];
        if (opcode_of(function, condition) == OP_XOR
                ? is_constant(operand(function, phi, entry)) && can_redirect_from(function, from)
                : jump_target(function, from) != NO_BLOCK) {
            copy_for(threader, IDS(from), block, NO_BLOCK);
            return true;
        }
    }
    return false;
}

/* The subject is `constant` at the end of its block, so in all that is sure to get there or comes after. */
static void spread_known_subject(JumpThreader *threader, Value subject, Value constant)
{
    Function *function = threader->function;
    BlockId block = block_of(function, subject);
    for_each_use (use, function, subject)
        if (block_of(function, user_of(function, use)) != block)
            set_use(function, use, constant);
    uint32_t steps = work_limit(function->module, MOST_EXPRESSION_STEPS);
    for (Value inst = previous_inst(function, terminator_of(function, block));
         inst != subject && steps-- > 0 && always_continues(function, inst); inst = previous_inst(function, inst)) {

        for (uint32_t index; (index = span_find(operands_of(function, inst), subject)) != NOT_FOUND;)
            set_operand(function, inst, index, constant);
        if (intrinsic_of(function, inst) == INTRINSIC_ASSUME && is_trivially_dead(function, inst))
            erase_inst(function, inst);
    }
}

/* By the conditions that dominate it. */
static bool fold_settled_branch(JumpThreader *threader, BlockId block)
{
    Function *function = threader->function;
    Value terminator = terminator_of(function, block), subject = branch_subject(function, terminator);
    BlockId target = target_for(function, terminator, subject);
    if (target || is_constant(subject))
        return target && fold_branch(threader, block, target);
    if (opcode_of(function, terminator) == OP_INDIRECTBR) {
        Range chosen = opcode_of(function, subject) == OP_SELECT
                           ? range_at(&threader->ranges, operand(function, subject, 0), terminator)
                           : range_full(1);
        target = range_is_single(chosen)
                     ? target_for(function, terminator, operand(function, subject, chosen.first ? 1 : 2))
                     : NO_BLOCK;
        return target && fold_branch(threader, block, target);
    }
    /* In a pipeline, correlated-propagation comes next. */
    if (threader->pass->is_in_standard_pipeline || !range_width(function->module, type_of(function, subject)))
        return false;
    Range range = range_for_folding(&threader->ranges, subject, terminator, NO_BLOCK);
    if (!(target = target_in_range(function, terminator, range)))
        return false;
    if (range_is_single(range) && block_of(function, subject) == block && opcode_of(function, subject) != OP_PHI)
        spread_known_subject(threader, subject,
                             int_constant(function->module, type_of(function, subject), range.first));
    return fold_branch(threader, block, target);
}

static bool thread_block(JumpThreader *threader, BlockId block)
{
    Function *function = threader->function;
    Value terminator = terminator_of(function, block), subject = branch_subject(function, terminator);
    uint32_t edge_count = predecessors_of(function, block).count;
    if (!subject || (edge_count == 0 && block != function->entry) || is_wide(function, block) ||
        targets_of(function, terminator).count > WIDEST_BLOCK || has_wide_successor(function, block))
        return false;
    if (fold_settled_branch(threader, block))
        return true;
    if (edge_count == 0)
        return false;
    return thread_predecessors(threader, block) || thread_through_two_blocks(threader, block) ||
           unfold_select(threader, block) || copy_branch_into_predecessor(threader, block);
}

static bool thread_round(JumpThreader *threader)
{
    Function *function = threader->function;
    const DominatorTree *dominators = get_dominators(threader->pass->analyses);
    threader->ranges = start_value_ranges(function, dominators, threader->pass->scratch);
    if (threader->pass->is_in_standard_pipeline)
        threader->ranges.most_depth = QUICK_RANGE_DEPTH;
    threader->headers = bitset_new(threader->pass->scratch, function->block_count);
    for_each (block, &dominators->order) {
        IdSpan successors = successors_of(function, *block);
        for_each (successor, &successors)
            if (dominators->nodes[*successor].order_index <= dominators->nodes[*block].order_index)
                bitset_add(&threader->headers, *successor);
    }
    bool changed = false;
    for_each (block, &dominators->order)
        for (uint32_t attempts = MOST_ATTEMPTS; attempts > 0 && thread_block(threader, *block); attempts--)
            changed = true;
    return changed;
}

bool run_jump_threading(Pass *pass)
{
    Function *function = pass->function;
    if (function->entry == function->last_block || pass->module->target->has_divergent_branches)
        return false;
    JumpThreader threader = {
        .pass = pass,
        .function = function,
        .threader = start_threader(pass),
        .most_copied = (uint32_t)pass_setting(pass, "jump-threading-threshold",
                                              size_priority(pass) == 2 ? MOST_COPIED_FOR_SIZE : MOST_COPIED),

        .budget = BASE_GROWTH + function->inst_count,
    };
    if (pass->is_in_standard_pipeline) {
        if (!thread_round(&threader))
            return false;
        remove_unreachable_blocks(function, pass->scratch);
        return true;
    }
    bool changed = tidy_blocks(pass);
    for (uint32_t rounds = MOST_ROUNDS; rounds > 0 && thread_round(&threader); rounds--) {
        tidy_blocks(pass);
        changed = true;
    }
    return changed;
}
