/* Finds a place at which neighbouring loads or stores can all happen: loads at the first of them or else at the last,
 * stores at the last. */
#include "analysis/effects.h"
#include "opt/vector/slp/tree.h"

enum { MAX_INSTS_PASSED = 24 /* For each lane. */, MAX_INSTS_PASSED_IN_ANY_CASE = 192 };

bool find_lane_order(Tree *tree, IdSpan accesses, uint32_t *places)
{
    const Function *function = tree->function;
    TypeId type = accessed_type(function, accesses.items[0]);
    if (!packs_like_array(tree->module, type))
        return false;
    int64_t size = (int64_t)store_size(tree->module, type), reach = size * accesses.count;
    int64_t offsets[MAX_PACK_LANES], lowest = 0;
    Value first = accessed_pointer(function, accesses.items[0]);
    for (uint32_t lane = 0; lane < accesses.count; lane++) {
        Value access = accesses.items[lane], pointer = accessed_pointer(function, access);
        if (!is_simple_access(inst_at(function, access)) || type_of(function, pointer) != type_of(function, first) ||
            !find_distance(&tree->aliases, pointer, first, &offsets[lane]) || offsets[lane] <= -reach ||
            offsets[lane] >= reach || offsets[lane] % size)
            return false;
        lowest = min_signed(lowest, offsets[lane]);
    }
    uint64_t taken = 0;
    for (uint32_t lane = 0; lane < accesses.count; lane++) {
        places[lane] = (uint32_t)((offsets[lane] - lowest) / size);
        taken |= UINT64_C(1) << places[lane];
    }
    return taken == low_bits(accesses.count);
}

static bool obstructs(Tree *tree, const Pack *pack, Value inst, uint32_t moving_lanes, bool goes_up)
{
    const Function *function = tree->function;
    bool is_store = pack->kind == PACK_STORE;
    if (opcode_has(opcode_of(function, inst), TRAIT_PURE))
        return false;
    if ((is_store || goes_up) && !always_continues(function, inst))
        return true;
    Access conflicts = is_store ? ACCESS_READ_WRITE : ACCESS_WRITE;
    if (!(memory_access(function, inst) & conflicts) ||
        (!is_store && !goes_up && span_contains(tree->sinking_stores, inst)))
        return false;
    for (uint32_t lane = 0; lane < pack->lanes; lane++)
        if (has_lane(moving_lanes, lane) &&
            (access_to_location(&tree->aliases, inst, accessed_location(function, pack->scalars[lane])) & conflicts))
            return true;
    return false;
}

/* Walks from one end to the other, and picks up each access on the way. */
static bool can_gather_at(Tree *tree, const Pack *pack, Value from, Value to, bool goes_up)
{
    const Function *function = tree->function;
    uint32_t moving_lanes = 0;
    uint32_t steps_left = work_limit(tree->module, MAX_INSTS_PASSED_IN_ANY_CASE + MAX_INSTS_PASSED * pack->lanes);
    for (Value inst = from; inst != to; inst = goes_up ? previous_inst(function, inst) : next_inst(function, inst)) {
        uint32_t lane = opcode_of(function, inst) == opcode_of(function, from)
                            ? span_find((IdSpan){pack->scalars, pack->lanes}, inst)
                            : NOT_FOUND;
        if (lane != NOT_FOUND)
            moving_lanes |= 1u << lane;
        else if (steps_left-- == 0 || !spend(tree, 1) || obstructs(tree, pack, inst, moving_lanes, goes_up))
            return false;
    }
    return true;
}

bool place_accesses(Tree *tree, Pack *pack)
{
    uint32_t first = 0, last = 0;
    for (uint32_t lane = 1; lane < pack->lanes; lane++) {
        if (comes_before(tree->function, pack->scalars[lane], pack->scalars[first]))
            first = lane;
        if (comes_before(tree->function, pack->scalars[last], pack->scalars[lane]))
            last = lane;
    }
    pack->block = block_of(tree->function, pack->scalars[0]);
    if (pack->kind == PACK_LOAD && can_gather_at(tree, pack, pack->scalars[last], pack->scalars[first], true)) {
        pack->before = pack->main = pack->scalars[first];
        pack->offset = -(int64_t)(first * store_size(tree->module, pack->type));
        return true;
    }
    pack->before = pack->scalars[last];
    pack->main = pack->scalars[0];
    return can_gather_at(tree, pack, pack->scalars[first], pack->scalars[last], false);
}
