/* Gives each partition its own alloca, and each use a piece for every partition that it touches. A partition with a
 * register type is then only loaded and stored whole, at that type. One that is never read, or never written, gets no
 * alloca at all. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/memory/promote.h"
#include "opt/memory/reinterpret.h"
#include "opt/memory/sroa/sroa.h"

/* The bytes that a slice and a partition share. */
typedef struct {
    Partition *partition;
    uint64_t in_slice, in_alloca; /* Their offset in each. */
    uint64_t size;
} Piece;

/* The other end of a copy. */
typedef struct {
    Value pointer;
    Alignment alignment;
    Value access; /* Whose metadata its pieces inherit. */
} Outside;

static Piece piece_of(const Slice *slice, Partition *partition)
{
    uint64_t begin = max_unsigned(slice->begin, partition->begin);
    return (Piece){partition, begin - slice->begin, begin - partition->start,
                   min_unsigned(slice->end, partition->end) - begin};
}

Value build_address(Splitter *splitter, Value alloca, int64_t offset, TypeId pointer_type)
{
    Builder plain = splitter->builder;
    plain.simplify = NULL;
    uint64_t size;
    bool is_inside = alloca_size(splitter->function, alloca, &size) && (uint64_t)offset <= size;
    Value address = build_byte_offset(&plain, is_inside ? GEP_INBOUNDS : 0, alloca, offset);
    return build_cast(&plain, OP_ADDRSPACECAST, address, pointer_type);
}

/* A copy's !tbaa.struct lists the offset, size and type tag of each field. */
static MetadataId field_tag(const Function *function, Value copy, uint64_t offset, uint64_t size)
{
    const Module *module = function->module;
    MetadataId fields = attachment_of(function, copy, ATTACH_TBAA_STRUCT);
    uint64_t field_offset, field_size;
    for (uint32_t i = 0; fields && metadata_int(module, metadata_operand(module, fields, i), &field_offset); i += 3)
        if (field_offset == offset && metadata_int(module, metadata_operand(module, fields, i + 1), &field_size))
            return field_size == size ? metadata_operand(module, fields, i + 2) : NO_METADATA;
    return NO_METADATA;
}

static void note_leftover(Splitter *splitter, Value value)
{
    if (is_instruction(splitter->function, value))
        vec_push(splitter->pass->scratch, &splitter->leftovers, value);
}

/* ---- Pieces of the alloca ---- */

static Value address_of_piece(Splitter *splitter, Piece piece)
{
    Value alloca = piece.partition->alloca;
    return build_address(splitter, alloca, (int64_t)piece.in_alloca, type_of(splitter->function, alloca));
}

static Alignment alignment_of_piece(Piece piece)
{
    return alignment_at_offset(piece.partition->alignment, piece.in_alloca);
}

/* The type in which to move a piece that has no type of its own. */
static TypeId type_for_piece(Module *module, Piece piece)
{
    TypeId whole = piece.partition->type;
    return whole && piece.size == store_size(module, whole) ? whole : integer_of_bytes(module, piece.size);
}

static Value load_partition(Splitter *splitter, const Partition *partition)
{
    return build_load(&splitter->builder, partition->type, partition->alloca, partition->alignment);
}

static Value read_piece(Splitter *splitter, Piece piece, TypeId type, Value access)
{
    Builder *builder = &splitter->builder;
    if (!piece.partition->alloca)
        return undef_constant(splitter->module, type);
    if (piece.partition->type)
        return build_read_bytes(builder, load_partition(splitter, piece.partition), piece.in_alloca, type);
    Value load = build_load(builder, type, address_of_piece(splitter, piece), alignment_of_piece(piece));
    inherit_piece_facts(splitter->function, load, access);
    return load;
}

static void write_piece(Splitter *splitter, Piece piece, Value value, Value access)
{
    Builder *builder = &splitter->builder;
    const Partition *partition = piece.partition;
    if (!partition->type) {
        Value store = build_store(builder, value, address_of_piece(splitter, piece), alignment_of_piece(piece));
        inherit_piece_facts(splitter->function, store, access);
        return;
    }
    if (piece.size == partition->end - partition->begin)
        value = build_read_bytes(builder, value, 0, partition->type);
    else
        value = build_write_bytes(builder, load_partition(splitter, partition), piece.in_alloca, value);
    build_store(builder, value, partition->alloca, partition->alignment);
    note_leftover(splitter, value);
}

/* ---- Pieces of other memory ---- */

static Value address_outside(Splitter *splitter, Outside outside, Piece piece)
{
    return build_byte_offset(&splitter->builder, GEP_INBOUNDS, outside.pointer, (int64_t)piece.in_slice);
}

