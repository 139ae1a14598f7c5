/* Which floats and doubles are sure to hold whole numbers that no operation has rounded, and between what bounds. */
#pragma once
#include "ir/dominators.h"

typedef enum { WHOLE_UNSEEN, WHOLE_EXACT, WHOLE_NEVER } WholeState;

/* It holds unless the value is poison. */
typedef struct {
    WholeState state;
    bool may_be_negative_zero;
    uint8_t growths; /* Of a phi, during the search. */
    int64_t least, most;
} Whole;

typedef struct {
    Function *function;
    const DominatorTree *dominators;
    Whole *values; /* Of the instructions that there were. */
    IdVec exact; /* In reverse post-order. Their floating-point operands are exact too, but for a phi's that are poison
                    or never taken. */
} WholeNumbers;

/* Whether any phi is worth the search: one that may start from a whole number. */
bool has_whole_phi_entry(const Function *function);

WholeNumbers find_whole_numbers(Function *function, const DominatorTree *dominators, Arena *arena);

/* Takes any Value. */
Whole whole_number_of(const WholeNumbers *numbers, Value value);
