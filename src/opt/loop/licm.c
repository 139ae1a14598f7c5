/* licm: hoists what does not vary to the preheader, and sinks what only later code needs to the exits.
 *
 * A loop handles its own blocks only: what left an inner loop is in that loop's preheader or exits by then. A read
 * stays unless each of the loop's writers is shown to miss it. The writer that stopped the last read is asked first. */
#include "opt/loop/licm.h"
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "opt/rewrite.h"
#include "opt/simplify/simplify.h"

enum { BASE_ALIAS_QUERIES = 256, ALIAS_QUERIES_PER_ACCESS = 8, MAX_SUNK_COPIES = 4, MAX_SUNK_INSTS = 128 };

/* ---- What the loop does ---- */

static void list_accesses(Motion *motion)
{
    LoopVisit *loop = motion->loop;
    const Function *function = loop->function;
    for_each (block, &loop->blocks) {
        for_each_inst (inst, function, *block) {
            Opcode opcode = opcode_of(function, inst);
            if (opcode_has(opcode, TRAIT_PURE) || opcode == OP_PHI || opcode == OP_BR)
                continue;
            Access access = memory_access(function, inst);
            if (access)
                vec_push(loop->arena, &motion->accesses, inst);
            if (access & ACCESS_WRITE)
                vec_push(loop->arena, &motion->writers, inst);
            motion->may_leave = motion->may_leave || may_leave_function(function, inst);
        }
    }
    motion->may_speculate = pass_setting(loop->pass, "allowspeculation", 1);
    motion->queries_left =
        work_limit(loop->module, BASE_ALIAS_QUERIES + ALIAS_QUERIES_PER_ACCESS * motion->accesses.count);
}

static bool may_leave_at_once(const LoopVisit *loop, BlockId block)
{
    const Function *function = loop->function;
    ExitBranch exit;
    if (!match_exit_branch(loop, block, &exit))
        return true;
    if (opcode_of(function, exit.condition) != OP_ICMP)
        return exit.condition != (exit.leaves_if ? FALSE_VALUE : TRUE_VALUE);
    Value left = value_in_first_iteration(loop, operand(function, exit.condition, 0));
    Value right = value_in_first_iteration(loop, operand(function, exit.condition, 1));
    Predicate predicate = inst_at(function, exit.condition)->predicate;
    return !left || !right ||
           known_comparison(anywhere_in(function), predicate, left, right) != truth_from(!exit.leaves_if);
}

/* The first instruction, in the order of the loop's blocks, that the first iteration may not get past. */
static Value find_last_sure(const LoopVisit *loop)
{
    const Function *function = loop->function;
    uint32_t next_exiting = 0;
    Value last = NO_VALUE;
    for_each (block, &loop->blocks) {
        bool may_stall = is_loop_header(loop->forest, *block) && *block != loop->header
                             ? !loop_is_finite(loop->evolution, loop_of(loop->forest, *block))
                             : loop->forest->has_irreducible_cycle && predecessors_of(function, *block).count > 1;
        if (may_stall && last)
            break;
        bool is_own = loop_of(loop->forest, *block) == loop->id;
        for_each_inst (inst, function, *block)
            if (!opcode_has(opcode_of(function, inst), TRAIT_PURE) && !always_continues(function, inst))
                return is_own && dominates_latch(loop, *block) ? inst : last;
        if (is_own && dominates_latch(loop, *block))
            last = terminator_of(function, *block);
        if (next_exiting < loop->exiting.count && loop->exiting.items[next_exiting] == *block) {
            next_exiting++;
            if (may_leave_at_once(loop, *block))
                break;
        }
    }
    return last;
}

bool is_sure_to_run(Motion *motion, Value inst)
{
    LoopVisit *loop = motion->loop;
    if (!motion->last_sure)
        motion->last_sure = find_last_sure(loop);
    BlockId block = block_of(loop->function, inst), last = block_of(loop->function, motion->last_sure);
    if (block == last)
        return inst == motion->last_sure || comes_before(loop->function, inst, motion->last_sure);
    return dominates(loop->dominators, block, last);
}

