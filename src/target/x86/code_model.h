/* How far apart code and data may be. The small model has all in 2 GiB, and the kernel's in the last 2 GiB. The medium
 * one lets large variables lie anywhere, and the large one other objects' functions too. */
#pragma once
#include "ir/function.h"

/* As the module flag numbers them. */
typedef enum { CODE_MODEL_SMALL = 1, CODE_MODEL_KERNEL, CODE_MODEL_MEDIUM, CODE_MODEL_LARGE } CodeModel;

/* The size above which a variable is large; UINT64_MAX if none is large by its size. */
uint64_t large_data_threshold(const Module *module);

/* Whether the global may be out of the reach of 32 bits. */
bool may_be_far(Module *module, const Global *global, uint64_t threshold);

/* Whether a variable that this module defines belongs in a large section. */
bool is_large_variable(Module *module, const Global *variable);

/* Whether a call of the global must go through its whole address. */
static inline bool is_far_code(CodeModel model, const Global *global)
{
    return model == CODE_MODEL_LARGE && global->kind != GLOBAL_VARIABLE && !global->thread_local_mode &&
           (global->kind != GLOBAL_FUNCTION || global->section || !has_local_linkage(global));
}
