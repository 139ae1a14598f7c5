#include "ir/attributes.h"

const AttributeInfo attribute_info[ATTR_END] = {
#define ATTRIBUTE(name, number, keyword, payload, places) [number] = {keyword, PAYLOAD_##payload, places},
#include "ir/attributes.def"
};

/* Sets and lists are edited in copies on the stack. */
enum { MOST_IN_SET = 1 << 14, MOST_PARAMETERS = 1 << 17 };

const AttributeSet *attribute_set_at(const Module *module, AttributeSetId set)
{
    static const AttributeSet empty;
    return set ? interned(&module->attribute_sets, set) : &empty;
}

const AttributeList *attribute_list_at(const Module *module, AttributeListId list)
{
    static const AttributeList empty;
    return list ? interned(&module->attribute_lists, list) : &empty;
}

uint64_t attribute_value(const Module *module, AttributeSetId set, AttributeKind kind, uint64_t if_absent)
{
    if (!set_has(module, set, kind))
        return if_absent;
    const Attribute *attribute = attribute_set_at(module, set)->items;
    while (attribute->kind != kind)
        attribute++;
    return attribute->value;
}

const Attribute *find_string_attribute(const Module *module, AttributeSetId id, Text key)
{
    const AttributeSet *set = attribute_set_at(module, id);
    for (uint64_t i = set->count; i-- > 0 && set->items[i].kind == ATTR_STRING;)
        if (text_equal(string_text(module, set->items[i].key), key))
            return &set->items[i];
    return NULL;
}

Text string_attribute(const Module *module, AttributeSetId set, Text key)
{
    const Attribute *attribute = find_string_attribute(module, set, key);
    return string_text(module, attribute ? (StringId)attribute->value : NO_STRING);
}

static int compare_attributes(const Module *module, const Attribute *a, const Attribute *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return a->key == b->key ? 0 : text_compare(string_text(module, a->key), string_text(module, b->key));
}

/* Insertion, because sets are small and mostly in order, and the later of two equals must win. */
static uint32_t sort_and_merge(const Module *module, Attribute *items, uint32_t count)
{
    uint32_t sorted = 0;
    for (uint32_t i = 0; i < count; i++) {
        Attribute item = items[i];
        uint32_t place = sorted;
        int order = 1;
        while (place > 0 && (order = compare_attributes(module, &items[place - 1], &item)) > 0)
            place--;
        if (order == 0) {
            items[place - 1] = item;
            continue;
        }
        memmove(items + place + 1, items + place, (sorted++ - place) * sizeof *items);
        items[place] = item;
    }
    return sorted;
}

AttributeSetId intern_attribute_set(Module *module, Attribute *items, uint32_t count)
{
    if (count == 0)
        return 0;
    if (count > MOST_IN_SET)
        fail(FAILURE_INPUT, "more than %d attributes in one place", MOST_IN_SET);
    AttributeSet head = {.count = sort_and_merge(module, items, count)};
    for (uint32_t i = 0; i < head.count; i++)
        head.present[items[i].kind / 64] |= UINT64_C(1) << items[i].kind % 64;
    return intern(&module->attribute_sets, (InternKey){&head, sizeof head, items, head.count * sizeof *items});
}

AttributeSetId set_with(Module *module, AttributeSetId id, Attribute attribute)
{
    const AttributeSet *set = attribute_set_at(module, id);
    Attribute items[set->count + 1];
    memcpy(items, set->items, set->count * sizeof *items);
    items[set->count] = attribute;
    return intern_attribute_set(module, items, (uint32_t)set->count + 1);
}

static AttributeSetId set_without_item(Module *module, AttributeSetId id, AttributeKind kind, StringId key)
{
    const AttributeSet *set = attribute_set_at(module, id);
    Attribute items[set->count];
    uint32_t count = 0;
    for_each (item, set)
        if (item->kind != kind || item->key != key)
            items[count++] = *item;
    return intern_attribute_set(module, items, count);
}

AttributeSetId set_without(Module *module, AttributeSetId set, AttributeKind kind)
{
    return set_has(module, set, kind) ? set_without_item(module, set, kind, NO_STRING) : set;
}

AttributeSetId set_without_string(Module *module, AttributeSetId set, Text key)
{
    const Attribute *found = find_string_attribute(module, set, key);
    return found ? set_without_item(module, set, ATTR_STRING, found->key) : set;
}

AttributeListId intern_attribute_list(Module *module, AttributeSetId function, AttributeSetId result, IdSpan parameters)
{
    while (parameters.count > 0 && parameters.items[parameters.count - 1] == 0)
        parameters.count--;
    if (!function && !result && parameters.count == 0)
        return 0;
    if (parameters.count > MOST_PARAMETERS)
        fail(FAILURE_INPUT, "attributes on more than %d parameters", MOST_PARAMETERS);
    AttributeList head = {function, result, parameters.count};
    return intern(&module->attribute_lists,
                  (InternKey){&head, sizeof head, parameters.items, parameters.count * sizeof(AttributeSetId)});
}

AttributeListId list_with_set(Module *module, AttributeListId id, AttributePlace place, AttributeSetId set)
{
    if (attributes_at(module, id, place) == set)
        return id;
    const AttributeList *list = attribute_list_at(module, id);
    if (place < 0)
        return intern_attribute_list(module, place == FUNCTION_PLACE ? set : list->function,
                                     place == RESULT_PLACE ? set : list->result,
                                     (IdSpan){list->parameters, list->parameter_count});
    uint32_t count = (uint32_t)max_unsigned(list->parameter_count, min_unsigned((uint32_t)place, MOST_PARAMETERS) + 1);
    AttributeSetId parameters[count];
    for (uint32_t i = 0; i < count; i++)
        parameters[i] =
            i == (uint32_t)place || i == MOST_PARAMETERS ? set : attributes_at(module, id, (AttributePlace)i);
    return intern_attribute_list(module, list->function, list->result, (IdSpan){parameters, count});
}

AttributeListId list_with(Module *module, AttributeListId list, AttributePlace place, AttributeKind kind,
                          uint64_t value)
{
    Attribute attribute = {.kind = kind, .value = value};
    return list_with_set(module, list, place, set_with(module, attributes_at(module, list, place), attribute));
}

AttributeListId list_without(Module *module, AttributeListId list, AttributePlace place, AttributeKind kind)
{
    return list_with_set(module, list, place, set_without(module, attributes_at(module, list, place), kind));
}
