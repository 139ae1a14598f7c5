#include "support/buffer.h"
#include "support/failure.h"
#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CAPACITY = 256, MOST_DIGITS = 20 };

void buffer_grow(Buffer *buffer, size_t extra)
{
    size_t capacity = max_unsigned(max_unsigned(2 * buffer->capacity, FIRST_CAPACITY), buffer->length + extra + 1);
    char *bytes = arena_alloc(buffer->arena, capacity);
    copy_bytes(bytes, buffer->bytes, buffer->length);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
}

void put_unsigned(Buffer *buffer, uint64_t number)
{
    size_t length = 1;
    for (uint64_t power = 10; length < MOST_DIGITS && number >= power; power *= 10)
        length++;
    char *digits = buffer_reserve(buffer, length);
    buffer->length += length;
    for (; length > 0; number /= 10)
        digits[--length] = (char)('0' + number % 10);
}

void put_signed(Buffer *buffer, int64_t number)
{
    if (number < 0)
        put_char(buffer, '-');
    put_unsigned(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void put_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = buffer_reserve(buffer, length + 1);
    va_start(arguments, format);
    vsnprintf(room, length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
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
