/* Objects, their storage, and the checks on every access.
 *
 * Addresses are never reused within a run. So a program may reuse the record of a dead object: a stale pointer finds
 * that the new bounds do not hold its address. */
#include "interpret/machine.h"

#include <inttypes.h>

enum {
    GAP_BETWEEN_OBJECTS = 64,
    SMALLEST_SIZE_CLASS = 3,
    SMALLEST_WINDOW = 64,
    INTEGER_COPY_LIMIT = 16,
    STORAGE_PER_BYTE = 3 + sizeof(Origin)
};
static const uint64_t LARGEST_OBJECT = UINT64_C(1) << 36, LARGEST_WINDOW = UINT64_C(1) << 30;

/* ---- Storage, in sizes that are powers of two ---- */

static Bytes bytes_in(void *storage, uint64_t capacity)
{
    uint8_t *values = (uint8_t *)storage + capacity * sizeof(Origin);
    return (Bytes){values, values + capacity, values + 2 * capacity, storage};
}

Bytes new_bytes(Arena *arena, uint64_t size)
{
    return bytes_in(arena_array(arena, size, STORAGE_PER_BYTE), size);
}

static Bytes take_storage(Machine *machine, uint8_t size_class)
{
    void **spare = machine->spare_storage[size_class];
    if (!spare)
        return new_bytes(&machine->run_arena, UINT64_C(1) << size_class);
    machine->spare_storage[size_class] = *spare;
    return bytes_in((void *)spare, UINT64_C(1) << size_class);
}

void forget_contents(Machine *machine, Object *object)
{
    if (object->size_class) {
        *(void **)object->bytes.origins = machine->spare_storage[object->size_class];
        machine->spare_storage[object->size_class] = object->bytes.origins;
    }
    object->size_class = 0;
    object->window = (Extent){0, 0};
    object->quickly_readable = object->quickly_writable = 0;
}

static void fill_window(Machine *machine, const Object *object)
{
    uint64_t size = object->window.high - object->window.low;
    switch (object->content) {
    case CONTENT_UNDEF: fill_undef(machine, object->bytes, size); break;
    case CONTENT_INPUT:
        fill_inputs(object->bytes, size, object->input + (uint32_t)(object->window.low - object->reserved.low));
        break;
    case CONTENT_ZERO: fill_bytes(object->bytes, size, (Cell){0}); break;
    case CONTENT_INITIALIZER:
        fill_bytes(object->bytes, size, (Cell){0});
        encode_constant(machine, object->bytes, object->global->initializer);
        break;
    }
}

/* A program gets whole objects, for the sake of the quick path. Validation touches little of most. */
static Extent wider_window(const Machine *machine, const Object *object, uint64_t address, uint64_t size)
{
    if (machine->mode == MODE_PROGRAM || object->content == CONTENT_INITIALIZER)
        return object->reserved;
    Extent window = object->window;
    extend(&window, address, address + size);
    uint64_t margin = max_unsigned(window.high - window.low, SMALLEST_WINDOW) / 2;
    return (Extent){window.low - min_unsigned(margin, window.low - object->reserved.low),
                    min_unsigned(window.high + margin, object->reserved.high)};
}

static void widen_window(Machine *machine, Object *object, Extent window)
{
    uint64_t size = window.high - window.low;
    if (size > LARGEST_WINDOW)
        machine_stop(machine, STOP_UNSUPPORTED, "an object of %" PRIu64 " bytes is too large", size);
    if (machine->mode == MODE_PROGRAM && object->content == CONTENT_INPUT)
        machine_stop(machine, STOP_UNSUPPORTED, "the variable @" TEXT_FORMAT " is not defined",
                     TEXT_ARGUMENT(global_name(machine->module, object->global)));
    spend_fuel(machine, size / 16);
    Extent old_window = object->window;
    Bytes old_bytes = object->bytes;
    object->size_class = (uint8_t)max_unsigned(ceil_log2(size), SMALLEST_SIZE_CLASS);
    object->bytes = take_storage(machine, object->size_class);
    object->window = window;
    fill_window(machine, object);
    if (old_window.high)
        move_bytes(bytes_after(object->bytes, old_window.low - window.low), old_bytes,
                   old_window.high - old_window.low);
    if (machine->mode == MODE_PROGRAM) {
        object->quickly_readable = size;
        object->quickly_writable = object->is_constant ? 0 : size;
    }
}

Bytes object_bytes(Machine *machine, Object *object, uint64_t address, uint64_t size)
{
    if (address < object->window.low || address + size > object->window.high)
        widen_window(machine, object, wider_window(machine, object, address, size));
    return bytes_after(object->bytes, address - object->window.low);
}

/* ---- Objects ---- */

static Origin new_object(Machine *machine, ObjectKind kind, Extent extent, Content content)
{
    if (!machine->spare_objects.count) {
        vec_push(&machine->arena, &machine->spare_objects, machine->objects.count);
        vec_push(&machine->arena, &machine->objects, (Object *)arena_alloc(&machine->arena, sizeof(Object)));
    }
    Origin origin = vec_pop(&machine->spare_objects);
    *machine->objects.items[origin] = (Object){.kind = kind,
                                               .bounds = extent,
                                               .reserved = extent,
                                               .content = content,
                                               .is_live = true,
                                               .birth = ++machine->object_count};
    return origin;
}

