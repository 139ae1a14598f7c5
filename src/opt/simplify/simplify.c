/* Sends each operation to the folder, then to the code and the rules for its opcode. */
#include "analysis/effects.h"
#include "analysis/library.h"
#include "ir/fold.h"
#include "opt/simplify/rule_table.h"
#include "opt/simplify/simplifier.h"

enum { MAX_NESTING_OF_FINDS = 3, MAX_IMAGINED_OPERANDS = 8 };

static Fold *const finders[OPCODE_COUNT] = {
    [OP_CALL] = find_intrinsic,
    [OP_ADD... OP_XOR] = find_arithmetic,
    [OP_FADD... OP_FREM] = find_float_arithmetic,
    [OP_TRUNC... OP_PTRTOADDR] = find_cast,
    [OP_ICMP] = find_icmp,
    [OP_FCMP] = find_fcmp,
    [OP_SELECT] = find_select,
    [OP_FREEZE] = find_freeze,
    [OP_GEP] = find_gep,
    [OP_EXTRACTELEMENT] = find_extract_element,
    [OP_INSERTELEMENT] = find_insert_element,
    [OP_SHUFFLEVECTOR] = find_shuffle,
    [OP_EXTRACTVALUE] = find_extract_value,
    [OP_INSERTVALUE] = find_insert_value,
};

static Fold *const combiners[OPCODE_COUNT] = {
    [OP_BR] = combine_branch,
    [OP_SWITCH] = combine_switch,
    [OP_INVOKE] = combine_call,
    [OP_CALL] = combine_call,
    [OP_ADD... OP_XOR] = combine_arithmetic,
    [OP_TRUNC... OP_PTRTOADDR] = combine_cast,
    [OP_ICMP] = combine_icmp,
    [OP_FCMP] = combine_fcmp,
    [OP_FDIV] = combine_fdiv,
    [OP_SELECT] = combine_select,
    [OP_FREEZE] = combine_freeze,
    [OP_GEP] = combine_gep,
    [OP_EXTRACTELEMENT] = combine_extract_element,
    [OP_INSERTELEMENT] = combine_insert_element,
    [OP_SHUFFLEVECTOR] = combine_shuffle,
    [OP_EXTRACTVALUE] = combine_extract_value,
    [OP_INSERTVALUE] = combine_insert_value,
    [OP_ALLOCA] = combine_alloca,
    [OP_LOAD] = combine_load,
    [OP_STORE] = combine_store,
};

void describe_operation(Operation *operation, const Function *function, const Inst *shape, IdSpan operands)
{
    const Module *module = function->module;
    *operation = (Operation){.shape = *shape};
    if (is_call_opcode(shape->opcode)) {
        const Signature *signature = signature_at(module, shape->signature);
        const Global *callee = as_global(module, operands.items[operands.count - 1]);
        operands.count -= 1 + signature->bundle_operand_count;
        if (callee && callee->intrinsic && shape->opcode == OP_CALL && !signature->bundle_count &&
            !list_has(module, signature->attributes, FUNCTION_PLACE, ATTR_STRICTFP))
            operation->intrinsic = callee->intrinsic;
    }
    operation->operands = operands;
    operation->a = operands.count > 0 ? operands.items[0] : NO_VALUE;
    operation->b = operands.count > 1 ? operands.items[1] : NO_VALUE;
    operation->c = operands.count > 2 ? operands.items[2] : NO_VALUE;
    if (is_constant(operation->a) && is_local(operation->b)) {
        if (is_compare_opcode(shape->opcode))
            operation->shape.predicate = swapped_predicate(shape->predicate);
        if (is_compare_opcode(shape->opcode) || opcode_has(shape->opcode, TRAIT_COMMUTATIVE) ||
            is_commutative_intrinsic(operation->intrinsic))
            SWAP(operation->a, operation->b);
    }
}

static Value fold_constants(const Simplifier *simplifier, const Operation *operation)
{
    for_each (used, &operation->operands)
        if (!is_constant(*used))
            return NO_VALUE;
    Arena *scratch = simplifier->pass->scratch;
    const Inst *shape = &operation->shape;
    if (shape->opcode == OP_LOAD)
        return shape->flags & FLAG_VOLATILE ? NO_VALUE
                                            : fold_load(simplifier->module, scratch, operation->a, shape->type);
    if (shape->opcode == OP_CALL ? !operation->intrinsic : !finders[shape->opcode] && shape->opcode != OP_FNEG)
        return NO_VALUE;
    if (operation->inst)
        return fold_instruction(simplifier->function, scratch, operation->inst,
                                operands_of(simplifier->function, operation->inst));
    if (shape->opcode == OP_CALL)
        return fold_intrinsic(simplifier->module, scratch, operation->intrinsic, shape->type, operation->operands);
    return fold_operation(simplifier->module, scratch, shape, operation->operands);
}

