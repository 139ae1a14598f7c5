/* Room for a whole record is reserved first. Each field is then one unaligned store, with no test for a full word. */
#include "bitcode/bit_writer.h"

enum { MOST_BYTES_PER_FIELD = 12, SLACK_BYTES = 64 };

/* The end of the output, kept in registers while a record is written. */
typedef struct {
    char *next;
    uint64_t pending, count;
} Tip;

static inline Tip reserve_tip(BitWriter *writer, size_t field_count)
{
    char *next = buffer_reserve(&writer->buffer, MOST_BYTES_PER_FIELD * field_count + SLACK_BYTES);
    return (Tip){next, writer->pending, writer->pending_count};
}

static inline void commit_tip(BitWriter *writer, Tip tip)
{
    writer->buffer.length = (size_t)(tip.next - writer->buffer.bytes);
    writer->pending = tip.pending;
    writer->pending_count = (uint32_t)tip.count;
}

/* At most 56 bits. */
static inline void put_fixed(Tip *tip, uint64_t value, uint64_t width)
{
    tip->pending |= value << tip->count;
    tip->count += width;
    memcpy(tip->next, &tip->pending, sizeof tip->pending);
    tip->next += tip->count / 8;
    tip->pending >>= tip->count & ~UINT64_C(7);
    tip->count %= 8;
}

static inline void put_variable(Tip *tip, uint64_t value, uint64_t width)
{
    uint64_t more = UINT64_C(1) << (width - 1);
    for (; value >= more; value >>= width - 1)
        put_fixed(tip, (value & (more - 1)) | more, width);
    put_fixed(tip, value, width);
}

/* Up to four chunks without a branch. */
static inline __attribute__((always_inline)) void put_variable_6(Tip *tip, uint64_t value)
{
    static const uint8_t widths[20] = {6, 6, 6, 6, 6, 12, 12, 12, 12, 12, 18, 18, 18, 18, 18, 24, 24, 24, 24, 24};
    if (UNLIKELY(value >> COUNT_OF(widths))) {
        put_variable(tip, value, 6);
        return;
    }
    uint64_t width = widths[floor_log2(value | 1)];
    uint64_t chunks = (value & 0x1f) | (value & 0x3e0) << 1 | (value & 0x7c00) << 2 | (value & 0xf8000) << 3;
    put_fixed(tip, chunks | 0x20820 >> (24 - width), width);
}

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

/* Returns whether the field fits. */
static inline __attribute__((always_inline)) bool put_part(Tip *tip, AbbreviationPart part, uint64_t field)
{
    if (part.kind == PART_VARIABLE) {
        assert(part.value == 6);
        put_variable_6(tip, field);
        return true;
    }
    if (part.kind == PART_LITERAL)
        return field == part.value;
    put_fixed(tip, field, part.value);
    return field >> part.value == 0;
}

static inline bool put_in_form(Tip *tip, const RecordForm *form, const uint64_t *fields, uint32_t count)
{
    const AbbreviationPart *parts = form->parts + 1;
    bool has_array = form->count > 2 && form->parts[form->count - 2].kind == PART_ARRAY, fits = true;
    uint32_t scalars = form->count - 1u - 2 * has_array;
    if (has_array ? count < scalars : count != scalars)
        return false;
    for (uint32_t i = 0; i < scalars; i++)
        fits &= put_part(tip, parts[i], fields[i]);
    if (has_array) {
        put_variable_6(tip, count - scalars);
        AbbreviationPart element = parts[scalars + 1];
        for (uint32_t i = scalars; i < count; i++)
            fits &= put_part(tip, element, fields[i]);
    }
    return fits;
}

void emit_in_form(BitWriter *writer, const RecordForm *forms, uint32_t number)
{
    Tip tip = reserve_tip(writer, writer->fields.count);
    put_fixed(&tip, ENTRY_FIRST_ABBREVIATED + number, writer->id_width);
    if (UNLIKELY(!put_in_form(&tip, &forms[number], writer->fields.items, writer->fields.count))) {
        emit_record(writer, (uint32_t)forms[number].parts[0].value);
        return;
    }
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
