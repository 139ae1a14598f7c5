/* `lower-sizeof`: turns sizes that are spelled as addresses into numbers, which is all that other passes look for. */
#include "ir/edit.h"
#include "ir/fold.h"
#include "opt/pass.h"

static bool fold_sizes_in(Pass *pass, Value inst)
{
    Function *function = pass->function;
    bool changed = false;
    for (uint32_t i = 0; i < inst_at(function, inst)->operand_count; i++) {
        Value used = operand(function, inst, i);
        Value number =
            is_size_expression(pass->module, used) ? fold_cast_expression(pass->module, pass->scratch, used) : NO_VALUE;
        if (number) {
            set_operand(function, inst, i, number);
            changed = true;
        }
    }
    return changed;
}

bool run_lower_sizeof(Pass *pass)
{
    if (!__atomic_load_n(&pass->module->has_size_expressions, __ATOMIC_RELAXED))
        return false;
    bool changed = false;
    for_each_block (block, pass->function)
        for_each_inst (inst, pass->function, block)
            changed |= fold_sizes_in(pass, inst);
    return changed;
}