static Value find_without_rules(Simplifier *simplifier, const Operation *operation)
{
    Fold *finder = finders[operation->shape.opcode];
    Value found = is_local(operation->a) ? NO_VALUE : fold_constants(simplifier, operation);
    return found || !finder ? found : finder(simplifier, operation);
}

static bool has_choice_operand(const Function *function, const Operation *operation)
{
    Opcode first = opcode_of(function, operation->a), second = opcode_of(function, operation->b);
    Opcode opcode = operation->shape.opcode;
    return (first == OP_SELECT || first == OP_PHI || second == OP_SELECT || second == OP_PHI) &&
           ((opcode >= OP_ADD && opcode <= OP_FCMP) || opcode == OP_GEP || opcode == OP_EXTRACTVALUE ||
            operation->intrinsic);
}

Value find_existing(Simplifier *simplifier, const Operation *operation)
{
    Value found = find_without_rules(simplifier, operation);
    if (!found)
        found = apply_rules(simplifier, operation, false);
    if (!found && is_thorough(simplifier))
        found = search_arithmetic(simplifier, operation);
    if (!found && has_choice_operand(simplifier->function, operation))
        found = find_through_choice(simplifier, operation);
    return found == operation->inst ? NO_VALUE : found; /* Unreachable code may use itself. */
}

Value find_like(Simplifier *simplifier, const Inst *shape, IdSpan operands)
{
    if (simplifier->nesting >= work_limit(simplifier->module, MAX_NESTING_OF_FINDS))
        return NO_VALUE;
    Operation operation;
    describe_operation(&operation, simplifier->function, shape, operands);
    simplifier->nesting++;
    Value found = find_existing(simplifier, &operation);
    simplifier->nesting--;
    return found;
}

Value find_binary(Simplifier *simplifier, Opcode opcode, Value left, Value right)
{
    return find_like(simplifier, &(Inst){.opcode = opcode, .type = type_of(simplifier->function, left)},
                     IDS(left, right));
}

Value find_comparison(Simplifier *simplifier, Predicate predicate, Value left, Value right)
{
    Inst shape = {
        .opcode = predicate >= ICMP_EQ ? OP_ICMP : OP_FCMP,
        .predicate = predicate,
        .type = type_shaped_like(simplifier->module, type_of(simplifier->function, left), I1_TYPE),
    };
    return find_like(simplifier, &shape, IDS(left, right));
}

static IdSpan with_operand(IdSpan operands, Value from, Value to, Value *room)
{
    for (uint32_t i = 0; i < operands.count; i++)
        room[i] = operands.items[i] == from ? to : operands.items[i];
    return (IdSpan){room, operands.count};
}

Value find_with_operand(Simplifier *simplifier, const Operation *operation, Value from, Value to)
{
    Value room[MAX_IMAGINED_OPERANDS];
    IdSpan operands = operation->operands;
    operands.count += operation->shape.opcode == OP_CALL;
    if (operands.count > MAX_IMAGINED_OPERANDS)
        return NO_VALUE;
    operands = with_operand(operands, from, to, room);
    if (operation->a != operation->operands.items[0])
        SWAP(room[0], room[1]);
    return find_like(simplifier, &operation->shape, operands);
}

Value build_with_operand(Simplifier *simplifier, Value inst, Value from, Value to)
{
    IdSpan operands = operands_of(simplifier->function, inst);
    Value *room = arena_array(simplifier->arena, operands.count, sizeof *room);
    return build(&simplifier->builder, *inst_at(simplifier->function, inst), with_operand(operands, from, to, room),
                 NO_IDS);
}

/* ---- In a sweep ---- */

/* Replaces integer operands that a dominating condition has pinned to a constant. */
static Value use_known_operands(Simplifier *simplifier, Value inst)
{
    const Function *function = simplifier->function;
    IdSpan operands = operands_of(function, inst);
    for (uint32_t i = 0; i < operands.count; i++) {
        Value constant = known_constant(&simplifier->facts, operands.items[i]);
        if (constant && (opcode_of(function, inst) != OP_RET || opcode_of(function, operands.items[i]) != OP_CALL))
            return change_operand(simplifier, inst, i, constant);
    }
    return NO_VALUE;
}

