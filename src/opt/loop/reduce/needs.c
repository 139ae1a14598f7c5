/* Finds a loop's steadily growing values, the places that need them, and what computing them costs at present. */
#include "analysis/effects.h"
#include "analysis/target.h"
#include "opt/loop/reduce/reduce.h"

enum { MAX_NEEDS = 256, MAX_SETUP = 24 };

static bool is_derived(const Reduction *reduction, Value value)
{
    return is_local(value) && map_get(&reduction->is_derived, value);
}

static bool is_own_block(const LoopVisit *loop, BlockId block)
{
    return loop_of(loop->forest, block) == loop->id;
}

static bool can_be_set_up(LoopVisit *loop, Scev *scev)
{
    return scev_is_invariant(loop->evolution, scev, loop->id) &&
           expansion_cost(loop, scev, preheader_end(loop)) <= MAX_SETUP;
}

static bool may_be_derived(const Reduction *reduction, Value inst)
{
    const Function *function = reduction->loop->function;
    if (opcode_of(function, inst) == OP_PHI)
        return block_of(function, inst) == reduction->loop->header;
    if (!opcode_has(opcode_of(function, inst), TRAIT_PURE) || type_of(function, inst) == I1_TYPE)
        return false;
    IdSpan operands = operands_of(function, inst);
    for_each (value, &operands)
        if (is_derived(reduction, *value))
            return true;
    return false;
}

static void find_derived(Reduction *reduction)
{
    LoopVisit *loop = reduction->loop;
    for_each (block, &loop->blocks) {
        if (!is_own_block(loop, *block))
            continue;
        for_each_inst (inst, loop->function, *block) {
            Scev *scev = may_be_derived(reduction, inst) ? evolution_of(loop->evolution, inst) : NULL;
            if (!is_affine_in(scev, loop->id) || !can_be_set_up(loop, scev_start(scev)) ||
                !can_be_set_up(loop, scev_step(scev)))
                continue;
            vec_push(loop->arena, &reduction->derived, inst);
            map_put(loop->arena, &reduction->is_derived, inst, true);
        }
    }
}

static bool is_address_operand(const Function *function, Value user, uint32_t index)
{
    Opcode opcode = opcode_of(function, user);
    return (opcode == OP_LOAD && index == 0) || (opcode == OP_STORE && index == 1);
}

static bool is_latch_test(const LoopVisit *loop, Value inst)
{
    const Function *function = loop->function;
    return opcode_of(function, inst) == OP_ICMP && block_of(function, inst) == loop->latch &&
           has_one_use(function, inst) && branch_condition(function, terminator_of(function, loop->latch)) == inst;
}

static Scev *equality_bound(LoopVisit *loop, const Need *need)
{
    const Function *function = loop->function;
    if (opcode_of(function, need->user) != OP_ICMP || !is_equality_predicate(inst_at(function, need->user)->predicate))
        return NULL;
    Value other = operand(function, need->user, !need->operand_index);
    return is_defined_in_loop(loop, other) ? NULL : compared_evolution(loop->evolution, other, loop->header);
}

/* Where to compute a value for a use outside the loop, if that runs less often than the loop does; or NO_VALUE. */
static Value place_after_loop(const LoopVisit *loop, Use use)
{
    const Function *function = loop->function;
    Value place = user_of(function, use);
    if (opcode_of(function, place) == OP_PHI && inst_at(function, place)->operand_count != 1) {
        BlockId from = block_of_use(function, use);
        if (is_in_loop(loop, from) || !single_successor(function, from))
            return NO_VALUE;
        place = terminator_of(function, from);
    }
    BlockId block = block_of(function, place);
    bool is_colder = loop_contains_loop(loop->forest, loop_of(loop->forest, block), loop->id);
    return is_colder && !is_pad_block(function, block) ? place : NO_VALUE;
}

static Need describe_use(LoopVisit *loop, Value value, Use use)
{
    const Function *function = loop->function;
    Need need = {NEED_VALUE, value, user_of(function, use), operand_index(function, use),
                 .recurrence = evolution_of(loop->evolution, value)};
    need.place = need.user;
    BlockId block = block_of(function, need.user);
    if (!is_in_loop(loop, block)) {
        need.place = place_after_loop(loop, use);
        need.kind = need.place ? NEED_AFTERWARDS : NEED_VALUE;
        need.is_after_step = need.place && dominates(loop->dominators, loop->latch, block_of(function, need.place));
    } else if (is_own_block(loop, block)) {
        need.is_after_step = is_latch_test(loop, need.user);
        need.bound = equality_bound(loop, &need);
        need.kind = is_address_operand(function, need.user, need.operand_index) ? NEED_ADDRESS
                    : need.bound                                                ? NEED_EQUALITY
                    : need.is_after_step                                        ? NEED_OPERAND
                                                                                : NEED_VALUE;
    }
    if (need.kind == NEED_VALUE)
        need.place = value;
    return need;
}

