/* Legalization of fixed vectors.
 *
 * A vector is legal if it is its own part. No vector of i1 is: where the target has vector registers it becomes a mask,
 * a vector of integers whose lanes are all ones or all zeros, and as wide as those that were compared.
 *
 *     compare.lanes a, b      The mask for a predicate.
 *     blend mask, a, b        Lanes of `a` where the mask is set. All three have lanes of one width.
 *     narrow a, b             The lanes of both, truncated to half their width. It takes the flags of `trunc`.
 *     sign.bits a             An i32 with one bit for each of at most 32 lanes, and zeros above.
 *     machine a, b            The target's instruction that `detail` names, on legal vectors. Only a target makes one.
 *     pieces piece...         A vector in equal pieces of any length, or a vector of i1 as its mask. None is left.
 *
 * A target with vector registers must select, on legal types: those, loads, stores, shuffles, insertions and
 * extractions at constant places, and bitcasts between vectors and to and from held scalars. */
#pragma once
#include "codegen/legalize/legalizer.h"

/* For any instruction or intrinsic that the target has declined, with a fixed vector among its types. Also `freeze`. */
Lowering lower_vector;

/* Call it when all else is legal, and legalize what it builds, until it returns false. It removes `pieces`. */
bool finish_vectors(Legalizer *legalizer);

/* ---- For targets ---- */

/* A Legality.vector_part for registers of that size. Lanes of i1 get the width that LLVM passes them in. */
TypeId vector_part_in(Module *module, TypeId vector, uint32_t register_bits);

/* Does an operation that works lane by lane on so many lanes at a time. With 1, any call is taken too. */
Value split_lanewise(Legalizer *legalizer, Value inst, uint32_t lanes);

/* The mask for a vector of i1, with lanes of `width` bits. */
Value mask_of(Legalizer *legalizer, Value booleans, uint32_t width);
