/* Sparse conditional propagation of constants and ranges (Wegman and Zadeck), in one function or across a module.
 * Everything starts unreached, and only what an execution can get to is believed. */
#pragma once
#include "analysis/guards.h"
#include "opt/pass.h"
#include "opt/scalar/lattice.h"

typedef struct Solver Solver;
typedef struct FunctionState FunctionState;

typedef struct {
    FunctionState *state;
    uint32_t id; /* An instruction or a block. */
} Site;

typedef Vec(Site) Sites;

/* A function's result or a variable's contents, and the calls or loads that see it. */
typedef struct {
    bool is_tracked;
    Cell *cells; /* One for each part. */
    Sites readers;
    FunctionState *callee; /* Set if all calls of the function are known, so that its arguments are tracked too. */
} GlobalState;

typedef struct {
    BlockId only_target; /* While just one successor can be taken. */
    bool is_reached, is_visited, has_several_targets, has_new_edges;
} BlockFlow;

struct FunctionState {
    RangeSource source;
    Solver *solver;
    Function *function;
    Cell *cells; /* By value. A struct that is tracked by member has the index of its first in `members`. */
    uint32_t value_count;
    Vec(Cell) members;
    BlockFlow *blocks;
    Map switch_edges;
    bool has_guards;
    bool is_in_bound; /* A guard's bound is narrowed by its own guards, but theirs are not. */
    GuardIndex guards;
    Map watchers;   /* Instructions that depend on a value through a guard, as a list for each value. */
    bool saw_undef; /* Among the operands of the instruction being evaluated. */
    Value evaluated;
    Value first_visited; /* On its first visit no user has seen it, so none needs telling. */
};

struct Solver {
    Module *module;
    Arena *arena;
    GlobalState *globals; /* By serial. NULL in a solver for one function. */
    bool is_quick;        /* Ranges come only from constants that meet, and serve only comparisons. */
    uint32_t most_widenings;
    Sites changed_values, new_blocks, joins;
};

/* Structs up to this size are tracked by member. Any other type has one part. */
enum { MOST_PARTS = 8 };
bool is_tracked_by_member(const Module *module, TypeId type);
uint32_t count_parts(const Module *module, TypeId type);

Solver start_solver(const Pass *pass);

/* With `uses_guards`, operands are narrowed by the branches above them. */
FunctionState *add_function(Solver *solver, Function *function, bool uses_guards);

/* It may be called from anywhere, with any arguments. */
void enter_from_outside(FunctionState *state);
void run_solver(Solver *solver);

/* What the solver found for a value. The pointer lasts until the next call. */
const Cell *part_of(FunctionState *state, Value local, uint32_t part);

/* Replaces what is constant, refines the rest, and removes what cannot run. */
bool apply_solution(Pass *pass, FunctionState *state);

/* For apply_solution. */
bool is_edge_taken(const FunctionState *state, BlockId from, BlockId to);
Cell cell_at(FunctionState *state, Value value, Value user);
