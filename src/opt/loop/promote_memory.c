/* Keeps a place in memory in a register for the length of a loop: one load before it, and one store at each exit.
 *
 * A store at an exit must not be the first that the program makes there, since the place may be read-only or another
 * thread's. Where that cannot be shown, or something else reads the place, the stores stay and only the loads go. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/loop/licm.h"
#include "opt/rewrite.h"

enum { MAX_EXIT_STORES = 32, MAX_CANDIDATES = 128 };

typedef struct {
    Value pointer;
    TypeId type;
    Alignment alignment;
    AttachmentsId type_tag; /* The !tbaa that all members share. */
    IdVec members;          /* The loads and stores, in order. */
    bool has_load, has_other_reader;
} Place;

static bool is_live_access(const LoopVisit *loop, Value inst)
{
    return is_defined_in_loop(loop, inst) && opcode_of(loop->function, inst) != OP_ERASED;
}

static bool is_candidate(const LoopVisit *loop, Value inst)
{
    const Inst *described = inst_at(loop->function, inst);
    return (described->opcode == OP_LOAD || described->opcode == OP_STORE) && is_simple_access(described) &&
           !is_defined_in_loop(loop, accessed_pointer(loop->function, inst));
}

static AttachmentsId type_tag_of(const Function *function, Value access)
{
    return attachments_only(function->module, attachments_of(function, access), ATTACHMENT_BIT(ATTACH_TBAA));
}

static void add_member(Motion *motion, Place *place, Value inst)
{
    const Function *function = motion->loop->function;
    vec_push(motion->loop->arena, &place->members, inst);
    place->has_load |= opcode_of(function, inst) == OP_LOAD;
    place->alignment = (Alignment)min_unsigned(place->alignment, inst_at(function, inst)->alignment);
}

/* An access through another pointer to the same address, whose type tag the place already allows for. */
static bool is_same_place(Motion *motion, const Place *place, MemoryLocation location, Value inst)
{
    const Function *function = motion->loop->function;
    if (!is_candidate(motion->loop, inst) || accessed_type(function, inst) != place->type ||
        (place->type_tag && place->type_tag != type_tag_of(function, inst)))
        return false;
    return alias(motion->aliases, location, accessed_location(function, inst)) == MUST_ALIAS;
}

/* Asks about the writers or about the rest, and notes those that are members. False if the place cannot be promoted. */
static bool check_others(Motion *motion, Place *place, MemoryLocation location, IdSpan accesses, Map *members)
{
    const Function *function = motion->loop->function;
    for_each (inst, &accesses) {
        if (!is_live_access(motion->loop, *inst) || map_get(members, *inst) ||
            (accesses.items != motion->writers.items &&
             (opcode_of(function, *inst) == OP_STORE || place->has_other_reader)))
            continue;
        Access access = may_ask_aliases(motion) ? access_to_location(motion->aliases, *inst, location) : ACCESS_WRITE;
        if (access && is_same_place(motion, place, location, *inst)) {
            map_put(motion->loop->arena, members, *inst, true);
        } else if (access & ACCESS_WRITE) {
            return false;
        } else {
            place->has_other_reader |= access != NO_ACCESS;
        }
    }
    return true;
}

/* False if anything else may write there. `candidates` are the accesses at invariant addresses. */
static bool gather_place(Motion *motion, IdSpan candidates, Place *place, Value store)
{
    LoopVisit *loop = motion->loop;
    const Function *function = loop->function;
    *place = (Place){accessed_pointer(function, store), accessed_type(function, store),
                     inst_at(function, store)->alignment, .type_tag = type_tag_of(function, store)};
    Map members = {0};
    for_each (inst, &candidates) {
        if (opcode_of(function, *inst) == OP_ERASED || accessed_pointer(function, *inst) != place->pointer ||
            accessed_type(function, *inst) != place->type)
            continue;
        map_put(loop->arena, &members, *inst, true);
        if (place->type_tag != type_tag_of(function, *inst))
            place->type_tag = 0;
    }
    MemoryLocation location = accessed_location(function, store);
    location.tags = place->type_tag;
    if (!check_others(motion, place, location, SPAN_OF(&motion->writers), &members) ||
        !check_others(motion, place, location, SPAN_OF(&motion->accesses), &members))
        return false;
    for_each (inst, &motion->accesses)
        if (map_get(&members, *inst))
            add_member(motion, place, *inst);
    return true;
}

