/* Sizes of a loop as it is, and as it would be with its counters replaced by constants. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "ir/branch_weights.h"
#include "ir/cfg.h"
#include "ir/fold.h"
#include "opt/loop/unroll/estimates.h"
#include "opt/simplify/simplify.h"

enum { MAX_FOLDED_OPERANDS = 6 };

/* Copies in a row are met by the same threads as the iterations were, so convergence is no bar in itself. A token is,
 * if it would need a phi or if it counts the iterations. */
static bool can_repeat(LoopVisit *loop, Value inst, LoopBody *body)
{
    const Function *function = loop->function;
    if (is_duplicable(function, inst))
        return true;
    if (type_of(function, inst) == TOKEN_TYPE && is_used_after_loop(loop, inst))
        return false;
    if (!is_call(function, inst))
        return type_of(function, inst) == TOKEN_TYPE;
    body->is_convergent |= call_has(function, inst, FUNCTION_PLACE, ATTR_CONVERGENT);
    return opcode_of(function, inst) != OP_CALLBR && !call_has(function, inst, FUNCTION_PLACE, ATTR_NODUPLICATE) &&
           intrinsic_of(function, inst) != INTRINSIC_EXPERIMENTAL_CONVERGENCE_LOOP;
}

LoopBody measure_body(LoopVisit *loop, uint32_t size_limit)
{
    const Function *function = loop->function;
    LoopBody body = {0};
    for_each (block, &loop->blocks) {
        for_each_inst (inst, function, *block) {
            body.size += size_of_inst(function, inst);
            body.has_calls |= is_call(function, inst) && !intrinsic_of(function, inst);
            if (body.size > size_limit || block_at(function, *block)->address_label || !can_repeat(loop, inst, &body))
                return (LoopBody){.size = NOT_DUPLICABLE};
        }
    }
    body.size = (uint32_t)max_unsigned(body.size, BACKEDGE_SIZE + 1);
    return body;
}

/* What the value is a constant distance from. NO_VALUE for a number. */
static Value without_offset(const Function *function, Value value)
{
    if (opcode_of(function, value) == OP_ADD && is_constant(operand(function, value, 1)))
        return operand(function, value, 0);
    if (is_pointer_type(function->module, type_of(function, value)))
        return strip_constant_offsets(function, value).base;
    return is_constant(value) ? NO_VALUE : value;
}

static bool is_near_a_start(const LoopVisit *loop, Value bound)
{
    if (is_defined_in_loop(loop, bound))
        return false;
    Value base = without_offset(loop->function, bound);
    for_each_phi (phi, loop->function, loop->header)
        if (without_offset(loop->function, value_on_entry(loop, phi)) == base)
            return true;
    return false;
}

bool may_have_constant_trips(const LoopVisit *loop)
{
    const Function *function = loop->function;
    for_each (block, &loop->exiting) {
        ExitBranch exit;
        if (!dominates_latch(loop, *block) || !match_exit_branch(loop, *block, &exit))
            continue;
        if (opcode_of(function, exit.condition) != OP_ICMP ||
            is_near_a_start(loop, operand(function, exit.condition, 1)) ||
            is_near_a_start(loop, operand(function, exit.condition, 0)))
            return true;
    }
    return false;
}

uint32_t profiled_trips(const LoopVisit *loop)
{
    ExitBranch exit;
    double weights[2];
    if (!find_attachment(loop->module, loop->function->global->attachments, ATTACH_PROF) ||
        !match_exit_branch(loop, loop->latch, &exit) || !read_branch_weights(loop->function, exit.branch, weights, 2) ||
        weights[!exit.leaves_if] == 0)
        return 0;
    double trips = weights[exit.leaves_if] / weights[!exit.leaves_if] + 1.5;
    return trips < UINT32_MAX ? (uint32_t)trips : UINT32_MAX;
}

/* ---- A dry run of full unrolling ----
 *
 * The cloner's table serves as the state of one iteration: it maps a value to what that folds to. */

static Value constant_for(const LoopVisit *loop, Value value)
{
    value = cloned_value(loop->cloner, value);
    return is_constant(value) ? value : NO_VALUE;
}

