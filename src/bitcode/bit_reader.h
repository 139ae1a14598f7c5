/* The container of bitcode: nested blocks of records, which are lists of numbers packed into bits. */
#pragma once
#include "bitcode/format.h"

_Noreturn void damaged(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((cold));

typedef Vec(Abbreviation) Abbreviations;

/* A place in one block. */
typedef struct {
    Text file;
    uint64_t position, end; /* In bits. */
    uint32_t kind, id_width;
    Abbreviations abbreviations;
} BitCursor;

/* The fields of the last record, and how many have been taken. */
typedef struct {
    uint64_t *fields;
    uint32_t code, count, taken, capacity;
    Text blob;
} Record;

/* What one thread needs to read blocks. */
typedef struct {
    Arena *arena;
    Record record;
    BitCursor child;                        /* The block that next_entry last met. */
    Abbreviations shared[BLOCK_KIND_COUNT]; /* What every block of a kind starts with. */
} BitReader;

typedef enum { FOUND_END, FOUND_BLOCK, FOUND_RECORD } Found;

/* Moves past one record, or one whole block. */
Found next_entry(BitReader *reader, BitCursor *cursor);

/* Skips blocks. Returns false at the end. */
bool next_record(BitReader *reader, BitCursor *cursor);

void read_block_info(BitReader *reader, BitCursor cursor);

/* One number in chunks of six bits. */
uint64_t read_small_number(BitCursor *cursor);

static inline uint32_t fields_left(const Record *record)
{
    return record->count - record->taken;
}

static inline uint64_t take_field(Record *record)
{
    if (UNLIKELY(record->taken == record->count))
        damaged("a record with code %u is too short", record->code);
    return record->fields[record->taken++];
}

/* 0 past the end. */
static inline uint64_t take_optional(Record *record)
{
    return record->taken < record->count ? record->fields[record->taken++] : 0;
}

static inline uint64_t checked_below(uint64_t number, uint64_t limit, const char *what)
{
    if (UNLIKELY(number >= limit))
        damaged("%s is out of range (%llu)", what, (unsigned long long)number);
    return number;
}

static inline uint64_t take_below(Record *record, uint64_t limit, const char *what)
{
    return checked_below(take_field(record), limit, what);
}

/* Fields that are bytes. They are packed where they stand, so the text lasts until the next record. */
Text take_text(Record *record, uint64_t length);

static inline Text take_rest_as_text(Record *record)
{
    return take_text(record, fields_left(record));
}
