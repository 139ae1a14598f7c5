/* The table of specialized metadata nodes, and the few rules about fields that a table cannot state. */
#include "ir/debug_schema.h"
#include "ir/constant.h"

enum {
    REQUIRED = FIELD_REQUIRED,
    SHOWN = FIELD_ALWAYS_SHOWN,
    NEEDED = REQUIRED | SHOWN,
    SOLID = NEEDED | FIELD_NOT_NULL
};

#define FIELD(text, kind, place, ...) {.name = (text), .flavour = FIELD_##kind, .index = (place), __VA_ARGS__}
#define NODE(text, place, marks) FIELD(text, NODE, place, .traits = (marks))
#define STRING(text, place, marks) FIELD(text, STRING, place, .traits = (marks))
#define NUMBER(text, place, width, marks) FIELD(text, UNSIGNED, place, .bits = (width), .traits = (marks))
#define BOOL(text, place, marks) FIELD(text, BOOL, place, .bits = 1, .traits = (marks))
#define NAMED(text, place, family, width, marks) \
    FIELD(text, NAMED, place, .names = NAMES_##family, .bits = (width), .traits = (marks))
#define FLAGS(text, place, family, marks) \
    FIELD(text, FLAGS, place, .names = NAMES_##family, .bits = 32, .traits = (marks))
#define TAG NAMED("tag", DN_TAG, TAG, 16, NEEDED)
#define TAG_OR(usual) FIELD("tag", NAMED, DN_TAG, .names = NAMES_TAG, .bits = 16, .default_value = (usual))
#define LINE(place) NUMBER("line", place, 32, 0)
#define PTRAUTH(text, kind, from, width) \
    FIELD(text, kind, DN_DERIVED_PTRAUTH, .shift = (from), .bits = (width), .traits = FIELD_PACKED)

#define TYPE_NAME STRING("name", DI_SCOPE_NAME, 0)
#define TYPE_PLACE TYPE_NAME, NODE("scope", DI_SCOPE_PARENT, 0), NODE("file", DI_SCOPE_FILE, 0), LINE(DN_TYPE_LINE)
#define TYPE_SIZE FIELD("size", UNSIGNED_OR_NODE, DI_TYPE_SIZE), NUMBER("align", DN_TYPE_ALIGN, 32, 0)
#define TYPE_OFFSET FIELD("offset", UNSIGNED_OR_NODE, DI_TYPE_OFFSET)
#define TYPE_FLAGS FLAGS("flags", DN_TYPE_FLAGS, FLAG, 0)
#define TYPE_ENCODING NAMED("encoding", DN_TYPE_ENCODING, ENCODING, 8, 0)
#define BOUNDS(kind)                                                                       \
    FIELD("count", kind, DI_SUBRANGE_COUNT), FIELD("lowerBound", kind, DI_SUBRANGE_LOWER), \
        FIELD("upperBound", kind, DI_SUBRANGE_UPPER), FIELD("stride", kind, DI_SUBRANGE_STRIDE)

static const DebugField location[] = {
    NUMBER("line", LOCATION_LINE, 32, SHOWN),
    NUMBER("column", LOCATION_COLUMN, 16, 0),
    NODE("scope", LOCATION_SCOPE, SOLID),
    NODE("inlinedAt", LOCATION_INLINED_AT, 0),
    BOOL("isImplicitCode", LOCATION_IS_IMPLICIT, 0),
    NUMBER("atomGroup", LOCATION_ATOM_GROUP, 64, 0),
    NUMBER("atomRank", LOCATION_ATOM_RANK, 8, 0),
};

static const DebugField variable_expression[] = {
    NODE("var", DI_PAIR_VARIABLE, REQUIRED),
    NODE("expr", DI_PAIR_EXPRESSION, REQUIRED),
};

static const DebugField generic_node[] = {
    TAG,
    STRING("header", DI_GENERIC_HEADER, 0),
    FIELD("operands", OPERAND_LIST, DI_GENERIC_FIRST_OPERAND),
};

static const DebugField subrange[] = {BOUNDS(SIGNED_OR_NODE)};
static const DebugField generic_subrange[] = {BOUNDS(BOUND)};

static const DebugField enumerator[] = {
    STRING("name", DI_ENUMERATOR_NAME, NEEDED),
    FIELD("value", WIDE_INTEGER, DI_ENUMERATOR_VALUE, .traits = NEEDED),
    BOOL("isUnsigned", DN_ENUMERATOR_IS_UNSIGNED, 0),
};

static const DebugField basic_type[] = {
    TAG_OR(DW_TAG_base_type),
    TYPE_NAME,
    TYPE_SIZE,
    NUMBER("dataSize", DN_BASIC_DATA_SIZE, 32, 0),
    TYPE_ENCODING,
    NUMBER("num_extra_inhabitants", DN_BASIC_EXTRA_INHABITANTS, 32, 0),
    TYPE_FLAGS,
};

static const DebugField fixed_point_type[] = {
    TAG_OR(DW_TAG_base_type),
    TYPE_NAME,
    TYPE_SIZE,
    TYPE_ENCODING,
    TYPE_FLAGS,
    NAMED("kind", DN_FIXED_KIND, FIXED_POINT_KIND, 2, SHOWN),
    FIELD("factor", SIGNED, DN_FIXED_FACTOR, .bits = 32),
    FIELD("numerator", WIDE_INTEGER, DI_FIXED_NUMERATOR),
    FIELD("denominator", WIDE_INTEGER, DI_FIXED_DENOMINATOR),
};

static const DebugField string_type[] = {
    TAG_OR(DW_TAG_string_type),
    TYPE_NAME,
    NODE("stringLength", DI_STRING_LENGTH, 0),
    NODE("stringLengthExpression", DI_STRING_LENGTH_EXPRESSION, 0),
    NODE("stringLocationExpression", DI_STRING_LOCATION_EXPRESSION, 0),
    TYPE_SIZE,
    TYPE_ENCODING,
};

static const DebugField subrange_type[] = {
    TYPE_PLACE,
    TYPE_SIZE,
    TYPE_FLAGS,
    NODE("baseType", DI_TYPE_BASE, SHOWN),
    FIELD("lowerBound", SIGNED_OR_NODE, DI_RANGED_LOWER),
    FIELD("upperBound", SIGNED_OR_NODE, DI_RANGED_UPPER),
    FIELD("stride", SIGNED_OR_NODE, DI_RANGED_STRIDE),
    FIELD("bias", SIGNED_OR_NODE, DI_RANGED_BIAS),
};

static const DebugField derived_type[] = {
    TAG,
    TYPE_PLACE,
    NODE("baseType", DI_TYPE_BASE, NEEDED),
    TYPE_SIZE,
    TYPE_OFFSET,
    TYPE_FLAGS,
    NODE("extraData", DI_DERIVED_EXTRA_DATA, 0),
    NUMBER("dwarfAddressSpace", DN_DERIVED_ADDRESS_SPACE, 32, FIELD_OPTIONAL),
    NODE("annotations", DI_DERIVED_ANNOTATIONS, 0),
    PTRAUTH("ptrAuthKey", UNSIGNED, 0, 4),
    PTRAUTH("ptrAuthIsAddressDiscriminated", BOOL, 4, 1),
    PTRAUTH("ptrAuthExtraDiscriminator", UNSIGNED, 5, 16),
    PTRAUTH("ptrAuthIsaPointer", BOOL, 21, 1),
    PTRAUTH("ptrAuthAuthenticatesNullValues", BOOL, 22, 1),
};

static const DebugField composite_type[] = {
    TAG,
    TYPE_PLACE,
    NODE("baseType", DI_TYPE_BASE, 0),
    TYPE_SIZE,
    TYPE_OFFSET,
    NUMBER("num_extra_inhabitants", DN_COMPOSITE_EXTRA_INHABITANTS, 32, 0),
    TYPE_FLAGS,
    NODE("elements", DI_COMPOSITE_ELEMENTS, 0),
    NAMED("runtimeLang", DN_COMPOSITE_LANGUAGE, LANGUAGE, 16, 0),
    NODE("vtableHolder", DI_COMPOSITE_VTABLE_HOLDER, 0),
    NODE("templateParams", DI_COMPOSITE_TEMPLATE_PARAMETERS, 0),
    STRING("identifier", DI_COMPOSITE_IDENTIFIER, 0),
    NODE("discriminator", DI_COMPOSITE_DISCRIMINATOR, 0),
    NODE("dataLocation", DI_COMPOSITE_DATA_LOCATION, 0),
    NODE("associated", DI_COMPOSITE_ASSOCIATED, 0),
    NODE("allocated", DI_COMPOSITE_ALLOCATED, 0),
    FIELD("rank", SIGNED_OR_NODE, DI_COMPOSITE_RANK),
    NODE("annotations", DI_COMPOSITE_ANNOTATIONS, 0),
    NODE("specification", DI_COMPOSITE_SPECIFICATION, 0),
    NAMED("enumKind", DN_COMPOSITE_ENUM_KIND, ENUM_KIND, 1, FIELD_OPTIONAL),
    NODE("bitStride", DI_COMPOSITE_BIT_STRIDE, 0),
};

static const DebugField subroutine_type[] = {
    TYPE_FLAGS,
    NAMED("cc", DN_SUBROUTINE_CONVENTION, CONVENTION, 8, 0),
    NODE("types", DI_SUBROUTINE_TYPES, NEEDED),
};

static const DebugField file[] = {
    STRING("filename", DI_FILE_NAME, NEEDED),
    STRING("directory", DI_FILE_DIRECTORY, NEEDED),
    NAMED("checksumkind", DN_FILE_CHECKSUM_KIND, CHECKSUM_KIND, 2, 0),
    STRING("checksum", DI_FILE_CHECKSUM, 0),
    STRING("source", DI_FILE_SOURCE, FIELD_KEEPS_EMPTY),
};

static const DebugField compile_unit[] = {
    NAMED("language", DN_UNIT_LANGUAGE, LANGUAGE, 16, FIELD_OPTIONAL),
    NAMED("sourceLanguageName", DN_UNIT_LANGUAGE_NAME, LANGUAGE_NAME, 32, FIELD_OPTIONAL),
    NUMBER("sourceLanguageVersion", DN_UNIT_LANGUAGE_VERSION, 32, 0),
    NODE("file", DI_SCOPE_FILE, SOLID),
    STRING("producer", DI_UNIT_PRODUCER, 0),
    BOOL("isOptimized", DN_UNIT_IS_OPTIMIZED, SHOWN),
    STRING("flags", DI_UNIT_FLAGS, 0),
    NUMBER("runtimeVersion", DN_UNIT_RUNTIME_VERSION, 32, SHOWN),
    STRING("splitDebugFilename", DI_UNIT_SPLIT_NAME, 0),
    NAMED("emissionKind", DN_UNIT_EMISSION_KIND, EMISSION_KIND, 2, SHOWN),
    NODE("enums", DI_UNIT_ENUMS, 0),
    NODE("retainedTypes", DI_UNIT_RETAINED_TYPES, 0),
    NODE("globals", DI_UNIT_GLOBALS, 0),
    NODE("imports", DI_UNIT_IMPORTS, 0),
    NODE("macros", DI_UNIT_MACROS, 0),
    NUMBER("dwoId", DN_UNIT_DWO_ID, 64, 0),
    FIELD("splitDebugInlining", BOOL, DN_UNIT_SPLIT_INLINING, .bits = 1, .default_value = true),
    BOOL("debugInfoForProfiling", DN_UNIT_FOR_PROFILING, 0),
    NAMED("nameTableKind", DN_UNIT_NAME_TABLE_KIND, NAME_TABLE_KIND, 2, 0),
    BOOL("rangesBaseAddress", DN_UNIT_RANGES_BASE_ADDRESS, 0),
    STRING("sysroot", DI_UNIT_SYSROOT, 0),
    STRING("sdk", DI_UNIT_SDK, 0),
};

static const DebugField subprogram[] = {
    STRING("name", DI_SCOPE_NAME, 0),
    STRING("linkageName", DI_SUBPROGRAM_LINKAGE_NAME, 0),
    NODE("scope", DI_SCOPE_PARENT, SHOWN),
    NODE("file", DI_SCOPE_FILE, 0),
    LINE(DN_SUBPROGRAM_LINE),
    NODE("type", DI_SUBPROGRAM_TYPE, 0),
    NUMBER("scopeLine", DN_SUBPROGRAM_SCOPE_LINE, 32, 0),
    NODE("containingType", DI_SUBPROGRAM_CONTAINING_TYPE, 0),
    NUMBER("virtualIndex", DN_SUBPROGRAM_VIRTUAL_INDEX, 32, 0),
    FIELD("thisAdjustment", SIGNED, DN_SUBPROGRAM_THIS_ADJUSTMENT, .bits = 32),
    FLAGS("flags", DN_SUBPROGRAM_FLAGS, FLAG, 0),
    FLAGS("spFlags", DN_SUBPROGRAM_SP_FLAGS, SUBPROGRAM_FLAG, SHOWN),
    NODE("unit", DI_SUBPROGRAM_UNIT, 0),
    NODE("templateParams", DI_SUBPROGRAM_TEMPLATE_PARAMETERS, 0),
    NODE("declaration", DI_SUBPROGRAM_DECLARATION, 0),
    NODE("retainedNodes", DI_SUBPROGRAM_RETAINED_NODES, 0),
    NODE("thrownTypes", DI_SUBPROGRAM_THROWN_TYPES, 0),
    NODE("annotations", DI_SUBPROGRAM_ANNOTATIONS, 0),
    STRING("targetFuncName", DI_SUBPROGRAM_TARGET_NAME, 0),
    BOOL("keyInstructions", DN_SUBPROGRAM_KEY_INSTRUCTIONS, 0),
};

static const DebugField lexical_block[] = {
    NODE("scope", DI_SCOPE_PARENT, SOLID),
    NODE("file", DI_SCOPE_FILE, 0),
    LINE(DN_LINE),
    NUMBER("column", DN_BLOCK_COLUMN, 16, 0),
};

static const DebugField lexical_block_file[] = {
    NODE("scope", DI_SCOPE_PARENT, SOLID),
    NODE("file", DI_SCOPE_FILE, 0),
    NUMBER("discriminator", DN_BLOCK_FILE_DISCRIMINATOR, 32, NEEDED),
};

static const DebugField common_block[] = {
    NODE("scope", DI_COMMON_SCOPE, NEEDED),
    NODE("declaration", DI_COMMON_DECLARATION, SHOWN),
    STRING("name", DI_COMMON_NAME, 0),
    NODE("file", DI_COMMON_FILE, 0),
    LINE(DN_LINE),
};

static const DebugField name_space[] = {
    STRING("name", DI_SCOPE_NAME, 0),
    NODE("scope", DI_SCOPE_PARENT, NEEDED),
    BOOL("exportSymbols", DN_NAMESPACE_EXPORTS_SYMBOLS, 0),
};

static const DebugField source_module[] = {
    NODE("scope", DI_SCOPE_PARENT, NEEDED),
    STRING("name", DI_SCOPE_NAME, REQUIRED),
    STRING("configMacros", DI_MODULE_MACROS, 0),
    STRING("includePath", DI_MODULE_INCLUDE_PATH, 0),
    STRING("apinotes", DI_MODULE_API_NOTES, 0),
    NODE("file", DI_SCOPE_FILE, 0),
    LINE(DN_LINE),
    BOOL("isDecl", DN_MODULE_IS_DECLARATION, 0),
};

static const DebugField template_type[] = {
    STRING("name", DI_TEMPLATE_NAME, 0),
    NODE("type", DI_TEMPLATE_TYPE, NEEDED),
    BOOL("defaulted", DN_TEMPLATE_IS_DEFAULT, 0),
};

static const DebugField template_value[] = {
    TAG_OR(DW_TAG_template_value_parameter),  STRING("name", DI_TEMPLATE_NAME, 0),
    NODE("type", DI_TEMPLATE_TYPE, 0),        BOOL("defaulted", DN_TEMPLATE_IS_DEFAULT, 0),
    NODE("value", DI_TEMPLATE_VALUE, NEEDED),
};

static const DebugField global_variable[] = {
    STRING("name", DI_VARIABLE_NAME, FIELD_NOT_NULL),
    STRING("linkageName", DI_GLOBAL_LINKAGE_NAME, 0),
    NODE("scope", DI_VARIABLE_SCOPE, SHOWN),
    NODE("file", DI_VARIABLE_FILE, 0),
    LINE(DN_LINE),
    NODE("type", DI_VARIABLE_TYPE, 0),
    BOOL("isLocal", DN_GLOBAL_IS_LOCAL, SHOWN),
    FIELD("isDefinition", BOOL, DN_GLOBAL_IS_DEFINITION, .bits = 1, .traits = SHOWN, .default_value = true),
    NODE("declaration", DI_GLOBAL_DECLARATION, 0),
    NODE("templateParams", DI_GLOBAL_TEMPLATE_PARAMETERS, 0),
    NUMBER("align", DN_VARIABLE_ALIGN, 32, 0),
    NODE("annotations", DI_GLOBAL_ANNOTATIONS, 0),
};

static const DebugField local_variable[] = {
    STRING("name", DI_VARIABLE_NAME, 0),
    NUMBER("arg", DN_LOCAL_ARGUMENT, 16, 0),
    NODE("scope", DI_VARIABLE_SCOPE, SOLID),
    NODE("file", DI_VARIABLE_FILE, 0),
    LINE(DN_LINE),
    NODE("type", DI_VARIABLE_TYPE, 0),
    FLAGS("flags", DN_LOCAL_FLAGS, FLAG, 0),
    NUMBER("align", DN_VARIABLE_ALIGN, 32, 0),
    NODE("annotations", DI_LOCAL_ANNOTATIONS, 0),
};

static const DebugField label[] = {
    NODE("scope", DI_VARIABLE_SCOPE, SOLID),
    STRING("name", DI_VARIABLE_NAME, NEEDED),
    NODE("file", DI_VARIABLE_FILE, NEEDED),
    NUMBER("line", DN_LINE, 32, NEEDED),
    NUMBER("column", DN_LABEL_COLUMN, 16, 0),
    BOOL("isArtificial", DN_LABEL_IS_ARTIFICIAL, 0),
    NUMBER("coroSuspendIdx", DN_LABEL_SUSPEND_INDEX, 32, FIELD_OPTIONAL),
};

static const DebugField objc_property[] = {
    STRING("name", DI_PROPERTY_NAME, 0),
    NODE("file", DI_PROPERTY_FILE, 0),
    LINE(DN_LINE),
    STRING("setter", DI_PROPERTY_SETTER, 0),
    STRING("getter", DI_PROPERTY_GETTER, 0),
    NUMBER("attributes", DN_PROPERTY_ATTRIBUTES, 32, 0),
    NODE("type", DI_PROPERTY_TYPE, 0),
};

static const DebugField imported_entity[] = {
    TAG,
    STRING("name", DI_IMPORT_NAME, 0),
    NODE("scope", DI_IMPORT_SCOPE, NEEDED),
    NODE("entity", DI_IMPORT_ENTITY, 0),
    NODE("file", DI_IMPORT_FILE, 0),
    LINE(DN_IMPORT_LINE),
    NODE("elements", DI_IMPORT_ELEMENTS, 0),
};

static const DebugField macro[] = {
    NAMED("type", DN_MACRO_TYPE, MACRO_TYPE, 8, NEEDED),
    LINE(DN_LINE),
    STRING("name", DI_MACRO_NAME, NEEDED),
    STRING("value", DI_MACRO_VALUE, 0),
};

static const DebugField macro_file[] = {
    FIELD("type", NAMED, DN_MACRO_TYPE, .names = NAMES_MACRO_TYPE, .bits = 8, .default_value = DW_MACINFO_start_file),
    LINE(DN_LINE),
    NODE("file", DI_MACRO_FILE_FILE, NEEDED),
    NODE("nodes", DI_MACRO_FILE_NODES, 0),
};

/* A kind is given by its last operand and its last number. */
enum { NONE = -1 };
#define SCHEMA(keyword, fields, last_operand, last_number, tag) \
    {keyword, fields, COUNT_OF(fields), (last_operand) + 1, (last_number) + 1, tag}

const NodeSchema node_schemas[MD_KIND_COUNT] = {
    [MD_LOCATION] = SCHEMA("DILocation", location, LOCATION_INLINED_AT, LOCATION_ATOM_RANK, 0),
    [MD_EXPRESSION] = {.keyword = "DIExpression"},
    [MD_GLOBAL_VARIABLE_EXPRESSION] =
        SCHEMA("DIGlobalVariableExpression", variable_expression, DI_PAIR_EXPRESSION, NONE, 0),
    [MD_GENERIC_NODE] = SCHEMA("GenericDINode", generic_node, DI_GENERIC_HEADER, DN_TAG, 0),
    [MD_SUBRANGE] = SCHEMA("DISubrange", subrange, DI_SUBRANGE_STRIDE, NONE, 0),
    [MD_GENERIC_SUBRANGE] = SCHEMA("DIGenericSubrange", generic_subrange, DI_SUBRANGE_STRIDE, NONE, 0),
    [MD_ENUMERATOR] = SCHEMA("DIEnumerator", enumerator, DI_ENUMERATOR_VALUE, DN_ENUMERATOR_IS_UNSIGNED, 0),
    [MD_BASIC_TYPE] = SCHEMA("DIBasicType", basic_type, DI_TYPE_BASE, DN_BASIC_DATA_SIZE, 0),
    [MD_FIXED_POINT_TYPE] = SCHEMA("DIFixedPointType", fixed_point_type, DI_FIXED_DENOMINATOR, DN_FIXED_FACTOR, 0),
    [MD_STRING_TYPE] = SCHEMA("DIStringType", string_type, DI_STRING_LOCATION_EXPRESSION, DN_TYPE_ENCODING, 0),
    [MD_SUBRANGE_TYPE] = SCHEMA("DISubrangeType", subrange_type, DI_RANGED_BIAS, DN_TYPE_FLAGS, DW_TAG_subrange_type),
    [MD_DERIVED_TYPE] = SCHEMA("DIDerivedType", derived_type, DI_DERIVED_ANNOTATIONS, DN_DERIVED_PTRAUTH, 0),
    [MD_COMPOSITE_TYPE] = SCHEMA("DICompositeType", composite_type, DI_COMPOSITE_BIT_STRIDE, DN_COMPOSITE_ENUM_KIND, 0),
    [MD_SUBROUTINE_TYPE] = SCHEMA("DISubroutineType", subroutine_type, DI_SUBROUTINE_TYPES, DN_SUBROUTINE_CONVENTION,
                                  DW_TAG_subroutine_type),
    [MD_FILE] = SCHEMA("DIFile", file, DI_FILE_SOURCE, DN_FILE_CHECKSUM_KIND, 0),
    [MD_COMPILE_UNIT] = SCHEMA("DICompileUnit", compile_unit, DI_UNIT_SDK, DN_UNIT_RANGES_BASE_ADDRESS, 0),
    [MD_SUBPROGRAM] = SCHEMA("DISubprogram", subprogram, DI_SUBPROGRAM_TARGET_NAME, DN_SUBPROGRAM_KEY_INSTRUCTIONS, 0),
    [MD_LEXICAL_BLOCK] = SCHEMA("DILexicalBlock", lexical_block, DI_SCOPE_PARENT, DN_BLOCK_COLUMN, 0),
    [MD_LEXICAL_BLOCK_FILE] =
        SCHEMA("DILexicalBlockFile", lexical_block_file, DI_SCOPE_PARENT, DN_BLOCK_FILE_DISCRIMINATOR, 0),
    [MD_COMMON_BLOCK] = SCHEMA("DICommonBlock", common_block, DI_COMMON_FILE, DN_LINE, 0),
    [MD_NAMESPACE] = SCHEMA("DINamespace", name_space, DI_SCOPE_NAME, DN_NAMESPACE_EXPORTS_SYMBOLS, 0),
    [MD_MODULE] = SCHEMA("DIModule", source_module, DI_MODULE_API_NOTES, DN_MODULE_IS_DECLARATION, 0),
    [MD_TEMPLATE_TYPE_PARAMETER] = SCHEMA("DITemplateTypeParameter", template_type, DI_TEMPLATE_TYPE,
                                          DN_TEMPLATE_IS_DEFAULT, DW_TAG_template_type_parameter),
    [MD_TEMPLATE_VALUE_PARAMETER] =
        SCHEMA("DITemplateValueParameter", template_value, DI_TEMPLATE_VALUE, DN_TEMPLATE_IS_DEFAULT, 0),
    [MD_GLOBAL_VARIABLE] =
        SCHEMA("DIGlobalVariable", global_variable, DI_GLOBAL_ANNOTATIONS, DN_GLOBAL_IS_DEFINITION, 0),
    [MD_LOCAL_VARIABLE] = SCHEMA("DILocalVariable", local_variable, DI_LOCAL_ANNOTATIONS, DN_LOCAL_FLAGS, 0),
    [MD_LABEL] = SCHEMA("DILabel", label, DI_VARIABLE_FILE, DN_LABEL_SUSPEND_INDEX, 0),
    [MD_OBJC_PROPERTY] = SCHEMA("DIObjCProperty", objc_property, DI_PROPERTY_TYPE, DN_PROPERTY_ATTRIBUTES, 0),
    [MD_IMPORTED_ENTITY] = SCHEMA("DIImportedEntity", imported_entity, DI_IMPORT_ELEMENTS, DN_IMPORT_LINE, 0),
    [MD_ASSIGN_ID] = {.keyword = "DIAssignID"},
    [MD_MACRO] = SCHEMA("DIMacro", macro, DI_MACRO_VALUE, DN_MACRO_TYPE, 0),
    [MD_MACRO_FILE] = SCHEMA("DIMacroFile", macro_file, DI_MACRO_FILE_NODES, DN_MACRO_TYPE, 0),
};

_Static_assert(COUNT_OF(composite_type) == MAX_NODE_FIELDS && DI_COMPOSITE_BIT_STRIDE + 1 == MAX_NODE_OPERANDS &&
                   DN_UNIT_RANGES_BASE_ADDRESS + 1 == MAX_NODE_NUMBERS,
               "the maxima are those of the largest kinds");

void set_default_fields(Module *module, MetadataKind kind, MetadataId *operands, uint64_t *numbers)
{
    const NodeSchema *schema = &node_schemas[kind];
    memset(operands, 0, MAX_NODE_OPERANDS * sizeof *operands);
    memset(numbers, 0, MAX_NODE_NUMBERS * sizeof *numbers);
    numbers[DN_TAG] = schema->implied_tag;
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const DebugField *field = &schema->fields[i];
        if (field->default_value)
            numbers[field->index] = field->default_value;
        else if (field->flavour == FIELD_WIDE_INTEGER)
            operands[field->index] = constant_metadata(module, FALSE_VALUE);
    }
}

uint64_t field_number(const DebugField *field, const uint64_t *numbers)
{
    uint64_t stored = numbers[field->index];
    if (field->traits & FIELD_PACKED)
        return stored >> field->shift & low_bits(field->bits);
    return field->traits & FIELD_OPTIONAL ? stored - 1 : stored;
}

void set_field_number(const DebugField *field, uint64_t *numbers, uint64_t value)
{
    if (field->traits & FIELD_PACKED)
        numbers[field->index] =
            (numbers[field->index] & ~(low_bits(field->bits) << field->shift)) | value << field->shift;
    else
        numbers[field->index] = field->traits & FIELD_OPTIONAL ? value + 1 : value;
}

static bool is_operand_shown(const Module *module, const Metadata *node, const DebugField *field)
{
    if (field->flavour == FIELD_OPERAND_LIST)
        return node->operand_count > field->index;
    MetadataId operand = node_operands(node).items[field->index];
    if (field->flavour == FIELD_UNSIGNED_OR_NODE || field->flavour == FIELD_WIDE_INTEGER)
        return operand && !is_zero(module, metadata_value(module, operand));
    if (node->kind == MD_FILE && field->index == DI_FILE_CHECKSUM)
        return node->numbers[DN_FILE_CHECKSUM_KIND] != 0;
    return operand != NO_METADATA;
}

bool is_field_shown(const Module *module, const Metadata *node, const DebugField *field)
{
    if (field->traits & FIELD_ALWAYS_SHOWN)
        return true;
    if (is_operand_field(field))
        return is_operand_shown(module, node, field);
    if (field->traits & FIELD_PACKED)
        return node->numbers[DN_TAG] == DW_TAG_LLVM_ptrauth_type &&
               (field->flavour == FIELD_BOOL || field_number(field, node->numbers) != 0);
    if (node->kind == MD_SUBPROGRAM && field->index == DN_SUBPROGRAM_VIRTUAL_INDEX &&
        node->numbers[DN_SUBPROGRAM_SP_FLAGS] & (DISPFlagVirtual | DISPFlagPureVirtual))
        return true;
    return node->numbers[field->index] != field->default_value;
}

uint64_t metadata_number(const Module *module, MetadataId node, uint32_t index)
{
    const Metadata *described = node ? metadata_at(module, node) : NULL;
    return described && index < described->number_count ? described->numbers[index] : 0;
}

uint64_t variable_size_in_bits(const Module *module, MetadataId variable)
{
    MetadataId type = metadata_operand(module, variable, DI_VARIABLE_TYPE);
    for (uint32_t depth = 0; depth < MAX_NESTING; depth++) {
        uint64_t size;
        if (metadata_int(module, metadata_operand(module, type, DI_TYPE_SIZE), &size) && size != 0)
            return size;
        if (metadata_kind(module, type) != MD_DERIVED_TYPE)
            break;
        type = metadata_operand(module, type, DI_TYPE_BASE);
    }
    return 0;
}
