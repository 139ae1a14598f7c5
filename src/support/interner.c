#include "support/interner.h"
#include "support/hash.h"
#include "support/thread_pool.h"

struct InternSlots {
    uint64_t mask, step;
    uint64_t entries[]; /* 32 bits of hash above the id; 0 when free. */
};

enum { FIRST_CAPACITY = 64, LARGEST_TO_QUADRUPLE = 64 << 10, FEWEST_SLOTS_UNCACHED = 64 << 10, MOST_ITEMS = 1 << 30 };

void interner_init(Interner *interner, uint32_t cache_size)
{
    *interner = (Interner){.cache_size = cache_size, .count = 1};
    lock_init(&interner->lock);
}

void interner_free(Interner *interner)
{
    arena_free(&interner->arena);
}

/* Front ends number their names in order. Those go to slots in order, and a walk of the text is a walk of the table. */
static uint32_t hash_name(const char *name, size_t length)
{
    enum { LONGEST_RUN = 1000 };
    uint32_t number = 0;
    for (uint32_t unit = 1; unit < LONGEST_RUN && length > 1 && is_digit(name[length - 1]); unit *= 10)
        number += unit * (uint32_t)(name[--length] - '0');
    return (uint32_t)hash_bytes(name, length, 0) + number;
}

/* One to one, and runs of words stay runs. */
static uint32_t hash_word(uint32_t word)
{
    enum { RUN_BITS = 10, HIGH_BITS = 32 - RUN_BITS };
    uint32_t high = (word >> RUN_BITS) * 0x9e3779b9 & low_bits(HIGH_BITS);
    high ^= high >> HIGH_BITS / 2;
    return high << RUN_BITS | ((word + high) & low_bits(RUN_BITS));
}

static uint32_t hash_key(const Interner *interner, InternKey key)
{
    if (interner->holds_names)
        return hash_name(key.head, key.head_size);
    uint64_t hash = key.head_size ? hash_bytes(key.head, key.head_size, 0) : 0;
    return (uint32_t)(key.tail_size ? hash_mix(hash, hash_bytes(key.tail, key.tail_size, 0)) : hash);
}

static bool item_matches(const Interner *interner, uint32_t id, InternKey key)
{
    const char *item = interned(interner, id), *stored = item + interner->cache_size;
    return interned_size(item) == key.head_size + key.tail_size &&
           (key.head_size == 0 || memcmp(stored, key.head, key.head_size) == 0) &&
           (key.tail_size == 0 || memcmp(stored + key.head_size, key.tail, key.tail_size) == 0);
}

static inline uint32_t find_hashed(const Interner *interner, InternTable table, InternKey key, uint32_t hash)
{
    const InternSlots *slots = __atomic_load_n(&interner->slots[table], __ATOMIC_ACQUIRE);
    if (!slots)
        return 0;
    for (uint64_t index = hash;; index += slots->step) {
        uint64_t entry = __atomic_load_n(&slots->entries[index & slots->mask], __ATOMIC_ACQUIRE);
        if (entry == 0 || (entry >> 32 == hash && (table == BY_WORD || item_matches(interner, (uint32_t)entry, key))))
            return (uint32_t)entry;
    }
}

static void place(InternSlots *slots, uint64_t entry)
{
    uint64_t index = entry >> 32;
    while (slots->entries[index & slots->mask])
        index += slots->step;
    __atomic_store_n(&slots->entries[index & slots->mask], entry, __ATOMIC_RELEASE);
}

static void abandon_table(const void *table, size_t size)
{
    if (is_working_alone())
        discard_pages((void *)table, size);
}

static void grow_slots(Interner *interner, InternTable table)
{
    const InternSlots *old = interner->slots[table];
    uint64_t capacity = old ? (old->mask < LARGEST_TO_QUADRUPLE ? 4 : 2) * (old->mask + 1) : FIRST_CAPACITY;
    InternSlots *grown = arena_zeroed(&interner->arena, sizeof *grown + capacity * sizeof(uint64_t), 1);
    grown->mask = capacity - 1;
    /* Where runs fill neighbouring slots, a search leaps away, by the golden section of the table. */
    grown->step = interner->holds_names || table == BY_WORD ? grown->mask * 0x9e3779b9 >> 32 | 1 : 1;
    for (uint64_t i = 0; old && i <= old->mask; i++)
        if (old->entries[i])
            place(grown, old->entries[i]);
    __atomic_store_n(&interner->slots[table], grown, __ATOMIC_RELEASE);
    abandon_table(old, old ? old->mask * sizeof(uint64_t) : 0);
}

static void grow_items(Interner *interner)
{
    if (interner->capacity >= MOST_ITEMS)
        fail_out_of_memory();
    uint32_t capacity = interner->capacity ? 4 * interner->capacity : FIRST_CAPACITY;
    void **grown = arena_array(&interner->arena, capacity, sizeof(void *));
    grown[0] = NULL;
    copy_bytes(grown, interner->items, interner->capacity * sizeof(void *));
    abandon_table(interner->items, interner->capacity * sizeof(void *));
    interner->capacity = capacity;
    __atomic_store_n(&interner->items, grown, __ATOMIC_RELEASE);
}

