/* `simplifycfg`: local rewrites of the control-flow graph, driven by a queue of blocks.
 *
 * The queue starts in reverse post-order, so that chains merge from their top and dead blocks go before their
 * successors are looked at. After that only the neighbours of a change are visited again. */
#include "opt/cfg/simplify_cfg.h"
#include "opt/cfg/simplifier.h"

enum {
    NARROW = 8, /* Up to this many edges cost nothing to edit. */
    BASE_BUDGET = 1 << 20,
    BUDGET_PER_INSTRUCTION = 128,
    CHANGES_PER_INSTRUCTION = 8, /* Rewrites can chase each other round a cycle of empty blocks. */
    MOST_ROUNDS = 8,
};

void revisit_block(CfgSimplifier *cfg, BlockId block)
{
    BlockState *state = block_state(cfg, block);
    if (!state->is_queued)
        vec_push(cfg->scratch, &cfg->queue, block);
    state->is_queued = true;
}

void revisit_successors(CfgSimplifier *cfg, BlockId block)
{
    IdSpan successors = successors_of(cfg->function, block);
    for_each (successor, &successors)
        revisit_block(cfg, *successor);
}

bool can_spend(CfgSimplifier *cfg, uint64_t steps)
{
    if (steps <= NARROW)
        return true;
    if (steps > cfg->budget)
        return false;
    cfg->budget -= steps;
    return true;
}

bool can_edit_edges_into(CfgSimplifier *cfg, BlockId block)
{
    uint32_t width = predecessors_of(cfg->function, block).count;
    if (width <= NARROW)
        return true;
    for_each_phi (phi, cfg->function, block)
        if (!can_spend(cfg, width))
            return false;
    return can_spend(cfg, width);
}

bool can_edit_edges_from(CfgSimplifier *cfg, BlockId block)
{
    IdSpan successors = successors_of(cfg->function, block);
    if (successors.count - 1 < 2)
        return can_edit_edges_into(cfg, successors.items[0]) &&
               can_edit_edges_into(cfg, successors.items[successors.count - 1]);
    if (!can_spend(cfg, successors.count))
        return false;
    cfg->epoch++;
    for_each (successor, &successors)
        if (mark_block(cfg, *successor) && !can_edit_edges_into(cfg, *successor))
            return false;
    return true;
}

void jump_to(CfgSimplifier *cfg, BlockId block, BlockId target)
{
    revisit_successors(cfg, block);
    set_jump(cfg->function, cfg->scratch, block, target);
}

void replace_cases(CfgSimplifier *cfg, BlockId block, const Cases *cases)
{
    revisit_successors(cfg, block);
    write_cases(cfg->function, cfg->scratch, block, cases);
}

void erase_unreached_block(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    revisit_successors(cfg, block);
    if (branch_subject(function, terminator_of(function, block)))
        set_terminator(function, cfg->scratch, block, OP_UNREACHABLE, NO_IDS, NO_IDS);
    for (uint32_t i = 0; i < successors_of(function, block).count; i++)
        remove_phi_edge(function, block, successors_of(function, block).items[i]);
    erase_block(function, block);
}

Value with_name(CfgSimplifier *cfg, Value value, const char *name)
{
    Function *function = cfg->function;
    if (function->names && is_instruction(function, value) && !use_count(function, value) && !name_of(function, value))
        set_name(function, value, intern_string(cfg->module, text_from(name)));
    return value;
}

Value select_by_branch(CfgSimplifier *cfg, Value branch, Value if_true, Value if_false, const char *name)
{
    Function *function = cfg->function;
    Value condition = branch_condition(function, branch);
    if (common_refinement(function, if_true, if_false))
        return common_refinement(function, if_true, if_false);
    if (if_true == TRUE_VALUE && if_false == FALSE_VALUE)
        return condition;
    Builder builder = plain_builder(function, branch);
    Value select = build_select(&builder, condition, if_true, if_false);
    uint64_t kept = ATTACHMENT_BIT(ATTACH_PROF) | ATTACHMENT_BIT(ATTACH_UNPREDICTABLE);
    if (attachments_of(function, branch))
        set_attachments(function, select, attachments_only(cfg->module, attachments_of(function, branch), kept));
    return name ? with_name(cfg, select, name) : select;
}

static bool merge_successor(CfgSimplifier *cfg, BlockId block)
{
    BlockId successor = jump_target(cfg->function, block);
    if (!successor || !can_merge_into_predecessor(cfg->function, successor) || !can_edit_edges_from(cfg, successor))
        return false;
    merge_into_predecessor(cfg->function, successor);
    return true;
}

static bool simplify_jump(CfgSimplifier *cfg, BlockId block)
{
    if (merge_successor(cfg, block))
        return true;
    switch (opcode_of(cfg->function, block_at(cfg->function, block)->first)) {
    case OP_BR:
    case OP_PHI: return bypass_empty_block(cfg, block);
    case OP_ICMP: return absorb_comparison_in_case(cfg, block);
    case OP_LANDINGPAD: return merge_landing_pads(cfg, block);
    default: return false;
    }
}

