/* simple-loop-unswitch. This file has the trivial kind, which copies nothing: an exit on an invariant condition that
 * the loop reaches before it has had any effect can be tested once, before the loop. */
#include "opt/loop/unswitch.h"
#include "analysis/effects.h"
#include "analysis/target.h"
#include "analysis/uniformity.h"
#include "ir/branch_weights.h"
#include "ir/cfg.h"
#include "ir/match.h"

enum { MAX_CONDITION_PARTS = 16, MAX_HOISTED_EXITS = 16, MAX_HOISTED_CASES = 64, BASE_COPY_BUDGET = 400 };

/* ---- Shared ---- */

bool find_invariant_parts(LoopVisit *loop, Value condition, InvariantParts *parts)
{
    const Function *function = loop->function;
    Value pending[MAX_CONDITION_PARTS + 1] = {condition}, left, right;
    while (opcode_of(function, pending[0]) == OP_SELECT && operand(function, pending[0], 1) == TRUE_VALUE &&
           operand(function, pending[0], 2) == FALSE_VALUE && is_defined_in_loop(loop, pending[0]))
        pending[0] = operand(function, pending[0], 0);
    *parts = (InvariantParts){.opcode = match_logic(function, pending[0], &left, &right)};
    for (uint32_t i = 0, count = 1; i < count && parts->opcode != OP_ERASED; i++) {
        if (is_constant(pending[i]))
            continue;
        if (!is_defined_in_loop(loop, pending[i])) {
            vec_push(loop->arena, &parts->leaves, pending[i]);
        } else if (count < MAX_CONDITION_PARTS && match_logic(function, pending[i], &left, &right) == parts->opcode) {
            pending[count++] = left;
            pending[count++] = right;
        }
    }
    return parts->leaves.count != 0;
}

Value join_invariant_parts(LoopVisit *loop, const InvariantParts *parts)
{
    Builder builder = plain_builder(loop->function, preheader_end(loop));
    Value joined = NO_VALUE;
    for_each (leaf, &parts->leaves) {
        Value part = freeze_if_needed(&builder, *leaf);
        joined = joined ? build_binary(&builder, parts->opcode, 0, joined, part) : part;
    }
    return joined;
}

/* The value's own list of uses may run through many other loops. */
void replace_in_blocks(Function *function, IdSpan blocks, Value value, Value replacement)
{
    for_each (block, &blocks)
        for_each_inst (inst, function, *block)
            for (uint32_t i = 0; i < inst_at(function, inst)->operand_count; i++)
                if (operand(function, inst, i) == value && opcode_of(function, inst) != OP_PHI)
                    set_operand(function, inst, i, replacement);
}

void remove_switch_case(LoopVisit *loop, Value terminator, uint32_t index)
{
    Function *function = loop->function;
    uint32_t last = targets_of(function, terminator).count - 1;
    Value *values = (Value *)span_copy(loop->arena, operands_of(function, terminator)).items;
    BlockId *targets = (BlockId *)span_copy(loop->arena, targets_of(function, terminator)).items;
    double *weights = arena_array(loop->arena, last + 1, sizeof *weights);
    bool has_weights = read_branch_weights(function, terminator, weights, last + 1);
    remove_phi_edge(function, block_of(function, terminator), targets[index]);
    values[index] = index ? values[last] : values[0];
    targets[index] = targets[last];
    weights[index] = weights[last];
    set_operands(function, terminator, (IdSpan){values, last}, (IdSpan){targets, last});
    set_branch_weights(function, loop->arena, terminator, weights, has_weights ? last : 0);
}

/* ---- Exits that can be taken before the loop ---- */

typedef struct {
    LoopVisit *loop;
    bool is_closed, changed;
} Hoister;

static bool can_take_exit_early(Hoister *hoister, BlockId from, BlockId exit)
{
    LoopVisit *loop = hoister->loop;
    if (is_in_loop(loop, exit) || (!hoister->is_closed && leaks_token(loop)))
        return false;
    if (!hoister->is_closed)
        hoister->changed |= close_loop(loop);
    hoister->is_closed = true;
    for_each_phi (phi, loop->function, exit)
        if (!value_in_first_iteration(loop, phi_value_from(loop->function, phi, from)))
            return false;
    return true;
}

static void add_early_entries(LoopVisit *loop, BlockId from, BlockId exit)
{
    for_each_phi (phi, loop->function, exit) {
        Value value = value_in_first_iteration(loop, phi_value_from(loop->function, phi, from));
        add_phi_entry(loop->function, phi, value, loop->preheader);
    }
}

/* Gives the loop a new preheader, and a builder at the end of the old one, which has no terminator. */
static Builder open_preheader(LoopVisit *loop, Value located_like)
{
    Function *function = loop->function;
    Builder builder = {function, loop->preheader, .location = location_of(function, located_like)};
    StringId name = derived_name(loop->module, block_at(function, loop->preheader)->name, ".split");
    loop->preheader = split_block_before(function, preheader_end(loop), name);
    erase_inst(function, terminator_of(function, builder.block));
    return builder;
}

