#include "analysis/library.h"
#include "analysis/target.h"
#include <stdlib.h>

/* All up to RETURNS are sure to return, and all up to NO_UNWIND do not unwind. */
typedef enum {
    NO_MEMORY,
    SETS_ERRNO,
    READS_ARGUMENTS,
    USES_ARGUMENTS,
    READS_ALL,
    ALLOCATES,
    RETURNS,
    NO_UNWIND,
    OPERATOR_NEW,
    OPERATOR_DELETE,
    UNKNOWN_EFFECTS,
} LibraryEffects;

typedef struct {
    char symbol[24], prototype[12], parameters[8];
    LibraryEffects effects;
} LibraryEntry;

static const LibraryEntry entries[LIBRARY_COUNT] = {
    {"", "", "", UNKNOWN_EFFECTS},
#define LIBRARY(name, symbol, prototype, effects, parameters) {symbol, prototype, parameters, effects},
#include "analysis/library.def"
};

static TypeId prototype_type(Module *module, char letter)
{
    switch (letter) {
    case 'v': return VOID_TYPE;
    case 'i': return I32_TYPE;
    case 'L': return I64_TYPE;
    case 'p': return PTR_TYPE;
    case 'f': return FLOAT_TYPE;
    case 'd': return DOUBLE_TYPE;
    default: return index_type(module, PTR_TYPE);
    }
}

static TypeId library_type(Module *module, const LibraryEntry *entry)
{
    TypeId parameters[sizeof entry->prototype];
    uint32_t count = 0;
    const char *letter = entry->prototype + 2;
    for (; *letter && *letter != '.'; letter++)
        parameters[count++] = prototype_type(module, *letter);
    return function_type(module, prototype_type(module, entry->prototype[0]), (IdSpan){parameters, count},
                         *letter == '.');
}

static int compare_symbol(const void *name, const void *entry)
{
    return text_compare(*(const Text *)name, text_from(((const LibraryEntry *)entry)->symbol));
}

static bool is_forbidden_by(const Module *module, const Global *marked, LibraryFunction function)
{
    const AttributeSet *set = attribute_set_at(module, attributes_at(module, marked->attributes, FUNCTION_PLACE));
    for_each (attribute, set) {
        Text key = string_text(module, attribute->key), prefix = TEXT("no-builtin-");
        if (text_equal(key, TEXT("no-builtins")) ||
            (text_starts_with(key, prefix) && text_is(text_after(key, prefix.length), entries[function].symbol)))
            return true;
    }
    return false;
}

static LibraryFunction look_up(const Module *module, const Global *function)
{
    Text name = global_name(module, function);
    const LibraryEntry *entry = bsearch(&name, entries, LIBRARY_COUNT, sizeof *entry, compare_symbol);
    bool matches = entry && entry != entries && function->value_type == library_type((Module *)module, entry);
    LibraryFunction found = matches ? (LibraryFunction)(entry - entries) : NOT_LIBRARY;
    return found && !is_forbidden_by(module, function, found) ? found : NOT_LIBRARY;
}

LibraryFunction library_function_of(const Module *module, const Global *function)
{
    if (function->intrinsic || has_local_linkage(function) || !module->target || !module->target->has_c_library)
        return NOT_LIBRARY;
    uint16_t cached = __atomic_load_n(&function->library_function, __ATOMIC_RELAXED);
    if (!cached) {
        cached = (uint16_t)(look_up(module, function) + 1);
        __atomic_store_n(&((Global *)function)->library_function, cached, __ATOMIC_RELAXED);
    }
    return (LibraryFunction)(cached - 1);
}

static bool is_marked_nobuiltin(const Function *function, Value call)
{
    return call_has(function, call, FUNCTION_PLACE, ATTR_NOBUILTIN) &&
           !call_has(function, call, FUNCTION_PLACE, ATTR_BUILTIN);
}

LibraryFunction library_call(const Function *function, Value value)
{
    const Global *callee = is_call(function, value) ? called_function(function, value) : NULL;
    LibraryFunction found = callee ? library_function_of(function->module, callee) : NOT_LIBRARY;
    if (!found || signature_of(function, value)->calling_convention != CONVENTION_C)
        return NOT_LIBRARY;
    return is_marked_nobuiltin(function, value) || is_forbidden_by(function->module, function->global, found)
               ? NOT_LIBRARY
               : found;
}

bool may_call_library(const Function *caller, LibraryFunction wanted)
{
    return caller->module->target->has_c_library && !is_forbidden_by(caller->module, caller->global, wanted) &&
           !text_is(global_name(caller->module, caller->global), entries[wanted].symbol);
}

