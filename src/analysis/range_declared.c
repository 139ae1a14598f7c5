/* The ranges that the IR spells out: constants, `!range` metadata and `range` attributes. */
#include "analysis/range.h"
#include "ir/call.h"

static Range half_open(const Module *module, uint32_t width, Value lower, Value upper)
{
    return range_from_to(width, constant_at(module, lower)->bits, constant_at(module, upper)->bits - 1);
}

static Range constant_range(const Module *module, Value value, uint32_t width)
{
    const Constant *constant = constant_at(module, splat_element(module, value));
    if (constant->kind == CONSTANT_INT)
        return range_single(width, constant->bits);
    if (constant->kind == CONSTANT_POISON)
        return range_empty(width);
    if (constant->kind != CONSTANT_AGGREGATE)
        return range_full(width);
    Range range = range_empty(width);
    for (uint32_t i = 0; i < constant->operand_count; i++)
        range = range_union(range, constant_range(module, constant->operands[i], width));
    return range;
}

static Range attribute_range(const Module *module, AttributeListId list, AttributePlace place, uint32_t width)
{
    AttributeSetId set = attributes_at(module, list, place);
    if (!set_has(module, set, ATTR_RANGE))
        return range_full(width);
    /* A struct of two zeros has no operands, and spells the empty range. */
    const Constant *bounds = constant_at(module, (Value)attribute_value(module, set, ATTR_RANGE, 0));
    if (bounds->operand_count != 2)
        return range_empty(width);
    return half_open(module, width, bounds->operands[0], bounds->operands[1]);
}

static Range metadata_range(const Module *module, MetadataId node, uint32_t width)
{
    IdSpan bounds = node_operands(metadata_at(module, node));
    Range range = range_empty(width);
    for (uint32_t i = 0; i + 1 < bounds.count; i += 2) {
        Value lower = metadata_value(module, bounds.items[i]), upper = metadata_value(module, bounds.items[i + 1]);
        range = range_union(range, half_open(module, width, lower, upper));
    }
    return range;
}

Range declared_range(const Function *function, Value value)
{
    const Module *module = function->module;
    uint32_t width = range_width(module, type_of(function, value));
    if (is_constant(value))
        return constant_range(module, value, width);
    if (is_argument(function, value))
        return attribute_range(module, function->global->attributes, (AttributePlace)argument_index(value), width);
    MetadataId node = attachment_of(function, value, ATTACH_RANGE);
    Range range = node ? metadata_range(module, node, width) : range_full(width);
    if (!is_call(function, value))
        return range;
    range = range_intersection(range,
                               attribute_range(module, signature_of(function, value)->attributes, RESULT_PLACE, width));
    const Global *callee = called_function(function, value);
    return callee ? range_intersection(range, attribute_range(module, callee->attributes, RESULT_PLACE, width)) : range;
}

Value range_payload(Module *module, Range range)
{
    TypeId type = integer_type(module, range.width);
    IdSpan bounds = IDS(int_constant(module, type, range.first), int_constant(module, type, range.last + 1));
    return aggregate_constant(module, struct_type(module, IDS(type, type), false), bounds);
}
