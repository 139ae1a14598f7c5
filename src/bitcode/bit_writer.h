/* Writes blocks and records as bits. A record is gathered field by field, and then written. */
#pragma once
#include "bitcode/format.h"
#include "support/buffer.h"

/* A record form of ours: the code, then the fields, and an array's element last. */
typedef struct {
    uint8_t count;
    AbbreviationPart parts[9];
} RecordForm;

#define FIXED(width) {PART_FIXED, width}
#define SMALL {PART_VARIABLE, 6}
#define BLOB {PART_BLOB, 0}
#define LITERAL(value) {PART_LITERAL, value}
#define ARRAY_OF(element) {PART_ARRAY, 0}, element
#define FORM(code, ...)                                                                      \
    {                                                                                        \
        sizeof((AbbreviationPart[]){LITERAL(code), __VA_ARGS__}) / sizeof(AbbreviationPart), \
        {                                                                                    \
            LITERAL(code), __VA_ARGS__                                                       \
        }                                                                                    \
    }

typedef struct {
    Buffer buffer;
    uint64_t pending; /* Fewer than 8 bits that follow the buffer. */
    uint32_t pending_count;
    uint32_t id_width;
    Vec(uint64_t) fields;
} BitWriter;

typedef struct {
    size_t start; /* Of the block's contents. */
    uint32_t outer_id_width;
} OpenBlock;

static inline void add_field(BitWriter *writer, uint64_t field)
{
    vec_push(writer->buffer.arena, &writer->fields, field);
}

void add_text_fields(BitWriter *writer, Text text);

OpenBlock open_block(BitWriter *writer, BlockKind kind, uint32_t id_width);
void close_block(BitWriter *writer, OpenBlock block);
void set_block_size(BitWriter *writer, OpenBlock block, size_t bytes); /* If some of it is in other buffers. */

/* The forms of a block are numbered from 0, in the order of their definition. */
void define_forms(BitWriter *writer, const RecordForm *forms, uint32_t count);

/* These, and emit_in_form below, write the gathered fields. */
void emit_record(BitWriter *writer, uint32_t code);

void emit_with_blob(BitWriter *writer, uint32_t number, Text blob); /* That form is SMALL fields and a BLOB. */

void emit_small_number(BitWriter *writer, uint64_t number); /* In chunks of six bits, outside any record. */
void align_to_word(BitWriter *writer);

/* ---- Bits ---- */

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

static inline __attribute__((always_inline)) bool put_in_form(Tip *tip, const RecordForm *form, const uint64_t *fields,
                                                              uint32_t count)
{
    const AbbreviationPart *parts = form->parts + 1;
    bool has_array = form->count > 2 && form->parts[form->count - 2].kind == PART_ARRAY, fits = true;
    uint32_t scalars = form->count - 1u - 2 * has_array;
    if (has_array ? count < scalars : count != scalars)
        return false;
#pragma GCC unroll 8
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

/* Inlined, a constant form turns into straight code. A record that does not fit the form is written plainly. */
static inline __attribute__((always_inline)) void emit_in_form(BitWriter *writer, const RecordForm *forms,
                                                               uint32_t number)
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
