/* Comparisons of lanes, and what uses their masks. x86 compares integers only for equal and for signed greater, so half
 * of the predicates give an inverted mask, which most users take as it is. */
#include "analysis/float_class.h"
#include "target/x86/vector/shuffle.h"

/* ---- Integers ---- */

static Vector compare_equal(Simd simd, uint32_t width, Vector left, Vector right)
{
    if (width < 8)
        return combine(simd, for_width(X86_PCMPEQB, width), left, right);
    if (has(simd, FEATURE_SSE41))
        return combine(simd, X86_PCMPEQQ, left, right);
    Vector halves = combine(simd, X86_PCMPEQD, left, right);
    return combine(simd, X86_PAND, unary_by(simd, X86_PSHUFD, halves, shuffle_byte(1, 0, 3, 2)), halves);
}

static Vector flipped(Simd simd, uint32_t width, Value value, uint64_t bits)
{
    uint64_t constant;
    if (match_splat(simd.selector->module, value, &constant))
        return repeated(simd, width, constant ^ bits);
    return bits ? combine(simd, X86_PXOR, vector_of(value), repeated(simd, width, bits)) : vector_of(value);
}

/* The upper halves decide, and where they are equal the lower ones do, as unsigned. */
static Vector compare_greater_by_halves(Simd simd, Value left, Value right, uint64_t bias)
{
    uint32_t upper = shuffle_byte(1, 1, 3, 3);
    if (!bias && is_zero(simd.selector->module, left))
        return shift_by(simd, X86_PSRAD, unary_by(simd, X86_PSHUFD, vector_of(right), upper), 31);
    Vector a = flipped(simd, 8, left, bias | sign_bit_of(32)), b = flipped(simd, 8, right, bias | sign_bit_of(32));
    Vector greater = combine(simd, X86_PCMPGTD, a, b);
    Vector is_tied = unary_by(simd, X86_PSHUFD, combine(simd, X86_PCMPEQD, a, b), upper);
    Vector by_lower = combine(simd, X86_PAND, is_tied, unary_by(simd, X86_PSHUFD, greater, shuffle_byte(0, 0, 2, 2)));
    return combine(simd, X86_POR, by_lower, unary_by(simd, X86_PSHUFD, greater, upper));
}

static Mask compare_greater(Simd simd, Value left, Value right, bool is_signed)
{
    uint32_t width = lanes_of(simd.selector, left).width;
    is_signed =
        is_signed || (is_known_non_negative(query_of(simd), right) && is_known_non_negative(query_of(simd), left));
    uint16_t minimum = lane_intrinsic_opcode(simd.selector->compilation, INTRINSIC_UMIN, width);
    uint64_t bound;
    if (!is_signed && minimum && match_splat(simd.selector->module, left, &bound) && bound != 0) {
        Vector b = in_register(simd, vector_of(right));
        return (Mask){compare_equal(simd, width, combine(simd, minimum, b, repeated(simd, width, bound - 1)), b),
                      false};
    }
    if (!is_signed && minimum) {
        Vector a = in_register(simd, vector_of(left));
        return (Mask){compare_equal(simd, width, combine(simd, minimum, a, vector_of(right)), a), true};
    }
    uint64_t bias = is_signed ? 0 : sign_bit_of(8 * width);
    if (width == 8 && !has(simd, FEATURE_SSE42))
        return (Mask){compare_greater_by_halves(simd, left, right, bias), false};
    Vector a = flipped(simd, width, left, bias), b = flipped(simd, width, right, bias);
    return (Mask){combine(simd, width == 8 ? X86_PCMPGTQ : for_width(X86_PCMPGTB, width), a, b), false};
}

static Mask compare_integers(Simd simd, Predicate predicate, Value left, Value right)
{
    if (is_equality_predicate(predicate))
        return (Mask){compare_equal(simd, lanes_of(simd.selector, left).width, vector_of(left), vector_of(right)),
                      predicate == ICMP_NE};
    bool is_inverted = is_true_when_equal(predicate);
    predicate = is_inverted ? inverse_predicate(predicate) : predicate;
    if (signed_predicate(predicate) == ICMP_SLT)
        SWAP(left, right);
    Mask mask = compare_greater(simd, left, right, is_signed_predicate(predicate));
    mask.is_inverted ^= is_inverted;
    return mask;
}

/* ---- Floating point ---- */

