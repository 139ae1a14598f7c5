/* How many bytes lie between a pointer and the end of its object. */
#pragma once
#include "ir/call.h"

/* The result of a call to llvm.objectsize, or NO_VALUE if the object is not known yet. */
Value known_object_size(const Function *function, Value call);

/* What that call gives if it never is. */
Value unknown_object_size(const Function *function, Value call);