/* A constant or another value if the instruction folds in this iteration, and otherwise NO_VALUE. */
static Value fold_with_constants(LoopVisit *loop, Value inst)
{
    const Function *function = loop->function;
    IdSpan operands = operands_of(function, inst);
    Opcode opcode = opcode_of(function, inst);
    if (operands.count > MAX_FOLDED_OPERANDS ||
        !(opcode_has(opcode, TRAIT_PURE) || opcode == OP_LOAD || intrinsic_of(function, inst)))
        return NO_VALUE;
    Value known[MAX_FOLDED_OPERANDS];
    bool has_news = false, are_all_constant = true;
    for (uint32_t i = 0; i < operands.count; i++) {
        known[i] = cloned_value(loop->cloner, operands.items[i]);
        has_news |= known[i] != operands.items[i];
        are_all_constant &= is_constant(known[i]);
    }
    if (!has_news)
        return NO_VALUE;
    if (are_all_constant)
        return fold_instruction(function, loop->arena, inst, (IdSpan){known, operands.count});
    return opcode == OP_LOAD
               ? NO_VALUE
               : simplify_operation(loop->pass, *inst_at(function, inst), (IdSpan){known, operands.count});
}

static Value common_constant(const LoopVisit *loop, Value phi, const Map *live_edges)
{
    const Function *function = loop->function;
    Value common = NO_VALUE;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++) {
        if (!map_get(live_edges, key_pair(phi_blocks(function, phi).items[i], block_of(function, phi))))
            continue;
        Value value = constant_for(loop, operand(function, phi, i));
        if (!value || (common && value != common))
            return NO_VALUE;
        common = value;
    }
    return common;
}

static void run_terminator(LoopVisit *loop, BlockId block, Map *live_edges, FoldedSize *size)
{
    const Function *function = loop->function;
    Value terminator = terminator_of(function, block);
    bool has_condition = opcode_of(function, terminator) == OP_SWITCH || branch_condition(function, terminator);
    BlockId taken =
        has_condition ? taken_target(function, terminator, cloned_value(loop->cloner, operand(function, terminator, 0)))
                      : NO_BLOCK;
    size->executed += size_of_inst(function, terminator);
    size->remaining += taken ? 0 : size_of_inst(function, terminator);
    IdSpan targets = targets_of(function, terminator);
    for_each (target, &targets) {
        if (!taken || *target == taken) {
            map_put(loop->arena, live_edges, key_pair(block, *target), true);
            map_put(loop->arena, live_edges, key_pair(NO_BLOCK, *target), true);
        }
    }
}

static void run_block(LoopVisit *loop, BlockId block, Map *live_edges, FoldedSize *size)
{
    const Function *function = loop->function;
    for_each_inst (inst, function, block) {
        if (inst == terminator_of(function, block))
            break;
        Value folded = opcode_of(function, inst) != OP_PHI ? fold_with_constants(loop, inst)
                       : block == loop->header             ? NO_VALUE
                                                           : common_constant(loop, inst, live_edges);
        if (folded)
            map_value(loop->cloner, inst, folded);
        size->executed += size_of_inst(function, inst);
        size->remaining += folded ? 0 : size_of_inst(function, inst);
    }
    run_terminator(loop, block, live_edges, size);
}

static void start_iteration(LoopVisit *loop, bool is_first, IdVec *carried)
{
    carried->count = 0;
    for_each_phi (phi, loop->function, loop->header)
        vec_push(loop->arena, carried,
                 constant_for(loop, is_first ? value_on_entry(loop, phi) : value_on_backedge(loop, phi)));
    cloner_reset(loop->cloner);
    const Value *constant = carried->items;
    for_each_phi (phi, loop->function, loop->header)
        map_value(loop->cloner, phi, *constant++);
}

bool estimate_folded_size(LoopVisit *loop, uint32_t trips, uint64_t limit, FoldedSize *size)
{
    Map live_edges = {0}; /* An edge from NO_BLOCK stands for any edge to the block. */
    IdVec carried = {0};
    *size = (FoldedSize){0};
    cloner_reset(loop->cloner);
    for (uint32_t trip = 0; trip < trips; trip++) {
        start_iteration(loop, trip == 0, &carried);
        map_clear(&live_edges);
        for_each (block, &loop->blocks)
            if (*block == loop->header || map_get(&live_edges, key_pair(NO_BLOCK, *block)))
                run_block(loop, *block, &live_edges, size);
        if (size->remaining > limit)
            return false;
        if (!map_get(&live_edges, key_pair(NO_BLOCK, loop->header)))
            break;
    }
    return true;
}
