/* Integer arithmetic in one lane. */
#include "interpret/gpu/operations.h"
#include "target/gcn/emulator/lanes.h"

static uint64_t saturated(int64_t exact, uint32_t width, bool is_signed)
{
    int64_t most = (int64_t)low_bits(width - is_signed);
    return (uint64_t)max_signed(min_signed(exact, most), is_signed ? -most - 1 : 0);
}

static uint64_t unsigned_result(LaneInput *in, uint64_t exact)
{
    in->carry = exact >> in->width;
    return in->clamps ? saturated((int64_t)exact, in->width, false) : exact;
}

static uint64_t signed_result(const LaneInput *in, int64_t exact)
{
    return in->clamps ? saturated(exact, in->width, true) : (uint64_t)exact;
}

static int64_t median(int64_t a, int64_t b, int64_t c)
{
    return max_signed(min_signed(a, b), min_signed(max_signed(a, b), c));
}

static int64_t element(uint64_t bits, uint32_t shift, uint32_t width, bool is_signed)
{
    return is_signed ? sign_extend(bits >> shift, width) : (int64_t)(bits >> shift & low_bits(width));
}

static uint64_t dot_product(const LaneInput *in, uint32_t width, bool is_signed)
{
    int64_t sum = element(in->c, 0, 32, is_signed);
    for (uint32_t shift = 0; shift < 32; shift += width)
        sum += element(in->a, shift, width, is_signed) * element(in->b, shift, width, is_signed);
    return in->clamps ? saturated(sum, 32, is_signed) : (uint64_t)sum;
}

static uint64_t sum_of_differences(LaneInput *in, uint32_t width)
{
    uint64_t sum = in->c;
    for (uint32_t shift = 0; shift < 32; shift += width)
        sum += (uint64_t)__builtin_llabs(element(in->a, shift, width, false) - element(in->b, shift, width, false));
    return unsigned_result(in, sum);
}

static uint64_t product_of_24_bits(const LaneInput *in, bool is_signed)
{
    return (uint64_t)(element(in->a, 0, 24, is_signed) * element(in->b, 0, 24, is_signed));
}

static uint64_t compute_bitwise(const LaneInput *in)
{
    uint64_t a = in->a, b = in->b, c = in->c;
    switch (in->opcode) {
    case GCN_V_CNDMASK_B32: return in->carry ? b : a;
    case GCN_V_NOT_B32: return ~a;
    case GCN_V_AND_B32: return a & b;
    case GCN_V_OR_B32: return a | b;
    case GCN_V_XOR_B32: return a ^ b;
    case GCN_V_XNOR_B32: return ~(a ^ b);
    case GCN_V_AND_OR_B32: return (a & b) | c;
    case GCN_V_OR3_B32: return a | b | c;
    case GCN_V_BFI_B32: return (a & b) | (~a & c);
    case GCN_V_LSHL_OR_B32: return a << b % 32 | c;
    case GCN_V_LSHLREV_B16:
    case GCN_V_PK_LSHLREV_B16:
    case GCN_V_LSHLREV_B32: return b << (a & (in->width - 1));
    case GCN_V_LSHRREV_B16:
    case GCN_V_PK_LSHRREV_B16:
    case GCN_V_LSHRREV_B32: return b >> (a & (in->width - 1));
    case GCN_V_ASHRREV_I16:
    case GCN_V_PK_ASHRREV_I16:
    case GCN_V_ASHRREV_I32: return (uint64_t)(sign_extend(b, in->width) >> (a & (in->width - 1)));
    case GCN_V_LSHLREV_B64: return b << a % 64;
    case GCN_V_LSHRREV_B64: return b >> a % 64;
    case GCN_V_ASHRREV_I64: return (uint64_t)((int64_t)b >> a % 64);
    case GCN_V_ALIGNBIT_B32: return (a << 32 | b) >> c % 32;
    case GCN_V_ALIGNBYTE_B32: return (a << 32 | b) >> 8 * (c % 4);
    case GCN_V_BFE_U32:
    case GCN_V_BFE_I32: return extract_bit_field((uint32_t)a, (uint32_t)b, (uint32_t)c, in->opcode == GCN_V_BFE_I32);
    case GCN_V_BFM_B32: return low_bits(a % 32) << b % 32;
    case GCN_V_PERM_B32: return permute_bytes((uint32_t)a, (uint32_t)b, (uint32_t)c);
    case GCN_V_BFREV_B32: return reversed_bits(a, 32);
    case GCN_V_FFBL_B32: return first_one_from_low(a);
    case GCN_V_FFBH_U32: return first_one_from_high(a, 32);
    case GCN_V_FFBH_I32: return first_one_from_high(a >> 31 ? (uint32_t)~a : a, 32);
    case GCN_V_BCNT_U32_B32: return (uint64_t)__builtin_popcountll(a) + b;
    case GCN_V_MBCNT_LO_U32_B32: return count_earlier_lanes((uint32_t)a, 0, in->lane) + b;
    case GCN_V_MBCNT_HI_U32_B32: return count_earlier_lanes((uint32_t)a, 1, in->lane) + b;
    default: return a; /* The moves. */
    }
}

