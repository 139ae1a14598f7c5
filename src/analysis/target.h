/* All that the optimizer knows of a machine. src/target fills one table in for each. */
#pragma once
#include "ir/function.h"

typedef struct Target {
    const char *name;
    bool has_divergent_branches; /* Lanes of one thread may branch differently, as on a GPU. */
    bool has_lookup_tables;      /* A load from constant data is cheaper than a switch. */
    bool has_c_library;          /* Functions with libc's names do what libc's do, unless `nobuiltin` says no. */

    /* How many instructions a loop can have and still be replayed without decoding. Small loops are unrolled to fill
     * it. */
    uint32_t loop_buffer_size;

    /* The width of the function's vector registers in bits, by its "target-features"; 0 if it has none. */
    uint32_t (*vector_bits)(const Function *function);

    /* Whether one load or store can address base + scale * index + offset. A scale of 0 means no index. */
    bool (*is_legal_address)(int64_t scale, int64_t offset);
} Target;
