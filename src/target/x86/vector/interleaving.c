/* Restates the shuffles that vectorizers make for interleaved data, so that each register of them is cheap on x86. */
#include "ir/lanes.h"
#include "ir/match.h"
#include "target/x86/vector/idioms.h"

enum { MOST_STRIDE = 8, MOST_INTERLEAVED_LANES = MOST_STRIDE * MAX_LANES, MOST_COMPOSED = 4 };

/* ---- Members that are only put together again ---- */

/* The one vector that all lanes but the constant ones come from, through shuffles that nothing else uses. */
static Value trace_lanes(Finder *finder, Value shuffle, Lane *lanes)
{
    const Function *function = finder->function;
    Value origin = NO_VALUE;
    for (uint32_t i = 0; i < lane_count(function, shuffle); i++) {
        lanes[i] = (Lane){shuffle, i};
        for (uint32_t depth = 0; depth < MOST_COMPOSED && lanes[i].index != SCALAR_LANE; depth++) {
            Value vector = lanes[i].vector;
            bool is_private = opcode_of(function, vector) == OP_SHUFFLEVECTOR && has_one_use(function, vector);
            if ((depth > 0 && !is_private && !is_constant(vector)) || !step_back(function, &lanes[i]))
                break;
        }
        if (lanes[i].index == SCALAR_LANE)
            continue;
        if (origin && origin != lanes[i].vector)
            return NO_VALUE;
        origin = lanes[i].vector;
    }
    return origin;
}

static Value find_composition(Finder *finder, Value shuffle)
{
    Function *function = finder->function;
    if (opcode_of(function, operand(function, shuffle, 0)) != OP_SHUFFLEVECTOR)
        return NO_VALUE;
    Lane lanes[MOST_INTERLEAVED_LANES];
    uint32_t mask[MOST_INTERLEAVED_LANES], count = lane_count(function, shuffle);
    Value origin = trace_lanes(finder, shuffle, lanes), filler = NO_VALUE;
    if (opcode_of(function, origin) != OP_LOAD)
        return NO_VALUE;
    uint32_t length = lane_count(function, origin);
    for (uint32_t i = 0; i < count; i++) {
        mask[i] = lanes[i].index != SCALAR_LANE                ? lanes[i].index
                  : is_poison(finder->module, lanes[i].vector) ? POISON_LANE
                                                               : length + i % length;
        if (mask[i] == POISON_LANE || mask[i] < length)
            continue;
        if (filler && filler != lanes[i].vector)
            return NO_VALUE;
        filler = lanes[i].vector;
    }
    TypeId type = type_of(function, origin);
    return build_shuffle(&finder->builder, origin,
                         filler ? splat_constant(finder->module, type, filler) : poison_constant(finder->module, type),
                         (IdSpan){mask, count});
}

/* ---- Interleaving in ymm registers, whose halves hardly exchange lanes ----
 *
 * Take `stride` registers of interleaved data. If register k is made to hold halves k and k + stride of them, the lower
 * halves hold the first groups and the upper halves the rest, and no lane has to leave its half. */

static uint32_t regrouped_place(uint32_t lane, uint32_t stride, uint32_t per_half)
{
    uint32_t half = lane / per_half % (2 * stride);
    return lane - half * per_half + (half % stride * 2 + half / stride) * per_half;
}

/* Whether lane i + `period` is always lane i plus `step`. */
static bool repeats(IdSpan mask, uint32_t period, uint32_t step)
{
    for (uint32_t i = 0; i + period < mask.count; i++)
        if (mask.items[i] == POISON_LANE || mask.items[i + period] != mask.items[i] + step)
            return false;
    return true;
}

/* A shuffle of a load that all of its members share. `name` tells it from others. */
static Value shared_stage(Finder *finder, Value load, uint32_t name, IdSpan mask)
{
    Value *known = map_slot(finder->compilation->scratch, &finder->stages, key_pair(load, name));
    if (opcode_of(finder->function, *known) != OP_SHUFFLEVECTOR) {
        Builder builder = plain_builder(finder->function, next_inst(finder->function, load));
        *known = build_permutation(&builder, load, mask);
    }
    return *known;
}

