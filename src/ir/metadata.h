/* Metadata: strings, constants and nodes, and the lists that attach nodes to instructions and globals.
 *
 * Every node is a list of other nodes and a list of numbers, so code that copies or walks metadata needs to know
 * nothing of debug info. ir/debug_schema.h gives the fields of each kind their names. */
#pragma once
#include "ir/module.h"

typedef enum __attribute__((packed)) {
    MD_UNDEFINED, /* Reserved, and not yet defined. */
    MD_STRING,
    MD_CONSTANT,
    MD_TUPLE,
    MD_LOCATION,
    MD_EXPRESSION, /* Its numbers are its elements. */
    MD_GLOBAL_VARIABLE_EXPRESSION,
    MD_GENERIC_NODE,
    MD_SUBRANGE,
    MD_GENERIC_SUBRANGE,
    MD_ENUMERATOR,
    MD_BASIC_TYPE,
    MD_FIXED_POINT_TYPE,
    MD_STRING_TYPE,
    MD_SUBRANGE_TYPE,
    MD_DERIVED_TYPE,
    MD_COMPOSITE_TYPE,
    MD_SUBROUTINE_TYPE,
    MD_FILE,
    MD_COMPILE_UNIT,
    MD_SUBPROGRAM,
    MD_LEXICAL_BLOCK,
    MD_LEXICAL_BLOCK_FILE,
    MD_COMMON_BLOCK,
    MD_NAMESPACE,
    MD_MODULE,
    MD_TEMPLATE_TYPE_PARAMETER,
    MD_TEMPLATE_VALUE_PARAMETER,
    MD_GLOBAL_VARIABLE,
    MD_LOCAL_VARIABLE,
    MD_LABEL,
    MD_OBJC_PROPERTY,
    MD_IMPORTED_ENTITY,
    MD_ASSIGN_ID,
    MD_MACRO,
    MD_MACRO_FILE,
    MD_KIND_COUNT,
} MetadataKind;

typedef struct {
    MetadataKind kind;
    bool is_distinct;
    union {
        StringId string; /* MD_STRING */
        Value constant;  /* MD_CONSTANT */
    };
    uint32_t operand_count, number_count;
    uint64_t numbers[]; /* The operands follow. */
} Metadata;

/* The fields of an MD_LOCATION. */
enum { LOCATION_SCOPE, LOCATION_INLINED_AT, LOCATION_OPERAND_COUNT };
enum {
    LOCATION_LINE,
    LOCATION_COLUMN,
    LOCATION_IS_IMPLICIT,
    LOCATION_ATOM_GROUP,
    LOCATION_ATOM_RANK,
    LOCATION_NUMBER_COUNT
};

static inline const Metadata *metadata_at(const Module *module, MetadataId metadata)
{
    return interned(&module->metadata, metadata);
}

/* MD_UNDEFINED for NO_METADATA. */
static inline MetadataKind metadata_kind(const Module *module, MetadataId metadata)
{
    return metadata ? metadata_at(module, metadata)->kind : MD_UNDEFINED;
}

static inline IdSpan node_operands(const Metadata *node)
{
    return (IdSpan){(const MetadataId *)(node->numbers + node->number_count), node->operand_count};
}

/* The operands of a tuple, some of which may be missing. None for anything else. */
static inline IdSpan tuple_items(const Module *module, MetadataId list)
{
    return metadata_kind(module, list) == MD_TUPLE ? node_operands(metadata_at(module, list)) : NO_IDS;
}

/* These four forgive malformed metadata: what is not there reads as none, empty or false. */
MetadataId metadata_operand(const Module *module, MetadataId node, uint32_t index);
Text metadata_text(const Module *module, MetadataId metadata);
Value metadata_value(const Module *module, MetadataId metadata);
bool metadata_int(const Module *module, MetadataId metadata, uint64_t *bits);

/* What a node is made from. */
typedef struct {
    MetadataKind kind;
    bool is_distinct;
    IdSpan operands;
    const uint64_t *numbers;
    uint32_t number_count;
} NodeParts;

NodeParts node_parts(const Module *module, MetadataId id);

MetadataId string_metadata(Module *module, Text text);
MetadataId constant_metadata(Module *module, Value constant);
MetadataId tuple_metadata(Module *module, IdSpan operands);
MetadataId make_node(Module *module, NodeParts parts); /* Interned, unless it is distinct. */

/* The same as make_node for up to INTERN_BATCH locations, and faster. */
typedef struct {
    uint64_t numbers[LOCATION_NUMBER_COUNT];
    MetadataId operands[LOCATION_OPERAND_COUNT];
} LocationParts;

void make_locations(Module *module, const LocationParts *parts, uint32_t count, MetadataId *locations);

/* For forward references and cycles: an id now, and its contents later. make_node never returns such a node. */
MetadataId reserve_metadata(Module *module);
void define_node(Module *module, MetadataId reserved, NodeParts parts);

/* A distinct tuple whose first operand is itself, as loop hints and alias scopes are. */
MetadataId self_referring_tuple(Module *module, IdSpan other_operands);

/* Operands of a distinct or reserved node may be changed while no other thread reads it. */
static inline void set_node_operand(Module *module, MetadataId node, uint32_t index, MetadataId operand)
{
    ((MetadataId *)node_operands(metadata_at(module, node)).items)[index] = operand;
}

/* ---- Attachments: interned lists, kept in the order given. Id 0 is the empty list. ---- */

typedef struct {
    StringId kind; /* ATTACH_TBAA and the like, or any other name. */
    MetadataId node;
} Attachment;

typedef struct {
    const Attachment *items;
    uint32_t count;
} Attachments;

static inline Attachments attachments_at(const Module *module, AttachmentsId list)
{
    if (!list)
        return (Attachments){0};
    const Attachment *items = interned(&module->attachments, list);
    return (Attachments){items, (uint32_t)(interned_size(items) / sizeof *items)};
}

static inline MetadataId find_attachment(const Module *module, AttachmentsId list, StringId kind)
{
    Attachments attachments = attachments_at(module, list);
    for_each (attachment, &attachments)
        if (attachment->kind == kind)
            return attachment->node;
    return NO_METADATA;
}

AttachmentsId intern_attachments(Module *module, const Attachment *items, uint32_t count);

/* Replaces all of that kind. NO_METADATA removes them. */
AttachmentsId attachments_with(Module *module, AttachmentsId list, StringId kind, MetadataId node);

/* A set of the known kinds, for attachments_only. */
#define ATTACHMENT_BIT(kind) (UINT64_C(1) << (kind))
AttachmentsId attachments_only(Module *module, AttachmentsId list, uint64_t kept_kinds);
