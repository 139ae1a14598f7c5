/* The fields of each kind of specialized metadata node. The readers, the writers and the verifier all work from it.
 *
 * A node of a kind always has all the operands and numbers of that kind. Operands stand in the order in which LLVM
 * numbers them. An empty string is a missing operand, except under FIELD_KEEPS_EMPTY. */
#pragma once
#include "ir/dwarf.h"
#include "ir/metadata.h"

/* ---- Indices. DI_ names an operand, and DN_ a number. Kinds that have a field in common share its index. ---- */

/* Scopes: types, subprograms, lexical blocks, namespaces and modules. A compile unit has only the file. */
enum { DI_SCOPE_FILE, DI_SCOPE_PARENT, DI_SCOPE_NAME };

/* Types. Sizes and offsets are i64 constants or nodes. */
enum { DI_TYPE_SIZE = DI_SCOPE_NAME + 1, DI_TYPE_OFFSET, DI_TYPE_BASE };
enum { DN_TAG }; /* Also of generic nodes, template value parameters and imported entities. */
enum { DN_TYPE_LINE = DN_TAG + 1, DN_TYPE_ALIGN, DN_TYPE_FLAGS, DN_TYPE_COUNT };
enum { DN_TYPE_ENCODING = DN_TYPE_COUNT, DN_BASIC_EXTRA_INHABITANTS, DN_BASIC_DATA_SIZE };
enum { DI_FIXED_NUMERATOR = DI_TYPE_BASE, DI_FIXED_DENOMINATOR };
enum { DN_FIXED_KIND = DN_TYPE_ENCODING + 1, DN_FIXED_FACTOR };
enum { DI_STRING_LENGTH = DI_TYPE_BASE, DI_STRING_LENGTH_EXPRESSION, DI_STRING_LOCATION_EXPRESSION };
enum { DI_RANGED_LOWER = DI_TYPE_BASE + 1, DI_RANGED_UPPER, DI_RANGED_STRIDE, DI_RANGED_BIAS }; /* DISubrangeType */
enum { DI_DERIVED_EXTRA_DATA = DI_TYPE_BASE + 1, DI_DERIVED_ANNOTATIONS };
enum { DN_DERIVED_ADDRESS_SPACE = DN_TYPE_COUNT, DN_DERIVED_PTRAUTH };
enum {
    DI_COMPOSITE_ELEMENTS = DI_TYPE_BASE + 1,
    DI_COMPOSITE_VTABLE_HOLDER,
    DI_COMPOSITE_TEMPLATE_PARAMETERS,
    DI_COMPOSITE_IDENTIFIER,
    DI_COMPOSITE_DISCRIMINATOR,
    DI_COMPOSITE_DATA_LOCATION,
    DI_COMPOSITE_ASSOCIATED,
    DI_COMPOSITE_ALLOCATED,
    DI_COMPOSITE_RANK,
    DI_COMPOSITE_ANNOTATIONS,
    DI_COMPOSITE_SPECIFICATION,
    DI_COMPOSITE_BIT_STRIDE,
};
enum { DN_COMPOSITE_LANGUAGE = DN_TYPE_COUNT, DN_COMPOSITE_EXTRA_INHABITANTS, DN_COMPOSITE_ENUM_KIND };
enum { DI_SUBROUTINE_TYPES = DI_TYPE_BASE };
enum { DN_SUBROUTINE_CONVENTION = DN_TYPE_COUNT };

enum { DI_SUBRANGE_COUNT, DI_SUBRANGE_LOWER, DI_SUBRANGE_UPPER, DI_SUBRANGE_STRIDE }; /* The generic one too. */
enum { DI_ENUMERATOR_NAME, DI_ENUMERATOR_VALUE };
enum { DN_ENUMERATOR_IS_UNSIGNED };
enum { DI_FILE_NAME, DI_FILE_DIRECTORY, DI_FILE_CHECKSUM, DI_FILE_SOURCE };
enum { DN_FILE_CHECKSUM_KIND };

