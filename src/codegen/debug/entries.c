/* Builds the trees of debugging information entries, and writes them to .debug_info and .debug_abbrev. */
#include "codegen/debug/writer.h"

Die *add_die(DebugWriter *writer, Die *parent, uint16_t tag, uint16_t argument)
{
    Die *die = arena_alloc(writer->arena, sizeof *die);
    *die = (Die){.tag = tag, .argument = argument, .unit = parent->unit, .parent = parent};
    Die **link = parent->last_child && !argument ? &parent->last_child->next : &parent->first_child;
    while (*link && (*link)->argument && (*link)->argument <= argument)
        link = &(*link)->next;
    die->next = *link;
    *link = die;
    if (!die->next)
        parent->last_child = die;
    return die;
}

DieAttribute *add_attribute(DebugWriter *writer, Die *die, uint16_t name, Form form, uint64_t number)
{
    DieAttribute *attribute = arena_alloc(writer->arena, sizeof *attribute);
    *attribute = (DieAttribute){.name = name, .form = form, .number = number};
    *(die->last_attribute ? &die->last_attribute->next : &die->first_attribute) = attribute;
    return die->last_attribute = attribute;
}

void add_number_unless_zero(DebugWriter *writer, Die *die, uint16_t name, uint64_t number)
{
    if (number)
        add_attribute(writer, die, name, DW_FORM_udata, number);
}

void add_flag_if(DebugWriter *writer, Die *die, uint16_t name, bool is_set)
{
    if (is_set)
        add_attribute(writer, die, name, DW_FORM_flag_present, 0);
}

/* An assembler cannot refer into the middle of strings that the linker merges, so for one they stand in place. */
void add_text_attribute(DebugWriter *writer, Die *die, uint16_t name, MetadataId string)
{
    Text text = metadata_text(writer->module, string);
    text.length = strnlen(text.bytes ? text.bytes : "", text.length);
    if (text.length == 0)
        return;
    if (text.length < 8 || uses_labels(writer)) {
        add_block_attribute(writer, die, name, DW_FORM_string, text);
        return;
    }
    uint32_t *offset = map_slot(writer->arena, &writer->string_offsets, string);
    Buffer *strings = &writer->strings.contents->contents;
    if (!*offset) {
        *offset = (uint32_t)strings->length + 1;
        put_text(strings, text);
        put_char(strings, '\0');
    }
    add_attribute(writer, die, name, DW_FORM_strp, *offset - 1)->symbol = symbol_reference(writer->strings.start);
}

void add_reference(DebugWriter *writer, Die *die, uint16_t name, Die *target)
{
    if (target)
        add_attribute(writer, die, name, target->unit == die->unit ? DW_FORM_ref4 : DW_FORM_ref_addr, 0)->target =
            target;
}

/* The bytes must last as long as the writer. */
void add_block_attribute(DebugWriter *writer, Die *die, uint16_t name, Form form, Text bytes)
{
    DieAttribute *attribute = add_attribute(writer, die, name, form, 0);
    attribute->bytes = bytes.bytes;
    attribute->length = (uint32_t)bytes.length;
}

/* Of what is about to be added to the section. */
void add_section_offset(DebugWriter *writer, Die *die, uint16_t name, const DebugSection *section)
{
    add_attribute(writer, die, name, DW_FORM_sec_offset, section->contents->contents.length)->symbol =
        symbol_reference(section->start);
}

void finish_length(Buffer *buffer, size_t start)
{
    if (buffer->length > INT32_MAX)
        fail(FAILURE_INPUT, "hone cannot compile more than 2 GiB of debug info in one section");
    uint32_t length = (uint32_t)(buffer->length - start - sizeof length);
    memcpy(buffer->bytes + start, &length, sizeof length);
}

/* ---- Writing ---- */

/* A reference whose target may not have its offset yet: a field of .debug_info, or across units a fixup. */
typedef struct {
    const Die *target;
    uint32_t field;
    bool is_fixup;
} Patch;

typedef struct {
    DebugWriter *writer;
    Map shapes;  /* A trie, from a node and one step of an abbreviation to the next node. */
    IdVec codes; /* By node. */
    uint32_t code_count;
    Vec(Patch) patches;
} Output;

static uint32_t next_shape(Output *output, uint32_t shape, uint32_t step)
{
    uint32_t *next = map_slot(output->writer->arena, &output->shapes, key_pair(shape, step));
    if (!*next)
        *next = output->shapes.count;
    return *next;
}

