/* What the readers' fuzz targets check. Any bytes are read or refused, and what hone writes of a module it must read
 * again and write the same. */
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

static hone_status rewrite(hone_context *context, const void *bytes, size_t size, hone_format format, Output *output)
{
    hone_module *module;
    hone_status status = hone_read(context, "input", bytes, size, 0, &module);
    if (status != HONE_OK)
        return status;
    FILE *stream = open_memstream(&output->bytes, &output->size);
    status = hone_write(module, format, write_to_stream, stream);
    fclose(stream);
    hone_module_free(module);
    return status;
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
    Output first = {0}, second = {0}, third = {0};
    if (rewrite(context, bytes, size, format, &first) == HONE_OK) {
        /* Distinct ids may stand for equal nodes, which only the second reading merges. */
        bool is_read = rewrite(context, first.bytes, first.size, format, &second) == HONE_OK &&
                       rewrite(context, second.bytes, second.size, format, &third) == HONE_OK;
        require(is_read, hone_error_message(context));
        require(second.size == third.size && memcmp(second.bytes, third.bytes, third.size) == 0, "the output changed");
    }
    free(first.bytes);
    free(second.bytes);
    free(third.bytes);
    hone_context_free(context);
}
