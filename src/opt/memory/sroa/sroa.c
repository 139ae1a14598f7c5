/* Scalar replacement of aggregates. Promotion runs first, because it takes most allocas and is cheap. Those that are
 * left are split, and promotion runs again. That may bring more addresses out of memory, so the two take turns. */
#include "opt/memory/sroa/sroa.h"
#include "analysis/pointers.h"
#include "opt/memory/promote.h"
#include "opt/rewrite.h"

enum { MAX_ROUNDS = 8, MAX_SLICINGS = 12, MAX_VISITS_PER_INST = 4, MAX_MOVES_PER_INST = 32 };

static void enqueue(Splitter *splitter, IdVec *queue, Value alloca)
{
    vec_cover(splitter->pass->scratch, &splitter->is_pending, alloca + 1);
    if (splitter->is_pending.items[alloca])
        return;
    splitter->is_pending.items[alloca] = queue == &splitter->pending;
    vec_push(splitter->pass->scratch, queue, alloca);
}

void revisit_alloca(Splitter *splitter, Value pointer)
{
    Value object = underlying_object(splitter->function, pointer);
    if (object != splitter->alloca && is_static_alloca(splitter->function, object))
        enqueue(splitter, &splitter->pending, object);
}

static bool has_slice(const Splitter *splitter, SliceKind kind)
{
    for_each (slice, &splitter->slices)
        if (slice->kind == kind)
            return true;
    return false;
}

static void split_accesses(Splitter *splitter, Opcode opcode)
{
    Function *function = splitter->function;
    for_each (access, &splitter->aggregates) {
        if (opcode_of(function, *access) != opcode)
            continue;
        position_before(&splitter->builder, *access);
        Value whole = build_member_accesses(&splitter->builder, *access);
        if (opcode == OP_LOAD)
            replace_and_erase(function, *access, whole);
        else
            erase_inst(function, *access);
        vec_push(splitter->pass->scratch, &splitter->leftovers, whole);
    }
}

/* Loads go first, so that a store of what was loaded finds the members. */
static bool split_aggregate_accesses(Splitter *splitter)
{
    split_accesses(splitter, OP_LOAD);
    split_accesses(splitter, OP_STORE);
    return splitter->aggregates.count > 0;
}

/* Lists the slices, once all that stands in their way has been removed. */
static bool prepare_slices(Splitter *splitter)
{
    for (uint32_t i = 0; i < MAX_SLICINGS; i++) {
        if (!find_slices(splitter)) {
            if (!fold_trivial_merges(splitter))
                return false;
        } else if (splitter->is_read_elsewhere) {
            return !splitter->chosen_addresses.count;
        } else if (!split_aggregate_accesses(splitter) && !remove_merges(splitter)) {
            return !(splitter->is_laundered && has_slice(splitter, SLICE_PINNED));
        }
        splitter->changed = true;
    }
    return false;
}

static bool is_worth_rewriting(Splitter *splitter)
{
    if (splitter->partitions.count != 1)
        return true;
    const Partition *only = splitter->partitions.items;
    if (!only->is_read || !only->is_written)
        return true;
    if (!only->type)
        return only->start != 0 || only->end != splitter->size;
    if (only->has_raw_bytes || splitter->addresses.count > 1 || splitter->useless.count)
        return true;
    splitter->has_promotable = true;
    return false;
}

/* An alloca that is only copied to and from waits, for it may learn its types from the other ends. */
static void split_alloca(Splitter *splitter, Value alloca, bool may_wait)
{
    Function *function = splitter->function;
    if (opcode_of(function, alloca) != OP_ALLOCA || inst_at(function, alloca)->flags)
        return;
    splitter->alloca = alloca;
    if (!alloca_size(function, alloca, &splitter->size) || splitter->size > INT64_MAX) {
        splitter->has_promotable |= is_aggregate_type(splitter->module, inst_at(function, alloca)->element_type);
        return;
    }
    if (!prepare_slices(splitter))
        return;
    if (splitter->is_read_elsewhere) {
        if (has_slice(splitter, SLICE_LOAD) && find_partitions(splitter))
            shadow_partitions(splitter);
    } else if (may_wait && !has_slice(splitter, SLICE_LOAD) && !has_slice(splitter, SLICE_STORE)) {
        enqueue(splitter, &splitter->postponed, alloca);
    } else if (find_partitions(splitter) && is_worth_rewriting(splitter)) {
        rewrite_partitions(splitter);
    }
}

static void split_allocas(Splitter *splitter)
{
    Function *function = splitter->function;
    for_each_inst_reverse (inst, function, function->entry)
        if (opcode_of(function, inst) == OP_ALLOCA)
            enqueue(splitter, &splitter->pending, inst);
    if (!splitter->pending.count)
        return;
    splitter->declares = find_declares(function, splitter->pass->scratch);
    for (uint64_t visits_left = (uint64_t)function->inst_count * MAX_VISITS_PER_INST; visits_left; visits_left--) {
        bool is_pending = splitter->pending.count > 0;
        if (!is_pending && !splitter->postponed.count)
            break;
        Value alloca = is_pending ? vec_pop(&splitter->pending) : vec_pop(&splitter->postponed);
        splitter->is_pending.items[alloca] = false;
        split_alloca(splitter, alloca, is_pending);
    }
    if (splitter->changed)
        drop_stale_declares(&splitter->declares);
}

bool run_sroa(Pass *pass)
{
    Splitter splitter = {
        .pass = pass,
        .function = pass->function,
        .module = pass->module,
        .builder = pass_builder(pass, NO_VALUE),
        .moves_left =
            pass_setting(pass, "preserve-cfg", 0) ? 0 : (int64_t)pass->function->inst_count * MAX_MOVES_PER_INST,
    };
    bool changed = promote_allocas(pass, true);
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        splitter.changed = splitter.has_promotable = false;
        split_allocas(&splitter);
        bool promoted = (splitter.changed || splitter.has_promotable) && promote_allocas(pass, false);
        while (splitter.leftovers.count)
            changed |= erase_if_dead(pass->function, pass->scratch, vec_pop(&splitter.leftovers));
        changed |= splitter.changed || promoted;
        if (!promoted)
            break;
    }
    return changed;
}
