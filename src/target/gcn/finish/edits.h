/* What the last steps share: they list the items to add, and then add them all in one pass. */
#pragma once
#include "target/gcn/program.h"

typedef struct {
    uint32_t before; /* The index of an item, or the count of them. */
    GcnItem item;
} Insertion;

typedef Vec(Insertion) Insertions;

/* They must be in order. */
void insert_items(GcnProgram *program, const Insertions *insertions, Arena *arena);

/* By label, the index of its item. */
uint32_t *find_labels(const GcnProgram *program, Arena *arena);

/* By item and for the end, the words of code before it. */
uint32_t *find_word_offsets(const GcnProgram *program, Arena *arena);

/* Whether the next item is reached only by a branch. */
static inline bool ends_flow(GcnOpcode opcode)
{
    return opcode == GCN_S_BRANCH || opcode == GCN_S_ENDPGM || opcode == GCN_S_SETPC_B64;
}
