/* Prices the loop at each width, and chooses the lanes, the interleaving and a narrower loop for what is left over. */
#include "analysis/effects.h"
#include "opt/vector/loop/plan.h"

enum {
    LOOP_OVERHEAD = 2,
    SMALL_LOOP_COST = 20,     /* Interleaving stops where the body costs this much. */
    TYPICAL_TRIP_COUNT = 128, /* For a loop that gives no hint of its own. */
    MAX_REGISTERS_FOR_VALUE = 4,
    LEAST_STEP_FOR_EPILOGUE = 16,
    CHECK_COST = 4,
};

/* ---- One iteration ---- */

static uint32_t scalar_iteration_cost(const Plan *plan)
{
    uint32_t halves = 0;
    for_each_node (node, plan) {
        if (!node->inst)
            continue;
        bool is_branch = is_terminator_opcode(opcode_of(plan->function, node->inst));
        uint32_t cost = !is_branch                           ? scalar_cost_of(&plan->costs, node->inst)
                        : inner_condition(plan, node->block) ? 2
                                                             : 0;
        halves += node->mask ? cost : 2 * cost;
    }
    return (halves + 1) / 2;
}

static uint32_t plain_cost(const Plan *plan, Opcode opcode, TypeId type, uint32_t lanes)
{
    return operation_cost(&plan->costs, plain_operation(&plan->costs, opcode, type, lanes));
}

static uint32_t grouped_access_cost(const Plan *plan, const MemoryAccess *access, uint32_t lanes)
{
    const Group *group = access->group;
    bool is_shuffled = access->is_store ? !group->flat : access->node->wants_vector || access->node->wants_lanes;
    uint32_t cost = is_shuffled ? interleave_cost(&plan->costs, access->type, lanes, group->stride) : 0;
    if (group->leader != access->node)
        return cost;
    uint32_t elements = lanes * group->stride;
    return cost + plain_cost(plan, access->is_store ? OP_STORE : OP_LOAD, access->type, elements) +
           (group->flat ? flat_cost(plan, group->flat, elements) : 0);
}

static uint32_t wide_access_cost(const Plan *plan, const MemoryAccess *access, uint32_t lanes)
{
    const Costs *costs = &plan->costs;
    Opcode opcode = access->is_store ? OP_STORE : OP_LOAD;
    switch (access->pattern) {
    case ACCESS_INVARIANT: return 0;
    case ACCESS_SCATTERED: return lanes * (BRANCHING_LANE_COST + 2);
    case ACCESS_GROUPED: return grouped_access_cost(plan, access, lanes);
    default: {
        uint32_t reversal = access->stream->step < 0 ? move_cost(costs, MOVE_REVERSE, access->type, lanes) : 0;
        uint32_t blend = access->previous_store ? plain_cost(plan, OP_SELECT, access->type, lanes) : 0;
        if (access->last_store && access->last_store != access)
            return blend;
        if (!access->is_masked)
            return blend + reversal + plain_cost(plan, opcode, access->type, lanes);
        return 2 * reversal +
               move_cost(costs, access->is_store ? MOVE_MASKED_STORE : MOVE_MASKED_LOAD, access->type, lanes);
    }
    }
}

static uint32_t operand_resizing_cost(const Plan *plan, const Node *node, uint32_t lanes)
{
    uint32_t cost = 0;
    for (uint32_t i = 0; i < value_operand_count(plan->function, node->inst); i++) {
        const Node *input = node_of(plan, operand(plan->function, node->inst, i));
        if (input && input->making != MADE_ONCE)
            cost += resize_cost(&plan->costs, input->type, operand_lane_type(plan, node, i), lanes);
    }
    return cost;
}

static uint32_t wide_operation_cost(const Plan *plan, const Node *node, uint32_t lanes)
{
    const Function *function = plan->function;
    const Costs *costs = &plan->costs;
    uint32_t count = value_operand_count(function, node->inst), resizing = operand_resizing_cost(plan, node, lanes);
    Operation operation = operation_on_lanes(costs, node->inst, lanes);
    if (operation.opcode == OP_PHI)
        return resizing + (count - 1) * plain_cost(plan, OP_SELECT, node->type, lanes);
    if (node->type != type_of(function, node->inst))
        operation.bits = lane_bits(costs, node->type);
    if (is_cast_opcode(operation.opcode))
        operation.source_bits = lane_bits(costs, operand_lane_type(plan, node, 0));
    if (operation.last_operand == OPERAND_VARIES && is_uniform(plan, operand(function, node->inst, count - 1)))
        operation.last_operand = OPERAND_UNIFORM;
    return resizing + operation_cost(costs, operation);
}

