#include "ir/metadata.h"
#include "ir/constant.h"

MetadataId metadata_operand(const Module *module, MetadataId node, uint32_t index)
{
    IdSpan operands = node ? node_operands(metadata_at(module, node)) : NO_IDS;
    return index < operands.count ? operands.items[index] : NO_METADATA;
}

Text metadata_text(const Module *module, MetadataId metadata)
{
    return string_text(module, metadata_kind(module, metadata) == MD_STRING ? metadata_at(module, metadata)->string
                                                                            : NO_STRING);
}

Value metadata_value(const Module *module, MetadataId metadata)
{
    return metadata_kind(module, metadata) == MD_CONSTANT ? metadata_at(module, metadata)->constant : NO_VALUE;
}

bool metadata_int(const Module *module, MetadataId metadata, uint64_t *bits)
{
    return match_int(module, metadata_value(module, metadata), bits);
}

NodeParts node_parts(const Module *module, MetadataId id)
{
    const Metadata *node = metadata_at(module, id);
    return (NodeParts){node->kind, node->is_distinct, node_operands(node), node->numbers, node->number_count};
}

static MetadataId intern_leaf(Module *module, MetadataKind kind, uint32_t contents)
{
    Metadata leaf;
    memset(&leaf, 0, sizeof leaf);
    leaf.kind = kind;
    leaf.string = contents;
    return intern(&module->metadata, (InternKey){.head = &leaf, .head_size = sizeof leaf});
}

MetadataId string_metadata(Module *module, Text text)
{
    return intern_leaf(module, MD_STRING, intern_string(module, text));
}

MetadataId constant_metadata(Module *module, Value constant)
{
    return intern_leaf(module, MD_CONSTANT, constant);
}

/* Interns the node, or appends it if it is distinct, or stores it under `reserved`. */
static MetadataId store_node(Module *module, NodeParts parts, MetadataId reserved)
{
    enum { MOST_NUMBERS_ON_STACK = 64 };
    uint64_t small[sizeof(Metadata) / sizeof(uint64_t) + MOST_NUMBERS_ON_STACK];
    size_t head_size = sizeof(Metadata) + parts.number_count * sizeof(uint64_t);
    char *head = head_size <= sizeof small ? (char *)small : interner_alloc(&module->metadata, head_size);

    Metadata node;
    memset(&node, 0, sizeof node);
    node.kind = parts.kind;
    node.is_distinct = parts.is_distinct;
    node.operand_count = parts.operands.count;
    node.number_count = parts.number_count;
    memcpy(head, &node, sizeof node);
    copy_bytes(head + sizeof node, parts.numbers, head_size - sizeof node);

    InternKey key = {head, head_size, parts.operands.items, parts.operands.count * sizeof(MetadataId)};
    if (!reserved)
        return parts.is_distinct ? interner_append(&module->metadata, key) : intern(&module->metadata, key);
    interner_redefine(&module->metadata, reserved, key);
    return reserved;
}

MetadataId make_node(Module *module, NodeParts parts)
{
    return store_node(module, parts, NO_METADATA);
}

void make_locations(Module *module, const LocationParts *parts, uint32_t count, MetadataId *locations)
{
    static const Metadata node = {MD_LOCATION, .operand_count = LOCATION_OPERAND_COUNT,
                                  .number_count = LOCATION_NUMBER_COUNT};
    char heads[INTERN_BATCH][sizeof node + sizeof parts->numbers];
    InternKey keys[INTERN_BATCH];
    for (uint32_t i = 0; i < count; i++) {
        memcpy(heads[i], &node, sizeof node);
        memcpy(heads[i] + sizeof node, parts[i].numbers, sizeof parts->numbers);
        keys[i] = (InternKey){heads[i], sizeof heads[i], parts[i].operands, sizeof parts->operands};
    }
    if (count)
        intern_batch(&module->metadata, keys, count, locations);
}

MetadataId tuple_metadata(Module *module, IdSpan operands)
{
    return make_node(module, (NodeParts){.kind = MD_TUPLE, .operands = operands});
}

MetadataId reserve_metadata(Module *module)
{
    static const Metadata undefined;
    return interner_append(&module->metadata, (InternKey){.head = &undefined, .head_size = sizeof undefined});
}

void define_node(Module *module, MetadataId reserved, NodeParts parts)
{
    store_node(module, parts, reserved);
}

MetadataId self_referring_tuple(Module *module, IdSpan other_operands)
{
    MetadataId *operands = interner_alloc(&module->metadata, (other_operands.count + 1) * sizeof *operands);
    MetadataId tuple = operands[0] = reserve_metadata(module);
    copy_bytes(operands + 1, other_operands.items, other_operands.count * sizeof *operands);
    define_node(module, tuple,
                (NodeParts){.kind = MD_TUPLE, .is_distinct = true, .operands = {operands, other_operands.count + 1}});
    return tuple;
}

AttachmentsId intern_attachments(Module *module, const Attachment *items, uint32_t count)
{
    enum { MOST_ATTACHMENTS = 1 << 17 }; /* Lists are edited in copies on the stack. */
    if (count > MOST_ATTACHMENTS)
        fail(FAILURE_INPUT, "more than %d metadata attachments in one place", MOST_ATTACHMENTS);
    return count ? intern(&module->attachments, (InternKey){.head = items, .head_size = count * sizeof *items}) : 0;
}

AttachmentsId attachments_with(Module *module, AttachmentsId list, StringId kind, MetadataId node)
{
    if (!node && !find_attachment(module, list, kind))
        return list;
    Attachments old = attachments_at(module, list);
    Attachment items[old.count + 1];
    uint32_t count = 0;
    for_each (attachment, &old)
        if (attachment->kind != kind)
            items[count++] = *attachment;
    if (node)
        items[count++] = (Attachment){kind, node};
    return intern_attachments(module, items, count);
}

AttachmentsId attachments_only(Module *module, AttachmentsId list, uint64_t kept_kinds)
{
    Attachments old = attachments_at(module, list);
    Attachment items[old.count + 1];
    uint32_t count = 0;
    for_each (attachment, &old)
        if (attachment->kind < KNOWN_STRINGS_END && (kept_kinds & ATTACHMENT_BIT(attachment->kind)))
            items[count++] = *attachment;
    return count == old.count ? list : intern_attachments(module, items, count);
}
