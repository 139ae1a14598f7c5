/* Reads and makes the calls that copy and fill memory. */
#include "ir/block_write.h"

bool match_block_write(const Function *function, Value value, BlockWrite *write)
{
    Intrinsic intrinsic = intrinsic_of(function, value);
    if (!is_block_write_intrinsic(intrinsic))
        return false;
    const Value *operands = operands_of(function, value).items;
    *write = (BlockWrite){
        .intrinsic = intrinsic,
        .is_volatile = operands[BLOCK_IS_VOLATILE] != FALSE_VALUE,
        .target = operands[BLOCK_TARGET],
        .length = operands[BLOCK_LENGTH],
    };
    *(is_block_copy_intrinsic(intrinsic) ? &write->source : &write->byte) = operands[BLOCK_SOURCE];
    write->has_size = match_int(function->module, write->length, &write->size) && write->size <= INT64_MAX / 2;
    return true;
}

Alignment block_write_alignment(const Function *function, Value call, uint32_t index)
{
    return alignment_from_bytes(call_attribute(function, call, (AttributePlace)index, ATTR_ALIGN, 1));
}

Value build_block_write(Builder *builder, Intrinsic intrinsic, Value target, Alignment target_alignment,
                        Value source_or_byte, Alignment source_alignment, Value length)
{
    Function *function = builder->function;
    Builder plain = *builder;
    plain.simplify = NULL;
    Value call = build_intrinsic(&plain, intrinsic, VOID_TYPE, IDS(target, source_or_byte, length, FALSE_VALUE));
    AttributeListId attributes =
        list_with(function->module, 0, BLOCK_TARGET, ATTR_ALIGN, alignment_bytes(target_alignment));
    if (is_block_copy_intrinsic(intrinsic))
        attributes =
            list_with(function->module, attributes, BLOCK_SOURCE, ATTR_ALIGN, alignment_bytes(source_alignment));
    set_call_attributes(function, call, attributes);
    return call;
}
