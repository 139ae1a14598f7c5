/* Gives metadata nodes their entries: scopes, functions, variables, templates and imports. An entry is made empty and
 * described later, so that types may refer to each other without recursion. */
#include "codegen/debug/writer.h"

static MetadataId scope_of(const Module *module, MetadataId node)
{
    switch (metadata_kind(module, node)) {
    case MD_LOCAL_VARIABLE:
    case MD_LABEL:
    case MD_IMPORTED_ENTITY:
    case MD_COMMON_BLOCK:
    case MD_GLOBAL_VARIABLE: return true_scope(module, metadata_operand(module, node, DI_VARIABLE_SCOPE));
    case MD_SUBPROGRAM: /* A definition stands outside the class that declares it. */
        if (metadata_operand(module, node, DI_SUBPROGRAM_DECLARATION))
            return metadata_operand(module, node, DI_SUBPROGRAM_UNIT);
        /* fall through */
    default: return true_scope(module, metadata_operand(module, node, DI_SCOPE_PARENT));
    }
}

/* 0 for a node that has no entry. */
static uint16_t tag_of(const DebugWriter *writer, MetadataId node)
{
    const Module *module = writer->module;
    switch (metadata_kind(module, node)) {
    case MD_DERIVED_TYPE:
        if (metadata_number(module, node, DN_TYPE_FLAGS) & DIFlagStaticMember)
            return writer->version >= 5 ? DW_TAG_variable : DW_TAG_member;
        /* fall through */
    case MD_BASIC_TYPE:
    case MD_FIXED_POINT_TYPE:
    case MD_STRING_TYPE:
    case MD_SUBRANGE_TYPE:
    case MD_COMPOSITE_TYPE:
    case MD_SUBROUTINE_TYPE:
    case MD_IMPORTED_ENTITY: return (uint16_t)metadata_number(module, node, DN_TAG);
    case MD_SUBPROGRAM: return DW_TAG_subprogram;
    case MD_LEXICAL_BLOCK: return DW_TAG_lexical_block;
    case MD_COMMON_BLOCK: return DW_TAG_common_block;
    case MD_NAMESPACE: return DW_TAG_namespace;
    case MD_MODULE: return DW_TAG_module;
    case MD_GLOBAL_VARIABLE: return DW_TAG_variable;
    case MD_LOCAL_VARIABLE:
        return metadata_number(module, node, DN_LOCAL_ARGUMENT) ? DW_TAG_formal_parameter : DW_TAG_variable;
    case MD_LABEL: return DW_TAG_label;
    default: return 0;
    }
}

Die *find_die(const DebugWriter *writer, MetadataId node)
{
    uint32_t index = node ? map_get(&writer->die_indexes, node) : 0;
    return index ? writer->dies.items[index - 1] : NULL;
}

void register_die(DebugWriter *writer, Die *die, MetadataId node)
{
    die->node = node;
    vec_push(writer->arena, &writer->dies, die);
    map_put(writer->arena, &writer->die_indexes, node, writer->dies.count);
}

Die *die_of(DebugWriter *writer, MetadataId node)
{
    const Module *module = writer->module;
    Die *die;
    /* The bound is for scopes that contain each other, which the verifier lets through. */
    while (!(die = find_die(writer, node)) && tag_of(writer, node) && writer->chain.count < MAX_NESTING) {
        vec_push(writer->arena, &writer->chain, node);
        node = scope_of(module, node);
    }
    while (writer->chain.count > 0) {
        node = vec_pop(&writer->chain);
        if (find_die(writer, node)) {
            die = find_die(writer, node);
            continue;
        }
        bool is_local_variable = metadata_kind(module, node) == MD_LOCAL_VARIABLE;
        die = add_die(writer, die ? die : writer->unit->root, tag_of(writer, node),
                      is_local_variable ? (uint16_t)metadata_number(module, node, DN_LOCAL_ARGUMENT) : 0);
        register_die(writer, die, node);
    }
    return die;
}

/* ---- Attributes that several kinds have ---- */

