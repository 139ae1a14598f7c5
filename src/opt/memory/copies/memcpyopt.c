/* Shortens chains of copies, by asking memory SSA what last wrote the source of each. The copies that this leaves
 * unread are for dead store elimination. */
#include "analysis/effects.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "opt/memory/available.h"
#include "opt/memory/copies/copies.h"
#include "opt/rewrite.h"

enum { MAX_WALK = 100, MAX_ROUNDS = 4, MAX_INSTS_BETWEEN = 64 };

void erase_write(CopyOptimizer *optimizer, Value inst)
{
    replace_memory_write(&optimizer->memory, inst, DROPPED_WRITE);
    erase_inst(optimizer->function, inst);
}

void forget_alias_tags(Function *function, Value inst)
{
    uint64_t tags = ATTACHMENT_BIT(ATTACH_TBAA) | ATTACHMENT_BIT(ATTACH_TBAA_STRUCT) |
                    ATTACHMENT_BIT(ATTACH_ALIAS_SCOPE) | ATTACHMENT_BIT(ATTACH_NOALIAS) |
                    ATTACHMENT_BIT(ATTACH_INVARIANT_GROUP) | ATTACHMENT_BIT(ATTACH_INVARIANT_LOAD);
    if (attachments_of(function, inst))
        set_attachments(function, inst, attachments_only(function->module, attachments_of(function, inst), ~tags));
}

/* A new write, before `old`, takes its place and its target. */
static Value rewrite_as(CopyOptimizer *optimizer, Value old, Intrinsic intrinsic, Value source_or_byte,
                        Alignment alignment, Value length)
{
    Function *function = optimizer->function;
    bool is_store = opcode_of(function, old) == OP_STORE;
    Builder builder = plain_builder(function, old);
    Alignment target_alignment =
        is_store ? inst_at(function, old)->alignment : block_write_alignment(function, old, BLOCK_TARGET);
    Value write = build_block_write(&builder, intrinsic, operand(function, old, is_store), target_alignment,
                                    source_or_byte, alignment, length);
    replace_memory_write(&optimizer->memory, old, write);
    erase_with_dead_operands(function, optimizer->pass->scratch, old);
    return write;
}

static StateId last_write_to(CopyOptimizer *optimizer, MemoryLocation location, Value before)
{
    return find_clobber(&optimizer->memory, (Reading){.location = location}, state_before(&optimizer->memory, before),
                        STATE_ON_ENTRY);
}

/* Whether the location holds nothing yet, given the last write to it. */
static bool is_undefined_after(CopyOptimizer *optimizer, StateId state, MemoryLocation location)
{
    const Function *function = optimizer->function;
    Value object = origin_of(&optimizer->aliases, location.pointer).object, write = write_of(&optimizer->memory, state);
    if (opcode_of(function, object) == OP_ALLOCA)
        return state == STATE_ON_ENTRY ||
               (intrinsic_of(function, write) == INTRINSIC_LIFETIME_START && operand(function, write, 0) == object);
    return write == object &&
           (allocation_kind(function, object) & (ALLOC_NEW | ALLOC_UNINITIALIZED)) == (ALLOC_NEW | ALLOC_UNINITIALIZED);
}

/* How much of what `copy` reads `earlier` wrote, if the rest is undefined; and from which offset in it. */
static Value length_written_by(CopyOptimizer *optimizer, Value inst, const BlockWrite *earlier, MemoryLocation read,
                               Value length, int64_t *offset)
{
    if (earlier->is_volatile || !find_distance(&optimizer->aliases, read.pointer, earlier->target, offset))
        return NO_VALUE;
    if (*offset == 0 && earlier->length == length)
        return length;
    if (!earlier->has_size || !has_known_size(read) || (uint64_t)*offset >= earlier->size)
        return NO_VALUE;
    uint64_t rest = earlier->size - (uint64_t)*offset;
    if (read.size <= rest)
        return length;
    bool is_rest_undefined = is_undefined_after(optimizer, last_write_to(optimizer, read, inst), read);
    return is_rest_undefined ? int_constant(optimizer->module, type_of(optimizer->function, length), rest) : NO_VALUE;
}

