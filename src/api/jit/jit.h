/* The JIT is a small dynamic linker for the objects that the back end writes. */
#pragma once
#include "api/context.h"
#include <elf.h>

/* What __tls_get_addr is given. */
typedef struct {
    hone_code *code; /* NULL for a variable of the host's. */
    union {
        uint64_t offset;
        const char *name;
    };
} ThreadSlot;

typedef struct Export {
    struct Export *next; /* In its bucket. */
    const char *name;
    uint64_t hash;
    hone_code *code;
    uint64_t address; /* For a thread-local variable, its offset. */
    bool is_thread_local;
} Export;

struct hone_jit {
    hone_context *context;
    hone_jit_options options;
    hone_code *newest;
    Export **buckets;
    size_t bucket_count, export_count;
};

/* As gdb lays it out. */
typedef struct DebuggerEntry {
    struct DebuggerEntry *next, *previous;
    const char *object;
    uint64_t size;
} DebuggerEntry;

typedef struct {
    void (**items)(void);
    size_t count;
} Routines;

struct hone_code {
    hone_jit *jit;
    hone_code *older, *newer;
    char *object; /* A copy, with the addresses of its sections filled in. */
    size_t object_size;
    char *memory;
    size_t memory_size;

    Export *exports;
    size_t export_count;
    Routines constructors, destructors;
    void *frames; /* .eh_frame, if it has one. */
    DebuggerEntry debugger_entry;

    /* What each thread's own block starts as. */
    const char *thread_image;
    size_t thread_size, thread_alignment;
    pthread_key_t thread_key;
    bool has_thread_key, is_running;
};

/* Maps and links `code->object`, and runs the resolvers of its ifuncs. Fails with FAILURE_INPUT. Its exports are
 * listed, but not yet in the JIT's table. */
void load_code(hone_code *code, Arena *scratch);

const Export *find_export(const hone_jit *jit, const char *name);
void *find_in_host(const hone_jit *jit, const char *name);
void *thread_address(const ThreadSlot *slot);

/* ---- For debuggers and profilers ---- */

void announce_code(hone_code *code);
void withdraw_code(hone_code *code);
void put_perf_line(Buffer *lines, uint64_t address, uint64_t size, const char *name);
void append_to_perf_map(Text lines);
