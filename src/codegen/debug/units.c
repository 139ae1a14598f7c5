/* The module's compile units, its global variables, and the sections that hold them all. */
#include "codegen/debug/expression.h"
#include "codegen/debug/writer.h"

static void add_unit(DebugWriter *writer, MetadataId node)
{
    const Module *module = writer->module;
    MetadataId file = metadata_operand(module, node, DI_SCOPE_FILE);
    Unit *unit = arena_zeroed(writer->arena, 1, sizeof *unit);
    Die *root = unit->root = arena_zeroed(writer->arena, 1, sizeof *root);
    root->tag = DW_TAG_compile_unit;
    root->unit = unit;
    register_die(writer, root, node);
    vec_push(writer->arena, &writer->units, unit);
    file_number(writer, unit, file);
    add_text_attribute(writer, root, DW_AT_producer, metadata_operand(module, node, DI_UNIT_PRODUCER));
    uint64_t language = metadata_number(module, node, DN_UNIT_LANGUAGE);
    add_number_unless_zero(writer, root, DW_AT_language, language ? language - 1 : 0);
    add_text_attribute(writer, root, DW_AT_name, metadata_operand(module, file, DI_FILE_NAME));
    add_text_attribute(writer, root, DW_AT_comp_dir, metadata_operand(module, file, DI_FILE_DIRECTORY));
}

/* ---- Global variables ---- */

/* One may have been split, so that several of the module's variables each hold a piece of it. */
typedef struct {
    const Global *holder; /* NULL for a constant. */
    Expression expression;
    uint32_t next; /* By offset. */
} Part;

typedef struct {
    Vec(Part) parts;
    Map first_parts; /* By variable. */
    Map is_listed;   /* By pair of variable and expression. */
    IdVec variables;
} Globals;

static void add_part(DebugWriter *writer, Globals *globals, MetadataId pair, const Global *holder)
{
    const Module *module = writer->module;
    MetadataId variable = metadata_operand(module, pair, DI_PAIR_VARIABLE);
    if (metadata_kind(module, variable) != MD_GLOBAL_VARIABLE || map_get(&globals->is_listed, pair))
        return;
    map_put(writer->arena, &globals->is_listed, pair, true);
    Part part = {holder, read_expression(module, metadata_operand(module, pair, DI_PAIR_EXPRESSION)), 0};
    if (!holder && !part.expression.is_stack_value)
        return;
    vec_reserve(writer->arena, &globals->parts, globals->parts.count + 1);
    uint32_t *link = map_slot(writer->arena, &globals->first_parts, variable);
    if (!*link)
        vec_push(writer->arena, &globals->variables, variable);
    while (*link && globals->parts.items[*link].expression.fragment_offset <= part.expression.fragment_offset)
        link = &globals->parts.items[*link].next;
    part.next = *link;
    *link = globals->parts.count;
    vec_push(writer->arena, &globals->parts, part);
}

static void put_global_address(DebugWriter *writer, const Global *global, Fragment *out)
{
    bool is_per_thread = global->thread_local_mode != NOT_THREAD_LOCAL;
    put_char(&out->contents, is_per_thread ? DW_OP_const8u : DW_OP_addr);
    put_fixup(out, (Fixup){.size = 8,
                           .type = is_per_thread ? writer->object->format->debug->thread_offset_type : 0,
                           .is_thread_offset = is_per_thread,
                           .target = symbol_reference(symbol_of_global(writer->object, global))});
    if (is_per_thread)
        put_char(&out->contents, (char)DW_OP_form_tls_address);
}

static void add_global_location(DebugWriter *writer, const Globals *globals, MetadataId variable)
{
    Fragment *location = new_fragment(writer->object, 0);
    uint64_t covered = 0;
    for (uint32_t id = map_get(&globals->first_parts, variable); id; id = globals->parts.items[id].next) {
        const Part *part = &globals->parts.items[id];
        Expression expression = part->expression;
        if (expression.fragment_offset < covered)
            continue;
        if (expression.fragment_offset > covered)
            put_piece(expression.fragment_offset - covered, &location->contents);
        if (part->holder)
            put_global_address(writer, part->holder, location);
        if (!put_operations(expression, &location->contents))
            return;
        if (expression.is_stack_value)
            put_char(&location->contents, (char)DW_OP_stack_value);
        if (!expression.fragment_bits)
            break;
        put_piece(expression.fragment_bits, &location->contents);
        covered = expression.fragment_offset + expression.fragment_bits;
    }
    DieAttribute *attribute = add_attribute(writer, die_of(writer, variable), DW_AT_location, DW_FORM_exprloc, 0);
    attribute->length = HAS_FIXUPS;
    attribute->block = location;
}

static void list_held_variables(DebugWriter *writer, Globals *globals)
{
    vec_cover(writer->arena, &globals->parts, 1);
    for_each (global, &writer->module->globals) {
        Attachments attachments = attachments_at(writer->module, (*global)->attachments);
        if ((*global)->kind == GLOBAL_VARIABLE && is_defined_for_linker(*global))
            for_each (attachment, &attachments)
                if (attachment->kind == ATTACH_DBG)
                    add_part(writer, globals, attachment->node, *global);
    }
}

