/* Plays the outside world: unknown callees, and the caller that looks at what is left behind.
 *
 * A callee does only what its attributes certainly allow, since doing less is always a behaviour that it could have.
 * One that an optimizer may drop, repeat or move is quiet: it changes nothing, and its arguments decide its result. */
#include "analysis/library.h"
#include "interpret/library/model.h"
#include "interpret/validate/trial.h"
#include "support/words.h"

enum {
    REGION_LIMIT = 256, /* The most bytes at a pointer to a side's own object that a callee looks at or overwrites. */
    CAPTURED_LIMIT = 16,
    UNKNOWN_ALLOCATION_SIZE = 4096,
    WAS_QUIET = 1,
    WAS_EVENT = 2,
};

/* ---- What the original exposes ---- */

/* How far an event reaches into memory. */
typedef struct {
    Access other;     /* Through pointers that it was not given. */
    Access *by_value; /* Through each of its values. */
    bool reaches_private;
} Reach;

static Bytes copy_contents(Side *side, Object *object, uint64_t address, uint64_t size)
{
    spend_fuel(&side->machine, size / 8);
    Bytes copy = new_bytes(&side->trial->run_arena, size);
    move_bytes(copy, object_bytes(&side->machine, object, address, size), size);
    return copy;
}

static void expose_handle(Side *side, Event *event, uint32_t handle, Access access)
{
    Cell pointer = side->handles.items[handle].pointer;
    Object *object = object_of(&side->machine, &pointer);
    if (!object->is_live || !claim_bounds(object, pointer.bits, 1))
        return;
    access &= side->machine.frame ? permitted_access(&side->machine, &pointer) : ACCESS_READ;
    Region region = {.handle = handle,
                     .address = pointer.bits,
                     .size = min_unsigned(object->bounds.high - pointer.bits, REGION_LIMIT),
                     .is_seen = access & ACCESS_READ,
                     .is_overwritten = (access & ACCESS_WRITE) && !object->is_constant};
    if (region.is_seen)
        region.contents = copy_contents(side, object, region.address, region.size);
    vec_push(&side->trial->run_arena, &event->regions, region);
}

static void expose_place(Side *side, Event *event, Place *place, Access access)
{
    Extent changed = place->changed[BEFORE];
    Region region = {.place = place,
                     .address = changed.low,
                     .size = changed.high - changed.low,
                     .is_seen = access & ACCESS_READ,
                     .is_overwritten = (access & ACCESS_WRITE) && place->is_input};
    if (region.is_seen && region.size)
        region.contents = copy_contents(side, place_object(side, place), region.address, region.size);
    if (region.is_seen || region.is_overwritten)
        vec_push(&side->trial->run_arena, &event->regions, region);
}

/* An optimizer that sees the whole module may drop the stores to a local variable that nothing loads. */
static bool is_still_loaded(const Trial *trial, const Place *place)
{
    const Global *after = find_global(trial->change->after.module, place->name);
    return after && !after->is_constant && has_local_linkage(after) &&
           map_get(&trial->change->loaded_after, after->serial + 1) &&
           allocation_size(trial->change->after.module, after->value_type) ==
               place->addresses.high - place->addresses.low;
}

static Access access_to_place(Side *side, const Event *event, Place *place, const Reach *reach)
{
    const Object *object = place->origins[BEFORE] ? place_object(side, place) : NULL;
    if (!object || !object->is_live || object->is_constant)
        return NO_ACCESS;
    if (event->kind != EVENT_CALL) {
        bool is_dead = event->kind == EVENT_RETURN ? object->is_dead_on_return : object->is_dead_on_unwind;
        bool is_hidden = place->is_private && side->trial->change->scope == SCOPE_MODULE &&
                         !(place->changed[BEFORE].high && is_still_loaded(side->trial, place));
        return is_dead || is_hidden || place->is_unobserved ? NO_ACCESS : ACCESS_READ;
    }
    bool is_exclusive = object->noalias_views || place->is_unobserved;
    unsigned access = is_exclusive || (place->is_private && !reach->reaches_private) ? NO_ACCESS : reach->other;
    for (uint32_t i = 0; i < event->value_count; i++)
        if (reach->by_value[i] && object_of(&side->machine, event->values[i].cells) == object &&
            (!is_exclusive || (place->is_unshared && object->noalias_views <= 1)))
            access |= reach->by_value[i] & permitted_access(&side->machine, event->values[i].cells);
    return access;
}

