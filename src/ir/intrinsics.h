/* The intrinsics that hone knows: their names, types and attributes. A call to any other is an opaque call. */
#pragma once
#include "ir/ids.h"

typedef enum __attribute__((packed)) {
    NOT_INTRINSIC,
    INTRINSIC_UNKNOWN, /* Named llvm.*, but not in the table. */
#define INTRINSIC(name, ...) INTRINSIC_##name,
#include "ir/intrinsics.def"
    INTRINSIC_COUNT
} Intrinsic;

/* The name may have any suffixes, if the intrinsic is overloaded. */
Intrinsic intrinsic_from_name(Text name);

static inline bool is_known_intrinsic(Intrinsic intrinsic)
{
    return intrinsic > INTRINSIC_UNKNOWN;
}

/* The rest take known intrinsics only. */

/* Without "llvm." and without suffixes. */
Text intrinsic_base_name(Intrinsic intrinsic);

/* Whether the intrinsic exists at that function type. The three after this one require that it does. */
bool intrinsic_has_type(const Module *module, Intrinsic intrinsic, TypeId type);

/* Whether `name` has the suffixes that the type calls for. */
bool is_intrinsic_name_for(const Module *module, Intrinsic intrinsic, TypeId type, Text name);

AttributeListId intrinsic_attributes(Module *module, Intrinsic intrinsic, TypeId type);

/* The declaration of an intrinsic at a function type, with its mangled name and its attributes. For any thread. */
Global *declare_intrinsic(Module *module, Intrinsic intrinsic, TypeId type);
