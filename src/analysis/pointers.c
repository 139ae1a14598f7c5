#include "analysis/pointers.h"

enum { MOST_OFFSET_STEPS = 16, MOST_OBJECT_STEPS = 10 };

bool match_gep(const Function *function, Value value, GepView *gep)
{
    if (!is_constant(value)) {
        const Inst *inst = &function->insts[value];
        if (inst->opcode != OP_GEP)
            return false;
        *gep = (GepView){inst->element_type, inst->flags, operands_of(function, value)};
        return true;
    }
    const Constant *constant = constant_at(function->module, value);
    if (constant->kind != CONSTANT_EXPRESSION || constant->opcode != OP_GEP)
        return false;
    *gep = (GepView){constant->detail, constant->flags, constant_operands(constant)};
    return true;
}

bool gep_constant_offset(Module *module, const GepView *gep, int64_t *offset)
{
    if (gep->element == I8_TYPE && gep->operands.count == 2) /* The canonical form. */
        return match_signed_int(module, gep->operands.items[1], offset);
    uint64_t sum = 0;
    TypeId type = gep->element;
    for (uint32_t i = 1; i < gep->operands.count; i++) {
        int64_t index;
        if (!match_signed_int(module, gep->operands.items[i], &index))
            return false;
        if (index != 0 &&
            !has_fixed_size(module, i > 1 && is_vector_type(module, type) ? scalar_type(module, type) : type))
            return false;
        if (i == 1) {
            sum = (uint64_t)index * allocation_size(module, type);
            continue;
        }
        if (is_vector_type(module, type) &&
            type_bits(module, scalar_type(module, type)) != 8 * allocation_size(module, scalar_type(module, type)))
            return false;
        sum += element_offset(module, type, (uint64_t)index);
        type = element_type(module, type, (uint64_t)index);
    }
    *offset = (int64_t)sum;
    return true;
}

PointerOffset strip_constant_offsets(const Function *function, Value pointer)
{
    PointerOffset result = {.base = pointer, .is_inbounds = true};
    GepView gep;
    if (!match_gep(function, pointer, &gep))
        return result;
    Module *module = function->module;
    TypeId type = type_of(function, pointer);
    uint32_t index_bits = layout_of_pointer(module, type)->index_bits;
    if (is_vector_type(module, type) || index_bits > 64)
        return result;
    int64_t offset;
    for (uint32_t steps = MOST_OFFSET_STEPS; steps > 0 && gep_constant_offset(module, &gep, &offset); steps--) {
        result.base = gep.operands.items[0];
        result.offset = sign_extend((uint64_t)result.offset + (uint64_t)offset, index_bits);
        result.is_inbounds &= (gep.flags & FLAG_INBOUNDS) != 0;
        if (!match_gep(function, result.base, &gep))
            break;
    }
    return result;
}

Value pointer_passed_through(const Function *function, Value call)
{
    switch (intrinsic_of(function, call)) {
    case INTRINSIC_LAUNDER_INVARIANT_GROUP:
    case INTRINSIC_STRIP_INVARIANT_GROUP:
    case INTRINSIC_PTRMASK: return operand(function, call, 0);
    case INTRINSIC_THREADLOCAL_ADDRESS: /* A coroutine may wake on another thread. */
        return has_function_attribute(function->module, function->global, ATTR_PRESPLITCOROUTINE)
                   ? NO_VALUE
                   : operand(function, call, 0);
    default: return returned_argument(function, call);
    }
}

static Value pointer_derived_from(const Function *function, Value pointer)
{
    if (is_constant(pointer)) {
        const Constant *constant = constant_at(function->module, pointer);
        if (constant->kind == CONSTANT_GLOBAL && constant->global->kind == GLOBAL_ALIAS)
            return is_interposable(function->module, constant->global) ? NO_VALUE : constant->global->initializer;
        bool is_derived = constant->kind == CONSTANT_EXPRESSION &&
                          (constant->opcode == OP_GEP || constant->opcode == OP_ADDRSPACECAST);
        return is_derived ? constant->operands[0] : NO_VALUE;
    }
    switch (opcode_of(function, pointer)) {
    case OP_GEP:
    case OP_ADDRSPACECAST: return operand(function, pointer, 0);
    case OP_PHI: return inst_at(function, pointer)->operand_count == 1 ? operand(function, pointer, 0) : NO_VALUE;
    case OP_CALL:
    case OP_INVOKE: return pointer_passed_through(function, pointer);
    default: return NO_VALUE;
    }
}

Value underlying_object(const Function *function, Value pointer)
{
    for (uint32_t steps = work_limit(function->module, MOST_OBJECT_STEPS); steps > 0; steps--) {
        Value source = pointer_derived_from(function, pointer);
        if (!source)
            break;
        pointer = source;
    }
    return pointer;
}

bool is_static_alloca(const Function *function, Value value)
{
    if (opcode_of(function, value) != OP_ALLOCA)
        return false;
    const Inst *inst = inst_at(function, value);
    return inst->block == function->entry && !(inst->flags & FLAG_INALLOCA) &&
           is_constant_kind(function->module, operand(function, value, 0), CONSTANT_INT);
}

bool alloca_size(const Function *function, Value alloca, uint64_t *size)
{
    TypeId type = inst_at(function, alloca)->element_type;
    uint64_t count;
    return has_fixed_size(function->module, type) &&
           match_int(function->module, operand(function, alloca, 0), &count) &&
           !__builtin_mul_overflow(count, allocation_size(function->module, type), size);
}

bool null_is_valid(const Function *function, TypeId pointer)
{
    const Module *module = function->module;
    return type_at(module, scalar_type(module, pointer))->address_space != 0 ||
           has_function_attribute(module, function->global, ATTR_NULL_POINTER_IS_VALID);
}

