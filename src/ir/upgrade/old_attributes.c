/* Attributes that `memory` and `captures` have replaced. */
#include "ir/upgrade/upgrade.h"

AttributeKind old_attribute_from_keyword(Text keyword)
{
    static const struct {
        const char *keyword;
        unsigned kind;
    } old[] = {
        {"nocapture", OLD_ATTR_NOCAPTURE},
        {"argmemonly", OLD_ATTR_ARGMEMONLY},
        {"inaccessiblememonly", OLD_ATTR_INACCESSIBLEMEMONLY},
        {"inaccessiblemem_or_argmemonly", OLD_ATTR_INACCESSIBLEMEM_OR_ARGMEMONLY},
    };
    for (size_t i = 0; i < COUNT_OF(old); i++)
        if (text_is(keyword, old[i].keyword))
            return old[i].kind;
    return 0;
}

/* What an old function attribute leaves possible. */
static MemoryEffects effects_allowed_by(unsigned kind)
{
    MemoryEffects arguments = effects_on(MEMORY_ARGUMENT, ACCESS_READ_WRITE);
    MemoryEffects inaccessible = effects_on(MEMORY_INACCESSIBLE, ACCESS_READ_WRITE);
    switch (kind) {
    case ATTR_READNONE: return NO_EFFECTS;
    case ATTR_READONLY: return READS_ANYTHING;
    case ATTR_WRITEONLY: return WRITES_ANYTHING;
    case OLD_ATTR_ARGMEMONLY: return arguments;
    case OLD_ATTR_INACCESSIBLEMEMONLY: return inaccessible;
    case OLD_ATTR_INACCESSIBLEMEM_OR_ARGMEMONLY: return arguments | inaccessible;
    default: return ANY_EFFECTS;
    }
}

AttributeSetId intern_upgraded_attributes(Module *module, Attribute *items, uint32_t count, bool is_on_function)
{
    MemoryEffects effects = ANY_EFFECTS;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        unsigned kind = items[i].kind;
        if (kind == OLD_ATTR_NOCAPTURE)
            items[kept++] = (Attribute){.kind = ATTR_CAPTURES, .value = CAPTURES_NONE};
        else if (is_on_function && effects_allowed_by(kind) != ANY_EFFECTS)
            effects &= effects_allowed_by(kind);
        else if (attribute_info[kind].keyword || kind == ATTR_STRING)
            items[kept++] = items[i];
        else
            fail(FAILURE_INPUT, "an attribute that describes a function's use of memory is not on a function");
    }
    if (effects != ANY_EFFECTS)
        items[kept++] = (Attribute){.kind = ATTR_MEMORY, .value = effects};
    return intern_attribute_set(module, items, kept);
}
