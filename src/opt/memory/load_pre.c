/* From each load a bounded search runs backward, translating the address through phis, until every path has met
 * something that tells what is there. A path that meets a write or the entry first is one on which it is missing. */
#include "analysis/effects.h"
#include "analysis/memory_ssa.h"
#include "ir/cfg.h"
#include "opt/memory/available.h"
#include "opt/memory/partial_redundancy.h"
#include "opt/memory/phi_translation.h"
#include "opt/memory/safe_loads.h"
#include "opt/rewrite.h"
#include "opt/ssa_updater.h"

enum {
    MAX_QUICK_STEPS = 256,
    MAX_THOROUGH_STEPS = 8000,
    STEPS_PER_QUERY = 4,
    STEPS_PER_BLOCK = 6,
    MAX_INSTS_ABOVE_TWIN = 16,
    MAX_SIGHTINGS_COMPARED = 32
};

typedef struct {
    BlockId block;
    Value pointer; /* At its end. */
} Place;

typedef struct {
    BlockId block;
    Source source;
} Finding;

typedef struct {
    Pass *pass;
    Function *function;
    AliasAnalysis aliases;
    Translator translator;
    SsaUpdater updater;
    IdVec loads;
    IdVec replacements; /* By load. A replaced load stays until the end, for later searches to find. */

    /* The load in hand. */
    Value load;
    MemoryLocation location;
    int64_t steps_left;
    IdVec pointers; /* By block: the address at its end, if the search has been there. */
    IdVec visited;
    Vec(Place) pending;
    Vec(Finding) findings;
    bool skips_branch; /* A branch lies between the join and the load. */
} Search;

typedef enum { IS_TRANSPARENT, IS_FOUND, IS_MISSING } Outcome;

/* ---- One block ---- */

static Value current_replacement(const Search *search, Value value)
{
    while (value < search->replacements.count && search->replacements.items[value])
        value = search->replacements.items[value];
    return value;
}

static bool may_be_poisoned_by_metadata(const Function *function, Value load)
{
    return !attachment_of(function, load, ATTACH_NOUNDEF) &&
           (attachment_of(function, load, ATTACH_RANGE) || attachment_of(function, load, ATTACH_NONNULL) ||
            attachment_of(function, load, ATTACH_ALIGN));
}

static bool note_source(Search *search, Value inst, Value pointer)
{
    Source source = find_source(&search->aliases, inst, search->load, pointer);
    /* What replaced a load may be poison where that load would have been, and has no metadata to correct. */
    if (source.kind == FROM_LOAD && current_replacement(search, inst) != inst &&
        may_be_poisoned_by_metadata(search->function, inst))
        return false;
    /* Taking a load apart does not pay. */
    if (!source.kind || (source.kind == FROM_LOAD && search->pass->is_in_standard_pipeline &&
                         !is_free_source(search->function, source, search->load)))
        return false;
    vec_push(search->pass->scratch, &search->findings, (Finding){block_of(search->function, inst), source});
    return true;
}

static Outcome scan_upward(Search *search, Value last, Value pointer)
{
    const Function *function = search->function;
    Reading reading = {.location = search->location};
    reading.location.pointer = pointer;
    Value object = origin_of(&search->aliases, pointer).object;
    bool is_invariant = attachment_of(function, search->load, ATTACH_INVARIANT_LOAD);
    for (Value inst = last; inst; inst = function->insts[inst].previous) {
        const Inst *described = &function->insts[inst];
        if (--search->steps_left < 0)
            return IS_MISSING;
        if (opcode_has(described->opcode, TRAIT_PURE) || described->opcode == OP_BR || described->opcode == OP_PHI)
            continue;
        bool is_access = described->opcode == OP_LOAD || described->opcode == OP_STORE;
        bool may_tell = is_access ? origin_of(&search->aliases, accessed_pointer(function, inst)).object == object
                                  : inst == object || intrinsic_of(function, inst);
        if (may_tell && described->opcode != OP_INVOKE && note_source(search, inst, pointer))
            return IS_FOUND;
        if (is_invariant || (described->opcode == OP_LOAD && is_unordered(described)))
            continue;
        search->steps_left -= STEPS_PER_QUERY;
        if (is_clobbered_by(&search->aliases, reading, inst))
            return IS_MISSING;
    }
    return IS_TRANSPARENT;
}

