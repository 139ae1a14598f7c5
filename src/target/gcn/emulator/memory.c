/* Loads, stores and atomics in every segment, each checked against the bounds of what it addresses. */
#include "interpret/gpu/operations.h"
#include "target/gcn/emulator/lanes.h"
#include "target/gcn/emulator/state.h"

#include <inttypes.h>

typedef enum { SPACE_GLOBAL, SPACE_LOCAL, SPACE_PRIVATE } Space;

typedef struct {
    Space space;
    uint64_t address; /* In scratch, that of the lane's first word. */
    uint32_t offset;  /* In scratch, within the lane's own bytes. */
} Place;

static const char *verb_of(bool is_store)
{
    return is_store ? "a write" : "a read";
}

static bool may_touch_image(const LoadedKernel *kernel, uint64_t offset, bool is_store)
{
    for_each (segment, &kernel->segments)
        if (offset >= segment->start && offset < segment->end)
            return segment->is_writable || !is_store;
    return false;
}

static void transfer(uint8_t *memory, uint8_t *data, uint64_t size, bool is_store)
{
    memcpy(is_store ? memory : data, is_store ? data : memory, size);
}

/* A read that is aligned to its size cannot cross a page, so compilers widen reads that far. */
static uint64_t bytes_in_bounds(const Region *region, uint64_t offset, uint32_t size, bool is_store)
{
    uint64_t available = offset < region->size ? min_unsigned(region->size - offset, size) : 0;
    return available == size || (!is_store && offset % size == 0) ? available : 0;
}

static void access_global(const Emulator *emulator, uint64_t address, uint8_t *data, uint32_t size, bool is_store)
{
    uint64_t number = address >> REGION_SHIFT;
    if (number == 0 || number == REGION_SCRATCH || number >= emulator->regions.count)
        fault(emulator, "out of bounds: %s at 0x%" PRIx64 ", where there is no memory", verb_of(is_store), address);
    const Region *region = &emulator->regions.items[number];
    uint64_t offset = address - region_address((uint32_t)number),
             count = bytes_in_bounds(region, offset, size, is_store);
    if (count == 0)
        fault(emulator, "out of bounds: %s of %u bytes at offset %" PRId64 " of %s of %" PRIu64 " bytes",
              verb_of(is_store), size, (int64_t)offset, number >= FIRST_BUFFER_REGION ? "a buffer" : "a segment",
              region->size);
    if (number == REGION_IMAGE ? !may_touch_image(&emulator->kernel, offset, is_store)
                               : is_store && number < FIRST_BUFFER_REGION)
        fault(emulator, "out of bounds: %s of memory that does not allow it", verb_of(is_store));
    transfer(region->bytes + offset, data, count, is_store);
}

static void access_local(Emulator *emulator, uint32_t address, uint8_t *data, uint32_t size, bool is_store)
{
    uint32_t count = (uint32_t)bytes_in_bounds(&emulator->local, address, size, is_store);
    if (count == 0)
        fault(emulator, "out of bounds: %s of %u bytes at %d in LDS of %" PRIu64 " bytes", verb_of(is_store), size,
              (int32_t)address, emulator->local.size);
    check_local_access(emulator, address, count, is_store);
    transfer(emulator->local.bytes + address, data, count, is_store);
}

/* The lanes of a wave interleave their words. */
static void access_private(const Emulator *emulator, Place place, uint8_t *data, uint32_t size, bool is_store)
{
    uint64_t wave_size = (uint64_t)emulator->scratch_per_lane * GCN_LANES,
             wave_start = emulator->wave->index * wave_size;
    for (uint32_t done = 0, piece; done < size; done += piece) {
        uint32_t offset = place.offset + done;
        uint64_t at =
            place.address + (uint64_t)(offset / 4) * 4 * GCN_LANES + offset % 4 - region_address(REGION_SCRATCH);
        piece = (uint32_t)min_unsigned(size - done, 4 - offset % 4);
        if (!emulator->kernel.descriptor.has_scratch || at - wave_start >= wave_size ||
            at - wave_start + piece > wave_size)
            fault(emulator, "out of bounds: %s at %" PRId64 " in scratch of %u bytes a lane", verb_of(is_store),
                  (int64_t)(at - wave_start) / (4 * GCN_LANES) * 4, emulator->scratch_per_lane);
        transfer(emulator->regions.items[REGION_SCRATCH].bytes + at, data + done, piece, is_store);
    }
}

