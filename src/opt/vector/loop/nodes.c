/* Decides whether a loop has a shape that can be vectorized, lists its nodes, and puts them in order. */
#include "analysis/effects.h"
#include "opt/loop/expand.h"
#include "opt/vector/loop/plan.h"

enum { MAX_NODES = 1024, MAX_BLOCKS = 32, MAX_SWITCH_CASES = 8, MAX_COUNT_COST = 48, MAX_SCHEDULING_ROUNDS = 8 };

#define UNKNOWN_COUNT "its trip count is not known when it starts"

/* ---- The first look, which allocates nothing ---- */

/* These say nothing that the vector loop must repeat. */
static bool is_note(const Function *function, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(function, inst);
    return intrinsic == INTRINSIC_ASSUME || intrinsic == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL ||
           intrinsic == INTRINSIC_PSEUDOPROBE;
}

static bool can_repeat_call(const Plan *plan, Value call)
{
    const Function *function = plan->function;
    if (!is_lane_type(plan->module, type_of(function, call)) || !called_function(function, call) ||
        call_effects(function, call) != NO_EFFECTS || !is_removable(function, call) || !is_duplicable(function, call) ||
        signature_of(function, call)->bundle_count)
        return false;
    IdSpan arguments = call_arguments(function, call);
    for_each (argument, &arguments)
        if (!is_lane_type(plan->module, type_of(function, *argument)))
            return false;
    return is_speculatable(function, call) || dominates_latch(plan->loop, block_of(function, call));
}

static const char *objection_to(const Plan *plan, Value inst)
{
    const Function *function = plan->function;
    const Inst *described = inst_at(function, inst);
    const char *bad_type = "it works on a type that vectors cannot hold";
    switch (described->opcode) {
    case OP_BR: return NULL;
    case OP_SWITCH: return described->operand_count > MAX_SWITCH_CASES + 1 ? "it has a large switch" : NULL;
    case OP_PHI:
    case OP_GEP: return is_lane_type(plan->module, described->type) ? NULL : bad_type;
    case OP_LOAD:
    case OP_STORE:
        if (!is_simple_access(described))
            return "it has a volatile or atomic access";
        return is_lane_type(plan->module, accessed_type(function, inst)) ? NULL : bad_type;
    case OP_CALL:
        return has_vector_form(function, inst) || is_note(function, inst) || can_repeat_call(plan, inst)
                   ? NULL
                   : "it has a call with effects";
    default: return has_vector_form(function, inst) ? NULL : "it has an instruction with no vector form";
    }
}

/* In a loop with no inner cycle, each edge but the back edge leads to a later block. */
static bool has_inner_cycle(const LoopVisit *loop)
{
    for (uint32_t i = 1; i < loop->blocks.count; i++) {
        IdSpan predecessors = predecessors_of(loop->function, loop->blocks.items[i]);
        for_each (from, &predecessors)
            if (span_find(loop->blocks, *from) >= i)
                return true;
    }
    return false;
}

/* Spares scalar evolution the many loops that search memory. */
static bool comes_from_memory(const LoopVisit *loop, Value value, uint32_t depth)
{
    const Function *function = loop->function;
    if (!is_defined_in_loop(loop, value))
        return false;
    Opcode opcode = opcode_of(function, value);
    if (opcode == OP_LOAD || opcode == OP_FCMP)
        return true;
    IdSpan operands = operands_of(function, value);
    for (uint32_t i = 0; depth > 0 && i < operands.count && i < 2; i++)
        if (comes_from_memory(loop, operands.items[i], depth - 1))
            return true;
    return false;
}

static bool has_countable_exits(Plan *plan)
{
    enum { MAX_STEPS_TO_LOAD = 4 };
    const LoopVisit *loop = plan->loop;
    for_each (exiting, &loop->exiting) {
        IdSpan tested = operands_of(plan->function, terminator_of(plan->function, *exiting));
        if (!dominates_latch(loop, *exiting))
            return refuse(plan, "it may leave from a conditional block");
        if (tested.count && comes_from_memory(loop, tested.items[0], MAX_STEPS_TO_LOAD))
            return refuse(plan, UNKNOWN_COUNT);
    }
    return true;
}

