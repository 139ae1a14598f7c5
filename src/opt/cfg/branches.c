/* Branches whose outcome is known, on all edges or on some, and pairs of branches that can be one. */

#include "analysis/known_bits.h"
#include "analysis/loop_hints.h"
#include "analysis/range_rules.h"
#include "ir/branch_weights.h"
#include "ir/debug_values.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

enum { MOST_EARLIER_BRANCHES = 2, MOST_COPIED_COST = 10, MOST_PREDECESSORS = 8, MOST_SELECTS = 2, MOST_MOVED = 6 };

/* For a test of equality with a constant, in an arm of a switch on the same value. */
static Truth implied_by_case(CfgSimplifier *cfg, BlockId block, Value test)
{
    const Function *function = cfg->function;
    BlockId from = only_predecessor(function, block);
    Value earlier = from ? terminator_of(function, from) : NO_VALUE;
    if (opcode_of(function, earlier) != OP_SWITCH || opcode_of(function, test) != OP_ICMP ||
        operand(function, test, 0) != operand(function, earlier, 0) ||
        !is_equality_predicate(inst_at(function, test)->predicate) ||
        !can_spend(cfg, targets_of(function, earlier).count))
        return UNDECIDED;
    BlockId target = target_for(function, earlier, operand(function, test, 1));
    if (!target ||
        (target == block && (!single_predecessor(function, block) || targets_of(function, earlier).items[0] == block)))
        return UNDECIDED;
    return truth_from((target == block) == (inst_at(function, test)->predicate == ICMP_EQ));
}

/* From the branches on the only way to the block. */
static Truth implied_on_the_way(const CfgSimplifier *cfg, BlockId block, Value condition)
{
    const Function *function = cfg->function;
    for (uint32_t steps = work_limit(function->module, MOST_EARLIER_BRANCHES); steps > 0; steps--) {
        BlockId from = single_predecessor(function, block);
        if (!from)
            break;
        Value earlier = branch_condition(function, terminator_of(function, from));
        /* In a pipeline the simplifier draws the harder conclusions. */
        bool is_related = cfg->pass->is_in_standard_pipeline
                              ? earlier == condition
                              : earlier && (opcode_of(function, condition) != OP_ICMP ||
                                            may_bear_on(function, earlier, operand(function, condition, 0),
                                                        operand(function, condition, 1)));
        Truth truth = is_related ? implied_condition(anywhere_in(function), earlier,
                                                     successors_of(function, from).items[0] == block, condition)
                                 : UNDECIDED;
        if (truth != UNDECIDED)
            return truth;
        block = from;
    }
    return UNDECIDED;
}

bool fold_known_branch(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block), subject = branch_subject(function, terminator);
    bool is_undefined = is_undef_or_poison(cfg->module, subject);
    BlockId target = is_undefined           ? target_for_undefined(function, terminator)
                     : is_constant(subject) ? target_for(function, terminator, subject)
                                            : NO_BLOCK;
    if (is_undefined && !target && can_edit_edges_from(cfg, block)) {
        revisit_successors(cfg, block);
        set_terminator(function, cfg->scratch, block, OP_UNREACHABLE, NO_IDS, NO_IDS);
        return true;
    }
    if (!target && opcode_of(function, terminator) == OP_BR) {
        IdSpan targets = targets_of(function, terminator);
        Truth truth = targets.items[0] == targets.items[1] ? KNOWN_TRUE : implied_on_the_way(cfg, block, subject);
        if (truth == UNDECIDED)
            truth = implied_by_case(cfg, block, subject);
        target = truth == UNDECIDED ? NO_BLOCK : targets.items[truth == KNOWN_FALSE];
    }
    if (!target || !can_edit_edges_from(cfg, block))
        return false;
    jump_to(cfg, block, target);
    return true;
}