void add_node_reference(DebugWriter *writer, Die *die, uint16_t name, MetadataId node)
{
    add_reference(writer, die, name, die_of(writer, node));
}

void add_declaration_place(DebugWriter *writer, Die *die, MetadataId file, uint64_t line)
{
    if (!line || !file)
        return;
    add_attribute(writer, die, DW_AT_decl_file, DW_FORM_udata, file_number(writer, die->unit, file));
    add_attribute(writer, die, DW_AT_decl_line, DW_FORM_udata, line);
}

void add_constant_value(DebugWriter *writer, Die *die, uint16_t name, Value constant, bool is_unsigned)
{
    Module *module = writer->module;
    uint64_t bits;
    int64_t number;
    if (is_unsigned && match_int(module, constant, &bits))
        add_attribute(writer, die, name, DW_FORM_udata, bits);
    else if (match_signed_int(module, constant, &number))
        add_attribute(writer, die, name, DW_FORM_sdata, (uint64_t)number);
    else if (is_constant_kind(module, constant, CONSTANT_INT) || is_constant_kind(module, constant, CONSTANT_FLOAT))
        add_block_attribute(writer, die, name, DW_FORM_block,
                            (Text){(const char *)constant_words(constant_at(module, constant)),
                                   store_size(module, constant_at(module, constant)->type)});
}

void add_access(DebugWriter *writer, Die *die, uint64_t flags)
{
    static const uint8_t levels[] = {[DIFlagPrivate] = DW_ACCESS_private,
                                     [DIFlagProtected] = DW_ACCESS_protected,
                                     [DIFlagPublic] = DW_ACCESS_public};
    add_number_unless_zero(writer, die, DW_AT_accessibility, levels[flags & DIFlagPublic]);
    add_flag_if(writer, die, DW_AT_artificial, flags & DIFlagArtificial);
}

static Die *add_template_parameter(DebugWriter *writer, Die *parent, MetadataId node)
{
    const Module *module = writer->module;
    MetadataId type = metadata_operand(module, node, DI_TEMPLATE_TYPE),
               value = metadata_operand(module, node, DI_TEMPLATE_VALUE);
    Die *die = add_die(writer, parent, (uint16_t)metadata_number(module, node, DN_TAG), 0);
    add_text_attribute(writer, die, DW_AT_name, metadata_operand(module, node, DI_TEMPLATE_NAME));
    add_node_reference(writer, die, DW_AT_type, type);
    add_flag_if(writer, die, DW_AT_default_value,
                writer->version >= 5 && metadata_number(module, node, DN_TEMPLATE_IS_DEFAULT));
    add_constant_value(writer, die, DW_AT_const_value, metadata_value(module, value), is_unsigned_type(module, type));
    add_text_attribute(writer, die, DW_AT_GNU_template_name, value);
    return die;
}

static bool is_template_parameter(const Module *module, MetadataId node)
{
    return metadata_kind(module, node) == MD_TEMPLATE_TYPE_PARAMETER ||
           metadata_kind(module, node) == MD_TEMPLATE_VALUE_PARAMETER;
}

void add_template_parameters(DebugWriter *writer, Die *die, MetadataId list)
{
    const Module *module = writer->module;
    IdSpan parameters = tuple_items(module, list);
    for_each (parameter, &parameters) {
        if (!is_template_parameter(module, *parameter))
            continue;
        Die *added = add_template_parameter(writer, die, *parameter);
        IdSpan pack = tuple_items(module, metadata_operand(module, *parameter, DI_TEMPLATE_VALUE));
        for_each (member, &pack)
            if (is_template_parameter(module, *member))
                add_template_parameter(writer, added, *member);
    }
}

/* ---- Functions ---- */

