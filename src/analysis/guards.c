/* Guards are gathered in the dominator tree's preorder and sorted by value, which keeps that order. A query is then a
 * binary search for the last guard before the place, and a climb to those that dominate it. */
#include "analysis/guards.h"
#include "support/bitset.h"

enum { MOST_CLIMBED = 32, WIDEST_SWITCH = 128 };

typedef struct {
    Value value, inst;
    BlockId block;
} Sighting;

typedef Vec(Sighting) Sightings;

static bool is_assumption(const Function *function, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(function, inst);
    return intrinsic == INTRINSIC_ASSUME || intrinsic == INTRINSIC_EXPERIMENTAL_GUARD;
}

static void add_sightings(const Function *function, Arena *arena, Sightings *sightings, Value inst, BlockId block)
{
    TestedValues values;
    values.count = 0;
    find_tested_values(function, operand(function, inst, 0), &values);
    for (uint32_t i = 0; i < values.count; i++)
        vec_push(arena, sightings, (Sighting){values.items[i], inst, block});
}

/* The branch or switch that all edges into the block come from, if it tells them from its other edges. */
static Value deciding_terminator(const Function *function, BlockId block)
{
    IdSpan predecessors = predecessors_of(function, block);
    if (predecessors.count == 0 || predecessors.count > WIDEST_SWITCH)
        return NO_VALUE;
    Value terminator = block_at(function, predecessors.items[0])->last;
    if (opcode_of(function, terminator) != OP_SWITCH)
        return predecessors.count == 1 && branch_condition(function, terminator) ? terminator : NO_VALUE;
    for_each (from, &predecessors)
        if (*from != predecessors.items[0])
            return NO_VALUE;
    return terminator;
}

static bool precedes_in_tree(const DominatorTree *tree, BlockId a, BlockId b)
{
    return tree->nodes[a].enter <= tree->nodes[b].enter;
}

static BitSet find_blocks_with_assumptions(const Function *function, Arena *arena)
{
    BitSet blocks = bitset_new(arena, function->block_count);
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++)
        if (function->insts[inst].opcode == OP_CALL && function->insts[inst].type == VOID_TYPE &&
            is_assumption(function, inst))
            bitset_add(&blocks, function->insts[inst].block);
    return blocks;
}

GuardIndex index_guards(Function *function, const DominatorTree *dominators, Arena *arena)
{
    BitSet assuming = find_blocks_with_assumptions(function, arena);
    Sightings sightings = {0};
    for_each (block, &dominators->preorder) {
        Value terminator = deciding_terminator(function, *block);
        if (terminator)
            add_sightings(function, arena, &sightings, terminator, *block);
        if (bitset_contains(&assuming, *block))
            for_each_inst (inst, function, *block)
                if (is_assumption(function, inst))
                    add_sightings(function, arena, &sightings, inst, *block);
    }

    GuardIndex index = {.function = function,
                        .dominators = dominators,
                        .is_dropped = arena_zeroed(arena, dominators->block_count, sizeof(bool))};
    if (sightings.count == 0)
        return index;
    index.value_count = function->value_count;
    index.guards = arena_array(arena, sightings.count + 1, sizeof(Guard));
    /* Each value's cursor runs one slot ahead, and ends as the start of the next value. */
    index.starts = arena_zeroed(arena, index.value_count + 2, sizeof(uint32_t));
    index.starts[0] = 1;
    for_each (sighting, &sightings)
        index.starts[sighting->value + 2]++;
    for (uint32_t i = 1; i < index.value_count + 2; i++)
        index.starts[i] += index.starts[i - 1];
    for_each (sighting, &sightings)
        index.guards[index.starts[sighting->value + 1]++] = (Guard){.inst = sighting->inst, .block = sighting->block};
    for_each (sighting, &sightings) {
        uint32_t first = index.starts[sighting->value];
        if (index.guards[first].inst != sighting->inst || index.guards[first].block != sighting->block)
            continue;
        for (uint32_t i = first + 1; i < index.starts[sighting->value + 1]; i++) {
            uint32_t outer = i - 1;
            while (outer && !dominates(dominators, index.guards[outer].block, index.guards[i].block))
                outer = index.guards[outer].outer;
            index.guards[i].outer = outer;
        }
    }
    return index;
}

static bool holds_at(const GuardIndex *index, const Guard *guard, Value user, BlockId block)
{
    Function *function = index->function;
    if (!dominates(index->dominators, guard->block, block) || index->is_dropped[guard->block] ||
        block_at(function, guard->block)->is_erased)
        return false;
    if (opcode_of(function, guard->inst) != OP_CALL)
        return deciding_terminator(function, guard->block) == guard->inst;
    return guard->block != block || (guard->inst != user && comes_before(function, guard->inst, user));
}

void find_guards(const GuardIndex *index, Value value, Value user, GuardList *list)
{
    BlockId block = block_of(index->function, user);
    list->count = 0;
    if (!has_guards(index, value) || !is_reachable(index->dominators, block))
        return;
    uint32_t low = index->starts[value], high = index->starts[value + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (precedes_in_tree(index->dominators, index->guards[middle].block, block))
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t steps = work_limit(index->function->module, MOST_CLIMBED);
    for (uint32_t i = low > index->starts[value] ? low - 1 : 0; i && steps > 0 && list->count < MOST_GUARDS;
         i = index->guards[i].outer, steps--)
        if (holds_at(index, &index->guards[i], user, block))
            list->items[list->count++] = &index->guards[i];
}

Value guard_condition(const Function *function, const Guard *guard, bool *holds)
{
    Opcode opcode = opcode_of(function, guard->inst);
    *holds = opcode != OP_BR || targets_of(function, guard->inst).items[0] == guard->block;
    return opcode == OP_SWITCH ? NO_VALUE : operand(function, guard->inst, 0);
}

static Range range_of_cases(const Function *function, Value terminator, BlockId to, uint32_t width)
{
    IdSpan targets = targets_of(function, terminator);
    if (targets.count > work_limit(function->module, WIDEST_SWITCH))
        return range_full(width);
    bool is_default = targets.items[0] == to;
    Range range = is_default ? range_full(width) : range_empty(width);
    for (uint32_t i = 1; i < targets.count; i++) {
        if ((targets.items[i] == to) == is_default)
            continue;
        Range number = range_single(width, constant_at(function->module, operand(function, terminator, i))->bits);
        range = is_default ? range_intersection(range, range_complement(number)) : range_union(range, number);
    }
    return range;
}

Range range_from_edge(RangeSource *source, Value value, BlockId from, BlockId to)
{
    const Function *function = source->function;
    Value terminator = terminator_of(function, from), condition = branch_condition(function, terminator);
    IdSpan targets = targets_of(function, terminator);
    if (condition && targets.items[0] != targets.items[1])
        return range_from_condition(source, value, condition, targets.items[0] == to, terminator);
    if (opcode_of(function, terminator) == OP_SWITCH) {
        Value subject = operand(function, terminator, 0);
        uint32_t width = range_width(function->module, type_of(function, subject));
        if (width && is_simple_function_of(function, subject, value))
            return range_before(function, value, subject, range_of_cases(function, terminator, to, width));
    }
    return range_full(ranged_width(function->module, type_of(function, value)));
}

Range range_from_guard(RangeSource *source, const Guard *guard, Value value)
{
    const Function *function = source->function;
    if (opcode_of(function, guard->inst) == OP_CALL)
        return range_from_condition(source, value, operand(function, guard->inst, 0), true, guard->inst);
    return range_from_edge(source, value, block_of(function, guard->inst), guard->block);
}
