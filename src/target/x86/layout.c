/* What block layout needs to know of x86 instructions. */
#include "codegen/layout/layout.h"
#include "ir/call.h"
#include "target/x86/expand.h"
#include "target/x86/shapes.h"

static bool is_shareable(const Compilation *compilation, const MInst *inst)
{
    const Function *function = compilation->function;
    if (inst->opcode >= M_FIRST_OF_TARGET && x86_opcodes[inst->opcode].shape == SHAPE_PSEUDO)
        return inst->opcode == X86_JCC || inst->opcode == X86_EPILOGUE;
    if (inst->opcode != X86_CALL && inst->opcode != X86_UD1 && inst->opcode != X86_UD2)
        return inst->opcode != M_RECEIVE;

    /* The table of call sites goes by each call's origin. */
    return opcode_of(function, inst->origin) == OP_CALL &&
           !call_has(function, inst->origin, FUNCTION_PLACE, ATTR_NOMERGE) &&
           !call_has(function, inst->origin, FUNCTION_PLACE, ATTR_RETURNS_TWICE) &&
           (!function->global->personality || call_has(function, inst->origin, FUNCTION_PLACE, ATTR_NOUNWIND));
}

static uint32_t weight_of(const MInst *inst)
{
    return inst->opcode == X86_EPILOGUE ? (uint32_t)inst->immediate / 2
           : inst->opcode == X86_CALL   ? 2
                                        : inst->opcode >= M_FIRST_OF_TARGET;
}

static bool is_two_way_branch(const MInst *inst)
{
    return inst->opcode == X86_JCC;
}

void x86_lay_out_blocks(Compilation *compilation)
{
    static const LayoutRules rules = {is_shareable, weight_of, is_two_way_branch, .loop_alignment = 16};
    lay_out_blocks(compilation, &rules);
}