static bool is_source_unchanged(CopyOptimizer *optimizer, Value earlier_copy, Value until)
{
    Reading reading = {.location = argument_location(optimizer->function, earlier_copy, BLOCK_SOURCE),
                       .is_postponed = true};
    bool may_overlap = intrinsic_of(optimizer->function, earlier_copy) == INTRINSIC_MEMMOVE;
    StateId since =
        may_overlap ? state_before(&optimizer->memory, earlier_copy) : state_after(&optimizer->memory, earlier_copy);
    return is_unchanged_between(&optimizer->memory, reading, since, state_before(&optimizer->memory, until));
}

/* ---- Copies ---- */

static bool copy_from_origin(CopyOptimizer *optimizer, Value inst, const BlockWrite *copy, Value earlier_inst)
{
    Function *function = optimizer->function;
    BlockWrite earlier;
    int64_t offset, distance;
    if (!match_block_write(function, earlier_inst, &earlier) || copy->intrinsic == INTRINSIC_MEMCPY_INLINE)
        return false;
    Value length = length_written_by(optimizer, earlier_inst, &earlier, argument_location(function, inst, BLOCK_SOURCE),
                                     copy->length, &offset);
    if (!length)
        return false;
    if (earlier.byte)
        return rewrite_as(optimizer, inst, INTRINSIC_MEMSET, earlier.byte, 0, length);
    if (earlier.source == copy->source || !is_source_unchanged(optimizer, earlier_inst, inst))
        return false;
    if (find_distance(&optimizer->aliases, copy->target, earlier.source, &distance) && distance == offset) {
        erase_write(optimizer, inst);
        return true;
    }
    bool may_overlap = may_modify(&optimizer->aliases, inst, argument_location(function, earlier_inst, BLOCK_SOURCE));
    Builder builder = pass_builder(optimizer->pass, inst);
    Alignment alignment =
        alignment_at_offset(block_write_alignment(function, earlier_inst, BLOCK_SOURCE), (uint64_t)offset);
    return rewrite_as(optimizer, inst, may_overlap ? INTRINSIC_MEMMOVE : INTRINSIC_MEMCPY,
                      build_byte_offset(&builder, GEP_INBOUNDS, earlier.source, offset), alignment, length);
}

static Value byte_of_constant_source(Function *function, Value source)
{
    const Global *global = as_global(function->module, underlying_object(function, source));
    return global && global->is_constant && has_definitive_initializer(function->module, global)
               ? repeated_byte_of(function, global->initializer)
               : NO_VALUE;
}

static bool remove_whole_copy(CopyOptimizer *optimizer, const Copy *copy, Value last_write)
{
    MemoryLocation source = whole_object(copy->source);
    bool is_only_write = is_call(optimizer->function, last_write) &&
                         opcode_of(optimizer->function, copy->source) == OP_ALLOCA &&
                         is_undefined_after(optimizer, last_write_to(optimizer, source, last_write), source);
    if (!(is_only_write && redirect_call_to_target(optimizer, copy, last_write)) && !merge_stack_slots(optimizer, copy))
        return false;
    replace_memory_write(&optimizer->memory, copy->write, DROPPED_WRITE);
    erase_with_dead_operands(optimizer->function, optimizer->pass->scratch, copy->write);
    return true;
}

/* A fill of the same bytes, just before a copy, is lost. Dead store elimination sees to the harder cases. */
static bool remove_fill_before(CopyOptimizer *optimizer, Value inst, const BlockWrite *copy)
{
    Function *function = optimizer->function;
    Value previous = previous_inst(function, inst);
    BlockWrite fill;
    int64_t distance;
    if (!match_block_write(function, previous, &fill) || !fill.byte || fill.is_volatile ||
        fill.length != copy->length || !find_distance(&optimizer->aliases, fill.target, copy->target, &distance) ||
        distance != 0 || may_modify_input_of(&optimizer->aliases, previous, inst))
        return false;
    erase_write(optimizer, previous);
    return true;
}