bool find_needs(Reduction *reduction)
{
    LoopVisit *loop = reduction->loop;
    Function *function = loop->function;
    /* Counters step before the latch's terminator, which must not need the old values. */
    if (opcode_of(function, terminator_of(function, loop->latch)) != OP_BR)
        return false;
    find_derived(reduction);
    for_each (value, &reduction->derived) {
        bool is_needed_itself = false;
        for_each_use (use, function, *value) {
            if (is_derived(reduction, user_of(function, use)))
                continue;
            Need need = describe_use(loop, *value, use);
            if (need.kind != NEED_VALUE || !is_needed_itself)
                vec_push(loop->arena, &reduction->needs, need);
            is_needed_itself |= need.kind == NEED_VALUE;
        }
        if (reduction->needs.count > work_limit(loop->module, MAX_NEEDS))
            return false;
    }
    return reduction->derived.count != 0;
}

/* ---- The cost as it stands ---- */

static bool is_only_an_address(const Reduction *reduction, Value gep)
{
    Function *function = reduction->loop->function;
    for_each_use (use, function, gep)
        if (!is_address_operand(function, user_of(function, use), operand_index(function, use)))
            return false;
    return true;
}

static uint32_t cost_of_gep(const Reduction *reduction, Value gep)
{
    Module *module = reduction->loop->module;
    const Function *function = reduction->loop->function;
    uint32_t cost = 0, variable_count = 0;
    TypeId element = inst_at(function, gep)->element_type;
    for (uint32_t i = 1; i < inst_at(function, gep)->operand_count; i++) {
        uint64_t index = 0;
        bool is_variable = !match_int(module, operand(function, gep, i), &index);
        element = i == 1 ? element : element_type(module, element, index);
        if (!is_variable)
            continue;
        uint64_t size = has_fixed_size(module, element) ? allocation_size(module, element) : 0;
        if (variable_count++ == 0 && module->target->is_legal_address((int64_t)size, 0))
            cost += INDEX_COST;
        else
            cost += INSTRUCTION_COST + (is_power_of_two(size) ? INSTRUCTION_COST : MULTIPLY_COST);
    }
    return cost + (is_only_an_address(reduction, gep) ? 0 : INSTRUCTION_COST);
}

static uint32_t cost_of_derived(const Reduction *reduction, Value inst)
{
    switch (opcode_of(reduction->loop->function, inst)) {
    case OP_PHI: return REGISTER_COST;
    case OP_TRUNC: return 1;
    case OP_GEP: return cost_of_gep(reduction, inst);
    case OP_MUL: return MULTIPLY_COST;
    default: return INSTRUCTION_COST;
    }
}

static uint32_t cost_of_invariant(const Reduction *reduction, Value value, Map *counted)
{
    LoopVisit *loop = reduction->loop;
    bool takes_register =
        is_local(value) ? !is_derived(reduction, value) : is_pointer_type(loop->module, type_of(loop->function, value));
    return takes_register && (*map_slot(loop->arena, counted, value))++ == 0 ? REGISTER_COST : 0;
}

uint32_t present_cost(const Reduction *reduction)
{
    const Function *function = reduction->loop->function;
    Map counted = {0};
    uint32_t cost = 0;
    for_each (inst, &reduction->derived) {
        cost += cost_of_derived(reduction, *inst);
        IdSpan operands = opcode_of(function, *inst) == OP_PHI ? NO_IDS : operands_of(function, *inst);
        for_each (value, &operands)
            cost += cost_of_invariant(reduction, *value, &counted);
    }
    for_each (need, &reduction->needs) {
        if (need->kind != NEED_EQUALITY)
            continue;
        bool tests_old_value = need->is_after_step && opcode_of(function, need->value) == OP_PHI; /* It takes a copy. */
        cost += tests_old_value                                      ? TEST_COST + INSTRUCTION_COST
                : need->is_after_step && scev_equals(need->bound, 0) ? 0
                                                                     : TEST_COST;
        cost += cost_of_invariant(reduction, operand(function, need->user, !need->operand_index), &counted);
    }
    return cost;
}
