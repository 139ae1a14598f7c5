/* Says which vector operations x86 selects, and rewrites those that it can do better than the shared code would. */
#include "analysis/known_bits.h"
#include "codegen/legalize/vector/pieces.h"
#include "ir/evaluate.h"
#include "target/x86/instruction.h"
#include "target/x86/vector/support.h"

TypeId x86_vector_part(Compilation *compilation, TypeId vector)
{
    return vector_part_in(compilation->module, vector, has_feature(compilation, FEATURE_AVX) ? 256 : 128);
}

static bool can_use(const Legalizer *legalizer, Feature feature)
{
    return has_feature(legalizer->compilation, feature);
}

static bool is_single_or_double(TypeId element)
{
    return element == FLOAT_TYPE || element == DOUBLE_TYPE;
}

static Value at_width(Legalizer *legalizer, Value integers, uint32_t width, bool is_signed)
{
    return resize(legalizer, integers, with_lane_width(legalizer, value_type(legalizer, integers), width), is_signed);
}

/* ---- Shifts ---- */

static Value shift_at_width(Legalizer *legalizer, Opcode opcode, Value source, Value amounts, uint32_t width)
{
    Value scalar = splatted_scalar(legalizer->function, amounts);
    Value wide = at_width(legalizer, source, width, opcode == OP_ASHR);
    amounts = scalar ? splat_like(legalizer, at_width(legalizer, scalar, width, false), value_type(legalizer, wide))
                     : at_width(legalizer, amounts, width, false);
    return convert(legalizer, OP_TRUNC, binary(legalizer, opcode, wide, amounts), value_type(legalizer, source));
}

/* The sign bit, once shifted, is flipped and taken away again, which borrows from all above it. */
static Value shift_signed_by_unsigned(Legalizer *legalizer, Value source, Value amounts)
{
    uint32_t width = width_of(legalizer, source);
    TypeId type = value_type(legalizer, source);
    if (is_splat_of(legalizer->module, amounts, width - 1))
        return convert(legalizer, OP_SEXT, compare_with(legalizer, ICMP_SLT, source, 0), type);
    Value sign = binary(legalizer, OP_LSHR, int_constant(legalizer->module, type, sign_bit_of(width)), amounts);
    return binary(legalizer, OP_SUB, binary(legalizer, OP_XOR, binary(legalizer, OP_LSHR, source, amounts), sign),
                  sign);
}

static Value shift_each_lane(Legalizer *legalizer, Opcode opcode, Value source, Value amounts)
{
    TypeId type = value_type(legalizer, source);
    uint32_t length = length_of(legalizer, source), mask[4];
    Value shifted[4];
    for (uint32_t i = 0; i < length; i++)
        shifted[i] = binary(legalizer, opcode, source,
                            splat_like(legalizer, build_extract_element(&legalizer->builder, amounts, i), type));
    for (uint32_t run = 1; run < length; run *= 2) {
        for (uint32_t first = 0; first < length; first += 2 * run) {
            for (uint32_t i = 0; i < length; i++)
                mask[i] = i - first >= 2 * run ? POISON_LANE : i - first < run ? i : length + i;
            shifted[first] =
                build_shuffle(&legalizer->builder, shifted[first], shifted[first + run], (IdSpan){mask, length});
        }
    }
    return shifted[0];
}

static Value shift_bit_by_bit(Legalizer *legalizer, Opcode opcode, Value source, Value amounts)
{
    for (uint32_t step = 1; step < width_of(legalizer, source); step *= 2) {
        Value is_clear = compare_with(legalizer, ICMP_EQ, binary_with(legalizer, OP_AND, amounts, step), 0);
        source = choose(legalizer, is_clear, source, binary_with(legalizer, opcode, source, step));
    }
    return source;
}

/* A shift reads its count from the low 64 bits of a register. That is made next to the splat, outside of any loop. */
static Value shift_by_distant_splat(Legalizer *legalizer, Opcode opcode, Value source, Value amounts)
{
    TypeId type = value_type(legalizer, source);
    uint32_t width = width_of(legalizer, source), length = length_of(legalizer, source), lanes[YMM_BYTES];
    for (uint32_t i = 0; i < length; i++)
        lanes[i] = signed_constant(legalizer->module, element_of(legalizer, source), i == 0 ? -1 : 0);
    Value first_lane = aggregate_constant(legalizer->module, type, (IdSpan){lanes, length});
    Value count = width == 64
                      ? amounts
                      : build_shared(legalizer, (Inst){.opcode = OP_AND, .type = type}, IDS(amounts, first_lane));
    return build_machine_operation(&legalizer->builder, lane_shift_opcode(opcode, width / 8), type, source, count);
}

