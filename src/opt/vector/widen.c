/* Describes scalar instructions to the target's cost table, and builds their vector forms. */
#include "opt/vector/widen.h"
#include "ir/evaluate.h"
#include "ir/match.h"

bool is_lane_type(const Module *module, TypeId type)
{
    if (type <= PTR_TYPE)
        return (type >= HALF_TYPE && type <= DOUBLE_TYPE) || (type >= I1_TYPE && type != I128_TYPE);
    return is_pointer_type(module, type) || (is_integer_type(module, type) && integer_width(module, type) <= 64);
}

bool packs_like_array(Module *module, TypeId type)
{
    const TypeLayout *layout = type_layout(module, type);
    return is_lane_type(module, type) && layout->bits == 8 * layout->size;
}

static bool is_vector_intrinsic(Intrinsic intrinsic)
{
    return is_lanewise_intrinsic(intrinsic) || intrinsic == INTRINSIC_FMULADD;
}

bool has_vector_form(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_CALL) {
        if (!is_vector_intrinsic(intrinsic_of(function, inst)) || signature_of(function, inst)->bundle_count ||
            call_has(function, inst, FUNCTION_PLACE, ATTR_STRICTFP))
            return false;
    } else if (!is_binary_opcode(opcode) && !is_cast_opcode(opcode) && !is_compare_opcode(opcode) &&
               opcode != OP_FNEG && opcode != OP_SELECT && opcode != OP_FREEZE) {
        return false;
    }
    return is_lane_type(function->module, type_of(function, inst)) &&
           is_lane_type(function->module, type_of(function, operand(function, inst, 0))) &&
           is_lane_type(function->module,
                        type_of(function, operand(function, inst, value_operand_count(function, inst) - 1)));
}

bool is_scalar_operand(const Function *function, Value inst, uint32_t index)
{
    if (index == 0 || opcode_of(function, inst) != OP_CALL)
        return false;
    return intrinsic_of(function, inst) == INTRINSIC_POWI ||
           call_has(function, inst, (AttributePlace)index, ATTR_IMMARG);
}

Value build_like(Builder *builder, Value inst, TypeId type, Flags flags, IdSpan operands)
{
    Function *function = builder->function;
    Inst shape = *inst_at(function, inst);
    if (shape.opcode != OP_CALL) {
        shape.type = type;
        shape.flags = flags;
        return build(builder, shape, operands, NO_IDS);
    }
    uint32_t first_new = function->value_count;
    Value call = build_intrinsic(builder, intrinsic_of(function, inst), type, operands);
    if (is_local(call) && call >= first_new)
        inst_at(function, call)->flags = flags;
    return call;
}

AttachmentsId access_tags(const Function *function, Value access)
{
    return attachments_only(function->module, attachments_of(function, access),
                            ATTACHMENT_BIT(ATTACH_TBAA) | ATTACHMENT_BIT(ATTACH_INVARIANT_LOAD));
}

Value build_permutation(Builder *builder, Value vector, IdSpan mask)
{
    bool is_identity = mask.count == lane_count(builder->function, vector);
    for (uint32_t i = 0; i < mask.count; i++)
        is_identity &= mask.items[i] == i;
    Value poison = poison_constant(builder->function->module, type_of(builder->function, vector));
    return is_identity ? vector : build_shuffle(builder, vector, poison, mask);
}

Value build_lanes(Builder *builder, Value vector, uint32_t first, int32_t stride, uint32_t count)
{
    uint32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        mask[i] = first + i * (uint32_t)stride;
    return build_permutation(builder, vector, (IdSpan){mask, count});
}

/* ---- Costs ---- */

Costs costs_for(Function *function)
{
    return (Costs){function, function->module->target->vector_unit(function), .mask_bits = 32};
}

uint32_t lane_bits(const Costs *costs, TypeId type)
{
    if (type == I1_TYPE || type == VOID_TYPE)
        return costs->mask_bits;
    return 1u << ceil_log2(max_unsigned(type_bits(costs->function->module, type), 8));
}

