/* Integers of illegal widths: casts, loads and stores by parts, and arithmetic at a wider type. */
#include "analysis/known_bits.h"
#include "codegen/legalize/steps.h"

TypeId computing_type(Legalizer *legalizer, TypeId integer)
{
    uint32_t width = integer_width(legalizer->module, integer), word = word_bits(legalizer);
    if (width > word)
        return width % word ? integer_type(legalizer->module, (uint32_t)align_up(width, word)) : integer;
    return narrowest_integer(legalizer->module, legalizer->legality->computed, width);
}

/* ---- Casts ---- */

/* Fills the bits of a part from `width` up with zeros, or with the sign. */
static Value clean_part(Legalizer *legalizer, Value part, uint32_t width, bool is_signed)
{
    uint32_t excess = width_of(legalizer, part) - width;
    if (excess == 0)
        return part;
    Query query = {.function = legalizer->function, .has_unfinished_phis = true};
    if (!is_signed)
        return known_leading_zeros(known_bits(query, part)) >= excess
                   ? part
                   : binary(legalizer, OP_AND, part, low_mask_like(legalizer, part, width));
    if (known_sign_bits(query, part) > excess)
        return part;
    return binary_with(legalizer, OP_ASHR, binary_with(legalizer, OP_SHL, part, excess), excess);
}

typedef enum { WITH_GARBAGE, WITH_ZEROS, WITH_SIGN } Extension;

static Value resize_parts(Legalizer *legalizer, Value source, TypeId type, Extension extension)
{
    Parts wanted = parts_of_type(legalizer->compilation, type);
    uint32_t width = width_of(legalizer, source), word = word_bits(legalizer);
    uint32_t kept = (uint32_t)min_unsigned(wanted.count, (width + word - 1) / word);
    Value *parts = arena_array(legalizer->scratch, wanted.count, sizeof *parts), *top = &parts[kept - 1];
    for (uint32_t i = 0; i < kept; i++)
        parts[i] = get_part(legalizer, source, i);
    uint32_t top_width = width - (kept - 1) * word;
    bool is_exact = top_width == width_of(legalizer, *top);
    *top = resize(legalizer, *top, wanted.items[0].type, extension == WITH_SIGN);
    if (extension != WITH_GARBAGE && !is_exact)
        *top = clean_part(legalizer, *top, top_width, extension == WITH_SIGN);
    if (kept < wanted.count) {
        Value fill = extension == WITH_SIGN ? sign_mask(legalizer, *top) : number_like(legalizer, *top, 0);
        for (uint32_t i = kept; i < wanted.count; i++)
            parts[i] = fill;
    }
    return join_parts(legalizer, type, (IdSpan){parts, wanted.count});
}

/* The new bits are garbage. */
static Value extend_with_garbage(Legalizer *legalizer, Value integer, TypeId wider)
{
    if (is_constant(integer) || is_legal_type(legalizer, value_type(legalizer, integer)))
        return resize(legalizer, integer, wider, is_constant(integer));
    return resize_parts(legalizer, integer, wider, WITH_GARBAGE);
}

Value lower_integer_resize(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    if (is_legal_type(legalizer, type) && is_legal_type(legalizer, value_type(legalizer, source)))
        return inst;
    Opcode opcode = opcode_of(legalizer->function, inst);
    return resize_parts(legalizer, source, type,
                        opcode == OP_TRUNC  ? WITH_GARBAGE
                        : opcode == OP_ZEXT ? WITH_ZEROS
                                            : WITH_SIGN);
}

/* ---- Memory, which is little-endian. A part that is not full moves in pieces of 4, 2 and 1 bytes. ---- */

static TypeId largest_piece(Legalizer *legalizer, uint64_t bytes)
{
    return integer_type(legalizer->module, (uint32_t)min_unsigned(8u << floor_log2(bytes), word_bits(legalizer)));
}

static Value load_part(Legalizer *legalizer, Value load, TypeId type, uint64_t start, uint64_t end)
{
    Value part = zero_constant(legalizer->module, type);
    for (uint64_t offset = start; offset < end;) {
        Value piece = load_piece(legalizer, load, largest_piece(legalizer, end - offset), offset);
        Value placed =
            binary_with(legalizer, OP_SHL, resize(legalizer, piece, type, false), 8 * (int64_t)(offset - start));
        part = binary(legalizer, OP_OR, placed, part);
        offset += width_of(legalizer, piece) / 8;
    }
    return part;
}

Value lower_integer_load(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst);
    Parts wanted = parts_of_type(legalizer->compilation, type);
    uint64_t size = store_size(legalizer->module, type), stride = word_bits(legalizer) / 8;
    Value *parts = arena_array(legalizer->scratch, wanted.count, sizeof *parts);
    for (uint32_t i = 0; i < wanted.count; i++)
        parts[i] = load_part(legalizer, inst, wanted.items[i].type, i * stride, min_unsigned(size, (i + 1) * stride));
    return join_parts(legalizer, type, (IdSpan){parts, wanted.count});
}

Value lower_integer_store(Legalizer *legalizer, Value inst)
{
    Value value = input(legalizer, inst, 0);
    IdSpan parts = get_parts(legalizer, value);
    uint64_t size = store_size(legalizer->module, value_type(legalizer, value)), stride = word_bits(legalizer) / 8;
    uint32_t width = width_of(legalizer, value);
    Value *top = (Value *)&parts.items[parts.count - 1];
    if (width % 8)
        *top = clean_part(legalizer, *top, width % word_bits(legalizer), false);
    for (uint64_t offset = 0; offset < size;) {
        Value shifted = binary_with(legalizer, OP_LSHR, parts.items[offset / stride], 8 * (int64_t)(offset % stride));
        Value piece = resize(legalizer, shifted, largest_piece(legalizer, size - offset), false);
        store_piece(legalizer, inst, piece, offset);
        offset += width_of(legalizer, piece) / 8;
    }
    return LOWERED;
}

