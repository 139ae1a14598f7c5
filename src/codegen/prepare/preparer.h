/* What the parts of prepare_control_flow share. */
#pragma once
#include "codegen/prepare/prepare.h"
#include "opt/cfg/reroute.h"
#include "support/bitset.h"

typedef struct {
    Compilation *compilation;
    Function *function;
    Module *module;
    Arena *scratch;
    Rerouting rerouting;
    const LoopForest *loops; /* As they were at the start. NULL unless speed is wanted. */
    BitSet critical_selects;
    bool optimizes, prefers_size;
    bool may_strand_blocks; /* Some edge has gone for good. */
} Preparer;

void expand_switch(Preparer *preparer, Value terminator);

/* Turns a branch on `and` or `or` into a branch on each side. */
void split_condition(Preparer *preparer, Value branch);

/* By Value: the selects that would slow their loop down as conditional moves. */
BitSet find_critical_selects(const Function *function, const LoopForest *forest, Arena *arena);

/* Turns the selects of a block into branches where those are faster. Returns the block that has its terminator now. */
BlockId branch_on_selects(Preparer *preparer, BlockId block);

/* If the block only returns, copies the return to each predecessor that ends in a tail call. */
void duplicate_return(Preparer *preparer, BlockId block);

/* Ends `block` with a two-way branch. It has no weights if both are 0. */
Value end_with_branch(Preparer *preparer, Builder *builder, BlockId block, Value condition, const BlockId targets[2],
                      const double weights[2]);

/* For each phi of the block, moves the instruction that steps it past its other users. */
void delay_steps(Function *function, BlockId block);

/* Code after a loop that reads a counter gets it back from its next value, so that the loop need not keep both. */
void recover_counters_after_loops(Function *function, const LoopForest *forest, const DominatorTree *dominators);
