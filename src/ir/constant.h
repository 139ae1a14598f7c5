/* Constants, interned in one canonical form each, so that equal constants are equal Values. */
#pragma once
#include "ir/opcode.h"
#include "ir/type.h"

typedef enum __attribute__((packed)) {
    CONSTANT_INT,   /* Scalar. Bits above the width are zero. See constant_words. */
    CONSTANT_FLOAT, /* Scalar, as its bit pattern. */
    CONSTANT_ZERO,  /* `null`, token `none`, and `zeroinitializer` of a struct, array or target type. */
    CONSTANT_UNDEF,
    CONSTANT_POISON,
    CONSTANT_SPLAT,     /* A vector whose elements all are operands[0]; the zero vector too. */
    CONSTANT_AGGREGATE, /* A struct, array or vector that has no other form. */
    CONSTANT_DATA,      /* An array of plain numbers, packed; see constant_data. */
    CONSTANT_GLOBAL,
    CONSTANT_BLOCK_ADDRESS,        /* operands[0] is the function, and `detail` the Block.address_label. */
    CONSTANT_DSO_LOCAL_EQUIVALENT, /* Of operands[0]. */
    CONSTANT_NO_CFI,               /* Of operands[0]. */
    CONSTANT_PTRAUTH,              /* Pointer, key, discriminator, address discriminator, deactivation symbol. */
    CONSTANT_EXPRESSION,           /* `opcode` and `flags` over the operands. */
    CONSTANT_INLINE_ASM,           /* `detail` is the function type. */
    CONSTANT_METADATA,             /* `detail` is the MetadataId. */
} ConstantKind;

enum { ASM_SIDE_EFFECT = 1, ASM_ALIGN_STACK = 2, ASM_INTEL_DIALECT = 4, ASM_UNWIND = 8 };

typedef struct {
    ConstantKind kind;
    Opcode opcode;
    Flags flags;
    TypeId type;
    uint32_t operand_count;
    uint32_t detail; /* For a getelementptr, its source element type. */
    union {
        uint64_t bits; /* The lowest 64. */
        Global *global;
        struct {
            StringId assembly, constraints;
        };
        struct {
            Value in_range_start, in_range_end; /* A getelementptr's `inrange`, as integers of the index type. */
        };
    };
    Value operands[];
} Constant;

static inline const Constant *constant_at(const Module *module, Value value)
{
    assert(is_constant(value));
    return interned(&module->constants, value & ~CONSTANT_TAG);
}

/* These take any Value, and say no to one that is not a constant. */

static inline bool is_constant_kind(const Module *module, Value value, ConstantKind kind)
{
    return is_constant(value) && constant_at(module, value)->kind == kind;
}

static inline bool is_poison(const Module *module, Value value)
{
    return is_constant_kind(module, value, CONSTANT_POISON);
}

static inline bool is_undef_or_poison(const Module *module, Value value)
{
    return is_constant_kind(module, value, CONSTANT_UNDEF) || is_poison(module, value);
}

/* Zero, +0.0, null or zeroinitializer. */
bool is_zero(const Module *module, Value value);

/* The global that the value is, or NULL. */
static inline Global *as_global(const Module *module, Value value)
{
    return is_constant_kind(module, value, CONSTANT_GLOBAL) ? constant_at(module, value)->global : NULL;
}

/* A scalar integer whose type has at most 64 bits, zero-extended. */
static inline bool match_int(const Module *module, Value value, uint64_t *bits)
{
    if (!is_constant_kind(module, value, CONSTANT_INT))
        return false;
    const Constant *constant = constant_at(module, value);
    *bits = constant->bits;
    return constant->type <= I64_TYPE || type_at(module, constant->type)->width <= 64;
}

static inline bool match_signed_int(const Module *module, Value value, int64_t *number)
{
    uint64_t bits;
    if (!match_int(module, value, &bits))
        return false;
    *number = sign_extend(bits, type_at(module, constant_at(module, value)->type)->width);
    return true;
}

/* The element of a splat, or the value itself. */
static inline Value splat_element(const Module *module, Value value)
{
    return is_constant_kind(module, value, CONSTANT_SPLAT) ? constant_at(module, value)->operands[0] : value;
}

/* The (width + 63) / 64 words of an integer or a floating-point number, lowest first. */
static inline const uint64_t *constant_words(const Constant *constant)
{
    return (const uint64_t *)((const char *)constant + offsetof(Constant, bits));
}

/* The elements of a CONSTANT_DATA, each little-endian whatever the data layout. */
static inline Text constant_data(const Constant *constant)
{
    return (Text){(const char *)constant->operands, interned_size(constant) - sizeof(Constant)};
}

static inline IdSpan constant_operands(const Constant *constant)
{
    return (IdSpan){constant->operands, constant->operand_count};
}

/* An element of a struct, array or vector in any form. NO_VALUE for an expression, or past the end. */
Value constant_element(Module *module, Value value, uint64_t index);

/* The word that an integer is interned by, if it has one: the common types, and values that are not too large. */
static inline bool word_of_integer(TypeId type, uint64_t bits, uint32_t *word)
{
    enum { VALUE_BITS = 29 };
    *word = (type - I1_TYPE) << VALUE_BITS | (uint32_t)bits;
    return type - I1_TYPE < SMALL_INT_TYPES && bits >> VALUE_BITS == 0;
}

/* ---- Making constants. The makers of numbers give a splat for a vector type. ---- */

/* The first two constants of every module. */
#define FALSE_VALUE (CONSTANT_TAG | 1)
#define TRUE_VALUE (CONSTANT_TAG | 2)

Value int_constant(Module *module, TypeId type, uint64_t bits);            /* Truncated, or extended with zeros. */
Value signed_constant(Module *module, TypeId type, int64_t bits);          /* Truncated, or extended with its sign. */
Value number_constant(Module *module, TypeId type, const uint64_t *words); /* An integer or a float, by its bits. */
Value zero_constant(Module *module, TypeId type);
Value undef_constant(Module *module, TypeId type);
Value poison_constant(Module *module, TypeId type);
Value splat_constant(Module *module, TypeId vector, Value element);
Value aggregate_constant(Module *module, TypeId type, IdSpan elements);
Value metadata_constant(Module *module, MetadataId metadata);

/* Whether arrays of this element are kept as CONSTANT_DATA: i8 to i64, half, bfloat, float and double. */
bool is_data_element_type(TypeId type);
Value data_constant(Module *module, TypeId array, Text bytes);

/* Up to INTERN_BATCH of those at once, which is quicker in a large module. */
void data_constants(Module *module, const TypeId *arrays, const Text *bytes, uint32_t count, Value *constants);

/* Any other kind, exactly as described and with no folding. `head.operand_count` is filled in. */
Value intern_constant(Module *module, Constant head, IdSpan operands);

/* The same constant over other operands, in canonical form. */
Value constant_with_operands(Module *module, Value value, IdSpan operands);

/* `ptrtoint (getelementptr (T, null, ...))`: a size or an offset, from a front end that leaves layout to LLVM. */
bool is_size_expression(const Module *module, Value value);
