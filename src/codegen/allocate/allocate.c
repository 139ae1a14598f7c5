#include "codegen/allocate/allocator.h"
#include "codegen/allocate/check.h"
#include "codegen/backend.h"

enum { FEWEST_CLOBBERS_OF_A_CALL = 9 };

static void describe_registers(Allocator *allocator)
{
    const MFunction *machine = allocator->machine;
    for (uint32_t class = 0; class < MOST_CLASSES; class++) {
        uint32_t first = machine->classes[class].first, end = first + machine->classes[class].count;
        if (!(allocator->options.classes >> class & 1))
            continue;
        for (uint32_t word = first / 64; 64 * word < end; word++) {
            uint64_t range = low_bits(end - 64 * word) & ~low_bits(first > 64 * word ? first - 64 * word : 0);
            allocator->members[class].words[word] = range & machine->allocatable.words[word];
            allocator->usable.words[word] |= allocator->members[class].words[word];
            allocator->word_count = (uint32_t)max_unsigned(allocator->word_count, word + 1);
        }
    }
    allocator->free = allocator->usable;
    allocator->is_call = arena_array(allocator->scratch, machine->clobber_sets.count, sizeof(bool));
    for (uint32_t i = 0; i < machine->clobber_sets.count; i++) {
        uint32_t count = 0;
        for (uint8_t class = 0; i > 0 && class < MOST_CLASSES; class++)
            count += count_registers(allocator, class, &machine->clobber_sets.items[i]);
        allocator->is_call[i] = count >= FEWEST_CLOBBERS_OF_A_CALL;
    }
}

static void describe_values(Allocator *allocator)
{
    const MFunction *machine = allocator->machine;
    allocator->variables = arena_array(allocator->scratch, machine->vregs.count, sizeof(Variable));
    for (VReg value = 0; value < machine->vregs.count; value++) {
        const VRegInfo *info = &machine->vregs.items[value];
        allocator->variables[value] = (Variable){
            .reg = NO_REGISTER,
            .home = NO_REGISTER,
            .class = info->class,
            .units = allocator->options.classes >> info->class & 1 ? info->units : 0,
            .is_recipe = info->recipe != 0,
            .is_saved = info->recipe != 0,
        };
    }
}

static void describe_blocks(Allocator *allocator)
{
    const MFunction *machine = allocator->machine;
    allocator->order = span_copy(allocator->scratch, SPAN_OF(&machine->order));
    uint32_t edge_count = 0, most_splits = 0;
    for_each (id, &allocator->order) {
        const MBlock *block = machine_block(machine, *id);
        most_splits += block->predecessors.count > 1 || block->phis.count > 0 ? block->predecessors.count : 0;
    }
    allocator->blocks = arena_zeroed(allocator->scratch, machine->blocks.count + most_splits, sizeof(BlockState));
    for (uint32_t i = 0; i < allocator->order.count; i++) {
        BlockState *state = &allocator->blocks[allocator->order.items[i]];
        state->place = i + 1;
        state->first_incoming = edge_count;
        edge_count += machine_block(machine, allocator->order.items[i])->predecessors.count;
    }
    allocator->incoming = arena_array(allocator->scratch, edge_count, sizeof(uint32_t));
    allocator->loops = arena_zeroed(allocator->scratch, machine->loops.count, sizeof(LoopState));
}

static void study(Allocator *allocator)
{
    describe_registers(allocator);
    describe_values(allocator);
    describe_blocks(allocator);
    find_live_values(allocator);
    study_usage(allocator);
}

static Resident resident_for(const Allocator *allocator, VReg value)
{
    return (Resident){value, allocator->variables[value].reg, allocator->variables[value].is_saved};
}

static void list_spilled(Allocator *allocator, MBlock *block)
{
    const Entry *entries = entries_of(allocator, allocator->block);
    for (uint32_t i = 0; i < allocator->blocks[allocator->block].entries.count; i++) {
        const Variable *variable = &allocator->variables[entries[i].value];
        if (variable->reg == NO_REGISTER && variable->units && !variable->is_unused)
            vec_push(allocator->machine->arena, &block->spilled, entries[i].value);
    }
}

static void walk_block(Allocator *allocator, BlockId id)
{
    MBlock *block = machine_block(allocator->machine, id);
    BlockState *state = &allocator->blocks[id];
    VReg holders[REGISTER_COUNT];
    allocator->block = id;
    allocator->has_looked_ahead = false;
    enter_block(allocator);
    if (allocator->machine->source && allocator->machine->source->first_records)
        list_spilled(allocator, block);
    uint32_t count = list_holders(allocator, &allocator->usable, holders);
    vec_reserve(allocator->machine->arena, &block->residents, block->residents.count + count);
    for (uint32_t i = 0; i < count; i++)
        block->residents.items[block->residents.count++] = resident_for(allocator, holders[i]);

    settle_homes(allocator);

    state->insertions.first = allocator->insertions.count;
    allocator->position = 0;
    shelter_entries(allocator);
    for (allocator->position = 0; allocator->position < block->insts.count; allocator->position++)
        allocate_instruction(allocator, &block->insts.items[allocator->position]);
    state->insertions.count = allocator->insertions.count - state->insertions.first;

    state->leaving = (Slice){allocator->leaving.count, list_holders(allocator, &allocator->usable, holders)};
    vec_reserve(allocator->scratch, &allocator->leaving, allocator->leaving.count + state->leaving.count);
    for (uint32_t i = 0; i < state->leaving.count; i++) {
        allocator->leaving.items[allocator->leaving.count++] = resident_for(allocator, holders[i]);
        release(allocator, &allocator->variables[holders[i]]);
    }
    state->is_walked = true;
}

static void drop_glue(Allocator *allocator)
{
    for_each (id, &allocator->order)
        for_each (inst, &machine_block(allocator->machine, *id)->insts)
            if ((inst->opcode == M_COLLECT || inst->opcode == M_SPLIT) && variable_of(allocator, inst->operands))
                *inst = (MInst){.opcode = M_NOTHING};
}

void allocate_registers(MFunction *machine, AllocationOptions options, Arena *scratch)
{
    Allocator allocator = {
        .machine = machine, .scratch = scratch, .options = options, .first_slot = machine->frame.count};
    study(&allocator);
    vec_reserve(scratch, &allocator.leaving, 8 * allocator.order.count);
    for (uint32_t i = 0; i < allocator.order.count; i++)
        walk_block(&allocator, step_to(&allocator, i, 1, EDGE_SOURCES));
    if (allocator.has_memory_phis && !machine->returns_twice)
        coalesce_slots(&allocator);
    resolve_edges(&allocator);
    rewrite_blocks(&allocator);
    if (options.is_checked)
        check_allocation(machine, options.classes, scratch);
    if (allocator.has_glue)
        drop_glue(&allocator);
}

uint32_t register_demand(MFunction *machine, uint8_t class, Arena *scratch)
{
    Allocator allocator = {.machine = machine, .scratch = scratch, .options = {.classes = (uint8_t)(1 << class)}};
    study(&allocator);
    return allocator.demand[class];
}

void allocate_all_registers(Compilation *compilation)
{
    AllocationOptions options = {UINT8_MAX, compilation->level == 0, compilation->options->verifies_machine_code};
    allocate_registers(compilation->machine, options, compilation->scratch);
}
