/* Shuffles of ymm registers. Few instructions move lanes between the halves, and most of those need AVX2. */
#include "target/x86/vector/shuffle.h"

/* The halves of both sources are numbered from 0 to 3. */
static uint32_t half_at(const Shuffle *shuffle, uint32_t place)
{
    return (uint32_t)shuffle->lanes[place] / (shuffle->count / 2u);
}

/* A bit for each half of a source that one half of the result reads. */
static uint32_t halves_read(const Shuffle *shuffle, uint32_t half)
{
    uint32_t lanes = shuffle->count / 2u, read = 0;
    for (uint32_t i = half * lanes; i < (half + 1) * lanes; i++)
        read |= shuffle->lanes[i] < 0 ? 0 : 1u << half_at(shuffle, i);
    return read;
}

/* ---- One half of the result at a time ---- */

typedef struct {
    const Shuffle *shuffle;
    Vector upper[2]; /* Of each source, once extracted. */
} Halves;

static Vector source_half(Simd simd, Halves *halves, uint32_t half)
{
    Vector source = halves->shuffle->sources[half / 2];
    if (half % 2 == 0 || (half == 3 && halves->shuffle->is_second_zero))
        return in_register(simd, source);
    if (!halves->upper[half / 2].reg)
        halves->upper[half / 2] = upper_half(simd, source);
    return halves->upper[half / 2];
}

/* The lanes of one half of the result that come from `read`, which names one or two halves. */
static Vector gather_half(Simd simd, Halves *halves, uint32_t half, uint32_t read)
{
    const Shuffle *shuffle = halves->shuffle;
    uint32_t first = (uint32_t)__builtin_ctz(read), second = floor_log2(read);
    Vector first_source = source_half(simd, halves, first);
    Shuffle narrow = new_shuffle(first_source, source_half(simd, halves, second), shuffle->width, XMM_BYTES);
    narrow.is_float = shuffle->is_float;
    narrow.is_second_zero = shuffle->is_second_zero && second >= 2 && first < 2;
    for (uint32_t i = 0, place = half * narrow.count; i < narrow.count; i++, place++)
        if (shuffle->lanes[place] >= 0 && read >> half_at(shuffle, place) & 1)
            narrow.lanes[i] =
                (int8_t)(shuffle->lanes[place] % narrow.count + (half_at(shuffle, place) == first ? 0 : narrow.count));
    return shuffle_within_halves(at_xmm(simd), narrow);
}

static Vector result_half(Simd simd, Halves *halves, uint32_t half)
{
    const Shuffle *shuffle = halves->shuffle;
    uint32_t read = halves_read(shuffle, half);
    if (__builtin_popcount(read) <= 2)
        return gather_half(simd, halves, half, read ? read : 1);
    Vector first = gather_half(simd, halves, half, read & 3);
    Shuffle blend = new_shuffle(first, gather_half(simd, halves, half, read & 12), shuffle->width, XMM_BYTES);
    for (uint32_t i = 0; i < blend.count; i++)
        blend.lanes[i] = (int8_t)(i + blend.count * source_at(shuffle, half * blend.count + i));
    return shuffle_within_halves(at_xmm(simd), blend);
}

static Vector shuffle_by_halves(Simd simd, const Shuffle *shuffle)
{
    Halves halves = {.shuffle = shuffle};
    Vector low = result_half(simd, &halves, 0);
    return halves_read(shuffle, 1) ? join_halves(simd, low, result_half(simd, &halves, 1)) : low;
}

/* ---- Whole registers ---- */

static Vector move_halves(Simd simd, const Shuffle *shuffle, uint32_t low, uint32_t high)
{
    if (low % 2 == 0 && high % 2 == 0)
        return join_halves(simd, shuffle->sources[low / 2], shuffle->sources[high / 2]);
    if (low / 2 == high / 2 && has(simd, FEATURE_AVX2))
        return unary_by(simd, X86_VPERMQ, shuffle->sources[low / 2],
                        shuffle_byte(low % 2 * 2, low % 2 * 2 + 1, high % 2 * 2, high % 2 * 2 + 1));
    return combine_by(simd, X86_VPERM2F128, shuffle->sources[low / 2], shuffle->sources[high / 2],
                      low % 2 | (2 + high % 2) << 4);
}

static bool stays_within_halves(const Shuffle *shuffle)
{
    return !(halves_read(shuffle, 0) & 10) && !(halves_read(shuffle, 1) & 5);
}

/* Whether both halves do the same. */
static bool match_repeated(const Shuffle *shuffle, Shuffle *each)
{
    *each = *shuffle;
    each->count /= 2;
    memset(each->lanes, ANY_LANE, sizeof each->lanes);
    for (uint32_t i = 0; i < shuffle->count; i++) {
        if (shuffle->lanes[i] < 0)
            continue;
        uint32_t lane = (uint32_t)shuffle->lanes[i] % each->count + source_at(shuffle, i) * each->count;
        if (!allows(each, i % each->count, lane))
            return false;
        each->lanes[i % each->count] = (int8_t)lane;
    }
    return true;
}

static Vector permute_doublewords(Simd simd, const Shuffle *shuffle)
{
    uint8_t indices[YMM_BYTES] = {0};
    for (size_t i = 0; i < 8; i++)
        indices[4 * i] = (uint8_t)max_signed(shuffle->lanes[i], 0);
    return combine(simd, shuffle->is_float ? X86_VPERMPS : X86_VPERMD, from_bytes(simd, indices, YMM_BYTES),
                   shuffle->sources[0]);
}

