/* Floating-point arithmetic on lanes, or on a scalar if the size is that of one. */
#include "analysis/float_class.h"
#include "target/x86/vector/simd.h"

enum { UNORDERED = 3, NO_INEXACT = 8 };

/* A scalar instruction keeps the upper lanes of its first source. Naming the operand twice waits for nothing else. */
Vector float_unary(Simd simd, uint16_t opcode, Vector source)
{
    if (simd.size >= XMM_BYTES)
        return unary(simd, opcode, source);
    source = in_register(simd, source);
    VReg result = new_vector(simd.selector, simd.size);
    emit_sized(simd.selector, opcode, simd.size,
               OPERANDS(def_operand(result), first_source(simd, opcode, source), use_operand(source.reg)));
    return vector_in(result);
}

static Vector sign_bits(Simd simd, uint32_t width, bool is_inverted)
{
    uint64_t sign = sign_bit_of(8 * width);
    return repeated(whole_register(simd), width, is_inverted ? ~sign : sign);
}

/* ---- Fused multiplication and addition ---- */

typedef struct {
    Value left, right, addend;
    bool negates_product, negates_addend;
} Fused;

static Value without_negation(Simd simd, Value value, bool *is_negated)
{
    if (opcode_at(simd, value) != OP_FNEG)
        return value;
    *is_negated = !*is_negated;
    return operand_of(simd.selector, value, 0);
}

/* Whether the register may be overwritten with no copy: nothing else needs it, or it goes round a loop. */
static bool is_spare(Simd simd, Value value)
{
    return is_foldable(simd.selector, value) && !foldable_load(simd, vector_of(value), simd.size);
}

static Vector emit_fused(Simd simd, uint32_t width, Fused fused)
{
    enum { PER_ORDER = X86_VFMADD213PS - X86_VFMADD132PS, PER_SIGN = X86_VFMSUB132PS - X86_VFMADD132PS };
    Value a = without_negation(simd, fused.left, &fused.negates_product);
    Value b = without_negation(simd, fused.right, &fused.negates_product);
    Value c = without_negation(simd, fused.addend, &fused.negates_addend);
    uint16_t opcode =
        float_opcode(simd, X86_VFMADD132PS, width) + PER_SIGN * (2 * fused.negates_product + fused.negates_addend);
    bool overwrites_factor =
        !is_spare(simd, c) && opcode_at(simd, c) != OP_PHI && (is_spare(simd, a) || is_spare(simd, b));
    if (overwrites_factor ? !is_spare(simd, a) : is_constant(a) || foldable_load(simd, vector_of(a), simd.size))
        SWAP(a, b);
    Value order[] = {c, a, b};
    if (!overwrites_factor) {
        opcode += 2 * PER_ORDER;
    } else if (foldable_load(simd, vector_of(b), simd.size)) {
        SWAP(order[0], order[1]);
    } else {
        opcode += PER_ORDER;
        order[0] = a, order[1] = b, order[2] = c;
    }
    VReg result = new_vector(simd.selector, simd.size);
    emit_reading(simd, opcode, vector_of(order[2]), simd.size,
                 OPERANDS(def_operand(result), tied_of(simd.selector, order[0]), use_of(simd.selector, order[1])));
    return vector_in(result);
}

static bool is_contractible_product(Simd simd, Value value)
{
    return opcode_at(simd, value) == OP_FMUL && is_foldable(simd.selector, value) &&
           has_flags(simd.selector->function, value, FLAG_CONTRACT);
}

static Vector select_sum(Simd simd, Value inst, uint32_t width)
{
    bool subtracts = opcode_at(simd, inst) == OP_FSUB;
    for (uint32_t side = 0; side < 2; side++) {
        Value product = operand_of(simd.selector, inst, side);
        if (has(simd, FEATURE_FMA) && has_flags(simd.selector->function, inst, FLAG_CONTRACT) &&
            is_contractible_product(simd, product))
            return emit_fused(simd, width,
                              (Fused){operand_of(simd.selector, product, 0), operand_of(simd.selector, product, 1),
                                      operand_of(simd.selector, inst, !side), subtracts && side == 1,
                                      subtracts && side == 0});
    }
    return combine(simd, float_opcode(simd, subtracts ? X86_SUBPS : X86_ADDPS, width),
                   vector_of(operand_of(simd.selector, inst, 0)), vector_of(operand_of(simd.selector, inst, 1)));
}

