/* Casts between vectors whose lanes lie differently in their registers. */
#include "analysis/known_bits.h"
#include "codegen/legalize/vector/pieces.h"

enum { WORD_BITS = 64 };

static bool is_in_registers(Legalizer *legalizer, TypeId type)
{
    return is_vector_type(legalizer->module, type) && !is_boolean_type(legalizer->module, type) &&
           lanes_per_part(legalizer, type) > 1;
}

static bool fits_one_register(Legalizer *legalizer, TypeId type)
{
    return lanes_per_part(legalizer, type) >= lanes_of_type(legalizer->module, type);
}

/* ---- Changes of width. They go by halves, so that each step works on full registers. ---- */

static Value lower_extension(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    uint32_t half = lane_width(legalizer, type) / 2;
    if (fits_one_register(legalizer, type) || lane_width(legalizer, value_type(legalizer, source)) == half)
        return NO_VALUE;
    return rebuild(legalizer, inst, type,
                   IDS(rebuild(legalizer, inst, with_lane_width(legalizer, type, half), IDS(source))));
}

static Value narrow_pairs(Legalizer *legalizer, Value source, TypeId type, Flags flags)
{
    uint32_t lanes = lanes_per_part(legalizer, value_type(legalizer, source));
    uint32_t count = pieces_to_cover(length_of(legalizer, source), 2 * lanes), *pieces = new_ids(legalizer, count);
    TypeId piece = piece_type(legalizer, scalar_type(legalizer->module, type), 2 * lanes);
    for (uint32_t i = 0; i < count; i++) {
        Value low = take_lanes(legalizer, source, 2 * i * lanes, lanes);
        Value high = take_lanes(legalizer, source, (2 * i + 1) * lanes, lanes);
        pieces[i] = build_operation(legalizer, OP_NARROW, flags, piece, IDS(low, high));
    }
    return join_pieces(legalizer, type, (IdSpan){pieces, count});
}

static Value lower_truncation(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst), source_type = value_type(legalizer, source);
    if (fits_one_register(legalizer, source_type))
        return NO_VALUE;
    uint32_t from = lane_width(legalizer, source_type), to = lane_width(legalizer, type);
    Flags flags = inst_at(legalizer->function, inst)->flags;
    if (from == 2 * to)
        return narrow_pairs(legalizer, source, type, flags);
    /* Machines narrow with saturation. Clearing the upper bits once makes every later step exact. */
    if (!flags && from < WORD_BITS) {
        if (known_leading_zeros(known_bits(anywhere_in(legalizer->function), source)) < from - to)
            source = binary_with(legalizer, OP_AND, source, (int64_t)low_bits(to));
        flags = FLAG_NUW;
    }
    Value halved = build_operation(legalizer, OP_TRUNC, flags ? flags | FLAG_NSW : 0,
                                   with_lane_width(legalizer, type, from / 2), IDS(source));
    return build_operation(legalizer, OP_TRUNC, flags, type, IDS(halved));
}

Value lower_cast(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst), source_type = value_type(legalizer, source);
    if (!is_in_registers(legalizer, type) || !is_in_registers(legalizer, source_type))
        return NO_VALUE;
    bool keeps_width = lane_width(legalizer, type) == lane_width(legalizer, source_type);
    switch (opcode_of(legalizer->function, inst)) {
    case OP_ZEXT:
    case OP_SEXT: return lower_extension(legalizer, inst);
    case OP_TRUNC: return lower_truncation(legalizer, inst);
    case OP_PTRTOINT:
    case OP_PTRTOADDR:
        if (keeps_width)
            return NO_VALUE;
        source = convert(legalizer, OP_PTRTOINT, source,
                         with_lane_width(legalizer, type, lane_width(legalizer, source_type)));
        return resize(legalizer, source, type, false);
    case OP_INTTOPTR:
        if (keeps_width)
            return NO_VALUE;
        source = resize(legalizer, source, with_lane_width(legalizer, type, lane_width(legalizer, type)), false);
        return convert(legalizer, OP_INTTOPTR, source, type);
    default: return NO_VALUE;
    }
}

/* ---- Bitcasts ---- */

static Value lanes_of_any(Legalizer *legalizer, Value value, uint32_t first, uint32_t count)
{
    return is_vector_type(legalizer->module, value_type(legalizer, value)) ? take_lanes(legalizer, value, first, count)
                                                                           : value;
}

