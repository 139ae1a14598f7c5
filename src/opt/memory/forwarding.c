/* Accesses are filed under the base of their address. A load looks through the recent ones for one that holds its
 * bytes, and only then pays for alias analysis, to see that nothing in between wrote there. */
#include "opt/memory/forwarding.h"
#include "analysis/effects.h"
#include "analysis/memory_ssa.h"
#include "analysis/pointers.h"
#include "ir/block_write.h"
#include "opt/memory/available.h"
#include "opt/memory/unused_objects.h"
#include "opt/rewrite.h"

enum { MAX_ENTRIES_SEEN = 64, MAX_CALLS_COMPARED = 8, MAX_QUICK_WALK = 32, MAX_THOROUGH_WALK = 128 };

enum {
    IS_INVARIANT = 1 << 0,    /* A load of what never changes. */
    IS_IN_GROUP = 1 << 1,     /* All accesses with !invariant.group through one pointer see one value. */
    FREEZES = 1 << 2,         /* llvm.invariant.start, with no end. */
    MAY_BE_CONSTANT = 1 << 3, /* Its type tag has the field that can say so. */
};

typedef struct {
    Value inst;
    StateId state;      /* Just after it. */
    uint32_t scope_end; /* The last place in the preorder that it dominates. */
    uint32_t older;
    int32_t offset; /* From the base. Only a hint, as is the size. */
    uint32_t size : 28, traits : 4;
} Entry;

/* A load or store, at one address. */
typedef struct {
    Value inst, pointer;
    PointerOrigin origin;
    uint32_t size, traits;
} Wanted;

struct Forwarder {
    Function *function;
    Builder *builder;
    ForwardingLevel level;
    bool narrows_loads, has_traits;
    uint32_t entry_limit;
    AliasAnalysis aliases;
    MemorySsa memory;
    const DominatorNode *place;
    Vec(Entry) entries;
    IdVec newest;     /* By PointerOrigin.base_index. */
    Map newest_calls; /* By first operand. */

    /* Since the entries before this one, a call may have written to all that is not local. */
    uint32_t barrier;
    uint32_t *barriers; /* By block, at its end. */

    IdVec allocations;
    Value unread_store; /* The last in this block, if nothing can have seen it yet. */
    StateId unread_state;
};

Forwarder *start_forwarding(Pass *pass, Builder *builder, ForwardingLevel level)
{
    Function *function = pass->function;
    Forwarder *forwarder = arena_alloc(pass->scratch, sizeof *forwarder);
    *forwarder = (Forwarder){
        .function = function,
        .builder = builder,
        .level = level,
        .narrows_loads = level == FORWARD_ALL && !pass->is_in_standard_pipeline,
        .entry_limit = work_limit(pass->module, MAX_ENTRIES_SEEN),
        .aliases = start_alias_analysis(function, pass->scratch, pass->analyses),
        .barriers = arena_zeroed(pass->scratch, function->block_count, sizeof(uint32_t)),
    };
    uint32_t limit = pass->is_in_standard_pipeline ? MAX_QUICK_WALK : MAX_THOROUGH_WALK;
    forwarder->memory = start_memory_ssa(&forwarder->aliases, get_dominators(pass->analyses), limit);
    vec_reserve(pass->scratch, &forwarder->entries, function->inst_count / 2);
    vec_cover(pass->scratch, &forwarder->entries, 1);
    return forwarder;
}

void forward_into_block(Forwarder *forwarder, BlockId block)
{
    forwarder->barriers[forwarder->memory.block] = forwarder->barrier;
    forwarder->barrier = 0;
    IdSpan predecessors = predecessors_of(forwarder->function, block);
    for_each (from, &predecessors)
        forwarder->barrier = (uint32_t)max_unsigned(forwarder->barrier, forwarder->barriers[*from]);
    enter_memory_block(&forwarder->memory, block);
    forwarder->place = &forwarder->memory.tree->nodes[block];
    forwarder->unread_store = NO_VALUE;
}

/* ---- The table ---- */

