/* The graph of metadata, and what each field of a debug info node may hold. */
#include "ir/debug_schema.h"
#include "ir/verify/checker.h"
#include <ctype.h>

#define KIND(name) (UINT64_C(1) << MD_##name)
#define ABSENT KIND(UNDEFINED)
#define TYPES                                                                                                   \
    (KIND(BASIC_TYPE) | KIND(FIXED_POINT_TYPE) | KIND(STRING_TYPE) | KIND(SUBRANGE_TYPE) | KIND(DERIVED_TYPE) | \
     KIND(COMPOSITE_TYPE) | KIND(SUBROUTINE_TYPE))
#define LOCAL_SCOPES (KIND(SUBPROGRAM) | KIND(LEXICAL_BLOCK) | KIND(LEXICAL_BLOCK_FILE))
#define SCOPES \
    (TYPES | LOCAL_SCOPES | KIND(FILE) | KIND(COMPILE_UNIT) | KIND(NAMESPACE) | KIND(MODULE) | KIND(COMMON_BLOCK))
#define VARIABLES (KIND(LOCAL_VARIABLE) | KIND(GLOBAL_VARIABLE))
#define COMPUTED (VARIABLES | KIND(EXPRESSION))
#define AMOUNT (ABSENT | KIND(CONSTANT) | COMPUTED)
#define TEMPLATE_PARAMETERS (KIND(TEMPLATE_TYPE_PARAMETER) | KIND(TEMPLATE_VALUE_PARAMETER))
#define MACROS (KIND(MACRO) | KIND(MACRO_FILE))
#define ENTITIES                                                                                               \
    (SCOPES | VARIABLES | TEMPLATE_PARAMETERS | KIND(GENERIC_NODE) | KIND(SUBRANGE) | KIND(GENERIC_SUBRANGE) | \
     KIND(ENUMERATOR) | KIND(LABEL) | KIND(OBJC_PROPERTY) | KIND(IMPORTED_ENTITY))

/* An operand is of one of these kinds; or, if `is_list`, is absent or a tuple of them. */
typedef struct {
    uint64_t kinds;
    uint8_t index;
    bool is_list;
} OperandRule;

#define MUST(index, kinds) {kinds, index, false}
#define MAY(index, kinds) {(kinds) | ABSENT, index, false}
#define LIST(index, kinds) {kinds, index, true}
#define IN_FILE MAY(DI_SCOPE_FILE, KIND(FILE))
#define IN_SCOPE IN_FILE, MAY(DI_SCOPE_PARENT, SCOPES)
#define VARIABLE MAY(DI_VARIABLE_FILE, KIND(FILE)), MAY(DI_VARIABLE_TYPE, TYPES)
#define RULES(...)        \
    (const OperandRule[]) \
    {                     \
        __VA_ARGS__, {0}  \
    }

