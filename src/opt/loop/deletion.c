/* loop-deletion: removes loops that end and leave no trace, loops that are never entered, and back edges that are
 * never taken. */
#include "ir/cfg.h"
#include "opt/loop/loop_pass.h"
#include "opt/simplify/simplify.h"

enum { MAX_EVALUATED_OPERANDS = 3 };

static bool is_never_entered(const LoopVisit *loop)
{
    const Function *function = loop->function;
    IdSpan predecessors = predecessors_of(function, loop->preheader);
    for_each (block, &predecessors) {
        Value branch = terminator_of(function, *block), condition = branch_condition(function, branch);
        if ((condition != TRUE_VALUE && condition != FALSE_VALUE) ||
            targets_of(function, branch).items[condition == FALSE_VALUE] == loop->preheader)
            return false;
    }
    return predecessors.count != 0;
}

/* Whether each phi of the exit gets one value from the loop, which can be computed before it. */
static bool has_invariant_results(LoopVisit *loop, BlockId exit, bool *changed)
{
    Function *function = loop->function;
    for_each_phi (phi, function, exit) {
        for (uint32_t i = 1; i < inst_at(function, phi)->operand_count; i++)
            if (operand(function, phi, i) != operand(function, phi, 0))
                return false;
        if (!make_invariant(loop, operand(function, phi, 0), changed))
            return false;
    }
    return true;
}

static void delete_loop(LoopVisit *loop, bool has_results)
{
    Function *function = loop->function;
    if (loop->exit_blocks.count == 0) {
        truncate_to_unreachable(function, preheader_end(loop));
        erase_loop(loop);
        return;
    }
    BlockId exit = loop->exit_blocks.items[0];
    for_each_phi (phi, function, exit)
        replace_and_erase(function, phi,
                          has_results ? operand(function, phi, 0)
                                      : poison_constant(loop->module, type_of(function, phi)));
    set_target(function, preheader_end(loop), 0, exit);
    erase_loop(loop);
}

static void break_backedge(LoopVisit *loop)
{
    Function *function = loop->function;
    ExitBranch exit;
    if (match_exit_branch(loop, loop->latch, &exit)) {
        set_attachment(function, exit.branch, ATTACH_LOOP, NO_METADATA);
        fold_to_jump(function, loop->latch, exit.outside);
    } else {
        IdSpan successors = successors_of(function, loop->latch);
        BlockId last = successors.count == 1 ? loop->latch
                                             : split_edge(function, loop->latch, span_find(successors, loop->header));
        truncate_to_unreachable(function, terminator_of(function, last));
    }
    for_each_phi (phi, function, loop->header)
        replace_and_erase(function, phi, operand(function, phi, 0));
    erase_lone_exit_phis(loop);
}

/* ---- The first iteration, run on whatever is known of it ---- */

typedef struct {
    LoopVisit *loop;
    Map values;     /* What each instruction is, where that is simpler than the instruction. */
    Map live_edges; /* By their two ends. */
} FirstIteration;

static Value first_value(const FirstIteration *first, Value value)
{
    Value known = map_get(&first->values, value);
    return known ? known : value;
}

static bool is_live_edge(const FirstIteration *first, BlockId from, BlockId to)
{
    return map_get(&first->live_edges, key_pair(from, to));
}

static Value first_value_of_phi(const FirstIteration *first, Value phi)
{
    const Function *function = first->loop->function;
    Value common = NO_VALUE;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++) {
        Value value = first_value(first, operand(function, phi, i));
        if (!is_live_edge(first, phi_blocks(function, phi).items[i], block_of(function, phi)))
            continue;
        if (common && common != value)
            return NO_VALUE;
        common = value;
    }
    return common;
}

static Value first_value_of(const FirstIteration *first, Value value)
{
    const Inst *inst = inst_at(first->loop->function, value);
    if (inst->opcode == OP_PHI)
        return first_value_of_phi(first, value);
    Value operands[MAX_EVALUATED_OPERANDS];
    if (!opcode_has(inst->opcode, TRAIT_PURE) || inst->opcode == OP_FREEZE ||
        inst->operand_count > MAX_EVALUATED_OPERANDS)
        return NO_VALUE;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        operands[i] = first_value(first, operand(first->loop->function, value, i));
    return simplify_operation(first->loop->pass, *inst, (IdSpan){operands, inst->operand_count});
}

