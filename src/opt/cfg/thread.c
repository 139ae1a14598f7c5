/* The copy is simplified as it is made. Values that are used beyond the block get phis from the SSA updater. */
#include "opt/cfg/thread.h"
#include "analysis/effects.h"
#include "opt/cfg/terminators.h"
#include "opt/rewrite.h"
#include "opt/simplify/simplify.h"

enum { BASE_WALK = 4096, WALK_PER_INSTRUCTION = 4, CALL_COST = 4, MOST_PHIS_TO_COPY = 76, MOST_FREE_INSTRUCTIONS = 16 };

static Value simplify_copy(void *pass, Value inst)
{
    return simplify_to_existing(pass, inst);
}

Threader start_threader(Pass *pass)
{
    Function *function = pass->function;
    return (Threader){
        .pass = pass,
        .cloner = {.to = function,
                   .from = function,
                   .scratch = pass->scratch,
                   .suffix = "",
                   .simplify = simplify_copy,
                   .simplify_state = pass},
        .most_walked = BASE_WALK + (uint64_t)WALK_PER_INSTRUCTION * function->inst_count,
        .updater = {.function = function, .scratch = pass->scratch},
    };
}

bool is_free_instruction(const Function *function, Value inst)
{
    IdSpan operands = operands_of(function, inst);
    switch (opcode_of(function, inst)) {
    case OP_FREEZE:
    case OP_BITCAST:
    case OP_TRUNC:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_EXTRACTVALUE: return true;
    case OP_ZEXT: return type_of(function, inst) == I64_TYPE && type_of(function, operands.items[0]) == I32_TYPE;
    case OP_GEP:
        while (operands.count > 1 && is_constant(operands.items[operands.count - 1]))
            operands.count--;
        return operands.count == 1;
    default: return false;
    }
}

static uint32_t cost_of_instruction(const Function *function, Value inst)
{
    if (opcode_of(function, inst) != OP_CALL)
        return !is_free_instruction(function, inst);
    Intrinsic intrinsic = intrinsic_of(function, inst);
    if (is_lifetime_marker(function, inst) || intrinsic == INTRINSIC_ASSUME ||
        intrinsic == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL)
        return 0;
    return intrinsic ? CALL_COST / 2 : CALL_COST;
}

/* A copy would have to tell that value from the one that it computes itself. */
static bool is_carried_round_loop(const Function *function, Value phi)
{
    IdSpan values = operands_of(function, phi);
    for_each (value, &values)
        if (block_of(function, *value) == block_of(function, phi))
            return true;
    return false;
}

uint32_t cost_of_copy(const Function *function, BlockId block, uint32_t limit)
{
    uint32_t cost = 0, phi_count = 0, count = 0;
    for_each_inst (inst, function, block) {
        Opcode opcode = opcode_of(function, inst);
        if (is_terminator_opcode(opcode))
            return opcode <= OP_UNREACHABLE ? cost : CANNOT_COPY;
        if (opcode == OP_PHI) {
            if (++phi_count > MOST_PHIS_TO_COPY || is_carried_round_loop(function, inst))
                break;
            continue;
        }
        cost += cost_of_instruction(function, inst);
        if (cost > limit || ++count > limit + MOST_FREE_INSTRUCTIONS || opcode_has(opcode, TRAIT_PAD) ||
            !is_duplicable(function, inst))
            break;
    }
    return CANNOT_COPY;
}

Value tested_phi(const Function *function, BlockId block)
{
    Value value = branch_subject(function, terminator_of(function, block));
    if (is_compare_opcode(opcode_of(function, value)) && is_constant(operand(function, value, 1)))
        value = operand(function, value, 0);
    return opcode_of(function, value) == OP_PHI && block_of(function, value) == block ? value : NO_VALUE;
}

BlockId target_for_entry(Pass *pass, BlockId block, Value phi, Value value)
{
    Function *function = pass->function;
    Value terminator = terminator_of(function, block), subject = branch_subject(function, terminator);
    if (subject != phi && is_constant(value))
        value = simplify_operation(pass, *inst_at(function, subject), IDS(value, operand(function, subject, 1)));
    return target_for(function, terminator, value);
}

bool can_redirect_from(const Function *function, BlockId from)
{
    Opcode opcode = opcode_of(function, terminator_of(function, from));
    return opcode == OP_BR || opcode == OP_SWITCH || opcode == OP_INVOKE;
}

static void map_phis_to_edge(Threader *threader, BlockId block, BlockId from)
{
    Function *function = threader->pass->function;
    uint32_t index = 0;
    for_each_phi (phi, function, block) {
        index = phi_index(function, phi, from, index);
        map_value(&threader->cloner, phi, operand(function, phi, index));
    }
}

static bool is_used_beyond_block(Function *function, Value inst)
{
    for_each_use (use, function, inst)
        if (block_of_use(function, use) != block_of(function, inst))
            return true;
    return false;
}

static void join_values(Threader *threader, BlockId block, BlockId copy)
{
    Function *function = threader->pass->function;
    for_each_inst (inst, function, block) {
        if (!is_used_beyond_block(function, inst))
            continue;
        ssa_start(&threader->updater, type_of(function, inst), name_of(function, inst));
        ssa_define(&threader->updater, block, inst);
        ssa_define(&threader->updater, copy, cloned_value(&threader->cloner, inst));
        ssa_rewrite_uses(&threader->updater, inst);
    }
}

static void erase_dead_instructions(Function *function, BlockId block)
{
    for_each_inst_reverse (inst, function, block)
        if (!is_terminator_opcode(opcode_of(function, inst)) && is_trivially_dead(function, inst))
            erase_inst(function, inst);
}

BlockId thread_edges(Threader *threader, IdSpan predecessors, BlockId block, BlockId target)
{
    Function *function = threader->pass->function;
    Cloner *cloner = &threader->cloner;
    /* The edges' own block becomes the copy, and has the phis that tell them apart. */
    StringId name = derived_name(function->module, block_at(function, block)->name, ".thread");
    BlockId copy = split_predecessors(function, threader->pass->scratch, block, predecessors, name);
    Value jump = terminator_of(function, copy), terminator = terminator_of(function, block);

    cloner_reset(cloner);
    renew_declared_scopes(cloner, IDS(block));
    map_phis_to_edge(threader, block, copy);
    for (Value inst = first_non_phi(function, block); inst != terminator; inst = next_inst(function, inst))
        clone_inst(cloner, inst, copy, jump);
    remove_phi_edge(function, copy, block);

    if (target) {
        set_target(function, jump, 0, target);
        set_location(function, jump, location_of(function, terminator));
        set_attachment(function, jump, ATTACH_LOOP, attachment_of(function, terminator, ATTACH_LOOP));
    } else {
        clone_inst(cloner, terminator, copy, NO_VALUE);
        erase_inst(function, jump);
    }
    for (uint32_t i = 0; i < successors_of(function, copy).count; i++)
        clone_phi_edge(&threader->cloner, successors_of(function, copy).items[i], block, copy);
    join_values(threader, block, copy);
    erase_dead_instructions(function, copy);
    return copy;
}
