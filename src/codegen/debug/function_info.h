/* What is kept of one function for its debug info. A position is the index of a machine instruction, in the order of
 * memory. */
#pragma once
#include "codegen/debug/debug.h"
#include "ir/debug_schema.h"

typedef struct {
    uint32_t start, end;
} CodeRange;

typedef struct {
    uint32_t position;
    MetadataId file;
    uint32_t line;
    uint16_t column;
    bool ends_prologue;
} LineRow;

/* A function, inlined or not, or a block in one. Parents come first, and item 0 is the function itself. */
typedef struct {
    MetadataId scope, inlined_at;
    uint32_t parent, depth;
    Vec(CodeRange) ranges;
    uint32_t last_place; /* Of an IR block that has code in it; see Collector.places. */
    bool has_variables;
} CodeScope;

typedef struct {
    CodeRange range;
    Text expression;
} Whereabouts;

/* A local variable or a label, in one instance of its scope. */
typedef struct {
    MetadataId node;
    uint32_t scope;
    Text fixed_location; /* If it is in one place throughout. */
    Vec(Whereabouts) locations;
    uint32_t label_position; /* Plus one. */
} CodeVariable;

typedef struct FunctionDebugInfo {
    Vec(LineRow) rows;
    Vec(CodeScope) scopes;
    Vec(CodeVariable) variables;
} FunctionDebugInfo;

/* Past the nodes that only change the file. */
static inline MetadataId true_scope(const Module *module, MetadataId scope)
{
    while (metadata_kind(module, scope) == MD_LEXICAL_BLOCK_FILE)
        scope = metadata_operand(module, scope, DI_SCOPE_PARENT);
    return scope;
}
