/* Replaces a call by a copy of its callee's body. */
#pragma once
#include "opt/call_order.h"
#include "opt/clone.h"

/* One inlining in progress. Make one for a caller, with `pass` set and the rest zeroed, and reuse it. */
typedef struct {
    Pass *pass;
    IdVec promising_calls; /* Copied calls that have learned something of their operands. The client empties it. */

    const Function *callee;
    Value call;
    Cloner cloner;
    IdVec blocks;               /* The callee's blocks that are reached, in the order of copying. */
    IdVec phis, returns;        /* The callee's. */
    IdVec frame;                /* New allocas in the caller's entry that need lifetime markers. */
    IdVec calls, pads, resumes; /* Copies. */
    MetadataId call_location, inlined_at;
    Map locations; /* From the callee's locations and loop hints to the caller's. */
    IdVec chain;
    bool has_copied_argument;
} Inlining;

/* Whether the callee is one block that returns, and the call can be replaced without touching the caller's CFG. */
bool inlines_in_place(const Function *caller, Value call, const Function *callee);

/* Blocks that the arguments make unreachable are never copied. Unless it inlines in place, this also takes time in
 * what follows the call in its block. */
void inline_call(Inlining *inlining, Value call, const Function *callee);

/* ---- The parts of inline_call ---- */

/* Routes what unwinds out of the copy to the invoke's landing pad. */
void connect_unwinding(Inlining *inlining, BlockId invoking_block, BlockId pad);

/* Keeps what `noalias` parameters promised, as alias scopes on the copied accesses. */
void scope_noalias_arguments(Inlining *inlining, Value start);