static bool needs_handle(Side *side, Datum value)
{
    if (!is_pointer_type(side->machine.module, value.type) || value.cells->undef)
        return false;
    const Object *object = object_of(&side->machine, value.cells);
    return object->kind == OBJECT_STACK || object->kind == OBJECT_HEAP ||
           (object->is_constant && object->global->kind == GLOBAL_VARIABLE && has_local_linkage(object->global));
}

static void expose_memory(Side *side, Event *event, const Reach *reach)
{
    Trial *trial = side->trial;
    spend_fuel(&side->machine, trial->places.count / 4);
    for (uint32_t i = 0; i < trial->places.count; i++)
        expose_place(side, event, trial->places.items[i], access_to_place(side, event, trial->places.items[i], reach));
    for (uint32_t i = 0; i < side->handles.count && i < CAPTURED_LIMIT && event->kind == EVENT_CALL; i++)
        if (side->handles.items[i].is_captured &&
            !object_of(&side->machine, &side->handles.items[i].pointer)->noalias_views)
            expose_handle(side, event, i, reach->other);
    for (uint32_t i = 0; i < event->value_count; i++) {
        if (!needs_handle(side, event->values[i]))
            continue;
        vec_push(&trial->run_arena, &event->new_handles, i);
        vec_push(&trial->run_arena, &side->handles, (Handle){.pointer = *event->values[i].cells});
        if (object_of(&side->machine, event->values[i].cells)->noalias_views <=
            (event->kind == EVENT_RETURN ? UINT32_MAX : 0))
            expose_handle(side, event, side->handles.count - 1, reach->by_value[i]);
    }
}

/* ---- Events ---- */

/* The original records the event. The optimized function must match it, and gets the recorded one back. */
static Event *meet_event(Side *side, Event event, const Reach *reach)
{
    Trial *trial = side->trial;
    event.output_length = side->output.length;
    event.latitude = side->machine.latitude;
    if (side->index == AFTER) {
        Event *expected = &trial->events.items[side->event_count];
        compare_event(side, expected, &event);
        side->event_count++;
        return expected;
    }
    event.values = arena_copy(&trial->run_arena, event.values, event.value_count * sizeof(Datum));
    for (Datum *value = event.values; value < event.values + event.value_count; value++)
        value->cells = arena_copy(&trial->run_arena, value->cells,
                                  max_unsigned(shape_of(&side->machine, value->type)->cell_count, 1) * sizeof(Cell));
    if (reach)
        expose_memory(side, &event, reach);
    vec_push(&trial->run_arena, &trial->events, event);
    return &trial->events.items[side->event_count++];
}

void note_end(Side *side, EventKind kind)
{
    Access read = ACCESS_READ;
    meet_event(side, (Event){.kind = kind, .values = &side->result, .value_count = kind == EVENT_RETURN},
               &(Reach){.by_value = &read});
}

void note_volatile_access(Side *side, const Cell *pointer, uint64_t size, Access access)
{
    Machine *machine = &side->machine;
    Value inst = machine->frame->step->inst;
    bool is_store = opcode_of(machine->frame->code->function, inst) == OP_STORE;
    if (!(machine->frame->effects & WRITES_ANYTHING))
        side->trial->is_ambiguous = true;
    Datum stored = is_store ? operand_datum(machine, inst, 0) : (Datum){0};
    Event event = {.kind = EVENT_VOLATILE,
                   .key = hash_mix(pointer->bits, key_pair((uint32_t)size, access)),
                   .values = &stored,
                   .value_count = is_store};
    meet_event(side, event, NULL);
}

/* ---- Calls that are events ---- */

