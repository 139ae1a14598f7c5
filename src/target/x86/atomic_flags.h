/* llvm.x86.atomic.*.cc: an atomic update that gives one flag of its result. LLVM's code generator leaves these in the
 * modules that it compiles, and a JIT such as numba's then links those modules into others. */
#pragma once
#include "codegen/legalize/legalizer.h"

/* To an atomicrmw and a comparison. Declines any other llvm.x86.* intrinsic, and flags other than zero and sign. */
Lowering lower_atomic_flag;