static const OperandRule *const operand_rules[MD_KIND_COUNT] = {
    [MD_LOCATION] = RULES(MUST(LOCATION_SCOPE, LOCAL_SCOPES), MAY(LOCATION_INLINED_AT, KIND(LOCATION))),
    [MD_GLOBAL_VARIABLE_EXPRESSION] =
        RULES(MUST(DI_PAIR_VARIABLE, KIND(GLOBAL_VARIABLE)), MAY(DI_PAIR_EXPRESSION, KIND(EXPRESSION))),
    [MD_SUBRANGE] = RULES(MAY(DI_SUBRANGE_COUNT, AMOUNT), MAY(DI_SUBRANGE_LOWER, AMOUNT),
                          MAY(DI_SUBRANGE_UPPER, AMOUNT), MAY(DI_SUBRANGE_STRIDE, AMOUNT)),
    [MD_GENERIC_SUBRANGE] = RULES(MAY(DI_SUBRANGE_COUNT, COMPUTED), MUST(DI_SUBRANGE_LOWER, COMPUTED),
                                  MAY(DI_SUBRANGE_UPPER, COMPUTED), MUST(DI_SUBRANGE_STRIDE, COMPUTED)),
    [MD_BASIC_TYPE] = RULES(MAY(DI_TYPE_SIZE, KIND(CONSTANT))),
    [MD_FIXED_POINT_TYPE] = RULES(MAY(DI_TYPE_SIZE, KIND(CONSTANT))),
    [MD_SUBRANGE_TYPE] = RULES(
        MAY(DI_TYPE_BASE, TYPES), MAY(DI_TYPE_SIZE, AMOUNT), MAY(DI_RANGED_LOWER, AMOUNT | KIND(DERIVED_TYPE)),
        MAY(DI_RANGED_UPPER, AMOUNT | KIND(DERIVED_TYPE)), MAY(DI_RANGED_STRIDE, AMOUNT), MAY(DI_RANGED_BIAS, AMOUNT)),
    [MD_DERIVED_TYPE] = RULES(IN_SCOPE, MAY(DI_TYPE_BASE, TYPES), MAY(DI_TYPE_SIZE, AMOUNT)),
    [MD_COMPOSITE_TYPE] =
        RULES(IN_SCOPE, MAY(DI_TYPE_BASE, TYPES), MAY(DI_TYPE_SIZE, AMOUNT), LIST(DI_COMPOSITE_ELEMENTS, ~ABSENT),
              MAY(DI_COMPOSITE_VTABLE_HOLDER, TYPES), LIST(DI_COMPOSITE_TEMPLATE_PARAMETERS, TEMPLATE_PARAMETERS),
              MAY(DI_COMPOSITE_DISCRIMINATOR, KIND(DERIVED_TYPE))),
    [MD_SUBROUTINE_TYPE] = RULES(LIST(DI_SUBROUTINE_TYPES, TYPES | ABSENT)),
    [MD_COMPILE_UNIT] = RULES(MUST(DI_SCOPE_FILE, KIND(FILE)), LIST(DI_UNIT_ENUMS, KIND(COMPOSITE_TYPE)),
                              LIST(DI_UNIT_RETAINED_TYPES, TYPES | KIND(SUBPROGRAM)),
                              LIST(DI_UNIT_GLOBALS, KIND(GLOBAL_VARIABLE_EXPRESSION)),
                              LIST(DI_UNIT_IMPORTS, KIND(IMPORTED_ENTITY)), LIST(DI_UNIT_MACROS, MACROS)),
    [MD_SUBPROGRAM] =
        RULES(IN_SCOPE, MAY(DI_SUBPROGRAM_TYPE, KIND(SUBROUTINE_TYPE)), MAY(DI_SUBPROGRAM_CONTAINING_TYPE, TYPES),
              MAY(DI_SUBPROGRAM_UNIT, KIND(COMPILE_UNIT)), MAY(DI_SUBPROGRAM_DECLARATION, KIND(SUBPROGRAM)),
              LIST(DI_SUBPROGRAM_TEMPLATE_PARAMETERS, TEMPLATE_PARAMETERS), LIST(DI_SUBPROGRAM_THROWN_TYPES, TYPES),
              LIST(DI_SUBPROGRAM_RETAINED_NODES, KIND(LOCAL_VARIABLE) | KIND(LABEL) | KIND(IMPORTED_ENTITY))),
    [MD_LEXICAL_BLOCK] = RULES(MUST(DI_SCOPE_PARENT, LOCAL_SCOPES)),
    [MD_LEXICAL_BLOCK_FILE] = RULES(MUST(DI_SCOPE_PARENT, LOCAL_SCOPES)),
    [MD_COMMON_BLOCK] = RULES(MAY(DI_COMMON_SCOPE, SCOPES), MAY(DI_COMMON_DECLARATION, KIND(GLOBAL_VARIABLE))),
    [MD_NAMESPACE] = RULES(MAY(DI_SCOPE_PARENT, SCOPES)),
    [MD_MODULE] = RULES(MUST(DI_SCOPE_NAME, KIND(STRING))),
    [MD_TEMPLATE_TYPE_PARAMETER] = RULES(MAY(DI_TEMPLATE_TYPE, TYPES)),
    [MD_TEMPLATE_VALUE_PARAMETER] = RULES(MAY(DI_TEMPLATE_TYPE, TYPES)),
    [MD_GLOBAL_VARIABLE] =
        RULES(VARIABLE, MAY(DI_VARIABLE_SCOPE, SCOPES), MAY(DI_GLOBAL_DECLARATION, KIND(DERIVED_TYPE))),
    [MD_LOCAL_VARIABLE] = RULES(VARIABLE, MUST(DI_VARIABLE_SCOPE, LOCAL_SCOPES)),
    [MD_LABEL] = RULES(MUST(DI_VARIABLE_SCOPE, LOCAL_SCOPES), MAY(DI_VARIABLE_FILE, KIND(FILE))),
    [MD_OBJC_PROPERTY] = RULES(MAY(DI_PROPERTY_TYPE, TYPES), MAY(DI_PROPERTY_FILE, KIND(FILE))),
    [MD_IMPORTED_ENTITY] = RULES(MAY(DI_IMPORT_SCOPE, SCOPES), MAY(DI_IMPORT_ENTITY, ENTITIES)),
    [MD_MACRO] = RULES(MUST(DI_MACRO_NAME, KIND(STRING))),
    [MD_MACRO_FILE] = RULES(MAY(DI_MACRO_FILE_FILE, KIND(FILE)), LIST(DI_MACRO_FILE_NODES, MACROS)),
};

