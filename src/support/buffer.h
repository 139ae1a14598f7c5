/* Bytes being written: a growable Buffer in an arena, and a Sink that takes finished ones. */
#pragma once
#include "support/arena.h"

typedef struct {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);

/* Room for `extra` more bytes at the end. The caller adds what it wrote to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra)
{
    if (UNLIKELY(extra >= buffer->capacity - buffer->length))
        buffer_grow(buffer, extra);
    return buffer->bytes + buffer->length;
}

static inline void put_text(Buffer *buffer, Text text)
{
    copy_bytes(buffer_reserve(buffer, text.length), text.bytes, text.length);
    buffer->length += text.length;
}

static inline void put_string(Buffer *buffer, const char *string)
{
    put_text(buffer, text_from(string));
}

static inline void put_char(Buffer *buffer, char character)
{
    *buffer_reserve(buffer, 1) = character;
    buffer->length++;
}

void put_unsigned(Buffer *buffer, uint64_t number);
void put_signed(Buffer *buffer, int64_t number);
void put_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

static inline Text buffer_text(const Buffer *buffer)
{
    return (Text){buffer->length ? buffer->bytes : "", buffer->length};
}

/* Where output goes. Without a `write` it is dropped. */
typedef struct {
    bool (*write)(void *state, const char *bytes, size_t size);
    void *state;
} Sink;

/* Fails with FAILURE_OUTPUT if the sink refuses. */
void sink_write(Sink sink, Text text);

/* A sink that appends to the buffer. */
Sink buffer_sink(Buffer *buffer);
