/* Finds how each address moves, and gathers accesses into streams and interleaved groups. */
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "analysis/pointers.h"
#include "opt/loop/expand.h"
#include "opt/vector/loop/plan.h"

enum { MAX_ACCESSES = 160 };

/* ---- Streams ---- */

static Scev *find_start(Plan *plan, const MemoryAccess *access, int64_t *step)
{
    LoopVisit *loop = plan->loop;
    Value pointer = accessed_pointer(plan->function, access->node->inst);
    Scev *address = without_wrapping(plan, evolution_in(loop->evolution, pointer, access->node->block));
    *step = 0;
    if (scev_is_invariant(loop->evolution, address, loop->id))
        return address;
    if (!is_affine_in(address, loop->id))
        return NULL;
    if (match_modest_step(scev_step(address), step))
        return scev_start(address);
    *step = access->size;
    return assume_unit_stride(plan, scev_step(address), access->size) ? scev_start(address) : NULL;
}

static Stream *find_stream(Plan *plan, Scev *start, int64_t step, int64_t *offset)
{
    for_each (known, &plan->streams)
        if ((*known)->step == step && (*known)->start->pointer == start->pointer &&
            scev_constant_difference((*known)->start, start, offset) && *offset > -MAX_OFFSET && *offset < MAX_OFFSET)
            return *known;
    *offset = 0;
    if (expansion_cost(plan->loop, start, preheader_end(plan->loop)) > MAX_ADDRESS_COST)
        return NULL;
    Stream *stream = arena_zeroed(plan->arena, 1, sizeof *stream);
    stream->start = start;
    stream->step = step;
    vec_push(plan->arena, &plan->streams, stream);
    return stream;
}

static void join_stream(Plan *plan, MemoryAccess *access)
{
    uint32_t assumption_count = plan->assumptions.count;
    int64_t step;
    Scev *start = find_start(plan, access, &step);
    Stream *stream = access->stream = start ? find_stream(plan, start, step, &access->offset) : NULL;
    if (!stream) {
        plan->assumptions.count = assumption_count;
        return;
    }
    vec_push(plan->arena, &stream->accesses, access);
    stream->low = min_signed(stream->low, access->offset);
    stream->high = max_signed(stream->high, access->offset + access->size);
    stream->is_always_accessed |= !access->node->mask;
}

/* ---- Patterns ---- */

static bool stays_in_object(const Plan *plan, const MemoryAccess *load)
{
    const Stream *stream = load->stream;
    Scev *base = scev_pointer_base(stream->start);
    int64_t first;
    if (!scev_is(base, SCEV_OPAQUE) || (stream->step != 0 && plan->max_backedge_count > MODEST_COUNT) ||
        !scev_constant_difference(base, stream->start, &first) || first <= -MAX_OFFSET || first >= MAX_OFFSET)
        return false;
    first += load->offset;
    int64_t last = first + stream->step * (int64_t)min_unsigned(plan->max_backedge_count, MODEST_COUNT);
    return min_signed(first, last) >= 0 &&
           (uint64_t)(max_signed(first, last) + load->size) <= dereferenceable_bytes(plan->function, base->value);
}

static uint64_t block_bit(const Plan *plan, BlockId block)
{
    return UINT64_C(1) << span_find(plan->loop->blocks, block);
}

/* Whether each way through the loop passes one of the blocks. */
static bool is_unavoidable(const Plan *plan, uint64_t blocks)
{
    const LoopVisit *loop = plan->loop;
    for (uint32_t i = 1; i < loop->blocks.count; i++) {
        bool is_behind = true;
        IdSpan predecessors = predecessors_of(plan->function, loop->blocks.items[i]);
        for_each (from, &predecessors)
            is_behind &= (blocks & block_bit(plan, *from)) != 0;
        blocks |= (uint64_t)is_behind << i;
    }
    return blocks & block_bit(plan, loop->latch);
}

static bool is_always_touched(const Plan *plan, const Stream *stream, int64_t offset, int64_t size)
{
    uint64_t blocks = 0;
    for_each (access, &stream->accesses)
        if ((*access)->offset == offset && (*access)->size >= size)
            blocks |= block_bit(plan, (*access)->node->block);
    return is_unavoidable(plan, blocks);
}

static bool can_load_in_every_iteration(Plan *plan, const MemoryAccess *load)
{
    if (!load->stream || forbids_speculative_loads(plan->function))
        return false;
    if (is_always_touched(plan, load->stream, load->offset, load->size) || stays_in_object(plan, load))
        return true;
    /* What the next iteration touches is there too, provided that a whole one follows. */
    const LoopVisit *loop = plan->loop;
    if (loop->exiting.count != 1 || loop->exiting.items[0] != loop->latch ||
        !is_always_touched(plan, load->stream, load->offset - load->stream->step, load->size))
        return false;
    plan->needs_scalar_tail = true;
    return true;
}

static AccessPattern pattern_of(const Plan *plan, const MemoryAccess *access)
{
    const Stream *stream = access->stream;
    if (!stream)
        return ACCESS_SCATTERED;
    if (stream->step == 0)
        return access->is_masked ? ACCESS_SCATTERED : ACCESS_INVARIANT;
    bool is_adjacent = stream->step == access->size || stream->step == -access->size;
    return is_adjacent && packs_like_array(plan->module, access->type) ? ACCESS_CONSECUTIVE : ACCESS_SCATTERED;
}

static bool stores_to_same_place(const MemoryAccess *a, const MemoryAccess *b)
{
    return a->is_store && a->offset == b->offset && a->type == b->type;
}

