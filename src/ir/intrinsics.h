/* The intrinsics that hone knows. A call to any other is an opaque call. */
#pragma once
#include "ir/ids.h"

typedef enum __attribute__((packed)) {
    NOT_INTRINSIC,
    INTRINSIC_UNKNOWN, /* Named llvm.*, but not in the table. */
#define INTRINSIC(name, ...) INTRINSIC_##name,
#include "ir/intrinsics.def"
    INTRINSIC_COUNT
} Intrinsic;

Intrinsic intrinsic_from_name(Text name);

/* The declaration of an intrinsic at a function type, with its mangled name and its attributes. For any thread. */
Global *declare_intrinsic(Module *module, Intrinsic intrinsic, TypeId type);
