/* Prices packs, and finds which scalars really go. Code in a loop counts for more than the code around it. */
#include "analysis/effects.h"
#include "opt/vector/slp/tree.h"

enum { MAX_USES_FOLLOWED = 32, MAX_WEIGHED_DEPTH = 6 };

/* ---- Packs ---- */

int32_t gather_cost(const Tree *tree, const Pack *pack)
{
    uint32_t count = 0;
    bool is_splat = true;
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        count += !is_constant(pack->scalars[lane]) ||
                 (is_pointer_type(tree->module, pack->type) && !is_zero(tree->module, pack->scalars[lane]));
        is_splat &= pack->scalars[lane] == pack->scalars[0];
    }
    if (count == 0)
        return 0;
    if (is_splat)
        return (int32_t)move_cost(&tree->costs, MOVE_BROADCAST, pack->type, pack->lanes);
    uint32_t insert = move_cost(&tree->costs, MOVE_INSERT, pack->type, pack->lanes);
    uint32_t first = move_cost(&tree->costs, MOVE_EXTRACT_FIRST, pack->type, pack->lanes);
    return (int32_t)(count == pack->lanes ? first + (count - 1) * insert : count * insert);
}

static uint32_t shuffle_cost(const Tree *tree, const Pack *pack)
{
    uint32_t source_lanes = pack->operands[0]->lanes;
    bool is_in_place = true, is_reversed = true, is_splat = true, is_run = true;
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        uint32_t taken = pack->mask[lane];
        if (taken == POISON_LANE)
            continue;
        is_in_place &= taken % source_lanes == lane;
        is_reversed &= taken == pack->lanes - 1 - lane;
        is_splat &= taken == pack->mask[0];
        is_run &= taken == pack->mask[0] + lane && pack->mask[0] % pack->lanes == 0;
    }
    if (is_run && pack->operand_count == 1)
        return pack->mask[0] != 0;
    if (is_run || is_splat)
        return 1;
    MoveKind kind = pack->operand_count == 2 ? (is_in_place ? MOVE_BLEND : MOVE_PERMUTE_TWO)
                                             : (is_reversed ? MOVE_REVERSE : MOVE_PERMUTE);
    return is_in_place && pack->operand_count == 1 ? 0 : move_cost(&tree->costs, kind, pack->type, pack->lanes);
}

static OperandShape shape_of_pack(const Tree *tree, const Pack *pack)
{
    bool is_splat = true, is_all_constant = true;
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        is_splat &= pack->scalars[lane] == pack->scalars[0];
        is_all_constant &= is_constant(pack->scalars[lane]);
    }
    if (!is_all_constant)
        return is_splat ? OPERAND_UNIFORM : OPERAND_VARIES;
    return is_splat ? shape_of_constant(tree->module, pack->scalars[0]) : OPERAND_CONSTANT;
}

static uint32_t cost_of_operation(const Tree *tree, const Pack *pack, Value model)
{
    Operation operation = operation_on_lanes(&tree->costs, model, pack->lanes);
    operation.last_operand = shape_of_pack(tree, pack->operands[pack->operand_count - 1]);
    if (pack->type != type_of(tree->function, model))
        operation.bits = lane_bits(&tree->costs, pack->type);
    if (is_cast_opcode(operation.opcode))
        operation.source_bits = lane_bits(&tree->costs, pack->operands[0]->type);
    return operation_cost(&tree->costs, operation);
}

/* A scalar store takes its constant for free, but a vector must be loaded. */
static bool stores_constants(const Tree *tree, const Pack *store)
{
    const Pack *stored = store->operands[0];
    for (uint32_t lane = 0; lane < stored->lanes; lane++)
        if (!is_constant(stored->scalars[lane]))
            return false;
    return shape_of_pack(tree, stored) == OPERAND_CONSTANT || !is_zero(tree->module, stored->scalars[0]);
}

int32_t own_cost(const Tree *tree, const Pack *pack)
{
    const Costs *costs = &tree->costs;
    switch (pack->kind) {
    case PACK_GATHER: return gather_cost(tree, pack);
    case PACK_SHUFFLE: return (int32_t)shuffle_cost(tree, pack);
    case PACK_LOAD: return (int32_t)operation_cost(costs, plain_operation(costs, OP_LOAD, pack->type, pack->lanes));
    case PACK_STORE:
        return (int32_t)operation_cost(costs, plain_operation(costs, OP_STORE, pack->type, pack->lanes)) *
               (1 + stores_constants(tree, pack));
    case PACK_OPERATION:
        if (!pack->alternate)
            return (int32_t)cost_of_operation(tree, pack, pack->main);
        return (int32_t)(cost_of_operation(tree, pack, pack->main) + cost_of_operation(tree, pack, pack->alternate) +
                         move_cost(costs, MOVE_BLEND, pack->type, pack->lanes));
    default: return 0;
    }
}

