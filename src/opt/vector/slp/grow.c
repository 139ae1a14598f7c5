/* Grows a tree of packs. A subtree that could not beat gathering its scalars is cut off at once. */
#include "opt/vector/slp/tree.h"

enum { MAX_TREE_DEPTH = 14, MAX_PACKS = 160 };

typedef struct {
    IdSpan scalars;
    TypeId type; /* What the user wants the lanes to be. */
    BlockId user;
    uint32_t depth;
} Request;

static Pack *grow(Tree *tree, Request request);

/* ---- Bookkeeping ---- */

static Pack *keep(Tree *tree, const Pack *draft)
{
    Pack *pack = tree->spare_packs.count ? vec_pop(&tree->spare_packs) : arena_alloc(tree->arena, sizeof *pack);
    *pack = *draft;
    pack->best_case = pack->cost = own_cost(tree, pack);
    vec_push(tree->arena, &tree->packs, pack);
    return pack;
}

static void cut_back(Tree *tree, uint32_t pack_count, uint32_t member_count)
{
    while (tree->packs.count > pack_count)
        vec_push(tree->arena, &tree->spare_packs, vec_pop(&tree->packs));
    tree->members.count = member_count;
}

void add_member(Tree *tree, Value scalar, Pack *pack, uint32_t lane)
{
    vec_push(tree->arena, &tree->members, (Member){scalar, pack, lane, SCALAR_GOES});
    map_put(tree->arena, &tree->member_indices, scalar, tree->members.count);
}

static void claim_scalars(Tree *tree, Pack *pack)
{
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        Value scalar = pack->scalars[lane];
        if (has_lane(pack->passing_lanes, lane) || !is_local(scalar) || member_of(tree, scalar))
            continue;
        bool holds_value = !is_floating(pack) && pack->type == type_of(tree->function, scalar);
        add_member(tree, scalar, holds_value ? pack : NULL, lane);
        pack->best_case -=
            (int32_t)scalar_cost_of(&tree->costs, scalar) + (opcode_of(tree->function, scalar) == OP_PHI);
    }
}

static Request part_of(Request request, const Value *scalars, uint32_t count)
{
    return (Request){{scalars, count}, request.type, request.user, request.depth + 1};
}

/* ---- Shuffles ---- */

static bool take_source(Pack *shuffle, Pack *source, uint32_t lane, uint32_t source_lane)
{
    uint32_t index = shuffle->operand_count > 0 && shuffle->operands[0] != source;
    if (index == 1 && ((shuffle->operand_count == 2 && shuffle->operands[1] != source) ||
                       shuffle->operands[0]->lanes != source->lanes))
        return false;
    shuffle->operands[index] = source;
    shuffle->operand_count = (uint32_t)max_unsigned(shuffle->operand_count, index + 1);
    shuffle->mask[lane] = index * source->lanes + source_lane;
    return true;
}

static Pack *existing_vector(Tree *tree, const Pack *shuffle, Value vector)
{
    for (uint32_t i = 0; i < shuffle->operand_count; i++)
        if (shuffle->operands[i]->vector == vector)
            return shuffle->operands[i];
    Pack existing = {.kind = PACK_EXISTING, .lanes = lane_count(tree->function, vector), .vector = vector};
    return keep(tree, &existing);
}

static bool take_lane(Tree *tree, Pack *shuffle, uint32_t lane)
{
    Value scalar = shuffle->scalars[lane];
    shuffle->mask[lane] = POISON_LANE;
    if (is_poison(tree->module, scalar))
        return true;
    const Member *member = member_of(tree, scalar);
    if (member && member->pack)
        return take_source(shuffle, member->pack, lane, member->lane);
    if (opcode_of(tree->function, scalar) != OP_EXTRACTELEMENT)
        return false;
    Value vector = operand(tree->function, scalar, 0);
    uint64_t index;
    return is_fixed_vector_type(tree->module, type_of(tree->function, vector)) &&
           match_int(tree->module, operand(tree->function, scalar, 1), &index) &&
           index < lane_count(tree->function, vector) &&
           take_source(shuffle, existing_vector(tree, shuffle, vector), lane, (uint32_t)index);
}