static uint32_t wide_cost(const Plan *plan, const Node *node, uint32_t lanes)
{
    if (!node->inst)
        return predecessors_of(plan->function, node->block).count * plain_cost(plan, OP_AND, I1_TYPE, lanes);
    if (node->access)
        return wide_access_cost(plan, node->access, lanes);
    if (!is_carrying_phi(node))
        return wide_operation_cost(plan, node, lanes);
    if (node->carried->kind != CARRIES_PREVIOUS)
        return 0;
    return 2 * registers_for(&plan->costs.unit, lanes, lane_bits(&plan->costs, node->type));
}

static uint32_t node_cost(const Plan *plan, const Node *node, uint32_t lanes)
{
    const Costs *costs = &plan->costs;
    switch (node->making) {
    case MADE_WIDE:
        return wide_cost(plan, node, lanes) +
               (node->wants_lanes ? lanes * move_cost(costs, MOVE_EXTRACT, node->type, lanes) : 0);
    case MADE_BY_LANE:
        return lanes * scalar_cost_of(costs, node->inst) +
               (node->wants_vector ? lanes * move_cost(costs, MOVE_INSERT, node->type, lanes) : 0);
    case MADE_BY_FORMULA:
        return (node->wants_vector ? plain_cost(plan, OP_ADD, node->type, lanes) : 0) + (node->wants_lanes ? lanes : 0);
    default: return 0;
    }
}

static uint32_t vector_iteration_cost(const Plan *plan, uint32_t lanes)
{
    uint32_t cost = LOOP_OVERHEAD;
    for_each_node (node, plan)
        cost += node_cost(plan, node, lanes);
    return cost;
}

/* ---- The whole loop ---- */

typedef struct {
    uint32_t narrowest, widest; /* Of the elements that are loaded, stored or carried. */
    uint32_t scalar_cost;
    uint64_t trip_count;
    bool is_count_exact;
} Survey;

static void note_width(Survey *survey, uint32_t bits)
{
    survey->narrowest = (uint32_t)min_unsigned(survey->narrowest, bits);
    survey->widest = (uint32_t)max_unsigned(survey->widest, bits);
}

static Survey survey_loop(Plan *plan)
{
    Survey survey = {.narrowest = 64, .widest = 8, .is_count_exact = plan->backedge_count->kind == SCEV_CONSTANT};
    uint64_t backedges = survey.is_count_exact ? min_unsigned(plan->backedge_count->bits, UINT32_MAX)
                                               : min_unsigned(plan->max_backedge_count, TYPICAL_TRIP_COUNT - 1);
    survey.trip_count = backedges + 1;
    uint32_t mask_bits = 0;
    for_each_node (node, plan) {
        if (node->making != MADE_WIDE && !(node->wants_vector && node->making != MADE_ONCE))
            continue;
        if (node->access || is_carrying_phi(node))
            note_width(&survey, lane_bits(&plan->costs, node->access ? node->access->type : node->type));
        if (is_compare_opcode(opcode_of(plan->function, node->inst)))
            mask_bits = (uint32_t)max_unsigned(mask_bits, operation_on_lanes(&plan->costs, node->inst, 1).bits);
    }
    if (survey.narrowest > survey.widest)
        survey.narrowest = survey.widest = 32;
    plan->costs.mask_bits = mask_bits ? mask_bits : survey.narrowest;
    survey.scalar_cost = scalar_iteration_cost(plan);
    return survey;
}

static uint64_t vector_trip_count(const Plan *plan, const Survey *survey)
{
    return survey->trip_count - (plan->needs_scalar_tail && survey->trip_count != TYPICAL_TRIP_COUNT);
}

static uint64_t whole_cost(const Plan *plan, const Survey *survey, uint32_t lanes)
{
    uint64_t rounds = vector_trip_count(plan, survey) / lanes;
    uint64_t cost = rounds * vector_iteration_cost(plan, lanes) +
                    (survey->trip_count - rounds * lanes) * survey->scalar_cost +
                    CHECK_COST * (plan->checks.count + plan->assumptions.count + !survey->is_count_exact);
    for_each (carried, &plan->carried)
        if ((*carried)->combiner)
            cost += reduction_cost(&plan->costs, (*carried)->combiner, (*carried)->phi->type, lanes);
    return cost;
}

