/* Dead store elimination. From each write a bounded search runs forward along every path, until the bytes are
 * overwritten or their object dies. If no path reads them first, the write is dead. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/library.h"
#include "ir/block_write.h"

#include "opt/memory/redundant_writes.h"
#include "opt/memory/reinterpret.h"
#include "opt/pass.h"
#include "opt/rewrite.h"

enum { MAX_QUICK_STEPS = 256, MAX_THOROUGH_STEPS = 4096, STEPS_PER_QUERY = 4, MAX_ABSORBING_STEPS = 32 };

/* A bit for each of up to 64 equal parts of the write. */
typedef uint64_t Parts;

typedef struct {
    BlockId block;
    bool has_gone_round; /* It has taken a back edge. */
    bool has_looped;     /* The values that the address is made of may have changed. */
    Parts pending;       /* Not yet overwritten. */
} Path;

typedef struct {
    Value write;
    Path path;
} Visit;

typedef struct {
    Pass *pass;
    Function *function;
    const DominatorTree *tree;
    AliasAnalysis aliases;
    Map write_counts; /* By object. */
    IdVec writes;
    Visit *visits; /* By block. */
    Vec(Path) paths;

    /* The write in hand. */
    Value write;
    MemoryLocation location;
    PointerOrigin origin;
    uint64_t part_size;
    int64_t steps_left;
    bool meets_its_end; /* On some path. */
} Eliminator;

typedef enum { GOES_ON, IS_DEAD, IS_NEEDED } Outcome;

/* ---- What a write writes ---- */

static MemoryLocation only_argument_written(const Function *function, Value call)
{
    MemoryLocation location = {0};
    if (call_effects(function, call) & WRITES_ANYTHING & ~effects_on(MEMORY_ARGUMENT, ACCESS_WRITE))
        return location;
    IdSpan arguments = call_arguments(function, call);
    for (uint32_t i = 0; i < arguments.count; i++) {
        TypeId type = type_of(function, arguments.items[i]);
        if (!is_pointer_type(function->module, scalar_type(function->module, type)) ||
            !(call_operand_access(function, call, i) & ACCESS_WRITE))
            continue;
        if (is_vector_type(function->module, type) || (location.pointer && location.pointer != arguments.items[i]))
            return (MemoryLocation){0};
        location = location.pointer ? whole_object(location.pointer) : argument_location(function, call, i);
    }
    return location;
}

static MemoryLocation written_location(const Function *function, Value inst)
{
    if (opcode_of(function, inst) == OP_STORE)
        return accessed_location(function, inst);
    if (is_block_write_intrinsic(intrinsic_of(function, inst)))
        return argument_location(function, inst, BLOCK_TARGET);
    return opcode_of(function, inst) == OP_CALL && !is_lifetime_marker(function, inst)
               ? only_argument_written(function, inst)
               : (MemoryLocation){0};
}

static bool is_removable_write(const Function *function, Value inst)
{
    BlockWrite write;
    if (opcode_of(function, inst) == OP_STORE)
        return is_unordered(inst_at(function, inst));
    if (match_block_write(function, inst, &write))
        return !write.is_volatile;
    return use_count(function, inst) == 0 && always_continues(function, inst) &&
           inst_at(function, inst)->tail_kind != TAIL_MUST && intrinsic_of(function, inst) != INTRINSIC_INVARIANT_END &&
           intrinsic_of(function, inst) != INTRINSIC_INVARIANT_START;
}

/* ---- Parts ---- */

/* Those that lie wholly inside the bytes; or, if `touched`, that share any with them. */
static Parts parts_within(const Eliminator *eliminator, int64_t distance, uint64_t size, bool touched)
{
    int64_t whole = (int64_t)eliminator->location.size, step = (int64_t)eliminator->part_size;
    if (distance >= whole || distance < -(INT64_MAX / 2) || size > INT64_MAX / 2 || distance + (int64_t)size <= 0)
        return 0;
    int64_t begin = max_signed(distance, 0), end = distance + (int64_t)size;
    int64_t first = touched ? begin / step : (begin + step - 1) / step;
    int64_t last = end >= whole ? 64 : touched ? (end + step - 1) / step : end / step;
    return low_bits((uint32_t)last) & ~low_bits((uint32_t)first);
}

static bool has_parts(const Eliminator *eliminator)
{
    return eliminator->location.size <= INT64_MAX / 4;
}

