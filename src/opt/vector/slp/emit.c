/* Makes a tree's vectors, and then removes the scalars that they stand for. */
#include "analysis/effects.h"
#include "opt/rewrite.h"
#include "opt/vector/slp/tree.h"

static TypeId vector_type_of(const Tree *tree, const Pack *pack)
{
    return vector_type(tree->module, pack->type, pack->lanes, false);
}

/* ---- Packs that are made where they are used ---- */

static Value emit_gather(Tree *tree, Builder *user, const Pack *pack)
{
    Builder builder = pass_builder(tree->pass, pack->before ? pack->before : user->before);
    Value scalars[MAX_PACK_LANES], constants[MAX_PACK_LANES];
    bool is_splat = true;
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        Value scalar = pack->scalars[lane];
        bool repeats = lane > 0 && scalar == pack->scalars[lane - 1];
        is_splat &= lane == 0 || repeats;
        scalars[lane] = repeats ? scalars[lane - 1]
                        : type_of(tree->function, scalar) == pack->type
                            ? scalar
                            : build_cast(&builder, OP_TRUNC, scalar, pack->type);
        constants[lane] = is_constant(scalars[lane]) ? scalars[lane] : poison_constant(tree->module, pack->type);
    }
    builder.simplify = NULL;
    if (is_splat)
        return build_splat(&builder, scalars[0], pack->lanes);
    Value vector = aggregate_constant(tree->module, vector_type_of(tree, pack), (IdSpan){constants, pack->lanes});
    for (uint32_t lane = 0; lane < pack->lanes; lane++)
        if (!is_constant(scalars[lane]))
            vector = build_insert_element(&builder, vector, scalars[lane], lane);
    return vector;
}

static Value use_pack(Tree *tree, Builder *user, const Pack *pack)
{
    if (!is_floating(pack))
        return pack->vector;
    if (pack->kind == PACK_GATHER)
        return emit_gather(tree, user, pack);
    IdSpan mask = {pack->mask, pack->lanes};
    Value first = use_pack(tree, user, pack->operands[0]);
    return pack->operand_count == 1 ? build_permutation(user, first, mask)
                                    : build_shuffle(user, first, use_pack(tree, user, pack->operands[1]), mask);
}

/* ---- Packs with a place ---- */

static Value emit_load_or_store(Tree *tree, Builder *builder, const Pack *pack)
{
    Function *function = tree->function;
    Value stored = pack->kind == PACK_STORE ? use_pack(tree, builder, pack->operands[0]) : NO_VALUE;
    Value address = build_byte_offset(builder, 0, accessed_pointer(function, pack->main), pack->offset);
    Alignment alignment = inst_at(function, pack->scalars[0])->alignment;
    Value access = stored ? build_store(builder, stored, address, alignment)
                          : build_load(builder, vector_type_of(tree, pack), address, alignment);
    AttachmentsId tags = access_tags(function, pack->scalars[0]);
    for (uint32_t lane = 1; tags && lane < pack->lanes; lane++)
        if (access_tags(function, pack->scalars[lane]) != tags)
            tags = 0;
    if (tags)
        set_attachments(function, access, tags);
    return access;
}

static Value emit_one_operation(Tree *tree, Builder *builder, const Pack *pack, Value model, IdSpan operands)
{
    const Function *function = tree->function;
    Opcode opcode = opcode_of(function, model);
    TypeId type = vector_type_of(tree, pack);
    bool is_narrowed = pack->type != type_of(function, model) ||
                       pack->operands[0]->type != type_of(function, operand(function, model, 0));
    if (is_narrowed && is_cast_opcode(opcode))
        return build_resize(builder, operands.items[0], type, opcode == OP_SEXT);
    Flags flags = is_narrowed ? 0 : OPTIONAL_FLAGS;
    for (uint32_t lane = 0; lane < pack->lanes; lane++)
        if (!has_lane(pack->passing_lanes, lane) && has_lane(pack->alternate_lanes, lane) == (model != pack->main))
            flags &= inst_at(function, pack->scalars[lane])->flags;
    return build_like(builder, model, type, flags, operands);
}

