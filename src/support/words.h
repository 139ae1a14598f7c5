/* Splitting and matching short pieces of text. */
#pragma once
#include "support/base.h"

/* Removes and returns what comes before the first separator, or all that is left. */
static inline Text take_until(Text *list, char separator)
{
    const char *end = list->length ? memchr(list->bytes, separator, list->length) : NULL;
    Text field = {list->bytes, end ? (size_t)(end - list->bytes) : list->length};
    *list = text_after(*list, field.length + (end != NULL));
    return field;
}

/* `words` has single spaces between. */
static inline bool is_one_of(Text word, const char *words)
{
    for (Text rest = text_from(words); rest.length;)
        if (text_equal(word, take_until(&rest, ' ')))
            return true;
    return false;
}

/* False unless the text is all digits, and its number at most `largest`. */
static inline bool parse_decimal(Text text, uint32_t largest, uint32_t *number)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] < '0' || text.bytes[i] > '9')
            return false;
        sum = sum * 10 + (uint64_t)(text.bytes[i] - '0');
        if (sum > largest)
            return false;
    }
    *number = (uint32_t)sum;
    return text.length > 0;
}
