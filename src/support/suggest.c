#include "support/suggest.h"

enum { LONGEST_WORD = 64 };

size_t edit_distance(Text a, Text b)
{
    size_t row[LONGEST_WORD + 1], columns = min_unsigned(b.length, LONGEST_WORD);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < min_unsigned(a.length, LONGEST_WORD); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t substituted = diagonal + (a.bytes[i] != b.bytes[j - 1]);
            diagonal = row[j];
            row[j] = min_unsigned(substituted, min_unsigned(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

void consider_candidate(Suggestion *suggestion, Text candidate)
{
    size_t distance = edit_distance(suggestion->wanted, candidate);
    if (!suggestion->nearest.bytes || distance < suggestion->distance)
        *suggestion = (Suggestion){suggestion->wanted, candidate, distance};
}
