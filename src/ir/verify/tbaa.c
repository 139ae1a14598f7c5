/* Access tags for type-based alias analysis: the path from the base type, by the offset, must reach the access type.
 *
 * A type is {name, (member, offset)...}, or in the sized format {parent, size, name, (member, offset, size)...}. */
#include "ir/verify/checker.h"

static bool is_root(const Module *module, MetadataId type)
{
    return node_items(module, type).count < 2;
}

static bool is_scalar(Checker *checker, MetadataId start)
{
    const Module *module = checker->module;
    uint32_t steps_left = interner_count(&module->metadata);
    for (MetadataId type = start; !(marks_of(&checker->nodes, type) & NODE_IS_SCALAR_TYPE);) {
        IdSpan items = node_items(module, type);
        if (items.count < 2 || items.count > 3 || !is_string_node(module, items.items[0]) || steps_left-- == 0 ||
            (items.count == 3 && !is_zero(module, metadata_value(module, items.items[2]))) ||
            !is_node(module, items.items[1]))
            return false;
        type = items.items[1];
        if (is_root(module, type))
            break;
    }
    add_marks(checker, &checker->nodes, start, NODE_IS_SCALAR_TYPE);
    return true;
}

static uint64_t offset_at(const Module *module, IdSpan items, uint32_t index)
{
    require(integer_node_type(module, items.items[index]), "offsets and sizes in TBAA must be integers");
    return constant_at(module, metadata_value(module, items.items[index]))->bits;
}

typedef struct {
    uint32_t first_member, stride;
} Format;

static const Format plain_format = {1, 2}, sized_format = {3, 3};

static void verify_base_type(Checker *checker, MetadataId type, const Format *format)
{
    const Module *module = checker->module;
    IdSpan items = node_items(module, type);
    if (items.count == 2) {
        require(is_scalar(checker, type), "a scalar TBAA type must be a name and a parent");
        return;
    }
    require((items.count - format->first_member) % format->stride == 0, "a TBAA type has an incomplete member");
    if (format == &sized_format)
        offset_at(module, items, 1);
    else if (marks_of(&checker->nodes, type) & NODE_IS_BASE_TYPE)
        return;
    else
        require(is_string_node(module, items.items[0]), "a TBAA type must start with its name");
    for (uint32_t i = format->first_member; i < items.count; i += format->stride) {
        require(is_node(module, items.items[i]), "a member of a TBAA type must be a type");
        offset_at(module, items, i + format->stride - 1);
        uint32_t previous = i == format->first_member ? i : i - format->stride;
        require(offset_at(module, items, previous + 1) <= offset_at(module, items, i + 1) &&
                    integer_node_type(module, items.items[previous + 1]) ==
                        integer_node_type(module, items.items[i + 1]),
                "the offsets in a TBAA type must ascend, and have one width");
    }
    if (format == &plain_format)
        add_marks(checker, &checker->nodes, type, NODE_IS_BASE_TYPE);
}

/* The last member that starts at or before the offset, which becomes relative to that member. */
static MetadataId enter_member(const Module *module, IdSpan items, const Format *format, uint64_t *offset)
{
    if (items.count == 2 || items.count == format->first_member)
        return items.items[items.count == 2];
    uint32_t low = 0, high = (items.count - format->first_member) / format->stride;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (offset_at(module, items, format->first_member + middle * format->stride + 1) <= *offset)
            low = middle;
        else
            high = middle;
    }
    uint32_t member = format->first_member + low * format->stride;
    require(offset_at(module, items, member + 1) <= *offset, "the offset of a TBAA tag lies before the first member");
    *offset -= offset_at(module, items, member + 1);
    return items.items[member];
}

static void verify_path(Checker *checker, IdSpan tag, const Format *format)
{
    const Module *module = checker->module;
    uint64_t offset = offset_at(module, tag, 2);
    uint32_t steps_left = interner_count(&module->metadata);
    for (MetadataId type = tag.items[0];;) {
        require(!is_root(module, type) && steps_left-- > 0, "a TBAA tag's path does not reach its access type");
        IdSpan items = node_items(module, type);
        verify_base_type(checker, type, format);
        require(items.count <= format->first_member + 1 ||
                    integer_node_type(module, items.items[format->first_member + 1]) ==
                        integer_node_type(module, tag.items[2]),
                "a TBAA tag's offset must be as wide as those of its types");
        require(offset == 0 || (type != tag.items[1] && !is_scalar(checker, type)),
                "a TBAA tag's offset lies within a scalar");
        if (type == tag.items[1])
            return;
        type = enter_member(module, items, format, &offset);
    }
}

void verify_access_tag(Checker *checker, MetadataId node)
{
    const Module *module = checker->module;
    IdSpan tag = node_items(module, node);
    require(tag.count >= 3 && is_node(module, tag.items[0]) && is_node(module, tag.items[1]),
            "a TBAA tag must be a base type, an access type and an offset");
    IdSpan access = node_items(module, tag.items[1]);
    bool is_sized_format = access.count >= 3 && is_node(module, access.items[0]);
    uint32_t flag_index = 3 + is_sized_format;
    require(tag.count == flag_index || (tag.count == flag_index + 1 && offset_at(module, tag, flag_index) <= 1),
            "a TBAA tag can end in one flag, of 0 or 1");
    if (is_sized_format)
        offset_at(module, tag, 3);
    else
        require(is_scalar(checker, tag.items[1]), "the access type of a TBAA tag must be a scalar");
    verify_path(checker, tag, is_sized_format ? &sized_format : &plain_format);
    add_marks(checker, &checker->nodes, node, NODE_IS_ACCESS_TAG);
}
