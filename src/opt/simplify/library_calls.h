/* What the files that simplify calls to the C library share.
 *
 * A LibraryFold builds code that does all that the call does, and returns the result; or it builds nothing and returns
 * NO_VALUE. Where the result is unused, any Value will do. */
#pragma once
#include "analysis/constant_strings.h"
#include "analysis/library.h"
#include "opt/simplify/simplifier.h"

typedef struct {
    Simplifier *simplifier;
    Function *function;
    Module *module;
    Builder *builder;
    LibraryFunction callee; /* NOT_LIBRARY for an intrinsic. */
    Value inst;
    TypeId type;
    Flags flags;
    bool is_unused;
    IdSpan arguments; /* A copy. */
    Value a, b, c;    /* The first of them, or NO_VALUE. */
} LibraryCall;

typedef Value LibraryFold(const LibraryCall *call);

LibraryFold fold_string_query, fold_copy, fold_output, fold_math, fold_math_constants, fold_power, fold_exp2;

/* NO_VALUE if the function may not be called here. */
Value build_library_call(const LibraryCall *call, LibraryFunction callee, IdSpan arguments);

static inline bool can_call(const LibraryCall *call, LibraryFunction callee)
{
    return declare_library_function(call->function, callee) != NULL;
}

/* Whether the C library has bcmp and exp10, which no standard asks for. */
bool has_gnu_extensions(const Module *module);

static inline Value size_constant(const LibraryCall *call, uint64_t size)
{
    return int_constant(call->module, index_type(call->module, PTR_TYPE), size);
}

static inline bool match_string(const LibraryCall *call, Value pointer, Text *string)
{
    return constant_string(call->function, call->simplifier->arena, pointer, string);
}

static inline bool match_string_length(const LibraryCall *call, Value pointer, uint64_t *length)
{
    return constant_string_length(call->function, call->simplifier->arena, pointer, 1, length);
}

/* For an offset that stays within the object. */
static inline Value build_advance(const LibraryCall *call, Value pointer, Value offset)
{
    return build_gep(call->builder, GEP_INBOUNDS, I8_TYPE, IDS(pointer, offset));
}

/* A new constant of `size` bytes: the string, then NULs. */
Value add_string(const LibraryCall *call, Text string, uint64_t size);

Value build_unaligned_load(const LibraryCall *call, TypeId type, Value pointer);
void build_copy(const LibraryCall *call, Value target, Value source, uint64_t size);
