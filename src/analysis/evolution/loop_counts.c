/* What is known of a whole loop: the counts of its exits together, and whether anything else can end or stall it. */
#include "analysis/effects.h"
#include "analysis/evolution/internal.h"
#include "analysis/loop_hints.h"

/* Each inner loop may ask about the loops around it, so none of these may grow with the size of a loop. */
enum { MAX_BLOCKS_TO_LATCH = 96, MAX_SURVEYED_BLOCKS = 512, MAX_SURVEYED_INSTS = 2048, MAX_SUCCESSORS = 64 };

LoopEvolution *loop_evolution(Evolution *evolution, LoopId id)
{
    uint32_t known = map_get(&evolution->by_loop, id);
    if (known)
        return evolution->loops.items[known - 1];

    LoopEvolution *loop = NULL;
    BlockId header = evolution->forest->loops[id].header;
    bool is_stale = evolution->stale_loops && bitset_contains(evolution->stale_loops, id);
    IdSpan predecessors = is_stale ? NO_IDS : predecessors_of(evolution->function, header);
    if (predecessors.count == 2) {
        bool is_latch_first = loop_contains(evolution->forest, id, predecessors.items[0]);
        loop = arena_alloc(evolution->arena, sizeof *loop);
        *loop = (LoopEvolution){.header = header,
                                .entry = predecessors.items[is_latch_first],
                                .latch = predecessors.items[!is_latch_first],
                                .counts.max = NO_MAX_COUNT};
    }
    vec_push(evolution->tables, &evolution->loops, loop);
    map_put(evolution->tables, &evolution->by_loop, id, evolution->loops.count);
    return loop;
}

/* A branch on a constant that stays in the loop is no exit. */
static bool may_leave_from(const Evolution *evolution, LoopId loop, BlockId block)
{
    const Function *function = evolution->function;
    Value terminator = terminator_of(function, block), condition = branch_condition(function, terminator);
    IdSpan targets = targets_of(function, terminator);
    if (condition == TRUE_VALUE || condition == FALSE_VALUE)
        return !loop_contains(evolution->forest, loop, targets.items[condition == FALSE_VALUE]);
    if (targets.count > MAX_SUCCESSORS)
        return true;
    for_each (target, &targets)
        if (!loop_contains(evolution->forest, loop, *target))
            return true;
    return false;
}

Scev *earlier_count(Evolution *evolution, Scev *first, Scev *second)
{
    if (!first || !second)
        return NULL;
    uint32_t width = (uint32_t)max_unsigned(first->width, second->width);
    first = scev_resize(evolution, NULL, first, width, false);
    return scev_min_max(evolution, SCEV_UMIN_IN_ORDER, first, scev_resize(evolution, NULL, second, width, false));
}

/* NOT_FOUND if the loop is too large to tell. */
static uint32_t exiting_count(Evolution *evolution, LoopId id)
{
    LoopEvolution *loop = loop_evolution(evolution, id);
    IdSpan blocks = evolution->forest->loops[id].blocks;
    if (!loop || blocks.count > work_limit(evolution->function->module, MAX_SURVEYED_BLOCKS))
        return NOT_FOUND;
    if (loop->exiting_count == 0)
        for_each (block, &blocks)
            loop->exiting_count += may_leave_from(evolution, id, *block);
    return loop->exiting_count;
}

static ExitCounts count_exits(Evolution *evolution, LoopId id, const LoopEvolution *loop)
{
    BlockId exiting[MAX_BLOCKS_TO_LATCH], block = loop->latch;
    uint32_t count = 0;
    for (uint32_t i = 0; i < work_limit(evolution->function->module, MAX_BLOCKS_TO_LATCH); i++) {
        if (may_leave_from(evolution, id, block))
            exiting[count++] = block;
        if (block == loop->header)
            break;
        block = immediate_dominator(evolution->dominators, block);
    }

    ExitCount *exits = arena_array(evolution->arena, count, sizeof *exits);
    ExitCounts counts = {exits, count, NULL, NO_MAX_COUNT, false};
    bool is_bounded = true, are_exact = true;
    for (uint32_t i = 0; i < count; i++) {
        exits[i] = compute_exit_count(evolution, id, exiting[count - 1 - i]);
        counts.max = min_unsigned(counts.max, exits[i].max);
        are_exact &= exits[i].exact != NULL;
        if (exits[i].exact && is_bounded) {
            counts.bound = counts.bound ? earlier_count(evolution, counts.bound, exits[i].exact) : exits[i].exact;
            is_bounded = counts.bound != NULL;
        }
    }
    /* Decided now: once a listed exit is folded, the same number of exits could be a different set. */
    counts.is_complete = are_exact && counts.bound && exiting_count(evolution, id) == count;
    return counts;
}

