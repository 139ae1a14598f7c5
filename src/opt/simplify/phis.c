/* Phis, and operations on a choice: a phi or a select. */
#include "analysis/effects.h"
#include "opt/rewrite.h"
#include "opt/simplify/simplifier.h"

enum { MAX_WEB_PHIS = 16, SMALL_WEB_PHIS = 3, MAX_FOLDED_ENTRIES = 32 };

static bool is_available_before_block(const Simplifier *simplifier, Value value, BlockId block)
{
    BlockId home = block_of(simplifier->function, value);
    return !home || (home != block && !is_terminator_opcode(opcode_of(simplifier->function, value)) &&
                     dominates(simplifier->dominators, home, block));
}

static Value new_phi(Simplifier *simplifier, Value model, TypeId type, const Value *values)
{
    Function *function = simplifier->function;
    IdSpan blocks = phi_blocks(function, model);
    Value phi = new_inst(function, (Inst){.opcode = OP_PHI, .type = type}, (IdSpan){values, blocks.count}, blocks);
    place_inst(function, phi, block_of(function, model), model);
    if (location_of(function, model))
        set_location(function, phi, location_of(function, model));
    vec_push(simplifier->arena, &simplifier->born, phi);
    return phi;
}

/* ---- Phis that are one value, or none ---- */

static Value find_only_value(Simplifier *simplifier, Value phi)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    BlockId block = block_of(function, phi);
    IdSpan values = operands_of(function, phi), blocks = phi_blocks(function, phi);
    Value only = NO_VALUE;
    bool has_undef = false, has_gap = false;
    for (uint32_t i = 0; i < values.count; i++) {
        Value value = values.items[i];
        if (is_dead_edge(simplifier, blocks.items[i], block)) {
            has_gap |= !(simplifier->features & SWEEP_BRANCHES);
        } else if (is_undef_or_poison(module, value)) {
            has_gap = true;
            has_undef |= !is_poison(module, value);
        } else if (value != phi && value != only) {
            if (only)
                return NO_VALUE;
            only = value;
        }
    }
    TypeId type = type_of(function, phi);
    if (!only)
        return has_undef ? undef_constant(module, type) : poison_constant(module, type);
    if (has_gap && !is_available_before_block(simplifier, only, block))
        return NO_VALUE;
    if (block_of(function, only) == block && !is_constant(only))
        return NO_VALUE;
    return has_undef && !is_never_poison(anywhere_in(function), only) ? NO_VALUE : only;
}

/* A web of phis that take only each other and one other value is that value. */
static Value find_value_of_web(Simplifier *simplifier, Value phi)
{
    const Function *function = simplifier->function;
    Value web[MAX_WEB_PHIS] = {phi}, only = NO_VALUE;
    uint32_t count = 1, most = work_limit(function->module, simplifier->web_budget > 0 ? MAX_WEB_PHIS : SMALL_WEB_PHIS);
    for (uint32_t i = 0; i < count; i++, simplifier->web_budget--) {
        IdSpan values = operands_of(function, web[i]);
        if (values.count > MAX_FOLDED_ENTRIES)
            return NO_VALUE;
        for_each (value, &values)
            __builtin_prefetch(function->insts + (is_local(*value) ? *value : NO_VALUE));
        for_each (value, &values) {
            if (*value == only || span_contains((IdSpan){web, count}, *value))
                continue;
            bool is_inside = opcode_of(function, *value) == OP_PHI &&
                             (only || !is_available_before_block(simplifier, *value, block_of(function, phi)));
            if (is_inside && count < most) {
                __builtin_prefetch(operands_of(function, *value).items);
                web[count++] = *value;
            } else if (only) {
                return NO_VALUE;
            } else {
                only = *value;
            }
        }
    }
    return only && is_available_before_block(simplifier, only, block_of(function, phi)) ? only : NO_VALUE;
}

/* Whether its only use leads, through other such values, back to itself. */
static bool is_dead_cycle(Function *function, Value phi)
{
    Value value = phi;
    for (uint32_t step = 0; step < work_limit(function->module, MAX_WEB_PHIS) && has_one_use(function, value); step++) {
        value = user_of(function, first_use(function, value));
        if (value == phi)
            return true;
        if (opcode_of(function, value) != OP_PHI && !opcode_has(opcode_of(function, value), TRAIT_PURE))
            break;
    }
    return false;
}