#define TAGS(...) (const uint16_t[]){__VA_ARGS__, 0}

static const uint16_t *const allowed_tags[MD_KIND_COUNT] = {
    [MD_BASIC_TYPE] = TAGS(DW_TAG_base_type, DW_TAG_unspecified_type, DW_TAG_string_type),
    [MD_FIXED_POINT_TYPE] = TAGS(DW_TAG_base_type),
    [MD_STRING_TYPE] = TAGS(DW_TAG_string_type),
    [MD_DERIVED_TYPE] =
        TAGS(DW_TAG_typedef, DW_TAG_pointer_type, DW_TAG_ptr_to_member_type, DW_TAG_reference_type,
             DW_TAG_rvalue_reference_type, DW_TAG_const_type, DW_TAG_immutable_type, DW_TAG_volatile_type,
             DW_TAG_restrict_type, DW_TAG_atomic_type, DW_TAG_LLVM_ptrauth_type, DW_TAG_member, DW_TAG_variable,
             DW_TAG_inheritance, DW_TAG_friend, DW_TAG_set_type, DW_TAG_template_alias),
    [MD_COMPOSITE_TYPE] = TAGS(DW_TAG_array_type, DW_TAG_structure_type, DW_TAG_union_type, DW_TAG_enumeration_type,
                               DW_TAG_class_type, DW_TAG_variant_part, DW_TAG_variant, DW_TAG_namelist),
    [MD_TEMPLATE_VALUE_PARAMETER] =
        TAGS(DW_TAG_template_value_parameter, DW_TAG_GNU_template_template_param, DW_TAG_GNU_template_parameter_pack),
    [MD_IMPORTED_ENTITY] = TAGS(DW_TAG_imported_module, DW_TAG_imported_declaration),
};

typedef struct {
    Checker *checker;
    const Module *module;
    MetadataId id;
    const Metadata *node;
    const MetadataId *operands;
    const uint64_t *numbers;
} Node;

static bool is_of(const Module *module, MetadataId metadata, uint64_t kinds)
{
    return kinds >> metadata_kind(module, metadata) & 1;
}

static bool is_listed(const uint16_t *list, uint64_t number)
{
    while (*list && *list != number)
        list++;
    return *list != 0;
}

static bool obeys(const Module *module, MetadataId operand, const OperandRule *rule)
{
    if (!rule->is_list)
        return is_of(module, operand, rule->kinds);
    IdSpan items = node_items(module, operand);
    for_each (item, &items)
        if (!is_of(module, *item, rule->kinds))
            return false;
    return is_of(module, operand, KIND(TUPLE) | ABSENT);
}

static const char *operand_name(const NodeSchema *schema, uint32_t index)
{
    const DebugField *field = schema->fields;
    while (!is_operand_field(field) || field->index != index)
        field++;
    return field->name;
}

static void verify_flags(uint64_t flags)
{
    require(!(flags & DIFlagLValueReference) || !(flags & DIFlagRValueReference),
            "a reference cannot be both an lvalue and an rvalue");
    require(!(flags & DIFlagTypePassByValue) || !(flags & DIFlagTypePassByReference),
            "a type cannot be passed both by value and by reference");
}

