/* What loop passes are built on: a walk over a function's loops, inner ones first, in linear time.
 *
 * The walk goes in rounds. Each computes dominators and loops once, and visits loops with them even after others have
 * been reshaped: a visitor keeps to its loop, so what the analyses say of any loop beside it stays true. The loops
 * around a reshaped one wait for the next round. So never call get_dominators or get_loops from a visitor.
 *
 * A visitor may change its loop's blocks, add blocks, add instructions to any block that dominates the loop, give the
 * preheader a new terminator, and add to or split the exit blocks. It may erase no block outside the loop, though it
 * may leave some unreachable. Once it has changed an edge, `dominators`, `forest` and `evolution` no longer describe
 * its own loop: ask them everything first. */
#pragma once
#include "analysis/alias.h"
#include "analysis/evolution.h"
#include "opt/clone.h"
#include "opt/pass.h"
#include "opt/ssa_updater.h"

typedef struct {
    BlockId from, to;
} ExitEdge;

typedef struct {
    Pass *pass;
    Module *module;
    Function *function;
    void *state;  /* The pass's own. */
    Arena *arena; /* Lasts for the visit. Do not release it, or pass->scratch, across a call that takes a visit. */
    const DominatorTree *dominators;
    const LoopForest *forest;
    Evolution *evolution; /* Forgotten after each visit that edits or reshapes. */
    Cloner *cloner;       /* Within the function. Reset it before use. */
    SsaUpdater *updater;

    LoopId id;
    BlockId header, preheader, latch; /* The header has just these two edges in. */
    IdSpan blocks;                    /* In reverse post-order, inner loops' too. */
    Vec(ExitEdge) exits;              /* One for each edge. */
    IdVec exiting, exit_blocks;       /* Their two ends, each listed once. */
    bool has_dedicated_exits;         /* Only the loop leads to its exit blocks. False only with pads and indirectbr. */
} LoopVisit;

typedef enum {
    LOOP_UNCHANGED,
    LOOP_REFINED,  /* Instructions changed, but the evolution is still right. */
    LOOP_EDITED,   /* Instructions changed, but no edge. */
    LOOP_RESHAPED, /* Edges changed. Neither the loop nor any that was made from it is visited again. */
    LOOP_REVISIT,  /* Edges changed, and the next round visits them all, inner loops too. Rounds are limited. */
} LoopChange;

/* Which loops to visit, by how many levels of loops they are made of. The limit keeps deep nests linear. */
enum { INNERMOST_LOOPS = 1, ALL_LOOPS = 10 };

/* Simplifies the loops, then visits those that could be simplified. Outside the standard pipelines it leaves them all
 * simplified and closed. Returns whether anything changed. */
bool visit_loops(Pass *pass, uint32_t max_height, LoopChange (*visitor)(LoopVisit *loop), void *state);

/* The same in one round, outer loops first, for a visitor that leaves the blocks of inner loops as they are and has no
 * use for the evolution. */
bool visit_loops_inward(Pass *pass, LoopChange (*visitor)(LoopVisit *loop));

/* For accesses that may be in different iterations. Its tables cover the function, so all visits must share it. */
AliasAnalysis start_loop_alias_analysis(Pass *pass);

/* Gives it back, for questions about the visited loop. */
static inline AliasAnalysis *aliases_within(const LoopVisit *loop, AliasAnalysis *shared)
{
    shared->forest = loop->forest;
    shared->loop = loop->id;
    return shared;
}

/* ---- The visited loop. Blocks made since the round began count as outside it. ---- */

static inline bool is_in_loop(const LoopVisit *loop, BlockId block)
{
    return loop_contains(loop->forest, loop->id, block);
}

static inline bool is_defined_in_loop(const LoopVisit *loop, Value value)
{
    return is_in_loop(loop, block_of(loop->function, value));
}

static inline bool is_header_phi(const LoopVisit *loop, Value value)
{
    return opcode_of(loop->function, value) == OP_PHI && block_of(loop->function, value) == loop->header;
}

