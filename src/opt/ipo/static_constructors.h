/* Runs static constructors at compile time. */
#pragma once
#include "opt/pass.h"

/* Those at the front of @llvm.global_ctors that only compute and store constants become initializers. */
bool evaluate_static_constructors(Pass *pass);
