/* `correlated-propagation`: uses what the branches above a place say of the values there. */
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "analysis/value_ranges.h"
#include "opt/cfg/terminators.h"
#include "opt/rewrite.h"
#include "opt/scalar/refine.h"
#include "opt/simplify/simplify.h"

enum { WIDEST_PHI = 64, MOST_STEPS_TO_USE = 3, MOST_SELECT_USES = 8 };

typedef struct {
    RangeSource at_use; /* Gives range_at_use. */
    Pass *pass;
    Function *function;
    ValueRanges ranges;
} Propagator;

static uint32_t width_of(const Function *function, Value value)
{
    return ranged_width(function->module, type_of(function, value));
}

/* The attributes of a call, such as noundef, can make poison undefined behaviour. */
static bool tolerates_poison(const Function *function, Value inst)
{
    return is_speculatable(function, inst) && !(is_call(function, inst) && signature_of(function, inst)->attributes);
}

/* A result that only one arm of a select or one edge of a phi takes matters only under that condition. */
static Range range_at_use(RangeSource *source, Value value, Value user)
{
    Propagator *propagator = (Propagator *)source;
    Function *function = propagator->function;
    RangeSource *plain = &propagator->ranges.source;
    if (propagator->pass->is_in_standard_pipeline || is_constant(value))
        return range_at(&propagator->ranges, value, user);
    Range range = sharp_range_at(&propagator->ranges, value, user);
    for (uint32_t steps = MOST_STEPS_TO_USE;
         steps > 0 && has_one_use(function, user) && tolerates_poison(function, user); steps--) {
        Use use = first_use(function, user);
        user = user_of(function, use);
        if (opcode_of(function, user) == OP_PHI)
            return range_intersection(
                range, range_from_edge(plain, value, block_of_use(function, use), block_of(function, user)));
        if (is_vector_type(function->module, type_of(function, user)) && opcode_of(function, user) != OP_SELECT &&
            !follows_operands(function, user))
            break;
        if (opcode_of(function, user) == OP_SELECT && operand_index(function, use) &&
            is_never_undef(anywhere_in(function), operand(function, user, 0)))
            range = range_intersection(range, range_from_condition(plain, value, operand(function, user, 0),
                                                                   operand_index(function, use) == 1, user));
    }
    return range;
}

/* ---- Phis ---- */

static Value constant_on_edge(Propagator *propagator, Value value, BlockId from, BlockId to)
{
    Function *function = propagator->function;
    if (!width_of(function, value) || (!has_guards(&propagator->ranges.guards, value) && jump_target(function, from)))
        return NO_VALUE;
    Range range = range_at(&propagator->ranges, value, terminator_of(function, from));
    range = range_intersection(range, range_from_edge(&propagator->ranges.source, value, from, to));
    return constant_in_range(function->module, type_of(function, value), range);
}

/* A simpler value that is the same on that edge, or NO_VALUE. */
static Value simplify_on_edge(Propagator *propagator, Value value, BlockId from, BlockId to)
{
    Function *function = propagator->function;
    Value constant = constant_on_edge(propagator, value, from, to);
    if (constant || opcode_of(function, value) != OP_SELECT)
        return constant;
    Value condition = constant_on_edge(propagator, operand(function, value, 0), from, to);
    if (condition == TRUE_VALUE || condition == FALSE_VALUE)
        return operand(function, value, condition == TRUE_VALUE ? 1 : 2);
    for (uint32_t arm = 1; arm <= 2 && width_of(function, value); arm++)
        if (is_constant(operand(function, value, arm)) &&
            !range_overlaps(inherent_range(function, operand(function, value, arm)),
                            range_on_edge(&propagator->ranges, value, from, to)))
            return operand(function, value, 3 - arm);
    return NO_VALUE;
}

/* The value must not be poison either. It is not if the branch that pins it down is the edge's own. */
static bool is_pinned_on_edge(Propagator *propagator, Value value, Value constant, BlockId from, BlockId to)
{
    Function *function = propagator->function;
    Value subject = branch_subject(function, terminator_of(function, from));
    if (constant_on_edge(propagator, value, from, to) != constant)
        return false;
    if (!subject && single_predecessor(function, from))
        subject = branch_subject(function, terminator_of(function, single_predecessor(function, from)));
    return is_never_poison(anywhere_in(function), value) ||
           (subject && implies_poison(anywhere_in(function), value, subject));
}

/* `phi [x, a], [0, b]` is x if x is 0 on the edge from b. */
static Value common_incoming_value(Propagator *propagator, Value phi)
{
    Function *function = propagator->function;
    BlockId block = block_of(function, phi);
    IdSpan values = operands_of(function, phi);
    Value common = NO_VALUE;
    for_each (value, &values) {
        if (is_local(*value) && common && *value != common)
            return NO_VALUE;
        common = is_local(*value) ? *value : common;
    }
    if (!common) {
        for_each (value, &values)
            if (*value != values.items[0])
                return NO_VALUE;
        return values.count ? values.items[0] : NO_VALUE;
    }
    if (block_of(function, common) == block ||
        !is_available_at(function, propagator->ranges.guards.dominators, common, phi))
        return NO_VALUE;
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i] != common &&
            !is_pinned_on_edge(propagator, common, values.items[i], phi_blocks(function, phi).items[i], block))
            return NO_VALUE;
    return common;
}

