/* Gives each distinct run of bytes one id, from any thread. Finding and reading take no lock; only adding does.
 *
 * Items never move, and tables that were outgrown stay alive if readers may still be in them. The values of ids
 * depend on scheduling, so no order or output may depend on them. */
#pragma once
#include "support/arena.h"
#include "support/failure.h"

typedef struct InternSlots InternSlots;
typedef enum { BY_HASH, BY_WORD, INTERN_TABLES } InternTable;

typedef struct {
    void **items; /* By id, from 1. */
    InternSlots *slots[INTERN_TABLES];
    uint32_t cache_size; /* Each item starts with this many zeroed bytes that are not part of its key. */
    bool holds_names;    /* Keys are text, in one piece. */

    /* Writers' fields get a cache line of their own, so that adding does not stall readers. */
    _Alignas(64) uint32_t count;
    uint32_t capacity, used_slots[INTERN_TABLES];
    Lock lock;
    Arena arena;
} Interner;

/* An item's key, in two pieces so that a header and an array need not be joined first. Padding must be zero. */
typedef struct {
    const void *head;
    size_t head_size;
    const void *tail;
    size_t tail_size;
} InternKey;

void interner_init(Interner *interner, uint32_t cache_size);
void interner_free(Interner *interner);

uint32_t intern(Interner *interner, InternKey key);
uint32_t interner_find(const Interner *interner, InternKey key); /* 0 if absent. */

/* For a key that is made of other items, where `newest` is always the highest of their ids. An item remembers the first
 * key that has it as its newest part. That part is mostly fresh, so the search costs no hash and no cache miss. */
uint32_t intern_composite(Interner *interner, InternKey key, uint32_t newest);

/* For a key that always comes with this `word`, which no other key has. No item is read, and close words share a cache
 * line. */
uint32_t intern_by_word(Interner *interner, InternKey key, uint32_t word);

/* Replaces each word by its item's id, or by 0. The cache misses of the searches overlap. */
void interner_find_words(const Interner *interner, uint32_t *words, uint32_t count);

/* Many at once. In a large table each search misses the cache, and here those misses overlap. */
enum { INTERN_BATCH = 32 };
void intern_batch(Interner *interner, const InternKey *keys, uint32_t count, uint32_t *ids);

/* A new item that equals no other. */
uint32_t interner_append(Interner *interner, InternKey key);

/* Gives an appended item new contents, while no other thread reads that item. */
void interner_redefine(Interner *interner, uint32_t id, InternKey key);

/* Memory that lives as long as the items do. */
void *interner_alloc(Interner *interner, size_t size);

static inline void *interned(const Interner *interner, uint32_t id)
{
    /* Whatever gave this thread the id has shown it a table that holds the id, and any later table will do as well. So
     * the load needs no ordering, and a plain one lets the compiler keep the table in a register. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
    return interner->items[id];
#else
    return __atomic_load_n(&interner->items, __ATOMIC_ACQUIRE)[id];
#endif
}

/* Stands before each item. */
typedef struct {
    uint32_t size;
    uint32_t first_composite; /* Not in the hash table; see intern_composite. */
} InternHeader;

/* The size of an item's key. A NUL follows it if the interner holds names. */
static inline size_t interned_size(const void *item)
{
    return ((const InternHeader *)item)[-1].size;
}

/* One more than the highest id. */
static inline uint32_t interner_count(const Interner *interner)
{
    return __atomic_load_n(&interner->count, __ATOMIC_ACQUIRE);
}
