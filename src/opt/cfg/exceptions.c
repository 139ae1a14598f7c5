/* Unwind edges that lead nowhere or do nothing, and landing pads and invokes that repeat each other. */
#include "analysis/effects.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

enum { MOST_CANDIDATES = 16 };

void remove_unwind_edge(CfgSimplifier *cfg, BlockId block, bool never_unwinds)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    revisit_block(cfg, block);
    revisit_successors(cfg, block);
    if (opcode_of(function, terminator) == OP_INVOKE) {
        Value call = invoke_to_call(function, terminator);
        if (never_unwinds && !call_has(function, call, FUNCTION_PLACE, ATTR_NOUNWIND))
            set_call_attributes(
                function, call,
                list_with(cfg->module, signature_of(function, call)->attributes, FUNCTION_PLACE, ATTR_NOUNWIND, 0));
        erase_if_dead(function, cfg->scratch, call);
    } else if (never_unwinds) {
        truncate_to_unreachable(function, terminator);
    } else {
        IdSpan targets = targets_of(function, terminator);
        remove_phi_edge(function, block, targets.items[--targets.count]);
        set_operands(function, terminator, operands_of(function, terminator), targets);
        inst_at(function, terminator)->flags &= (Flags)~FLAG_HAS_UNWIND_TARGET;
    }
}

/* Structured exception handling also catches faults, which `nounwind` says nothing of. */
static bool catches_faults(const Function *function)
{
    const Global *personality = as_global(function->module, function->global->personality);
    Text name = personality ? global_name(function->module, personality) : TEXT("");
    return text_is(name, "__C_specific_handler") || text_starts_with(name, TEXT("_except_handler")) ||
           module_flag(function->module, TEXT("eh-asynch"));
}

bool simplify_invoke(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value invoke = terminator_of(function, block);
    BlockId normal = targets_of(function, invoke).items[0];
    if (call_has(function, invoke, FUNCTION_PLACE, ATTR_NOUNWIND) && !catches_faults(function) &&
        can_edit_edges_from(cfg, block)) {
        remove_unwind_edge(cfg, block, true);
        return true;
    }
    if (is_unreachable_block(function, normal) || !call_has(function, invoke, FUNCTION_PLACE, ATTR_NORETURN) ||
        !can_edit_edges_into(cfg, normal))
        return false;
    remove_phi_edge(function, block, normal);
    set_target(function, invoke, 0, add_unreachable_block(function, block));
    revisit_block(cfg, normal);
    return true;
}

/* Whether nothing but the ends of lifetimes lies between `first` and the terminator. */
static bool does_nothing_from(const Function *function, Value first)
{
    while (intrinsic_of(function, first) == INTRINSIC_LIFETIME_END)
        first = next_inst(function, first);
    return is_terminator_opcode(opcode_of(function, first));
}

static bool unwind_to_caller_instead(CfgSimplifier *cfg, BlockId pad_block)
{
    Function *function = cfg->function;
    uint64_t edge_count = predecessors_of(function, pad_block).count;
    if (!edge_count || !can_spend(cfg, edge_count * edge_count / 8) || !can_edit_edges_from(cfg, pad_block))
        return false;
    for (IdSpan from; (from = predecessors_of(function, pad_block)).count;)
        remove_unwind_edge(cfg, from.items[from.count - 1], false);
    erase_unreached_block(cfg, pad_block);
    return true;
}

static bool is_idle_landing_pad(const Function *function, Value pad, BlockId block)
{
    return opcode_of(function, pad) == OP_LANDINGPAD && block_of(function, pad) == block &&
           does_nothing_from(function, next_inst(function, pad));
}

bool simplify_resume(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value exception = operand(function, terminator_of(function, block), 0);
    if (is_idle_landing_pad(function, exception, block))
        return unwind_to_caller_instead(cfg, block);
    if (opcode_of(function, exception) != OP_PHI || block_of(function, exception) != block ||
        !does_nothing_from(function, first_non_phi(function, block)) || !can_edit_edges_into(cfg, block))
        return false;
    bool changed = false;
    for (uint32_t i = inst_at(function, exception)->operand_count; i-- > 0;) {
        if (opcode_of(function, exception) != OP_PHI || i >= inst_at(function, exception)->operand_count)
            continue;
        BlockId from = phi_blocks(function, exception).items[i];
        if (jump_target(function, from) && is_idle_landing_pad(function, operand(function, exception, i), from))
            changed |= unwind_to_caller_instead(cfg, from);
    }
    return changed;
}

