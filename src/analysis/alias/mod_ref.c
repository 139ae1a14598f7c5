/* What instructions do to locations, and the locations that they name. */
#include "analysis/alias/tables.h"
#include "analysis/effects.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "ir/block_write.h"

enum { ERRNO_BYTES = 4 };

static MemoryLocation typed_location(const Function *function, Value inst, Value pointer, TypeId type)
{
    uint64_t size = has_fixed_size(function->module, type) ? store_size(function->module, type) : SIZE_AFTER_POINTER;
    return (MemoryLocation){pointer, attachments_of(function, inst), size, false};
}

MemoryLocation accessed_location(const Function *function, Value inst)
{
    Value pointer = accessed_pointer(function, inst);
    switch (opcode_of(function, inst)) {
    case OP_LOAD:
    case OP_STORE: return typed_location(function, inst, pointer, accessed_type(function, inst));
    case OP_CMPXCHG:
    case OP_ATOMICRMW: return typed_location(function, inst, pointer, type_of(function, operand(function, inst, 1)));
    default: return (MemoryLocation){.pointer = pointer, .size = SIZE_AFTER_POINTER};
    }
}

static MemoryLocation with_length(const Function *function, MemoryLocation location, Value length, bool is_upper_bound)
{
    uint64_t size;
    location.size = match_int(function->module, length, &size) && size <= INT64_MAX ? size : SIZE_AFTER_POINTER;
    location.is_upper_bound = is_upper_bound;
    return location;
}

static MemoryLocation library_argument_location(const Function *function, Value call, uint32_t index,
                                                MemoryLocation whole)
{
    switch (library_call(function, call)) {
    case LIB_MEMCPY:
    case LIB_MEMMOVE:
    case LIB_MEMSET: return with_length(function, whole, operand(function, call, 2), false);
    case LIB_STRNCPY: return with_length(function, whole, operand(function, call, 2), index != 0);
    case LIB_MEMCPY_CHK:
    case LIB_MEMSET_CHK:
    case LIB_MEMCMP:
    case LIB_BCMP:
    case LIB_MEMCHR: return with_length(function, whole, operand(function, call, 2), true);
    case LIB_MEMCCPY: return with_length(function, whole, operand(function, call, 3), true);
    case LIB_STRCPY:
    case LIB_STRCAT:
    case LIB_STRNCAT: whole.size = SIZE_AFTER_POINTER; return whole;
    default: return whole;
    }
}

static MemoryLocation pattern_location(const Function *function, Value call, MemoryLocation location)
{
    TypeId pattern = type_of(function, operand(function, call, 1));
    location = with_length(function, location, operand(function, call, 2), false);
    if (!has_fixed_size(function->module, pattern) ||
        store_size(function->module, pattern) != allocation_size(function->module, pattern) ||
        __builtin_mul_overflow(location.size, store_size(function->module, pattern), &location.size) ||
        location.size > INT64_MAX)
        location.size = SIZE_AFTER_POINTER;
    return location;
}

MemoryLocation argument_location(const Function *function, Value call, uint32_t index)
{
    MemoryLocation location = {operand(function, call, index), attachments_of(function, call), SIZE_WHOLE_OBJECT,
                               false};
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (is_block_write_intrinsic(intrinsic))
        return with_length(function, location, operand(function, call, BLOCK_LENGTH), false);
    switch (intrinsic) {
    case NOT_INTRINSIC: {
        TypeId copied = (TypeId)call_attribute(function, call, (AttributePlace)index, ATTR_BYVAL, NO_TYPE);
        return copied ? typed_location(function, call, location.pointer, copied)
                      : library_argument_location(function, call, index, location);
    }
    case INTRINSIC_MEMCPY_ELEMENT_UNORDERED_ATOMIC:
    case INTRINSIC_MEMMOVE_ELEMENT_UNORDERED_ATOMIC:
    case INTRINSIC_MEMSET_ELEMENT_UNORDERED_ATOMIC:
        return with_length(function, location, operand(function, call, BLOCK_LENGTH), false);
    case INTRINSIC_EXPERIMENTAL_MEMSET_PATTERN: return pattern_location(function, call, location);
    case INTRINSIC_MASKED_LOAD:
    case INTRINSIC_MASKED_STORE:
        location =
            typed_location(function, call, location.pointer,
                           type_of(function, intrinsic == INTRINSIC_MASKED_LOAD ? call : operand(function, call, 0)));
        location.is_upper_bound = true;
        return location;
    case INTRINSIC_LIFETIME_START:
    case INTRINSIC_LIFETIME_END:
        if (!object_size(function, location.pointer, &location.size))
            location.size = SIZE_AFTER_POINTER;
        return location;
    default: return location;
    }
}

