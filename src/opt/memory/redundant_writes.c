/* A write is redundant if it stores back what was loaded, or if the write before it left the same bytes. */
#include "opt/memory/redundant_writes.h"
#include "analysis/effects.h"
#include "analysis/library.h"
#include "analysis/memory_ssa.h"
#include "ir/block_write.h"
#include "opt/memory/available.h"
#include "opt/rewrite.h"

enum { MAX_WALK = 128 };

static bool is_still_there(MemorySsa *memory, Value load, Value store, MemoryLocation location)
{
    if (opcode_of(memory->aliases->function, load) != OP_LOAD ||
        type_of(memory->aliases->function, load) != accessed_type(memory->aliases->function, store))
        return false;
    return find_source(memory->aliases, load, store, location.pointer).value == load &&
           !changes_type(memory->aliases, load, store) &&
           is_unchanged_between(memory, (Reading){.location = location}, state_after(memory, load),
                                state_before(memory, store));
}

/* As in `if (*p == x) *p = x`. Equal pointers may differ in provenance, so only integers count. */
static bool stores_what_was_tested(MemorySsa *memory, Value store, MemoryLocation location)
{
    const Function *function = memory->aliases->function;
    BlockId block = block_of(function, store), above = immediate_dominator(memory->tree, block);
    Value value = operand(function, store, 0),
          test = above ? branch_condition(function, terminator_of(function, above)) : NO_VALUE;
    if (!test || opcode_of(function, test) != OP_ICMP || !is_equality_predicate(inst_at(function, test)->predicate) ||
        !is_integer_type(function->module, type_of(function, value)) ||
        !span_contains(operands_of(function, test), value))
        return false;
    Value load = operand(function, test, operand(function, test, 0) == value);
    BlockId if_equal = successors_of(function, above).items[inst_at(function, test)->predicate == ICMP_NE];
    return edge_dominates(function, memory->tree, above, if_equal, block) &&
           is_still_there(memory, load, store, location);
}

static bool fills_again(MemorySsa *memory, Value earlier, const BlockWrite *fill)
{
    const Function *function = memory->aliases->function;
    BlockWrite first;
    int64_t distance;
    if (origin_of(memory->aliases, fill->target).object == earlier)
        return is_zero(function->module, fill->byte) && (allocation_kind(function, earlier) & ALLOC_ZEROED);
    if (!match_block_write(function, earlier, &first) || first.byte != fill->byte ||
        !find_distance(memory->aliases, fill->target, first.target, &distance))
        return false;
    return (distance == 0 && first.length == fill->length) ||
           (first.has_size && fill->has_size && (uint64_t)distance < first.size &&
            fill->size <= first.size - (uint64_t)distance);
}

/* The block that the branch at the end of the allocation's block takes if it succeeded. */
static BlockId block_on_success(const Function *function, Value allocation)
{
    Value end = terminator_of(function, block_of(function, allocation)), test = branch_condition(function, end);
    if (!test || opcode_of(function, test) != OP_ICMP || !is_equality_predicate(inst_at(function, test)->predicate) ||
        operand(function, test, 0) != allocation || !is_zero(function->module, operand(function, test, 1)))
        return NO_BLOCK;
    return targets_of(function, end).items[inst_at(function, test)->predicate == ICMP_EQ];
}

/* A malloc that is sure to be cleared becomes a calloc, which can take fresh pages as they are. */
static bool clear_by_calloc(MemorySsa *memory, Value allocation, Value inst, const BlockWrite *fill)
{
    Function *function = memory->aliases->function;
    BlockId block = block_of(function, inst);
    if (fill->target != allocation || opcode_of(function, allocation) != OP_CALL ||
        library_call(function, allocation) != LIB_MALLOC || operand(function, allocation, 0) != fill->length ||
        !is_zero(function->module, fill->byte) || forbids_speculative_loads(function) ||
        has_function_attribute(function->module, function->global, ATTR_SANITIZE_MEMORY) ||
        text_is(global_name(function->module, function->global), "calloc") ||
        (block != block_of(function, allocation) && block != block_on_success(function, allocation)))
        return false;
    const Global *calloc = declare_library_function(function, LIB_CALLOC);
    if (!calloc || type_at(function->module, calloc->value_type)->result != type_of(function, allocation))
        return false;
    Builder builder = plain_builder(function, allocation);
    Value cleared = build_call(&builder, calloc,
                               IDS(int_constant(function->module, type_of(function, fill->length), 1), fill->length));
    replace_memory_write(memory, allocation, cleared);
    replace_and_erase(function, allocation, cleared);
    return true;
}

static bool is_redundant(MemorySsa *memory, Value inst)
{
    const Function *function = memory->aliases->function;
    BlockWrite fill;
    bool is_store = opcode_of(function, inst) == OP_STORE;
    if (is_store ? !is_unordered(inst_at(function, inst))
                 : !match_block_write(function, inst, &fill) || !fill.byte || fill.is_volatile)
        return false;
    MemoryLocation location =
        is_store ? accessed_location(function, inst) : argument_location(function, inst, BLOCK_TARGET);
    location.tags = 0;
    if (is_store && (is_still_there(memory, operand(function, inst, 0), inst, location) ||
                     stores_what_was_tested(memory, inst, location)))
        return true;
    Value earlier = write_of(
        memory, find_clobber(memory, (Reading){.location = location}, state_before(memory, inst), STATE_ON_ENTRY));
    if (!earlier || !is_store)
        return earlier && (fills_again(memory, earlier, &fill) || clear_by_calloc(memory, earlier, inst, &fill));
    if (changes_type(memory->aliases, earlier, inst))
        return false;
    Source source = find_source(memory->aliases, earlier, inst, location.pointer);
    Value value = operand(function, inst, 0);
    if (source.kind == FROM_FILL)
        return is_constant(source.value) && repeated_byte_of(memory->aliases->function, value) == source.value;
    return source.kind && source.value == value;
}

bool remove_redundant_writes(Pass *pass, AliasAnalysis *aliases)
{
    Function *function = pass->function;
    const DominatorTree *tree = get_dominators(pass->analyses);
    MemorySsa memory = compute_memory_ssa(aliases, tree, MAX_WALK);
    bool changed = false;
    for_each (block, &tree->order)
        for_each_inst (inst, function, *block) {
            if (!is_redundant(&memory, inst))
                continue;
            replace_memory_write(&memory, inst, DROPPED_WRITE);
            erase_with_dead_operands(function, pass->scratch, inst);
            changed = true;
        }
    return changed;
}
