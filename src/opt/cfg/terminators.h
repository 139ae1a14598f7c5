/* Rewrites of a block's terminator that keep phis and branch weights right. They work in place, so the debug location,
 * the records and the loop metadata stay. */
#pragma once
#include "analysis/range.h"
#include "ir/cfg.h"
#include "opt/pass.h"

/* Makes it a br, switch, indirectbr or unreachable, without weights. Phis lose or repeat entries as the count of edges
 * changes, but a new successor's need a first entry from the caller. A condition that is left dead is erased. */
void set_terminator(Function *function, Arena *scratch, BlockId block, Opcode opcode, IdSpan operands, IdSpan targets);

static inline void set_jump(Function *function, Arena *scratch, BlockId block, BlockId target)
{
    set_terminator(function, scratch, block, OP_BR, NO_IDS, IDS(target));
}

/* Sends every edge from `from` to `old_target` to `target`, and leaves all phis alone. Returns how many there were. */
uint32_t retarget_edges(Function *function, BlockId from, BlockId old_target, BlockId target);

/* Replaces the phis of all blocks that are left with at most one edge in. */
void remove_lone_phis(Function *function);

/* A new block that jumps to `target`, whose phis take from it what they take from `like`. */
BlockId add_forwarding_block(Function *function, BlockId like, BlockId target, const char *suffix);
BlockId add_unreachable_block(Function *function, BlockId after);

static inline bool is_unreachable_block(const Function *function, BlockId block)
{
    return opcode_of(function, block_at(function, block)->first) == OP_UNREACHABLE;
}

static inline bool has_phis(const Function *function, BlockId block)
{
    return opcode_of(function, block_at(function, block)->first) == OP_PHI;
}

/* The other block that all edges in come from, however many they are; otherwise NO_BLOCK. */
BlockId only_predecessor(const Function *function, BlockId block);

/* The target of an unconditional `br`; otherwise NO_BLOCK. */
static inline BlockId jump_target(const Function *function, BlockId block)
{
    Value last = block_at(function, block)->last;
    const Inst *inst = inst_at(function, last);
    return inst->opcode == OP_BR && inst->operand_count == 0 ? targets_of(function, last).items[0] : NO_BLOCK;
}

/* What a br, switch or indirectbr chooses by; otherwise NO_VALUE. */
static inline Value branch_subject(const Function *function, Value terminator)
{
    const Inst *inst = inst_at(function, terminator);
    return inst->opcode >= OP_BR && inst->opcode <= OP_INDIRECTBR && inst->operand_count
               ? operand(function, terminator, 0)
               : NO_VALUE;
}

/* Where such a terminator goes if its subject is `value`; NO_BLOCK unless that is a constant that settles it. */
BlockId target_for(const Function *function, Value terminator, Value value);

/* What `value` is in `block` when that is entered from `from`: a phi of the block gives its entry. */
static inline Value value_on_edge(const Function *function, Value value, BlockId block, BlockId from)
{
    return opcode_of(function, value) == OP_PHI && block_of(function, value) == block
               ? phi_value_from(function, value, from)
               : value;
}

/* phi_value_from in constant time. `index` starts zeroed, and is valid while the phis do not change. */
Value look_up_phi(const Pass *pass, Map *index, Value phi, BlockId from);

/* ---- A switch, or a branch on equality with a constant, as a list that can be edited. ---- */

typedef struct {
    Value constant;
    BlockId target;
    double weight;
} Case;

typedef struct {
    Value subject;
    Case otherwise;
    Vec(Case) list;
    bool has_weights;
} Cases;

/* The integer that such a terminator tests; NO_VALUE for any other, and if the comparison has other uses. */
Value cases_subject(const Function *function, Value terminator);
Cases read_cases(const Function *function, Arena *arena, Value terminator);

/* Ends the block with the simplest terminator that has these cases: a jump, a branch or a switch. */
void write_cases(Function *function, Arena *scratch, BlockId block, const Cases *cases);

/* Drops the cases of a switch that lie outside the range of its subject, and the default if they cover that. */
bool keep_cases_in_range(Function *function, Arena *scratch, Value terminator, Range range);
