/* Legalization rewrites the IR in place, until every operation is one that the target selects.
 *
 * A value of any type is held in a list of parts, each of a legal type: an aggregate in those of its members, a wide
 * integer in words from the lowest, a long vector in pieces. An odd integer or a short vector fills the low end of its
 * part, and the rest of that part is garbage. Operations on illegal types become operations on parts, glued to their
 * neighbours by OP_PART and OP_JOIN, which cost no code. So only what passes a value on whole keeps an illegal type:
 * arguments, calls, returns, phis, landing pads, freeze, extractvalue, insertvalue, and what the target asks to keep.
 *
 *     part whole, index       The index is an i32 constant, and `whole` is never a constant.
 *     join part...            One operand for each part of its type.
 *     umul.high a, b          The upper half of the product, at the operands' type. Also smul.high, and on vectors.
 *     umul.wide a, b          The whole product of two words, twice as wide. Also smul.wide.
 *
 * An fcmp with FLAG_SIGNALING raises the invalid exception for quiet NaNs too. The result of any strict operation is
 * given to `llvm.fake.use`, which keeps it alive and in its place.
 *
 * The only constant expressions left are pointers that split_constant_address takes apart into an offset and a base:
 * a symbol, a block address, null, or an `inttoptr` of a number. None is left inside a vector or an aggregate. */
#pragma once
#include "codegen/backend.h"

enum { FLAG_SIGNALING = FLAG_VOLATILE };

/* ---- Parts ---- */

typedef struct {
    TypeId type;     /* Legal. */
    TypeId original; /* The scalar or vector that it is all or a piece of. */
    uint32_t piece;  /* Which piece. */
    uint64_t offset; /* Of `original` in the whole, in bytes. */
} Part;

typedef struct {
    const Part *items;
    uint32_t count;
} Parts;

/* None for void, tokens and empty aggregates. The list lasts as long as the compilation. */
Parts parts_of_type(Compilation *compilation, TypeId type);

/* The index of the first part of the member that an extractvalue's or insertvalue's indices name. */
uint32_t first_part_of_member(Compilation *compilation, TypeId aggregate, IdSpan indices);

/* One part of a constant, as a constant of the part's type. A lane of i1 is extended with its sign. */
Value constant_part(Compilation *compilation, Value constant, uint32_t index);

/* ---- What a target says ---- */

/* One bit for each type that has a fixed id, and one for all the others. */
typedef uint32_t TypeSet;
#define TYPE_BIT(type) ((TypeSet)1 << ((type) <= PTR_TYPE ? (type) : PTR_TYPE + 1))

static inline bool has_type(TypeSet set, TypeId type)
{
    return set & TYPE_BIT(type);
}

typedef struct Legalizer Legalizer;

/* A lowering builds its code before the instruction, and returns the value that replaces it; LOWERED if there is no
 * value; the instruction itself if that stays, perhaps with new operands; or NO_VALUE, to decline. */
#define LOWERED TRUE_VALUE
typedef Value Lowering(Legalizer *legalizer, Value inst);

typedef struct Legality {
    TypeId word; /* The widest legal integer. */

    /* The legal integers and floats; pointers always are. They are loaded, stored, chosen by `select`, bitcast, and if
     * integers truncated and extended. */
    TypeSet held;

    /* Those of them that have arithmetic, comparisons and conversions. Other integers are computed in the next wider
     * type that does, except that i1 has and, or and xor. Half and bfloat are computed as floats, the rest by calls. */
    TypeSet computed;

    /* An instruction is passed over if its type and those of its operands are all here, and it has no constant
     * expression. Leave out divisions, so that those by constants are seen. Calls, phis and the like need no entry.
     * The result of a comparison does not count. */
    TypeSet plain[OPCODE_COUNT];

    /* Sees every other instruction first, whatever its types, and every call of an intrinsic. If it declines, the
     * shared code expands the intrinsic, or calls the library, or refuses it. An ordinary operation on computed types
     * stays, unless it is a division by a constant, frem, a multiplication from above, or an atomic one. */
    Lowering *lower;

    /* The type of each part of a fixed vector. If that is a vector, there are as many parts as it takes to cover the
     * lanes. NO_TYPE, or no hook, means that each element is held by itself. */
    TypeId (*vector_part)(Compilation *compilation, TypeId vector);

    /* The widest type that a copy or fill of memory moves at once. Without the hook, it is the word. */
    TypeId (*widest_move)(Compilation *compilation);

    /* Bit n: `atomicrmw` operation n is selected for held integers. Others become loops around cmpxchg. */
    uint32_t atomic_operations;

    /* The most bytes that cmpxchg takes. Without the hook, it is the word. */
    uint32_t (*widest_atomic)(Compilation *compilation);

    /* On integers of several words it selects add, sub, their forms with overflow, ordered comparisons, and
     * `select` by one of those. */
    bool has_carry_chains;

    /* Without one, long copies become loops, and what needs a call is refused. */
    bool has_library;
} Legality;

/* The step. */
void legalize(Compilation *compilation);
