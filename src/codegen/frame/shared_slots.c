/* If two variables are ever live together, one of them was live when the other started. So a forward flow of what may
 * be live, looked at only at the markers, finds every conflict. The number of variables is capped to keep it linear. */
#include "codegen/frame/shared_slots.h"
#include "ir/call.h"
#include "support/map.h"

enum { MOST_VARIABLES = 1024, MOST_SWEEPS = 12 };

typedef struct {
    uint32_t variable;
    bool is_start;
} Marker;

typedef struct {
    const MFunction *machine;
    const Function *function;
    Arena *arena;
    uint32_t words;
    Vec(Marker) markers;
    IdVec blocks, first_markers; /* The IR blocks in reverse post-order, and where the markers of each begin. */
    uint64_t *live_in;           /* A row for each block. */
    uint64_t *conflicts;         /* A row for each variable: those that may be live when it starts. */
    uint64_t *started;
} Lifetimes;

static uint64_t *new_rows(const Lifetimes *lifetimes, uint32_t count)
{
    return arena_zeroed(lifetimes->arena, count, lifetimes->words * sizeof(uint64_t));
}

static uint64_t *row(const Lifetimes *lifetimes, uint64_t *rows, uint32_t index)
{
    return rows + (size_t)index * lifetimes->words;
}

static bool has_bit(const uint64_t *bits, uint32_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

static void set_bit(uint64_t *bits, uint32_t index, bool value)
{
    bits[index / 64] = (bits[index / 64] & ~(UINT64_C(1) << index % 64)) | (uint64_t)value << index % 64;
}

/* Returns whether `to` grew. */
static bool unite(const Lifetimes *lifetimes, uint64_t *to, const uint64_t *from)
{
    uint64_t added = 0;
    for (uint32_t i = 0; i < lifetimes->words; i++) {
        added |= from[i] & ~to[i];
        to[i] |= from[i];
    }
    return added;
}

static void find_markers(Lifetimes *lifetimes, IdSpan objects)
{
    const Function *function = lifetimes->function;
    Map variables = {0};
    for (uint32_t i = 0; i < objects.count; i++)
        map_put(lifetimes->arena, &variables, lifetimes->machine->frame.items[objects.items[i]].alloca, i + 1);
    for_each (id, &lifetimes->machine->order) {
        BlockId block = machine_block(lifetimes->machine, *id)->origin;
        if (!block)
            continue;
        vec_push(lifetimes->arena, &lifetimes->blocks, block);
        vec_push(lifetimes->arena, &lifetimes->first_markers, lifetimes->markers.count);
        for_each_inst (inst, function, block) {
            uint32_t found = is_lifetime_marker(function, inst) ? map_get(&variables, operand(function, inst, 0)) : 0;
            if (found)
                vec_push(lifetimes->arena, &lifetimes->markers,
                         (Marker){found - 1, intrinsic_of(function, inst) == INTRINSIC_LIFETIME_START});
        }
    }
    vec_push(lifetimes->arena, &lifetimes->first_markers, lifetimes->markers.count);
}

/* Returns whether something new reached a block that had been passed already. */
static bool sweep(Lifetimes *lifetimes, const uint32_t *positions, uint64_t *live)
{
    bool is_unfinished = false;
    for (uint32_t i = 0; i < lifetimes->blocks.count; i++) {
        BlockId block = lifetimes->blocks.items[i];
        memcpy(live, row(lifetimes, lifetimes->live_in, block), lifetimes->words * sizeof *live);
        for (uint32_t m = lifetimes->first_markers.items[i]; m < lifetimes->first_markers.items[i + 1]; m++) {
            Marker marker = lifetimes->markers.items[m];
            if (marker.is_start) {
                unite(lifetimes, row(lifetimes, lifetimes->conflicts, marker.variable), live);
                set_bit(lifetimes->started, marker.variable, true);
            }
            set_bit(live, marker.variable, marker.is_start);
        }
        IdSpan successors = successors_of(lifetimes->function, block);
        for_each (next, &successors)
            is_unfinished |= unite(lifetimes, row(lifetimes, lifetimes->live_in, *next), live) && positions[*next] <= i;
    }
    return is_unfinished;
}

static bool find_conflicts(Lifetimes *lifetimes, uint32_t count)
{
    uint32_t *positions = arena_array(lifetimes->arena, lifetimes->function->block_count, sizeof *positions);
    for (uint32_t i = 0; i < lifetimes->blocks.count; i++)
        positions[lifetimes->blocks.items[i]] = i;
    lifetimes->live_in = new_rows(lifetimes, lifetimes->function->block_count);
    lifetimes->conflicts = new_rows(lifetimes, count);
    lifetimes->started = new_rows(lifetimes, 1);
    uint64_t *live = new_rows(lifetimes, 1);
    for (uint32_t sweeps = work_limit(lifetimes->function->module, MOST_SWEEPS); sweeps > 0; sweeps--)
        if (!sweep(lifetimes, positions, live))
            return true;
    return false;
}

static void make_symmetric(const Lifetimes *lifetimes, uint32_t count)
{
    for (uint32_t variable = 0; variable < count; variable++)
        for (uint32_t word = 0; word < lifetimes->words; word++)
            for (uint64_t bits = row(lifetimes, lifetimes->conflicts, variable)[word]; bits; bits &= bits - 1)
                set_bit(row(lifetimes, lifetimes->conflicts, 64 * word + (uint32_t)__builtin_ctzll(bits)), variable,
                        true);
}

void share_frame_slots(const MFunction *machine, IdSpan objects, uint32_t *owners, Arena *scratch)
{
    objects.count = (uint32_t)min_unsigned(objects.count, MOST_VARIABLES);
    if (objects.count < 2 || machine->returns_twice)
        return;
    Lifetimes lifetimes = {machine, machine->source, scratch, .words = (objects.count + 63) / 64};
    find_markers(&lifetimes, objects);
    if (!lifetimes.markers.count || !find_conflicts(&lifetimes, objects.count))
        return;
    make_symmetric(&lifetimes, objects.count);

    /* A leader's row gathers the conflicts of all that join it. */
    IdVec leaders = {0};
    for (uint32_t variable = 0; variable < objects.count; variable++) {
        if (!has_bit(lifetimes.started, variable))
            continue;
        uint32_t i = 0;
        while (i < leaders.count && has_bit(row(&lifetimes, lifetimes.conflicts, leaders.items[i]), variable))
            i++;
        if (i == leaders.count) {
            vec_push(scratch, &leaders, variable);
            continue;
        }
        unite(&lifetimes, row(&lifetimes, lifetimes.conflicts, leaders.items[i]),
              row(&lifetimes, lifetimes.conflicts, variable));
        owners[objects.items[variable]] = objects.items[leaders.items[i]];
    }
}
