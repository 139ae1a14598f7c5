/* Permutes words and bytes with SSE2, which can move doublewords freely, words only within a half, and bytes not at
 * all. */
#include "target/x86/vector/shuffle.h"

static Vector permute_lanes(Simd simd, Vector source, uint32_t width, const int8_t *lanes)
{
    Shuffle shuffle = new_shuffle(source, source, width, XMM_BYTES);
    memcpy(shuffle.lanes, lanes, shuffle.count);
    return shuffle_within_halves(simd, shuffle);
}

/* ---- Words ---- */

/* No word leaves its half. */
static Vector permute_each_half(Simd simd, Vector source, const int8_t *words)
{
    for (uint32_t half = 0; half < 2; half++) {
        uint32_t byte = 0;
        for (uint32_t i = 0; i < 4; i++)
            byte |= (words[4 * half + i] < 0 ? i : (uint32_t)words[4 * half + i] % 4) << 2 * i;
        if (byte != shuffle_byte(0, 1, 2, 3))
            source = unary_by(simd, half ? X86_PSHUFHW : X86_PSHUFLW, source, byte);
    }
    return source;
}

static bool agrees(int8_t held, int8_t wanted)
{
    return held < 0 || wanted < 0 || held == wanted;
}

/* Makes the pairs of words that the result needs, at most two in each half, and then moves them as doublewords. */
static bool try_pairs_first(Simd simd, const Shuffle *shuffle, Vector *result)
{
    int8_t words[8], pairs[4];
    memset(words, ANY_LANE, sizeof words);
    for (size_t i = 0; i < 4; i++) {
        int8_t low = shuffle->lanes[2 * i], high = shuffle->lanes[2 * i + 1];
        pairs[i] = ANY_LANE;
        if (low < 0 && high < 0)
            continue;
        size_t half = (size_t)max_signed(low, high) / 4, pair = 2 * half;
        while (pair < 2 * half + 2 && !(agrees(words[2 * pair], low) && agrees(words[2 * pair + 1], high)))
            pair++;
        if (pair == 2 * half + 2 || (low >= 0 && high >= 0 && low / 4 != high / 4))
            return false;
        words[2 * pair] = (int8_t)max_signed(words[2 * pair], low);
        words[2 * pair + 1] = (int8_t)max_signed(words[2 * pair + 1], high);
        pairs[i] = (int8_t)pair;
    }
    *result = permute_lanes(simd, permute_each_half(simd, shuffle->sources[0], words), 4, pairs);
    return true;
}

/* Brings each half the two doublewords that hold its words, and then puts those in order. */
static bool try_doublewords_first(Simd simd, const Shuffle *shuffle, Vector *result)
{
    int8_t doublewords[] = {ANY_LANE, ANY_LANE, ANY_LANE, ANY_LANE}, words[8];
    for (uint32_t i = 0; i < 8; i++) {
        words[i] = shuffle->lanes[i];
        if (words[i] < 0)
            continue;
        int8_t wanted = (int8_t)(words[i] / 2);
        uint32_t place = i / 4 * 2 + (uint32_t)wanted % 2;
        if (doublewords[place ^ 1] == wanted || !agrees(doublewords[place], wanted))
            place ^= 1;
        if (!agrees(doublewords[place], wanted))
            return false;
        doublewords[place] = wanted;
        words[i] = (int8_t)(2 * place + (uint32_t)words[i] % 2);
    }
    *result = permute_each_half(simd, permute_lanes(simd, shuffle->sources[0], 4, doublewords), words);
    return true;
}

