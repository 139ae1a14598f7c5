/* Threading: an edge into a block whose branch is known on that edge gets its own copy of the block. */
#pragma once
#include "opt/clone.h"
#include "opt/pass.h"
#include "opt/ssa_updater.h"

typedef struct {
    Pass *pass;
    Cloner cloner;
    SsaUpdater updater;
    uint64_t most_walked;
} Threader;

/* Its tables live in the pass's scratch arena. */
Threader start_threader(Pass *pass);

/* Whether it usually takes no machine instruction of its own. */
bool is_free_instruction(const Function *function, Value inst);

#define CANNOT_COPY UINT32_MAX

/* How many instructions a copy of the block would add, without its phis and its terminator; CANNOT_COPY past `limit`.
 */
uint32_t cost_of_copy(const Function *function, BlockId block, uint32_t limit);

/* The phi of its own that the block branches on, alone or against a constant; otherwise NO_VALUE. */
Value tested_phi(const Function *function, BlockId block);

/* Where the block goes if that phi has this value, or NO_BLOCK. */
BlockId target_for_entry(Pass *pass, BlockId block, Value phi, Value value);

/* A copied value with a far use makes the SSA updater walk all the way between, so that has a budget. */
static inline bool can_join_values(const Threader *threader)
{
    return threader->updater.work < threader->most_walked;
}

/* Whether the edges from this block may be sent elsewhere. */
bool can_redirect_from(const Function *function, BlockId from);

/* Gives the edges from the listed predecessors one simplified copy of `block`, which is returned. The copy jumps to
 * `target`; with NO_BLOCK it ends as the block does. */
BlockId thread_edges(Threader *threader, IdSpan predecessors, BlockId block, BlockId target);
