#include "opt/clone.h"
#include "ir/debug_values.h"

void cloner_reset(Cloner *cloner)
{
    for_each (value, &cloner->mapped_values)
        cloner->values.items[*value] = NO_VALUE;
    for_each (block, &cloner->mapped_blocks)
        cloner->blocks.items[*block] = NO_BLOCK;
    cloner->mapped_values.count = cloner->mapped_blocks.count = 0;
    map_clear(&cloner->scopes);
    cloner->renews_scopes = false;
}

void map_value(Cloner *cloner, Value original, Value copy)
{
    vec_cover(cloner->scratch, &cloner->values, cloner->from->value_count);
    cloner->values.items[original] = copy;
    vec_push(cloner->scratch, &cloner->mapped_values, original);
}

void map_block(Cloner *cloner, BlockId original, BlockId copy)
{
    vec_cover(cloner->scratch, &cloner->blocks, cloner->from->block_count);
    cloner->blocks.items[original] = copy;
    vec_push(cloner->scratch, &cloner->mapped_blocks, original);
}

static bool is_mapped(const Cloner *cloner, Value value)
{
    return value < cloner->values.count && cloner->values.items[value];
}

/* ---- Alias scopes ---- */

enum { SCOPE_DOMAIN = 1 };

/* A whole domain is renewed at once, since a scope may be in use after its declaration has given way to copies. */
static void renew_domains(Cloner *cloner, MetadataId list)
{
    Module *module = cloner->to->module;
    IdSpan scopes = list ? node_operands(metadata_at(module, list)) : NO_IDS;
    for_each (scope, &scopes) {
        MetadataId domain = *scope ? metadata_operand(module, *scope, SCOPE_DOMAIN) : NO_METADATA;
        if (!domain || map_get(&cloner->scopes, domain))
            continue;
        /* One call's scopes say nothing of another's. */
        MetadataId renewed = cloner->from == cloner->to ? domain : self_referring_tuple(module, NO_IDS);
        map_put(cloner->scratch, &cloner->scopes, domain, renewed);
        cloner->renews_scopes = true;
    }
}

static MetadataId declared_scopes(const Function *function, Value inst)
{
    if (intrinsic_of(function, inst) != INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL ||
        !is_constant(operand(function, inst, 0)))
        return NO_METADATA;
    return constant_at(function->module, operand(function, inst, 0))->detail;
}

void renew_declared_scopes(Cloner *cloner, IdSpan blocks)
{
    const Function *from = cloner->from;
    for_each (block, &blocks) {
        for_each_inst (inst, from, *block) {
            if (opcode_of(from, inst) == OP_CALL)
                renew_domains(cloner, declared_scopes(from, inst));
            if (from != cloner->to && attachments_of(from, inst)) {
                renew_domains(cloner, attachment_of(from, inst, ATTACH_ALIAS_SCOPE));
                renew_domains(cloner, attachment_of(from, inst, ATTACH_NOALIAS));
            }
        }
    }
}

static MetadataId renewed_scope(Cloner *cloner, MetadataId scope)
{
    Module *module = cloner->to->module;
    MetadataId domain = map_get(&cloner->scopes, metadata_operand(module, scope, SCOPE_DOMAIN));
    if (!domain)
        return scope;
    if (!map_get(&cloner->scopes, scope))
        map_put(cloner->scratch, &cloner->scopes, scope, self_referring_tuple(module, IDS(domain)));
    return map_get(&cloner->scopes, scope);
}

static MetadataId renewed_list(Cloner *cloner, MetadataId list)
{
    MetadataId renewed = map_get(&cloner->scopes, list);
    if (renewed)
        return renewed;
    IdSpan scopes = span_copy(cloner->scratch, node_operands(metadata_at(cloner->to->module, list)));
    for_each (scope, &scopes)
        *(MetadataId *)scope = renewed_scope(cloner, *scope);
    renewed = tuple_metadata(cloner->to->module, scopes);
    map_put(cloner->scratch, &cloner->scopes, list, renewed);
    return renewed;
}