static void access(Emulator *emulator, Place place, void *data, uint32_t size, bool is_store)
{
    if (place.space == SPACE_GLOBAL)
        access_global(emulator, place.address, data, size, is_store);
    else if (place.space == SPACE_LOCAL)
        access_local(emulator, (uint32_t)place.address, data, size, is_store);
    else
        access_private(emulator, place, data, size, is_store);
}

/* ---- Addresses ---- */

static uint64_t lane_source(Wave *wave, const GcnInst *inst, uint32_t index, uint64_t lane)
{
    uint32_t count = gcn_source_registers(inst, index);
    return (count > 0 ? vector_at(wave, inst->sources[index])[lane] : 0) |
           (count > 1 ? (uint64_t)vector_at(wave, inst->sources[index] + 1)[lane] << 32 : 0);
}

static Place private_place(uint64_t base, uint64_t lane, uint64_t offset)
{
    return (Place){SPACE_PRIVATE, base + 4 * lane, (uint32_t)offset};
}

static Place place_of(const Emulator *emulator, const GcnInst *inst, uint64_t lane)
{
    Wave *wave = emulator->wave;
    uint64_t own = lane_source(wave, inst, 0, lane), address = own + (uint64_t)inst->immediate;
    GcnFormat format = gcn_table[inst->opcode].format;
    uint64_t base = format != GCN_DS && gcn_source_registers(inst, 2) ? scalar_source(emulator, inst, 2) : 0;
    if (format == GCN_SCRATCH && (int32_t)(own | base) < 0)
        fault(emulator, "out of bounds: a register of a scratch address is negative");
    switch (format) {
    case GCN_DS: return (Place){SPACE_LOCAL, address, 0};
    case GCN_GLOBAL: return (Place){SPACE_GLOBAL, base + address, 0};
    case GCN_SCRATCH: return private_place(scalar_pair(wave, GCN_FLAT_SCRATCH), lane, base + address);
    case GCN_MUBUF:
        if (!(base >> 63) || inst->buffer.has_index || inst->opcode >= GCN_BUFFER_LOAD_FORMAT_X)
            fault(emulator, "buffers other than scratch are not emulated");
        return private_place((base & low_bits(48)) + scalar_source(emulator, inst, 3), lane, address);
    default: /* The aperture is chosen before the offset is added. */
        return own >> 32 == PRIVATE_APERTURE
                   ? private_place(scalar_pair(wave, GCN_FLAT_SCRATCH), lane, address)
                   : (Place){own >> 32 == LOCAL_APERTURE ? SPACE_LOCAL : SPACE_GLOBAL, address, 0};
    }
}

/* ---- Loads and stores ---- */

typedef struct {
    uint32_t size;
    bool is_signed, is_high; /* The second: in the upper half of the register. */
} Width;

/* The same access in the flat segment, for the formats that have four opcodes in a row. */
static GcnOpcode flat_opcode(GcnOpcode opcode)
{
    return gcn_is_vmem(opcode) && opcode < GCN_BUFFER_LOAD_FORMAT_X ? opcode - (gcn_table[opcode].format - GCN_FLAT)
                                                                    : opcode;
}

