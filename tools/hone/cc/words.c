#include "words.h"
#include "../escape.h"
#include <ctype.h>
#include <unistd.h>

void add_word(Words *words, const char *word)
{
    if (words->count + 1 >= words->capacity) {
        const char **larger = allocate(words->capacity = 2 * words->count + 16, sizeof *larger);
        for (size_t i = 0; i < words->count; i++)
            larger[i] = words->items[i];
        words->items = larger;
    }
    words->items[words->count++] = word;
}

void add_words(Words *words, const char *const *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_word(words, more[i]);
}

bool matches(const char *word, const char *patterns)
{
    for (const char *pattern = patterns; *pattern; pattern += strspn(pattern, " ")) {
        size_t length = strcspn(pattern, " ");
        bool is_prefix = pattern[length - 1] == '*';
        if (strncmp(word, pattern, length - is_prefix) == 0 && (is_prefix || !word[length]))
            return true;
        pattern += length;
    }
    return false;
}

const char *last_match(const Words *words, const char *patterns)
{
    for (size_t i = words->count; i-- > 0;)
        if (matches(words->items[i], patterns))
            return words->items[i];
    return NULL;
}

const char *joined_value(const Words *words, const char *prefix)
{
    const char *option = last_match(words, FORMAT_WORD("%s*", prefix));
    return option ? option + strlen(prefix) : NULL;
}

const char **option_value(const Words *words, const char *option)
{
    for (size_t i = words->count; i-- > 1;)
        if (strcmp(words->items[i - 1], option) == 0)
            return &words->items[i];
    return NULL;
}

const char *after_prefix(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

const char *extension_of(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : path + strlen(path);
}

char *copy_as_string(const char *bytes, size_t size)
{
    return memcpy(allocate(size, 1), bytes, size);
}

static const char *take_word(const char **text)
{
    Draft word;
    start_draft(&word);
    const char *at = *text;
    for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1])
            fputc(*++at, word.stream);
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
        else
            fputc(*at, word.stream);
    }
    *text = at;
    finish_draft(&word);
    return keep_until_exit(word.bytes);
}

Words split_words(const char **text, bool only_line)
{
    Words words = {0};
    while (**text) {
        if (!isspace((unsigned char)**text))
            add_word(&words, take_word(text));
        else if (*(*text)++ == '\n' && only_line)
            break;
    }
    return words;
}

void put_word(FILE *out, const char *word)
{
    if (*word && !strpbrk(word, " \t\n\v\f\r\"'\\")) {
        fputs(word, out);
        return;
    }
    fputc('"', out);
    for (; *word; word++)
        fprintf(out, *word == '"' || *word == '\\' ? "\\%c" : "%c", *word);
    fputc('"', out);
}

static void add_expanded(Words *expanded, const Words *words, unsigned depth)
{
    enum { DEEPEST_NESTING = 32 };
    for (size_t i = 0; i < words->count; i++) {
        const char *path = after_prefix(words->items[i], "@");
        if (!path || access(path, R_OK) != 0) {
            add_word(expanded, words->items[i]);
            continue;
        }
        if (depth == DEEPEST_NESTING)
            die("the response file '%s' is nested more than %d deep", path, DEEPEST_NESTING);
        Input file = read_input(path);
        const char *text = copy_as_string(file.bytes, file.size);
        text += byte_order_mark_size(text, file.size);
        Words inner = split_words(&text, false);
        add_expanded(expanded, &inner, depth + 1);
    }
}

Words expand_response_files(const Words *words)
{
    Words expanded = {0};
    add_expanded(&expanded, words, 0);
    return expanded;
}
