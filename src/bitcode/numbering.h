/* The numbers by which bitcode refers to everything but a function's own values. They follow the order of first use.
 *
 * All constants and metadata go in the module's tables, so that a reader makes each once. */
#pragma once
#include "bitcode/format.h"
#include "ir/call.h"

/* Some ids in order, and by id 1 + its place. */
typedef struct {
    IdVec order, places;
} Listing;

typedef struct {
    Module *module;
    Arena *arena;
    Listing types, attribute_lists, metadata;
    Listing values;                        /* Globals, then constants. By id without CONSTANT_TAG. */
    uint32_t global_count, string_count;   /* They come first among the values, and among the metadata. */
    Listing attachment_kinds, bundle_tags; /* Of strings. */
    Listing sync_scopes;                   /* "singlethread" and the system scope come first. */
    Map labelled_blocks;                   /* From a function's address and a label to the block. */
} Numbering;

/* Takes a zeroed Numbering that has its module and its arena. */
void number_module(Numbering *numbering);

/* Returns whether it is new. */
bool add_to_listing(Arena *arena, Listing *listing, uint32_t id);

/* Its number + 1, or 0 for id 0. */
static inline uint32_t reference_to(const Listing *listing, uint32_t id)
{
    assert(!id || (id < listing->places.count && listing->places.items[id]));
    return listing->places.items[id];
}

static inline uint32_t number_in(const Listing *listing, uint32_t id)
{
    return reference_to(listing, id) - 1;
}

static inline uint32_t constant_number(const Numbering *numbering, Value constant)
{
    return number_in(&numbering->values, constant & ~CONSTANT_TAG);
}

static inline const Global *numbered_global(const Numbering *numbering, uint32_t number)
{
    return as_global(numbering->module, CONSTANT_TAG | numbering->values.order.items[number]);
}

/* What is written in a constant's place, where bitcode has no record for it. */
Value encodable_constant(const Numbering *numbering, Value value);

/* What a debug record's constant value is as metadata. */
MetadataId value_as_metadata(Module *module, Value value);