static Width width_of(GcnOpcode opcode)
{
    switch (flat_opcode(opcode)) {
    case GCN_DS_READ_U8:
    case GCN_DS_READ_U8_D16:
    case GCN_DS_WRITE_B8:
    case GCN_FLAT_LOAD_UBYTE:
    case GCN_FLAT_LOAD_UBYTE_D16:
    case GCN_FLAT_STORE_BYTE: return (Width){1, false, false};
    case GCN_DS_READ_U8_D16_HI:
    case GCN_DS_WRITE_B8_D16_HI:
    case GCN_FLAT_LOAD_UBYTE_D16_HI:
    case GCN_FLAT_STORE_BYTE_D16_HI: return (Width){1, false, true};
    case GCN_DS_READ_I8:
    case GCN_DS_READ_I8_D16:
    case GCN_FLAT_LOAD_SBYTE:
    case GCN_FLAT_LOAD_SBYTE_D16: return (Width){1, true, false};
    case GCN_DS_READ_I8_D16_HI:
    case GCN_FLAT_LOAD_SBYTE_D16_HI: return (Width){1, true, true};
    case GCN_DS_READ_U16:
    case GCN_DS_READ_U16_D16:
    case GCN_DS_WRITE_B16:
    case GCN_FLAT_LOAD_USHORT:
    case GCN_FLAT_LOAD_SHORT_D16:
    case GCN_FLAT_STORE_SHORT: return (Width){2, false, false};
    case GCN_DS_READ_U16_D16_HI:
    case GCN_DS_WRITE_B16_D16_HI:
    case GCN_FLAT_LOAD_SHORT_D16_HI:
    case GCN_FLAT_STORE_SHORT_D16_HI: return (Width){2, false, true};
    case GCN_DS_READ_I16:
    case GCN_FLAT_LOAD_SSHORT: return (Width){2, true, false};
    default: break;
    }
    const GcnInfo *info = &gcn_table[opcode];
    uint32_t size = 4 * gcn_type_registers(info->flags & GCN_LOADS ? info->destination : info->sources[1]);
    return (Width){info->flags & GCN_TWO_OFFSETS && (info->flags & GCN_LOADS) ? size / 2 : size, false, false};
}

static void move_data(Emulator *emulator, const GcnInst *inst, Place place, GcnOperand first, Width width,
                      uint64_t lane)
{
    uint32_t words[4] = {0}, count = (width.size + 3) / 4, shift = width.is_high ? 16 : 0;
    bool is_store = gcn_has(inst->opcode, GCN_STORES);
    for (uint32_t i = 0; i < count && is_store; i++)
        words[i] = vector_at(emulator->wave, first + i)[lane] >> shift;
    access(emulator, place, words, width.size, is_store);
    if (is_store)
        return;
    if (width.is_signed)
        words[0] = (uint32_t)sign_extend(words[0], 8 * width.size);
    uint32_t kept = emulator->kernel.may_have_ecc ? 0 : 0xffff0000 >> shift;
    if (gcn_has(inst->opcode, GCN_KEEPS))
        words[0] = (words[0] & 0xffff) << shift | (vector_at(emulator->wave, first)[lane] & kept);
    for (uint32_t i = 0; i < count; i++)
        vector_at(emulator->wave, first + i)[lane] = words[i];
}

static void move_two(Emulator *emulator, const GcnInst *inst, Width width, uint64_t lane)
{
    bool is_strided = inst->opcode == GCN_DS_READ2ST64_B32 || inst->opcode == GCN_DS_READ2ST64_B64 ||
                      inst->opcode == GCN_DS_WRITE2ST64_B32 || inst->opcode == GCN_DS_WRITE2ST64_B64;
    uint64_t base = lane_source(emulator->wave, inst, 0, lane), unit = (uint64_t)width.size * (is_strided ? 64 : 1);
    for (uint32_t i = 0; i < 2; i++) {
        GcnOperand first =
            gcn_has(inst->opcode, GCN_STORES) ? inst->sources[1 + i] : inst->destination + i * width.size / 4;
        move_data(emulator, inst, (Place){SPACE_LOCAL, base + (inst->immediate >> 8 * i & 255) * unit, 0}, first, width,
                  lane);
    }
}

/* ---- Atomics ---- */

#define IN_BOTH_WIDTHS(name) GCN_FLAT_ATOMIC_##name : case GCN_FLAT_ATOMIC_##name##_X2
#define LOCAL(name, suffix)                                               \
    GCN_DS_##name##_##suffix##32 : case GCN_DS_##name##_RTN_##suffix##32: \
    case GCN_DS_##name##_##suffix##64:                                    \
    case GCN_DS_##name##_RTN_##suffix##64

