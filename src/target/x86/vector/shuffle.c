/* Shuffles within 16 bytes. */
#include "target/x86/vector/shuffle.h"

/* ---- Restating ---- */

static bool widen_lanes(Shuffle *shuffle)
{
    int8_t wider[YMM_BYTES / 2];
    for (uint32_t i = 0; i < shuffle->count; i += 2) {
        int8_t low = shuffle->lanes[i], high = shuffle->lanes[i + 1];
        if ((low >= 0 && low % 2 != 0) || (high >= 0 && high % 2 != 1) || (low >= 0 && high >= 0 && high != low + 1))
            return false;
        wider[i / 2] = (int8_t)(low >= 0 ? low / 2 : high >= 0 ? high / 2 : ANY_LANE);
    }
    shuffle->count /= 2;
    shuffle->width *= 2;
    memcpy(shuffle->lanes, wider, shuffle->count);
    return true;
}

static Shuffle commuted(Shuffle shuffle)
{
    SWAP(shuffle.sources[0], shuffle.sources[1]);
    shuffle.is_second_zero = false;
    for (uint32_t i = 0; i < shuffle.count; i++)
        if (shuffle.lanes[i] >= 0)
            shuffle.lanes[i] = (int8_t)(shuffle.lanes[i] ^ shuffle.count);
    return shuffle;
}

uint32_t normalize_shuffle(Shuffle *shuffle, uint32_t widest)
{
    bool is_one = is_same_vector(shuffle->sources[0], shuffle->sources[1]), is_used[2] = {false, false};
    for (uint32_t i = 0; i < shuffle->count; i++) {
        if (shuffle->lanes[i] < 0)
            continue;
        if (source_at(shuffle, i) && shuffle->is_second_zero)
            shuffle->lanes[i] = (int8_t)(shuffle->count + i);
        else if (is_one)
            shuffle->lanes[i] = (int8_t)(shuffle->lanes[i] % shuffle->count);
        is_used[source_at(shuffle, i)] = true;
    }
    if (is_used[1] && !is_used[0])
        *shuffle = commuted(*shuffle);
    while (shuffle->width < widest && widen_lanes(shuffle))
        continue;
    return is_used[0] + is_used[1];
}

static Shuffle with_narrower_lanes(const Shuffle *shuffle, uint32_t width)
{
    Shuffle narrow = *shuffle;
    uint32_t ratio = shuffle->width / width;
    narrow.width = (uint8_t)width;
    narrow.count = (uint8_t)(shuffle->count * ratio);
    for (uint32_t i = 0; i < narrow.count; i++)
        narrow.lanes[i] =
            (int8_t)(shuffle->lanes[i / ratio] < 0 ? ANY_LANE
                                                   : shuffle->lanes[i / ratio] * (int)ratio + (int)(i % ratio));
    return narrow;
}

Shuffle from_one_source(const Shuffle *shuffle, uint32_t source)
{
    Shuffle single = *shuffle;
    for (uint32_t i = 0; i < shuffle->count; i++)
        if (source_at(shuffle, i) != source)
            single.lanes[i] = ANY_LANE;
    return single;
}

/* ---- Patterns ---- */

bool is_blend(const Shuffle *shuffle)
{
    for (uint32_t i = 0; i < shuffle->count; i++)
        if (shuffle->lanes[i] >= 0 && (uint32_t)shuffle->lanes[i] % shuffle->count != i)
            return false;
    return true;
}

bool takes_alternate_lanes(const Shuffle *shuffle, uint32_t first)
{
    for (uint32_t i = 0; i < shuffle->count; i++)
        if (!allows(shuffle, i, first + 2 * i))
            return false;
    return true;
}

static uint16_t unpack_opcode(Simd simd, const Shuffle *shuffle, uint32_t width, bool is_upper)
{
    if (width < 4 || (!shuffle->is_float && has_integer_forms(simd)))
        return for_width(is_upper ? X86_PUNPCKHBW : X86_PUNPCKLBW, width);
    return for_precision(is_upper ? X86_UNPCKHPS : X86_UNPCKLPS, width);
}