/* ---- Arithmetic ---- */

static Extension extension_for(const Function *function, Value inst, uint32_t index)
{
    const Inst *described = inst_at(function, inst);
    switch (described->opcode) {
    case OP_SHL: return index == 0 ? WITH_GARBAGE : WITH_ZEROS;
    case OP_ASHR: return index == 0 ? WITH_SIGN : WITH_ZEROS;
    case OP_LSHR:
    case OP_UDIV:
    case OP_UREM: return WITH_ZEROS;
    case OP_SDIV:
    case OP_SREM: return WITH_SIGN;
    case OP_ICMP: return is_signed_predicate(described->predicate) ? WITH_SIGN : WITH_ZEROS;
    case OP_CALL: return is_signed_predicate(min_max_predicate(intrinsic_of(function, inst))) ? WITH_SIGN : WITH_ZEROS;
    default: return WITH_GARBAGE;
    }
}

static Value promote_operation(Legalizer *legalizer, Value inst, TypeId wider)
{
    Value operands[2];
    for (uint32_t i = 0; i < 2; i++) {
        Extension extension = extension_for(legalizer->function, inst, i);
        operands[i] = extension == WITH_GARBAGE
                          ? extend_with_garbage(legalizer, input(legalizer, inst, i), wider)
                          : resize(legalizer, input(legalizer, inst, i), wider, extension == WITH_SIGN);
    }
    Inst *described = inst_at(legalizer->function, inst);
    described->flags &= FLAG_EXACT;
    return rebuild(legalizer, inst, described->opcode == OP_ICMP ? I1_TYPE : wider, (IdSpan){operands, 2});
}

/* The result at the wider type, or NO_VALUE if nothing is gained by computing it there. */
static Value promote_intrinsic(Legalizer *legalizer, Value inst, TypeId wider)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    Value narrow = input(legalizer, inst, 0);
    uint32_t width = width_of(legalizer, narrow), excess = integer_width(legalizer->module, wider) - width;
    if (min_max_predicate(intrinsic))
        return promote_operation(legalizer, inst, wider);
    Value wide = resize(legalizer, narrow, wider, intrinsic == INTRINSIC_ABS);
    switch (intrinsic) {
    case INTRINSIC_CTPOP: return apply(legalizer, intrinsic, IDS(wide));
    case INTRINSIC_ABS: return apply(legalizer, intrinsic, IDS(wide, FALSE_VALUE));
    case INTRINSIC_CTLZ:
        return binary_with(legalizer, OP_SUB, apply(legalizer, intrinsic, IDS(wide, input(legalizer, inst, 1))),
                           excess);
    case INTRINSIC_CTTZ:
        return apply(legalizer, intrinsic,
                     IDS(binary(legalizer, OP_OR, wide, one_bit_like(legalizer, wide, width)), TRUE_VALUE));
    case INTRINSIC_BSWAP:
    case INTRINSIC_BITREVERSE: return binary_with(legalizer, OP_LSHR, apply(legalizer, intrinsic, IDS(wide)), excess);
    default: return NO_VALUE;
    }
}

/* A scalar integer operation or intrinsic, done at a wider type. */
static Value promote_integer(Legalizer *legalizer, Value inst, TypeId wider)
{
    bool is_intrinsic = opcode_of(legalizer->function, inst) == OP_CALL;
    Value wide = is_intrinsic ? promote_intrinsic(legalizer, inst, wider) : promote_operation(legalizer, inst, wider);
    return wide ? resize(legalizer, wide, value_type(legalizer, inst), false)
                : expand_integer_intrinsic(legalizer, inst);
}

static Value expand_wide_product(Legalizer *legalizer, Value inst)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    Opcode opcode = opcode_of(legalizer->function, inst) == OP_UMUL_WIDE ? OP_UMUL_HIGH : OP_SMUL_HIGH;
    Value low = binary(legalizer, OP_MUL, left, right);
    return join_parts(legalizer, value_type(legalizer, inst), IDS(low, binary(legalizer, opcode, left, right)));
}

Value lower_integer_operation(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    TypeId type = value_type(legalizer, input(legalizer, inst, 0));
    if (opcode == OP_UMUL_HIGH || opcode == OP_SMUL_HIGH)
        return expand_high_product(legalizer, inst);
    if (opcode == OP_UMUL_WIDE || opcode == OP_SMUL_WIDE)
        return expand_wide_product(legalizer, inst);
    if (is_pointer_type(legalizer->module, type) || (type == I1_TYPE && opcode >= OP_AND && opcode <= OP_XOR))
        return inst;
    Value quotient = opcode_has(opcode, TRAIT_DIVISION)
                         ? lower_compared_remainder(legalizer, inst) ?: divide_by_constant(legalizer, inst)
                         : NO_VALUE;
    if (quotient)
        return quotient;
    TypeId wider = computing_type(legalizer, type);
    if (wider != type)
        return promote_integer(legalizer, inst, wider);
    return is_legal_type(legalizer, type) ? inst : lower_wide_operation(legalizer, inst);
}

Value lower_integer_intrinsic(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, input(legalizer, inst, 0)), wider = computing_type(legalizer, type);
    if (wider != type)
        return promote_integer(legalizer, inst, wider);
    Value result = is_legal_type(legalizer, type) ? NO_VALUE : lower_wide_intrinsic(legalizer, inst);
    return result ? result : expand_integer_intrinsic(legalizer, inst);
}
