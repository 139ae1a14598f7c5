/* Hints for walks of huge modules. Shared constants lie anywhere in memory, and misses that overlap cost a twentieth of
 * those that wait for each other. */
#pragma once
#include "ir/function.h"

enum { PREFETCH_BATCH = 32, FEWEST_TO_PREFETCH = 16 << 10 };

/* At most a few cache lines. */
static inline void prefetch_bytes(const void *start, size_t size)
{
    enum { LINE_BYTES = 64, MOST_BYTES = 4 * LINE_BYTES };
    for (size_t offset = 0; offset < min_unsigned(size, MOST_BYTES) + LINE_BYTES - 1; offset += LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
}

/* The compiler would drop a call that only prefetches. */
static inline void count_as_effect(void)
{
    __asm__ volatile("");
}

/* At most two batches of values, with what they are made of. */
void prefetch_constants(const Module *module, IdSpan values);
void prefetch_constants_and_names(const Module *module, IdSpan values);

/* A batch of globals, with their addresses and initializers. */
void prefetch_global_batch(const Module *module, Global *const *globals);

/* Whether a walk that is at `place` among `count` things should fetch the batch that starts there. */
static inline bool starts_prefetch_batch(uint64_t place, uint64_t count)
{
    return count >= FEWEST_TO_PREFETCH && place % PREFETCH_BATCH == 0 && place + PREFETCH_BATCH <= count;
}

static inline void prefetch_table(const Module *module, IdSpan rows, uint64_t place)
{
    if (starts_prefetch_batch(place, rows.count))
        prefetch_constants(module, (IdSpan){rows.items + place, PREFETCH_BATCH});
}

static inline void prefetch_globals(const Module *module, const GlobalVec *globals, Global *const *entry)
{
    if (starts_prefetch_batch((uint64_t)(entry - globals->items), globals->count))
        prefetch_global_batch(module, entry);
}

/* For a walk that has come to `inst`, in a function that is mostly in order: fetches the operands of a batch that lies
 * a little further on, and returns those. */
IdSpan prefetch_operand_batch(const Function *function, Value inst, Value operands[2 * PREFETCH_BATCH]);

static inline bool starts_operand_batch(const Function *function, Value inst)
{
    enum { FEWEST_VALUES_UNCACHED = 128 << 10 };
    return UNLIKELY(function->value_count >= FEWEST_VALUES_UNCACHED) && inst % (PREFETCH_BATCH / 2) == 0;
}
