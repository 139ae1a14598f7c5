/* Instructions after which it is known what a load would give, and how to make that value without the load. */
#pragma once
#include "analysis/alias.h"
#include "ir/builder.h"

typedef enum { FROM_NOWHERE, FROM_STORE, FROM_LOAD, FROM_FILL, FROM_CONSTANT } SourceKind;

typedef struct {
    SourceKind kind;
    Value value;     /* What was stored; the load; the byte of a fill; or the result itself. */
    uint64_t offset; /* Of the wanted bytes in the value. */
} Source;

/* What a load like `load`, but from `pointer`, would give just after `inst`. A store may stand for a load of its type.
 */
Source find_source(AliasAnalysis *aliases, Value inst, Value load, Value pointer);

/* What it would give if nothing had written to the object since it was made. */
Source find_initial_source(const Function *function, Value object, Value load);

/* Whether it takes no new instruction. */
bool is_free_source(const Function *function, Source source, Value load);

/* A load that is used in place of `load` keeps only the facts that hold for both. */
Value build_from_source(Builder *builder, Source source, Value load);

/* The i8 that every byte of the value holds when stored; undef if any will do; or NO_VALUE. */
Value repeated_byte_of(Function *function, Value value);
