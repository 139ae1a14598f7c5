/* `lower-constant-intrinsics`: gives llvm.is.constant and llvm.objectsize their last answer. The code that the answer
 * rules out must go even without optimization, since it may not compile or link. */
#include "analysis/object_size.h"
#include "opt/cfg/terminators.h"
#include "opt/pass.h"
#include "opt/rewrite.h"
#include "opt/simplify/simplify.h"

/* One whose bits are known before linking. */
static bool is_manifest_constant(const Module *module, Value value)
{
    if (!is_constant(value))
        return false;
    const Constant *constant = constant_at(module, value);
    for (uint32_t i = 0; i < constant->operand_count; i++)
        if (!is_manifest_constant(module, constant->operands[i]))
            return false;
    return constant->kind <= CONSTANT_DATA || constant->kind == CONSTANT_EXPRESSION;
}

static Value final_answer(const Function *function, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(function, inst);
    if (intrinsic == INTRINSIC_IS_CONSTANT)
        return is_manifest_constant(function->module, operand(function, inst, 0)) ? TRUE_VALUE : FALSE_VALUE;
    if (intrinsic != INTRINSIC_OBJECTSIZE)
        return NO_VALUE;
    Value size = known_object_size(function, inst);
    return size ? size : unknown_object_size(function, inst);
}

static void replace_and_list_users(Pass *pass, Value inst, Value replacement, IdVec *users)
{
    Function *function = pass->function;
    for_each_use (use, function, inst)
        vec_push(pass->scratch, users, user_of(function, use));
    replace_all_uses(function, inst, replacement);
    erase_if_dead(function, pass->scratch, inst);
}

static void fold_users(Pass *pass, IdVec *users)
{
    Function *function = pass->function;
    while (users->count) {
        Value user = vec_pop(users);
        Opcode opcode = opcode_of(function, user);
        if (opcode == OP_BR || opcode == OP_SWITCH) {
            BlockId target = target_for(function, user, branch_subject(function, user));
            if (target)
                set_jump(function, pass->scratch, block_of(function, user), target);
        } else if (opcode_has(opcode, TRAIT_PURE) && use_count(function, user)) {
            Value simpler = simplify_to_existing(pass, user);
            if (simpler && simpler != user)
                replace_and_list_users(pass, user, simpler, users);
        }
    }
}

bool run_lower_constant_intrinsics(Pass *pass)
{
    Function *function = pass->function;
    uint32_t version = function->cfg_version;
    bool changed = false;
    IdVec users = {0};
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            Value answer = final_answer(function, inst);
            if (!answer)
                continue;
            replace_and_list_users(pass, inst, answer, &users);
            if (opcode_of(function, inst) != OP_ERASED)
                erase_inst(function, inst);
            fold_users(pass, &users);
            changed = true;
        }
    if (version != function->cfg_version)
        remove_unreachable_blocks(function, pass->scratch);
    return changed;
}
