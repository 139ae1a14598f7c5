/* Finds the lanes and vectors that extractions, insertions and shuffles only give again. */
#include "opt/simplify/simplifier.h"

enum { MAX_TRACED_STEPS = 32 };

static Lane origin_of(const Function *function, Lane lane)
{
    for (uint32_t step = 0; step < work_limit(function->module, MAX_TRACED_STEPS) && step_back(function, &lane); step++)
        continue;
    return lane;
}

static bool is_out_of_bounds(const Function *function, Value vector, Value index)
{
    uint64_t bits;
    return is_undef_or_poison(function->module, index) ||
           (is_fixed_vector_type(function->module, type_of(function, vector)) &&
            match_int(function->module, index, &bits) && bits >= length_of_vector(function, vector));
}

Value find_extract_element(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Value vector = operation->a;
    uint64_t index;
    if (is_out_of_bounds(function, vector, operation->b) || is_poison(function->module, vector))
        return poison_constant(function->module, operation->shape.type);
    if (is_undef_or_poison(function->module, vector))
        return undef_constant(function->module, operation->shape.type);
    if (opcode_of(function, vector) == OP_INSERTELEMENT && operand(function, vector, 2) == operation->b)
        return operand(function, vector, 1);
    if (!match_int(function->module, operation->b, &index) || index >= length_of_vector(function, vector))
        return splatted_scalar(function, vector);
    Lane lane = {vector, (uint32_t)index};
    for (uint32_t step = 0; step < work_limit(function->module, MAX_TRACED_STEPS) && step_back(function, &lane); step++)
        if (lane.index == SCALAR_LANE)
            return lane.vector;
    return NO_VALUE;
}

Value find_insert_element(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value vector = operation->a, element = operation->b, source, index;
    if (is_out_of_bounds(function, vector, operation->c))
        return poison_constant(module, operation->shape.type);
    if (is_poison(module, element) ||
        (is_undef_or_poison(module, element) && is_never_poison(simplifier->query, vector)) ||
        (is_constant(vector) && splatted_scalar(function, vector) == element))
        return vector;
    return match_binary(function, element, OP_EXTRACTELEMENT, &source, &index) && source == vector &&
                   index == operation->c
               ? vector
               : NO_VALUE;
}

Value find_shuffle(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Module *module = simplifier->module;
    TypeId type = operation->shape.type;

    uint32_t length = (uint32_t)type_at(module, type)->length, constant_count = 0;
    if (is_undef_or_poison(module, operation->c))
        return poison_constant(module, type);
    Value element = splatted_scalar(function, operation->inst);
    if (is_constant(element))
        return splat_constant(module, type, element);
    if (!is_fixed_vector_type(module, type) || length > MAX_VECTOR_LANES)
        return NO_VALUE;
    Lane lanes[MAX_VECTOR_LANES];
    Value constants[MAX_VECTOR_LANES], candidates[] = {NO_VALUE, operation->a, operation->b};
    for (uint32_t i = 0; i < length; i++) {
        lanes[i] = origin_of(function, lane_of_shuffle(function, operation->operands.items, i));
        constants[i] = lanes[i].vector;
        constant_count += lanes[i].index == SCALAR_LANE && is_constant(lanes[i].vector);
        if (lanes[i].index != SCALAR_LANE)
            candidates[0] = lanes[i].vector;
    }
    if (constant_count == length)
        return aggregate_constant(module, type, (IdSpan){constants, length});
    for (uint32_t choice = 0; choice < COUNT_OF(candidates); choice++) {
        bool is_same = candidates[choice] && type_of(function, candidates[choice]) == type;
        for (uint32_t i = 0; is_same && i < length; i++) {
            Lane own = origin_of(function, (Lane){candidates[choice], i});
            is_same =
                is_poison(module, lanes[i].vector) || (own.vector == lanes[i].vector && own.index == lanes[i].index);
        }
        if (is_same)
            return candidates[choice];
    }
    return NO_VALUE;
}