static Mask compare_floats(Simd simd, Predicate predicate, Value left, Value right)
{
    /* The immediates of cmpps. Those from 8 up need AVX. */
    static const uint8_t codes[] = {11, 0, 14, 13, 1, 2, 12, 7, 3, 8, 6, 5, 9, 10, 4, 15};
    uint16_t opcode = for_precision(X86_CMPPS, lanes_of(simd.selector, left).width);
    Vector a = vector_of(left), b = vector_of(right);
    if (predicate == FCMP_FALSE || predicate == FCMP_TRUE)
        return (Mask){predicate == FCMP_TRUE ? ones(simd) : zeros(simd), false};
    if (codes[predicate] < 8 || has(simd, FEATURE_AVX))
        return (Mask){combine_by(simd, opcode, a, b, codes[predicate]), false};
    if (predicate != FCMP_ONE && predicate != FCMP_UEQ)
        return (Mask){combine_by(simd, opcode, b, a, codes[swapped_predicate(predicate)]), false};
    a = in_register(simd, a);
    b = in_register(simd, b);
    Vector less = combine_by(simd, opcode, a, b, codes[FCMP_OLT]);
    return (Mask){combine(simd, X86_ORPS, less, combine_by(simd, opcode, b, a, codes[FCMP_OLT])),
                  predicate == FCMP_UEQ};
}

/* ---- Masks ---- */

static Mask emit_compare(Simd simd, Value compare)
{
    Predicate predicate = inst_at(simd.selector->function, compare)->predicate;
    return (predicate >= ICMP_EQ ? compare_integers : compare_floats)(
        simd, predicate, operand_of(simd.selector, compare, 0), operand_of(simd.selector, compare, 1));
}

static Mask emit_own_mask(Simd simd, Value value)
{
    return opcode_at(simd, value) == OP_COMPARE_LANES && is_foldable(simd.selector, value)
               ? emit_compare(simd, value)
               : (Mask){vector_of(value), false};
}

static Mask inverse_of(Mask mask)
{
    return (Mask){mask.lanes, !mask.is_inverted};
}

Mask emit_mask(Simd simd, Value mask)
{
    Value inverted = not_operand(simd.selector->function, mask);
    if (!inverted)
        return emit_own_mask(simd, mask);
    return inverse_of(is_foldable(simd.selector, mask) ? emit_own_mask(simd, inverted)
                                                       : (Mask){vector_of(inverted), false});
}

/* Also for `xor x, -1`. */
Vector select_lane_compare(Simd simd, Value inst)
{
    Mask mask = opcode_at(simd, inst) == OP_XOR ? inverse_of(emit_own_mask(simd, operand_of(simd.selector, inst, 0)))
                                                : emit_compare(simd, inst);
    return mask.is_inverted ? logic(simd, X86_PXOR, false, mask.lanes, ones(simd)) : mask.lanes;
}

/* For a user that reads only the top bit of each lane. */
static Mask emit_signs(Simd simd, Value mask)
{
    const Module *module = simd.selector->module;
    if (opcode_at(simd, mask) == OP_COMPARE_LANES) {
        Predicate predicate = inst_at(simd.selector->function, mask)->predicate;
        Value right = operand_of(simd.selector, mask, 1);
        if ((predicate == ICMP_SLT && is_zero(module, right)) || (predicate == ICMP_SGT && is_all_ones(module, right)))
            return (Mask){vector_of(operand_of(simd.selector, mask, 0)), predicate == ICMP_SGT};
    }
    return emit_mask(simd, mask);
}

/* ---- Blends ---- */

Vector blend_by_mask(Simd simd, Shape shape, Vector mask, Vector if_true, Vector if_false)
{
    if (has(simd, FEATURE_AVX) && (shape.width >= 4 || has_integer_forms(simd))) {
        VReg result = new_vector(simd.selector, simd.size);
        emit_sized(simd.selector, shape.width >= 4 ? for_precision(X86_BLENDVPS, shape.width) : X86_PBLENDVB, simd.size,
                   OPERANDS(def_operand(result), use_operand(register_of(simd, if_false)),
                            use_operand(register_of(simd, if_true)), use_operand(register_of(simd, mask))));
        return vector_in(result);
    }
    mask = in_register(simd, mask);
    Vector taken = logic(simd, X86_PAND, shape.is_float, if_true, mask);
    return logic(simd, X86_POR, shape.is_float, logic(simd, X86_PANDN, shape.is_float, mask, if_false), taken);
}

static bool is_nonzero_constant(Simd simd, Value value)
{
    return is_constant(value) && !(possible_classes(query_of(simd), value) & (REAL_ANY_ZERO | REAL_ANY_SUBNORMAL));
}

