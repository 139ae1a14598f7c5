/* The state of `simplifycfg`, and the transforms that its files offer to the driver.
 *
 * A transform looks at one block and its neighbours, in bounded time, and returns whether it changed anything. The
 * driver then looks at the block and at its new neighbours again. Code that has become unreachable may linger. */
#pragma once
#include "opt/cfg/terminators.h"
#include "opt/cfg/thread.h"

typedef struct {
    bool only_tidies; /* Folds constant branches, merges and bypasses blocks, and no more. */
    bool keeps_loops, speculates, merges_branches, hoists, sinks;
    bool forwards_switch_subject, makes_range_tests, makes_arithmetic, makes_tables;
    uint32_t bonus_instructions;
} CfgOptions;

typedef struct {
    uint32_t mark; /* For one transform's use, against `epoch`. */
    bool is_queued, is_loop_header;
} BlockState;

typedef struct {
    Pass *pass;
    Function *function;
    Module *module;
    Arena *scratch; /* Never released by a transform, since the queue grows there. */
    CfgOptions options;
    Threader threader;

    Vec(BlockState) blocks;
    IdVec queue;
    IdVec returns, resumes;
    uint32_t epoch, table_count;
    uint64_t budget;
} CfgSimplifier;

static inline BlockState *block_state(CfgSimplifier *cfg, BlockId block)
{
    vec_cover(cfg->scratch, &cfg->blocks, block + 1);
    return &cfg->blocks.items[block];
}

/* Returns whether the block is new to the set that `cfg->epoch++` last emptied. */
static inline bool mark_block(CfgSimplifier *cfg, BlockId block)
{
    BlockState *state = block_state(cfg, block);
    bool is_new = state->mark != cfg->epoch;
    state->mark = cfg->epoch;
    return is_new;
}

/* Asks for another visit. A transform does so for the blocks that it takes edges from. */
void revisit_block(CfgSimplifier *cfg, BlockId block);
void revisit_successors(CfgSimplifier *cfg, BlockId block);

/* Editing one edge of a wide join or switch takes time in its width. Such work comes out of a budget that is linear in
 * the function's size, and is left undone when that is spent. */
bool can_spend(CfgSimplifier *cfg, uint64_t steps);
bool can_edit_edges_into(CfgSimplifier *cfg, BlockId block);
bool can_edit_edges_from(CfgSimplifier *cfg, BlockId block);

/* set_jump, write_cases and erase_block, with the visits that they call for. */
void jump_to(CfgSimplifier *cfg, BlockId block, BlockId target);
void replace_cases(CfgSimplifier *cfg, BlockId block, const Cases *cases);
void erase_unreached_block(CfgSimplifier *cfg, BlockId block);

/* Names a new value, if the function's are named. Returns the value. */
Value with_name(CfgSimplifier *cfg, Value value, const char *name);

/* A select before `branch`, on its condition and with its weights. */
Value select_by_branch(CfgSimplifier *cfg, Value branch, Value if_true, Value if_false, const char *name);

/* blocks.c */
Value common_refinement(const Function *function, Value a, Value b); /* One value that can stand for both, if any. */
bool simplify_phis(CfgSimplifier *cfg, BlockId block);
bool bypass_empty_block(CfgSimplifier *cfg, BlockId block);
bool merge_exits(CfgSimplifier *cfg, IdSpan terminators);

/* undefined.c */
bool cut_at_undefined_behaviour(CfgSimplifier *cfg);
bool remove_edges_into_undefined_behaviour(CfgSimplifier *cfg, BlockId block);
bool simplify_unreachable(CfgSimplifier *cfg, BlockId block);

/* exceptions.c */
void remove_unwind_edge(CfgSimplifier *cfg, BlockId block, bool never_unwinds); /* Or else it unwinds to the caller. */
bool simplify_invoke(CfgSimplifier *cfg, BlockId block);
bool simplify_resume(CfgSimplifier *cfg, BlockId block);
bool simplify_cleanup_return(CfgSimplifier *cfg, BlockId block);
bool remove_repeated_handlers(CfgSimplifier *cfg, BlockId block);
bool merge_landing_pads(CfgSimplifier *cfg, BlockId block);
bool merge_invokes(CfgSimplifier *cfg, BlockId block);

/* branches.c */
bool fold_known_branch(CfgSimplifier *cfg, BlockId block);
bool branch_on_select_condition(CfgSimplifier *cfg, BlockId block);
bool prune_indirect_branch(CfgSimplifier *cfg, BlockId block);
bool thread_known_predecessors(CfgSimplifier *cfg, BlockId block);
bool thread_scope_exit(CfgSimplifier *cfg, BlockId block);
bool merge_into_earlier_branch(CfgSimplifier *cfg, BlockId block);
bool merge_mirrored_branches(CfgSimplifier *cfg, BlockId block);

/* speculate.c */
bool can_run_early(const Function *function, Value inst); /* Together with all before it in its block. */
uint32_t speculation_cost(const Function *function, Value inst);
bool speculate_arms(CfgSimplifier *cfg, BlockId block);

/* common_code.c */
bool can_merge_instruction(const Function *function, Value inst);
bool can_vary_operand(const Function *function, Value inst, uint32_t index);
bool hoist_common_code(CfgSimplifier *cfg, BlockId block);
bool sink_common_code(CfgSimplifier *cfg, BlockId block);

/* compare_chains.c */
bool absorb_later_comparisons(CfgSimplifier *cfg, BlockId block);
bool switch_on_compared_value(CfgSimplifier *cfg, BlockId block);
bool absorb_comparison_in_case(CfgSimplifier *cfg, BlockId block);

/* switches.c */
bool remove_dead_cases(CfgSimplifier *cfg, BlockId block);
bool switch_to_range_test(CfgSimplifier *cfg, BlockId block);
bool merge_equal_cases(CfgSimplifier *cfg, BlockId block);
bool forward_switch_subject(CfgSimplifier *cfg, BlockId block);
bool simplify_switch_subject(CfgSimplifier *cfg, BlockId block);

/* switch_values.c */
bool switch_to_values(CfgSimplifier *cfg, BlockId block);