/* In LDS the mode decides whether floats are flushed. In global memory, gfx90a always flushes them. */
static uint64_t add_floats(const Emulator *emulator, GcnOpcode opcode, uint64_t old, uint64_t data)
{
    uint32_t kept = gcn_table[opcode].format == GCN_DS     ? emulator->wave->mode >> FLOAT_DENORMALS_SHIFT
                    : emulator->kernel.processor == GFX90A ? 0
                                                           : KEEPS_DENORMAL_INPUTS | KEEPS_DENORMAL_RESULTS;
    Real sum = kept & KEEPS_DENORMAL_INPUTS
                   ? real_binary(REAL_FLOAT, REAL_ADD, old, data)
                   : real_binary(REAL_FLOAT, REAL_ADD, flushed(REAL_FLOAT, old), flushed(REAL_FLOAT, data));
    return (uint64_t)(kept & KEEPS_DENORMAL_RESULTS ? sum : flushed(REAL_FLOAT, sum));
}

/* `other` is the second value of a compare-and-swap. */
static uint64_t updated(const Emulator *emulator, GcnOpcode opcode, uint64_t old, uint64_t data, uint64_t other,
                        uint32_t width)
{
    RealFormat format = width == 32 ? REAL_FLOAT : REAL_DOUBLE;
    // clang-format off
    switch (flat_opcode(opcode)) {
    case IN_BOTH_WIDTHS(SWAP): case GCN_DS_WRXCHG_RTN_B32: case GCN_DS_WRXCHG_RTN_B64: return data;
    case IN_BOTH_WIDTHS(CMPSWAP): return old == other ? data : old;
    case LOCAL(CMPST, B): return old == data ? other : old;
    case IN_BOTH_WIDTHS(ADD): case LOCAL(ADD, U): return old + data;
    case IN_BOTH_WIDTHS(SUB): case LOCAL(SUB, U): return old - data;
    case IN_BOTH_WIDTHS(AND): case LOCAL(AND, B): return old & data;
    case IN_BOTH_WIDTHS(OR): case LOCAL(OR, B): return old | data;
    case IN_BOTH_WIDTHS(XOR): case LOCAL(XOR, B): return old ^ data;
    case IN_BOTH_WIDTHS(UMIN): case LOCAL(MIN, U): return min_unsigned(old, data);
    case IN_BOTH_WIDTHS(UMAX): case LOCAL(MAX, U): return max_unsigned(old, data);
    case IN_BOTH_WIDTHS(SMIN): case LOCAL(MIN, I): return sign_extend(old, width) < sign_extend(data, width) ? old : data;
    case IN_BOTH_WIDTHS(SMAX): case LOCAL(MAX, I): return sign_extend(old, width) > sign_extend(data, width) ? old : data;
    case IN_BOTH_WIDTHS(INC): case LOCAL(INC, U): return old >= data ? 0 : old + 1;
    case IN_BOTH_WIDTHS(DEC): case LOCAL(DEC, U): return old == 0 || old > data ? data : old - 1;
    case GCN_FLAT_ATOMIC_MIN_F64: case LOCAL(MIN, F): return (uint64_t)real_minimum(format, old, data, REAL_IGNORE_QUIET_NAN);
    case GCN_FLAT_ATOMIC_MAX_F64: case LOCAL(MAX, F): return (uint64_t)real_maximum(format, old, data, REAL_IGNORE_QUIET_NAN);
    case GCN_FLAT_ATOMIC_ADD_F64: case GCN_DS_ADD_F64: case GCN_DS_ADD_RTN_F64:
        return (uint64_t)real_binary(format, REAL_ADD, old, data);
    default: return add_floats(emulator, opcode, old, data);
    }
    // clang-format on
}

static void update_atomically(Emulator *emulator, const GcnInst *inst, uint64_t lane)
{
    Wave *wave = emulator->wave;
    const GcnInfo *info = &gcn_table[inst->opcode];
    uint32_t count = gcn_type_registers(info->format == GCN_DS ? info->sources[1] : info->destination);
    bool has_other = info->format == GCN_DS ? info->sources[2] != GCN_NONE : info->sources[1] != info->destination;
    GcnOperand second = info->format == GCN_DS ? inst->sources[2] : inst->sources[1] + count;
    uint64_t old = 0, data = 0, other = 0;
    for (uint32_t i = 0; i < count; i++) {
        data |= (uint64_t)vector_at(wave, inst->sources[1] + i)[lane] << 32 * i;
        other |= has_other ? (uint64_t)vector_at(wave, second + i)[lane] << 32 * i : 0;
    }
    Place place = place_of(emulator, inst, lane);
    if (place.space == SPACE_PRIVATE && count > 1)
        fault(emulator, "an atomic of 64 bits is in scratch, where it would be dropped");
    if ((place.address | place.offset) % (4 * count))
        fault(emulator, "an atomic is misaligned");
    access(emulator, place, &old, 4 * count, false);
    uint64_t value = updated(emulator, inst->opcode, old, data, other, 32 * count);
    access(emulator, place, &value, 4 * count, true);
    for (uint32_t i = 0; i < count && info->destination != GCN_NONE && inst->destination != GCN_OFF; i++)
        vector_at(wave, inst->destination + i)[lane] = (uint32_t)(old >> 32 * i);
}