static uint32_t abbreviation_of(Output *output, const Die *die)
{
    uint32_t shape = next_shape(output, 0, 4u * die->tag + 2 * (die->first_child != NULL) + 1);
    for (const DieAttribute *attribute = die->first_attribute; attribute; attribute = attribute->next)
        shape = next_shape(output, shape, (uint32_t)attribute->name << 8 | attribute->form);
    vec_cover(output->writer->arena, &output->codes, shape + 1);
    if (output->codes.items[shape])
        return output->codes.items[shape];

    Buffer *out = &output->writer->abbreviations.contents->contents;
    put_uleb(out, ++output->code_count);
    put_uleb(out, die->tag);
    put_char(out, die->first_child != NULL);
    for (const DieAttribute *attribute = die->first_attribute; attribute; attribute = attribute->next) {
        put_uleb(out, attribute->name);
        put_uleb(out, attribute->form);
    }
    put_zeros(out, 2);
    return output->codes.items[shape] = output->code_count;
}

static void put_expression(Fragment *info, const DieAttribute *attribute)
{
    if (attribute->length != HAS_FIXUPS) {
        put_uleb(&info->contents, attribute->length);
        put_text(&info->contents, (Text){attribute->bytes, attribute->length});
        return;
    }
    put_uleb(&info->contents, attribute->block->contents.length);
    for_each (fixup, &attribute->block->fixups) {
        vec_push(info->contents.arena, &info->fixups, *fixup);
        vec_last(&info->fixups).offset += (uint32_t)info->contents.length;
    }
    put_text(&info->contents, buffer_text(&attribute->block->contents));
}

static void put_attribute(Output *output, const DieAttribute *attribute)
{
    DebugWriter *writer = output->writer;
    Fragment *info = writer->info.contents;
    Buffer *out = &info->contents;
    switch (attribute->form) {
    case DW_FORM_addr:
    case DW_FORM_strp:
    case DW_FORM_sec_offset:
        if (attribute->symbol.kind)
            put_fixup(info, (Fixup){.size = attribute->form == DW_FORM_addr ? 8 : 4,
                                    .target = attribute->symbol,
                                    .addend = (int64_t)attribute->number});
        else
            put_zeros(out, 8);
        break;
    case DW_FORM_data4: put_number(out, attribute->number, 4); break;
    case DW_FORM_udata: put_uleb(out, attribute->number); break;
    case DW_FORM_sdata: put_sleb(out, (int64_t)attribute->number); break;
    case DW_FORM_string:
        put_text(out, (Text){attribute->bytes, attribute->length});
        put_char(out, '\0');
        break;
    case DW_FORM_block:
    case DW_FORM_exprloc: put_expression(info, attribute); break;
    case DW_FORM_ref4:
        vec_push(writer->arena, &output->patches, (Patch){attribute->target, (uint32_t)out->length, false});
        put_number(out, 0, 4);
        break;
    case DW_FORM_ref_addr:
        vec_push(writer->arena, &output->patches, (Patch){attribute->target, info->fixups.count, true});
        put_fixup(info, (Fixup){.size = 4, .target = symbol_reference(writer->info.start)});
        break;
    case DW_FORM_flag_present: break;
    }
}

static void put_unit_header(DebugWriter *writer)
{
    Buffer *out = &writer->info.contents->contents;
    put_number(out, 0, 4);
    put_number(out, writer->version, 2);
    if (writer->version >= 5)
        put_number(out, 8 << 8 | DW_UT_compile, 2);
    put_fixup(writer->info.contents, (Fixup){.size = 4, .target = symbol_reference(writer->abbreviations.start)});
    if (writer->version < 5)
        put_char(out, 8);
}

static void put_unit(Output *output, Unit *unit)
{
    Buffer *out = &output->writer->info.contents->contents;
    unit->offset = (uint32_t)out->length;
    put_unit_header(output->writer);
    for (Die *die = unit->root; die;) {
        die->offset = (uint32_t)out->length;
        put_uleb(out, abbreviation_of(output, die));
        for (const DieAttribute *attribute = die->first_attribute; attribute; attribute = attribute->next)
            put_attribute(output, attribute);
        if (die->first_child) {
            die = die->first_child;
            continue;
        }
        for (; die->parent && !die->next; die = die->parent)
            put_char(out, 0);
        die = die->next;
    }
    finish_length(out, unit->offset);
}

void write_units(DebugWriter *writer)
{
    Output output = {.writer = writer};
    Fragment *info = writer->info.contents;
    for_each (unit, &writer->units)
        put_unit(&output, *unit);
    put_char(&writer->abbreviations.contents->contents, 0);
    for_each (patch, &output.patches) {
        uint32_t within_unit = patch->target->offset - patch->target->unit->offset;
        if (patch->is_fixup)
            info->fixups.items[patch->field].addend = patch->target->offset;
        else
            memcpy(info->contents.bytes + patch->field, &within_unit, sizeof within_unit);
    }
}
