/* loop-sink: undoes hoisting where a profile shows that the uses run less often than the preheader does. */
#include "analysis/effects.h"
#include "ir/branch_weights.h"
#include "opt/loop/loop_pass.h"

enum { MAX_PROFILED_BLOCKS = 256, MAX_SUCCESSORS = 16, MAX_SUNK_COPIES = 8 };

/* Copies must save at least a tenth. */
#define SHARE_WORTH_COPYING 0.9

/* By place in loop->blocks: how often each runs for one run of the preheader. NULL if that cannot be told. */
static double *block_frequencies(LoopVisit *loop)
{
    const Function *function = loop->function;
    double *frequencies = arena_zeroed(loop->arena, loop->blocks.count, sizeof *frequencies), returning = 0;
    frequencies[0] = 1;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IdSpan successors = successors_of(function, loop->blocks.items[i]);
        double weights[MAX_SUCCESSORS], total = 0;
        if (successors.count > MAX_SUCCESSORS)
            return NULL;
        read_branch_weights(function, terminator_of(function, loop->blocks.items[i]), weights, successors.count);
        for (uint32_t s = 0; s < successors.count; s++)
            total += weights[s];
        for (uint32_t s = 0; s < successors.count && total > 0; s++) {
            uint32_t place = span_find(loop->blocks, successors.items[s]);
            if (place != NOT_FOUND)
                *(place == 0 ? &returning : &frequencies[place]) += frequencies[i] * weights[s] / total;
        }
    }
    if (returning >= 1)
        return NULL;
    for (uint32_t i = 0; i < loop->blocks.count; i++)
        frequencies[i] /= 1 - returning;
    return frequencies;
}

/* The blocks that use it, less those that another of them dominates. False if one is outside the loop. */
static bool list_homes(LoopVisit *loop, Value inst, IdVec *homes)
{
    for_each_use (use, loop->function, inst) {
        BlockId block = block_of_use(loop->function, use);
        if (!is_in_loop(loop, block) || !first_insertion_point(loop->function, block) ||
            homes->count == MAX_SUNK_COPIES)
            return false;
        bool is_covered = false;
        for (uint32_t i = homes->count; i-- > 0;) {
            if (dominates(loop->dominators, homes->items[i], block))
                is_covered = true;
            else if (dominates(loop->dominators, block, homes->items[i]))
                homes->items[i] = vec_pop(homes);
        }
        if (!is_covered)
            vec_push(loop->arena, homes, block);
    }
    return homes->count != 0;
}

static bool sink_if_colder(LoopVisit *loop, const double *frequencies, Value inst)
{
    Function *function = loop->function;
    Opcode opcode = opcode_of(function, inst);
    bool is_fixed_load = opcode == OP_LOAD && is_simple_access(inst_at(function, inst)) &&
                         attachment_of(function, inst, ATTACH_INVARIANT_LOAD);
    IdVec homes = {0};
    /* Two freezes of one value may differ. */
    if ((!opcode_has(opcode, TRAIT_PURE) && !is_fixed_load) || opcode == OP_FREEZE || !is_duplicable(function, inst) ||
        !list_homes(loop, inst, &homes))
        return false;
    double total = 0;
    for_each (home, &homes)
        total += frequencies[span_find(loop->blocks, *home)];
    if (total >= (homes.count > 1 ? SHARE_WORTH_COPYING : 1))
        return false;
    for_each (home, &homes) {
        Builder builder = plain_builder(function, first_insertion_point(function, *home));
        Value copy = build(&builder, *inst_at(function, inst), operands_of(function, inst), NO_IDS);
        set_name(function, copy, name_of(function, inst));
        set_attachments(function, copy, attachments_of(function, inst));
        for_each_use (use, function, inst)
            if (dominates(loop->dominators, *home, block_of_use(function, use)))
                set_use(function, use, copy);
    }
    erase_inst(function, inst);
    return true;
}

static LoopChange sink_into_loop(LoopVisit *loop)
{
    const double *frequencies = loop->blocks.count <= MAX_PROFILED_BLOCKS ? block_frequencies(loop) : NULL;
    bool changed = false;
    for_each_inst_reverse (inst, loop->function, loop->preheader)
        changed |= frequencies && sink_if_colder(loop, frequencies, inst);
    return changed ? LOOP_EDITED : LOOP_UNCHANGED;
}

bool run_loop_sink(Pass *pass)
{
    return find_attachment(pass->module, pass->function->global->attachments, ATTACH_PROF) &&
           visit_loops(pass, INNERMOST_LOOPS, sink_into_loop, NULL);
}