/* A phi of constants may only repeat what the branch that chose among them had tested. */
static Value combine_repeated_condition(Simplifier *simplifier, Value phi)
{
    Function *function = simplifier->function;
    BlockId block = block_of(function, phi), top = immediate_dominator(simplifier->dominators, block);
    Value terminator = terminator_of(function, top);
    bool is_switch = opcode_of(function, terminator) == OP_SWITCH;
    if (!is_switch && !branch_condition(function, terminator))
        return NO_VALUE;
    IdSpan tested = operands_of(function, terminator), targets = targets_of(function, terminator);
    Value condition = tested.items[0];
    if (type_of(function, condition) != type_of(function, phi) || targets.count > MAX_FOLDED_ENTRIES)
        return NO_VALUE;
    IdSpan values = operands_of(function, phi), blocks = phi_blocks(function, phi);
    for (uint32_t inverts = 0; inverts < 2u - is_switch; inverts++) {
        uint32_t i = 0;
        for (; i < values.count; i++) {
            Value value = values.items[i];
            if (!is_constant_kind(function->module, value, CONSTANT_INT))
                return NO_VALUE;
            uint32_t index = is_switch ? span_find(tested, value) : (value == FALSE_VALUE) ^ inverts;
            if (index == NOT_FOUND || (is_switch && index == 0))
                return NO_VALUE;
            BlockId target = targets.items[index];
            bool is_direct = blocks.items[i] == top && target == block && span_find(targets, block) == index &&
                             !span_contains((IdSpan){targets.items + index + 1, targets.count - index - 1}, block);
            if (!is_direct && !edge_dominates(function, simplifier->dominators, top, target, blocks.items[i]))
                break;
        }
        if (i == values.count)
            return inverts ? build_not(&simplifier->builder, condition) : condition;
    }
    return NO_VALUE;
}

/* ---- One operation in every entry ---- */

static bool can_sink_through_phi(const Simplifier *simplifier, Value inst)
{
    const Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode >= OP_TRUNC && opcode <= OP_SEXT)
        return is_good_width_change(function->module, type_of(function, inst),
                                    type_of(function, operand(function, inst, 0)));
    return (opcode >= OP_ADD && opcode <= OP_FCMP) || opcode == OP_GEP || opcode == OP_EXTRACTVALUE ||
           opcode == OP_INSERTVALUE;
}

/* The one operand in which the entries differ: NOT_FOUND if there are more, the count of operands if there is none. */
static uint32_t find_differing_operand(const Simplifier *simplifier, Value phi, bool may_be_shared)
{
    const Function *function = simplifier->function;
    IdSpan entries = operands_of(function, phi), model = operands_of(function, entries.items[0]);
    uint32_t differing = model.count;
    for_each (entry, &entries) {
        if ((!may_be_shared && !has_one_use(function, *entry)) || !is_instruction(function, *entry) ||
            !is_same_operation(function, entries.items[0], *entry))
            return NOT_FOUND;
        for (uint32_t i = 0; i < model.count; i++) {
            Value used = operand(function, *entry, i);
            if (used == model.items[i])
                continue;
            bool is_address = opcode_of(function, *entry) == OP_GEP;
            if ((differing != model.count && differing != i) || is_constant(used) || is_constant(model.items[i]) ||
                (is_address && i == 0 &&
                 (opcode_of(function, used) == OP_ALLOCA || !has_one_use(function, *entry) ||
                  !has_one_use(function, entries.items[0]))))
                return NOT_FOUND;
            differing = i;
        }
    }
    for (uint32_t i = 0; i < model.count; i++)
        if (i != differing && !is_available_before_block(simplifier, model.items[i], block_of(function, phi)))
            return NOT_FOUND;
    return differing;
}

/* Addresses that merge only to be offset again are worth computing anew, since the two steps make one addressing mode.
 */
static bool is_base_of_address(Function *function, Value phi)
{
    return opcode_of(function, operand(function, phi, 0)) == OP_GEP && has_one_use(function, phi) &&
           opcode_of(function, user_of(function, first_use(function, phi))) == OP_GEP;
}

