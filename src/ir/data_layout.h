/* A parsed `target datalayout` string. */
#pragma once
#include "ir/ids.h"

typedef struct {
    uint32_t bits;
    Alignment abi, preferred;
} ScalarLayout;

typedef struct {
    uint32_t address_space;
    uint32_t bits, index_bits;
    Alignment abi, preferred;
    bool is_non_integral; /* Its bits may not stand for it: no new ptrtoint or inttoptr. */
} PointerLayout;

typedef Vec(ScalarLayout) ScalarLayouts;

typedef struct {
    bool is_big_endian;
    Alignment stack_alignment, aggregate_abi, aggregate_preferred;
    Alignment function_pointer_alignment;
    uint32_t program_address_space, alloca_address_space, global_address_space;
    ScalarLayouts integers, floats, vectors; /* Sorted by width. */
    Vec(PointerLayout) pointers;             /* Address space 0 is first. */
    IdVec native_widths;
} DataLayout;

/* Returns what is wrong with the string, or NULL. */
const char *parse_data_layout(DataLayout *layout, Arena *arena, Text text);

static inline const PointerLayout *pointer_layout(const DataLayout *layout, uint32_t address_space)
{
    for (uint32_t i = 1; address_space != 0 && i < layout->pointers.count; i++)
        if (layout->pointers.items[i].address_space == address_space)
            return &layout->pointers.items[i];
    return &layout->pointers.items[0];
}

static inline bool is_native_width(const DataLayout *layout, uint32_t width)
{
    return span_contains(SPAN_OF(&layout->native_widths), width);
}