uint64_t compute_integer_lane(LaneInput *in)
{
    uint64_t a = in->a, b = in->b, c = in->c, sum;
    int64_t sa = sign_extend(a, in->width), sb = sign_extend(b, in->width), sc = sign_extend(c, in->width);
    switch (in->opcode) {
    case GCN_V_ADD_U16:
    case GCN_V_PK_ADD_U16:
    case GCN_V_ADD_U32:
    case GCN_V_ADD_CO_U32:
    case GCN_V_ADDC_CO_U32: return unsigned_result(in, a + b + in->carry);
    case GCN_V_SUB_U16:
    case GCN_V_PK_SUB_U16:
    case GCN_V_SUB_U32:
    case GCN_V_SUB_CO_U32:
    case GCN_V_SUBB_CO_U32: return unsigned_result(in, a - b - in->carry);
    case GCN_V_SUBREV_U16:
    case GCN_V_SUBREV_U32:
    case GCN_V_SUBREV_CO_U32:
    case GCN_V_SUBBREV_CO_U32: return unsigned_result(in, b - a - in->carry);
    case GCN_V_ADD_I16:
    case GCN_V_PK_ADD_I16:
    case GCN_V_ADD_I32: return signed_result(in, sa + sb);
    case GCN_V_SUB_I16:
    case GCN_V_PK_SUB_I16:
    case GCN_V_SUB_I32: return signed_result(in, sa - sb);
    case GCN_V_ADD3_U32: return a + b + c;
    case GCN_V_XAD_U32: return (a ^ b) + c;
    case GCN_V_LSHL_ADD_U32: return (a << b % 32) + c;
    case GCN_V_LSHL_ADD_U64: return (a << b % 8) + c;
    case GCN_V_ADD_LSHL_U32: return (a + b) << c % 32;
    case GCN_V_SAD_U8: return sum_of_differences(in, 8);
    case GCN_V_SAD_U32: return sum_of_differences(in, 32);

    case GCN_V_MUL_LO_U16:
    case GCN_V_PK_MUL_LO_U16:
    case GCN_V_MUL_LO_U32: return a * b;
    case GCN_V_MUL_HI_U32: return a * b >> 32;
    case GCN_V_MUL_HI_I32: return (uint64_t)(sa * sb) >> 32;
    case GCN_V_MUL_U32_U24:
    case GCN_V_MAD_U32_U24: return unsigned_result(in, product_of_24_bits(in, false) + c);
    case GCN_V_MUL_I32_I24:
    case GCN_V_MAD_I32_I24: return signed_result(in, (int64_t)product_of_24_bits(in, true) + sc);
    case GCN_V_MUL_HI_U32_U24: return product_of_24_bits(in, false) >> 32;
    case GCN_V_MUL_HI_I32_I24: return product_of_24_bits(in, true) >> 32;
    case GCN_V_MAD_LEGACY_U16:
    case GCN_V_MAD_U16:
    case GCN_V_PK_MAD_U16: return unsigned_result(in, a * b + c);
    case GCN_V_MAD_LEGACY_I16:
    case GCN_V_MAD_I16:
    case GCN_V_PK_MAD_I16: return signed_result(in, sa * sb + sc);
    case GCN_V_MAD_U32_U16: return a * b + c;
    case GCN_V_MAD_I32_I16: return (uint64_t)(sa * sb) + c;
    case GCN_V_MAD_U64_U32: in->carry = __builtin_add_overflow(a * b, c, &sum); return sum;
    case GCN_V_MAD_I64_I32: in->carry = (__int128)(sa * sb) + (int64_t)c < 0; return (uint64_t)(sa * sb) + c;
    case GCN_V_DOT2_I32_I16:
    case GCN_V_DOT2C_I32_I16: return dot_product(in, 16, true);
    case GCN_V_DOT4_I32_I8:
    case GCN_V_DOT4C_I32_I8: return dot_product(in, 8, true);
    case GCN_V_DOT8_I32_I4:
    case GCN_V_DOT8C_I32_I4: return dot_product(in, 4, true);
    case GCN_V_DOT2_U32_U16: return dot_product(in, 16, false);
    case GCN_V_DOT4_U32_U8: return dot_product(in, 8, false);
    case GCN_V_DOT8_U32_U4: return dot_product(in, 4, false);

    case GCN_V_MIN_U16:
    case GCN_V_PK_MIN_U16:
    case GCN_V_MIN_U32: return min_unsigned(a, b);
    case GCN_V_MAX_U16:
    case GCN_V_PK_MAX_U16:
    case GCN_V_MAX_U32: return max_unsigned(a, b);
    case GCN_V_MIN_I16:
    case GCN_V_PK_MIN_I16:
    case GCN_V_MIN_I32: return (uint64_t)min_signed(sa, sb);
    case GCN_V_MAX_I16:
    case GCN_V_PK_MAX_I16:
    case GCN_V_MAX_I32: return (uint64_t)max_signed(sa, sb);
    case GCN_V_MIN3_U16:
    case GCN_V_MIN3_U32: return min_unsigned(min_unsigned(a, b), c);
    case GCN_V_MAX3_U16:
    case GCN_V_MAX3_U32: return max_unsigned(max_unsigned(a, b), c);
    case GCN_V_MIN3_I16:
    case GCN_V_MIN3_I32: return (uint64_t)min_signed(min_signed(sa, sb), sc);
    case GCN_V_MAX3_I16:
    case GCN_V_MAX3_I32: return (uint64_t)max_signed(max_signed(sa, sb), sc);
    case GCN_V_MED3_U16:
    case GCN_V_MED3_U32: return (uint64_t)median((int64_t)a, (int64_t)b, (int64_t)c);
    case GCN_V_MED3_I16:
    case GCN_V_MED3_I32: return (uint64_t)median(sa, sb, sc);
    case GCN_V_CVT_PK_U16_U32: return min_unsigned(a, UINT16_MAX) | min_unsigned(b, UINT16_MAX) << 16;
    case GCN_V_CVT_PK_I16_I32: return (uint16_t)saturated(sa, 16, true) | saturated(sb, 16, true) << 16;
    default: return compute_bitwise(in);
    }
}

/* A condition's code has a bit each for less, equal, greater and unordered. */
bool compare_lane(const LaneInput *in)
{
    enum { UNSIGNED_CODE = 8 };
    uint32_t code = gcn_table[in->opcode].code;
    if (in->opcode < GCN_V_CMP_F_F16)
        return real_classify(in->format, in->a) & in->b;
    if (in->opcode < GCN_V_CMP_F_I16) {
        RealOrder order = real_compare(in->format, in->a, in->b);
        return code >> (order == REAL_LESS ? 0 : order == REAL_EQUAL ? 1 : order == REAL_GREATER ? 2 : 3) & 1;
    }
    bool is_less = code & UNSIGNED_CODE ? in->a < in->b : sign_extend(in->a, in->width) < sign_extend(in->b, in->width);
    return code >> (is_less ? 0 : in->a == in->b ? 1 : 2) & 1;
}