static bool is_private_at(AliasAnalysis *analysis, PointerOrigin origin, Value inst)
{
    return (origin.traits & OBJECT_IS_LOCAL) && !is_captured_before(analysis, origin.object, inst);
}

/* Much cheaper than reading the attributes of an argument, and mostly enough. */
static bool are_different_objects(AliasAnalysis *analysis, Value a, Value b)
{
    PointerOrigin first = origin_of(analysis, a), second = origin_of(analysis, b);
    return first.object != second.object && (first.traits & second.traits & OBJECT_IS_IDENTIFIED);
}

static Access access_through_arguments(AliasAnalysis *analysis, Value call, MemoryLocation location, Access found)
{
    const Function *function = analysis->function;
    uint32_t count = operands_of(function, call).count - 1;
    for (uint32_t i = 0; i < count && found != ACCESS_READ_WRITE; i++) {
        TypeId type = type_of(function, operand(function, call, i));
        if (type != PTR_TYPE && !is_pointer_type(function->module, scalar_type(function->module, type)))
            continue;
        if (type == PTR_TYPE && are_different_objects(analysis, operand(function, call, i), location.pointer))
            continue;
        Access access = call_operand_access(function, call, i);
        if ((access & ~found) && (is_vector_type(function->module, type) ||
                                  may_alias(analysis, argument_location(function, call, i), location)))
            found |= access;
    }
    return found;
}

/* `tail` promises that, but for the copies that the call itself makes. */
static bool cannot_reach_stack(const Function *function, Value call)
{
    TailKind kind = inst_at(function, call)->tail_kind;
    if (kind != TAIL_MAY && kind != TAIL_MUST)
        return false;
    for (uint32_t i = 0; i < call_arguments(function, call).count; i++)
        if (call_has(function, call, (AttributePlace)i, ATTR_BYVAL))
            return false;
    return signature_of(function, call)->bundle_count == 0;
}

static Access call_access_to(AliasAnalysis *analysis, Value call, MemoryLocation location)
{
    const Function *function = analysis->function;
    PointerOrigin origin = origin_of(analysis, location.pointer);
    bool is_on_stack = opcode_of(function, origin.object) == OP_ALLOCA;
    Access most = ACCESS_READ_WRITE;
    if (only_marks_code(intrinsic_of(function, call)))
        return NO_ACCESS;
    switch (intrinsic_of(function, call)) {

    case INTRINSIC_LIFETIME_START:
    case INTRINSIC_LIFETIME_END:
        return may_alias(analysis, whole_object(operand(function, call, 0)), location) ? ACCESS_WRITE : NO_ACCESS;
    case INTRINSIC_INVARIANT_START:
    case INTRINSIC_EXPERIMENTAL_GUARD: most = ACCESS_READ; break;
    case INTRINSIC_STACKRESTORE:
        if (is_on_stack)
            return is_static_alloca(function, origin.object) ? NO_ACCESS : ACCESS_WRITE;
        break;
    default: break;
    }
    if (origin.object == call)
        return ACCESS_READ_WRITE;
    if (is_on_stack && cannot_reach_stack(function, call))
        return NO_ACCESS;
    if (are_tags_disjoint(analysis, attachments_of(function, call), location.tags))
        return NO_ACCESS;
    MemoryEffects effects = call_effects(function, call);
    Access found = access_to(effects, MEMORY_OTHER);
    if (!(origin.traits & OBJECT_IS_LOCAL) && !(has_exact_size(location) && location.size > ERRNO_BYTES))
        found |= access_to(effects, MEMORY_ERRNO);
    /* A second return from setjmp follows code that comes later in the function. */
    if (found && (origin.traits & OBJECT_IS_LOCAL) && (is_on_stack || !may_return_twice(function, call)))
        found &= is_private_at(analysis, origin, call)                   ? NO_ACCESS
                 : is_captured_for_reading_only(analysis, origin.object) ? ACCESS_READ
                                                                         : found;
    /* What an allocation does must not matter if it may be left out. */
    if (found && type_of(function, call) == PTR_TYPE && is_removable_allocation(function, call) &&
        !may_alias(analysis, whole_object(call), location))
        found = NO_ACCESS;
    return access_through_arguments(analysis, call, location, found) & most;
}

