/* Accesses are filed by address. A load looks up the earlier ones at its own, and only then pays for alias analysis, to
 * see that nothing in between wrote there. So most loads cost one lookup. */
#include "opt/memory/forwarding.h"
#include "analysis/effects.h"
#include "analysis/memory_ssa.h"
#include "analysis/pointers.h"
#include "opt/memory/available.h"

#include "opt/memory/unused_objects.h"
#include "opt/rewrite.h"

enum { MAX_CANDIDATES = 8, MAX_QUICK_WALK = 32, MAX_THOROUGH_WALK = 128 };

/* In place of an offset in a key. */
enum { ANY_OFFSET = 0x7ffffff1, CALLS_WITH_OPERAND, INVARIANT_GROUP, INVARIANT_START };

typedef struct {
    Value inst;
    StateId state; /* Just after it. */
    uint32_t older;
} Entry;

struct Forwarder {
    Function *function;
    Builder *builder;
    bool is_thorough, converts_stores, narrows_loads;
    bool has_wide_entries, has_invariant_starts;
    AliasAnalysis aliases;
    MemorySsa memory;
    Map newest; /* From an address to an entry. */
    Vec(Entry) entries;
    IdVec allocations;
    Value unread_store; /* The last in this block, if nothing can have seen it yet. */
    StateId unread_state;
};

Forwarder *start_forwarding(Pass *pass, Builder *builder, ForwardingLevel level)
{
    bool is_thorough = level == FORWARD_ALL;
    Forwarder *forwarder = arena_alloc(pass->scratch, sizeof *forwarder);
    *forwarder = (Forwarder){
        .function = pass->function,
        .builder = builder,
        .is_thorough = is_thorough,
        .converts_stores = level >= FORWARD_STORED_BYTES,
        .narrows_loads = is_thorough && !pass->is_in_standard_pipeline,
        .aliases = start_alias_analysis(pass->function, pass->scratch, pass->analyses),
    };
    uint32_t limit = is_thorough || !pass->is_in_standard_pipeline ? MAX_THOROUGH_WALK : MAX_QUICK_WALK;
    forwarder->memory = start_memory_ssa(&forwarder->aliases, get_dominators(pass->analyses), limit);
    vec_reserve(pass->scratch, &forwarder->entries, pass->function->inst_count / 2);
    vec_cover(pass->scratch, &forwarder->entries, 1);
    return forwarder;
}

void forward_into_block(Forwarder *forwarder, BlockId block)
{
    enter_memory_block(&forwarder->memory, block);
    forwarder->unread_store = NO_VALUE;
}

/* ---- The table ---- */

static uint64_t address_key(Forwarder *forwarder, Value pointer)
{
    PointerOrigin origin = origin_of(&forwarder->aliases, pointer);
    return key_pair(origin.base, (uint32_t)origin.offset);
}

static void file_under(Forwarder *forwarder, uint64_t key, Value inst)
{
    uint32_t *newest = map_slot(forwarder->aliases.arena, &forwarder->newest, key);
    vec_push(forwarder->aliases.arena, &forwarder->entries, (Entry){inst, forwarder->memory.current, *newest});
    *newest = forwarder->entries.count - 1;
}

/* The first entry from `*link` on that dominates the present place. The walk never comes back under one that does not,
 * so those are unlinked. */
static const Entry *next_entry(Forwarder *forwarder, uint32_t *link)
{
    const Function *function = forwarder->function;
    for (; *link; *link = forwarder->entries.items[*link].older) {
        const Entry *entry = &forwarder->entries.items[*link];
        if (dominates(forwarder->memory.tree, block_of(function, entry->inst), forwarder->memory.block))
            return entry;
    }
    return NULL;
}

static const Entry *first_entry(Forwarder *forwarder, uint64_t key)
{
    Map *map = &forwarder->newest;
    MapEntry *slot = map->count ? map_probe(map, key) : NULL;
    if (!slot || !slot->value)
        return NULL;
    uint32_t link = slot->value;
    const Entry *entry = next_entry(forwarder, &link);
    slot->value = link;
    return entry;
}