static Parts all_parts(const Eliminator *eliminator)
{
    return has_parts(eliminator)
               ? low_bits((uint32_t)((eliminator->location.size + eliminator->part_size - 1) / eliminator->part_size))
               : 1;
}

/* ---- The search ---- */

static bool is_the_same_object(const Eliminator *eliminator, Value object, const Path *path)
{
    BlockId home = block_of(eliminator->function, object);
    return object == eliminator->origin.object && (!path->has_looped || !home || home == eliminator->function->entry);
}

/* For two calls that write as much as each other, however much that is. */
static bool has_same_extent(const Function *function, Value earlier, Value later)
{
    if (opcode_of(function, earlier) != opcode_of(function, later))
        return false;
    if (opcode_of(function, later) == OP_STORE)
        return accessed_type(function, earlier) == accessed_type(function, later);
    if (intrinsic_of(function, earlier) == INTRINSIC_MASKED_STORE &&
        callee_of(function, earlier) == callee_of(function, later))
        return operand(function, earlier, 2) == operand(function, later, 2);
    return is_block_write_intrinsic(intrinsic_of(function, earlier)) &&
           is_block_write_intrinsic(intrinsic_of(function, later)) &&
           operand(function, earlier, BLOCK_LENGTH) == operand(function, later, BLOCK_LENGTH);
}

static Parts parts_overwritten(Eliminator *eliminator, Value inst, const Path *path)
{
    const Function *function = eliminator->function;
    MemoryLocation later = written_location(function, inst);
    if (!later.pointer)
        return 0;
    PointerOrigin origin = origin_of(&eliminator->aliases, later.pointer);
    uint64_t size;
    int64_t distance;
    if (origin.object != eliminator->origin.object)
        return 0;
    if ((origin.traits & OBJECT_IS_IDENTIFIED) && has_exact_size(later) &&
        is_the_same_object(eliminator, origin.object, path) && object_size(function, origin.object, &size) &&
        size == later.size)
        return UINT64_MAX;
    if (path->has_looped ||
        !find_distance(&eliminator->aliases, later.pointer, eliminator->location.pointer, &distance))
        return 0;
    if (has_exact_size(later) && has_parts(eliminator))
        return parts_within(eliminator, distance, later.size, false);
    return distance == 0 && !path->has_gone_round && has_same_extent(function, eliminator->write, inst) ? UINT64_MAX
                                                                                                        : 0;
}

static bool may_read_pending(Eliminator *eliminator, Value inst, const Path *path)
{
    const Function *function = eliminator->function;
    AliasAnalysis *aliases = &eliminator->aliases;
    if (opcode_of(function, inst) == OP_STORE && inst_at(function, inst)->ordering <= ORDERING_MONOTONIC)
        return false;
    aliases->crosses_iterations = path->has_looped;
    aliases->crosses_scopes = path->has_gone_round;
    bool may_read = access_to_location(aliases, inst, eliminator->location) & ACCESS_READ;
    aliases->crosses_iterations = aliases->crosses_scopes = false;
    if (!may_read || path->has_looped || opcode_of(function, inst) != OP_LOAD || !is_unordered(inst_at(function, inst)))
        return may_read;
    MemoryLocation read = accessed_location(function, inst);
    int64_t distance;
    return !has_parts(eliminator) || !has_known_size(read) ||
           !find_distance(aliases, read.pointer, eliminator->location.pointer, &distance) ||
           (parts_within(eliminator, distance, read.size, true) & path->pending);
}

static bool has_initializing_argument(const Function *function, Value call)
{
    for (uint32_t i = 0; i < call_arguments(function, call).count; i++)
        if (type_of(function, operand(function, call, i)) >= PTR_TYPE &&
            call_has(function, call, (AttributePlace)i, ATTR_INITIALIZES))
            return true;
    return false;
}

/* A callee that unwinds, or leaves by a longjmp, need not have written what it promised. */
static bool may_show_unwritten(Eliminator *eliminator, Value call)
{
    const Function *function = eliminator->function;
    if (opcode_of(function, call) != OP_CALL && !call_has(function, call, FUNCTION_PLACE, ATTR_NOUNWIND))
        return true;
    return may_leave_function(function, call) &&
           !is_invisible_on_unwind(&eliminator->aliases, eliminator->origin.object);
}