/* The second of two cleanups in a row becomes part of the first. */
static bool merge_cleanups(CfgSimplifier *cfg, BlockId block, BlockId next)
{
    Function *function = cfg->function;
    Value pad = operand(function, terminator_of(function, block), 0), next_pad = block_at(function, next)->first;
    if (single_predecessor(function, next) != block || opcode_of(function, next_pad) != OP_CLEANUPPAD ||
        next_pad == pad || !is_same_instruction(function, pad, next_pad))
        return false;
    replace_and_erase(function, next_pad, pad);
    inst_at(function, terminator_of(function, block))->flags = 0;
    jump_to(cfg, block, next);
    return true;
}

bool simplify_cleanup_return(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value pad = operand(function, terminator_of(function, block), 0);
    BlockId next = single_successor(function, block);
    if (next && merge_cleanups(cfg, block, next))
        return true;
    if (block_of(function, pad) != block || !has_one_use(function, pad) ||
        !does_nothing_from(function, next_inst(function, pad)))
        return false;
    if (!next)
        return unwind_to_caller_instead(cfg, block);
    if (has_phis(function, block) || next == block || !can_edit_edges_into(cfg, block) ||
        !can_edit_edges_into(cfg, next))
        return false;
    for (IdSpan from; (from = predecessors_of(function, block)).count;) {
        BlockId last = from.items[from.count - 1];
        retarget_edges(function, last, block, next);
        copy_phi_edge(function, next, block, last);
    }
    erase_unreached_block(cfg, block);
    return true;
}

bool remove_repeated_handlers(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value dispatch = terminator_of(function, block);
    IdSpan targets = targets_of(function, dispatch);
    uint32_t count = targets.count - ((inst_at(function, dispatch)->flags & FLAG_HAS_UNWIND_TARGET) != 0);
    for (uint32_t later = 1; later < count && later < work_limit(cfg->module, MOST_CANDIDATES); later++)
        for (uint32_t earlier = 0; earlier < later; earlier++) {
            BlockId handler = targets.items[later];
            if (!is_same_instruction(function, first_non_phi(function, targets.items[earlier]),
                                     first_non_phi(function, handler)))
                continue;
            BlockId *kept = (BlockId *)span_copy(cfg->scratch, targets).items;
            memmove(kept + later, kept + later + 1, (targets.count - later - 1) * sizeof *kept);
            remove_phi_edge(function, block, handler);
            set_operands(function, dispatch, operands_of(function, dispatch), (IdSpan){kept, targets.count - 1});
            revisit_block(cfg, handler);
            return true;
        }
    return false;
}

/* The pad, if the block has only that and a jump. */
static Value lone_landing_pad(const Function *function, BlockId block)
{
    Value pad = block_at(function, block)->first;
    return opcode_of(function, pad) == OP_LANDINGPAD && jump_target(function, block) &&
                   next_inst(function, pad) == terminator_of(function, block)
               ? pad
               : NO_VALUE;
}

/* Where one pad dominates the other, any use but these could tell the first exception from the second. */
static bool bring_same_values(const Function *function, BlockId target, Value pad, Value other_pad)
{
    uint32_t shared_uses = 0;
    for_each_phi (phi, function, target) {
        Value value = phi_value_from(function, phi, block_of(function, pad));
        if (phi_value_from(function, phi, block_of(function, other_pad)) != (value == pad ? other_pad : value))
            return false;
        shared_uses += value == pad;
    }
    return use_count(function, pad) == shared_uses && use_count(function, other_pad) == shared_uses;
}