bool branch_on_select_condition(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block), select = branch_subject(function, terminator);
    if (opcode_of(function, select) != OP_SELECT)
        return false;
    BlockId if_true = target_for(function, terminator, operand(function, select, 1));
    BlockId if_false = target_for(function, terminator, operand(function, select, 2));
    if (!if_true || !if_false)
        return false;
    MetadataId weights = attachment_of(function, select, ATTACH_PROF);
    /* Were the condition undef, the choice of target would be too, which is undefined already. */
    Value condition = operand(function, select, 0);
    revisit_successors(cfg, block);
    if (if_true == if_false)
        set_jump(function, cfg->scratch, block, if_true);
    else
        set_terminator(function, cfg->scratch, block, OP_BR, IDS(condition), IDS(if_true, if_false));
    set_attachment(function, terminator, ATTACH_PROF, if_true == if_false ? NO_METADATA : weights);
    return true;
}

bool prune_indirect_branch(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    IdSpan targets = targets_of(function, terminator);
    IdVec kept = {0};
    cfg->epoch++;
    for_each (target, &targets)
        if (block_at(function, *target)->address_label && mark_block(cfg, *target))
            vec_push(cfg->scratch, &kept, *target);
    if (kept.count == targets.count && kept.count > 1)
        return false;
    revisit_successors(cfg, block);
    Opcode opcode = kept.count > 1 ? OP_INDIRECTBR : kept.count ? OP_BR : OP_UNREACHABLE;
    set_terminator(function, cfg->scratch, block, opcode, kept.count > 1 ? operands_of(function, terminator) : NO_IDS,
                   SPAN_OF(&kept));
    return true;
}

/* ---- Threading of small blocks ---- */

/* Whether the block's values are used only in it and on its edges, so that a copy needs no new phis. */
static bool is_self_contained(const Function *function, BlockId block)
{
    int64_t other_uses = 0;
    for_each_inst (inst, function, block) {
        other_uses += use_count(function, inst);
        IdSpan operands = opcode_of(function, inst) == OP_PHI ? NO_IDS : operands_of(function, inst);
        for_each (value, &operands)
            other_uses -= block_of(function, *value) == block;
    }
    IdSpan successors = successors_of(function, block);
    for_each (successor, &successors)
        for_each_phi (phi, function, *successor)
            other_uses -= block_of(function, phi_value_from(function, phi, block)) == block;
    return other_uses == 0;
}

static Value condition_from(const Function *function, Value condition, BlockId block, BlockId from)
{
    if (block_of(function, condition) == block)
        return value_on_edge(function, condition, block, from);
    for (uint32_t steps = MOST_EARLIER_BRANCHES; from && steps > 0; steps--) {
        IdSpan targets = successors_of(function, from);
        if (branch_condition(function, terminator_of(function, from)) == condition &&
            targets.items[0] != targets.items[1])
            return targets.items[0] == block ? TRUE_VALUE : FALSE_VALUE;
        block = from;
        from = single_predecessor(function, from);
    }
    return condition;
}

static void thread_and_revisit(CfgSimplifier *cfg, IdSpan predecessors, BlockId block, BlockId target)
{
    revisit_block(cfg, thread_edges(&cfg->threader, predecessors, block, target));
    for_each (from, &predecessors)
        revisit_block(cfg, *from);
    Value phi = tested_phi(cfg->function, block);
    BlockId last = phi && single_predecessor(cfg->function, block)
                       ? target_for_entry(cfg->pass, block, phi, operand(cfg->function, phi, 0))
                       : NO_BLOCK;
    if (last)
        jump_to(cfg, block, last);
    simplify_phis(cfg, block);
}

/* Such a loop header goes away. To thread any other would give its loop a second entry. */
static bool is_known_on_both_edges(const Function *function, BlockId block)
{
    Value condition = branch_condition(function, terminator_of(function, block));
    return block_of(function, condition) == block && inst_at(function, condition)->operand_count == 2 &&
           is_constant(operand(function, condition, 0)) && is_constant(operand(function, condition, 1));
}

