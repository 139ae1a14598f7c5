/* The JIT's table of symbols, and the life of its code. */
#include "api/jit/jit.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* libgcc's and libc's. */
void __register_frame(void *frames);   /* NOLINT(bugprone-reserved-identifier) */
void __deregister_frame(void *frames); /* NOLINT(bugprone-reserved-identifier) */
void __cxa_finalize(void *owner);      /* NOLINT(bugprone-reserved-identifier) */

enum { FIRST_BUCKET_COUNT = 64 };

/* ---- Symbols ---- */

static uint64_t hash_name(const char *name)
{
    return hash_bytes(name, strlen(name), 0);
}

const Export *find_export(const hone_jit *jit, const char *name)
{
    uint64_t hash = hash_name(name);
    const Export *export = jit->bucket_count ? jit->buckets[hash % jit->bucket_count] : NULL;
    while (export && (export->hash != hash || strcmp(export->name, name) != 0))
        export = export->next;
    return export;
}

void *find_in_host(const hone_jit *jit, const char *name)
{
    void *address = jit->options.resolve ? jit->options.resolve(jit->options.state, name) : NULL;
    return address ?: dlsym(RTLD_DEFAULT, name);
}

static void list_exports(hone_code *code)
{
    hone_jit *jit = code->jit;
    for (Export *export = code->exports; export < code->exports + code->export_count; export++) {
        export->hash = hash_name(export->name);
        export->next = jit->buckets[export->hash % jit->bucket_count];
        jit->buckets[export->hash % jit->bucket_count] = export;
    }
}

static void make_room_for(hone_jit *jit, size_t count)
{
    if (jit->export_count + count < jit->bucket_count)
        return;
    size_t bucket_count = 2 * (jit->export_count + count) + FIRST_BUCKET_COUNT;
    jit->buckets =
        memset(heap_resize(jit->buckets, bucket_count, sizeof(Export *)), 0, bucket_count * sizeof(Export *));
    jit->bucket_count = bucket_count;
    for (hone_code *code = jit->newest; code; code = code->older)
        list_exports(code);
}

static void unlist_exports(hone_code *code)
{
    hone_jit *jit = code->jit;
    for (Export *export = code->exports; export < code->exports + code->export_count; export++) {
        Export **link = &jit->buckets[export->hash % jit->bucket_count];
        while (*link != export)
            link = &(*link)->next;
        *link = export->next;
    }
    jit->export_count -= code->export_count;
}

/* It has no way to report a lack of memory, and nor has the system's own. */
void *thread_address(const ThreadSlot *slot)
{
    hone_code *code = slot->code;
    if (!code)
        return dlsym(RTLD_DEFAULT, slot->name);
    char *block = pthread_getspecific(code->thread_key);
    if (!block &&
        (block = aligned_alloc(code->thread_alignment, align_up(code->thread_size + 1, code->thread_alignment)))) {
        memcpy(block, code->thread_image, code->thread_size);
        pthread_setspecific(code->thread_key, block);
    }
    return block ? block + slot->offset : NULL;
}

void *hone_jit_lookup(hone_jit *jit, const char *name)
{
    const Export *export = find_export(jit, name);
    if (export && export->is_thread_local)
        return thread_address(&(ThreadSlot){export->code, .offset = export->address});
    return export ? (void *)export->address : NULL;
}

/* ---- Code ---- */

static void start_code(hone_code *code)
{
    hone_jit *jit = code->jit;
    list_exports(code);
    jit->export_count += code->export_count;
    code->older = jit->newest;
    if (jit->newest)
        jit->newest->newer = code;
    jit->newest = code;
    code->is_running = true;
    if (code->frames)
        __register_frame(code->frames);
    announce_code(code);
    for (size_t i = 0; i < code->constructors.count; i++)
        ((void (*)(int, char **, char **))code->constructors.items[i])(0, (char *[]){NULL}, environ);
}

static void run_destructors(hone_code *code)
{
    __cxa_finalize(code->memory);
    while (code->destructors.count > 0)
        code->destructors.items[--code->destructors.count]();
}

void hone_jit_run_destructors(hone_jit *jit)
{
    for (hone_code *code = jit->newest; code; code = code->older)
        run_destructors(code);
}

static void stop_code(hone_code *code)
{
    run_destructors(code);
    withdraw_code(code);
    if (code->frames)
        __deregister_frame(code->frames);
    unlist_exports(code);
    *(code->newer ? &code->newer->older : &code->jit->newest) = code->older;
    if (code->older)
        code->older->newer = code->newer;
}

void hone_code_free(hone_code *code)
{
    if (!code)
        return;
    if (code->is_running)
        stop_code(code);
    if (code->has_thread_key) {
        free(pthread_getspecific(code->thread_key));
        pthread_key_delete(code->thread_key);
    }
    if (code->memory)
        munmap(code->memory, code->memory_size);
    free(code->exports);
    free(code->object);
    free(code);
}

typedef struct {
    hone_jit *jit;
    Text bytes;
    hone_code *code;
} Adding;

static void add_object(void *state)
{
    Adding *request = state;
    hone_code *code = request->code = heap_resize(NULL, 1, sizeof *code);
    *code = (hone_code){.jit = request->jit, .object_size = request->bytes.length};
    code->object = heap_resize(NULL, code->object_size, 1);
    copy_bytes(code->object, request->bytes.bytes, code->object_size);
    load_code(code, &request->jit->context->scratch);
    make_room_for(request->jit, code->export_count);
}

hone_status hone_jit_add_object(hone_jit *jit, const char *name, const void *bytes, size_t size, hone_code **code)
{
    Adding request = {jit, {bytes, size}, NULL};
    hone_status status = guarded(jit->context, &(Source){.name = text_from(name)}, add_object, &request);
    if (status == HONE_OK)
        start_code(request.code);
    else
        hone_code_free(request.code);
    if (code)
        *code = status == HONE_OK ? request.code : NULL;
    return status;
}

/* ---- The JIT itself ---- */

static void allocate_jit(void *state)
{
    *(hone_jit **)state = heap_resize(NULL, 1, sizeof(hone_jit));
}

hone_status hone_jit_new(hone_context *context, const hone_jit_options *options, hone_jit **jit)
{
    *jit = NULL;
    hone_status status = guarded(context, NULL, allocate_jit, (void *)jit);
    if (*jit)
        **jit = (hone_jit){context, .options = options ? *options : (hone_jit_options){0}};
    return status;
}

void hone_jit_free(hone_jit *jit)
{
    if (!jit)
        return;
    while (jit->newest)
        hone_code_free(jit->newest);
    free((void *)jit->buckets);
    free(jit);
}
