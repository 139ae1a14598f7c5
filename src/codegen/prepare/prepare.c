/* One walk over the terminators, which hands each to the part that deals with it. */
#include "codegen/prepare/preparer.h"
#include "ir/branch_weights.h"
#include "opt/cfg/terminators.h"

Value end_with_branch(Preparer *preparer, Builder *builder, BlockId block, Value condition, const BlockId targets[2],
                      const double weights[2])
{
    position_at_end(builder, block);
    Value branch = build_branch(builder, condition, targets[0], targets[1]);
    if (preparer->optimizes && weights[0] + weights[1] > 0)
        set_branch_weights(preparer->function, preparer->scratch, branch, weights, 2);
    return branch;
}

static BlockId add_jump_route(Preparer *preparer, Value terminator, BlockId target, const char *suffix)
{
    Builder builder = plain_builder(preparer->function, terminator);
    position_at_end(&builder, add_route(&preparer->rerouting, builder.block, suffix));
    build_jump(&builder, target);
    return builder.block;
}

/* The results of an invoke or callbr, and the copies on its edges, need a place that only that edge reaches. */
static void give_private_successors(Preparer *preparer, Value terminator, uint32_t count)
{
    Function *function = preparer->function;
    bool is_announced = false;
    for (uint32_t i = 0; i < count; i++) {
        BlockId target = targets_of(function, terminator).items[i];
        if (single_predecessor(function, target) && !has_phis(function, target))
            continue;
        if (!is_announced)
            reroute_from(&preparer->rerouting, block_of(function, terminator));
        is_announced = true;
        set_target(function, terminator, i, add_jump_route(preparer, terminator, target, ".next"));
    }
}

Value first_after_call(const Function *function, Value call)
{
    return opcode_of(function, call) == OP_CALL ? next_inst(function, call)
                                                : block_at(function, targets_of(function, call).items[0])->first;
}

static void prepare_branch(Preparer *preparer, Value branch)
{
    Function *function = preparer->function;
    Value condition = branch_condition(function, branch);
    if (!condition)
        return;
    IdSpan targets = targets_of(function, branch);
    bool is_settled =
        condition == TRUE_VALUE || condition == FALSE_VALUE || is_undef_or_poison(preparer->module, condition);
    if (is_settled || targets.items[0] == targets.items[1]) {
        BlockId target = targets.items[condition != TRUE_VALUE];
        reroute_from(&preparer->rerouting, block_of(function, branch));
        set_operands(function, branch, NO_IDS, IDS(target));
        set_attachment(function, branch, ATTACH_PROF, NO_METADATA);
        preparer->may_strand_blocks = true;
    } else if (preparer->optimizes) {
        split_condition(preparer, branch);
    }
}

static Value exception_of(Builder *builder, Value pair)
{
    const Function *function = builder->function;
    for (Value inner = pair; opcode_of(function, inner) == OP_INSERTVALUE && operands_of(function, inner).count == 3;
         inner = operand(function, inner, 0))
        if (is_zero(function->module, operand(function, inner, 2)))
            return operand(function, inner, 1);
    return is_aggregate_type(function->module, type_of(function, pair)) ? build_extract_value(builder, pair, 0) : pair;
}

static void expand_resume(Preparer *preparer, Value resume)
{
    Function *function = preparer->function;
    Module *module = preparer->module;
    TypeId type = type_of(function, operand(function, resume, 0));
    if (is_aggregate_type(module, type) && element_count(module, type))
        type = element_type(module, type, 0);
    if (type != PTR_TYPE)
        refuse(preparer->compilation, resume, "a resume whose value does not start with a pointer");
    TypeId signature = function_type(module, VOID_TYPE, IDS(PTR_TYPE), false);
    Global *callee = declare_function(module, TEXT("_Unwind_Resume"), signature, 0);
    if (!callee)
        refuse(preparer->compilation, resume, "a resume, since _Unwind_Resume has another type here");
    Builder builder = plain_builder(function, resume);
    build_call(&builder, callee, IDS(exception_of(&builder, operand(function, resume, 0))));
    build_unreachable(&builder);
    erase_inst(function, resume);
}

static bool jumps_indirectly(const Function *function, BlockId block)
{
    return opcode_of(function, terminator_of(function, block)) == OP_INDIRECTBR;
}