/* ---- Many blocks ---- */

static bool is_live_block(const Search *search, BlockId block)
{
    return is_reachable(search->translator.tree, block_in_tree(search->function, search->translator.tree, block));
}

/* From the top of a block to the end of one of its predecessors. */
static Place cross_edge(Search *search, Place place, BlockId from)
{
    const DominatorTree *tree = search->translator.tree;
    search->aliases.crosses_scopes |= tree->nodes[block_in_tree(search->function, tree, from)].order_index >=
                                      tree->nodes[block_in_tree(search->function, tree, place.block)].order_index;
    return (Place){from, translate_across_edge(&search->translator, place.pointer, place.block, from)};
}

static void mark_visited(Search *search, Place place)
{
    search->pointers.items[place.block] = place.pointer;
    vec_push(search->pass->scratch, &search->visited, place.block);
}

static void forget_visits(Search *search, uint32_t kept)
{
    while (search->visited.count > kept)
        search->pointers.items[vec_pop(&search->visited)] = NO_VALUE;
}

/* Each block must be reached with one address, for it can offer only one value. */
static bool reach(Search *search, Place place)
{
    Value earlier = search->pointers.items[place.block];
    int64_t distance;
    if (!place.pointer || earlier)
        return place.pointer && find_distance(&search->aliases, place.pointer, earlier, &distance) && distance == 0;
    mark_visited(search, place);
    vec_push(search->pass->scratch, &search->pending, place);
    return true;
}

static bool reach_predecessors(Search *search, Place place)
{
    const Function *function = search->function;
    uint32_t count = predecessors_of(function, place.block).count;
    search->steps_left -= (int64_t)count * STEPS_PER_BLOCK;
    if (search->steps_left < 0)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        BlockId from = predecessors_of(function, place.block).items[i];
        if (is_live_block(search, from) && !reach(search, cross_edge(search, place, from)))
            return false;
    }
    return count > 0;
}

/* Whether every path to the end of the block has the value. If not, the search forgets what it saw on the way. */
static bool is_available_at_end(Search *search, Place start)
{
    uint32_t visited = search->visited.count, found = search->findings.count;
    search->pending.count = 0;
    bool is_available = reach(search, start);
    while (is_available && search->pending.count) {
        Place place = vec_pop(&search->pending);
        Outcome outcome = scan_upward(search, block_at(search->function, place.block)->last, place.pointer);
        if (outcome != IS_TRANSPARENT)
            is_available = outcome == IS_FOUND;
        else /* Passing the load itself, the address is that of another iteration. */
            is_available = place.block != block_of(search->function, search->load) && reach_predecessors(search, place);
    }
    if (!is_available) {
        forget_visits(search, visited);
        search->findings.count = found;
    }
    return is_available;
}

/* Goes up from the load while blocks have one predecessor. `place` becomes the top of the last. */
static Outcome climb_to_join(Search *search, Place *place)
{
    const Function *function = search->function;
    Outcome outcome = scan_upward(search, inst_at(function, search->load)->previous, place->pointer);
    for (BlockId above; outcome == IS_TRANSPARENT && (above = single_predecessor(function, place->block));) {
        *place = cross_edge(search, *place, above);
        if (!place->pointer)
            return IS_MISSING;
        mark_visited(search, *place);
        search->skips_branch |= successors_of(function, above).count != 1;
        outcome = scan_upward(search, block_at(function, above)->last, place->pointer);
    }
    return outcome;
}

/* ---- Adding the load where it is missing ---- */

static bool is_sure_to_run(const Search *search, BlockId join)
{
    const Function *function = search->function;
    for (BlockId block = join;; block = single_successor(function, block))
        for_each_inst (inst, function, block) {
            if (inst == search->load)
                return true;
            if (!always_continues(function, inst))
                return false;
        }
}

