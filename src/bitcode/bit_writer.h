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

/* These write the gathered fields. A record that does not fit the form is written plainly. */
void emit_record(BitWriter *writer, uint32_t code);
void emit_in_form(BitWriter *writer, const RecordForm *forms, uint32_t number);
void emit_with_blob(BitWriter *writer, uint32_t number, Text blob); /* That form is SMALL fields and a BLOB. */

void emit_small_number(BitWriter *writer, uint64_t number); /* In chunks of six bits, outside any record. */
void align_to_word(BitWriter *writer);
