/* The constant folder's entry points, and the operations that only move values about. */
#include "ir/call.h"
#include "ir/fold_internal.h"

/* ---- Choices ---- */

static Value fold_select_lane(const Folder *folder, const void *operation, TypeId type, IdSpan operands)
{
    (void)operation;
    Module *module = folder->module;
    Value condition = operands.items[0], if_true = operands.items[1], if_false = operands.items[2];
    if (is_poison(module, condition))
        return poison_constant(module, type);
    if (condition == TRUE_VALUE || condition == FALSE_VALUE)
        return condition == TRUE_VALUE ? if_true : if_false;
    if (is_undef_or_poison(module, condition))
        return is_undef_or_poison(module, if_true) ? if_true : if_false;
    if (if_true == if_false || is_poison(module, if_true))
        return if_false;
    return is_poison(module, if_false) ? if_true : NO_VALUE;
}

static Value fold_select(const Folder *folder, TypeId type, IdSpan operands)
{
    if (is_vector_type(folder->module, constant_type(folder->module, operands.items[0])))
        return fold_each_lane(folder, fold_select_lane, NULL, type, operands);
    return fold_select_lane(folder, NULL, type, operands);
}

/* Undef and poison become zero. An expression that may be poison cannot be frozen here. */
static Value fold_freeze(const Folder *folder, Value value, uint32_t *budget)
{
    Module *module = folder->module;
    const Constant *constant = constant_at(module, value);
    bool is_expression = constant->kind == CONSTANT_EXPRESSION;
    if (is_undef_or_poison(module, value))
        return type_kind(module, constant->type) == TYPE_TARGET ? NO_VALUE : zero_constant(module, constant->type);
    if (!is_expression && constant->kind != CONSTANT_SPLAT && constant->kind != CONSTANT_AGGREGATE)
        return value;
    if (constant->operand_count > *budget)
        return NO_VALUE;
    if (is_expression &&
        (constant->flags || constant->opcode > OP_GEP || (constant->opcode == OP_GEP && constant->in_range_start)))
        return NO_VALUE;
    *budget -= constant->operand_count;
    Value *frozen = arena_array(folder->scratch, constant->operand_count, sizeof(Value));
    for (uint32_t i = 0; i < constant->operand_count; i++)
        if (!(frozen[i] = fold_freeze(folder, constant->operands[i], budget)))
            return NO_VALUE;
    return constant_with_operands(module, value, (IdSpan){frozen, constant->operand_count});
}

/* ---- Vectors and aggregates ---- */

/* NULL if they cannot be listed. */
static Value *list_elements(const Folder *folder, Value whole)
{
    Module *module = folder->module;
    TypeId type = constant_type(module, whole);
    uint64_t count = element_count(module, type);
    if (count > FOLD_ELEMENT_LIMIT || type_at(module, type)->is_scalable)
        return NULL;
    Value *elements = arena_array(folder->scratch, count, sizeof(Value));
    for (uint64_t i = 0; i < count; i++)
        if (!(elements[i] = constant_element(module, whole, i)))
            return NULL;
    return elements;
}

static Value with_element(const Folder *folder, Value whole, uint64_t index, Value element)
{
    Module *module = folder->module;
    if (constant_element(module, whole, index) == element)
        return whole;
    Value *elements = list_elements(folder, whole);
    if (!elements)
        return NO_VALUE;
    TypeId type = constant_type(module, whole);
    elements[index] = element;
    return aggregate_constant(module, type, (IdSpan){elements, (uint32_t)element_count(module, type)});
}

/* extractelement, or with three operands insertelement. */
static Value fold_element_access(const Folder *folder, TypeId type, IdSpan operands)
{
    Module *module = folder->module;
    Value vector = operands.items[0], index = operands.items[operands.count - 1];
    TypeId vector_type = constant_type(module, vector);
    if (!is_number(module, index))
        return is_undef_or_poison(module, index) ? poison_constant(module, type) : NO_VALUE;
    uint64_t length = element_count(module, vector_type);
    uint64_t lane = wide_limited(number_bits(module, folder->scratch, index), length);
    if (lane == length)
        return is_fixed_vector_type(module, vector_type) ? poison_constant(module, type) : NO_VALUE;
    return operands.count == 2 ? constant_element(module, vector, lane)
                               : with_element(folder, vector, lane, operands.items[1]);
}

/* `sources` are the two vectors. */
static Value fold_shuffle_lane(const Folder *folder, const void *sources, TypeId type, IdSpan mask_lane)
{
    Module *module = folder->module;
    const Value *vectors = sources;
    uint64_t index, length = element_count(module, constant_type(module, vectors[0]));
    if (!match_int(module, mask_lane.items[0], &index))
        return poison_constant(module, type);
    return constant_element(module, vectors[index / length], index % length);
}