static const Entry *older_entry(Forwarder *forwarder, const Entry *entry, uint32_t *seen)
{
    if (++*seen >= work_limit(forwarder->function->module, MAX_CANDIDATES))
        return NULL;
    return next_entry(forwarder, &forwarder->entries.items[entry - forwarder->entries.items].older);
}

/* ---- Loads ---- */

static bool is_invariant_load(const Function *function, Value inst)
{
    return attachment_of(function, inst, ATTACH_INVARIANT_LOAD) && opcode_of(function, inst) == OP_LOAD;
}

/* The state since which the location cannot have changed, by llvm.invariant.start; or else the present one. */
static StateId frozen_since(Forwarder *forwarder, MemoryLocation location)
{
    const Function *function = forwarder->function;
    StateId since = forwarder->memory.current;
    if (!forwarder->has_invariant_starts)
        return since;
    uint32_t seen = 0;
    uint64_t key = key_pair(origin_of(&forwarder->aliases, location.pointer).base, INVARIANT_START), size;
    int64_t distance;
    for (const Entry *entry = first_entry(forwarder, key); entry; entry = older_entry(forwarder, entry, &seen))
        if (match_int(function->module, operand(function, entry->inst, 0), &size) &&
            find_distance(&forwarder->aliases, location.pointer, operand(function, entry->inst, 1), &distance) &&
            (uint64_t)distance < size && location.size <= size - (uint64_t)distance)
            since = entry->state;
    return since;
}

static bool still_holds(Forwarder *forwarder, const Entry *entry, Value access, MemoryLocation location)
{
    const Function *function = forwarder->function;
    if (entry->state == forwarder->memory.current || is_invariant_load(function, entry->inst) ||
        is_invariant_load(function, access))
        return true;
    return is_unchanged_between(&forwarder->memory, (Reading){.location = location}, entry->state,
                                frozen_since(forwarder, location));
}

static bool is_usable(const Forwarder *forwarder, Source source, Value access)
{
    const Function *function = forwarder->function;
    if (!source.kind)
        return false;
    if (forwarder->is_thorough || is_free_source(function, source, access))
        return true;
    /* Reading a stored value at another type is cheap, and may leave the store dead. */
    return source.kind == FROM_STORE && forwarder->converts_stores;
}

/* Accesses with !invariant.group through one pointer all see one value. */
static uint64_t group_key(Forwarder *forwarder, Value access, Value pointer)
{
    if (!attachment_of(forwarder->function, access, ATTACH_INVARIANT_GROUP))
        return 0;
    PointerOrigin origin = origin_of(&forwarder->aliases, pointer);
    return key_pair(origin.offset == 0 ? origin.base : pointer, INVARIANT_GROUP);
}

static Source find_in_entries(Forwarder *forwarder, uint64_t key, Value access, MemoryLocation location)
{
    uint32_t seen = 0;
    for (const Entry *entry = first_entry(forwarder, key); entry; entry = older_entry(forwarder, entry, &seen)) {
        Source source = find_source(&forwarder->aliases, entry->inst, access, location.pointer);
        if (!is_usable(forwarder, source, access))
            continue;
        if ((uint32_t)key == INVARIANT_GROUP || still_holds(forwarder, entry, access, location))
            return source;
        break;
    }
    return (Source){0};
}

/* For what has no entry at the very address: a fresh object, a fill, a wider store. */
static Source find_at_clobber(Forwarder *forwarder, Value access, MemoryLocation location, Value object)
{
    const Function *function = forwarder->function;
    MemorySsa *memory = &forwarder->memory;
    StateId clobber = find_clobber(memory, (Reading){.location = location}, memory->current, STATE_ON_ENTRY);
    Value write = write_of(memory, clobber);
    if (clobber == STATE_ON_ENTRY)
        return opcode_of(function, object) == OP_ALLOCA ? find_initial_source(function, object, access) : (Source){0};
    if (!write)
        return (Source){0};
    Source source = find_source(&forwarder->aliases, write, access, location.pointer);
    return is_usable(forwarder, source, access) ? source : (Source){0};
}