/* ---- The rest ---- */

/* A lane that is off gives 0. */
static void permute_lanes(const Emulator *emulator, const GcnInst *inst, uint64_t active)
{
    Wave *wave = emulator->wave;
    bool is_swizzle = inst->opcode == GCN_DS_SWIZZLE_B32;
    const uint32_t *data = vector_at(wave, inst->sources[is_swizzle ? 0 : 1]);
    if (is_swizzle && inst->immediate >= FIRST_UNKNOWN_SWIZZLE)
        fault(emulator, "this swizzle is not emulated");
    VectorRegister result = {0};
    for_each_lane (lane, active) {
        uint64_t other = is_swizzle ? swizzle_source_lane((uint32_t)inst->immediate, (uint32_t)lane)
                                    : place_of(emulator, inst, lane).address / 4 % GCN_LANES;
        if (inst->opcode == GCN_DS_PERMUTE_B32)
            result[other] = data[lane];
        else if (active >> other & 1)
            result[lane] = data[other];
    }
    for_each_lane (lane, active)
        vector_at(wave, inst->destination)[lane] = result[lane];
}

static bool overwrites_input(const Decoded *load)
{
    for_each (range, &load->reads)
        if (gcn_ranges_overlap(*range, load->writes.items[0]))
            return true;
    return false;
}

static void load_scalars(Emulator *emulator, const GcnInst *inst)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    if (info->sources[0] == GCN_NONE) {
        set_scalar_pair(emulator->wave, inst->destination, emulator->executed.all); /* The clocks. */
        return;
    }
    if (info->sources[0] != GCN_B64)
        fault(emulator, "buffers other than scratch are not emulated");
    uint64_t base = scalar_source(emulator, inst, 0);
    uint64_t offset = (uint64_t)inst->immediate + (inst->sources[1] == GCN_OFF ? 0 : scalar_source(emulator, inst, 1));
    if ((int64_t)offset < 0)
        fault(emulator, "the offset of a scalar load is negative");
    if ((base | offset) % 4)
        fault(emulator, "a scalar load is misaligned, and would drop the low bits of its address");
    uint32_t size = 4 * gcn_type_registers(info->destination);
    if (emulator->kernel.may_replay && (base + offset) % size && overwrites_input(emulator->current))
        fault(emulator, "hazard: a scalar load that a page fault could split overwrites its own address");
    access_global(emulator, base + offset, (uint8_t *)&emulator->wave->scalars[inst->destination], size, false);
}

void execute_memory(Emulator *emulator, const GcnInst *inst)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    uint64_t active = scalar_pair(emulator->wave, GCN_EXEC);
    if (info->format == GCN_SMEM) {
        load_scalars(emulator, inst);
    } else if (info->format == GCN_EXPORT) {
        fault(emulator, "exports are not emulated");
    } else if (gcn_is_atomic(inst->opcode)) {
        for_each_lane (lane, active)
            update_atomically(emulator, inst, lane);
    } else if (info->flags & (GCN_LOADS | GCN_STORES)) {
        Width width = width_of(inst->opcode);
        for_each_lane (lane, active)
            if (info->flags & GCN_TWO_OFFSETS)
                move_two(emulator, inst, width, lane);
            else
                move_data(emulator, inst, place_of(emulator, inst, lane),
                          info->flags & GCN_STORES ? inst->sources[1] : inst->destination, width, lane);
    } else if (info->format == GCN_DS) {
        permute_lanes(emulator, inst, active);
    }
}