bool thread_known_predecessors(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value branch = terminator_of(function, block), condition = branch_condition(function, branch);
    IdSpan predecessors = predecessors_of(function, block);
    bool may_be_known = block_of(function, condition) == block
                            ? opcode_of(function, condition) == OP_PHI
                            : is_local(condition) && use_count(function, condition) > 1;
    if (!may_be_known || predecessors.count < 2 ||
        (block_state(cfg, block)->is_loop_header && !is_known_on_both_edges(function, block)) ||
        !can_spend(cfg, (uint64_t)predecessors.count * predecessors.count / 8))
        return false;

    IdVec known = {0};
    BlockId target = NO_BLOCK;
    for_each (from, &predecessors) {
        BlockId taken = target_for(function, branch, condition_from(function, condition, block, *from));
        if (!taken || taken == block || (target && taken != target) || !can_redirect_from(function, *from))
            continue;
        target = taken;
        vec_push(cfg->scratch, &known, *from);
    }
    if (!target || !can_edit_edges_into(cfg, block) || !can_edit_edges_from(cfg, block))
        return false;
    if (known.count == predecessors.count) {
        jump_to(cfg, block, target);
        return true;
    }
    if (cost_of_copy(function, block, MOST_COPIED_COST) == CANNOT_COPY || !is_self_contained(function, block))
        return false;
    thread_and_revisit(cfg, SPAN_OF(&known), block, target);
    return true;
}

/* Front ends leave a scope through one block that then goes by a phi of constants. Its ways are parted at once, before
 * the inliner counts that code or its diamonds become selects. */
bool thread_scope_exit(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value phi = cfg->pass->is_in_standard_pipeline ? tested_phi(function, block) : NO_VALUE;
    if (!phi || single_predecessor(function, block) || block_state(cfg, block)->is_loop_header ||
        !can_join_values(&cfg->threader) || !can_edit_edges_into(cfg, block) ||
        cost_of_copy(function, block, 1) == CANNOT_COPY ||
        !can_spend(cfg, (uint64_t)inst_at(function, phi)->operand_count * successors_of(function, block).count))
        return false;
    IdVec known = {0};
    BlockId target = NO_BLOCK, only_target = NO_BLOCK;
    bool all_agree = true;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++) {
        BlockId from = phi_blocks(function, phi).items[i],
                taken = target_for_entry(cfg->pass, block, phi, operand(function, phi, i));
        all_agree &= taken && (i == 0 || taken == only_target);
        only_target = taken;
        if (taken && (!target || taken == target) && !block_state(cfg, taken)->is_loop_header &&
            can_redirect_from(function, from)) {
            target = taken;
            vec_push(cfg->scratch, &known, from);
        }
    }
    if (!(target || (all_agree && only_target)) || !can_edit_edges_from(cfg, block))
        return false;
    if (all_agree)
        jump_to(cfg, block, only_target);
    else
        thread_and_revisit(cfg, SPAN_OF(&known), block, target);
    return true;
}

/* ---- `if (a) if (b) x` becomes `if (a && b) x` ---- */

typedef struct {
    BlockId first, second, common, other;
    uint32_t first_side, second_side; /* The index of `common` among each block's successors. */
} BranchPair;

/* The cost of running all of the block early, its condition aside; CANNOT_COPY if that is unsafe. */
static uint32_t bonus_cost(const Function *function, BlockId block)
{
    Value branch = terminator_of(function, block), condition = branch_condition(function, branch);
    uint32_t cost = 0, count = 0;
    for (Value inst = block_at(function, block)->first; inst != branch; inst = next_inst(function, inst)) {
        if (++count > MOST_MOVED || !can_run_early(function, inst))
            return CANNOT_COPY;
        cost += speculation_cost(function, inst) - (inst == condition && speculation_cost(function, inst));
    }
    return cost;
}