/* Most branches have nothing to gain, and the shape of the graph around them shows it at once. */
static bool simplify_branch(CfgSimplifier *cfg, BlockId block)
{
    const Function *function = cfg->function;
    if (fold_known_branch(cfg, block))
        return true;
    if (!cfg->options.merges_branches)
        return false;
    Value branch = block_at(function, block)->last;
    Opcode condition = opcode_of(function, operand(function, branch, 0));
    const Block *left = block_at(function, targets_of(function, branch).items[0]),
                *right = block_at(function, targets_of(function, branch).items[1]);
    bool is_join = predecessors_of(function, block).count > 1,
         has_two_arms = left->predecessor_count == 1 && right->predecessor_count == 1;
    bool has_shared_target = !has_two_arms,
         may_have_arm = left->predecessor_count == 1 || right->predecessor_count == 1;
    bool is_logic = condition == OP_AND || condition == OP_OR || condition == OP_SELECT,
         are_arms_bare = left->first == left->last && right->first == right->last;
    return (is_join && (thread_scope_exit(cfg, block) || thread_known_predecessors(cfg, block))) ||
           (has_shared_target && merge_into_earlier_branch(cfg, block)) ||
           (condition == OP_ICMP && absorb_later_comparisons(cfg, block)) ||
           (is_logic && switch_on_compared_value(cfg, block)) || (has_two_arms && hoist_common_code(cfg, block)) ||
           (may_have_arm && speculate_arms(cfg, block)) || (are_arms_bare && merge_mirrored_branches(cfg, block));
}

static bool simplify_switch(CfgSimplifier *cfg, BlockId block)
{
    if (!can_edit_edges_from(cfg, block))
        return false;
    return fold_known_branch(cfg, block) || thread_scope_exit(cfg, block) || remove_dead_cases(cfg, block) ||
           branch_on_select_condition(cfg, block) || absorb_later_comparisons(cfg, block) ||
           merge_equal_cases(cfg, block) || simplify_switch_subject(cfg, block) ||
           (cfg->options.makes_range_tests && switch_to_range_test(cfg, block)) || switch_to_values(cfg, block) ||
           (cfg->options.forwards_switch_subject && forward_switch_subject(cfg, block)) ||
           hoist_common_code(cfg, block);
}

static bool simplify_terminator(CfgSimplifier *cfg, BlockId block)
{
    const Inst *terminator = inst_at(cfg->function, block_at(cfg->function, block)->last);
    if (cfg->options.only_tidies)
        return jump_target(cfg->function, block) ? merge_successor(cfg, block) || bypass_empty_block(cfg, block)
                                                 : branch_subject(cfg->function, terminator_of(cfg->function, block)) &&
                                                       fold_known_branch(cfg, block);
    switch (terminator->opcode) {
    case OP_BR: return terminator->operand_count ? simplify_branch(cfg, block) : simplify_jump(cfg, block);
    case OP_SWITCH: return simplify_switch(cfg, block);
    case OP_INDIRECTBR:
        return can_edit_edges_from(cfg, block) && (fold_known_branch(cfg, block) || prune_indirect_branch(cfg, block) ||
                                                   branch_on_select_condition(cfg, block));
    case OP_UNREACHABLE: return simplify_unreachable(cfg, block);
    case OP_INVOKE: return simplify_invoke(cfg, block);
    case OP_RESUME: return simplify_resume(cfg, block);
    case OP_CATCHSWITCH: return remove_repeated_handlers(cfg, block);
    case OP_CLEANUPRET: return simplify_cleanup_return(cfg, block);
    default: return false;
    }
}

/* What depends on the edges into the block. */
static bool simplify_entry(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    uint32_t edge_count = predecessors_of(function, block).count;
    if (block == function->entry)
        return false;
    if (edge_count == 0 || single_predecessor(function, block) == block) {
        if (!can_edit_edges_from(cfg, block))
            return false;
        erase_unreached_block(cfg, block);
        return true;
    }
    if (has_phis(function, block) && can_edit_edges_into(cfg, block) &&
        (simplify_phis(cfg, block) || (!cfg->options.only_tidies && remove_edges_into_undefined_behaviour(cfg, block))))
        return true;
    if (edge_count == 1 && jump_target(function, single_predecessor(function, block)) &&
        !block_at(function, block)->address_label)
        revisit_block(cfg, single_predecessor(function, block));
    return edge_count > 1 && cfg->options.sinks && can_edit_edges_into(cfg, block) &&
           (sink_common_code(cfg, block) || merge_invokes(cfg, block));
}

static void revisit_neighbours(CfgSimplifier *cfg, BlockId block)
{
    IdSpan predecessors = predecessors_of(cfg->function, block);
    for (uint32_t i = 0; i < predecessors.count && i < NARROW; i++)
        revisit_block(cfg, predecessors.items[i]);
    revisit_successors(cfg, block);
}

