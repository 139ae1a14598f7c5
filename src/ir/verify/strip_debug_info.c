/* Drops a module's debug info, and keeps its other metadata. */
#include "ir/edit.h"
#include "ir/verify/verify.h"

typedef struct {
    Module *module;
    Arena *scratch;
    Map stripped; /* From a tuple of loop hints to what is left of it. */
} Stripper;

/* NO_METADATA for a loop's node that held locations only. */
static MetadataId without_locations(Stripper *stripper, MetadataId hints, uint32_t depth)
{
    Module *module = stripper->module;
    if (metadata_kind(module, hints) != MD_TUPLE || depth == MAX_NESTING)
        return hints;
    MetadataId known = map_get(&stripper->stripped, hints);
    if (known)
        return known;
    map_put(stripper->scratch, &stripper->stripped, hints, hints);
    IdSpan operands = node_operands(metadata_at(module, hints));
    bool refers_to_itself = operands.count && operands.items[0] == hints, is_changed = false;
    IdVec kept = {0};
    for (uint32_t i = refers_to_itself; i < operands.count; i++) {
        MetadataId operand = operands.items[i];
        bool is_location = metadata_kind(module, operand) == MD_LOCATION;
        MetadataId rest = is_location ? NO_METADATA : without_locations(stripper, operand, depth + 1);
        is_changed |= rest != operand;
        if (rest || !operand)
            vec_push(stripper->scratch, &kept, rest);
    }
    MetadataId result = !is_changed        ? hints
                        : kept.count == 0  ? NO_METADATA
                        : refers_to_itself ? self_referring_tuple(module, SPAN_OF(&kept))
                                           : tuple_metadata(module, SPAN_OF(&kept));
    map_put(stripper->scratch, &stripper->stripped, hints, result);
    return result;
}

static void strip_body(Stripper *stripper, Function *function)
{
    StringId allocation_site = find_string(function->module, TEXT("heapallocsite"));
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            if (function->locations)
                function->locations[inst] = NO_METADATA;
            if (function->first_records)
                function->first_records[inst] = 0;
            if (!attachments_of(function, inst))
                continue;
            MetadataId hints = attachment_of(function, inst, ATTACH_LOOP);
            if (hints)
                set_attachment(function, inst, ATTACH_LOOP, without_locations(stripper, hints, 0));
            set_attachment(function, inst, ATTACH_ASSIGN_ID, NO_METADATA);
            if (allocation_site)
                set_attachment(function, inst, allocation_site, NO_METADATA);
        }
}

static bool has_debug_nodes(const Module *module)
{
    for (MetadataId node = 1; node < interner_count(&module->metadata); node++)
        if (metadata_kind(module, node) > MD_TUPLE)
            return true;
    return false;
}

void strip_debug_info(Module *module, Arena *scratch)
{
    uint32_t kept = 0;
    for_each (named, &module->named_metadata) {
        Text name = string_text(module, named->name);
        if (!text_starts_with(name, TEXT("llvm.dbg.")) && !text_is(name, "llvm.gcov"))
            module->named_metadata.items[kept++] = *named;
    }
    module->named_metadata.count = kept;
    ArenaMark start = arena_mark(scratch);
    Stripper stripper = {module, scratch, {0}};
    bool has_nodes = has_debug_nodes(module);
    for_each (entry, &module->globals) {
        Global *global = *entry;
        if (global->attachments)
            global->attachments = attachments_with(module, global->attachments, ATTACH_DBG, NO_METADATA);
        if (global->body && (has_nodes || global->body->locations || global->body->first_records))
            strip_body(&stripper, global->body);
    }
    arena_release(scratch, start);
}