static Value fold_expression_operands(Simplifier *simplifier, Value inst)
{
    Module *module = simplifier->module;
    IdSpan operands = operands_of(simplifier->function, inst);
    for (uint32_t i = 0; i < operands.count; i++) {
        if (!is_constant_kind(module, operands.items[i], CONSTANT_EXPRESSION))
            continue;
        Value folded = fold_cast_expression(module, simplifier->pass->scratch, operands.items[i]);
        if (folded)
            return change_operand(simplifier, inst, i, folded);
    }
    return NO_VALUE;
}

static void put_constant_on_right(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    set_operand(function, operation->inst, 0, operation->a);
    set_operand(function, operation->inst, 1, operation->b);
    inst_at(function, operation->inst)->variant = operation->shape.variant;
    if (operation->intrinsic) {
        Module *module = simplifier->module;
        AttributeListId old = signature_of(function, operation->inst)->attributes, swapped = old;
        for (AttributePlace place = 0; place < 2; place++)
            swapped = list_with_set(module, swapped, place, attributes_at(module, old, 1 - place));
        set_call_attributes(function, operation->inst, swapped);
    }
    simplifier->changed = true;
}

/* Half of all instructions are loads, stores and jumps that a glance can dismiss. */
static bool is_plainly_final(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    const Value *operands = function->operands + inst->first_operand;
    switch (inst->opcode) {
    case OP_LOAD:
        return is_local(operands[0]) && opcode_of(function, operands[0]) != OP_SELECT &&
               !is_aggregate_type(function->module, inst->type);
    case OP_STORE:
        return is_local(operands[0]) && is_local(operands[1]) &&
               !is_aggregate_type(function->module, type_of(function, operands[0]));
    case OP_BR: return inst->operand_count == 0;
    case OP_CALL: return inst->type == VOID_TYPE && intrinsic_of(function, value) == INTRINSIC_LIFETIME_START;
    default: return !finders[inst->opcode] && !combiners[inst->opcode] && inst->opcode != OP_FNEG;
    }
}

Value simplify_inst(Simplifier *simplifier, Value inst)
{
    Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_PHI)
        return simplify_phi(simplifier, inst);
    if (simplifier->facts.stack.count && use_known_operands(simplifier, inst))
        return inst;
    if (is_thorough(simplifier) && fold_expression_operands(simplifier, inst))
        return inst;
    if (is_plainly_final(function, inst))
        return NO_VALUE;
    Operation operation;
    describe_inst(&operation, function, inst);
    bool is_used = use_count(function, inst) != 0;
    if (!(simplifier->features & SWEEP_COMBINE) && opcode == OP_CALL && !operation.intrinsic &&
        is_float_type(operation.shape.type) && library_call(function, inst))
        return combine_library_call(simplifier, &operation);
    if (!(simplifier->features & SWEEP_COMBINE))
        return is_used ? find_existing(simplifier, &operation) : NO_VALUE;

    if (operation.b && operation.a != operation.operands.items[0])
        put_constant_on_right(simplifier, &operation);
    Value simpler = NO_VALUE;
    if (is_used) {
        if ((simpler = find_without_rules(simplifier, &operation)) ||
            (simpler = apply_rules(simplifier, &operation, true)))
            return simpler;
        operation.operands.items = operands_of(function, inst).items;
        if (is_thorough(simplifier) && (simpler = search_arithmetic(simplifier, &operation)))
            return simpler;
        if (has_choice_operand(function, &operation) && ((simpler = find_through_choice(simplifier, &operation)) ||
                                                         (simpler = combine_into_choice(simplifier, &operation))))
            return simpler;
    }
    if (operation.shape.type > PTR_TYPE && (is_binary_opcode(opcode) || is_compare_opcode(opcode)) &&
        (simpler = combine_shuffled_operands(simplifier, &operation)))
        return simpler;
    return combiners[opcode] ? combiners[opcode](simplifier, &operation) : NO_VALUE;
}

/* ---- For other passes ---- */

static Simplifier simplifier_for(Pass *pass)
{
    return (Simplifier){
        .pass = pass,
        .function = pass->function,
        .module = pass->module,
        .query = {.function = pass->function, .has_unfinished_phis = true},
    };
}

Value simplify_to_existing(Pass *pass, Value inst)
{
    Simplifier simplifier = simplifier_for(pass);
    Operation operation;
    describe_inst(&operation, pass->function, inst);
    return find_existing(&simplifier, &operation);
}

Value simplify_operation(Pass *pass, Inst shape, IdSpan operands)
{
    Simplifier simplifier = simplifier_for(pass);
    Operation operation;
    describe_operation(&operation, pass->function, &shape, operands);
    return find_existing(&simplifier, &operation);
}