static bool optimize_copy(CopyOptimizer *optimizer, Value inst, const BlockWrite *write)
{
    Function *function = optimizer->function;
    MemoryLocation source = argument_location(function, inst, BLOCK_SOURCE);
    StateId state = last_write_to(optimizer, source, inst);
    if (write->source == write->target || source.size == 0 || is_undef_or_poison(optimizer->module, write->length) ||
        is_undefined_after(optimizer, state, source)) {
        erase_write(optimizer, inst);
        return true;
    }
    Value byte = byte_of_constant_source(function, write->source), last_write = write_of(&optimizer->memory, state);
    if (byte && write->intrinsic != INTRINSIC_MEMCPY_INLINE)
        return rewrite_as(optimizer, inst, INTRINSIC_MEMSET, byte, 0, write->length);
    if (write->intrinsic == INTRINSIC_MEMMOVE && !may_modify(&optimizer->aliases, inst, source))
        return rewrite_as(optimizer, inst, INTRINSIC_MEMCPY, write->source,
                          block_write_alignment(function, inst, BLOCK_SOURCE), write->length);
    Copy copy = {inst,          inst,        write->source,
                 write->target, write->size, block_write_alignment(function, inst, BLOCK_TARGET)};
    return (write->has_size && remove_whole_copy(optimizer, &copy, last_write)) ||
           copy_from_origin(optimizer, inst, write, last_write) || remove_fill_before(optimizer, inst, write);
}

/* ---- Loads that are only stored ---- */

static bool is_close_above(const Function *function, Value earlier, Value inst)
{
    for (uint32_t steps_left = work_limit(function->module, MAX_INSTS_BETWEEN); inst && steps_left; steps_left--)
        if ((inst = previous_inst(function, inst)) == earlier)
            return true;
    return false;
}

static bool optimize_loaded_store(CopyOptimizer *optimizer, Value store)
{
    Function *function = optimizer->function;
    MemorySsa *memory = &optimizer->memory;
    Value load = operand(function, store, 0);
    TypeId type = type_of(function, load);
    bool is_aggregate = is_aggregate_type(optimizer->module, type);
    if (opcode_of(function, load) != OP_LOAD || !has_one_use(function, load) ||
        !is_simple_access(inst_at(function, load)) || !is_simple_access(inst_at(function, store)) ||
        !has_fixed_size(optimizer->module, type) ||
        (!is_aggregate && opcode_of(function, operand(function, load, 0)) != OP_ALLOCA) ||
        attachment_of(function, store, ATTACH_NONTEMPORAL) || !is_close_above(function, load, store))
        return false;
    MemoryLocation source = accessed_location(function, load);
    Copy copy = {
        load, store, source.pointer, operand(function, store, 1), source.size, inst_at(function, store)->alignment};
    if (remove_whole_copy(optimizer, &copy, write_of(memory, last_write_to(optimizer, source, load))))
        return true;
    if (!is_aggregate)
        return false;
    if (!is_unchanged_between(memory, (Reading){.location = source, .is_postponed = true}, state_after(memory, load),
                              state_before(memory, store)))
        return !optimizer->pass->is_in_standard_pipeline && hoist_write_to_read(optimizer, &copy);
    Intrinsic intrinsic = may_modify(&optimizer->aliases, store, source) ? INTRINSIC_MEMMOVE : INTRINSIC_MEMCPY;
    return rewrite_as(optimizer, store, intrinsic, source.pointer, inst_at(function, load)->alignment,
                      int_constant(optimizer->module, I64_TYPE, source.size));
}

/* ---- Arguments that are copies ---- */