static Value join_any(Legalizer *legalizer, TypeId type, IdSpan pieces)
{
    return is_vector_type(legalizer->module, type) ? join_pieces(legalizer, type, pieces) : pieces.items[0];
}

/* Whether so many bits of the type are a legal vector, or one scalar that is held as it is. */
static bool has_piece_of(Legalizer *legalizer, TypeId type, uint32_t bits)
{
    TypeId element = scalar_type(legalizer->module, type);
    uint32_t width = lane_width(legalizer, type);
    if (bits == width)
        return has_type(legalizer->legality->held, element) && bits <= WORD_BITS;
    return is_in_registers(legalizer, type) && bits > width && bits / width <= lanes_per_part(legalizer, type);
}

static Value bitcast_by_pieces(Legalizer *legalizer, Value source, TypeId type, uint32_t bits)
{
    uint32_t from = bits / lane_width(legalizer, value_type(legalizer, source)),
             to = bits / lane_width(legalizer, type);
    uint32_t count = pieces_to_cover(lanes_of_type(legalizer->module, type), to), *pieces = new_ids(legalizer, count);
    TypeId piece = piece_type(legalizer, scalar_type(legalizer->module, type), to);
    for (uint32_t i = 0; i < count; i++)
        pieces[i] = convert(legalizer, OP_BITCAST, lanes_of_any(legalizer, source, i * from, from), piece);
    return join_any(legalizer, type, (IdSpan){pieces, count});
}

/* `bits` bits of the source from `start` on, as an integer. */
static Value gather_bits(Legalizer *legalizer, Value source, uint64_t start, uint32_t bits)
{
    uint32_t width = lane_width(legalizer, value_type(legalizer, source));
    TypeId type = integer_type(legalizer->module, bits);
    Value all = NO_VALUE;
    for (uint64_t lane = start / width; lane * width < start + bits; lane++) {
        int64_t position = (int64_t)(lane * width - start);
        Value part = lanes_of_any(legalizer, source, (uint32_t)lane, 1);
        part = convert(legalizer, OP_BITCAST, part, integer_type(legalizer->module, width));
        part = resize(legalizer, position < 0 ? binary_with(legalizer, OP_LSHR, part, -position) : part, type, false);
        part = position > 0 ? binary_with(legalizer, OP_SHL, part, position) : part;
        all = all ? build_binary(&legalizer->builder, OP_OR, FLAG_DISJOINT, all, part) : part;
    }
    return all;
}

static Value bitcast_by_shifts(Legalizer *legalizer, Value source, TypeId type)
{
    uint32_t count = lanes_of_type(legalizer->module, type), width = lane_width(legalizer, type);
    Value *lanes = new_ids(legalizer, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = convert(legalizer, OP_BITCAST, gather_bits(legalizer, source, (uint64_t)i * width, width),
                           scalar_type(legalizer->module, type));
    return join_any(legalizer, type, (IdSpan){lanes, count});
}

/* The bits that one register holds of the type, or of one element if it has no registers. */
static uint32_t bits_per_part(Legalizer *legalizer, TypeId type)
{
    return lane_width(legalizer, type) * (is_in_registers(legalizer, type) ? lanes_per_part(legalizer, type) : 1);
}

Value lower_vector_bitcast(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst), source_type = value_type(legalizer, source);
    if (type == source_type)
        return source;
    uint64_t size = type_bits(module, type);
    uint32_t bits = (uint32_t)min_unsigned(bits_per_part(legalizer, type), bits_per_part(legalizer, source_type));
    if (has_piece_of(legalizer, type, bits) && has_piece_of(legalizer, source_type, bits)) {
        bool is_legal = bits == size && is_legal_type(legalizer, type) && is_legal_type(legalizer, source_type);
        return is_legal ? inst : bitcast_by_pieces(legalizer, source, type, bits);
    }
    /* Words leave and enter registers in fewer moves than narrow lanes do. */
    TypeId in_registers = is_in_registers(legalizer, type) ? type : source_type;
    if (size % WORD_BITS == 0 && size > WORD_BITS && is_in_registers(legalizer, in_registers) &&
        scalar_type(module, in_registers) != I64_TYPE) {
        TypeId words = vector_type(module, I64_TYPE, (uint32_t)(size / WORD_BITS), false);
        if (is_in_registers(legalizer, words))
            return convert(legalizer, OP_BITCAST, convert(legalizer, OP_BITCAST, source, words), type);
    }
    return bitcast_by_shifts(legalizer, source, type);
}
