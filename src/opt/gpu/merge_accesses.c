/* load-store-vectorizer: merges a block's accesses to neighbouring addresses, up to the width that the target asks for.
 * Loads meet at the first of them, and stores at the last. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "analysis/target.h"
#include "opt/pass.h"
#include <stdlib.h>

enum { MAX_ACCESSES_PASSED = 96, MAX_MERGED_BYTES = 64 };

typedef struct {
    uint32_t group; /* Accesses of one kind, to one base, with lanes of one size. Numbered by first appearance. */
    uint32_t place; /* In Merger.touchers. */
    int64_t offset;
    uint32_t size;
    Value inst, base;
} Candidate;

typedef struct {
    Function *function;
    Module *module;
    Arena *arena;
    AliasAnalysis aliases;
    /* What touches memory in this stretch, in order. A merged access takes the place that it moved to. */
    IdVec touchers;
    Vec(Candidate) candidates;
    Map groups;
    bool changed;
} Merger;

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : a->place < b->place ? -1 : 1;
}

static void consider(Merger *merger, Value access)
{
    Module *module = merger->module;
    TypeId type = accessed_type(merger->function, access), lane = scalar_type(module, type);
    if (is_aggregate_type(module, type) || lane > I64_TYPE || lane == I1_TYPE || !has_fixed_size(module, type) ||
        type_bits(module, lane) > 64 || store_size(module, type) >= MAX_MERGED_BYTES)
        return;
    PointerOrigin origin = origin_of(&merger->aliases, accessed_pointer(merger->function, access));
    if (type_of(merger->function, origin.base) !=
            type_of(merger->function, accessed_pointer(merger->function, access)) ||
        origin.offset != (int32_t)origin.offset)
        return;
    uint32_t kind = 2 * (uint32_t)store_size(module, lane) + (opcode_of(merger->function, access) == OP_STORE);
    uint32_t *group = map_slot(merger->arena, &merger->groups, key_pair(origin.base, kind));
    *group = *group ? *group : merger->groups.count;
    vec_push(merger->arena, &merger->candidates,
             (Candidate){*group, merger->touchers.count, origin.offset, (uint32_t)store_size(module, type), access,
                         origin.base});
}

static bool can_move(Merger *merger, const Candidate *candidate, uint32_t to)
{
    uint32_t low = (uint32_t)min_unsigned(candidate->place, to), high = (uint32_t)max_unsigned(candidate->place, to);
    if (high - low > work_limit(merger->module, MAX_ACCESSES_PASSED))
        return false;
    MemoryLocation location = accessed_location(merger->function, candidate->inst);
    bool is_store = opcode_of(merger->function, candidate->inst) == OP_STORE;
    for (uint32_t i = low + 1; i < high; i++) {
        Value other = merger->touchers.items[i];
        if (other && (is_store || may_write_memory(merger->function, other)) &&
            access_to_location(&merger->aliases, other, location) & (is_store ? ACCESS_READ_WRITE : ACCESS_WRITE))
            return false;
    }
    return true;
}

static uint32_t meeting_place(const Merger *merger, const Candidate *const *run, uint32_t count)
{
    bool is_store = opcode_of(merger->function, run[0]->inst) == OP_STORE;
    uint32_t place = run[0]->place;
    for (uint32_t i = 1; i < count; i++)
        if ((run[i]->place > place) == is_store)
            place = run[i]->place;
    return place;
}

static bool can_add_last(Merger *merger, const Candidate *const *run, uint32_t count)
{
    uint32_t place = meeting_place(merger, run, count);
    for (uint32_t i = place == run[count - 1]->place ? 0 : count - 1; i < count; i++)
        if (!can_move(merger, run[i], place))
            return false;
    return true;
}

static Value insert_lanes(const Merger *merger, Builder *builder, Value whole, Value part, uint32_t first)
{
    TypeId type = type_of(merger->function, part), lane = scalar_type(merger->module, type_of(merger->function, whole));
    for (uint32_t i = 0; i < lanes_of_type(merger->module, type); i++) {
        Value element = is_vector_type(merger->module, type) ? build_extract_element(builder, part, i) : part;
        whole = build_insert_element(builder, whole, build_cast(builder, OP_BITCAST, element, lane), first + i);
    }
    return whole;
}

static Value extract_lanes(const Merger *merger, Builder *builder, Value whole, TypeId type, uint32_t first)
{
    if (!is_vector_type(merger->module, type))
        return build_cast(builder, OP_BITCAST, build_extract_element(builder, whole, first), type);
    uint32_t mask[MAX_MERGED_BYTES];
    for (uint32_t i = 0; i < lanes_of_type(merger->module, type); i++)
        mask[i] = first + i;
    Value rest = poison_constant(merger->module, type_of(merger->function, whole));
    return build_cast(builder, OP_BITCAST,
                      build_shuffle(builder, whole, rest, (IdSpan){mask, lanes_of_type(merger->module, type)}), type);
}