static bool reads_what_loop_writes(Motion *motion, Value reader)
{
    const Function *function = motion->loop->function;
    if (motion->writers.count == 0 || attachment_of(function, reader, ATTACH_INVARIANT_LOAD))
        return false;
    if (opcode_of(function, reader) == OP_LOAD &&
        is_constant_memory(motion->aliases, accessed_location(function, reader)))
        return false;
    for_each (writer, &motion->writers) {
        if (!may_ask_aliases(motion) || may_modify_input_of(motion->aliases, *writer, reader)) {
            SWAP(*writer, motion->writers.items[0]);
            return true;
        }
    }
    return false;
}

/* Whether it gives the same result, and does the same, anywhere in or around the loop that has its operands. */
static bool is_movable(Motion *motion, Value inst)
{
    const Function *function = motion->loop->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode_has(opcode, TRAIT_PURE))
        return opcode != OP_AS_METADATA;
    if (opcode != OP_LOAD &&
        (opcode != OP_CALL || !always_continues(function, inst) || !is_duplicable(function, inst) ||
         signature_of(function, inst)->bundle_count != 0 || !is_removable(function, inst)))
        return false;
    /* A coroutine may go on in another thread, where even a call that reads nothing gives another result. */
    if (opcode == OP_CALL && has_function_attribute(function->module, function->global, ATTR_PRESPLITCOROUTINE))
        return false;
    Access access = memory_access(function, inst);
    return access == NO_ACCESS || (access == ACCESS_READ && !reads_what_loop_writes(motion, inst));
}

/* ---- Hoisting ---- */

static bool hoist(Motion *motion, Value inst)
{
    LoopVisit *loop = motion->loop;
    Function *function = loop->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_PHI || opcode == OP_STORE || is_terminator_opcode(opcode))
        return false;
    bool is_plain = opcode_has(opcode, TRAIT_PURE) && !opcode_has(opcode, TRAIT_DIVISION);
    bool is_sure = (!is_plain || !motion->may_speculate) && is_sure_to_run(motion, inst);
    if ((!is_sure && !(motion->may_speculate && is_speculatable(function, inst))) || !is_movable(motion, inst))
        return false;
    if (!is_sure || function->locations) {
        AttachmentsId attachments = attachments_of(function, inst);
        SignatureId signature = inst_at(function, inst)->detail;
        prepare_to_speculate(function, inst);
        if (is_sure) { /* It loses only its line. */
            set_attachments(function, inst, attachments);
            inst_at(function, inst)->detail = signature;
        }
    }
    move_before(function, inst, preheader_end(loop));
    return true;
}

/* (x op a) op b, with a and b invariant, is x op (a op b). */
static bool hoist_by_regrouping(LoopVisit *loop, Value inst)
{
    Function *function = loop->function;
    Inst outer = *inst_at(function, inst);
    uint32_t side = is_defined_in_loop(loop, operand(function, inst, 1));
    Value inner = operand(function, inst, side), b = operand(function, inst, !side);
    if (opcode_of(function, inner) != outer.opcode || !has_one_use(function, inner) || is_defined_in_loop(loop, b) ||
        loop_of(loop->forest, block_of(function, inner)) != loop->id)
        return false;
    uint32_t inner_side = is_defined_in_loop(loop, operand(function, inner, 1));
    Value x = operand(function, inner, inner_side), a = operand(function, inner, !inner_side);
    Flags flags = outer.flags & inst_at(function, inner)->flags;
    /* Scalar evolution needs nsw more than the loop needs one addition less. */
    if (is_defined_in_loop(loop, a) || ((outer.flags | inst_at(function, inner)->flags) & FLAG_NSW))
        return false;
    flags &= outer.opcode == OP_MUL ? 0 : FLAG_NUW | FLAG_DISJOINT;
    Builder builder = pass_builder(loop->pass, preheader_end(loop));
    Value both = build_binary(&builder, outer.opcode, flags, a, b);
    set_operand(function, inst, 0, x);
    set_operand(function, inst, 1, both);
    inst_at(function, inst)->flags = flags;
    erase_inst(function, inner);
    return true;
}

