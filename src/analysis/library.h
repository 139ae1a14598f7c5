/* The C and C++ library functions that the optimizer knows, and allocation functions of any language. */
#pragma once
#include "ir/call.h"

typedef enum {
    NOT_LIBRARY,
#define LIBRARY(name, ...) LIB_##name,
#include "analysis/library.def"
    LIBRARY_COUNT
} LibraryFunction;

/* By name and prototype, if the target has a C library and the function is neither local nor from freestanding code. */
LibraryFunction library_function_of(const Module *module, const Global *function);

/* Takes any Value. Honours `nobuiltin` on the call and "no-builtins" and "no-builtin-NAME" on the caller. */
LibraryFunction library_call(const Function *function, Value value);

/* Whether new code in `caller` may rely on the function, as an intrinsic such as llvm.memset does. */
bool may_call_library(const Function *caller, LibraryFunction wanted);

/* For a new call from `caller`. NULL if the function may not be used there, or its name means something else. */
Global *declare_library_function(const Function *caller, LibraryFunction wanted);

/* `attributes`, with all that the standard promises of the function. */
AttributeListId with_library_attributes(Module *module, LibraryFunction function, AttributeListId attributes);

/* The payload of `allockind`. */
enum {
    ALLOC_NEW = 1,
    ALLOC_RESIZE = 2,
    ALLOC_FREE = 4,
    ALLOC_UNINITIALIZED = 8,
    ALLOC_ZEROED = 16,
    ALLOC_ALIGNED = 32,
};

/* These take any Value, and know both `allockind` and the library's allocators. */
uint32_t allocation_kind(const Function *function, Value value); /* 0 if it is no such call. */
Text allocation_family(const Function *function, Value call);
Value freed_pointer(const Function *function, Value value); /* By a plain free or delete; otherwise NO_VALUE. */

/* A new object that the program cannot tell was ever made, if it only writes and frees it. */
bool is_removable_allocation(const Function *function, Value value);

/* The size of a new or resized object, if it is constant. */
bool allocated_bytes(const Function *function, Value value, uint64_t *size);
