/* Reads the bitcode of LLVM 14 to 22, and writes that of LLVM 22. */
#pragma once
#include "ir/module.h"
#include "support/buffer.h"
#include "support/thread_pool.h"

bool is_bitcode(Text bytes);

/* Fills an empty module, or fails. The module keeps no pointer into `bytes`. */
void read_bitcode(Module *module, Text bytes, ThreadPool *pool, Arena *scratch);
void write_bitcode(Module *module, Sink sink, ThreadPool *pool, Arena *scratch);