static bool can_load_before_loop(Motion *motion, const Place *place)
{
    for_each (member, &place->members)
        if (is_sure_to_run(motion, *member))
            return true;
    return is_safe_to_load(motion->loop->function, place->pointer, place->type, place->alignment) &&
           !forbids_speculative_loads(motion->loop->function);
}

static bool is_stored_before_any_exit(Motion *motion, const Place *place)
{
    const Function *function = motion->loop->function;
    for_each (member, &place->members)
        if (opcode_of(function, *member) == OP_STORE &&
            (is_sure_to_run(motion, *member) || dominates_all_exits(motion->loop, block_of(function, *member))))
            return true;
    return false;
}

static bool is_private_and_writable(Motion *motion, Value object)
{
    const Function *function = motion->loop->function;
    bool is_writable = !is_argument(function, object) || argument_has(function, object, ATTR_BYVAL) ||
                       argument_has(function, object, ATTR_WRITABLE);
    return is_local_object(function, object) && is_writable && !is_captured(motion->aliases, object);
}

/* A place that the loop never reads may be storage that a write of another type takes over, as C allows. */
static bool may_end_with_another_type(Motion *motion, const Place *place)
{
    if (place->has_load || !place->type_tag)
        return false;
    const LoopVisit *loop = motion->loop;
    MemoryLocation untyped = accessed_location(loop->function, place->members.items[0]);
    untyped.tags = 0;
    uint32_t stores_left = place->members.count;
    for (uint32_t i = motion->writers.count; i-- > 0;) {
        Value writer = motion->writers.items[i];
        if (stores_left && writer == place->members.items[stores_left - 1]) {
            if (dominates_all_exits(loop, block_of(loop->function, writer)))
                return false;
            stores_left--;
        } else if (is_live_access(loop, writer) &&
                   (!may_ask_aliases(motion) || may_modify(motion->aliases, writer, untyped))) {
            return true;
        }
    }
    return false;
}

static bool can_store_at_exits(Motion *motion, const Place *place)
{
    LoopVisit *loop = motion->loop;
    if (place->has_other_reader || !loop->has_dedicated_exits || loop->exit_blocks.count == 0 ||
        loop->exit_blocks.count > MAX_EXIT_STORES)
        return false;
    for_each (exit, &loop->exit_blocks)
        if (!first_insertion_point(loop->function, *exit))
            return false;
    Value object = underlying_object(loop->function, place->pointer);
    if ((motion->may_leave && !is_invisible_on_unwind(motion->aliases, object)) ||
        may_end_with_another_type(motion, place))
        return false;
    return is_stored_before_any_exit(motion, place) ||
           (is_private_and_writable(motion, object) && can_load_before_loop(motion, place));
}

static void store_at_exits(LoopVisit *loop, const Place *place)
{
    for_each (exit, &loop->exit_blocks) {
        Value value = ssa_value_at_start(loop->updater, *exit);
        Builder builder = plain_builder(loop->function, first_insertion_point(loop->function, *exit));
        set_attachments(loop->function, build_store(&builder, value, place->pointer, place->alignment),
                        place->type_tag);
    }
}

/* For each member, the value that the place holds before it. */
static Value *values_before_members(LoopVisit *loop, const Place *place)
{
    const Function *function = loop->function;
    Value *values = arena_zeroed(loop->arena, place->members.count, sizeof *values), held = NO_VALUE;
    for (uint32_t i = 0; i < place->members.count; i++) {
        Value member = place->members.items[i];
        if (i > 0 && block_of(function, member) != block_of(function, place->members.items[i - 1]))
            held = NO_VALUE;
        if (opcode_of(function, member) == OP_STORE)
            held = operand(function, member, 0);
        else
            values[i] = held ? held : ssa_value_at_start(loop->updater, block_of(function, member));
    }
    return values;
}