static Value lower_shift(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    Value source = input(legalizer, inst, 0), amounts = input(legalizer, inst, 1);
    uint32_t width = width_of(legalizer, inst);
    uint64_t amount;
    bool is_immediate = match_int(legalizer->module, splat_ignoring_poison(legalizer->module, amounts), &amount);
    bool is_uniform = is_immediate || splatted_scalar(legalizer->function, amounts),
         has_avx2 = can_use(legalizer, FEATURE_AVX2);
    if (is_undef_or_poison(legalizer->module, splat_element(legalizer->module, amounts)))
        return source;
    if (opcode == OP_ASHR && (width == 64 || (width == 8 && is_immediate)))
        return shift_signed_by_unsigned(legalizer, source, amounts);
    if (!is_immediate && width > 8 && !(has_avx2 && width >= 32) && width * length_of(legalizer, inst) >= 64 &&
        is_splat_shuffle(legalizer->function, amounts) &&
        block_of(legalizer->function, amounts) != block_of(legalizer->function, inst))
        return shift_by_distant_splat(legalizer, opcode, source, amounts);
    if (is_immediate || (is_uniform && width > 8) || (has_avx2 && width >= 32))
        return inst;
    if (opcode == OP_SHL && is_constant(amounts) && width < 64)
        return binary(legalizer, OP_MUL, source, binary(legalizer, OP_SHL, number_like(legalizer, source, 1), amounts));
    if (is_uniform || (has_avx2 && length_of(legalizer, inst) <= 16))
        return shift_at_width(legalizer, opcode, source, amounts, is_uniform ? 16 : 32);
    return (width >= 32 ? shift_each_lane : shift_bit_by_bit)(legalizer, opcode, source, amounts);
}

static Value lower_high_product(Legalizer *legalizer, Value inst)
{
    uint32_t width = width_of(legalizer, inst);
    if (width != 8)
        return width < 64 ? inst : NO_VALUE;
    bool is_signed = opcode_of(legalizer->function, inst) == OP_SMUL_HIGH;
    Value left = at_width(legalizer, input(legalizer, inst, 0), 16, is_signed);
    Value product = binary(legalizer, OP_MUL, left, at_width(legalizer, input(legalizer, inst, 1), 16, is_signed));
    return at_width(legalizer, binary_with(legalizer, OP_LSHR, product, 8), 8, false);
}

/* ---- Conversions. x86 has only those of signed doublewords. ---- */

/* Both terms are exact, so only their sum rounds. */
static Value unsigned_to_real(Legalizer *legalizer, Value source, TypeId type)
{
    if (scalar_type(legalizer->module, type) == DOUBLE_TYPE) {
        Value lowered = convert(legalizer, OP_SITOFP, binary_with(legalizer, OP_XOR, source, INT32_MIN), type);
        return binary(legalizer, OP_FADD, lowered, float_like(legalizer, lowered, 0x1p31));
    }
    Value high = convert(legalizer, OP_SITOFP, binary_with(legalizer, OP_LSHR, source, 16), type);
    Value low = convert(legalizer, OP_SITOFP, binary_with(legalizer, OP_AND, source, 0xffff), type);
    return binary(legalizer, OP_FADD, binary(legalizer, OP_FMUL, high, float_like(legalizer, high, 0x1p16)), low);
}

/* Each half goes into the fraction of a power of two. Taking those away is exact, so only the sum rounds. */
static Value quadwords_to_doubles(Legalizer *legalizer, Value source, TypeId type, bool is_signed)
{
    const int64_t two_to_52 = INT64_C(0x433) << 52, two_to_84 = INT64_C(0x453) << 52;
    Value low = binary_with(legalizer, OP_OR, binary_with(legalizer, OP_AND, source, UINT32_MAX), two_to_52);
    Value high = binary_with(legalizer, OP_XOR, binary_with(legalizer, OP_LSHR, source, 32),
                             two_to_84 | (int64_t)is_signed << 31);
    high = convert(legalizer, OP_BITCAST, high, type);
    high = binary(legalizer, OP_FSUB, high, float_like(legalizer, high, 0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0)));
    return binary(legalizer, OP_FADD, high, convert(legalizer, OP_BITCAST, low, type));
}

