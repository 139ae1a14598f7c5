/* Changes text by whole words and lines, which unlike changed bytes often leave a module that is valid. */
#pragma once
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

enum { LONGEST_PIECE = 256, TRIES = 32 };

typedef struct {
    char *bytes;
    size_t size, capacity;
    unsigned seed;
} Input;

/* A copy of part of the input, and where it was. */
typedef struct {
    size_t start, length;
    char text[LONGEST_PIECE];
} Piece;

/* Words that can stand for each other. */
static const char *const families[] = {
    " 0 1 2 3 7 8 31 32 63 64 65 127 128 255 -1 -2 -128 2147483647 -2147483648 4294967296 9223372036854775807 "
    "-9223372036854775808 undef poison zeroinitializer ",
    " i1 i2 i7 i8 i16 i32 i33 i64 i65 i128 i256 ",
    " half bfloat float double x86_fp80 fp128 ppc_fp128 ",
    " add sub mul udiv sdiv urem srem shl lshr ashr and or xor ",
    " fadd fsub fmul fdiv frem ",
    " eq ne ugt uge ult ule sgt sge slt sle ",
    " true false undef poison ",
    " internal private weak linkonce_odr available_externally ",
};

static size_t random_below(Input *input, size_t limit)
{
    return (size_t)rand_r(&input->seed) % limit;
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("%@!#_.-", character));
}

static bool is_in_line(char character)
{
    return character != '\n';
}

static Piece piece_around(const char *bytes, size_t size, size_t start, bool (*belongs)(char))
{
    while (start > 0 && belongs(bytes[start - 1]))
        start--;
    Piece piece = {start};
    while (start + piece.length < size && piece.length < LONGEST_PIECE - 2 && belongs(bytes[start + piece.length]))
        piece.length++;
    memcpy(piece.text, bytes + start, piece.length);
    return piece;
}

static Piece any_piece(Input *input, bool (*belongs)(char))
{
    return piece_around(input->bytes, input->size, random_below(input, input->size), belongs);
}

static void replace(Input *input, size_t start, size_t length, const Piece *piece)
{
    if (input->size - length + piece->length > input->capacity)
        return;
    memmove(input->bytes + start + piece->length, input->bytes + start + length, input->size - start - length);
    memcpy(input->bytes + start, piece->text, piece->length);
    input->size += piece->length - length;
}

/* One of the word's family, or else a neighbour that starts as it does. */
static Piece similar_word(Input *input, const Piece *word)
{
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        for (const char *at = families[i]; (at = strstr(at + 1, word->text));)
            if (at[-1] == ' ' && at[word->length] == ' ')
                return piece_around(families[i], strlen(families[i]), 1 + random_below(input, strlen(families[i]) - 2),
                                    is_in_word);
    Piece other = *word;
    for (int i = 0; i < TRIES && (other.start == word->start || other.text[0] != word->text[0]); i++) {
        size_t place = word->start + random_below(input, 2 * LONGEST_PIECE) - LONGEST_PIECE;
        other = piece_around(input->bytes, input->size, place % input->size, is_in_word);
    }
    return other;
}

static void change_word(Input *input, bool is_everywhere)
{
    Piece word = any_piece(input, is_in_word);
    if (word.length == 0)
        return;
    Piece other = similar_word(input, &word);
    if (!is_everywhere) {
        replace(input, word.start, word.length, &other);
        return;
    }
    for (size_t end = input->size; end > 0;) {
        Piece found = piece_around(input->bytes, input->size, end - 1, is_in_word);
        if (strcmp(found.text, word.text) == 0)
            replace(input, found.start, found.length, &other);
        end = found.start;
    }
}

static void move_line(Input *input, bool removes, bool inserts)
{
    Piece line = any_piece(input, is_in_line);
    if (removes)
        replace(input, line.start, line.length, &(Piece){0});
    line.text[line.length++] = '\n';
    if (inserts && input->size) {
        size_t place = (line.start + random_below(input, LONGEST_PIECE) - LONGEST_PIECE / 2) % input->size;
        replace(input, piece_around(input->bytes, input->size, place, is_in_line).start, 0, &line);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    Input input = {(char *)bytes, size, capacity, seed};
    switch (size ? random_below(&input, 10) : 0) {
    case 0 ... 1: return LLVMFuzzerMutate(bytes, size, capacity);
    case 2: move_line(&input, true, false); break;
    case 3: move_line(&input, false, true); break;
    case 4: move_line(&input, true, true); break;
    case 5: change_word(&input, true); break;
    default: change_word(&input, false);
    }
    return input.size;
}