static void promote(LoopVisit *loop, const Place *place, Value initial, bool moves_stores)
{
    Function *function = loop->function;
    ssa_start(loop->updater, place->type, name_of(function, place->members.items[0]));
    ssa_define(loop->updater, loop->preheader, initial);
    for_each (member, &place->members)
        if (opcode_of(function, *member) == OP_STORE)
            ssa_define(loop->updater, block_of(function, *member), operand(function, *member, 0));
    Value *values = values_before_members(loop, place);
    if (moves_stores)
        store_at_exits(loop, place);

    /* A load may stand for an earlier one, so the later ones go first. */
    for (uint32_t i = place->members.count; i-- > 0;) {
        if (values[i])
            replace_and_erase(function, place->members.items[i], values[i]);
        else if (moves_stores)
            erase_inst(function, place->members.items[i]);
    }
    erase_if_dead(function, loop->arena, initial);
}

static bool try_to_promote(Motion *motion, IdSpan candidates, Value store)
{
    LoopVisit *loop = motion->loop;
    Place place;
    if (!has_fixed_size(loop->module, accessed_type(loop->function, store)) ||
        !gather_place(motion, candidates, &place, store))
        return false;
    bool can_load = can_load_before_loop(motion, &place), moves_stores = can_store_at_exits(motion, &place);
    if (place.has_load ? !can_load : !moves_stores)
        return false;

    Value initial = poison_constant(loop->module, place.type);
    if (can_load) {
        Builder builder = plain_builder(loop->function, preheader_end(loop));
        builder.location = NO_METADATA;
        initial = build_load(&builder, place.type, place.pointer, place.alignment);
        set_name(loop->function, initial,
                 derived_name(loop->module, name_of(loop->function, place.pointer), ".promoted"));
        set_attachments(loop->function, initial, is_stored_before_any_exit(motion, &place) ? place.type_tag : 0);
    }
    if (!is_stored_before_any_exit(motion, &place))
        place.type_tag = 0; /* The place may hold another type on the paths that store nothing. */
    promote(loop, &place, initial, moves_stores);
    motion->last_sure = NO_VALUE;
    forget_evolution(loop->evolution);
    return true;
}

static bool is_swifterror(const Function *function, Value pointer)
{
    if (is_argument(function, pointer))
        return argument_has(function, pointer, ATTR_SWIFTERROR);
    return opcode_of(function, pointer) == OP_ALLOCA && (inst_at(function, pointer)->flags & FLAG_SWIFTERROR);
}

static bool has_invariant_store(const Motion *motion)
{
    const Function *function = motion->loop->function;
    for_each (writer, &motion->writers)
        if (opcode_of(function, *writer) == OP_STORE &&
            !is_defined_in_loop(motion->loop, operand(function, *writer, 1)))
            return true;
    return false;
}

bool promote_memory(Motion *motion)
{
    LoopVisit *loop = motion->loop;
    if (!has_invariant_store(motion) ||
        has_function_attribute(loop->module, loop->function->global, ATTR_PRESPLITCOROUTINE))
        return false;
    IdVec candidates = {0};
    for_each (inst, &motion->accesses)
        if (is_candidate(loop, *inst) && is_defined_in_loop(loop, *inst) &&
            candidates.count < work_limit(loop->module, MAX_CANDIDATES))
            vec_push(loop->arena, &candidates, *inst);
    Map tried = {0};
    bool changed = false;
    for_each (store, &candidates) {
        if (opcode_of(loop->function, *store) != OP_STORE || motion->queries_left == 0)
            continue;
        Value pointer = accessed_pointer(loop->function, *store);
        if (!(*map_slot(loop->arena, &tried, pointer))++ && !is_swifterror(loop->function, pointer))
            changed |= try_to_promote(motion, SPAN_OF(&candidates), *store);
    }
    return changed;
}
