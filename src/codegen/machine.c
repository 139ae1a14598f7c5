#include "codegen/machine.h"

MFunction *new_machine_function(Arena *arena, Function *source)
{
    MFunction *machine = arena_zeroed(arena, 1, sizeof *machine);
    machine->arena = arena;
    machine->source = source;
    vec_cover(arena, &machine->blocks, source ? source->block_count : 1);
    vec_reserve(arena, &machine->vregs, source ? source->value_count + 16 : 16);
    vec_cover(arena, &machine->vregs, 1);
    vec_cover(arena, &machine->loops, 1);
    vec_cover(arena, &machine->recipes, 1);
    vec_cover(arena, &machine->frame, 1);
    vec_cover(arena, &machine->jump_tables, 1);
    vec_cover(arena, &machine->clobber_sets, 1);
    return machine;
}

void new_recipe(MFunction *machine, VReg value, MInst recipe)
{
    vreg_info(machine, value)->recipe = machine->recipes.count;
    vec_push(machine->arena, &machine->recipes, recipe);
}

uint32_t new_frame_object(MFunction *machine, FrameObject object)
{
    vec_push(machine->arena, &machine->frame, object);
    return machine->frame.count - 1;
}

uint8_t intern_clobbers(MFunction *machine, const RegisterSet *set)
{
    for (uint32_t i = 0; i < machine->clobber_sets.count; i++)
        if (memcmp(&machine->clobber_sets.items[i], set, sizeof *set) == 0)
            return (uint8_t)i;
    if (machine->clobber_sets.count > UINT8_MAX)
        fail(FAILURE_INPUT, "a function has more than %d different lists of clobbered registers", UINT8_MAX);
    vec_push(machine->arena, &machine->clobber_sets, *set);
    return (uint8_t)(machine->clobber_sets.count - 1);
}

BlockId new_machine_block(MFunction *machine, float frequency, uint32_t loop)
{
    vec_push(machine->arena, &machine->blocks, (MBlock){.frequency = frequency, .loop = loop});
    return machine->blocks.count - 1;
}

void add_machine_edge(MFunction *machine, BlockId from, BlockId to, float probability)
{
    MBlock *target = machine_block(machine, to);
    vec_push(machine->arena, &machine_block(machine, from)->successors,
             (Edge){to, target->predecessors.count, probability});
    vec_push(machine->arena, &target->predecessors, from);
}

BlockId split_machine_edge(MFunction *machine, BlockId from, uint32_t successor)
{
    Edge edge = machine_block(machine, from)->successors.items[successor];
    uint32_t loop = machine_block(machine, edge.target)->loop;
    while (loop && !machine_loop_contains(machine, loop, from))
        loop = machine->loops.items[loop].parent;
    BlockId id = new_machine_block(machine, machine_block(machine, from)->frequency * edge.probability, loop);

    MBlock *middle = machine_block(machine, id), *target = machine_block(machine, edge.target);
    middle->is_landing_pad = target->is_landing_pad;
    vec_push(machine->arena, &middle->insts, (MInst){.opcode = M_JUMP});
    vec_push(machine->arena, &middle->predecessors, from);
    vec_push(machine->arena, &middle->successors, (Edge){edge.target, edge.index, 1});
    target->predecessors.items[edge.index] = id;
    machine_block(machine, from)->successors.items[successor] = (Edge){id, 0, edge.probability};
    vec_push(machine->arena, &machine->order, id);
    return id;
}
