/* Which types may be parts of which others. Both readers ask before they make a type. */
#pragma once
#include "ir/type.h"

typedef enum {
    IN_ARRAY = 1,
    IN_STRUCT = 2,
    AS_RESULT = 4,
    AS_PARAMETER = 8,
    AS_POINTEE = 16,
    IN_VECTOR = 32
} TypePlace;

static inline bool can_stand(const Module *module, TypeId type, TypePlace place)
{
    const Type *described = type_at(module, type);
    switch (described->kind) {
    case TYPE_VOID: return place == AS_RESULT;
    case TYPE_LABEL: return false;
    case TYPE_METADATA: return place == AS_PARAMETER;
    case TYPE_TOKEN: return place & (AS_RESULT | AS_PARAMETER);
    case TYPE_X86_AMX: return place & (AS_RESULT | AS_PARAMETER | IN_STRUCT);
    case TYPE_FUNCTION: return place == AS_POINTEE;
    case TYPE_HALF ... TYPE_POINTER: return true;
    case TYPE_TARGET:
        return place != IN_VECTOR || text_is(string_text(module, described->name), "llvm.test.vectorelement");
    default: return place != IN_VECTOR;
    }
}

/* Some target types have fixed numbers of parameters. Returns what is wrong, or NULL. */
static inline const char *target_parameters_problem(Text name, uint32_t type_count, uint32_t integer_count)
{
    if (text_is(name, "aarch64.svcount") && (type_count != 0 || integer_count != 0))
        return "the target type aarch64.svcount takes no parameters";
    if (text_is(name, "riscv.vector.tuple") && (type_count != 1 || integer_count != 1))
        return "the target type riscv.vector.tuple takes one type and one integer";
    if (text_is(name, "amdgcn.named.barrier") && (type_count != 0 || integer_count != 1))
        return "the target type amdgcn.named.barrier takes one integer";
    return NULL;
}
