/* Every read is one unaligned load at a bit position, so no buffer needs refilling. No length is believed beyond the
 * bits that are left in its block, which keeps memory in proportion to the file. */
#include "bitcode/bit_reader.h"
#include <stdarg.h>
#include <stdio.h>

enum { MOST_ABBREVIATION_PARTS = 64, WIDEST_PART = 32 };

void damaged(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail(FAILURE_INPUT, "%s", message);
}

static _Noreturn void ends_early(void)
{
    damaged("it ends in the middle of a block");
}

static __attribute__((noinline, cold)) uint64_t load_last_bytes(Text file, uint64_t offset)
{
    if (offset > file.length)
        ends_early();
    uint64_t word = 0;
    copy_bytes(&word, file.bytes + offset, file.length - offset);
    return word;
}

/* At least 57 bits. */
static inline uint64_t peek(Text file, uint64_t position)
{
    uint64_t word, offset = position / 8;
    if (LIKELY(offset + sizeof word <= file.length))
        memcpy(&word, file.bytes + offset, sizeof word);
    else
        word = load_last_bytes(file, offset);
    return word >> position % 8;
}

static inline uint64_t read_fixed(Text file, uint64_t *position, uint64_t width)
{
    uint64_t value = peek(file, *position) & ((UINT64_C(1) << width) - 1);
    *position += width;
    return value;
}

static inline uint64_t read_variable(Text file, uint64_t *position, uint64_t width)
{
    uint64_t more = UINT64_C(1) << (width - 1), value = 0;
    for (uint64_t shift = 0; shift < 64; shift += width - 1) {
        uint64_t chunk = read_fixed(file, position, width);
        value |= (chunk & (more - 1)) << shift;
        if (!(chunk & more))
            return value;
    }
    damaged("a number has more than 64 bits");
}

/* Nearly all fields are of this kind, and their lengths defeat branch prediction, so four chunks go without a branch.
 */
static inline __attribute__((always_inline)) uint64_t read_variable_6(Text file, uint64_t *position)
{
    uint64_t word = peek(file, *position), last_chunks = ~word & 0x820820;
    if (UNLIKELY(!last_chunks))
        return read_variable(file, position, 6);
    *position += (uint64_t)__builtin_ctzll(last_chunks) + 1;
    word &= last_chunks ^ (last_chunks - 1);
    return (word & 0x1f) | (word >> 1 & 0x3e0) | (word >> 2 & 0x7c00) | (word >> 3 & 0xf8000);
}

uint64_t read_small_number(BitCursor *cursor)
{
    return read_variable_6(cursor->file, &cursor->position);
}

static inline __attribute__((always_inline)) uint64_t read_part(Text file, uint64_t *position, AbbreviationPart part)
{
    static const char char6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    if (part.kind == PART_VARIABLE)
        return part.value == 6 ? read_variable_6(file, position) : read_variable(file, position, part.value);
    if (part.kind == PART_FIXED)
        return read_fixed(file, position, part.value);
    return part.kind == PART_LITERAL ? part.value : (uint64_t)char6[read_fixed(file, position, 6)];
}

static void grow_record(BitReader *reader, uint32_t kept, uint64_t needed)
{
    Record *record = &reader->record;
    record->fields = vec_grown(reader->arena, record->fields, kept, &record->capacity, needed, sizeof(uint64_t));
}

/* Room for `count` fields after `kept`, each of which takes at least `width` bits of those that are left. */
static inline uint64_t *room_for_fields(BitReader *reader, uint32_t kept, uint64_t count, uint64_t width, int64_t left)
{
    if (UNLIKELY(count > INT32_MAX || (int64_t)(count * width) > left))
        damaged("a record is longer than its block");
    if (UNLIKELY(kept + count > reader->record.capacity))
        grow_record(reader, kept, kept + count);
    reader->record.count = kept + (uint32_t)count;
    return reader->record.fields + kept;
}

static inline uint64_t read_plain_record(BitReader *reader, const BitCursor *cursor, uint64_t position)
{
    Text file = cursor->file;
    reader->record.code = (uint32_t)read_variable_6(file, &position);
    uint64_t count = read_variable_6(file, &position);
    uint64_t *fields = room_for_fields(reader, 0, count, 6, (int64_t)(cursor->end - position));
    for (uint64_t i = 0; i < count; i++)
        fields[i] = read_variable_6(file, &position);
    return position;
}

static uint64_t read_blob(Record *record, const BitCursor *cursor, uint64_t position, uint64_t length)
{
    position = align_up(position, 32);
    if (position > cursor->end || length > (cursor->end - position) / 8)
        damaged("a record is longer than its block");
    record->blob = (Text){cursor->file.bytes + position / 8, length};
    return align_up(position + 8 * length, 32);
}

static inline uint64_t read_abbreviated_record(BitReader *reader, const BitCursor *cursor, uint64_t position,
                                               const Abbreviation *abbreviation)
{
    Text file = cursor->file;
    const AbbreviationPart *parts = abbreviation->parts;
    if (UNLIKELY(!parts))
        damaged("an abbreviation is malformed");
    uint32_t scalars = abbreviation->scalar_count - 1;
    reader->record.code = (uint32_t)read_part(file, &position, *parts++);
    uint64_t *fields = room_for_fields(reader, 0, scalars, 0, 0);
    for (uint32_t i = 0; i < scalars; i++)
        fields[i] = read_part(file, &position, parts[i]);
    if (abbreviation->tail == PART_LITERAL)
        return position;

    uint64_t count = read_variable_6(file, &position);
    if (abbreviation->tail == PART_BLOB)
        return read_blob(&reader->record, cursor, position, count);
    AbbreviationPart element = parts[scalars];
    fields = room_for_fields(reader, scalars, count, element.value, (int64_t)(cursor->end - position));
    for (uint64_t i = 0; i < count; i++)
        fields[i] = read_part(file, &position, element);
    return position;
}

