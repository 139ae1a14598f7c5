/* Failure leaves by longjmp to the nearest `attempt` on this thread. Nothing leaks on the way, because all memory
 * belongs to an arena or a module. So allocation never returns NULL, and readers need no error plumbing. */
#pragma once
#include "support/base.h"
#include <pthread.h>

typedef enum {
    FAILURE_INPUT = 1, /* The module is malformed, invalid or past a limit. */
    FAILURE_USAGE,     /* An unknown pass, a bad option. */
    FAILURE_MEMORY,
    FAILURE_OUTPUT,
    FAILURE_REFUTED,   /* Validation found a transform that changed behaviour. */
    FAILURE_UNDEFINED, /* An interpreted program has undefined behaviour. */
    FAILURE_INTERNAL,  /* A pass left invalid IR. */
} FailureKind;

#define NO_OFFSET SIZE_MAX

typedef struct {
    FailureKind kind;
    size_t offset; /* Into the source text, or NO_OFFSET. */
    char message[4096];
} Failure;

/* Calls `work(state)`. Returns false, with `failure` filled in, if it failed. */
bool attempt(void (*work)(void *), void *state, Failure *failure);

_Noreturn void fail(FailureKind kind, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void fail_at(size_t offset, const char *format, ...) PRINTF_LIKE(2, 3); /* FAILURE_INPUT, located. */
_Noreturn void fail_with(const Failure *failure);
_Noreturn void fail_out_of_memory(void);

/* A mutex that failure releases. Locks are released in the reverse order of taking. */
typedef struct Lock {
    pthread_mutex_t mutex;
    struct Lock *held_before;
} Lock;

void lock_init(Lock *lock);
void lock_acquire(Lock *lock);
void lock_release(Lock *lock);