static uint64_t size_if_fixed(Module *module, TypeId type)
{
    return type && has_fixed_size(module, type) ? store_size(module, type) : 0;
}

static uint64_t dereferenceable_by_attributes(Module *module, AttributeSetId set)
{
    uint64_t bytes = attribute_value(module, set, ATTR_DEREFERENCEABLE, 0);
    if (set_has(module, set, ATTR_NONNULL) && set_has(module, set, ATTR_NOUNDEF))
        bytes = max_unsigned(bytes, attribute_value(module, set, ATTR_DEREFERENCEABLE_OR_NULL, 0));
    static const AttributeKind typed[] = {ATTR_BYVAL, ATTR_BYREF, ATTR_SRET, ATTR_INALLOCA, ATTR_PREALLOCATED};
    for (size_t i = 0; i < COUNT_OF(typed) && bytes == 0; i++)
        bytes = size_if_fixed(module, (TypeId)attribute_value(module, set, typed[i], NO_TYPE));
    return bytes;
}

static uint64_t attached_number(const Function *function, Value inst, StringId kind)
{
    uint64_t number;
    return metadata_int(function->module, metadata_operand(function->module, attachment_of(function, inst, kind), 0),
                        &number)
               ? number
               : 0;
}

static AttributeSetId argument_attributes(const Function *function, Value argument)
{
    return attributes_at(function->module, function->global->attributes, (AttributePlace)argument_index(argument));
}

static uint64_t dereferenceable_from_base(const Function *function, Value base)
{
    Module *module = function->module;
    const Global *global = as_global(module, base);
    if (global)
        return global->kind == GLOBAL_VARIABLE && global->linkage != LINKAGE_EXTERN_WEAK
                   ? size_if_fixed(module, global->value_type)
                   : 0;
    uint64_t size;
    switch (opcode_of(function, base)) {
    case OP_ALLOCA: return alloca_size(function, base, &size) ? size : 0;
    case OP_ARGUMENT: return dereferenceable_by_attributes(module, argument_attributes(function, base));
    case OP_LOAD: return attached_number(function, base, ATTACH_DEREFERENCEABLE);
    case OP_CALL:
    case OP_INVOKE: return call_attribute(function, base, RESULT_PLACE, ATTR_DEREFERENCEABLE, 0);
    default: return 0;
    }
}

uint64_t dereferenceable_bytes(const Function *function, Value pointer)
{
    PointerOffset split = strip_constant_offsets(function, pointer);
    uint64_t bytes = dereferenceable_from_base(function, split.base);
    return split.offset >= 0 && (uint64_t)split.offset < bytes ? bytes - (uint64_t)split.offset : 0;
}

static Alignment global_alignment(Module *module, const Global *global)
{
    if (global->kind != GLOBAL_VARIABLE)
        return 1;
    return global->alignment ? global->alignment : type_layout(module, global->value_type)->abi;
}

static Alignment base_alignment(const Function *function, Value base)
{
    Module *module = function->module;
    const Global *global = as_global(module, base);
    if (global)
        return global_alignment(module, global);
    switch (opcode_of(function, base)) {
    case OP_ALLOCA: return inst_at(function, base)->alignment;
    case OP_ARGUMENT:
        return alignment_from_bytes(attribute_value(module, argument_attributes(function, base), ATTR_ALIGN, 1));
    case OP_LOAD: return alignment_from_bytes(max_unsigned(attached_number(function, base, ATTACH_ALIGN), 1));
    case OP_CALL:
    case OP_INVOKE: return alignment_from_bytes(call_attribute(function, base, RESULT_PLACE, ATTR_ALIGN, 1));
    default: return 1;
    }
}

Alignment known_alignment(const Function *function, Value pointer)
{
    PointerOffset split = strip_constant_offsets(function, pointer);
    return alignment_at_offset(base_alignment(function, split.base), (uint64_t)split.offset);
}

/* Memory can be there to read, and the function still have promised not to read it. */
static bool is_barred_from_reading(const Function *function, Value object)
{
    const Module *module = function->module;
    AttributeListId attributes = function->global->attributes;
    MemoryEffects effects = (MemoryEffects)attribute_value(module, attributes_at(module, attributes, FUNCTION_PLACE),
                                                           ATTR_MEMORY, ANY_EFFECTS);
    const Global *global = as_global(module, object);
    if (global)
        return !global->is_constant && !(access_to(effects, MEMORY_OTHER) & ACCESS_READ);
    AttributeSetId own =
        is_argument(function, object) ? attributes_at(module, attributes, (AttributePlace)argument_index(object)) : 0;
    return own && !set_has(module, own, ATTR_BYVAL) &&
           (set_has(module, own, ATTR_WRITEONLY) || set_has(module, own, ATTR_READNONE) ||
            !(access_to(effects, MEMORY_ARGUMENT) & ACCESS_READ));
}

bool is_safe_to_load(const Function *function, Value pointer, TypeId type, Alignment alignment)
{
    uint64_t size = size_if_fixed(function->module, type);
    return size != 0 && dereferenceable_bytes(function, pointer) >= size &&
           known_alignment(function, pointer) >= alignment &&
           !is_barred_from_reading(function, underlying_object(function, pointer));
}

bool is_invalid_address(const Function *function, Value pointer)
{
    return is_undef_or_poison(function->module, pointer) ||
           (is_constant_kind(function->module, pointer, CONSTANT_ZERO) &&
            is_pointer_type(function->module, type_of(function, pointer)) &&
            !null_is_valid(function, type_of(function, pointer)));
}
