/* Text from the input may hold any bytes. These keep it mere text on a terminal, in JSON and in a page. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static inline bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Some editors start UTF-8 with one. 0 if there is none. */
static inline size_t byte_order_mark_size(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* Control characters but the tab, and bytes that are not UTF-8, are written as \xNN. */
void put_printable(FILE *out, const char *bytes, size_t size);

/* Each byte that is not UTF-8 becomes U+FFFD. */
json_t *json_text(const char *bytes, size_t size);

/* With no `<`, so that it can stand in a script element. */
void put_script_json(FILE *out, const json_t *value);
