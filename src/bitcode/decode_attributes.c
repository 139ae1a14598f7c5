/* Reads attributes: groups, each a set for one place, and then the lists that are made of groups. */
#include "bitcode/decoder.h"
#include "ir/upgrade/upgrade.h"
#include "ir/verify/verify.h"

enum { DEFAULT_UWTABLE = 2 };

static StringId take_c_string(Decoder *decoder, Record *record)
{
    uint32_t length = 0;
    while (length < fields_left(record) && record->fields[record->taken + length])
        length++;
    StringId string = intern_string(decoder->module, checked_name(take_text(record, length)));
    take_field(record);
    return string;
}

static Value take_ranges(Decoder *decoder, Record *record, uint64_t count)
{
    TypeId type = checked_integer_type(decoder->module, take_field(record));
    uint32_t bound_count = 2 * (uint32_t)checked_below(count, fields_left(record), "a count of ranges");
    Value *bounds = arena_array(decoder->scratch, bound_count, sizeof *bounds);
    TypeId *types = arena_array(decoder->scratch, bound_count, sizeof *types);
    for (uint32_t i = 0; i < bound_count; i += 2) {
        take_range(decoder, record, type, &bounds[i]);
        types[i] = types[i + 1] = type;
    }
    TypeId list = struct_type(decoder->module, (IdSpan){types, bound_count}, false);
    return aggregate_constant(decoder->module, list, (IdSpan){bounds, bound_count});
}

static MemoryEffects decode_memory_effects(uint64_t encoded)
{
    if (encoded >> MEMORY_VERSION_SHIFT)
        return encoded & ANY_EFFECTS;
    Access other = access_to((MemoryEffects)encoded, MEMORY_ERRNO);
    return (encoded & low_bits(2 * MEMORY_OTHER)) | effects_on(MEMORY_OTHER, other);
}

/* The upper bit of each pair includes the lower. */
static bool are_ways_of_capturing(uint64_t captures)
{
    enum { LOWER_BITS = 0x55 };
    return captures <= CAPTURES_EVERY_WAY && !(captures >> 1 & ~captures & LOWER_BITS);
}

/* What text could not spell. The verifier has the other rules. */
static bool is_malformed_payload(AttributeKind kind, uint64_t value)
{
    enum { ALL_ALLOCATION_KINDS = 63 };
    switch (kind) {
    case ATTR_ALIGN:
    case ATTR_ALIGNSTACK: return !is_power_of_two(value) || value > UINT64_C(1) << 32;
    case ATTR_DEREFERENCEABLE:
    case ATTR_DEREFERENCEABLE_OR_NULL: return value == 0;
    case ATTR_UWTABLE: return value == 0 || value > DEFAULT_UWTABLE;
    case ATTR_ALLOCKIND: return value > ALL_ALLOCATION_KINDS;
    case ATTR_ALLOCSIZE: return value >> 32 == (uint32_t)value;
    case ATTR_CAPTURES: return !are_ways_of_capturing(value);
    default: return false;
    }
}

static uint64_t take_integer_payload(Record *record, AttributeKind kind)
{
    uint64_t value = take_field(record);
    if (is_malformed_payload(kind, value))
        damaged("the attribute %s cannot have the value %llu", attribute_info[kind].keyword, (unsigned long long)value);
    return kind == ATTR_MEMORY ? decode_memory_effects(value) : value;
}

static bool is_old_attribute(uint64_t kind)
{
    return kind == OLD_ATTR_NOCAPTURE || kind == OLD_ATTR_ARGMEMONLY || kind == OLD_ATTR_INACCESSIBLEMEMONLY ||
           kind == OLD_ATTR_INACCESSIBLEMEM_OR_ARGMEMONLY;
}

