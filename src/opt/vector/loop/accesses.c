/* Finds how each address moves, and gathers accesses into streams and interleaved groups. */
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "analysis/pointers.h"
#include "opt/loop/expand.h"
#include "opt/vector/loop/plan.h"

enum { MAX_ACCESSES = 160, MAX_ADDRESS_COST = 24, MAX_ASSUMPTIONS = 8 };

/* With these limits, no product of a step and a count overflows. */
#define MAX_STEP (INT64_C(1) << 20)
#define MAX_OFFSET (INT64_C(1) << 32)
#define MODEST_COUNT (UINT64_C(1) << 40)

/* ---- Assumptions, which are tested before the loop ---- */

static bool assume_at_most(Plan *plan, Scev *value, uint64_t limit)
{
    LoopVisit *loop = plan->loop;
    if (expansion_cost(loop, value, preheader_end(loop)) > MAX_ADDRESS_COST)
        return false;
    Range range = scev_range(loop->evolution, facts_in(loop->evolution, loop->header), value);
    if (range_unsigned_max(range) <= limit)
        return true;
    for_each (known, &plan->assumptions)
        if (known->value == value && known->limit <= limit)
            return true;
    if (range_unsigned_min(range) > limit || plan->assumptions.count >= MAX_ASSUMPTIONS)
        return false;
    vec_push(plan->arena, &plan->assumptions, (Assumption){value, limit, NO_VALUE});
    return true;
}

void assume_modest_count(Plan *plan)
{
    if (plan->max_backedge_count <= MODEST_COUNT)
        return;
    for_each (known, &plan->assumptions)
        if (known->value == plan->backedge_count)
            return;
    vec_push(plan->arena, &plan->assumptions, (Assumption){plan->backedge_count, MODEST_COUNT, NO_VALUE});
}

static bool match_modest_step(const Scev *step, int64_t *number)
{
    return match_scev_constant(step, number) && *number > -MAX_STEP && *number < MAX_STEP;
}

/* The extension of a 32-bit counter is a counter itself, if its last value has not wrapped. */
static Scev *assume_no_wrap(Plan *plan, Scev *narrow, bool is_signed)
{
    Evolution *evolution = plan->loop->evolution;
    int64_t step;
    if (!is_affine_in(narrow, plan->loop->id) || narrow->width != 32 || !match_modest_step(scev_step(narrow), &step))
        return NULL;
    Scev *start = scev_resize(evolution, NULL, scev_start(narrow), 64, is_signed);
    Scev *last = scev_add(evolution, start, scev_scale(evolution, plan->backedge_count, step));
    if (!assume_at_most(plan, scev_offset(evolution, last, is_signed ? INT64_C(1) << 31 : 0), UINT32_MAX))
        return NULL;
    assume_modest_count(plan);
    return scev_recurrence(evolution, start, scev_constant(evolution, 64, (uint64_t)step), plan->loop->id);
}

static Scev *without_wrapping(Plan *plan, Scev *scev)
{
    Evolution *evolution = plan->loop->evolution;
    if (!scev || scev_is_invariant(evolution, scev, plan->loop->id) || is_affine_in(scev, plan->loop->id))
        return scev;
    if ((scev->kind == SCEV_ZEXT || scev->kind == SCEV_SEXT) && scev->width == 64)
        return assume_no_wrap(plan, scev->operands[0], scev->kind == SCEV_SEXT);
    if (scev->kind != SCEV_ADD && scev->kind != SCEV_MUL)
        return NULL;
    Scev *result = without_wrapping(plan, scev->operands[0]);
    for (uint32_t i = 1; result && i < scev->operand_count; i++)
        result = (scev->kind == SCEV_ADD ? scev_add : scev_multiply)(evolution, result,
                                                                     without_wrapping(plan, scev->operands[i]));
    return result;
}

/* A stride that the caller passes in is mostly 1. One that the loop's own bound depends on is the length of a row. */
static bool assume_unit_stride(Plan *plan, Scev *step, int64_t size)
{
    Scev *stride = step;
    if (size != 1) {
        if (step->kind != SCEV_MUL || step->operand_count != 2 || !scev_equals(step->operands[0], size))
            return false;
        stride = step->operands[1];
    }
    Scev *variable = stride->kind == SCEV_ZEXT || stride->kind == SCEV_SEXT ? stride->operands[0] : stride;
    return variable->kind == SCEV_OPAQUE && !scev_contains(plan->backedge_count, variable) &&
           assume_at_most(plan, scev_offset(plan->loop->evolution, variable, -1), 0);
}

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
    stream->has_store |= access->is_store;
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

static bool is_always_touched(const Stream *stream, int64_t offset, int64_t size)
{
    for_each (access, &stream->accesses)
        if (!(*access)->node->mask && (*access)->offset == offset && (*access)->size >= size)
            return true;
    return false;
}

static bool can_load_in_every_iteration(Plan *plan, const MemoryAccess *load)
{
    if (!load->stream || forbids_speculative_loads(plan->function))
        return false;
    if (is_always_touched(load->stream, load->offset, load->size) || stays_in_object(plan, load))
        return true;
    /* What the next iteration touches is there too, provided that a whole one follows. */
    const LoopVisit *loop = plan->loop;
    if (loop->exiting.count != 1 || loop->exiting.items[0] != loop->latch ||
        !is_always_touched(load->stream, load->offset - load->stream->step, load->size))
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

/* Gathers the accesses that lie within one step from `first`. */
static Group collect_group(const Plan *plan, MemoryAccess *first)
{
    const Stream *stream = first->stream;
    Group group = {.members = {first}, .stride = (uint32_t)(stream->step / first->size), .leader = first->node};
    for_each (listed, &stream->accesses) {
        MemoryAccess *other = *listed;
        int64_t distance = other->offset - first->offset;
        if (!can_join_group(plan, other) || other->is_store != first->is_store || other->type != first->type ||
            distance <= 0 || distance >= stream->step || distance % first->size ||
            group.members[distance / first->size])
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
