/* Addresses, loads and stores. A vector is moved in the widest pieces that its segment and alignment allow. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "target/gcn/select/select.h"

/* ---- Addresses ---- */

static Segment private_segment(const Selector *selector)
{
    return gcn_processor(selector->compilation) == GFX942 ? SEGMENT_SCRATCH : SEGMENT_BUFFER;
}

Address place_in_frame(const Selector *selector, uint32_t object, int32_t offset)
{
    return (Address){private_segment(selector), ABSENT, ABSENT, offset, object};
}

/* A symbol keeps its offset, which costs nothing in its relocation. */
static PointerOffset constant_steps(const Selector *selector, Value pointer)
{
    return is_local(pointer) ? strip_constant_offsets(selector->function, pointer) : (PointerOffset){pointer, 0, true};
}

/* A scalar base and an unsigned 32-bit offset save the lanes a 64-bit addition, and a register. */
static bool match_scalar_base(Selector *selector, Value pointer, Address *address)
{
    const Function *function = selector->function;
    if (is_in_scalar_bank(selector, pointer)) {
        address->scalar = source(selector, pointer);
        address->vector = number(0);
        return true;
    }
    if (opcode_of(function, pointer) != OP_GEP || operands_of(function, pointer).count != 2 ||
        !is_in_scalar_bank(selector, operand(function, pointer, 0)))
        return false;
    Value index = operand(function, pointer, 1);
    uint64_t scale = allocation_size(selector->module, inst_at(function, pointer)->element_type);
    Operand narrow;
    if (scale - 1 >= INT32_MAX || bits_of(selector, index) != 64 ||
        !fits_in_bits(selector, index, 32 - ceil_log2(scale), false) || !match_narrow(selector, index, false, &narrow))
        return false;
    address->scalar = source(selector, operand(function, pointer, 0));
    address->vector = scale_word(selector, narrow, (uint32_t)scale, fits_in_bits(selector, index, 24, false));
    return true;
}

static Address select_global_address(Selector *selector, PointerOffset place, uint32_t size)
{
    enum { REACH = 4096 };
    Address address = {SEGMENT_GLOBAL, ABSENT, ABSENT, .offset = (int32_t)place.offset};
    if (place.offset >= -REACH && place.offset + size <= REACH) {
        if (!match_scalar_base(selector, place.base, &address))
            address.vector = source(selector, place.base);
        return address;
    }
    /* Neighbours share the addition of the part that is out of reach. */
    int64_t far = place.offset & -REACH;
    far += place.offset - far + size > REACH ? REACH : 0;
    address.offset = (int32_t)(place.offset - far);
    Operand base = add_offset(selector, source(selector, place.base), far);
    address.scalar = is_scalar(selector, base) ? base : ABSENT;
    address.vector = is_scalar(selector, base) ? number(0) : base;
    return address;
}

Address gcn_select_address(Selector *selector, Value pointer, uint32_t size)
{
    enum { REACH = 4096, LOCAL_REACH = 1 << 16 };
    PointerOffset place = constant_steps(selector, pointer);
    uint32_t space = address_space_of(selector->function, pointer);
    if (space == GPU_GLOBAL || space == GPU_CONSTANT)
        return select_global_address(selector, place, size);
    if (space != GPU_FLAT && space != GPU_LOCAL && space != GPU_PRIVATE)
        refuse(selector->compilation, selector->current, "an access to address space %u", space);
    if (frame_object_of(selector, place.base) && place.offset >= 0 && place.offset < INT32_MAX / 2)
        return place_in_frame(selector, frame_object_of(selector, place.base), (int32_t)place.offset);
    /* The base alone decides which memory a flat address is in, and a private one must not be negative. */
    if (place.offset < 0 || place.offset + size > (space == GPU_LOCAL ? LOCAL_REACH : REACH) ||
        (space != GPU_LOCAL && !place.is_inbounds))
        place = (PointerOffset){pointer, 0, true};
    Segment segment = space == GPU_FLAT ? SEGMENT_FLAT : space == GPU_LOCAL ? SEGMENT_LOCAL : private_segment(selector);
    return (Address){segment, source(selector, place.base), ABSENT, .offset = (int32_t)place.offset};
}

Operand aperture_of(Selector *selector, uint32_t address_space)
{
    return half_of(compute(selector, GCN_S_MOV_B64,
                           physical_operand(address_space == GPU_LOCAL ? GCN_SHARED_BASE : GCN_PRIVATE_BASE)),
                   1);
}