static void run_block(FirstIteration *first, BlockId block)
{
    LoopVisit *loop = first->loop;
    const Function *function = loop->function;
    if (loop_of(loop->forest, block) == loop->id)
        for_each_inst (inst, function, block)
            map_put(loop->arena, &first->values, inst, first_value_of(first, inst));
    Value terminator = terminator_of(function, block);
    bool chooses = opcode_of(function, terminator) == OP_SWITCH || branch_condition(function, terminator);
    BlockId taken =
        chooses ? taken_target(function, terminator, first_value(first, operand(function, terminator, 0))) : NO_BLOCK;
    IdSpan successors = successors_of(function, block);
    for_each (successor, &successors)
        if (!taken || *successor == taken)
            map_put(loop->arena, &first->live_edges, key_pair(block, *successor), true);
}

static bool leaves_in_first_iteration(LoopVisit *loop)
{
    if (loop->forest->has_irreducible_cycle)
        return false;
    FirstIteration first = {.loop = loop};
    map_put(loop->arena, &first.live_edges, key_pair(loop->preheader, loop->header), true);
    for_each (block, &loop->blocks) {
        IdSpan predecessors = predecessors_of(loop->function, *block);
        bool is_live = false;
        for_each (from, &predecessors)
            is_live |= is_live_edge(&first, *from, *block);
        if (is_live)
            run_block(&first, *block);
    }
    return !is_live_edge(&first, loop->latch, loop->header);
}

/* ---- The pass ---- */

/* In a pipeline, indvars has counted the loop and left a constant to show for it. */
static bool never_repeats(LoopVisit *loop)
{
    bool is_worth_counting = !loop->pass->is_in_standard_pipeline;
    for_each (exiting, &loop->exiting)
        is_worth_counting |= is_constant(branch_condition(loop->function, terminator_of(loop->function, *exiting)));
    return is_worth_counting && (exit_counts(loop->evolution, loop->id)->max == 0 || leaves_in_first_iteration(loop));
}

/* Spares most loops the rest. */
static bool hands_on_a_counter(LoopVisit *loop)
{
    for_each_phi (phi, loop->function, loop->header) {
        Value next = value_on_backedge(loop, phi);
        if (is_used_after_loop(loop, phi) ||
            (is_defined_in_loop(loop, next) && span_contains(operands_of(loop->function, next), phi) &&
             is_used_after_loop(loop, next)))
            return true;
    }
    return false;
}

static bool has_plain_exit(const LoopVisit *loop)
{
    return loop->exit_blocks.count == 0 || (loop->exit_blocks.count == 1 && loop->has_dedicated_exits &&
                                            !is_pad_block(loop->function, loop->exit_blocks.items[0]));
}

static LoopChange delete_if_dead(LoopVisit *loop)
{
    bool changed = false;
    if (has_plain_exit(loop) && is_never_entered(loop) && !leaks_token(loop)) {
        delete_loop(loop, false);
        return LOOP_RESHAPED;
    }
    if (has_plain_exit(loop) && has_no_effects(loop) && !hands_on_a_counter(loop) && always_ends(loop) &&
        !leaks_token(loop)) {
        changed = close_loop(loop);
        if (loop->exit_blocks.count == 0 || has_invariant_results(loop, loop->exit_blocks.items[0], &changed)) {
            Builder builder = plain_builder(loop->function, preheader_end(loop));
            redeclare_scopes(loop, &builder);
            delete_loop(loop, true);
            return LOOP_RESHAPED;
        }
    }
    if (never_repeats(loop) && can_split_edge(loop->function, loop->latch, loop->header)) {
        break_backedge(loop);
        return LOOP_RESHAPED;
    }
    return changed ? LOOP_EDITED : LOOP_UNCHANGED;
}

bool run_loop_deletion(Pass *pass)
{
    return visit_loops(pass, ALL_LOOPS, delete_if_dead, NULL);
}
