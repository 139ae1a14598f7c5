/* Keeps variables visible in a debugger when the instructions that held their values are erased. */
#pragma once
#include "ir/function.h"

/* Points the record at the current values. Where one was erased, the record's expression computes it from what is
 * left, if it can; otherwise the value becomes poison, which a debugger shows as optimized out. */
void refresh_record(Function *function, RecordId id);
