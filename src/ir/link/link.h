/* Joins modules into one, as a static linker joins objects. */
#pragma once
#include "ir/module.h"
#include "support/buffer.h"

typedef struct {
    bool only_needed; /* Of modules after the first, take only what is referred to. */
    bool internalize; /* Give internal linkage to what comes from modules after the first. */
    Sink warnings;
} LinkOptions;

/* Fills an empty module from verified ones, which stay as they are. Fails if they conflict. */
void link_modules(Module *linked, Module *const *modules, uint32_t count, LinkOptions options, Arena *scratch);