static bool hoist_branch(Hoister *hoister, BlockId block)
{
    LoopVisit *loop = hoister->loop;
    Function *function = loop->function;
    ExitBranch exit;
    if (!match_exit_branch(loop, block, &exit))
        return false;
    bool is_whole = !is_defined_in_loop(loop, exit.condition);
    InvariantParts parts = {.leaves = {&exit.condition, 1, 1}};
    if ((!is_whole &&
         (!find_invariant_parts(loop, exit.condition, &parts) || (parts.opcode == OP_OR) != exit.leaves_if)) ||
        !can_take_exit_early(hoister, block, exit.outside))
        return false;

    Value condition = is_whole ? exit.condition : join_invariant_parts(loop, &parts);
    add_early_entries(loop, block, exit.outside);
    Builder builder = open_preheader(loop, exit.branch);
    Value guard = build_branch(&builder, condition, exit.leaves_if ? exit.outside : loop->preheader,
                               exit.leaves_if ? loop->preheader : exit.outside);
    if (is_whole) {
        set_attachment(function, guard, ATTACH_PROF, attachment_of(function, exit.branch, ATTACH_PROF));
        fold_to_jump(function, block, exit.inside);
    }
    for_each (leaf, &parts.leaves)
        replace_in_blocks(function, loop->blocks, *leaf, exit.leaves_if ? FALSE_VALUE : TRUE_VALUE);
    return true;
}

/* The switch before the loop has every case if the default leaves, and otherwise only the cases that do. */
static bool hoist_switch(Hoister *hoister, BlockId block, Value terminator)
{
    LoopVisit *loop = hoister->loop;
    Function *function = loop->function;
    uint32_t count = targets_of(function, terminator).count, leaving_count = 0;
    if (is_defined_in_loop(loop, operand(function, terminator, 0)) || count > MAX_HOISTED_CASES)
        return false;
    bool leaves[MAX_HOISTED_CASES];
    for (uint32_t i = 0; i < count; i++)
        leaving_count += leaves[i] = can_take_exit_early(hoister, block, targets_of(function, terminator).items[i]);
    if (leaving_count == 0)
        return false;

    for (uint32_t i = 0; i < count; i++)
        if (leaves[i])
            add_early_entries(loop, block, targets_of(function, terminator).items[i]);
    Builder builder = open_preheader(loop, terminator);
    IdVec values = {0}, targets = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || leaves[0] || leaves[i]) {
            vec_push(loop->arena, &values, operand(function, terminator, i));
            vec_push(loop->arena, &targets, leaves[i] ? targets_of(function, terminator).items[i] : loop->preheader);
        }
    }
    build(&builder, (Inst){.opcode = OP_SWITCH, .type = VOID_TYPE}, SPAN_OF(&values), SPAN_OF(&targets));
    for (uint32_t i = count; i-- > 0;)
        if (leaves[i])
            remove_switch_case(loop, terminator, i);

    IdSpan left = targets_of(function, terminator);
    uint32_t same = 0;
    for_each (target, &left)
        same += *target == left.items[0];
    if (same == left.count)
        fold_to_jump(function, block, left.items[0]);
    return true;
}

static bool has_effect(const Function *function, BlockId block)
{
    for_each_inst (inst, function, block)
        if (!is_terminator_opcode(opcode_of(function, inst)) &&
            (!is_removable(function, inst) || may_write_memory(function, inst)))
            return true;
    return false;
}

/* Returns whether an edge changed. */
static bool hoist_exits(Hoister *hoister)
{
    LoopVisit *loop = hoister->loop;
    Function *function = loop->function;
    uint32_t hoisted = 0, blocks_left = loop->blocks.count;
    for (BlockId block = loop->header; hoisted < work_limit(loop->module, MAX_HOISTED_EXITS) && blocks_left-- > 0;) {
        if (has_effect(function, block))
            break;
        Value terminator = terminator_of(function, block);
        if (!sure_successor(function, block) && inst_at(function, terminator)->operand_count != 0 &&
            !is_constant(operand(function, terminator, 0)))
            hoisted += opcode_of(function, terminator) == OP_SWITCH ? hoist_switch(hoister, block, terminator)
                                                                    : hoist_branch(hoister, block);
        block = sure_successor(function, block);
        if (!block || block == loop->header || loop_of(loop->forest, block) != loop->id)
            break;
    }
    if (hoisted)
        erase_lone_exit_phis(loop);
    return hoisted != 0;
}

LoopChange hoist_invariant_exits(LoopVisit *loop)
{
    Hoister hoister = {.loop = loop};
    return hoist_exits(&hoister) ? LOOP_RESHAPED : hoister.changed ? LOOP_EDITED : LOOP_UNCHANGED;
}

/* ---- The pass ---- */

static LoopChange unswitch(LoopVisit *loop)
{
    Unswitching *options = loop->state;
    LoopChange change = options->hoists ? hoist_invariant_exits(loop) : LOOP_UNCHANGED;
    if (change == LOOP_RESHAPED)
        return options->copies || !loop->pass->is_in_standard_pipeline ? LOOP_REVISIT : LOOP_RESHAPED;
    if (options->copies && unswitch_by_copying(loop))
        return LOOP_REVISIT;
    return change;
}

bool run_loop_unswitch(Pass *pass)
{
    Unswitching options = {
        .hoists = pass_setting(pass, "trivial", 1) &&
                  !(pass->module->target->has_divergent_branches &&
                    compute_uniformity(pass->analyses, pass->scratch).has_divergent_branch),
        .copies = (pass_setting(pass, "nontrivial", 0) || pass_setting(pass, "enable-nontrivial-unswitch", 0)) &&
                  size_priority(pass) == 0 && !pass->module->target->has_divergent_branches,
        .budget = BASE_COPY_BUDGET + pass->function->inst_count / 2,
        .aliases = start_loop_alias_analysis(pass),
    };
    return visit_loops(pass, ALL_LOOPS, unswitch, &options);
}
