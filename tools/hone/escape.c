#include "escape.h"
#include "command.h"
#include <stdlib.h>
#include <string.h>

/* Of the UTF-8 character at `at`, or 0 if there is none. */
static size_t character_size(const unsigned char *at, size_t room)
{
    size_t size = *at < 0x80 ? 1 : *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf5 ? 4 : 0;
    if (size < 2 || size > room)
        return size == 1;
    for (size_t i = 1; i < size; i++)
        if (!continues_character((char)at[i]))
            return 0;
    bool is_overlong = (*at == 0xe0 && at[1] < 0xa0) || (*at == 0xf0 && at[1] < 0x90);
    bool is_outside_unicode = (*at == 0xed && at[1] >= 0xa0) || (*at == 0xf4 && at[1] >= 0x90);
    return is_overlong || is_outside_unicode ? 0 : size;
}

void put_printable(FILE *out, const char *bytes, size_t size)
{
    const unsigned char *at = (const unsigned char *)bytes, *plain = at, *end = at + size;
    while (at < end) {
        if ((*at >= ' ' && *at <= '~') || *at == '\t') {
            at++;
            continue;
        }
        size_t length = character_size(at, (size_t)(end - at));
        if (length > 1 && !(*at == 0xc2 && at[1] < 0xa0)) {
            at += length;
            continue;
        }
        fwrite_unlocked(plain, 1, (size_t)(at - plain), out);
        fprintf(out, "\\x%02x", *at);
        plain = ++at;
    }
    fwrite_unlocked(plain, 1, (size_t)(at - plain), out);
}

json_t *json_text(const char *bytes, size_t size)
{
    static const char replacement[] = "\xef\xbf\xbd";
    json_t *text = json_stringn(size ? bytes : "", size);
    if (text)
        return text;
    char *repaired = resize(NULL, size, strlen(replacement)), *out = repaired;
    for (size_t i = 0, length; i < size; i += length ? length : 1) {
        length = character_size((const unsigned char *)bytes + i, size - i);
        out = length ? mempcpy(out, bytes + i, length) : mempcpy(out, replacement, strlen(replacement));
    }
    text = json_stringn_nocheck(repaired, (size_t)(out - repaired));
    free(repaired);
    return text;
}

static int put_without_tags(const char *bytes, size_t size, void *out)
{
    for (const char *end = bytes + size; bytes < end; bytes++) {
        if (*bytes == '<')
            fputs_unlocked("\\u003c", out);
        else
            putc_unlocked(*bytes, out);
    }
    return 0;
}

void put_script_json(FILE *out, const json_t *value)
{
    json_dump_callback(value, put_without_tags, out, JSON_COMPACT);
}
