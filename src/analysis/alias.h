/* Whether two accesses can touch the same bytes, and what an instruction can do to given bytes.
 *
 * Answers rest on distinct objects, offsets, captures, `noalias` and its scopes, type tags and memory attributes, and
 * look through phis and selects. They compare two pointers at one moment: a value that both are computed from is taken
 * to be the same in both. So "a[i] is not a[i + 1]" says nothing of another iteration, unless `crosses_iterations`. */
#pragma once
#include "analysis/analyses.h"
#include "ir/call.h"

#define SIZE_AFTER_POINTER (UINT64_MAX - 1) /* Any bytes from the pointer on. */
#define SIZE_WHOLE_OBJECT UINT64_MAX        /* Any bytes that can be reached from the pointer, before it too. */

typedef struct {
    Value pointer;      /* NO_VALUE for no location. */
    AttachmentsId tags; /* The access's metadata, or 0. !tbaa, !alias.scope and !noalias matter. */
    uint64_t size;
    bool is_upper_bound; /* Fewer bytes may be touched, as by a masked store. */
} MemoryLocation;

static inline bool has_known_size(MemoryLocation location)
{
    return location.size < SIZE_AFTER_POINTER;
}

static inline bool has_exact_size(MemoryLocation location)
{
    return has_known_size(location) && !location.is_upper_bound;
}

static inline MemoryLocation whole_object(Value pointer)
{
    return (MemoryLocation){.pointer = pointer, .size = SIZE_WHOLE_OBJECT};
}

/* Of a load, store, cmpxchg, atomicrmw or va_arg; otherwise no location. */
MemoryLocation accessed_location(const Function *function, Value inst);

/* What a call may touch through one of its pointer arguments. It has a size for memcpy, memset and the like. */
MemoryLocation argument_location(const Function *function, Value call, uint32_t index);

typedef enum {
    NO_ALIAS,
    MAY_ALIAS,
    PARTIAL_ALIAS, /* They are sure to overlap. */
    MUST_ALIAS,    /* They start at the same address. */
} AliasResult;

enum {
    OBJECT_IS_IDENTIFIED = 1 << 0,
    OBJECT_IS_LOCAL = 1 << 1,
    OBJECT_IS_ARGUMENT = 1 << 2,        /* Or older than the function in some other way. */
    OBJECT_COMES_FROM_OUTSIDE = 1 << 3, /* Loaded, returned by a call or made of an integer. */
    OBJECT_IS_MERGE = 1 << 4,           /* A phi or a select. */
    OBJECT_IS_NOWHERE = 1 << 5,         /* Undef, or a null at which nothing lives. */
    OBJECT_IS_CONSTANT = 1 << 6,        /* Nothing writes to it. */
};

typedef struct {
    Value base; /* The pointer is `offset` bytes from it. */
    Value object;
    int64_t offset;
    uint32_t base_index; /* A small number for the base, for tables. It is less than origins.count. */
    uint32_t traits;     /* Of the object. */
} PointerOrigin;

/* Make one for a pass with start_alias_analysis. It remembers what it learns of objects, which stays true through any
 * edit that gives no object a new or an earlier capture. After such an edit, call forget_captures. */
typedef struct {
    Function *function;
    Arena *arena;       /* Holds what it remembers, so do not release it to a mark taken since the start. */
    Analyses *analyses; /* Optional. With it, an object counts as private until its first capture, by dominators. */
    bool crosses_iterations;  /* The caller may set this: the two accesses may be in different turns of a loop. */
    bool crosses_scopes;      /* Or this: they may be, but the values in their addresses are those of one turn. */
    const LoopForest *forest; /* With `loop`, if set: they are in one run of that loop, so no loop around it turns. */
    LoopId loop;
    uint32_t cfg_version;
    Vec(PointerOrigin) origins;
    IdVec origin_indices; /* By Value. */
    struct AliasTables *tables;
} AliasAnalysis;

static inline AliasAnalysis start_alias_analysis(Function *function, Arena *arena, Analyses *analyses_or_null)
{
    return (AliasAnalysis){
        .function = function, .arena = arena, .analyses = analyses_or_null, .cfg_version = function->cfg_version};
}

