/* Types, interned so that equal types have equal ids, and their sizes under the module's data layout. */
#pragma once
#include "ir/module.h"

typedef enum {
    TYPE_VOID,
    TYPE_LABEL,
    TYPE_METADATA,
    TYPE_TOKEN,
    TYPE_X86_AMX,
    TYPE_HALF,
    TYPE_BFLOAT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_X86_FP80,
    TYPE_FP128,
    TYPE_PPC_FP128,
    TYPE_INTEGER,
    TYPE_POINTER,
    TYPE_VECTOR,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_FUNCTION,
    TYPE_TARGET,
} TypeKind;

/* Ids that every module has. A kind that takes no parameters has the id kind + 1. */
enum {
    VOID_TYPE = 1,
    LABEL_TYPE,
    METADATA_TYPE,
    TOKEN_TYPE,
    X86_AMX_TYPE,
    HALF_TYPE,
    BFLOAT_TYPE,
    FLOAT_TYPE,
    DOUBLE_TYPE,
    X86_FP80_TYPE,
    FP128_TYPE,
    PPC_FP128_TYPE,
    I1_TYPE,
    I8_TYPE,
    I16_TYPE,
    I32_TYPE,
    I64_TYPE,
    I128_TYPE,
    PTR_TYPE, /* In address space 0. */
};

enum { MAX_INTEGER_WIDTH = 1 << 23, MAX_ADDRESS_SPACE = (1 << 24) - 1 };

typedef struct {
    uint64_t bits;           /* Without padding: 80 for x86_fp80. For a scalable type, at vscale 1. */
    uint64_t size;           /* The stride in an array, in bytes. */
    const uint64_t *offsets; /* Of a struct's members. */
    Alignment abi, preferred;
    bool is_sized;
    bool is_scalable; /* Is or holds a scalable vector. */
    bool is_known;
} TypeLayout;

typedef struct {
    TypeLayout layout; /* A cache: read it through type_layout. */
    uint8_t kind;
    bool is_packed : 1, is_vararg : 1, is_scalable : 1;
    bool is_identified : 1, is_opaque : 1; /* A %named or %0 struct, which equals no other; one with no body. */
    union {
        uint32_t width;         /* Integers and floating point. */
        uint32_t address_space; /* Pointers. */
    };
    union {
        TypeId element; /* Vectors and arrays. */
        TypeId result;  /* Functions. */
    };
    StringId name;   /* Identified structs and target types. */
    uint64_t length; /* Vectors and arrays. For a target type, the count of integers that follow its members. */
    uint32_t member_count;
    TypeId members[]; /* Struct members, function parameters, a target type's type parameters. */
} Type;

static inline const Type *type_at(const Module *module, TypeId type)
{
    return interned(&module->types, type);
}

static inline TypeKind type_kind(const Module *module, TypeId type)
{
    return type_at(module, type)->kind;
}

static inline IdSpan type_members(const Module *module, TypeId type)
{
    const Type *described = type_at(module, type);
    return (IdSpan){described->members, described->member_count};
}

void intern_fixed_types(Module *module);
TypeId integer_type(Module *module, uint32_t width);
TypeId pointer_type(Module *module, uint32_t address_space);
TypeId vector_type(Module *module, TypeId element, uint32_t length, bool is_scalable);
TypeId array_type(Module *module, TypeId element, uint64_t length);
TypeId struct_type(Module *module, IdSpan members, bool is_packed);
TypeId function_type(Module *module, TypeId result, IdSpan parameters, bool is_vararg);
TypeId target_type(Module *module, StringId name, IdSpan types, IdSpan integers);

/* An identified struct starts opaque. Whoever makes one keeps its name unique. */
TypeId new_identified_struct(Module *module, StringId name);
void define_struct(Module *module, TypeId id, StringId name, IdSpan members, bool is_packed);

/* A type that holds itself or nests deeper than MAX_NESTING, or NO_TYPE. Readers ask before anything recurses. */
TypeId find_unbounded_type(const Module *module, Arena *scratch);

static inline bool is_integer_type(const Module *module, TypeId type)
{
    return type_kind(module, type) == TYPE_INTEGER;
}

static inline bool is_float_type(TypeId type)
{
    return type >= HALF_TYPE && type <= PPC_FP128_TYPE;
}

static inline bool is_pointer_type(const Module *module, TypeId type)
{
    return type_kind(module, type) == TYPE_POINTER;
}

