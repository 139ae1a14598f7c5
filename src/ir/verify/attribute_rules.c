/* Attributes of parameters and results: where each may stand, which types it fits, and which exclude each other. */
#include "ir/verify/checker.h"

typedef unsigned __int128 KindSet;
#define KIND(name) ((KindSet)1 << ATTR_##name)

static const KindSet for_pointers = KIND(NOALIAS) | KIND(NONNULL) | KIND(READNONE) | KIND(READONLY) |
                                    KIND(DEREFERENCEABLE) | KIND(DEREFERENCEABLE_OR_NULL) | KIND(WRITABLE) |
                                    KIND(DEAD_ON_UNWIND) | KIND(DEAD_ON_RETURN) | KIND(INITIALIZES) | KIND(CAPTURES) |
                                    KIND(NEST) | KIND(SWIFTERROR) | KIND(PREALLOCATED) | KIND(INALLOCA) | KIND(BYVAL) |
                                    KIND(SRET) | KIND(BYREF) | KIND(ELEMENTTYPE) | KIND(ALLOCPTR);
static const KindSet for_integers = KIND(ALLOCALIGN) | KIND(SIGNEXT) | KIND(ZEROEXT);
static const KindSet for_one_parameter =
    KIND(NEST) | KIND(RETURNED) | KIND(SRET) | KIND(SWIFTSELF) | KIND(SWIFTASYNC) | KIND(SWIFTERROR);

/* A value may have one of each group. */
static const KindSet exclusive_groups[] = {
    KIND(BYVAL) | KIND(INALLOCA) | KIND(PREALLOCATED) | KIND(NEST) | KIND(BYREF) | KIND(SRET),
    KIND(BYVAL) | KIND(INALLOCA) | KIND(PREALLOCATED) | KIND(NEST) | KIND(BYREF) | KIND(INREG),
    KIND(INALLOCA) | KIND(READONLY),
    KIND(SRET) | KIND(RETURNED),
    KIND(ZEROEXT) | KIND(SIGNEXT),
    KIND(READNONE) | KIND(READONLY) | KIND(WRITEONLY),
    KIND(READNONE) | KIND(READONLY) | KIND(WRITABLE),
};

static KindSet kinds_in(const Module *module, AttributeSetId set)
{
    if (!set)
        return 0;
    const uint64_t *present = attribute_set_at(module, set)->present;
    return (KindSet)present[1] << 64 | present[0];
}

static const char *first_keyword(KindSet kinds)
{
    uint64_t low = (uint64_t)kinds;
    return attribute_info[low ? __builtin_ctzll(low) : 64 + __builtin_ctzll((uint64_t)(kinds >> 64))].keyword;
}

bool attribute_fits_type(const Module *module, const Attribute *attribute, TypeId type)
{
    KindSet kind = (KindSet)1 << attribute->kind;
    if (kind & for_pointers)
        return is_pointer_type(module, type);
    if (kind & for_integers)
        return is_integer_type(module, type);
    switch (attribute->kind) {
    case ATTR_ALIGN: return holds_pointers(module, type);
    case ATTR_NOFPCLASS: return takes_fast_math_flags(module, type);
    case ATTR_NOUNDEF: return type != VOID_TYPE;
    case ATTR_RANGE:
        return element_type(module, constant_at(module, (Value)attribute->value)->type, 0) == scalar_type(module, type);
    default: return true;
    }
}

static void verify_pointee(Checker *checker, const Attribute *attribute)
{
    const char *keyword = attribute_info[attribute->kind].keyword;
    TypeId type = (TypeId)attribute->value;
    require(type != NO_TYPE, "%s needs a type", keyword);
    if (attribute->kind == ATTR_ELEMENTTYPE || attribute->kind == ATTR_SRET)
        return;
    require(is_sized(checker->module, type), "%s needs a type that has a size", keyword);
    require(allocation_size(checker->module, type) <= UINT32_MAX, "%s cannot pass 4 GiB or more", keyword);
    require(attribute->kind != ATTR_BYVAL || can_be_placed(checker, type, TYPE_CAN_BE_LOCAL),
            "this target type cannot be passed byval");
}

static void verify_initialized_ranges(Module *module, Value ranges)
{
    uint64_t count = element_count(module, constant_at(module, ranges)->type);
    require(count > 0, "initializes needs a range");
    int64_t previous = 0, bound;
    for (uint64_t i = 0; i < count; i++, previous = bound)
        require(match_signed_int(module, constant_element(module, ranges, i), &bound) && (i == 0 || bound > previous),
                "the ranges of initializes must ascend, and not touch");
}