OperandShape shape_of_constant(const Module *module, Value value)
{
    uint64_t bits;
    if (!match_int(module, value, &bits))
        return OPERAND_VARIES;
    return is_power_of_two(bits) ? OPERAND_POWER_OF_TWO : OPERAND_SPLAT;
}

Operation plain_operation(const Costs *costs, Opcode opcode, TypeId type, uint32_t lanes)
{
    uint32_t bits = lane_bits(costs, type);
    return (Operation){
        .opcode = opcode, .is_float = is_float_type(type), .lanes = lanes, .bits = bits, .source_bits = bits};
}

/* How many bits a factor plainly fits in. */
static uint32_t factor_bits(const Function *function, Value factor, uint32_t width)
{
    Value inner;
    uint64_t bits;
    if (match_int(function->module, factor, &bits))
        return floor_log2(bits | 1) + 1;
    if (match_with_constant(function, factor, OP_AND, &inner, &bits))
        return floor_log2(bits | 1) + 1;
    if (match_with_constant(function, factor, OP_LSHR, &inner, &bits) && bits < width)
        return width - (uint32_t)bits;
    Opcode opcode = opcode_of(function, factor);
    bool is_extension = opcode == OP_ZEXT || (opcode == OP_SEXT && width < 64);
    return is_extension ? integer_width(function->module, type_of(function, operand(function, factor, 0))) : width;
}

Operation operation_on_lanes(const Costs *costs, Value inst, uint32_t lanes)
{
    const Function *function = costs->function;
    Opcode opcode = opcode_of(function, inst);
    uint32_t count = value_operand_count(function, inst);
    TypeId type = type_of(function, inst), source = count ? type_of(function, operand(function, inst, 0)) : type;
    Operation operation =
        plain_operation(costs, opcode, is_compare_opcode(opcode) || opcode == OP_STORE ? source : type, lanes);
    operation.intrinsic = intrinsic_of(function, inst);
    if (count)
        operation.last_operand = shape_of_constant(function->module, operand(function, inst, count - 1));
    if (is_compare_opcode(opcode))
        operation.predicate = inst_at(function, inst)->predicate;
    if (is_cast_opcode(opcode) || opcode == OP_CALL) {
        operation.source_bits = lane_bits(costs, source);
        operation.is_of_mask = source == I1_TYPE;
    }
    if (opcode == OP_MUL)
        operation.source_bits =
            (uint32_t)max_unsigned(factor_bits(function, operand(function, inst, 0), operation.bits),
                                   factor_bits(function, operand(function, inst, 1), operation.bits));
    return operation;
}

uint32_t operation_cost(const Costs *costs, Operation operation)
{
    return costs->function->module->target->operation_cost(&costs->unit, &operation);
}

uint32_t scalar_cost_of(const Costs *costs, Value inst)
{
    return operation_cost(costs, operation_on_lanes(costs, inst, 1));
}

uint32_t move_cost(const Costs *costs, MoveKind kind, TypeId type, uint32_t lanes)
{
    Move move = {kind, is_float_type(type), lanes, lane_bits(costs, type), 1};
    return costs->function->module->target->move_cost(&costs->unit, &move);
}

uint32_t interleave_cost(const Costs *costs, TypeId type, uint32_t lanes, uint32_t stride)
{
    Move move = {MOVE_INTERLEAVE, is_float_type(type), lanes, lane_bits(costs, type), stride};
    return costs->function->module->target->move_cost(&costs->unit, &move);
}

uint32_t resize_cost(const Costs *costs, TypeId from, TypeId to, uint32_t lanes)
{
    if (from == to)
        return 0;
    Operation cast = plain_operation(costs, OP_ZEXT, to, lanes);
    cast.source_bits = lane_bits(costs, from);
    cast.opcode = cast.source_bits > cast.bits ? OP_TRUNC : OP_ZEXT;
    return operation_cost(costs, cast);
}