static uint32_t traits_of(const Function *function, Value access)
{
    uint32_t traits = 0;
    Attachments attachments = attachments_at(function->module, attachments_of(function, access));
    for_each (attachment, &attachments) {
        traits |=
            attachment->kind == ATTACH_INVARIANT_LOAD && opcode_of(function, access) == OP_LOAD ? IS_INVARIANT : 0;
        traits |= attachment->kind == ATTACH_INVARIANT_GROUP ? IS_IN_GROUP : 0;
        if (attachment->kind == ATTACH_TBAA && metadata_at(function->module, attachment->node)->operand_count == 4)
            traits |= MAY_BE_CONSTANT;
    }
    return traits;
}

static uint32_t size_hint(uint64_t size)
{
    return (uint32_t)min_unsigned(size, low_bits(28));
}

static Wanted describe_access(Forwarder *forwarder, Value access, Value pointer)
{
    const Function *function = forwarder->function;
    return (Wanted){access, pointer, origin_of(&forwarder->aliases, pointer),
                    size_hint(store_size(function->module, accessed_type(function, access))),
                    traits_of(function, access)};
}

static uint32_t *newest_at(Forwarder *forwarder, PointerOrigin origin)
{
    if (UNLIKELY(origin.base_index >= forwarder->newest.count))
        vec_cover(forwarder->aliases.arena, &forwarder->newest, forwarder->aliases.origins.capacity);
    return &forwarder->newest.items[origin.base_index];
}

static void file_entry(Forwarder *forwarder, uint32_t *newest, Entry entry)
{
    entry.state = forwarder->memory.current;
    entry.scope_end = forwarder->place->leave;
    entry.older = *newest;
    *newest = forwarder->entries.count;
    forwarder->has_traits |= entry.traits != 0;
    vec_push(forwarder->aliases.arena, &forwarder->entries, entry);
}

static void file_access(Forwarder *forwarder, const Wanted *access)
{
    Entry entry = {
        .inst = access->inst, .offset = (int32_t)access->origin.offset, .size = access->size, .traits = access->traits};
    file_entry(forwarder, newest_at(forwarder, access->origin), entry);
}

/* The first entry from `*link` on that dominates the present place. The walk never comes back under one that does not,
 * so those are unlinked. */
static inline Entry *dominating_entry(Forwarder *forwarder, uint32_t *link)
{
    Entry *entries = forwarder->entries.items;
    while (*link && entries[*link].scope_end < forwarder->place->enter)
        *link = entries[*link].older;
    return *link ? &entries[*link] : NULL;
}

static inline bool may_hold(const Entry *entry, const Wanted *wanted)
{
    return (uint64_t)((uint32_t)wanted->origin.offset - (uint32_t)entry->offset) + wanted->size <= entry->size;
}

/* ---- Loads ---- */

/* The state since which llvm.invariant.start has kept the bytes as they are; or else the present one. */
static StateId frozen_since(Forwarder *forwarder, const Wanted *wanted, MemoryLocation location)
{
    StateId since = forwarder->memory.current;
    uint32_t *link = newest_at(forwarder, wanted->origin);
    Entry *entry;
    for (uint32_t left = forwarder->entry_limit; left && (entry = dominating_entry(forwarder, link)); left--) {
        int64_t distance;
        if ((entry->traits & FREEZES) && may_hold(entry, wanted) && has_known_size(location) &&
            opcode_of(forwarder->function, entry->inst) == OP_CALL &&
            find_distance(&forwarder->aliases, wanted->pointer, operand(forwarder->function, entry->inst, 1),
                          &distance) &&
            (uint64_t)distance < entry->size && location.size <= entry->size - (uint64_t)distance)
            since = entry->state;
        link = &entry->older;
    }
    return since;
}

static bool still_holds(Forwarder *forwarder, const Entry *entry, const Wanted *wanted)
{
    const Function *function = forwarder->function;
    if (entry->state == forwarder->memory.current || ((entry->traits | wanted->traits) & IS_INVARIANT) ||
        ((entry->traits & wanted->traits & IS_IN_GROUP) && accessed_pointer(function, entry->inst) == wanted->pointer))
        return true;
    MemoryLocation location = accessed_location(function, wanted->inst);
    location.pointer = wanted->pointer;
    /* A store may be there to change the type of the memory, so its tags count for nothing. */
    if (opcode_of(function, wanted->inst) == OP_STORE)
        location.tags = 0;
    StateId until = forwarder->has_traits ? frozen_since(forwarder, wanted, location) : forwarder->memory.current;
    return is_unchanged_between(&forwarder->memory, (Reading){.location = location}, entry->state, until);
}

