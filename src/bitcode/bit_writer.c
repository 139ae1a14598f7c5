/* Room for a whole record is reserved first. Each field is then one unaligned store, with no test for a full word. */
#include "bitcode/bit_writer.h"

void emit_small_number(BitWriter *writer, uint64_t number)
{
    Tip tip = reserve_tip(writer, 1);
    put_variable_6(&tip, number);
    commit_tip(writer, tip);
}

void align_to_word(BitWriter *writer)
{
    Tip tip = reserve_tip(writer, 0);
    put_fixed(&tip, 0, -(8 * writer->buffer.length + tip.count) % 32);
    commit_tip(writer, tip);
}

void add_text_fields(BitWriter *writer, Text text)
{
    vec_reserve(writer->buffer.arena, &writer->fields, writer->fields.count + text.length);
    uint64_t *fields = writer->fields.items;
    for (size_t i = 0, first = writer->fields.count; i < text.length; i++)
        fields[first + i] = (unsigned char)text.bytes[i];
    writer->fields.count += (uint32_t)text.length;
}

OpenBlock open_block(BitWriter *writer, BlockKind kind, uint32_t id_width)
{
    Tip tip = reserve_tip(writer, 0);
    put_fixed(&tip, ENTRY_BLOCK, writer->id_width);
    put_variable(&tip, kind, 8);
    put_variable(&tip, id_width, 4);
    commit_tip(writer, tip);
    align_to_word(writer);
    put_text(&writer->buffer, TEXT("\0\0\0\0"));
    OpenBlock block = {writer->buffer.length, writer->id_width};
    writer->id_width = id_width;
    return block;
}

void close_block(BitWriter *writer, OpenBlock block)
{
    Tip tip = reserve_tip(writer, 0);
    put_fixed(&tip, ENTRY_END_BLOCK, writer->id_width);
    commit_tip(writer, tip);
    align_to_word(writer);
    set_block_size(writer, block, writer->buffer.length - block.start);
    writer->id_width = block.outer_id_width;
}

void set_block_size(BitWriter *writer, OpenBlock block, size_t bytes)
{
    if (bytes / 4 > UINT32_MAX)
        fail(FAILURE_OUTPUT, "the module is too large for bitcode");
    memcpy(writer->buffer.bytes + block.start - 4, &(uint32_t){(uint32_t)(bytes / 4)}, 4);
}

void define_forms(BitWriter *writer, const RecordForm *forms, uint32_t count)
{
    for (const RecordForm *form = forms; form != forms + count; form++) {
        Tip tip = reserve_tip(writer, form->count);
        put_fixed(&tip, ENTRY_ABBREVIATION, writer->id_width);
        put_variable(&tip, form->count, 5);
        for (const AbbreviationPart *part = form->parts; part != form->parts + form->count; part++) {
            put_fixed(&tip, part->kind == PART_LITERAL, 1);
            if (part->kind != PART_LITERAL)
                put_fixed(&tip, part->kind, 3);
            if (part->kind <= PART_VARIABLE)
                put_variable(&tip, part->value, part->kind == PART_LITERAL ? 8 : 5);
        }
        commit_tip(writer, tip);
    }
}

void emit_record(BitWriter *writer, uint32_t code)
{
    Tip tip = reserve_tip(writer, writer->fields.count);
    put_fixed(&tip, ENTRY_PLAIN_RECORD, writer->id_width);
    put_variable_6(&tip, code);
    put_variable_6(&tip, writer->fields.count);
    for_each (field, &writer->fields)
        put_variable_6(&tip, *field);
    commit_tip(writer, tip);
    writer->fields.count = 0;
}

void emit_with_blob(BitWriter *writer, uint32_t number, Text blob)
{
    Tip tip = reserve_tip(writer, writer->fields.count);
    put_fixed(&tip, ENTRY_FIRST_ABBREVIATED + number, writer->id_width);
    for_each (field, &writer->fields)
        put_variable_6(&tip, *field);
    put_variable_6(&tip, blob.length);
    commit_tip(writer, tip);
    writer->fields.count = 0;
    align_to_word(writer);
    put_text(&writer->buffer, blob);
    align_to_word(writer);
}
