/* The simplifier: constant folding, the rewrite rules, value numbering and what branches tell, in one engine. */
#pragma once
#include "opt/pass.h"

/* A constant, or a value that dominates `inst`, that can stand for it; or NO_VALUE. It changes nothing, asks for no
 * analysis and leaves phis alone, so the CFG may be half edited. */
Value simplify_to_existing(Pass *pass, Value inst);

/* The same for an instruction of `pass->function` that does not exist. `shape` gives its opcode, variant, flags, type
 * and detail. A call's operands end with its callee. The result is a constant, an operand, or one of theirs. */
Value simplify_operation(Pass *pass, Inst shape, IdSpan operands);

/* Every sweep folds constants, replaces instructions by values that exist already, and erases dead code. */
typedef enum {
    SWEEP_COMBINE = 1 << 0,    /* Rewrites that make new instructions, and canonical forms. */
    SWEEP_NUMBER = 1 << 1,     /* Reuses an equal pure instruction that dominates. */
    SWEEP_CONDITIONS = 1 << 2, /* Learns from dominating branches and assumes. */
    SWEEP_BRANCHES = 1 << 3,   /* Folds known branches and removes what they leave unreachable: changes the CFG. */
    SWEEP_MEMORY = 1 << 4,     /* Forwards stores and loads to later loads. */
    SWEEP_EVERYTHING = (1 << 5) - 1,
    SWEEP_ALL_LOADS = 1 << 5, /* With SWEEP_MEMORY: also from parts of wider accesses and from fresh objects. */
    SWEEP_ONLY_NEW = 1 << 10, /* Rewrites only near what changed since an earlier sweep... */
    SWEEP_COMPARES = 1 << 11, /* ...and comparisons, which other branches may now dominate. */
} SweepFeatures;

/* One walk over the function, which revisits only what a change touches. Returns whether anything changed. */
bool sweep_function(Pass *pass, SweepFeatures features);