static bool is_usable(const Forwarder *forwarder, Source source, Value access)
{
    if (!source.kind || is_free_source(forwarder->function, source, access))
        return source.kind;
    /* Reading a stored value at another type is cheap, and may leave the store dead. */
    return source.kind == FROM_LOAD ? forwarder->narrows_loads : forwarder->level >= FORWARD_STORED_BYTES;
}

static Source find_in_entries(Forwarder *forwarder, const Wanted *wanted)
{
    const Function *function = forwarder->function;
    bool outlives_calls =
        (wanted->origin.traits & (OBJECT_IS_LOCAL | OBJECT_IS_CONSTANT)) || wanted->traits || forwarder->has_traits;
    const Entry *oldest = forwarder->entries.items + (outlives_calls ? 0 : forwarder->barrier);
    uint32_t *link = newest_at(forwarder, wanted->origin);
    Entry *entry;
    for (uint32_t left = forwarder->entry_limit; left && (entry = dominating_entry(forwarder, link)) && entry >= oldest;
         left--) {
        link = &entry->older;
        if (!may_hold(entry, wanted) || (entry->traits & FREEZES) || opcode_of(function, entry->inst) == OP_ERASED)
            continue;
        Source source = find_source(&forwarder->aliases, entry->inst, wanted->inst, wanted->pointer);
        if (!is_usable(forwarder, source, wanted->inst))
            continue;
        if (still_holds(forwarder, entry, wanted))
            return source;
        if (!(wanted->traits & IS_IN_GROUP))
            break;
    }
    return (Source){0};
}

static Source find_in_fresh_object(Forwarder *forwarder, const Wanted *wanted)
{
    const Function *function = forwarder->function;
    MemorySsa *memory = &forwarder->memory;
    Reading reading = {.location = accessed_location(function, wanted->inst)};
    reading.location.pointer = wanted->pointer;
    StateId clobber = find_clobber(memory, reading, memory->current, STATE_ON_ENTRY);
    Value object = wanted->origin.object, write = write_of(memory, clobber);
    if (clobber == STATE_ON_ENTRY && opcode_of(function, object) == OP_ALLOCA)
        return find_initial_source(function, object, wanted->inst);
    Source source = write ? find_source(&forwarder->aliases, write, wanted->inst, wanted->pointer) : (Source){0};
    return is_usable(forwarder, source, wanted->inst) ? source : (Source){0};
}

static Source find_contents(Forwarder *forwarder, const Wanted *wanted)
{
    Source source = find_in_entries(forwarder, wanted);
    bool may_be_fresh = (wanted->origin.traits & (OBJECT_IS_LOCAL | OBJECT_IS_ARGUMENT)) == OBJECT_IS_LOCAL;
    return !source.kind && may_be_fresh && forwarder->level == FORWARD_ALL ? find_in_fresh_object(forwarder, wanted)
                                                                           : source;
}

/* A load from a select of addresses is a select of what is known to be at each. */
static Value forward_through_select(Forwarder *forwarder, Value load, Value select)
{
    const Function *function = forwarder->function;
    Source sources[2];
    for (uint32_t i = 0; i < 2; i++) {
        Wanted wanted = describe_access(forwarder, load, operand(function, select, 1 + i));
        wanted.traits = 0;
        if (!(sources[i] = find_contents(forwarder, &wanted)).kind)
            return NO_VALUE;
    }
    Value if_true = build_from_source(forwarder->builder, sources[0], load);
    Value if_false = build_from_source(forwarder->builder, sources[1], load);
    return build_select(forwarder->builder, operand(function, select, 0), if_true, if_false);
}

