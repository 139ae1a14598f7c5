/* Finds the moves that take each edge from the registers at one end to those at the other, and places them. */
#include "codegen/allocate/allocator.h"

typedef struct {
    BlockId to;
    uint32_t predecessor;
    Slice moves;
} Patch;

typedef struct {
    Allocator *allocator;
    Vec(Patch) patches;
    MoveVec moves;
    float frequency; /* Of the edge at hand. */
} Resolver;

static void load_leaving(Allocator *allocator, BlockId block, bool is_occupying)
{
    const Resident *leaving = leaving_of(allocator, block);
    for (uint32_t i = 0; i < allocator->blocks[block].leaving.count; i++) {
        allocator->variables[leaving[i].value].is_saved = leaving[i].is_saved;
        if (is_occupying)
            occupy(allocator, leaving[i].value, leaving[i].reg);
        else
            release(allocator, &allocator->variables[leaving[i].value]);
    }
}

static void add_move(Resolver *resolver, VReg value, VReg result, Register to)
{
    Allocator *allocator = resolver->allocator;
    const Variable *variable = &allocator->variables[value];
    if (to != NO_REGISTER && variable->reg == to)
        return;
    Move move = {.value = value, .result = result, .from = variable->reg, .to = to, .units = variable->units};
    if (move.from == NO_REGISTER && !variable->is_recipe)
        move.from_slot = slot_of(allocator, value);
    if (to == NO_REGISTER)
        move.to_slot = slot_of(allocator, result);
    vec_push(allocator->scratch, &resolver->moves, move);
}

static void save_on_edge(Resolver *resolver, VReg value)
{
    Variable *variable = &resolver->allocator->variables[value];
    if (variable->reg == NO_REGISTER || variable->is_saved)
        return;
    variable->is_saved = true;
    note_save(resolver->allocator, value, resolver->frequency);
    add_move(resolver, value, value, NO_REGISTER);
}

static bool is_undefined(const MFunction *machine, VReg value)
{
    uint32_t recipe = value ? vreg_info(machine, value)->recipe : 0;
    return !value || (recipe && machine->recipes.items[recipe].opcode == M_UNDEFINED);
}

static void resolve_phi(Resolver *resolver, const MPhi *phi, VReg input)
{
    Allocator *allocator = resolver->allocator;
    const Variable *result = &allocator->variables[phi->result];
    if (!result->units || result->is_unused || is_undefined(allocator->machine, input))
        return;
    uint32_t input_slot = vreg_info(allocator->machine, input)->slot;
    if (phi->reg == NO_REGISTER && input_slot && slot_leader(allocator, input_slot) == slot_of(allocator, phi->result))
        save_on_edge(resolver, input);
    else
        add_move(resolver, input, phi->result, phi->reg);
}

/* The block's entries are stamped, and those that must be in their slots are marked. */
static void resolve_edge(Resolver *resolver, BlockId id, uint32_t index)
{
    Allocator *allocator = resolver->allocator;
    const MBlock *block = machine_block(allocator->machine, id);
    BlockId from = block->predecessors.items[index];
    const MBlock *source = machine_block(allocator->machine, from);
    uint32_t first = resolver->moves.count;
    resolver->frequency = edge_frequency(allocator, id, index);
    if (block->is_landing_pad) /* A store here takes a pad of its own. */
        resolver->frequency += 0.25f * source->frequency;

    load_leaving(allocator, from, true);
    const Resident *leaving = leaving_of(allocator, from);
    for (uint32_t i = 0; i < allocator->blocks[from].leaving.count; i++) {
        const Variable *variable = &allocator->variables[leaving[i].value];
        if (variable->stamp == allocator->stamp && variable->mark)
            save_on_edge(resolver, leaving[i].value);
    }
    for_each (resident, &block->residents) {
        const Variable *variable = &allocator->variables[resident->value];
        if (variable->units && variable->block != id)
            add_move(resolver, resident->value, resident->value, resident->reg);
    }
    for_each (phi, &block->phis)
        resolve_phi(resolver, phi, phi->inputs[index]);
    load_leaving(allocator, from, false);
    if (resolver->moves.count > first)
        vec_push(allocator->scratch, &resolver->patches, (Patch){id, index, {first, resolver->moves.count - first}});
}

static void resolve_block(Resolver *resolver, BlockId id)
{
    Allocator *allocator = resolver->allocator;
    const MBlock *block = machine_block(allocator->machine, id);
    const Entry *entries = entries_of(allocator, id);
    uint32_t stamp = ++allocator->stamp;
    for (uint32_t i = block->phis.count; i < allocator->blocks[id].entries.count; i++) {
        allocator->variables[entries[i].value].stamp = stamp;
        allocator->variables[entries[i].value].mark = true;
    }
    for_each (resident, &block->residents)
        allocator->variables[resident->value].mark = resident->is_saved;
    for (uint32_t index = 0; index < block->predecessors.count; index++)
        resolve_edge(resolver, id, index);
}

static void place_patch(Resolver *resolver, const Patch *patch)
{
    Allocator *allocator = resolver->allocator;
    MFunction *machine = allocator->machine;
    bool needs_temporary = false;
    for (uint32_t i = 0; i < patch->moves.count; i++) {
        Move move = resolver->moves.items[patch->moves.first + i];
        if (move.to != NO_REGISTER || move.value != move.result || !allocator->variables[move.value].is_stored_at_def)
            vec_push(allocator->scratch, &allocator->moves, move);
        needs_temporary |= move.to == NO_REGISTER && move.value != move.result;
    }
    if (allocator->moves.count == 0)
        return;

    BlockId from = machine_block(machine, patch->to)->predecessors.items[patch->predecessor], place = from;
    if (vec_last(&machine_block(machine, from)->insts).opcode != M_JUMP) {
        assert(!machine_block(machine, patch->to)->is_address_taken);
        place = split_machine_edge(machine, from, incoming_successor(allocator, patch->to, patch->predecessor));
    }
    uint32_t first = allocator->insertions.count;
    allocator->position = machine_block(machine, place)->insts.count - 1;
    if (needs_temporary)
        load_leaving(allocator, from, true);
    insert_parallel_moves(allocator, patch->to);
    if (needs_temporary)
        load_leaving(allocator, from, false);

    allocator->blocks[place].edge_code = (Slice){first, allocator->insertions.count - first};
    if (place != from) {
        const Resident *leaving = leaving_of(allocator, from);
        for (uint32_t i = 0; i < allocator->blocks[from].leaving.count; i++)
            vec_push(machine->arena, &machine_block(machine, place)->residents, leaving[i]);
    }
}

void resolve_edges(Allocator *allocator)
{
    Resolver resolver = {.allocator = allocator};
    for (uint32_t i = 0; i < allocator->order.count; i++) {
        BlockId id = step_to(allocator, i, 1, EDGE_SOURCES);
        const MBlock *block = machine_block(allocator->machine, id);
        if (block->predecessors.count > 1 || block->phis.count > 0)
            resolve_block(&resolver, id);
    }
    /* Only now is it known which values are stored where they are defined, and need no store on an edge. */
    for_each (patch, &resolver.patches)
        place_patch(&resolver, patch);
}
