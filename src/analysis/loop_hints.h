/* The !llvm.loop metadata of a loop, which sits on its latch's branch. Hints are named without "llvm.loop.". */
#pragma once
#include "ir/edit.h"

static inline MetadataId loop_hints(const Function *function, BlockId latch)
{
    return attachment_of(function, terminator_of(function, latch), ATTACH_LOOP);
}

/* The number that a hint such as "unroll.count" gives, or 1 for one that gives none, such as "unroll.disable". */
int64_t loop_hint(const Module *module, MetadataId hints, const char *name, int64_t if_absent);

/* False for a list of nothing but source locations, which -g adds and which must change no decision. */
bool has_any_loop_hint(const Module *module, MetadataId hints);

/* Gives them to a branch, unless that would replace real hints by mere locations. */
void offer_loop_hints(Function *function, Value branch, MetadataId hints);

/* Makes a hint, with a constant or with NO_VALUE. */
MetadataId make_loop_hint(Module *module, const char *name, Value constant);

/* Gives the loop new hints of its own: its present ones but those that start with `dropped`, which may be NULL, and
 * then `added`. */
void edit_loop_hints(Function *function, Arena *scratch, BlockId latch, const char *dropped, IdSpan added);

/* Whether it is undefined for the loop to run forever without an effect that can be seen. */
bool loop_must_progress(const Function *function, BlockId latch);