static bool leaves_nothing_over(const Plan *plan, const Survey *survey, uint32_t step)
{
    return survey->is_count_exact && !plan->needs_scalar_tail && survey->trip_count % step == 0;
}

static bool must_stay_small(const Plan *plan)
{
    return size_priority(plan->loop->pass) > 0 && !plan->is_requested;
}

static uint32_t choose_lanes(const Plan *plan, const Survey *survey)
{
    uint32_t bits = plan->costs.unit.bits, natural = bits / survey->widest;
    uint64_t most = min_unsigned(min_unsigned(bits / survey->narrowest, natural * MAX_REGISTERS_FOR_VALUE),
                                 min_unsigned(plan->safe_lanes, vector_trip_count(plan, survey)));
    uint32_t best = 1;
    uint64_t best_cost = plan->is_requested ? UINT64_MAX : survey->trip_count * survey->scalar_cost;
    for (uint32_t lanes = 2; lanes <= most; lanes *= 2) {
        if (must_stay_small(plan) && !leaves_nothing_over(plan, survey, lanes))
            break;
        /* The first step must clearly pay, and so must values that take several registers. */
        uint64_t cost = whole_cost(plan, survey, lanes), margin = best == 1 || lanes > natural ? cost / 12 : 0;
        if (cost + margin < best_cost) {
            best = lanes;
            best_cost = cost;
        }
    }
    return best;
}

static uint32_t choose_parts(const Plan *plan, const Survey *survey, uint32_t lanes)
{
    const VectorUnit *unit = &plan->costs.unit;
    if (size_priority(plan->loop->pass) > 0)
        return 1;
    uint32_t accumulators = 0;
    for_each (carried, &plan->carried)
        if ((*carried)->combiner)
            accumulators += registers_for(unit, lanes, lane_bits(&plan->costs, (*carried)->phi->type));
    uint32_t cost = vector_iteration_cost(plan, lanes);
    uint64_t parts = (accumulators ? 2 : 1) * SMALL_LOOP_COST / cost;
    if (accumulators)
        parts = min_unsigned(parts, unit->register_count / 2 / accumulators);
    uint64_t rounds = vector_trip_count(plan, survey) / lanes;
    if (survey->trip_count != TYPICAL_TRIP_COUNT)
        parts = min_unsigned(parts,
                             leaves_nothing_over(plan, survey, lanes) && is_power_of_two(rounds) ? rounds : rounds / 2);
    parts = min_unsigned(parts, min_unsigned(unit->max_interleave, MAX_LANES / lanes));
    return 1u << floor_log2(max_unsigned(parts, 1));
}

static void choose_epilogue(Plan *plan, const Survey *survey)
{
    uint32_t step = plan->stages[0].lanes * plan->stages[0].parts;
    uint32_t lanes = (uint32_t)min_unsigned(step / 4, min_unsigned(plan->stages[0].lanes, 8));
    if (step < LEAST_STEP_FOR_EPILOGUE || plan->forced_lanes || size_priority(plan->loop->pass) > 0 ||
        (survey->is_count_exact && vector_trip_count(plan, survey) % step < lanes))
        return;
    if (vector_iteration_cost(plan, lanes) < lanes * survey->scalar_cost)
        plan->stages[plan->stage_count++] = (Stage){lanes, 1};
}

bool choose_stages(Plan *plan)
{
    if (must_stay_small(plan) && plan->checks.count + plan->assumptions.count > 0)
        return refuse(plan, "tests before the loop would make the code larger");
    Survey survey = survey_loop(plan);
    uint32_t lanes =
        plan->forced_lanes ? (uint32_t)min_unsigned(plan->forced_lanes, plan->safe_lanes) : choose_lanes(plan, &survey);
    if (lanes < 2)
        return refuse(plan, "vectors would not pay");
    plan->stages[0] = (Stage){lanes, plan->forced_parts ? plan->forced_parts : choose_parts(plan, &survey, lanes)};
    plan->stage_count = 1;
    choose_epilogue(plan, &survey);
    return true;
}