static inline bool is_innermost(const LoopVisit *loop)
{
    return loop->forest->loops[loop->id].first_child == NO_LOOP;
}

/* Whether each iteration that takes the back edge passes the block. */
static inline bool dominates_latch(const LoopVisit *loop, BlockId block)
{
    return dominates(loop->dominators, block, loop->latch);
}

static inline Value value_on_entry(const LoopVisit *loop, Value header_phi)
{
    return phi_value_from(loop->function, header_phi, loop->preheader);
}

static inline Value value_on_backedge(const LoopVisit *loop, Value header_phi)
{
    return phi_value_from(loop->function, header_phi, loop->latch);
}

static inline Value preheader_end(const LoopVisit *loop)
{
    return terminator_of(loop->function, loop->preheader);
}

/* What an invariant or a header's phi is in the first iteration. NO_VALUE for any other value. */
Value value_in_first_iteration(const LoopVisit *loop, Value value);

bool dominates_all_exits(const LoopVisit *loop, BlockId block);
bool is_used_after_loop(LoopVisit *loop, Value inst);
bool has_invariant_operands(const LoopVisit *loop, Value inst);

/* Moves a pure computation, and those that it needs, to the preheader if they can all go. Sets `*changed` if any did.
 */
bool make_invariant(LoopVisit *loop, Value value, bool *changed);

/* Whether it is sure to come to one of its exits. */
static inline bool always_ends(LoopVisit *loop)
{
    return loop_is_finite(loop->evolution, loop->id) && iterations_complete(loop->evolution, loop->id);
}

/* Whether the loop does nothing but compute values and read memory. Assumes do not count. */
bool has_no_effects(const LoopVisit *loop);

/* A two-way branch, one side of which leaves the loop. */
typedef struct {
    Value branch, condition;
    bool leaves_if;
    BlockId inside, outside;
} ExitBranch;

bool match_exit_branch(const LoopVisit *loop, BlockId block, ExitBranch *exit);

/* About how many machine instructions the blocks make. NOT_DUPLICABLE if any instruction forbids copies. */
#define NOT_DUPLICABLE UINT32_MAX
uint32_t size_to_duplicate(const Function *function, IdSpan blocks);
uint32_t size_of_inst(const Function *function, Value value);

/* Erases the loop's instructions that nothing needs, cycles of phis too. */
bool erase_dead_loop_code(LoopVisit *loop);

/* Replaces instructions by values that exist already, and erases those. Returns whether there were any. */
bool fold_instructions(Pass *pass, IdSpan blocks);

/* NO_BLOCK unless the block is sure to go on to just one other. */
BlockId sure_successor(const Function *function, BlockId block);

/* Turns branches and switches on constants into jumps. Returns whether there were any. */
bool fold_known_branches(Function *function, IdSpan blocks);

/* ---- Closing and copying ---- */

/* Makes each use outside the loop go through a phi in an exit block (LCSSA). It changes no edge, and the evolution
 * stays right. Returns whether it added any phi. */
bool close_loop(LoopVisit *loop);
bool close_instruction(LoopVisit *loop, Value inst); /* The same for one instruction. */

/* Whether closing would leave a value out, since no phi can hold a token. */
bool leaks_token(LoopVisit *loop);

/* Undoes that in the exit blocks that have just one edge in. */
void erase_lone_exit_phis(LoopVisit *loop);

/* Copies a closed loop, with the same exits, and places it after `after`. The copy's phis take their first values from
 * `entered_from`, whose terminator the caller makes. loop->cloner maps to the copy. Returns the copy's header. */
BlockId clone_loop(LoopVisit *loop, const char *suffix, BlockId entered_from, BlockId after);

/* For a path that goes round the loop: the code after it may use the alias scopes that it declares. */
void redeclare_scopes(const LoopVisit *loop, Builder *builder);

/* Erases the loop's blocks and the phi entries of its exits. The preheader must lead elsewhere by now. */
void erase_loop(LoopVisit *loop);
