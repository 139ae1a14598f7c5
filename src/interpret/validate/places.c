/* The memory that both sides share, and the objects that stand for it in each machine. */
#include "interpret/validate/trial.h"

enum {
    OUTSIDE_PLACE_LIMIT = 48,
    OUTSIDE_PLACE_SIZE = 1 << 20,
    FIRST_OUTSIDE_ADDRESS = FIRST_DYNAMIC_ADDRESS - 2 * OUTSIDE_PLACE_LIMIT * OUTSIDE_PLACE_SIZE,
    /* An optimizer may raise the alignment of a global. */
    LEAST_GLOBAL_ALIGNMENT = 256,
};

static Place *new_place(Trial *trial, Place place)
{
    vec_push(&trial->arena, &trial->places, (Place *)arena_copy(&trial->arena, &place, sizeof place));
    map_put(&trial->arena, &trial->place_indices, place.key, trial->places.count);
    return vec_last(&trial->places);
}

Place *place_of(const Trial *trial, const Object *object)
{
    return object->kind == OBJECT_GLOBAL || object->kind == OBJECT_OUTSIDE ? trial->places.items[object->label] : NULL;
}

static uint32_t first_input_of(const Place *place, uint32_t epoch)
{
    return (uint32_t)hash_mix(place->key, epoch);
}

static void reset_object(Side *side, const Place *place, Object *object)
{
    object->input = first_input_of(place, place->epoch[side->index]);
    if (place->global)
        return;
    const Machine *original = &side->trial->sides[BEFORE].machine;
    object->is_elastic = side->index == BEFORE;
    object->bounds = side->index == AFTER && place->origins[BEFORE]
                         ? original->objects.items[place->origins[BEFORE]]->bounds
                         : (Extent){0, 0};
}

static Origin place_origin(Side *side, Place *place)
{
    Origin *origin = &place->origins[side->index];
    if (*origin)
        return *origin;
    *origin = new_static_object(&side->machine, place->global ? OBJECT_GLOBAL : OBJECT_OUTSIDE, place->addresses,
                                CONTENT_INPUT);
    Object *object = side->machine.objects.items[*origin];
    object->label = map_get(&side->trial->place_indices, place->key) - 1;
    reset_object(side, place, object);
    return *origin;
}

/* ---- Globals ---- */

/* Globals are paired by name. A local one is paired only with one that still looks the same. */
static uint64_t global_key(Side *side, const Global *global, uint64_t size)
{
    const Change *change = side->trial->change;
    Text name = global_name(side->machine.module, global);
    bool is_one_module = change->before.module == change->after.module;
    side->trial->has_unpaired_global |= global->kind == GLOBAL_IFUNC && change->scope == SCOPE_MODULE;
    side->trial->has_unpaired_global |=
        !name.length && !is_one_module && !(has_local_linkage(global) && global->is_constant);
    /* The constants that a running pass has added may still share a name. */
    bool has_own_name = name.length && !(is_one_module && has_local_linkage(global) && global->is_constant);
    uint64_t key = has_own_name ? hash_bytes(name.bytes, name.length, 0)
                                : hash_mix(global->serial, is_one_module ? 0 : side->index);
    return (has_local_linkage(global) ? hash_mix(key, size) : key) | 1;
}

static bool starts_from_initializer(const Side *side, const Global *global)
{
    return global->kind == GLOBAL_VARIABLE && has_definitive_initializer(side->machine.module, global) &&
           (global->is_constant || (has_local_linkage(global) && side->trial->change->scope == SCOPE_MODULE));
}

