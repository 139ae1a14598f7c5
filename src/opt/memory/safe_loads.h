/* Where a load may be put that the program did not have there. */
#pragma once
#include "ir/call.h"

/* Whether a load like `load`, but from `pointer`, cannot fault just before `place`: the memory is dereferenceable
 * everywhere, or was accessed a moment before. */
bool is_safe_to_load_before(const Function *function, Value load, Value pointer, int64_t offset, Value place);
