/* Reads the table in intrinsics.def. Signatures are interpreted as text, since that happens once for a declaration and
 * never for a call. */
#include "ir/global.h"
#include "support/buffer.h"
#include <stdlib.h>

/* Each trait is a function attribute, except that THROWS is the absence of nounwind. */
enum {
    THROWS = 1 << 0,
    WILLRETURN = 1 << 1,
    NOCALLBACK = 1 << 2,
    NOFREE = 1 << 3,
    NOSYNC = 1 << 4,
    SPECULATABLE = 1 << 5,
    NO_POISON = 1 << 6,
    STRICTFP = 1 << 7,
    NODUPLICATE = 1 << 8,
    NOMERGE = 1 << 9,
    CONVERGENT = 1 << 10,
    NORETURN = 1 << 11,
    COLD = 1 << 12,
    SYNCING_LEAF = WILLRETURN | NOCALLBACK | NOFREE,
    LEAF = SYNCING_LEAF | NOSYNC,
    ARITHMETIC = LEAF | SPECULATABLE | NO_POISON,
};

static const AttributeKind trait_attributes[] = {
    ATTR_NOUNWIND,
    ATTR_WILLRETURN,
    ATTR_NOCALLBACK,
    ATTR_NOFREE,
    ATTR_NOSYNC,
    ATTR_SPECULATABLE,
    ATTR_NOCREATEUNDEFORPOISON,
    ATTR_STRICTFP,
    ATTR_NODUPLICATE,
    ATTR_NOMERGE,
    ATTR_CONVERGENT,
    ATTR_NORETURN,
    ATTR_COLD,
};

enum {
    ARGUMENTS = ACCESS_READ_WRITE << 2 * MEMORY_ARGUMENT,
    HIDDEN = ACCESS_READ_WRITE << 2 * MEMORY_INACCESSIBLE,
    ALL = ANY_EFFECTS,
};
#define READS(places) ((places) & READS_ANYTHING)
#define WRITES(places) ((places) & WRITES_ANYTHING)
#define TOUCHES(places) (places)

typedef struct {
    Text name;
    const char *signature;
    uint16_t effects, traits;
} IntrinsicInfo;

