/* Writes that put into memory what is there already. */
#pragma once
#include "analysis/alias.h"
#include "opt/pass.h"

bool remove_redundant_writes(Pass *pass, AliasAnalysis *aliases);