/* minps is `a < b ? a : b`, NaNs and zeros included. */
bool match_float_extreme(Simd simd, Value inst, uint16_t *opcode, Value *first, Value *second)
{
    Value mask = operand_of(simd.selector, inst, 0);
    if (opcode_at(simd, mask) != OP_COMPARE_LANES && opcode_at(simd, mask) != OP_FCMP)
        return false;
    Predicate predicate = inst_at(simd.selector->function, mask)->predicate;
    Value left = operand_of(simd.selector, mask, 0), right = operand_of(simd.selector, mask, 1);
    *first = operand_of(simd.selector, inst, 1);
    *second = operand_of(simd.selector, inst, 2);
    /* Between equal numbers the choice matters only if they are zeros. */
    bool ignores_ties = predicate < ICMP_EQ && (is_nonzero_constant(simd, left) || is_nonzero_constant(simd, right));
    if (ignores_ties)
        predicate = predicate & FCMP_UNO ? predicate | FCMP_OEQ : predicate & ~FCMP_OEQ;
    if (predicate == FCMP_UGE || predicate == FCMP_ULE) {
        predicate = inverse_predicate(predicate);
        SWAP(*first, *second);
    }
    *opcode = (predicate == FCMP_OLT) == (left == *first) ? X86_MINPS : X86_MAXPS;
    return (predicate == FCMP_OLT || predicate == FCMP_OGT) &&
           ((left == *first && right == *second) || (left == *second && right == *first));
}

static bool is_plain_arm(const Module *module, Value value)
{
    return is_zero(module, value) || is_all_ones(module, value);
}

Vector select_blend(Simd simd, Value inst)
{
    const Module *module = simd.selector->module;
    Shape shape = lanes_of(simd.selector, inst);
    Value if_true, if_false;
    uint16_t extreme;
    if (match_float_extreme(simd, inst, &extreme, &if_true, &if_false) && shape.is_float)
        return combine(simd, for_precision(extreme, shape.width), vector_of(if_true), vector_of(if_false));
    if_true = operand_of(simd.selector, inst, 1);
    if_false = operand_of(simd.selector, inst, 2);
    bool reads_signs = has(simd, FEATURE_AVX) && (shape.width >= 4 || (shape.width == 1 && has_integer_forms(simd))) &&
                       !is_plain_arm(module, if_true) && !is_plain_arm(module, if_false);
    Mask mask = (reads_signs ? emit_signs : emit_mask)(simd, operand_of(simd.selector, inst, 0));
    if (mask.is_inverted)
        SWAP(if_true, if_false);
    if (is_zero(module, if_false))
        return logic(simd, X86_PAND, shape.is_float, mask.lanes, vector_of(if_true));
    if (is_zero(module, if_true))
        return logic(simd, X86_PANDN, shape.is_float, mask.lanes, vector_of(if_false));
    if (is_all_ones(module, if_true))
        return logic(simd, X86_POR, false, mask.lanes, vector_of(if_false));
    return blend_by_mask(simd, shape, mask.lanes, vector_of(if_true), vector_of(if_false));
}

/* ---- From masks to integers ---- */

static VReg move_signs(Simd simd, uint16_t opcode, Vector lanes)
{
    VReg result = new_general(simd.selector, 4);
    emit_sized(simd.selector, opcode, simd.size, OPERANDS(def_operand(result), use_operand(register_of(simd, lanes))));
    return result;
}

static VReg read_signs(Simd simd, Shape shape, Vector lanes)
{
    Simd xmm = at_xmm(simd);
    if (shape.width >= 4)
        return move_signs(simd, for_precision(X86_MOVMSKPS, shape.width), lanes);
    lanes = in_register(simd, lanes);
    if (shape.width == 2)
        return move_signs(
            xmm, X86_PMOVMSKB,
            combine(xmm, X86_PACKSSWB, lanes, simd.size == YMM_BYTES ? upper_half(simd, lanes) : zeros(xmm)));
    if (has_integer_forms(simd))
        return move_signs(simd, X86_PMOVMSKB, lanes);
    VReg high = updated(simd.selector, X86_SHL, move_signs(xmm, X86_PMOVMSKB, upper_half(simd, lanes)), 16);
    return combined(simd.selector, X86_OR, high, move_signs(xmm, X86_PMOVMSKB, lanes));
}

VReg select_sign_bits(Selector *selector, Value inst)
{
    Value source = operand(selector->function, inst, 0);
    Simd simd = simd_for(selector, source);
    Shape shape = lanes_of(selector, source);
    Mask mask = emit_signs(simd, source);
    VReg bits = read_signs(simd, shape, mask.lanes);
    if (shape.bytes < XMM_BYTES)
        bits = updated(selector, X86_AND, bits, low_bits(shape.count));
    return mask.is_inverted ? updated(selector, X86_XOR, bits, low_bits(shape.count)) : bits;
}
