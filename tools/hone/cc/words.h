/* Command lines as lists of words. All of it lasts until exit. */
#pragma once
#include "../command.h"
#include <string.h>

typedef struct {
    const char **items; /* With NULL after the last. */
    size_t count, capacity;
} Words;

void add_word(Words *words, const char *word);
void add_words(Words *words, const char *const *more, size_t count);
#define ADD_WORDS(words, ...) \
    add_words(words, (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

#define FORMAT_WORD(...) ((const char *)keep_until_exit(formatted(__VA_ARGS__)))

/* `patterns` has spaces between. One that ends in `*` matches any word that starts so. */
bool matches(const char *word, const char *patterns);

/* The last word that matches, or NULL. */
const char *last_match(const Words *words, const char *patterns);

/* What follows the prefix in the last word that has it, or NULL. */
const char *joined_value(const Words *words, const char *prefix);

/* The place of the word after the last `option`, or NULL. */
const char **option_value(const Words *words, const char *option);

/* What follows the prefix, or NULL if the word does not start with it. */
const char *after_prefix(const char *word, const char *prefix);

/* The last dot of the file's name and what follows it, or else the path's end. */
const char *extension_of(const char *path);

/* Splits at white space, with the quotes and backslashes of a response file. With `only_line` it stops after the first
 * newline that is not quoted. Moves `text` past what it took. */
Words split_words(const char **text, bool only_line);

/* Writes a word so that split_words reads it back. */
void put_word(FILE *out, const char *word);

/* Replaces each @FILE that can be read by the words in it. */
Words expand_response_files(const Words *words);

/* The bytes, with a NUL after them. */
char *copy_as_string(const char *bytes, size_t size);