static Value combine_common_operation(Simplifier *simplifier, Value phi)
{
    Function *function = simplifier->function;
    Value first = operand(function, phi, 0), values[MAX_FOLDED_ENTRIES];
    if (!can_sink_through_phi(simplifier, first))
        return NO_VALUE;
    uint32_t differing = find_differing_operand(simplifier, phi, is_base_of_address(function, phi)),
             count = inst_at(function, phi)->operand_count;
    if (differing == NOT_FOUND)
        return NO_VALUE;
    Inst shape = *inst_at(function, first);
    Value *operands = (Value *)span_copy(simplifier->arena, operands_of(function, first)).items;
    for (uint32_t i = 0; i < count; i++) {
        shape.flags &= inst_at(function, operand(function, phi, i))->flags;
        if (differing < shape.operand_count)
            values[i] = operand(function, operand(function, phi, i), differing);
    }
    if (differing < shape.operand_count)
        operands[differing] = new_phi(simplifier, phi, type_of(function, values[0]), values);
    return build(&simplifier->builder, shape, (IdSpan){operands, shape.operand_count}, NO_IDS);
}

static Value clear_dead_entries(Simplifier *simplifier, Value phi)
{
    const Function *function = simplifier->function;
    IdSpan blocks = phi_blocks(function, phi);
    Value changed = NO_VALUE;
    for (uint32_t i = 0; i < blocks.count; i++)
        if (is_dead_edge(simplifier, blocks.items[i], block_of(function, phi)) &&
            !is_poison(function->module, operand(function, phi, i)))
            changed = change_operand(simplifier, phi, i, poison_constant(function->module, type_of(function, phi)));
    return changed;
}

/* Starts from the last answer, so that a block of many phis is not walked for each. */
static Value insertion_point_after(Simplifier *simplifier, Value phi)
{
    const Function *function = simplifier->function;
    Value point = simplifier->after_phis;
    if (!point || opcode_of(function, point) == OP_ERASED || block_of(function, point) != block_of(function, phi))
        return simplifier->after_phis = first_insertion_point(function, block_of(function, phi));
    for (Value before; opcode_of(function, before = previous_inst(function, point)) != OP_PHI &&
                       !opcode_has(opcode_of(function, before), TRAIT_PAD);)
        point = before;
    return simplifier->after_phis = point;
}

Value simplify_phi(Simplifier *simplifier, Value phi)
{
    Function *function = simplifier->function;
    Value found = find_only_value(simplifier, phi);
    if (found || (simplifier->has_dead_edges && (found = clear_dead_entries(simplifier, phi))))
        return found;
    if (!(simplifier->features & (SWEEP_COMBINE | SWEEP_NUMBER)))
        return NO_VALUE;
    /* A web that has come to hold one value has a phi that changed, and that one will find it. */
    bool was_searched = simplifier->features & SWEEP_ONLY_NEW && inst_at(function, phi)->is_settled;
    if ((!was_searched && (found = find_value_of_web(simplifier, phi))) || !(simplifier->features & SWEEP_COMBINE))
        return found;
    if (is_dead_cycle(function, phi))
        return poison_constant(function->module, type_of(function, phi));
    Value first = operand(function, phi, 0);
    if (inst_at(function, phi)->operand_count > MAX_FOLDED_ENTRIES ||
        (is_local(first) && !has_one_use(function, first) && opcode_of(function, first) != OP_GEP))
        return NO_VALUE;
    Value after_phis = insertion_point_after(simplifier, phi);
    if (!after_phis)
        return NO_VALUE;
    simplifier->builder.before = after_phis;
    return is_constant(first) ? combine_repeated_condition(simplifier, phi) : combine_common_operation(simplifier, phi);
}

/* ---- Operations on a choice ---- */

static bool is_lanewise(const Function *function, const Operation *operation, Value select)
{
    if (!is_vector_type(function->module, type_of(function, operand(function, select, 0))))
        return true;
    return operation->shape.opcode == OP_CALL ? min_max_predicate(operation->intrinsic) != 0
                                              : operation->shape.opcode != OP_BITCAST;
}

static bool is_foldable(const Simplifier *simplifier, const Operation *operation)
{
    if (operation->shape.opcode != OP_CALL)
        return true;
    return operation->inst && operation->shape.type != VOID_TYPE && operation->intrinsic != INTRINSIC_IS_CONSTANT &&
           is_speculatable(simplifier->function, operation->inst);
}

