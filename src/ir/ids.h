/* The IR links by 32-bit ids. In every family 0 means none. */
#pragma once
#include "support/vec.h"

/* An instruction or argument of one function, by index; or, with CONSTANT_TAG, a constant of the module. */
typedef uint32_t Value;
typedef uint32_t BlockId;
typedef uint32_t Use; /* An operand slot: an index into Function.operands. */
typedef uint32_t TypeId;
typedef uint32_t StringId;
typedef uint32_t AttributeSetId;
typedef uint32_t AttributeListId;
typedef uint32_t SignatureId;
typedef uint32_t MetadataId;
typedef uint32_t AttachmentsId;
typedef uint32_t RecordId;

enum { NO_VALUE = 0, NO_BLOCK = 0, NO_USE = 0, NO_TYPE = 0, NO_STRING = 0, NO_METADATA = 0 };

#define CONSTANT_TAG 0x80000000u

static inline bool is_constant(Value value)
{
    return (int32_t)value < 0;
}

/* The value if it is a constant, and otherwise NO_VALUE; for loops where a branch on that would often be missed. */
static inline Value only_constant(Value value)
{
    return value & (Value)((int32_t)value >> 31);
}

/* An instruction or an argument. */
static inline bool is_local(Value value)
{
    return (int32_t)value > 0;
}

typedef struct Module Module;
typedef struct Global Global;
typedef struct Function Function;

/* The deepest nesting of types, constants and inline metadata that readers accept. Code may recurse over those. */
enum { MAX_NESTING = 1024 };

/* Alignments are stored as log2 + 1, as bitcode stores them, so that 0 is "not given". */
typedef uint8_t Alignment;

static inline Alignment alignment_from_bytes(uint64_t power_of_two)
{
    return power_of_two ? (Alignment)(floor_log2(power_of_two) + 1) : 0;
}

static inline uint64_t alignment_bytes(Alignment alignment)
{
    return alignment ? UINT64_C(1) << (alignment - 1) : 1;
}

/* What is left of an alignment at `offset` bytes from the aligned address. */
static inline Alignment alignment_at_offset(Alignment alignment, uint64_t offset)
{
    return offset ? (Alignment)min_unsigned(alignment, (uint64_t)__builtin_ctzll(offset) + 1) : alignment;
}