static void merge_run(Merger *merger, const Candidate *const *run, uint32_t count, Alignment alignment)
{
    Function *function = merger->function;
    uint32_t place = meeting_place(merger, run, count);
    Builder builder = plain_builder(function, merger->touchers.items[place]);
    TypeId lane = scalar_type(merger->module, accessed_type(function, run[0]->inst));
    uint32_t lane_size = (uint32_t)store_size(merger->module, lane);
    uint32_t size = (uint32_t)(run[count - 1]->offset - run[0]->offset) + run[count - 1]->size;
    TypeId type = vector_type(merger->module, lane, size / lane_size, false);
    Value pointer = build_byte_offset(&builder, 0, run[0]->base, run[0]->offset);
    bool is_store = opcode_of(function, run[0]->inst) == OP_STORE;
    Value whole = is_store ? poison_constant(merger->module, type) : build_load(&builder, type, pointer, alignment);
    for (uint32_t i = 0; i < count; i++) {
        Value access = run[i]->inst;
        uint32_t first = (uint32_t)(run[i]->offset - run[0]->offset) / lane_size;
        if (is_store)
            whole = insert_lanes(merger, &builder, whole, operand(function, access, 0), first);
        else
            replace_all_uses(function, access,
                             extract_lanes(merger, &builder, whole, type_of(function, access), first));
    }
    Value merged = is_store ? build_store(&builder, whole, pointer, alignment) : whole;
    for (uint32_t i = 0; i < count; i++) {
        merger->touchers.items[run[i]->place] = NO_VALUE;
        erase_inst(function, run[i]->inst);
    }
    merger->touchers.items[place] = merged;
    merger->changed = true;
}

static bool is_merged(const Merger *merger, const Candidate *candidate)
{
    return opcode_of(merger->function, candidate->inst) == OP_ERASED;
}

static void merge_from(Merger *merger, const Candidate *first, const Candidate *end)
{
    Function *function = merger->function;
    Alignment alignment =
        (Alignment)max_unsigned(inst_at(function, first->inst)->alignment,
                                alignment_at_offset(known_alignment(function, first->base), (uint64_t)first->offset));
    uint32_t space = type_at(merger->module, type_of(function, first->base))->address_space;
    int64_t limit = first->offset + merger->module->target->widest_access(space, alignment);
    const Candidate *run[MAX_MERGED_BYTES] = {first};
    uint32_t count = 1, tries_left = work_limit(merger->module, MAX_ACCESSES_PASSED);
    for (const Candidate *next = first + 1; next != end && next->group == first->group && tries_left-- > 0; next++) {
        int64_t reached = run[count - 1]->offset + run[count - 1]->size;
        if (next->offset > reached || reached >= limit)
            break;
        if (next->offset < reached || reached + next->size > limit || is_merged(merger, next))
            continue;
        run[count] = next;
        count += can_add_last(merger, run, count + 1);
    }
    /* Machines move whole words, or else one byte or two. */
    for (; count > 1; count--) {
        int64_t size = run[count - 1]->offset + run[count - 1]->size - first->offset;
        if (size == 2 || size % 4 == 0) {
            merge_run(merger, run, count, alignment);
            return;
        }
    }
}

static void finish_stretch(Merger *merger)
{
    if (merger->candidates.count > 1) {
        qsort(merger->candidates.items, merger->candidates.count, sizeof(Candidate), compare_candidates);
        for_each (candidate, &merger->candidates)
            if (!is_merged(merger, candidate))
                merge_from(merger, candidate, merger->candidates.items + merger->candidates.count);
    }
    merger->candidates.count = merger->touchers.count = 0;
    map_clear(&merger->groups);
}

bool run_load_store_vectorizer(Pass *pass)
{
    Function *function = pass->function;
    if (!pass->module->target->widest_access)
        return false;
    Merger merger = {function, pass->module, pass->scratch,
                     .aliases = start_alias_analysis(function, pass->scratch, NULL)};
    for_each_block (block, function) {
        for_each_inst (inst, function, block) {
            Opcode opcode = opcode_of(function, inst);
            if (opcode_has(opcode, TRAIT_PURE) || only_marks_code(intrinsic_of(function, inst)))
                continue;
            if (!always_continues(function, inst))
                finish_stretch(&merger);
            if ((opcode == OP_LOAD || opcode == OP_STORE) && is_simple_access(inst_at(function, inst)))
                consider(&merger, inst);
            if (memory_access(function, inst))
                vec_push(pass->scratch, &merger.touchers, inst);
        }
        finish_stretch(&merger);
    }
    return merger.changed;
}
