/* Copies blocks within a function or from another. Inlining, unrolling, unswitching and threading share it. */
#pragma once
#include "ir/builder.h"

typedef struct Cloner {
    Function *to;
    const Function *from;
    Arena *scratch;
    const char *suffix; /* For the names of copies: ".i", ".us". */

    /* Optional. With a hook, copies are simplified as they are made, as by a Builder. */
    Value (*simplify)(void *state, Value inst);
    void *simplify_state;

    /* Optional. Gives the debug location for a copy, or for a copied record. */
    MetadataId (*map_location)(void *state, MetadataId location);
    void *location_state;

    /* The rest starts zeroed. */
    IdVec values, blocks; /* From original to copy, or 0. */
    IdVec mapped_values, mapped_blocks;
    IdVec operands, targets;
    Map scopes; /* From alias scopes, their domains and lists of them, to what copies use instead. */
    bool renews_scopes;
} Cloner;

/* Forgets the mapping, in time proportional to its size, so that one cloner serves many small regions. */
void cloner_reset(Cloner *cloner);

/* An instruction that is mapped beforehand is not copied. That is how a header's phis get their values. */
void map_value(Cloner *cloner, Value original, Value copy);
void map_block(Cloner *cloner, BlockId original, BlockId copy);

/* What is not mapped stands for itself. */
static inline Value cloned_value(const Cloner *cloner, Value value)
{
    return value < cloner->values.count && cloner->values.items[value] ? cloner->values.items[value] : value;
}

static inline BlockId cloned_block(const Cloner *cloner, BlockId block)
{
    return block < cloner->blocks.count && cloner->blocks.items[block] ? cloner->blocks.items[block] : block;
}

/* Copies one instruction with its name, metadata and records, through the mapping, and maps it. Returns the copy, or
 * what it simplified to. `before` may be NO_VALUE for the end of the block. */
Value clone_inst(Cloner *cloner, Value original, BlockId block, Value before);

/* The parts of clone_blocks, for a client that decides as it goes which edges to keep. All but the last map the copy.
 */
BlockId clone_empty_block(Cloner *cloner, BlockId original, BlockId after);
Value clone_empty_phi(Cloner *cloner, Value original, BlockId block);
void clone_records(Cloner *cloner, Value original, Value before);

/* Copies blocks, listed with definitions before their uses outside phis (reverse post-order will do), and places them
 * after `after`. Returns the last copy. Alias scopes that the region declares are renewed.
 *
 * Edges and phi entries that cross the region's border are copied as they are. The caller fixes those, and gives the
 * phis of blocks outside their new entries. */
BlockId clone_blocks(Cloner *cloner, IdSpan blocks, BlockId after);

/* Gives the phis of `target` an entry for an edge from `copy`: the copy of what they take from `original`. */
void clone_phi_edge(const Cloner *cloner, BlockId target, BlockId original, BlockId copy);

/* Gives copies new alias scopes in the domains that these blocks declare, or from another function in all that they
 * name. clone_blocks does this itself. */
void renew_declared_scopes(Cloner *cloner, IdSpan blocks);
