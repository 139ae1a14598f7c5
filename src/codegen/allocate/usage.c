/* One walk from the last instruction to the first, which learns what the walk forward needs to know of its future. */
#include "codegen/allocate/allocator.h"

static void add_live_out(Allocator *allocator, VReg value, const Entry *entry, float probability)
{
    Variable *variable = &allocator->variables[value];
    if (variable->stamp != allocator->stamp) {
        variable->stamp = allocator->stamp;
        variable->worth = variable->near = variable->peril = 0;
        variable->mark = 0;
        vec_push(allocator->scratch, &allocator->live_out, value);
    }
    variable->worth += probability * entry->worth;
    variable->near += probability * entry->near;
    variable->peril += probability * entry->peril;
}

void gather_live_out(Allocator *allocator, BlockId block)
{
    allocator->stamp++;
    allocator->live_out.count = 0;
    for_each (edge, &machine_block(allocator->machine, block)->successors) {
        const MBlock *target = machine_block(allocator->machine, edge->target);
        const Entry *entries = entries_of(allocator, edge->target);
        for (uint32_t i = 0; i < target->phis.count; i++) {
            VReg input = target->phis.items[i].inputs[edge->index];
            if (allocator->variables[input].units && !allocator->variables[input].is_recipe)
                add_live_out(allocator, input, &entries[i], edge->probability);
        }
        for (uint32_t i = target->phis.count; i < allocator->blocks[edge->target].entries.count; i++)
            add_live_out(allocator, entries[i].value, &entries[i], edge->probability);
    }
}

static void carry_worth_up(Allocator *allocator, BlockId block)
{
    const BlockState *state = &allocator->blocks[block];
    float factor = discount(machine_block(allocator->machine, block)->insts.count);
    float near_factor = state->call_count ? 0 : factor;
    gather_live_out(allocator, block);
    for (Entry *entry = entries_of(allocator, block), *end = entry + state->entries.count; entry < end; entry++) {
        const Variable *variable = &allocator->variables[entry->value];
        if (!entry->is_used && variable->stamp == allocator->stamp) {
            entry->worth = factor * variable->worth;
            entry->near = near_factor * variable->near;
        }
    }
}

/* While a value is live in this scan, its `mark` is the count of calls after its last use, and `end` is that use. */
typedef struct {
    Allocator *allocator;
    BlockId block;
    float frequency;
    uint32_t call_count;
    uint32_t live[MOST_CLASSES], demand[MOST_CLASSES], call_demand[MOST_CLASSES];
} Scan;

static void open_range(Scan *scan, Variable *variable, uint32_t end)
{
    variable->stamp = scan->allocator->stamp;
    variable->mark = scan->call_count;
    variable->end = end;
    uint32_t live = scan->live[variable->class] += variable->units;
    if (live > scan->demand[variable->class])
        scan->demand[variable->class] = live;
}

static void close_range(Scan *scan, VReg value, uint32_t start)
{
    Allocator *allocator = scan->allocator;
    Variable *variable = &allocator->variables[value];
    scan->live[variable->class] -= variable->units;
    if (scan->call_count != variable->mark) {
        variable->crossing += (float)(scan->call_count - variable->mark) * scan->frequency;
        variable->peril = 1;
    }
    if (variable->block == scan->block && variable->crossing > 0)
        variable->crossing /= scan->frequency;
    if (variable->is_phi || variable->is_phi_input)
        vec_push(allocator->scratch, &allocator->segments, (Segment){value, scan->block, start, variable->end});
}

static void pass_on_destination(Allocator *allocator, Variable *variable, VReg result, uint32_t offset)
{
    if (variable->destination || variable->is_recipe)
        return;
    const Variable *taker = &allocator->variables[result];
    bool skips = taker->destination && taker->units == variable->units && taker->crossing == 0;
    variable->destination = skips ? taker->destination : result;
    variable->offset = (uint8_t)(skips ? taker->offset : offset);
}

static void scan_instruction(Scan *scan, MInst *inst, uint32_t index)
{
    Allocator *allocator = scan->allocator;
    for_each_operand (operand, inst) {
        Variable *variable = variable_of(allocator, operand);
        if (!variable)
            continue;
        operand->is_last_use = variable->stamp != allocator->stamp;
        if (is_def(*operand) && operand->is_last_use)
            open_range(scan, variable, index + 2);
        if (is_def(*operand)) {
            close_range(scan, operand->value, index + 1);
            variable->is_in_peril = !operand->is_last_use && variable->peril > LIKELY_PERIL;
        }
    }
    if (allocator->is_call[inst->clobbers]) {
        scan->call_count++;
        for (uint32_t class = 0; class < MOST_CLASSES; class++)
            scan->call_demand[class] = (uint32_t)max_unsigned(scan->call_demand[class], scan->live[class]);
    }
    uint32_t offset = 0;
    for_each_operand (operand, inst) {
        Variable *variable = is_use(*operand) ? variable_of(allocator, operand) : NULL;
        if (!variable)
            continue;
        if (variable->stamp != allocator->stamp) {
            open_range(scan, variable, index + 1);
            variable->peril = 0;
            /* Unless it is kept for later blocks, a recipe needs a register only here. */
            scan->live[variable->class] -= variable->is_recipe ? variable->units : 0;
        }
        if (operand->is_fixed) {
            variable->home = operand->reg;
            variable->has_fixed_use |= !inst->clobbers && operand->role == ROLE_USE &&
                                       index + 1 < machine_block(allocator->machine, scan->block)->insts.count;
        } else if (operand->role == ROLE_TIED && operand->is_last_use) {
            pass_on_destination(allocator, variable, tied_definition(inst, operand)->value, 0);
        } else if (inst->opcode == M_COLLECT) {
            if (operand->is_last_use)
                pass_on_destination(allocator, variable, inst->operands[0].value, offset);
            offset += variable->units;
        }
    }
}

