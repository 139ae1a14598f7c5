/* What lowerings work with, shared ones and those of targets.
 *
 * A lowering takes one step. Whatever it builds is legalized in turn, in the order of building, so it may use any
 * operation at any type that is nearer to legal than the one that it replaces. Unused pure code is removed at the end.
 * The builder folds constants and identities. */
#pragma once
#include "codegen/legalize/legalize.h"
#include "ir/match.h"

struct Legalizer {
    Compilation *compilation;
    const Legality *legality;
    Module *module;
    Function *function;
    Arena *scratch;  /* Lasts for the whole step. */
    Builder builder; /* Stands before `current`. */
    Value current;
    bool has_vectors;            /* Among the types of `current`. */
    struct VectorState *vectors; /* NULL until lower_vector needs it. */

    BlockId first_new_block;
    IdVec pending;       /* A stack of instructions to visit. */
    Vec(uint8_t) states; /* By Value. */
    Map intrinsics;      /* Declarations, by intrinsic and type. */
    Map quotients;       /* The last division by each constant, by dividend and divisor. */
    Map homes;           /* Loads that stand for bulky aggregates; see aggregates.c. */
    IdVec bulky_loads;
    Value exchange_slot; /* For bitcasts that go through memory. */
    bool is_strict;      /* Floating point must not be folded. */
};

/* ---- Parts ---- */

/* Whether the type is its own only part. */
bool is_legal_type(Legalizer *legalizer, TypeId type);

/* One part of any value, or all of them in `scratch`. They look through a join or a constant. A value of a legal type
 * is its own part. */
Value get_part(Legalizer *legalizer, Value value, uint32_t index);
IdSpan get_parts(Legalizer *legalizer, Value value);

/* The value of `type` that has these parts. For a legal type, that is the one part. */
Value join_parts(Legalizer *legalizer, TypeId type, IdSpan parts);

/* ---- Steps that any lowering may take ---- */

/* The operation or intrinsic of `inst`, with its flags, on other operands and at another type. For a call, `operands`
 * are the arguments. */
Value rebuild(Legalizer *legalizer, Value inst, TypeId type, IdSpan operands);

/* The arguments of a call, or the operands of anything else, copied to `scratch`. */
IdSpan inputs_of(Legalizer *legalizer, Value inst);

/* Writes an intrinsic that works lane by lane in terms of simpler operations at the same type, scalar or vector.
 * Declines one that only a library can compute. */
Lowering expand_integer_intrinsic, expand_float_intrinsic;

/* Multiplications and shifts, for a division or remainder by a constant or a splat. Declines any other. */
Lowering divide_by_constant;

/* umul.high or smul.high from plain multiplications, scalar or vector. */
Lowering expand_high_product;

/* An atomicrmw as a loop around cmpxchg. */
Lowering expand_to_exchange_loop;

/* A call to a function of the C library or the compiler's runtime. */
Value call_runtime(Legalizer *legalizer, const char *name, TypeId result, IdSpan arguments);

/* An intrinsic whose result has the type of its first argument, and that is overloaded on nothing else. */
Value apply(Legalizer *legalizer, Intrinsic intrinsic, IdSpan arguments);

/* Conversions between floats and unsigned integers, from signed ones of the same width. Scalar or vector. */
Lowering expand_unsigned_to_float, expand_float_to_unsigned;

/* A fresh object in the frame. */
Value stack_temporary(Legalizer *legalizer, uint64_t size, Alignment alignment);
Value temporary_for(Legalizer *legalizer, TypeId type);

/* ---- Control flow. The builder is left in the new block, and returns to `current` at the end. They nest. ---- */

typedef struct {
    Value entry, exit; /* The terminators that lead in and out. */
    Value resume;      /* Where the builder stood. */
} Region;

/* What is built between these runs only if `condition` holds. The result is a phi of the two values, or NO_VALUE if
 * they are NO_VALUE. */
Region begin_if(Legalizer *legalizer, Value condition);
Value end_if(Legalizer *legalizer, Region region, Value if_taken, Value otherwise);

/* What is built between these runs once, and again while `repeats` holds. */
Region begin_loop(Legalizer *legalizer);
Value loop_variable(Legalizer *legalizer, Region loop, Value initial);
void set_next_value(Legalizer *legalizer, Value variable, Value next); /* Just before end_loop. */
void end_loop(Legalizer *legalizer, Region loop, Value repeats);

/* ---- Shorthand. Constants take the type of the first operand, and are splats if that is a vector. ---- */

static inline TypeId value_type(const Legalizer *legalizer, Value value)
{
    return type_of(legalizer->function, value);
}

static inline Value input(const Legalizer *legalizer, Value inst, uint32_t index)
{
    return operand(legalizer->function, inst, index);
}

static inline Value number_like(Legalizer *legalizer, Value model, int64_t number)
{
    return signed_constant(legalizer->module, value_type(legalizer, model), number);
}

static inline Value binary(Legalizer *legalizer, Opcode opcode, Value left, Value right)
{
    return build_binary(&legalizer->builder, opcode, 0, left, right);
}

static inline Value binary_with(Legalizer *legalizer, Opcode opcode, Value left, int64_t right)
{
    return binary(legalizer, opcode, left, number_like(legalizer, left, right));
}

static inline Value compare(Legalizer *legalizer, Predicate predicate, Value left, Value right)
{
    return build_compare(&legalizer->builder, predicate, left, right);
}

static inline Value compare_with(Legalizer *legalizer, Predicate predicate, Value left, int64_t right)
{
    return compare(legalizer, predicate, left, number_like(legalizer, left, right));
}

static inline Value choose(Legalizer *legalizer, Value condition, Value if_true, Value if_false)
{
    return build_select(&legalizer->builder, condition, if_true, if_false);
}

static inline Value convert(Legalizer *legalizer, Opcode opcode, Value value, TypeId type)
{
    return build_cast(&legalizer->builder, opcode, value, type);
}

static inline Value resize(Legalizer *legalizer, Value integer, TypeId type, bool is_signed)
{
    return build_resize(&legalizer->builder, integer, type, is_signed);
}

/* `mask` is all ones or zero. */
static inline Value negate_if(Legalizer *legalizer, Value integer, Value mask)
{
    return binary(legalizer, OP_SUB, binary(legalizer, OP_XOR, integer, mask), mask);
}