Global *declare_library_function(const Function *caller, LibraryFunction wanted)
{
    Module *module = caller->module;
    if (!may_call_library(caller, wanted))
        return NULL;
    Global *function =
        declare_function(module, text_from(entries[wanted].symbol), library_type(module, &entries[wanted]),
                         with_library_attributes(module, wanted, 0));
    bool is_usable = function && function != caller->global && !has_local_linkage(function) &&
                     function->calling_convention == CONVENTION_C;
    return is_usable ? function : NULL;
}

/* ---- Attributes ---- */

#define ALLOCATION_SIZE(size, count) ((uint64_t)(size) << 32 | (count))
#define NO_COUNT UINT32_MAX

static AttributeListId with_allocator_attributes(Module *module, LibraryFunction function, AttributeListId list)
{
    static const struct {
        uint32_t kind;
        uint64_t size;
    } allocators[LIBRARY_COUNT] = {
        [LIB_MALLOC] = {ALLOC_NEW | ALLOC_UNINITIALIZED, ALLOCATION_SIZE(0, NO_COUNT)},
        [LIB_CALLOC] = {ALLOC_NEW | ALLOC_ZEROED, ALLOCATION_SIZE(0, 1)},
        [LIB_ALIGNED_ALLOC] = {ALLOC_NEW | ALLOC_UNINITIALIZED | ALLOC_ALIGNED, ALLOCATION_SIZE(1, NO_COUNT)},
        [LIB_REALLOC] = {ALLOC_RESIZE, ALLOCATION_SIZE(1, NO_COUNT)},
        [LIB_FREE] = {ALLOC_FREE, 0},
    };
    if (allocators[function].kind)
        list = list_with(module, list, FUNCTION_PLACE, ATTR_ALLOCKIND, allocators[function].kind);
    if (allocators[function].size)
        list = list_with(module, list, FUNCTION_PLACE, ATTR_ALLOCSIZE, allocators[function].size);
    if (allocators[function].kind & (ALLOC_RESIZE | ALLOC_FREE))
        list = list_with(module, list, 0, ATTR_ALLOCPTR, 0);
    if (function == LIB_ALIGNED_ALLOC)
        list = list_with(module, list, 0, ATTR_ALLOCALIGN, 0);
    if (function != LIB_FREE)
        list = list_with(module, list, RESULT_PLACE, ATTR_NOALIAS, 0);
    Attribute family = {ATTR_STRING, intern_string(module, TEXT("alloc-family")),
                        intern_string(module, TEXT("malloc"))};
    return list_with_set(module, list, FUNCTION_PLACE,
                         set_with(module, attributes_at(module, list, FUNCTION_PLACE), family));
}

static MemoryEffects memory_effects(const LibraryEntry *entry)
{
    switch (entry->effects) {
    case NO_MEMORY: return NO_EFFECTS;
    case SETS_ERRNO: return effects_on(MEMORY_ERRNO, ACCESS_WRITE);
    case READS_ARGUMENTS: return effects_on(MEMORY_ARGUMENT, ACCESS_READ);
    case USES_ARGUMENTS: return effects_on(MEMORY_ARGUMENT, ACCESS_READ_WRITE);
    case READS_ALL: return READS_ANYTHING;
    case ALLOCATES:
        return effects_on(MEMORY_INACCESSIBLE, ACCESS_READ_WRITE) |
               (entry->prototype[0] == 'p' ? effects_on(MEMORY_ERRNO, ACCESS_WRITE) : 0) |
               (entry->parameters[0] ? effects_on(MEMORY_ARGUMENT, ACCESS_READ_WRITE) : 0);
    default: return ANY_EFFECTS;
    }
}

static AttributeListId with_parameter_attributes(Module *module, const char *letters, AttributeListId list)
{
    for (AttributePlace place = 0; letters[place]; place++) {
        if (strchr("rwn", letters[place]))
            list = list_with(module, list, place, ATTR_CAPTURES, CAPTURES_NONE);
        bool has_access = list_has(module, list, place, ATTR_READNONE) ||
                          list_has(module, list, place, ATTR_READONLY) ||
                          list_has(module, list, place, ATTR_WRITEONLY) || list_has(module, list, place, ATTR_WRITABLE);
        if (!has_access && strchr("rRwW", letters[place]))
            list = list_with(module, list, place, strchr("rR", letters[place]) ? ATTR_READONLY : ATTR_WRITEONLY, 0);
    }
    return list;
}

