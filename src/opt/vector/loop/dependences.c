/* Finds how many iterations can run side by side, and which streams must be compared before the loop.
 *
 * If the vector loop makes access X before access Y, then X of iteration i + k overtakes Y of iteration i, for each k
 * below the number of lanes. That must not happen where the two overlap and one is a store. In one stream the distance
 * is known now; between two streams with one step it is a single subtraction; all others must lie wholly apart. */
#include "opt/vector/loop/plan.h"

enum { MAX_CHECKS = 12, MAX_REQUESTED_CHECKS = 128, STORE_BUFFER_ITERATIONS = 32 };

static uint32_t place_of(const MemoryAccess *access)
{
    if (access->last_store)
        return access->last_store->node->position;
    return (access->group ? access->group->leader : access->node)->position;
}

/* Scheduling and groups may have turned two accesses of the same iteration around. */
static int64_t least_overtaking(const MemoryAccess *first, const MemoryAccess *second)
{
    return first->node < second->node;
}

static bool overlaps_at(const MemoryAccess *first, const MemoryAccess *second, int64_t iterations_ahead)
{
    int64_t start = first->offset + first->stream->step * iterations_ahead;
    return start < second->offset + second->size && second->offset < start + first->size;
}

static void limit_lanes(Plan *plan, uint64_t lanes)
{
    plan->safe_lanes = lanes ? (uint32_t)min_unsigned(plan->safe_lanes, UINT64_C(1) << floor_log2(lanes)) : 0;
}

/* A load that straddles two recent vector stores waits until both have reached the cache. */
static void avoid_stalls(Plan *plan, const MemoryAccess *store, const MemoryAccess *load)
{
    int64_t iterations = (store->offset - load->offset) / store->stream->step;
    if (!plan->forced_lanes && store->pattern == ACCESS_CONSECUTIVE && iterations > 0 &&
        iterations < STORE_BUFFER_ITERATIONS)
        limit_lanes(plan, (uint64_t)(iterations & -iterations));
}

static void check_within_stream(Plan *plan, const MemoryAccess *first, const MemoryAccess *second)
{
    if (first->stream->step == 0) {
        if (overlaps_at(first, second, 0))
            limit_lanes(plan, 0);
        return;
    }
    if (place_of(second) < place_of(first))
        SWAP(first, second);
    for (int64_t ahead = least_overtaking(first, second); ahead < plan->safe_lanes; ahead++)
        if (overlaps_at(first, second, ahead))
            limit_lanes(plan, (uint64_t)ahead);
    if (first->is_store != second->is_store)
        avoid_stalls(plan, first->is_store ? first : second, first->is_store ? second : first);
}

static bool can_compare(const Plan *plan, const Stream *first, const Stream *second)
{
    if (!first || !second || first->start->pointer != second->start->pointer)
        return false;
    const PointerLayout *layout = layout_of_pointer(plan->module, first->start->pointer);
    return !layout->is_non_integral && layout->bits == 64 && layout->index_bits == 64;
}

static bool is_checked(const Plan *plan, const Stream *first, const Stream *second)
{
    for_each (check, &plan->checks)
        if ((check->first == first && check->second == second) || (check->first == second && check->second == first))
            return true;
    return false;
}

static bool moves_in_step(const OverlapCheck *check)
{
    return check->first->step == check->second->step && check->first->step != 0;
}

static MemoryLocation reach_of(const Plan *plan, const MemoryAccess *access)
{
    MemoryLocation location = accessed_location(plan->function, access->node->inst);
    location.size = SIZE_WHOLE_OBJECT;
    return location;
}

static bool check_pair(Plan *plan, const MemoryAccess *first, const MemoryAccess *second)
{
    if (first->stream && first->stream == second->stream) {
        if (place_of(first) != place_of(second))
            check_within_stream(plan, first, second);
        return plan->safe_lanes >= 2 || refuse(plan, "an iteration uses memory that a nearby one writes");
    }
    if (is_checked(plan, first->stream, second->stream) ||
        !may_alias(plan->aliases, reach_of(plan, first), reach_of(plan, second)))
        return true;
    if (!can_compare(plan, first->stream, second->stream))
        return refuse(plan, "accesses may overlap, and their bounds are unknown");
    if (plan->checks.count >= (plan->is_requested ? MAX_REQUESTED_CHECKS : MAX_CHECKS))
        return refuse(plan, "too many pointers would have to be compared");
    vec_push(plan->arena, &plan->checks, (OverlapCheck){first->stream, second->stream});
    return true;
}

