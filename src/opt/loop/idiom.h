/* The two kinds of loop that loop-idiom knows. Each returns what it did. */
#pragma once
#include "opt/loop/expand.h"

/* Stores that fill or copy a whole range become one memset, memcpy or memmove before the loop. */
bool replace_block_stores(LoopVisit *loop);

/* A loop that searches for a set bit or the end of a string gets its count from ctlz, cttz, ctpop or strlen. */
LoopChange count_search_loop(LoopVisit *loop);
