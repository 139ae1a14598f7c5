/* Forwards what stores and loads know to the loads that they dominate. The sweep drives it, in dominator order. */
#pragma once
#include "opt/pass.h"

typedef struct Forwarder Forwarder;

typedef enum {
    FORWARD_VALUES,       /* Makes no new instruction. */
    FORWARD_STORED_BYTES, /* Also reads a stored value at another type. */
    FORWARD_ALL,          /* Also parts of wider accesses, and fresh objects. */
} ForwardingLevel;

Forwarder *start_forwarding(Pass *pass, Builder *builder, ForwardingLevel level);
void forward_into_block(Forwarder *forwarder, BlockId block);

typedef struct {
    Value replacement; /* For the instruction. It may have been made at the builder's place. */
    Value needless;    /* The instruction, or an earlier store, which the caller is to erase. */
} Forwarding;

/* For each instruction that touches memory or may unwind, once it is simplified; even if that erased it. `access` is
 * what it did to memory before that. */
Forwarding forward_through(Forwarder *forwarder, Value inst, Access access);

/* After the walk: removes the objects that nothing reads any more, and copies of constants. */
bool remove_needless_objects(Forwarder *forwarder);
