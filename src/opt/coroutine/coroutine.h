/* What the coroutine passes share. They lower the switched-resume form, which is C++20's.
 *
 * A frame starts with pointers to the resume and destroy functions, then the promise. Every compiler of C++ lays those
 * out alike, so frames can be resumed from other modules. A null resume pointer marks a finished coroutine. */
#pragma once
#include "opt/pass.h"

typedef enum { RESUME_SLOT, DESTROY_SLOT, FIXED_SLOT_COUNT } FrameSlot;

static inline uint64_t slot_offset(Module *module, FrameSlot slot)
{
    return slot * allocation_size(module, PTR_TYPE);
}

static inline uint64_t promise_offset(Module *module, uint64_t alignment)
{
    return align_up(slot_offset(module, FIXED_SLOT_COUNT), alignment);
}

/* void (ptr), the type of the resume and destroy functions. */
TypeId continuation_type(Module *module);

/* A call of the frame's resume or destroy function. With `targets`, an invoke. */
Value call_continuation(Builder *builder, Value frame, FrameSlot slot, IdSpan targets);

/* A new internal function with no body yet, in the convention of continuations. */
Global *add_continuation(Module *module, Text name);

/* Gives the copy of a body its own subprogram, and moves its locations and variables into that. */
void adopt_debug_info(Function *copy, const Global *original, Arena *scratch);
