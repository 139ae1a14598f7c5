/* Rewrites of shuffles, insertions and extractions, and of lanes that nothing reads. */
#include "opt/simplify/simplifier.h"

enum { MAX_DEMAND_DEPTH = 6, MAX_CHAIN = 64 };

static bool is_lanewise(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    if (opcode == OP_BITCAST)
        return lane_count(function, value) == lane_count(function, operand(function, value, 0));
    return opcode >= OP_ADD && opcode <= OP_SELECT;
}

static Value poison_like(const Function *function, Value value)
{
    return poison_constant(function->module, type_of(function, value));
}

static void read_mask(const Function *function, Value shuffle, uint32_t *mask)
{
    for (uint32_t i = 0; i < lane_count(function, shuffle); i++)
        mask[i] = mask_element(function->module, operand(function, shuffle, 2), i);
}

/* ---- Lanes that are not read ---- */

static Value without_lanes(Simplifier *simplifier, Value vector, uint64_t demanded, uint32_t depth);

static Value constant_without_lanes(Simplifier *simplifier, Value vector, uint64_t demanded)
{
    Module *module = simplifier->module;
    Value lanes[MAX_VECTOR_LANES];
    uint32_t count = lane_count(simplifier->function, vector);
    if (!is_constant_kind(module, vector, CONSTANT_AGGREGATE))
        return NO_VALUE;
    for (uint32_t i = 0; i < count; i++) {
        lanes[i] = constant_element(module, vector, i);
        lanes[i] = demanded >> i & 1 ? lanes[i] : poison_like(simplifier->function, lanes[i]);
    }
    Value trimmed = aggregate_constant(module, type_of(simplifier->function, vector), (IdSpan){lanes, count});
    return trimmed == vector ? NO_VALUE : trimmed;
}

/* The lanes of operand `index` that the demanded lanes of `inst` read. */
static uint64_t lanes_read(const Function *function, Value inst, uint32_t index, uint64_t demanded)
{
    uint32_t count = lane_count(function, operand(function, inst, index)), mask[MAX_VECTOR_LANES];
    uint64_t lane, read = 0;
    switch (opcode_of(function, inst)) {
    case OP_INSERTELEMENT:
        return match_int(function->module, operand(function, inst, 2), &lane) && lane < count
                   ? demanded & ~(UINT64_C(1) << lane)
                   : demanded;
    case OP_EXTRACTELEMENT:
        return match_int(function->module, operand(function, inst, 1), &lane) && lane < count ? UINT64_C(1) << lane
                                                                                              : low_bits(count);
    case OP_SHUFFLEVECTOR:
        read_mask(function, inst, mask);
        for (uint32_t i = 0; i < lane_count(function, inst); i++)
            if (demanded >> i & 1 && mask[i] != POISON_LANE && mask[i] / count == index)
                read |= UINT64_C(1) << mask[i] % count;
        return read;
    default: return demanded;
    }
}

static Value find_simpler_operand(Simplifier *simplifier, Value inst, uint64_t demanded, uint32_t depth,
                                  uint32_t *index)
{
    const Function *function = simplifier->function;
    uint32_t count = opcode_of(function, inst) == OP_SHUFFLEVECTOR ? 2 : inst_at(function, inst)->operand_count;
    for (*index = 0; *index < count; ++*index) {
        Value used = operand(function, inst, *index);
        if (!lane_count(function, used) || (is_constant(used) && is_lanewise(function, inst)))
            continue;
        uint64_t read = lanes_read(function, inst, *index, demanded);
        Value simpler =
            read == low_bits(lane_count(function, used)) ? NO_VALUE : without_lanes(simplifier, used, read, depth + 1);
        if (simpler)
            return simpler;
    }
    return NO_VALUE;
}

