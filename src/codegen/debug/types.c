/* The entries of types and their members. */
#include "codegen/debug/expression.h"
#include "codegen/debug/writer.h"

bool is_unsigned_type(const Module *module, MetadataId type)
{
    for (uint32_t steps = 0; steps < MAX_NESTING && metadata_kind(module, type) != MD_BASIC_TYPE; steps++) {
        if (!type || metadata_number(module, type, DN_TAG) == DW_TAG_pointer_type)
            return true;
        type = metadata_operand(module, type, DI_TYPE_BASE);
    }
    uint64_t encoding = metadata_number(module, type, DN_TYPE_ENCODING);
    return encoding != DW_ATE_signed && encoding != DW_ATE_signed_char;
}

static uint64_t operand_number(const Module *module, MetadataId node, uint32_t index)
{
    uint64_t number;
    return metadata_int(module, metadata_operand(module, node, index), &number) ? number : 0;
}

/* A constant, a variable or an expression. */
static void add_dynamic(DebugWriter *writer, Die *die, uint16_t name, MetadataId value)
{
    const Module *module = writer->module;
    Buffer operations = {.arena = writer->arena};
    switch (metadata_kind(module, value)) {
    case MD_CONSTANT: add_constant_value(writer, die, name, metadata_value(module, value), false); break;
    case MD_EXPRESSION:
        if (put_operations(read_expression(module, value), &operations))
            add_block_attribute(writer, die, name, DW_FORM_exprloc, buffer_text(&operations));
        break;
    default: add_node_reference(writer, die, name, value);
    }
}

/* Parameters of a declaration or of a function's type. A missing one is the ellipsis. */
void add_parameter_types(DebugWriter *writer, Die *die, MetadataId subroutine_type)
{
    const Module *module = writer->module;
    IdSpan types = tuple_items(module, metadata_operand(module, subroutine_type, DI_SUBROUTINE_TYPES));
    for (uint32_t i = 1; i < types.count; i++) {
        Die *parameter =
            add_die(writer, die, types.items[i] ? DW_TAG_formal_parameter : DW_TAG_unspecified_parameters, 0);
        uint64_t flags = metadata_number(module, types.items[i], DN_TYPE_FLAGS);
        add_node_reference(writer, parameter, DW_AT_type, types.items[i]);
        add_flag_if(writer, parameter, DW_AT_artificial, flags & DIFlagArtificial);
        if (flags & DIFlagObjectPointer && i == 1 && die->tag == DW_TAG_subprogram)
            add_reference(writer, die, DW_AT_object_pointer, parameter);
    }
}

/* ---- Members ---- */

/* The offset of a virtual base is in the object's table, so many bytes before its start. */
static void add_virtual_base(DebugWriter *writer, Die *die, uint64_t table_offset)
{
    Buffer out = {.arena = writer->arena};
    put_char(&out, DW_OP_dup);
    put_char(&out, DW_OP_deref);
    put_constant_operation(table_offset, &out);
    put_char(&out, DW_OP_minus);
    put_char(&out, DW_OP_deref);
    put_char(&out, DW_OP_plus);
    add_block_attribute(writer, die, DW_AT_data_member_location, DW_FORM_exprloc, buffer_text(&out));
    add_attribute(writer, die, DW_AT_virtuality, DW_FORM_udata, DW_VIRTUALITY_virtual);
}

static void describe_member(DebugWriter *writer, Die *die, MetadataId node, uint64_t flags)
{
    const Module *module = writer->module;
    uint64_t offset = operand_number(module, node, DI_TYPE_OFFSET);
    if (flags & DIFlagStaticMember) {
        add_flag_if(writer, die, DW_AT_external, true);
        add_flag_if(writer, die, DW_AT_declaration, true);
        add_constant_value(writer, die, DW_AT_const_value,
                           metadata_value(module, metadata_operand(module, node, DI_DERIVED_EXTRA_DATA)),
                           is_unsigned_type(module, node));
    } else if (die->tag == DW_TAG_inheritance && flags & DIFlagVirtual) {
        add_virtual_base(writer, die, offset);
    } else if (flags & DIFlagBitField) {
        add_attribute(writer, die, DW_AT_bit_size, DW_FORM_udata, operand_number(module, node, DI_TYPE_SIZE));
        add_attribute(writer, die, DW_AT_data_bit_offset, DW_FORM_udata, offset);
    } else {
        add_attribute(writer, die, DW_AT_data_member_location, DW_FORM_udata, offset / 8);
    }
}

