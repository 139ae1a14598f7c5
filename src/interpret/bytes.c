/* Values to bytes and back, in the module's byte order. Loads, stores and bitcasts all come through here. */
#include "interpret/machine.h"

void move_bytes(Bytes to, Bytes from, uint64_t size)
{
    memmove(to.values, from.values, size);
    memmove(to.undef, from.undef, size);
    memmove(to.states, from.states, size);
    memmove(to.origins, from.origins, size * sizeof *to.origins);
}

void fill_bytes(Bytes bytes, uint64_t size, Cell byte)
{
    memset(bytes.values, (uint8_t)byte.bits, size);
    memset(bytes.undef, (uint8_t)byte.undef, size);
    memset(bytes.states, byte.is_poison ? BYTE_POISON : 0, size);
}

void fill_undef(Machine *machine, Bytes bytes, uint64_t size)
{
    bool is_concrete = machine->mode == MODE_CONCRETE;
    fill_bytes(bytes, size, is_concrete ? (Cell){.bits = random_word(&machine->random)} : (Cell){.undef = UINT64_MAX});
}

void fill_inputs(Bytes bytes, uint64_t size, uint32_t first_input)
{
    fill_bytes(bytes, size, (Cell){0});
    memset(bytes.states, BYTE_UNREAD, size);
    for (uint64_t i = 0; i < size; i++)
        bytes.origins[i] = first_input + (uint32_t)i;
}

/* Where the byte that holds this bit of the lane is. */
static uint64_t byte_index(const Machine *machine, const LaneShape *lane, uint32_t bit)
{
    uint32_t byte = (lane->bit + bit) / 8;
    return lane->offset + (machine->module->layout.is_big_endian ? lane->size - 1 - byte : byte);
}

/* A lane moves in pieces that each lie within one byte and one cell. */
static uint32_t piece_width(const LaneShape *lane, uint32_t bit)
{
    return lane->is_packed ? 1 : (uint32_t)min_unsigned(8, lane->width - bit);
}

static void encode_lane(const Machine *machine, Bytes bytes, const LaneShape *lane, const Cell *cells)
{
    for (uint32_t bit = 0; bit < lane->width; bit += piece_width(lane, bit)) {
        const Cell *cell = &cells[bit / 64];
        uint64_t at = byte_index(machine, lane, bit), mask = low_bits(piece_width(lane, bit));
        uint32_t shift = (lane->bit + bit) % 8;
        bytes.values[at] = (uint8_t)((bytes.values[at] & ~(mask << shift)) | (cell->bits >> bit % 64 & mask) << shift);
        bytes.undef[at] = (uint8_t)((bytes.undef[at] & ~(mask << shift)) | (cell->undef >> bit % 64 & mask) << shift);
        bytes.states[at] |= cell->is_poison ? BYTE_POISON : cell->origin ? BYTE_POINTER : 0;
        bytes.origins[at] = cell->origin;
    }
}

void encode_datum(Machine *machine, Bytes bytes, Datum datum)
{
    const Shape *shape = shape_of(machine, datum.type);
    /* The bits that round a narrow integer up to a byte are zero on every target, though IR does not say so. */
    if (shape->has_padding && (machine->mode == MODE_WIDEST || is_aggregate_type(machine->module, datum.type)))
        fill_undef(machine, bytes, shape->size);
    else
        fill_bytes(bytes, shape->size, (Cell){0});
    for_each (lane, &shape->lanes) {
        if (machine->mode != MODE_WIDEST && lane->width % 8 && !lane->is_packed)
            fill_bytes(bytes_after(bytes, lane->offset), lane->size, (Cell){0});
        encode_lane(machine, bytes, lane, datum.cells + lane->cell);
    }
}

/* An integer that holds the address of an alloca or of the heap could have been nearly any other. */
static void blur_addresses(const Machine *machine, Bytes bytes, const LaneShape *lane, Cell *cells)
{
    for (uint32_t bit = 0; bit < lane->width; bit += piece_width(lane, bit)) {
        uint64_t at = byte_index(machine, lane, bit);
        if ((bytes.states[at] & BYTE_POINTER) &&
            has_arbitrary_address(machine->objects.items[root_origin(machine, bytes.origins[at])]))
            cells[bit / 64].undef |= low_bits(piece_width(lane, bit)) << bit % 64;
    }
}

static void decode_lane(Machine *machine, Bytes bytes, const LaneShape *lane, Cell *cells)
{
    memset(cells, 0, wide_word_count(lane->width) * sizeof *cells);
    bool is_poison = false, is_pointer = lane->width >= 32 && lane->width <= 64;
    Origin origin = bytes.states[lane->offset] & BYTE_POINTER ? bytes.origins[lane->offset] : 0;
    for (uint32_t bit = 0; bit < lane->width; bit += piece_width(lane, bit)) {
        uint64_t at = byte_index(machine, lane, bit), mask = low_bits(piece_width(lane, bit));
        uint32_t shift = (lane->bit + bit) % 8;
        uint64_t undef = bytes.undef[at] >> shift & mask;
        cells[bit / 64].bits |= (bytes.values[at] >> shift & mask) << bit % 64;
        cells[bit / 64].undef |= undef << bit % 64;
        is_poison |= undef && (bytes.states[at] & BYTE_POISON);
        is_pointer &= (bytes.states[at] & BYTE_POINTER) != 0;
    }
    cells->origin = is_pointer ? origin : 0;
    if (is_poison) {
        write_lane(cells, poison_lane(machine, lane->width));
    } else if (machine->mode == MODE_WIDEST) {
        /* A narrow integer is unspecified unless it was stored as one. */
        uint64_t top = byte_index(machine, lane, lane->width - 1);
        if (lane->width % 8 && !lane->is_packed && (bytes.values[top] & ~bytes.undef[top]) >> lane->width % 8)
            write_lane(cells, poison_lane(machine, lane->width));
        else if (!is_pointer || !is_pointer_type(machine->module, lane->type))
            blur_addresses(machine, bytes, lane, cells);
    }
}

void decode_datum(Machine *machine, Bytes bytes, Datum datum)
{
    for_each (lane, &shape_of(machine, datum.type)->lanes) {
        if (machine->mode != MODE_PROGRAM && memchr(bytes.states + lane->offset, BYTE_UNREAD, lane->size))
            machine->host->choose_input(machine, bytes_after(bytes, lane->offset), lane->size,
                                        lane->is_packed ? NO_TYPE : lane->type);
        decode_lane(machine, bytes, lane, datum.cells + lane->cell);
    }
}