/* `even` and `odd` are the sources of those places. */
static bool try_unpack(Simd simd, const Shuffle *shuffle, uint32_t even, uint32_t odd, Vector *result)
{
    for (uint32_t is_upper = 0; is_upper < 2; is_upper++) {
        uint32_t i = 0;
        while (i < shuffle->count &&
               allows(shuffle, i, (i % 2 ? odd : even) * shuffle->count + is_upper * shuffle->count / 2 + i / 2))
            i++;
        if (i == shuffle->count) {
            Vector first = in_register(simd, shuffle->sources[even]);
            *result = combine(simd, unpack_opcode(simd, shuffle, shuffle->width, is_upper), first,
                              even == odd ? first : shuffle->sources[odd]);
            return true;
        }
    }
    return false;
}

/* Whether each group of lanes moves up by `distance`, or down if that is negative, with zeros coming in. */
static bool is_shift(const Shuffle *shuffle, uint32_t group, int distance)
{
    for (uint32_t i = 0; i < shuffle->count; i++) {
        bool is_kept = i % group - (uint32_t)distance < group;
        if (is_kept ? !allows(shuffle, i, i - (uint32_t)distance)
                    : shuffle->lanes[i] >= 0 && !(shuffle->is_second_zero && source_at(shuffle, i)))
            return false;
    }
    return true;
}

static bool try_shift(Simd simd, const Shuffle *shuffle, Vector *result)
{
    uint32_t place = 0;
    while (shuffle->lanes[place] < 0 || source_at(shuffle, place))
        place++;
    int distance = (int)place - shuffle->lanes[place];
    uint32_t bytes = (uint32_t)(distance < 0 ? -distance : distance) * shuffle->width;
    for (uint32_t size = 2u * shuffle->width; size <= XMM_BYTES && distance != 0 && has_integer_forms(simd);
         size *= 2) {
        if (bytes >= size || !is_shift(shuffle, size / shuffle->width, distance))
            continue;
        *result = size == XMM_BYTES ? shift_by(simd, distance > 0 ? X86_PSLLDQ : X86_PSRLDQ, shuffle->sources[0], bytes)
                                    : shift_by(simd, for_width((distance > 0 ? X86_PSLLW : X86_PSRLW) - 1, size),
                                               shuffle->sources[0], 8 * bytes);
        return true;
    }
    return false;
}

/* The upper lanes of one source, followed by the lower ones of the other or of itself. */
static bool try_rotation(Simd simd, const Shuffle *shuffle, uint32_t low, uint32_t high, Vector *result)
{
    uint32_t count = shuffle->count;
    for (uint32_t distance = 1; distance < count && has_integer_forms(simd); distance++) {
        uint32_t i = 0, bytes = distance * shuffle->width;
        while (i < count && allows(shuffle, i, (i + distance < count ? low : high) * count + (i + distance) % count))
            i++;
        if (i < count)
            continue;
        Vector upper = in_register(simd, shuffle->sources[high]), lower = shuffle->sources[low];
        if (has(simd, FEATURE_SSSE3)) {
            *result = combine_by(simd, X86_PALIGNR, upper, lower, bytes);
        } else {
            lower = shift_by(simd, X86_PSRLDQ, lower, bytes);
            *result = combine(simd, X86_POR, lower, shift_by(simd, X86_PSLLDQ, upper, XMM_BYTES - bytes));
        }
        return true;
    }
    return false;
}

/* ---- Instructions that take any lanes ---- */

static uint32_t four_lanes(const int8_t *lanes)
{
    uint32_t byte = 0;
    for (uint32_t i = 0; i < 4; i++)
        byte |= (lanes[i] < 0 ? i : (uint32_t)lanes[i] % 4) << 2 * i;
    return byte;
}

Vector look_up_bytes(Simd simd, const Shuffle *shuffle, uint32_t source)
{
    enum { GIVES_ZERO = 0x80 };
    Shuffle by_byte = with_narrower_lanes(shuffle, 1);
    uint8_t table[YMM_BYTES];
    for (uint32_t i = 0; i < by_byte.count; i++)
        table[i] = by_byte.lanes[i] >= 0 && source_at(&by_byte, i) == source ? (uint8_t)(by_byte.lanes[i] % XMM_BYTES)
                                                                             : GIVES_ZERO;
    return combine(simd, X86_PSHUFB, shuffle->sources[source], from_bytes(simd, table, by_byte.count));
}