static Value tag_outside(Splitter *splitter, Value made, Outside outside, Piece piece)
{
    Function *function = splitter->function;
    if (opcode_of(function, made) != OP_LOAD && opcode_of(function, made) != OP_STORE)
        return made;
    inherit_piece_facts(function, made, outside.access);
    MetadataId tag = field_tag(function, outside.access, piece.in_slice, piece.size);
    if (tag)
        set_attachment(function, made, ATTACH_TBAA, tag);
    return made;
}

static Value load_outside(Splitter *splitter, Outside outside, Piece piece)
{
    Value load =
        build_load(&splitter->builder, type_for_piece(splitter->module, piece),
                   address_outside(splitter, outside, piece), alignment_at_offset(outside.alignment, piece.in_slice));
    return tag_outside(splitter, load, outside, piece);
}

static void store_outside(Splitter *splitter, Outside outside, Piece piece, Value value)
{
    Value store = build_store(&splitter->builder, value, address_outside(splitter, outside, piece),
                              alignment_at_offset(outside.alignment, piece.in_slice));
    tag_outside(splitter, store, outside, piece);
}

/* ---- Loads and stores ---- */

static bool is_in_one_piece(const Splitter *splitter, const Slice *slice, Piece *piece)
{
    *piece = piece_of(slice, &splitter->partitions.items[splitter->cuts.items[slice->first_cut].partition]);
    return piece->size == store_size(splitter->module, slice->type);
}

/* An integer that is loaded only to be stored is a copy, whose pieces need not be put together. */
static bool match_copy_partner(const Splitter *splitter, const Slice *slice, Value partner, Outside *outside)
{
    const Function *function = splitter->function;
    Value load = slice->kind == SLICE_LOAD ? slice->user : partner;
    Value store = slice->kind == SLICE_LOAD ? partner : slice->user;
    if (opcode_of(function, load) != OP_LOAD || opcode_of(function, store) != OP_STORE ||
        !has_one_use(function, load) || !is_simple_access(inst_at(function, partner)) ||
        slice->end - slice->begin != store_size(splitter->module, slice->type))
        return false;
    *outside = (Outside){accessed_pointer(function, partner), inst_at(function, partner)->alignment, partner};
    return !find_address(splitter, outside->pointer);
}

static Value assemble_load(Splitter *splitter, const Slice *slice)
{
    Module *module = splitter->module;
    Builder *builder = &splitter->builder;
    Value whole = NO_VALUE;
    for_each_partition_of(partition, splitter, slice)
    {
        if (!partition->alloca)
            continue;
        Piece piece = piece_of(slice, partition);
        Value part = read_piece(splitter, piece, integer_of_bytes(module, piece.size), slice->user);
        uint64_t shift = shift_of_part(module, store_size(module, slice->type), piece.in_slice, piece.size);
        part = build_cast(builder, OP_ZEXT, part, slice->type);
        if (shift)
            part = build_binary(builder, OP_SHL, FLAG_NUW, part, int_constant(module, slice->type, shift));
        whole = whole ? build_binary(builder, OP_OR, FLAG_DISJOINT, whole, part) : part;
    }
    return whole ? whole : undef_constant(module, slice->type);
}

static void forward_load_in_pieces(Splitter *splitter, const Slice *slice, Outside outside)
{
    for_each_partition_of(partition, splitter, slice)
    {
        if (!partition->alloca)
            continue;
        Piece piece = piece_of(slice, partition);
        position_before(&splitter->builder, slice->user);
        Value part = read_piece(splitter, piece, type_for_piece(splitter->module, piece), slice->user);
        position_before(&splitter->builder, outside.access);
        store_outside(splitter, outside, piece, part);
    }
    revisit_alloca(splitter, outside.pointer);
    erase_inst(splitter->function, outside.access);
    erase_inst(splitter->function, slice->user);
}

static void rewrite_load(Splitter *splitter, const Slice *slice)
{
    Function *function = splitter->function;
    Piece piece;
    Outside outside;
    if (use_count(function, slice->user) == 0)
        erase_inst(function, slice->user);
    else if (is_in_one_piece(splitter, slice, &piece))
        replace_and_erase(function, slice->user, read_piece(splitter, piece, slice->type, slice->user));
    else if (match_copy_partner(splitter, slice, user_of(function, first_use(function, slice->user)), &outside))
        forward_load_in_pieces(splitter, slice, outside);
    else
        replace_and_erase(function, slice->user, assemble_load(splitter, slice));
}

