#include "ir/type.h"

/* A Type whose padding is zero, as interning needs. */
#define BLANK_TYPE(name, its_kind) \
    Type name;                     \
    memset(&name, 0, sizeof name); \
    name.kind = (its_kind)

static InternKey type_key(Type *head, IdSpan members)
{
    return (InternKey){&head->kind, offsetof(Type, members) - offsetof(Type, kind), members.items,
                       members.count * sizeof(TypeId)};
}

static TypeId intern_type(Module *module, Type *head, IdSpan members)
{
    head->member_count = members.count;
    return intern(&module->types, type_key(head, members));
}

static TypeId simple_type(Module *module, TypeKind kind, uint32_t width)
{
    BLANK_TYPE(type, kind);
    type.width = width;
    return intern_type(module, &type, NO_IDS);
}

void intern_fixed_types(Module *module)
{
    static const uint32_t widths[TYPE_INTEGER] = {
        [TYPE_HALF] = 16,     [TYPE_BFLOAT] = 16, [TYPE_FLOAT] = 32,      [TYPE_DOUBLE] = 64,
        [TYPE_X86_FP80] = 80, [TYPE_FP128] = 128, [TYPE_PPC_FP128] = 128,
    };
    for (TypeKind kind = TYPE_VOID; kind < TYPE_INTEGER; kind++)
        simple_type(module, kind, widths[kind]);
    simple_type(module, TYPE_INTEGER, 1);
    for (uint32_t width = 8; width <= 128; width *= 2)
        simple_type(module, TYPE_INTEGER, width);
    simple_type(module, TYPE_POINTER, 0);
}

TypeId integer_type(Module *module, uint32_t width)
{
    switch (width) {
    case 1: return I1_TYPE;
    case 8: return I8_TYPE;
    case 16: return I16_TYPE;
    case 32: return I32_TYPE;
    case 64: return I64_TYPE;
    default: return simple_type(module, TYPE_INTEGER, width);
    }
}

TypeId pointer_type(Module *module, uint32_t address_space)
{
    return address_space == 0 ? PTR_TYPE : simple_type(module, TYPE_POINTER, address_space);
}

static TypeId sequence_type(Module *module, TypeKind kind, TypeId element, uint64_t length, bool is_scalable)
{
    BLANK_TYPE(type, kind);
    type.element = element;
    type.length = length;
    type.is_scalable = is_scalable;
    return intern_type(module, &type, NO_IDS);
}

TypeId vector_type(Module *module, TypeId element, uint32_t length, bool is_scalable)
{
    return sequence_type(module, TYPE_VECTOR, element, length, is_scalable);
}

TypeId array_type(Module *module, TypeId element, uint64_t length)
{
    return sequence_type(module, TYPE_ARRAY, element, length, false);
}

TypeId struct_type(Module *module, IdSpan members, bool is_packed)
{
    BLANK_TYPE(type, TYPE_STRUCT);
    type.is_packed = is_packed;
    return intern_type(module, &type, members);
}

TypeId function_type(Module *module, TypeId result, IdSpan parameters, bool is_vararg)
{
    BLANK_TYPE(type, TYPE_FUNCTION);
    type.result = result;
    type.is_vararg = is_vararg;
    return intern_type(module, &type, parameters);
}

TypeId target_type(Module *module, StringId name, IdSpan types, IdSpan integers)
{
    BLANK_TYPE(type, TYPE_TARGET);
    type.name = name;
    type.member_count = types.count;
    type.length = integers.count;
    uint32_t *joined = interner_alloc(&module->types, ((size_t)types.count + integers.count) * sizeof *joined);
    copy_bytes(joined, types.items, types.count * sizeof *joined);
    copy_bytes(joined + types.count, integers.items, integers.count * sizeof *joined);
    return intern(&module->types, type_key(&type, (IdSpan){joined, types.count + integers.count}));
}

TypeId new_identified_struct(Module *module, StringId name)
{
    BLANK_TYPE(type, TYPE_STRUCT);
    type.name = name;
    type.is_identified = type.is_opaque = true;
    return interner_append(&module->types, type_key(&type, NO_IDS));
}

void define_struct(Module *module, TypeId id, StringId name, IdSpan members, bool is_packed)
{
    BLANK_TYPE(type, TYPE_STRUCT);
    type.name = name;
    type.is_identified = true;
    type.is_packed = is_packed;
    type.member_count = members.count;
    interner_redefine(&module->types, id, type_key(&type, members));
}

/* Returns the type's depth, or more than `room`. `depths` remembers finished types, so each is walked once; a cycle
 * runs out of room. */
static uint32_t nesting_depth(const Module *module, uint16_t *depths, TypeId id, uint32_t room)
{
    if (depths[id] != 0 || room == 0)
        return depths[id] ? depths[id] : 1;
    const Type *type = type_at(module, id);
    uint32_t deepest = type->element ? nesting_depth(module, depths, type->element, room - 1) : 0;
    for (uint32_t i = 0; i < type->member_count && deepest < room; i++)
        deepest = (uint32_t)max_unsigned(deepest, nesting_depth(module, depths, type->members[i], room - 1));
    return depths[id] = (uint16_t)(deepest + 1);
}

TypeId find_unbounded_type(const Module *module, Arena *scratch)
{
    uint32_t count = interner_count(&module->types);
    uint16_t *depths = arena_zeroed(scratch, count, sizeof *depths);
    for (TypeId type = 1; type < count; type++)
        if (nesting_depth(module, depths, type, MAX_NESTING) > MAX_NESTING)
            return type;
    return NO_TYPE;
}

TypeId type_shaped_like(Module *module, TypeId shape, TypeId scalar)
{
    if (!is_vector_type(module, shape))
        return scalar;
    const Type *vector = type_at(module, shape);
    return vector_type(module, scalar, (uint32_t)vector->length, vector->is_scalable);
}

bool takes_fast_math_flags(const Module *module, TypeId id)
{
    const Type *type = type_at(module, id);
    if (type->kind == TYPE_STRUCT) {
        if (type->is_identified || type->member_count == 0)
            return false;
        for (uint32_t i = 1; i < type->member_count; i++)
            if (type->members[i] != type->members[0])
                return false;
        id = type->members[0];
    } else {
        while (type_kind(module, id) == TYPE_ARRAY)
            id = type_at(module, id)->element;
    }
    return is_float_type(scalar_type(module, id));
}
