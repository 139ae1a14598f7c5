/* The part of `infer-repr` that computes webs of wide integer phis in fewer bits. */
#pragma once
#include "opt/pass.h"

bool narrow_integer_webs(Pass *pass);
