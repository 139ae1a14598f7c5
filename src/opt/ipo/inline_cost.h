/* Whether a call can be inlined, and whether that pays. */
#pragma once
#include "opt/call_order.h"

void summarize_for_inlining(const Function *function, InlineSummary *summary);
