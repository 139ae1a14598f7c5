/* The `tail` mark promises that a call touches nothing in its caller's frame. A back end needs it to make a jump. */
#pragma once
#include "opt/pass.h"

/* Returns whether it marked any. */
bool mark_tail_calls(Pass *pass);
