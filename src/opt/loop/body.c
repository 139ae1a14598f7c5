/* Questions about, and changes to, the whole body of the loop being visited. */
#include "analysis/effects.h"
#include "ir/cfg.h"
#include "opt/loop/loop_pass.h"
#include "opt/rewrite.h"

enum { MAX_DEAD_CYCLE = 16, MAX_HOISTED_INSTS = 16 };

Value value_in_first_iteration(const LoopVisit *loop, Value value)
{
    if (!is_defined_in_loop(loop, value))
        return value;
    return is_header_phi(loop, value) ? value_on_entry(loop, value) : NO_VALUE;
}

bool dominates_all_exits(const LoopVisit *loop, BlockId block)
{
    for_each (exiting, &loop->exiting)
        if (!dominates(loop->dominators, block, *exiting))
            return false;
    return true;
}

bool is_used_after_loop(LoopVisit *loop, Value inst)
{
    for_each_use (use, loop->function, inst)
        if (!is_defined_in_loop(loop, user_of(loop->function, use)))
            return true;
    return false;
}

bool has_invariant_operands(const LoopVisit *loop, Value inst)
{
    IdSpan operands = operands_of(loop->function, inst);
    for_each (value, &operands)
        if (is_defined_in_loop(loop, *value))
            return false;
    return true;
}

static bool hoist_within(LoopVisit *loop, Value value, bool *changed, uint32_t *insts_left)
{
    Function *function = loop->function;
    if (!is_defined_in_loop(loop, value))
        return true;
    if (*insts_left == 0 || !is_speculatable(function, value) || memory_access(function, value))
        return false;
    --*insts_left;
    for (uint32_t i = 0; i < inst_at(function, value)->operand_count; i++)
        if (!hoist_within(loop, operand(function, value, i), changed, insts_left))
            return false;
    prepare_to_speculate(function, value);
    move_before(function, value, preheader_end(loop));
    return *changed = true;
}

bool make_invariant(LoopVisit *loop, Value value, bool *changed)
{
    uint32_t insts_left = work_limit(loop->module, MAX_HOISTED_INSTS);
    return hoist_within(loop, value, changed, &insts_left);
}

bool has_no_effects(const LoopVisit *loop)
{
    const Function *function = loop->function;
    for_each (block, &loop->blocks) {
        for_each_inst (inst, function, *block) {
            Opcode opcode = opcode_of(function, inst);
            if (opcode == OP_BR || opcode == OP_SWITCH || (is_removable(function, inst) && opcode != OP_CALL))
                continue;
            Intrinsic intrinsic = intrinsic_of(function, inst);
            bool is_note = intrinsic == INTRINSIC_ASSUME || intrinsic == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL;
            if (!is_note && !(opcode == OP_CALL && is_removable(function, inst) && !may_write_memory(function, inst)))
                return false;
        }
    }
    return true;
}

bool match_exit_branch(const LoopVisit *loop, BlockId block, ExitBranch *exit)
{
    Value branch = terminator_of(loop->function, block), condition = branch_condition(loop->function, branch);
    if (!condition)
        return false;
    IdSpan targets = targets_of(loop->function, branch);
    bool leaves_if = !is_in_loop(loop, targets.items[0]);
    *exit = (ExitBranch){branch, condition, leaves_if, targets.items[leaves_if], targets.items[!leaves_if]};
    return is_in_loop(loop, exit->inside) && !is_in_loop(loop, exit->outside);
}

static uint32_t size_of_call(const Function *function, Value call)
{
    switch (intrinsic_of(function, call)) {
    case INTRINSIC_ANNOTATION:
    case INTRINSIC_ASSUME:
    case INTRINSIC_EXPECT:
    case INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL:
    case INTRINSIC_LIFETIME_START:
    case INTRINSIC_LIFETIME_END: return 0;
    case NOT_INTRINSIC: return 1 + call_arguments(function, call).count;
    default: return 1;
    }
}

uint32_t size_of_inst(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_PHI:
    case OP_TRUNC:
    case OP_BITCAST:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_FREEZE:
    case OP_EXTRACTVALUE:
    case OP_UNREACHABLE: return 0;
    case OP_BR: return inst->operand_count;
    case OP_SWITCH: return inst->operand_count;
    case OP_GEP: return inst->operand_count > 2 && is_local(operand(function, value, inst->operand_count - 2));
    case OP_CALL:
    case OP_INVOKE: return size_of_call(function, value);
    default: return 1;
    }
}

