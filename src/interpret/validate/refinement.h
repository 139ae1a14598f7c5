/* Tests whether one function refines another, by running both on generated inputs. A test, never a proof. */
#pragma once
#include "ir/global.h"

enum { DEFAULT_RUNS = 192 };

typedef struct {
    uint64_t seed;
    uint32_t runs; /* For each function, unless its inputs are few enough to try them all. 0 means the default. */
} ValidationOptions;

/* A module as it is, or as it was. */
typedef struct {
    Module *module;
    GlobalVec stand_ins; /* By serial: copies of globals from that time. NULL where the global itself will do. */
} Version;

/* What the optimizer may have relied on. */
typedef enum {
    SCOPE_FUNCTION, /* The function alone. Callees may do all that their attributes allow. */
    SCOPE_CALLEES,  /* The bodies of its callees too. */
    SCOPE_MODULE,   /* Also who uses the module's local variables, so these start from their initializers. */
} Scope;

typedef struct {
    Version before, after;
    ValidationOptions options;

    Scope scope;

    /* For SCOPE_MODULE. */
    bool may_rewrite_initializers;
    Map loaded_after; /* The serials, plus one, of variables that `after` loads from. */
} Change;

typedef enum { VERDICT_NOT_CHECKED, VERDICT_NO_DIFFERENCE, VERDICT_REFUTED } VerdictKind;

typedef struct {
    VerdictKind kind;
    uint32_t runs;     /* Those that could have shown a difference. */
    Text text;         /* Why it was not checked, or the counterexample. */
    GlobalVec reached; /* The functions of `before` that those runs entered. */
} Verdict;

/* The two functions have bodies and the same type. The verdict's parts are allocated in `arena`. */
Verdict check_refinement(const Change *change, const Global *before, const Global *after, Arena *arena);