static void add_unit_contents(DebugWriter *writer, Globals *globals)
{
    static const uint8_t lists[] = {DI_UNIT_ENUMS, DI_UNIT_RETAINED_TYPES, DI_UNIT_IMPORTS};
    const Module *module = writer->module;
    MetadataId unit = writer->unit->root->node;
    IdSpan pairs = tuple_items(module, metadata_operand(module, unit, DI_UNIT_GLOBALS));
    for_each (pair, &pairs) {
        die_of(writer, metadata_operand(module, *pair, DI_PAIR_VARIABLE));
        add_part(writer, globals, *pair, NULL);
    }
    for (uint32_t i = 0; i < COUNT_OF(lists); i++) {
        IdSpan items = tuple_items(module, metadata_operand(module, unit, lists[i]));
        for_each (item, &items)
            die_of(writer, *item);
    }
}

/* ---- Sections ---- */

static DebugSection new_section(Object *object)
{
    return (DebugSection){new_fragment(object, 0), temporary_symbol(object)};
}

static DebugSection new_list_section(DebugWriter *writer)
{
    DebugSection section = new_section(writer->object);
    if (writer->version >= 5) { /* Its length, the version, the size of an address, and no table of offsets. */
        put_number(&section.contents->contents, UINT64_C(8) << 48 | UINT64_C(5) << 32, 8);
        put_zeros(&section.contents->contents, 4);
    }
    return section;
}

static void add_section(DebugWriter *writer, const DebugSection *section, Section header)
{
    if (section->contents->contents.length == 0)
        return;
    header.type = SHT_PROGBITS;
    if (!uses_labels(writer))
        symbol_at(writer->object, section->start)->type = STT_SECTION;
    add_fragment(writer->object, get_section(writer->object, header), section->contents, section->start);
}

static void add_sections(DebugWriter *writer)
{
    bool is_new = writer->version >= 5;
    if (is_new) {
        finish_length(&writer->ranges.contents->contents, 0);
        finish_length(&writer->locations.contents->contents, 0);
    }
    add_section(writer, &writer->info, (Section){.name = TEXT(".debug_info")});
    add_section(writer, &writer->abbreviations, (Section){.name = TEXT(".debug_abbrev")});
    add_section(writer, &writer->lines, (Section){.name = TEXT(".debug_line")});
    add_section(writer, &writer->ranges, (Section){.name = is_new ? TEXT(".debug_rnglists") : TEXT(".debug_ranges")});
    add_section(writer, &writer->locations, (Section){.name = is_new ? TEXT(".debug_loclists") : TEXT(".debug_loc")});
    add_section(writer, &writer->strings,
                (Section){TEXT(".debug_str"), .flags = SHF_MERGE | SHF_STRINGS, .entry_size = 1});
}

static void start_writing(DebugWriter *writer, const NamedMetadata *units)
{
    const Module *module = writer->module;
    uint64_t version;
    writer->version =
        metadata_int(module, module_flag(module, TEXT("Dwarf Version")), &version) && version >= 5 ? 5 : 4;
    writer->info = new_section(writer->object);
    writer->abbreviations = new_section(writer->object);
    writer->strings = new_section(writer->object);
    writer->lines = new_section(writer->object);
    writer->ranges = new_list_section(writer);
    writer->locations = new_list_section(writer);
    for_each (unit, &units->operands)
        if (metadata_kind(module, *unit) == MD_COMPILE_UNIT && metadata_number(module, *unit, DN_UNIT_EMISSION_KIND) &&
            !find_die(writer, *unit))
            add_unit(writer, *unit);
}

static void add_all_code(DebugWriter *writer)
{
    for_each (compiled, &writer->object->functions) {
        MetadataId subprogram = compiled->debug_info ? compiled->debug_info->scopes.items[0].scope : NO_METADATA;
        Die *root = find_die(writer, metadata_operand(writer->module, subprogram, DI_SUBPROGRAM_UNIT));
        if (root) {
            writer->unit = root->unit;
            vec_push(writer->arena, &writer->unit->functions, compiled);
            die_of(writer, subprogram);
            mark_inlined_functions(writer, compiled);
        }
    }
    for_each (unit, &writer->units) {
        writer->unit = *unit;
        for_each (compiled, &(*unit)->functions)
            add_function_code(writer, *compiled);
        add_unit_ranges(writer, *unit);
    }
}

void add_debug_info(Object *object)
{
    const NamedMetadata *units = find_named_metadata(object->module, TEXT("llvm.dbg.cu"));
    if (!units || !object->format->debug)
        return;
    DebugWriter writer = {.object = object, .module = object->module, .arena = object->arena};
    start_writing(&writer, units);
    if (writer.units.count == 0)
        return;
    add_all_code(&writer);

    Globals globals = {0};
    list_held_variables(&writer, &globals);
    for_each (unit, &writer.units) {
        writer.unit = *unit;
        add_unit_contents(&writer, &globals);
    }
    for_each (variable, &globals.variables)
        add_global_location(&writer, &globals, *variable);
    describe_new_dies(&writer);
    for_each (unit, &writer.units)
        write_line_table(&writer, *unit);
    write_units(&writer);
    add_sections(&writer);
}
