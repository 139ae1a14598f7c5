/* Makes the loads and stores of a vector loop. Conditional ones become masked intrinsics, which a back end turns into
 * branches where the machine has no such instruction. */
#include "analysis/effects.h"
#include "opt/vector/loop/plan.h"

void emit_stream_addresses(Emitter *emitter)
{
    Plan *plan = emitter->plan;
    for_each (listed, &plan->streams) {
        Stream *stream = *listed;
        stream->address = stream->start_value;
        if (stream->step == 0)
            continue;
        Value index = emitter->index;
        if (stream->step < 0)
            index = build_binary(&emitter->body, OP_SUB, 0, int_constant(plan->module, I64_TYPE, 0), index);
        uint64_t size = (uint64_t)max_signed(stream->step, -stream->step);
        TypeId element = size == 1 ? I8_TYPE : array_type(plan->module, I8_TYPE, size);
        stream->address = build_gep(&emitter->body, 0, element, IDS(stream->start_value, index));
    }
}

static Value lane_address(Emitter *emitter, const MemoryAccess *access, uint32_t lane)
{
    const Stream *stream = access->stream;
    if (!stream)
        return scalar_in_lane(emitter, accessed_pointer(emitter->plan->function, access->node->inst), lane);
    int64_t ahead = emitter->part * emitter->stage.lanes + lane;
    return build_byte_offset(&emitter->body, 0, stream->address, access->offset + ahead * stream->step);
}

/* A store if there is a value. A load that was conditional promised nothing for the iterations that skipped it. */
static Value build_access(Builder *builder, const MemoryAccess *access, TypeId type, Value address, Value stored)
{
    Function *function = builder->function;
    Value inst = access->node->inst;
    Alignment alignment = access->node->mask ? alignment_from_bytes(1) : inst_at(function, inst)->alignment;
    Builder plain = *builder;
    plain.simplify = NULL;
    Value made =
        stored ? build_store(&plain, stored, address, alignment) : build_load(&plain, type, address, alignment);
    if (!access->node->mask && !access->group && attachments_of(function, inst))
        set_attachments(function, made, access_tags(function, inst));
    return made;
}

static Value stored_value(const Emitter *emitter, const MemoryAccess *access)
{
    return operand(emitter->plan->function, access->node->inst, 0);
}

static Value build_masked(Emitter *emitter, const MemoryAccess *access, Value address, Value mask, Value stored)
{
    bool is_scattered = access->pattern == ACCESS_SCATTERED;
    if (stored)
        return build_intrinsic(&emitter->body, is_scattered ? INTRINSIC_MASKED_SCATTER : INTRINSIC_MASKED_STORE,
                               VOID_TYPE, IDS(stored, address, mask));
    TypeId type = widened(emitter, access->type);
    return build_intrinsic(&emitter->body, is_scattered ? INTRINSIC_MASKED_GATHER : INTRINSIC_MASKED_LOAD, type,
                           IDS(address, mask, poison_constant(emitter->plan->module, type)));
}

static Value in_memory_order(Emitter *emitter, const MemoryAccess *access, Value vector)
{
    uint32_t lanes = emitter->stage.lanes;
    return vector && access->stream->step < 0 ? build_lanes(&emitter->body, vector, lanes - 1, -1, lanes) : vector;
}

static Value emit_consecutive(Emitter *emitter, const MemoryAccess *access, Value stored)
{
    Value address = lane_address(emitter, access, access->stream->step < 0 ? emitter->stage.lanes - 1 : 0);
    stored = in_memory_order(emitter, access, stored);
    Value made = access->is_masked
                     ? build_masked(emitter, access, address,
                                    in_memory_order(emitter, access, access->node->mask->vector), stored)
                     : build_access(&emitter->body, access, widened(emitter, access->type), address, stored);
    return stored ? NO_VALUE : in_memory_order(emitter, access, made);
}

static void emit_blended_store(Emitter *emitter, MemoryAccess *store)
{
    store->blend = vector_of(emitter, stored_value(emitter, store));
    if (store->previous_store)
        store->blend =
            build_select(&emitter->body, store->node->mask->vector, store->blend, store->previous_store->blend);
    if (store == store->last_store)
        emit_consecutive(emitter, store, store->blend);
}

/* ---- Groups ---- */

