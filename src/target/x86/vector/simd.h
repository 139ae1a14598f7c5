/* What the files of vector selection share. Code is written as expressions: each helper emits instructions and returns
 * the register of the result. A vector shorter than its register fills the low end, and the rest is garbage. */
#pragma once
#include "analysis/known_bits.h"
#include "ir/lanes.h"
#include "target/x86/select/internal.h"
#include "target/x86/vector/support.h"

/* The immediate that leaves rounding to MXCSR. */
enum { CURRENT_ROUNDING = 4 };

/* Where to emit, and at the size of xmm or of ymm; or at the size of a float or double, for the scalar instructions. */
typedef struct {
    Selector *selector;
    uint8_t size;
} Simd;

/* A register, or a value that nothing has asked for yet, so that an instruction may still read it from memory. */
typedef struct {
    VReg reg;
    Value value;
} Vector;

static inline Vector vector_of(Value value)
{
    return (Vector){.value = value};
}

static inline Vector vector_in(VReg reg)
{
    return (Vector){.reg = reg};
}

static inline bool has(Simd simd, Feature feature)
{
    return has_feature(simd.selector->compilation, feature);
}

/* AVX has only floating-point instructions for ymm. */
static inline bool has_integer_forms(Simd simd)
{
    return simd.size == XMM_BYTES || has(simd, FEATURE_AVX2);
}

static inline Simd at_xmm(Simd simd)
{
    return (Simd){simd.selector, XMM_BYTES};
}

static inline Opcode opcode_at(Simd simd, Value value)
{
    return opcode_of(simd.selector->function, value);
}

static inline Query query_of(Simd simd)
{
    return anywhere_in(simd.selector->function);
}

/* Of a value's type, which may be a scalar. */
typedef struct {
    uint8_t width; /* Of a lane, in bytes. */
    uint8_t count;
    uint8_t bytes;
    bool is_float; /* float or double */
} Shape;

Shape lanes_of(const Selector *selector, Value value);

static inline Simd simd_for(Selector *selector, Value value)
{
    return (Simd){selector, lanes_of(selector, value).bytes > XMM_BYTES ? YMM_BYTES : XMM_BYTES};
}

/* The opcode for lanes of `width` bytes, in a family that the table lists as PS, PD. */
static inline uint16_t for_precision(uint16_t single_opcode, uint32_t width)
{
    return single_opcode + (width == 8);
}

/* On 32 bits of general registers. */

static inline VReg updated(Selector *selector, uint16_t opcode, VReg source, uint64_t number)
{
    VReg result = new_general(selector, 4);
    emit_update(selector, opcode, 4, result, source, (int32_t)(uint32_t)number);
    return result;
}

static inline VReg combined(Selector *selector, uint16_t opcode, VReg left, VReg right)
{
    VReg result = new_general(selector, 4);
    emit_binary(selector, opcode, 4, result, left, right);
    return result;
}

/* As for_precision, in a family that is listed as PS, PD, SS, SD. */
static inline uint16_t float_opcode(Simd simd, uint16_t single_opcode, uint32_t width)
{
    return for_precision(single_opcode, width) + 2 * (simd.size < XMM_BYTES);
}

/* For instructions that have no scalar form. */
static inline Simd whole_register(Simd simd)
{
    return simd.size < XMM_BYTES ? at_xmm(simd) : simd;
}

/* ---- emit.c ---- */

/* For a vector that is read more than once. */
Vector in_register(Simd simd, Vector vector);
VReg register_of(Simd simd, Vector vector);

/* The load that an instruction which reads so many bytes can do itself, or NO_VALUE. */
Value foldable_load(Simd simd, Vector vector, uint32_t bytes);

/* Adds `source`, of which it reads `bytes`, as the last operand. */
MInst *emit_reading(Simd simd, uint16_t opcode, Vector source, uint32_t bytes, const Operand *operands, uint32_t count);

/* The operand that an instruction overwrites if it has no VEX form. */
Operand first_source(Simd simd, uint16_t opcode, Vector vector);

Vector unary_from(Simd simd, uint16_t opcode, Vector source, uint32_t bytes_read);
Vector unary(Simd simd, uint16_t opcode, Vector source);
Vector unary_by(Simd simd, uint16_t opcode, Vector source, uint32_t immediate);
Vector combine(Simd simd, uint16_t opcode, Vector left, Vector right);
Vector combine_by(Simd simd, uint16_t opcode, Vector left, Vector right, uint32_t immediate);
Vector shift_by(Simd simd, uint16_t opcode, Vector source, uint32_t amount);

/* `opcode` is X86_PAND, X86_PANDN, X86_POR or X86_PXOR. */
Vector logic(Simd simd, uint16_t opcode, bool is_float, Vector left, Vector right);

Vector upper_half(Simd simd, Vector ymm);
Vector join_halves(Simd simd, Vector low, Vector high);

Vector repeated(Simd simd, uint32_t width, uint64_t bits);
Vector from_bytes(Simd simd, const uint8_t *bytes, uint32_t period);

static inline Vector zeros(Simd simd)
{
    return repeated(simd, 8, 0);
}

static inline Vector ones(Simd simd)
{
    return repeated(simd, 8, UINT64_MAX);
}

static inline void define_as(Selector *selector, Value inst, VReg reg)
{
    alias_vreg(selector, result_of(selector, inst), reg);
}

/* ---- The others. Each gives the result of an instruction. ---- */

typedef Vector VectorRule(Simd simd, Value inst);

VectorRule select_integer_lanes, select_integer_lane_intrinsic, select_lane_product, select_lane_shift;
VectorRule select_float_lanes, select_float_lane_intrinsic;
VectorRule select_lane_compare, select_blend;
VectorRule select_lane_extension, select_lane_truncation, select_narrow, select_lane_conversion;
VectorRule select_shuffle, select_insertion;
Vector float_unary(Simd simd, uint16_t opcode, Vector source);
VReg select_sign_bits(Selector *selector, Value inst);
VReg select_extraction(Selector *selector, Value inst);
void select_x86_intrinsic(Selector *selector, Value call);

/* A mask that is cheaper to have the wrong way round. */
typedef struct {
    Vector lanes;
    bool is_inverted;
} Mask;

/* Whether a blend or a select is minps or maxps, and of what. */
bool match_float_extreme(Simd simd, Value inst, uint16_t *opcode, Value *first, Value *second);

Mask emit_mask(Simd simd, Value mask);
Vector blend_by_mask(Simd simd, Shape shape, Vector mask, Vector if_true, Vector if_false);

static inline bool is_mask(Simd simd, Value value)
{
    return known_sign_bits(query_of(simd), value) == 8u * lanes_of(simd.selector, value).width;
}

typedef enum { EXTEND_ZERO, EXTEND_SIGN, EXTEND_ANYHOW } Extension;

/* The lanes of `source` at `width` bytes. */
Vector extend_lanes(Simd simd, Value source, uint32_t width, Extension extension);

/* What is known of lanes that are about to lose their upper halves. */
typedef enum { FITS_NEITHER = 0, FITS_SIGNED = 1, FITS_UNSIGNED = 2 } Fit;

/* The lower halves of lanes of `width` bytes, from `low` and then `high`, in each 16 bytes by themselves. */
Vector pack_lanes(Simd simd, Vector low, Vector high, uint32_t width, unsigned fit);

/* A scalar in the first lane, and a vector of scalars of which NO_VALUE is undefined. */
Vector scalar_in_vector(Simd simd, Value scalar);
Vector build_vector(Simd simd, Shape shape, const Value *scalars);
