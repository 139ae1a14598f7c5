/* With a carrier for each phi, the values of all pending targets are live at once. Phis share one when they have a
 * value in common, which mostly means that they stand for one variable of the source. */
#include "opt/gpu/carriers.h"
#include "support/map.h"

/* A shared carrier is divergent even if some of its phis are uniform, so sharing pays only when registers run short. */
enum { FEWEST_PHIS_TO_SHARE = 64, MOST_TRIED = 8 };

typedef struct {
    const Function *function;
    Arena *arena;
    Carriers carriers;
    Map number_of; /* By value: the index + 1 of a carrier that has held it. */
    Map held;      /* By that number and a block: the carrier's value at the end of the block. */
} Sharing;

static bool can_share(const Sharing *sharing, uint32_t number, Value phi)
{
    const Function *function = sharing->function;
    if (block_of(function, vec_last(&sharing->carriers.items[number - 1])) == block_of(function, phi))
        return false;
    IdSpan blocks = phi_blocks(function, phi);
    for (uint32_t i = 0; i < blocks.count; i++) {
        Value held = map_get(&sharing->held, key_pair(number, blocks.items[i]));
        if (held && held != operand(function, phi, i))
            return false;
    }
    return true;
}

/* 0 if none suits. */
static uint32_t find_carrier(const Sharing *sharing, Value phi)
{
    IdSpan values = operands_of(sharing->function, phi);
    for (uint32_t i = 0, tried = 0; i < values.count && tried < MOST_TRIED; i++) {
        uint32_t number = map_get(&sharing->number_of, values.items[i]);
        if (number && can_share(sharing, number, phi))
            return number;
        tried += number != 0;
    }
    return 0;
}

static void note_values(Sharing *sharing, uint32_t number, Value phi)
{
    map_put(sharing->arena, &sharing->number_of, phi, number);
    IdSpan blocks = phi_blocks(sharing->function, phi);
    for (uint32_t i = 0; i < blocks.count; i++) {
        Value value = operand(sharing->function, phi, i);
        map_put(sharing->arena, &sharing->held, key_pair(number, blocks.items[i]), value);
        if (is_local(value))
            map_put(sharing->arena, &sharing->number_of, value, number);
    }
}

Carriers assign_carriers(const Function *function, Arena *arena, IdSpan phis)
{
    Sharing sharing = {.function = function, .arena = arena};
    for_each (phi, &phis) {
        uint32_t number = find_carrier(&sharing, *phi);
        if (!number) {
            vec_push(arena, &sharing.carriers, (IdVec){0});
            number = sharing.carriers.count;
        }
        vec_push(arena, &sharing.carriers.items[number - 1], *phi);
        if (phis.count >= FEWEST_PHIS_TO_SHARE)
            note_values(&sharing, number, *phi);
    }
    return sharing.carriers;
}