Origin new_static_object(Machine *machine, ObjectKind kind, Extent extent, Content content)
{
    Origin origin = new_object(machine, kind, extent, content);
    machine->objects.items[origin]->birth = 0;
    return origin;
}

Extent reserve_addresses(Machine *machine, uint64_t *next, uint64_t size, Alignment alignment)
{
    if (size > LARGEST_OBJECT)
        machine_stop(machine, STOP_UNSUPPORTED, "an object of %" PRIu64 " bytes is too large", size);
    uint64_t low = align_up(*next, 2 * alignment_bytes(alignment)) + alignment_bytes(alignment);
    *next = low + size + GAP_BETWEEN_OBJECTS;
    if (*next > low_bits(machine->module->layout.pointers.items[0].bits))
        machine_stop(machine, STOP_UNSUPPORTED, "the address space is used up");
    return (Extent){low, low + size};
}

Cell allocate_object(Machine *machine, ObjectKind kind, uint64_t size, Alignment alignment, Content content)
{
    Extent extent = reserve_addresses(machine, &machine->next_address, size, alignment);
    Origin origin = new_object(machine, kind, extent, content);
    Object *object = machine->objects.items[origin];
    object->alignment = alignment;
    if (kind == OBJECT_STACK)
        vec_push(&machine->arena, &machine->stack, origin);
    if (machine->mode == MODE_PROGRAM)
        widen_window(machine, object, extent);
    return (Cell){.bits = extent.low, .origin = origin};
}

Origin new_view(Machine *machine, Origin parent)
{
    Origin origin = new_object(machine, OBJECT_VIEW, (Extent){1, 0}, CONTENT_UNDEF);
    machine->objects.items[origin]->parent = parent;
    machine->objects.items[origin]->root = root_origin(machine, parent);
    vec_push(&machine->arena, &machine->stack, origin);
    return origin;
}

void end_lifetime(Machine *machine, Origin origin)
{
    Object *object = machine->objects.items[origin];
    forget_contents(machine, object);
    object->is_live = false;
    object->death = ++machine->object_count;
    if (machine->mode == MODE_PROGRAM)
        vec_push(&machine->arena, &machine->spare_objects, origin);
}

void pop_stack(Machine *machine, uint32_t height)
{
    while (machine->stack.count > height)
        end_lifetime(machine, vec_pop(&machine->stack));
}

void reset_objects(Machine *machine)
{
    machine->spare_objects.count = machine->stack.count = 0;
    for (Origin origin = machine->objects.count; origin-- > 1;) {
        Object *object = machine->objects.items[origin];
        object->size_class = 0;
        forget_contents(machine, object);
        object->is_live = !object->birth;
        object->noalias_views = 0;
        object->is_known_writable = object->is_dead_on_return = object->is_dead_on_unwind = false;
        if (object->birth) {
            object->reserved = (Extent){1, 0};
            vec_push(&machine->arena, &machine->spare_objects, origin);
        }
    }
    memset((void *)machine->spare_storage, 0, sizeof machine->spare_storage);
    arena_reset(&machine->run_arena);
    machine->next_address = FIRST_DYNAMIC_ADDRESS;
}

/* ---- Finding and checking ---- */

Origin root_origin(const Machine *machine, Origin origin)
{
    const Object *object = machine->objects.items[origin];
    return object->kind == OBJECT_VIEW ? object->root : origin;
}

static bool reserves(const Machine *machine, Origin origin, uint64_t address)
{
    Extent reserved = machine->objects.items[origin]->reserved;
    return address >= reserved.low && address <= reserved.high;
}

static Origin origin_at_address(Machine *machine, uint64_t address)
{
    if (address < FIRST_LABEL_ADDRESS)
        return 0;
    if (machine->mode != MODE_PROGRAM && address < FIRST_DYNAMIC_ADDRESS)
        return machine->host->find_object(machine, address);
    if (reserves(machine, machine->last_found, address))
        return machine->last_found;
    for (Origin origin = machine->objects.count; origin-- > 1;)
        if (reserves(machine, origin, address))
            return machine->last_found = origin;
    return 0;
}

Object *object_of(Machine *machine, const Cell *pointer)
{
    Origin origin = root_origin(machine, pointer->origin);
    if (!origin)
        origin = origin_at_address(machine, pointer->bits); /* This may add an object. */
    return machine->objects.items[origin];
}

static bool holds(Extent extent, uint64_t address, uint64_t size)
{
    return address >= extent.low && address <= extent.high && size <= extent.high - address;
}

bool claim_bounds(Object *object, uint64_t address, uint64_t size)
{
    if (object->is_elastic && holds(object->reserved, address, size))
        extend(&object->bounds, address, address + size);
    return object->bounds.high && holds(object->bounds, address, size);
}

