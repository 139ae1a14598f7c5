/* Places vzeroupper. Code without AVX runs slowly while the upper half of any ymm register is in use, so those are
 * cleared before each call and return that may follow a use of them and does not itself pass one. */
#include "support/bitset.h"
#include "target/x86/frame/frame.h"
#include "target/x86/vector/simd.h"

static bool is_in_ymm(Compilation *compilation, TypeId type)
{
    if (type <= PTR_TYPE)
        return false;
    Parts parts = parts_of_type(compilation, type);
    for_each (part, &parts)
        if (type_bits(compilation->module, part->type) > 8 * XMM_BYTES)
            return true;
    return false;
}

static bool passes_ymm(Compilation *compilation, const MInst *inst)
{
    const Function *function = compilation->function;
    if (inst->opcode == X86_RET)
        return is_in_ymm(compilation, frame_of(compilation)->passing.result_type);
    Value call = inst->origin;
    while (call && !is_call(function, call)) /* A tail call is made by its return. */
        call = previous_inst(function, call);
    if (call && inst_at(function, call)->tail_kind == TAIL_MUST &&
        type_at(compilation->module, signature_of(function, call)->type)->is_vararg)
        return true;
    IdSpan arguments = call ? call_arguments(function, call) : NO_IDS;
    for_each (argument, &arguments)
        if (is_in_ymm(compilation, type_of(function, *argument)))
            return true;
    return false;
}

static bool may_clear_before(Compilation *compilation, const MBlock *block, const MInst *inst)
{
    bool loses_vectors =
        inst->opcode == X86_CALL && has_register(&compilation->machine->clobber_sets.items[inst->clobbers], XMM15);
    bool leaves = inst->opcode == X86_RET || (inst->opcode == X86_JMP && block->successors.count == 0);
    bool must_keep_vectors = frame_of(compilation)->preserved & VECTOR_REGISTERS;
    return (loses_vectors || (leaves && !must_keep_vectors)) && !passes_ymm(compilation, inst);
}

/* Whether upper halves are in use after the block. With `edits`, it also adds what clears them. */
static bool follow_block(Compilation *compilation, MBlock *block, bool is_dirty, bool edits)
{
    MInstVec cleared = {0};
    for_each (inst, &block->insts) {
        if (is_dirty && may_clear_before(compilation, block, inst)) {
            is_dirty = false;
            if (edits)
                vec_push(compilation->machine->arena, &cleared,
                         (MInst){.opcode = X86_VZEROUPPER, .origin = inst->origin});
        }
        if (inst->opcode == X86_VZEROUPPER || inst->opcode == X86_VZEROALL)
            is_dirty = false;
        else if (inst->opcode == X86_CALL)
            is_dirty |= inst->origin && is_in_ymm(compilation, type_of(compilation->function, inst->origin));
        else
            is_dirty |= inst->size == YMM_BYTES;
        if (edits)
            vec_push(compilation->machine->arena, &cleared, *inst);
    }
    if (edits)
        block->insts = cleared;
    return is_dirty;
}

void x86_clear_upper_halves(Compilation *compilation)
{
    if (!has_feature(compilation, FEATURE_AVX))
        return;
    MFunction *machine = compilation->machine;
    bool is_needed = false;
    for (uint32_t i = 1; i < machine->vregs.count && !is_needed; i++)
        is_needed = machine->vregs.items[i].bytes > XMM_BYTES;
    if (!is_needed)
        return;
    BitSet starts_dirty = bitset_new(compilation->scratch, machine->blocks.count);
    for (uint32_t i = 0; i < compilation->function->argument_count; i++)
        if (is_in_ymm(compilation, type_of(compilation->function, argument_at(i))))
            bitset_add(&starts_dirty, machine->order.items[0]);
    IdVec pending = {0};
    for_each (id, &machine->order)
        vec_push(compilation->scratch, &pending, *id);
    while (pending.count > 0) {
        BlockId id = vec_pop(&pending);
        MBlock *block = machine_block(machine, id);
        if (!follow_block(compilation, block, bitset_contains(&starts_dirty, id), false))
            continue;
        for_each (edge, &block->successors) {
            if (!bitset_contains(&starts_dirty, edge->target))
                vec_push(compilation->scratch, &pending, edge->target);
            bitset_add(&starts_dirty, edge->target);
        }
    }
    for_each (id, &machine->order)
        follow_block(compilation, machine_block(machine, *id), bitset_contains(&starts_dirty, *id), true);
}
