/* What branches and assumes say of values, gathered during a walk down the dominator tree. */
#pragma once
#include "ir/dominators.h"

/* `left predicate right` holds, and neither is poison. A condition that is true reads `condition == true`. */
typedef struct {
    Predicate predicate;
    Value left, right;
    Value subject; /* What it is filed under: `left`, or an operand of it. */
    BlockId block; /* It holds in the blocks that this dominates... */
    Value after;   /* ...and here after this instruction, if there is one. */
    uint32_t next;
} Fact;

typedef struct Facts {
    Function *function;
    const DominatorTree *dominators;
    Arena *arena;
    Value place; /* The instruction at which questions are asked. */
    Vec(Fact) stack;
    IdVec equalities; /* By value, like `newest`: a fact that gives it an integer constant. */
    IdVec newest;     /* By subject: an index into the stack, plus one. */
} Facts;

/* Drops the facts of finished subtrees, and learns from the edge into `block`. Call it in the tree's preorder. */
void facts_enter_block(Facts *facts, BlockId block);

/* For an assume of `condition` at `after`. */
void add_assumption(Facts *facts, Value condition, Value after);

enum { MAX_FACTS_PER_VALUE = 8 };

typedef struct {
    uint32_t next, budget;
} FactCursor;

static inline FactCursor facts_about(const Facts *facts, Value value)
{
    if (!facts || value >= facts->newest.count)
        return (FactCursor){0};
    return (FactCursor){facts->newest.items[value], MAX_FACTS_PER_VALUE};
}

const Fact *find_holding_fact(const Facts *facts, FactCursor *cursor);

/* The next fact that holds at the place, or NULL. */
static inline const Fact *next_fact(const Facts *facts, FactCursor *cursor)
{
    return cursor->next ? find_holding_fact(facts, cursor) : NULL;
}

bool holds_at_place(const Facts *facts, const Fact *fact);

/* The integer constant that `value` equals at the place, or NO_VALUE. */
static inline Value known_constant(const Facts *facts, Value value)
{
    if (LIKELY(value >= facts->equalities.count || !facts->equalities.items[value]))
        return NO_VALUE;
    const Fact *fact = &facts->stack.items[facts->equalities.items[value] - 1];
    return holds_at_place(facts, fact) ? fact->right : NO_VALUE;
}
