/* Copies metadata, whose chains may be of any length, without recursion.
 *
 * A distinct node is made at once and gets its operands later. A uniqued one is made after its operands, so that it is
 * shared with equal nodes of other inputs. */
#include "ir/debug_schema.h"
#include "ir/link/linker.h"

/* In LinkInput.metadata: a uniqued node whose operands are being copied. */
#define IN_PROGRESS UINT32_MAX

/* C++ gives a class one definition in the whole program, so the debug info needs only one of each identifier. */
static MetadataId *identified_type_slot(LinkInput *input, MetadataId id)
{
    Linker *linker = input->linker;
    MetadataId identifier = metadata_kind(input->module, id) == MD_COMPOSITE_TYPE
                                ? metadata_operand(input->module, id, DI_COMPOSITE_IDENTIFIER)
                                : NO_METADATA;
    if (metadata_kind(input->module, identifier) != MD_STRING)
        return NULL;
    uint32_t tag = (uint32_t)metadata_number(input->module, id, DN_TAG);
    StringId name = import_string(input, metadata_at(input->module, identifier)->string);
    return name ? map_slot(linker->scratch, &linker->identified_types, key_pair(tag, name)) : NULL;
}

static bool is_forward_declaration(const Module *module, MetadataId type)
{
    return metadata_number(module, type, DN_TYPE_FLAGS) & DIFlagFwdDecl;
}

/* Its operands are still the input's. A type's definition takes the place of an earlier declaration. */
static MetadataId start_distinct(LinkInput *input, MetadataId id, MetadataId *identified)
{
    Linker *linker = input->linker;
    const Module *from = input->module;
    MetadataId copy = identified ? *identified : NO_METADATA;
    if (copy && (is_forward_declaration(from, id) || !is_forward_declaration(linker->module, copy)))
        return copy;
    NodeParts parts = node_parts(from, id);
    parts.is_distinct = true;
    if (copy)
        define_node(linker->module, copy, parts);
    else
        copy = make_node(linker->module, parts);
    if (identified)
        *identified = copy;
    vec_push(linker->scratch, &linker->unpatched, id);
    return copy;
}

static void meet(LinkInput *input, MetadataId id)
{
    Linker *linker = input->linker;
    MetadataId *copy = &input->metadata[id];
    if (*copy == IN_PROGRESS) /* A cycle of uniqued nodes. */
        *copy = reserve_metadata(linker->module);
    if (!id || *copy)
        return;
    const Metadata *metadata = metadata_at(input->module, id);
    MetadataId *identified = identified_type_slot(input, id);
    if (metadata->kind == MD_STRING) {
        *copy = string_metadata(linker->module, metadata_text(input->module, id));
    } else if (metadata->kind == MD_CONSTANT) {
        *copy = constant_metadata(linker->module, import_value(input, metadata->constant));
    } else if (metadata->is_distinct || identified) {
        *copy = start_distinct(input, id, identified);
    } else {
        *copy = IN_PROGRESS;
        vec_push(linker->scratch, &linker->path, (MetadataStep){id, 0});
    }
}

static void finish_uniqued(LinkInput *input, MetadataId id)
{
    Linker *linker = input->linker;
    MetadataId *copies = input->metadata;
    NodeParts parts = node_parts(input->module, id);
    linker->operands.count = 0;
    for_each (operand, &parts.operands)
        vec_push(linker->scratch, &linker->operands, copies[*operand]);
    parts.operands = SPAN_OF(&linker->operands);
    if (copies[id] == IN_PROGRESS)
        copies[id] = make_node(linker->module, parts);
    else
        define_node(linker->module, copies[id], parts);
}

static MetadataId copy_uniqued_part(LinkInput *input, MetadataId root)
{
    Linker *linker = input->linker;
    meet(input, root);
    while (linker->path.count) {
        MetadataStep *step = &vec_last(&linker->path);
        IdSpan operands = node_operands(metadata_at(input->module, step->node));
        if (step->next_operand < operands.count)
            meet(input, operands.items[step->next_operand++]);
        else
            finish_uniqued(input, vec_pop(&linker->path).node);
    }
    return input->metadata[root];
}

MetadataId import_metadata(LinkInput *input, MetadataId metadata)
{
    if (!metadata || input->metadata[metadata])
        return input->metadata[metadata];
    Linker *linker = input->linker;
    linker->unpatched.count = 0;
    copy_uniqued_part(input, metadata);
    for (uint32_t next = 0; next < linker->unpatched.count; next++) {
        MetadataId node = linker->unpatched.items[next];
        IdSpan operands = node_operands(metadata_at(input->module, node));
        for (uint32_t i = 0; i < operands.count; i++)
            set_node_operand(linker->module, input->metadata[node], i, copy_uniqued_part(input, operands.items[i]));
    }
    return input->metadata[metadata];
}

AttachmentsId import_attachments(LinkInput *input, AttachmentsId list)
{
    if (list && !input->attachments[list]) {
        Attachments attachments = attachments_at(input->module, list);
        Attachment *items = arena_array(input->linker->scratch, attachments.count, sizeof *items);
        for (uint32_t i = 0; i < attachments.count; i++) {
            items[i].kind = import_string(input, attachments.items[i].kind);
            items[i].node = import_metadata(input, attachments.items[i].node);
        }
        input->attachments[list] = intern_attachments(input->linker->module, items, attachments.count);
    }
    return input->attachments[list];
}