static void *store_item(Interner *interner, InternKey key)
{
    size_t size = key.head_size + key.tail_size;
    if (size > UINT32_MAX)
        fail(FAILURE_INPUT, "a constant or a string must be smaller than 4 GiB");
    InternHeader *header =
        arena_alloc(&interner->arena, sizeof *header + interner->cache_size + size + interner->holds_names);
    *header = (InternHeader){.size = (uint32_t)size};
    char *item = memset(header + 1, 0, interner->cache_size), *stored = item + interner->cache_size;
    copy_bytes(stored, key.head, key.head_size);
    copy_bytes(stored + key.head_size, key.tail, key.tail_size);
    if (interner->holds_names)
        stored[size] = '\0';
    return item;
}

static uint32_t append_locked(Interner *interner, InternKey key)
{
    uint32_t id = interner->count;
    if (id >= interner->capacity)
        grow_items(interner);
    interner->items[id] = store_item(interner, key);
    __atomic_store_n(&interner->count, id + 1, __ATOMIC_RELEASE);
    return id;
}

uint32_t interner_find(const Interner *interner, InternKey key)
{
    return find_hashed(interner, BY_HASH, key, hash_key(interner, key));
}

static uint32_t intern_locked(Interner *interner, InternTable table, InternKey key, uint32_t hash)
{
    uint32_t id = find_hashed(interner, table, key, hash);
    if (id)
        return id;
    if (!interner->slots[table] || 3 * (uint64_t)interner->used_slots[table] > 2 * interner->slots[table]->mask)
        grow_slots(interner, table);
    id = append_locked(interner, key);
    place(interner->slots[table], (uint64_t)hash << 32 | id);
    interner->used_slots[table]++;
    return id;
}

static inline uint32_t intern_hashed(Interner *interner, InternTable table, InternKey key, uint32_t hash)
{
    uint32_t id = find_hashed(interner, table, key, hash);
    if (id)
        return id;
    lock_acquire(&interner->lock);
    id = intern_locked(interner, table, key, hash);
    lock_release(&interner->lock);
    return id;
}

uint32_t intern(Interner *interner, InternKey key)
{
    return intern_hashed(interner, BY_HASH, key, hash_key(interner, key));
}

uint32_t intern_by_word(Interner *interner, InternKey key, uint32_t word)
{
    return intern_hashed(interner, BY_WORD, key, hash_word(word));
}

void interner_find_words(const Interner *interner, uint32_t *words, uint32_t count)
{
    const InternSlots *slots = __atomic_load_n(&interner->slots[BY_WORD], __ATOMIC_ACQUIRE);
    for (uint32_t i = 0; slots && i < count; i++) {
        __builtin_prefetch(&slots->entries[hash_word(words[i]) & slots->mask]);
        __builtin_prefetch(&slots->entries[(hash_word(words[i]) + slots->step) & slots->mask]);
    }
    for (uint32_t i = 0; i < count; i++)
        words[i] = find_hashed(interner, BY_WORD, (InternKey){0}, hash_word(words[i]));
}

uint32_t intern_composite(Interner *interner, InternKey key, uint32_t newest)
{
    uint32_t *first = &((InternHeader *)interned(interner, newest))[-1].first_composite;
    uint32_t id = __atomic_load_n(first, __ATOMIC_ACQUIRE);
    if (!id) {
        lock_acquire(&interner->lock);
        if (!*first)
            __atomic_store_n(first, append_locked(interner, key), __ATOMIC_RELEASE);
        id = *first;
        lock_release(&interner->lock);
    }
    return item_matches(interner, id, key) ? id : intern(interner, key);
}

/* The item that a search is likely to compare with first, or 0. */
static uint32_t likely_match(const InternSlots *slots, uint32_t hash)
{
    uint64_t index = hash, entry;
    while ((entry = __atomic_load_n(&slots->entries[index & slots->mask], __ATOMIC_ACQUIRE)) && entry >> 32 != hash)
        index += slots->step;
    return (uint32_t)entry;
}

static void prefetch_item(const char *item, InternKey key)
{
    __builtin_prefetch(item - sizeof(InternHeader));
    __builtin_prefetch(item + key.head_size + key.tail_size);
}

void intern_batch(Interner *interner, const InternKey *keys, uint32_t count, uint32_t *ids)
{
    assert(count <= INTERN_BATCH);
    uint32_t hashes[INTERN_BATCH];
    const InternSlots *slots = __atomic_load_n(&interner->slots[BY_HASH], __ATOMIC_ACQUIRE);
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = hash_key(interner, keys[i]);
        if (slots)
            __builtin_prefetch(&slots->entries[hashes[i] & slots->mask], 1);
    }
    if (slots && slots->mask >= FEWEST_SLOTS_UNCACHED) {
        for (uint32_t i = 0; i < count; i++)
            ids[i] = likely_match(slots, hashes[i]);
        for (uint32_t i = 0; i < count; i++)
            if (ids[i])
                prefetch_item(interned(interner, ids[i]), keys[i]);
    }
    lock_acquire(&interner->lock);
    for (uint32_t i = 0; i < count; i++)
        ids[i] = intern_locked(interner, BY_HASH, keys[i], hashes[i]);
    lock_release(&interner->lock);
}

uint32_t interner_append(Interner *interner, InternKey key)
{
    lock_acquire(&interner->lock);
    uint32_t id = append_locked(interner, key);
    lock_release(&interner->lock);
    return id;
}

void interner_redefine(Interner *interner, uint32_t id, InternKey key)
{
    lock_acquire(&interner->lock);
    interner->items[id] = store_item(interner, key);
    lock_release(&interner->lock);
}

void *interner_alloc(Interner *interner, size_t size)
{
    lock_acquire(&interner->lock);
    void *memory = arena_alloc(&interner->arena, size);
    lock_release(&interner->lock);
    return memory;
}