static bool can_be_in_set(const Module *module, MetadataId base)
{
    if (metadata_kind(module, base) == MD_BASIC_TYPE)
        return is_listed(TAGS(DW_ATE_unsigned, DW_ATE_signed, DW_ATE_unsigned_char, DW_ATE_signed_char, DW_ATE_boolean),
                         metadata_number(module, base, DN_TYPE_ENCODING));
    return is_of(module, base, ABSENT | KIND(SUBRANGE_TYPE)) ||
           metadata_number(module, base, DN_TAG) == DW_TAG_enumeration_type;
}

static bool suits_extra_data(const Module *module, uint64_t tag, MetadataId data)
{
    IdSpan items = node_items(module, data);
    bool is_tuple = metadata_kind(module, data) == MD_TUPLE;
    if (tag == DW_TAG_ptr_to_member_type)
        return is_of(module, data, TYPES | ABSENT);
    if (tag == DW_TAG_template_alias)
        return obeys(module, data, &(OperandRule)LIST(0, TEMPLATE_PARAMETERS));
    if (tag != DW_TAG_inheritance && tag != DW_TAG_member && tag != DW_TAG_variable)
        return true;
    return is_of(module, data, ABSENT | KIND(CONSTANT) | KIND(STRING) | KIND(OBJC_PROPERTY)) ||
           (is_tuple && items.count == 1 && is_of(module, items.items[0], KIND(CONSTANT)));
}

static void verify_derived_type(const Node *type)
{
    uint64_t tag = type->numbers[DN_TAG];
    require(tag != DW_TAG_variable || (type->numbers[DN_TYPE_FLAGS] & DIFlagStaticMember),
            "a variable within a type must be a static member");
    require(suits_extra_data(type->module, tag, type->operands[DI_DERIVED_EXTRA_DATA]),
            "the extraData does not suit the tag");
    require(tag != DW_TAG_set_type || can_be_in_set(type->module, type->operands[DI_TYPE_BASE]),
            "a set cannot be of this type");
    require(!type->numbers[DN_DERIVED_ADDRESS_SPACE] ||
                is_listed(TAGS(DW_TAG_pointer_type, DW_TAG_reference_type, DW_TAG_rvalue_reference_type), tag),
            "only a pointer or a reference has an address space");
}

static void verify_composite_type(const Node *type)
{
    enum { OLD_BLOCK_BYREF_FLAG = 1 << 4 };
    const MetadataId *operands = type->operands;
    uint64_t tag = type->numbers[DN_TAG], flags = type->numbers[DN_TYPE_FLAGS];
    verify_flags(flags);
    require(!(flags & OLD_BLOCK_BYREF_FLAG), "the flag for block-by-reference structs no longer exists");
    IdSpan elements = node_items(type->module, operands[DI_COMPOSITE_ELEMENTS]);
    require(!(flags & DIFlagVector) ||
                (elements.count == 1 && is_of(type->module, elements.items[0], KIND(SUBRANGE) | KIND(SUBRANGE_TYPE))),
            "a vector type must have one subrange");
    require(!operands[DI_COMPOSITE_DISCRIMINATOR] || tag == DW_TAG_variant_part,
            "only a variant part has a discriminator");
    if (tag == DW_TAG_array_type)
        require(operands[DI_TYPE_BASE], "an array must have a baseType");
    else
        require(!operands[DI_COMPOSITE_DATA_LOCATION] && !operands[DI_COMPOSITE_ASSOCIATED] &&
                    !operands[DI_COMPOSITE_ALLOCATED] && !operands[DI_COMPOSITE_RANK],
                "only an array has dataLocation, associated, allocated or rank");
}

static void verify_fixed_point_type(const Node *type)
{
    enum { RATIONAL = 2 };
    const Module *module = type->module;
    require(is_listed(TAGS(DW_ATE_signed_fixed, DW_ATE_unsigned_fixed), type->numbers[DN_TYPE_ENCODING]),
            "a fixed-point type needs a fixed-point encoding");
    require(type->numbers[DN_FIXED_KIND] == RATIONAL
                ? type->numbers[DN_FIXED_FACTOR] == 0
                : type->numbers[DN_FIXED_KIND] < RATIONAL &&
                      is_zero(module, metadata_value(module, type->operands[DI_FIXED_NUMERATOR])) &&
                      is_zero(module, metadata_value(module, type->operands[DI_FIXED_DENOMINATOR])),
            "a fixed-point type has either a factor or a fraction, as its kind says");
}