enum {
    DI_UNIT_PRODUCER = DI_SCOPE_FILE + 1,
    DI_UNIT_FLAGS,
    DI_UNIT_SPLIT_NAME,
    DI_UNIT_ENUMS,
    DI_UNIT_RETAINED_TYPES,
    DI_UNIT_GLOBALS,
    DI_UNIT_IMPORTS,
    DI_UNIT_MACROS,
    DI_UNIT_SYSROOT,
    DI_UNIT_SDK,
};
enum {
    DN_UNIT_LANGUAGE, /* Exactly one of this and the next is given. */
    DN_UNIT_LANGUAGE_NAME,
    DN_UNIT_LANGUAGE_VERSION,
    DN_UNIT_IS_OPTIMIZED,
    DN_UNIT_RUNTIME_VERSION,
    DN_UNIT_EMISSION_KIND,
    DN_UNIT_DWO_ID,
    DN_UNIT_SPLIT_INLINING,
    DN_UNIT_FOR_PROFILING,
    DN_UNIT_NAME_TABLE_KIND,
    DN_UNIT_RANGES_BASE_ADDRESS,
};

enum {
    DI_SUBPROGRAM_LINKAGE_NAME = DI_SCOPE_NAME + 1,
    DI_SUBPROGRAM_TYPE,
    DI_SUBPROGRAM_UNIT,
    DI_SUBPROGRAM_DECLARATION,
    DI_SUBPROGRAM_RETAINED_NODES,
    DI_SUBPROGRAM_CONTAINING_TYPE,
    DI_SUBPROGRAM_TEMPLATE_PARAMETERS,
    DI_SUBPROGRAM_THROWN_TYPES,
    DI_SUBPROGRAM_ANNOTATIONS,
    DI_SUBPROGRAM_TARGET_NAME,
};
enum {
    DN_SUBPROGRAM_LINE,
    DN_SUBPROGRAM_SCOPE_LINE,
    DN_SUBPROGRAM_VIRTUAL_INDEX,
    DN_SUBPROGRAM_THIS_ADJUSTMENT,
    DN_SUBPROGRAM_FLAGS,
    DN_SUBPROGRAM_SP_FLAGS,
    DN_SUBPROGRAM_KEY_INSTRUCTIONS,
};

enum { DN_LINE }; /* Of each kind below that has a line. */
enum { DN_BLOCK_COLUMN = DN_LINE + 1 };
enum { DN_BLOCK_FILE_DISCRIMINATOR };
enum { DI_COMMON_SCOPE, DI_COMMON_DECLARATION, DI_COMMON_NAME, DI_COMMON_FILE };
enum { DN_NAMESPACE_EXPORTS_SYMBOLS };
enum { DI_MODULE_MACROS = DI_SCOPE_NAME + 1, DI_MODULE_INCLUDE_PATH, DI_MODULE_API_NOTES };
enum { DN_MODULE_IS_DECLARATION = DN_LINE + 1 };

/* Variables. A label has the first three. */
enum { DI_VARIABLE_SCOPE, DI_VARIABLE_NAME, DI_VARIABLE_FILE, DI_VARIABLE_TYPE };
enum { DN_VARIABLE_ALIGN = DN_LINE + 1 };
enum {
    DI_GLOBAL_LINKAGE_NAME = DI_VARIABLE_TYPE + 1,
    DI_GLOBAL_DECLARATION,
    DI_GLOBAL_TEMPLATE_PARAMETERS,
    DI_GLOBAL_ANNOTATIONS,
};
enum { DN_GLOBAL_IS_LOCAL = DN_VARIABLE_ALIGN + 1, DN_GLOBAL_IS_DEFINITION };
enum { DI_LOCAL_ANNOTATIONS = DI_VARIABLE_TYPE + 1 };
enum { DN_LOCAL_ARGUMENT = DN_VARIABLE_ALIGN + 1, DN_LOCAL_FLAGS };
enum { DN_LABEL_COLUMN = DN_LINE + 1, DN_LABEL_IS_ARTIFICIAL, DN_LABEL_SUSPEND_INDEX };
enum { DI_PAIR_VARIABLE, DI_PAIR_EXPRESSION }; /* DIGlobalVariableExpression */

enum { DI_PROPERTY_NAME, DI_PROPERTY_FILE, DI_PROPERTY_GETTER, DI_PROPERTY_SETTER, DI_PROPERTY_TYPE };
enum { DN_PROPERTY_ATTRIBUTES = DN_LINE + 1 };
enum { DI_MACRO_NAME, DI_MACRO_VALUE };
enum { DI_MACRO_FILE_FILE, DI_MACRO_FILE_NODES };
enum { DN_MACRO_TYPE = DN_LINE + 1 };

