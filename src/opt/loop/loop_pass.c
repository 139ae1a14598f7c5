/* Walks a function's loops in rounds, and checks on request that what a visitor is told is true. */
#include "opt/loop/loop_pass.h"
#include "opt/loop/forms.h"
#include "support/failure.h"

enum { MAX_ROUNDS = ALL_LOOPS + 2, MAX_EXITS_SEARCHED = 8, MAX_VISITS_REMEMBERED = 32 };

typedef struct {
    LoopVisit shared; /* What all visits have in common. */
    LoopChange (*visitor)(LoopVisit *loop);
    uint32_t max_height;
    bool checks_analyses, goes_inward;
    uint32_t visits_until_forgetting;
    Vec(bool) is_finished; /* By header. */
    BitSet stale;          /* By loop. */
    bool changed, needs_another_round;
} Walk;

/* ---- Describing a loop ---- */

static void list_exit_block(LoopVisit *loop, Map *listed, BlockId block)
{
    IdVec *blocks = &loop->exit_blocks;
    if (span_contains((IdSpan){blocks->items, (uint32_t)min_unsigned(blocks->count, MAX_EXITS_SEARCHED)}, block) ||
        (blocks->count >= MAX_EXITS_SEARCHED && (*map_slot(loop->arena, listed, block))++))
        return;
    vec_push(loop->arena, blocks, block);
}

static void find_exits(LoopVisit *loop)
{
    Map listed = {0};
    for_each (block, &loop->blocks) {
        uint32_t earlier_count = loop->exits.count;
        IdSpan successors = successors_of(loop->function, *block);
        for_each (successor, &successors) {
            if (is_in_loop(loop, *successor))
                continue;
            vec_push(loop->arena, &loop->exits, (ExitEdge){*block, *successor});
            list_exit_block(loop, &listed, *successor);
        }
        if (loop->exits.count != earlier_count)
            vec_push(loop->arena, &loop->exiting, *block);
    }
    uint64_t edges_in = 0;
    for_each (exit, &loop->exit_blocks)
        edges_in += predecessors_of(loop->function, *exit).count;
    loop->has_dedicated_exits = edges_in == loop->exits.count;
}

static bool describe_loop(LoopVisit *loop, LoopId id)
{
    loop->id = id;
    loop->header = loop->forest->loops[id].header;
    loop->blocks = loop->forest->loops[id].blocks;
    if (predecessors_of(loop->function, loop->header).count != 2)
        return false;
    loop->preheader = loop_preheader(loop->function, loop->forest, id);
    loop->latch = loop_latch(loop->function, loop->forest, id);
    if (!loop->preheader || !loop->latch)
        return false;
    find_exits(loop);
    return true;
}

/* ---- Checks ---- */

static _Noreturn void fail_check(const Pass *pass, const char *what)
{
    fail(FAILURE_INTERNAL, "%s: %s in @" TEXT_FORMAT, pass->name, what,
         TEXT_ARGUMENT(global_name(pass->module, pass->function->global)));
}

/* Compares what the round's analyses say of the loop with new ones. */
static void check_analyses(const LoopVisit *loop)
{
    DominatorTree dominators = compute_dominators(loop->function, loop->arena);
    LoopForest forest = compute_loops(loop->function, &dominators, loop->arena);
    if (!is_reachable(&dominators, loop->header))
        return;
    LoopId id = loop_of(&forest, loop->header);
    if (!is_loop_header(&forest, loop->header) || forest.loops[id].blocks.count != loop->blocks.count)
        fail_check(loop->pass, "a loop has gained or lost blocks");
    for_each (block, &loop->blocks) {
        if (!loop_contains(&forest, id, *block))
            fail_check(loop->pass, "a block has left its loop");
        if (*block != loop->header &&
            immediate_dominator(&dominators, *block) != immediate_dominator(loop->dominators, *block))
            fail_check(loop->pass, "a block of a loop has a new dominator");
    }
}

/* ---- Rounds ---- */

static void mark_headers(Walk *walk, LoopId id, uint32_t first_new_block, bool is_finished)
{
    const Function *function = walk->shared.function;
    const Loop *loop = &walk->shared.forest->loops[id];
    vec_cover(walk->shared.pass->scratch, &walk->is_finished, function->block_count);
    for_each (block, &loop->blocks)
        walk->is_finished.items[*block] = is_finished;
    for (BlockId block = first_new_block; block < function->block_count; block++)
        walk->is_finished.items[block] = is_finished;
}

static void mark_stale(Walk *walk, LoopId id)
{
    const Loop *loops = walk->shared.forest->loops;
    for (LoopId inner = id + 1; inner <= loops[id].last_descendant; inner++)
        bitset_add(&walk->stale, inner);
    while (id != NO_LOOP && bitset_add(&walk->stale, id))
        id = loops[id].parent;
}