/* The operation as it is when `select` takes that arm. Another select on the same condition takes it too. */
static Value find_for_arm(Simplifier *simplifier, const Operation *operation, Value select, uint32_t arm)
{
    const Function *function = simplifier->function;
    Value other = operation->a == select ? operation->b : operation->a, chosen = operand(function, select, arm);
    bool has_two = is_binary_opcode(operation->shape.opcode) || is_compare_opcode(operation->shape.opcode);
    if (!has_two || opcode_of(function, other) != OP_SELECT ||
        operand(function, other, 0) != operand(function, select, 0))
        return find_with_operand(simplifier, operation, select, chosen);
    return find_like(simplifier, &operation->shape,
                     IDS(operand(function, operation->a, arm), operand(function, operation->b, arm)));
}

static Value find_through_select(Simplifier *simplifier, const Operation *operation, Value select)
{
    const Function *function = simplifier->function;
    if (!is_lanewise(function, operation, select))
        return NO_VALUE;
    Value if_true = find_for_arm(simplifier, operation, select, 1);
    Value if_false = if_true ? find_for_arm(simplifier, operation, select, 2) : NO_VALUE;
    if (!if_false)
        return NO_VALUE;
    if (if_true == operand(function, select, 1) && if_false == operand(function, select, 2))
        return select;
    return find_like(simplifier, &(Inst){.opcode = OP_SELECT, .type = operation->shape.type},
                     IDS(operand(function, select, 0), if_true, if_false));
}

static bool has_only_constants_beside(const Operation *operation, Value choice)
{
    for_each (used, &operation->operands)
        if (*used != choice && !is_constant(*used))
            return false;
    return true;
}

/* What holds here need not have held when the entry was computed. */
static Value find_for_entry(Simplifier *simplifier, const Operation *operation, Value phi, uint32_t index)
{
    Query query = simplifier->query;
    simplifier->query.facts = NULL;
    Value found = find_with_operand(simplifier, operation, phi, operand(simplifier->function, phi, index));
    simplifier->query = query;
    return found;
}

static Value find_through_phi(Simplifier *simplifier, const Operation *operation, Value phi)
{
    IdSpan entries = operands_of(simplifier->function, phi);
    if (simplifier->query.has_unfinished_phis || entries.count > MAX_FOLDED_ENTRIES ||
        !has_only_constants_beside(operation, phi))
        return NO_VALUE;
    Value common = NO_VALUE;
    for (uint32_t i = 0; i < entries.count; i++) {
        if (entries.items[i] == phi)
            continue;
        Value found = find_for_entry(simplifier, operation, phi, i);
        if (!is_constant(found) || (common && found != common))
            return NO_VALUE;
        common = found;
    }
    return common;
}

Value find_through_choice(Simplifier *simplifier, const Operation *operation)
{
    if (simplifier->nesting > 1 || (!is_thorough(simplifier) && simplifier->features & SWEEP_COMBINE) ||
        operation->shape.opcode == OP_CALL || !operation->b)
        return NO_VALUE;
    Value found = NO_VALUE;
    for (uint32_t i = 0; i < 2 && !found; i++) {
        Value choice = i ? operation->b : operation->a;
        if (opcode_of(simplifier->function, choice) == OP_SELECT)
            found = find_through_select(simplifier, operation, choice);
        else if (opcode_of(simplifier->function, choice) == OP_PHI && is_thorough(simplifier))
            found = find_through_phi(simplifier, operation, choice);
    }
    return found;
}

