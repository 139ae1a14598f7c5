/* Taking loads and stores apart. */
#pragma once
#include "ir/builder.h"

enum { MAX_SPLIT_MEMBERS = 64 };

/* A struct or array with no more members than that, at all depths together. */
bool is_small_aggregate(const Module *module, TypeId type, uint64_t most_members);

/* Builds a load or store for each scalar in the access, of up to MAX_SPLIT_MEMBERS members, and returns the whole
 * value. The access itself stays. */
Value build_member_accesses(Builder *builder, Value access);

/* What still holds of an access for each of its pieces. */
void inherit_piece_facts(Function *function, Value piece, Value whole);
