/* Whether what the optimized function exposes refines what the original exposed. */
#include "interpret/validate/trial.h"

#include <inttypes.h>

static Machine *original_machine(const Side *side)
{
    return &side->trial->sides[BEFORE].machine;
}

static void put_event(Buffer *buffer, const Event *event)
{
    static const char *const VERBS[] = {[EVENT_CALL] = "a call",
                                        [EVENT_VOLATILE] = "a volatile access",
                                        [EVENT_RETURN] = "the return",
                                        [EVENT_UNWIND] = "unwinding to the caller"};
    put_format(buffer, "%s%s" TEXT_FORMAT, VERBS[event->kind], event->name.length ? " to @" : "",
               TEXT_ARGUMENT(event->name));
}

static _Noreturn void stop_at_difference(Side *side)
{
    machine_stop(&side->machine, STOP_DIFFERENT, "a difference");
}

/* Whether the optimized function may use another address for what this origin of the original's leads to. */
static bool may_move(const Side *side, Origin origin, uint64_t other_address)
{
    const Machine *original = original_machine(side);
    const Object *object = original->objects.items[root_origin(original, origin)];
    const Place *place = place_of(side->trial, object);
    if (!place)
        return has_arbitrary_address(object);
    return place->is_private && (object->is_constant || side->trial->change->scope == SCOPE_MODULE) &&
           place_at(side->trial, other_address) != place;
}

/* Whether the pointer came through a parameter that promised not to capture it, of a call that is over. */
static bool has_expired(const Machine *machine, Origin origin)
{
    for (const Object *view; (view = machine->objects.items[origin])->kind == OBJECT_VIEW; origin = view->parent)
        if (view->is_uncaptured && !view->is_live)
            return true;
    return false;
}

/* ---- Values ---- */

static bool lane_refines(const Side *side, Lane before, Lane after, bool is_pointer)
{
    if (before.is_poison || after.is_poison)
        return before.is_poison;
    if (is_pointer && has_expired(&side->machine, after.origin) &&
        !has_expired(original_machine(side), before.origin) && wide_is_zero(before.undef))
        return false;
    return wide_is_zero(wide_and(wide_xor(before.bits, after.bits), wide_not(before.undef))) ||
           (before.origin && !wide_is_zero(after.bits) && may_move(side, before.origin, wide_low64(after.bits)));
}

static bool datum_refines(Side *side, Datum before, Datum after)
{
    Machine *original = original_machine(side), *machine = &side->machine;
    if (lane_count(original, before) != lane_count(machine, after))
        return false;
    bool is_pointer = is_pointer_type(machine->module, after.type);
    for (uint32_t i = 0; i < lane_count(machine, after); i++) {
        const LaneShape *shape = &shape_of(original, before.type)->lanes.items[i];
        Lane actual = lane_of(machine, after, i);
        if (shape->width != actual.bits.width ||
            !lane_refines(side, read_lane(machine, before.cells + shape->cell, shape->width), actual, is_pointer))
            return false;
    }
    return true;
}

static void compare_values(Side *side, const Event *expected, const Event *actual)
{
    Buffer *text = &side->trial->difference;
    for (uint32_t i = 0; i < expected->value_count; i++) {
        if (datum_refines(side, expected->values[i], actual->values[i]))
            continue;
        if (expected->kind == EVENT_CALL)
            put_format(text, "argument %u of ", i + 1);
        else
            put_string(text, "the value of ");
        put_event(text, expected);
        put_string(text, " was ");
        put_datum(text, original_machine(side), expected->values[i]);
        put_string(text, " and is now ");
        put_datum(text, &side->machine, actual->values[i]);
        if (has_expired(&side->machine, actual->values[i].cells->origin))
            put_string(text, ", which an attribute says is not captured");
        stop_at_difference(side);
    }
}

/* ---- Memory ---- */

static bool byte_refines(Side *side, Bytes before, Bytes after)
{
    if (*before.states == BYTE_UNREAD && *after.states == BYTE_UNREAD && *before.origins == *after.origins)
        return true;
    if (*before.states & BYTE_POISON)
        return true;
    choose_input(&side->machine, before, 1, NO_TYPE);
    choose_input(&side->machine, after, 1, NO_TYPE);
    if (*after.states & BYTE_POISON)
        return false;
    Origin before_origin = *before.states & BYTE_POINTER ? *before.origins : 0,
           after_origin = *after.states & BYTE_POINTER ? *after.origins : 0;
    const Object *target = side->machine.objects.items[root_origin(&side->machine, after_origin)];
    return !((*before.values ^ *after.values) & ~*before.undef) || may_move(side, before_origin, target->reserved.low);
}

static void put_byte(Buffer *text, Bytes byte)
{
    if (*byte.states & BYTE_POISON)
        put_string(text, "poison");
    else
        put_format(text, *byte.undef == UINT8_MAX ? "undef" : "0x%02x", *byte.values);
}

