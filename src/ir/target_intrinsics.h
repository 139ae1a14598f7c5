/* Which of the names that the table of intrinsics lacks belong to a target. To LLVM, the rest are plain functions. */
#pragma once
#include "support/words.h"

static inline bool is_of_a_target(Text name)
{
    take_until(&name, '.');
    return is_one_of(take_until(&name, '.'),
                     "aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv s390 spv ve wasm x86 xcore");
}