/* For scalars that are lanes of vectors already. */
static Pack *grow_shuffle(Tree *tree, Pack *draft)
{
    draft->kind = PACK_SHUFFLE;
    for (uint32_t lane = 0; lane < draft->lanes; lane++)
        if (!take_lane(tree, draft, lane))
            return NULL;
    if (draft->operand_count == 0)
        return NULL;
    Pack *shuffle = keep(tree, draft);
    claim_scalars(tree, shuffle);
    return shuffle;
}

static Pack *shuffle_of(Tree *tree, Pack *draft, Pack *first, Pack *second)
{
    if (first->kind == PACK_GATHER || (second && second->kind == PACK_GATHER))
        return NULL;
    draft->kind = PACK_SHUFFLE;
    draft->operands[0] = first;
    draft->operands[1] = second;
    draft->operand_count = second ? 2 : 1;
    Pack *shuffle = keep(tree, draft);
    shuffle->best_case += first->best_case + (second ? second->best_case : 0);
    return shuffle;
}

static uint32_t list_distinct(Pack *draft, Value *distinct)
{
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < draft->lanes; lane++) {
        draft->mask[lane] = span_find((IdSpan){distinct, count}, draft->scalars[lane]);
        if (draft->mask[lane] == NOT_FOUND) {
            draft->mask[lane] = count;
            distinct[count++] = draft->scalars[lane];
        }
    }
    return count;
}

static Pack *grow_halves(Tree *tree, Pack *draft, Request request)
{
    uint32_t half = draft->lanes / 2;
    Pack *low = half >= 2 ? grow(tree, part_of(request, draft->scalars, half)) : NULL;
    if (!low || low->kind == PACK_GATHER)
        return NULL;
    for (uint32_t lane = 0; lane < draft->lanes; lane++)
        draft->mask[lane] = lane;
    return shuffle_of(tree, draft, low, grow(tree, part_of(request, draft->scalars + half, half)));
}

/* ---- Packs with a place ---- */

static void not_before(Tree *tree, Pack *pack, Value place)
{
    if (block_of(tree->function, place) == pack->block && comes_before(tree->function, pack->before, place))
        pack->before = place;
}

static void wait_for_value(Tree *tree, Pack *pack, Value value)
{
    if (block_of(tree->function, value) == pack->block)
        not_before(tree, pack, next_inst(tree->function, value));
}

static void wait_for(Tree *tree, Pack *pack, const Pack *input)
{
    if (input->kind == PACK_EXISTING)
        wait_for_value(tree, pack, input->vector);
    else if (!is_floating(input))
        not_before(tree, pack, input->before);
    for (uint32_t i = 0; input->kind == PACK_SHUFFLE && i < input->operand_count; i++)
        wait_for(tree, pack, input->operands[i]);
    for (uint32_t lane = 0; input->kind == PACK_GATHER && lane < input->lanes; lane++)
        wait_for_value(tree, pack, input->scalars[lane]);
}

static Pack *keep_with_operands(Tree *tree, Pack *draft)
{
    Pack *pack = keep(tree, draft);
    claim_scalars(tree, pack);
    for (uint32_t i = 0; i < pack->operand_count; i++) {
        wait_for(tree, pack, pack->operands[i]);
        pack->best_case += pack->operands[i]->best_case;
    }
    return pack;
}

static Pack *grow_loads(Tree *tree, Pack *draft, Request request)
{
    if (!find_lane_order(tree, request.scalars, draft->mask))
        return grow_halves(tree, draft, request);
    Value sorted[MAX_PACK_LANES];
    bool is_in_order = true;
    for (uint32_t lane = 0; lane < draft->lanes; lane++) {
        sorted[draft->mask[lane]] = draft->scalars[lane];
        is_in_order &= draft->mask[lane] == lane;
    }
    if (!is_in_order)
        return shuffle_of(tree, draft, grow(tree, part_of(request, sorted, draft->lanes)), NULL);
    draft->kind = PACK_LOAD;
    return place_accesses(tree, draft) ? keep_with_operands(tree, draft) : NULL;
}

