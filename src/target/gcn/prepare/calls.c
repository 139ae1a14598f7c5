/* Rewrites what selection cannot express: calls whose lanes may want different functions, variables that are more
 * aligned than a function's frame, flat atomics that may be private, and inline assembly with no text. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "ir/cfg.h"
#include "target/gcn/gcn.h"

/* Each trip calls the first lane's function, for all the lanes that want it. */
static void call_in_turns(Function *function, Value call)
{
    Module *module = function->module;
    BlockId header = split_block_before(function, call, NO_STRING),
            turn = split_block_before(function, call, NO_STRING);
    BlockId after = split_block_before(function, next_inst(function, call), NO_STRING);
    BlockId latch = split_block_before(function, terminator_of(function, turn), NO_STRING);
    Builder builder = plain_builder(function, terminator_of(function, header));
    Value wanted = callee_of(function, call);
    Value first = build_intrinsic(&builder, INTRINSIC_AMDGCN_READFIRSTLANE, type_of(function, wanted), IDS(wanted));
    Value is_served = build_compare(&builder, ICMP_EQ, wanted, first);
    set_operand(function, call, operands_of(function, call).count - 1, first);
    set_operands(function, terminator_of(function, header), IDS(is_served), IDS(turn, latch));
    set_operands(function, terminator_of(function, latch), IDS(is_served), IDS(after, header));
    if (inst_at(function, call)->tail_kind == TAIL_MUST)
        inst_at(function, call)->tail_kind = TAIL_NONE;
    if (type_of(function, call) == VOID_TYPE)
        return;
    Value result = add_phi(function, latch, type_of(function, call), NO_STRING);
    replace_all_uses(function, call, result);
    add_phi_entry(function, result, call, turn);
    add_phi_entry(function, result, poison_constant(module, type_of(function, call)), header);
}

static void align_by_hand(Function *function, Value alloca, uint64_t size)
{
    Module *module = function->module;
    uint64_t alignment = alignment_bytes(inst_at(function, alloca)->alignment);
    Builder builder = plain_builder(function, alloca);
    Value room = build_alloca(&builder, array_type(module, I8_TYPE, size + alignment - STACK_ALIGNMENT),
                              alignment_from_bytes(STACK_ALIGNMENT));
    Value distance = build_binary(&builder, OP_SUB, 0, zero_constant(module, I32_TYPE),
                                  build_cast(&builder, OP_PTRTOINT, room, I32_TYPE));
    distance = build_binary(&builder, OP_AND, 0, distance, int_constant(module, I32_TYPE, alignment - 1));
    for_each_use (use, function, alloca)
        if (is_lifetime_marker(function, user_of(function, use)))
            set_use(function, use, room);
    replace_and_erase(function, alloca, build_gep(&builder, GEP_INBOUNDS, I8_TYPE, IDS(room, distance)));
}

static void check_alloca(Compilation *compilation, Value alloca)
{
    Function *function = compilation->function;
    uint64_t size;
    if (address_space_of(function, alloca) != GPU_PRIVATE)
        refuse(compilation, alloca, "an alloca outside address space %d", GPU_PRIVATE);
    if (!gcn_state(compilation)->program.is_entry &&
        alignment_bytes(inst_at(function, alloca)->alignment) > STACK_ALIGNMENT && is_static_alloca(function, alloca) &&
        alloca_size(function, alloca, &size))
        align_by_hand(function, alloca, size);
}

/* Programs use it as a barrier to the optimizer, and to hide a value from it. */
static void remove_if_empty_assembly(Function *function, Value call)
{
    const Module *module = function->module;
    const Constant *callee = constant_at(module, callee_of(function, call));
    if (callee->kind != CONSTANT_INLINE_ASM || string_text(module, callee->assembly).length)
        return;
    if (type_of(function, call) != VOID_TYPE) {
        Text constraints = string_text(module, callee->constraints);
        bool is_tied = text_starts_with(constraints, TEXT("=v,0")) || text_starts_with(constraints, TEXT("=s,0"));
        if (!is_tied || type_of(function, operand(function, call, 0)) != type_of(function, call))
            return;
        replace_all_uses(function, call, operand(function, call, 0));
    }
    Builder builder = plain_builder(function, call);
    if (may_write_memory(function, call))
        build_intrinsic(&builder, INTRINSIC_AMDGCN_WAVE_BARRIER, VOID_TYPE, NO_IDS);
    erase_inst(function, call);
}

void gcn_prepare_calls(Compilation *compilation)
{
    Function *function = compilation->function;
    IdVec indirect = {0}, atomics = {0};
    for_each_block (block, function)
        for_each_inst_safe (inst, function, block) {
            if (opcode_of(function, inst) == OP_ALLOCA)
                check_alloca(compilation, inst);
            else if (opcode_of(function, inst) == OP_CALL && is_local(callee_of(function, inst)))
                vec_push(compilation->scratch, &indirect, inst);
            else if (opcode_of(function, inst) == OP_CALL)
                remove_if_empty_assembly(function, inst);
            else if (may_miss_private_memory(function, inst))
                vec_push(compilation->scratch, &atomics, inst);
        }
    while (atomics.count)
        add_private_path(function, vec_pop(&atomics), compilation->scratch);
    if (!indirect.count)
        return;
    Uniformity uniformity = compute_uniformity(compilation->pass->analyses, compilation->scratch);
    while (indirect.count) {
        Value call = vec_pop(&indirect);
        if (is_divergent(&uniformity, callee_of(function, call)))
            call_in_turns(function, call);
    }
}