static AbbreviationPart read_abbreviation_part(BitCursor *cursor)
{
    if (read_fixed(cursor->file, &cursor->position, 1))
        return (AbbreviationPart){PART_LITERAL, read_variable(cursor->file, &cursor->position, 8)};
    PartKind kind = (PartKind)read_fixed(cursor->file, &cursor->position, 3);
    if (kind == PART_ARRAY || kind == PART_CHAR6 || kind == PART_BLOB)
        return (AbbreviationPart){kind, 6};
    uint64_t width = read_variable(cursor->file, &cursor->position, 5);
    if ((kind != PART_FIXED && kind != PART_VARIABLE) || width > WIDEST_PART || (kind == PART_VARIABLE && width == 1))
        damaged("an abbreviation has a field of no known form");
    return (AbbreviationPart){width ? kind : PART_LITERAL, width};
}

static bool is_scalar_part(AbbreviationPart part)
{
    return part.kind != PART_ARRAY && part.kind != PART_BLOB;
}

static Abbreviation read_abbreviation(Arena *arena, BitCursor *cursor)
{
    uint64_t count = read_variable(cursor->file, &cursor->position, 5);
    checked_below(count, MOST_ABBREVIATION_PARTS, "the length of an abbreviation");
    AbbreviationPart *parts = arena_array(arena, count, sizeof *parts);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = read_abbreviation_part(cursor);

    uint32_t scalars = 0;
    while (scalars < count && is_scalar_part(parts[scalars]))
        scalars++;
    PartKind tail = scalars < count ? parts[scalars].kind : PART_LITERAL;
    /* One that is malformed is an error only where a record uses it. Zig defines one with two arrays. */
    if (scalars == 0 || count != scalars + (tail == PART_ARRAY ? 2u : tail == PART_BLOB))
        return (Abbreviation){0};
    if (tail == PART_ARRAY) {
        parts[scalars] = parts[scalars + 1];
        if (!is_scalar_part(parts[scalars]) || parts[scalars].kind == PART_LITERAL)
            return (Abbreviation){0};
    }
    return (Abbreviation){parts, scalars, tail};
}

static void pass_block(BitReader *reader, BitCursor *cursor)
{
    BitCursor child = {.file = cursor->file};
    child.kind = (uint32_t)read_variable(cursor->file, &cursor->position, 8);
    uint64_t id_width = read_variable(cursor->file, &cursor->position, 4);
    if (id_width < TOP_LEVEL_ID_WIDTH || id_width > WIDEST_PART)
        damaged("a block has a malformed header");
    child.id_width = (uint32_t)id_width;
    child.position = align_up(cursor->position, 32);
    uint64_t words = read_fixed(cursor->file, &child.position, 32);
    child.end = cursor->position = child.position + 32 * words;
    if (child.end > cursor->end)
        ends_early();
    if (child.kind < BLOCK_KIND_COUNT) { /* With no spare capacity, the block's own go to a copy. */
        child.abbreviations = reader->shared[child.kind];
        child.abbreviations.capacity = child.abbreviations.count;
    }
    reader->child = child;
}

Found next_entry(BitReader *reader, BitCursor *cursor)
{
    for (;;) {
        uint64_t position = cursor->position;
        if (UNLIKELY(position >= cursor->end))
            ends_early();
        uint64_t id = read_fixed(cursor->file, &position, cursor->id_width);
        if (LIKELY(id >= ENTRY_PLAIN_RECORD)) {
            reader->record.taken = 0;
            reader->record.blob.length = 0;
            if (id == ENTRY_PLAIN_RECORD) {
                cursor->position = read_plain_record(reader, cursor, position);
            } else {
                id = checked_below(id - ENTRY_FIRST_ABBREVIATED, cursor->abbreviations.count, "an abbreviation");
                cursor->position = read_abbreviated_record(reader, cursor, position, &cursor->abbreviations.items[id]);
            }
            return FOUND_RECORD;
        }
        cursor->position = position;
        if (id == ENTRY_END_BLOCK)
            return FOUND_END;
        if (id == ENTRY_BLOCK) {
            pass_block(reader, cursor);
            return FOUND_BLOCK;
        }
        vec_push(reader->arena, &cursor->abbreviations, read_abbreviation(reader->arena, cursor));
    }
}

bool next_record(BitReader *reader, BitCursor *cursor)
{
    Found found;
    do
        found = next_entry(reader, cursor);
    while (found == FOUND_BLOCK);
    return found == FOUND_RECORD;
}

/* The abbreviations in this block belong to the kind of block that was last named. */
void read_block_info(BitReader *reader, BitCursor cursor)
{
    uint64_t kind = BLOCK_KIND_COUNT;
    for (bool has_more = true; has_more;) {
        cursor.abbreviations = (Abbreviations){0};
        has_more = next_record(reader, &cursor);
        if (kind < BLOCK_KIND_COUNT)
            for_each (abbreviation, &cursor.abbreviations)
                vec_push(reader->arena, &reader->shared[kind], *abbreviation);
        if (has_more && reader->record.code == INFO_SET_BLOCK)
            kind = take_field(&reader->record);
    }
}

Text take_text(Record *record, uint64_t length)
{
    checked_below(length, (uint64_t)fields_left(record) + 1, "the length of a string");
    if (length == 0)
        return TEXT("");
    const uint64_t *fields = record->fields + record->taken;
    char *bytes = (char *)fields;
    for (uint64_t i = 0; i < length; i++)
        bytes[i] = (char)fields[i];
    record->taken += (uint32_t)length;
    return (Text){bytes, length};
}