static Value emit_operation(Tree *tree, Builder *builder, const Pack *pack)
{
    Value values[MAX_PACK_OPERANDS];
    for (uint32_t i = 0; i < pack->operand_count; i++)
        values[i] = is_scalar_operand(tree->function, pack->main, i) ? operand(tree->function, pack->main, i)
                                                                     : use_pack(tree, builder, pack->operands[i]);
    IdSpan operands = {values, pack->operand_count};
    Value vector = emit_one_operation(tree, builder, pack, pack->main, operands);
    if (!pack->alternate)
        return vector;
    uint32_t mask[MAX_PACK_LANES];
    for (uint32_t lane = 0; lane < pack->lanes; lane++)
        mask[lane] = has_lane(pack->alternate_lanes, lane) ? pack->lanes + lane : lane;
    return build_shuffle(builder, vector, emit_one_operation(tree, builder, pack, pack->alternate, operands),
                         (IdSpan){mask, pack->lanes});
}

static void emit_pack(Tree *tree, Pack *pack)
{
    if (pack->kind == PACK_PHI) {
        pack->vector = add_phi(tree->function, pack->block, vector_type_of(tree, pack), NO_STRING);
    } else if (pack->kind > PACK_EXISTING) {
        Builder builder = plain_builder(tree->function, pack->before);
        builder.location = location_of(tree->function, pack->main);
        pack->vector = (pack->kind == PACK_OPERATION ? emit_operation : emit_load_or_store)(tree, &builder, pack);
    }
}

static void fill_phi(Tree *tree, const Pack *pack)
{
    for (uint32_t i = 0; i < pack->operand_count; i++) {
        BlockId from = predecessors_of(tree->function, pack->block).items[i];
        Builder builder = plain_builder(tree->function, terminator_of(tree->function, from));
        add_phi_entry(tree->function, pack->vector, use_pack(tree, &builder, pack->operands[i]), from);
    }
}

Value emit_tree(Tree *tree, Pack *root, Value place)
{
    if (wants_remarks(tree->pass, REMARK_DONE))
        remark(tree->pass, REMARK_DONE, place ? place : root->before, "vectorized a tree of %u packs with %u lanes",
               tree->packs.count, root->lanes);
    for_each (pack, &tree->packs)
        emit_pack(tree, *pack);
    for_each (pack, &tree->packs)
        if ((*pack)->kind == PACK_PHI)
            fill_phi(tree, *pack);
    Builder builder = plain_builder(tree->function, place);
    return use_pack(tree, &builder, root);
}

/* ---- The scalars ---- */

static void extract(Tree *tree, const Member *member)
{
    Function *function = tree->function;
    Value vector = member->pack->vector;
    BlockId block = member->pack->block;
    bool is_own = block_of(function, vector) == block && opcode_of(function, vector) != OP_PHI;
    Builder builder =
        plain_builder(function, is_own ? next_inst(function, vector) : first_insertion_point(function, block));
    builder.location = location_of(function, member->scalar);
    replace_all_uses(function, member->scalar, build_extract_element(&builder, vector, member->lane));
}

void erase_scalars(Tree *tree)
{
    Function *function = tree->function;
    for_each (member, &tree->members)
        if (member->fate == SCALAR_IS_EXTRACTED)
            extract(tree, member);
    for_each (member, &tree->members) {
        if (member->fate == SCALAR_STAYS)
            continue;
        IdSpan operands = operands_of(function, member->scalar);
        for_each (value, &operands)
            if (is_instruction(function, *value))
                vec_push(tree->arena, &tree->pending, *value);
        erase_inst(function, member->scalar);
    }
    while (tree->pending.count) {
        Value value = vec_pop(&tree->pending);
        if (opcode_of(function, value) != OP_ERASED)
            erase_if_dead(function, tree->arena, value);
    }
    for_each (pack, &tree->packs)
        if ((*pack)->kind != PACK_EXISTING && is_pointer_type(tree->module, (*pack)->type))
            forget_captures(&tree->aliases);
}
