/* Refuses bitcode until the reader and writer are in. */
#include "bitcode/bitcode.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"

bool is_bitcode(Text bytes)
{
    return text_starts_with(bytes, TEXT("BC\xc0\xde"));
}

void read_bitcode(Module *module, Text bytes, ThreadPool *pool, Arena *scratch)
{
    fail(FAILURE_INPUT, "bitcode cannot be read yet");
}

void write_bitcode(Module *module, Sink sink, ThreadPool *pool, Arena *scratch)
{
    fail(FAILURE_USAGE, "bitcode cannot be written yet; use -S");
}