static void rewrite_store(Splitter *splitter, const Slice *slice)
{
    Function *function = splitter->function;
    Value value = operand(function, slice->user, 0);
    Piece piece;
    Outside outside;
    bool is_whole = is_in_one_piece(splitter, slice, &piece);
    bool is_copy = !is_whole && match_copy_partner(splitter, slice, value, &outside);
    for_each_partition_of(partition, splitter, slice)
    {
        if (!partition->alloca)
            continue;
        piece = piece_of(slice, partition);
        Value part = value;
        if (is_copy) {
            position_before(&splitter->builder, value);
            part = load_outside(splitter, outside, piece);
            position_before(&splitter->builder, slice->user);
        } else if (!is_whole) {
            part = build_read_bytes(&splitter->builder, value, piece.in_slice,
                                    integer_of_bytes(splitter->module, piece.size));
        }
        write_piece(splitter, piece, part, slice->user);
    }
    erase_inst(function, slice->user);
    if (is_copy) {
        revisit_alloca(splitter, outside.pointer);
        erase_inst(function, value);
    }
    note_leftover(splitter, value);
}

/* ---- Copies and fills ---- */

static void write_block_piece(Splitter *splitter, const Slice *slice, const BlockWrite *write, Outside outside,
                              Piece piece)
{
    Function *function = splitter->function;
    Value inside = address_of_piece(splitter, piece);
    Value other = write->byte ? write->byte : address_outside(splitter, outside, piece);
    Alignment inner = alignment_of_piece(piece), outer = alignment_at_offset(outside.alignment, piece.in_slice);
    Value length = int_constant(splitter->module, type_of(function, write->length), piece.size);
    Value call = slice->kind == SLICE_COPY_OUT
                     ? build_block_write(&splitter->builder, write->intrinsic, other, outer, inside, inner, length)
                     : build_block_write(&splitter->builder, write->intrinsic, inside, inner, other, outer, length);
    inherit_piece_facts(function, call, slice->user);
}

static void rewrite_block_write(Splitter *splitter, const Slice *slice)
{
    Function *function = splitter->function;
    BlockWrite write;
    match_block_write(function, slice->user, &write);
    Outside outside = {.access = slice->user};
    if (write.source) {
        uint32_t other = slice->operand == BLOCK_TARGET ? BLOCK_SOURCE : BLOCK_TARGET;
        outside.pointer = operand(function, slice->user, other);
        outside.alignment = block_write_alignment(function, slice->user, other);
        revisit_alloca(splitter, outside.pointer);
        note_leftover(splitter, outside.pointer);
    }
    for_each_partition_of(partition, splitter, slice)
    {
        if (!partition->alloca)
            continue;
        Piece piece = piece_of(slice, partition);
        if (!partition->type) {
            write_block_piece(splitter, slice, &write, outside, piece);
            continue;
        }
        TypeId type = type_for_piece(splitter->module, piece);
        if (slice->kind == SLICE_FILL)
            write_piece(splitter, piece, build_repeated_byte(&splitter->builder, write.byte, type), slice->user);
        else if (slice->kind == SLICE_COPY_IN)
            write_piece(splitter, piece, load_outside(splitter, outside, piece), slice->user);
        else
            store_outside(splitter, outside, piece, read_piece(splitter, piece, type, slice->user));
    }
    erase_inst(function, slice->user);
}

/* ---- The whole alloca ---- */

static void redirect_pinned(Splitter *splitter, const Slice *slice)
{
    Function *function = splitter->function;
    Piece piece = piece_of(slice, &splitter->partitions.items[splitter->cuts.items[slice->first_cut].partition]);
    Value alloca = piece.partition->alloca;
    TypeId type = type_of(function, operand(function, slice->user, slice->operand));
    if (opcode_of(function, slice->user) == OP_PHI) {
        /* Entries for one block must be the same value. */
        uint32_t *shared = map_slot(splitter->pass->scratch, &splitter->phi_addresses,
                                    key_pair(slice->user, phi_blocks(function, slice->user).items[slice->operand]));
        if (!*shared || underlying_object(function, *shared) != alloca) {
            position_after_alloca(splitter, alloca);
            *shared = build_address(splitter, alloca, (int64_t)piece.in_alloca, type);
        }
        set_operand(function, slice->user, slice->operand, *shared);
        return;
    }
    set_operand(function, slice->user, slice->operand, build_address(splitter, alloca, (int64_t)piece.in_alloca, type));
    if (is_call(function, slice->user)) {
        AttributeListId attributes = signature_of(function, slice->user)->attributes;
        set_call_attributes(
            function, slice->user,
            list_without(splitter->module, attributes, (AttributePlace)slice->operand, ATTR_DEREFERENCEABLE));
        revisit_alloca(splitter, alloca); /* A copy within the alloca may now be one between two. */
    }
}