bool merge_landing_pads(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value pad = lone_landing_pad(function, block);
    BlockId target = jump_target(function, block);
    if (!pad || !can_edit_edges_into(cfg, target) || !can_edit_edges_into(cfg, block))
        return false;
    IdSpan siblings = predecessors_of(function, target);
    for (uint32_t i = 0; i < siblings.count && i < work_limit(cfg->module, MOST_CANDIDATES); i++) {
        BlockId sibling = siblings.items[i];
        Value other_pad = sibling == block ? NO_VALUE : lone_landing_pad(function, sibling);
        if (!other_pad || !is_same_instruction(function, pad, other_pad) ||
            !bring_same_values(function, target, pad, other_pad))
            continue;
        merge_instruction_facts(function, other_pad, pad, true);
        for (IdSpan from; (from = predecessors_of(function, block)).count;)
            retarget_edges(function, from.items[from.count - 1], block, sibling);
        erase_unreached_block(cfg, block);
        revisit_block(cfg, sibling);
        return true;
    }
    return false;
}

/* ---- Invokes that never return, such as those of a panic, are cold: one can serve all that share a pad. ---- */

static bool is_mergeable_invoke(const Function *function, Value invoke)
{
    return opcode_of(function, invoke) == OP_INVOKE &&
           is_unreachable_block(function, targets_of(function, invoke).items[0]) &&
           can_merge_instruction(function, invoke);
}

static bool can_merge_invokes(const Function *function, Value a, Value b, BlockId pad_block)
{
    if (!is_same_operation(function, a, b))
        return false;
    for (uint32_t i = 0; i < inst_at(function, a)->operand_count; i++)
        if (operand(function, a, i) != operand(function, b, i) &&
            !(can_vary_operand(function, a, i) && can_vary_operand(function, b, i)))
            return false;
    for_each_phi (phi, function, pad_block)
        if (phi_value_from(function, phi, block_of(function, a)) !=
            phi_value_from(function, phi, block_of(function, b)))
            return false;
    return true;
}

static void merge_invoke_group(CfgSimplifier *cfg, IdSpan invokes)
{
    Function *function = cfg->function;
    Value kept = invokes.items[0];
    BlockId first = block_of(function, kept);
    BlockId shared =
        split_block_before(function, kept, derived_name(cfg->module, block_at(function, first)->name, ".invoke"));
    for (uint32_t i = 0; i < inst_at(function, kept)->operand_count; i++) {
        Value value = operand(function, kept, i);
        bool varies = false;
        for_each (invoke, &invokes)
            varies |= operand(function, *invoke, i) != value;
        if (!varies)
            continue;
        Value phi = add_phi(function, shared, type_of(function, value), NO_STRING);
        for_each (invoke, &invokes)
            add_phi_entry(function, phi, operand(function, *invoke, i),
                          *invoke == kept ? first : block_of(function, *invoke));
        set_operand(function, kept, i, phi);
    }
    revisit_block(cfg, first);
    for (uint32_t i = 1; i < invokes.count; i++) {
        BlockId block = block_of(function, invokes.items[i]);
        merge_instruction_facts(function, kept, invokes.items[i], true);
        revisit_successors(cfg, block);
        revisit_block(cfg, block);
        truncate_to_unreachable(function, invokes.items[i]);
        set_operands(function, terminator_of(function, block), NO_IDS, IDS(shared));
        inst_at(function, terminator_of(function, block))->opcode = OP_BR;
    }
}

bool merge_invokes(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    if (opcode_of(function, first_non_phi(function, block)) != OP_LANDINGPAD)
        return false;
    IdVec candidates = {0}, group = {0};
    IdSpan predecessors = predecessors_of(function, block);
    for_each (from, &predecessors)
        if (candidates.count < work_limit(cfg->module, 4 * MOST_CANDIDATES) &&
            is_mergeable_invoke(function, terminator_of(function, *from)))
            vec_push(cfg->scratch, &candidates, terminator_of(function, *from));
    for (uint32_t first = 0; first + 1 < candidates.count; first++) {
        group.count = 0;
        vec_push(cfg->scratch, &group, candidates.items[first]);
        for (uint32_t i = first + 1; i < candidates.count; i++)
            if (can_merge_invokes(function, candidates.items[first], candidates.items[i], block))
                vec_push(cfg->scratch, &group, candidates.items[i]);
        if (group.count > 1) {
            merge_invoke_group(cfg, SPAN_OF(&group));
            return true;
        }
    }
    return false;
}
