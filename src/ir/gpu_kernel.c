#include "ir/gpu_kernel.h"

KernelArguments lay_out_kernel_arguments(Module *module, const Global *kernel, Arena *arena)
{
    enum { LEAST_ALIGNMENT = 4, LARGEST_SEGMENT = 1 << 20 };
    IdSpan types = type_members(module, kernel->value_type);
    KernelArgument *items = arena_array(arena, types.count, sizeof *items);
    uint64_t end = 0, most_aligned = LEAST_ALIGNMENT;
    for (uint32_t i = 0; i < types.count; i++) {
        AttributeSetId attributes = attributes_at(module, kernel->attributes, (AttributePlace)i);
        bool is_by_reference = set_has(module, attributes, ATTR_BYREF);
        TypeId type = (TypeId)attribute_value(module, attributes, ATTR_BYREF, types.items[i]);
        uint64_t alignment = alignment_bytes(type_layout(module, type)->abi);
        if (is_by_reference)
            alignment = attribute_value(module, attributes, ATTR_ALIGN, alignment);
        uint64_t offset = align_up(end, alignment), size = allocation_size(module, type);
        if (size > LARGEST_SEGMENT || offset + size > LARGEST_SEGMENT)
            fail(FAILURE_INPUT, "the arguments of kernel @" TEXT_FORMAT " take more than %d bytes",
                 TEXT_ARGUMENT(global_name(module, kernel)), LARGEST_SEGMENT);
        items[i] = (KernelArgument){type, (uint32_t)offset, (uint32_t)size, is_by_reference};
        end = offset + size;
        most_aligned = max_unsigned(most_aligned, alignment);
    }
    return (KernelArguments){items, types.count, (uint32_t)end, (uint32_t)align_up(end, HIDDEN_ALIGNMENT),
                             (uint32_t)most_aligned};
}

bool required_workgroup_size(Module *module, const Global *kernel, uint32_t size[3])
{
    MetadataId node = find_attachment(module, kernel->attachments, intern_string(module, TEXT("reqd_work_group_size")));
    if (!node || node_operands(metadata_at(module, node)).count != 3)
        return false;
    for (uint32_t i = 0; i < 3; i++) {
        uint64_t bits;
        if (!metadata_int(module, metadata_operand(module, node, i), &bits) || bits == 0 ||
            bits > GPU_LARGEST_WORKGROUP)
            return false;
        size[i] = (uint32_t)bits;
    }
    return true;
}

uint32_t largest_workgroup(const Module *module, const Global *function)
{
    const Attribute *range = find_string_attribute(module, attributes_at(module, function->attributes, FUNCTION_PLACE),
                                                   TEXT("amdgpu-flat-work-group-size"));
    Text text = range ? string_text(module, (StringId)range->value) : TEXT("");
    uint64_t most = 0;
    for (size_t i = 0; i < text.length && most <= GPU_LARGEST_WORKGROUP; i++)
        most = text.bytes[i] >= '0' && text.bytes[i] <= '9' ? 10 * most + (uint64_t)(text.bytes[i] - '0') : 0;
    return most == 0 || most > GPU_LARGEST_WORKGROUP ? GPU_LARGEST_WORKGROUP : (uint32_t)most;
}