static void use_renewed_scopes(Cloner *cloner, Value copy)
{
    static const StringId kinds[] = {ATTACH_ALIAS_SCOPE, ATTACH_NOALIAS};
    Function *to = cloner->to;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (attachment_of(to, copy, kinds[i]))
            set_attachment(to, copy, kinds[i], renewed_list(cloner, attachment_of(to, copy, kinds[i])));
    if (declared_scopes(to, copy))
        set_operand(to, copy, 0, metadata_constant(to->module, renewed_list(cloner, declared_scopes(to, copy))));
}

/* ---- Debug info ---- */

static MetadataId cloned_location(const Cloner *cloner, MetadataId location)
{
    return cloner->map_location ? cloner->map_location(cloner->location_state, location) : location;
}

/* A record may name a value that does not dominate it, and so has no copy. */
static Value cloned_record_value(const Cloner *cloner, Value value)
{
    if (cloner->from == cloner->to || !is_local(value) || is_mapped(cloner, value))
        return cloned_value(cloner, value);
    return poison_constant(cloner->to->module, type_of(cloner->from, value));
}

void clone_records(Cloner *cloner, Value original, Value before)
{
    for_each_record (id, cloner->from, original) {
        if (cloner->from == cloner->to)
            refresh_record(cloner->to, id);
        DebugRecord record = cloner->from->records[id];
        record.location = cloned_location(cloner, record.location);
        if (!record.location)
            continue;
        record.address = cloned_record_value(cloner, record.address);
        if (record.kind == RECORD_ASSIGN && cloner->from != cloner->to) /* Its links to stores stay behind. */
            record = (DebugRecord){.kind = RECORD_VALUE,
                                   .is_argument_list = record.is_argument_list,
                                   .variable = record.variable,
                                   .expression = record.expression,
                                   .location = record.location};
        RecordId copy = add_record(cloner->to, before, record, record_values(cloner->from, id));
        IdSpan values = record_values(cloner->to, copy);
        for_each (value, &values)
            *(Value *)value = cloned_record_value(cloner, *value);
    }
}

static void clone_side_tables(Cloner *cloner, Value original, Value copy)
{
    const Function *from = cloner->from;
    Function *to = cloner->to;
    if (name_of(from, original))
        set_name(to, copy, derived_name(to->module, name_of(from, original), cloner->suffix));
    if (from->locations || cloner->map_location)
        set_location(to, copy, cloned_location(cloner, location_of(from, original)));
    if (attachments_of(from, original)) {
        set_attachments(to, copy, attachments_of(from, original));
        if (from != to && from->records)
            set_attachment(to, copy, ATTACH_ASSIGN_ID, NO_METADATA);
    }
    if (cloner->renews_scopes)
        use_renewed_scopes(cloner, copy);
    if (from->first_records)
        clone_records(cloner, original, copy);
}

/* ---- Instructions and blocks ---- */

static IdSpan mapped_span(Cloner *cloner, IdVec *buffer, IdSpan originals, const IdVec *mapping)
{
    buffer->count = 0;
    vec_reserve(cloner->scratch, buffer, originals.count);
    for (uint32_t i = 0; i < originals.count; i++) {
        uint32_t id = originals.items[i];
        buffer->items[i] = id < mapping->count && mapping->items[id] ? mapping->items[id] : id;
    }
    return (IdSpan){buffer->items, originals.count};
}

static Value place_copy(Cloner *cloner, Value original, IdSpan operands, IdSpan blocks, BlockId block, Value before)
{
    Value copy = new_inst(cloner->to, *inst_at(cloner->from, original), operands, blocks);
    place_inst(cloner->to, copy, block, before);
    clone_side_tables(cloner, original, copy);
    return copy;
}

typedef enum { NO_NEWS, NEW_VALUE, NEW_CONSTANT } OperandNews;

