/* What the readers' fuzz targets check. Any bytes are read or refused, and what hone writes of a module it must read
 * again and write the same. It must also read what it writes in the other format. */
#pragma once
#include "hone.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes;
    size_t size;
} Output;

static bool write_to_stream(void *stream, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

static hone_status write_output(hone_module *module, hone_format format, Output *output)
{
    FILE *stream = open_memstream(&output->bytes, &output->size);
    hone_status status = hone_write(module, format, write_to_stream, stream);
    fclose(stream);
    return status;
}

static bool rewrite(hone_context *context, const void *bytes, size_t size, hone_format format, Output *output)
{
    hone_module *module;
    bool is_done = hone_read(context, "input", bytes, size, 0, &module) == HONE_OK &&
                   write_output(module, format, output) == HONE_OK;
    hone_module_free(module);
    return is_done;
}

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "the round trip failed: %s\n", message);
    abort();
}

static void check_round_trip(const uint8_t *bytes, size_t size, hone_format format)
{
    hone_context *context = hone_context_new(1);
    Output first = {0}, second = {0}, third = {0}, other = {0}, back = {0};
    if (rewrite(context, bytes, size, format, &first)) {
        /* Distinct ids may stand for equal nodes, which only the second reading merges. */
        bool is_read = rewrite(context, first.bytes, first.size, format, &second) &&
                       rewrite(context, second.bytes, second.size, format, &third);
        require(is_read, hone_error_message(context));
        require(second.size == third.size && memcmp(second.bytes, third.bytes, third.size) == 0, "the output changed");
        is_read = rewrite(context, bytes, size, format == HONE_TEXT ? HONE_BITCODE : HONE_TEXT, &other) &&
                  rewrite(context, other.bytes, other.size, format, &back);
        require(is_read, hone_error_message(context));
    }
    free(first.bytes);
    free(second.bytes);
    free(third.bytes);
    free(other.bytes);
    free(back.bytes);
    hone_context_free(context);
}