/* What memory holds at the location, as the type that the load or store has. */
static Source find_contents(Forwarder *forwarder, Value access, MemoryLocation location)
{
    PointerOrigin origin = origin_of(&forwarder->aliases, location.pointer);
    Source source = find_in_entries(forwarder, key_pair(origin.base, (uint32_t)origin.offset), access, location);
    if (source.kind)
        return source;
    uint64_t group = location.tags ? group_key(forwarder, access, location.pointer) : 0;
    if (group && (source = find_in_entries(forwarder, group, access, location)).kind)
        return source;
    if (forwarder->has_wide_entries &&
        (source = find_in_entries(forwarder, key_pair(origin.base, ANY_OFFSET), access, location)).kind)
        return source;
    if (forwarder->is_thorough && (origin.traits & (OBJECT_IS_LOCAL | OBJECT_IS_ARGUMENT)) == OBJECT_IS_LOCAL)
        return find_at_clobber(forwarder, access, location, origin.object);
    return source;
}

/* A load from a select of addresses is a select of what is known to be at each. */
static Value forward_through_select(Forwarder *forwarder, Value load, MemoryLocation location)
{
    const Function *function = forwarder->function;
    Value select = location.pointer;
    Source sources[2];
    for (uint32_t i = 0; i < 2; i++) {
        location.pointer = operand(function, select, 1 + i);
        if (!(sources[i] = find_contents(forwarder, load, location)).kind)
            return NO_VALUE;
    }
    Value if_true = build_from_source(forwarder->builder, sources[0], load);
    Value if_false = build_from_source(forwarder->builder, sources[1], load);
    return build_select(forwarder->builder, operand(function, select, 0), if_true, if_false);
}

static Value forward_to_load(Forwarder *forwarder, Value load)
{
    const Function *function = forwarder->function;
    MemoryLocation location = accessed_location(function, load);
    Source source = find_contents(forwarder, load, location);
    if (source.kind)
        return build_from_source(forwarder->builder, source, load);
    bool may_select = forwarder->converts_stores && opcode_of(function, location.pointer) == OP_SELECT;
    return may_select ? forward_through_select(forwarder, load, location) : NO_VALUE;
}

/* ---- Stores ---- */

static bool stores_what_is_there(Forwarder *forwarder, Value store)
{
    const Function *function = forwarder->function;
    Value value = operand(function, store, 0);
    MemoryLocation location = accessed_location(function, store);
    /* The store may be there to change the type of the memory, so its tags count for nothing. */
    location.tags = 0;
    PointerOrigin origin = origin_of(&forwarder->aliases, location.pointer);
    const Entry *entry = first_entry(forwarder, key_pair(origin.base, (uint32_t)origin.offset));
    if (!entry && is_constant(value) && forwarder->has_wide_entries)
        entry = first_entry(forwarder, key_pair(origin.base, ANY_OFFSET));
    if (!entry)
        return false;
    Source source = find_source(&forwarder->aliases, entry->inst, store, location.pointer);
    return source.kind && source.kind != FROM_FILL && source.value == value &&
           still_holds(forwarder, entry, store, location);
}

static bool overwrites(const Function *function, Value store, Value earlier)
{
    return opcode_of(function, earlier) == OP_STORE && operand(function, store, 1) == operand(function, earlier, 1) &&
           accessed_type(function, store) == accessed_type(function, earlier);
}

/* ---- Calls that only read ---- */

static uint64_t call_key(const Function *function, Value call)
{
    return key_pair(operand(function, call, 0), CALLS_WITH_OPERAND);
}

static bool can_reuse_call(const Function *function, Value call)
{
    TypeId type = type_of(function, call);
    return type != TOKEN_TYPE && inst_at(function, call)->tail_kind != TAIL_MUST &&
           !call_has(function, call, FUNCTION_PLACE, ATTR_CONVERGENT) &&
           !call_has(function, call, FUNCTION_PLACE, ATTR_STRICTFP) &&
           !call_has(function, call, RESULT_PLACE, ATTR_NOALIAS) &&
           !has_function_attribute(function->module, function->global, ATTR_PRESPLITCOROUTINE);
}

static Value forward_to_call(Forwarder *forwarder, Value call)
{
    Function *function = forwarder->function;
    if (!can_reuse_call(function, call))
        return NO_VALUE;
    uint32_t seen = 0;
    for (const Entry *entry = first_entry(forwarder, call_key(function, call)); entry;
         entry = older_entry(forwarder, entry, &seen)) {
        if (!is_same_instruction(function, entry->inst, call))
            continue;
        if (!is_unchanged_between(&forwarder->memory, (Reading){.call = call}, entry->state, forwarder->memory.current))
            break;
        merge_instruction_facts(function, entry->inst, call, false);
        return entry->inst;
    }
    return NO_VALUE;
}