static const IntrinsicInfo table[INTRINSIC_COUNT] = {
#define INTRINSIC(id, text, signature, effects, traits) \
    [INTRINSIC_##id] = {{text, sizeof(text) - 1}, signature, effects, traits},
#include "ir/intrinsics.def"
};

enum { MAX_OVERLOADS = 8, MAX_PARAMETERS = 24, MAX_PARAMETER_ATTRIBUTES = 6 };

/* ---- Names ---- */

Text intrinsic_base_name(Intrinsic intrinsic)
{
    return table[intrinsic].name;
}

static Intrinsic find_base_name(Text name)
{
    uint32_t low = INTRINSIC_UNKNOWN + 1, high = INTRINSIC_COUNT;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        int order = text_compare(name, table[middle].name);
        if (order == 0)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return INTRINSIC_UNKNOWN;
}

Intrinsic intrinsic_from_name(Text name)
{
    if (!text_starts_with(name, TEXT("llvm.")))
        return NOT_INTRINSIC;
    name = text_after(name, strlen("llvm."));
    for (size_t length = name.length; length > 0; length--) {
        if (length != name.length && name.bytes[length] != '.')
            continue;
        Intrinsic found = find_base_name((Text){name.bytes, length});
        if (is_known_intrinsic(found))
            return length == name.length || strstr(table[found].signature, "any") ? found : INTRINSIC_UNKNOWN;
    }
    return INTRINSIC_UNKNOWN;
}

/* ---- Matching a function type against a signature ---- */

typedef struct {
    const Module *module;
    const char *next;
    TypeId overloads[MAX_OVERLOADS];
    uint32_t overload_count;
    bool knows_overloads; /* `$0` may stand before its definition, so only a second round tests it. */
    const char *attributes[1 + MAX_PARAMETERS]; /* Where those of the result and of each parameter start. */
} Matcher;

static bool skip(Matcher *matcher, const char *prefix)
{
    size_t length = 0;
    for (; prefix[length]; length++)
        if (matcher->next[length] != prefix[length])
            return false;
    matcher->next += length;
    return true;
}

static int64_t take_number(Matcher *matcher)
{
    return strtoll(matcher->next, (char **)&matcher->next, 10);
}

static bool match_type(Matcher *matcher, TypeId type);

static bool match_overloaded(Matcher *matcher, TypeId type)
{
    const Module *module = matcher->module;
    matcher->overloads[matcher->overload_count++] = type;
    if (skip(matcher, "int"))
        return integer_width(module, type) != 0;
    if (skip(matcher, "float"))
        return is_float_type(scalar_type(module, type));
    if (skip(matcher, "vector"))
        return is_vector_type(module, type);
    return !skip(matcher, "ptr") || is_pointer_type(module, type);
}

/* In the first round, `stand_in` takes the place of the overloaded type. */
static TypeId take_reference(Matcher *matcher, TypeId stand_in)
{
    int64_t index = take_number(matcher);
    return matcher->knows_overloads ? matcher->overloads[index] : stand_in;
}

static bool match_derived(Matcher *matcher, TypeId type)
{
    const Module *module = matcher->module;
    bool is_element = skip(matcher, "element($"), is_lanes = skip(matcher, "lanes($");
    bool is_part = skip(matcher, "part($"), is_pointers = skip(matcher, "pointers($");
    TypeId model = take_reference(matcher, type);
    skip(matcher, ", ");
    bool matches = have_same_shape(module, type, model);
    if (is_element) {
        matches = is_vector_type(module, model) && scalar_type(module, model) == type;
    } else if (is_lanes) {
        if (!match_type(matcher, scalar_type(module, type)))
            return false;
    } else if (is_part) {
        const Type *part = type_at(module, type), *whole = type_at(module, model);
        uint64_t part_count = (uint64_t)take_number(matcher);
        matches = part->kind == TYPE_VECTOR && whole->kind == TYPE_VECTOR && part->element == whole->element &&
                  part->is_scalable == whole->is_scalable && part->length * part_count == whole->length;
    } else if (is_pointers) {
        matcher->overloads[matcher->overload_count++] = type;
        matches = matches && is_vector_type(module, type) && is_pointer_type(module, scalar_type(module, type));
    }
    return skip(matcher, ")") && (matches || !matcher->knows_overloads);
}

static bool match_struct(Matcher *matcher, const Type *type)
{
    if (type->kind != TYPE_STRUCT || type->is_identified || type->is_packed)
        return false;
    for (uint32_t i = 0; i < type->member_count; i++)
        if ((i > 0 && !skip(matcher, ", ")) || !match_type(matcher, type->members[i]))
            return false;
    return skip(matcher, "}");
}

static bool match_vector(Matcher *matcher, const Type *type)
{
    return type->kind == TYPE_VECTOR && type->is_scalable == skip(matcher, "vscale x ") &&
           type->length == (uint64_t)take_number(matcher) && skip(matcher, " x ") &&
           match_type(matcher, type->element) && skip(matcher, ">");
}

static bool match_type(Matcher *matcher, TypeId type)
{
    static const char *const plain_names[] = {
        [VOID_TYPE] = "void",     [METADATA_TYPE] = "metadata", [TOKEN_TYPE] = "token",   [HALF_TYPE] = "half",
        [BFLOAT_TYPE] = "bfloat", [FLOAT_TYPE] = "float",       [DOUBLE_TYPE] = "double",
    };
    const Type *described = type_at(matcher->module, type);
    if (skip(matcher, "any"))
        return match_overloaded(matcher, type);
    if (skip(matcher, "$"))
        return take_reference(matcher, type) == type;
    if (skip(matcher, "ptr")) {
        int64_t space = *matcher->next >= '0' && *matcher->next <= '9' ? take_number(matcher) : 0;
        return described->kind == TYPE_POINTER && described->address_space == space;
    }
    if (skip(matcher, "i"))
        return described->kind == TYPE_INTEGER && described->width == take_number(matcher);
    if (skip(matcher, "{"))
        return match_struct(matcher, described);
    if (skip(matcher, "<"))
        return match_vector(matcher, described);
    if (*matcher->next == 'e' || *matcher->next == 'l' || *matcher->next == 'p')
        return match_derived(matcher, type);
    return type < COUNT_OF(plain_names) && plain_names[type] && skip(matcher, plain_names[type]);
}

/* Reads one attribute, if one comes next. A range is left as its two bounds, 32 bits apiece. */
static bool take_attribute(Matcher *matcher, Attribute *attribute)
{
    static const AttributeKind plain[] = {ATTR_IMMARG,  ATTR_NOUNDEF,  ATTR_READONLY, ATTR_WRITEONLY,
                                          ATTR_NOALIAS, ATTR_READNONE, ATTR_RETURNED, ATTR_NONNULL};
    if (!skip(matcher, " "))
        return false;
    if (skip(matcher, "nocapture")) {
        *attribute = (Attribute){.kind = ATTR_CAPTURES, .value = CAPTURES_NONE};
        return true;
    }
    if (skip(matcher, "align ")) {
        *attribute = (Attribute){.kind = ATTR_ALIGN, .value = (uint64_t)take_number(matcher)};
        return true;
    }
    if (skip(matcher, "range(")) {
        uint32_t lower = (uint32_t)take_number(matcher);
        skip(matcher, ",");
        *attribute = (Attribute){.kind = ATTR_RANGE, .value = key_pair(lower, (uint32_t)take_number(matcher))};
        return skip(matcher, ")");
    }
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (skip(matcher, attribute_info[plain[i]].keyword)) {
            *attribute = (Attribute){.kind = plain[i]};
            return true;
        }
    return false;
}

static bool match_with_attributes(Matcher *matcher, TypeId type, uint32_t slot)
{
    if (!match_type(matcher, type))
        return false;
    matcher->attributes[slot] = matcher->next;
    for (Attribute skipped; take_attribute(matcher, &skipped);)
        continue;
    return true;
}

static bool match_once(Matcher *matcher, const char *signature, const Type *type)
{
    matcher->next = signature;
    matcher->overload_count = 0;
    if (!match_with_attributes(matcher, type->result, 0) || !skip(matcher, "("))
        return false;
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (!match_with_attributes(matcher, type->members[i], 1 + i))
            return false;
        skip(matcher, ", ");
    }
    return type->is_vararg == skip(matcher, "...") && skip(matcher, ")");
}

