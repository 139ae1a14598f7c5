/* Makes an instruction cheaper, or gives it flags, where the ranges of its operands allow. */
#pragma once
#include "analysis/range_rules.h"
#include "opt/pass.h"

/* The source's ranges must hold for every choice of an undef. It may erase `inst`. Returns whether it changed it. */
bool refine_by_ranges(Pass *pass, RangeSource *source, Value inst);

/* Replaces a value that has become known, and erases it with what only it used, unless it has effects. */
bool replace_known_value(Pass *pass, Value value, Value replacement);