static Value fold_extractvalue(Module *module, IdSpan operands)
{
    Value part = operands.items[0];
    for (uint32_t i = 1; part && i < operands.count; i++)
        part = constant_element(module, part, constant_at(module, operands.items[i])->bits);
    return part;
}

static Value fold_insertvalue(const Folder *folder, Value whole, Value member, IdSpan path)
{
    if (!path.count)
        return member;
    uint64_t index = constant_at(folder->module, path.items[0])->bits;
    Value part = constant_element(folder->module, whole, index);
    part = part ? fold_insertvalue(folder, part, member, (IdSpan){path.items + 1, path.count - 1}) : NO_VALUE;
    return part ? with_element(folder, whole, index, part) : NO_VALUE;
}

/* ---- Operations ---- */

/* Most folds are of small integers. They need no scratch memory and no wide arithmetic. */
static Value fold_words(Module *module, const Inst *shape, IdSpan operands)
{
    Opcode opcode = shape->opcode;
    uint64_t a, b, result;
    if (!match_int(module, operands.items[0], &a))
        return NO_VALUE;
    uint32_t width = type_at(module, constant_type(module, operands.items[0]))->width;
    Outcome outcome;
    if (opcode >= OP_ADD && opcode <= OP_XOR && match_int(module, operands.items[1], &b))
        outcome = evaluate_word_binary(opcode, 0, width, a, b, &result);
    else if (opcode == OP_ICMP && match_int(module, operands.items[1], &b))
        outcome = evaluate_word_compare(shape->predicate, 0, width, a, b, &result);
    else if (opcode >= OP_TRUNC && opcode <= OP_SEXT && type_at(module, shape->type)->width <= 64)
        outcome = evaluate_word_cast(opcode, 0, width, type_at(module, shape->type)->width, a, &result);
    else
        return NO_VALUE;
    return outcome == OUTCOME_VALUE ? int_constant(module, shape->type, result) : poison_constant(module, shape->type);
}

static Value fold_any_operation(const Folder *folder, const Inst *shape, IdSpan operands)
{
    const Value *items = operands.items;
    uint32_t budget = FOLD_ELEMENT_LIMIT;
    switch (shape->opcode) {
    case OP_SELECT: return fold_select(folder, shape->type, operands);
    case OP_FREEZE: return fold_freeze(folder, items[0], &budget);
    case OP_BITCAST: return fold_cast(folder, OP_BITCAST, items[0], shape->type);
    case OP_GEP: return fold_getelementptr(folder, shape, operands);
    case OP_EXTRACTELEMENT:
    case OP_INSERTELEMENT: return fold_element_access(folder, shape->type, operands);
    case OP_SHUFFLEVECTOR: return fold_each_lane(folder, fold_shuffle_lane, items, shape->type, IDS(items[2]));
    case OP_EXTRACTVALUE: return fold_extractvalue(folder->module, operands);
    case OP_INSERTVALUE: return fold_insertvalue(folder, items[0], items[1], (IdSpan){items + 2, operands.count - 2});
    default: {
        LaneOperation operation = {.opcode = shape->opcode, .predicate = shape->predicate};
        return fold_lanewise(folder, operation, shape->type, operands);
    }
    }
}

static Value fold_operation_with(const Folder *folder, const Inst *shape, IdSpan operands)
{
    if (shape->opcode < OP_ADD || shape->opcode > OP_INSERTVALUE)
        return NO_VALUE;
    Value result = fold_words(folder->module, shape, operands);
    if (result)
        return result;
    ArenaMark start = arena_mark(folder->scratch);
    result = fold_any_operation(folder, shape, operands);
    arena_release(folder->scratch, start);
    return result;
}

Value fold_operation(Module *module, Arena *scratch, const Inst *shape, IdSpan operands)
{
    return fold_operation_with(&(Folder){module, scratch, false}, shape, operands);
}

/* ---- Intrinsics ---- */

/* The sum and the product of floating-point lanes start from a value of their own. */
static Value fold_reduction(const Folder *folder, LaneOperation step, TypeId type, IdSpan arguments)
{
    Value vector = arguments.items[arguments.count - 1], *lanes = list_elements(folder, vector);
    if (!lanes)
        return NO_VALUE;
    Value total = arguments.count == 2 ? arguments.items[0] : lanes[0];
    uint64_t count = element_count(folder->module, constant_type(folder->module, vector));
    for (uint64_t i = arguments.count == 2 ? 0 : 1; total && i < count; i++)
        total = fold_lanewise(folder, step, type, IDS(total, lanes[i]));
    return total;
}