static Value add_alloca(Splitter *splitter, TypeId type, Alignment alignment, const char *suffix)
{
    Function *function = splitter->function;
    Inst shape = {
        .opcode = OP_ALLOCA, .alignment = alignment, .element_type = type, .type = type_of(function, splitter->alloca)};
    Value alloca = new_inst(function, shape, IDS(int_constant(splitter->module, I32_TYPE, 1)), NO_IDS);
    place_inst(function, alloca, function->entry, splitter->alloca);
    if (name_of(function, splitter->alloca))
        set_name(function, alloca, derived_name(splitter->module, name_of(function, splitter->alloca), suffix));
    return alloca;
}

static void make_alloca(Splitter *splitter, Partition *partition)
{
    Module *module = splitter->module;
    uint64_t size = partition->end - partition->start;
    TypeId type = partition->type;
    if (!type)
        type =
            type_of_bytes(module, inst_at(splitter->function, splitter->alloca)->element_type, partition->start, size);
    char suffix[] = ".sroa.0"; /* Writers tell equal names apart. */
    suffix[sizeof suffix - 2] += (char)((partition - splitter->partitions.items) % 10);
    partition->alloca =
        add_alloca(splitter, type ? type : array_type(module, I8_TYPE, size), partition->alignment, suffix);
    if (partition->start == partition->begin)
        declare_piece(&splitter->declares, splitter->alloca, partition->alloca, partition->begin, size);
}

static void rewrite_marker(Splitter *splitter, Value marker)
{
    Function *function = splitter->function;
    Inst shape = *inst_at(function, marker);
    /* For a value, a marker only helps by cutting its life short in a loop. */
    bool is_rebirth = intrinsic_of(function, marker) == INTRINSIC_LIFETIME_START && shape.block != function->entry;
    Builder builder = plain_builder(function, marker);
    for_each (partition, &splitter->partitions)
        if (partition->alloca && (is_rebirth || !partition->type))
            build(&builder, shape, IDS(partition->alloca, callee_of(function, marker)), NO_IDS);
    erase_inst(function, marker);
}

static void erase_useless(Splitter *splitter)
{
    Function *function = splitter->function;
    for_each (inst, &splitter->useless) {
        if (opcode_of(function, *inst) == OP_LOAD)
            replace_and_erase(function, *inst, poison_constant(splitter->module, type_of(function, *inst)));
        else if (intrinsic_of(function, *inst) == INTRINSIC_ASSUME)
            drop_assumed_bundles(function, *inst);
        else if (opcode_of(function, *inst) != OP_ERASED)
            erase_inst(function, *inst);
    }
}

void rewrite_partitions(Splitter *splitter)
{
    Function *function = splitter->function;
    for_each (partition, &splitter->partitions)
        if (partition->is_read && partition->is_written)
            make_alloca(splitter, partition);
    for_each (marker, &splitter->markers)
        rewrite_marker(splitter, *marker);
    erase_useless(splitter);
    for_each (slice, &splitter->slices) {
        if (opcode_of(function, slice->user) == OP_ERASED)
            continue;
        position_before(&splitter->builder, slice->user);
        if (slice->kind == SLICE_LOAD)
            rewrite_load(splitter, slice);
        else if (slice->kind == SLICE_STORE)
            rewrite_store(splitter, slice);
        else if (slice->kind == SLICE_PINNED)
            redirect_pinned(splitter, slice);
        else
            rewrite_block_write(splitter, slice);
    }
    while (splitter->addresses.count)
        erase_inst(function, vec_pop(&splitter->addresses).pointer);
    splitter->changed = true;
}

void shadow_partitions(Splitter *splitter)
{
    Function *function = splitter->function;
    /* Only what is written by plain stores alone can be followed. */
    for_each (slice, &splitter->slices)
        for_each_partition_of(partition, splitter, slice)
        {
            partition->is_loaded |= slice->kind == SLICE_LOAD;
            partition->is_pinned |= slice->kind != SLICE_COPY_OUT &&
                                    (slice->type != partition->whole_type || !slice->type ||
                                     store_size(splitter->module, slice->type) != partition->end - partition->begin ||
                                     slice->begin != partition->begin);
        }
    for_each (slice, &splitter->slices) {
        Partition *partition = &splitter->partitions.items[splitter->cuts.items[slice->first_cut].partition];
        if (partition->is_pinned || !partition->is_loaded || slice->kind == SLICE_COPY_OUT)
            continue;
        if (!partition->alloca)
            partition->alloca = add_alloca(splitter, slice->type, partition->alignment, ".value");
        position_before(&splitter->builder, slice->user);
        if (slice->kind == SLICE_STORE) {
            build_store(&splitter->builder, operand(function, slice->user, 0), partition->alloca, partition->alignment);
        } else {
            note_leftover(splitter, operand(function, slice->user, 0));
            set_operand(function, slice->user, 0, partition->alloca);
        }
        splitter->changed = true;
    }
}
