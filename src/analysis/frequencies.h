/* How likely each edge is, and how often each block runs: by branch weights where there are any, or else by guessing.
 * Both take nearly linear time, and describe the reachable blocks of the CFG as it is now. */
#pragma once
#include "analysis/analyses.h"

/* By block, then by the index of the successor. Those of a block add up to 1. */
double **estimate_probabilities(Analyses *analyses, Arena *arena);

/* By block, for one call of the function; 0 if unreachable. A cycle with several entries counts as running once. */
double *estimate_frequencies(Analyses *analyses, Arena *arena);

/* The same, from probabilities that the caller has already. It spoils them. */
double *frequencies_from(Analyses *analyses, double **probabilities, Arena *arena);