/* Standard functions that have no model, but that compilers fold, rewrite or know the attributes of. */
static bool is_standard_name(Text name)
{
    static const char *const PREFIXES[] = {"str", "stp", "mem", "wcs", "ato", "_Zn",
                                           "_Zd", "??2", "??3", "??_", "__",  "objc_"};
    static const char WITH_SUFFIXES[] =
        "acosh asinh atanh cabs erf fdim fls fmaximum_num fminimum_num frexp ilogb llrint llround logb lrint lround "
        "modf nan nextafter nexttoward remainder remquo scalbn scalbln tgamma sin cos pow exp exp2 log sqrt fabs fmin "
        "fmax ldexp";
    static const char OTHERS[] =
        "abort exit _Exit fclose fflush fgetc fgets fopen fread fseek ftell getc getchar getenv sscanf scanf fscanf "
        "perror qsort rand "
        "read write open posix_memalign valloc reallocf htonl htons ntohl ntohs iprintf siprintf fiprintf "
        "fputc_unlocked fputs_unlocked fwrite_unlocked atexit malloc free calloc printf puts";
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts_with(name, text_from(PREFIXES[i])))
            return !text_starts_with(name, TEXT("__cxa_")) || text_is(name, "__cxa_atexit");
    return is_one_of(name, OTHERS) || is_one_of(name, WITH_SUFFIXES) ||
           (name.length && is_one_of((Text){name.bytes, name.length - 1}, WITH_SUFFIXES));
}

/* Whether an optimizer may know more of the callee than its attributes say. */
static bool is_standard_callee(Side *side, const Call *call)
{
    const Global *callee = call->callee;
    if (!callee || callee->intrinsic)
        return callee;
    Place *place = place_of(side->trial, object_of(&side->machine, &call->target));
    if (!place->is_looked_up)
        place->is_standard = !has_local_linkage(callee) &&
                             (library_function_of(side->machine.module, callee) || is_standard_name(place->name));
    place->is_looked_up = true;
    return place->is_standard;
}

static Reach reach_of_call(Side *side, const Call *call)
{
    Machine *machine = &side->machine;
    MemoryEffects effects = has_alias_metadata(machine) ? NO_EFFECTS : site_effects(machine, call);
    Reach reach = {access_to(effects & machine->frame->effects, MEMORY_OTHER),
                   arena_zeroed(&machine->scratch, call->argument_count, sizeof(Access)),
                   call->callee && call->callee->body};
    for (uint32_t i = 0; i < call->argument_count; i++) {
        if (!is_pointer_type(machine->module, call->arguments[i].type) || call->arguments[i].cells->undef)
            continue;
        reach.by_value[i] = access_to(effects, MEMORY_ARGUMENT) & parameter_access(machine, call, i);
        /* The callee gets a copy, which is shorter than what it would be shown. */
        if (site_has(machine, call, (AttributePlace)i, ATTR_BYVAL))
            reach.by_value[i] = NO_ACCESS;
    }
    return reach;
}

/* A `byval` argument is compared as the bytes that it passes. */
static Datum *passed_values(Machine *machine, const Call *call)
{
    Datum *values = arena_copy(&machine->scratch, call->arguments, call->argument_count * sizeof(Datum));
    for (uint32_t i = 0; i < call->argument_count; i++) {
        TypeId type = (TypeId)site_attribute(machine, call, (AttributePlace)i, ATTR_BYVAL, NO_TYPE);
        if (!type)
            continue;
        uint64_t size = allocation_size(machine->module, type);
        check_access(machine, call->arguments[i].cells, size, 0, ACCESS_READ);
        values[i] = new_datum(machine, array_type(machine->module, I8_TYPE, min_unsigned(size, REGION_LIMIT)));
        load_datum(machine, call->arguments[i].cells, 0, values[i]);
    }
    return values;
}

static void overwrite_regions(Side *side, const Event *event)
{
    Machine *machine = &side->machine;
    for_each (region, &event->regions) {
        if (!region->is_overwritten)
            continue;
        side->trial->has_overwritten = true;
        if (region->place) {
            if (!(machine->frame->effects & WRITES_ANYTHING))
                machine_stop(machine, STOP_UNDEFINED, "a callee writes memory, which an attribute forbids");
            overwrite_place(side, region->place, side->event_count);
            continue;
        }
        const Cell *pointer = &side->handles.items[region->handle].pointer;
        Object *object = object_of(machine, pointer);
        if (!object->is_live || object->is_constant || !claim_bounds(object, pointer->bits, region->size))
            continue;
        if (object->kind == OBJECT_STACK && !(permitted_access(machine, pointer) & ACCESS_WRITE))
            machine_stop(machine, STOP_UNDEFINED,
                         "a callee writes to an alloca, which an attribute or a `tail` marker forbids");
        fill_inputs(object_bytes(machine, object, pointer->bits, region->size), region->size,
                    (uint32_t)hash_mix(side->event_count, region->handle));
    }
}

