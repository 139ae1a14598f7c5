/* The parts of the bitcode writer. */
#pragma once
#include "bitcode/bit_writer.h"
#include "bitcode/numbering.h"

enum { MODULE_ID_WIDTH = 3, USUAL_ID_WIDTH = 4 };

typedef struct {
    BitWriter bits;
    const Numbering *numbering;
    Module *module;
    Arena *scratch;
} Encoder;

static inline void add_type(Encoder *encoder, TypeId type)
{
    add_field(&encoder->bits, number_in(&encoder->numbering->types, type));
}

static inline void add_constant(Encoder *encoder, Value constant)
{
    add_field(&encoder->bits, constant_number(encoder->numbering, constant));
}

static inline void add_typed_constant(Encoder *encoder, Value constant)
{
    add_type(encoder, constant_at(encoder->module, constant)->type);
    add_constant(encoder, constant);
}

static inline void add_string(Encoder *encoder, StringId string)
{
    add_text_fields(&encoder->bits, string_text(encoder->module, string));
}

static inline void add_fields(Encoder *encoder, const uint64_t *fields, size_t count)
{
    BitWriter *bits = &encoder->bits;
    vec_reserve(bits->buffer.arena, &bits->fields, bits->fields.count + count);
    copy_bytes(bits->fields.items + bits->fields.count, fields, count * sizeof *fields);
    bits->fields.count += (uint32_t)count;
}

#define ADD_FIELDS(encoder, ...) \
    add_fields(encoder, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

void encode_types(Encoder *encoder);
void encode_attributes(Encoder *encoder);

void encode_constants(Encoder *encoder);
uint32_t add_integer_words(Encoder *encoder, Value integer); /* Returns how many. */

void encode_metadata(Encoder *encoder);
void add_attachments(Encoder *encoder, AttachmentsId list);

void encode_block_info(Encoder *encoder); /* The forms that all bodies share. */
void encode_body(Encoder *encoder, const Function *function);
