/* Giving back a function's memory while other threads run. */
#pragma once
#include "ir/function.h"

/* Frees all that the body holds. Unlike delete_body it leaves the global a definition, which others may be asking. */
void release_body(Function *function);
