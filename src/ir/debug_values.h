/* Keeps variables visible in a debugger when the instructions that held their values are erased. */
#pragma once
#include "ir/function.h"

/* Points the record at the current values. Where one was erased, the record's expression computes it from what is
 * left, if it can; otherwise the value becomes poison, which a debugger shows as optimized out. */
void refresh_record(Function *function, RecordId id);

/* For a value whose meaning changes in place. Records that name it show it as optimized out. */
void hide_from_records(Function *function, Value local);

/* Returns an operand of `inst`, erased or not, and extends the expression to start from that. NO_VALUE if it cannot. */
Value describe_by_operand(const Function *function, Value inst, MetadataId *expression, bool is_value);