static Vector keep_lanes(Simd simd, const Shuffle *shuffle, Vector vector, uint32_t source)
{
    uint8_t kept[YMM_BYTES];
    uint32_t bytes = (uint32_t)shuffle->count * shuffle->width;
    for (uint32_t i = 0; i < bytes; i++)
        kept[i] = source_at(shuffle, i / shuffle->width) == source ? UINT8_MAX : 0;
    return logic(simd, X86_PAND, shuffle->is_float, vector, from_bytes(simd, kept, bytes));
}

/* A bit for each `width` bytes that come from the second source. */
static uint32_t blend_bits(Simd simd, const Shuffle *shuffle, uint32_t width)
{
    uint32_t bits = 0;
    for (uint32_t i = 0; i < simd.size / width; i++)
        bits |= source_at(shuffle, i * width / shuffle->width % shuffle->count) << i;
    return bits;
}

Vector blend_in_place(Simd simd, const Shuffle *shuffle, Vector first, Vector second)
{
    if (has(simd, FEATURE_SSE41) && shuffle->width >= 4)
        return combine_by(simd, has(simd, FEATURE_AVX2) && !shuffle->is_float ? X86_VPBLENDD : X86_BLENDPS, first,
                          second, blend_bits(simd, shuffle, 4));
    if (shuffle->is_second_zero)
        return keep_lanes(simd, shuffle, first, 0);
    if (has(simd, FEATURE_SSE41) && shuffle->width == 2 && shuffle->count == 8)
        return combine_by(simd, X86_PBLENDW, first, second, blend_bits(simd, shuffle, 2) & UINT8_MAX);
    first = keep_lanes(simd, shuffle, first, 0);
    return logic(simd, X86_POR, shuffle->is_float, first, keep_lanes(simd, shuffle, second, 1));
}

Vector pack_alternate_lanes(Simd simd, const Shuffle *shuffle, uint32_t first)
{
    Vector low = shuffle->sources[0], high = shuffle->sources[1];
    if (shuffle->width >= 4)
        return shuffle->width == 8
                   ? combine(simd, first ? X86_UNPCKHPD : X86_UNPCKLPD, low, high)
                   : combine_by(simd, X86_SHUFPS, low, high, shuffle_byte(first, 2 + first, first, 2 + first));
    if (first == 0)
        return pack_lanes(simd, low, high, 2u * shuffle->width, FITS_NEITHER);
    uint16_t opcode = shuffle->width == 1 ? X86_PSRAW : X86_PSRAD;
    bool is_same = is_same_vector(low, high);
    low = shift_by(simd, opcode, low, 8u * shuffle->width);
    return pack_lanes(simd, low, is_same ? low : shift_by(simd, opcode, high, 8u * shuffle->width), 2u * shuffle->width,
                      FITS_SIGNED);
}

Vector broadcast(Simd simd, Vector source, uint32_t width, bool is_float)
{
    uint16_t opcode = for_width(X86_VPBROADCASTB, width);
    if (is_float || !has(simd, FEATURE_AVX2))
        opcode = width == 4 ? X86_VBROADCASTSS : simd.size == YMM_BYTES ? X86_VBROADCASTSD : X86_MOVDDUP;
    return unary_from(simd, opcode, source, width);
}

/* ---- One source ---- */

static bool is_splat_of_first(const Shuffle *shuffle)
{
    for (uint32_t i = 0; i < shuffle->count; i++)
        if (shuffle->lanes[i] > 0)
            return false;
    return true;
}

/* Whether only the words of one half move, and those within it. */
static bool moves_words_of_half(const Shuffle *shuffle, uint32_t half)
{
    for (uint32_t i = 0; i < 8; i++)
        if (shuffle->lanes[i] >= 0 &&
            (i / 4 == half ? (uint32_t)shuffle->lanes[i] / 4 != half : (uint32_t)shuffle->lanes[i] != i))
            return false;
    return true;
}