static Value fold_any_intrinsic(const Folder *folder, Intrinsic intrinsic, TypeId type, IdSpan arguments)
{
    Module *module = folder->module;
    LaneOperation operation = {.opcode = OP_CALL, .intrinsic = intrinsic};
    if (is_lanewise_intrinsic(intrinsic))
        return fold_lanewise(folder, operation, type, arguments);
    if (find_reduction_step(intrinsic, &operation))
        return fold_reduction(folder, operation, type, arguments);
    switch (intrinsic) {
    case INTRINSIC_EXPECT:
    case INTRINSIC_EXPECT_WITH_PROBABILITY: return arguments.items[0];
    case INTRINSIC_IS_CONSTANT:
        return constant_at(module, splat_element(module, arguments.items[0]))->kind <= CONSTANT_POISON ? TRUE_VALUE
                                                                                                       : NO_VALUE;
    case INTRINSIC_PTRMASK:
        return is_zero(module, arguments.items[0]) || is_poison(module, arguments.items[0]) ? arguments.items[0]
                                                                                            : NO_VALUE;
    default: return NO_VALUE;
    }
}

static Value fold_intrinsic_with(const Folder *folder, Intrinsic intrinsic, TypeId type, IdSpan arguments)
{
    ArenaMark start = arena_mark(folder->scratch);
    Value result = fold_any_intrinsic(folder, intrinsic, type, arguments);
    arena_release(folder->scratch, start);
    return result;
}

Value fold_intrinsic(Module *module, Arena *scratch, Intrinsic intrinsic, TypeId type, IdSpan arguments)
{
    return fold_intrinsic_with(&(Folder){module, scratch, false}, intrinsic, type, arguments);
}

/* ---- Instructions ---- */

bool may_flush_subnormals(const Function *function)
{
    const Text keys[] = {TEXT("denormal-fp-math"), TEXT("denormal-fp-math-f32")};
    AttributeSetId attributes = attributes_at(function->module, function->global->attributes, FUNCTION_PLACE);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        Text mode = string_attribute(function->module, attributes, keys[i]);
        if (mode.length && !text_is(mode, "ieee") && !text_is(mode, "ieee,ieee"))
            return true;
    }
    return false;
}

Predicate constrained_predicate(const Module *module, Value name)
{
    Text keyword = is_constant_kind(module, name, CONSTANT_METADATA)
                       ? metadata_text(module, constant_at(module, name)->detail)
                       : TEXT("");
    Predicate predicate = FCMP_UNE;
    while (predicate != FCMP_FALSE && !text_is(keyword, predicate_keywords[predicate]))
        predicate--;
    return predicate;
}

/* A comparison of numbers, as opposed to NaNs, raises no exception and does not round. */
static Value fold_constrained_comparison(const Folder *folder, TypeId type, IdSpan operands)
{
    Inst shape = {.opcode = OP_FCMP, .predicate = FCMP_ORD, .type = type};
    IdSpan compared = {operands.items, 2};
    if (fold_operation_with(folder, &shape, compared) != TRUE_VALUE)
        return NO_VALUE;
    shape.predicate = constrained_predicate(folder->module, operands.items[2]);
    return fold_operation_with(folder, &shape, compared);
}

Value fold_instruction(const Function *function, Arena *scratch, Value inst, IdSpan operands)
{
    Module *module = function->module;
    const Inst *shape = inst_at(function, inst);
    if (shape->opcode == OP_LOAD)
        return shape->flags & FLAG_VOLATILE ? NO_VALUE : fold_load(module, scratch, operands.items[0], shape->type);
    bool takes_reals = operands.count && is_float_type(scalar_type(module, constant_type(module, operands.items[0])));
    Folder folder = {module, scratch, takes_reals && !may_flush_subnormals(function)};
    if (shape->opcode != OP_CALL)
        return fold_operation_with(&folder, shape, operands);
    Intrinsic intrinsic = intrinsic_of(function, inst);
    if (intrinsic == INTRINSIC_EXPERIMENTAL_CONSTRAINED_FCMP || intrinsic == INTRINSIC_EXPERIMENTAL_CONSTRAINED_FCMPS)
        return fold_constrained_comparison(&folder, shape->type, operands);
    if (takes_reals && call_has(function, inst, FUNCTION_PLACE, ATTR_STRICTFP))
        return NO_VALUE;
    IdSpan arguments = {operands.items, call_arguments(function, inst).count};
    return fold_intrinsic_with(&folder, intrinsic, shape->type, arguments);
}

Value fold_cast_expression(Module *module, Arena *scratch, Value expression)
{
    const Constant *cast = constant_at(module, expression);
    Inst shape = {.opcode = cast->opcode, .type = cast->type};
    Value folded =
        is_cast_opcode(shape.opcode) ? fold_operation(module, scratch, &shape, constant_operands(cast)) : NO_VALUE;
    return folded && !is_constant_kind(module, folded, CONSTANT_EXPRESSION) ? folded : NO_VALUE;
}
