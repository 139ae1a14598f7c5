/* Reads LLVM's text format. */
#pragma once
#include "ir/module.h"
#include "support/thread_pool.h"

/* Fills an empty module, or fails with the offset of the fault. The module keeps no pointer into `source`. */
void read_text(Module *module, Text source, ThreadPool *pool, Arena *scratch);
