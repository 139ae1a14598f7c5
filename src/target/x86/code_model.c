#include "target/x86/code_model.h"
#include "ir/match.h"

static uint64_t flag_value(const Module *module, Text name)
{
    uint64_t value;
    return metadata_int(module, module_flag(module, name), &value) ? value : 0;
}

uint64_t large_data_threshold(const Module *module)
{
    return flag_value(module, TEXT("Code Model")) >= CODE_MODEL_MEDIUM
               ? flag_value(module, TEXT("Large Data Threshold"))
               : UINT64_MAX;
}

/* A variable's own code model is numbered from 1. One with no size may be defined with any. */
bool may_be_far(Module *module, const Global *global, uint64_t threshold)
{
    if (global->kind == GLOBAL_FUNCTION || global->thread_local_mode)
        return false;
    if (global->code_model)
        return global->code_model == CODE_MODEL_LARGE + 1;
    if (threshold == UINT64_MAX)
        return false;
    if (global->kind != GLOBAL_VARIABLE || global->section || !has_fixed_size(module, global->value_type))
        return true;
    uint64_t size = allocation_size(module, global->value_type);
    return size == 0 || size > threshold;
}

bool is_large_variable(Module *module, const Global *variable)
{
    return (!variable->section || variable->code_model) && may_be_far(module, variable, large_data_threshold(module));
}
