#include "support/buffer.h"
#include "support/failure.h"
#include "support/growth.h"
#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CAPACITY = 64 };

void buffer_grow(Buffer *buffer, size_t extra)
{
    size_t capacity =
        max_unsigned(max_unsigned(grown_size(buffer->capacity, 1), FIRST_CAPACITY), buffer->length + extra + 1);
    char *bytes = arena_alloc(buffer->arena, capacity);
    copy_bytes(bytes, buffer->bytes, buffer->length);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
}

/* Up to eight digits are gathered in a register, lowest byte first, and stored at once. */
void put_unsigned(Buffer *buffer, uint64_t number)
{
    enum { NINE_DIGITS = 100000000 };
    size_t least_length = 1, length = 0;
    if (UNLIKELY(number >= NINE_DIGITS)) {
        put_unsigned(buffer, number / NINE_DIGITS);
        least_length = sizeof(uint64_t);
    }
    uint64_t digits = 0;
    for (uint32_t rest = (uint32_t)(number % NINE_DIGITS); rest != 0 || length < least_length; rest /= 10, length++)
        digits = digits << 8 | ('0' + rest % 10);
    memcpy(buffer_reserve(buffer, sizeof digits), &digits, sizeof digits);
    buffer->length += length;
}

void put_signed(Buffer *buffer, int64_t number)
{
    if (number < 0)
        put_char(buffer, '-');
    put_unsigned(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* A NUL follows what it adds. */
static void put_format_list(Buffer *buffer, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, arguments);
    buffer->length += length;
}

void put_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_format_list(buffer, format, arguments);
    va_end(arguments);
}

Text arena_format(Arena *arena, const char *format, ...)
{
    Buffer buffer = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    put_format_list(&buffer, format, arguments);
    va_end(arguments);
    return (Text){buffer.bytes, buffer.length};
}

void sink_write(Sink sink, Text text)
{
    if (sink.write && text.length != 0 && !sink.write(sink.state, text.bytes, text.length))
        fail(FAILURE_OUTPUT, "cannot write the output");
}

static bool append_to_buffer(void *buffer, const char *bytes, size_t size)
{
    put_text(buffer, (Text){bytes, size});
    return true;
}

Sink buffer_sink(Buffer *buffer)
{
    return (Sink){append_to_buffer, buffer};
}