static bool match_branch_pair(const Function *function, BlockId first, BlockId second, BranchPair *pair)
{
    if (first == second || !branch_condition(function, terminator_of(function, first)))
        return false;
    IdSpan early = successors_of(function, first), late = successors_of(function, second);
    uint32_t first_side = early.items[0] == second, second_side = span_find(late, early.items[first_side]);
    if (second_side == NOT_FOUND || span_contains(late, second))
        return false;
    *pair = (BranchPair){first, second, late.items[second_side], late.items[!second_side], first_side, second_side};
    return !is_nearly_always_taken(function, terminator_of(function, first), first_side);
}

static uint32_t count_selects(const Function *function, const BranchPair *pair)
{
    uint32_t count = 0;
    for_each_phi (phi, function, pair->common)
        count += phi_value_from(function, phi, pair->first) != phi_value_from(function, phi, pair->second);
    return count;
}

static void merge_weights(CfgSimplifier *cfg, const BranchPair *pair, double merged[2])
{
    double early[2], late[2];
    bool has_weights = read_branch_weights(cfg->function, terminator_of(cfg->function, pair->first), early, 2);
    has_weights |= read_branch_weights(cfg->function, terminator_of(cfg->function, pair->second), late, 2);
    double onward = early[!pair->first_side];
    merged[pair->second_side] =
        has_weights ? early[pair->first_side] * (late[0] + late[1]) + onward * late[pair->second_side] : 0;
    merged[!pair->second_side] = has_weights ? onward * late[!pair->second_side] : 0;
}

/* Moves the second block's instructions up if the first is its only predecessor, and otherwise copies them. */
static void run_early(CfgSimplifier *cfg, const BranchPair *pair)
{
    Function *function = cfg->function;
    Value early = terminator_of(function, pair->first), late = terminator_of(function, pair->second);
    cloner_reset(&cfg->threader.cloner);
    for_each_inst_safe (inst, function, pair->second) {
        if (inst == late)
            break;
        Value moved = inst, first_new = function->value_count;
        if (single_predecessor(function, pair->second))
            move_before(function, inst, early);
        else if ((moved = clone_inst(&cfg->threader.cloner, inst, pair->first, early)) < first_new ||
                 is_constant(moved))
            continue;
        prepare_to_speculate(function, moved);
    }
}

/* The condition that leads where the second branch's does. */
static Value join_conditions(Function *function, const BranchPair *pair, Value second)
{
    Builder builder = plain_builder(function, terminator_of(function, pair->first));
    Value first = branch_condition(function, builder.before);
    uint32_t side = pair->first_side;
    if (side != pair->second_side && first != second && is_compare_opcode(opcode_of(function, first)) &&
        has_one_use(function, first)) {
        inst_at(function, first)->predicate = inverse_predicate(inst_at(function, first)->predicate);
        hide_from_records(function, first);
        side = !side;
    }
    if (side == pair->second_side && implies_poison(anywhere_in(function), second, first))
        return build_binary(&builder, side ? OP_AND : OP_OR, 0, first, second);
    /* A select keeps the second condition's poison from the paths that did not test it. */
    Value arms[2] = {second, second};
    arms[side] = pair->second_side ? FALSE_VALUE : TRUE_VALUE;
    return build_select(&builder, first, arms[0], arms[1]);
}

static void merge_branch_pair(CfgSimplifier *cfg, const BranchPair *pair)
{
    Function *function = cfg->function;
    const Cloner *cloner = &cfg->threader.cloner;
    Value early = terminator_of(function, pair->first), late = terminator_of(function, pair->second);
    run_early(cfg, pair);
    clone_phi_edge(cloner, pair->other, pair->second, pair->first);
    for_each_phi (phi, function, pair->common) {
        Value values[2];
        uint32_t entry = phi_index(function, phi, pair->first, 0);
        values[pair->first_side] = operand(function, phi, entry);
        values[!pair->first_side] = cloned_value(cloner, phi_value_from(function, phi, pair->second));
        set_operand(function, phi, entry, select_by_branch(cfg, early, values[0], values[1], "mux"));
    }

    double weights[2];
    merge_weights(cfg, pair, weights);
    Value both = join_conditions(function, pair, cloned_value(cloner, branch_condition(function, late)));
    set_terminator(function, cfg->scratch, pair->first, OP_BR, IDS(with_name(cfg, both, "or.cond")),
                   successors_of(function, pair->second));
    if (weights[0] + weights[1] > 0)
        set_branch_weights(function, cfg->scratch, early, weights, 2);
    offer_loop_hints(function, early, attachment_of(function, late, ATTACH_LOOP));
    revisit_block(cfg, pair->first);
    if (predecessors_of(function, pair->second).count == 0)
        erase_unreached_block(cfg, pair->second);
}