static Value lower_to_real(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    bool is_signed = opcode_of(legalizer->function, inst) == OP_SITOFP;
    if (element_of(legalizer, inst) == DOUBLE_TYPE && width_of(legalizer, source) == 64 &&
        lanes_per_piece(legalizer, source) > 1)
        return quadwords_to_doubles(legalizer, source, type, is_signed);
    if (!is_single_or_double(element_of(legalizer, inst)) || width_of(legalizer, source) == 64)
        return NO_VALUE;
    if (width_of(legalizer, source) < 32)
        return convert(legalizer, OP_SITOFP, at_width(legalizer, source, 32, is_signed), type);
    if (is_signed)
        return inst;
    if (has_flags(legalizer->function, inst, FLAG_NNEG) ||
        is_known_non_negative(anywhere_in(legalizer->function), source))
        return convert(legalizer, OP_SITOFP, source, type);
    return unsigned_to_real(legalizer, source, type);
}

static Value lower_to_integer(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    bool is_signed = opcode_of(legalizer->function, inst) == OP_FPTOSI;
    if (!is_single_or_double(element_of(legalizer, source)) || width_of(legalizer, inst) == 64)
        return NO_VALUE;
    if (width_of(legalizer, inst) < 32) {
        Value wide = convert(legalizer, OP_FPTOSI, source, with_lane_width(legalizer, type, 32));
        return build_operation(legalizer, OP_TRUNC, is_signed ? FLAG_NSW : FLAG_NUW, type, IDS(wide));
    }
    return is_signed ? inst : expand_float_to_unsigned(legalizer, inst);
}

static bool converts_precision(Legalizer *legalizer, TypeId narrow, TypeId wide)
{
    return (narrow == FLOAT_TYPE && wide == DOUBLE_TYPE) ||
           (narrow == HALF_TYPE && wide == FLOAT_TYPE && can_use(legalizer, FEATURE_F16C));
}

/* ---- Intrinsics ---- */

static Value swap_bytes(Legalizer *legalizer, Value vector)
{
    TypeId type = value_type(legalizer, vector);
    uint32_t width = width_of(legalizer, vector) / 8, count = width * length_of(legalizer, vector), mask[YMM_BYTES];
    for (uint32_t i = 0; i < count; i++)
        mask[i] = i ^ (width - 1);
    Value bytes = convert(legalizer, OP_BITCAST, vector, piece_type(legalizer, I8_TYPE, count));
    return convert(legalizer, OP_BITCAST, build_shuffle(&legalizer->builder, bytes, bytes, (IdSpan){mask, count}),
                   type);
}

/* By whole bytes it is a shuffle. */
static Value rotate_by_shuffle(Legalizer *legalizer, Value inst, bool is_left)
{
    Value vector = input(legalizer, inst, 0);
    uint32_t width = width_of(legalizer, vector) / 8, count = width * length_of(legalizer, vector), mask[YMM_BYTES];
    uint64_t amount;
    if (vector != input(legalizer, inst, 1) || !match_splat(legalizer->module, input(legalizer, inst, 2), &amount) ||
        amount % (can_use(legalizer, FEATURE_SSSE3) ? 8 : 16) != 0)
        return NO_VALUE;
    for (uint32_t i = 0; i < count; i++)
        mask[i] = i - i % width + (uint32_t)((is_left ? i - amount / 8 : i + amount / 8) % width);
    Value bytes = convert(legalizer, OP_BITCAST, vector, piece_type(legalizer, I8_TYPE, count));
    return convert(legalizer, OP_BITCAST, build_shuffle(&legalizer->builder, bytes, bytes, (IdSpan){mask, count}),
                   value_type(legalizer, inst));
}

/* Gives each byte the entry of a table for each of its halves. */
static Value count_ones_by_table(Legalizer *legalizer, Value bytes)
{
    Module *module = legalizer->module;
    TypeId type = value_type(legalizer, bytes);
    Value counts[YMM_BYTES];
    for (uint32_t i = 0; i < YMM_BYTES; i++)
        counts[i] = int_constant(module, I8_TYPE, (uint64_t)__builtin_popcount(i % 16));
    uint32_t length = (uint32_t)max_unsigned(length_of(legalizer, bytes), XMM_BYTES);
    Value table = aggregate_constant(module, piece_type(legalizer, I8_TYPE, length), (IdSpan){counts, length});
    Value low = build_machine_operation(&legalizer->builder, X86_PSHUFB, type, table,
                                        binary_with(legalizer, OP_AND, bytes, 15));
    Value high = build_machine_operation(&legalizer->builder, X86_PSHUFB, type, table,
                                         binary_with(legalizer, OP_LSHR, bytes, 4));
    return binary(legalizer, OP_ADD, low, high);
}