AttributeListId with_library_attributes(Module *module, LibraryFunction function, AttributeListId attributes)
{
    const LibraryEntry *entry = &entries[function];
    if (entry->effects > NO_UNWIND)
        return attributes;
    attributes = list_with(module, attributes, FUNCTION_PLACE, ATTR_NOUNWIND, 0);
    if (function != LIB_FREE && function != LIB_REALLOC)
        attributes = list_with(module, attributes, FUNCTION_PLACE, ATTR_NOFREE, 0);
    if (entry->effects <= RETURNS)
        attributes = list_with(module, attributes, FUNCTION_PLACE, ATTR_WILLRETURN, 0);
    uint64_t effects =
        memory_effects(entry) &
        attribute_value(module, attributes_at(module, attributes, FUNCTION_PLACE), ATTR_MEMORY, ANY_EFFECTS);
    if (effects != ANY_EFFECTS)
        attributes = list_with(module, attributes, FUNCTION_PLACE, ATTR_MEMORY, effects);
    if (entry->effects == ALLOCATES)
        attributes = with_allocator_attributes(module, function, attributes);
    return with_parameter_attributes(module, entry->parameters, attributes);
}

/* ---- Allocation ---- */

uint32_t allocation_kind(const Function *function, Value value)
{
    if (!is_call(function, value) || intrinsic_of(function, value))
        return 0;
    LibraryFunction known = library_call(function, value);
    switch (known) {
    case LIB_MALLOC: return ALLOC_NEW | ALLOC_UNINITIALIZED;
    case LIB_CALLOC: return ALLOC_NEW | ALLOC_ZEROED;
    case LIB_STRDUP:
    case LIB_STRNDUP: return ALLOC_NEW;
    case LIB_FREE: return ALLOC_FREE;
    default: break;
    }
    if (entries[known].effects == OPERATOR_NEW)
        return ALLOC_NEW | ALLOC_UNINITIALIZED;
    if (entries[known].effects == OPERATOR_DELETE)
        return ALLOC_FREE;
    uint32_t kind = (uint32_t)call_attribute(function, value, FUNCTION_PLACE, ATTR_ALLOCKIND, 0);
    return kind && !is_marked_nobuiltin(function, value) ? kind : 0;
}

Text allocation_family(const Function *function, Value call)
{
    const LibraryEntry *entry = &entries[library_call(function, call)];
    if (entry->effects == OPERATOR_NEW || entry->effects == OPERATOR_DELETE)
        return entry->symbol[3] == 'a' ? TEXT("_Znam") : TEXT("_Znwm");
    if (entry->effects == ALLOCATES)
        return TEXT("malloc");
    const Global *callee = called_function(function, call);
    AttributeListId list = callee ? callee->attributes : signature_of(function, call)->attributes;
    return string_attribute(function->module, attributes_at(function->module, list, FUNCTION_PLACE),
                            TEXT("alloc-family"));
}

Value freed_pointer(const Function *function, Value value)
{
    if (!(allocation_kind(function, value) & ALLOC_FREE))
        return NO_VALUE;
    IdSpan arguments = call_arguments(function, value);
    for (uint32_t i = 0; i < arguments.count; i++)
        if (call_has(function, value, (AttributePlace)i, ATTR_ALLOCPTR))
            return arguments.items[i];
    return library_call(function, value) ? arguments.items[0] : NO_VALUE;
}

bool is_removable_allocation(const Function *function, Value value)
{
    return allocation_kind(function, value) & ALLOC_NEW;
}

bool allocated_bytes(const Function *function, Value value, uint64_t *size)
{
    if (!is_call(function, value))
        return false;
    LibraryFunction known = library_call(function, value);
    uint64_t positions = known == LIB_MALLOC || entries[known].effects == OPERATOR_NEW ? ALLOCATION_SIZE(0, NO_COUNT)
                         : known == LIB_CALLOC
                             ? ALLOCATION_SIZE(0, 1)
                             : call_attribute(function, value, FUNCTION_PLACE, ATTR_ALLOCSIZE, UINT64_MAX);
    uint64_t count = 1;
    return positions != UINT64_MAX &&
           match_int(function->module, operand(function, value, (uint32_t)(positions >> 32)), size) &&
           ((uint32_t)positions == NO_COUNT ||
            match_int(function->module, operand(function, value, (uint32_t)positions), &count)) &&
           !__builtin_mul_overflow(*size, count, size);
}