static Attribute take_attribute(Decoder *decoder, Record *record)
{
    uint64_t encoding = take_field(record);
    if (encoding == ENCODED_KEY || encoding == ENCODED_KEY_VALUE) {
        StringId key = take_c_string(decoder, record);
        return (Attribute){ATTR_STRING, key, encoding == ENCODED_KEY ? NO_STRING : take_c_string(decoder, record)};
    }
    uint64_t kind = take_field(record);
    if (kind >= ATTR_STRING || (!attribute_info[kind].keyword && !is_old_attribute(kind)))
        damaged("an attribute has the unknown number %llu", (unsigned long long)kind);
    Attribute attribute = {.kind = (AttributeKind)kind};
    AttributePayload payload = attribute_info[kind].payload;
    if (encoding == ENCODED_FLAG && kind == ATTR_UWTABLE)
        attribute.value = DEFAULT_UWTABLE;
    else if (encoding == ENCODED_INT && payload == PAYLOAD_INT)
        attribute.value = take_integer_payload(record, attribute.kind);
    else if (encoding == ENCODED_TYPE && payload == PAYLOAD_TYPE)
        attribute.value = take_type(decoder, record);
    else if (encoding == ENCODED_RANGE && payload == PAYLOAD_RANGE)
        attribute.value = take_ranges(decoder, record, 1);
    else if (encoding == ENCODED_RANGE_LIST && payload == PAYLOAD_RANGE_LIST)
        attribute.value = take_ranges(decoder, record, take_field(record));
    else if (encoding != ENCODED_FLAG || payload != PAYLOAD_NONE)
        damaged("attribute number %u has the wrong kind of value", attribute.kind);
    return attribute;
}

void decode_attribute_groups(Decoder *decoder, BitCursor cursor)
{
    Record *record = &decoder->bits.record;
    Vec(Attribute) items = {0};
    while (next_record(&decoder->bits, &cursor)) {
        if (record->code != CODE_ATTRIBUTE_GROUP)
            continue;
        uint64_t number = take_below(record, UINT32_MAX, "an attribute group");
        /* The function is all ones, the result 0, and parameters count from 1. Each takes a bit of the file. */
        uint32_t position = (uint32_t)take_field(record) + 1;
        checked_below(position, min_unsigned(8 * cursor.file.length, INT32_MAX), "an attribute's parameter");
        AttributePlace place = (AttributePlace)position + FUNCTION_PLACE;
        for (items.count = 0; fields_left(record);)
            vec_push(decoder->scratch, &items, take_attribute(decoder, record));
        AttributeSetId set =
            intern_upgraded_attributes(decoder->module, items.items, items.count, place == FUNCTION_PLACE);
        vec_push(decoder->arena, &decoder->group_sets, (AttributeGroup){place, set});
        map_put(decoder->arena, &decoder->attribute_groups, number + 1, decoder->group_sets.count);
    }
}

void decode_attribute_lists(Decoder *decoder, BitCursor cursor)
{
    Record *record = &decoder->bits.record;
    IdVec sets = {0}; /* The function's, the result's, then the parameters'. */
    while (next_record(&decoder->bits, &cursor)) {
        if (record->code != CODE_ATTRIBUTE_LIST)
            continue;
        sets.count = 0;
        vec_cover(decoder->scratch, &sets, 2);
        while (fields_left(record)) {
            uint32_t index =
                map_get(&decoder->attribute_groups, take_below(record, UINT32_MAX, "an attribute group") + 1);
            if (!index)
                damaged("an attribute group is used and never defined");
            AttributeGroup group = decoder->group_sets.items[index - 1];
            uint32_t position = (uint32_t)(group.place - FUNCTION_PLACE);
            vec_cover(decoder->scratch, &sets, position + 1);
            sets.items[position] = group.set;
        }
        IdSpan parameters = {sets.items + 2, sets.count - 2};
        vec_push(decoder->arena, &decoder->attribute_lists,
                 intern_attribute_list(decoder->module, sets.items[0], sets.items[1], parameters));
    }
}

AttributeListId fitting_attributes(Module *module, AttributeListId list, TypeId function)
{
    const Type *type = type_at(module, function);
    for (AttributePlace place = RESULT_PLACE; list && place < (AttributePlace)type->member_count; place++) {
        const AttributeSet *set = attribute_set_at(module, attributes_at(module, list, place));
        for_each (attribute, set)
            if (!attribute_fits_type(module, attribute, place == RESULT_PLACE ? type->result : type->members[place]))
                list = list_without(module, list, place, attribute->kind);
    }
    return list;
}