static Place *global_place(Side *side, const Global *global)
{
    Trial *trial = side->trial;
    uint64_t size = global_size(&side->machine, global), key = global_key(side, global, size);
    uint32_t known = map_get(&trial->place_indices, key);
    if (known)
        return trial->places.items[known - 1];
    Alignment alignment = (Alignment)max_unsigned(global->alignment, alignment_from_bytes(LEAST_GLOBAL_ALIGNMENT));
    uint64_t next = trial->next_address;
    Extent addresses = reserve_addresses(&side->machine, &next, size, alignment);
    if (next > FIRST_OUTSIDE_ADDRESS)
        machine_stop(&side->machine, STOP_UNSUPPORTED, "the globals are too large");
    trial->next_address = next;
    bool is_input = global->kind == GLOBAL_VARIABLE && !global->is_constant && !starts_from_initializer(side, global);
    return new_place(trial, (Place){.global = global,
                                    .name = global_name(side->machine.module, global),
                                    .key = key,
                                    .addresses = addresses,
                                    .is_private = has_local_linkage(global),
                                    .is_input = is_input});
}

Origin place_global(Machine *machine, const Global *global)
{
    Side *side = side_of(machine);
    Origin origin = place_origin(side, global_place(side, global));
    Object *object = machine->objects.items[origin];
    object->global = global;
    object->is_constant = global->is_constant || global->kind == GLOBAL_FUNCTION;
    object->content = starts_from_initializer(side, global) ? CONTENT_INITIALIZER : CONTENT_INPUT;
    return origin;
}

/* A side may reach a global through a pointer before it has met the name. */
static Origin reach_place(Side *side, Place *place)
{
    const Global *global =
        place->global && !place->origins[side->index] ? find_global(side->machine.module, place->name) : NULL;
    if (global)
        global_address(&side->machine, global);
    return place_origin(side, place);
}

Object *place_object(Side *side, Place *place)
{
    Origin origin = reach_place(side, place);
    return side->machine.objects.items[origin];
}

/* ---- Outside memory ---- */

Place *take_outside_place(Trial *trial)
{
    if (trial->outside_count == OUTSIDE_PLACE_LIMIT)
        return NULL;
    if (trial->outside_count == trial->outside.count) {
        uint64_t low = FIRST_OUTSIDE_ADDRESS + 2 * (uint64_t)trial->outside_count * OUTSIDE_PLACE_SIZE;
        vec_push(&trial->arena, &trial->outside,
                 new_place(trial, (Place){.key = low, .addresses = {low, low + OUTSIDE_PLACE_SIZE}, .is_input = true}));
    }
    return trial->outside.items[trial->outside_count++];
}

Place *place_at(const Trial *trial, uint64_t address)
{
    if (address < FIRST_GLOBAL_ADDRESS || address >= FIRST_DYNAMIC_ADDRESS)
        return NULL;
    for_each (place, address < FIRST_OUTSIDE_ADDRESS ? &trial->places : &trial->outside)
        if (address >= (*place)->addresses.low && address <= (*place)->addresses.high)
            return *place;
    return NULL;
}

Origin find_object(Machine *machine, uint64_t address)
{
    Place *place = place_at(side_of(machine)->trial, address);
    return place ? reach_place(side_of(machine), place) : 0;
}

/* ---- Contents ---- */

void reset_places(Side *side)
{
    for_each (entry, &side->trial->places) {
        Place *place = *entry;
        for (SideIndex index = side->index; index < SIDE_COUNT; index++) {
            place->epoch[index] = 0;
            place->changed[index] = (Extent){0, 0};
            place->was_written[index] = false;
        }
        if (side->index == BEFORE)
            place->is_unshared = place->is_unobserved = false;
        if (place->origins[side->index])
            reset_object(side, place, place_object(side, place));
    }
    side->trial->budget -= side->trial->places.count / 4;
}

void overwrite_place(Side *side, Place *place, uint32_t epoch)
{
    place->epoch[side->index] = epoch;
    place->changed[side->index] = (Extent){0, 0};
    if (!place->origins[side->index])
        return;
    Object *object = place_object(side, place);
    object->input = first_input_of(place, epoch);
    forget_contents(&side->machine, object);
}
