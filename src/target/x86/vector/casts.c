/* Changes of the width of lanes, and conversions. */
#include "target/x86/vector/shuffle.h"

/* ---- Extension ---- */

static uint16_t extending_move(uint32_t from, uint32_t to, bool is_signed)
{
    uint32_t earlier_rows = from == 1 ? 0 : from == 2 ? 3 : 5;
    return (uint16_t)((is_signed ? X86_PMOVSXBW : X86_PMOVZXBW) + earlier_rows + floor_log2(to / from) - 1);
}

/* The vector whose upper 8 bytes the value is, or NO_VALUE. */
static Value whole_of_upper_part(Simd simd, Value value)
{
    Shape shape = lanes_of(simd.selector, value);
    if (opcode_at(simd, value) != OP_SHUFFLEVECTOR || shape.bytes != 8 ||
        lanes_of(simd.selector, operand_of(simd.selector, value, 0)).bytes != XMM_BYTES)
        return NO_VALUE;
    for (uint32_t i = 0; i < shape.count; i++)
        if (mask_element(simd.selector->module, operand_of(simd.selector, value, 2), i) != shape.count + i)
            return NO_VALUE;
    return operand_of(simd.selector, value, 0);
}

/* Interleaves the lanes with zeros, or with themselves so that a shift can bring in their signs. */
static Vector extend_by_unpacking(Simd simd, Vector lanes, bool is_upper, uint32_t from, uint32_t to,
                                  Extension extension)
{
    uint32_t shifted_width = extension == EXTEND_SIGN ? (uint32_t)min_unsigned(to, 4) : to;
    lanes = in_register(simd, lanes);
    for (uint32_t width = from; width < shifted_width; width *= 2, is_upper = false)
        lanes = combine(simd, for_width(is_upper ? X86_PUNPCKHBW : X86_PUNPCKLBW, width), lanes,
                        extension == EXTEND_ZERO ? zeros(simd) : lanes);
    if (extension != EXTEND_SIGN)
        return lanes;
    lanes = shift_by(simd, shifted_width == 2 ? X86_PSRAW : X86_PSRAD, lanes, 8 * (shifted_width - from));
    return to < 8 ? lanes
                  : combine(simd, is_upper ? X86_PUNPCKHDQ : X86_PUNPCKLDQ, lanes,
                            combine(simd, X86_PCMPGTD, zeros(simd), lanes));
}

Vector extend_lanes(Simd simd, Value source, uint32_t width, Extension extension)
{
    uint32_t from = lanes_of(simd.selector, source).width;
    Value whole = simd.size == XMM_BYTES ? whole_of_upper_part(simd, source) : NO_VALUE;
    if (has(simd, FEATURE_SSE41) && (!whole || extension == EXTEND_SIGN))
        return unary_from(simd, extending_move(from, width, extension == EXTEND_SIGN), vector_of(source),
                          simd.size * from / width);
    /* The copies that unpacking makes of a mask are its signs already. */
    if (extension == EXTEND_SIGN && is_mask(simd, source))
        extension = EXTEND_ANYHOW;
    return extend_by_unpacking(simd, vector_of(whole ? whole : source), whole, from, width, extension);
}

Vector select_lane_extension(Simd simd, Value inst)
{
    return extend_lanes(simd, operand_of(simd.selector, inst, 0), lanes_of(simd.selector, inst).width,
                        opcode_at(simd, inst) == OP_SEXT ? EXTEND_SIGN : EXTEND_ZERO);
}

/* ---- Truncation ---- */

static Vector clear_upper_bytes(Simd simd, Vector lanes, uint32_t width, uint32_t kept)
{
    return logic(simd, X86_PAND, false, lanes, repeated(simd, width, low_bits(8 * kept)));
}

static Vector make_fit(Simd simd, Vector lanes, uint32_t width, unsigned fit)
{
    return fit == FITS_SIGNED ? shift_by(simd, X86_PSRAD, shift_by(simd, X86_PSLLD, lanes, 16), 16)
                              : clear_upper_bytes(simd, lanes, width, width / 2);
}

Vector pack_lanes(Simd simd, Vector low, Vector high, uint32_t width, unsigned fit)
{
    bool is_same = is_same_vector(low, high), packs_unsigned = width == 2 || has(simd, FEATURE_SSE41);
    if (width == 8)
        return is_same && has_integer_forms(simd) ? unary_by(simd, X86_PSHUFD, low, shuffle_byte(0, 2, 0, 2))
                                                  : combine_by(simd, X86_SHUFPS, low, high, shuffle_byte(0, 2, 0, 2));
    if (!(fit & FITS_SIGNED) && !(fit && packs_unsigned)) {
        fit = packs_unsigned ? FITS_UNSIGNED : FITS_SIGNED;
        low = make_fit(simd, low, width, fit);
        high = is_same ? low : make_fit(simd, high, width, fit);
    }
    if (fit & FITS_SIGNED)
        return combine(simd, width == 2 ? X86_PACKSSWB : X86_PACKSSDW, low, high);
    return combine(simd, width == 2 ? X86_PACKUSWB : X86_PACKUSDW, low, high);
}