bool screen_loop(Plan *plan)
{
    const LoopVisit *loop = plan->loop;
    if (loop->blocks.count > MAX_BLOCKS)
        return refuse(plan, "it has too many branches");
    if (!has_countable_exits(plan))
        return false;
    uint32_t limit = work_limit(plan->module, MAX_NODES);
    plan->node_count = loop->blocks.count;
    for_each (block, &loop->blocks) {
        for_each_inst (inst, plan->function, *block) {
            const char *objection = ++plan->node_count > limit ? "it is too large" : objection_to(plan, inst);
            if (objection)
                return refuse(plan, objection);
        }
    }
    return !has_inner_cycle(loop) || refuse(plan, "it has an inner cycle");
}

bool count_iterations(Plan *plan)
{
    LoopVisit *loop = plan->loop;
    Evolution *evolution = loop->evolution;
    Scev *count = backedge_count(evolution, loop->id);
    if (!count)
        count = count_if_no_wrap(plan);
    plan->backedge_count = scev_resize(evolution, facts_in(evolution, loop->header), count, 64, false);
    if (expansion_cost(loop, plan->backedge_count, preheader_end(loop)) > MAX_COUNT_COST)
        return refuse(plan, UNKNOWN_COUNT);
    plan->max_backedge_count = min_unsigned(exit_counts(evolution, loop->id)->max, low_bits(count->width));
    plan->needs_scalar_tail =
        loop->exits.count != 1 || loop->exits.items[0].from != loop->latch || !loop->has_dedicated_exits;
    return true;
}

/* ---- Nodes ---- */

void list_nodes(Plan *plan)
{
    plan->nodes = arena_zeroed(plan->arena, plan->node_count, sizeof(Node));
    plan->node_count = 0;
    for_each (block, &plan->loop->blocks) {
        Node *mask = NULL;
        if (!dominates_latch(plan->loop, *block)) {
            mask = &plan->nodes[plan->node_count++];
            *mask = (Node){.block = *block, .type = I1_TYPE};
        }
        for_each_inst (inst, plan->function, *block) {
            if (is_note(plan->function, inst))
                continue;
            plan->nodes[plan->node_count++] =
                (Node){.inst = inst, .block = *block, .mask = mask, .type = type_of(plan->function, inst)};
            map_put(plan->arena, &plan->node_indices, inst, plan->node_count);
        }
    }
}

Value inner_condition(const Plan *plan, BlockId block)
{
    IdSpan successors = successors_of(plan->function, block);
    BlockId inside = NO_BLOCK;
    for_each (successor, &successors) {
        if (!is_in_loop(plan->loop, *successor))
            continue;
        if (inside && inside != *successor)
            return operand(plan->function, terminator_of(plan->function, block), 0);
        inside = *successor;
    }
    return NO_VALUE;
}

/* ---- The schedule. What uses a value of the iteration before must wait until that value is made. ---- */

static bool is_scheduled(const Plan *plan, Value value)
{
    const Node *node = node_of(plan, value);
    return !node || node->position;
}

static bool are_edges_scheduled(const Plan *plan, BlockId block)
{
    IdSpan predecessors = predecessors_of(plan->function, block);
    for_each (from, &predecessors)
        if (!is_scheduled(plan, terminator_of(plan->function, *from)))
            return false;
    return true;
}

static bool is_ready(const Plan *plan, const Node *node)
{
    if (!node->inst)
        return are_edges_scheduled(plan, node->block);
    Opcode opcode = opcode_of(plan->function, node->inst);
    if (is_header_phi(plan->loop, node->inst))
        return node->induction || node->carried->kind != CARRIES_PREVIOUS || is_scheduled(plan, node->carried->next);
    if ((node->mask && !node->mask->position) || (opcode == OP_PHI && !are_edges_scheduled(plan, node->block)))
        return false;
    IdSpan operands = operands_of(plan->function, node->inst);
    for_each (value, &operands)
        if (!is_scheduled(plan, *value))
            return false;
    return true;
}

bool schedule_nodes(Plan *plan)
{
    bool may_wait = false;
    for_each (carried, &plan->carried)
        may_wait |= (*carried)->kind == CARRIES_PREVIOUS;
    vec_reserve(plan->arena, &plan->schedule, plan->node_count);
    for (uint32_t round = 0; round < MAX_SCHEDULING_ROUNDS; round++) {
        for_each_node (node, plan) {
            if (node->position || (may_wait && !is_ready(plan, node)))
                continue;
            vec_push(plan->arena, &plan->schedule, node);
            node->position = plan->schedule.count;
        }
        if (plan->schedule.count == plan->node_count)
            return true;
    }
    return refuse(plan, "its values depend on one another from one iteration to the next");
}