/* The same load at the top of the block's other successor. Then one load in the block serves both ways. */
static Value find_twin(Search *search, BlockId join, Place missing)
{
    const Function *function = search->function;
    Value end = terminator_of(function, missing.block);
    if (!branch_condition(function, end))
        return NO_VALUE;
    BlockId other = targets_of(function, end).items[targets_of(function, end).items[0] == join];
    uint32_t steps_left = work_limit(function->module, MAX_INSTS_ABOVE_TWIN);
    for_each_inst (inst, function, other) {
        if (steps_left-- == 0 || !single_predecessor(function, other) || !always_continues(function, inst) ||
            may_write_memory(function, inst))
            break;
        if (opcode_of(function, inst) == OP_LOAD && operand(function, inst, 0) == missing.pointer &&
            is_same_operation(function, inst, search->load))
            return inst;
    }
    return NO_VALUE;
}

static bool can_add_load(const Search *search, BlockId join, Place missing)
{
    const Function *function = search->function;
    Value end = terminator_of(function, missing.block);
    if (!missing.pointer || search->skips_branch || forbids_speculative_loads(function) ||
        is_pad_block(function, join) || search->pointers.items[missing.block] ||
        opcode_has(opcode_of(function, end), TRAIT_PAD))
        return false;
    /* A load on a split back edge would keep the loop from being rotated. */
    if (!is_plain_jump(function, end))
        if (!can_split_edge(function, missing.block, join) ||
            dominates(search->translator.tree, join, block_in_tree(function, search->translator.tree, missing.block)))
            return false;
    return is_sure_to_run(search, join) || is_safe_to_load_before(function, search->load, missing.pointer, 0, end);
}

static void add_load(Search *search, BlockId join, Place missing)
{
    Function *function = search->function;
    Value end = terminator_of(function, missing.block);
    bool is_speculative = !is_sure_to_run(search, join);
    Value twin = find_twin(search, join, missing);
    if (!twin && !is_plain_jump(function, end))
        missing.block = split_edge(function, missing.block, span_find(targets_of(function, end), join));
    Value pointer = materialize_translation(&search->translator, missing.pointer, missing.block);
    Builder builder = plain_builder(function, terminator_of(function, missing.block));
    builder.location = location_of(function, search->load);
    Value copy = build(&builder, *inst_at(function, search->load), IDS(pointer), NO_IDS);
    set_name(function, copy, derived_name(function->module, name_of(function, search->load), ".pre"));
    set_attachments(function, copy, attachments_of(function, search->load));
    set_attachment(function, copy, ATTACH_ACCESS_GROUP, NO_METADATA);
    set_attachment(function, copy, ATTACH_ALIAS_SCOPE, NO_METADATA); /* Its scopes may be declared below the join. */
    set_attachment(function, copy, ATTACH_NOALIAS, NO_METADATA);
    if (twin)
        merge_instruction_facts(function, copy, twin, true);
    if (is_speculative)
        prepare_to_speculate(function, copy);
    vec_push(search->pass->scratch, &search->findings, (Finding){missing.block, {FROM_LOAD, copy, 0}});
}

static bool make_available_at_join(Search *search, Place join)
{
    const Function *function = search->function;
    uint32_t count = predecessors_of(function, join.block).count;
    Place missing = {0};
    if ((int64_t)count * STEPS_PER_BLOCK > search->steps_left)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        BlockId from = predecessors_of(function, join.block).items[i];
        search->steps_left -= STEPS_PER_BLOCK;
        if (!is_live_block(search, from))
            continue;
        Place place = cross_edge(search, join, from);
        if (search->steps_left >= 0 && is_available_at_end(search, place))
            continue;
        if (missing.block)
            return false;
        missing = place;
    }
    if (!search->findings.count || (missing.block && !can_add_load(search, join.block, missing)))
        return false;
    if (missing.block)
        add_load(search, join.block, missing);
    return true;
}

/* ---- The pass ---- */

static Value value_of_finding(Search *search, Finding finding, Value before)
{
    Builder builder = pass_builder(search->pass, before);
    finding.source.value = current_replacement(search, finding.source.value);
    return build_from_source(&builder, finding.source, search->load);
}

static Value merge_findings(Search *search)
{
    Function *function = search->function;
    ssa_start(&search->updater, type_of(function, search->load), name_of(function, search->load));
    /* A path that comes round to the load again brings whatever the load is to be. */
    for_each (finding, &search->findings)
        if (finding->source.value != search->load || finding->source.kind != FROM_LOAD)
            ssa_define(&search->updater, finding->block,
                       value_of_finding(search, *finding, terminator_of(function, finding->block)));
    return ssa_value_at_start(&search->updater, block_of(function, search->load));
}