static bool match_signature(Matcher *matcher, const Module *module, Intrinsic intrinsic, TypeId type)
{
    const Type *described = type_at(module, type);
    *matcher = (Matcher){.module = module};
    if (described->kind != TYPE_FUNCTION || !match_once(matcher, table[intrinsic].signature, described))
        return false;
    matcher->knows_overloads = true;
    return match_once(matcher, table[intrinsic].signature, described);
}

bool intrinsic_has_type(const Module *module, Intrinsic intrinsic, TypeId type)
{
    Matcher matcher;
    return match_signature(&matcher, module, intrinsic, type);
}

/* ---- Mangling ---- */

/* A name on the stack, unless it is unusually long. */
typedef struct {
    Buffer buffer;
    Arena overflow;
    bool is_ambiguous; /* It mentions a struct with no name, so a number must follow to tell such types apart. */
    char bytes[128];
} MangledName;

static void mangle_type(MangledName *name, const Module *module, TypeId type);

static void mangle_members(MangledName *name, const Module *module, const Type *type, const char *separator)
{
    for (uint32_t i = 0; i < type->member_count; i++) {
        put_string(&name->buffer, separator);
        mangle_type(name, module, type->members[i]);
    }
}

static void mangle_type(MangledName *name, const Module *module, TypeId type)
{
    static const char *const prefixes[] = {
        [TYPE_VOID] = "isVoid",    [TYPE_LABEL] = "label",  [TYPE_METADATA] = "Metadata", [TYPE_TOKEN] = "token",
        [TYPE_X86_AMX] = "x86amx", [TYPE_HALF] = "f16",     [TYPE_BFLOAT] = "bf16",       [TYPE_FLOAT] = "f32",
        [TYPE_DOUBLE] = "f64",     [TYPE_X86_FP80] = "f80", [TYPE_FP128] = "f128",        [TYPE_PPC_FP128] = "ppcf128",
        [TYPE_INTEGER] = "i",      [TYPE_POINTER] = "p",    [TYPE_VECTOR] = "v",          [TYPE_ARRAY] = "a",
        [TYPE_STRUCT] = "s",       [TYPE_FUNCTION] = "f_",  [TYPE_TARGET] = "t",
    };
    Buffer *buffer = &name->buffer;
    const Type *described = type_at(module, type);
    if (described->kind == TYPE_VECTOR && described->is_scalable)
        put_string(buffer, "nx");
    put_string(buffer, prefixes[described->kind]);
    switch (described->kind) {
    case TYPE_INTEGER: put_unsigned(buffer, described->width); break;
    case TYPE_POINTER: put_unsigned(buffer, described->address_space); break;
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        put_unsigned(buffer, described->length);
        mangle_type(name, module, described->element);
        break;
    case TYPE_STRUCT:
        put_string(buffer, described->is_identified ? "_" : "l_");
        put_text(buffer, string_text(module, described->name));
        name->is_ambiguous |= described->is_identified && !described->name;
        if (!described->is_identified)
            mangle_members(name, module, described, "");
        put_char(buffer, 's');
        break;
    case TYPE_FUNCTION:
        mangle_type(name, module, described->result);
        mangle_members(name, module, described, "");
        put_string(buffer, described->is_vararg ? "varargf" : "f");
        break;
    case TYPE_TARGET:
        put_text(buffer, string_text(module, described->name));
        mangle_members(name, module, described, "_");
        for (uint32_t i = 0; i < described->length; i++)
            put_format(buffer, "_%u", described->members[described->member_count + i]);
        put_char(buffer, 't');
        break;
    }
}

