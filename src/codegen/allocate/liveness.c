/* Lists the values that are live at the top of each block, by walking up from each use to the definition. That costs as
 * much as the lists are long, so they have a budget. Once it is spent, values that reach far cross blocks in memory. */
#include "codegen/allocate/allocator.h"

enum { MOST_BLOCKS_TO_HOIST_FROM = 48, SHORT_REACH = 4, FEWEST_ENTRIES_TO_PLAN_FOR = 1 << 14 };

/* A block that needs a value from above. */
typedef struct {
    Entry entry;
    BlockId block; /* NO_BLOCK once it has been placed. */
} Need;

/* An entry that has yet to be sorted. Most only pass through their block, and have nothing but a value. */
typedef struct {
    BlockId block;
    uint32_t value_or_need : 31;
    bool is_need : 1;
} Placed;

typedef struct {
    Allocator *allocator;
    Arena *arena; /* Not the allocator's, so that all this can be given back once the entries are made. */
    Vec(Placed) found;
    Vec(Need) needs;
    IdVec needed;   /* The values that have any outside their own block. Variable.end counts those. */
    VReg *visitors; /* By block: the last value that was found live there. */
    uint64_t inst_count;
} Search;

static Placed placed_need(const Search *search, uint32_t need)
{
    return (Placed){search->needs.items[need].block, need, true};
}

static void note_need(Search *search, BlockId block, Entry entry)
{
    Allocator *allocator = search->allocator;
    Variable *variable = &allocator->variables[entry.value];
    uint32_t need = search->needs.count;
    variable->stamp = allocator->stamp;
    vec_push(search->arena, &search->needs, (Need){entry, block});
    if (variable->block == block) { /* A phi, since other definitions are stamped. */
        search->found.items[variable->mark] = placed_need(search, need);
        search->needs.items[need].block = NO_BLOCK;
        return;
    }
    if (variable->end++ == 0)
        vec_push(search->arena, &search->needed, entry.value);
}

static void scan_phi_inputs(Search *search, BlockId id)
{
    Allocator *allocator = search->allocator;
    const MBlock *block = machine_block(allocator->machine, id);
    for_each (edge, &block->successors) {
        allocator->incoming[allocator->blocks[edge->target].first_incoming + edge->index] =
            (uint32_t)(edge - block->successors.items);
        bool goes_back = allocator->blocks[edge->target].place <= allocator->blocks[id].place;
        for_each (phi, &machine_block(allocator->machine, edge->target)->phis) {
            VReg input = phi->inputs[edge->index];
            Variable *variable = &allocator->variables[input];
            if (!variable->units || variable->is_recipe)
                continue;
            variable->is_phi_input = true;
            if (input != phi->result && (!variable->destination || goes_back))
                variable->destination = phi->result;
            if (variable->stamp != allocator->stamp)
                note_need(search, id, (Entry){.value = input});
        }
    }
}

static void scan_block(Search *search, BlockId id)
{
    Allocator *allocator = search->allocator;
    const MBlock *block = machine_block(allocator->machine, id);
    uint32_t stamp = ++allocator->stamp, call_count = 0;
    for_each (phi, &block->phis) {
        Variable *variable = &allocator->variables[phi->result];
        variable->is_phi = true;
        variable->block = id;
        variable->mark = search->found.count;
        vec_push(search->arena, &search->found, (Placed){id, phi->result, false});
    }
    for (uint32_t index = 0; index < block->insts.count; index++) {
        const MInst *inst = &block->insts.items[index];
        for_each_operand (operand, inst) {
            Variable *variable = variable_of(allocator, operand);
            if (!variable)
                continue;
            if (operand->is_fixed && !inst->clobbers && inst->opcode != M_RECEIVE && index + 1 < block->insts.count)
                add_registers(&allocator->loops[block->loop].promised, operand->reg, variable->units);
            if (variable->stamp == stamp)
                continue;
            if (is_def(*operand)) {
                variable->block = id;
                variable->stamp = stamp;
            } else if (!variable->is_recipe || (block->loop && !inst->clobbers)) {
                float worth = discount(index);
                note_need(search, id, (Entry){operand->value, true, false, worth, call_count ? 0 : worth, 0});
            }
        }
        call_count += allocator->is_call[inst->clobbers];
    }
    scan_phi_inputs(search, id);

    allocator->blocks[id].call_count = call_count;
    search->inst_count += block->insts.count;
    LoopState *loop = &allocator->loops[block->loop];
    loop->block_count++;
    loop->calls += (float)call_count * block->frequency;
}

/* Each call counts a little however rare it is, for the code that saves registers around it. */
static void total_loops(Allocator *allocator)
{
    const MFunction *machine = allocator->machine;
    uint32_t *sites = arena_zeroed(allocator->scratch, machine->loops.count, sizeof *sites);
    for_each (block, &allocator->order)
        sites[machine_block(machine, *block)->loop] += allocator->blocks[*block].call_count;
    for (uint32_t id = machine->loops.count - 1; id > 0; id--) {
        const MLoop *described = &machine->loops.items[id];
        LoopState *loop = &allocator->loops[id], *parent = &allocator->loops[described->parent];
        parent->calls += loop->calls;
        for (uint32_t word = 0; word < allocator->word_count; word++)
            parent->promised.words[word] |= loop->promised.words[word];
        parent->block_count += loop->block_count;
        sites[described->parent] += sites[id];
        loop->calls /= machine_block(machine, described->header)->frequency + 1e-20f;
        loop->calls += 0.01f * (float)sites[id];
    }
}

