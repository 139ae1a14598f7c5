/* The numbers of the bitcode format, and the encodings that the reader and the writer both need. */
#pragma once
#include "ir/debug_schema.h"
#include "ir/function.h"

#define BITCODE_MAGIC TEXT("BC\xc0\xde")

enum { ENTRY_END_BLOCK, ENTRY_BLOCK, ENTRY_ABBREVIATION, ENTRY_PLAIN_RECORD, ENTRY_FIRST_ABBREVIATED };
enum { TOP_LEVEL_ID_WIDTH = 2 };

/* An abbreviation says how each field of a record is stored. Its first part is the record's code. */
typedef enum { PART_LITERAL, PART_FIXED, PART_VARIABLE, PART_ARRAY, PART_CHAR6, PART_BLOB } PartKind;

typedef struct {
    PartKind kind;
    uint64_t value; /* The literal, or the width. */
} AbbreviationPart;

typedef struct {
    const AbbreviationPart *parts; /* The scalar fields, then for an array its element. */
    uint32_t scalar_count;
    PartKind tail; /* PART_ARRAY, PART_BLOB, or PART_LITERAL for none. */
} Abbreviation;

typedef enum {
    BLOCK_INFO = 0,
    BLOCK_MODULE = 8,
    BLOCK_ATTRIBUTE_LISTS,
    BLOCK_ATTRIBUTE_GROUPS,
    BLOCK_CONSTANTS,
    BLOCK_FUNCTION,
    BLOCK_IDENTIFICATION,
    BLOCK_NAMES,
    BLOCK_METADATA,
    BLOCK_ATTACHMENTS,
    BLOCK_TYPES,
    BLOCK_BUNDLE_TAGS = 21,
    BLOCK_ATTACHMENT_KINDS,
    BLOCK_STRING_TABLE,
    BLOCK_SYNC_SCOPES = 26,
    BLOCK_KIND_COUNT,
} BlockKind;

enum { INFO_SET_BLOCK = 1 };
enum { IDENTIFICATION_PRODUCER = 1, IDENTIFICATION_EPOCH };
enum { CODE_ONLY = 1 }; /* Of the blocks of bundle tags and sync scopes, and of the string table. */
enum { CODE_ATTRIBUTE_LIST = 2, CODE_ATTRIBUTE_GROUP };
enum { CODE_VALUE_NAME = 1, CODE_BLOCK_NAME };
enum { FORMAT_VERSION = 2 };

enum {
    MODULE_VERSION = 1,
    MODULE_TRIPLE,
    MODULE_LAYOUT,
    MODULE_ASSEMBLY,
    MODULE_SECTION,
    MODULE_VARIABLE = 7,
    MODULE_FUNCTION,
    MODULE_COLLECTOR = 11,
    MODULE_COMDAT,
    MODULE_ALIAS = 14,
    MODULE_SOURCE_FILENAME = 16,
    MODULE_IFUNC = 18,
};
enum { VARIABLE_IS_CONSTANT = 1, VARIABLE_HAS_TYPE = 2, VARIABLE_SPACE_SHIFT = 2 };
enum { LAST_CODE_MODEL = 5 };

enum {
    ENCODED_FLAG,
    ENCODED_INT,
    ENCODED_KEY = 3,
    ENCODED_KEY_VALUE,
    ENCODED_TYPE = 6,
    ENCODED_RANGE,
    ENCODED_RANGE_LIST
};
enum { MEMORY_VERSION_SHIFT = 56 }; /* Version 1 of `memory` split errno from other memory. */

enum {
    TY_COUNT = 1,
    TY_VOID,
    TY_FLOAT,
    TY_DOUBLE,
    TY_LABEL,
    TY_OPAQUE,
    TY_INTEGER,
    TY_TYPED_POINTER,
    TY_HALF = 10,
    TY_ARRAY,
    TY_VECTOR,
    TY_X86_FP80,
    TY_FP128,
    TY_PPC_FP128,
    TY_METADATA,
    TY_X86_MMX,
    TY_LITERAL_STRUCT,
    TY_NAME,
    TY_IDENTIFIED_STRUCT,
    TY_FUNCTION,
    TY_TOKEN,
    TY_BFLOAT,
    TY_X86_AMX,
    TY_POINTER,
    TY_TARGET,
};

enum {
    CST_SET_TYPE = 1,
    CST_ZERO,
    CST_UNDEF,
    CST_INTEGER,
    CST_WIDE_INTEGER,
    CST_FLOAT,
    CST_AGGREGATE,
    CST_STRING,
    CST_C_STRING,
    CST_BINARY,
    CST_CAST,
    CST_OLD_GEP,
    CST_SELECT,
    CST_EXTRACT_ELEMENT,
    CST_INSERT_ELEMENT,
    CST_SHUFFLE,
    CST_COMPARE,
    CST_RESIZING_SHUFFLE = 19,
    CST_OLD_INBOUNDS_GEP,
    CST_BLOCK_ADDRESS,
    CST_DATA,
    CST_OLD_IN_RANGE_GEP = 24,
    CST_UNARY,
    CST_POISON,
    CST_DSO_LOCAL_EQUIVALENT,
    CST_NO_CFI = 29,
    CST_INLINE_ASM,
    CST_IN_RANGE_GEP,
    CST_GEP,
    CST_OLD_PTRAUTH,
    CST_PTRAUTH,
};

