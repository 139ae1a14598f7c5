#include "support/failure.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    jmp_buf landing;
    Failure *failure;
    Lock *held;
} Attempt;

/* Both describe this thread's call stack, and are NULL outside an API call. */
static _Thread_local Attempt *current_attempt;
static _Thread_local Lock *last_held;

bool attempt(void (*work)(void *), void *state, Failure *failure)
{
    Attempt *outer = current_attempt;
    Attempt inner;
    inner.failure = failure;
    inner.held = last_held;
    if (_setjmp(inner.landing)) {
        current_attempt = outer;
        return false;
    }
    current_attempt = &inner;
    work(state);
    current_attempt = outer;
    return true;
}

static _Noreturn void leave(FailureKind kind, size_t offset)
{
    current_attempt->failure->kind = kind;
    current_attempt->failure->offset = offset;
    while (last_held != current_attempt->held)
        lock_release(last_held);
    _longjmp(current_attempt->landing, 1);
}

void fail(FailureKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_attempt->failure->message, sizeof current_attempt->failure->message, format, arguments);
    va_end(arguments);
    leave(kind, NO_OFFSET);
}

void fail_at(size_t offset, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_attempt->failure->message, sizeof current_attempt->failure->message, format, arguments);
    va_end(arguments);
    leave(FAILURE_INPUT, offset);
}

void fail_with(const Failure *failure)
{
    *current_attempt->failure = *failure;
    leave(failure->kind, failure->offset);
}

void fail_out_of_memory(void)
{
    fail(FAILURE_MEMORY, "out of memory");
}

void lock_init(Lock *lock)
{
    /* Spinning briefly beats sleeping, since locks are held for an insertion at a time. */
    *lock = (Lock){.mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
}

void lock_acquire(Lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    lock->held_before = last_held;
    last_held = lock;
}

void lock_release(Lock *lock)
{
    assert(last_held == lock);
    last_held = lock->held_before;
    pthread_mutex_unlock(&lock->mutex);
}