static void add_bounds(DebugWriter *writer, Die *array, MetadataId range)
{
    const Module *module = writer->module;
    bool is_generic = metadata_kind(module, range) == MD_GENERIC_SUBRANGE;
    Die *die = add_die(writer, array, is_generic ? DW_TAG_generic_subrange : DW_TAG_subrange_type, 0);
    if (operand_number(module, range, DI_SUBRANGE_COUNT) != UINT64_MAX)
        add_dynamic(writer, die, DW_AT_count, metadata_operand(module, range, DI_SUBRANGE_COUNT));
    add_dynamic(writer, die, DW_AT_lower_bound, metadata_operand(module, range, DI_SUBRANGE_LOWER));
    add_dynamic(writer, die, DW_AT_upper_bound, metadata_operand(module, range, DI_SUBRANGE_UPPER));
    add_dynamic(writer, die, DW_AT_byte_stride, metadata_operand(module, range, DI_SUBRANGE_STRIDE));
}

static void add_enumerator(DebugWriter *writer, Die *enumeration, MetadataId node)
{
    const Module *module = writer->module;
    Die *die = add_die(writer, enumeration, DW_TAG_enumerator, 0);
    add_text_attribute(writer, die, DW_AT_name, metadata_operand(module, node, DI_ENUMERATOR_NAME));
    add_constant_value(writer, die, DW_AT_const_value,
                       metadata_value(module, metadata_operand(module, node, DI_ENUMERATOR_VALUE)),
                       metadata_number(module, node, DN_ENUMERATOR_IS_UNSIGNED));
}

