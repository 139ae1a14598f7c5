/* Block layout for x86: what it needs to know of instructions, and what only it makes possible. */
#include "codegen/layout/layout.h"
#include "analysis/effects.h"
#include "ir/call.h"
#include "target/x86/expand.h"
#include "target/x86/shapes.h"

enum { NOT_SHARED, PLAIN, MAY_UNWIND, CLEANS_UP, FIRST_HANDLER };

/* The table of call sites goes by each call's origin. */
static uint32_t key_of_call(const Function *function, Value call)
{
    if (!is_call(function, call) || call_has(function, call, FUNCTION_PLACE, ATTR_NOMERGE) ||
        may_return_twice(function, call))
        return NOT_SHARED;
    if (opcode_of(function, call) != OP_INVOKE)
        return function->global->personality && may_unwind(function, call) ? MAY_UNWIND : PLAIN;
    BlockId pad = targets_of(function, call).items[1];
    return operands_of(function, first_non_phi(function, pad)).count ? FIRST_HANDLER + pad : CLEANS_UP;
}

static uint32_t sharing_key(const Compilation *compilation, const MInst *inst)
{
    if (inst->opcode >= M_FIRST_OF_TARGET && x86_opcodes[inst->opcode].shape == SHAPE_PSEUDO)
        return inst->opcode == X86_JCC || inst->opcode == X86_EPILOGUE ? PLAIN : NOT_SHARED;
    if (inst->opcode == X86_CALL || inst->opcode == X86_UD1 || inst->opcode == X86_UD2)
        return key_of_call(compilation->function, inst->origin);
    return inst->opcode == M_RECEIVE ? NOT_SHARED : PLAIN;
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

static MInst *comparison_before_branch(const MBlock *block)
{
    MInst *last = &vec_last(&block->insts);
    bool is_compared = last->opcode == X86_JCC && block->insts.count > 1 &&
                       (last[-1].opcode == X86_CMP || last[-1].opcode == X86_TEST);
    return is_compared && !(last[-1].form & FORM_MEMORY) ? last - 1 : NULL;
}

/* Only now may flags cross an edge, since nothing more that changes them will be put on one. A block that drops its
 * comparison still hands the same flags on, so the walk goes upward. */
static void drop_repeated_comparisons(MFunction *machine)
{
    for (uint32_t i = machine->order.count; i-- > 1;) {
        MBlock *block = machine_block(machine, machine->order.items[i]);
        MInst *own = block->insts.count == 2 && block->predecessors.count == 1 ? comparison_before_branch(block) : NULL;
        const MInst *earlier =
            own ? comparison_before_branch(machine_block(machine, block->predecessors.items[0])) : NULL;
        if (earlier && earlier != own && are_insts_equal(earlier, own)) {
            *own = own[1];
            block->insts.count = 1;
        }
    }
}

void x86_lay_out_blocks(Compilation *compilation)
{
    static const LayoutRules rules = {sharing_key, weight_of, is_two_way_branch, .loop_alignment = 16};
    lay_out_blocks(compilation, &rules);
    if (compilation->level > 0)
        drop_repeated_comparisons(compilation->machine);
}