/* A flat null is -1 in the two narrow spaces. */
Operand gcn_select_address_cast(Selector *selector)
{
    Value pointer = argument(selector, 0);
    uint32_t from = address_space_of(selector->function, pointer),
             to = address_space_of(selector->function, selector->current);
    Operand value = source(selector, pointer);
    if (bits_of(selector, pointer) == 64 && bits_of(selector, selector->current) == 64)
        return value;
    if (from == GPU_FLAT && (to == GPU_LOCAL || to == GPU_PRIVATE)) {
        Operand is_valid = compare_words(selector, ICMP_NE, value, wide_constant(selector, 0));
        return choose_by_mask(selector, is_valid, is_scalar(selector, value), half_of(value, 0), number(-1));
    }
    if (to != GPU_FLAT || (from != GPU_LOCAL && from != GPU_PRIVATE))
        refuse(selector->compilation, selector->current, "a cast from address space %u to %u", from, to);
    state_of(selector)->has_flat_scratch |= from == GPU_PRIVATE;
    Operand flat = pair_of(selector, (Halves){value, aperture_of(selector, from)});
    if (frame_object_of(selector, pointer) || as_global(selector->module, pointer))
        return flat;
    Operand is_valid = compare_words(selector, ICMP_NE, value, number(-1));
    return choose_by_mask(selector, is_valid, is_scalar(selector, value), flat, wide_constant(selector, 0));
}

/* ---- Instructions ---- */

MInst *emit_vector_access(Selector *selector, GcnOpcode flat_opcode, Address address, Operand destination, Operand data)
{
    GcnOpcode opcode = flat_opcode + address.segment;
    bool is_buffer = address.segment == SEGMENT_BUFFER;
    const Operand operands[] = {destination, address.vector, data,
                                is_buffer ? physical_operand(SCRATCH_DESCRIPTOR) : address.scalar,
                                physical_operand(GCN_ZERO)};
    uint32_t first = gcn_table[opcode].destination == GCN_NONE;
    MInst *access = emit(selector, REAL(opcode), operands + first, (is_buffer ? 5 : 4) - first);
    access->immediate = address.offset;
    if (address.frame_object)
        access->reference = make_reference(REFERS_TO_FRAME, address.frame_object);
    return access;
}

/* By bytes: 1, 2, 4, 8, 12, 16. */
static const struct {
    GcnOpcode load, store, local_load, local_store;
} movers[] = {
    {GCN_FLAT_LOAD_UBYTE, GCN_FLAT_STORE_BYTE, GCN_DS_READ_U8, GCN_DS_WRITE_B8},
    {GCN_FLAT_LOAD_USHORT, GCN_FLAT_STORE_SHORT, GCN_DS_READ_U16, GCN_DS_WRITE_B16},
    {GCN_FLAT_LOAD_DWORD, GCN_FLAT_STORE_DWORD, GCN_DS_READ_B32, GCN_DS_WRITE_B32},
    {GCN_FLAT_LOAD_DWORDX2, GCN_FLAT_STORE_DWORDX2, GCN_DS_READ_B64, GCN_DS_WRITE_B64},
    {GCN_FLAT_LOAD_DWORDX3, GCN_FLAT_STORE_DWORDX3, GCN_DS_READ_B96, GCN_DS_WRITE_B96},
    {GCN_FLAT_LOAD_DWORDX4, GCN_FLAT_STORE_DWORDX4, GCN_DS_READ_B128, GCN_DS_WRITE_B128},
};

/* Loads into `value` if that is a definition, and otherwise stores it. */
static void emit_move(Selector *selector, Address address, uint32_t bytes, Operand value)
{
    uint32_t row = bytes < 4 ? bytes - 1 : bytes / 4 + 1;
    MInst *access;
    if (address.segment != SEGMENT_LOCAL)
        access = is_def(value) ? emit_vector_access(selector, movers[row].load, address, value, ABSENT)
                               : emit_vector_access(selector, movers[row].store, address, ABSENT, value);
    else
        access = is_def(value) ? emit(selector, REAL(movers[row].local_load), OPERANDS(value, address.vector))
                               : emit(selector, REAL(movers[row].local_store), OPERANDS(address.vector, value));
    access->immediate = address.offset;
    mark_access(selector, access);
}

/* In bytes. The buffer instructions reach a lane's memory a word at a time. */
static uint32_t widest_move(Address address, Alignment alignment)
{
    if (address.segment == SEGMENT_LOCAL)
        return (uint32_t)min_unsigned(max_unsigned(alignment_bytes(alignment), 4), 16);
    return address.segment == SEGMENT_BUFFER ? 4 : 16;
}