/* What a callee promises to write through an argument before it reads it, if it has no other way to those bytes. */
static Parts parts_initialized(Eliminator *eliminator, Value call, const Path *path)
{
    Function *function = eliminator->function;
    Module *module = function->module;
    AliasAnalysis *aliases = &eliminator->aliases;
    if (path->has_looped || !has_parts(eliminator) || !has_initializing_argument(function, call) ||
        signature_of(function, call)->bundle_count ||
        (is_captured_before(aliases, eliminator->origin.object, call) &&
         (call_effects(function, call) & effects_on(MEMORY_OTHER, ACCESS_READ))))
        return 0;
    Parts parts = UINT64_MAX;
    bool is_passed = false;
    for (uint32_t i = 0; i < call_arguments(function, call).count && parts; i++) {
        Value pointer = operand(function, call, i);
        if (!is_pointer_type(module, scalar_type(module, type_of(function, pointer))) ||
            !may_alias(aliases, whole_object(pointer), eliminator->location))
            continue;
        Value ranges = (Value)call_attribute(function, call, (AttributePlace)i, ATTR_INITIALIZES, NO_VALUE);
        int64_t distance, lower, upper;
        if (!ranges || call_has(function, call, (AttributePlace)i, ATTR_BYVAL) ||
            !find_distance(aliases, pointer, eliminator->location.pointer, &distance))
            return 0;
        if (!call_has(function, call, (AttributePlace)i, ATTR_DEAD_ON_UNWIND) && may_show_unwritten(eliminator, call))
            return 0;
        Parts own = 0;
        for (uint64_t j = 0; j < element_count(module, type_of(function, ranges)); j += 2)
            if (match_signed_int(module, constant_element(module, ranges, j), &lower) &&
                match_signed_int(module, constant_element(module, ranges, j + 1), &upper))
                own |= parts_within(eliminator, (int64_t)((uint64_t)distance + (uint64_t)lower),
                                    (uint64_t)upper - (uint64_t)lower, false);
        parts &= own;
        is_passed = true;
    }
    return is_passed ? parts : 0;
}

static bool dies_on_return(Eliminator *eliminator)
{
    Function *function = eliminator->function;
    Value object = eliminator->origin.object;
    if (is_argument(function, object))
        return argument_has(function, object, ATTR_BYVAL) || argument_has(function, object, ATTR_DEAD_ON_RETURN);
    return opcode_of(function, object) == OP_ALLOCA ||
           (!is_captured(&eliminator->aliases, object) && !(pointer_captures(function, object) & CAPTURES_PROVENANCE));
}

static bool ends_life(Eliminator *eliminator, Value call, const Path *path)
{
    const Function *function = eliminator->function;
    Value pointer = is_lifetime_marker(function, call) ? operand(function, call, 0) : freed_pointer(function, call);
    return pointer && is_the_same_object(eliminator, origin_of(&eliminator->aliases, pointer).object, path);
}

static Outcome step_over(Eliminator *eliminator, Value inst, Path *path)
{
    const Function *function = eliminator->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_RET)
        return dies_on_return(eliminator) ? IS_DEAD : IS_NEEDED;
    eliminator->steps_left -= STEPS_PER_QUERY;
    if (is_call_opcode(opcode) && ends_life(eliminator, inst, path))
        return IS_DEAD;
    if (may_read_pending(eliminator, inst, path) ||
        (may_leave_function(function, inst) &&
         !is_invisible_on_unwind(&eliminator->aliases, eliminator->origin.object))) {
        bool may_initialize = is_call_opcode(opcode) && !intrinsic_of(function, inst);
        return may_initialize && !(path->pending & ~parts_initialized(eliminator, inst, path)) ? IS_DEAD : IS_NEEDED;
    }
    if (opcode == OP_STORE || opcode == OP_CALL)
        path->pending &= ~parts_overwritten(eliminator, inst, path);
    return path->pending ? GOES_ON : IS_DEAD;
}

static void queue_successors(Eliminator *eliminator, Path path)
{
    const Function *function = eliminator->function;
    const DominatorTree *tree = eliminator->tree;
    BlockId home = block_of(function, eliminator->location.pointer);
    IdSpan successors = successors_of(function, path.block);
    eliminator->steps_left -= successors.count;
    for (uint32_t i = 0; i < successors.count && eliminator->steps_left >= 0; i++) {
        Path next = path;
        next.block = successors.items[i];
        if (tree->nodes[next.block].order_index <= tree->nodes[path.block].order_index) {
            next.has_gone_round = true;
            next.has_looped |= home && (home == next.block || !dominates(tree, home, next.block));
        }
        Visit *visit = &eliminator->visits[next.block];
        if (visit->write == eliminator->write) {
            if (!(next.pending & ~visit->path.pending) && next.has_looped <= visit->path.has_looped &&
                next.has_gone_round <= visit->path.has_gone_round)
                continue;
            next.pending |= visit->path.pending;
            next.has_looped |= visit->path.has_looped;
            next.has_gone_round |= visit->path.has_gone_round;
        }
        *visit = (Visit){eliminator->write, next};
        vec_push(eliminator->pass->scratch, &eliminator->paths, next);
    }
}