static Value forward_to_load(Forwarder *forwarder, const Wanted *load)
{
    Source source = find_contents(forwarder, load);
    if (source.kind)
        return build_from_source(forwarder->builder, source, load->inst);
    bool may_select =
        forwarder->level >= FORWARD_STORED_BYTES && opcode_of(forwarder->function, load->pointer) == OP_SELECT;
    return may_select ? forward_through_select(forwarder, load->inst, load->pointer) : NO_VALUE;
}

static Forwarding forward_through_load(Forwarder *forwarder, Value inst, Access access)
{
    Wanted load = describe_access(forwarder, inst, operand(forwarder->function, inst, 0));
    Value replacement = access == ACCESS_READ ? forward_to_load(forwarder, &load) : NO_VALUE;
    if (replacement)
        return (Forwarding){replacement, inst};
    forwarder->unread_store = NO_VALUE;
    if (access & ACCESS_WRITE)
        add_memory_write(&forwarder->memory, inst);
    file_access(forwarder, &load);
    return (Forwarding){0};
}

/* ---- Stores ---- */

static bool stores_what_is_there(Forwarder *forwarder, const Wanted *store)
{
    const Function *function = forwarder->function;
    Value value = operand(function, store->inst, 0);
    uint32_t *link = newest_at(forwarder, store->origin);
    Entry *entry;
    for (uint32_t left = forwarder->entry_limit / 4; left && (entry = dominating_entry(forwarder, link)); left--) {
        link = &entry->older;
        if (!may_hold(entry, store) || (entry->traits & FREEZES))
            continue;
        Opcode opcode = opcode_of(function, entry->inst);
        if (opcode == OP_ERASED ||
            (opcode == OP_CALL ? !is_constant(value)
                               : value != (opcode == OP_LOAD ? entry->inst : operand(function, entry->inst, 0))))
            return false;
        Source source = find_source(&forwarder->aliases, entry->inst, store->inst, store->pointer);
        return source.kind && source.kind != FROM_FILL && source.value == value &&
               !changes_type(&forwarder->aliases, entry->inst, store->inst) && still_holds(forwarder, entry, store);
    }
    return false;
}

static bool overwrites(const Function *function, Value store, Value earlier)
{
    return opcode_of(function, earlier) == OP_STORE && operand(function, store, 1) == operand(function, earlier, 1) &&
           accessed_type(function, store) == accessed_type(function, earlier);
}

static Forwarding forward_through_store(Forwarder *forwarder, Value inst)
{
    const Function *function = forwarder->function;
    Wanted store = describe_access(forwarder, inst, operand(function, inst, 1));
    bool is_plain = is_unordered(inst_at(function, inst));
    if (is_plain && stores_what_is_there(forwarder, &store))
        return (Forwarding){.needless = inst};
    Value earlier = forwarder->unread_store;
    bool kills = is_plain && earlier && overwrites(function, inst, earlier);
    if (kills)
        forwarder->memory.states.items[forwarder->unread_state].write = DROPPED_WRITE;
    add_memory_write(&forwarder->memory, inst);
    file_access(forwarder, &store);
    forwarder->unread_store = is_plain ? inst : NO_VALUE;
    forwarder->unread_state = forwarder->memory.current;
    return (Forwarding){.needless = kills ? earlier : NO_VALUE};
}

/* ---- Calls ---- */

static bool can_reuse_call(const Function *function, Value call)
{
    return type_of(function, call) != TOKEN_TYPE && inst_at(function, call)->tail_kind != TAIL_MUST &&
           !call_has(function, call, FUNCTION_PLACE, ATTR_CONVERGENT) &&
           !call_has(function, call, FUNCTION_PLACE, ATTR_STRICTFP) &&
           !call_has(function, call, RESULT_PLACE, ATTR_NOALIAS) &&
           !has_function_attribute(function->module, function->global, ATTR_PRESPLITCOROUTINE);
}

