/* Safepoints: calls at which a runtime may read, and a collector may move, values that the frame holds. The section
 * .llvm_stackmaps says where those are, in version 3 of LLVM's format. */
#pragma once
#include "codegen/object/compiled.h"

/* A constant, or a value that is stored in the function's area for them. */
typedef struct {
    bool is_constant;
    uint16_t size;
    int32_t number; /* The constant, or the offset in the area. */
    Value value;
} MappedValue;

typedef struct {
    uint64_t id;
    uint32_t patch_size; /* If nonzero, so many bytes of nops take the call's place. */
    Vec(MappedValue) values;
    bool is_patchpoint;      /* It has exactly `patch_size` bytes, which start with a call of its target, if any. */
    Value target;            /* A symbol, */
    uint64_t target_address; /* or a number. */
} Safepoint;

/* One copy of a safepoint's call in the code. */
typedef struct {
    const Safepoint *safepoint;
    Label place; /* The start of a patchpoint, or the end of another call. */
} MappedCall;

typedef struct StackMaps {
    Value area;
    uint32_t area_size;
    Vec(Safepoint) safepoints;
    Map numbers; /* By call: its place in `safepoints`, plus 1. */
    Vec(MappedCall) calls;
} StackMaps;

/* Turns a statepoint, a patchpoint, llvm.experimental.stackmap or .deoptimize, or a call with a "deopt" bundle into
 * stores and a plain call, and returns that call. Any other is returned as it is. */
Value expand_safepoint(Compilation *compilation, Value call);

/* 0 if the call is no safepoint. */
uint32_t safepoint_number(const Compilation *compilation, Value call);

/* Once the function is emitted. */
void record_stack_maps(Compilation *compilation);

struct Object;
void add_stack_maps(struct Object *object);