const ExitCounts *exit_counts(Evolution *evolution, LoopId id)
{
    static const ExitCounts unknown = {.max = NO_MAX_COUNT};
    LoopEvolution *loop = loop_evolution(evolution, id);
    if (loop && loop->counts_progress == NOT_STARTED && enter_evolution(evolution)) {
        loop->counts_progress = IN_PROGRESS;
        loop->counts = count_exits(evolution, id, loop);
        loop->counts_progress = FINISHED;
        leave_evolution(evolution);
    }
    return loop && loop->counts_progress == FINISHED ? &loop->counts : &unknown;
}

Scev *exit_count(Evolution *evolution, LoopId loop, BlockId exiting)
{
    const ExitCounts *counts = exit_counts(evolution, loop);
    for_each (exit, counts)
        if (exit->exiting == exiting)
            return exit->exact;
    return NULL;
}

Scev *backedge_count(Evolution *evolution, LoopId loop)
{
    const ExitCounts *counts = exit_counts(evolution, loop);
    if (counts->max == 0)
        return scev_constant(evolution, counts->bound ? counts->bound->width : 1, 0);
    return counts->is_complete ? counts->bound : NULL;
}

/* Volatile and atomic accesses, and calls that might make them, are what an endless loop is allowed to live on. */
static bool may_interact(const Function *function, Value inst)
{
    const Inst *described = inst_at(function, inst);
    if (described->opcode == OP_LOAD || described->opcode == OP_STORE)
        return !is_simple_access(described);
    return may_write_memory(function, inst);
}

static const LoopEvolution *surveyed(Evolution *evolution, LoopId id)
{
    const Function *function = evolution->function;
    LoopEvolution *loop = loop_evolution(evolution, id);
    if (!loop || loop->is_surveyed)
        return loop;
    loop->is_surveyed = loop->always_continues = true;
    uint32_t insts_left = work_limit(function->module, MAX_SURVEYED_INSTS);
    for_each (block, &evolution->forest->loops[id].blocks) {
        for_each_inst (inst, function, *block) {
            Opcode opcode = opcode_of(function, inst);
            if (insts_left-- == 0) {
                loop->always_continues = false;
                loop->may_interact = true;
                return loop;
            }
            if (opcode_has(opcode, TRAIT_PURE) || opcode == OP_PHI || opcode == OP_BR || opcode == OP_SWITCH)
                continue;
            loop->always_continues &= always_continues(function, inst);
            loop->may_interact |= may_interact(function, inst);
        }
    }
    return loop;
}

bool must_terminate(Evolution *evolution, LoopId id)
{
    const Function *function = evolution->function;
    if (has_function_attribute(function->module, function->global, ATTR_WILLRETURN))
        return true;
    const LoopEvolution *loop = loop_evolution(evolution, id);
    return loop && loop_must_progress(function, loop->latch) && !surveyed(evolution, id)->may_interact;
}

bool loop_is_finite(Evolution *evolution, LoopId loop)
{
    if (must_terminate(evolution, loop))
        return true;
    const ExitCounts *counts = exit_counts(evolution, loop);
    return counts->bound || counts->max != NO_MAX_COUNT;
}

bool iterations_complete(Evolution *evolution, LoopId id)
{
    const LoopEvolution *loop = surveyed(evolution, id);
    if (!loop || !loop->always_continues)
        return false;
    if (must_terminate(evolution, id))
        return true;
    const LoopForest *forest = evolution->forest;
    for (LoopId inner = id + 1; inner <= forest->loops[id].last_descendant; inner++)
        if (!loop_is_finite(evolution, inner))
            return false;
    return !forest->has_irreducible_cycle || forest->loops[id].blocks.count <= 2;
}

bool has_only_one_way_out(Evolution *evolution, LoopId loop)
{
    return exiting_count(evolution, loop) == 1 && iterations_complete(evolution, loop);
}