/* Whether the path may need the write before the end of its block. */
static bool is_needed_in_block(Eliminator *eliminator, Value first, Path *path)
{
    const Function *function = eliminator->function;
    for (Value inst = first; inst; inst = function->insts[inst].next) {
        Opcode opcode = opcode_of(function, inst);
        if (--eliminator->steps_left < 0)
            return true;
        if (opcode_has(opcode, TRAIT_PURE) || opcode == OP_PHI || opcode == OP_BR)
            continue;
        Outcome outcome = step_over(eliminator, inst, path);
        if (outcome != GOES_ON) {
            eliminator->meets_its_end |= outcome == IS_DEAD && inst != eliminator->write;
            return outcome == IS_NEEDED;
        }
    }
    eliminator->meets_its_end |= successors_of(function, path->block).count == 0;
    queue_successors(eliminator, *path);
    return eliminator->steps_left < 0;
}

/* The parts that some path may read. */
static Parts find_needed_parts(Eliminator *eliminator)
{
    const Function *function = eliminator->function;
    bool is_quick = eliminator->pass->is_in_standard_pipeline;
    eliminator->steps_left = work_limit(function->module, is_quick ? MAX_QUICK_STEPS : MAX_THOROUGH_STEPS);
    eliminator->meets_its_end = false;
    eliminator->paths.count = 0;
    Path start = {.block = block_of(function, eliminator->write), .pending = all_parts(eliminator)};
    if (is_needed_in_block(eliminator, next_inst(function, eliminator->write), &start))
        return start.pending;
    while (eliminator->paths.count) {
        Path path = vec_pop(&eliminator->paths);
        if (is_needed_in_block(eliminator, block_at(function, path.block)->first, &path))
            return start.pending;
    }
    /* What is written before an endless loop stays, for whoever watches. */
    return eliminator->meets_its_end || dies_on_return(eliminator) ? 0 : start.pending;
}

/* ---- Edits ---- */

static void erase_dead_write(Eliminator *eliminator, Value write)
{
    Function *function = eliminator->function;
    remark(eliminator->pass, REMARK_DONE, write, "removed a write that nothing reads");
    erase_with_dead_operands(function, eliminator->pass->scratch, write);
}

/* Takes the overwritten ends off a copy or a fill, as far as its alignment survives. */
static bool shorten(Eliminator *eliminator, Parts needed)
{
    Function *function = eliminator->function;
    Value call = eliminator->write;
    BlockWrite write;
    if (!match_block_write(function, call, &write) || !has_parts(eliminator))
        return false;
    uint64_t alignment = alignment_bytes(block_write_alignment(function, call, BLOCK_TARGET));
    uint64_t begin = write.byte ? (uint64_t)__builtin_ctzll(needed) * eliminator->part_size & -alignment : 0;
    uint64_t end = min_unsigned(align_up((floor_log2(needed) + 1) * eliminator->part_size, alignment), write.size);
    if (end - begin == write.size)
        return false;
    Builder builder = plain_builder(function, call);
    set_operand(function, call, BLOCK_TARGET, build_byte_offset(&builder, GEP_INBOUNDS, write.target, (int64_t)begin));
    set_operand(function, call, BLOCK_LENGTH,
                int_constant(function->module, type_of(function, write.length), end - begin));
    AttributeListId attributes =
        list_without(function->module, signature_of(function, call)->attributes, BLOCK_TARGET, ATTR_DEREFERENCEABLE);
    set_call_attributes(function, call,
                        list_without(function->module, attributes, BLOCK_TARGET, ATTR_DEREFERENCEABLE_OR_NULL));
    set_attachment(function, call, ATTACH_TBAA_STRUCT, NO_METADATA);
    return true;
}

static bool is_plain_integer_store(const Function *function, Value inst)
{
    return opcode_of(function, inst) == OP_STORE && is_simple_access(inst_at(function, inst)) &&
           is_constant_kind(function->module, operand(function, inst, 0), CONSTANT_INT) &&
           holds_any_bytes(function->module, accessed_type(function, inst));
}