static void verify_payload(Checker *checker, const Attribute *attribute)
{
    Module *module = checker->module;
    uint64_t value = attribute->value;
    if (attribute_info[attribute->kind].payload == PAYLOAD_TYPE)
        verify_pointee(checker, attribute);
    else if (attribute->kind == ATTR_ALIGN || attribute->kind == ATTR_ALIGNSTACK)
        require(is_power_of_two(value) && value <= UINT64_C(1) << MAX_ALIGNMENT_LOG2,
                "an alignment must be a power of two, up to 2^32");
    else if (attribute->kind == ATTR_NOFPCLASS)
        require(value != 0 && value <= ALL_FLOAT_CLASSES, "nofpclass must name some classes, and only real ones");
    else if (attribute->kind == ATTR_INITIALIZES)
        verify_initialized_ranges(module, (Value)value);
    else if (attribute->kind == ATTR_RANGE)
        require(constant_element(module, (Value)value, 0) != constant_element(module, (Value)value, 1) ||
                    is_zero(module, constant_element(module, (Value)value, 0)),
                "the bounds of a range can be equal only if they are zero");
}

static void verify_set_by_itself(Checker *checker, AttributeSetId set, unsigned place)
{
    const AttributeSet *attributes = attribute_set_at(checker->module, set);
    for (uint64_t i = 0; i < attributes->count && attributes->items[i].kind != ATTR_STRING; i++) {
        const AttributeInfo *info = &attribute_info[attributes->items[i].kind];
        require(info->places & place, "%s cannot be on a %s", info->keyword,
                place == ON_RESULT ? "result" : "parameter");
        verify_payload(checker, &attributes->items[i]);
    }
    KindSet kinds = kinds_in(checker->module, set);
    for (size_t i = 0; i < COUNT_OF(exclusive_groups); i++) {
        KindSet present = kinds & exclusive_groups[i], others = present & (present - 1);
        require(!others, "%s and %s exclude each other", first_keyword(present), first_keyword(others));
    }
    require(!(kinds & KIND(IMMARG)) || attributes->count == 1u + !!(kinds & KIND(RANGE)),
            "immarg allows no other attribute but range");
}

void verify_value_attributes(Checker *checker, AttributeSetId set, TypeId type, unsigned place)
{
    if (!set)
        return;
    if (!(marks_of(&checker->attribute_sets, set) & place)) {
        verify_set_by_itself(checker, set, place);
        add_marks(checker, &checker->attribute_sets, set, place);
    }
    KindSet surely_fitting = type == PTR_TYPE    ? for_pointers | KIND(ALIGN) | KIND(NOUNDEF)
                             : type != VOID_TYPE ? KIND(NOUNDEF)
                                                 : 0;
    if (!(kinds_in(checker->module, set) & ~surely_fitting))
        return;
    const AttributeSet *attributes = attribute_set_at(checker->module, set);
    for (uint64_t i = 0; i < attributes->count; i++)
        require(attribute_fits_type(checker->module, &attributes->items[i], type), "%s does not fit the type of its %s",
                attribute_info[attributes->items[i].kind].keyword, place == ON_RESULT ? "result" : "parameter");
}

static bool can_stand_for(Module *module, TypeId from, TypeId to)
{
    return from == to || (is_vector_type(module, from) && is_vector_type(module, to) &&
                          type_bits(module, from) == type_bits(module, to));
}

void verify_attributes(Checker *checker, AttributeListId list, TypeId function_type, CalleeKind callee)
{
    if (!list)
        return;
    Module *module = checker->module;
    const AttributeList *sets = attribute_list_at(module, list);
    const Type *type = type_at(module, function_type);
    verify_value_attributes(checker, sets->result, type->result, ON_RESULT);
    KindSet seen = 0;
    for (uint32_t i = 0; i < sets->parameter_count && i < type->member_count; i++) {
        verify_value_attributes(checker, sets->parameters[i], type->members[i], ON_PARAMETER);
        KindSet kinds = kinds_in(module, sets->parameters[i]), repeated = kinds & seen & for_one_parameter;
        require(!repeated, "only one parameter can be %s", first_keyword(repeated));
        require(!(kinds & KIND(SRET)) || i < 2, "sret must be on the first or second parameter");
        require(!(kinds & KIND(INALLOCA)) || i == type->member_count - 1, "inalloca must be on the last parameter");
        require(!(kinds & KIND(RETURNED)) || can_stand_for(module, type->members[i], type->result),
                "a returned parameter must have the type of the result");
        seen |= kinds;
    }
    require(!(seen & KIND(IMMARG)) || callee == CALLEE_INTRINSIC, "immarg is for intrinsics only");
    require(!(seen & KIND(ELEMENTTYPE)) || callee != CALLEE_ORDINARY,
            "elementtype is for intrinsics and inline assembly only");
    require(!(seen & KIND(WRITABLE)) ||
                (access_to((MemoryEffects)attribute_value(module, sets->function, ATTR_MEMORY, ANY_EFFECTS),
                           MEMORY_ARGUMENT) &
                 ACCESS_WRITE),
            "a writable parameter needs a function that may write to its arguments");
    if (sets->function)
        verify_function_attributes(checker, sets->function, function_type);
}