static Pack *grow_stores(Tree *tree, Pack *draft)
{
    Value values[MAX_PACK_LANES];
    for (uint32_t lane = 0; lane < draft->lanes; lane++)
        values[lane] = operand(tree->function, draft->scalars[lane], 0);
    draft->kind = PACK_STORE;
    draft->type = type_of(tree->function, values[0]);
    draft->block = block_of(tree->function, draft->scalars[0]);
    tree->sinking_stores = (IdSpan){draft->scalars, draft->lanes};
    draft->operands[0] = grow(tree, (Request){{values, draft->lanes}, draft->type, draft->block, 1});
    tree->sinking_stores = NO_IDS;
    draft->operand_count = 1;
    bool is_hopeless = draft->operands[0]->best_case >= (int64_t)draft->lanes - 1 - tree->threshold;
    return !is_hopeless && place_accesses(tree, draft) ? keep_with_operands(tree, draft) : NULL;
}

/* Whether the low bits of the result depend only on the low bits of the operands. */
static bool can_narrow(Opcode opcode)
{
    return opcode == OP_ADD || opcode == OP_SUB || opcode == OP_MUL || opcode == OP_AND || opcode == OP_OR ||
           opcode == OP_XOR || opcode == OP_ZEXT || opcode == OP_SEXT;
}

/* For the operand of a truncation. */
static Pack *grow_cheaper_width(Tree *tree, Request wide, TypeId narrow_type)
{
    uint32_t pack_count = tree->packs.count, member_count = tree->members.count;
    int32_t wide_cost =
        grow(tree, wide)->best_case + (int32_t)resize_cost(&tree->costs, wide.type, narrow_type, wide.scalars.count);
    cut_back(tree, pack_count, member_count);
    Request narrow = wide;
    narrow.type = narrow_type;
    Pack *pack = grow(tree, narrow);
    if (pack->best_case <= wide_cost)
        return pack;
    cut_back(tree, pack_count, member_count);
    return grow(tree, wide);
}

static Pack *grow_operations(Tree *tree, Pack *draft, Request request)
{
    Function *function = tree->function;
    Opcode opcode = opcode_of(function, draft->main);
    if (draft->type != type_of(function, draft->main) &&
        (!can_narrow(opcode) || (draft->alternate && !can_narrow(opcode_of(function, draft->alternate)))))
        return NULL;
    Value operands[MAX_PACK_OPERANDS][MAX_PACK_LANES];
    list_operands(tree, draft, operands);
    for (uint32_t i = 0; i < draft->operand_count; i++) {
        TypeId type = is_binary_opcode(opcode) ? draft->type : type_of(function, operands[i][0]);
        Request wanted = {{operands[i], draft->lanes}, type, draft->block, request.depth + 1};
        bool may_narrow =
            opcode == OP_TRUNC && draft->type != I1_TYPE && can_narrow(opcode_of(function, operands[i][0]));
        draft->operands[i] = may_narrow ? grow_cheaper_width(tree, wanted, draft->type) : grow(tree, wanted);
    }
    return keep_with_operands(tree, draft);
}

static Pack *grow_phis(Tree *tree, Pack *draft)
{
    const Function *function = tree->function;
    draft->kind = PACK_PHI;
    draft->block = block_of(function, draft->scalars[0]);
    IdSpan predecessors = predecessors_of(function, draft->block);
    if (predecessors.count > MAX_PACK_OPERANDS || is_pad_block(function, draft->block))
        return NULL;
    for (uint32_t i = 0; i < predecessors.count; i++)
        if (!is_reachable(tree->dominators, predecessors.items[i]) ||
            opcode_of(function, terminator_of(function, predecessors.items[i])) > OP_SWITCH ||
            span_find(predecessors, predecessors.items[i]) != i)
            return NULL;
    draft->before = first_non_phi(function, draft->block);
    return keep_with_operands(tree, draft);
}