static void describe_signature(DebugWriter *writer, Die *die, uint64_t kind)
{
    const Module *module = writer->module;
    MetadataId node = die->node, type = metadata_operand(module, node, DI_SUBPROGRAM_TYPE);
    uint64_t flags = metadata_number(module, node, DN_SUBPROGRAM_FLAGS);
    add_text_attribute(writer, die, DW_AT_name, metadata_operand(module, node, DI_SCOPE_NAME));
    add_node_reference(writer, die, DW_AT_type,
                       metadata_operand(module, metadata_operand(module, type, DI_SUBROUTINE_TYPES), 0));
    add_flag_if(writer, die, DW_AT_prototyped, flags & DIFlagPrototyped);
    add_flag_if(writer, die, DW_AT_external, !(kind & DISPFlagLocalToUnit));
    add_flag_if(writer, die, DW_AT_declaration, !(kind & DISPFlagDefinition));
    add_flag_if(writer, die, DW_AT_noreturn, flags & DIFlagNoReturn);
    add_flag_if(writer, die, DW_AT_explicit, flags & DIFlagExplicit);
    add_flag_if(writer, die, DW_AT_reference, flags & DIFlagLValueReference);
    add_flag_if(writer, die, DW_AT_rvalue_reference, flags & DIFlagRValueReference);
    add_flag_if(writer, die, DW_AT_deleted, kind & DISPFlagDeleted);
    add_flag_if(writer, die, DW_AT_main_subprogram, kind & DISPFlagMainSubprogram);
    add_access(writer, die, flags);
    add_number_unless_zero(writer, die, DW_AT_calling_convention,
                           metadata_number(module, type, DN_SUBROUTINE_CONVENTION));
    uint64_t virtuality = kind & (DISPFlagVirtual | DISPFlagPureVirtual);
    if (!virtuality)
        return;
    Buffer slot = {.arena = writer->arena};
    put_char(&slot, DW_OP_constu);
    put_uleb(&slot, metadata_number(module, node, DN_SUBPROGRAM_VIRTUAL_INDEX));
    add_attribute(writer, die, DW_AT_virtuality, DW_FORM_udata, virtuality);
    add_block_attribute(writer, die, DW_AT_vtable_elem_location, DW_FORM_exprloc, buffer_text(&slot));
    add_node_reference(writer, die, DW_AT_containing_type,
                       metadata_operand(module, node, DI_SUBPROGRAM_CONTAINING_TYPE));
}

static void describe_subprogram(DebugWriter *writer, Die *die)
{
    const Module *module = writer->module;
    MetadataId node = die->node, declaration = metadata_operand(module, node, DI_SUBPROGRAM_DECLARATION);
    MetadataId type = metadata_operand(module, node, DI_SUBPROGRAM_TYPE);
    MetadataId linkage_name = metadata_operand(module, node, DI_SUBPROGRAM_LINKAGE_NAME);
    uint64_t kind = metadata_number(module, node, DN_SUBPROGRAM_SP_FLAGS);
    if (declaration)
        add_node_reference(writer, die, DW_AT_specification, declaration);
    else
        describe_signature(writer, die, kind);
    if (linkage_name != metadata_operand(module, declaration, DI_SUBPROGRAM_LINKAGE_NAME))
        add_text_attribute(writer, die, DW_AT_linkage_name, linkage_name);
    add_declaration_place(writer, die, metadata_operand(module, node, DI_SCOPE_FILE),
                          metadata_number(module, node, DN_SUBPROGRAM_LINE));
    add_template_parameters(writer, die, metadata_operand(module, node, DI_SUBPROGRAM_TEMPLATE_PARAMETERS));
    if (!(kind & DISPFlagDefinition)) {
        add_parameter_types(writer, die, type);
        return;
    }
    IdSpan types = tuple_items(module, metadata_operand(module, type, DI_SUBROUTINE_TYPES));
    if (types.count > 1 && !types.items[types.count - 1])
        add_die(writer, die, DW_TAG_unspecified_parameters, UINT16_MAX);
    if (!die->has_code)
        add_attribute(writer, die, DW_AT_inline, DW_FORM_udata, DW_INL_inlined);

    /* One that has code gets only the variables whose scopes have some. */
    IdSpan retained = tuple_items(module, metadata_operand(module, node, DI_SUBPROGRAM_RETAINED_NODES));
    for_each (item, &retained)
        if (!die->has_code ||
            (metadata_kind(module, *item) != MD_LOCAL_VARIABLE && metadata_kind(module, *item) != MD_LABEL))
            die_of(writer, *item);
}