static _Noreturn void stop_out_of_bounds(Machine *machine, const Object *object, uint64_t address, uint64_t size,
                                         const char *verb)
{
    if (object->kind == OBJECT_NONE)
        machine_stop(machine, STOP_UNDEFINED,
                     address ? "%s at 0x%" PRIx64 ", where there is no object" : "%s through a null pointer", verb,
                     address);
    if (object->kind == OBJECT_OUTSIDE)
        machine_stop(machine, STOP_UNDEFINED, "%s of %" PRIu64 " bytes at 0x%" PRIx64 ", where there need be no memory",
                     verb, size, address);
    if (machine->mode == MODE_PROGRAM && object->birth && address + GAP_BETWEEN_OBJECTS < object->bounds.low)
        machine_stop(machine, STOP_UNDEFINED, "%s of an object whose lifetime has ended, or far outside its bounds",
                     verb);
    machine_stop(machine, STOP_UNDEFINED,
                 "%s of %" PRIu64 " bytes at offset %" PRId64 " of an object of %" PRIu64 " bytes", verb, size,
                 (int64_t)(address - object->bounds.low), object->bounds.high - object->bounds.low);
}

Object *check_access(Machine *machine, const Cell *pointer, uint64_t size, Alignment alignment, Access access)
{
    const char *verb = access == ACCESS_READ ? "a read" : "a write";
    if (pointer->undef)
        machine_stop(machine, STOP_UNDEFINED, "%s through %s pointer", verb,
                     pointer->is_poison ? "a poison" : "an undef");
    Object *object = object_of(machine, pointer);
    if (!claim_bounds(object, pointer->bits, size))
        stop_out_of_bounds(machine, object, pointer->bits, size, verb);
    if (!object->is_live)
        machine_stop(machine, STOP_UNDEFINED, "%s of an object outside its lifetime", verb);
    if ((pointer->bits & (alignment_bytes(alignment) - 1)) && !machine->allows_misalignment)
        machine_stop(machine, STOP_UNDEFINED, "%s that is not aligned to %" PRIu64 " bytes", verb,
                     alignment_bytes(alignment));
    if (object->is_constant && (access & ACCESS_WRITE))
        machine_stop(machine, STOP_UNDEFINED, "a write to a constant");
    if (machine->mode == MODE_PROGRAM)
        return object;
    if (!object->is_constant && (access & ~permitted_access(machine, pointer)))
        machine_stop(machine, STOP_UNDEFINED, "%s that an attribute or a `tail` marker forbids", verb);
    spend_fuel(machine, 1 + size / 16);
    machine->host->note_access(machine, pointer, size, access);
    return object;
}

/* ---- Accesses ---- */

Bytes access_bytes(Machine *machine, const Cell *pointer, uint64_t size, Alignment alignment, Access access)
{
    return object_bytes(machine, check_access(machine, pointer, size, alignment, access), pointer->bits, size);
}

void load_datum(Machine *machine, const Cell *pointer, Alignment alignment, Datum result)
{
    uint64_t size = shape_of(machine, result.type)->size;
    Object *object = object_of(machine, pointer);
    /* Loads may be speculated past lifetime markers, so they give poison and no worse. */
    bool is_dormant = object->kind == OBJECT_STACK && !object->is_live && machine->mode != MODE_PROGRAM;
    /* So do those that are speculated into a function that promises only to write. */
    bool is_unreadable =
        machine->mode == MODE_CONCRETE && !object->is_constant && permitted_access(machine, pointer) == ACCESS_WRITE;
    if ((is_dormant || is_unreadable) && !pointer->undef && claim_bounds(object, pointer->bits, size))
        set_poison(machine, result);
    else if (size)
        decode_datum(machine, access_bytes(machine, pointer, size, alignment, ACCESS_READ), result);
}

void store_datum(Machine *machine, const Cell *pointer, Alignment alignment, Datum value)
{
    uint64_t size = shape_of(machine, value.type)->size;
    if (size)
        encode_datum(machine, access_bytes(machine, pointer, size, alignment, ACCESS_WRITE), value);
}

void copy_memory(Machine *machine, const Cell *to, const Cell *from, uint64_t size, bool may_overlap)
{
    if (!size)
        return;
    Object *source = check_access(machine, from, size, 0, ACCESS_READ);
    Object *destination = check_access(machine, to, size, 0, ACCESS_WRITE);
    if (!may_overlap && to->bits != from->bits && to->bits < from->bits + size && from->bits < to->bits + size)
        machine_stop(machine, STOP_UNDEFINED, "the two sides of a memcpy overlap");
    object_bytes(machine, source, from->bits, size);
    Bytes target = object_bytes(machine, destination, to->bits, size);
    move_bytes(target, object_bytes(machine, source, from->bits, size), size);
    /* LLVM may make a short copy through an integer, which is poison as a whole if any of its bytes is. */
    if (machine->mode == MODE_WIDEST && size <= INTEGER_COPY_LIMIT && memchr(target.states, BYTE_POISON, size))
        fill_bytes(target, size, (Cell){.undef = UINT64_MAX, .is_poison = true});
}

void set_memory(Machine *machine, const Cell *to, Cell byte, uint64_t size)
{
    if (size)
        fill_bytes(access_bytes(machine, to, size, 0, ACCESS_WRITE), size, byte);
}