static inline bool is_vector_type(const Module *module, TypeId type)
{
    return type > PTR_TYPE && type_kind(module, type) == TYPE_VECTOR;
}

static inline bool is_fixed_vector_type(const Module *module, TypeId type)
{
    return is_vector_type(module, type) && !type_at(module, type)->is_scalable;
}

static inline bool is_aggregate_type(const Module *module, TypeId type)
{
    return type > PTR_TYPE && (type_kind(module, type) == TYPE_STRUCT || type_kind(module, type) == TYPE_ARRAY);
}

/* A vector's element, or the type itself. */
static inline TypeId scalar_type(const Module *module, TypeId type)
{
    return is_vector_type(module, type) ? type_at(module, type)->element : type;
}

/* The width of an integer type or of a vector's integer elements; otherwise 0. */
static inline uint32_t integer_width(const Module *module, TypeId type)
{
    const Type *scalar = type_at(module, scalar_type(module, type));
    return scalar->kind == TYPE_INTEGER ? scalar->width : 0;
}

/* Both are vectors of one length, or neither is a vector. */
static inline bool have_same_shape(const Module *module, TypeId a, TypeId b)
{
    if (!is_vector_type(module, a) || !is_vector_type(module, b))
        return is_vector_type(module, a) == is_vector_type(module, b);
    const Type *first = type_at(module, a), *second = type_at(module, b);
    return first->length == second->length && first->is_scalable == second->is_scalable;
}

/* `scalar` if `shape` is not a vector; otherwise a vector of it, as long as `shape`. */
TypeId type_shaped_like(Module *module, TypeId shape, TypeId scalar);

/* Of a struct, an array or a vector. */
static inline uint64_t element_count(const Module *module, TypeId type)
{
    const Type *described = type_at(module, type);
    return described->kind == TYPE_STRUCT ? described->member_count : described->length;
}

/* A scalar has one. */
static inline uint32_t lanes_of_type(const Module *module, TypeId type)
{
    return is_vector_type(module, type) ? (uint32_t)element_count(module, type) : 1;
}

static inline TypeId element_type(const Module *module, TypeId type, uint64_t index)
{
    const Type *described = type_at(module, type);
    return described->kind == TYPE_STRUCT ? described->members[index] : described->element;
}

/* Whether instructions that give this type may carry fast-math flags. */
bool takes_fast_math_flags(const Module *module, TypeId type);

/* ---- Layout ---- */

const TypeLayout *compute_type_layout(Module *module, TypeId id);

static inline const TypeLayout *type_layout(Module *module, TypeId type)
{
    const TypeLayout *layout = &type_at(module, type)->layout;
    return LIKELY(__atomic_load_n(&layout->is_known, __ATOMIC_ACQUIRE)) ? layout : compute_type_layout(module, type);
}

/* Whether the sizes below are plain numbers: the type is sized, and not scalable. */
static inline bool has_fixed_size(Module *module, TypeId type)
{
    const TypeLayout *layout = type_layout(module, type);
    return layout->is_sized && !layout->is_scalable;
}

static inline uint64_t type_bits(Module *module, TypeId type)
{
    return type_layout(module, type)->bits;
}

/* The bytes that a store writes. */
static inline uint64_t store_size(Module *module, TypeId type)
{
    return (type_bits(module, type) + 7) / 8;
}

static inline uint64_t allocation_size(Module *module, TypeId type)
{
    return type_layout(module, type)->size;
}

/* Of a struct's member or an array's element. */
static inline uint64_t element_offset(Module *module, TypeId type, uint64_t index)
{
    const Type *described = type_at(module, type);
    return described->kind == TYPE_STRUCT ? type_layout(module, type)->offsets[index]
                                          : index * allocation_size(module, described->element);
}

/* The last member of a non-empty struct that starts at or before `offset`. */
uint32_t member_at_offset(Module *module, TypeId type, uint64_t offset);

/* For a pointer type or a vector of pointers. */
static inline const PointerLayout *layout_of_pointer(const Module *module, TypeId type)
{
    return pointer_layout(&module->layout, type_at(module, scalar_type(module, type))->address_space);
}

/* The scalar integer type in which offsets from such a pointer are computed. */
static inline TypeId index_type(Module *module, TypeId pointer)
{
    return integer_type(module, layout_of_pointer(module, pointer)->index_bits);
}