static Access unmasked_access(AliasAnalysis *analysis, Value value, MemoryLocation location)
{
    const Function *function = analysis->function;
    const Inst *inst = inst_at(function, value);
    Access own = ACCESS_READ_WRITE;
    switch (inst->opcode) {
    case OP_CALL:
    case OP_INVOKE:
    case OP_CALLBR: return call_access_to(analysis, value, location);
    case OP_LOAD: own = inst->ordering > ORDERING_UNORDERED ? own : ACCESS_READ; break;
    case OP_STORE: own = inst->ordering > ORDERING_UNORDERED ? own : ACCESS_WRITE; break;
    case OP_CMPXCHG:
    case OP_ATOMICRMW:
    case OP_VA_ARG: break;
    case OP_FENCE:
    case OP_CATCHPAD:
    case OP_CATCHRET:
        return inst->opcode == OP_FENCE && is_private_at(analysis, origin_of(analysis, location.pointer), value)
                   ? NO_ACCESS
                   : own;
    default: return NO_ACCESS;
    }
    bool orders_others = inst->opcode != OP_VA_ARG &&
                         (inst->ordering > ORDERING_MONOTONIC || inst->failure_ordering > ORDERING_MONOTONIC);
    if (orders_others && !is_private_at(analysis, origin_of(analysis, location.pointer), value))
        return ACCESS_READ_WRITE;
    return may_alias(analysis, accessed_location(function, value), location) ? own : NO_ACCESS;
}

Access access_to_location(AliasAnalysis *analysis, Value inst, MemoryLocation location)
{
    if (!location.pointer)
        return memory_access(analysis->function, inst);
    Access access = unmasked_access(analysis, inst, location);
    return (access & ACCESS_WRITE) && is_constant_memory(analysis, location) ? access & ACCESS_READ : access;
}

bool may_modify_input_of(AliasAnalysis *analysis, Value writer, Value reader)
{
    const Function *function = analysis->function;
    if (!is_call(function, reader))
        return may_read_memory(function, reader) && may_modify(analysis, writer, accessed_location(function, reader));
    if (!may_write_memory(function, writer))
        return false;
    if (opcode_of(function, writer) == OP_STORE && is_unordered(inst_at(function, writer)))
        return access_to_location(analysis, reader, accessed_location(function, writer)) & ACCESS_READ;
    if (!is_call(function, writer))
        return may_read_memory(function, reader);
    if (only_marks_code(intrinsic_of(function, writer)) ||
        are_tags_disjoint(analysis, attachments_of(function, writer), attachments_of(function, reader)))
        return false;
    MemoryEffects of_arguments = effects_on(MEMORY_ARGUMENT, ACCESS_READ_WRITE);
    MemoryEffects written = call_effects(function, writer) & WRITES_ANYTHING;
    MemoryEffects read = call_effects(function, reader) & READS_ANYTHING;
    MemoryEffects visible = effects_on(MEMORY_ERRNO, ACCESS_READ_WRITE) | effects_on(MEMORY_OTHER, ACCESS_READ_WRITE);
    if ((written >> 1 & read & ~of_arguments) || ((written & visible) && (read & visible)))
        return true;
    /* What is left is memory that one of them reaches through its arguments. */
    for (uint32_t side = 0; side < 2; side++) {
        Value call = side ? writer : reader, other = side ? reader : writer;
        Access own = side ? ACCESS_WRITE : ACCESS_READ;
        for (uint32_t i = 0; i + 1 < operands_of(function, call).count; i++) {
            TypeId type = type_of(function, operand(function, call, i));
            if (!is_pointer_type(function->module, scalar_type(function->module, type)) ||
                !(call_operand_access(function, call, i) & own))
                continue;
            if (is_vector_type(function->module, type) ||
                (access_to_location(analysis, other, argument_location(function, call, i)) & ~own))
                return true;
        }
    }
    return false;
}