static Vector permute_words(Simd simd, const Shuffle *shuffle)
{
    Vector source = shuffle->sources[0], result;
    Shuffle crossing = new_shuffle(source, source, 2, XMM_BYTES);
    bool crosses = false;
    for (uint32_t i = 0; i < 8; i++) {
        if (shuffle->lanes[i] >= 0)
            crossing.lanes[i] = (int8_t)((uint32_t)shuffle->lanes[i] / 4 == i / 4 ? i : 8 + i);
        crosses |= source_at(&crossing, i);
    }
    if (!crosses)
        return permute_each_half(simd, source, shuffle->lanes);
    if (try_pairs_first(simd, shuffle, &result) || try_doublewords_first(simd, shuffle, &result))
        return result;
    source = in_register(simd, source);
    Vector swapped = unary_by(simd, X86_PSHUFD, source, shuffle_byte(2, 3, 0, 1));
    Vector staying = permute_each_half(simd, source, shuffle->lanes);
    return blend_in_place(simd, &crossing, staying, permute_each_half(simd, swapped, shuffle->lanes));
}

/* ---- Bytes ---- */

/* Gives each of eight bytes a word of its own, and shuffles those. `filler` is what their upper bytes get. */
static Vector shuffle_as_words(Simd simd, Vector source, Vector filler, Vector unpacked[2], const int8_t *bytes)
{
    for (uint32_t i = 0; i < 8; i++)
        if (bytes[i] >= 0 && !unpacked[bytes[i] / 8].reg)
            unpacked[bytes[i] / 8] = combine(simd, bytes[i] < 8 ? X86_PUNPCKLBW : X86_PUNPCKHBW, source, filler);
    Shuffle words = new_shuffle(unpacked[0], unpacked[1], 2, XMM_BYTES);
    memcpy(words.lanes, bytes, 8);
    return normalize_shuffle(&words, 2) ? shuffle_within_halves(simd, words) : source;
}

/* Whether the two bytes of every word of the result differ in these bits of their indices alone. */
static bool match_byte_pairs(const Shuffle *shuffle, int difference, int8_t *first_bytes)
{
    for (size_t i = 0; i < 8; i++) {
        int8_t low = shuffle->lanes[2 * i], high = shuffle->lanes[2 * i + 1];
        first_bytes[i] = (int8_t)(low >= 0 || high < 0 ? low : high ^ difference);
        if (low >= 0 && high >= 0 && high != (low ^ difference))
            return false;
    }
    return true;
}

static bool try_swapped_bytes(Simd simd, const Shuffle *shuffle, Vector source, Vector *result)
{
    int8_t words[8];
    if (!match_byte_pairs(shuffle, 1, words))
        return false;
    for (uint32_t i = 0; i < 8; i++) {
        if (words[i] >= 0 && words[i] % 2 == 0)
            return false;
        words[i] = (int8_t)(words[i] < 0 ? ANY_LANE : words[i] / 2);
    }
    source = permute_lanes(simd, source, 2, words);
    Vector upper = shift_by(simd, X86_PSRLW, source, 8);
    *result = combine(simd, X86_POR, shift_by(simd, X86_PSLLW, source, 8), upper);
    return true;
}

static Vector permute_bytes(Simd simd, const Shuffle *shuffle)
{
    Vector source = in_register(simd, shuffle->sources[0]), unpacked[2] = {{0}}, result;
    int8_t doubled[8];
    if (match_byte_pairs(shuffle, 0, doubled))
        return shuffle_as_words(simd, source, source, unpacked, doubled);
    if (try_swapped_bytes(simd, shuffle, source, &result))
        return result;
    Vector low = shuffle_as_words(simd, source, zeros(simd), unpacked, shuffle->lanes);
    return combine(simd, X86_PACKUSWB, low, shuffle_as_words(simd, source, zeros(simd), unpacked, shuffle->lanes + 8));
}

Vector permute_without_pshufb(Simd simd, const Shuffle *shuffle)
{
    for (uint32_t first = 0; first < 2; first++)
        if (takes_alternate_lanes(shuffle, first) && (shuffle->width == 1 || first == 1))
            return pack_alternate_lanes(simd, shuffle, first);
    return shuffle->width == 2 ? permute_words(simd, shuffle) : permute_bytes(simd, shuffle);
}