static void mangle(MangledName *name, const Matcher *matcher, Intrinsic intrinsic)
{
    *name = (MangledName){.buffer = {.arena = &name->overflow, .bytes = name->bytes, .capacity = sizeof name->bytes}};
    put_string(&name->buffer, "llvm.");
    put_text(&name->buffer, table[intrinsic].name);
    for (uint32_t i = 0; i < matcher->overload_count; i++) {
        put_char(&name->buffer, '.');
        mangle_type(name, matcher->module, matcher->overloads[i]);
    }
    if (name->is_ambiguous)
        put_char(&name->buffer, '.');
}

bool is_intrinsic_name_for(const Module *module, Intrinsic intrinsic, TypeId type, Text name)
{
    Matcher matcher;
    MangledName wanted;
    match_signature(&matcher, module, intrinsic, type);
    mangle(&wanted, &matcher, intrinsic);
    bool agrees = text_starts_with(name, buffer_text(&wanted.buffer)) &&
                  wanted.is_ambiguous == (name.length > wanted.buffer.length);
    arena_free(&wanted.overflow);
    return agrees;
}

/* ---- Declaring ---- */

static AttributeSetId slot_attributes(Module *module, Matcher *matcher, uint32_t slot, TypeId type)
{
    Attribute items[MAX_PARAMETER_ATTRIBUTES];
    uint32_t count = 0;
    matcher->next = matcher->attributes[slot];
    while (take_attribute(matcher, &items[count])) {
        if (items[count].kind == ATTR_RANGE) {
            TypeId scalar = scalar_type(module, type);
            Value lower = signed_constant(module, scalar, (int32_t)(items[count].value >> 32));
            Value upper = signed_constant(module, scalar, (int32_t)items[count].value);
            items[count].value =
                aggregate_constant(module, struct_type(module, IDS(scalar, scalar), false), IDS(lower, upper));
        }
        count++;
    }
    return intern_attribute_set(module, items, count);
}

static AttributeSetId function_attributes(Module *module, const IntrinsicInfo *info)
{
    Attribute items[COUNT_OF(trait_attributes) + 1];
    uint32_t count = 0;
    for (uint32_t bit = 0; bit < COUNT_OF(trait_attributes); bit++)
        if ((info->traits ^ THROWS) >> bit & 1)
            items[count++] = (Attribute){.kind = trait_attributes[bit]};
    if (info->effects != ANY_EFFECTS)
        items[count++] = (Attribute){.kind = ATTR_MEMORY, .value = info->effects};
    return intern_attribute_set(module, items, count);
}

static AttributeListId matched_attributes(Module *module, Matcher *matcher, Intrinsic intrinsic, TypeId type)
{
    const Type *described = type_at(module, type);
    AttributeSetId parameters[MAX_PARAMETERS];
    for (uint32_t i = 0; i < described->member_count; i++)
        parameters[i] = slot_attributes(module, matcher, 1 + i, described->members[i]);
    return intern_attribute_list(module, function_attributes(module, &table[intrinsic]),
                                 slot_attributes(module, matcher, 0, described->result),
                                 (IdSpan){parameters, described->member_count});
}

AttributeListId intrinsic_attributes(Module *module, Intrinsic intrinsic, TypeId type)
{
    Matcher matcher;
    match_signature(&matcher, module, intrinsic, type);
    return matched_attributes(module, &matcher, intrinsic, type);
}

Global *declare_intrinsic(Module *module, Intrinsic intrinsic, TypeId type)
{
    Matcher matcher;
    bool has_type = match_signature(&matcher, module, intrinsic, type);
    assert(has_type);
    AttributeListId attributes = matched_attributes(module, &matcher, intrinsic, type);
    MangledName name;
    mangle(&name, &matcher, intrinsic);
    Global *declared;
    size_t length = name.buffer.length;
    uint32_t number = 0;
    do {
        name.buffer.length = length;
        if (name.is_ambiguous || number > 0)
            put_format(&name.buffer, name.is_ambiguous ? "%u" : ".%u", number);
        number++;
        declared = declare_function(module, buffer_text(&name.buffer), type, attributes);
    } while (!declared); /* An unused declaration of the wrong type may hold the name. */
    arena_free(&name.overflow);
    return declared;
}