static Vector permute(Simd simd, Shuffle *shuffle)
{
    Vector source = shuffle->sources[0], result;
    shuffle->sources[1] = source;
    shuffle->is_second_zero = false;
    if (is_blend(shuffle))
        return source;
    if (simd.size == XMM_BYTES && is_splat_of_first(shuffle) &&
        (has(simd, FEATURE_AVX2) || (shuffle->width == 8 && has(simd, FEATURE_SSE3))))
        return broadcast(simd, source, shuffle->width, shuffle->is_float);
    if (shuffle->width >= 4) {
        bool stays_float = has(simd, FEATURE_AVX) && (shuffle->is_float || !has_integer_forms(simd));
        Shuffle four = with_narrower_lanes(shuffle, 4);
        return unary_by(simd, stays_float ? X86_VPERMILPS : X86_PSHUFD, source, four_lanes(four.lanes));
    }
    for (uint32_t half = 0; half < 2 && shuffle->width == 2; half++)
        if (moves_words_of_half(shuffle, half))
            return unary_by(simd, half ? X86_PSHUFHW : X86_PSHUFLW, source, four_lanes(&shuffle->lanes[half ? 4 : 0]));
    if (try_unpack(simd, shuffle, 0, 0, &result) || try_shift(simd, shuffle, &result) ||
        try_rotation(simd, shuffle, 0, 0, &result))
        return result;
    return has(simd, FEATURE_SSSE3) ? look_up_bytes(simd, shuffle, 0) : permute_without_pshufb(simd, shuffle);
}

/* ---- Two sources of four lanes ---- */

/* The source of both lanes of a half, or -1 if they differ. */
static int source_of_half(const Shuffle *four, uint32_t half)
{
    uint32_t low = 2 * half, high = low + 1;
    if (four->lanes[low] < 0 || four->lanes[high] < 0)
        return (int)(source_at(four, low) | source_at(four, high));
    return source_at(four, low) == source_at(four, high) ? (int)source_at(four, low) : -1;
}

/* The one place that does not hold the first source's own lane, or -1. */
static int only_changed_place(const Shuffle *shuffle)
{
    int changed = -1;
    for (uint32_t i = 0; i < shuffle->count; i++) {
        if (allows(shuffle, i, i))
            continue;
        if (changed >= 0)
            return -1;
        changed = (int)i;
    }
    return changed;
}

static bool try_insertion(Simd simd, const Shuffle *shuffle, Vector *result)
{
    int place = only_changed_place(shuffle);
    if (place < 0 || simd.size != XMM_BYTES)
        return false;
    uint32_t lane = (uint32_t)shuffle->lanes[place] % shuffle->count;
    if (place == 0 && lane == 0) {
        *result =
            combine(simd, shuffle->width == 8 ? X86_MERGESD : X86_MERGESS, shuffle->sources[0], shuffle->sources[1]);
        return true;
    }
    if (shuffle->width != 4 || !has(simd, FEATURE_SSE41))
        return false;
    /* From memory it would read another lane. */
    VReg inserted = new_vector(simd.selector, XMM_BYTES);
    with_immediate((int32_t)(lane << 6 | (uint32_t)place << 4),
                   emit_sized(simd.selector, X86_INSERTPS, XMM_BYTES,
                              OPERANDS(def_operand(inserted), first_source(simd, X86_INSERTPS, shuffle->sources[0]),
                                       use_operand(register_of(simd, shuffle->sources[1])))));
    *result = vector_in(inserted);
    return true;
}

/* shufps takes its lower half from one register and its upper from another. A half that needs both is gathered first.
 */
static Vector merge_four_lanes(Simd simd, Shuffle four)
{
    int sources[] = {source_of_half(&four, 0), source_of_half(&four, 1)};
    if (sources[0] >= 0 && sources[1] >= 0)
        return combine_by(simd, X86_SHUFPS, four.sources[sources[0]], four.sources[sources[1]], four_lanes(four.lanes));
    int8_t gathered[] = {ANY_LANE, ANY_LANE, ANY_LANE, ANY_LANE};
    for (uint32_t i = 0; i < 4; i++) {
        if (sources[i / 2] >= 0)
            continue;
        uint32_t place = 2 * source_at(&four, i) + i / 2;
        gathered[place] = four.lanes[i];
        four.lanes[i] = (int8_t)place;
    }
    Vector mixed = combine_by(simd, X86_SHUFPS, four.sources[0], four.sources[1], four_lanes(gathered));
    return combine_by(simd, X86_SHUFPS, sources[0] < 0 ? mixed : four.sources[sources[0]],
                      sources[1] < 0 ? mixed : four.sources[sources[1]], four_lanes(four.lanes));
}