static void put_location(Buffer *text, const Event *event, const Region *region, uint64_t address)
{
    put_string(text, "at ");
    put_event(text, event);
    if (!region->place)
        put_format(text, ", the byte at offset %" PRIu64 " from a pointer to a local object",
                   address - region->address);
    else if (region->place->global)
        put_format(text, ", the byte at @" TEXT_FORMAT "+%" PRIu64, TEXT_ARGUMENT(region->place->name),
                   address - region->place->addresses.low);
    else
        put_format(text, ", the byte at 0x%" PRIx64, address);
}

static void compare_byte(Side *side, const Event *event, const Region *region, uint64_t address, Bytes before,
                         Bytes after)
{
    side->trial->last_address = address;
    if (byte_refines(side, before, after))
        return;
    Buffer *text = &side->trial->difference;
    put_location(text, event, region, address);
    put_string(text, " was ");
    put_byte(text, before);
    put_string(text, " and is now ");
    put_byte(text, after);
    stop_at_difference(side);
}

static void compare_at_handle(Side *side, const Event *event, const Region *region)
{
    Cell pointer = side->handles.items[region->handle].pointer;
    Object *object = object_of(&side->machine, &pointer);
    for (uint64_t i = 0; i < region->size; i++) {
        Bytes before = bytes_after(region->contents, i);
        if (object->is_live && claim_bounds(object, pointer.bits + i, 1)) {
            compare_byte(side, event, region, region->address + i, before,
                         object_bytes(&side->machine, object, pointer.bits + i, 1));
        } else if (*before.undef != UINT8_MAX) {
            put_location(&side->trial->difference, event, region, region->address + i);
            put_string(&side->trial->difference, " no longer exists");
            stop_at_difference(side);
        }
    }
}

static void compare_place(Side *side, const Event *event, const Region *region)
{
    Place *place = region->place;
    Extent changed = place->is_input ? place->changed[AFTER] : (Extent){0, 0};
    if (!region->size && !changed.high && !place->origins[AFTER])
        return;
    Object *object = place_object(side, place);
    if (!object->is_live) {
        put_location(&side->trial->difference, event, region, object->bounds.low);
        put_string(&side->trial->difference, " is now freed");
        stop_at_difference(side);
    }
    if (region->size)
        extend(&changed, region->address, region->address + region->size);
    if (!changed.high)
        return;
    side->trial->budget -= (int64_t)(changed.high - changed.low) / 4;
    Bytes after = object_bytes(&side->machine, object, changed.low, changed.high - changed.low),
          untouched = new_bytes(&side->machine.scratch, 1);
    for (uint64_t address = changed.low; address < changed.high; address++) {
        bool is_recorded = address - region->address < region->size;
        if (!is_recorded)
            fill_inputs(untouched, 1, object->input + (uint32_t)(address - object->reserved.low));
        compare_byte(side, event, region, address,
                     is_recorded ? bytes_after(region->contents, address - region->address) : untouched,
                     bytes_after(after, address - changed.low));
    }
}

/* ---- Events ---- */

static void compare_output(Side *side, const Event *expected)
{
    enum { SHOWN_LIMIT = 200 };
    Text before = {buffer_text(&side->trial->sides[BEFORE].output).bytes, expected->output_length},
         after = buffer_text(&side->output);
    if (text_equal(before, after))
        return;
    size_t same = 0;
    while (same < before.length && same < after.length && before.bytes[same] == after.bytes[same])
        same++;
    put_format(&side->trial->difference, "from byte %zu on, the output was \"%.*s\" and is now \"%.*s\"", same,
               (int)min_unsigned(before.length - same, SHOWN_LIMIT), before.bytes + same,
               (int)min_unsigned(after.length - same, SHOWN_LIMIT), after.bytes + same);
    stop_at_difference(side);
}

void compare_event(Side *side, const Event *expected, const Event *actual)
{
    Trial *trial = side->trial;
    if (expected->kind != actual->kind || expected->key != actual->key ||
        expected->value_count != actual->value_count) {
        put_format(&trial->difference, "event %u was ", side->event_count + 1);
        put_event(&trial->difference, expected);
        put_string(&trial->difference, " and is now ");
        put_event(&trial->difference, actual);
        put_string(&trial->difference,
                   expected->kind == actual->kind && !actual->name.length ? " at another address" : "");
        stop_at_difference(side);
    }
    compare_values(side, expected, actual);
    compare_output(side, expected);
    for_each (index, &expected->new_handles)
        vec_push(&trial->run_arena, &side->handles, (Handle){.pointer = *actual->values[*index].cells});
    for_each (region, &expected->regions)
        if (region->is_seen)
            (region->place ? compare_place : compare_at_handle)(side, expected, region);
}

/* Memory that the original never writes may be read-only, or in use by another thread. */
void compare_writes(Side *side)
{
    for_each (entry, &side->trial->places) {
        Place *place = *entry;
        if (!place->is_input || place->is_unobserved || !place->was_written[AFTER] || place->was_written[BEFORE] ||
            place_object(&side->trial->sides[BEFORE], place)->is_known_writable)
            continue;
        put_format(&side->trial->difference, "it writes at 0x%" PRIx64 ", in an object that the original never writes",
                   place->changed[AFTER].low);
        stop_at_difference(side);
    }
}
