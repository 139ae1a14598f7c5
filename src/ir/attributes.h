/* Attributes, in interned sets and lists. Id 0 is the empty set, and the empty list. */
#pragma once
#include "ir/module.h"

typedef enum {
#define ATTRIBUTE(name, number, keyword, payload, places) ATTR_##name = (number),
#include "ir/attributes.def"
    ATTR_STRING, /* "key"="value" */
    ATTR_END,
} AttributeKind;

typedef enum {
    PAYLOAD_NONE,
    PAYLOAD_INT,        /* Encoded as in bitcode; an alignment is in bytes. */
    PAYLOAD_TYPE,       /* A TypeId. */
    PAYLOAD_RANGE,      /* A constant struct of two integers: lower, upper. */
    PAYLOAD_RANGE_LIST, /* A constant struct of i64s: lower, upper, lower, upper... */
} AttributePayload;

enum { ON_FUNCTION = 1, ON_PARAMETER = 2, ON_RESULT = 4 };

typedef struct {
    const char *keyword; /* NULL for a number that no attribute has. */
    AttributePayload payload;
    uint8_t places;
} AttributeInfo;

extern const AttributeInfo attribute_info[ATTR_END];

typedef struct {
    AttributeKind kind;
    StringId key;   /* For ATTR_STRING. */
    uint64_t value; /* For ATTR_STRING, a StringId. */
} Attribute;

typedef struct {
    uint64_t present[2]; /* A bit for each kind. */
    uint64_t count;
    Attribute items[]; /* By kind, then strings by the text of their keys. */
} AttributeSet;

typedef struct {
    AttributeSetId function, result;
    uint32_t parameter_count; /* Up to the last that has attributes. */
    AttributeSetId parameters[];
} AttributeList;

/* The payload of `memory`: an Access for each location, two bits apiece. */
typedef uint32_t MemoryEffects;
typedef enum { NO_ACCESS, ACCESS_READ, ACCESS_WRITE, ACCESS_READ_WRITE } Access;
typedef enum {
    MEMORY_ARGUMENT,
    MEMORY_INACCESSIBLE,
    MEMORY_ERRNO,
    MEMORY_OTHER,
    MEMORY_TARGET_0,
    MEMORY_TARGET_1,
} MemoryKind;
enum { NO_EFFECTS = 0, READS_ANYTHING = 0x555, WRITES_ANYTHING = 0xaaa, ANY_EFFECTS = 0xfff };

static inline MemoryEffects effects_on(MemoryKind kind, Access access)
{
    return (MemoryEffects)access << (2 * kind);
}

static inline Access access_to(MemoryEffects effects, MemoryKind kind)
{
    return effects >> (2 * kind) & ACCESS_READ_WRITE;
}

/* The payload of `captures`: these components for the return value, and four bits higher for all other ways. */
enum {
    CAPTURES_NONE = 0,
    CAPTURES_ADDRESS_IS_NULL = 1,
    CAPTURES_ADDRESS = 3,
    CAPTURES_READ_PROVENANCE = 4,
    CAPTURES_PROVENANCE = 12,
    CAPTURES_ALL = 15,
    CAPTURES_OTHER_SHIFT = 4,
    CAPTURES_EVERY_WAY = 0xff,
};

const AttributeSet *attribute_set_at(const Module *module, AttributeSetId set);
const AttributeList *attribute_list_at(const Module *module, AttributeListId list);

static inline bool set_has(const Module *module, AttributeSetId set, AttributeKind kind)
{
    return set && (((const AttributeSet *)interned(&module->attribute_sets, set))->present[kind / 64] >> kind % 64 & 1);
}

uint64_t attribute_value(const Module *module, AttributeSetId set, AttributeKind kind, uint64_t if_absent);
const Attribute *find_string_attribute(const Module *module, AttributeSetId id, Text key);
Text string_attribute(const Module *module, AttributeSetId set, Text key); /* Empty if absent. */

/* Sorts `items` in place. Of two with the same kind and key, the later wins. */
AttributeSetId intern_attribute_set(Module *module, Attribute *items, uint32_t count);
AttributeSetId set_with(Module *module, AttributeSetId id, Attribute attribute);
AttributeSetId set_without(Module *module, AttributeSetId set, AttributeKind kind);
AttributeSetId set_without_string(Module *module, AttributeSetId set, Text key);

/* Where in a list: a parameter's index, or one of these. */
typedef int32_t AttributePlace;
enum { FUNCTION_PLACE = -2, RESULT_PLACE = -1 };

static inline AttributeSetId attributes_at(const Module *module, AttributeListId list, AttributePlace place)
{
    if (!list)
        return 0;
    const AttributeList *sets = interned(&module->attribute_lists, list);
    if (place < 0)
        return place == FUNCTION_PLACE ? sets->function : sets->result;
    return (uint32_t)place < sets->parameter_count ? sets->parameters[place] : 0;
}

static inline bool list_has(const Module *module, AttributeListId list, AttributePlace place, AttributeKind kind)
{
    return set_has(module, attributes_at(module, list, place), kind);
}

AttributeListId intern_attribute_list(Module *module, AttributeSetId function, AttributeSetId result,
                                      IdSpan parameters);
AttributeListId list_with_set(Module *module, AttributeListId id, AttributePlace place, AttributeSetId set);
AttributeListId list_with(Module *module, AttributeListId list, AttributePlace place, AttributeKind kind,
                          uint64_t value);
AttributeListId list_without(Module *module, AttributeListId list, AttributePlace place, AttributeKind kind);
