/* Removes what is computed again after a join although all paths into it, or all but one, have computed it. On that
 * one path it is added, so no path does more than it did. Either may split edges. */
#pragma once
#include "opt/pass.h"

bool remove_partially_redundant_loads(Pass *pass);
bool remove_partially_redundant_operations(Pass *pass);
