/* Attributes of a function or a call as a whole, with the string attributes that have a fixed set of values. */
#include "ir/verify/checker.h"

/* Beside ON_FUNCTION, in the marks of a set. */
enum { SET_DEPENDS_ON_TYPE = 8 };

static const AttributeKind exclusive_pairs[][2] = {
    {ATTR_NOINLINE, ATTR_ALWAYSINLINE},
    {ATTR_OPTNONE, ATTR_OPTSIZE},
    {ATTR_OPTNONE, ATTR_MINSIZE},
    {ATTR_OPTNONE, ATTR_OPTDEBUG},
    {ATTR_OPTDEBUG, ATTR_OPTSIZE},
    {ATTR_OPTDEBUG, ATTR_MINSIZE},
    {ATTR_SANITIZE_REALTIME, ATTR_SANITIZE_REALTIME_BLOCKING},
};

static const char *const exclusive_strings[] = {
    "aarch64_pstate_sm_enabled aarch64_pstate_sm_compatible",
    "aarch64_new_za aarch64_in_za aarch64_out_za aarch64_inout_za aarch64_preserves_za aarch64_za_state_agnostic",
    "aarch64_new_zt0 aarch64_in_zt0 aarch64_out_zt0 aarch64_inout_zt0 aarch64_preserves_zt0 aarch64_za_state_agnostic",
};

static const char boolean_keys[] =
    "allow_direct_access_in_hot_patch_function less-precise-fpmad loader-replaceable marked_for_windows_hot_patching "
    "no-infs-fp-math no-inline-line-tables no-jump-tables no-nans-fp-math no-signed-zeros-fp-math "
    "profile-sample-accurate use-sample-profile branch-target-enforcement branch-protection-pauth-lr "
    "guarded-control-stack";

static bool is_denormal_mode(Text mode)
{
    return mode.length == 0 || is_one_of(mode, "ieee preserve-sign positive-zero dynamic");
}

static bool are_target_features(Text list)
{
    if (list.length && list.bytes[list.length - 1] == ',')
        return false;
    while (list.length) {
        Text feature = take_until(&list, ',');
        if (!text_starts_with(feature, TEXT("+")) && !text_starts_with(feature, TEXT("-")))
            return false;
    }
    return true;
}

bool is_frame_pointer_kind(Text value)
{
    return is_one_of(value, "all non-leaf none reserved non-leaf-no-reserve");
}

static bool is_valid_string_value(Text key, Text value)
{
    uint32_t number;
    if (text_is(key, "frame-pointer"))
        return is_frame_pointer_kind(value);
    if (text_is(key, "target-features"))
        return are_target_features(value);
    if (text_is(key, "sign-return-address"))
        return is_one_of(value, "none all non-leaf");
    if (text_is(key, "sign-return-address-key"))
        return is_one_of(value, "a_key b_key");
    if (text_is(key, "vector-function-abi-variant"))
        return text_starts_with(value, TEXT("_ZGV"));
    if (is_one_of(key, "patchable-function-prefix patchable-function-entry warn-stack-size"))
        return parse_decimal(value, UINT32_MAX, &number);
    if (is_one_of(key, "patchable-function-entry-section alloc-variant-zeroed"))
        return value.length > 0;
    if (is_one_of(key, "denormal-fp-math denormal-fp-math-f32"))
        return is_denormal_mode(take_until(&value, ',')) && is_denormal_mode(value);
    return value.length == 0 || is_one_of(value, "true false") || !is_one_of(key, boolean_keys);
}

static void verify_strings(const Module *module, AttributeSetId set)
{
    const AttributeSet *attributes = attribute_set_at(module, set);
    uint32_t group_counts[COUNT_OF(exclusive_strings)] = {0};
    for (uint64_t i = 0; i < attributes->count; i++) {
        const Attribute *attribute = &attributes->items[i];
        if (attribute->kind != ATTR_STRING)
            continue;
        Text key = string_text(module, attribute->key), value = string_text(module, (StringId)attribute->value);
        require(is_valid_string_value(key, value), "\"" TEXT_FORMAT "\" cannot be \"" TEXT_FORMAT "\"",
                TEXT_ARGUMENT(key), TEXT_ARGUMENT(value));
        for (size_t group = 0; group < COUNT_OF(exclusive_strings) && text_starts_with(key, TEXT("aarch64")); group++) {
            group_counts[group] += is_one_of(key, exclusive_strings[group]);
            require(group_counts[group] <= 1, "a function can have only one of: %s", exclusive_strings[group]);
        }
    }
    require(!find_string_attribute(module, set, TEXT("sign-return-address-key")) ||
                find_string_attribute(module, set, TEXT("sign-return-address")),
            "\"sign-return-address-key\" needs \"sign-return-address\"");
}

enum { ALLOCATES = 1, REALLOCATES = 2, FREES = 4, UNINITIALIZED = 8, ZEROED = 16, ALIGNED = 32 };

static void verify_allocation_kind(uint64_t kind)
{
    require(is_power_of_two(kind & (ALLOCATES | REALLOCATES | FREES)),
            "allockind needs exactly one of alloc, realloc and free");
    require(!(kind & FREES) || !(kind & (UNINITIALIZED | ZEROED | ALIGNED)), "allockind free takes no modifiers");
    require(!(kind & UNINITIALIZED) || !(kind & ZEROED), "allockind cannot be both uninitialized and zeroed");
}