static void verify_subrange(const Node *range)
{
    MetadataId count = range->operands[DI_SUBRANGE_COUNT];
    int64_t number;
    require(!count || !range->operands[DI_SUBRANGE_UPPER], "a subrange cannot have both a count and an upperBound");
    require(!match_signed_int(range->module, metadata_value(range->module, count), &number) || number >= -1,
            "the count of a subrange cannot be below -1");
}

static void verify_file(const Node *file)
{
    static const uint8_t digit_counts[] = {0, 32, 40, 64};
    uint64_t kind = file->numbers[DN_FILE_CHECKSUM_KIND];
    Text checksum = metadata_text(file->module, file->operands[DI_FILE_CHECKSUM]);
    require(kind < COUNT_OF(digit_counts) && checksum.length == digit_counts[kind],
            "a checksum has the wrong length for its kind");
    for (size_t i = 0; i < checksum.length; i++)
        require(isxdigit((unsigned char)checksum.bytes[i]), "a checksum must be hexadecimal");
}

static bool is_subprogram_definition(const Module *module, MetadataId node)
{
    return metadata_kind(module, node) == MD_SUBPROGRAM &&
           (metadata_number(module, node, DN_SUBPROGRAM_SP_FLAGS) & DISPFlagDefinition);
}

static void verify_compile_unit(const Node *unit)
{
    const Module *module = unit->module;
    require(unit->node->is_distinct, "a compile unit must be distinct");
    require(unit->numbers[DN_UNIT_LANGUAGE_NAME] ||
                (unit->numbers[DN_UNIT_LANGUAGE] && !unit->numbers[DN_UNIT_LANGUAGE_VERSION]),
            "a compile unit needs a language, and only a sourceLanguageName has a version");

    require(metadata_operand(module, unit->operands[DI_SCOPE_FILE], DI_FILE_NAME),
            "a compile unit's file needs a name");
    require(debug_name(NAMES_EMISSION_KIND, unit->numbers[DN_UNIT_EMISSION_KIND]), "there is no such emissionKind");
    IdSpan enums = node_items(module, unit->operands[DI_UNIT_ENUMS]);
    for_each (type, &enums)
        require(metadata_number(module, *type, DN_TAG) == DW_TAG_enumeration_type, "enums must list enumerations");
    IdSpan retained = node_items(module, unit->operands[DI_UNIT_RETAINED_TYPES]);
    for_each (type, &retained)
        require(!is_subprogram_definition(module, *type), "retainedTypes cannot list a function's definition");
}

static void verify_subprogram(const Node *subprogram)
{
    const Module *module = subprogram->module;
    const MetadataId *operands = subprogram->operands;
    uint64_t flags = subprogram->numbers[DN_SUBPROGRAM_FLAGS];
    verify_flags(flags);
    require(operands[DI_SCOPE_FILE] || !subprogram->numbers[DN_SUBPROGRAM_LINE], "a line needs a file");
    require(!is_subprogram_definition(module, operands[DI_SUBPROGRAM_DECLARATION]), "the declaration is a definition");
    if (is_subprogram_definition(module, subprogram->id))
        require(subprogram->node->is_distinct && operands[DI_SUBPROGRAM_UNIT],
                "a function's definition must be distinct, and have a unit");
    else
        require(!operands[DI_SUBPROGRAM_UNIT] && !operands[DI_SUBPROGRAM_DECLARATION] &&
                    !(flags & DIFlagAllCallsDescribed),
                "only a function's definition has a unit, a declaration or DIFlagAllCallsDescribed");
    IdSpan retained = node_items(module, operands[DI_SUBPROGRAM_RETAINED_NODES]);
    _Static_assert((int)DI_VARIABLE_SCOPE == (int)DI_IMPORT_SCOPE, "all retained nodes have their scope in one place");
    for_each (item, &retained)
        require(subprogram_of(subprogram->checker, metadata_operand(module, *item, DI_VARIABLE_SCOPE)) ==
                    subprogram->id,
                "a retained node must belong to the function that retains it");
}