static void visit_loop(Walk *walk, LoopId id)
{
    LoopVisit loop = walk->shared;
    if (walk->visits_until_forgetting-- == 0) {
        walk->visits_until_forgetting = MAX_VISITS_REMEMBERED;
        forget_evolution(loop.evolution);
        arena_reset(loop.arena);
    }
    walk->is_finished.items[loop.forest->loops[id].header] = true;
    if (!describe_loop(&loop, id))
        return;
    if (walk->checks_analyses)
        check_analyses(&loop);

    uint32_t first_new_block = loop.function->block_count;
    __attribute__((unused)) uint32_t cfg_version = loop.function->cfg_version;
    LoopChange change = walk->visitor(&loop);
    assert(change >= LOOP_RESHAPED || loop.function->cfg_version == cfg_version);
    walk->changed |= change != LOOP_UNCHANGED;
    if (change >= LOOP_EDITED)
        walk->visits_until_forgetting = 0;
    if (change >= LOOP_RESHAPED && !walk->goes_inward) {
        mark_stale(walk, id);
        mark_headers(walk, id, first_new_block, change == LOOP_RESHAPED);
        walk->needs_another_round |= change == LOOP_REVISIT;
    }
}

static LoopId first_leaf(const LoopForest *forest, LoopId id)
{
    while (forest->loops[id].first_child)
        id = forest->loops[id].first_child;
    return id;
}

/* By loop: how many levels of loops it is made of. */
static const uint32_t *loop_heights(const LoopForest *forest, Arena *arena)
{
    uint32_t *heights = arena_zeroed(arena, forest->count, sizeof *heights);
    for (LoopId id = forest->count; --id != NO_LOOP;) {
        uint32_t *around = &heights[forest->loops[id].parent];
        *around = (uint32_t)max_unsigned(*around, ++heights[id]);
    }
    return heights;
}

static LoopId next_loop(const Walk *walk, LoopId id)
{
    const LoopForest *forest = walk->shared.forest;
    if (walk->goes_inward)
        return id + 1 < forest->count ? id + 1 : NO_LOOP;
    if (id == NO_LOOP)
        return first_leaf(forest, NO_LOOP);
    const Loop *loop = &forest->loops[id];
    return loop->next_sibling ? first_leaf(forest, loop->next_sibling) : loop->parent;
}

static void run_round(Walk *walk)
{
    Pass *pass = walk->shared.pass;
    Evolution *evolution = walk->shared.evolution;
    const LoopForest *forest = evolution->forest = walk->shared.forest = get_loops(pass->analyses);
    evolution->dominators = walk->shared.dominators = get_dominators(pass->analyses);
    walk->stale = bitset_new(pass->scratch, forest->count);
    walk->needs_another_round = false;
    walk->visits_until_forgetting = 0;
    vec_cover(pass->scratch, &walk->is_finished, pass->function->block_count);

    const uint32_t *heights = loop_heights(forest, pass->scratch);
    for (LoopId id = next_loop(walk, NO_LOOP); id != NO_LOOP; id = next_loop(walk, id)) {
        if (walk->is_finished.items[forest->loops[id].header] || heights[id] > walk->max_height)
            continue;
        if (bitset_contains(&walk->stale, id))
            walk->needs_another_round = true;
        else
            visit_loop(walk, id);
    }
}

static bool walk_loops(Pass *pass, Walk walk, void *state)
{
    Function *function = pass->function;
    if (get_loops(pass->analyses)->count == 1)
        return false;
    Cloner cloner = {.to = function, .from = function, .scratch = pass->scratch};
    SsaUpdater updater = {.function = function, .scratch = pass->scratch};
    Evolution evolution = start_evolution(function, pass->scratch, NULL, NULL);
    evolution.arena = &pass->analyses->loop_arena;
    evolution.stale_loops = &walk.stale;
    walk.shared = (LoopVisit){pass,
                              pass->module,
                              function,
                              state,
                              evolution.arena,
                              .evolution = &evolution,
                              .cloner = &cloner,
                              .updater = &updater};
    walk.checks_analyses = pass_setting(pass, "verify-dom-info", 0) || pass_setting(pass, "verify-loop-info", 0);

    uint32_t cfg_version, rounds_left = work_limit(pass->module, MAX_ROUNDS);
    do {
        walk.changed |= simplify_loops(pass);
        cfg_version = function->cfg_version;
        run_round(&walk);
    } while (walk.needs_another_round && rounds_left-- > 0);

    if (function->cfg_version != cfg_version)
        remove_unreached_blocks(pass);
    if (!pass->is_in_standard_pipeline) {
        walk.changed |= simplify_loops(pass);
        walk.changed |= close_loops(pass);
        if (pass_setting(pass, "verify-loop-lcssa", 0) && find_unclosed_value(pass))
            fail_check(pass, "a value leaves its loop without a phi");
    }
    return walk.changed;
}

bool visit_loops(Pass *pass, uint32_t max_height, LoopChange (*visitor)(LoopVisit *loop), void *state)
{
    return walk_loops(pass, (Walk){.visitor = visitor, .max_height = max_height}, state);
}

bool visit_loops_inward(Pass *pass, LoopChange (*visitor)(LoopVisit *loop))
{
    return walk_loops(pass, (Walk){.visitor = visitor, .max_height = ALL_LOOPS, .goes_inward = true}, NULL);
}

AliasAnalysis start_loop_alias_analysis(Pass *pass)
{
    AliasAnalysis aliases = start_alias_analysis(pass->function, pass->scratch, NULL);
    aliases.crosses_iterations = true;
    return aliases;
}