/* An access is made of equal parts. Each instruction moves a run of them, or half of one. */
typedef struct {
    Address address;
    Alignment alignment;
    uint32_t part_count, part_bytes;
} Transfer;

static Transfer start_transfer(Selector *selector)
{
    const Function *function = selector->function;
    TypeId type = accessed_type(function, selector->current);
    Value pointer = accessed_pointer(function, selector->current);
    uint64_t size = store_size(selector->module, type);
    if (size > 2048)
        refuse(selector->compilation, selector->current, "an access of %llu bytes", (unsigned long long)size);
    uint32_t count = parts_of_type(selector->compilation, type).count;
    Alignment alignment = inst_at(function, selector->current)->alignment;
    if (address_space_of(function, pointer) == GPU_LOCAL)
        alignment = (Alignment)max_unsigned(alignment, known_alignment(function, pointer));
    return (Transfer){gcn_select_address(selector, pointer, (uint32_t)size), alignment, count, (uint32_t)size / count};
}

static Address address_at(const Transfer *transfer, uint32_t offset)
{
    Address address = transfer->address;
    address.offset += (int32_t)offset;
    return address;
}

/* How many of the parts from `first` to `end` go in one instruction; 0 if one part takes two. */
static uint32_t parts_in_move(const Transfer *transfer, uint32_t first, uint32_t end)
{
    uint32_t widest =
        widest_move(transfer->address, alignment_at_offset(transfer->alignment, first * transfer->part_bytes));
    return (uint32_t)min_unsigned(widest / transfer->part_bytes, end - first);
}

/* Where there is packed arithmetic on floats, words are taken apart by way of pairs. */
static void split_into_parts(Selector *selector, VReg whole, VReg first_part, uint32_t count)
{
    MFunction *machine = selector->machine;
    bool is_by_pairs = count % 2 == 0 && vreg_info(machine, whole)->units == count &&
                       gcn_exists_on(GCN_V_PK_FMA_F32, gcn_processor(selector->compilation));
    Operand operands[1 + MOST_UNITS];
    uint32_t piece_count = is_by_pairs ? count / 2 : count;
    for (uint32_t i = 0; i < piece_count; i++)
        operands[i] = def_operand(!is_by_pairs ? first_part + i
                                  : count == 2 ? whole
                                               : new_registers(machine, VGPRS, 2));
    operands[piece_count] = use_operand(whole);
    if (piece_count > 1)
        emit(selector, M_SPLIT, operands, piece_count + 1);
    for (uint32_t i = 0; i < count && is_by_pairs; i++)
        define_register(selector, first_part + i, half_of(use_operand(operands[i / 2].value), i % 2));
}

/* ---- Loads ---- */

static Operand load_scalars(Selector *selector, Operand base, int64_t offset, uint32_t words)
{
    Operand loaded = compute(selector, GCN_S_LOAD_DWORD + floor_log2(words), base, ABSENT);
    last_emitted(selector)->immediate = (int32_t)offset;
    return loaded;
}

void load_scalar_value(Selector *selector, Value value, Operand base, int64_t offset)
{
    Parts parts = parts_of_type(selector->compilation, type_of(selector->function, value));
    for (uint32_t i = 0; i < parts.count; i++) {
        const Part *part = &parts.items[i];
        if (!is_part_requested(selector, value, i))
            continue;
        /* The lanes of a vector lie end to end, however narrow. */
        uint64_t lane_bits = type_bits(selector->module, scalar_type(selector->module, part->original));
        uint64_t part_bits = type_bits(selector->module, part->type), per_lane = (lane_bits - 1) / part_bits + 1;
        uint64_t in_lane = part->piece % per_lane * part_bits;
        uint64_t bit = 8 * ((uint64_t)offset + part->offset) + part->piece / per_lane * lane_bits + in_lane;
        uint32_t shift = bit % 32;
        bool takes_two = part_bits > 32 || shift + min_unsigned(part_bits, lane_bits - in_lane) > 32;
        Operand loaded = load_scalars(selector, base, 4 * (int64_t)(bit / 32), 1 + takes_two);
        if (shift && part_bits > 32)
            refuse(selector->compilation, NO_VALUE, "a misaligned 64-bit kernel argument");
        if (shift && takes_two)
            loaded = half_of(compute(selector, GCN_S_LSHR_B64, loaded, number(shift)), 0);
        else if (shift)
            loaded = alu(selector, ALU_LSHR, loaded, number(shift));
        define_register(selector, result_of(selector, value) + i,
                        part->type == I1_TYPE ? mask_of_bit(selector, loaded) : loaded);
    }
}