/* No code can go on the edges into `landing`, so values that differ between them travel through memory. */
static void demote_indirect_entries(Function *function, Value phi, BlockId landing)
{
    Value common = NO_VALUE;
    bool all_agree = true;
    uint32_t count = operands_of(function, phi).count;
    for (uint32_t i = 0; i < count; i++)
        if (jumps_indirectly(function, phi_blocks(function, phi).items[i])) {
            all_agree &= !common || common == operand(function, phi, i);
            common = operand(function, phi, i);
        }
    if (all_agree)
        return;
    TypeId type = type_of(function, phi);
    Alignment alignment = type_layout(function->module, type)->abi;
    Builder builder = plain_builder(function, block_at(function, function->entry)->first);
    Value slot = build_alloca(&builder, type, alignment);
    position_before(&builder, terminator_of(function, landing));
    Value loaded = build_load(&builder, type, slot, alignment);
    for (uint32_t i = 0; i < count; i++) {
        BlockId from = phi_blocks(function, phi).items[i];
        if (!jumps_indirectly(function, from))
            continue;
        position_before(&builder, terminator_of(function, from));
        build_store(&builder, operand(function, phi, i), slot, alignment);
        set_operand(function, phi, i, loaded);
    }
}

static BlockId make_landing(Preparer *preparer, Value jump, BlockId target)
{
    Function *function = preparer->function;
    IdSpan predecessors = predecessors_of(function, target);
    bool is_private = !has_phis(function, target);
    for_each (from, &predecessors)
        is_private = is_private && jumps_indirectly(function, *from);
    if (is_private)
        return target;
    BlockId landing = add_jump_route(preparer, jump, target, ".landing");
    SWAP(block_at(function, landing)->address_label, block_at(function, target)->address_label);
    for_each_phi (phi, function, target)
        demote_indirect_entries(function, phi, landing);
    return landing;
}

static void prepare_indirect_jumps(Preparer *preparer, IdSpan jumps)
{
    Function *function = preparer->function;
    BlockId *landings = arena_zeroed(preparer->scratch, function->block_count, sizeof *landings);
    for_each (jump, &jumps) {
        reroute_from(&preparer->rerouting, block_of(function, *jump));
        for (uint32_t i = 0; i < targets_of(function, *jump).count; i++) {
            BlockId target = targets_of(function, *jump).items[i];
            landings[target] = landings[target] ?: make_landing(preparer, *jump, target);
            if (landings[target] != target)
                set_target(function, *jump, i, landings[target]);
        }
    }
    repair_phis(&preparer->rerouting);
}

void prepare_control_flow(Compilation *compilation)
{
    Function *function = compilation->function;
    Preparer preparer = {compilation,
                         function,
                         compilation->module,
                         compilation->scratch,
                         .rerouting = {.function = function, .arena = compilation->scratch},
                         .optimizes = compilation->level > 0,
                         .prefers_size = size_priority(compilation->pass) > 0};
    if (function->entry != function->last_block) {
        remove_unreachable_blocks(function, preparer.scratch);
        if (preparer.optimizes && !preparer.prefers_size) {
            preparer.loops = get_loops(compilation->pass->analyses);
            preparer.critical_selects = find_critical_selects(function, preparer.loops, preparer.scratch);
            recover_counters_after_loops(function, preparer.loops, get_dominators(compilation->pass->analyses));
        }
    }

    IdVec indirect_jumps = {0}, returns = {0};
    for (BlockId block = function->entry, next; block; block = next) {
        next = next_block(function, block);
        if (preparer.optimizes)
            delay_steps(function, block);
        if (preparer.optimizes)
            block = branch_on_selects(&preparer, block);
        Value terminator = terminator_of(function, block);
        switch (opcode_of(function, terminator)) {
        case OP_BR: prepare_branch(&preparer, terminator); break;
        case OP_SWITCH: expand_switch(&preparer, terminator); break;
        case OP_INVOKE: give_private_successors(&preparer, terminator, 1); break;
        case OP_CALLBR: give_private_successors(&preparer, terminator, targets_of(function, terminator).count); break;
        case OP_RESUME: expand_resume(&preparer, terminator); break;
        case OP_INDIRECTBR: vec_push(preparer.scratch, &indirect_jumps, terminator); break;
        case OP_RET: vec_push(preparer.scratch, &returns, block); break;
        case OP_UNREACHABLE: break;
        default: refuse(compilation, terminator, "%s", opcode_info[opcode_of(function, terminator)].keyword);
        }
    }
    repair_phis(&preparer.rerouting);
    if (indirect_jumps.count)
        prepare_indirect_jumps(&preparer, SPAN_OF(&indirect_jumps));
    if (preparer.optimizes)
        for_each (block, &returns)
            duplicate_return(&preparer, *block);
    repair_phis(&preparer.rerouting);
    if (preparer.may_strand_blocks)
        remove_unreachable_blocks(function, preparer.scratch);
}
