/* The part of loop-idiom that replaces searches. idiom_memory.c has the rest. */
#pragma once
#include "opt/loop/expand.h"

/* A loop that searches for a set bit or the end of a string gets its count from ctlz, cttz, ctpop or strlen. */
LoopChange count_search_loop(LoopVisit *loop);