static Value combine_into_select(Simplifier *simplifier, const Operation *operation, Value select)
{
    Function *function = simplifier->function;
    Value condition = operand(function, select, 0), left, right;
    Value other = operation->a == select ? operation->b : operation->a;
    bool has_constant_arm = is_constant(operand(function, select, 1)) || is_constant(operand(function, select, 2));
    bool is_pair = opcode_of(function, other) == OP_SELECT && operand(function, other, 0) == condition;
    if (!is_lanewise(function, operation, select) || match_logic(function, select, &left, &right) ||
        (!has_constant_arm && !is_pair && !is_thorough(simplifier)))
        return NO_VALUE;
    Value arms[] = {find_for_arm(simplifier, operation, select, 1), find_for_arm(simplifier, operation, select, 2)};
    if (!arms[0] || !arms[1]) {
        uint32_t missing = !arms[1];
        bool is_profitable = is_pair ? has_one_use(function, other)
                             : is_compare_opcode(operation->shape.opcode)
                                 ? is_constant(arms[!missing])
                                 : has_only_constants_beside(operation, select) && is_constant(arms[!missing]);
        if (!arms[!missing] || !is_profitable || !has_one_use(function, select) ||
            !is_speculatable(function, operation->inst) || operation->shape.opcode == OP_GEP ||
            (operation->shape.opcode == OP_CALL && is_pair))
            return NO_VALUE;
        if (is_pair && other != select)
            arms[missing] =
                build(&simplifier->builder, operation->shape,
                      IDS(operand(function, operation->a, 1 + missing), operand(function, operation->b, 1 + missing)),
                      NO_IDS);
        else
            arms[missing] =
                build_with_operand(simplifier, operation->inst, select, operand(function, select, 1 + missing));
        if (operation->shape.opcode == OP_CALL && is_call(function, arms[missing]))
            prepare_to_speculate(function, arms[missing]);
    }
    return build_select_like(simplifier, select, arms[0], arms[1]);
}

/* Whether the operation can be done at the end of the block that an entry comes from. */
static bool can_move_to_entry(const Simplifier *simplifier, const Operation *operation, Value phi, uint32_t index)
{
    const Function *function = simplifier->function;
    BlockId from = phi_blocks(function, phi).items[index], block = block_of(function, phi);
    Value terminator = terminator_of(function, from);
    return has_one_use(function, phi) && opcode_of(function, terminator) == OP_BR && single_successor(function, from) &&
           block_of(function, operation->inst) == block && operation->shape.opcode != OP_CALL &&
           is_reachable(simplifier->dominators, from) && !is_dead_edge(simplifier, from, block) &&
           simplifier->dominators->nodes[from].order_index < simplifier->dominators->nodes[block].order_index &&
           is_speculatable(function, operation->inst);
}

static Value combine_into_phi(Simplifier *simplifier, const Operation *operation, Value phi)
{
    Function *function = simplifier->function;
    IdSpan entries = operands_of(function, phi);
    if (entries.count > MAX_FOLDED_ENTRIES || !has_only_constants_beside(operation, phi) ||
        operation->shape.opcode == OP_GEP)
        return NO_VALUE;
    uint32_t variables = 0, missing = NOT_FOUND;
    for_each (entry, &entries)
        variables += is_local(*entry) && opcode_of(function, *entry) != OP_INSERTVALUE;
    if ((variables && !has_one_use(function, phi)) || (variables > 1 && !is_thorough(simplifier)) ||
        (is_cast_opcode(operation->shape.opcode) &&
         !is_good_width_change(function->module, type_of(function, phi), operation->shape.type)))
        return NO_VALUE;
    Value values[MAX_FOLDED_ENTRIES];
    for (uint32_t i = 0; i < entries.count; i++) {
        if ((values[i] = find_for_entry(simplifier, operation, phi, i)))
            continue;
        if (missing != NOT_FOUND || entries.count < 2 || !can_move_to_entry(simplifier, operation, phi, i))
            return NO_VALUE;
        missing = i;
    }
    if (missing != NOT_FOUND) {
        Value end = terminator_of(function, phi_blocks(function, phi).items[missing]);
        position_before(&simplifier->builder, end);
        simplifier->facts.place = end;
        values[missing] = build_with_operand(simplifier, operation->inst, phi, entries.items[missing]);
    }
    return new_phi(simplifier, phi, operation->shape.type, values);
}

Value combine_into_choice(Simplifier *simplifier, const Operation *operation)
{
    Value combined = NO_VALUE;
    for (uint32_t i = 0; i < 2 && !combined && is_foldable(simplifier, operation); i++) {
        Value choice = i ? operation->b : operation->a;
        if (opcode_of(simplifier->function, choice) == OP_SELECT)
            combined = combine_into_select(simplifier, operation, choice);
        else if (opcode_of(simplifier->function, choice) == OP_PHI)
            combined = combine_into_phi(simplifier, operation, choice);
    }
    return combined;
}