static Value count_ones(Legalizer *legalizer, Value vector)
{
    TypeId type = value_type(legalizer, vector);
    uint32_t width = width_of(legalizer, vector), size = width / 8 * length_of(legalizer, vector);
    if (width == 8)
        return can_use(legalizer, FEATURE_SSSE3) ? count_ones_by_table(legalizer, vector) : NO_VALUE;
    Value bytes = apply(legalizer, INTRINSIC_CTPOP,
                        IDS(convert(legalizer, OP_BITCAST, vector, piece_type(legalizer, I8_TYPE, size))));
    if (width == 64)
        return build_machine_operation(&legalizer->builder, X86_PSADBW, type, bytes, number_like(legalizer, bytes, 0));
    Value words = convert(legalizer, OP_BITCAST, bytes, piece_type(legalizer, I16_TYPE, size / 2));
    words = binary_with(legalizer, OP_LSHR, binary_with(legalizer, OP_MUL, words, 0x101), 8);
    return width == 16 ? words
                       : build_machine_operation(&legalizer->builder, X86_PMADDWD, type, words,
                                                 number_like(legalizer, words, 1));
}

static Value lower_lane_intrinsic(Legalizer *legalizer, Value inst, Intrinsic intrinsic)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    uint32_t width = width_of(legalizer, inst);
    if (intrinsic == INTRINSIC_ABS || lane_intrinsic_opcode(legalizer->compilation, intrinsic, width / 8))
        return inst;
    switch (intrinsic) {
    case INTRINSIC_BSWAP: return swap_bytes(legalizer, left);
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: return rotate_by_shuffle(legalizer, inst, intrinsic == INTRINSIC_FSHL);
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX:
        if (width != 16)
            return NO_VALUE;
        return binary(legalizer, intrinsic == INTRINSIC_UMIN ? OP_SUB : OP_ADD,
                      intrinsic == INTRINSIC_UMIN ? left : right,
                      apply(legalizer, INTRINSIC_USUB_SAT, IDS(left, right)));
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ: return width == 64 ? split_lanewise(legalizer, inst, 1) : NO_VALUE;
    case INTRINSIC_CTPOP: return count_ones(legalizer, left);
    default: return NO_VALUE;
    }
}

Value round_by_truncating(Legalizer *legalizer, Value number)
{
    TypeId type = value_type(legalizer, number);
    Value nearly_half = real_constant(legalizer->module, type, real_from_double(format_of(legalizer, number), 0.5) - 1);
    Value sum = binary(legalizer, OP_FADD, number, apply(legalizer, INTRINSIC_COPYSIGN, IDS(nearly_half, number)));
    return apply(legalizer, INTRINSIC_TRUNC, IDS(sum));
}

static bool is_selected_on_floats(Legalizer *legalizer, Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_FABS:
    case INTRINSIC_COPYSIGN:
    case INTRINSIC_SQRT:
    case INTRINSIC_FMULADD:
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM: return true;
    case INTRINSIC_FMA: return can_use(legalizer, FEATURE_FMA);
    case INTRINSIC_FLOOR:
    case INTRINSIC_CEIL:
    case INTRINSIC_TRUNC:
    case INTRINSIC_RINT:
    case INTRINSIC_NEARBYINT:
    case INTRINSIC_ROUNDEVEN: return can_use(legalizer, FEATURE_SSE41);
    default: return false;
    }
}

/* ---- Masked loads and stores, which AVX has for lanes of 32 and 64 bits ---- */

static Value call_masked_move(Legalizer *legalizer, Value pointer, Value mask, Value stored)
{
    TypeId integers = value_type(legalizer, mask);
    bool is_double = lane_width(legalizer, integers) == 64, is_wide = type_bits(legalizer->module, integers) > 128;
    TypeId reals = type_shaped_like(legalizer->module, integers, is_double ? DOUBLE_TYPE : FLOAT_TYPE);
    Text name = arena_format(legalizer->scratch, "llvm.x86.avx.mask%s.p%c%s", stored ? "store" : "load",
                             is_double ? 'd' : 's', is_wide ? ".256" : "");
    if (stored)
        return call_runtime(legalizer, name.bytes, VOID_TYPE,
                            IDS(pointer, mask, convert(legalizer, OP_BITCAST, stored, reals)));
    return call_runtime(legalizer, name.bytes, reals, IDS(pointer, mask));
}

