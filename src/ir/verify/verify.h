/* The verifier: everything that LLVM requires of a module. */
#pragma once
#include "ir/function.h"
#include "support/thread_pool.h"

/* What is wrong, and where. The caller has the means to print it. */
typedef struct {
    char message[256]; /* Empty if nothing is. */
    const Global *global;
    Value inst;
    MetadataId metadata;
} Violation;

/* Finds the first violation in the module's order. Broken debug info is reported apart, since it can be dropped. */
void verify_module(Module *module, ThreadPool *pool, Arena *scratch, Violation *error, Violation *debug_info_error);

/* One body, which need not be compact, between passes. Broken debug info counts. Returns whether it is valid. */
bool verify_function(Function *function, Arena *scratch, Violation *error);

/* Looks through casts and zero offsets, in code that may be malformed. `function` may be NULL for a constant. */
Value without_pointer_casts(const Module *module, const Function *function, Value value);

/* Whether the attribute may be on a parameter or result of that type. */
bool attribute_fits_type(const Module *module, const Attribute *attribute, TypeId type);

/* Whether the attribute "frame-pointer" may have that value. */
bool is_frame_pointer_kind(Text value);

void strip_debug_info(Module *module, Arena *scratch);
