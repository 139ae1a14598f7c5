/* Paths that end in undefined behaviour, or never go on, are cut where that first becomes certain. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

enum { MOST_STEPS_TO_USE = 12 };

static bool cut_at(CfgSimplifier *cfg, Value inst)
{
    if (opcode_of(cfg->function, inst) == OP_UNREACHABLE || !can_edit_edges_from(cfg, block_of(cfg->function, inst)))
        return false;
    truncate_to_unreachable(cfg->function, inst);
    return true;
}

/* The call itself if it is undefined, what follows it if it never returns, and otherwise NO_VALUE. */
static Value end_of_execution(const Function *function, Value call)
{
    const Module *module = function->module;
    const Global *callee = as_global(module, callee_of(function, call));
    Intrinsic intrinsic = callee ? callee->intrinsic : NOT_INTRINSIC;
    if (!callee && is_invalid_address(function, callee_of(function, call)))
        return call;
    if (intrinsic == INTRINSIC_ASSUME)
        return operand(function, call, 0) == FALSE_VALUE || is_undef_or_poison(module, operand(function, call, 0))
                   ? call
                   : NO_VALUE;
    if (intrinsic == INTRINSIC_LIFETIME_START || intrinsic == INTRINSIC_LIFETIME_END ||
        inst_at(function, call)->tail_kind == TAIL_MUST)
        return NO_VALUE;
    bool never_returns = intrinsic == INTRINSIC_EXPERIMENTAL_GUARD
                             ? operand(function, call, 0) == FALSE_VALUE
                             : call_has(function, call, FUNCTION_PLACE, ATTR_NORETURN);
    return never_returns ? inst_at(function, call)->next : NO_VALUE;
}

bool cut_at_undefined_behaviour(CfgSimplifier *cfg)
{
    Function *function = cfg->function;
    bool changed = false;
    /* By id, which is quicker than following the lists. */
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++) {
        const Inst *described = &function->insts[inst];
        Value end = NO_VALUE;
        if (described->opcode == OP_STORE && is_constant(operand(function, inst, 1)))
            end = !(described->flags & FLAG_VOLATILE) && is_invalid_address(function, operand(function, inst, 1))
                      ? inst
                      : NO_VALUE;
        else if (described->opcode == OP_CALL || described->opcode == OP_INVOKE)
            end = end_of_execution(function, inst);
        changed |= end && described->block && cut_at(cfg, end);
    }
    return changed;
}

/* ---- Edges that are never taken ---- */

static void remove_edges(CfgSimplifier *cfg, BlockId from, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, from), condition = branch_condition(function, terminator);
    revisit_block(cfg, from);
    revisit_block(cfg, block);
    if (opcode_of(function, terminator) == OP_SWITCH) {
        Cases cases = read_cases(function, cfg->scratch, terminator);
        BlockId nowhere = is_unreachable_block(function, block) ? block : add_unreachable_block(function, from);
        if (cases.otherwise.target == block)
            cases.otherwise.target = nowhere;
        for_each (item, &cases.list)
            if (item->target == block)
                *item = (Case){item->constant, cases.otherwise.target, 0};
        replace_cases(cfg, from, &cases);
        revisit_block(cfg, nowhere);
        return;
    }
    IdSpan targets = targets_of(function, terminator);
    BlockId other = condition ? targets.items[targets.items[0] == block] : block;
    if (other == block) {
        set_terminator(function, cfg->scratch, from, OP_UNREACHABLE, NO_IDS, NO_IDS);
        return;
    }
    /* What the branch told about its operands is kept. */
    if (opcode_of(function, condition) == OP_ICMP) {
        Builder builder = plain_builder(function, terminator);
        if (targets.items[0] == block)
            condition = build_compare(&builder, inverse_predicate(inst_at(function, condition)->predicate),
                                      operand(function, condition, 0), operand(function, condition, 1));
        build_intrinsic(&builder, INTRINSIC_ASSUME, VOID_TYPE, IDS(condition));
    }
    jump_to(cfg, from, other);
}

static bool is_plain_branch(const Function *function, BlockId block)
{
    Opcode opcode = opcode_of(function, terminator_of(function, block));
    return opcode == OP_BR || opcode == OP_SWITCH;
}

