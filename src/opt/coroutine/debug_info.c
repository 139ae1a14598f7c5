/* A subprogram belongs to one function, so a copied body needs a copy of it and of every scope within it. */
#include "ir/debug_schema.h"
#include "opt/coroutine/coroutine.h"

typedef struct {
    Module *module;
    Arena *scratch;
    Map copies;
    IdVec chain;
} Rescoper;

/* Which operand leads outward, towards the function's own subprogram; NOT_FOUND at the end of the way. */
static uint32_t outward_operand(const Module *module, MetadataId node)
{
    switch (metadata_kind(module, node)) {
    case MD_LOCATION: return metadata_operand(module, node, LOCATION_INLINED_AT) ? LOCATION_INLINED_AT : LOCATION_SCOPE;
    case MD_LEXICAL_BLOCK:
    case MD_LEXICAL_BLOCK_FILE: return DI_SCOPE_PARENT;
    case MD_LOCAL_VARIABLE:
    case MD_LABEL: return DI_VARIABLE_SCOPE;
    default: return NOT_FOUND;
    }
}

static MetadataId with_operand(Rescoper *rescoper, MetadataId node, uint32_t index, MetadataId operand)
{
    NodeParts parts = node_parts(rescoper->module, node);
    parts.operands = span_copy(rescoper->scratch, parts.operands);
    ((MetadataId *)parts.operands.items)[index] = operand;
    return make_node(rescoper->module, parts);
}

static MetadataId rescoped(Rescoper *rescoper, MetadataId node)
{
    const Module *module = rescoper->module;
    MetadataId link = node;
    for (; link && !map_get(&rescoper->copies, link) && outward_operand(module, link) != NOT_FOUND;
         link = metadata_operand(module, link, outward_operand(module, link)))
        vec_push(rescoper->scratch, &rescoper->chain, link);
    MetadataId copy = link ? map_get(&rescoper->copies, link) : NO_METADATA;
    while (rescoper->chain.count > 0) {
        link = vec_pop(&rescoper->chain);
        if (copy)
            map_put(rescoper->scratch, &rescoper->copies, link,
                    copy = with_operand(rescoper, link, outward_operand(module, link), copy));
    }
    return copy ? copy : node;
}

static MetadataId rescoped_hints(Rescoper *rescoper, MetadataId hints)
{
    IdSpan old = node_operands(metadata_at(rescoper->module, hints));
    if (old.count > 0 && !map_get(&rescoper->copies, hints)) {
        IdSpan others = span_copy(rescoper->scratch, (IdSpan){old.items + 1, old.count - 1});
        for_each (hint, &others)
            *(MetadataId *)hint = rescoped(rescoper, *hint);
        map_put(rescoper->scratch, &rescoper->copies, hints, self_referring_tuple(rescoper->module, others));
    }
    return map_get(&rescoper->copies, hints);
}

void adopt_debug_info(Function *copy, const Global *original, Arena *scratch)
{
    Module *module = copy->module;
    MetadataId old = find_attachment(module, original->attachments, ATTACH_DBG);
    if (!old)
        return;
    Rescoper rescoper = {.module = module, .scratch = scratch};
    MetadataId subprogram = with_operand(&rescoper, old, DI_SUBPROGRAM_RETAINED_NODES, NO_METADATA);
    set_node_operand(module, subprogram, DI_SUBPROGRAM_DECLARATION, NO_METADATA);
    set_node_operand(module, subprogram, DI_SUBPROGRAM_LINKAGE_NAME,
                     string_metadata(module, global_name(module, copy->global)));
    map_put(scratch, &rescoper.copies, old, subprogram);
    copy->global->attachments = attachments_with(module, 0, ATTACH_DBG, subprogram);

    for_each_block (block, copy) {
        for_each_inst (inst, copy, block) {
            set_location(copy, inst, rescoped(&rescoper, location_of(copy, inst)));
            set_attachment(copy, inst, ATTACH_ASSIGN_ID, NO_METADATA);
            if (attachment_of(copy, inst, ATTACH_LOOP))
                set_attachment(copy, inst, ATTACH_LOOP,
                               rescoped_hints(&rescoper, attachment_of(copy, inst, ATTACH_LOOP)));
            for_each_record (id, copy, inst) {
                DebugRecord *record = &copy->records[id];
                record->variable = rescoped(&rescoper, record->variable);
                record->location = rescoped(&rescoper, record->location);
                if (record->kind == RECORD_ASSIGN) { /* Its link to a store cannot span two functions. */
                    record->kind = RECORD_VALUE;
                    record->address = record->assign_id = record->address_expression = 0;
                }
            }
        }
    }
}
