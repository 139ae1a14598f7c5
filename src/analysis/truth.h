/* The answer to a question that an analysis may be unable to settle. */
#pragma once
#include "support/base.h"

typedef enum { UNDECIDED, KNOWN_FALSE, KNOWN_TRUE } Truth;

static inline Truth truth_from(bool is_true)
{
    return is_true ? KNOWN_TRUE : KNOWN_FALSE;
}

static inline Truth negated_truth(Truth truth)
{
    return truth == UNDECIDED ? UNDECIDED : truth_from(truth == KNOWN_FALSE);
}