/* Folds into a constant store the narrower ones that follow it before anything else touches its bytes. */
static bool absorb_narrower_stores(Eliminator *eliminator)
{
    Function *function = eliminator->function;
    Value store = eliminator->write;
    bool changed = false;
    uint32_t steps_left = work_limit(function->module, MAX_ABSORBING_STEPS);
    MemoryLocation location = eliminator->location;
    location.tags = 0;
    if (location.size == 1 || !is_plain_integer_store(function, store))
        return false;
    for (Value inst = next_inst(function, store); inst && steps_left--; inst = next_inst(function, inst)) {
        int64_t distance;
        if (is_plain_integer_store(function, inst) &&
            find_distance(&eliminator->aliases, operand(function, inst, 1), location.pointer, &distance) &&
            (uint64_t)distance < location.size &&
            store_size(function->module, accessed_type(function, inst)) <= location.size - (uint64_t)distance &&
            accessed_type(function, inst) != accessed_type(function, store)) {
            Builder builder = pass_builder(eliminator->pass, store);
            set_operand(function, store, 0,
                        build_write_bytes(&builder, operand(function, store, 0), (uint64_t)distance,
                                          operand(function, inst, 0)));
            set_attachments(function, store, 0);
            erase_dead_write(eliminator, inst);
            changed = true;
        } else if (!always_continues(function, inst) || access_to_location(&eliminator->aliases, inst, location)) {
            break;
        }
    }
    return changed;
}

/* ---- The pass ---- */

static void list_writes(Eliminator *eliminator)
{
    const Function *function = eliminator->function;
    Arena *scratch = eliminator->pass->scratch;
    for_each (block, &eliminator->tree->order)
        for_each_inst (inst, function, *block) {
            Opcode opcode = opcode_of(function, inst);
            if (opcode != OP_STORE && opcode != OP_CALL)
                continue;
            Value pointer = written_location(function, inst).pointer;
            if (pointer && is_removable_write(function, inst))
                vec_push(scratch, &eliminator->writes, inst);
            if (pointer || (opcode == OP_CALL && (pointer = freed_pointer(function, inst))))
                ++*map_slot(scratch, &eliminator->write_counts, origin_of(&eliminator->aliases, pointer).object);
        }
}

static bool eliminate(Eliminator *eliminator, Value write)
{
    eliminator->write = write;
    eliminator->location = written_location(eliminator->function, write);
    eliminator->origin = origin_of(&eliminator->aliases, eliminator->location.pointer);
    eliminator->part_size = has_parts(eliminator) ? UINT64_C(1) << ceil_log2((eliminator->location.size + 63) / 64) : 1;
    bool may_die = (eliminator->origin.traits & OBJECT_IS_LOCAL) ||
                   (is_argument(eliminator->function, eliminator->origin.object) && dies_on_return(eliminator));
    if (!may_die && eliminator->pass->is_in_standard_pipeline &&
        map_get(&eliminator->write_counts, eliminator->origin.object) < 2 && eliminator->location.size)
        return false;
    Parts needed = eliminator->location.size ? find_needed_parts(eliminator) : 0;
    if (needed == all_parts(eliminator) && needed)
        return false;
    if (absorb_narrower_stores(eliminator))
        return true;
    if (needed)
        return shorten(eliminator, needed);
    erase_dead_write(eliminator, write);
    return true;
}

bool run_dse(Pass *pass)
{
    Function *function = pass->function;
    Eliminator eliminator = {
        .pass = pass,
        .function = function,
        .tree = get_dominators(pass->analyses),
        .aliases = start_alias_analysis(function, pass->scratch, pass->analyses),
    };
    /* In a standard pipeline the sweep has done this. */
    bool changed = !pass->is_in_standard_pipeline && remove_redundant_writes(pass, &eliminator.aliases);
    list_writes(&eliminator);
    if (!eliminator.writes.count)
        return changed;
    eliminator.visits = arena_zeroed(pass->scratch, function->block_count, sizeof(Visit));
    /* Backwards, so that a dead copy no longer keeps alive what it would have read. */
    while (eliminator.writes.count) {
        Value write = vec_pop(&eliminator.writes);
        if (opcode_of(function, write) != OP_ERASED)
            changed |= eliminate(&eliminator, write);
    }
    if (changed && !pass->is_in_standard_pipeline)
        remove_redundant_writes(pass, &eliminator.aliases);
    return changed;
}