bool check_dependences(Plan *plan)
{
    plan->safe_lanes = MAX_LANES;
    plan->checks.count = 0;
    MemoryAccess **accesses = plan->accesses.items;
    for (uint32_t later = 0; later < plan->accesses.count; later++)
        for (uint32_t earlier = 0; earlier < later; earlier++)
            if ((accesses[earlier]->is_store || accesses[later]->is_store) &&
                !check_pair(plan, accesses[earlier], accesses[later]))
                return false;
    for_each (check, &plan->checks)
        if (!moves_in_step(check))
            assume_modest_count(plan);
    return true;
}

/* ---- The test before the loop. Its arithmetic wraps as addresses do. ---- */

typedef struct {
    int64_t low, high; /* Both included. */
} Interval;

/* The values of second's stream's start - first's at which `first` would overtake `second`. */
static Interval overtaking_distances(const MemoryAccess *first, const MemoryAccess *second, uint32_t lanes)
{
    int64_t step = first->stream->step, shift = first->offset - second->offset;
    int64_t near = step * least_overtaking(first, second), far = step * (lanes - 1);
    return (Interval){shift + min_signed(near, far) - second->size + 1,
                      shift + max_signed(near, far) + first->size - 1};
}

static Interval forbidden_distances(const OverlapCheck *check, uint32_t lanes)
{
    Interval hull = {INT64_MAX, INT64_MIN};
    for_each (a, &check->first->accesses) {
        for_each (b, &check->second->accesses) {
            if (!(*a)->is_store && !(*b)->is_store)
                continue;
            bool is_forward = place_of(*a) < place_of(*b);
            Interval own = is_forward ? overtaking_distances(*a, *b, lanes) : overtaking_distances(*b, *a, lanes);
            hull.low = min_signed(hull.low, is_forward ? own.low : -own.high);
            hull.high = max_signed(hull.high, is_forward ? own.high : -own.low);
        }
    }
    return hull;
}

static Value number(const Builder *builder, int64_t value)
{
    return signed_constant(builder->function->module, I64_TYPE, value);
}

/* A pointer that no iteration uses may be poison. */
static Value start_address(Builder *builder, const Stream *stream)
{
    Value address = build_cast(builder, OP_PTRTOINT, stream->start_value, I64_TYPE);
    return stream->is_always_accessed ? address : build_freeze(builder, address);
}

static Value build_overlap_test(Builder *builder, const OverlapCheck *check, uint32_t lanes, Value backedge_count)
{
    const Stream *first = check->first, *second = check->second;
    Value from = start_address(builder, first);
    Value distance = build_binary(builder, OP_SUB, 0, start_address(builder, second), from);
    if (moves_in_step(check)) {
        Interval forbidden = forbidden_distances(check, lanes);
        Value shifted = build_binary(builder, OP_ADD, 0, distance, number(builder, -forbidden.low));
        return build_compare(builder, ICMP_ULT, shifted, number(builder, forbidden.high - forbidden.low + 1));
    }
    /* The forbidden distances of one iteration, widened by as far as the streams move towards each other. */
    int64_t low = first->low - second->high + 1, high = first->high - second->low - 1;
    int64_t down = max_signed(second->step, 0) - min_signed(first->step, 0);
    int64_t up = max_signed(first->step, 0) - min_signed(second->step, 0);
    Value shifted = build_binary(builder, OP_ADD, 0, distance,
                                 build_binary(builder, OP_MUL, 0, backedge_count, number(builder, down)));
    shifted = build_binary(builder, OP_ADD, 0, shifted, number(builder, -low));
    Value length = build_binary(builder, OP_MUL, 0, backedge_count, number(builder, down + up));
    length = build_binary(builder, OP_ADD, 0, length, number(builder, high - low + 1));
    return build_compare(builder, ICMP_ULT, shifted, length);
}

Value build_conflict_test(Plan *plan, Builder *builder, Value backedge_count)
{
    Value conflict = FALSE_VALUE;
    for_each (assumption, &plan->assumptions) {
        Value limit = int_constant(plan->module, type_of(plan->function, assumption->expanded), assumption->limit);
        Value fails = build_compare(builder, ICMP_UGT, build_freeze(builder, assumption->expanded), limit);
        conflict = build_binary(builder, OP_OR, 0, fails, conflict);
    }
    for_each (check, &plan->checks)
        conflict = build_binary(builder, OP_OR, 0,
                                build_overlap_test(builder, check, plan->stages[0].lanes, backedge_count), conflict);
    return conflict;
}
