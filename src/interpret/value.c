/* The shapes of types, and access to the lanes of values. */
#include "interpret/machine.h"

#include <inttypes.h>

/* The most cells in one value, and the most elements that are visited to find them. */
enum { CELL_LIMIT = 1 << 14 };

static void add_lane(Machine *machine, Shape *shape, LaneShape lane)
{
    if (is_pointer_type(machine->module, lane.type) && (lane.width > 64 || lane.width < 32))
        machine_stop(machine, STOP_UNSUPPORTED, "pointers of %u bits are not modelled", lane.width);
    lane.cell = shape->cell_count;
    shape->cell_count += wide_word_count(lane.width);
    vec_push(&machine->arena, &shape->lanes, lane);
}

static void add_lanes(Machine *machine, Shape *shape, TypeId type, uint64_t offset, uint32_t *visited)
{
    Module *module = machine->module;
    TypeKind kind = type_kind(module, type);
    bool has_elements = kind >= TYPE_VECTOR && kind <= TYPE_STRUCT;
    uint64_t count = has_elements ? element_count(module, type) : 1;
    if (kind < TYPE_HALF || type_kind(module, scalar_type(module, type)) > TYPE_STRUCT)
        return;
    uint64_t width = is_aggregate_type(module, type) ? 1 : type_bits(module, scalar_type(module, type));
    if (count > CELL_LIMIT ||
        (*visited += (uint32_t)min_unsigned(count * ((width + 63) / 64), CELL_LIMIT + 1)) > CELL_LIMIT)
        machine_stop(machine, STOP_UNSUPPORTED, "a value is too large");
    for (uint64_t i = 0; i < count; i++) {
        LaneShape lane = {.type = scalar_type(module, type), .width = (uint32_t)width, .offset = offset};
        if (is_aggregate_type(module, type)) {
            uint64_t start = type_layout(module, type)->is_sized ? element_offset(module, type, i) : 0;
            add_lanes(machine, shape, element_type(module, type, i), offset + start, visited);
            continue;
        }
        lane.is_packed = kind == TYPE_VECTOR && width % 8;
        lane.size = (uint32_t)store_size(module, lane.is_packed ? type : lane.type);
        if (lane.is_packed)
            lane.bit = (uint32_t)lane_position(module, i, count, lane.width);
        else
            lane.offset += i * lane.size;
        add_lane(machine, shape, lane);
    }
}

const Shape *shape_of(Machine *machine, TypeId type)
{
    if (LIKELY(type < machine->shapes.count && machine->shapes.items[type]))
        return machine->shapes.items[type];
    Shape *shape = arena_zeroed(&machine->arena, 1, sizeof *shape);
    uint32_t visited = 0;
    add_lanes(machine, shape, type, 0, &visited);
    shape->size = shape->lanes.count ? store_size(machine->module, type) : 0;
    uint64_t bits = 0;
    for_each (lane, &shape->lanes)
        bits += lane->width;
    shape->has_padding = bits != shape->size * 8;
    vec_cover(&machine->arena, &machine->shapes, type + 1);
    return machine->shapes.items[type] = shape;
}

Datum new_datum(Machine *machine, TypeId type)
{
    return (Datum){type, arena_zeroed(&machine->scratch, shape_of(machine, type)->cell_count + 1, sizeof(Cell))};
}

/* ---- Lanes ---- */

Lane read_lane(Machine *machine, const Cell *cells, uint32_t width)
{
    if (width <= 64)
        return (Lane){wide_inline(width, cells->bits), wide_inline(width, cells->undef), cells->origin,
                      cells->is_poison};
    uint32_t count = wide_word_count(width);
    uint64_t *bits = arena_array(&machine->scratch, 2 * (size_t)count, sizeof *bits), *undef = bits + count;
    for (uint32_t i = 0; i < count; i++) {
        bits[i] = cells[i].bits;
        undef[i] = cells[i].undef;
    }
    return (Lane){wide_from_words(&machine->scratch, width, bits, count),
                  wide_from_words(&machine->scratch, width, undef, count), 0, cells->is_poison};
}

void write_lane(Cell *cells, Lane lane)
{
    for (uint32_t i = 0; i < wide_word_count(lane.bits.width); i++)
        cells[i] = (Cell){wide_words(&lane.bits)[i], lane.is_poison ? UINT64_MAX : wide_words(&lane.undef)[i],
                          lane.origin, lane.is_poison};
}

Lane defined_lane(Machine *machine, Wide bits)
{
    return (Lane){.bits = bits, .undef = wide_zero(&machine->scratch, bits.width)};
}

Lane poison_lane(Machine *machine, uint32_t width)
{
    return (Lane){wide_zero(&machine->scratch, width), wide_all_ones(&machine->scratch, width), 0, true};
}