Vector select_float_lanes(Simd simd, Value inst)
{
    uint32_t width = lanes_of(simd.selector, inst).width;
    Opcode opcode = opcode_at(simd, inst);
    Vector left = vector_of(operand_of(simd.selector, inst, 0));
    if (opcode == OP_FNEG)
        return combine(whole_register(simd), X86_XORPS, left, sign_bits(simd, width, false));
    if (opcode == OP_FADD || opcode == OP_FSUB)
        return select_sum(simd, inst, width);
    return combine(simd, float_opcode(simd, opcode == OP_FMUL ? X86_MULPS : X86_DIVPS, width), left,
                   vector_of(operand_of(simd.selector, inst, 1)));
}

/* ---- Intrinsics ---- */

static Vector multiply_add(Simd simd, Value inst, uint32_t width)
{
    Fused fused = {.left = operand_of(simd.selector, inst, 0),
                   .right = operand_of(simd.selector, inst, 1),
                   .addend = operand_of(simd.selector, inst, 2)};
    if (has(simd, FEATURE_FMA))
        return emit_fused(simd, width, fused);
    /* If the mode rounds up or down, the sign of a product decides which way it goes. */
    if (!is_strict(simd.selector)) {
        fused.left = without_negation(simd, fused.left, &fused.negates_product);
        fused.right = without_negation(simd, fused.right, &fused.negates_product);
    }
    Vector product = combine(simd, float_opcode(simd, X86_MULPS, width), vector_of(fused.left), vector_of(fused.right));
    if (fused.negates_product)
        return combine(simd, float_opcode(simd, X86_SUBPS, width), vector_of(fused.addend), product);
    Vector addend = vector_of(without_negation(simd, fused.addend, &fused.negates_addend));
    return combine(simd, float_opcode(simd, fused.negates_addend ? X86_SUBPS : X86_ADDPS, width), product, addend);
}

/* minps and maxps give their second operand if either is a NaN. */
static Vector choose_number(Simd simd, Value inst, uint16_t opcode)
{
    Shape shape = lanes_of(simd.selector, inst);
    Vector left = vector_of(operand_of(simd.selector, inst, 0)), right = vector_of(operand_of(simd.selector, inst, 1));
    opcode = float_opcode(simd, opcode, shape.width);
    if (has_flags(simd.selector->function, inst, FLAG_NNAN) ||
        !(possible_classes(query_of(simd), right.value) & REAL_ANY_NAN))
        return combine(simd, opcode, left, right);
    left = in_register(simd, left);
    right = in_register(simd, right);
    Vector chosen = combine(simd, opcode, right, left);
    return blend_by_mask(whole_register(simd), shape,
                         combine_by(simd, float_opcode(simd, X86_CMPPS, shape.width), left, left, UNORDERED), right,
                         chosen);
}

static uint32_t rounding_control(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_ROUNDEVEN: return NO_INEXACT;
    case INTRINSIC_FLOOR: return NO_INEXACT | 1;
    case INTRINSIC_CEIL: return NO_INEXACT | 2;
    case INTRINSIC_TRUNC: return NO_INEXACT | 3;
    case INTRINSIC_NEARBYINT: return NO_INEXACT | CURRENT_ROUNDING;
    default: return CURRENT_ROUNDING;
    }
}

Vector select_float_lane_intrinsic(Simd simd, Value inst)
{
    uint32_t width = lanes_of(simd.selector, inst).width;
    Intrinsic intrinsic = intrinsic_of(simd.selector->function, inst);
    Vector first = vector_of(operand_of(simd.selector, inst, 0));
    switch (intrinsic) {
    case INTRINSIC_FABS: return combine(whole_register(simd), X86_ANDPS, first, sign_bits(simd, width, true));
    case INTRINSIC_COPYSIGN: {
        Vector sign = combine(whole_register(simd), X86_ANDPS, vector_of(operand_of(simd.selector, inst, 1)),
                              sign_bits(simd, width, false));
        return combine(whole_register(simd), X86_ORPS,
                       combine(whole_register(simd), X86_ANDPS, first, sign_bits(simd, width, true)), sign);
    }
    case INTRINSIC_SQRT: return float_unary(simd, float_opcode(simd, X86_SQRTPS, width), first);
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD: return multiply_add(simd, inst, width);
    case INTRINSIC_MINNUM: return choose_number(simd, inst, X86_MINPS);
    case INTRINSIC_MAXNUM: return choose_number(simd, inst, X86_MAXPS);
    default:
        first = float_unary(simd, float_opcode(simd, X86_ROUNDPS, width), first);
        with_immediate((int32_t)rounding_control(intrinsic), &vec_last(&simd.selector->emitted));
        return first;
    }
}
