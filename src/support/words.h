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
