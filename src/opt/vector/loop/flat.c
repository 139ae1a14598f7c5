/* Groups that need no shuffles. If a loop does the same to each member of a record, the vectors can keep the order of
 * memory: they hold all members of all lanes, and one operation serves them all. */
#include "opt/rewrite.h"
#include "opt/vector/loop/plan.h"

enum { MAX_FLAT_OPERATIONS = 32 };

static bool are_uniform(const Plan *plan, const Flat *flat, uint32_t stride)
{
    for (uint32_t i = 0; i < stride; i++)
        if (!is_uniform(plan, flat->members[i]))
            return false;
    return true;
}

static Group *loading_group(const Plan *plan, const Flat *flat, uint32_t stride)
{
    const Node *first = node_of(plan, flat->members[0]);
    Group *group = first && first->access ? first->access->group : NULL;
    if (!group || group->stride != stride)
        return NULL;
    for (uint32_t i = 0; i < stride; i++)
        if (!group->members[i] || group->members[i]->node->inst != flat->members[i])
            return NULL;
    return group;
}

static bool are_alike(const Plan *plan, const Flat *flat, uint32_t stride)
{
    const Function *function = plan->function;
    Value first = flat->members[0];
    for (uint32_t i = 0; i < stride; i++) {
        const Node *node = node_of(plan, flat->members[i]);
        if (!node || node->mask || !has_repeatable_vector_form(function, node->inst) ||
            !is_same_operation(function, first, node->inst) ||
            intrinsic_of(function, first) != intrinsic_of(function, node->inst))
            return false;
    }
    return !is_scalar_operand(function, first, value_operand_count(function, first) - 1);
}

static Flat *match_flat(Plan *plan, Flat draft, uint32_t stride, uint32_t *operations_left)
{
    draft.loads = loading_group(plan, &draft, stride);
    if (!draft.loads && !are_uniform(plan, &draft, stride)) {
        if (*operations_left == 0 || !are_alike(plan, &draft, stride))
            return NULL;
        --*operations_left;
        draft.operand_count = value_operand_count(plan->function, draft.members[0]);
    }
    for (uint32_t index = 0; index < draft.operand_count; index++) {
        Flat input = {0};
        for (uint32_t i = 0; i < stride; i++)
            input.members[i] = operand(plan->function, draft.members[i], index);
        if (!(draft.operands[index] = match_flat(plan, input, stride, operations_left)))
            return NULL;
    }
    return arena_copy(plan->arena, &draft, sizeof draft);
}

void flatten_group(Plan *plan, Group *stores)
{
    Flat root = {0};
    for (uint32_t i = 0; i < stores->stride; i++) {
        if (stores->members[i]->type != stores->members[0]->type)
            return;
        root.members[i] = operand(plan->function, stores->members[i]->node->inst, 0);
    }
    uint32_t operations_left = work_limit(plan->module, MAX_FLAT_OPERATIONS);
    stores->flat = match_flat(plan, root, stores->stride, &operations_left);
}

uint32_t flat_cost(const Plan *plan, const Flat *flat, uint32_t elements)
{
    if (flat->operand_count == 0)
        return 0;
    uint32_t cost = operation_cost(&plan->costs, operation_on_lanes(&plan->costs, flat->members[0], elements));
    for (uint32_t i = 0; i < flat->operand_count; i++)
        cost += flat_cost(plan, flat->operands[i], elements);
    return cost;
}

static Value repeat_members(Emitter *emitter, const Flat *flat, uint32_t stride)
{
    Module *module = emitter->plan->module;
    Value record =
        poison_constant(module, vector_type(module, type_of(emitter->plan->function, flat->members[0]), stride, false));
    for (uint32_t i = 0; i < stride; i++)
        record = build_insert_element(&emitter->before, record, scalar_in_lane(emitter, flat->members[i], 0), i);
    uint32_t mask[MAX_LANES * MAX_GROUP_STRIDE], elements = emitter->stage.lanes * stride;
    for (uint32_t i = 0; i < elements; i++)
        mask[i] = i % stride;
    return build_permutation(&emitter->before, record, (IdSpan){mask, elements});
}

Value emit_flat(Emitter *emitter, const Flat *flat, uint32_t stride)
{
    const Function *function = emitter->plan->function;
    if (flat->operand_count == 0)
        return flat->loads ? flat->loads->wide : repeat_members(emitter, flat, stride);
    Value operands[MAX_WIDENED_OPERANDS];
    for (uint32_t i = 0; i < flat->operand_count; i++)
        operands[i] = emit_flat(emitter, flat->operands[i], stride);
    Flags flags = OPTIONAL_FLAGS;
    for (uint32_t i = 0; i < stride; i++)
        flags &= inst_at(function, flat->members[i])->flags;
    TypeId type =
        vector_type(function->module, type_of(function, flat->members[0]), emitter->stage.lanes * stride, false);
    return build_like(&emitter->body, flat->members[0], type, flags, (IdSpan){operands, flat->operand_count});
}
