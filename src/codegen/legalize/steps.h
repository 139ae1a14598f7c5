/* What the files of the legalizer share among themselves. */
#pragma once
#include "codegen/legalize/legalizer.h"
#include "ir/number.h"

/* ---- The lowerings, each for scalars that the target has declined ---- */

Lowering lower_integer_operation; /* Arithmetic and comparisons. */
Lowering lower_integer_resize, lower_integer_load, lower_integer_store;
Lowering lower_integer_intrinsic, lower_wide_operation, lower_wide_intrinsic, lower_wide_division;
Lowering lower_float_operation, lower_float_conversion, lower_float_intrinsic, lower_bitcast;
Lowering lower_compared_count, lower_compared_remainder;
Lowering lower_constrained, lower_predicated;

_Noreturn void refuse_intrinsic(const Legalizer *legalizer, Value call);
Lowering lower_aggregate_access; /* Loads, stores, extractvalue and insertvalue. */
Lowering lower_atomic, lower_block_write, lower_pattern_fill, lower_library_call, lower_intrinsic;

/* The builder's hook. */
Value fold_built(void *state, Value inst);

/* Whether the constant is or holds an expression that selection cannot take; and the instructions to compute it. */
bool needs_instructions(Module *module, Value constant);
void expand_constant_operands(Legalizer *legalizer, Value inst);

/* Splits the loads of bulky aggregates that something still needs in parts. */
void split_bulky_loads(Legalizer *legalizer);
bool is_bulky_type(Module *module, TypeId type);

bool is_lowered_library_call(const Function *function, Value call);

/* ---- Types ---- */

/* The narrowest of the set with at least that many bits, or NO_TYPE. Never i1. */
TypeId narrowest_integer(const Module *module, TypeSet set, uint32_t width);

static inline uint32_t word_bits(const Legalizer *legalizer)
{
    return type_at(legalizer->module, legalizer->legality->word)->width;
}

/* Of an integer or a float, or of a vector's lanes. */
static inline uint32_t width_of(const Legalizer *legalizer, Value value)
{
    return type_at(legalizer->module, scalar_type(legalizer->module, value_type(legalizer, value)))->width;
}

/* An integer of that width, or a vector of them in the shape of `model`. */
static inline TypeId integers_like(Legalizer *legalizer, Value model, uint32_t width)
{
    return type_shaped_like(legalizer->module, value_type(legalizer, model), integer_type(legalizer->module, width));
}

/* The type in which an integer is computed: its own, a wider legal one, or a whole number of words. */
TypeId computing_type(Legalizer *legalizer, TypeId integer);

/* ---- Building ---- */

/* The number whose product with this one is 1, at its width. */
Wide modular_inverse(Wide odd);

/* The low and high halves of a product, at the operands' type. */
typedef struct {
    Value low, high;
} Product;

Product full_product(Legalizer *legalizer, Value left, Value right, bool is_signed);

/* Gives the value to `llvm.fake.use`. */
void keep_alive(Legalizer *legalizer, Value value);

/* The struct that an intrinsic with two results gives. */
Value make_pair(Legalizer *legalizer, TypeId type, Value first, Value second);

/* A load or store with the flags and the alignment of `model`, so many bytes past its address. */
Value load_piece(Legalizer *legalizer, Value model, TypeId type, uint64_t offset);
void store_piece(Legalizer *legalizer, Value model, Value value, uint64_t offset);

/* `call_runtime` for all that `inst` does, which keeps it a tail call. */
Value replace_by_runtime(Legalizer *legalizer, Value inst, const char *name, TypeId result, IdSpan arguments);

/* The libm function for the type of its first argument: `name` with the suffix f, l or f128. */
const char *math_function_name(Legalizer *legalizer, const char *name, TypeId type);

const char *runtime_mode(TypeId type); /* As the compiler's runtime spells it: sf, df, ti... */

/* An operation or intrinsic on half or bfloat, done at a wider type. */
Value compute_in_wider_float(Legalizer *legalizer, Value inst, TypeId wider);

static inline Value offset_pointer(Legalizer *legalizer, Value pointer, Value bytes)
{
    return build_gep(&legalizer->builder, 0, I8_TYPE, IDS(pointer, bytes));
}

static inline Value negate(Legalizer *legalizer, Value integer)
{
    return binary(legalizer, OP_SUB, number_like(legalizer, integer, 0), integer);
}

static inline Value invert(Legalizer *legalizer, Value integer)
{
    return build_not(&legalizer->builder, integer);
}

/* All ones if it is negative, and otherwise zero. */
static inline Value sign_mask(Legalizer *legalizer, Value integer)
{
    return binary_with(legalizer, OP_ASHR, integer, width_of(legalizer, integer) - 1);
}

/* Constants of the type of `model`. */

static inline Value low_mask_like(Legalizer *legalizer, Value model, uint32_t count)
{
    Wide mask = wide_low_mask(legalizer->scratch, width_of(legalizer, model), count);
    return wide_constant(legalizer->module, value_type(legalizer, model), mask);
}

static inline Value one_bit_like(Legalizer *legalizer, Value model, uint32_t index)
{
    Wide bit = wide_one_bit(legalizer->scratch, width_of(legalizer, model), index);
    return wide_constant(legalizer->module, value_type(legalizer, model), bit);
}

static inline RealFormat format_of(const Legalizer *legalizer, Value number)
{
    return real_format(scalar_type(legalizer->module, value_type(legalizer, number)));
}

static inline Value float_like(Legalizer *legalizer, Value model, double number)
{
    Real bits = real_from_double(format_of(legalizer, model), number);
    return real_constant(legalizer->module, value_type(legalizer, model), bits);
}

static inline Value bits_of_float(Legalizer *legalizer, Value number)
{
    return convert(legalizer, OP_BITCAST, number, integers_like(legalizer, number, width_of(legalizer, number)));
}

/* The value of an `immarg`. */
static inline uint64_t immediate_input(const Legalizer *legalizer, Value call, uint32_t index)
{
    return constant_at(legalizer->module, input(legalizer, call, index))->bits;
}