static Value deinterleave_within_halves(Finder *finder, Value load, uint32_t *mask, uint32_t stride, uint32_t per_half)
{
    uint32_t length = lane_count(finder->function, load), regrouping[MOST_INTERLEAVED_LANES];
    for (uint32_t i = 0; i < length; i++)
        regrouping[regrouped_place(i, stride, per_half)] = i;
    for (uint32_t i = 0; i < length / stride; i++)
        mask[i] = regrouped_place(mask[i], stride, per_half);
    Value regrouped = shared_stage(finder, load, stride, (IdSpan){regrouping, length});
    return build_permutation(&finder->builder, regrouped, (IdSpan){mask, length / stride});
}

/* Every other byte or word is one pack, and every fourth is two. */
static Value deinterleave_by_packs(Finder *finder, Value load, uint32_t first)
{
    uint32_t half = lane_count(finder->function, load) / 2, mask[MOST_INTERLEAVED_LANES];
    for (uint32_t i = 0; i < half; i++)
        mask[i] = first % 2 + 2 * i;
    return build_lanes(&finder->builder, shared_stage(finder, load, first % 2, (IdSpan){mask, half}), first / 2, 2,
                       half / 2);
}

static Value find_deinterleaving(Finder *finder, Value shuffle, uint32_t *mask, uint32_t per_half)
{
    const Function *function = finder->function;
    Value load = operand(function, shuffle, 0);
    uint32_t count = lane_count(function, shuffle), stride = lane_count(function, load) / count;
    if (opcode_of(function, load) != OP_LOAD || lane_count(function, load) != stride * count || mask[0] >= stride ||
        !repeats((IdSpan){mask, count}, 1, stride))
        return NO_VALUE;
    if (stride == 4 && per_half > 4 && count <= MAX_LANES && 2 * count >= per_half)
        return deinterleave_by_packs(finder, load, mask[0]);
    if (finder->register_bits < 256 || count % (2 * per_half) != 0 || stride < 2u + has_one_use(function, load))
        return NO_VALUE;
    return deinterleave_within_halves(finder, load, mask, stride, per_half);
}

static Value find_interleaving(Finder *finder, Value shuffle, uint32_t *mask, uint32_t per_half)
{
    uint32_t count = lane_count(finder->function, shuffle), stride = 2;
    while (stride <= MOST_STRIDE &&
           (count % (2 * per_half * stride) != 0 || !repeats((IdSpan){mask, count}, stride, 1)))
        stride++;
    if (stride > MOST_STRIDE)
        return NO_VALUE;
    uint32_t within_halves[MOST_INTERLEAVED_LANES];
    for (uint32_t i = 0; i < count; i++) {
        within_halves[regrouped_place(i, stride, per_half)] = mask[i];
        mask[i] = regrouped_place(i, stride, per_half);
    }
    Value mixed = build_shuffle(&finder->builder, operand(finder->function, shuffle, 0),
                                operand(finder->function, shuffle, 1), (IdSpan){within_halves, count});
    return build_permutation(&finder->builder, mixed, (IdSpan){mask, count});
}

Value find_in_shuffle(Finder *finder, Value shuffle)
{
    Module *module = finder->module;
    TypeId type = type_of(finder->function, shuffle), element = scalar_type(module, type);
    uint32_t count = lane_count(finder->function, shuffle), mask[MOST_INTERLEAVED_LANES];
    if (!is_fixed_vector_type(module, type) || count < 4 || !packs_like_array(module, element) ||
        max_unsigned(count, lane_count(finder->function, operand(finder->function, shuffle, 0))) >
            MOST_INTERLEAVED_LANES ||
        is_splat_shuffle(finder->function, shuffle))
        return NO_VALUE;
    Value found = find_composition(finder, shuffle);
    if (found)
        return found;
    uint32_t per_half = XMM_BYTES / (uint32_t)store_size(module, element);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = mask_element(module, operand(finder->function, shuffle, 2), i);
    found = find_deinterleaving(finder, shuffle, mask, per_half);
    return found || finder->register_bits < 256 ? found : find_interleaving(finder, shuffle, mask, per_half);
}