static Value lower_masked_move(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    uint32_t is_store = intrinsic_of(legalizer->function, inst) == INTRINSIC_MASKED_STORE;
    Value vector = input(legalizer, inst, is_store ? 0 : 2), pointer = input(legalizer, inst, is_store),
          booleans = input(legalizer, inst, is_store + 1);
    TypeId type = value_type(legalizer, vector), element = scalar_type(module, type);
    uint32_t width = lane_width(legalizer, type), length = length_of(legalizer, vector),
             lanes = lanes_per_part(legalizer, type);
    if (!can_use(legalizer, FEATURE_AVX) || lanes == 1 || width < 32 || value_type(legalizer, pointer) != PTR_TYPE ||
        is_pointer_type(module, element))
        return NO_VALUE;
    lanes = (uint32_t)max_unsigned(lanes, 128 / width);
    uint32_t count = pieces_to_cover(length, lanes), *pieces = new_ids(legalizer, count),
             *padding = new_ids(legalizer, count * lanes);
    for (uint32_t i = 0; i < count * lanes; i++)
        padding[i] = (uint32_t)min_unsigned(i, length);
    Value mask = mask_of(legalizer, booleans, width);
    mask = build_shuffle(&legalizer->builder, mask, zero_constant(module, value_type(legalizer, mask)),
                         (IdSpan){padding, count * lanes});
    for (uint32_t i = 0; i < count; i++) {
        Value address = build_byte_offset(&legalizer->builder, 0, pointer, (int64_t)i * lanes * width / 8);
        Value moved = call_masked_move(legalizer, address, stride_lanes(legalizer, mask, NO_VALUE, i * lanes, 1, lanes),
                                       is_store ? take_lanes(legalizer, vector, i * lanes, lanes) : NO_VALUE);
        pieces[i] = is_store ? NO_VALUE : convert(legalizer, OP_BITCAST, moved, piece_type(legalizer, element, lanes));
    }
    if (is_store)
        return LOWERED;
    Value loaded = join_pieces(legalizer, piece_type(legalizer, element, count * lanes), (IdSpan){pieces, count});
    loaded = count * lanes == length ? loaded : stride_lanes(legalizer, loaded, NO_VALUE, 0, 1, length);
    return is_zero(module, vector) || is_undef_or_poison(module, vector) ? loaded
                                                                         : choose(legalizer, booleans, loaded, vector);
}

/* ---- Dispatch ---- */

static Value lower_float_lane_intrinsic(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    if (intrinsic == INTRINSIC_ROUND && can_use(legalizer, FEATURE_SSE41))
        return round_by_truncating(legalizer, input(legalizer, inst, 0));
    if (intrinsic == INTRINSIC_LRINT)
        return width_of(legalizer, inst) == 32 ? inst : NO_VALUE;
    return is_selected_on_floats(legalizer, intrinsic) ? inst : NO_VALUE;
}

static Value lower_on_floats(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    TypeId from = element_of(legalizer, input(legalizer, inst, 0)), to = element_of(legalizer, inst);
    switch (opcode) {
    case OP_FPTOSI:
    case OP_FPTOUI: return lower_to_integer(legalizer, inst);
    case OP_FPEXT: return converts_precision(legalizer, from, to) ? inst : NO_VALUE;
    case OP_FPTRUNC: return converts_precision(legalizer, to, from) ? inst : NO_VALUE;
    case OP_CALL: return is_single_or_double(from) ? lower_float_lane_intrinsic(legalizer, inst) : NO_VALUE;
    default: return is_single_or_double(from) ? inst : NO_VALUE;
    }
}

static Value lower_on_integers(Legalizer *legalizer, Value inst)
{
    switch (opcode_of(legalizer->function, inst)) {
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return lower_shift(legalizer, inst);
    case OP_UMUL_HIGH:
    case OP_SMUL_HIGH: return lower_high_product(legalizer, inst);
    case OP_CALL: return lower_lane_intrinsic(legalizer, inst, intrinsic_of(legalizer->function, inst));
    default: return inst;
    }
}

