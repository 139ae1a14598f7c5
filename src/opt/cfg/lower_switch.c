/* `lower-switch`: each switch becomes a balanced tree of comparisons, over runs of cases that share a target. */
#include "ir/number.h"
#include "opt/cfg/terminators.h"
#include "opt/pass.h"
#include <stdlib.h>

typedef struct {
    Wide first, last;
    BlockId target;
} Run;

typedef struct {
    BlockId to, from;
} Edge;

typedef struct {
    Function *function;
    Arena *arena;
    Builder builder;
    BlockId home, otherwise;
    Value subject;
    Vec(Run) runs;
    Vec(Edge) edges; /* The new ones into the switch's targets. One from NO_BLOCK only names a target. */
} Lowering;

static int compare_runs(const void *a, const void *b)
{
    return wide_compare_signed(((const Run *)a)->first, ((const Run *)b)->first);
}

static int compare_edges(const void *a, const void *b)
{
    const Edge *left = a, *right = b;
    return key_pair(left->to, left->from) < key_pair(right->to, right->from)
               ? -1
               : key_pair(left->to, left->from) > key_pair(right->to, right->from);
}

static bool follows(const Run *earlier, const Run *later)
{
    return wide_is_one(wide_sub(later->first, earlier->last));
}

static void gather_runs(Lowering *lowering, const Cases *cases)
{
    for_each (each, &cases->list) {
        Wide number = number_bits(lowering->function->module, lowering->arena, each->constant);
        if (each->target != lowering->otherwise)
            vec_push(lowering->arena, &lowering->runs, (Run){number, number, each->target});
        vec_push(lowering->arena, &lowering->edges, (Edge){each->target, NO_BLOCK});
    }
    vec_push(lowering->arena, &lowering->edges, (Edge){lowering->otherwise, NO_BLOCK});
    if (lowering->runs.count == 0)
        return;
    qsort(lowering->runs.items, lowering->runs.count, sizeof(Run), compare_runs);
    Run *kept = lowering->runs.items;
    for (const Run *run = kept + 1; run < lowering->runs.items + lowering->runs.count; run++) {
        if (run->target == kept->target && follows(kept, run))
            kept->last = run->last;
        else
            *++kept = *run;
    }
    lowering->runs.count = (uint32_t)(kept + 1 - lowering->runs.items);
}

static Value constant_for(const Lowering *lowering, Wide number)
{
    return wide_constant(lowering->function->module, type_of(lowering->function, lowering->subject), number);
}

static BlockId note_edge(Lowering *lowering, BlockId from, BlockId to)
{
    vec_push(lowering->arena, &lowering->edges, (Edge){to, from});
    return to;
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
    Function *function = lowering->function;
    if (count == 1 && needs_no_test(lowering, runs))
        return note_edge(lowering, parent, runs->target);
    StringId name =
        derived_name(function->module, block_at(function, lowering->home)->name, count == 1 ? ".leaf" : ".node");
    BlockId block = add_block(function, parent, name);
    build_tree(lowering, block, runs, count);
    return block;
}

static void build_tree(Lowering *lowering, BlockId block, const Run *runs, uint32_t count)
{
    Builder *builder = &lowering->builder;
    uint32_t half = count / 2;
    BlockId high = half ? build_subtree(lowering, block, runs + half, count - half)
                        : note_edge(lowering, block, lowering->otherwise);
    BlockId low = half    ? build_subtree(lowering, block, runs, half)
                  : count ? note_edge(lowering, block, runs->target)
                          : NO_BLOCK;
    position_at_end(builder, block);
    if (count == 0)
        build_jump(builder, high);
    else if (count == 1)
        build_branch(builder, build_is_in_run(lowering, runs), low, high);
    else
        build_branch(builder,
                     build_compare(builder, ICMP_SLT, lowering->subject, constant_for(lowering, runs[half].first)), low,
                     high);
}

static void replace_entries(const Lowering *lowering, Value phi, const Edge *edges, const Edge *end)
{
    Function *function = lowering->function;
    Value value = phi_value_from(function, phi, lowering->home);
    for (uint32_t i = inst_at(function, phi)->operand_count; i-- > 0;)
        if (phi_blocks(function, phi).items[i] == lowering->home)
            remove_phi_entry(function, phi, i);
    for (; edges != end; edges++)
        if (edges->from)
            add_phi_entry(function, phi, value, edges->from);
}

static void lower_switch(Function *function, Arena *arena, Value terminator)
{
    Cases cases = read_cases(function, arena, terminator);
    Lowering lowering = {function,
                         arena,
                         plain_builder(function, terminator),
                         block_of(function, terminator),
                         cases.otherwise.target,
                         .subject = cases.subject};
    gather_runs(&lowering, &cases);
    erase_inst(function, terminator);
    build_tree(&lowering, lowering.home, lowering.runs.items, lowering.runs.count);
    qsort(lowering.edges.items, lowering.edges.count, sizeof(Edge), compare_edges);
    for (const Edge *first = lowering.edges.items, *next = first, *end = first + lowering.edges.count; first != end;
         first = next) {
        while (next != end && next->to == first->to)
            next++;
        for_each_phi (phi, function, first->to)
            replace_entries(&lowering, phi, first, next);
    }
}

bool run_lower_switch(Pass *pass)
{
    bool changed = false;
    for_each_block (block, pass->function) {
        Value terminator = terminator_of(pass->function, block);
        if (opcode_of(pass->function, terminator) != OP_SWITCH)
            continue;
        ArenaMark start = arena_mark(pass->scratch);
        lower_switch(pass->function, pass->scratch, terminator);
        arena_release(pass->scratch, start);
        changed = true;
    }
    if (changed)
        remove_unreachable_blocks(pass->function, pass->scratch);
    return changed;
}
