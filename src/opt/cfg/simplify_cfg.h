/* The least of `simplifycfg`, for passes that leave folded branches and empty blocks behind. */
#pragma once
#include "opt/pass.h"

/* Folds known branches, drops needless phis, and removes unreachable, empty and chained blocks. */
bool tidy_blocks(Pass *pass);