/* Bytes and words can only be looked up within a half, so those that cross come from a copy with other halves. */
static Vector permute_narrow_lanes(Simd simd, const Shuffle *shuffle)
{
    uint32_t low = halves_read(shuffle, 0), high = halves_read(shuffle, 1), lanes = shuffle->count / 2u;
    bool needs_both = low == 3 || high == 3;
    Shuffle within = *shuffle;
    within.sources[0] = in_register(simd, shuffle->sources[0]);
    within.sources[1] = needs_both ? move_halves(simd, &within, 1, 0) : move_halves(simd, &within, low >> 1, high >> 1);
    for (uint32_t i = 0; i < shuffle->count; i++)
        if (shuffle->lanes[i] >= 0)
            within.lanes[i] = (int8_t)((uint32_t)shuffle->lanes[i] % lanes + i / lanes * lanes +
                                       (needs_both && half_at(shuffle, i) == i / lanes ? 0 : shuffle->count));
    return shuffle_across_halves(simd, within);
}

static Vector permute_across(Simd simd, const Shuffle *shuffle)
{
    uint32_t byte = 0, greatest = 0;
    for (uint32_t i = 0; i < shuffle->count; i++)
        greatest = (uint32_t)max_signed(greatest, shuffle->lanes[i]);
    if (greatest == 0)
        return broadcast(simd, shuffle->sources[0], shuffle->width, shuffle->is_float && shuffle->width >= 4);
    if (shuffle->width < 8)
        return shuffle->width == 4 ? permute_doublewords(simd, shuffle) : permute_narrow_lanes(simd, shuffle);
    for (uint32_t i = 0; i < 4; i++)
        byte |= (uint32_t)max_signed(shuffle->lanes[i], 0) << 2 * i;
    return unary_by(simd, shuffle->is_float ? X86_VPERMPD : X86_VPERMQ, shuffle->sources[0], byte);
}

/* Consecutive lanes of one source and then the other: palignr between each half and the one after it. */
static bool try_splice(Simd simd, const Shuffle *shuffle, Vector *result)
{
    uint32_t place = 0, all = 2u * shuffle->count, lanes = shuffle->count / 2u;
    while (shuffle->lanes[place] < 0)
        place++;
    uint32_t start = ((uint32_t)shuffle->lanes[place] - place) % all, half = start / lanes;
    for (uint32_t i = 0; i < shuffle->count; i++)
        if (!allows(shuffle, i, (start + i) % all))
            return false;
    uint32_t first = half / 2;
    Vector whole = in_register(simd, shuffle->sources[first ^ half % 2]),
           middle = move_halves(simd, shuffle, 2 * first + 1, 2 * !first);
    *result = combine_by(simd, X86_PALIGNR, half % 2 ? whole : middle, half % 2 ? middle : whole,
                         start % lanes * shuffle->width);
    return true;
}

static Vector merge_across(Simd simd, const Shuffle *shuffle)
{
    Vector spliced;
    if (try_splice(simd, shuffle, &spliced))
        return spliced;
    for (uint32_t first = 0; first < 2; first++)
        if (takes_alternate_lanes(shuffle, first))
            return unary_by(simd, shuffle->is_float ? X86_VPERMPD : X86_VPERMQ,
                            pack_alternate_lanes(simd, shuffle, first), shuffle_byte(0, 2, 1, 3));
    if (!((halves_read(shuffle, 0) | halves_read(shuffle, 1)) & 10) || shuffle->width < 4)
        return shuffle_by_halves(simd, shuffle);
    Vector first = shuffle_across_halves(simd, from_one_source(shuffle, 0));
    return blend_in_place(simd, shuffle, first, shuffle_across_halves(simd, from_one_source(shuffle, 1)));
}

static Vector shuffle_whole(Simd simd, const Shuffle *shuffle, uint32_t source_count)
{
    Shuffle each;
    bool is_within = stays_within_halves(shuffle), has_avx2 = has(simd, FEATURE_AVX2);
    if (is_blend(shuffle) && shuffle->width >= 4)
        return blend_in_place(simd, shuffle, shuffle->sources[0], shuffle->sources[1]);
    if (shuffle->width == XMM_BYTES)
        return move_halves(simd, shuffle, (uint32_t)max_signed(shuffle->lanes[0], 0), (uint32_t)shuffle->lanes[1]);
    if (is_within && (has_avx2 || shuffle->width >= 4) && match_repeated(shuffle, &each))
        return shuffle_within_halves(simd, each);
    if (is_blend(shuffle))
        return blend_in_place(simd, shuffle, shuffle->sources[0], shuffle->sources[1]);
    if (!has_avx2)
        return shuffle_by_halves(simd, shuffle);
    if (is_within && shuffle->width < 4) {
        Vector first = look_up_bytes(simd, shuffle, 0);
        return source_count == 1 || shuffle->is_second_zero
                   ? first
                   : combine(simd, X86_POR, first, look_up_bytes(simd, shuffle, 1));
    }
    return source_count == 1 ? permute_across(simd, shuffle) : merge_across(simd, shuffle);
}

Vector shuffle_across_halves(Simd simd, Shuffle shuffle)
{
    uint32_t source_count = normalize_shuffle(&shuffle, XMM_BYTES);
    if (source_count < 2) {
        shuffle.is_second_zero = false;
        if (is_blend(&shuffle))
            return shuffle.sources[0];
    }
    if (!halves_read(&shuffle, 1))
        return shuffle_by_halves(simd, &shuffle);
    return shuffle_whole((Simd){simd.selector, YMM_BYTES}, &shuffle, source_count);
}