static void close_entries(Scan *scan)
{
    Allocator *allocator = scan->allocator;
    Entry *entries = entries_of(allocator, scan->block);
    uint32_t place = allocator->blocks[scan->block].place;
    uint32_t loop_size = allocator->loops[machine_block(allocator->machine, scan->block)->loop].block_count;
    for (uint32_t i = 0; i < allocator->blocks[scan->block].entries.count; i++) {
        Variable *variable = &allocator->variables[entries[i].value];
        if (variable->stamp == allocator->stamp) {
            close_range(scan, entries[i].value, 0);
            entries[i].peril = variable->peril;
            if (entries[i].is_used)
                variable->use_place = place;
            entries[i].is_idle =
                variable->use_place - place >= loop_size && variable->block != scan->block && entries[i].worth < 0.5f;
        } else {
            variable->is_unused = variable->is_phi && !variable->is_homeless;
        }
    }
}

/* A loop makes room for the demand of its common paths. Rare ones spill for themselves. */
static void pass_demand_to_loop(Allocator *allocator, uint32_t id, float frequency, const uint32_t *demand,
                                const uint32_t *call_demand)
{
    const MFunction *machine = allocator->machine;
    if (!id || frequency < 0.2f * machine_block(machine, machine->loops.items[id].header)->frequency)
        return;
    LoopState *loop = &allocator->loops[id];
    for (uint32_t class = 0; class < MOST_CLASSES; class++) {
        loop->demand[class] = (uint32_t)max_unsigned(loop->demand[class], demand[class]);
        loop->call_demand[class] = (uint32_t)max_unsigned(loop->call_demand[class], call_demand[class]);
    }
}

static void scan_block(Allocator *allocator, BlockId id)
{
    MBlock *block = machine_block(allocator->machine, id);
    Scan scan = {.allocator = allocator, .block = id, .frequency = block->frequency + 1e-20f};
    uint32_t first_segment = allocator->segments.count;
    carry_worth_up(allocator, id);
    for_each (value, &allocator->live_out)
        open_range(&scan, &allocator->variables[*value], block->insts.count + 1);
    for (uint32_t index = block->insts.count; index-- > 0;)
        scan_instruction(&scan, &block->insts.items[index], index);
    close_entries(&scan);

    allocator->blocks[id].segments = (Slice){first_segment, allocator->segments.count - first_segment};
    pass_demand_to_loop(allocator, block->loop, block->frequency, scan.demand, scan.call_demand);
    for (uint32_t class = 0; class < MOST_CLASSES; class++)
        allocator->demand[class] = (uint32_t)max_unsigned(allocator->demand[class], scan.demand[class]);
}

static float entry_frequency(const Allocator *allocator, uint32_t loop)
{
    BlockId header = allocator->machine->loops.items[loop].header;
    const IdVec *predecessors = &machine_block(allocator->machine, header)->predecessors;
    float frequency = 0;
    for (uint32_t i = 0; i < predecessors->count; i++)
        if (!machine_loop_contains(allocator->machine, loop, predecessors->items[i]))
            frequency += edge_frequency(allocator, header, i);
    return frequency;
}

void study_usage(Allocator *allocator)
{
    const MFunction *machine = allocator->machine;
    /* A first round gives the headers their worth, for the second to carry around the back edges. */
    for (uint32_t i = allocator->order.count; machine->loops.count > 1 && i-- > 0;)
        if (machine_block(machine, allocator->order.items[i])->loop)
            carry_worth_up(allocator, step_to(allocator, i, -1, EDGE_TARGETS));
    for (uint32_t i = allocator->order.count; i-- > 0;)
        scan_block(allocator, step_to(allocator, i, -1, EDGE_TARGETS));
    for (uint32_t id = machine->loops.count - 1; id > 0; id--) {
        const MLoop *loop = &machine->loops.items[id];
        pass_demand_to_loop(allocator, loop->parent, entry_frequency(allocator, id), allocator->loops[id].demand,
                            allocator->loops[id].call_demand);
    }
}