/* They come last, when any pack that they may lead back to is complete. */
static void grow_phi_operands(Tree *tree, Pack *pack)
{
    IdSpan predecessors = predecessors_of(tree->function, pack->block);
    for_each (from, &predecessors) {
        Value values[MAX_PACK_LANES];
        for (uint32_t lane = 0; lane < pack->lanes; lane++)
            values[lane] = phi_value_from(tree->function, pack->scalars[lane], *from);
        Pack *incoming = grow(tree, (Request){{values, pack->lanes}, pack->type, *from, MAX_TREE_DEPTH / 4});
        pack->operands[pack->operand_count++] = incoming;
    }
}

/* ---- Choosing ---- */

static bool are_all(const Tree *tree, IdSpan scalars, Opcode opcode)
{
    for_each (scalar, &scalars)
        if (opcode_of(tree->function, *scalar) != opcode ||
            block_of(tree->function, *scalar) != block_of(tree->function, scalars.items[0]))
            return false;
    return true;
}

static Pack *grow_vectorized(Tree *tree, Pack draft, Request request)
{
    Value distinct[MAX_PACK_LANES];
    bool is_whole = request.type == type_of(tree->function, draft.scalars[0]);
    Pack *shuffle = is_whole ? grow_shuffle(tree, &draft) : NULL;
    if (shuffle || request.depth > work_limit(tree->module, MAX_TREE_DEPTH) || tree->packs.count > MAX_PACKS ||
        !spend(tree, draft.lanes * FUEL_FOR_LANE))
        return shuffle;
    draft.operand_count = 0;
    uint32_t count = list_distinct(&draft, distinct);
    if (count == 1)
        return NULL;
    if (count < draft.lanes && is_power_of_two(count) && is_local(distinct[0]))
        return shuffle_of(tree, &draft, grow(tree, part_of(request, distinct, count)), NULL);
    if (is_whole && are_all(tree, request.scalars, OP_LOAD))
        return grow_loads(tree, &draft, request);
    if (is_whole && are_all(tree, request.scalars, OP_PHI))
        return grow_phis(tree, &draft);
    return match_operations(tree, &draft) ? grow_operations(tree, &draft, request) : NULL;
}

static Pack draft_for(Request request)
{
    Pack draft = {.lanes = request.scalars.count, .type = request.type, .block = request.user};
    memcpy(draft.scalars, request.scalars.items, draft.lanes * sizeof(Value));
    return draft;
}

static Pack *grow(Tree *tree, Request request)
{
    uint32_t pack_count = tree->packs.count, member_count = tree->members.count;
    Pack draft = draft_for(request);
    Pack *pack = grow_vectorized(tree, draft, request);
    if (pack && pack->best_case <= gather_cost(tree, &draft) - min_signed(tree->threshold, 0))
        return pack;
    cut_back(tree, pack_count, member_count);
    draft.block = block_for_gather(tree, &draft, request.user);
    Pack *gather = keep(tree, &draft);
    if (gather->block != request.user) {
        gather->before = terminator_of(tree->function, gather->block);
        gather->best_case = 0;
    }
    return gather;
}

Pack *grow_tree(Tree *tree, IdSpan scalars, BlockId user)
{
    cut_back(tree, 0, 0);
    map_clear(&tree->member_indices);
    tree->needs.count = 0;
    tree->replaced = NO_VALUE;
    Request request = {scalars, type_of(tree->function, scalars.items[0]), user, 0};
    Pack *root;
    if (request.type == VOID_TYPE) {
        Pack draft = draft_for(request);
        root = grow_stores(tree, &draft);
    } else {
        root = grow(tree, request);
    }
    if (!root || root->kind == PACK_GATHER)
        return NULL;
    for (uint32_t i = 0; i < tree->packs.count; i++)
        if (tree->packs.items[i]->kind == PACK_PHI)
            grow_phi_operands(tree, tree->packs.items[i]);
    return root;
}