static void verify_vscale_range(uint64_t packed)
{
    uint32_t least = (uint32_t)(packed >> 32), most = (uint32_t)packed;
    require(is_power_of_two(least) && (most == 0 || is_power_of_two(most)),
            "the bounds of vscale_range must be powers of two");
    require(most == 0 || least <= most, "the bounds of vscale_range are in the wrong order");
}

static void verify_set_by_itself(const Module *module, AttributeSetId set)
{
    const AttributeSet *attributes = attribute_set_at(module, set);
    for (uint64_t i = 0; i < attributes->count && attributes->items[i].kind != ATTR_STRING; i++) {
        const Attribute *attribute = &attributes->items[i];
        const AttributeInfo *info = &attribute_info[attribute->kind];
        require(info->places & ON_FUNCTION, "%s cannot be on a function", info->keyword);
        if (attribute->kind == ATTR_ALLOCKIND)
            verify_allocation_kind(attribute->value);
        else if (attribute->kind == ATTR_VSCALE_RANGE)
            verify_vscale_range(attribute->value);
        require(info->payload != PAYLOAD_TYPE || attribute->value, "%s needs a type", info->keyword);
    }
    for (size_t i = 0; i < COUNT_OF(exclusive_pairs); i++) {
        const AttributeKind *pair = exclusive_pairs[i];
        require(!set_has(module, set, pair[0]) || !set_has(module, set, pair[1]), "%s and %s exclude each other",
                attribute_info[pair[0]].keyword, attribute_info[pair[1]].keyword);
    }
    require(!set_has(module, set, ATTR_OPTNONE) || set_has(module, set, ATTR_NOINLINE), "optnone needs noinline");
    verify_strings(module, set);
}

static void verify_allocation_size(const Module *module, uint64_t packed, const Type *type)
{
    uint32_t indices[] = {(uint32_t)(packed >> 32), (uint32_t)packed};
    for (size_t i = 0; i < (indices[1] == UINT32_MAX ? 1 : 2); i++)
        require(indices[i] < type->member_count && is_integer_type(module, type->members[indices[i]]),
                "allocsize must name integer parameters");
}

static void verify_zeroed_variant(const Module *module, AttributeSetId set, const Global *variant, TypeId type)
{
    AttributeSetId theirs = attributes_at(module, variant->attributes, FUNCTION_PLACE);
    const Attribute *family = find_string_attribute(module, set, TEXT("alloc-family"));
    const Attribute *their_family = find_string_attribute(module, theirs, TEXT("alloc-family"));
    require(!family || !their_family || family->value == their_family->value,
            "the zeroed variant of an allocator must be of its family");
    require(attribute_value(module, theirs, ATTR_ALLOCKIND, 0) & ZEROED,
            "the zeroed variant of an allocator must have allockind zeroed");
    require(variant->value_type == type, "the zeroed variant of an allocator must have its type");
}

static void verify_modular_format(Text fields, const Type *type)
{
    take_until(&fields, ',');
    take_until(&fields, ',');
    uint32_t first_argument;
    require(parse_decimal(take_until(&fields, ','), UINT32_MAX, &first_argument) &&
                first_argument <= type->member_count + type->is_vararg,
            "the third field of \"modular-format\" must be the position of an argument");
    require(fields.length && memchr(fields.bytes, ',', fields.length), "\"modular-format\" needs five fields");
}

static void verify_against_type(const Checker *checker, AttributeSetId set, TypeId function_type)
{
    const Module *module = checker->module;
    const Type *type = type_at(module, function_type);
    if (set_has(module, set, ATTR_ALLOCSIZE))
        verify_allocation_size(module, attribute_value(module, set, ATTR_ALLOCSIZE, 0), type);
    if (find_string_attribute(module, set, TEXT("modular-format")))
        verify_modular_format(string_attribute(module, set, TEXT("modular-format")), type);
    Text variant_name = string_attribute(module, set, TEXT("alloc-variant-zeroed"));
    const Global *variant = variant_name.length && !checker->function ? find_global(module, variant_name) : NULL;
    if (variant && variant->kind == GLOBAL_FUNCTION)
        verify_zeroed_variant(module, set, variant, function_type);
}

void verify_function_attributes(Checker *checker, AttributeSetId set, TypeId function_type)
{
    const Module *module = checker->module;
    unsigned marks = marks_of(&checker->attribute_sets, set);
    if (!(marks & ON_FUNCTION)) {
        verify_set_by_itself(module, set);
        bool depends_on_type = set_has(module, set, ATTR_ALLOCSIZE) ||
                               find_string_attribute(module, set, TEXT("modular-format")) ||
                               find_string_attribute(module, set, TEXT("alloc-variant-zeroed"));
        marks = ON_FUNCTION | (depends_on_type ? SET_DEPENDS_ON_TYPE : 0);
        add_marks(checker, &checker->attribute_sets, set, marks);
    }
    if (marks & SET_DEPENDS_ON_TYPE)
        verify_against_type(checker, set, function_type);
}
