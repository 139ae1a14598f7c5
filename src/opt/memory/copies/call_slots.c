/* A call that fills a temporary, which is then copied to its real place, can fill that place at once. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/memory/copies/copies.h"

enum { MAX_INSTS_BETWEEN = 64 };

static bool is_temporary_of(Function *function, const Copy *copy, Value call, bool *is_kept)
{
    *is_kept = false;
    for_each_use (use, function, copy->source) {
        Value user = user_of(function, use);
        uint32_t index = operand_index(function, use);
        if (user == call ? index >= call_arguments(function, call).count
                         : user != copy->read && !is_lifetime_marker(function, user))
            return false;
        *is_kept |= user == call && call_operand_captures(function, call, index) != CAPTURES_NONE;
    }
    return span_contains(operands_of(function, call), copy->source);
}

/* If the callee may keep the address, it must not know the target's to compare, nor use it while the temporary lives.
 */
static bool is_kept_address_harmless(CopyOptimizer *optimizer, const Copy *copy, Value call)
{
    Function *function = optimizer->function;
    Value object = origin_of(&optimizer->aliases, copy->target).object;
    if (is_captured_before(&optimizer->aliases, object, call) || span_contains(operands_of(function, call), object))
        return false;
    uint32_t steps_left = work_limit(optimizer->module, MAX_INSTS_BETWEEN);
    for (Value inst = next_inst(function, call); inst && steps_left--; inst = next_inst(function, inst)) {
        if (opcode_of(function, inst) == OP_RET ||
            (intrinsic_of(function, inst) == INTRINSIC_LIFETIME_END && operand(function, inst, 0) == copy->source))
            return true;
        if (inst != copy->read && access_to_location(&optimizer->aliases, inst, whole_object(copy->source)))
            return false;
    }
    return false;
}

static bool is_writable(const Function *function, Value object)
{
    if (is_argument(function, object))
        return argument_has(function, object, ATTR_BYVAL) ||
               (argument_has(function, object, ATTR_WRITABLE) && argument_has(function, object, ATTR_NOALIAS));
    return is_local_object(function, object);
}

typedef struct {
    Value lifetime_start; /* Of the target. It can move up to the call. */
    bool may_unwind, may_stop;
} Between;

static bool is_target_untouched(CopyOptimizer *optimizer, const Copy *copy, Value call, Between *between)
{
    const Function *function = optimizer->function;
    MemoryLocation target = {.pointer = copy->target, .size = copy->size};
    uint32_t steps_left = work_limit(optimizer->module, MAX_INSTS_BETWEEN);
    *between = (Between){.may_unwind = may_unwind(function, call)};
    for (Value inst = next_inst(function, call); inst != copy->write; inst = next_inst(function, inst)) {
        if (!inst || steps_left-- == 0)
            return false;
        between->may_unwind |= may_unwind(function, inst);
        between->may_stop |= !always_continues(function, inst);
        if (inst == copy->read || !access_to_location(&optimizer->aliases, inst, target))
            continue;
        if (between->lifetime_start || intrinsic_of(function, inst) != INTRINSIC_LIFETIME_START ||
            !is_available_at(optimizer->function, optimizer->memory.tree, operand(function, inst, 0), call))
            return false;
        between->lifetime_start = inst;
    }
    return true;
}

/* The target is written earlier than it was, and perhaps although the copy is never reached. Only a handler could tell.
 */
static bool may_write_early(CopyOptimizer *optimizer, const Copy *copy, Between between)
{
    const Function *function = optimizer->function;
    Value object = origin_of(&optimizer->aliases, copy->target).object;
    return is_writable(function, object) && dereferenceable_bytes(function, copy->target) >= copy->size &&
           (!between.may_unwind || has_function_attribute(optimizer->module, function->global, ATTR_NOUNWIND) ||
            is_invisible_on_unwind(&optimizer->aliases, object));
}

static bool is_constant_offset_above(CopyOptimizer *optimizer, Value pointer, Value call)
{
    Function *function = optimizer->function;
    return opcode_of(function, pointer) == OP_GEP &&
           operand(function, pointer, 0) == strip_constant_offsets(function, pointer).base &&
           is_available_at(function, optimizer->memory.tree, operand(function, pointer, 0), call);
}

bool redirect_call_to_target(CopyOptimizer *optimizer, const Copy *copy, Value call)
{
    Function *function = optimizer->function;
    uint64_t size;
    Between between;
    bool is_kept;
    if (opcode_of(function, call) != OP_CALL || is_lifetime_marker(function, call) ||
        opcode_of(function, copy->source) != OP_ALLOCA || inst_at(function, copy->source)->flags ||
        block_of(function, call) != block_of(function, copy->write) || !alloca_size(function, copy->source, &size) ||
        copy->size < size || type_of(function, copy->source) != type_of(function, copy->target) ||
        !is_temporary_of(function, copy, call, &is_kept) ||
        (is_kept && !is_kept_address_harmless(optimizer, copy, call)) ||
        !is_target_untouched(optimizer, copy, call, &between) || !may_write_early(optimizer, copy, between) ||
        access_to_location(&optimizer->aliases, call, (MemoryLocation){.pointer = copy->target, .size = size}) ||
        calls_setjmp(&optimizer->aliases))
        return false;
    Alignment needed = inst_at(function, copy->source)->alignment;
    bool is_aligned = max_unsigned(copy->target_alignment, known_alignment(function, copy->target)) >= needed;
    bool is_above = is_available_at(function, optimizer->memory.tree, copy->target, call);
    if ((!is_aligned && opcode_of(function, copy->target) != OP_ALLOCA) ||
        (!is_above && !is_constant_offset_above(optimizer, copy->target, call)))
        return false;

    if (!is_aligned)
        inst_at(function, copy->target)->alignment = needed;
    if (!is_above)
        move_before(function, copy->target, call);
    if (between.lifetime_start) {
        move_before(function, between.lifetime_start, call);
        replace_memory_write(&optimizer->memory, between.lifetime_start,
                             DROPPED_WRITE); /* The call now stands for it. */
    }
    for (uint32_t i = 0; i < call_arguments(function, call).count; i++)
        if (operand(function, call, i) == copy->source)
            set_operand(function, call, i, copy->target);
    forget_alias_tags(function, call);
    if (is_kept)
        forget_captures(&optimizer->aliases);

    return true;
}

bool hoist_write_to_read(CopyOptimizer *optimizer, const Copy *copy)
{
    Function *function = optimizer->function;
    Between between;
    bool is_above = is_available_at(function, optimizer->memory.tree, copy->target, copy->read);
    if (!is_target_untouched(optimizer, copy, copy->read, &between) || between.lifetime_start || between.may_stop ||
        (!is_above && !is_constant_offset_above(optimizer, copy->target, copy->read)))
        return false;
    if (!is_above)
        move_before(function, copy->target, copy->read);
    move_before(function, copy->write, next_inst(function, copy->read));
    forget_alias_tags(function, copy->write);
    optimizer->is_stale = true;
    return true;
}