/* An undef entry would make the phi's range anything, so it is given a value that the others allow. */
static bool settle_undef_entries(Propagator *propagator, Value phi)
{
    Function *function = propagator->function;
    TypeId type = type_of(function, phi);
    Value undef = undef_constant(function->module, type);
    if (!range_width(function->module, type) || !span_contains(operands_of(function, phi), undef))
        return false;
    Range range = range_empty(width_of(function, phi));
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
        if (operand(function, phi, i) != undef)
            range = range_union(range, range_on_edge(&propagator->ranges, operand(function, phi, i),
                                                     phi_blocks(function, phi).items[i], block_of(function, phi)));
    if (range.is_empty || range_is_full(range))
        return false;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
        if (operand(function, phi, i) == undef)
            set_operand(function, phi, i, int_constant(function->module, type, range.first));
    return true;
}

static bool propagate_into_phi(Propagator *propagator, Value phi)
{
    Function *function = propagator->function;
    uint32_t count = inst_at(function, phi)->operand_count;
    if (count > work_limit(function->module, WIDEST_PHI))
        return false;
    Value common = count > 1 ? common_incoming_value(propagator, phi) : NO_VALUE;
    if (common)
        return replace_known_value(propagator->pass, phi, common);
    bool changed = !propagator->pass->is_in_standard_pipeline && settle_undef_entries(propagator, phi);
    for (uint32_t i = 0; i < count; i++) {
        Value value = operand(function, phi, i);
        BlockId from = phi_blocks(function, phi).items[i];
        Value simpler = is_local(value) ? simplify_on_edge(propagator, value, from, block_of(function, phi)) : NO_VALUE;
        if (!simpler)
            continue;
        for (uint32_t same = 0; same < count; same++)
            if (phi_blocks(function, phi).items[same] == from)
                set_operand(function, phi, same, simpler);
        changed = true;
        erase_if_dead(function, propagator->pass->scratch, value);
        if (opcode_of(function, phi) != OP_PHI)
            return true;
    }
    common = changed || count == 1 ? common_incoming_value(propagator, phi) : NO_VALUE;
    return (common && replace_known_value(propagator->pass, phi, common)) || changed;
}

/* ---- Other instructions ---- */

/* A phi of the comparison's own block is compared edge by edge, since its entries may lie on both sides of a gap. */
static Truth compare_on_each_edge(Propagator *propagator, Value test, Range bound)
{
    Function *function = propagator->function;
    Value value = operand(function, test, 0);
    BlockId block = block_of(function, test);
    IdSpan predecessors = predecessors_of(function, block);
    if (opcode_of(function, value) != OP_PHI || block_of(function, value) != block ||
        predecessors.count > MOST_SELECT_USES)
        return UNDECIDED;
    Truth truth = UNDECIDED;
    for_each (from, &predecessors) {
        Range range = range_on_edge(&propagator->ranges, phi_value_from(function, value, *from), *from, block);
        Truth on_edge = range_compare(inst_at(function, test)->predicate, range, bound);
        if (on_edge == UNDECIDED || (truth != UNDECIDED && on_edge != truth))
            return UNDECIDED;
        truth = on_edge;
    }
    return truth;
}

static Value decide_comparison(Propagator *propagator, Value test)
{
    Function *function = propagator->function;
    Predicate predicate = inst_at(function, test)->predicate;
    Value left = operand(function, test, 0), right = operand(function, test, 1);
    if (!width_of(function, left))
        return NO_VALUE;
    if (is_constant(left)) {
        SWAP(left, right);
        predicate = swapped_predicate(predicate);
    }
    Truth truth = UNDECIDED;
    if (range_width(function->module, type_of(function, left)) ||
        (is_equality_predicate(predicate) && is_zero(function->module, right))) {
        Range bound = range_at_use(&propagator->at_use, right, test);
        Range range = propagator->pass->is_in_standard_pipeline ? sharp_range_at(&propagator->ranges, left, test)
                                                                : range_at_use(&propagator->at_use, left, test);
        if (!propagator->pass->is_in_standard_pipeline)
            range = range_intersection(range, range_for_folding(&propagator->ranges, left, test, NO_BLOCK));
        truth = range_compare(predicate, range, bound);
        if (truth == UNDECIDED && is_constant(operand(function, test, 1)))
            truth = compare_on_each_edge(propagator, test, bound);
    }
    if (truth == UNDECIDED && type_of(function, test) == I1_TYPE)
        truth = guarded_comparison(&propagator->ranges, predicate, left, right, test);
    return truth == UNDECIDED ? NO_VALUE : int_constant(function->module, type_of(function, test), truth == KNOWN_TRUE);
}

