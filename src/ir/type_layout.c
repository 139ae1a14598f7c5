/* Sizes, alignments and offsets of types, computed once each under the module's data layout. */
#include "ir/type.h"

static TypeLayout sized(uint64_t bits, Alignment abi, Alignment preferred)
{
    uint64_t size = align_up((bits + 7) / 8, alignment_bytes(abi));
    return (TypeLayout){.bits = bits, .size = size, .abi = abi, .preferred = preferred, .is_sized = true};
}

/* A width with no entry is aligned as the next wider one, or else as the widest. */
static TypeLayout integer_layout(const DataLayout *layout, uint32_t bits)
{
    const ScalarLayout *entry = layout->integers.items;
    while (entry->bits < bits && entry != &vec_last(&layout->integers))
        entry++;
    return sized(bits, entry->abi, entry->preferred);
}

/* A width with no entry is aligned to its size, rounded up. */
static TypeLayout exact_or_natural_layout(const ScalarLayouts *entries, uint64_t bits)
{
    for_each (entry, entries)
        if (entry->bits == bits)
            return sized(bits, entry->abi, entry->preferred);
    Alignment natural = (Alignment)(ceil_log2((bits + 7) / 8) + 1);
    return sized(bits, natural, natural);
}

static TypeLayout array_layout(Module *module, const Type *type)
{
    TypeLayout layout = *type_layout(module, type->element);
    layout.size *= type->length;
    layout.bits = layout.size * 8;
    layout.offsets = NULL;
    return layout;
}

static TypeLayout struct_layout(Module *module, const Type *type)
{
    if (type->is_opaque)
        return (TypeLayout){0};
    bool is_scalable = false, is_homogeneous = true;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const TypeLayout *member = type_layout(module, type->members[i]);
        if (!member->is_sized)
            return (TypeLayout){0};
        is_scalable |= member->is_scalable;
        is_homogeneous &= type->members[i] == type->members[0];
    }
    if (is_scalable && !(is_homogeneous && is_vector_type(module, type->members[0])))
        return (TypeLayout){.is_scalable = true};

    uint64_t *offsets = interner_alloc(&module->types, type->member_count * sizeof *offsets), end = 0;
    Alignment strictest = 1;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const TypeLayout *member = type_layout(module, type->members[i]);
        Alignment alignment = type->is_packed ? 1 : member->abi;
        strictest = (Alignment)max_unsigned(strictest, alignment);
        offsets[i] = align_up(end, alignment_bytes(alignment));
        end = offsets[i] + member->size;
    }
    TypeLayout layout = sized(8 * align_up(end, alignment_bytes(strictest)),
                              type->is_packed ? 1 : (Alignment)max_unsigned(strictest, module->layout.aggregate_abi),
                              (Alignment)max_unsigned(strictest, module->layout.aggregate_preferred));
    layout.offsets = offsets;
    layout.is_scalable = is_scalable;
    return layout;
}

/* The type that a target type is stored as; void if it cannot be stored. */
static TypeId storage_type(Module *module, const Type *type)
{
    Text name = string_text(module, type->name);
    const uint32_t *integers = type->members + type->member_count;
    if (text_is(name, "spirv.Type") && type->length == 3)
        return integers[1] && integers[2] && integers[2] <= MAX_INTEGER_WIDTH / 8
                   ? array_type(module, integer_type(module, integers[2] * 8), integers[1] / integers[2])
                   : I32_TYPE;
    if (text_is(name, "spirv.IntegralConstant") || text_is(name, "spirv.Literal"))
        return VOID_TYPE;
    if (text_is(name, "spirv.Padding") || text_is(name, "dx.Padding"))
        return array_type(module, I8_TYPE, type->length ? integers[0] : 0);
    if (text_starts_with(name, TEXT("spirv.")) || text_starts_with(name, TEXT("dx.")))
        return PTR_TYPE;
    if (text_is(name, "aarch64.svcount"))
        return vector_type(module, I1_TYPE, 16, true);
    if (text_is(name, "riscv.vector.tuple") && type->member_count == 1 && type->length == 1) {
        uint64_t lanes = max_unsigned(type_at(module, type->members[0])->length, 8) * integers[0];
        return vector_type(module, I8_TYPE, (uint32_t)lanes, true);
    }
    if (text_is(name, "amdgcn.named.barrier"))
        return vector_type(module, I32_TYPE, 4, false);
    return text_is(name, "llvm.test.vectorelement") ? I32_TYPE : VOID_TYPE;
}

static TypeLayout layout_of(Module *module, const Type *type)
{
    switch ((TypeKind)type->kind) {
    case TYPE_INTEGER: return integer_layout(&module->layout, type->width);
    case TYPE_HALF ... TYPE_PPC_FP128: return exact_or_natural_layout(&module->layout.floats, type->width);
    case TYPE_X86_AMX: return sized(8192, alignment_from_bytes(64), alignment_from_bytes(64));
    case TYPE_POINTER: {
        const PointerLayout *pointer = pointer_layout(&module->layout, type->address_space);
        return sized(pointer->bits, pointer->abi, pointer->preferred);
    }
    case TYPE_VECTOR: {
        TypeLayout layout =
            exact_or_natural_layout(&module->layout.vectors, type->length * type_bits(module, type->element));
        layout.is_scalable = type->is_scalable;
        return layout;
    }
    case TYPE_ARRAY: return array_layout(module, type);
    case TYPE_STRUCT: return struct_layout(module, type);
    case TYPE_TARGET: return *type_layout(module, storage_type(module, type));
    default: return (TypeLayout){0};
    }
}

const TypeLayout *compute_type_layout(Module *module, TypeId id)
{
    static const TypeLayout unsized[] = {{.abi = 1, .preferred = 1}, {.abi = 1, .preferred = 1, .is_scalable = true}};
    Type *type = (Type *)type_at(module, id);
    TypeLayout layout = layout_of(module, type);
    if (!layout.is_sized) /* Not cached, since an opaque struct may yet get a body. */
        return &unsized[layout.is_scalable];
    lock_acquire(&module->types.lock);
    if (!type->layout.is_known) {
        memcpy(&type->layout, &layout, offsetof(TypeLayout, is_known));
        __atomic_store_n(&type->layout.is_known, true, __ATOMIC_RELEASE);
    }
    lock_release(&module->types.lock);
    return &type->layout;
}

uint32_t member_at_offset(Module *module, TypeId type, uint64_t offset)
{
    const uint64_t *offsets = type_layout(module, type)->offsets;
    uint32_t low = 0, high = type_at(module, type)->member_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(offsets[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}
