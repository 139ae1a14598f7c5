/* Proves loads safe from what is known of the pointer, or from an access nearby. */
#include "opt/memory/safe_loads.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"

enum { MAX_INSTS_SCANNED = 16 };

static bool was_just_accessed(const Function *function, PointerOffset wanted, uint64_t size, Alignment alignment,
                              Value place)
{
    uint32_t steps_left = work_limit(function->module, MAX_INSTS_SCANNED);
    for (Value at = previous_inst(function, place); at && steps_left--; at = previous_inst(function, at)) {
        const Inst *inst = inst_at(function, at);
        if (is_call(function, at) && may_write_memory(function, at) && !is_lifetime_marker(function, at))
            return false; /* It may free the memory. */
        if ((inst->opcode != OP_LOAD && inst->opcode != OP_STORE) || !is_simple_access(inst) ||
            inst->alignment < alignment)
            continue;
        PointerOffset accessed = strip_constant_offsets(function, accessed_pointer(function, at));
        TypeId type = accessed_type(function, at);
        if (accessed.base == wanted.base && accessed.offset == wanted.offset &&
            has_fixed_size(function->module, type) && store_size(function->module, type) >= size)
            return true;
    }
    return false;
}

bool is_safe_to_load_before(const Function *function, Value load, Value pointer, int64_t offset, Value place)
{
    const Inst *inst = inst_at(function, load);
    if (!has_fixed_size(function->module, inst->type) || offset < 0)
        return false;
    uint64_t size = store_size(function->module, inst->type);
    if (!forbids_speculative_loads(function) && dereferenceable_bytes(function, pointer) >= (uint64_t)offset + size &&
        alignment_at_offset(known_alignment(function, pointer), (uint64_t)offset) >= inst->alignment)
        return true;
    PointerOffset wanted = strip_constant_offsets(function, pointer);
    wanted.offset = (int64_t)((uint64_t)wanted.offset + (uint64_t)offset);
    return was_just_accessed(function, wanted, size, inst->alignment, place);
}