/* ---- The walk ---- */

static void file_wide_entry(Forwarder *forwarder, Value pointer, Value inst)
{
    file_under(forwarder, key_pair(origin_of(&forwarder->aliases, pointer).base, ANY_OFFSET), inst);
    forwarder->has_wide_entries = true;
}

static void file_access(Forwarder *forwarder, Value access)
{
    const Function *function = forwarder->function;
    Value pointer = accessed_pointer(function, access);
    file_under(forwarder, address_key(forwarder, pointer), access);
    uint64_t group = attachments_of(function, access) ? group_key(forwarder, access, pointer) : 0;
    if (group)
        file_under(forwarder, group, access);
    TypeId type = accessed_type(function, access);
    if (forwarder->is_thorough && type != PTR_TYPE && type != I8_TYPE &&
        (opcode_of(function, access) == OP_STORE || forwarder->narrows_loads))
        file_wide_entry(forwarder, pointer, access);
}

static void file_call(Forwarder *forwarder, Value call, Access access)
{
    const Function *function = forwarder->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (access == ACCESS_READ)
        file_under(forwarder, call_key(function, call), call);
    if (intrinsic == INTRINSIC_MEMSET || (intrinsic == INTRINSIC_MEMCPY && is_constant(operand(function, call, 1)))) {
        file_wide_entry(forwarder, operand(function, call, 0), call);
    } else if (intrinsic == INTRINSIC_INVARIANT_START && use_count(function, call) == 0) {
        file_under(forwarder,
                   key_pair(origin_of(&forwarder->aliases, operand(function, call, 1)).base, INVARIANT_START), call);
        forwarder->has_invariant_starts = true;
    } else if (type_of(function, call) == PTR_TYPE && call_has(function, call, RESULT_PLACE, ATTR_NOALIAS)) {
        vec_push(forwarder->aliases.arena, &forwarder->allocations, call);
    }
}

static Forwarding forward_through_store(Forwarder *forwarder, Value store)
{
    const Function *function = forwarder->function;
    bool is_plain = is_unordered(inst_at(function, store));
    if (is_plain && stores_what_is_there(forwarder, store))
        return (Forwarding){.needless = store};
    Value earlier = forwarder->unread_store;
    bool kills = is_plain && earlier && overwrites(function, store, earlier);
    if (kills)
        forwarder->memory.states.items[forwarder->unread_state].write = DROPPED_WRITE;
    add_memory_write(&forwarder->memory, store);
    file_access(forwarder, store);
    forwarder->unread_store = is_plain ? store : NO_VALUE;
    forwarder->unread_state = forwarder->memory.current;
    return (Forwarding){.needless = kills ? earlier : NO_VALUE};
}

Forwarding forward_through(Forwarder *forwarder, Value inst, Access access)
{
    const Function *function = forwarder->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_STORE)
        return forward_through_store(forwarder, inst);
    Value replacement = NO_VALUE;
    if (access == ACCESS_READ && opcode == OP_LOAD)
        replacement = forward_to_load(forwarder, inst);
    else if (access == ACCESS_READ && opcode == OP_CALL)
        replacement = forward_to_call(forwarder, inst);
    if (replacement)
        return (Forwarding){type_of(function, inst) == VOID_TYPE ? NO_VALUE : replacement, inst};
    if (opcode != OP_CALL ||
        !(only_marks_code(function, inst) || intrinsic_of(function, inst) == INTRINSIC_INVARIANT_START)) {
        if (opcode != OP_CALL || (access & ACCESS_READ) || may_unwind(function, inst))
            forwarder->unread_store = NO_VALUE;
        if (access & ACCESS_WRITE)
            add_memory_write(&forwarder->memory, inst);
    }
    if (opcode == OP_LOAD)
        file_access(forwarder, inst);
    else if (opcode == OP_CALL)
        file_call(forwarder, inst, access);
    return (Forwarding){0};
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