/* The codes of specialized nodes are in node_layouts. */
enum {
    META_VALUE = 2,
    META_TUPLE,
    META_NAME,
    META_DISTINCT_TUPLE,
    META_KIND,
    META_NAMED_LIST = 10,
    META_ATTACHMENT,
    META_STRINGS = 35,
    META_GLOBAL_ATTACHMENT,
    META_INDEX_OFFSET = 38,
    META_INDEX,
    META_ARGUMENT_LIST = 46,
};

enum {
    FN_BLOCK_COUNT = 1,
    FN_BINARY,
    FN_CAST,
    FN_EXTRACT_ELEMENT = 6,
    FN_INSERT_ELEMENT,
    FN_SHUFFLE,
    FN_RET = 10,
    FN_BR,
    FN_SWITCH,
    FN_INVOKE,
    FN_UNREACHABLE = 15,
    FN_PHI,
    FN_ALLOCA = 19,
    FN_LOAD,
    FN_VA_ARG = 23,
    FN_EXTRACT_VALUE = 26,
    FN_INSERT_VALUE,
    FN_COMPARE,
    FN_SELECT,
    FN_INDIRECTBR = 31,
    FN_SAME_LOCATION = 33,
    FN_CALL,
    FN_LOCATION,
    FN_FENCE,
    FN_RESUME = 39,
    FN_ATOMIC_LOAD = 41,
    FN_GEP = 43,
    FN_STORE,
    FN_ATOMIC_STORE,
    FN_CMPXCHG,
    FN_LANDINGPAD,
    FN_CLEANUPRET,
    FN_CATCHRET,
    FN_CATCHPAD,
    FN_CLEANUPPAD,
    FN_CATCHSWITCH,
    FN_BUNDLE = 55,
    FN_UNARY,
    FN_CALLBR,
    FN_FREEZE,
    FN_ATOMICRMW,
    FN_BLOCK_ADDRESS_USERS,
    FN_DEBUG_VALUE,
    FN_DEBUG_DECLARE,
    FN_DEBUG_ASSIGN,
    FN_DEBUG_SIMPLE_VALUE,
    FN_DEBUG_LABEL,
    FN_DEBUG_DECLARE_VALUE,
};

enum {
    CALL_TAIL = 1,
    CALL_CONVENTION_SHIFT = 1,
    CALL_MUST_TAIL = 1 << 14,
    CALL_HAS_TYPE = 1 << 15,
    CALL_NO_TAIL = 1 << 16,
    CALL_HAS_FLAGS = 1 << 17,
    INVOKE_HAS_TYPE = 1 << 13,
    CONVENTION_MASK = 1023,
};

/* An alloca's alignment is split around its flags. */
enum {
    ALLOCA_LOW_BITS = 5,
    ALLOCA_INALLOCA = 1 << 5,
    ALLOCA_HAS_TYPE = 1 << 6,
    ALLOCA_SWIFTERROR = 1 << 7,
    ALLOCA_HIGH_SHIFT = 8
};

#define BUNDLE_METADATA_MARK 0x80000000u

/* ---- Numbers and flags ---- */

/* The sign goes to the lowest bit. "Minus zero" stands for the most negative number. */
static inline uint64_t fold_sign(uint64_t number)
{
    return (int64_t)number >= 0 ? number << 1 : -number << 1 | 1;
}

static inline uint64_t unfold_sign(uint64_t folded)
{
    return !(folded & 1) ? folded >> 1 : folded != 1 ? -(folded >> 1) : UINT64_C(1) << 63;
}

uint64_t flags_to_bitcode(Opcode opcode, Flags flags);
Flags flags_from_bitcode(Opcode opcode, uint64_t encoded);

uint64_t binary_to_bitcode(Opcode opcode);
Opcode binary_from_bitcode(uint64_t encoded, bool is_float); /* OP_ERASED if there is none. */

extern const uint8_t linkage_codes[LINKAGE_COUNT];
extern const uint8_t simple_type_codes[TYPE_INTEGER];
extern const uint8_t debug_record_codes[RECORD_DECLARE_VALUE + 1];

/* ---- Specialized metadata ---- */

/* What one field of a node's record holds. The low bits are an index into the node's operands or numbers. */
enum {
    SLOT_END = 0,
    SLOT_INDEX_MASK = 0xff,
    SLOT_OPERAND = 1 << 8,       /* A metadata number + 1, or 0. */
    SLOT_SOLID_OPERAND = 2 << 8, /* A metadata number. */
    SLOT_SIZE = 3 << 8,          /* An operand; before LLVM 21, a plain number. */
    SLOT_NUMBER = 4 << 8,
    SLOT_OPTIONAL_32 = 5 << 8, /* All ones, of that width, if not given. */
    SLOT_OPTIONAL_64 = 6 << 8,
    SLOT_UNUSED = 7 << 8,
    SLOT_LANGUAGE = 8 << 8,        /* The top bit says that it is a DW_LNAME. */
    SLOT_COUNTED_INTEGER = 9 << 8, /* Its count of words above its width, then the words. */
    SLOT_ENUMERATOR = 10 << 8,     /* The width, the name, then the words of the value. */
    SLOT_OTHER_OPERANDS = 11 << 8,
    SLOT_ALL_NUMBERS = 12 << 8,
};

/* A record starts with a header whose lowest bit is `distinct`. Older producers leave off fields at its end. */
typedef struct {
    uint8_t code;
    uint8_t version;       /* The header bits that LLVM 14 and all after it set. */
    uint8_t size_bit;      /* The header bit that makes SLOT_SIZE an operand. */
    uint8_t header_number; /* 1 + the index of a boolean that is bit 1 of the header, or 0. */
    uint16_t slots[MAX_NODE_FIELDS + 1];
} NodeLayout;

extern const NodeLayout node_layouts[MD_KIND_COUNT];
