#include "opt/ipo/inline_cost.h"

void summarize_for_inlining(const Function *function, InlineSummary *summary)
{
    summary->cost = function->inst_count;
}