/* Whether `inst` is undefined if its operand is `constant`: zero, null, undef or poison. */
static bool rejects_operand(const Function *function, Value inst, uint32_t index, Value constant)
{
    const Module *module = function->module;
    const Inst *described = inst_at(function, inst);
    bool is_undefined = is_undef_or_poison(module, constant);
    switch (described->opcode) {
    case OP_LOAD:
    case OP_STORE:
        return index == (described->opcode == OP_STORE) && !(described->flags & FLAG_VOLATILE) &&
               is_invalid_address(function, constant);
    case OP_RET:
        return list_has(module, function->global->attributes, RESULT_PLACE, ATTR_NOUNDEF) &&
               (is_undefined || list_has(module, function->global->attributes, RESULT_PLACE, ATTR_NONNULL));
    case OP_CALL:
    case OP_INVOKE:
        if (index == described->operand_count - 1)
            return is_invalid_address(function, constant);
        if (index >= call_arguments(function, inst).count)
            return false;
        return intrinsic_of(function, inst) == INTRINSIC_ASSUME ||
               (call_has(function, inst, (AttributePlace)index, ATTR_DEREFERENCEABLE) &&
                is_invalid_address(function, constant)) ||
               (call_has(function, inst, (AttributePlace)index, ATTR_NOUNDEF) &&
                (is_undefined || call_has(function, inst, (AttributePlace)index, ATTR_NONNULL)));
    default: return index == 1 && opcode_has(described->opcode, TRAIT_DIVISION);
    }
}

static bool is_sure_to_reject(const Function *function, Value phi, Value constant)
{
    /* An inbounds offset from null is null or poison. */
    Value offset = NO_VALUE, inst = first_non_phi(function, block_of(function, phi));
    for (uint32_t steps = work_limit(function->module, MOST_STEPS_TO_USE); inst && steps > 0; steps--) {
        IdSpan operands = operands_of(function, inst);
        for (uint32_t i = 0; i < operands.count && i < MOST_STEPS_TO_USE; i++)
            if ((operands.items[i] == phi || operands.items[i] == offset) &&
                rejects_operand(function, inst, i, constant))
                return true;
        if (opcode_of(function, inst) == OP_GEP && (operands.items[0] == phi || operands.items[0] == offset) &&
            (inst_at(function, inst)->flags & FLAG_INBOUNDS) && is_invalid_address(function, constant))
            offset = inst;
        if (!always_continues(function, inst))
            break;
        inst = next_inst(function, inst);
    }
    return false;
}

bool remove_edges_into_undefined_behaviour(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    for_each_phi (phi, function, block) {
        Value harmless = NO_VALUE;
        IdSpan values = operands_of(function, phi);
        for (uint32_t i = 0; i < values.count; i++) {
            Value value = values.items[i];
            if (!is_constant(value) || value == harmless ||
                !(is_zero(cfg->module, value) || is_undef_or_poison(cfg->module, value)))
                continue;
            BlockId from = phi_blocks(function, phi).items[i];
            if (!is_sure_to_reject(function, phi, value)) {
                harmless = value;
            } else if (is_plain_branch(function, from) && can_edit_edges_from(cfg, from)) {
                remove_edges(cfg, from, block);
                return true;
            }
        }
    }
    return false;
}

/* ---- `unreachable` ---- */

static bool erase_doomed_instructions(Function *function, BlockId block)
{
    bool changed = false;
    for (Value inst; (inst = previous_inst(function, terminator_of(function, block))); changed = true) {
        const Inst *described = inst_at(function, inst);
        bool is_volatile = described->opcode != OP_ALLOCA && (described->flags & FLAG_VOLATILE);
        if (opcode_has(described->opcode, TRAIT_PAD) || is_volatile || !always_continues(function, inst))
            break;
        if (use_count(function, inst))
            replace_all_uses(function, inst, poison_constant(function->module, described->type));
        erase_inst(function, inst);
    }
    return changed;
}

bool simplify_unreachable(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    bool changed = erase_doomed_instructions(function, block);
    Value first = first_non_phi(function, block);
    Opcode opcode = opcode_of(function, first);
    bool is_bare_pad = (opcode == OP_LANDINGPAD || opcode == OP_CLEANUPPAD) &&
                       next_inst(function, first) == terminator_of(function, block);
    if ((opcode != OP_UNREACHABLE && !is_bare_pad) || !can_edit_edges_into(cfg, block))
        return changed;

    IdSpan predecessors = span_copy(cfg->scratch, predecessors_of(function, block));
    Map done = {0};
    for (uint32_t i = predecessors.count; i-- > 0;) {
        BlockId from = predecessors.items[i];
        if ((*map_slot(cfg->scratch, &done, from))++ || !can_edit_edges_from(cfg, from))
            continue;
        Value terminator = terminator_of(function, from);
        if (is_bare_pad)
            remove_unwind_edge(cfg, from, opcode_of(function, terminator) != OP_CATCHSWITCH);
        else if (is_plain_branch(function, from) &&
                 (opcode_of(function, terminator) == OP_BR || targets_of(function, terminator).items[0] != block))
            remove_edges(cfg, from, block);
        else
            continue;
        changed = true;
    }
    if (block != function->entry && predecessors_of(function, block).count == 0) {
        erase_block(function, block);
        return true;
    }
    return changed;
}