static void choose_answer(Side *side, const Call *call, Event *event)
{
    Machine *machine = &side->machine;
    Random *random = &side->trial->random;
    bool is_invoke = opcode_of(machine->frame->code->function, call->inst) == OP_INVOKE;
    bool is_code = call->target.bits != 0, never_returns = site_has(machine, call, FUNCTION_PLACE, ATTR_NORETURN);
    bool may_throw = is_code && !is_standard_callee(side, call) &&
                     !site_has(machine, call, FUNCTION_PLACE, ATTR_NOUNWIND) &&
                     (is_invoke || !machine->frame->never_unwinds);
    event->may_exit =
        is_code && !site_has(machine, call, FUNCTION_PLACE, ATTR_WILLRETURN) && !machine->frame->will_return;
    if (side->trial->style.is_tame && !never_returns)
        return;
    /* Later calls are disturbed less, so that long runs get to their end. */
    uint64_t odds = never_returns ? 2 : 12 + 4 * (uint64_t)side->event_count * side->event_count;
    if (may_throw && random_one_in(random, is_invoke ? 2 + side->event_count : odds))
        event->answer = ANSWER_THROW;
    else if (event->may_exit && (never_returns || random_one_in(random, odds)))
        event->answer = ANSWER_EXIT;
}

static void note_captures(Side *side, const Call *call, const Event *event)
{
    /* Keeping a pointer takes a write to somewhere that lasts. */
    if (!(access_to(site_effects(&side->machine, call) & side->machine.frame->effects, MEMORY_OTHER) & ACCESS_WRITE))
        return;
    Handle *handle = side->handles.items + side->handles.count - event->new_handles.count;
    for_each (index, &event->new_handles)
        handle++->is_captured = parameter_captures(&side->machine, call, *index) == CAPTURES_EVERY_WAY &&
                                parameter_access(&side->machine, call, *index) == ACCESS_READ_WRITE;
}

static void call_as_event(Side *side, Call *call, uint64_t key)
{
    Machine *machine = &side->machine;
    for (uint32_t i = 0; i < call->argument_count; i++)
        discard_initialized_bytes(machine, call, i);
    side->trial->has_calls = true;
    Reach reach = reach_of_call(side, call);
    Event made = {.kind = EVENT_CALL,
                  .key = key,
                  .name = call->callee ? global_name(machine->module, call->callee) : TEXT(""),
                  .values = passed_values(machine, call),
                  .value_count = call->argument_count};
    Event *event = meet_event(side, made, &reach);
    if (side->index == BEFORE) {
        choose_answer(side, call, event);
        note_captures(side, call, event);
    }
    if (event->answer == ANSWER_EXIT &&
        (machine->frame->will_return || site_has(machine, call, FUNCTION_PLACE, ATTR_WILLRETURN)))
        machine_stop(machine, STOP_UNDEFINED, "a callee ends the program, which `willreturn` forbids");
    if (event->answer == ANSWER_EXIT)
        machine_stop(machine, STOP_EXITED, "a callee ends the program");
    overwrite_regions(side, event);
    if (event->answer == ANSWER_RETURN) {
        choose_result(side, side->event_count * UINT64_C(2), call);
        return;
    }
    if (site_has(machine, call, FUNCTION_PLACE, ATTR_NOUNWIND))
        machine_stop(machine, STOP_UNDEFINED, "a callee throws, which `nounwind` forbids");
    machine->exception[0] = (Cell){.bits = FIRST_LABEL_ADDRESS - 16 * (1 + side->event_count % 64)};
    machine->exception[1] = (Cell){.bits = hash_mix(side->trial->seed, side->event_count) % 4};
    machine->transfer = unwind_to_pad(machine);
}

/* Every landing pad is entered, whatever its clauses, as for an exception that some outer frame catches. */
bool enter_pad(Machine *machine, Value pad, Datum result)
{
    (void)pad;
    set_word(machine, result, 0);
    const Shape *shape = shape_of(machine, result.type);
    for (uint32_t i = 0; i < shape->lanes.count && i < EXCEPTION_CELLS; i++) {
        result.cells[shape->lanes.items[i].cell] = machine->exception[i];
        result.cells[shape->lanes.items[i].cell].bits &= low_bits(shape->lanes.items[i].width);
    }
    return true;
}

