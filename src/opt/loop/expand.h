/* Turns expressions of scalar evolution back into instructions.
 *
 * It reuses values and phis that exist, if they cannot be poison where the expression is not, and puts each part in the
 * outermost preheader that it can go to. New instructions carry no flags and cannot trap. Expand before changing any
 * edge, at a place where all opaque parts are available: for an invariant expression, preheader_end will do. */
#pragma once
#include "opt/loop/loop_pass.h"
#include "opt/rewrite.h"

#define NOT_EXPANDABLE UINT32_MAX

/* Fit for a preheader without further thought. */
enum { CHEAP_EXPANSION = 4 };

/* About how many instructions it would take; a true division counts for several. NOT_EXPANDABLE for NULL, a recurrence
 * outside its loop, or the address of a non-integral pointer. */
uint32_t expansion_cost(LoopVisit *loop, Scev *scev, Value before);

/* The end of the outermost preheader around `before` that the expression can be computed in; or `before`. */
Value hoisted_place(const LoopVisit *loop, const Scev *scev, Value before);

Value build_sum(Builder *builder, Value base, Value offset); /* The base may be a pointer. */

/* Names an instruction that has no name, unless the loop's blocks have none either. Returns the value. */
Value name_if_unnamed(const LoopVisit *loop, Value value, const char *name);

/* The result has scev_type. */
Value expand_scev(LoopVisit *loop, Scev *scev, Value before);

/* For a value that has this expression: whether it is available there, and no more often poison than the expression. */
bool can_stand_for(LoopVisit *loop, Value value, const Scev *scev, Value before);
