/* `lower-switch`: each switch becomes a balanced tree of comparisons, over runs of cases that share a target. */
#include "opt/cfg/lower_switch.h"
#include "ir/number.h"
#include "opt/pass.h"
#include <stdlib.h>

typedef struct {
    Function *function;
    Rerouting *rerouting;
    Builder builder;
    BlockId otherwise;
    Value subject;
    Runs runs;
} Lowering;

static int compare_runs(const void *a, const void *b)
{
    return wide_compare_signed(((const Run *)a)->first, ((const Run *)b)->first);
}

static bool follows(const Run *earlier, const Run *later)
{
    return wide_is_one(wide_sub(later->first, earlier->last));
}

Runs gather_runs(const Module *module, Arena *arena, const Cases *cases)
{
    Runs runs = {0};
    vec_reserve(arena, &runs, cases->list.count);
    for_each (each, &cases->list) {
        Wide number = number_bits(module, arena, each->constant);
        if (each->target != cases->otherwise.target)
            vec_push(arena, &runs, (Run){number, number, each->target, each->weight});
    }
    if (runs.count == 0)
        return runs;
    qsort(runs.items, runs.count, sizeof(Run), compare_runs);
    Run *kept = runs.items;
    for (const Run *run = kept + 1; run < runs.items + runs.count; run++) {
        if (run->target == kept->target && follows(kept, run)) {
            kept->last = run->last;
            kept->weight += run->weight;
        } else {
            *++kept = *run;
        }
    }
    runs.count = (uint32_t)(kept + 1 - runs.items);
    return runs;
}

static Value constant_for(const Lowering *lowering, Wide number)
{
    return wide_constant(lowering->function->module, type_of(lowering->function, lowering->subject), number);
}

static Value build_is_in_run(Lowering *lowering, const Run *run)
{
    Builder *builder = &lowering->builder;
    Value first = constant_for(lowering, run->first);
    if (wide_equal(run->first, run->last))
        return build_compare(builder, ICMP_EQ, lowering->subject, first);
    Value offset =
        wide_is_zero(run->first) ? lowering->subject : build_binary(builder, OP_SUB, 0, lowering->subject, first);
    return build_compare(builder, ICMP_ULE, offset, constant_for(lowering, wide_sub(run->last, run->first)));
}

/* Whether the comparisons that single out this run leave nothing else that can happen. */
static bool needs_no_test(const Lowering *lowering, const Run *run)
{
    const Run *runs = lowering->runs.items;
    return is_unreachable_block(lowering->function, lowering->otherwise) ||
           (run > runs && run + 1 < runs + lowering->runs.count && follows(run, run + 1));
}

static void build_tree(Lowering *lowering, BlockId block, const Run *runs, uint32_t count);

static BlockId build_subtree(Lowering *lowering, BlockId parent, const Run *runs, uint32_t count)
{
    if (count == 1 && needs_no_test(lowering, runs))
        return runs->target;
    BlockId block = add_route(lowering->rerouting, parent, count == 1 ? ".leaf" : ".node");
    build_tree(lowering, block, runs, count);
    return block;
}

static void build_tree(Lowering *lowering, BlockId block, const Run *runs, uint32_t count)
{
    Builder *builder = &lowering->builder;
    uint32_t half = count / 2;
    BlockId high = half ? build_subtree(lowering, block, runs + half, count - half) : lowering->otherwise;
    BlockId low = half ? build_subtree(lowering, block, runs, half) : count ? runs->target : NO_BLOCK;
    position_at_end(builder, block);
    if (count == 0 || low == high)
        build_jump(builder, high);
    else if (count == 1)
        build_branch(builder, build_is_in_run(lowering, runs), low, high);
    else
        build_branch(builder,
                     build_compare(builder, ICMP_SLT, lowering->subject, constant_for(lowering, runs[half].first)), low,
                     high);
}

void lower_switch(Rerouting *rerouting, Value terminator)
{
    Function *function = rerouting->function;
    BlockId home = block_of(function, terminator);
    Cases cases = read_cases(function, rerouting->arena, terminator);
    Lowering lowering = {function,
                         rerouting,
                         plain_builder(function, terminator),
                         cases.otherwise.target,
                         cases.subject,
                         gather_runs(function->module, rerouting->arena, &cases)};
    reroute_from(rerouting, home);
    erase_inst(function, terminator);
    build_tree(&lowering, home, lowering.runs.items, lowering.runs.count);
}

bool run_lower_switch(Pass *pass)
{
    Rerouting rerouting = {.function = pass->function, .arena = pass->scratch};
    bool changed = false;
    for_each_block (block, pass->function) {
        Value terminator = terminator_of(pass->function, block);
        if (opcode_of(pass->function, terminator) != OP_SWITCH)
            continue;
        lower_switch(&rerouting, terminator);
        changed = true;
    }
    repair_phis(&rerouting);
    if (changed)
        remove_unreachable_blocks(pass->function, pass->scratch);
    return changed;
}
