/* What the parts of alias analysis share. */
#pragma once
#include "analysis/alias.h"

typedef struct {
    uint32_t order; /* No block before this place in reverse post-order comes after a capture. */
    Value first;    /* In the block at that place, unless it is in a loop. */
    Value at_exit;  /* Captures in blocks with no successor are counted apart, as they reach nothing else. */
    bool has_many_exits;
    bool is_captured;
    bool is_read_only; /* Whoever has it may not write through it. */
} Capture;

typedef struct AliasTables {
    Map constant_indices; /* Into AliasAnalysis.origins. */
    Map capture_indices;
    Vec(Capture) captures;
    Map loop_domains; /* For scopes that are declared anew in each turn of a loop: a declaration, by domain. */
    bool has_loop_domains;
    bool has_looked_for_setjmp, calls_setjmp;
} AliasTables;

AliasTables *alias_tables(AliasAnalysis *analysis);

/* Whether the dominators and loops may be asked for: they would not have to be computed again for each query. */
static inline bool can_use_analyses(const AliasAnalysis *analysis)
{
    return analysis->analyses && analysis->cfg_version == analysis->function->cfg_version;
}

bool is_captured_for_reading_only(AliasAnalysis *analysis, Value object);

/* By !tbaa, and by !alias.scope and !noalias. */
bool are_tags_disjoint(AliasAnalysis *analysis, AttachmentsId a, AttachmentsId b);
bool is_tagged_constant(const Module *module, AttachmentsId tags);

typedef struct {
    Value base_a, base_b;
    bool is_constant; /* The offsets from the bases differ by `distance`. */
    int64_t distance;
    AliasResult result; /* If the bases are the same address. */
} OffsetComparison;

/* Splits both pointers into a base and a sum of scaled indices, and compares the sums. */
OffsetComparison compare_offsets(AliasAnalysis *analysis, MemoryLocation a, MemoryLocation b, bool crosses_iterations);

/* For `a` at `distance` bytes after `b`. */
AliasResult alias_at_distance(int64_t distance, MemoryLocation a, MemoryLocation b);