static bool is_supported_operation(uint64_t operation)
{
    return (operation >= DW_OP_LLVM_convert && operation <= DW_OP_LLVM_extract_bits_zext) ||
           is_listed(TAGS(DW_OP_constu, DW_OP_consts, DW_OP_lit0, DW_OP_plus_uconst, DW_OP_plus, DW_OP_minus, DW_OP_mul,
                          DW_OP_div, DW_OP_mod, DW_OP_or, DW_OP_and, DW_OP_xor, DW_OP_shl, DW_OP_shr, DW_OP_shra,
                          DW_OP_not, DW_OP_neg, DW_OP_abs, DW_OP_deref, DW_OP_deref_size, DW_OP_xderef, DW_OP_dup,
                          DW_OP_over, DW_OP_rot, DW_OP_swap, DW_OP_regx, DW_OP_bregx, DW_OP_push_object_address,
                          DW_OP_eq, DW_OP_ne, DW_OP_gt, DW_OP_ge, DW_OP_lt, DW_OP_le, DW_OP_stack_value,
                          DW_OP_LLVM_fragment),
                     operation);
}

static void verify_expression(const uint64_t *elements, uint64_t count)
{
    uint64_t start = count >= 2 && elements[0] == DW_OP_LLVM_arg && elements[1] == 0 ? 2 : 0;
    for (uint64_t i = 0, next; i < count; i = next) {
        uint64_t operation = elements[i];
        next = i + 1 + operation_argument_count(operation);
        require(next <= count, "an operation of an expression lacks its arguments");
        if (operation >= DW_OP_reg0 && operation <= DW_OP_breg31)
            return;
        require(is_supported_operation(operation), "an expression cannot have this operation");
        require(operation != DW_OP_LLVM_fragment || next == count, "a fragment must end its expression");
        require(operation != DW_OP_stack_value || next == count || elements[next] == DW_OP_LLVM_fragment,
                "only a fragment can follow DW_OP_stack_value");
        require(operation != DW_OP_swap || count > 1, "DW_OP_swap needs two values");
        require(operation != DW_OP_LLVM_entry_value || (i == start && elements[i + 1] == 1),
                "an entry value must start its expression, and cover one operation");
    }
}

static void verify_by_kind(const Node *node)
{
    const Module *module = node->module;
    const MetadataId *operands = node->operands;
    const uint64_t *numbers = node->numbers;
    switch (node->node->kind) {
    case MD_EXPRESSION: verify_expression(numbers, node->node->number_count); break;
    case MD_GENERIC_NODE: require(numbers[DN_TAG], "a generic node needs a tag"); break;
    case MD_SUBRANGE:
    case MD_GENERIC_SUBRANGE: verify_subrange(node); break;
    case MD_FIXED_POINT_TYPE: verify_fixed_point_type(node); break;
    case MD_STRING_TYPE:
        require(!(numbers[DN_TYPE_FLAGS] & DIFlagBigEndian) || !(numbers[DN_TYPE_FLAGS] & DIFlagLittleEndian),
                "a type cannot be both big-endian and little-endian");
        break;
    case MD_DERIVED_TYPE: verify_derived_type(node); break;
    case MD_COMPOSITE_TYPE: verify_composite_type(node); break;
    case MD_SUBROUTINE_TYPE: verify_flags(numbers[DN_TYPE_FLAGS]); break;
    case MD_FILE: verify_file(node); break;
    case MD_COMPILE_UNIT: verify_compile_unit(node); break;
    case MD_SUBPROGRAM: verify_subprogram(node); break;
    case MD_LEXICAL_BLOCK:
        require(numbers[DN_LINE] || !numbers[DN_BLOCK_COLUMN], "a column needs a line");
        __attribute__((fallthrough));
    case MD_LOCATION:
    case MD_LEXICAL_BLOCK_FILE: {
        MetadataId scope = operands[node->node->kind == MD_LOCATION ? LOCATION_SCOPE : DI_SCOPE_PARENT];
        require(metadata_kind(module, scope) != MD_SUBPROGRAM || is_subprogram_definition(module, scope),
                "the scope of code must be a function's definition");
        break;
    }
    case MD_GLOBAL_VARIABLE:
        require(operands[DI_VARIABLE_TYPE] || !numbers[DN_GLOBAL_IS_DEFINITION],
                "a variable's definition needs a type");
        break;
    case MD_LOCAL_VARIABLE:
        require(metadata_kind(module, operands[DI_VARIABLE_TYPE]) != MD_SUBROUTINE_TYPE,
                "a variable cannot have a function's type");
        break;
    case MD_GLOBAL_VARIABLE_EXPRESSION:
        verify_fragment(module, operands[DI_PAIR_VARIABLE], operands[DI_PAIR_EXPRESSION]);
        break;
    case MD_ASSIGN_ID: require(node->node->is_distinct, "an assignment's id must be distinct"); break;
    case MD_MACRO:
        require(numbers[DN_MACRO_TYPE] == DW_MACINFO_define || numbers[DN_MACRO_TYPE] == DW_MACINFO_undef,
                "a macro must define or undefine");
        break;
    case MD_MACRO_FILE:
        require(numbers[DN_MACRO_TYPE] == DW_MACINFO_start_file, "a macro file must start a file");
        break;
    default: break;
    }
}

