/* Picks the optimizer's table for a target triple. */
#pragma once
#include "analysis/target.h"

/* A triple that hone has no table for gets a cautious one. */
const Target *target_for_triple(Text triple);

/* NULL if hone generates no code for it. */
const struct Backend *backend_for_triple(Text triple);
