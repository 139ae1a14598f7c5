/* What inlining a call would add to its caller, in fifths of an instruction. */
#pragma once
#include "opt/call_order.h"

enum { INSTRUCTION_COST = 5, CALL_COST = 25 };

/* For a compact function. */
void summarize_for_inlining(const Function *function, InlineSummary *summary);

typedef struct {
    int64_t cost;      /* Net of the call itself. */
    bool is_straight;  /* No branch is left. */
    bool is_recursive; /* A call of the callee itself is left. */
} InlineCost;

/* Counts only what would survive the call's constant arguments, and stops once the cost passes `budget`. */
InlineCost estimate_inline_cost(Pass *pass, Value call, const Function *callee, int64_t budget);

uint32_t count_indirect_calls(const Function *function);