Lane arbitrary_lane(Machine *machine, uint32_t width)
{
    if (machine->mode != MODE_CONCRETE)
        return (Lane){.bits = wide_zero(&machine->scratch, width), .undef = wide_all_ones(&machine->scratch, width)};
    return defined_lane(machine, wide_from_signed(&machine->scratch, width, (int64_t)random_word(&machine->random)));
}

uint32_t lane_count(Machine *machine, Datum datum)
{
    return shape_of(machine, datum.type)->lanes.count;
}

Lane lane_of(Machine *machine, Datum datum, uint32_t index)
{
    const Shape *shape = shape_of(machine, datum.type);
    const LaneShape *lane = &shape->lanes.items[shape->lanes.count == 1 ? 0 : index];
    return read_lane(machine, datum.cells + lane->cell, lane->width);
}

void set_lane(Machine *machine, Datum datum, uint32_t index, Lane lane)
{
    write_lane(datum.cells + shape_of(machine, datum.type)->lanes.items[index].cell, lane);
}

/* ---- Whole values ---- */

void copy_datum(Machine *machine, Cell *to, Datum from)
{
    for (uint32_t i = 0, count = shape_of(machine, from.type)->cell_count; i < count; i++)
        to[i] = from.cells[i];
}

void set_poison(Machine *machine, Datum datum)
{
    for_each (lane, &shape_of(machine, datum.type)->lanes)
        write_lane(datum.cells + lane->cell, poison_lane(machine, lane->width));
}

void set_arbitrary(Machine *machine, Datum datum)
{
    for_each (lane, &shape_of(machine, datum.type)->lanes)
        write_lane(datum.cells + lane->cell, arbitrary_lane(machine, lane->width));
}

void require_defined(Machine *machine, Datum datum, const char *what)
{
    for (uint32_t i = 0, count = shape_of(machine, datum.type)->cell_count; i < count; i++)
        if (datum.cells[i].undef)
            machine_stop(machine, STOP_UNDEFINED, "%s is %s", what, datum.cells[i].is_poison ? "poison" : "undef");
}

uint64_t defined_word(Machine *machine, Datum datum, const char *what)
{
    require_defined(machine, datum, what);
    for (uint32_t i = 1; i < shape_of(machine, datum.type)->cell_count; i++)
        if (datum.cells[i].bits)
            return UINT64_MAX;
    return datum.cells->bits;
}

void set_word(Machine *machine, Datum datum, int64_t number)
{
    for_each (lane, &shape_of(machine, datum.type)->lanes)
        write_lane(datum.cells + lane->cell,
                   defined_lane(machine, wide_from_signed(&machine->scratch, lane->width, number)));
}

/* ---- Text ---- */

static void put_pointer(Buffer *buffer, Machine *machine, Cell pointer)
{
    const Object *object = machine->objects.items[root_origin(machine, pointer.origin)];
    if (object->kind != OBJECT_GLOBAL || !object->global) {
        put_format(buffer, pointer.bits ? "0x%" PRIx64 : "null", pointer.bits);
        return;
    }
    put_format(buffer, "@" TEXT_FORMAT, TEXT_ARGUMENT(global_name(machine->module, object->global)));
    if (pointer.bits != object->bounds.low)
        put_format(buffer, "%+" PRId64, (int64_t)(pointer.bits - object->bounds.low));
}

static void put_lane(Buffer *buffer, Machine *machine, TypeId type, Lane lane)
{
    Arena *scratch = &machine->scratch;
    if (lane.is_poison || wide_is_all_ones(lane.undef)) {
        put_string(buffer, lane.is_poison ? "poison" : "undef");
        return;
    }
    if (is_pointer_type(machine->module, type))
        put_pointer(buffer, machine, (Cell){.bits = wide_low64(lane.bits), .origin = lane.origin});
    else if (is_float_type(type) && real_is_computable(real_format(type)))
        put_format(buffer, "%g (0x%s)", real_to_double(real_format(type), wide_low128(lane.bits)),
                   wide_to_hex(scratch, lane.bits));
    else if (type == I1_TYPE)
        put_string(buffer, wide_is_zero(lane.bits) ? "false" : "true");
    else
        put_string(buffer, wide_to_decimal(scratch, lane.bits, true));
    if (!wide_is_zero(lane.undef))
        put_format(buffer, " but for the bits 0x%s", wide_to_hex(scratch, lane.undef));
}

void put_datum(Buffer *buffer, Machine *machine, Datum datum)
{
    const Shape *shape = shape_of(machine, datum.type);
    put_string(buffer, shape->lanes.count == 1 ? "" : "<");
    for_each (lane, &shape->lanes) {
        put_string(buffer, lane == shape->lanes.items ? "" : ", ");
        put_lane(buffer, machine, lane->type, read_lane(machine, datum.cells + lane->cell, lane->width));
    }
    put_string(buffer, shape->lanes.count == 1 ? "" : ">");
}
