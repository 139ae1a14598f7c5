/* Tells gdb and perf of code that no file holds. */
#include "api/jit/jit.h"
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { DEBUGGER_ADDS = 1, DEBUGGER_REMOVES };

/* A debugger finds these two by name, and keeps a breakpoint on the function. They are weak so that a process with
 * another JIT still links. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
struct {
    uint32_t version, action;
    DebuggerEntry *relevant, *first;
} __jit_debug_descriptor __attribute__((weak, used)) = {.version = 1};

__attribute__((weak, used, noinline)) void __jit_debug_register_code(void)
{
    __asm__ volatile("" ::: "memory");
}
/* NOLINTEND(bugprone-reserved-identifier) */

static pthread_mutex_t debugger_lock = PTHREAD_MUTEX_INITIALIZER;

static void tell_debugger(uint32_t action, DebuggerEntry *entry)
{
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_register_code();
}

void announce_code(hone_code *code)
{
    DebuggerEntry *entry = &code->debugger_entry;
    pthread_mutex_lock(&debugger_lock);
    *entry = (DebuggerEntry){__jit_debug_descriptor.first, NULL, code->object, code->object_size};
    if (entry->next)
        entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    tell_debugger(DEBUGGER_ADDS, entry);
    pthread_mutex_unlock(&debugger_lock);
}

void withdraw_code(hone_code *code)
{
    DebuggerEntry *entry = &code->debugger_entry;
    pthread_mutex_lock(&debugger_lock);
    *(entry->previous ? &entry->previous->next : &__jit_debug_descriptor.first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    tell_debugger(DEBUGGER_REMOVES, entry);
    pthread_mutex_unlock(&debugger_lock);
}

void put_perf_line(Buffer *lines, uint64_t address, uint64_t size, const char *name)
{
    put_format(lines, "%lx %lx %.*s\n", address, size, (int)strcspn(name, "\n"), name);
}

void append_to_perf_map(Text lines)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool is_written = file >= 0 && write(file, lines.bytes, lines.length) == (ssize_t)lines.length;
    if (file >= 0)
        close(file);
    if (!is_written)
        fail(FAILURE_OUTPUT, "cannot write %s", path);
}
