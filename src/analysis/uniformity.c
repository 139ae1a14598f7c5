/* Divergence spreads forward from its sources along uses, and from branches to the joins in their iterated dominance
 * frontier, as far as their post-dominator. */
#include "analysis/uniformity.h"
#include "analysis/frontiers.h"
#include "analysis/target.h"
#include "ir/edit.h"

#define UNIFORM_BRANCH_MARK TEXT("structurizecfg.uniform")

/* Past this many visits to each block, all joins and loops are taken to be divergent. */
enum { VISITS_PER_BLOCK = 64 };

typedef struct {
    Function *function;
    Analyses *analyses;
    Arena *arena;
    const DominatorTree *dominators;
    const LoopForest *forest;
    Uniformity result;
    BitSet pinned; /* Uniform whatever their operands. */
    BitSet patchy; /* Uniform, but undefined in some lanes. */
    BitSet joins, divergent_loops, loops_with_divergence;
    BlockId *bottom_tests; /* By loop: its only latch, if that is its only way out too. */
    Frontiers frontiers;
    IdVec pending;
    int64_t visits_left;
    bool has_given_up;
} Spreader;

void mark_branch_uniform(Function *function, Value branch)
{
    Module *module = function->module;
    set_attachment(function, branch, intern_string(module, UNIFORM_BRANCH_MARK), tuple_metadata(module, NO_IDS));
}

static void mark_divergent(Spreader *spreader, Value value)
{
    if (!bitset_contains(&spreader->pinned, value) && bitset_add(&spreader->result.divergent, value))
        vec_push(spreader->arena, &spreader->pending, value);
}

/* Lanes that enter a loop never meet those that come round it, so the two kinds of edge are compared apart. */
static bool merges_different_values(const Spreader *spreader, Value phi)
{
    const Function *function = spreader->function;
    Value seen[2] = {NO_VALUE, NO_VALUE};
    /* A boolean is a mask, in which the lanes that brought undef would read as a vote. */
    bool skips_undef = type_of(function, phi) != I1_TYPE;
    for (uint32_t i = 0; i < operands_of(function, phi).count; i++) {
        Value value = operand(function, phi, i);
        if (skips_undef && is_undef_or_poison(function->module, value))
            continue;
        Value *other =
            &seen[dominates(spreader->dominators, block_of(function, phi), phi_blocks(function, phi).items[i])];
        if (*other && *other != value)
            return true;
        *other = value;
    }
    return false;
}

/* The lanes that brought undef to a phi hold anything, and a freeze would let a branch depend on that. */
static void mark_freezes_of_gaps(Spreader *spreader, Value phi)
{
    Function *function = spreader->function;
    IdVec reached = {0};
    IdSpan inputs = operands_of(function, phi);
    for_each (input, &inputs)
        if (is_undef_or_poison(function->module, *input) && bitset_add(&spreader->patchy, phi))
            vec_push(spreader->arena, &reached, phi);
    while (reached.count) {
        Value value = vec_pop(&reached);
        for_each_use (use, function, value) {
            Value user = user_of(function, use);
            if (opcode_of(function, user) == OP_FREEZE)
                mark_divergent(spreader, user);
            else if (!bitset_contains(&spreader->pinned, user) && bitset_add(&spreader->patchy, user))
                vec_push(spreader->arena, &reached, user);
        }
    }
}

static void mark_join(Spreader *spreader, BlockId block)
{
    if (!bitset_add(&spreader->joins, block))
        return;
    for_each_phi (phi, spreader->function, block)
        if (merges_different_values(spreader, phi))
            mark_divergent(spreader, phi);
        else
            mark_freezes_of_gaps(spreader, phi);
}

static void mark_uses_after_loop(Spreader *spreader, LoopId loop, BlockId block)
{
    Function *function = spreader->function;
    for_each_inst (inst, function, block)
        for_each_use (use, function, inst)
            if (!loop_contains(spreader->forest, loop, block_of(function, user_of(function, use))))
                mark_divergent(spreader, user_of(function, use));
}

static void mark_divergent_loop(Spreader *spreader, LoopId loop)
{
    const LoopForest *forest = spreader->forest;
    if (!bitset_add(&spreader->divergent_loops, loop))
        return;
    IdSpan blocks = forest->loops[loop].blocks;
    for (uint32_t i = 0; i < blocks.count; spreader->visits_left--) {
        LoopId inner = loop_of(forest, blocks.items[i]);
        if (inner != loop && bitset_contains(&spreader->divergent_loops, inner))
            i += forest->loops[inner].blocks.count;
        else
            mark_uses_after_loop(spreader, loop, blocks.items[i++]);
    }
}

static void give_up(Spreader *spreader)
{
    Function *function = spreader->function;
    spreader->has_given_up = true;
    for_each_block (block, function) {
        for_each_phi (phi, function, block)
            mark_divergent(spreader, phi);
        if (loop_of(spreader->forest, block) != NO_LOOP)
            mark_uses_after_loop(spreader, loop_of(spreader->forest, block), block);
        /* An irreducible cycle has no known bounds, so any use in another block may be after it. */
        for_each_inst (inst, function, block)
            for_each_use (use, function, inst)
                if (spreader->forest->has_irreducible_cycle && block_of(function, user_of(function, use)) != block)
                    mark_divergent(spreader, user_of(function, use));
    }
}