/* Users under a branch on the select's condition take the arm itself. */
static bool bypass_select(Propagator *propagator, Value select)
{
    Function *function = propagator->function;
    Value condition = operand(function, select, 0);
    bool is_guarded = has_guards(&propagator->ranges.guards, condition) ||
                      (opcode_of(function, condition) == OP_ICMP &&
                       has_guards(&propagator->ranges.guards, operand(function, condition, 0)));
    if (!is_guarded || use_count(function, select) > MOST_SELECT_USES)
        return false;
    bool changed = false;
    for_each_use (use, function, select) {
        Value user = user_of(function, use);
        Range chosen = opcode_of(function, user) == OP_PHI
                           ? range_full(1)
                           : range_for_folding(&propagator->ranges, condition, user, NO_BLOCK);
        if (range_is_single(chosen)) {
            set_use(function, use, operand(function, select, chosen.first ? 1 : 2));
            changed = true;
        }
    }
    return erase_if_dead(function, propagator->pass->scratch, select) || changed;
}

static bool prune_switch(Propagator *propagator, Value terminator)
{
    Function *function = propagator->function;
    Value subject = operand(function, terminator, 0);
    if (!width_of(function, subject))
        return false;
    Range range = sharp_range_at(&propagator->ranges, subject, terminator);
    return !range_is_full(range) && !range.is_empty &&
           keep_cases_in_range(function, propagator->pass->scratch, terminator, range);
}

/* A returned or tested value that the guards pin down becomes a constant. */
static bool replace_pinned_operands(Propagator *propagator, Value inst)
{
    Function *function = propagator->function;
    bool changed = false;
    for (uint32_t i = 0; i < inst_at(function, inst)->operand_count; i++) {
        Value value = operand(function, inst, i);
        if (!has_guards(&propagator->ranges.guards, value))
            continue;
        Value constant =
            constant_in_range(function->module, type_of(function, value), range_at(&propagator->ranges, value, inst));
        if (constant) {
            set_operand(function, inst, i, constant);
            changed = true;
        }
    }
    return changed;
}

static bool propagate_into(Propagator *propagator, Value inst)
{
    Function *function = propagator->function;
    Opcode opcode = opcode_of(function, inst);
    bool changed = false;
    switch (opcode) {
    case OP_LOAD:
    case OP_STORE:
    case OP_GEP:
    case OP_ALLOCA: return false;
    case OP_SWITCH: return prune_switch(propagator, inst);
    case OP_RET:
    case OP_BR: return replace_pinned_operands(propagator, inst);
    case OP_CALL:
        if (!intrinsic_of(function, inst))
            return false;
        break;
    case OP_PHI: changed = propagate_into_phi(propagator, inst); break;
    case OP_SELECT: changed = bypass_select(propagator, inst); break;
    default: break;
    }
    if (opcode_of(function, inst) == OP_ERASED)
        return true;
    Value known = NO_VALUE;
    if (opcode != OP_PHI && type_of(function, inst) != VOID_TYPE && inst_at(function, inst)->operand_count &&
        is_constant(operand(function, inst, 0)) && !propagator->pass->is_in_standard_pipeline &&
        (known = simplify_to_existing(propagator->pass, inst)))
        return replace_known_value(propagator->pass, inst, known);
    if (opcode == OP_ICMP)
        known = decide_comparison(propagator, inst);
    else if (propagator->pass->is_in_standard_pipeline
                 ? opcode == OP_PHI && range_width(function->module, type_of(function, inst))
                 : width_of(function, inst))
        known = constant_in_range(function->module, type_of(function, inst), update_range(&propagator->ranges, inst));
    if (!known && !propagator->pass->is_in_standard_pipeline && follows_operands(function, inst) && opcode != OP_ICMP &&
        width_of(function, inst))
        known = constant_in_range(function->module, type_of(function, inst),
                                  range_of_instruction(&propagator->at_use, inst));
    if (known)
        return replace_known_value(propagator->pass, inst, known) || changed;
    return refine_by_ranges(propagator->pass, &propagator->at_use, inst) || changed;
}

bool run_correlated_propagation(Pass *pass)
{
    Function *function = pass->function;
    const DominatorTree *dominators = get_dominators(pass->analyses);
    Propagator propagator = {.at_use = {function, range_at_use, false},
                             .pass = pass,
                             .function = function,
                             .ranges = start_value_ranges(function, dominators, pass->scratch)};
    uint32_t version = function->cfg_version;
    bool changed = false;
    for_each (block, &dominators->order)
        for_each_inst (inst, function, *block)
            changed |= propagate_into(&propagator, inst);
    if (version != function->cfg_version)
        remove_lone_phis(function);
    return changed;
}
