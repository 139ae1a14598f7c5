/* Changes to the control-flow graph that keep phis right. */
#pragma once
#include "ir/builder.h"

/* Drops from the phis of `to` the entry for one edge from `from`. Phis are left standing, even with no entries. */
void remove_phi_edge(Function *function, BlockId from, BlockId to);

/* Gives the phis of `to` an entry for a new edge from `from`, with the values that they take from `like`. */
void copy_phi_edge(Function *function, BlockId to, BlockId like, BlockId from);

/* In the phis of `block`, all entries for `old_from` now name `new_from`. */
void rename_phi_edges(Function *function, BlockId block, BlockId old_from, BlockId new_from);

/* Where a br or switch goes if its condition is this integer constant. NO_BLOCK for any other value or terminator. */
BlockId taken_target(const Function *function, Value terminator, Value condition);

/* Replaces the block's terminator by a jump to one of its successors, and drops the other edges. */
void fold_to_jump(Function *function, BlockId block, BlockId target);

/* Replaces `inst` and all that follows it in its block by `unreachable`. */
void truncate_to_unreachable(Function *function, Value inst);

/* Turns an invoke into a call and a jump, or a call into an invoke that ends its block. Returns the new one. */
Value invoke_to_call(Function *function, Value invoke);
Value call_to_invoke(Function *function, Value call, BlockId unwind_target); /* The caller extends that block's phis. */

/* Moves `inst` and all after it to a new block, and jumps there. Returns the new block. */
BlockId split_block_before(Function *function, Value inst, StringId name);

/* Edges into pads, and out of indirectbr and callbr, cannot be split. */
bool can_split_edge(const Function *function, BlockId from, BlockId to);
bool is_critical_edge(const Function *function, BlockId from, BlockId to);

/* Puts a new block on one edge, given by its index among the successors. It is named `from.to_crit_edge`. */
BlockId split_edge(Function *function, BlockId from, uint32_t successor_index);

/* Sends all edges from the listed blocks through one new block before `block`, with phis there where values differ.
 * Each edge must be splittable. A block may be listed twice. */
BlockId split_predecessors(Function *function, Arena *scratch, BlockId block, IdSpan predecessors, StringId name);

/* Whether the block's only edge in is a plain jump from another block, and no blockaddress names it. */
bool can_merge_into_predecessor(const Function *function, BlockId block);

/* Takes time in the size of `block`, so merge a chain from its top. */
void merge_into_predecessor(Function *function, BlockId block);

/* The reachable blocks, each before its successors but for back edges. */
IdSpan reverse_post_order(const Function *function, Arena *arena);

/* Linear time, however wide the phis that lose entries. Returns whether there were any. */
bool remove_unreachable_blocks(Function *function, Arena *scratch);
