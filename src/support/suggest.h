/* Suggestions for misspelled names. */
#pragma once
#include "support/base.h"

/* Insertions, deletions and substitutions. Only the first 64 bytes of each count. */
size_t edit_distance(Text a, Text b);

/* The nearest of the candidates so far. Set `wanted` and zero the rest. */
typedef struct {
    Text wanted, nearest;
    size_t distance;
} Suggestion;

void consider_candidate(Suggestion *suggestion, Text candidate);