uint32_t size_to_duplicate(const Function *function, IdSpan blocks)
{
    uint64_t size = 0;
    for_each (block, &blocks) {
        for_each_inst (inst, function, *block) {
            if (!is_duplicable(function, inst))
                return NOT_DUPLICABLE;
            size += size_of_inst(function, inst);
        }
    }
    return (uint32_t)min_unsigned(size, NOT_DUPLICABLE - 1);
}

/* Erases a phi and all that uses it, if those are few and nothing else needs them. */
static bool erase_dead_cycle(LoopVisit *loop, Value phi)
{
    Function *function = loop->function;
    Value members[MAX_DEAD_CYCLE] = {phi};
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++) {
        for_each_use (use, function, members[i]) {
            Value user = user_of(function, use);
            if (span_contains((IdSpan){members, count}, user))
                continue;
            if (count == MAX_DEAD_CYCLE || !is_removable(function, user))
                return false;
            members[count++] = user;
        }
    }
    IdVec operands = {0};
    for (uint32_t i = 0; i < count; i++) {
        IdSpan used = operands_of(function, members[i]);
        for_each (value, &used)
            vec_push(loop->arena, &operands, *value);
    }
    while (count > 0)
        erase_inst(function, members[--count]);
    for_each (value, &operands)
        erase_if_dead(function, loop->arena, *value);
    return true;
}

bool erase_dead_loop_code(LoopVisit *loop)
{
    Function *function = loop->function;
    bool changed = false;
    for_each (block, &loop->blocks)
        for_each_inst (inst, function, *block)
            if (use_count(function, inst) == 0 && type_of(function, inst) != VOID_TYPE)
                changed |= erase_if_dead(function, loop->arena, inst);
    for (int sweep = 0, erased = true; sweep < 2 && erased; sweep++) {
        erased = false;
        for_each_phi (phi, function, loop->header)
            erased |= erase_dead_cycle(loop, phi);
        changed |= erased;
    }
    return changed;
}

/* After blocks of a closed loop were copied with loop->cloner: gives the phis of the exit blocks entries for the
 * copies' edges. */
static void add_exit_entries(LoopVisit *loop)
{
    Function *function = loop->function;
    for_each (exit, &loop->exit_blocks) {
        for_each_phi (phi, function, *exit) {
            for (uint32_t i = 0, count = inst_at(function, phi)->operand_count; i < count; i++) {
                BlockId from = phi_blocks(function, phi).items[i], copy = cloned_block(loop->cloner, from);
                if (copy != from && is_in_loop(loop, from))
                    add_phi_entry(function, phi, cloned_value(loop->cloner, operand(function, phi, i)), copy);
            }
        }
    }
}

BlockId clone_loop(LoopVisit *loop, const char *suffix, BlockId entered_from, BlockId after)
{
    cloner_reset(loop->cloner);
    loop->cloner->suffix = suffix;
    clone_blocks(loop->cloner, loop->blocks, after);
    add_exit_entries(loop);
    BlockId header = cloned_block(loop->cloner, loop->header), latch = cloned_block(loop->cloner, loop->latch);
    for_each_phi (phi, loop->function, header)
        set_phi_block(loop->function, phi, phi_blocks(loop->function, phi).items[0] == latch, entered_from);
    return header;
}

void erase_lone_exit_phis(LoopVisit *loop)
{
    Function *function = loop->function;
    for_each (exit, &loop->exit_blocks)
        if (single_predecessor(function, *exit))
            for_each_phi (phi, function, *exit)
                replace_and_erase(function, phi, operand(function, phi, 0));
}

void redeclare_scopes(const LoopVisit *loop, Builder *builder)
{
    Function *function = loop->function;
    for_each (block, &loop->blocks)
        for_each_inst (inst, function, *block)
            if (intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL)
                build(builder, *inst_at(function, inst), operands_of(function, inst), NO_IDS);
}

void erase_loop(LoopVisit *loop)
{
    Function *function = loop->function;
    for_each (exit, &loop->exit_blocks)
        for_each_phi (phi, function, *exit)
            for (uint32_t i = inst_at(function, phi)->operand_count; i-- > 0;)
                if (is_in_loop(loop, phi_blocks(function, phi).items[i]))
                    remove_phi_entry(function, phi, i);
    for (uint32_t i = loop->blocks.count; i-- > 0;)
        erase_block(function, loop->blocks.items[i]);
}