/* ---- Quiet calls ---- */

/* Returns false if the two sides may rightly pass different bits. */
static bool hash_arguments(Machine *machine, const Call *call, uint64_t *hash)
{
    bool is_exact = true;
    for (uint32_t i = 0; i < call->argument_count; i++) {
        Datum argument = call->arguments[i];
        for (const Cell *cell = argument.cells; cell < argument.cells + shape_of(machine, argument.type)->cell_count;
             cell++) {
            const Object *object = machine->objects.items[root_origin(machine, cell->origin)];
            bool is_movable = has_arbitrary_address(object) ||
                              (object->global && has_local_linkage(object->global) && object->is_constant);
            is_exact &= !cell->undef && !is_movable && !site_has(machine, call, (AttributePlace)i, ATTR_BYVAL);
            *hash = hash_mix(*hash, is_movable ? 0 : cell->bits);
        }
    }
    return is_exact;
}

static bool is_given_poison(Machine *machine, const Call *call)
{
    for (const Datum *argument = call->arguments; argument < call->arguments + call->argument_count; argument++)
        for (uint32_t i = 0; i < shape_of(machine, argument->type)->cell_count; i++)
            if (argument->cells[i].is_poison)
                return true;
    return false;
}

static void call_quietly(Side *side, const Call *call, uint64_t key, bool is_understood)
{
    Machine *machine = &side->machine;
    for (uint32_t i = 0; i < call->argument_count; i++)
        discard_initialized_bytes(machine, call, i);
    bool is_exact = hash_arguments(machine, call, &key);
    if (!is_understood || (!is_exact && use_count(machine->frame->code->function, call->inst)))
        note_latitude(machine, key);
    /* An optimizer may use what it knows of the result and still keep the call. hone knows nothing of a target's
     * intrinsics. */
    const Change *change = side->trial->change;
    bool is_opaque =
        change->before.module == change->after.module && !is_understood && call->callee->intrinsic == INTRINSIC_UNKNOWN;
    if (!is_understood && !is_opaque && lane_count(machine, call->result) &&
        use_count(machine->frame->code->function, call->inst))
        note_latitude(machine, side->index);
    side->has_guessed |= !is_understood;
    if (site_has(machine, call, RESULT_PLACE, ATTR_NOALIAS) && is_pointer_type(machine->module, call->result.type))
        *call->result.cells = allocate_on_heap(machine, UNKNOWN_ALLOCATION_SIZE, 0, CONTENT_ZERO);
    else if (is_understood && is_given_poison(machine, call) && !site_has(machine, call, RESULT_PLACE, ATTR_NOUNDEF))
        set_poison(machine, call->result); /* Any other answer would bind it for every value that refines poison. */
    else
        choose_result(side, key, call);
}

static bool is_quiet(const Machine *machine, const Call *call)
{
    MemoryEffects writes = site_effects(machine, call) & WRITES_ANYTHING;
    bool always_returns = site_has(machine, call, FUNCTION_PLACE, ATTR_WILLRETURN) &&
                          site_has(machine, call, FUNCTION_PLACE, ATTR_NOUNWIND);
    if (always_returns)
        writes &= ~(effects_on(MEMORY_ARGUMENT, ACCESS_WRITE) | effects_on(MEMORY_ERRNO, ACCESS_WRITE));
    return !writes || !(site_effects(machine, call) & READS_ANYTHING) || !(machine->frame->effects & WRITES_ANYTHING);
}

/* Attributes change, so the optimized function follows what the original made of the same callee. */
static bool counts_as_event(Side *side, const Call *call, uint64_t key)
{
    Trial *trial = side->trial;
    uint32_t *kinds = map_slot(&trial->run_arena, &trial->call_kinds, key | 1),
             own_kind = is_quiet(&side->machine, call) ? WAS_QUIET : WAS_EVENT;
    if (side->index == BEFORE)
        *kinds |= own_kind;
    return (*kinds == WAS_QUIET || *kinds == WAS_EVENT ? *kinds : own_kind) == WAS_EVENT;
}

/* ---- Callees that an optimizer may know better ---- */