/* The bytes that the callee gets to see through the argument, if it can neither change them nor tell where they are. */
static bool is_passed_by_value(const Function *function, Value call, uint32_t index, uint64_t *size,
                               Alignment *alignment)
{
    AttributePlace place = (AttributePlace)index;
    Value pointer = operand(function, call, index);
    if (call_has(function, call, place, ATTR_BYVAL)) {
        *size = argument_location(function, call, index).size;
        *alignment = alignment_from_bytes(call_attribute(function, call, place, ATTR_ALIGN, 0));
        return *alignment && *size < SIZE_AFTER_POINTER;
    }
    if (opcode_of(function, pointer) != OP_ALLOCA || (call_operand_access(function, call, index) & ACCESS_WRITE) ||
        call_operand_captures(function, call, index) != CAPTURES_NONE || intrinsic_of(function, call) != NOT_INTRINSIC)
        return false;
    *alignment = inst_at(function, pointer)->alignment;
    return alloca_size(function, pointer, size);
}

static bool pass_original(CopyOptimizer *optimizer, Value call, uint32_t index)
{
    Function *function = optimizer->function;
    MemoryLocation passed = {.pointer = operand(function, call, index)};
    Alignment alignment;
    BlockWrite copy;
    if (!is_passed_by_value(function, call, index, &passed.size, &alignment))
        return false;
    Value earlier = write_of(&optimizer->memory, last_write_to(optimizer, passed, call));
    if (!match_block_write(function, earlier, &copy) || !copy.source || copy.is_volatile ||
        copy.target != passed.pointer || copy.source == copy.target || !copy.has_size || copy.size < passed.size ||
        type_of(function, copy.source) != type_of(function, copy.target) ||
        !is_source_unchanged(optimizer, earlier, call))
        return false;
    MemoryLocation original = {.pointer = copy.source, .size = passed.size};
    if (!call_has(function, call, (AttributePlace)index, ATTR_BYVAL) &&
        (may_modify(&optimizer->aliases, call, original) || may_modify(&optimizer->aliases, call, passed)))
        return false;
    if (max_unsigned(block_write_alignment(function, earlier, BLOCK_SOURCE), known_alignment(function, copy.source)) <
        alignment) {
        if (opcode_of(function, copy.source) != OP_ALLOCA)
            return false;
        inst_at(function, copy.source)->alignment = alignment;
    }
    set_operand(function, call, index, copy.source);
    forget_alias_tags(function, call);
    return true;
}

/* ---- The pass ---- */

static bool optimize_inst(CopyOptimizer *optimizer, Value inst)
{
    Function *function = optimizer->function;
    BlockWrite write;
    if (opcode_of(function, inst) == OP_STORE)
        return optimize_loaded_store(optimizer, inst) || merge_into_fills(optimizer, inst);
    if (match_block_write(function, inst, &write))
        return !write.is_volatile &&
               (write.source ? optimize_copy(optimizer, inst, &write) : merge_into_fills(optimizer, inst));
    bool changed = false;
    if (optimizer->has_copies && is_call(function, inst))
        for (uint32_t i = 0; i < call_arguments(function, inst).count; i++)
            changed |= type_of(function, operand(function, inst, i)) == PTR_TYPE && pass_original(optimizer, inst, i);
    return changed;
}

static bool has_block_copies(const Function *function)
{
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++)
        if (is_block_copy_intrinsic(intrinsic_of(function, inst)))
            return true;
    return false;
}

static bool optimize_function(Pass *pass, bool has_copies)
{
    Function *function = pass->function;
    const DominatorTree *tree = get_dominators(pass->analyses);
    CopyOptimizer optimizer = {
        .pass = pass,
        .function = function,
        .module = pass->module,
        .aliases = start_alias_analysis(function, pass->scratch, pass->analyses),
        .has_copies = has_copies,
    };
    optimizer.memory = compute_memory_ssa(&optimizer.aliases, tree, MAX_WALK);
    bool changed = false;
    for_each (block, &tree->order)
        for_each_inst (inst, function, *block) {
            changed |= optimize_inst(&optimizer, inst);
            if (optimizer.is_stale)
                return true;
        }
    return changed;
}

bool run_memcpyopt(Pass *pass)
{
    bool has_copies = has_block_copies(pass->function);
    if (pass->is_in_standard_pipeline)
        return has_copies && optimize_function(pass, true);
    uint32_t rounds = 0;
    for (; rounds < MAX_ROUNDS && optimize_function(pass, has_copies); rounds++)
        has_copies = true;
    return rounds > 0;
}
