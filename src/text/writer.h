/* Writes LLVM 22's text format. */
#pragma once
#include "ir/function.h"
#include "support/buffer.h"
#include "support/thread_pool.h"

void write_text(Module *module, Sink sink, ThreadPool *pool, Arena *scratch);

/* Prints parts of one function, which need not be compact, for messages and dumps. It may run on any thread. Unnamed
 * values and blocks are numbered as they stand when the printer is made. `function` may be NULL for constants. */
typedef struct Printer Printer;
Printer *printer_new(Module *module, const Function *function, Buffer *out, Arena *arena);

/* A printer for another function, or a later state of one, that numbers metadata and attributes as `first` does. */
Printer *printer_like(const Printer *first, const Function *function, Buffer *out, Arena *arena);

void print_function(Printer *printer);
void print_instruction(Printer *printer, Value value); /* With no indentation or newline. */
void print_value(Printer *printer, Value value);       /* As an operand, without its type: %x, 42, @g. */
void print_block_name(Printer *printer, BlockId block);
void print_type(Printer *printer, TypeId type);