static uint32_t hidden_words_at(int64_t offset, uint64_t size)
{
    if (offset < 0 || (uint64_t)offset + size > HIDDEN_SIZE)
        return UINT32_MAX;
    return (uint32_t)(low_bits((uint32_t)((uint64_t)offset + size + 7) / 8) & ~low_bits((uint32_t)offset / 8));
}

static void select_scalar_load(Selector *selector)
{
    enum { REACH = 1 << 19 }; /* Forward only: the field has a sign, but the hardware cannot go below the base. */
    const Inst *load = inst_at(selector->function, selector->current);
    Value pointer = argument(selector, 0);
    /* The base must be aligned. If the load is not, its bank was chosen because what it steps from is. */
    bool is_aligned = alignment_bytes(load->alignment) >= 4;
    PointerOffset place =
        is_aligned ? constant_steps(selector, pointer) : strip_constant_offsets(selector->function, pointer);
    if (is_aligned && place.offset % 4)
        place = (PointerOffset){pointer, 0, true};
    Operand base;
    if (intrinsic_of(selector->function, place.base) == INTRINSIC_AMDGCN_IMPLICITARG_PTR &&
        is_gpu_kernel(selector->function->global)) {
        state_of(selector)->program.needs.hidden_words |=
            hidden_words_at(place.offset, store_size(selector->module, load->type));
        base = input_value(selector, INPUT_ARGUMENT_POINTER);
        place.offset += state_of(selector)->arguments.hidden_offset;
    } else {
        base = source(selector, place.base);
    }
    int64_t far = place.offset & -REACH;
    load_scalar_value(selector, selector->current, add_offset(selector, base, far), place.offset - far);
}

static void load_run(Selector *selector, const Transfer *transfer, uint32_t first, uint32_t count)
{
    VReg result = result_of(selector, selector->current) + first;
    uint32_t offset = first * transfer->part_bytes;
    if (count == 0) {
        VReg halves[] = {new_registers(selector->machine, VGPRS, 1), new_registers(selector->machine, VGPRS, 1)};
        for (uint32_t i = 0; i < 2; i++)
            emit_move(selector, address_at(transfer, offset + 4 * i), 4, def_operand(halves[i]));
        emit(selector, M_COLLECT, OPERANDS(def_operand(result), use_operand(halves[0]), use_operand(halves[1])));
        return;
    }
    VReg whole = count == 1 ? result : new_registers(selector->machine, VGPRS, count * transfer->part_bytes / 4);
    emit_move(selector, address_at(transfer, offset), count * transfer->part_bytes, def_operand(whole));
    if (count > 1)
        split_into_parts(selector, whole, result, count);
}

void gcn_select_load(Selector *selector)
{
    Value load = selector->current;
    if (is_in_scalar_bank(selector, load)) {
        select_scalar_load(selector);
        return;
    }
    Transfer transfer = start_transfer(selector);
    uint32_t first = 0, end = transfer.part_count;
    if (is_simple_access(inst_at(selector->function, load))) {
        while (first < end && !is_part_requested(selector, load, first))
            first++;
        while (first < end && !is_part_requested(selector, load, end - 1))
            end--;
    }
    order_before_access(selector);
    for (uint32_t count; first < end; first += count ? count : 1)
        load_run(selector, &transfer, first, count = parts_in_move(&transfer, first, end));
    order_after_access(selector);
}

/* ---- Stores ---- */

void gcn_select_store(Selector *selector)
{
    Transfer transfer = start_transfer(selector);
    order_before_access(selector);
    for (uint32_t first = 0, count; first < transfer.part_count; first += count ? count : 1) {
        uint32_t offset = first * transfer.part_bytes;
        Operand pieces[4];
        count = parts_in_move(&transfer, first, transfer.part_count);
        for (uint32_t i = 0; i == 0 || i < count; i++)
            pieces[i] = use_operand(use_part(selector, argument(selector, 0), first + i));
        if (count)
            emit_move(selector, address_at(&transfer, offset), count * transfer.part_bytes,
                      collect(selector, VGPRS, pieces, count));
        for (uint32_t half = 0; half < 2 && !count; half++)
            emit_move(selector, address_at(&transfer, offset + 4 * half), 4, half_of(pieces[0], half));
    }
    order_after_access(selector);
}
