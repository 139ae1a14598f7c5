/* Decides where an alloca is cut. Copies and fills can be cut anywhere, and so can an integer access that holds others
 * whole, which is how a front end passes a small struct. Any other access keeps its bytes together. */
#include "opt/memory/reinterpret.h"
#include "opt/memory/sroa/sroa.h"

enum {
    MAX_CUTS = 1024,
    MAX_PIECES_PER_SLICE = 32, /* On average. */
    MAX_COPIED_INTEGER_BYTES = 8,
    MAX_WIDENED_INTEGER_BYTES = 16,
};

static bool is_access(const Slice *slice)
{
    return slice->kind == SLICE_LOAD || slice->kind == SLICE_STORE;
}

/* ---- Cuts ---- */

static uint32_t first_cut_from(const Splitter *splitter, uint64_t offset)
{
    uint32_t low = 0, high = splitter->cuts.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (splitter->cuts.items[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_cut(Splitter *splitter, uint64_t offset)
{
    uint32_t index = first_cut_from(splitter, offset), count = splitter->cuts.count;
    if (index < count && splitter->cuts.items[index].offset == offset)
        return;
    vec_push(splitter->pass->scratch, &splitter->cuts, (Cut){0});
    Cut *cut = &splitter->cuts.items[index];
    memmove(cut + 1, cut, (count - index) * sizeof *cut);
    *cut = (Cut){.offset = offset};
}

static bool list_cuts(Splitter *splitter)
{
    splitter->cuts.count = 0;
    for_each (slice, &splitter->slices) {
        add_cut(splitter, slice->begin);
        add_cut(splitter, slice->end);
        if (splitter->cuts.count > work_limit(splitter->module, MAX_CUTS))
            return false;
    }
    uint64_t pieces = 0;
    for_each (slice, &splitter->slices) {
        slice->first_cut = first_cut_from(splitter, slice->begin);
        slice->last_cut = first_cut_from(splitter, slice->end);
        pieces += slice->last_cut - slice->first_cut;
    }
    return pieces <= (uint64_t)splitter->slices.count * MAX_PIECES_PER_SLICE;
}

static void mark_cuts(Splitter *splitter, uint32_t first, uint32_t end, unsigned marks)
{
    for (uint32_t i = first; i < end; i++)
        splitter->cuts.items[i].marks |= marks;
}

static bool is_divisible(const Splitter *splitter, const Slice *slice)
{
    if (!is_access(slice))
        return slice->kind != SLICE_PINNED;
    const Cut *cuts = splitter->cuts.items;
    return is_integer_type(splitter->module, slice->type) && holds_any_bytes(splitter->module, slice->type) &&
           !((cuts[slice->first_cut].marks | cuts[slice->last_cut].marks) & INSIDE_ACCESS);
}

static void mark_slices(Splitter *splitter)
{
    static const unsigned uses[] = {
        [SLICE_LOAD] = BEFORE_READ | BEFORE_TYPED,
        [SLICE_STORE] = BEFORE_WRITTEN | BEFORE_TYPED,
        [SLICE_FILL] = BEFORE_WRITTEN,
        [SLICE_COPY_IN] = BEFORE_WRITTEN,
        [SLICE_COPY_OUT] = BEFORE_READ,
        [SLICE_PINNED] = BEFORE_READ | BEFORE_WRITTEN | BEFORE_TYPED,
    };
    for_each (slice, &splitter->slices) {
        unsigned inside = slice->kind == SLICE_LOAD ? INSIDE_ACCESS | INSIDE_LOAD
                          : is_access(slice)        ? INSIDE_ACCESS
                                                    : INSIDE_BLOCK;
        mark_cuts(splitter, slice->first_cut, slice->last_cut, uses[slice->kind]);
        mark_cuts(splitter, slice->first_cut + 1, slice->last_cut, inside);
        if (uses[slice->kind] & BEFORE_WRITTEN) {
            splitter->cuts.items[slice->first_cut].marks |= EDGE_OF_WRITE;
            splitter->cuts.items[slice->last_cut].marks |= EDGE_OF_WRITE;
        }
    }
    for_each (slice, &splitter->slices)
        if (slice->first_cut + 1 < slice->last_cut && !is_divisible(splitter, slice))
            mark_cuts(splitter, slice->first_cut + 1, slice->last_cut, INSIDE_INDIVISIBLE);
}

static bool is_worth_cutting(const Cut *cut)
{
    unsigned before = cut[-1].marks, marks = cut->marks;
    if (marks & INSIDE_INDIVISIBLE)
        return false;
    /* What is written whole would only be put together again. */
    if (marks & INSIDE_LOAD)
        return marks & EDGE_OF_WRITE;
    return !(marks & INSIDE_BLOCK) || ((before | marks) & BEFORE_TYPED) ||
           ((before ^ marks) & (BEFORE_READ | BEFORE_WRITTEN));
}

static void cut_partitions(Splitter *splitter)
{
    splitter->partitions.count = 0;
    for (uint32_t i = 0; i + 1 < splitter->cuts.count; i++) {
        Cut *cut = &splitter->cuts.items[i];
        if (!(cut->marks & (BEFORE_READ | BEFORE_WRITTEN)))
            continue;
        if (i == 0 || is_worth_cutting(cut))
            vec_push(splitter->pass->scratch, &splitter->partitions, (Partition){.begin = cut->offset});
        Partition *partition = &vec_last(&splitter->partitions);
        partition->end = cut[1].offset;
        partition->is_read |= (cut->marks & BEFORE_READ) != 0;
        partition->is_written |= (cut->marks & BEFORE_WRITTEN) != 0;
        cut->partition = splitter->partitions.count - 1;
    }
}

/* ---- Types ---- */

TypeId type_of_bytes(Module *module, TypeId type, uint64_t offset, uint64_t size)
{
    TypeId found = NO_TYPE;
    while (offset < allocation_size(module, type) && size <= allocation_size(module, type) - offset) {
        if (size == allocation_size(module, type))
            found = type;
        if (!is_aggregate_type(module, type))
            break;
        uint64_t index = index_at_offset(module, type, offset);
        offset -= element_offset(module, type, index);
        type = element_type(module, type, index);
    }
    return found;
}

/* Vectors keep their lanes, and pointers their provenance. */
static int preference_for(Module *module, TypeId type)
{
    if (!type || !holds_any_bytes(module, type))
        return type != NO_TYPE;
    if (is_vector_type(module, type) && element_count(module, type) > 1)
        return 5;
    return is_pointer_type(module, scalar_type(module, type)) ? 4 : is_integer_type(module, type) ? 3 : 2;
}

static bool is_better_type(Module *module, TypeId type, TypeId other)
{
    int advantage = preference_for(module, type) - preference_for(module, other);
    /* By way of wider lanes, poison would spread to a neighbour. */
    return advantage ? advantage > 0
                     : type_bits(module, scalar_type(module, type)) < type_bits(module, scalar_type(module, other));
}

static void note_slice(Module *module, Partition *partition, const Slice *slice)
{
    uint64_t begin = max_unsigned(slice->begin, partition->begin), end = min_unsigned(slice->end, partition->end);
    partition->part_edges |= (begin - partition->begin) | (end - partition->begin);
    partition->is_reshaped |= slice->kind == SLICE_FILL || end - begin != partition->end - partition->begin;
    if (slice->kind == SLICE_PINNED) {
        partition->is_pinned = true;
        partition->alignment = (Alignment)max_unsigned(partition->alignment, slice->alignment);
    } else if (!is_access(slice) || end - begin != store_size(module, slice->type)) {
        partition->has_raw_bytes = true;
        partition->has_integer_piece |= is_access(slice);
    } else if (slice->type != partition->whole_type) {
        partition->has_opaque_type |= !is_reinterpretable(module, slice->type);
        if (end - begin != partition->end - partition->begin) {
            partition->has_raw_bytes = true;
            if (is_vector_type(module, slice->type))
                partition->part_edges |= store_size(module, scalar_type(module, slice->type));
            if (!partition->part_type || end - begin < store_size(module, partition->part_type))
                partition->part_type = slice->type;
            return;
        }
        partition->has_raw_bytes |= partition->whole_type != NO_TYPE;
        partition->is_reshaped |= partition->whole_type != NO_TYPE;
        if (is_better_type(module, slice->type, partition->whole_type))
            partition->whole_type = slice->type;
    }
}

/* A vector as big as the given one, in which each part of the partition that is accessed is a run of lanes. */
static TypeId with_fitting_lanes(Module *module, const Partition *partition, TypeId vector)
{
    uint64_t grain = partition->part_edges & -partition->part_edges;
    uint64_t lane_bits = type_bits(module, scalar_type(module, vector));
    if (!partition->part_type || (lane_bits >= 8 && grain * 8 % lane_bits == 0))
        return vector;
    TypeId lane = scalar_type(module, partition->part_type);
    if (type_bits(module, lane) < 8 || grain * 8 % type_bits(module, lane) != 0)
        lane = integer_of_bytes(module, min_unsigned(grain, sizeof(uint64_t)));
    return vector_type(module, lane, (uint32_t)(store_size(module, vector) / store_size(module, lane)), false);
}

static TypeId register_type(const Splitter *splitter, const Partition *partition)
{
    Module *module = splitter->module;
    uint64_t size = partition->end - partition->begin;
    TypeId type = partition->whole_type;
    if (partition->is_pinned)
        return NO_TYPE;
    if (!partition->has_raw_bytes)
        return type;
    bool is_only_copied = !partition->is_reshaped && !partition->has_integer_piece;
    if (partition->has_opaque_type)
        return is_only_copied && !is_aggregate_type(module, type) && type_bits(module, type) == 8 * size ? type
                                                                                                         : NO_TYPE;
    if (!type)
        type =
            type_of_bytes(module, inst_at(splitter->function, splitter->alloca)->element_type, partition->begin, size);
    if (type && holds_any_bytes(module, type) && store_size(module, type) == size)
        return is_vector_type(module, type) ? with_fitting_lanes(module, partition, type) : type;
    bool fits = partition->part_type ? size <= MAX_WIDENED_INTEGER_BYTES
                                     : is_power_of_two(size) && size <= MAX_COPIED_INTEGER_BYTES;
    bool is_accessed_so = partition->whole_type || (partition->has_integer_piece && !partition->part_type);
    return (fits || is_accessed_so) && size <= MAX_REINTERPRETED_BYTES ? integer_of_bytes(module, size) : NO_TYPE;
}

bool find_partitions(Splitter *splitter)
{
    if (!list_cuts(splitter))
        return false;
    mark_slices(splitter);
    cut_partitions(splitter);
    for_each (slice, &splitter->slices)
        for_each_partition_of(partition, splitter, slice) note_slice(splitter->module, partition, slice);
    Alignment alignment = inst_at(splitter->function, splitter->alloca)->alignment;
    for_each (partition, &splitter->partitions) {
        partition->type = register_type(splitter, partition);
        partition->start = partition->begin & -alignment_bytes(partition->alignment);
        partition->alignment = alignment_at_offset(alignment, partition->start);
    }
    return true;
}