enum { DI_TEMPLATE_NAME, DI_TEMPLATE_TYPE, DI_TEMPLATE_VALUE };
enum { DN_TEMPLATE_IS_DEFAULT = DN_TAG + 1 };
enum { DI_IMPORT_SCOPE, DI_IMPORT_ENTITY, DI_IMPORT_NAME, DI_IMPORT_FILE, DI_IMPORT_ELEMENTS };
enum { DN_IMPORT_LINE = DN_TAG + 1 };
enum { DI_GENERIC_HEADER, DI_GENERIC_FIRST_OPERAND };

/* ---- The table ---- */

typedef enum __attribute__((packed)) {
    /* Operands. */
    FIELD_NODE,             /* Any metadata, or null. */
    FIELD_STRING,           /* An MD_STRING. */
    FIELD_SIGNED_OR_NODE,   /* Any metadata. An i64 constant is spelled as a bare number. */
    FIELD_UNSIGNED_OR_NODE, /* Likewise; a bare 0 is not shown. */
    FIELD_BOUND,            /* Any metadata. !DIExpression(DW_OP_consts, N) is spelled as a bare N. */
    FIELD_WIDE_INTEGER,     /* An integer constant of any width, spelled bare. Never missing: the default is i1 0. */
    FIELD_OPERAND_LIST,     /* All operands from `index` on, as {a, b}. */
    /* Numbers. */
    FIELD_UNSIGNED,
    FIELD_SIGNED, /* Of 32 bits, stored with its sign extended. */
    FIELD_BOOL,
    FIELD_NAMED, /* A name from `names`, or a bare number. */
    FIELD_FLAGS, /* Names from `names` and bare numbers, joined by |. */
} FieldFlavour;

enum {
    FIELD_REQUIRED = 1 << 0,     /* Text must give it. */
    FIELD_ALWAYS_SHOWN = 1 << 1, /* Even at its default. */
    FIELD_NOT_NULL = 1 << 2,     /* Text may not give `null`. */
    FIELD_OPTIONAL = 1 << 3,     /* Stored as its value + 1, so that 0 is "not given". */
    FIELD_KEEPS_EMPTY = 1 << 4,  /* "" is an MD_STRING, which differs from none. */
    FIELD_PACKED = 1 << 5,       /* Shares its number: it is the `bits` bits from `shift` up. */
};

typedef struct {
    const char *name;
    FieldFlavour flavour;
    uint8_t index;
    uint8_t traits;
    uint8_t bits; /* A number is below 2 to this power. */
    uint8_t shift;
    NameFamily names;
    uint16_t default_value;
} DebugField;

typedef struct {
    const char *keyword;      /* Without the `!`. NULL for what is not a specialized node. */
    const DebugField *fields; /* In the order of printing. */
    uint8_t field_count;
    uint8_t operand_count, number_count; /* A generic node has more operands, and an expression more numbers. */
    uint16_t implied_tag;                /* What DN_TAG holds in a kind that has it but no `tag` field. */
} NodeSchema;

enum { MAX_NODE_FIELDS = 25, MAX_NODE_OPERANDS = 18, MAX_NODE_NUMBERS = 11 };

extern const NodeSchema node_schemas[MD_KIND_COUNT];

static inline bool is_operand_field(const DebugField *field)
{
    return field->flavour < FIELD_UNSIGNED;
}

/* A node as it is when no field is given. The arrays have room for the maxima above. */
void set_default_fields(Module *module, MetadataKind kind, MetadataId *operands, uint64_t *numbers);

/* A number as text spells it: these two undo and apply FIELD_OPTIONAL and FIELD_PACKED. */
uint64_t field_number(const DebugField *field, const uint64_t *numbers);
void set_field_number(const DebugField *field, uint64_t *numbers, uint64_t value);

/* Whether the text of the node has this field. */
bool is_field_shown(const Module *module, const Metadata *node, const DebugField *field);

/* 0 if the node is missing or has no such number. */
uint64_t metadata_number(const Module *module, MetadataId node, uint32_t index);

/* The size of a local or global variable's type, through typedefs and qualifiers. 0 if it is not known. */
uint64_t variable_size_in_bits(const Module *module, MetadataId variable);
