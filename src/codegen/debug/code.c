/* The entries that tie functions, inlined calls, blocks and variables to addresses, with their lists of ranges. */
#include "codegen/debug/writer.h"

static Fixup code_address(DebugWriter *writer, const CompiledFunction *compiled, uint32_t position)
{
    if (!uses_labels(writer) || position == 0)
        return (Fixup){.size = 8,
                       .target = symbol_reference(compiled->start),
                       .addend = position ? compiled->inst_offsets.items[position] : 0};
    Buffer name = {.arena = writer->arena};
    put_inst_label(compiled, position, &name);
    return (Fixup){.size = 8, .target = symbol_reference(label_symbol(writer->object, buffer_text(&name)))};
}

void put_code_address(DebugWriter *writer, Fragment *out, const CompiledFunction *compiled, uint32_t position)
{
    put_fixup(out, code_address(writer, compiled, position));
}

/* A function starts before its first instruction, if that has padding or a marker before it. */
uint32_t code_offset(const CompiledFunction *compiled, uint32_t position)
{
    return position ? compiled->inst_offsets.items[position] : 0;
}

static bool is_empty(const DebugWriter *writer, const CompiledFunction *compiled, CodeRange range)
{
    return uses_labels(writer) ? range.start == range.end
                               : code_offset(compiled, range.start) == code_offset(compiled, range.end);
}

/* ---- Lists ---- */

typedef struct {
    DebugWriter *writer;
    DebugSection *section;
    const CompiledFunction *base; /* What offsets count from. */
} List;

static List start_list(DebugWriter *writer, Die *die, uint16_t name, DebugSection *section)
{
    add_section_offset(writer, die, name, section);
    return (List){writer, section, NULL};
}

static void put_range(List *list, const CompiledFunction *compiled, CodeRange range)
{
    DebugWriter *writer = list->writer;
    Fragment *fragment = list->section->contents;
    Buffer *out = &fragment->contents;
    bool is_of_ranges = list->section == &writer->ranges;
    if (uses_labels(writer) || writer->version < 5) {
        if (writer->version >= 5)
            put_char(out, is_of_ranges ? DW_RLE_start_end : DW_LLE_start_end);
        put_code_address(writer, fragment, compiled, range.start);
        put_code_address(writer, fragment, compiled, range.end);
        return;
    }
    if (list->base != compiled) {
        put_char(out, is_of_ranges ? DW_RLE_base_address : DW_LLE_base_address);
        put_code_address(writer, fragment, list->base = compiled, 0);
    }
    put_char(out, LIST_OFFSET_PAIR);
    put_uleb(out, code_offset(compiled, range.start));
    put_uleb(out, code_offset(compiled, range.end));
}

static void end_list(const List *list)
{
    put_zeros(&list->section->contents->contents, list->writer->version >= 5 ? 1 : 16);
}

static void add_address(DebugWriter *writer, Die *die, uint16_t name, const CompiledFunction *compiled,
                        uint32_t position)
{
    Fixup address = code_address(writer, compiled, position);
    add_attribute(writer, die, name, DW_FORM_addr, (uint64_t)address.addend)->symbol = address.target;
}

static void add_ranges(DebugWriter *writer, Die *die, const CompiledFunction *compiled, const CodeScope *scope)
{
    if (scope->ranges.count == 1) {
        CodeRange range = scope->ranges.items[0];
        add_address(writer, die, DW_AT_low_pc, compiled, range.start);
        if (uses_labels(writer))
            add_address(writer, die, DW_AT_high_pc, compiled, range.end);
        else
            add_attribute(writer, die, DW_AT_high_pc, DW_FORM_data4,
                          code_offset(compiled, range.end) - code_offset(compiled, range.start));
        return;
    }
    List list = start_list(writer, die, DW_AT_ranges, &writer->ranges);
    for_each (range, &scope->ranges)
        if (!is_empty(writer, compiled, *range))
            put_range(&list, compiled, *range);
    end_list(&list);
}

void add_unit_ranges(DebugWriter *writer, Unit *unit)
{
    if (unit->functions.count == 0)
        return;
    add_attribute(writer, unit->root, DW_AT_low_pc, DW_FORM_addr, 0);
    List list = start_list(writer, unit->root, DW_AT_ranges, &writer->ranges);
    for_each (compiled, &unit->functions)
        if (!is_empty(writer, *compiled, (*compiled)->debug_info->scopes.items[0].ranges.items[0]))
            put_range(&list, *compiled, (*compiled)->debug_info->scopes.items[0].ranges.items[0]);
    end_list(&list);
}

/* ---- Variables ---- */

static CodeRange within(CodeRange range, CodeRange hull)
{
    uint32_t start = (uint32_t)max_unsigned(range.start, hull.start);
    return (CodeRange){start, (uint32_t)max_unsigned(start, min_unsigned(range.end, hull.end))};
}