void forget_captures(AliasAnalysis *analysis);

AliasResult alias(AliasAnalysis *analysis, MemoryLocation a, MemoryLocation b);

static inline bool may_alias(AliasAnalysis *analysis, MemoryLocation a, MemoryLocation b)
{
    return alias(analysis, a, b) != NO_ALIAS;
}

/* For two accesses of one place. Such a store must stay even if it leaves the same bytes: without it, the readers of
 * the new type would seem to have nothing to do with the writers of the old. */
bool changes_type(AliasAnalysis *analysis, Value earlier, Value store);

/* Whether the value may be computed more than once in one call of the function. */
bool may_be_in_cycle(AliasAnalysis *analysis, Value value);

/* Whether `pointer` is at a constant distance in bytes from `from`. */
bool find_distance(AliasAnalysis *analysis, Value pointer, Value from, int64_t *distance);

/* What any instruction may do to the location. A fence or an ordered atomic reads and writes all shared memory. A
 * volatile access counts for its own bytes alone: the caller keeps volatile accesses in order. */
Access access_to_location(AliasAnalysis *analysis, Value inst, MemoryLocation location);

static inline bool may_modify(AliasAnalysis *analysis, Value inst, MemoryLocation location)
{
    return access_to_location(analysis, inst, location) & ACCESS_WRITE;
}

/* Whether `writer` may change any memory that `reader`, which may be a call, reads. */
bool may_modify_input_of(AliasAnalysis *analysis, Value writer, Value reader);

/* Nothing writes there while the function runs: a constant global, or a `noalias readonly` argument. */
bool is_constant_memory(AliasAnalysis *analysis, MemoryLocation location);

/* Whether it is one of the intrinsics that count as writes only so that they stay in their place. */
static inline bool only_marks_code(Intrinsic intrinsic)
{
    return intrinsic == INTRINSIC_ASSUME || intrinsic == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL ||
           intrinsic == INTRINSIC_SIDEEFFECT || intrinsic == INTRINSIC_PSEUDOPROBE;
}

/* ---- Objects, as underlying_object gives them ---- */

static inline bool argument_has(const Function *function, Value argument, AttributeKind kind)
{
    return list_has(function->module, function->global->attributes, (AttributePlace)argument_index(argument), kind);
}

const PointerOrigin *find_origin(AliasAnalysis *analysis, Value pointer);

static inline bool is_origin_stale(const Function *function, const PointerOrigin *origin)
{
    return (!is_constant(origin->base) && function->insts[origin->base].opcode == OP_ERASED) ||
           (!is_constant(origin->object) && function->insts[origin->object].opcode == OP_ERASED);
}

static inline PointerOrigin origin_of(AliasAnalysis *analysis, Value pointer)
{
    uint32_t index = pointer < analysis->origin_indices.count ? analysis->origin_indices.items[pointer] : 0;
    if (index && !is_origin_stale(analysis->function, &analysis->origins.items[index]))
        return analysis->origins.items[index];
    return *find_origin(analysis, pointer);
}

/* The size of the whole object, if it is known. */
bool object_size(const Function *function, Value object, uint64_t *size);

/* An alloca, the result of a `noalias` call, or a `noalias` or `byval` argument. */
bool is_local_object(const Function *function, Value object);

/* One of those, or a global that is no alias. Two different ones share no bytes. */
bool is_identified_object(const Function *function, Value object);

/* Whether code that is not shown the pointer may come to access a local object. Returning the pointer does not count.
 * The second asks only about the time until `inst` has run. Both say yes for any other object. */
bool is_captured(AliasAnalysis *analysis, Value object);
bool is_captured_before(AliasAnalysis *analysis, Value object, Value inst);

/* If so, any call may longjmp back to earlier code, with no edge to show it. */
bool calls_setjmp(AliasAnalysis *analysis);

/* Whether nobody can read the object once the function has unwound. */
bool is_invisible_on_unwind(AliasAnalysis *analysis, Value object);

/* The `captures` payload (see ir/attributes.h) that all uses of an argument or instruction add up to. */
uint32_t pointer_captures(Function *function, Value pointer);