bool merge_into_earlier_branch(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    IdSpan predecessors = predecessors_of(function, block);
    if (!cfg->options.speculates || predecessors.count > MOST_PREDECESSORS || has_phis(function, block))
        return false;
    BranchPair pair = {0}, candidate;
    uint32_t pair_count = 0;
    bool is_bare = block_at(function, block)->first == terminator_of(function, block);
    for_each (from, &predecessors)
        if (match_branch_pair(function, *from, block, &candidate) && can_edit_edges_into(cfg, candidate.common) &&
            count_selects(function, &candidate) <= (is_bare ? MOST_SELECTS : 0)) {
            pair = candidate;
            pair_count++;
        }
    if (!pair_count || (uint64_t)bonus_cost(function, block) * pair_count > cfg->options.bonus_instructions ||
        !can_edit_edges_into(cfg, pair.other))
        return false;
    if (predecessors.count > 1 && !is_self_contained(function, block))
        return false;
    /* A chain of equalities is better off as a switch, which the first block will make of it. */
    Value subject = cases_subject(function, terminator_of(function, block));
    if (subject && subject == cases_subject(function, terminator_of(function, pair.first)) &&
        absorb_later_comparisons(cfg, pair.first)) {
        revisit_block(cfg, pair.first);
        if (predecessors_of(function, block).count == 0)
            erase_unreached_block(cfg, block);
        return true;
    }
    merge_branch_pair(cfg, &pair);
    return true;
}

/* `a ? (b ? x : y) : (b ? y : x)` becomes `a ^ b ? y : x`. */
bool merge_mirrored_branches(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value branch = terminator_of(function, block);
    IdSpan arms = targets_of(function, branch);
    Value left = block_at(function, arms.items[0])->first, right = block_at(function, arms.items[1])->first;
    Value inner = branch_condition(function, left);
    if (!inner || inner != branch_condition(function, right))
        return false;
    BlockId x = targets_of(function, left).items[0], y = targets_of(function, left).items[1];
    if (targets_of(function, right).items[0] != y || targets_of(function, right).items[1] != x ||
        has_phis(function, x) || has_phis(function, y) || span_contains(arms, x) || span_contains(arms, y) ||
        !can_edit_edges_from(cfg, block))
        return false;
    double outer[2], on_left[2], on_right[2];
    bool has_weights = read_branch_weights(function, branch, outer, 2);
    has_weights |= read_branch_weights(function, left, on_left, 2);
    has_weights |= read_branch_weights(function, right, on_right, 2);
    Builder builder = plain_builder(function, branch);
    Value differ = build_binary(&builder, OP_XOR, 0, branch_condition(function, branch), inner);
    revisit_successors(cfg, block);
    set_terminator(function, cfg->scratch, block, OP_BR, IDS(differ), IDS(y, x));
    if (has_weights) {
        double to_left = outer[0] * (on_right[0] + on_right[1]), to_right = outer[1] * (on_left[0] + on_left[1]);
        double weights[] = {to_left * on_left[1] + to_right * on_right[0],
                            to_left * on_left[0] + to_right * on_right[1]};
        set_branch_weights(function, cfg->scratch, branch, weights, 2);
    }
    return true;
}