static void find_bottom_tests(Spreader *spreader)
{
    const Function *function = spreader->function;
    const LoopForest *forest = spreader->forest;
    spreader->bottom_tests = arena_zeroed(spreader->arena, forest->count, sizeof(BlockId));
    for (LoopId loop = 1; loop < forest->count; loop++)
        spreader->bottom_tests[loop] = loop_latch(function, forest, loop);
    for_each (block, &spreader->dominators->order) {
        IdSpan successors = successors_of(function, *block);
        for_each (successor, &successors)
            for (LoopId loop = loop_of(forest, *block);
                 !loop_contains(forest, loop, *successor) && spreader->visits_left-- > 0;
                 loop = forest->loops[loop].parent)
                if (spreader->bottom_tests[loop] != *block || loop != loop_of(forest, *block) || successors.count != 2)
                    spreader->bottom_tests[loop] = NO_BLOCK;
    }
}

/* In a loop of any other shape, lanes that part anywhere may go on to leave at different times. */
static void mark_irregular_loops(Spreader *spreader, LoopId innermost)
{
    const LoopForest *forest = spreader->forest;
    for (LoopId loop = innermost; loop != NO_LOOP && bitset_add(&spreader->loops_with_divergence, loop);
         loop = forest->loops[loop].parent) {
        if (spreader->bottom_tests[loop])
            continue;
        mark_divergent_loop(spreader, loop);
        for_each (block, &forest->loops[loop].blocks)
            if (--spreader->visits_left > 0 && successors_of(spreader->function, *block).count > 1)
                mark_divergent(spreader, terminator_of(spreader->function, *block));
    }
}

static void mark_joins(Spreader *spreader, BlockId block)
{
    const Function *function = spreader->function;
    const DominatorTree *tree = spreader->dominators, *post_dominators = get_post_dominators(spreader->analyses);
    BlockId meeting = is_reachable(post_dominators, block) ? immediate_dominator(post_dominators, block) : NO_BLOCK;
    if (meeting && bitset_contains(&spreader->divergent_loops, loop_of(spreader->forest, block)) &&
        !spreader->bottom_tests[loop_of(spreader->forest, block)])
        meeting = NO_BLOCK;
    IdSpan successors = successors_of(function, block);
    for_each (successor, &successors)
        mark_join(spreader, *successor);
    IdSpan frontier = iterated_frontier(&spreader->frontiers, successors, meeting ? tree->nodes[meeting].depth : 0);
    spreader->visits_left -= frontier.count;
    for_each (join, &frontier)
        if (!meeting || tree->nodes[*join].order_index <= tree->nodes[meeting].order_index)
            mark_join(spreader, *join);
}

static void spread_from_branch(Spreader *spreader, BlockId block)
{
    if (!is_reachable(spreader->dominators, block) || spreader->has_given_up)
        return;
    if (!spreader->result.has_divergent_branch) {
        spreader->result.has_divergent_branch = true;
        spreader->frontiers = compute_frontiers(spreader->function, spreader->dominators, spreader->arena);
        find_bottom_tests(spreader);
    }
    if (spreader->visits_left <= 0 || spreader->forest->has_irreducible_cycle) {
        give_up(spreader);
        return;
    }
    LoopId loop = loop_of(spreader->forest, block);
    mark_irregular_loops(spreader, loop);
    if (spreader->bottom_tests[loop] == block)
        mark_divergent_loop(spreader, loop);
    else
        mark_joins(spreader, block);
    if (spreader->visits_left <= 0)
        give_up(spreader);
}

static void seed(Spreader *spreader, Value value, StringId uniform_mark)
{
    const Function *function = spreader->function;
    const Target *target = function->module->target;
    Divergence divergence = target->divergence_of ? target->divergence_of(function, value) : ALWAYS_DIVERGENT;
    if (divergence == ALWAYS_UNIFORM || (uniform_mark && attachment_of(function, value, uniform_mark)))
        bitset_add(&spreader->pinned, value);
    else if (divergence == ALWAYS_DIVERGENT)
        mark_divergent(spreader, value);
}

Uniformity compute_uniformity(Analyses *analyses, Arena *arena)
{
    Function *function = analyses->function;
    Uniformity all_uniform = {.divergent = bitset_new(arena, function->value_count)};
    if (!function->module->target->has_divergent_branches)
        return all_uniform;
    const LoopForest *forest = get_loops(analyses);
    Spreader spreader = {
        function,
        analyses,
        arena,
        get_dominators(analyses),
        forest,
        all_uniform,
        .pinned = bitset_new(arena, function->value_count),
        .patchy = bitset_new(arena, function->value_count),
        .joins = bitset_new(arena, function->block_count),
        .divergent_loops = bitset_new(arena, forest->count),
        .loops_with_divergence = bitset_new(arena, forest->count),
        .visits_left = (int64_t)work_limit(function->module, VISITS_PER_BLOCK) * function->block_count,
    };
    StringId uniform_mark = find_string(function->module, UNIFORM_BRANCH_MARK);
    for (uint32_t i = 0; i < function->argument_count; i++)
        seed(&spreader, argument_at(i), NO_STRING);
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            seed(&spreader, inst, opcode_of(function, inst) == OP_BR ? uniform_mark : NO_STRING);

    while (spreader.pending.count) {
        Value value = vec_pop(&spreader.pending);
        if (is_terminator_opcode(opcode_of(function, value)) && targets_of(function, value).count > 1)
            spread_from_branch(&spreader, block_of(function, value));
        for_each_use (use, function, value)
            mark_divergent(&spreader, user_of(function, use));
    }
    return spreader.result;
}
