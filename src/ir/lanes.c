#include "ir/lanes.h"
#include "ir/builder.h"
#include "ir/match.h"

static Lane poison_lane(const Function *function, Value vector)
{
    return (Lane){poison_constant(function->module, scalar_type(function->module, type_of(function, vector))),
                  SCALAR_LANE};
}

uint32_t mask_element(Module *module, Value mask, uint32_t index)
{
    uint64_t bits;
    Value element = constant_element(module, mask, index);
    return match_int(module, element, &bits) ? (uint32_t)bits : POISON_LANE;
}

Lane lane_of_shuffle(const Function *function, const Value *operands, uint32_t index)
{
    uint32_t chosen = mask_element(function->module, operands[2], index),
             length = length_of_vector(function, operands[0]);
    if (chosen == POISON_LANE)
        return poison_lane(function, operands[0]);
    return chosen < length ? (Lane){operands[0], chosen} : (Lane){operands[1], chosen - length};
}

bool step_back(const Function *function, Lane *lane)
{
    Value vector = lane->vector, element;
    uint64_t index;
    if (lane->index == SCALAR_LANE) {
        if (!match_with_constant(function, vector, OP_EXTRACTELEMENT, &vector, &index) ||
            index >= length_of_vector(function, vector))
            return false;
        *lane = (Lane){vector, (uint32_t)index};
    } else if (is_constant(vector) && (element = constant_element(function->module, vector, lane->index))) {
        *lane = (Lane){element, SCALAR_LANE};
    } else if (opcode_of(function, vector) == OP_SHUFFLEVECTOR) {
        *lane = lane_of_shuffle(function, operands_of(function, vector).items, lane->index);
    } else if (opcode_of(function, vector) == OP_INSERTELEMENT &&
               match_int(function->module, operand(function, vector, 2), &index)) {
        *lane = index == lane->index ? (Lane){operand(function, vector, 1), SCALAR_LANE}
                                     : (Lane){operand(function, vector, 0), lane->index};
    } else {
        return false;
    }
    return true;
}

Value splatted_scalar(const Function *function, Value vector)
{
    if (is_constant_kind(function->module, vector, CONSTANT_SPLAT))
        return splat_element(function->module, vector);
    if (opcode_of(function, vector) != OP_SHUFFLEVECTOR ||
        !is_zero(function->module, splat_ignoring_poison(function->module, operand(function, vector, 2))))
        return NO_VALUE;
    Lane lane = {operand(function, vector, 0), 0};
    return step_back(function, &lane) && lane.index == SCALAR_LANE ? lane.vector : NO_VALUE;
}