BlockId block_for_gather(const Tree *tree, const Pack *pack, BlockId user)
{
    LoopId loop = loop_of(tree->forest, user);
    if (loop == NO_LOOP)
        return user;
    BlockId above = immediate_dominator(tree->dominators, tree->forest->loops[loop].header);
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        BlockId home = block_of(tree->function, pack->scalars[lane]);
        if (home && !dominates(tree->dominators, home, above))
            return user;
    }
    bool is_outside = loop_contains_loop(tree->forest, loop_of(tree->forest, above), loop);
    return is_outside && opcode_of(tree->function, terminator_of(tree->function, above)) == OP_BR ? above : user;
}

/* ---- Fates ---- */

static uint32_t extraction_cost(const Tree *tree, const Member *member)
{
    const Pack *pack = member->pack;
    return move_cost(&tree->costs, member->lane ? MOVE_EXTRACT : MOVE_EXTRACT_FIRST, pack->type, pack->lanes);
}

static bool can_extract_for(const Tree *tree, const Member *member, Value user)
{
    Function *function = tree->function;
    const Pack *pack = member->pack;
    if (!pack || !user ||
        (pack->kind == PACK_LOAD && extraction_cost(tree, member) >= scalar_cost_of(&tree->costs, member->scalar)))
        return false;
    return block_of(function, user) != pack->block || opcode_of(function, user) == OP_PHI || user == pack->before ||
           comes_before(function, pack->before, user);
}

/* With no `user`, the scalar itself is needed. */
static void need(Tree *tree, Value value, Value user)
{
    Member *member = member_of(tree, value);
    if (!member || member->fate == SCALAR_STAYS || value == tree->replaced)
        return;
    member->fate = can_extract_for(tree, member, user) ? SCALAR_IS_EXTRACTED : SCALAR_STAYS;
    if (member->fate == SCALAR_STAYS)
        vec_push(tree->arena, &tree->pending, value);
}

static void note_outside_uses(Tree *tree, Value scalar)
{
    if (use_count(tree->function, scalar) > MAX_USES_FOLLOWED) {
        need(tree, scalar, NO_VALUE);
        return;
    }
    for_each_use (use, tree->function, scalar)
        if (!member_of(tree, user_of(tree->function, use)))
            need(tree, scalar, user_of(tree->function, use));
}

static void decide_fates(Tree *tree)
{
    for_each (listed, &tree->packs) {
        const Pack *pack = *listed;
        for (uint32_t lane = 0; pack->kind == PACK_GATHER && lane < pack->lanes; lane++)
            need(tree, pack->scalars[lane], NO_VALUE);
        for (uint32_t i = 0; pack->kind == PACK_OPERATION && i < pack->operand_count; i++)
            if (is_scalar_operand(tree->function, pack->main, i))
                need(tree, operand(tree->function, pack->main, i), NO_VALUE);
        if (pack->kind == PACK_LOAD || pack->kind == PACK_STORE)
            need(tree, accessed_pointer(tree->function, pack->main), NO_VALUE);
    }
    for_each (wanted, &tree->needs)
        need(tree, wanted->value, wanted->before);
    for_each (member, &tree->members)
        if (member->scalar != tree->replaced)
            note_outside_uses(tree, member->scalar);
    while (tree->pending.count) {
        Value staying = vec_pop(&tree->pending);
        IdSpan operands = operands_of(tree->function, staying);
        for_each (value, &operands)
            need(tree, *value, staying);
    }
}

static int64_t weight_of(const Tree *tree, BlockId block)
{
    LoopId loop = loop_of(tree->forest, block);
    return loop == NO_LOOP ? 1 : INT64_C(1) << 3 * min_unsigned(tree->forest->loops[loop].depth, MAX_WEIGHED_DEPTH);
}

bool tree_pays(Tree *tree, BlockId block, int32_t seed_cost)
{
    int64_t cost = (seed_cost + tree->threshold) * weight_of(tree, block);
    for_each (pack, &tree->packs)
        cost += (*pack)->cost * weight_of(tree, (*pack)->block);
    for_each (member, &tree->members)
        cost -=
            scalar_cost_of(&tree->costs, member->scalar) * weight_of(tree, block_of(tree->function, member->scalar));
    if (cost >= 0)
        return false;
    decide_fates(tree);
    for_each (member, &tree->members) {
        int64_t weight = weight_of(tree, block_of(tree->function, member->scalar));
        if (member->fate == SCALAR_STAYS)
            cost += weight * max_unsigned(scalar_cost_of(&tree->costs, member->scalar),
                                          opcode_of(tree->function, member->scalar) == OP_PHI);
        else if (member->fate == SCALAR_IS_EXTRACTED)
            cost += weight * extraction_cost(tree, member);
    }
    return cost < 0;
}
