/* Where whole files go, since the library opens none itself. Without a `write` they are dropped. */
#pragma once
#include "support/base.h"

typedef struct {
    bool (*write)(void *state, const char *name, const char *bytes, size_t size);
    void *state;
} FileSink;