/* ---- Two sources ---- */

/* If the sources take turns, in runs of `width` bytes, each can be put in order by itself and the two interleaved. */
static bool try_permute_and_unpack(Simd simd, const Shuffle *shuffle, uint32_t width, Vector *result)
{
    uint32_t run = width / shuffle->width;
    Shuffle parts[2];
    for (uint32_t source = 0; source < 2; source++)
        parts[source] = new_shuffle(shuffle->sources[0], shuffle->sources[1], shuffle->width, XMM_BYTES);
    for (uint32_t i = 0; i < shuffle->count; i++) {
        if (shuffle->lanes[i] >= 0 && source_at(shuffle, i) != i / run % 2)
            return false;
        parts[i / run % 2].lanes[i / (2 * run) * run + i % run] = shuffle->lanes[i];
    }
    Vector even = shuffle_within_halves(simd, parts[0]);
    *result = combine(simd, unpack_opcode(simd, shuffle, width, false), even, shuffle_within_halves(simd, parts[1]));
    return true;
}

static Vector merge_narrow_lanes(Simd simd, const Shuffle *shuffle, const Shuffle *reversed)
{
    Vector result;
    if (shuffle->is_second_zero && has(simd, FEATURE_SSSE3))
        return look_up_bytes(simd, shuffle, 0);
    for (uint32_t first = 0; first < 2; first++)
        if (takes_alternate_lanes(shuffle, first))
            return pack_alternate_lanes(simd, shuffle, first);
    if (try_rotation(simd, shuffle, 0, 1, &result) || try_rotation(simd, shuffle, 1, 0, &result))
        return result;
    if (has(simd, FEATURE_SSSE3)) {
        Vector first = look_up_bytes(simd, shuffle, 0);
        return combine(simd, X86_POR, first, look_up_bytes(simd, shuffle, 1));
    }
    for (uint32_t width = 8; width >= shuffle->width && !shuffle->is_second_zero; width /= 2)
        if (try_permute_and_unpack(simd, shuffle, width, &result) ||
            try_permute_and_unpack(simd, reversed, width, &result))
            return result;
    Vector first = shuffle_within_halves(simd, from_one_source(shuffle, 0));
    return blend_in_place(simd, shuffle, first, shuffle_within_halves(simd, from_one_source(shuffle, 1)));
}

static Vector merge(Simd simd, const Shuffle *shuffle)
{
    Vector result;
    if (shuffle->is_second_zero && simd.size == XMM_BYTES && shuffle->width == 8 && shuffle->lanes[0] == 0)
        return unary_from(simd, X86_MOVQ, shuffle->sources[0], 8);
    if (shuffle->is_second_zero && try_shift(simd, shuffle, &result))
        return result;
    if (is_blend(shuffle) && (has(simd, FEATURE_SSE41) || shuffle->width < 4 || shuffle->is_second_zero))
        return blend_in_place(simd, shuffle, shuffle->sources[0], shuffle->sources[1]);
    if (try_unpack(simd, shuffle, 0, 1, &result) || try_unpack(simd, shuffle, 1, 0, &result))
        return result;
    Shuffle reversed = commuted(*shuffle);
    if (shuffle->width < 4)
        return merge_narrow_lanes(simd, shuffle, &reversed);
    if (try_insertion(simd, shuffle, &result) || try_insertion(simd, &reversed, &result))
        return result;
    if (has(simd, FEATURE_SSSE3) && shuffle->width == 4 &&
        (try_rotation(simd, shuffle, 0, 1, &result) || try_rotation(simd, shuffle, 1, 0, &result)))
        return result;
    return merge_four_lanes(simd, with_narrower_lanes(shuffle, 4));
}

Vector shuffle_within_halves(Simd simd, Shuffle shuffle)
{
    return normalize_shuffle(&shuffle, 8) == 2 ? merge(simd, &shuffle) : permute(simd, &shuffle);
}
