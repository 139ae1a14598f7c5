/* Follows the accesses of both sides, and keeps a log of the original's.
 *
 * Checking `noalias`, scopes, TBAA and invariants on every access would be slow. They matter only as an excuse for a
 * difference, so the log is searched only then, and a possible violation is excuse enough. */
#include "interpret/validate/trial.h"

enum { ACCESS_LOG_LIMIT = 4096, INHERITED_FRAME_LIMIT = 16 };

/* A tag for accesses whose type is not one tag. */
static const MetadataId MIXED_TYPES = UINT32_MAX;

static bool is_immutable_tag(const Module *module, MetadataId tag)
{
    uint64_t flag;
    return metadata_int(module, metadata_operand(module, tag, 3), &flag) && flag == 1;
}

/* An access in a callee is also bound by the metadata of the calls that lead to it. */
static LoggedAccess read_metadata(const Machine *machine)
{
    LoggedAccess entry = {0};
    const Frame *frame = machine->frame;
    for (uint32_t depth = 0; frame && depth < INHERITED_FRAME_LIMIT; frame = frame->caller, depth++) {
        Attachments attachments =
            attachments_at(machine->module, frame->step ? attachments_of(frame->code->function, frame->step->inst) : 0);
        for_each (attachment, &attachments) {
            StringId kind = attachment->kind;
            entry.has_scope |=
                kind == ATTACH_ALIAS_SCOPE || kind == ATTACH_ACCESS_GROUP || kind == ATTACH_PARALLEL_LOOP_ACCESS;
            entry.excludes_scopes |=
                kind == ATTACH_NOALIAS || kind == ATTACH_ACCESS_GROUP || kind == ATTACH_PARALLEL_LOOP_ACCESS;
            entry.is_invariant |= kind == ATTACH_INVARIANT_LOAD || kind == ATTACH_INVARIANT_GROUP ||
                                  (kind == ATTACH_TBAA && is_immutable_tag(machine->module, attachment->node));
            if (kind == ATTACH_TBAA || kind == ATTACH_TBAA_STRUCT)
                entry.type_tag = kind == ATTACH_TBAA && !entry.type_tag ? attachment->node : MIXED_TYPES;
        }
    }
    return entry;
}

bool has_alias_metadata(const Machine *machine)
{
    LoggedAccess entry = read_metadata(machine);
    return entry.has_scope || entry.excludes_scopes || entry.type_tag;
}

static bool is_volatile(const Machine *machine)
{
    const Frame *frame = machine->frame;
    return frame->step && (inst_at(frame->code->function, frame->step->inst)->flags & FLAG_VOLATILE);
}

void note_access(Machine *machine, const Cell *pointer, uint64_t size, Access access)
{
    Side *side = side_of(machine);
    Trial *trial = side->trial;
    const Object *object = object_of(machine, pointer);
    Place *place = place_of(trial, object);
    trial->last_address = pointer->bits;
    if (place && is_volatile(machine))
        note_volatile_access(side, pointer, size, access);
    if (place && (access & ACCESS_WRITE) && size) {
        extend(&place->changed[side->index], pointer->bits, pointer->bits + size);
        place->was_written[side->index] = true;
    }
    if (side->index == AFTER || object->is_constant)
        return;
    if (place && place->is_private && trial->change->scope == SCOPE_MODULE &&
        (place->is_input || trial->change->may_rewrite_initializers))
        trial->is_ambiguous = true;

    LoggedAccess entry = read_metadata(machine);
    entry.address = pointer->bits;
    entry.size = size;
    entry.access = access;
    entry.origin = pointer->origin;
    entry.time = machine->object_count;
    entry.is_invariant |= access == NO_ACCESS;
    trial->has_alias_promises |= entry.type_tag || entry.excludes_scopes || entry.is_invariant || object->noalias_views;
    if (trial->accesses.count < ACCESS_LOG_LIMIT)
        vec_push(&trial->run_arena, &trial->accesses, entry);
}

static bool is_based_on(const Machine *machine, Origin origin, Origin view)
{
    while (origin != view && machine->objects.items[origin]->kind == OBJECT_VIEW)
        origin = machine->objects.items[origin]->parent;
    return origin == view;
}

/* Whether `a` is based on a noalias parameter, and `b` happens during that call and is not. */
static bool breaks_noalias(const Machine *machine, const LoggedAccess *a, const LoggedAccess *b)
{
    const Object *view;
    for (Origin origin = a->origin; (view = machine->objects.items[origin])->kind == OBJECT_VIEW; origin = view->parent)
        if (view->is_noalias && b->time >= view->birth && (view->is_live || b->time < view->death) &&
            !is_based_on(machine, b->origin, origin))
            return true;
    return false;
}

static bool may_conflict(const Machine *machine, const LoggedAccess *write, const LoggedAccess *other,
                         bool is_write_later)
{
    if (write->address >= other->address + other->size || other->address >= write->address + write->size)
        return false;
    return (other->is_invariant && (is_write_later || other->access == ACCESS_READ)) ||
           (write->has_scope && other->excludes_scopes) || (write->excludes_scopes && other->has_scope) ||
           (write->type_tag && other->type_tag &&
            (write->type_tag != other->type_tag || write->type_tag == MIXED_TYPES)) ||
           breaks_noalias(machine, write, other) || breaks_noalias(machine, other, write);
}

bool may_break_alias_promise(Trial *trial)
{
    if (!trial->has_alias_promises || trial->accesses.count == ACCESS_LOG_LIMIT)
        return trial->has_alias_promises;
    trial->budget -= (int64_t)trial->accesses.count * trial->accesses.count / 32;
    for_each (write, &trial->accesses) {
        if (write->is_invariant && trial->has_overwritten)
            return true;
        if (write->access & ACCESS_WRITE)
            for_each (other, &trial->accesses)
                if (other != write && may_conflict(&trial->sides[BEFORE].machine, write, other, write > other))
                    return true;
    }
    return false;
}