/* A vector that agrees with this one in the demanded lanes and is simpler; or NO_VALUE. */
static Value without_lanes(Simplifier *simplifier, Value vector, uint64_t demanded, uint32_t depth)
{
    Function *function = simplifier->function;
    if (!demanded)
        return is_poison(function->module, vector) ? NO_VALUE : poison_like(function, vector);
    if (is_constant(vector))
        return constant_without_lanes(simplifier, vector, demanded);
    Opcode opcode = opcode_of(function, vector);
    uint64_t lane;
    if (opcode == OP_INSERTELEMENT && match_int(function->module, operand(function, vector, 2), &lane) &&
        lanes_read(function, vector, 0, demanded) == demanded)
        return operand(function, vector, 0);
    bool is_transparent = opcode == OP_INSERTELEMENT || opcode == OP_SHUFFLEVECTOR ||
                          (is_lanewise(function, vector) && !opcode_has(opcode, TRAIT_DIVISION));
    if (!is_transparent || !has_one_use(function, vector) || depth >= work_limit(function->module, MAX_DEMAND_DEPTH))
        return NO_VALUE;
    uint32_t index;
    Value operands[3], simpler = find_simpler_operand(simplifier, vector, demanded, depth, &index);
    if (!simpler)
        return NO_VALUE;
    Inst shape = *inst_at(function, vector);
    memcpy(operands, operands_of(function, vector).items, shape.operand_count * sizeof *operands);
    operands[index] = simpler;
    return build(&simplifier->builder, shape, (IdSpan){operands, shape.operand_count}, NO_IDS);
}

static Value combine_unread_lanes(Simplifier *simplifier, Value inst)
{
    uint32_t index;
    Value simpler = find_simpler_operand(simplifier, inst, low_bits(lane_count(simplifier->function, inst)), 0, &index);
    return simpler ? change_operand(simplifier, inst, index, simpler) : NO_VALUE;
}

/* ---- Gathering lanes into one shuffle ---- */

typedef struct {
    Value sources[2];
    uint32_t mask[MAX_VECTOR_LANES];
} Gathering;

static bool gather_lane(const Function *function, Gathering *gathering, uint32_t index, Lane lane)
{
    gathering->mask[index] = POISON_LANE;
    if (is_poison(function->module, lane.vector))
        return true;
    if (lane.index == SCALAR_LANE || !lane_count(function, lane.vector))
        return false;
    uint32_t side = gathering->sources[0] && gathering->sources[0] != lane.vector;
    if (side && ((gathering->sources[1] && gathering->sources[1] != lane.vector) ||
                 type_of(function, lane.vector) != type_of(function, gathering->sources[0])))
        return false;
    gathering->sources[side] = lane.vector;
    gathering->mask[index] = lane.index + side * lane_count(function, lane.vector);
    return true;
}

static Value build_gathering(Simplifier *simplifier, const Gathering *gathering, uint32_t count)
{
    Value first = gathering->sources[0], second = gathering->sources[1];
    return first
               ? build_shuffle(&simplifier->builder, first, second ? second : poison_like(simplifier->function, first),
                               (IdSpan){gathering->mask, count})
               : NO_VALUE;
}

/* Looks through an operand that is a shuffle itself, or an insertion of what was extracted. */
static Value combine_nested_shuffle(Simplifier *simplifier, Value shuffle, Value inner)
{
    const Function *function = simplifier->function;
    Gathering gathering = {0};
    uint32_t count = lane_count(function, shuffle);
    for (uint32_t i = 0; i < count; i++) {
        Lane lane = {shuffle, i};
        step_back(function, &lane);
        if (lane.vector == inner &&
            (!step_back(function, &lane) ||
             (lane.index == SCALAR_LANE && is_local(lane.vector) && !step_back(function, &lane))))
            return NO_VALUE;
        if (!gather_lane(function, &gathering, i, lane))
            return NO_VALUE;
    }
    return build_gathering(simplifier, &gathering, count);
}

/* ---- Shuffles of arithmetic ---- */

/* `opcode variable, constant`, or the other way round. */
typedef struct {
    Opcode opcode;
    Flags flags;
    Value variable, constant;
    uint32_t constant_index;
} WithConstant;

