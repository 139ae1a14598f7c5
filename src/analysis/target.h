/* All that the optimizer knows of a machine. src/target fills one table in for each. */
#pragma once
#include "ir/function.h"

/* ---- Costs. They are reciprocal throughputs, in which an integer addition counts 1. ---- */

typedef struct {
    uint32_t bits; /* Of one register; 0 if the function may use none. */
    uint32_t register_count;
    uint32_t max_interleave; /* How many copies of a small vector loop it takes to keep the machine busy. */
    uint32_t features;       /* The target's own. */
} VectorUnit;

/* What is known of an operation's last operand. */
typedef enum { OPERAND_VARIES, OPERAND_UNIFORM, OPERAND_CONSTANT, OPERAND_SPLAT, OPERAND_POWER_OF_TWO } OperandShape;

/* An instruction applied to so many lanes, or with one lane a scalar. Booleans have the width of what was compared. */
typedef struct {
    Opcode opcode;
    Intrinsic intrinsic;
    Predicate predicate;
    bool is_float;   /* The result is, or the operands of a comparison are. */
    bool is_of_mask; /* A cast from booleans. */
    OperandShape last_operand;
    uint32_t lanes, bits;
    uint32_t source_bits; /* Of a cast's operand, or of both factors of a product before they were extended. */
} Operation;

typedef enum {
    MOVE_INSERT,
    MOVE_EXTRACT,
    MOVE_EXTRACT_FIRST,
    MOVE_BROADCAST,
    MOVE_REVERSE,
    MOVE_BLEND,       /* Each lane stays in its place, and comes from either of two vectors. */
    MOVE_PERMUTE,     /* Any shuffle of one vector. */
    MOVE_PERMUTE_TWO, /* Any shuffle of two. */
    MOVE_INTERLEAVE,  /* One vector into, or out of, every `stride`th element of several. */
    MOVE_MASKED_LOAD,
    MOVE_MASKED_STORE,
} MoveKind;

typedef struct {
    MoveKind kind;
    bool is_float;
    uint32_t lanes, bits, stride;
} Move;

/* What each lane adds to a masked access that has to be made of branches. */
enum { BRANCHING_LANE_COST = 6 };

static inline uint32_t registers_for(const VectorUnit *unit, uint32_t lanes, uint32_t bits)
{
    return lanes == 1 || unit->bits == 0 ? lanes : (lanes * bits + unit->bits - 1) / unit->bits;
}

/* Whether the lanes of a GPU's wave agree on a value. */
typedef enum { AS_UNIFORM_AS_OPERANDS, ALWAYS_UNIFORM, ALWAYS_DIVERGENT } Divergence;

typedef struct Target {
    const char *name;
    bool has_divergent_branches; /* Lanes of one thread may branch differently, as on a GPU. */
    bool has_lookup_tables;      /* A load from constant data is cheaper than a switch. */
    bool has_c_library;          /* Functions with libc's names do what libc's do, unless `nobuiltin` says no. */

    /* How many instructions a loop can have and still be replayed without decoding. Small loops are unrolled to fill
     * it. */
    uint32_t loop_buffer_size;

    VectorUnit (*vector_unit)(const Function *function); /* By the function's "target-features". */
    uint32_t (*operation_cost)(const VectorUnit *unit, const Operation *operation);
    uint32_t (*move_cost)(const VectorUnit *unit, const Move *move);

    /* Whether one load or store can address base + scale * index + offset. A scale of 0 means no index. */
    bool (*is_legal_address)(int64_t scale, int64_t offset);

    /* The rest may be absent. */

    /* Of an argument or an instruction. Without it, nothing is known to be uniform where branches can diverge. */
    Divergence (*divergence_of)(const Function *function, Value value);

    /* The most bytes that one access at this alignment should move. Without it, accesses are not merged. */
    uint32_t (*widest_access)(uint32_t address_space, Alignment alignment);

    /* Address space 0 takes in all the others, at a price, and no two others overlap unless both are in this set. */
    bool has_flat_addresses;
    uint32_t overlapping_address_spaces;
    uint32_t constant_address_space; /* One that nothing writes to while the program runs; 0 for none. */

    /* Programs are small and all their code is hot, so -O2 does what -O3 does, and unrolls in full up to this size. */
    uint32_t hot_unroll_size;

    uint32_t inline_bonus_percent;       /* What a call costs here beyond what it costs on a CPU. */
    uint32_t private_array_inline_bonus; /* For a call that keeps an array of the caller on the stack. */
    uint32_t private_array_unroll_size;  /* How far to unroll a loop in full if that frees an array from the stack. */
} Target;