static void add_locations(DebugWriter *writer, Die *die, const CompiledFunction *compiled, const CodeVariable *variable)
{
    const CodeScope *scope = &compiled->debug_info->scopes.items[variable->scope];
    CodeRange hull = {scope->ranges.items[0].start, vec_last(&scope->ranges).end};
    List list = {0};
    for_each (place, &variable->locations) {
        CodeRange range = within(place->range, hull);
        if (is_empty(writer, compiled, range) || place->expression.length > UINT16_MAX)
            continue;
        if (!list.writer && is_empty(writer, compiled, (CodeRange){hull.start, range.start}) &&
            is_empty(writer, compiled, (CodeRange){range.end, hull.end})) {
            add_block_attribute(writer, die, DW_AT_location, DW_FORM_exprloc, place->expression);
            return;
        }
        if (!list.writer)
            list = start_list(writer, die, DW_AT_location, &writer->locations);
        put_range(&list, compiled, range);
        Buffer *out = &writer->locations.contents->contents;
        if (writer->version >= 5)
            put_uleb(out, place->expression.length);
        else
            put_number(out, place->expression.length, 2);
        put_text(out, place->expression);
    }
    if (list.writer)
        end_list(&list);
}

/* ---- Scopes ---- */

/* An entry under `parent` for one instance of the node: its own, if `parent` is its scope's own. */
static Die *instance_of(DebugWriter *writer, Die *parent, MetadataId node)
{
    Die *described = die_of(writer, node);
    if (parent->node && described->tag != DW_TAG_subprogram)
        return described;
    bool is_call = described->tag == DW_TAG_subprogram && parent != parent->unit->root;
    Die *die = add_die(writer, parent, is_call ? DW_TAG_inlined_subroutine : described->tag, described->argument);
    add_reference(writer, die, DW_AT_abstract_origin, described);
    return die;
}

static void add_call_place(DebugWriter *writer, Die *die, MetadataId location)
{
    const Module *module = writer->module;
    MetadataId file = metadata_operand(module, metadata_operand(module, location, LOCATION_SCOPE), DI_SCOPE_FILE);
    add_attribute(writer, die, DW_AT_call_file, DW_FORM_udata, file_number(writer, die->unit, file));
    add_attribute(writer, die, DW_AT_call_line, DW_FORM_udata, metadata_number(module, location, LOCATION_LINE));
    add_number_unless_zero(writer, die, DW_AT_call_column, metadata_number(module, location, LOCATION_COLUMN));
}

static bool has_bytes(const DebugWriter *writer, const CompiledFunction *compiled, const CodeScope *scope)
{
    for_each (range, &scope->ranges)
        if (!is_empty(writer, compiled, *range))
            return true;
    return false;
}

void mark_inlined_functions(DebugWriter *writer, const CompiledFunction *compiled)
{
    for_each (scope, &compiled->debug_info->scopes)
        if (scope->inlined_at && metadata_kind(writer->module, scope->scope) == MD_SUBPROGRAM)
            die_of(writer, scope->scope)->is_inlined = true;
}

static Die *add_function_die(DebugWriter *writer, const CompiledFunction *compiled)
{
    const CodeScope *whole = compiled->debug_info->scopes.items;
    Die *die = die_of(writer, whole->scope);
    if (die->is_inlined || die->has_code || die->unit != writer->unit)
        die = instance_of(writer, writer->unit->root, whole->scope);
    die->has_code = true;
    static const char frame_base[] = {(char)DW_OP_call_frame_cfa};
    add_ranges(writer, die, compiled, whole);
    add_block_attribute(writer, die, DW_AT_frame_base, DW_FORM_exprloc, (Text){frame_base, sizeof frame_base});
    return die;
}

void add_function_code(DebugWriter *writer, const CompiledFunction *compiled)
{
    const FunctionDebugInfo *info = compiled->debug_info;
    Die **dies = arena_array(writer->arena, info->scopes.count, sizeof *dies);
    dies[0] = add_function_die(writer, compiled);
    for (uint32_t id = 1; id < info->scopes.count; id++) {
        const CodeScope *scope = &info->scopes.items[id];
        Die *parent = dies[scope->parent];
        bool is_call = metadata_kind(writer->module, scope->scope) == MD_SUBPROGRAM;
        if (!parent || !has_bytes(writer, compiled, scope)) {
            dies[id] = NULL;
        } else if (!is_call && !scope->has_variables && !parent->node) {
            dies[id] = parent;
        } else {
            dies[id] = instance_of(writer, parent, scope->scope);
            add_ranges(writer, dies[id], compiled, scope);
            if (is_call)
                add_call_place(writer, dies[id], scope->inlined_at);
        }
    }
    for_each (variable, &info->variables) {
        if (!dies[variable->scope])
            continue;
        Die *die = instance_of(writer, dies[variable->scope], variable->node);
        if (variable->label_position)
            add_address(writer, die, DW_AT_low_pc, compiled, variable->label_position - 1);
        else if (variable->fixed_location.length)
            add_block_attribute(writer, die, DW_AT_location, DW_FORM_exprloc, variable->fixed_location);
        else
            add_locations(writer, die, compiled, variable);
    }
}