static void blend_stores(const Plan *plan, const MemoryAccess *first)
{
    uint64_t blocks = 0;
    MemoryAccess *last = NULL, *previous = NULL;
    for_each (store, &first->stream->accesses) {
        if (!stores_to_same_place(*store, first))
            continue;
        if (last && (*store)->node->position < last->node->position)
            return;
        blocks |= block_bit(plan, (*store)->node->block);
        last = *store;
    }
    if (!is_unavoidable(plan, blocks))
        return;
    for_each (store, &first->stream->accesses) {
        if (!stores_to_same_place(*store, first))
            continue;
        (*store)->is_masked = false;
        (*store)->previous_store = (*store)->node->mask ? previous : NULL;
        (*store)->last_store = last;
        previous = *store;
    }
}

bool classify_accesses(Plan *plan)
{
    for_each_node (node, plan) {
        Opcode opcode = opcode_of(plan->function, node->inst);
        if (opcode != OP_LOAD && opcode != OP_STORE)
            continue;
        if (plan->accesses.count >= work_limit(plan->module, MAX_ACCESSES))
            return refuse(plan, "it has too many loads and stores");
        MemoryAccess *access = node->access = arena_alloc(plan->arena, sizeof *access);
        TypeId type = accessed_type(plan->function, node->inst);
        *access = (MemoryAccess){.node = node,
                                 .is_store = opcode == OP_STORE,
                                 .type = type,
                                 .size = (int64_t)store_size(plan->module, type)};
        vec_push(plan->arena, &plan->accesses, access);
        join_stream(plan, access);
    }
    for_each (listed, &plan->accesses) {
        MemoryAccess *access = *listed;
        access->is_masked = access->node->mask && (access->is_store || !can_load_in_every_iteration(plan, access));
        access->pattern = pattern_of(plan, access);
        if (access->node->carried && access->pattern != ACCESS_INVARIANT)
            return refuse(plan, "it stores each partial result of a reduction");
        if (access->is_masked && !packs_like_array(plan->module, access->type))
            return refuse(plan, "it has a conditional access of an odd size");
    }
    for_each (access, &plan->accesses)
        if ((*access)->is_store && (*access)->is_masked && (*access)->pattern == ACCESS_CONSECUTIVE)
            blend_stores(plan, *access);
    return true;
}

/* ---- Groups ---- */

static bool can_join_group(const Plan *plan, const MemoryAccess *access)
{
    int64_t step = access->stream->step;
    return access->pattern == ACCESS_SCATTERED && !access->node->mask && step > access->size &&
           step % access->size == 0 && step / access->size <= MAX_GROUP_STRIDE &&
           packs_like_array(plan->module, access->type);
}

static bool can_share_vector(const Plan *plan, const MemoryAccess *a, const MemoryAccess *b)
{
    return a->type == b->type ||
           (a->size == b->size && !is_pointer_type(plan->module, a->type) && !is_pointer_type(plan->module, b->type));
}

/* Gathers the accesses that lie within one step from `first`. */
static Group collect_group(const Plan *plan, MemoryAccess *first)
{
    const Stream *stream = first->stream;
    Group group = {.members = {first}, .stride = (uint32_t)(stream->step / first->size), .leader = first->node};
    for_each (listed, &stream->accesses) {
        MemoryAccess *other = *listed;
        int64_t distance = other->offset - first->offset;
        if (!can_join_group(plan, other) || other->is_store != first->is_store ||
            !can_share_vector(plan, other, first) || distance <= 0 || distance >= stream->step ||
            distance % first->size || group.members[distance / first->size])
            continue;
        group.members[distance / first->size] = other;
        if ((other->node->position > group.leader->position) == first->is_store)
            group.leader = other->node;
    }
    return group;
}

static bool form_group(Plan *plan, MemoryAccess *first)
{
    Group group = collect_group(plan, first);
    uint32_t count = 0;
    for (uint32_t i = 0; i < group.stride; i++)
        count += group.members[i] != NULL;
    if (count < group.stride && (first->is_store || forbids_speculative_loads(plan->function)))
        return false;
    /* A gap at the end is there to be read only if the next iteration, even the last, gets as far as the group. */
    if (!group.members[group.stride - 1] && !dominates_all_exits(plan->loop, first->node->block))
        return false;
    /* A few elements out of a long stride are cheaper to fetch one by one. */
    if (count * 4 < group.stride || (count == 1 && first->size >= 8))
        return false;
    Group *kept = arena_copy(plan->arena, &group, sizeof group);
    for (uint32_t i = 0; i < group.stride; i++) {
        if (group.members[i]) {
            group.members[i]->group = kept;
            group.members[i]->pattern = ACCESS_GROUPED;
        }
    }
    return true;
}

static bool form_stream_groups(Plan *plan, const Stream *stream)
{
    bool has_any = false;
    for (int64_t done = INT64_MIN;;) {
        int64_t lowest = INT64_MAX;
        for_each (access, &stream->accesses)
            if ((*access)->offset > done && can_join_group(plan, *access))
                lowest = min_signed(lowest, (*access)->offset);
        if (lowest == INT64_MAX)
            return has_any;
        for_each (access, &stream->accesses)
            if ((*access)->offset == lowest && can_join_group(plan, *access))
                has_any |= form_group(plan, *access);
        done = lowest;
    }
}

bool form_groups(Plan *plan)
{
    bool has_any = false;
    for_each (stream, &plan->streams)
        has_any |= form_stream_groups(plan, *stream);
    return has_any;
}

void dissolve_groups(Plan *plan)
{
    for_each (access, &plan->accesses) {
        (*access)->group = NULL;
        (*access)->pattern = pattern_of(plan, *access);
    }
}
