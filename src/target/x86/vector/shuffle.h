/* Shuffles. Each is first restated with the widest lanes that it allows, and then tried against the machine's
 * instructions, the cheapest first. The last resort always works: move each source's lanes into place, and blend. */
#pragma once
#include "target/x86/vector/simd.h"

enum { ANY_LANE = -1 };

typedef struct {
    Vector sources[2];
    uint8_t width; /* Of a lane, in bytes. */
    uint8_t count; /* In the result and in each source. */
    bool is_float;
    bool is_second_zero;
    int8_t lanes[YMM_BYTES]; /* From `count` up they are the second source's. */
} Shuffle;

/* With every lane undefined. */
static inline Shuffle new_shuffle(Vector first, Vector second, uint32_t width, uint32_t bytes)
{
    Shuffle shuffle = {{first, second}, (uint8_t)width, (uint8_t)(bytes / width), false, false, {0}};
    memset(shuffle.lanes, ANY_LANE, sizeof shuffle.lanes);
    return shuffle;
}

/* The immediate that picks four lanes. */
static inline uint32_t shuffle_byte(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return a | b << 2 | c << 4 | d << 6;
}

static inline bool is_same_vector(Vector a, Vector b)
{
    return a.reg && b.reg ? a.reg == b.reg : a.value && a.value == b.value;
}

/* 0 or 1, for a lane that is defined. */
static inline uint32_t source_at(const Shuffle *shuffle, uint32_t place)
{
    return shuffle->lanes[place] >= shuffle->count;
}

static inline bool allows(const Shuffle *shuffle, uint32_t place, uint32_t lane)
{
    return shuffle->lanes[place] < 0 || shuffle->lanes[place] == (int)lane ||
           (shuffle->is_second_zero && source_at(shuffle, place) && lane >= shuffle->count);
}

/* Widens the lanes, to at most `widest` bytes. Returns how many sources are used; a single one becomes the first. */
uint32_t normalize_shuffle(Shuffle *shuffle, uint32_t widest);

/* Only the lanes of one source, each in the place where it is wanted. */
Shuffle from_one_source(const Shuffle *shuffle, uint32_t source);

/* Every lane stays in its place. */
bool is_blend(const Shuffle *shuffle);

/* Lanes `first`, `first + 2` and so on of both sources. */
bool takes_alternate_lanes(const Shuffle *shuffle, uint32_t first);

/* Takes each lane from the source that the shuffle names, but from the same place. It may describe 16 or 32 bytes. */
Vector blend_in_place(Simd simd, const Shuffle *shuffle, Vector first, Vector second);

/* pshufb of one source, with zeros for the lanes of the other. No lane may leave its 16 bytes. */
Vector look_up_bytes(Simd simd, const Shuffle *shuffle, uint32_t source);

Vector pack_alternate_lanes(Simd simd, const Shuffle *shuffle, uint32_t first);
Vector broadcast(Simd simd, Vector source, uint32_t width, bool is_float);

/* A shuffle of 16 bytes. In ymm it is done to both halves, and without AVX2 needs lanes of at least 4 bytes. */
Vector shuffle_within_halves(Simd simd, Shuffle shuffle);

/* Of one source with lanes of 1 or 2 bytes, for processors without pshufb. */
Vector permute_without_pshufb(Simd simd, const Shuffle *shuffle);

/* A shuffle of 32 bytes. */
Vector shuffle_across_halves(Simd simd, Shuffle shuffle);