static bool match_operation_with_constant(const Function *function, Value value, WithConstant *form)
{
    if (!is_binary_opcode(opcode_of(function, value)))
        return false;
    uint32_t index = !is_constant(operand(function, value, 0));
    *form = (WithConstant){opcode_of(function, value), inst_at(function, value)->flags,
                           operand(function, value, !index), operand(function, value, index), index};
    return is_constant(form->constant) && !is_constant_kind(function->module, form->constant, CONSTANT_EXPRESSION);
}

/* Spells `value` as an operation like `model`, with a constant that changes nothing if need be. */
static bool spell_like(Simplifier *simplifier, Value value, WithConstant model, WithConstant *form)
{
    const Function *function = simplifier->function;
    Module *module = simplifier->module;
    TypeId type = type_of(function, value);
    if (value == model.variable) {
        *form = model;
        form->constant = model.opcode == OP_AND ? all_ones(module, type)
                         : model.opcode < OP_FADD
                             ? int_constant(module, type, model.opcode >= OP_MUL && model.opcode <= OP_SDIV)
                             : NO_VALUE;
        return model.constant_index && form->constant && model.opcode != OP_UREM && model.opcode != OP_SREM;
    }
    if (!match_operation_with_constant(function, value, form) || form->constant_index != model.constant_index)
        return false;
    if (form->opcode == OP_OR && form->flags && model.opcode == OP_ADD)
        form->opcode = OP_ADD, form->flags = WRAP_FLAGS;
    if (form->opcode == OP_SHL && model.opcode == OP_MUL && form->constant_index)
        *form = (WithConstant){OP_MUL, 0, form->variable,
                               find_binary(simplifier, OP_SHL, int_constant(module, type, 1), form->constant), 1};
    return form->opcode == model.opcode && form->constant;
}

/* A shuffle that leaves each lane in its place picks between two operations by picking their constants. */
static Value combine_blend(Simplifier *simplifier, Value shuffle)
{
    Function *function = simplifier->function;
    Value sides[] = {operand(function, shuffle, 0), operand(function, shuffle, 1)};
    uint32_t count = lane_count(function, shuffle), mask[MAX_VECTOR_LANES];
    read_mask(function, shuffle, mask);
    for (uint32_t i = 0; i < count; i++) {
        mask[i] = mask[i] == POISON_LANE ? i : mask[i];
        if (count != lane_count(function, sides[0]) || mask[i] % count != i)
            return NO_VALUE;
    }
    WithConstant forms[2];
    uint32_t model = 0;
    while (model < 2 && !(match_operation_with_constant(function, sides[model], &forms[model]) &&
                          spell_like(simplifier, sides[!model], forms[model], &forms[!model])))
        model++;
    if (model == 2 || (forms[0].variable != forms[1].variable && !has_one_use(function, sides[0]) &&
                       !has_one_use(function, sides[1])))
        return NO_VALUE;
    Builder *builder = &simplifier->builder;
    Value constant = build_shuffle(builder, forms[0].constant, forms[1].constant, (IdSpan){mask, count});
    Value variable = build_shuffle(builder, forms[0].variable, forms[1].variable, (IdSpan){mask, count});
    return build_binary(builder, forms[0].opcode, forms[0].flags & forms[1].flags,
                        forms[0].constant_index ? variable : constant, forms[0].constant_index ? constant : variable);
}

