/* The steps of indvars. Each returns whether it changed anything. None changes an edge, and each leaves the
 * evolution right. */
#pragma once
#include "opt/loop/expand.h"

bool make_float_counters_integers(LoopVisit *loop);
bool simplify_counter_users(LoopVisit *loop);
bool widen_counters(LoopVisit *loop);
bool rewrite_exit_values(LoopVisit *loop);
bool fold_exit_tests(LoopVisit *loop);
bool predict_exits(LoopVisit *loop);
bool replace_exit_tests(LoopVisit *loop);

/* Which of nuw and nsw hold for an add, sub, mul or shl of its first two operands, where the instruction stands. */
Flags proved_wrap_flags(LoopVisit *loop, Opcode opcode, Value inst, Flags wanted);