static bool works_by_lane(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_CALL)
        return (is_lanewise_intrinsic(intrinsic_of(function, inst)) ||
                intrinsic_of(function, inst) == INTRINSIC_LRINT) &&
               is_vector_type(function->module, type_of(function, inst));
    if (opcode_has(opcode, TRAIT_DIVISION) || opcode == OP_FREM || opcode == OP_BITCAST)
        return false;
    return is_binary_opcode(opcode) || is_cast_opcode(opcode) || opcode == OP_FNEG || opcode == OP_UMUL_HIGH ||
           opcode == OP_SMUL_HIGH || opcode == OP_COMPARE_LANES || opcode == OP_BLEND;
}

/* Without AVX2, ymm has only logic for integers. That is worth joining halves for only if they are not apart. */
static bool needs_halves(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    if (can_use(legalizer, FEATURE_AVX2) || type_bits(legalizer->module, value_type(legalizer, inst)) <= 128)
        return false;
    if (opcode >= OP_AND && opcode <= OP_XOR)
        return opcode_of(legalizer->function, input(legalizer, inst, 0)) == OP_PIECES;
    return opcode != OP_BLEND;
}

/* A short constant is stored as an immediate. */
static Value lower_constant_store(Legalizer *legalizer, Value inst)
{
    Value vector = input(legalizer, inst, 0);
    uint64_t bits = type_bits(legalizer->module, value_type(legalizer, vector));
    if (!is_constant(vector) || bits > 64 || !is_legal_type(legalizer, value_type(legalizer, vector)))
        return NO_VALUE;
    rebuild(legalizer, inst, VOID_TYPE,
            IDS(convert(legalizer, OP_BITCAST, vector, integer_type(legalizer->module, (uint32_t)bits)),
                input(legalizer, inst, 1)));
    return LOWERED;
}

/* Several lanes from the upper half of a ymm register share its extraction. */
static Value lower_upper_extraction(Legalizer *legalizer, Value inst)
{
    Value vector = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, vector);
    uint32_t half = length_of(legalizer, vector) / 2;
    uint64_t lane;
    if (!is_local(vector) || use_count(legalizer->function, vector) < 2 ||
        opcode_of(legalizer->function, vector) == OP_PIECES ||
        !match_int(legalizer->module, input(legalizer, inst, 1), &lane) || lane - half >= half ||
        type_bits(legalizer->module, type) != 8 * YMM_BYTES || !is_legal_type(legalizer, type) ||
        splatted_scalar(legalizer->function, vector))
        return NO_VALUE;
    return build_extract_element(&legalizer->builder, shared_half(legalizer, vector, true), (uint32_t)lane - half);
}

Value x86_lower_vector(Legalizer *legalizer, Value inst)
{
    Function *function = legalizer->function;
    Opcode opcode = opcode_of(function, inst);
    Intrinsic intrinsic = intrinsic_of(function, inst);
    if (intrinsic == INTRINSIC_UNKNOWN)
        return check_x86_intrinsic(legalizer->compilation, inst) ? inst : NO_VALUE;
    if (intrinsic == INTRINSIC_MASKED_LOAD || intrinsic == INTRINSIC_MASKED_STORE)
        return lower_masked_move(legalizer, inst);
    if (opcode == OP_STORE)
        return lower_constant_store(legalizer, inst);
    if (opcode == OP_EXTRACTELEMENT)
        return lower_upper_extraction(legalizer, inst);
    if (!works_by_lane(function, inst))
        return NO_VALUE;
    TypeId type = value_type(legalizer, inst), source = value_type(legalizer, input(legalizer, inst, 0));
    if (!is_legal_type(legalizer, type) || (source != type && !is_legal_type(legalizer, source))) {
        bool extends_directly = (opcode == OP_ZEXT || opcode == OP_SEXT) && can_use(legalizer, FEATURE_SSE41) &&
                                !is_boolean_type(legalizer->module, source);
        return extends_directly ? split_to_registers(legalizer, inst) : NO_VALUE;
    }
    if (opcode >= OP_PTRTOINT && opcode <= OP_PTRTOADDR)
        return lane_width(legalizer, type) == lane_width(legalizer, source) ? inst : NO_VALUE;
    if (opcode == OP_SITOFP || opcode == OP_UITOFP)
        return lower_to_real(legalizer, inst);
    if (is_float_type(scalar_type(legalizer->module, source)))
        return lower_on_floats(legalizer, inst);
    if (needs_halves(legalizer, inst))
        return split_lanewise(legalizer, inst, length_of(legalizer, inst) / 2);
    return lower_on_integers(legalizer, inst);
}
