/* A linked code object in memory, with what it says of one kernel. */
#pragma once
#include "interpret/gpu/launch.h"
#include "target/gcn/code_object.h"
#include "target/gcn/isa.h"

typedef struct {
    uint64_t start, end;
    bool is_writable, is_code;
} Segment;

typedef struct {
    Text kind;
    uint32_t offset, size, pointee_alignment;
} DeclaredArgument;

typedef struct {
    Text name;
    uint64_t start, size;
} CodeSymbol;

/* Addresses here are offsets in the image. */
typedef struct {
    GcnProcessor processor;
    bool may_replay;   /* XNACK: a page fault repeats a run of memory instructions. */
    bool may_have_ecc; /* Then a load into half a register clears the other half. */
    uint8_t *image;
    uint64_t image_size;
    Vec(Segment) segments;
    Vec(CodeSymbol) symbols;

    KernelDescriptor descriptor;
    uint64_t entry;
    Vec(DeclaredArgument) arguments;
    uint32_t sgpr_count, vgpr_count, agpr_count; /* As in the metadata, where vgpr_count takes in the AGPRs. */
    uint32_t argument_bytes, largest_workgroup, required_size[3];
} LoadedKernel;

/* Relocates the image as if it lay at `base`. */
LoadedKernel load_kernel(Text file, Text name, uint64_t base, Arena *arena);
