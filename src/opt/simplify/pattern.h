/* Patterns of the rule language, read at run time for searches. Rules cover pure arithmetic and are compiled when hone
 * is built; a search may name any instruction, intrinsic or global. */
#pragma once
#include "ir/function.h"

typedef struct Pattern Pattern;

/* Fails with FAILURE_USAGE. */
const Pattern *parse_pattern(const char *text, Arena *arena);

/* Tries both orders of operands that commute. */
bool matches_pattern(const Pattern *pattern, const Function *function, Value value);