/* How the operand of a truncation fits in lanes of `width` bytes. */
static unsigned fit_of(Simd simd, Value inst, uint32_t index, uint32_t width)
{
    Value source = operand_of(simd.selector, inst, index);
    Flags flags = inst_at(simd.selector->function, inst)->flags;
    uint32_t dropped = 8 * (lanes_of(simd.selector, source).width - width);
    if (is_poison(simd.selector->module, source))
        return FITS_SIGNED | FITS_UNSIGNED;
    return (flags & FLAG_NSW || known_sign_bits(query_of(simd), source) > dropped ? FITS_SIGNED : 0) |
           (flags & FLAG_NUW || known_leading_zeros(known_bits(query_of(simd), source)) >= dropped ? FITS_UNSIGNED : 0);
}

static Vector pack_halves(Simd simd, Vector ymm, uint32_t width, unsigned fit)
{
    if (!fit && width < 8) {
        ymm = clear_upper_bytes((Simd){simd.selector, YMM_BYTES}, ymm, width, width / 2);
        fit = FITS_UNSIGNED;
    }
    ymm = in_register(simd, ymm);
    return pack_lanes(at_xmm(simd), ymm, upper_half(simd, ymm), width, fit);
}

Vector select_narrow(Simd simd, Value inst)
{
    uint32_t width = lanes_of(simd.selector, inst).width;
    Vector low = vector_of(operand_of(simd.selector, inst, 0)), high = vector_of(operand_of(simd.selector, inst, 1));
    unsigned fit = width == 4 ? FITS_NEITHER : fit_of(simd, inst, 0, width) & fit_of(simd, inst, 1, width);
    if (!has_integer_forms(simd)) {
        low = pack_halves(simd, low, 2 * width, fit);
        return join_halves(simd, low, pack_halves(simd, high, 2 * width, fit));
    }
    Vector packed = pack_lanes(simd, low, high, 2 * width, fit);
    return simd.size == XMM_BYTES ? packed : unary_by(simd, X86_VPERMQ, packed, shuffle_byte(0, 2, 1, 3));
}

static Vector truncate_by_shuffle(Simd simd, Vector source, Shape from, Shape to)
{
    Shuffle shuffle = new_shuffle(source, source, to.width, XMM_BYTES);
    for (uint32_t i = 0; i < to.count; i++)
        shuffle.lanes[i] = (int8_t)(i * from.width / to.width);
    return shuffle_within_halves(simd, shuffle);
}

Vector select_lane_truncation(Simd simd, Value inst)
{
    Value source = operand_of(simd.selector, inst, 0);
    Shape from = lanes_of(simd.selector, source), to = lanes_of(simd.selector, inst);
    Vector lanes = vector_of(source);
    unsigned fit = to.width == 4 ? FITS_NEITHER : fit_of(simd, inst, 0, to.width);
    bool is_one_pack = fit && from.width == 2 * to.width;
    if (from.bytes <= XMM_BYTES && !is_one_pack && (has(simd, FEATURE_SSSE3) || (to.width == 2 && to.count == 2)))
        return truncate_by_shuffle(simd, lanes, from, to);
    if (!fit && to.width == 1) {
        lanes = clear_upper_bytes(simd_for(simd.selector, source), lanes, from.width, 1);
        fit = FITS_UNSIGNED;
    }
    for (uint32_t width = from.width; width > to.width; width /= 2) {
        unsigned fit_now = fit && width > 2u * to.width ? FITS_SIGNED : fit;
        if (width == from.width && from.bytes > XMM_BYTES) {
            lanes = pack_halves(simd, lanes, width, fit_now);
        } else {
            lanes = in_register(simd, lanes);
            lanes = pack_lanes(simd, lanes, lanes, width, fit_now);
        }
    }
    return lanes;
}

/* ---- Conversions ---- */

static Vector convert_to_halves(Simd simd, Value source)
{
    VReg result = new_vector(simd.selector, XMM_BYTES);
    with_immediate(CURRENT_ROUNDING, emit_sized(simd.selector, X86_VCVTPS2PH, simd.size,
                                                OPERANDS(def_operand(result), use_of(simd.selector, source))));
    return vector_in(result);
}

Vector select_lane_conversion(Simd simd, Value inst)
{
    Value source = operand_of(simd.selector, inst, 0);
    uint32_t from = lanes_of(simd.selector, source).width, to = lanes_of(simd.selector, inst).width;
    simd = from > to ? simd_for(simd.selector, source) : simd;
    uint16_t opcode;
    switch (opcode_at(simd, inst)) {
    case OP_SITOFP: opcode = to == 8 ? X86_CVTDQ2PD : X86_CVTDQ2PS; break;
    case OP_FPTOSI: opcode = from == 8 ? X86_CVTTPD2DQ : X86_CVTTPS2DQ; break;
    case OP_CALL: opcode = from == 8 ? X86_CVTPD2DQ : X86_CVTPS2DQ; break;
    case OP_FPEXT: opcode = from == 2 ? X86_VCVTPH2PS : X86_CVTPS2PD; break;
    default:
        if (to == 2)
            return convert_to_halves(simd, source);
        opcode = X86_CVTPD2PS;
    }
    return unary_from(simd, opcode, vector_of(source), from < to ? simd.size / 2u : simd.size);
}
