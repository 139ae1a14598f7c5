/* Lists of integers as short strings, which the page unpacks only when it shows them. The lowest bit of each number is
 * its sign. Its bits come five to a character, lowest first, and the sixth bit of a character says that more follow. */
#pragma once
#include "../command.h"
#include <jansson.h>
#include <stdlib.h>

static inline void pack(FILE *out, int64_t number)
{
    uint64_t bits = number < 0 ? (uint64_t)-number << 1 | 1 : (uint64_t)number << 1;
    do
        putc_unlocked('?' + (int)(bits & 31) + (bits > 31 ? 32 : 0), out);
    while (bits >>= 5);
}

/* Most numbers lie near the one before. */
static inline void pack_change(FILE *out, int64_t number, int64_t *previous)
{
    pack(out, number - *previous);
    *previous = number;
}

static inline json_t *finish_packing(Draft *draft)
{
    finish_draft(draft);
    json_t *string = json_stringn_nocheck(draft->bytes, draft->size);
    free(draft->bytes);
    return string;
}