/* Lists the needs value by value, the last block first. Each Variable.end becomes the end of its part of the list. */
static uint32_t *group_needs(Search *search)
{
    Variable *variables = search->allocator->variables;
    uint32_t total = 0;
    for_each (value, &search->needed) {
        uint32_t count = variables[*value].end;
        variables[*value].end = total;
        total += count;
    }
    uint32_t *grouped = arena_array(search->arena, total, sizeof *grouped);
    for (uint32_t need = search->needs.count; need-- > 0;)
        if (search->needs.items[need].block != NO_BLOCK)
            grouped[variables[search->needs.items[need].entry.value].end++] = need;
    return grouped;
}

static void visit(Search *search, VReg value, Placed placed)
{
    search->visitors[placed.block] = value;
    vec_push(search->arena, &search->found, placed);
}

/* From the entries found since `first`, breadth first so that cache misses overlap. Stops early once there are more
 * entries than `limit`. */
static void climb(Search *search, VReg value, uint32_t first, uint32_t within_loop, uint64_t limit)
{
    const MFunction *machine = search->allocator->machine;
    BlockId definition = search->allocator->variables[value].block;
    for (uint32_t next = first; next < search->found.count; next++) {
        const MBlock *block = machine_block(machine, search->found.items[next].block);
        for_each (predecessor, &block->predecessors) {
            if (search->found.count > limit)
                return;
            if (search->visitors[*predecessor] != value && *predecessor != definition &&
                (!within_loop || machine_loop_contains(machine, within_loop, *predecessor)))
                visit(search, value, (Placed){*predecessor, value, false});
        }
    }
}

static void make_homeless(Variable *variable)
{
    variable->is_homeless = variable->is_stored_at_def = !variable->is_recipe;
}

static void follow_value(Search *search, VReg value, IdSpan needs, uint64_t limit)
{
    Variable *variable = &search->allocator->variables[value];
    uint32_t first = search->found.count;
    for_each (need, &needs)
        visit(search, value, placed_need(search, *need));
    climb(search, value, first, 0, limit);
    if (search->found.count > limit) {
        search->found.count = first;
        make_homeless(variable);
    }
}

/* A recipe is right anywhere without being live. It is made live around small loops only so that it can stay put. */
static void follow_recipe(Search *search, VReg value, IdSpan needs)
{
    Allocator *allocator = search->allocator;
    const MFunction *machine = allocator->machine;
    if (machine->recipes.items[vreg_info(machine, value)->recipe].opcode == M_UNDEFINED)
        return;
    for_each (need, &needs) {
        Placed placed = placed_need(search, *need);
        uint32_t loop = machine_block(machine, placed.block)->loop;
        if (search->visitors[placed.block] == value || allocator->loops[loop].calls > 0.5f ||
            allocator->loops[loop].block_count > MOST_BLOCKS_TO_HOIST_FROM)
            continue;
        visit(search, value, placed);
        climb(search, value, search->found.count - 1, loop, UINT64_MAX);
    }
}

static void sort_by_block(Search *search)
{
    Allocator *allocator = search->allocator;
    for_each (placed, &search->found)
        allocator->blocks[placed->block].entries.count++;
    uint32_t total = 0;
    for (uint32_t id = 1; id < allocator->machine->blocks.count; id++) {
        Slice *entries = &allocator->blocks[id].entries;
        entries->first = total;
        total += entries->count;
        entries->count = 0;
    }
    allocator->entries = arena_array(allocator->scratch, total, sizeof(Entry));
    for_each (placed, &search->found) {
        Slice *entries = &allocator->blocks[placed->block].entries;
        allocator->entries[entries->first + entries->count++] = placed->is_need
                                                                    ? search->needs.items[placed->value_or_need].entry
                                                                    : (Entry){.value = placed->value_or_need};
    }
}

/* It tapers beyond the size of any function that people write. */
static uint64_t entry_budget(const Search *search)
{
    const Function *source = search->allocator->machine->source;
    uint64_t budget = min_unsigned(24 * search->inst_count + 100000, 2 * search->inst_count + 1500000);
    return source ? work_limit(source->module, (uint32_t)min_unsigned(budget, INT32_MAX)) : budget;
}

void find_live_values(Allocator *allocator)
{
    Search search = {allocator, .arena = allocator->machine->arena};
    ArenaMark start = arena_mark(search.arena);
    search.visitors = arena_zeroed(search.arena, allocator->machine->blocks.count, sizeof(VReg));
    vec_reserve(search.arena, &search.found, 16 * allocator->order.count);
    vec_reserve(search.arena, &search.needs, 4 * allocator->order.count);
    for (uint32_t i = 0; i < allocator->order.count; i++)
        scan_block(&search, step_to(allocator, i, 1, EDGE_TARGETS));
    total_loops(allocator);

    uint64_t budget = entry_budget(&search);
    uint32_t *grouped = group_needs(&search), first = 0;
    for_each (value, &search.needed) {
        Variable *variable = &allocator->variables[*value];
        IdSpan needs = {grouped + first, variable->end - first};
        first = variable->end;
        bool is_spent = search.found.count >= budget;
        if (allocator->options.is_quick)
            make_homeless(variable);
        else if (!variable->is_recipe)
            follow_value(&search, *value, needs, is_spent ? search.found.count + SHORT_REACH : UINT64_MAX);
        else if (!is_spent)
            follow_recipe(&search, *value, needs);
    }
    sort_by_block(&search);
    arena_release(search.arena, start);
    if (search.found.count >= FEWEST_ENTRIES_TO_PLAN_FOR)
        vec_reserve(allocator->scratch, &allocator->segments,
                    (uint64_t)search.found.count + allocator->machine->vregs.count);
}