static Value concatenate(Emitter *emitter, Value first, Value second)
{
    const Function *function = emitter->plan->function;
    uint32_t first_count = lane_count(function, first), second_count = lane_count(function, second);
    uint32_t mask[MAX_LANES * MAX_GROUP_STRIDE];
    for (uint32_t i = 0; i < first_count; i++)
        mask[i] = i < second_count ? i : POISON_LANE;
    second = build_permutation(&emitter->body, second, (IdSpan){mask, first_count});
    for (uint32_t i = 0; i < first_count + second_count; i++)
        mask[i] = i;
    return build_shuffle(&emitter->body, first, second, (IdSpan){mask, first_count + second_count});
}

static Value interleave_members(Emitter *emitter, const Group *group)
{
    if (group->flat)
        return emit_flat(emitter, group->flat, group->stride);
    Value vectors[MAX_GROUP_STRIDE] = {0};
    for (uint32_t i = 0; i < group->stride; i++)
        vectors[i] =
            build_cast(&emitter->body, OP_BITCAST, vector_of(emitter, stored_value(emitter, group->members[i])),
                       widened(emitter, group->members[0]->type));
    for (uint32_t span = 1; span < group->stride; span *= 2)
        for (uint32_t i = 0; i + span < group->stride; i += 2 * span)
            vectors[i] = concatenate(emitter, vectors[i], vectors[i + span]);
    uint32_t lanes = emitter->stage.lanes, mask[MAX_LANES * MAX_GROUP_STRIDE];
    for (uint32_t i = 0; i < lanes * group->stride; i++)
        mask[i] = i % group->stride * lanes + i / group->stride;
    return build_permutation(&emitter->body, vectors[0], (IdSpan){mask, lanes * group->stride});
}

static Value emit_grouped(Emitter *emitter, const MemoryAccess *access)
{
    Group *group = access->group;
    const MemoryAccess *first = group->members[0];
    uint32_t lanes = emitter->stage.lanes;
    if (group->leader == access->node) {
        Value stored = access->is_store ? interleave_members(emitter, group) : NO_VALUE;
        TypeId type = vector_type(emitter->plan->module, access->type, lanes * group->stride, false);
        group->wide = build_access(&emitter->body, first, type, lane_address(emitter, first, 0), stored);
    }
    if (!access->node->wants_vector && !access->node->wants_lanes)
        return NO_VALUE;
    uint32_t member = (uint32_t)((access->offset - first->offset) / access->size);
    Value own = build_lanes(&emitter->body, group->wide, member, (int32_t)group->stride, lanes);
    return build_cast(&emitter->body, OP_BITCAST, own, widened(emitter, access->type));
}

/* ---- All patterns ---- */

static Value build_invariant(Builder *builder, const MemoryAccess *access, Value stored)
{
    Value address = build_byte_offset(builder, 0, access->stream->start_value, access->offset);
    return build_access(builder, access, access->type, address, stored);
}

void emit_access(Emitter *emitter, Node *node)
{
    MemoryAccess *access = node->access;
    if (access->pattern == ACCESS_INVARIANT) {
        if (!access->is_store)
            node->scalar = build_invariant(&emitter->before, access, NO_VALUE);
    } else if (node->making == MADE_BY_LANE) {
        for (uint32_t lane = 0; lane < emitter->stage.lanes; lane++) {
            Value stored = access->is_store ? scalar_in_lane(emitter, stored_value(emitter, access), lane) : NO_VALUE;
            node->lanes[lane] =
                build_access(&emitter->body, access, access->type, lane_address(emitter, access, lane), stored);
        }
    } else if (access->group) {
        node->vector = emit_grouped(emitter, access);
    } else if (access->last_store) {
        emit_blended_store(emitter, access);
    } else {
        Value stored = access->is_store ? vector_of(emitter, stored_value(emitter, access)) : NO_VALUE;
        Value pointer = accessed_pointer(emitter->plan->function, node->inst);
        node->vector = access->pattern == ACCESS_CONSECUTIVE
                           ? emit_consecutive(emitter, access, stored)
                           : build_masked(emitter, access, vector_of(emitter, pointer), node->mask->vector, stored);
    }
}

void emit_final_store(Emitter *emitter, const MemoryAccess *access, Value iteration_count)
{
    build_invariant(&emitter->after, access, final_value(emitter, stored_value(emitter, access), iteration_count));
}