static Value combine_shuffled_casts(Simplifier *simplifier, Value shuffle)
{
    Function *function = simplifier->function;
    Value a = operand(function, shuffle, 0), b = operand(function, shuffle, 1);
    Opcode opcode = opcode_of(function, a);
    if ((opcode != OP_FNEG && (opcode < OP_ZEXT || opcode > OP_SITOFP)) || opcode_of(function, b) != opcode ||
        !has_one_use(function, a) || !has_one_use(function, b) ||
        lane_count(function, shuffle) > lane_count(function, a) ||
        type_of(function, operand(function, a, 0)) != type_of(function, operand(function, b, 0)))
        return NO_VALUE;
    uint32_t mask[MAX_VECTOR_LANES];
    read_mask(function, shuffle, mask);
    Inst shape = {.opcode = opcode,
                  .flags = inst_at(function, a)->flags & inst_at(function, b)->flags,
                  .type = type_of(function, shuffle)};
    Value shuffled = build_shuffle(&simplifier->builder, operand(function, a, 0), operand(function, b, 0),
                                   (IdSpan){mask, lane_count(function, shuffle)});
    return build(&simplifier->builder, shape, IDS(shuffled), NO_IDS);
}

Value combine_shuffle(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Value inst = operation->inst, combined;
    if (!lane_count(function, inst) || !lane_count(function, operation->a))
        return NO_VALUE;
    if (operation->a == operation->b || is_poison(function->module, operation->a))
        return combine_nested_shuffle(simplifier, inst, NO_VALUE);
    if ((combined = combine_blend(simplifier, inst)) || (combined = combine_unread_lanes(simplifier, inst)))
        return combined;
    for (uint32_t i = 0; i < 2; i++) {
        Value inner = operand(function, inst, i);
        /* Back ends do well with the shuffles that the program wrote; only one that dies may make way for a new one. */
        if ((opcode_of(function, inner) == OP_SHUFFLEVECTOR || opcode_of(function, inner) == OP_INSERTELEMENT) &&
            has_one_use(function, inner) && is_thorough(simplifier) &&
            (combined = combine_nested_shuffle(simplifier, inst, inner)))
            return combined;
    }
    return combine_shuffled_casts(simplifier, inst);
}

/* An operation on vectors that were shuffled alike is done first, and shuffled once. */
Value combine_shuffled_operands(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value a = operation->a, b = operation->b;
    if (opcode_of(function, a) != OP_SHUFFLEVECTOR || opcode_of(function, b) != OP_SHUFFLEVECTOR ||
        !lane_count(function, a) || opcode_has(operation->shape.opcode, TRAIT_DIVISION))
        return NO_VALUE;
    Value x = operand(function, a, 0), y = operand(function, b, 0);
    Inst shape = operation->shape;
    if (opcode_has(shape.opcode, TRAIT_COMMUTATIVE) && type_of(function, x) == shape.type) {
        /* Two blends that between them hold each lane of both sources. */
        uint32_t i = 0;
        for (y = operand(function, a, 1); i < lane_count(function, a); i++) {
            Lane left = {a, i}, right = {b, i};
            step_back(function, &left), step_back(function, &right);
            if (left.index != i || right.index != i ||
                !((left.vector == x && right.vector == y) || (left.vector == y && right.vector == x)))
                break;
        }
        if (i == lane_count(function, a))
            return build(&simplifier->builder, shape, IDS(x, y), NO_IDS);
        y = operand(function, b, 0);
    }
    if (operand(function, a, 2) != operand(function, b, 2) || type_of(function, x) != type_of(function, y) ||
        !is_poison(function->module, operand(function, a, 1)) ||
        !is_poison(function->module, operand(function, b, 1)) ||
        (!has_one_use(function, a) && !has_one_use(function, b) && a != b))
        return NO_VALUE;
    uint32_t mask[MAX_VECTOR_LANES];
    read_mask(function, a, mask);
    shape.type = type_shaped_like(function->module, type_of(function, x), scalar_type(function->module, shape.type));
    Value whole = build(&simplifier->builder, shape, IDS(x, y), NO_IDS);
    return build_shuffle(&simplifier->builder, whole, poison_like(function, whole),
                         (IdSpan){mask, lane_count(function, a)});
}

/* ---- Insertions and extractions ---- */

static bool is_inner_insertion(Function *function, Value insertion)
{
    return has_one_use(function, insertion) &&
           opcode_of(function, user_of(function, first_use(function, insertion))) == OP_INSERTELEMENT;
}