static uint64_t promised_size(Machine *machine, const Call *call)
{
    if (!site_has(machine, call, FUNCTION_PLACE, ATTR_ALLOCSIZE))
        return UNKNOWN_ALLOCATION_SIZE;
    uint64_t places = site_attribute(machine, call, FUNCTION_PLACE, ATTR_ALLOCSIZE, 0);
    uint64_t count = (uint32_t)places == UINT32_MAX ? 1 : unsigned_argument(machine, call, (uint32_t)places);
    return array_bytes(count, unsigned_argument(machine, call, (uint32_t)(places >> 32)));
}

static bool call_allocator(Machine *machine, const Call *call)
{
    uint64_t kind = site_attribute(machine, call, FUNCTION_PLACE, ATTR_ALLOCKIND, 0);
    uint64_t alignment = site_attribute(machine, call, RESULT_PLACE, ATTR_ALIGN, 0);
    if (kind & ALLOC_RESIZE)
        machine_stop(machine, STOP_UNSUPPORTED, "a custom realloc is not modelled");
    for (uint32_t i = 0; kind && i < call->argument_count; i++) {
        if (site_has(machine, call, (AttributePlace)i, ATTR_ALLOCALIGN))
            alignment = max_unsigned(alignment, unsigned_argument(machine, call, i));
        if ((kind & ALLOC_FREE) && site_has(machine, call, (AttributePlace)i, ATTR_ALLOCPTR))
            free_on_heap(machine, call->arguments[i].cells);
    }
    if (!(kind & ALLOC_NEW) || !is_pointer_type(machine->module, call->result.type)) {
        set_word(machine, call->result, 0);
        return kind & ALLOC_FREE;
    }

    *call->result.cells = allocate_on_heap(machine, promised_size(machine, call), alignment,
                                           kind & ALLOC_UNINITIALIZED ? CONTENT_UNDEF : CONTENT_ZERO);
    return true;
}

static uint64_t callee_key(Machine *machine, const Call *call)
{
    Module *module = machine->module;
    Value callee = callee_of(machine->frame->code->function, call->inst);
    if (!is_constant_kind(module, callee, CONSTANT_INLINE_ASM))
        return hash_mix(0, call->target.bits);
    Text assembly = string_text(module, constant_at(module, callee)->assembly);
    return hash_bytes(assembly.bytes, assembly.length, 0);
}

void call_outside(Machine *machine, Call *call)
{
    Side *side = side_of(machine);
    if (call_model(machine, call, NULL) || call_allocator(machine, call))
        return;
    Intrinsic intrinsic = call->callee ? call->callee->intrinsic : NOT_INTRINSIC;
    if (site_has(machine, call, FUNCTION_PLACE, ATTR_RETURNS_TWICE) || intrinsic == INTRINSIC_EXPERIMENTAL_DEOPTIMIZE ||
        intrinsic == INTRINSIC_INIT_TRAMPOLINE)
        machine_stop(machine, STOP_UNSUPPORTED, "setjmp, trampolines and deoptimization are not modelled");
    /* The optimized module may have dropped a body that the original ran. */
    const Place *place = place_of(side->trial, object_of(machine, &call->target));
    if (side->index == AFTER && place && place->global && place->global->body && call->callee && !call->callee->body)
        machine_stop(machine, STOP_UNSUPPORTED, "a callee has lost its body");

    uint64_t key = callee_key(machine, call);
    bool is_understood = !is_standard_callee(side, call) || site_has(machine, call, FUNCTION_PLACE, ATTR_NORETURN) ||
                         is_one_of(global_name(machine->module, call->callee), "abort exit _Exit");
    if (is_understood && counts_as_event(side, call, key))
        call_as_event(side, call, key);
    else
        call_quietly(side, call, key, is_understood);
    for (uint32_t i = 0; i < call->argument_count && !machine->transfer; i++)
        if (site_has(machine, call, (AttributePlace)i, ATTR_RETURNED))
            compute_operation(machine, &(Inst){.opcode = OP_BITCAST}, &call->arguments[i], 1, call->result);
    if (!machine->transfer && site_has(machine, call, FUNCTION_PLACE, ATTR_ALLOCSIZE) &&
        is_pointer_type(machine->module, call->result.type) && call->result.cells->bits &&
        !claim_bounds(object_of(machine, call->result.cells), call->result.cells->bits, promised_size(machine, call)))
        machine_stop(machine, STOP_UNSUPPORTED, "an allocation is too large");
}