static bool replace_load(Search *search, Value load)
{
    Function *function = search->function;
    Arena *scratch = search->pass->scratch;
    search->load = load;
    search->location = accessed_location(function, load);
    search->steps_left =
        work_limit(function->module, search->pass->is_in_standard_pipeline ? MAX_QUICK_STEPS : MAX_THOROUGH_STEPS);
    search->findings.count = 0;
    search->skips_branch = search->aliases.crosses_scopes = false;
    vec_cover(scratch, &search->pointers, function->block_count);
    Place place = {block_of(function, load), search->location.pointer};
    Outcome outcome = climb_to_join(search, &place);
    Value value = NO_VALUE;
    if (outcome == IS_FOUND)
        value = value_of_finding(search, search->findings.items[0], load);
    else if (outcome == IS_TRANSPARENT && make_available_at_join(search, place))
        value = merge_findings(search);
    forget_visits(search, 0);
    discard_drafts(&search->translator);
    if (!value || value == load)
        return value;
    remark(search->pass, REMARK_DONE, load, "removed a load whose value was known");
    replace_all_uses(function, load, value);
    vec_cover(scratch, &search->replacements, load + 1);
    search->replacements.items[load] = value;
    return true;
}

typedef struct {
    Value inst;
    uint32_t previous; /* The access before it, in reverse post-order, to the same base. */
    int32_t offset;
    bool is_promising;
} Sighting;

typedef Vec(Sighting) Sightings;

/* Most loads have nothing to find: no access before them has their address, and none after them in a loop. */
static void pair_with_earlier(Search *search, Sightings *sightings)
{
    Sighting *later = &vec_last(sightings);
    uint32_t index = later->previous;
    for (uint32_t left = MAX_SIGHTINGS_COMPARED; index && left; index = sightings->items[index].previous, left--) {
        Sighting *earlier = &sightings->items[index];
        if (earlier->offset != later->offset)
            continue;
        later->is_promising = true;
        if (!earlier->is_promising)
            earlier->is_promising = may_be_in_cycle(&search->aliases, earlier->inst);
        return;
    }
}

static void list_loads(Search *search)
{
    const Function *function = search->function;
    Arena *scratch = search->pass->scratch;
    Sightings sightings = {0};
    IdVec newest = {0};
    vec_reserve(scratch, &sightings, function->inst_count / 2);
    vec_cover(scratch, &sightings, 1);
    for_each (block, &search->translator.tree->order)
        for_each_inst (inst, function, *block) {
            if (opcode_of(function, inst) != OP_LOAD && opcode_of(function, inst) != OP_STORE)
                continue;
            PointerOrigin origin = origin_of(&search->aliases, accessed_pointer(function, inst));
            vec_cover(scratch, &newest, search->aliases.origins.capacity);
            bool is_promising = !search->pass->is_in_standard_pipeline || opcode_of(function, origin.base) == OP_PHI;
            vec_push(scratch, &sightings,
                     (Sighting){inst, newest.items[origin.base_index], (int32_t)origin.offset, is_promising});
            newest.items[origin.base_index] = sightings.count - 1;
            pair_with_earlier(search, &sightings);
        }
    for_each (sighting, &sightings)
        if (sighting->is_promising && opcode_of(function, sighting->inst) == OP_LOAD &&
            is_unordered(inst_at(function, sighting->inst)))
            vec_push(scratch, &search->loads, sighting->inst);
}

bool remove_partially_redundant_loads(Pass *pass)
{
    Function *function = pass->function;
    Search search = {
        .pass = pass,
        .function = function,
        .aliases = start_alias_analysis(function, pass->scratch, pass->analyses),
        .translator = {pass, get_dominators(pass->analyses), {0}},
        .updater = {.function = function, .scratch = pass->scratch},
    };
    list_loads(&search);
    bool changed = false;
    for_each (load, &search.loads)
        if (use_count(function, *load) && block_of(function, *load) != function->entry)
            changed |= replace_load(&search, *load);
    for (uint32_t i = 0; changed && i < search.loads.count; i++)
        erase_if_dead(function, pass->scratch, search.loads.items[i]);
    return changed;
}