/* A chain of insertions is a splat if they all insert one value, and a shuffle if they move lanes of two vectors. */
static Value combine_insertion_chain(Simplifier *simplifier, Value last)
{
    Function *function = simplifier->function;
    Gathering gathering = {0};
    Value scalar = operand(function, last, 1);
    uint32_t count = lane_count(function, last), copies = 0, splat_mask[MAX_VECTOR_LANES];
    bool can_gather = true, is_splat = true;
    for (uint32_t i = 0; i < count; i++) {
        Lane lane = {last, i};
        for (uint32_t step = 0;
             step < MAX_CHAIN && lane.index != SCALAR_LANE && opcode_of(function, lane.vector) == OP_INSERTELEMENT;
             step++)
            if (!step_back(function, &lane))
                return NO_VALUE;
        copies += lane.vector == scalar;
        is_splat &= lane.vector == scalar || is_poison(function->module, lane.vector);
        splat_mask[i] = lane.vector == scalar ? 0 : POISON_LANE;
        if (lane.index == SCALAR_LANE && !is_poison(function->module, lane.vector))
            step_back(function, &lane);
        can_gather = can_gather && gather_lane(function, &gathering, i, lane);
    }
    if (can_gather)
        return build_gathering(simplifier, &gathering, count);
    if (!is_splat || copies < 3)
        return NO_VALUE;
    Value first = build_insert_element(&simplifier->builder, poison_like(function, last), scalar, 0);
    return build_shuffle(&simplifier->builder, first, poison_like(function, last), (IdSpan){splat_mask, count});
}

Value combine_insert_element(Simplifier *simplifier, const Operation *operation)
{
    Value inst = operation->inst;
    if (!lane_count(simplifier->function, inst))
        return NO_VALUE;
    Value combined =
        is_inner_insertion(simplifier->function, inst) ? NO_VALUE : combine_insertion_chain(simplifier, inst);
    return combined ? combined : combine_unread_lanes(simplifier, inst);
}

/* One lane of an operation is the operation on that lane, which pays if all but one operand has it ready. */
static Value combine_scalarized(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value vector = operation->a, operands[3];
    if (!has_one_use(function, vector) || !is_lanewise(function, vector) ||
        opcode_has(opcode_of(function, vector), TRAIT_DIVISION))
        return NO_VALUE;
    Inst shape = *inst_at(function, vector), extraction = operation->shape;
    uint32_t missing = 0;
    for (uint32_t i = 0; i < shape.operand_count; i++) {
        Value used = operand(function, vector, i);
        extraction.type = scalar_type(function->module, type_of(function, used));
        operands[i] = extraction.type == type_of(function, used)
                          ? used
                          : find_like(simplifier, &extraction, IDS(used, operation->b));
        missing += !operands[i];
    }
    if (missing > 1)
        return NO_VALUE;
    for (uint32_t i = 0; i < shape.operand_count; i++) {
        Value used = operand(function, vector, i);
        extraction.type = scalar_type(function->module, type_of(function, used));
        if (!operands[i])
            operands[i] = build(&simplifier->builder, extraction, IDS(used, operation->b), NO_IDS);
    }
    shape.type = operation->shape.type;
    return build(&simplifier->builder, shape, (IdSpan){operands, shape.operand_count}, NO_IDS);
}

Value combine_extract_element(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    uint64_t index;
    if (!lane_count(function, operation->a) || !match_int(function->module, operation->b, &index))
        return NO_VALUE;
    Lane lane = {operation->a, (uint32_t)index};
    if (is_local(lane.vector) && step_back(function, &lane) && lane.index != SCALAR_LANE)
        return build_extract_element(&simplifier->builder, lane.vector, lane.index);
    Value combined = combine_scalarized(simplifier, operation);
    return combined ? combined : combine_unread_lanes(simplifier, operation->inst);
}