/* An earlier call that read the same. If there is none, this one is filed. */
static Value find_same_reading(Forwarder *forwarder, Value call)
{
    Function *function = forwarder->function;
    uint32_t newest = map_get(&forwarder->newest_calls, operand(function, call, 0)), *link = &newest;
    Entry *entry;
    for (uint32_t left = work_limit(function->module, MAX_CALLS_COMPARED);
         left && (entry = dominating_entry(forwarder, link)); left--) {
        link = &entry->older;
        if (!is_same_instruction(function, entry->inst, call))
            continue;
        if (!can_reuse_call(function, call) ||
            !is_unchanged_between(&forwarder->memory, (Reading){.call = call}, entry->state, forwarder->memory.current))
            break;
        merge_instruction_facts(function, entry->inst, call, false);
        return entry->inst;
    }
    file_entry(forwarder, &newest, (Entry){.inst = call});
    map_put(forwarder->aliases.arena, &forwarder->newest_calls, operand(function, call, 0), newest);
    return NO_VALUE;
}

static void file_range(Forwarder *forwarder, Value call, Value pointer, Value length, uint32_t traits)
{
    uint64_t size;
    if (match_int(forwarder->function->module, length, &size))
        file_access(forwarder,
                    &(Wanted){call, pointer, origin_of(&forwarder->aliases, pointer), size_hint(size), traits});
}

static void note_writing_call(Forwarder *forwarder, Value call, Intrinsic intrinsic)
{
    const Function *function = forwarder->function;
    add_memory_write(&forwarder->memory, call);
    if (intrinsic == INTRINSIC_MEMSET ||
        (intrinsic == INTRINSIC_MEMCPY && is_constant(operand(function, call, BLOCK_SOURCE))))
        file_range(forwarder, call, operand(function, call, BLOCK_TARGET), operand(function, call, BLOCK_LENGTH), 0);
    else if (type_of(function, call) == PTR_TYPE && call_has(function, call, RESULT_PLACE, ATTR_NOALIAS))
        vec_push(forwarder->aliases.arena, &forwarder->allocations, call);
    else if (!intrinsic && !attachment_of(function, call, ATTACH_NOALIAS) &&
             (access_to(call_effects(function, call), MEMORY_OTHER) & ACCESS_WRITE))
        forwarder->barrier = forwarder->entries.count;
}

static Forwarding forward_through_call(Forwarder *forwarder, Value call, Access access)
{
    const Function *function = forwarder->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (intrinsic == INTRINSIC_INVARIANT_START && use_count(function, call) == 0)
        file_range(forwarder, call, operand(function, call, 1), operand(function, call, 0), FREEZES);
    if (intrinsic == INTRINSIC_INVARIANT_START || only_marks_code(intrinsic))
        return (Forwarding){0};
    Value same =
        access == ACCESS_READ && opcode_of(function, call) == OP_CALL ? find_same_reading(forwarder, call) : NO_VALUE;
    if (same)
        return (Forwarding){type_of(function, call) == VOID_TYPE ? NO_VALUE : same, call};
    if (access != ACCESS_WRITE || may_leave_function(function, call))
        forwarder->unread_store = NO_VALUE;
    if (access & ACCESS_WRITE)
        note_writing_call(forwarder, call, intrinsic);
    return (Forwarding){0};
}

/* ---- The walk ---- */

Forwarding forward_through(Forwarder *forwarder, Value inst, Access access)
{
    switch (opcode_of(forwarder->function, inst)) {
    case OP_LOAD: return forward_through_load(forwarder, inst, access);
    case OP_STORE: return forward_through_store(forwarder, inst);
    case OP_CALL:
    case OP_INVOKE: return forward_through_call(forwarder, inst, access);
    default:
        forwarder->unread_store = NO_VALUE;
        if (access & ACCESS_WRITE)
            add_memory_write(&forwarder->memory, inst);
        return (Forwarding){0};
    }
}

bool remove_needless_objects(Forwarder *forwarder)
{
    Function *function = forwarder->function;
    Arena *scratch = forwarder->aliases.arena;
    bool changed = false;
    for_each_inst (inst, function, function->entry)
        if (opcode_of(function, inst) == OP_ALLOCA)
            changed |= remove_if_unread(function, scratch, inst) || replace_copy_of_constant(function, scratch, inst);
    for_each (call, &forwarder->allocations)
        changed |= remove_if_unread(function, scratch, *call);
    return changed;
}