static bool hoist_all(Motion *motion)
{
    LoopVisit *loop = motion->loop;
    Function *function = loop->function;
    bool changed = false;
    for_each (block, &loop->blocks) {
        if (loop_of(loop->forest, *block) != loop->id)
            continue;
        for_each_inst_safe (inst, function, *block) {
            if (!has_invariant_operands(loop, inst)) {
                changed |= opcode_has(opcode_of(function, inst), TRAIT_ASSOCIATIVE) && hoist_by_regrouping(loop, inst);
            } else if (hoist(motion, inst)) {
                changed = true;
                Value simpler = simplify_to_existing(loop->pass, inst);
                if (simpler)
                    replace_and_erase(function, inst, simpler);
            }
        }
    }
    return changed;
}

/* ---- Sinking ---- */

static bool is_used_only_after_loop(const LoopVisit *loop, Value inst)
{
    for_each_use (use, loop->function, inst)
        if (is_defined_in_loop(loop, user_of(loop->function, use)))
            return false;
    return true;
}

/* Lists the users if all are phis in exit blocks that give nothing but this value. */
static bool list_exit_phis(LoopVisit *loop, Value inst, IdVec *phis)
{
    Function *function = loop->function;
    for_each_use (use, function, inst) {
        Value phi = user_of(function, use);
        if (span_contains(SPAN_OF(phis), phi))
            continue;
        if (opcode_of(function, phi) != OP_PHI || phis->count == MAX_SUNK_COPIES ||
            !first_insertion_point(function, block_of(function, phi)))
            return false;
        for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
            if (operand(function, phi, i) != inst || !is_in_loop(loop, phi_blocks(function, phi).items[i]))
                return false;
        vec_push(loop->arena, phis, phi);
    }
    return true;
}

static bool sink(Motion *motion, Value inst)
{
    LoopVisit *loop = motion->loop;
    Function *function = loop->function;
    /* Inside a funclet, a call would need a bundle. */
    if ((is_call(function, inst) && function->global->personality) || !is_movable(motion, inst))
        return false;
    bool changed = close_instruction(loop, inst);
    IdVec phis = {0};
    if (!list_exit_phis(loop, inst, &phis))
        return changed;
    for_each (phi, &phis) {
        Builder builder = plain_builder(function, first_insertion_point(function, block_of(function, *phi)));
        builder.location = is_call(function, inst) ? location_of(function, inst) : NO_METADATA;
        Value copy = build(&builder, *inst_at(function, inst), operands_of(function, inst), NO_IDS);
        set_attachments(function, copy, attachments_of(function, inst));
        set_name(function, copy, derived_name(loop->module, name_of(function, inst), ".le"));
        replace_and_erase(function, *phi, copy);
    }
    erase_inst(function, inst);
    return true;
}

static bool sink_all(Motion *motion)
{
    LoopVisit *loop = motion->loop;
    Function *function = loop->function;
    bool changed = false;
    uint32_t tries_left = work_limit(loop->module, MAX_SUNK_INSTS);
    for (uint32_t i = loop->blocks.count; i-- > 0;) {
        if (loop_of(loop->forest, loop->blocks.items[i]) != loop->id)
            continue;
        for_each_inst_reverse (inst, function, loop->blocks.items[i]) {
            if (use_count(function, inst) != 0) {
                if (tries_left != 0 && opcode_of(function, inst) != OP_PHI && is_used_only_after_loop(loop, inst)) {
                    tries_left--;
                    changed |= sink(motion, inst);
                }
            } else if (is_removable(function, inst) && !may_write_memory(function, inst)) {
                erase_inst(function, inst);
                changed = true;
            }
        }
    }
    return changed;
}

static LoopChange move_invariants(LoopVisit *loop)
{
    Motion motion = {.loop = loop, .aliases = aliases_within(loop, loop->state)};
    list_accesses(&motion);
    bool changed = sink_all(&motion);
    changed |= hoist_all(&motion);
    if (promote_memory(&motion)) {
        changed = true;
        motion = (Motion){.loop = loop, .aliases = motion.aliases};
        list_accesses(&motion);
        hoist_all(&motion);
    }
    return changed ? LOOP_EDITED : LOOP_UNCHANGED;
}

bool run_licm(Pass *pass)
{
    AliasAnalysis aliases = start_loop_alias_analysis(pass);
    return visit_loops(pass, ALL_LOOPS, move_invariants, &aliases);
}