static bool is_field(const Module *module, MetadataId node)
{
    uint64_t tag = metadata_number(module, node, DN_TAG);
    if (metadata_kind(module, node) == MD_COMPOSITE_TYPE)
        return tag == DW_TAG_variant_part;
    return metadata_kind(module, node) == MD_DERIVED_TYPE && (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
           !(metadata_number(module, node, DN_TYPE_FLAGS) & DIFlagStaticMember);
}

/* A field belongs to the type that lists it, whatever its own scope says. */
static Die *add_field(DebugWriter *writer, Die *parent, MetadataId node)
{
    if (find_die(writer, node) && metadata_kind(writer->module, node) == MD_COMPOSITE_TYPE)
        return NULL;
    Die *die = add_die(writer, parent, (uint16_t)metadata_number(writer->module, node, DN_TAG), 0);
    register_die(writer, die, node);
    return die;
}

/* Rust's enums: each member is wrapped in the variant that its tag's value selects. */
static Die *add_variant(DebugWriter *writer, Die *part, MetadataId member)
{
    const Module *module = writer->module;
    Die *variant = add_die(writer, part, DW_TAG_variant, 0);
    add_constant_value(writer, variant, DW_AT_discr_value,
                       metadata_value(module, metadata_operand(module, member, DI_DERIVED_EXTRA_DATA)),
                       is_unsigned_type(module, metadata_operand(module, part->node, DI_COMPOSITE_DISCRIMINATOR)));
    return variant;
}

static void add_elements(DebugWriter *writer, Die *die)
{
    const Module *module = writer->module;
    MetadataId discriminator = metadata_operand(module, die->node, DI_COMPOSITE_DISCRIMINATOR);
    if (is_field(module, discriminator))
        add_reference(writer, die, DW_AT_discr, add_field(writer, die, discriminator));
    IdSpan elements = tuple_items(module, metadata_operand(module, die->node, DI_COMPOSITE_ELEMENTS));
    for_each (element, &elements) {
        MetadataKind kind = metadata_kind(module, *element);
        if (kind == MD_SUBRANGE || kind == MD_GENERIC_SUBRANGE)
            add_bounds(writer, die, *element);
        else if (kind == MD_ENUMERATOR)
            add_enumerator(writer, die, *element);
        else if (is_field(module, *element))
            add_field(writer, die->tag == DW_TAG_variant_part ? add_variant(writer, die, *element) : die, *element);
        else
            die_of(writer, *element);
    }
}

/* ---- Types ---- */

static void describe_composite(DebugWriter *writer, Die *die, uint64_t flags)
{
    const Module *module = writer->module;
    MetadataId node = die->node;
    bool has_size = die->tag != DW_TAG_variant_part && (die->tag != DW_TAG_array_type || flags & DIFlagVector);
    if (flags & DIFlagFwdDecl)
        add_flag_if(writer, die, DW_AT_declaration, true);
    else if (has_size)
        add_attribute(writer, die, DW_AT_byte_size, DW_FORM_udata, operand_number(module, node, DI_TYPE_SIZE) / 8);
    add_flag_if(writer, die, DW_AT_GNU_vector, flags & DIFlagVector);
    add_flag_if(writer, die, DW_AT_enum_class, flags & DIFlagEnumClass);
    add_flag_if(writer, die, DW_AT_export_symbols, flags & DIFlagExportSymbols);
    if (flags & (DIFlagTypePassByValue | DIFlagTypePassByReference))
        add_attribute(writer, die, DW_AT_calling_convention, DW_FORM_udata,
                      flags & DIFlagTypePassByValue ? DW_CC_pass_by_value : DW_CC_pass_by_reference);
    add_node_reference(writer, die, DW_AT_containing_type, metadata_operand(module, node, DI_COMPOSITE_VTABLE_HOLDER));
    add_dynamic(writer, die, DW_AT_data_location, metadata_operand(module, node, DI_COMPOSITE_DATA_LOCATION));
    add_dynamic(writer, die, DW_AT_associated, metadata_operand(module, node, DI_COMPOSITE_ASSOCIATED));
    add_dynamic(writer, die, DW_AT_allocated, metadata_operand(module, node, DI_COMPOSITE_ALLOCATED));
    add_dynamic(writer, die, DW_AT_rank, metadata_operand(module, node, DI_COMPOSITE_RANK));
    add_template_parameters(writer, die, metadata_operand(module, node, DI_COMPOSITE_TEMPLATE_PARAMETERS));
    add_elements(writer, die);
}

void describe_type(DebugWriter *writer, Die *die)
{
    const Module *module = writer->module;
    MetadataId node = die->node, base = metadata_operand(module, node, DI_TYPE_BASE);
    MetadataKind kind = metadata_kind(module, node);
    uint64_t flags = metadata_number(module, node, DN_TYPE_FLAGS);
    add_text_attribute(writer, die, DW_AT_name, metadata_operand(module, node, DI_SCOPE_NAME));
    add_declaration_place(writer, die, metadata_operand(module, node, DI_SCOPE_FILE),
                          metadata_number(module, node, DN_TYPE_LINE));
    add_number_unless_zero(writer, die, DW_AT_alignment, metadata_number(module, node, DN_TYPE_ALIGN) / 8);
    switch (kind) {
    case MD_DERIVED_TYPE:
        add_node_reference(writer, die, DW_AT_type, base);
        if (die->tag == DW_TAG_ptr_to_member_type)
            add_node_reference(writer, die, DW_AT_containing_type,
                               metadata_operand(module, node, DI_DERIVED_EXTRA_DATA));
        if (die->tag == DW_TAG_member || die->tag == DW_TAG_inheritance || die->tag == DW_TAG_variable) {
            add_access(writer, die, flags);
            describe_member(writer, die, node, flags);
        }
        break;
    case MD_COMPOSITE_TYPE:
        add_node_reference(writer, die, DW_AT_type, base);
        describe_composite(writer, die, flags);
        break;
    case MD_SUBROUTINE_TYPE:
        add_node_reference(writer, die, DW_AT_type, metadata_operand(module, base, 0));
        add_flag_if(writer, die, DW_AT_prototyped, true);
        add_parameter_types(writer, die, node);
        break;
    case MD_SUBRANGE_TYPE:
        add_node_reference(writer, die, DW_AT_type, base);
        add_dynamic(writer, die, DW_AT_lower_bound, metadata_operand(module, node, DI_RANGED_LOWER));
        add_dynamic(writer, die, DW_AT_upper_bound, metadata_operand(module, node, DI_RANGED_UPPER));
        break;
    default:
        if (kind == MD_STRING_TYPE)
            add_dynamic(writer, die, DW_AT_string_length,
                        base ? base : metadata_operand(module, node, DI_STRING_LENGTH_EXPRESSION));
        add_number_unless_zero(writer, die, DW_AT_encoding, metadata_number(module, node, DN_TYPE_ENCODING));
        if (die->tag == DW_TAG_base_type || operand_number(module, node, DI_TYPE_SIZE))
            add_attribute(writer, die, DW_AT_byte_size, DW_FORM_udata,
                          (operand_number(module, node, DI_TYPE_SIZE) + 7) / 8);
    }
}