/* Whether the copy's operands tell more than the original's did. A load tells no more than an argument. */
static OperandNews operand_news(const Cloner *cloner, Value original, Value copy)
{
    IdSpan before = operands_of(cloner->from, original), after = operands_of(cloner->to, copy);
    OperandNews news = cloner->from == cloner->to ? NEW_VALUE : NO_NEWS;
    for (uint32_t i = 0; i < before.count; i++) {
        if (is_constant(before.items[i]))
            continue;
        if (is_constant(after.items[i]))
            return NEW_CONSTANT;
        Opcode opcode = opcode_of(cloner->to, after.items[i]);
        if (opcode != opcode_of(cloner->from, before.items[i]) && opcode != OP_LOAD)
            news = NEW_VALUE;
    }
    return news;
}

Value clone_inst(Cloner *cloner, Value original, BlockId block, Value before)
{
    const Function *from = cloner->from;
    Opcode opcode = opcode_of(from, original);
    IdSpan blocks = opcode == OP_PHI               ? phi_blocks(from, original)
                    : is_terminator_opcode(opcode) ? targets_of(from, original)
                                                   : NO_IDS;
    Value copy = place_copy(cloner, original,
                            mapped_span(cloner, &cloner->operands, operands_of(from, original), &cloner->values),
                            mapped_span(cloner, &cloner->targets, blocks, &cloner->blocks), block, before);
    OperandNews news = operand_news(cloner, original, copy);
    inst_at(cloner->to, copy)->is_settled = news == NO_NEWS && inst_at(from, original)->is_settled;
    bool may_simplify = cloner->simplify &&
                        (from == cloner->to || news == NEW_CONSTANT || !inst_at(from, original)->is_settled) &&
                        (opcode_has(opcode, TRAIT_PURE) || opcode == OP_LOAD || intrinsic_of(from, original));
    Value simpler = may_simplify ? cloner->simplify(cloner->simplify_state, copy) : NO_VALUE;
    if (simpler)
        erase_inst(cloner->to, copy);
    map_value(cloner, original, simpler ? simpler : copy);
    return cloned_value(cloner, original);
}

Value clone_empty_phi(Cloner *cloner, Value original, BlockId block)
{
    Value copy = place_copy(cloner, original, NO_IDS, NO_IDS, block, NO_VALUE);
    map_value(cloner, original, copy);
    return copy;
}

BlockId clone_empty_block(Cloner *cloner, BlockId original, BlockId after)
{
    StringId name = derived_name(cloner->to->module, block_at(cloner->from, original)->name, cloner->suffix);
    BlockId copy = add_block(cloner->to, after, name);
    map_block(cloner, original, copy);
    return copy;
}

BlockId clone_blocks(Cloner *cloner, IdSpan blocks, BlockId after)
{
    const Function *from = cloner->from;
    renew_declared_scopes(cloner, blocks);
    for_each (block, &blocks)
        after = clone_empty_block(cloner, *block, after);

    /* Phis get their entries last, when all that they name has been copied. */
    IdVec phis = {0};
    for_each (block, &blocks) {
        for_each_inst (inst, from, *block) {
            if (is_mapped(cloner, inst))
                continue;
            if (opcode_of(from, inst) == OP_PHI) {
                clone_empty_phi(cloner, inst, cloned_block(cloner, *block));
                vec_push(cloner->scratch, &phis, inst);
            } else {
                clone_inst(cloner, inst, cloned_block(cloner, *block), NO_VALUE);
            }
        }
    }
    for_each (phi, &phis)
        for (uint32_t i = 0; i < inst_at(from, *phi)->operand_count; i++)
            add_phi_entry(cloner->to, cloned_value(cloner, *phi), cloned_value(cloner, operand(from, *phi, i)),
                          cloned_block(cloner, phi_blocks(from, *phi).items[i]));
    return after;
}

void clone_phi_edge(const Cloner *cloner, BlockId target, BlockId original, BlockId copy)
{
    Function *function = cloner->to;
    for_each_phi (phi, function, target)
        add_phi_entry(function, phi, cloned_value(cloner, phi_value_from(function, phi, original)), copy);
}