static void verify_specialized(Checker *checker, MetadataId id, const Metadata *described)
{
    Node node = {checker, checker->module, id, described, node_operands(described).items, described->numbers};
    const NodeSchema *schema = &node_schemas[described->kind];
    for (const OperandRule *rule = operand_rules[described->kind]; rule && rule->kinds; rule++)
        require(obeys(node.module, node.operands[rule->index], rule),
                "the %s of this %s is missing or of the wrong kind", operand_name(schema, rule->index),
                schema->keyword);
    const uint16_t *tags = allowed_tags[described->kind];
    require(!tags || is_listed(tags, node.numbers[DN_TAG]), "a %s cannot have this tag", schema->keyword);
    verify_by_kind(&node);
}

static void verify_tuple(const Module *module, IdSpan items)
{
    if (items.count == 0 || !text_is(metadata_text(module, items.items[0]), "llvm.loop.estimated_trip_count"))
        return;
    TypeId type = items.count == 2 ? integer_node_type(module, items.items[1]) : NO_TYPE;
    require(type && integer_width(module, type) <= 32, "an estimated trip count must be one integer of up to 32 bits");
}

static void verify_node(Checker *checker, MetadataId id)
{
    const Metadata *node = metadata_at(checker->module, id);
    require(node->kind != MD_UNDEFINED, "metadata is used, and never defined");
    if (node->kind == MD_CONSTANT && !as_global(checker->module, node->constant))
        verify_plain_constant(checker, node->constant);
    if (node->kind < MD_TUPLE)
        return;
    IdSpan operands = node_operands(node);
    if (node->kind == MD_TUPLE)
        verify_tuple(checker->module, operands);
    else
        verify_specialized(checker, id, node);
    /* A pass makes only these, and the rest would lead from each function to the whole module's types. */
    if (!checker->is_between_passes || node->kind == MD_LOCATION)
        for_each (operand, &operands)
            refer_to_node(checker, *operand);
}

static void verify_without_locations(Checker *checker, MetadataId node)
{
    IdSpan operands = tuple_items(checker->module, node);
    for_each (operand, &operands) {
        require(metadata_kind(checker->module, *operand) != MD_LOCATION,
                "only !dbg and !llvm.loop can hold a location");
        if (*operand && add_marks(checker, &checker->nodes, *operand, NODE_HAS_NO_LOCATIONS))
            vec_push(checker->scratch, &checker->attached_nodes, *operand);
    }
}

void verify_pending_nodes(Checker *checker)
{
    checker->inst = NO_VALUE;
    while (checker->pending_nodes.count)
        verify_node(checker, checker->node = vec_pop(&checker->pending_nodes));
    while (checker->attached_nodes.count)
        verify_without_locations(checker, checker->node = vec_pop(&checker->attached_nodes));
}