static bool drain_queue(CfgSimplifier *cfg)
{
    Function *function = cfg->function;
    uint64_t changes = 0, most_changes = (uint64_t)function->inst_count * CHANGES_PER_INSTRUCTION;
    for (uint32_t next = 0; next < cfg->queue.count; next++) {
        BlockId block = cfg->queue.items[next];
        prefetch_blocks_after(function, SPAN_OF(&cfg->queue), next);
        uint64_t changes_before = changes;
        while (!block_at(function, block)->is_erased && changes < most_changes && simplify_entry(cfg, block))
            changes++;
        while (!block_at(function, block)->is_erased && changes < most_changes && simplify_terminator(cfg, block))
            changes++;
        if (changes != changes_before && !block_at(function, block)->is_erased)
            revisit_neighbours(cfg, block);
        block_state(cfg, block)->is_queued = false;
    }
    cfg->queue.count = 0;
    return changes != 0;
}

/* Queues the reachable blocks and finds the targets of back edges. Returns whether it erased any others. */
static bool start_round(CfgSimplifier *cfg)
{
    Function *function = cfg->function;
    IdSpan order = reverse_post_order(function, cfg->scratch);
    uint32_t block_count = 0;
    for_each_block (block, function)
        block_count++;
    bool changed = block_count != order.count && remove_unreachable_blocks(function, cfg->scratch);

    cfg->blocks.count = cfg->queue.count = 0;
    vec_cover(cfg->scratch, &cfg->blocks, function->block_count);
    vec_reserve(cfg->scratch, &cfg->queue, 2 * order.count);
    for_each (block, &order) {
        cfg->blocks.items[*block].is_queued = true;
        cfg->queue.items[cfg->queue.count++] = *block;
        Value terminator = block_at(function, *block)->last;
        Opcode opcode = opcode_of(function, terminator);
        if (opcode == OP_RET || opcode == OP_RESUME)
            vec_push(cfg->scratch, opcode == OP_RET ? &cfg->returns : &cfg->resumes, terminator);
        IdSpan successors = targets_of(function, terminator);
        for_each (successor, &successors)
            cfg->blocks.items[*successor].is_loop_header |= cfg->blocks.items[*successor].is_queued;
    }
    return changed;
}

static CfgOptions read_options(const Pass *pass)
{
    bool keeps_branches = has_function_attribute(pass->module, pass->function->global, ATTR_OPTFORFUZZING);
    bool makes_tables = pass_setting(pass, "switch-to-lookup", false);
    return (CfgOptions){
        .keeps_loops = pass_setting(pass, "keep-loops", true),
        .speculates = pass_setting(pass, "speculate-blocks", true),
        .merges_branches = pass_setting(pass, "simplify-cond-branch", true) && !keeps_branches,
        .hoists = pass_setting(pass, "hoist-common-insts", false),
        .sinks = pass_setting(pass, "sink-common-insts", false),
        .forwards_switch_subject = pass_setting(pass, "forward-switch-cond", false),
        .makes_range_tests = pass_setting(pass, "switch-range-to-icmp", false),
        .makes_arithmetic = pass_setting(pass, "switch-to-arithmetic", makes_tables),
        .makes_tables = makes_tables,
        .bonus_instructions = (uint32_t)pass_setting(pass, "bonus-inst-threshold", 1),
    };
}

static bool simplify_blocks(CfgSimplifier *cfg)
{
    Function *function = cfg->function;
    bool changed = start_round(cfg);
    changed |= merge_exits(cfg, SPAN_OF(&cfg->returns));
    changed |= merge_exits(cfg, SPAN_OF(&cfg->resumes));
    for (uint32_t round = 1;; round++) {
        uint32_t version = function->cfg_version;
        bool round_changed = drain_queue(cfg);
        changed |= round_changed;
        /* The queue sees all that matters to real code. What is left takes another look at every block. */
        if (!round_changed || cfg->pass->is_in_standard_pipeline || round == MOST_ROUNDS)
            return (version != function->cfg_version && remove_unreachable_blocks(function, cfg->scratch)) || changed;
        cut_at_undefined_behaviour(cfg);
        start_round(cfg);
    }
}

static CfgSimplifier start_simplifier(Pass *pass)
{
    uint64_t budget = BASE_BUDGET + (uint64_t)pass->function->inst_count * BUDGET_PER_INSTRUCTION;
    return (CfgSimplifier){
        .pass = pass,
        .function = pass->function,
        .module = pass->module,
        .scratch = pass->scratch,
        .threader = start_threader(pass),
        .budget = work_limit(pass->module, (uint32_t)min_unsigned(budget, UINT32_MAX)),
    };
}

bool tidy_blocks(Pass *pass)
{
    CfgSimplifier cfg = start_simplifier(pass);
    cfg.options = (CfgOptions){.only_tidies = true, .keeps_loops = true};
    bool changed = start_round(&cfg);
    if (!drain_queue(&cfg))
        return changed;
    remove_unreachable_blocks(pass->function, pass->scratch);
    return true;
}

bool run_simplify_cfg(Pass *pass)
{
    Function *function = pass->function;
    CfgSimplifier cfg = start_simplifier(pass);
    bool changed = cut_at_undefined_behaviour(&cfg);
    if (function->entry == function->last_block)
        return simplify_terminator(&cfg, function->entry) || changed;
    cfg.options = read_options(pass);
    return simplify_blocks(&cfg) || changed;
}
