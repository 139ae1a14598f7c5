/* The vocabulary of instructions.def: how an opcode's bytes are written, and where its operands go in them. */
#pragma once
#include "target/x86/instruction.h"

/* A code is an opcode byte joined with these. Prefixes and maps are numbered as VEX numbers them. */
enum {
    P66 = 1 << 8,
    PF3 = 2 << 8,
    PF2 = 3 << 8,
    M0F = 1 << 10,
    M38 = 2 << 10,
    M3A = 3 << 10,
    W1 = 1 << 12,      /* REX.W or VEX.W, whatever the size. */
    UNSIZED = 1 << 13, /* The size adds no prefix. */
    HAS_TAIL = 1 << 14,
};

#define DIGIT(digit) ((digit) << 16)         /* In the reg field. */
#define TAIL(byte) (HAS_TAIL | (byte) << 16) /* A fixed byte after the opcode. */

/* One letter for each operand, in Intel's order: G is a general register of the instruction's size; B, W and D one of
 * 8, 16 and 32 bits; X a vector register of the size; H always an xmm. The operand after `_` is the r/m. */
typedef enum {
    SHAPE_PSEUDO,
    SHAPE_PLAIN, /* No named operands. */
    SHAPE_SIZED, /* None, but the size counts. */
    SHAPE_IN_OPCODE,
    SHAPE_M, /* Only an address. */
    SHAPE__G,
    SHAPE__B,
    SHAPE_G_G,
    SHAPE_G_B,
    SHAPE_G_W,
    SHAPE_G_D,
    SHAPE_D_G,
    SHAPE__GG,
    SHAPE_GG_G,
    SHAPE_G_GG,
    SHAPE_V_G, /* The destination is in VEX.vvvv. */

    /* G_G with `code`, or as _GG. With an immediate, _G with `other_code`. */
    SHAPE_ARITHMETIC,
    SHAPE_MOVE,
    SHAPE_TEST,
    SHAPE_BIT_TEST,
    SHAPE_SHIFT,        /* _G by CL, or by an immediate. */
    SHAPE_DOUBLE_SHIFT, /* _GG, likewise. */
    SHAPE_MULTIPLY,     /* G_G, with or without an immediate. */
    SHAPE_PUSH,
    SHAPE_POP,
    SHAPE_BRANCH, /* To a reference, or _G with `other_code`. */

    SHAPE_X_X, /* With FORM_STORE, `other_code` and the reverse. */
    SHAPE_X_H,
    SHAPE_H_X,
    SHAPE__HX,
    SHAPE_XX_X, /* With FORM_STORE, `other_code`, and memory first. */
    SHAPE_XX_H,
    SHAPE_XX_XX,        /* The last is XMM0 without AVX. */
    SHAPE_VECTOR_SHIFT, /* XX_H; with an immediate, as the next with `other_code`. */
    SHAPE_V_X,
    SHAPE_GATHER, /* Destination, address with a vector index, mask. `other_code` tells which of them are xmm. */
    SHAPE_X_G,
    SHAPE_XX_G,
    SHAPE_XX_D,
    SHAPE_G_X,
    SHAPE_D_X,
    SHAPE__GX,
    SHAPE__DX,
    SHAPE_VECTOR_M,

    /* What some of the above turn into. */
    SHAPE__XX,
    SHAPE__XXX,
    SHAPE_ACCUMULATOR,
    SHAPE_RELATIVE,
    SHAPE_COUNT,
} InstructionShape;

enum { NARROW_INDEX = 1, NARROW_RESULT = 2 };