/* ---- The rest ---- */

static void describe_variable(DebugWriter *writer, Die *die, MetadataKind kind)
{
    const Module *module = writer->module;
    MetadataId node = die->node;
    MetadataId declaration =
        kind == MD_GLOBAL_VARIABLE ? metadata_operand(module, node, DI_GLOBAL_DECLARATION) : NO_METADATA;
    if (declaration) {
        add_node_reference(writer, die, DW_AT_specification, declaration);
    } else {
        add_text_attribute(writer, die, DW_AT_name, metadata_operand(module, node, DI_VARIABLE_NAME));
        add_declaration_place(writer, die, metadata_operand(module, node, DI_VARIABLE_FILE),
                              metadata_number(module, node, DN_LINE));
    }
    if (kind == MD_LABEL)
        return;
    add_node_reference(writer, die, DW_AT_type, metadata_operand(module, node, DI_VARIABLE_TYPE));
    add_number_unless_zero(writer, die, DW_AT_alignment, metadata_number(module, node, DN_VARIABLE_ALIGN) / 8);
    if (kind == MD_LOCAL_VARIABLE) {
        uint64_t flags = metadata_number(module, node, DN_LOCAL_FLAGS);
        add_flag_if(writer, die, DW_AT_artificial, flags & DIFlagArtificial);
        if (flags & DIFlagObjectPointer && die->argument == 1)
            add_reference(writer, die->parent, DW_AT_object_pointer, die);
        return;
    }
    add_text_attribute(writer, die, DW_AT_linkage_name, metadata_operand(module, node, DI_GLOBAL_LINKAGE_NAME));
    add_flag_if(writer, die, DW_AT_external, !declaration && !metadata_number(module, node, DN_GLOBAL_IS_LOCAL));
    add_flag_if(writer, die, DW_AT_declaration, !metadata_number(module, node, DN_GLOBAL_IS_DEFINITION));
    add_template_parameters(writer, die, metadata_operand(module, node, DI_GLOBAL_TEMPLATE_PARAMETERS));
}

static void describe(DebugWriter *writer, Die *die)
{
    const Module *module = writer->module;
    MetadataId node = die->node;
    MetadataKind kind = metadata_kind(module, node);
    switch (kind) {
    case MD_COMPILE_UNIT:
    case MD_LEXICAL_BLOCK: break;
    case MD_SUBPROGRAM: describe_subprogram(writer, die); break;
    case MD_GLOBAL_VARIABLE:
    case MD_LOCAL_VARIABLE:
    case MD_LABEL: describe_variable(writer, die, kind); break;
    case MD_NAMESPACE:
        add_flag_if(writer, die, DW_AT_export_symbols, metadata_number(module, node, DN_NAMESPACE_EXPORTS_SYMBOLS));
        /* fall through */
    case MD_COMMON_BLOCK:
    case MD_MODULE: add_text_attribute(writer, die, DW_AT_name, metadata_operand(module, node, DI_SCOPE_NAME)); break;
    case MD_IMPORTED_ENTITY:
        add_text_attribute(writer, die, DW_AT_name, metadata_operand(module, node, DI_IMPORT_NAME));
        add_declaration_place(writer, die, metadata_operand(module, node, DI_IMPORT_FILE),
                              metadata_number(module, node, DN_IMPORT_LINE));
        add_node_reference(writer, die, DW_AT_import, metadata_operand(module, node, DI_IMPORT_ENTITY));
        break;
    default: describe_type(writer, die);
    }
}

void describe_new_dies(DebugWriter *writer)
{
    while (writer->described_count < writer->dies.count) {
        Die *die = writer->dies.items[writer->described_count++];
        writer->unit = die->unit;
        describe(writer, die);
    }
}
